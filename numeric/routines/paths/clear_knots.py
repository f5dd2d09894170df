"""The start of the lasso path, for as long as one thing at a time happens on it, by a clear margin.

The knots are proposed in float64, and then refined and checked many at a time. The optimality conditions are linear
between knots, so if they hold at both ends of a segment, they hold along it.
"""

import copy
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.blocks import Block, block_term
from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.least_squares import solve_blocks
from numeric.routines.paths.active_set import ActiveSet, Direction
from numeric.routines.paths.columns import Indices, MildUnits, is_tall, square_form
from numeric.routines.primitives.arrays import EPSILON, Array
from numeric.routines.primitives.multiword import Words, add_up, power_above, word_count
from numeric.routines.primitives.precise_products import corrected

CLEAR = 2.0**-36  # The margin, relatively, by which each condition must hold.
WORST_MAGNIFICATION = 2.0**34
KNOTS_AT_ONCE = 32


class Knot(NamedTuple):
    """At α, one column joins or leaves. The arrays are for the active set that holds it."""

    alpha: float
    w: Array
    columns: Indices
    signs: Array
    T: Array
    position: int  # Of that column in the set.
    joins: bool

    def below(self) -> tuple[Indices, Array]:
        """The active columns below the knot, and their signs."""
        kept = self.joins | (np.arange(len(self.columns)) != self.position)
        return self.columns[kept], self.signs[kept]


def proposed_knots(active: ActiveSet, y: Array, lowest: float) -> Iterator[Knot]:
    """Along a segment w = base − α·d, and the correlations are e + αa."""
    X, pull = active.X, active.X.T @ y
    top = np.inf
    while True:
        moves = active.direction(active.T, np.array([pull[active.index], active.signs]).T)
        (base, d), (fitted, a) = moves.T, (X.T @ (active.A @ moves)).T
        signs = np.sign(e := pull - fitted)
        knots = np.abs(e) / (1 - signs * a) * (len(base) < len(y))
        knots[active.index] = np.where(active.signs * base < 0, base / d, 0)
        if not lowest < (alpha := float(knots[column := knots.argmax()])) < top:
            return
        before, active, w = active, copy.copy(active), base - alpha * d
        if (places := np.flatnonzero(before.index == column)).size:
            active.remove(position := int(places[0]))
            w[position] = 0
            yield Knot(alpha, w, before.index, before.signs, before.T, position, joins=False)
        elif active.add(column, signs[column]):
            yield Knot(alpha, np.append(w, 0), active.index, active.signs, active.T, len(w), joins=True)
        if len(active.index) != len(before.index) + (-1 if places.size else 1):
            return
        top = alpha


