"""The lasso's exact finish: solve on the active set, check the optimality conditions, and pivot until they hold.

With c = Xᵀ(y − Xw) they are cⱼ = α·sign(wⱼ) where wⱼ ≠ 0, and |cⱼ| ≤ α elsewhere.
"""

import numpy as np

from numeric.routines.active_set import ActiveFit, ActiveSet
from numeric.routines.checks import EPSILON, Array, warn
from numeric.routines.columns import ConvergenceError, Indices, PreciseColumns
from numeric.routines.lasso_ties import TIED, TIED_COLUMNS, share_among_ties
from numeric.routines.words import add_up


def finish_exactly(active: ActiveSet, y: Array, alpha: float, w: Array) -> Array:
    """The minimiser, from a start that has the active columns' signs. Each pass lowers the objective."""
    seen: set[bytes] = set()
    while is_new_face(active, seen):
        fit = settle_signs(active, y, alpha, w)
        near, signs, excess = near_the_bound(active, fit, alpha)
        # An α that is ‖Xᵀy‖∞ as floating point computes it gives exactly 0.
        allowed = 4 * fit.noise * active.lengths[near] if len(active.index) else 64 * EPSILON * alpha
        broken = excess > allowed
        if not let_in(active, w, near[broken], signs[broken], excess[broken]):
            if (excess > allowed + 1e-10 * alpha).any():
                warn("alpha is too small to tell apart columns of X that are dependent to within rounding")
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


def near_the_bound(active: ActiveSet, fit: ActiveFit, alpha: float) -> tuple[Indices, Array, Array]:
    """The inactive columns for which rounding cannot rule out |cⱼ| ≥ α, with the sign of cⱼ and a precise |cⱼ| − α."""
    c, error = fit.rough_correlations(active.X, active.lengths)
    possible = np.abs(c) + error >= alpha * (1 - TIED)
    possible[active.index] = False
    near = np.flatnonzero(possible)
    if not near.size:
        return near, np.empty(0), np.empty(0)
    precise = PreciseColumns(active.X[:, near], active.lengths[near]).correlate(fit.residual)
    signs = np.copysign(1, precise[0])
    return near, signs, signs * add_up([*precise, -alpha * signs], 2)[0]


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
