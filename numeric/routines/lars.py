"""The whole lasso path, by least angle regression with the lasso modification."""

import copy
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeric.promises import Promise, Returns, declares
from numeric.routines.blocks import Block, block_term
from numeric.routines.checks import ConvergenceError, warn
from numeric.routines.least_squares import least_squares, solve_blocks
from numeric.routines.paths.active_set import TOO_CLOSE, ActiveSet, Direction
from numeric.routines.paths.clear_knots import CLEAR, Knot, clear_end, clear_knots
from numeric.routines.paths.columns import Indices, MildUnits, PreciseColumns
from numeric.routines.paths.lasso_finish import finish_exactly, is_new_face
from numeric.routines.paths.lasso_ties import TIED, TIED_COLUMNS, share_among_ties
from numeric.routines.primitives.arrays import EPSILON, Array, Matrix
from numeric.routines.primitives.multiword import add_up

# Events this close, relatively, happen at one knot.
SAME_KNOT = 8 * EPSILON


class Entries(NamedTuple):
    """Inactive columns, with sign·cⱼ − α = rise − α·fall along a segment. One joins where that passes 0."""

    columns: Indices
    signs: Array
    rise: Array
    fall: Array


class Segment:
    """The path below the knot `top`, for as long as the active set holds: w(α) = base − α·d, with AᵀAd = signs.

    Each segment is solved afresh from the data, so errors do not build up along the path.
    """

    def __init__(self, active: ActiveSet, y: Array, top: float) -> None:
        self.active, self.top = active, top
        self.base = active.fit(y, np.zeros(len(active.index)))
        self.slope = active.fit(np.zeros_like(y), active.signs)  # Its coefficients are −d, and its residual is Ad.
        # A coefficient reaches 0 on the way exactly if it would have the wrong sign at α = 0.
        deficit = -active.signs * self.base.w
        self.exits = self._knots(deficit, active.signs * self.slope.w, deficit > active.doubt(self.base))
        self.entries = self._entries(self.exits.max(initial=0))
        rising = self.entries.rise > 4 * self.base.noise * active.lengths[self.entries.columns]
        self.joins = self._knots(self.entries.rise, self.entries.fall, rising)

    def _knots(self, rise: Array, fall: Array, happens: NDArray[np.bool_]) -> Array:
        """Where each rise − α·fall passes 0: at the top if it already has, and 0 if it never does."""
        with np.errstate(over="ignore"):
            knots = np.divide(rise, fall, out=np.full(len(rise), np.inf), where=fall > 0)
        return np.where(happens, np.where(knots >= self.top * (1 - SAME_KNOT), self.top, knots), 0.0)

    def _entries(self, lowest: float) -> Entries:
        """Screen all columns in working precision, then compute precisely those that may join next."""
        X, lengths = self.active.X, self.active.lengths
        # The correlations are c(α) = e + αa.
        (e, e_error), (a, a_error) = (fit.rough_correlations(X, lengths) for fit in (self.base, self.slope))
        inactive = np.ones(len(e), dtype=bool)
        inactive[self.active.index] = False
        surely = self._knots(np.abs(e) - e_error, 1 - np.sign(e) * a + a_error, inactive & (np.abs(e) > e_error))
        # At α = 0 every column is at the bound, so the last segment is probed at its middle.
        alpha = max(lowest, surely.max()) or min(self.top / 2, np.finfo(float).max)
        possible = np.abs(e + alpha * a) + e_error + alpha * a_error >= alpha * (1 - TIED)
        if not (lowest or surely.any()):
            possible |= np.abs(e) + e_error > 8 * self.base.noise * lengths
        near = np.flatnonzero(inactive & possible & (lengths > 0))
        if not near.size:
            return Entries(near, np.empty(0), np.empty(0), np.empty(0))
        columns = PreciseColumns(X[:, near], lengths[near])
        e = columns.correlate(self.base.residual)[0]
        e[np.abs(e) <= 4 * self.base.noise * lengths[near]] = 0
        signs = np.copysign(1, np.where(e, e, a[near]))
        fall = -signs * add_up([*columns.correlate(self.slope.residual), -signs], 2)[0]
        return Entries(near, signs, np.abs(e), fall)

    def at(self, alpha: float) -> Array:
        """The coefficients, with exact zeros."""
        active, change = self.active, alpha * self.slope.w
        values = self.base.w + change
        noise = SAME_KNOT * np.abs(change) + active.doubt(self.base) + alpha * active.doubt(self.slope)
        w = np.zeros(len(active.lengths))
        w[active.index] = np.where(active.signs * values > noise, values, 0.0)
        return w

    def middle(self, bottom: float) -> tuple[Array, float]:
        """The point half-way down, and how far the rounding of α may move its share of the fit."""
        alpha = self.top / 2 + bottom / 2
        if not len(self.active.index):
            return self.at(0), 0.0
        w = self.at(alpha)
        return w, 2.0**-36 * self.active.span(w[self.active.index]) + 2.0**-46 * alpha * self.active.span(self.slope.w)

    def least_norm_at(self, alpha: float) -> tuple[Array, bool]:
        index, signs, rise, fall = self.entries
        at_bound = np.abs(rise - alpha * fall) <= TIED * alpha if alpha else (rise == 0) & (np.abs(fall) <= TIED)
        return share_among_ties(self.active, self.at(alpha), index[at_bound], signs[at_bound])


