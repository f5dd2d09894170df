"""Parts with kinks, and inequalities. Many lines lie beneath such a part, and multipliers choose among them."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from derive import operators as ops
from derive.operators.pieces import pieces
from derive.optimise.convex.entries import times
from derive.optimise.convex.forms import Form, OutOfReach, T
from derive.optimise.convex.numbers import as_scale, at, expanded, product, quotient, tidy
from derive.optimise.convex.part import Assumptions, Namer, Part
from derive.optimise.convex.segments import Segment, segments
from derive.optimise.convex.smooth import Loss
from derive.prover.products import Scale, Sum
from derive.terms import SCALAR, Relation, Statement, Term, build
from derive.terms.statement import equal, nonnegative, nonzero

_ZERO, _HALF = Sum(SCALAR), Scale.of(2) ** -1


class Ramp(NamedTuple):
    """With t = T − knot, the largest u·t for u within the limits; or with a curvature κ, the largest κ(u·t − u²/2)."""

    knot: Sum
    lower: Sum | None  # None is no limit
    upper: Sum | None
    curvature: Sum | None = None

    def line(self, u: Term, point: Term) -> Term:
        rise = build.mul(u, (Sum.letter(point) - self.knot).term())
        if self.curvature is None:
            return rise
        return times(tidy(self.curvature), build.sub(rise, build.div(ops.power(u, 2), build.number(2))))

    def limits(self, u: Term) -> list[Statement]:
        sides = ((Relation.AT_LEAST, self.lower), (Relation.AT_MOST, self.upper))
        return [Statement(u, relation, tidy(limit)) for relation, limit in sides if limit is not None]

    def best(self, point: Term) -> Term:
        """The u whose line touches."""
        t = (Sum.letter(point) - self.knot).term()
        if self.curvature is None:
            return pieces(t, *(tidy(limit or _ZERO) for limit in (self.upper, self.lower)))
        t = t if self.lower is None else ops.larger(tidy(self.lower), t)
        return t if self.upper is None else build.neg(ops.larger(tidy(-self.upper), build.neg(t)))


class Pieces(NamedTuple):
    """A convex function with quadratic pieces is a constant plus ramps: one for each kink and each curved piece."""

    constant: Sum
    ramps: list[Ramp]

    def line(self, multipliers: Sequence[Term], point: Term) -> Term:
        lines = (ramp.line(u, point) for ramp, u in zip(self.ramps, multipliers, strict=True))
        return build.add(*lines, *([self.constant.term()] if self.constant else []))

    @property
    def formula(self) -> Term:
        return self.line([ramp.best(T) for ramp in self.ramps], T)


def as_ramps(found: Sequence[Segment], known: Assumptions) -> Pieces:
    wrong = "is not convex, or curves the wrong way: its slope falls"
    rises: list[tuple[Segment, Sum | None]] = []  # the segment after a kink, with the jump; or a curved one
    for before, segment in pairwise([None, *found]):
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
    constant, first = _first_ramp(*rises[0])
    return Pieces(constant, [first, *(_later_ramp(*rise) for rise in rises[1:])])


def _first_ramp(segment: Segment, jump: Sum | None) -> tuple[Sum, Ramp]:
    """It takes on the value and the slope that the function has to its left."""
    if jump is not None and (knot := segment.start) is not None:
        return segment.value_at(knot), Ramp(knot, segment.slope_at(knot) - jump, segment.slope_at(knot))
    vertex = expanded((-quotient(segment.slope, segment.curvature)).term()) if segment.slope else _ZERO
    lower, upper = (None if end is None else end - vertex for end in (segment.start, segment.end))
    return segment.value_at(vertex), Ramp(vertex, lower, upper, segment.curvature)


def _later_ramp(segment: Segment, jump: Sum | None) -> Ramp:
    assert segment.start is not None
    if jump is not None:
        return Ramp(segment.start, _ZERO, jump)
    return Ramp(segment.start, _ZERO, None if segment.end is None else segment.end - segment.start, segment.curvature)


class Ramps(Part):
    """A part that the solver takes as ramps."""

    pieces: Pieces


class Multiplied(Ramps):
    """The lines are those of the ramps, for any multipliers within their limits."""

    multipliers: list[Term]

    @property
    def limits(self) -> list[Statement]:
        pairs = zip(self.pieces.ramps, self.multipliers, strict=True)
        return [limit for ramp, u in pairs for limit in ramp.limits(self.at(u))]

    @property
    @abstractmethod
    def touching(self) -> Statement:
        """That the gap is closed at z."""


class Kinked(Multiplied):
    def __init__(self, form: Form, written: Term, name: Namer, formula: Term, parts: Pieces) -> None:
        super().__init__(form, written, name)
        self.formula, self.pieces = formula, parts
        self.multipliers = [self.symbol("u", "v", "alpha", "beta", "a") for _ in parts.ramps]

    @property
    def value(self) -> Term:
        return self.total(at(self.formula, self.at(self.argument)))

    @cached_property
    def slopes(self) -> Term:
        pairs = zip(self.pieces.ramps, self.multipliers, strict=True)
        return build.add(*(self.form.times(as_scale(ramp.curvature), u).term() if ramp.curvature else u for ramp, u in pairs))

    def _sides(self, array: Term) -> tuple[Term, Term]:
        return at(self.formula, self.at(array)), self.pieces.line(list(map(self.at, self.multipliers)), self.at(array))

    def gap(self, array: Term) -> Term:
        return build.sub(*self._sides(array))

    @property
    def touching(self) -> Statement:
        return equal(*self._sides(self.argument))


class Inequality(Multiplied):
    """z ≥ 0, for the sign 1, or z ≤ 0. It adds 0 to the objective wherever it holds."""

    def __init__(self, form: Form, written: Statement, name: Namer, sign: int) -> None:
        super().__init__(form, written.left, name)
        self.sign, self.statement = sign, written
        self.pieces = Pieces(_ZERO, [Ramp(_ZERO, None, _ZERO) if sign > 0 else Ramp(_ZERO, _ZERO, None)])
        self.multipliers = [self.symbol("mu", "eta", "zeta", "rho")]

    @property
    def value(self) -> None:
        return None

    @property
    def limits(self) -> list[Statement]:
        return [nonnegative(self.at(self.multipliers[0]))]

    @property
    def slopes(self) -> Term:
        return self._signed(self.multipliers[0], -1)

    def gap(self, array: Term) -> Term:
        return build.mul(self.at(self.multipliers[0]), self._signed(self.at(array), 1))

    def _signed(self, term: Term, sign: int) -> Term:
        return term if sign == self.sign else build.neg(term)

    def allowed(self, array: Term) -> list[Statement]:
        return [Statement(self.at(array), Relation.AT_LEAST if self.sign > 0 else Relation.AT_MOST, build.number(0))]

    @property
    def touching(self) -> Statement:
        return equal(build.mul(self.at(self.multipliers[0]), self.at(self.argument)), build.number(0))


class Bent(Loss, Ramps):
    """Two quadratic pieces with the same slope where they meet, as in the squared hinge."""

    def __init__(self, form: Form, written: Term, name: Namer, formula: Term, parts: Pieces, halves: list[Segment]) -> None:
        left, right = halves
        slope = build.add(*(times(tidy(ramp.curvature or _ZERO), ramp.best(T)) for ramp in parts.ramps))
        beyond = (Sum.letter(T) - (right.start or _ZERO)).term()
        super().__init__(form, written, name, (formula, slope, pieces(beyond, tidy(right.curvature), tidy(left.curvature))), ())
        self.pieces, self.away_from_knot = parts, [nonzero(beyond)]


def kinked(form: Form, formula: Term, written: Term, name: Namer, known: Assumptions) -> Ramps:
    found = segments(formula, known)
    parts = as_ramps(found, known)
    if len(found) == 2 and all(ramp.curvature for ramp in parts.ramps):
        return Bent(form, written, name, formula, parts, found)
    return Kinked(form, written, name, formula, parts)
