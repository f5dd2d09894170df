"""Ridge regression for many λ, with exact leave-one-out errors, from one decomposition X = U·diag(s)·Vᵀ."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from numeric.promises import Promise, Returns, declares
from numeric.routines.blocks import Block
from numeric.routines.checks import vector
from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.factorisations.svd import SingularTriple, accurate_svd
from numeric.routines.least_squares import least_squares, unrounded_least_squares
from numeric.routines.paths.columns import MildUnits
from numeric.routines.paths.leave_one_out import Entrywise, left_out_errors, unpenalised_fit
from numeric.routines.paths.wide_fits import WIDE_FIT_GAIN, suits_wide_fits, wide_fits
from numeric.routines.primitives.arrays import EPSILON, Array, Matrix
from numeric.routines.primitives.multiword import add_up, entrywise_product
from numeric.routines.refinement.refine import CHEAP_WORK, TINY
from numeric.routines.representations.conversion import real_array
from numeric.routines.unrounded import rounded

ACCURACY = 2.0**-46
LEAST_ACCURACY = 2.0**-36  # Of the smallest coefficient of a large problem, before it is worth a further pass.


@declares(Promise(Returns.LEAVE_ONE_OUT, scans=True))
def ridge_path(
    X: Matrix, y: Array, lambdas: ArrayLike, *, filter_factor: Entrywise, left_out: Entrywise
) -> tuple[Array, Array]:
    """For each λ, the coefficients as a row, and the mean squared error of predicting each sample from the others."""
    penalties = vector("lambdas", np.atleast_1d(rounded(real_array("lambdas", lambdas))))
    if penalties.min() < 0:
        raise ValueError(f"lambdas must not be negative, but holds {penalties.min():g}")
    if sparse.issparse(X):
        raise TypeError("X must be dense for a ridge path, as its singular vectors are; pass X.toarray()")
    units = MildUnits(X, y)
    svd = accurate_svd(units.X, units.lengths)
    with np.errstate(over="ignore"):
        given, penalties = penalties, penalties / units.x_unit / units.x_unit
    z, residual, complement = unpenalised_fit(units.X, units.y, svd, units.lengths)
    factors = filter_factor(svd.s[:, None], penalties)
    factors[svd.rank :, penalties == 0] = 0
    # Past this λ the fit is 0 to working precision, and the factors might underflow.
    most = 2.0**80 * svd.s.max(initial=0) ** 2
    capped, is_large = np.minimum(penalties, most), X.size * len(penalties) > CHEAP_WORK
    if is_large and suits_wide_fits(units.X, svd) and z.any():
        fits, gain = wide_fits(units, svd, filter_factor(svd.s[:, None], capped), capped), WIDE_FIT_GAIN
    else:
        fits, gain = svd.V @ (factors * z[:, None]), 1.0
    fits, is_right = corrected_fits(units, svd, fits, capped, gain * LEAST_ACCURACY if is_large else 0.0)
    is_right &= (penalties < most) & ((penalties > 0) | (given == 0))
    coefficients = np.empty((len(given), X.shape[1]))
    coefficients[is_right] = units.coefficients(fits.T[is_right])
    residuals = {}
    for k in np.flatnonzero(~is_right).tolist():
        # Where the decomposition cannot be trusted with the fit, it cannot be trusted with its residual either.
        is_unique = penalties[k] > 0 or svd.rank == X.shape[1]
        if is_unique and complement.all() and penalties[k] < most and units.x_unit == 1:
            w = unrounded_least_squares([Block(units.X, units.y, name="X")], damping=penalties[k])
            coefficients[k], residuals[k] = units.coefficients(rounded(w)), rounded(units.y - units.X @ w)
        else:
            coefficients[k] = least_squares([Block(X, y, name="X")], damping=given[k])
    unpenalised = z, residual, complement
    errors = left_out_errors(units.X, units.y, svd, unpenalised, residuals, capped, filter_factor, left_out)
    return coefficients, units.restored(errors, x_power=0, y_power=2)


def corrected_fits(
    units: MildUnits, svd: SingularTriple, fits: Array, penalties: Array, accepted: float
) -> tuple[Array, Any]:
    """The fits, a column for each λ, and which of them are right in every coefficient.

    A fit is in doubt unless plain rounding is below the `accepted` share of its smallest coefficient. Those in doubt
    are refined together, with steps from the decomposition. The rest need a solve of their own.
    """
    (height, width), V, s = units.X.shape, svd.V, svd.s[:, None]
    if svd.rank < min(height, width) or svd.scaled_condition > 1e5:
        return fits, np.zeros(len(penalties), dtype=bool)
    noise = np.linalg.norm(fits, axis=0) + np.linalg.norm(units.y) / height**0.5 * np.linalg.norm(
        s / (s * s + penalties), axis=0
    )
    is_right = EPSILON * s[0] / s[-1] * noise / width**0.5 < accepted * np.abs(fits).min(axis=0)
    # On wide data only the penalty holds the part of w outside the rows, and must outweigh the rounding of the rest.
    can_refine = penalties > (2.0**-30 * s[0] ** 2 if height < width else -1)
    is_right &= (penalties > 0) | (height >= width)
    doubtful = np.flatnonzero(can_refine & ~is_right)
    for _ in range(3):
        if not doubtful.size:
            break
        w, damping = fits[:, doubtful], penalties[doubtful]
        data = CostTerm(units.X, np.broadcast_to(units.y[:, None], (height, len(doubtful))))
        data.norms = data.norms_from(np.square(units.lengths))
        sizes = np.abs(w) * units.lengths[:, None] + TINY
        spread = np.minimum(np.log2(sizes.max(axis=0) + np.linalg.norm(units.y)) - np.log2(sizes.min(axis=0)), 40)
        bits = 2 * np.log2(svd.scaled_condition) + spread.max() - 8
        pull = add_up([*data.descent([w], max(bits, 1))[0], *entrywise_product([-damping], [w])])[0]
        along = V.T @ pull / (s * s + damping)
        step = V @ along if height >= width else (pull - V @ (s * s * along)) / damping
        fits[:, doubtful] += step
        # What a step leaves is this share of it, unless the columns differ in size: then only a short step tells.
        rate = 2.0**10 * EPSILON * s[0] ** 2 / (damping + (s[-1] ** 2 if height >= width else 0))
        left = np.minimum(np.abs(step), rate * np.linalg.norm(step, axis=0))
        is_right[doubtful] = (left <= ACCURACY * np.abs(w)).all(axis=0) & (spread < 40)
        doubtful = doubtful[~is_right[doubtful]]
    return fits, is_right