@declares(Promise(Returns.KNOTS, scans=True))
def lars_path(X: Matrix, y: Array, *, direction: Direction) -> tuple[Array, Array]:
    """The knots, falling from ‖Xᵀy‖∞ to 0, and the lasso's coefficients at each, by row. Between them w is linear."""
    units = MildUnits(X, y)
    rows: dict[float, tuple[Array, bool]] = {}
    size, stretches, last = 0, [], None
    for last in clear_knots(units, direction):
        rows[last.alpha] = (w := np.zeros(X.shape[1]), False)
        w[last.columns] = last.w
    if last and (end := clear_end(units, last)) is not None:
        return restored_path(units, [*rows, 0.0], [*(w for w, _ in rows.values()), end])
    for segment, bottom in lars_segments(units, direction, last):
        # Of the two segments that meet at a knot, the one with fewer columns is the better conditioned.
        # But a column that has just left may still tie, and only the wider segment has seen that.
        if len(segment.active.index) < size and not (segment.top in rows and rows[segment.top][1]):
            rows[segment.top] = segment.least_norm_at(segment.top)
        if bottom < segment.top:
            rows[bottom] = segment.least_norm_at(bottom)
        if bottom < segment.top < np.inf:
            stretches.append((segment.top, bottom, *segment.middle(bottom)))
        size = len(segment.active.index)
    # Knots that float64 cannot tell apart have been merged. That must not have moved the lines between the others.
    for top, bottom, middle, slack in stretches:
        if (
            not (rows[top][1] or rows[bottom][1])
            and units.lengths @ np.abs((rows[top][0] + rows[bottom][0]) / 2 - middle) > slack
        ):
            raise ConvergenceError(TOO_CLOSE)
    points = [w for w, _ in rows.values()]
    points[-1], is_dependent = path_end(units, points[-1])
    if any(many for _, many in rows.values()):
        warn(TIED_COLUMNS)
    elif is_dependent:
        warn("the columns of X are dependent to working precision, so the end of the path is not unique")
    return restored_path(units, list(rows), points)


def restored_path(units: MildUnits, knots: list[float], points: list[Array]) -> tuple[Array, Array]:
    return units.restored(np.array(knots), x_power=1, y_power=1), units.coefficients(np.array(points))


def path_end(units: MildUnits, reached: Array) -> tuple[Array, bool]:
    """The point at α = 0, and whether it is one of many though X is not wide.

    A correlation can be too faint to show while its column would change the fit. The path has then stopped early.
    """
    used = np.flatnonzero(units.lengths)
    if not 0 < len(used) <= units.X.shape[0]:
        return reached, False
    fit, lengths = np.zeros_like(reached), units.lengths
    fit[used], _, rank = solve_blocks([Block(units.X[:, used], units.y)], 0.0, None, (), block_term)
    if rank is not None:
        return reached, True
    if np.abs(lengths * (reached - fit)).max() > TIED * np.abs(lengths * fit).max():
        raise ConvergenceError(TOO_CLOSE)
    return fit, False


@declares(Promise(scans=True))
def lars_solve(X: Matrix, y: Array, alpha: float, *, direction: Direction) -> Array:
    """The least-norm minimiser of ½‖y − Xw‖² + α‖w‖₁: follow the path down to α, then check the conditions there."""
    if alpha == 0:
        return least_squares([Block(X, y, name="X")])
    units = MildUnits(X, y)
    alpha = units.penalty(alpha)
    last = deque(clear_knots(units, direction, lowest=alpha * (1 + CLEAR)), maxlen=1)
    segments = lars_segments(units, direction, *last)
    segment = next(segment for segment, bottom in segments if bottom <= alpha * (1 + 8 * SAME_KNOT))
    return units.coefficients(finish_exactly(segment.active, units.y, alpha, segment.at(alpha)))


def lars_segments(units: MildUnits, direction: Direction, start: Knot | None = None) -> Iterator[tuple[Segment, float]]:
    """Each segment with the knot that ends it, from the top or from a clear knot, down to 0.

    Tied events are taken one at a time, in segments of length 0. Taking the lowest column first is Murty's rule,
    which cannot cycle.
    """
    active, y, top = ActiveSet(units.X, units.lengths, direction), units.y, np.inf
    if start:
        active.reset(*start.below())
        top = start.alpha
    seen: set[bytes] = set()
    while is_new_face(active, seen):
        segment = Segment(active, y, top)
        knots = np.concatenate([segment.exits, segment.joins])
        columns = np.concatenate([active.index, segment.entries.columns])
        after = copy.copy(active)
        for event in np.lexsort((columns, -knots))[: np.count_nonzero(knots)]:
            entry = event - len(active.index)
            if entry < 0:
                after.remove(event)
            elif not after.add(columns[event], segment.entries.signs[entry]):
                active.require_dependent(columns[[event]])
                continue  # It is in the span of the active columns to within rounding, and ties with them.
            top, active = float(knots[event]), after
            yield segment, top
            break
        else:
            yield segment, 0.0
            return
    raise ConvergenceError("the lasso path could not be followed: X is too nearly rank deficient")
