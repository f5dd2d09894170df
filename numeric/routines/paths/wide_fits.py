"""Ridge fits for many λ on wide data, with more digits than one product in float64 leaves.

w = Xᵀu, where (XXᵀ + λI)u = y. As λ varies, u stays near a few directions B. With u = Bm + e, only the products with B
need extra precision, as e is small.
"""

import numpy as np

from numeric.routines.factorisations.svd import SingularTriple
from numeric.routines.paths.columns import MildUnits
from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import Words, add_up, entrywise_product, negated
from numeric.routines.primitives.precise_products import precise_product, precise_transposed_product

WIDE_FIT_GAIN = 2.0**9  # How many times smaller the errors are than those of V·diag(s/(s² + λ))·Uᵀy.


def suits_wide_fits(X: Array, svd: SingularTriple) -> bool:
    return bool(svd.rank == X.shape[0] < X.shape[1] and svd.s[0] < 2.0**16 * svd.s[-1])


def wide_fits(units: MildUnits, svd: SingularTriple, factors: Array, penalties: Array) -> Array:
    """A column for each λ. `factors` are s/(s² + λ)."""
    X, y, lengths = units.X, units.y[:, None], units.lengths
    bits = np.log2(8 * WIDE_FIT_GAIN * svd.s[0] / svd.s[-1])

    def solved(right: Array) -> Array:
        return svd.U @ (factors / svd.s[:, None] * (svd.U.T @ right))

    u = solved(y)
    directions, weights, _ = np.linalg.svd(u / np.linalg.norm(u, axis=0), full_matrices=False)
    B = directions[:, weights > 2.0 ** -(bits + 3)]
    mix = B.T @ u

    def mixed(words: Words) -> Words:
        high, low = precise_product(words[0], [mix], bits)
        return [high, low + words[1] @ mix] if words[1:] else [high, low]

    along = precise_transposed_product(X, [B], bits, lengths)
    explained = [*mixed(precise_product(X, along, bits, lengths)), *entrywise_product([penalties], mixed([B]))]
    rest = solved(add_up([np.broadcast_to(y, u.shape), *negated(explained)])[0])
    high, low = mixed(along)
    return high + (low + X.T @ rest)
