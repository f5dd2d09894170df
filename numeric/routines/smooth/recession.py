"""Proof that there is no minimum: a direction along which the objective falls for ever.

Far along a direction d, each term rises at a rate that its slopes at the far ends give. If these rates add up to less
than 0, or to 0 while a strictly convex entry moves, no point is a minimum. Finding such a d is a linear programme,
which a diverging Newton's method all but solves. Its direction is mended here, and checked in three words.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from numeric.routines.blocks import Block, block_term
from numeric.routines.least_squares import solve_blocks
from numeric.routines.primitives.arrays import Array, Integers, Matrix
from numeric.routines.primitives.multiword import Words, add_up, entrywise_product, negated, power_above
from numeric.routines.primitives.precise_products import words_product
from numeric.routines.refinement.stacked_problem import UnboundedError
from numeric.routines.smooth.curved_term import CurvedTerm, in_units, rows_of_columns
from numeric.routines.smooth.entrywise_loss import EntrywiseLoss, per_entry
from numeric.routines.smooth.flat import rigid_rows, undamped_columns
from numeric.routines.smooth.objective import SmoothObjective, linear_part
from numeric.routines.smooth.spanning import spanning_rows
from numeric.routines.unrounded import Unrounded, rounded, unrounded, words_of, wordwise

FALLS_FOR_EVER = (
    "there is no minimum of the cost: the objective keeps improving as the unknowns grow without bound, as it does for "
    "separable classes, or for a column that is seen only with counts of 0; add a penalty"
)
STANDSTILL = 2.0**-84  # A rate below this share of its summands is 0.
SATURATED = 2.0**-6  # A slope that has less than this share of its way left has all but reached its limit.
MOST_MENDS = 12


class Recession(NamedTuple):
    rate: Words  # How fast the terms rise far out, leaving out the entries that do so faster than any line.
    gross: float
    is_steep: bool  # Whether there are such entries.
    is_strict: bool  # Whether a strictly convex entry moves.
    unsettled: Matrix  # Rows that move, though their slope is not near its limit. A better direction holds them still.


def merged_recessions(parts: list[Recession]) -> Recession:
    rates, grosses, steep, strict, rows = zip(*parts, strict=True)
    rate = add_up([word for words in rates for word in words])
    return Recession(rate, sum(grosses), any(steep), any(strict), spanning_rows(list(rows)))


def summed_products(slopes: Any, moves: Words) -> tuple[Words, float]:
    words = entrywise_product(words_of(slopes), moves)
    return words_product([np.ones((1, words[0].size))], [word.reshape(-1, 1) for word in words]), abs(words[0]).sum()


def entry_rows(part: Matrix, rows: Integers, sides: Integers, columns: Integers, count: int) -> Matrix:
    """What gives these entries of t from the entries of the unknown in these columns."""
    picked = rows_of_columns(part, rows, columns)
    if count == 1:
        return picked

    def spread(word: Matrix) -> Matrix:
        entries = sparse.coo_array(word)
        places = entries.row, entries.col * count + sides[entries.row]
        return sparse.csr_array((entries.data, places), (len(rows), len(columns) * count))

    return wordwise(spread, picked)


def some_marked(marks: Any, most: int) -> tuple[Integers, Integers]:
    """The rows and the columns of marked entries, spread evenly."""
    rows, sides = np.nonzero(marks)
    return rows[:: len(rows) // most + 1], sides[:: len(rows) // most + 1]


class RampEnds(CurvedTerm):
    """A ramp, of which only the far ends matter here."""

    def __init__(self, ramp: Any, sizes: Any, columns: int | None) -> None:
        linear = linear_part(ramp, sizes, columns)
        data = (ramp.lower, ramp.upper, ramp.factors, ramp.softness)
        super().__init__(linear, columns or 1, [per_entry(each, linear.height, columns) for each in data])

    def end_slopes(self, data: list[Any], shape: tuple[int, ...]) -> tuple[Array, Array]:
        lower, upper, factors, softness = (np.broadcast_to(each, shape) for each in data)
        ends = np.where((factors != 0) & np.isfinite(softness), [lower * factors, upper * factors], 0.0)
        return ends.min(axis=0), ends.max(axis=0)


def entrywise_recession(term: Any, moves: Words, t: Array, data: list[Any]) -> tuple[Any, Any, bool, Any]:
    """The slope that each entry tends to; which are steep; whether a strictly convex one moves; which are unsettled."""
    data = list(map(rounded, data))
    down, up = term.end_slopes(data, t.shape)
    ends, is_moving = np.where(moves[0] > 0, up, down), moves[0] != 0
    is_steep = is_moving & np.isinf(ends)
    ends = np.where(np.isinf(ends), 0.0, ends)
    if not isinstance(term, EntrywiseLoss):
        return ends, is_steep, False, is_steep
    is_curved = is_moving & ~term.straight_slopes(data, t.shape)[0]
    left, whole = (np.abs(ends - term.slopes(place, data)) for place in (t, term.middle(data, t.shape)))
    return ends, is_steep, bool(is_curved.any()), is_steep | (is_curved & (left > SATURATED * whole))


def recession_of(term: Any, point: Words, direction: Words, columns: Integers) -> Recession:
    found, fitted, most = [], term.fitted(point), 4 * len(columns) * term.sides + 64
    for rows, part, data in term.runs():
        moves, t = add_up(term.image(part, direction)), fitted[rows]
        floor = STANDSTILL * (abs(rounded(part)) @ np.abs(direction[0]))
        moves = [word * (np.abs(moves[0]) > floor) for word in moves]
        pick = partial(entry_rows, part, columns=columns, count=term.sides)
        if hasattr(term, "end_slopes"):
            ends, is_steep, is_strict, marks = entrywise_recession(term, moves, t, data)
            unsettled = pick(*some_marked(marks, most))
            found.append(Recession(*summed_products(ends, moves), bool(is_steep.any()), is_strict, unsettled))
            continue
        # A log-sum-exp rises as its fastest entry does. The others must have no share of it left, or keep pace.
        top = np.take(np.lexsort(moves[::-1], axis=term.axis), [-1], term.axis)
        fastest = [np.take_along_axis(word, top, term.axis) for word in moves]
        lags = add_up([*(np.broadcast_to(word, t.shape) for word in fastest), *negated(moves)])[0]
        is_lagging = (lags > 2 * floor.max(term.axis, keepdims=True)) & (rounded(data[0]) > 0)
        at, sides = some_marked(is_lagging & (term.softmax(t) > SATURATED / t.shape[term.axis]), most)
        leaders = pick(at, top[at, 0]) if term.is_rowwise else pick(np.full_like(at, top[0, 0]), sides)
        unsettled = unrounded(pick(at, sides)) - leaders if at.size else leaders
        found.append(Recession(*summed_products(data[0], fastest), False, bool(is_lagging.any()), unsettled))
    return merged_recessions(found)


def held_still(rows: Matrix, direction: Array) -> Words:
    """The nearest direction that moves none of the rows, in three words."""
    words, length = [direction], np.abs(direction).max()
    for _ in range(3 * bool(rows.shape[0])):
        if not (image := add_up(words_product(words_of(rows), words)))[0].any():
            break
        words = add_up([*words, -solve_blocks([Block(rows, Unrounded(image))], 0.0, None, (), block_term).point])
    return [word * (np.abs(words[0]) > 2.0**-96 * length) for word in words]


def falls_for_ever(objective: SmoothObjective, point: Words, guess: Array, mends: int) -> bool:
    """Whether the guess can be mended into a direction that proves it. False proves nothing."""
    columns, stated, sides = undamped_columns(objective), objective.stated, objective.shape[1]
    units = np.repeat(1 / power_above(objective.norms[columns]), sides)
    start = guess[columns].reshape(-1, 1) / units[:, None]
    if not (np.isfinite(start).all() and start.any()):
        return False
    start = start / power_above(np.abs(start).max())
    terms = objective.losses + [RampEnds(ramp, stated["sizes"], stated["columns"]) for ramp in stated["ramps"]]
    rigid = rigid_rows(objective, columns)
    held = spanning_rows([np.zeros((0, len(units))), *rigid])
    for _ in range(mends + 1):
        words = held_still(scaled := wordwise(partial(in_units, units=units), held), start)
        if np.abs(words[0]).max() < 2.0**-40 or moves_any(scaled, words):
            return False
        direction = [np.zeros(objective.shape) for _ in words]
        for whole, word in zip(direction, words, strict=True):
            whole[columns] = (units[:, None] * word).reshape(-1, sides)
        question = partial(recession_of, point=point, direction=direction, columns=columns)
        parts = [term.gather(question, merged_recessions) for term in terms]
        if objective.tilt:
            tilt = Unrounded([-2 * word for word in objective.tilt])
            parts.append(Recession(*summed_products(tilt, direction), False, False, held[:0]))
        rate, gross, is_steep, is_strict, unsettled = merged_recessions(parts)
        if not is_steep and (rate[0] <= STANDSTILL * gross if is_strict else rate[0] < -(2.0**-44) * gross):
            return True
        if not unsettled.shape[0]:
            return False
        held = spanning_rows([held, unsettled])
    return False


def moves_any(rows: Matrix, direction: Words) -> bool:
    """Rows that are dependent only to within rounding cannot all be held still."""
    if not rows.shape[0]:
        return False
    image = add_up(words_product(words_of(rows), direction))[0]
    return bool((np.abs(image) > STANDSTILL * (abs(rounded(rows)) @ np.abs(direction[0]))).any())


def require_no_escape(objective: SmoothObjective, point: Words, move: Array, may_mend: bool) -> None:
    """The guesses are the point, and Newton's last move: whole, and without its lesser entries."""
    sizes = np.abs(move) * objective.norms[:, None]
    trials = [(guess, 0) for guess in (point[0], move * (sizes > sizes.max() / 64), move * (sizes == sizes.max()))]
    level = np.ones_like(move) / objective.norms[:, None]  # Far out, an intercept may no longer feel its way.
    trials += [(level, 0), (-level, 0)] * (len(undamped_columns(objective)) == 1)
    for guess, mends in trials + [(move, MOST_MENDS), (point[0], MOST_MENDS)] * may_mend:
        try:
            is_proved = falls_for_ever(objective, point, guess, mends)
        except ValueError:  # The rows to hold still were too ill-conditioned.
            continue
        if is_proved:
            raise UnboundedError(FALLS_FOR_EVER)
