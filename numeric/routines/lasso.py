"""The lasso by coordinate descent on working sets."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.linalg import blas, lapack

from numeric.promises import Promise, declares
from numeric.routines.blocks import Block
from numeric.routines.factorisations.cholesky import upper_cholesky
from numeric.routines.least_squares import least_squares
from numeric.routines.paths.active_set import ActiveSet
from numeric.routines.paths.columns import Indices, MildUnits, WorkingColumns, square_form
from numeric.routines.paths.lasso_finish import finish_exactly
from numeric.routines.primitives.arrays import Array, Matrix

CoordinateUpdate = Callable[[float, float, float], float]
DualityGap = Callable[[Matrix, Array, Array, Array, float], float]
# Past these counts the exact finish takes over, from wherever descent has got to.
MOST_WORKING_SETS, MOST_SWEEPS = 40, 30


@declares(Promise(scans=True))
def coordinate_descent(X: Matrix, y: Array, alpha: float, *, update: CoordinateUpdate, gap: DualityGap) -> Array:
    """The least-norm minimiser of ½‖y − Xw‖² + α‖w‖₁.

    Descent finds nearly the right columns. It cannot be trusted for their coefficients: where two columns are nearly
    equal, the duality gap is small far from the minimiser. So the answer comes from an exact finish.
    """
    if alpha == 0:
        return least_squares([Block(X, y, name="X")])
    units = MildUnits(X, y)
    X, y, lengths, may_square = units.X, units.y, units.lengths, True
    alpha = units.penalty(alpha)
    w, c = np.zeros(X.shape[1]), X.T @ y
    level, columns = np.abs(c).max() / 4, WorkingColumns(X)
    for _ in range(MOST_WORKING_SETS):
        # A small α is approached by degrees, which keeps the columns in use few enough to be independent.
        level = max(alpha, level / 4)
        working = working_set(c, w, level, lengths)
        # Once much of a tall X is in use, a square problem with the same minimiser is quicker, and near enough.
        if may_square and 3 * working.size > len(w):
            (X, y), may_square = square_form(X, y), False
            columns = WorkingColumns(X)
        if working.size:
            # While other columns are far from meeting their conditions, these need not meet theirs closely.
            slack = np.clip(np.abs(c).max() / level - 1, 1e-5, 1) / 10
            working = columns.take_up(working)
            w[working], residual = descend_coordinates(columns, y, w[working], level, slack, update, gap)
            if level == alpha and slack < 1e-3:  # Hardly a column can be missing, and the finish looks at them all.
                break
            c = X.T @ residual
        elif level == alpha:
            break
    return units.coefficients(finish_exactly(start_from(units.X, lengths, w, columns), units.y, alpha, w))


def working_set(c: Array, w: Array, alpha: float, lengths: Array) -> Indices:
    """The columns in use and those nearest to joining them; or none, if no column breaks |cⱼ| ≤ α."""
    slack = np.divide(alpha - np.abs(c), lengths, out=np.full(len(w), np.inf), where=lengths > 0)
    if np.abs(c).max() <= alpha * (1 + 1e-5):
        return np.empty(0, np.intp)
    slack[is_used := w != 0] = -np.inf
    used, broken = np.count_nonzero(is_used), np.count_nonzero((slack < 0) & ~is_used)
    count = min(used + min(used // 2 + 80, broken + 10), np.count_nonzero(lengths))
    return np.sort(np.argpartition(slack, count - 1)[:count])


def descend_coordinates(
    columns: WorkingColumns, y: Array, w: Array, alpha: float, slack: float, update: CoordinateUpdate, gap: DualityGap
) -> tuple[Array, Array]:
    """Sweep over these columns until the duality gap is this share of the penalty. Returns w and its residual."""
    X, gram, start = columns.A, columns.gram, columns.A.T @ y
    for sweep in range(1, MOST_SWEEPS):
        sweeps_to_a_leap = 1 + np.count_nonzero(w) ** 2 // 400_000  # As many as cost what the leap does.
        is_opening = sweep < 4 and sweeps_to_a_leap == 1  # The leap will settle the columns that are in use.
        chosen = np.flatnonzero(w == 0).tolist() if is_opening else range(len(w))
        w = sweep_coordinates(gram, start - gram @ w, w, chosen, alpha, update)
        if sweep % sweeps_to_a_leap == 0:
            w = leap_on_face(gram, start, w, alpha, 4 if slack > 0.01 else MOST_SWEEPS)
        residual, c = y - X @ w, start - gram @ w
        # The residual, shrunk until ‖Xᵀθ‖∞ ≤ α, is a point of the dual problem.
        theta = residual * (alpha / max(alpha, np.abs(c).max()))
        if gap(X, y, w, theta, alpha) <= slack * alpha * np.abs(w).sum():
            break
    return w, residual


def sweep_coordinates(
    gram: Array, c: Array, w: Array, chosen: Iterable[int], alpha: float, update: CoordinateUpdate
) -> Array:
    """Minimise over each chosen coordinate in turn, keeping the correlations c = Xᵀ(y − Xw) up to date."""
    values, squares = w.tolist(), gram.diagonal().tolist()
    for j in chosen:
        old, correlation = values[j], c.item(j)
        if old or abs(correlation) > alpha:
            values[j] = new = float(update(correlation + squares[j] * old, squares[j], alpha))
            c = blas.daxpy(gram[j], c, len(values), old - new)
    return np.array(values)


def leap_on_face(gram: Array, start: Array, w: Array, alpha: float, most_steps: int) -> Array:
    """Newton steps with the signs of w held, which spare correlated columns thousands of sweeps.

    Each step is bent to stay on the face: coefficients stop at 0, and it ends where that gives the least cost.
    """
    used = np.flatnonzero(w)
    G, now = gram.take(used, axis=0).take(used, axis=1), w[used]
    damped = G.copy()
    damped.flat[:: len(G) + 1] *= 1 + 1e-10  # A little damping lets the step exist where the columns are dependent.
    for _ in range(most_steps if used.size else 0):
        if (upper := upper_cholesky(damped)) is None:
            break
        slope = (start[used] - G @ now - alpha * np.sign(now)) * (now != 0)
        step = lapack.dpotrs(upper, slope)[0]
        if not (crossing := np.flatnonzero((now + step) * now < 0)).size:
            w[used] = now + step
            break
        stops = np.full(len(now), np.inf)
        stops[crossing] = -now[crossing] / step[crossing]
        shares = np.append(np.sort(stops[crossing])[2 ** np.arange(crossing.size.bit_length()) - 1], 1.0)
        moves = np.where(stops <= shares[:, None], -now, shares[:, None] * step)
        w[used] = now = now + moves[np.argmin(np.vecdot(moves, moves @ G / 2 - slope))]
        gone = crossing[now[crossing] == 0]
        damped[gone] = damped[:, gone] = 0
        damped[gone, gone] = 1
    return w


def start_from(X: Matrix, lengths: Array, w: Array, columns: WorkingColumns) -> ActiveSet:
    """The columns that w uses, largest first. Those that depend on earlier ones are set to 0 in w."""
    used = np.flatnonzero(w)
    used = used[np.argsort(-np.abs(w[used]) * lengths[used])]
    active = ActiveSet(X, lengths)
    active.reset(used, np.sign(w[used]), columns.gram_of(used))
    w[np.setdiff1d(used, active.index)] = 0
    return active
