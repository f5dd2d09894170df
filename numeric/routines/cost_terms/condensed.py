"""A term that is known by its moments in two words, so that refinement needs no further pass over the data."""

from typing import Any

import numpy as np

from numeric.routines.primitives.arrays import Array, column_dots
from numeric.routines.primitives.multiword import Words, add_up, entrywise_product, negated, power_above
from numeric.routines.primitives.precise_gram import PreciseGram
from numeric.routines.primitives.precise_products import Slicer, sliced_product


class CondensedTerm:
    """scale · (wᵀGw − 2 cᵀw + value). The rounding of G reaches the answer through the squared condition number."""

    separable, transposed = True, False

    def __init__(self, moments: PreciseGram, scale: Words, norms: Array, height: int) -> None:
        self.moments, self.scale, self.norms, self.height = moments, scale, norms, height

    def noise(self, point: Array) -> Array:
        """The error in each entry of the descent near this point, relative to its column's size and to ε."""
        gross = np.sqrt(np.square(self.norms) @ np.square(point)) + np.sqrt(self.moments.squares)
        return 2.0**-self.moments.bits * self.scale[0] ** 0.5 * gross

    def sides(self, chosen: Any) -> "CondensedTerm":
        gram, cross, squares, bits = self.moments
        if cross:
            cross, squares = [word[:, chosen] for word in cross], squares[chosen]
        return CondensedTerm(PreciseGram(gram, cross, squares, bits), self.scale, self.norms, self.height)

    def descent(self, x: Words, bits: float) -> tuple[Words, Array]:
        """As for the term itself, but always with the bits that the moments have. The value is only a rough one."""
        (high, low), cross, squares, bits = self.moments
        # Rows of like size keep their own digits in the product.
        sizes = power_above(self.norms)[:, None]
        slicer = Slicer(self.norms, (len(high), 1), 1, bits)
        fitted = [sizes * piece for piece in sliced_product(slicer.slices(high / sizes), slicer.for_matrix(negated(x)))]
        small = fitted.pop() - low @ x[0]
        total = add_up([*fitted, cross[0] + np.zeros_like(small), small + cross[1]] if cross else [*fitted, small], 2)
        value = self.scale[0] * (squares - column_dots(x[0], total[0] + cross[0] if cross else total[0]))
        return total if self.scale == [1] else entrywise_product(self.scale, total, 2), value