class KnotChecker:
    """Holds the data, and for tall data a square form of them and their moments in two words."""

    def __init__(self, units: MildUnits, direction: Direction, is_whole_path: bool) -> None:
        self.units, self.direction, self.reach = units, direction, float(np.linalg.norm(units.y))
        self.term = CostTerm(units.X, units.y[:, None])
        self.X, self.y = units.X, units.y
        if is_tall(units.X) and (is_whole_path or self.term.width <= 200):  # A few knots do not repay a large Gram.
            self.X, self.y = square_form(units.X, units.y, self.term.precise_moments().gram)

    def magnification(self, knot: Knot, d: Array) -> float:
        """By how much a relative error in the correlations may grow in w, or in α."""
        lengths = self.units.lengths[knot.columns]
        root, gross = np.linalg.norm(lengths[:, None] * knot.T), self.reach + np.linalg.norm(lengths * knot.w)
        of_alpha = np.linalg.norm(knot.T[knot.position]) * gross / abs(knot.alpha * d[knot.position])
        return float(root * np.maximum(root, of_alpha))

    def refined(self, knots: list[Knot]) -> list[Knot]:
        """Solve Aᵀ(y − Aw) = α·signs for w and α, with 0 for the column that joins or leaves. Stops at a hard knot."""
        slopes = [self.direction(knot.T, knot.signs) for knot in knots]
        growths = map(self.magnification, knots, slopes)
        if not (mild := list(itertools.takewhile(lambda growth: growth < WORST_MAGNIFICATION, growths))):
            return []
        knots, bits = knots[: len(mild)], max(np.log2(max(mild)), 1)
        used, term = self.term_for(knots, bits)
        places = [np.searchsorted(used, knot.columns) for knot in knots]
        # The last row is α, which is measured by how far it moves w.
        x, signs, scales = np.zeros((3, len(used) + 1, len(knots)))
        scales[:-1] = power_above(self.units.lengths[used])[:, None]
        for k, (knot, rows, d) in enumerate(zip(knots, places, slopes, strict=False)):
            x[rows, k], x[-1, k], signs[rows, k] = knot.w, knot.alpha, knot.signs
            scales[-1, k] = power_above(np.abs(scales[rows, k] * d).max())

        def correction(scaled: Words) -> Array:
            words = [word / scales for word in scaled[: word_count(bits)]]
            correlations = term.descent([word[:-1] for word in words], bits)[0]
            excess, steps = add_up([*correlations, *(-word[-1] * signs[:-1] for word in words)])[0], np.zeros_like(x)
            for k, (knot, rows, d) in enumerate(zip(knots, places, slopes, strict=False)):
                step = self.direction(knot.T, excess[rows, k])
                steps[-1, k] = rise = step[knot.position] / d[knot.position]
                steps[rows, k] = step - rise * d
                steps[rows[knot.position], k] = 0
            return scales * steps

        # A correction leaves no more than this share of itself.
        rate = min(4 * EPSILON * (len(self.units.y) ** 0.5 + len(used)) * max(mild), 1.0)
        words, last_share = corrected(correction, scales * x, np.log2(rate))
        if not rate * last_share <= EPSILON:
            return []
        x = words[0] / scales
        return [knot._replace(alpha=float(x[-1, k]), w=x[places[k], k]) for k, knot in enumerate(knots)]

    def term_for(self, knots: list[Knot], bits: float) -> tuple[Indices, Any]:
        """Some columns that include those in use, and what gives their correlations with this many extra bits."""
        if (condensed := self.term.condensed) and bits <= condensed.moments.bits:
            return np.arange(self.term.width), condensed
        used = np.unique(np.concatenate([knot.columns for knot in knots]))
        return used, block_term(Block(self.units.X[:, used], self.units.y), (len(used), len(knots)))

    def clear_count(self, knots: list[Knot], top: float) -> int:
        """How many of these knots, from the first, meet the optimality conditions with no near tie."""
        lengths, alphas = self.units.lengths[:, None], np.array([knot.alpha for knot in knots])
        w, signs = np.zeros((2, len(lengths), len(knots)))
        for k, knot in enumerate(knots):
            w[knot.columns, k], signs[knot.columns, k] = knot.w, knot.signs
        used, shares = np.flatnonzero(w.any(axis=1)), lengths * signs * w
        gross = self.reach + np.abs(shares).sum(axis=0)
        correlations = self.X.T @ (self.y[:, None] - self.X[:, used] @ w[used])
        error = 4 * EPSILON * (len(self.units.y) + len(used)) * lengths * gross
        holds = np.where(signs, shares > CLEAR * gross, np.abs(correlations) + error < (1 - CLEAR) * alphas)
        holds[[knot.columns[knot.position] for knot in knots], np.arange(len(knots))] = True
        is_clear = holds.all(axis=0) & (alphas > 0) & (alphas < (1 - CLEAR) * np.append(top, alphas[:-1]))
        return int(np.append(is_clear, False).argmin())


def clear_knots(units: MildUnits, direction: Direction, lowest: float = 0.0) -> Iterator[Knot]:
    """The exact knots from the top, until one is in doubt or is not above `lowest`."""
    checker, top = KnotChecker(units, direction, is_whole_path=not lowest), np.inf
    proposals = proposed_knots(ActiveSet(checker.X, units.lengths, direction), checker.y, lowest)
    while True:
        with np.errstate(all="ignore"):
            knots = checker.refined(list(itertools.islice(proposals, KNOTS_AT_ONCE)))
            count = checker.clear_count(knots, top) if knots else 0
        yield from (knot for knot in knots[:count] if knot.alpha > lowest)
        if count < KNOTS_AT_ONCE:
            return
        top = knots[-1].alpha


def clear_end(units: MildUnits, last: Knot) -> Array | None:
    """The least-squares fit, if every column is active below this knot and keeps its sign down to α = 0."""
    index, signs = last.below()
    if len(index) < len(units.lengths):
        return None
    fit, _, rank = solve_blocks([Block(units.X, units.y)], 0.0, None, (), block_term)
    shares = signs * (units.lengths * fit)[index]
    return fit if rank is None and shares.min() > CLEAR * shares.sum() else None
