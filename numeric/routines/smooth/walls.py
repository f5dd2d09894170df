"""The edges of a domain. A step bends away from one of infinite slope, and has to be kept from crossing any other."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.convex_terms import Ramp
from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import Words, add_up, negated
from numeric.routines.smooth.objective import SmoothObjective
from numeric.routines.unrounded import from_words, rounded

ON_THE_EDGE = (
    "there is no minimum of the cost inside its domain: its least value lies on the edge of the domain, which the "
    "solver leaves out"
)
STATE_THE_BOUND = (
    "; that happens where a root or a logarithm has a factor of 0, such as a count of 0. Stating the bound as a "
    "constraint (such as x >= 0) gives that point"
)
NEAREST_EDGE = 2.0**-1000
MOST_GROWTH = 4.0


class SoftEdge(NamedTuple):
    """Edges of a domain at which the slope stays finite, so that nothing keeps a step away from them."""

    term: Any
    place: Any
    marks: Any
    ramp: Ramp  # The constraint not to cross them.

    def is_touched(self, point: Words) -> bool:
        gross = abs(self.term.linear.matrix[:]) @ np.abs(point[0])
        return bool((self.marks & (np.abs(self.term.fitted(point) - self.place) <= 2.0**-48 * gross)).any())


def soft_edges(objective: SmoothObjective) -> list[SoftEdge]:
    found, columns = [], objective.stated["columns"]
    for term, record in zip(objective.losses, objective.records, strict=True):
        for side in range(2 * term.is_walled):
            data = list(map(rounded, term.data))
            place = data[side] + np.zeros((term.height, term.sides))
            if not (marks := np.isfinite(place) & ~np.isinf(term.slopes(place, data))).any():
                continue
            target = from_words(add_up([np.where(marks, place, 0.0), *negated(term.offsets(slice(None)))]))
            limits = [np.where(marks & (side == end), limit, 0.0) for end, limit in enumerate((-np.inf, np.inf))]
            target, lower, upper = (each if columns else each[:, 0] for each in (target, *limits))
            found.append(SoftEdge(term, place, marks, Ramp(record.matrix, target, lower, upper, name=record.name)))
    return found


def at_stand_ins(formula: Callable[..., Any], t: Any, is_straight: Any, middle: Any, *data: Any) -> Any:
    return formula(np.where(is_straight > 0, middle, t), *data)


def opened(term: Any, record: Any, columns: int | None) -> Any:
    """The loss with no edges for its linear entries, such as t − y log t at y = 0, or the same if it has none.

    By convexity, a minimum inside those edges is also one without them.
    """
    if not term.is_walled:
        return record
    data, shape = list(map(rounded, term.data)), (term.height, term.sides)
    if not (is_straight := term.straight_slopes(data, shape)[0]).any():
        return record
    edges = (np.where(is_straight, far, edge) for far, edge in zip((-np.inf, np.inf), term.data, strict=False))
    above, below, *more = (x if columns else x[:, 0] for x in (*edges, is_straight * 1.0, term.middle(data, shape)))
    formulas = {key: partial(at_stand_ins, getattr(record, key)) for key in ("slope", "curvature")}
    return record._replace(above=above, below=below, data=(*more, *record.data), **formulas)


def crosses_edges(objective: SmoothObjective, point: Array, may_touch: bool) -> bool:
    """It may touch an edge where the caller's own constraints hold it there. Then 0·log 0 counts as 0."""
    for term in (term for term in objective.losses if term.is_walled):
        t, (above, below) = term.fitted([point]), map(rounded, term.data[:2])
        is_straight = term.straight_slopes(list(map(rounded, term.data)), t.shape)[0]
        slack = 2.0**-50 * (abs(term.linear.matrix[:]) @ np.abs(point))
        gaps = np.minimum(t - above, below - t)[is_straight]
        if ((gaps < -slack[is_straight]) if may_touch else (gaps <= slack[is_straight])).any():
            return True
    return False


def mirrored_gaps(term: Any, t: Array, change: Array, edge: Array, data: list[Any], least: Array) -> Array:
    """The distances from the edge at which the slope has changed as the quadratic model says, by bisection."""
    side = np.sign(t - edge)
    wanted = side * (term.slopes(t, data) + term.weights(t, data, 0.0) * change)
    low, high = np.log2(least), np.log2(np.abs(t - edge))
    for _ in range(60):
        middle = (low + high) / 2
        is_beyond = side * term.slopes(edge + side * np.exp2(middle), data) < wanted
        low, high = np.where(is_beyond, middle, low), np.where(is_beyond, high, middle)
    return np.where(low == np.log2(least), least, np.exp2(high))


def trusted_length(objective: SmoothObjective, point: Words, move: Array) -> float:
    """How much of a move may be taken, if it bends and so leaves the equalities.

    To bring back an unknown that is near an edge, the multipliers overshoot by as much as it must grow.
    """
    ratios = [0.0]
    for term in objective.losses if objective.constraint else ():
        if term.is_walled and term.coordinates is not None:
            t, change = term.fitted(point), term.coordinates[1] * move[term.coordinates[0]]
            over, under = t - rounded(term.data[0]), rounded(term.data[1]) - t
            growth = np.where(over < under, change / over, -change / under)
            ratios.append(np.max(growth, where=np.abs(change) > 2.0**-16 * np.abs(t).max(), initial=0))
    return float(np.divide(MOST_GROWTH, max(ratios)))


def moved_point(objective: SmoothObjective, point: Words, move: Array, is_last: bool = False) -> Words:
    """point + move, but an unknown that would come near an edge of infinite slope follows its slope instead.

    For q log q that is q·exp(move/q), which reaches 10⁻²⁰⁰ in one step. Only the last step may end on the edge.
    """
    moved = add_up([*point, move])
    for term in objective.losses if objective.is_walled else ():
        if not term.is_walled or term.coordinates is None:
            continue
        (columns, factors), data, t = term.coordinates, list(map(rounded, term.data)), term.fitted(point)
        change = factors * add_up([word[columns] for word in (*moved, *(-word for word in point))])[0]
        edge = np.where(change < 0, data[0], data[1])
        if not (is_near := (np.abs(change) > np.abs(t - edge) / 2) & np.isinf(term.slopes(edge, data))).any():
            continue
        data = [each[is_near] if np.ndim(each) else each for each in data]
        edge, t, shift = edge[is_near], t[is_near], (sum(term.offsets(slice(None))) + np.zeros(t.shape))[is_near]
        least = np.maximum(2.0**-1074 if is_last else NEAREST_EDGE, 2.0**-51 * np.maximum(np.abs(edge), np.abs(shift)))
        if objective.constraint and not is_last:
            # If many fell at once, too few would be left to meet the equalities. Only the small may fall far.
            gaps = np.abs(t - edge)
            least = np.maximum(least, gaps * (gaps / max(np.abs(term.fitted(point)).max(), gaps.max())) ** 0.5 / 8)
        gaps = mirrored_gaps(term, t, change[is_near], edge, data, np.minimum(least, np.abs(t - edge)))
        rows, sides = np.nonzero(is_near)
        for word in moved:
            word[columns[rows], sides] = 0
        gaps = np.where(is_last & (gaps <= least), 0.0, gaps)
        moved[0][columns[rows], sides] = (edge - shift + np.sign(t - edge) * gaps) / factors[rows, 0]
    return moved
