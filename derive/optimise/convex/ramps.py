"""A convex function with quadratic pieces is a sum of ramps: one for each kink, and one for each curved piece."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from derive import operators as ops
from derive.optimise.convex.entries import times
from derive.optimise.convex.numbers import T, expanded, quotient, tidy
from derive.optimise.convex.part import Assumptions
from derive.optimise.convex.refusals import OutOfReach
from derive.optimise.convex.segments import Stretch
from derive.prover.products import Sum
from derive.terms import SCALAR, Relation, Statement, Term, build
from derive.terms.statement import equal

ZERO = Sum(SCALAR)


class RampShape(NamedTuple):
    """With t = T − knot, the level plus the largest u·t for u within the limits.

    With a curvature κ it is the largest κ(u·t − u²/2), and the best u is t clipped to the limits.
    """

    knot: Sum
    lower: Sum | None  # None is no limit
    upper: Sum | None
    curvature: Sum | None = None
    level: Sum = ZERO

    def line(self, u: Term, point: Term) -> Term:
        rise = build.mul(u, (Sum.letter(point) - self.knot).term())
        return self._raised(build.sub(rise, _half_square(u)) if self.curvature else rise)

    def limits(self, u: Term) -> list[Statement]:
        sides = ((Relation.AT_LEAST, self.lower), (Relation.AT_MOST, self.upper))
        return [Statement(u, relation, tidy(limit)) for relation, limit in sides if limit is not None]

    @property
    def formula(self) -> Term:
        """The ramp itself, written with positive parts."""
        t, lower, upper = Sum.letter(T) - self.knot, self.lower, self.upper
        if not self.curvature:
            sides = ((upper, t), (lower and -lower, -t))
            return self._raised(build.add(*(times(tidy(slope), _plus(side)) for slope, side in sides if slope)))
        whole = _plus(t) if lower == ZERO else _plus(-t) if upper == ZERO else t.term()
        beyond = [*([t - upper] if upper else []), *([lower - t] if lower else [])]
        return self._raised(build.add(_half_square(whole), *(build.neg(_half_square(_plus(each))) for each in beyond)))

    def _raised(self, value: Term) -> Term:
        value = times(tidy(self.curvature), value) if self.curvature else value
        return build.add(value, self.level.term()) if self.level else value


def _plus(value: Sum) -> Term:
    return ops.larger(build.number(0), value.term())


def _half_square(term: Term) -> Term:
    return build.div(ops.power(term, 2), build.number(2))


def as_ramps(segments: Sequence[Stretch], known: Assumptions) -> list[RampShape]:
    wrong = "is not convex, or curves the wrong way: its slope falls"
    rises: list[tuple[Stretch, Sum | None]] = []  # the segment after a kink, with the jump; or a curved one
    for before, segment in pairwise([None, *segments]):
        assert segment is not None
        if before is not None and (knot := segment.start) is not None:
            if not known.holds(equal(before.value_at(knot).term(), segment.value_at(knot).term())):
                raise OutOfReach("is not convex: its pieces do not meet")
            if jump := segment.slope_at(knot) - before.slope_at(knot):
                known.require(tidy(jump), f"{wrong} at a kink")
                rises.append((segment, jump))
        if segment.curvature:
            known.require(tidy(segment.curvature), wrong)
            rises.append((segment, None))
    if not rises:
        raise OutOfReach("is linear; write it without its pieces")
    return [_first(*rises[0]), *(_later(*rise) for rise in rises[1:])]


def _first(segment: Stretch, jump: Sum | None) -> RampShape:
    """It takes on the value and the slope that the function has to its left."""
    if jump is not None and (knot := segment.start) is not None:
        return RampShape(knot, segment.slope_at(knot) - jump, segment.slope_at(knot), None, segment.value_at(knot))
    vertex = expanded((-quotient(segment.slope, segment.curvature)).term()) if segment.slope else ZERO
    lower, upper = (None if end is None else end - vertex for end in (segment.start, segment.end))
    return RampShape(vertex, lower, upper, segment.curvature, segment.value_at(vertex))


def _later(segment: Stretch, jump: Sum | None) -> RampShape:
    assert segment.start is not None
    if jump is not None:
        return RampShape(segment.start, ZERO, jump)
    return RampShape(
        segment.start, ZERO, None if segment.end is None else segment.end - segment.start, segment.curvature
    )
