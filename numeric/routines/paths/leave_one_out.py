"""The leave-one-out errors of ridge regression for many λ, from one decomposition X = U·diag(s)·Vᵀ."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy import linalg

from numeric.routines.blocks import Block
from numeric.routines.factorisations.svd import SingularTriple, Unformed
from numeric.routines.least_squares import unrounded_least_squares
from numeric.routines.paths.leverage import precise_left_out
from numeric.routines.primitives.arrays import EPSILON, Array
from numeric.routines.primitives.multiword import MOST_BITS, add_up, negated
from numeric.routines.primitives.precise_products import precise_product
from numeric.routines.refinement.refine import TINY

Entrywise = Callable[[Array, Array], Array]


def unpenalised_fit(X: Array, y: Array, svd: SingularTriple, lengths: Array) -> tuple[Array, Array, Array]:
    """Uᵀy, and at λ = 0 each sample's residual and 1 − h, for its leverage h."""
    if isinstance(svd.V, Unformed):  # The singular values are alike, and every sample has leverage 1.
        return y @ svd.U, np.zeros(len(y)), np.zeros(len(y))
    U, s, V = svd.U[:, : svd.rank], svd.s[: svd.rank], svd.V[:, : svd.rank]
    w, rough, outside = split_by_columns(X, lengths, y, U, V / s)
    # As y = Xw + rough, Uᵀy is also s·Vᵀw + Uᵀrough. Each entry takes the form that rounds less.
    finer = s * (np.abs(w) @ np.abs(V)) + np.linalg.norm(rough) < np.linalg.norm(y)
    z = np.append(np.where(finer, s * (w @ V) + rough @ U, y @ U), outside @ svd.U[:, svd.rank :])
    if svd.rank == len(y):
        return z, np.zeros(len(y)), np.zeros(len(y))
    residual, complement = outside.copy(), 1 - np.einsum("ij,ij->i", U, U)
    # Where h is near 1 that cancels. With q the part of eᵢ outside the columns, 1 − h = ‖q‖² and rᵢ = qᵀr do not.
    heavy = np.flatnonzero(complement < 1 / 8)
    for first in range(0, len(heavy), 64):
        samples = heavy[first : first + 64]
        q = split_by_columns(X, lengths, np.equal.outer(np.arange(len(y)), samples).astype(float), U, V / s)[2]
        complement[samples], residual[samples] = np.einsum("ij,ij->j", q, q), outside @ q
    return z, residual, complement


def split_by_columns(X: Array, lengths: Array, target: Array, U: Array, preimage: Array) -> tuple[Array, Array, Array]:
    """A least-squares w, its precise residual, and the part of that outside the columns (0 if there is none).

    U = X·preimage is an orthonormal basis of the columns.
    """
    w = preimage @ (U.T @ target)
    columns, targets = w.reshape(len(w), -1), target.reshape(len(target), -1)
    # Where little cancels, a product with a few more bits is enough, and much quicker.
    mild = (lengths @ np.abs(columns) < 2.0**12 * np.linalg.norm(targets - X @ columns, axis=0)).all()
    fitted = precise_product(X, [columns], 16, lengths) if mild else precise_product(X, [columns], MOST_BITS)
    rough = add_up([targets, *negated(fitted)])[0].reshape(target.shape)
    outside = rough - U @ (U.T @ rough)
    return w, rough, outside * (np.linalg.norm(outside, axis=0) > 1e-11 * np.linalg.norm(rough, axis=0))


def left_out_errors(
    X: Array,
    y: Array,
    svd: SingularTriple,
    unpenalised: tuple[Array, Array, Array],
    known: dict[int, Array],
    penalties: Array,
    filter_factor: Entrywise,
    left_out: Entrywise,
) -> Array:
    """The penalty adds λ·Σₖ Uᵢₖzₖ/(sₖ² + λ) to a residual, and λ·Σₖ Uᵢₖ²/(sₖ² + λ) to 1 − h.

    `known` holds the residuals that were found otherwise, by the position of their λ.
    """
    z, residual, complement = unpenalised
    s, faint = svd.s[:, None], slice(svd.rank, None)
    factors = filter_factor(s, penalties)
    rates = factors / s
    # Directions past the rank are left out of the fit at λ = 0, so what λ > 0 fits of them is taken away instead.
    rates[faint] = np.divide(-(factors * s)[faint], penalties, out=np.zeros_like(rates[faint]), where=penalties > 0)
    moves, total = z[:, None] * rates, np.zeros(len(penalties))
    # Unless the penalty outweighs them, the faintest directions count, and they have few digits.
    is_doubtful = (svd.kept_condition > 2.0**24) & (penalties < 2.0**-48 * svd.s.max(initial=0) ** 2)
    is_doubtful |= (penalties > 0) & (penalties < 2.0**44 * svd.dropped**2)
    height = max(64, 2**15 // len(penalties))
    for first in range(0, len(residual), height):
        U, r, m = (part[first : first + height] for part in (svd.U, residual[:, None], complement[:, None]))
        # A sample of leverage 1 has r = m = 0. Cancelling λ from both leaves their ratio, and its limit at λ = 0.
        weight = penalties if m.all() else np.where(m > 0, penalties, 1.0)
        misses = weighted_sum(r, weight, U, moves)
        for k, whole in known.items():
            misses[:, k] = whole[first : first + height]
        rest = weighted_sum(m, weight, U * U, rates)
        errors = left_out(misses, rest)
        # Where h is all but 1, the small entries of that row of U decide, and they are right only to within rounding.
        if (m < 2.0**-20).any():
            sizes = np.abs(errors)
            doubt = EPSILON * weight * (np.abs(moves).sum(axis=0) + sizes * ((np.abs(U) + EPSILON) @ np.abs(rates)))
            is_sure = doubt <= 2.0**-38 * np.abs(rest) * np.maximum(sizes, np.median(sizes, axis=0))
            is_doubtful |= ((m < 2.0**-20) & ~is_sure).any(axis=0)
        total += np.einsum("ij,ij->j", errors, errors)
    for k in np.flatnonzero(is_doubtful).tolist():
        total[k] = (careful_errors(X, y, penalties[k], svd, left_out) ** 2).sum()
    return total / len(residual)


def weighted_sum(start: Array, weight: Array, left: Array, right: Array) -> Array:
    """start + weight ∘ (left·right), in place."""
    total = left @ right
    total *= weight
    total += start
    return total


def careful_errors(X: Array, y: Array, penalty: float, svd: SingularTriple, left_out: Entrywise) -> Array:
    if not penalty and svd.rank < min(X.shape):  # Then only the span counts, which some of the columns have too.
        scaled = X / np.maximum(np.linalg.norm(X, axis=0), TINY)
        misses, rest = precise_left_out(X[:, linalg.qr(scaled, mode="r", pivoting=True)[-1][: svd.rank]], y, 0.0)
    else:
        misses, rest = precise_left_out(X, y, penalty)
    errors = left_out(misses, np.where(rest, rest, 1))
    for sample in np.flatnonzero(rest == 0).tolist():
        errors[sample] = refitted_error(X, y, sample, penalty)
    return errors


def refitted_error(X: Array, y: Array, sample: int, penalty: float) -> float:
    others = Block(X, y, weight=1.0 * (np.arange(len(y)) != sample))
    with warnings.catch_warnings(action="ignore"):
        return float(y[sample] - X[sample] @ unrounded_least_squares([others], penalty))
