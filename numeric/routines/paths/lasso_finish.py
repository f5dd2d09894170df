"""The lasso's exact finish: solve on the active set, check the optimality conditions, and pivot until they hold.

With c = Xᵀ(y − Xw) they are cⱼ = α·sign(wⱼ) where wⱼ ≠ 0, and |cⱼ| ≤ α elsewhere.
"""

from typing import Any

import numpy as np

from numeric.routines.checks import ConvergenceError, warn
from numeric.routines.paths.active_set import TOO_CLOSE, ActiveFit, ActiveSet
from numeric.routines.paths.columns import Indices, PreciseColumns
from numeric.routines.paths.lasso_ties import TIED, TIED_COLUMNS, share_among_ties
from numeric.routines.primitives.arrays import EPSILON, Array
from numeric.routines.primitives.multiword import add_up


def finish_exactly(active: ActiveSet, y: Array, alpha: float, w: Array) -> Array:
    """The minimiser, from a start that has the active columns' signs. Each pass lowers the objective."""
    seen: set[bytes] = set()
    while is_new_face(active, seen):
        fit = settle_signs(active, y, alpha, w)
        near, signs, excess, noise = near_the_bound(active, y, fit, alpha)
        # An α that is ‖Xᵀy‖∞ as floating point computes it gives exactly 0.
        allowed = 4 * noise * active.lengths[near] if len(active.index) else 64 * EPSILON * alpha
        broken = excess > allowed
        if not let_in(active, w, near[broken], signs[broken], excess[broken]):
            if (left_out := near[excess > allowed + 1e-10 * alpha]).size:
                active.require_dependent(left_out)
                warn("alpha is too small to tell apart columns of X that are dependent to within rounding")
            if ((np.abs(excess) <= allowed) & (allowed > 2.0**-10 * alpha)).any():
                raise ConvergenceError(TOO_CLOSE)  # The noise leaves a condition undecided.
            active.require_unwanted(near, signs, y, alpha)
            tied = np.abs(excess) <= allowed + TIED * alpha
            w, many = share_among_ties(active, w, near[tied], signs[tied])
            if many:
                warn(TIED_COLUMNS)
            return w
    raise ConvergenceError("the lasso's optimality conditions could not be met: X is too nearly rank deficient")


def is_new_face(active: ActiveSet, seen: set[bytes]) -> bool:
    """Whether these columns have not had these signs before. Only rounding can bring a face back."""
    count = len(seen)
    seen.add(np.sort((active.index + 1) * active.signs).tobytes())
    return len(seen) > count


def settle_signs(active: ActiveSet, y: Array, alpha: float, w: Array) -> ActiveFit:
    """Move w to the stationary point of its face. A coefficient that reaches 0 on the way leaves."""
    while True:
        fit = active.fit(y, alpha * active.signs)
        wrong = active.signs * fit.w <= active.doubt(fit)
        if not wrong.any():
            w[active.index] = fit.w
            return fit
        now = np.abs(w[active.index])
        shares = np.where(wrong, now / (now + np.abs(fit.w) + np.finfo(float).tiny), np.inf)
        advance_to_zero(active, w, fit.w - w[active.index], shares)


def advance_to_zero(active: ActiveSet, w: Array, step: Array, shares: Array) -> None:
    """Take the least share of the step, where one coefficient is 0, and drop that one."""
    first = int(shares.argmin())
    w[active.index] += shares[first] * step
    w[active.index[first]] = 0
    active.remove(first)


def near_the_bound(active: ActiveSet, y: Array, fit: ActiveFit, alpha: float) -> tuple[Indices, Array, Array, Any]:
    """The inactive columns for which rounding cannot rule out |cⱼ| ≥ α; the sign of cⱼ, |cⱼ| − α, and its noise."""
    c, error = fit.rough_correlations(active.X, active.lengths)
    possible = np.abs(c) + error >= alpha * (1 - TIED)
    possible[active.index] = False
    near = np.flatnonzero(possible)
    if not near.size:
        return near, np.empty(0), np.empty(0), 0.0
    columns, lengths = PreciseColumns(active.X[:, near], active.lengths[near]), active.lengths[near]
    precise, noise = columns.correlate(fit.residual), np.full(len(near), fit.noise)
    if fit.noise * lengths.max() > TIED * alpha:
        # The noise drowns α. But c = e + αa, and a column that the fit at α = 0 has explained has e = 0.
        base, slope = active.fit(y, 0 * active.signs), active.fit(0 * y, active.signs)
        explained = np.abs(columns.correlate(base.residual)[0]) <= 4 * base.noise * lengths
        rates = columns.correlate(slope.residual)
        precise = [np.where(explained, alpha * a, word) for a, word in zip(rates, precise, strict=True)]
        if np.linalg.norm(base.residual[0]) > 4 * base.noise:  # Then only dependent columns surely have e = 0.
            is_drowned = explained & (base.noise * lengths > 2.0**-10 * alpha)
            if is_drowned.any() and not active.spans(near[is_drowned]):
                raise ConvergenceError(TOO_CLOSE)
        noise[explained] = alpha * (slope.noise + EPSILON / lengths[explained])
    signs = np.copysign(1, precise[0])
    return near, signs, signs * add_up([*precise, -alpha * signs], 2)[0], noise


def let_in(active: ActiveSet, w: Array, broken: Indices, signs: Array, excess: Array) -> bool:
    """Add the worst few columns that break the conditions, or else swap one in. False if none can help."""
    order = np.argsort(-excess / active.lengths[broken])
    if sum(active.add(broken[k], signs[k]) for k in order[: 4 + len(active.index) // 16]):
        return True
    return any(active.add(broken[k], signs[k]) or swap_in(active, w, broken[k], signs[k]) for k in order)


def swap_in(active: ActiveSet, w: Array, j: int, sign: float) -> bool:
    """Where xⱼ = Ab, moving weight from A to xⱼ keeps the fit. Do so until a coefficient is 0, if ‖w‖₁ falls."""
    step = -sign * active.express(j)
    falls = -active.signs * step
    if falls.sum() - 1 <= TIED * np.abs(falls).sum():
        return False
    shares = np.divide(np.abs(w[active.index]), falls, out=np.full(len(step), np.inf), where=falls > 0)
    advance_to_zero(active, w, step, shares)
    w[j] = sign * shares.min() if active.add(j, sign) else 0
    return True
