"""A function of T with kinks, as a quadratic on each of the intervals between its knots."""

from collections.abc import Iterator
from typing import NamedTuple

from derive import operators as ops
from derive.notation import unicode
from derive.operators.pieces import pieces
from derive.optimise.algebra.expander import involves
from derive.optimise.convex.numbers import T, by_function_of_t, expanded, product, quotient, tidy
from derive.optimise.convex.part import Assumptions
from derive.optimise.convex.refusals import OutOfReach
from derive.prover.products import Scale, Sum
from derive.terms import SCALAR, Term, build
from derive.terms.binding import transform, unfold
from derive.terms.statement import nonnegative, positive

KINKS = (ops.absolute, ops.larger, ops.sign, pieces)
MOST_SEGMENTS = 8
_POWERS = (Scale(), Scale.of(T), Scale.of(T) ** 2)
Knot = Sum | None  # None is the far end


class Segment(NamedTuple):
    """constant + slope·T + curvature·T²/2, from `start` to `end`."""

    start: Knot
    end: Knot
    constant: Sum
    slope: Sum
    curvature: Sum

    def slope_at(self, t: Sum) -> Sum:
        return self.slope + product(self.curvature, t)

    def value_at(self, t: Sum) -> Sum:
        return self.constant + product(self.slope + self.slope_at(t), t).times(Scale.of(2) ** -1)


def first_kink(term: Term, variables: list[Term]) -> Term | None:
    """The first one that holds a variable, and no other kink in what it switches on."""
    if not involves(term, variables):
        return None
    if term.op in KINKS:
        return first_kink(switch(term)[0], variables) or term
    return next(filter(None, (first_kink(argument, variables) for argument in term.args)), None)


def switch(kink: Term) -> tuple[Term, Term, Term]:
    """What decides, and the values where that is positive and negative."""
    first, *others = kink.args
    if kink.op is ops.larger:
        first, second = kink.args[::-1] if first == build.number(0) else kink.args
        return build.sub(first, second), first, second
    if kink.op is pieces:
        return first, others[0], others[1]
    value = first if kink.op is ops.absolute else build.number(1)
    return first, value, build.neg(value)


def segments(formula: Term, known: Assumptions) -> list[Segment]:
    """From left to right. Neighbours differ."""
    found: list[Segment] = []
    for each in _between(None, None, unfold(formula), known):
        if found and not any(a - b for a, b in zip(found[-1][2:], each[2:], strict=True)):
            each = each._replace(start=found.pop().start)
        found.append(each)
        if len(found) > MOST_SEGMENTS:
            raise OutOfReach(f"has more than {MOST_SEGMENTS} pieces; write it as several sums")
    return found


def _between(start: Knot, end: Knot, formula: Term, known: Assumptions) -> Iterator[Segment]:
    if (kink := first_kink(formula, [T])) is None:
        constant, slope, half = _coefficients(formula)
        yield Segment(start, end, constant, slope, half.times(Scale.of(2)))
        return
    decider, *values = switch(kink)
    level, steepness, square = _coefficients(decider)
    if square:
        raise OutOfReach("changes its formula where a square does; write that condition with an absolute value")
    right, left = (_with(formula, kink, value) for value in values)
    if not known.holds(positive((steepness or level).term())):
        if not known.holds(positive((-(steepness or level)).term())):
            raise OutOfReach(
                f"has pieces whose order is not known; give the sign of {unicode(tidy(steepness or level))}"
            )
        left, right = right, left
    root = expanded((-quotient(level, steepness)).term()) if steepness else None
    if root is None or (start is not None and known.holds(nonnegative((start - root).term()))):
        yield from _between(start, end, right, known)
    elif end is not None and known.holds(nonnegative((root - end).term())):
        yield from _between(start, end, left, known)
    else:
        for low, high in ((start, root), (root, end)):
            if low is not None and high is not None:
                known.require(tidy(high - low), "has pieces in no known order")
        yield from _between(start, root, left, known)
        yield from _between(root, end, right, known)


def _with(formula: Term, kink: Term, value: Term) -> Term:
    return transform(formula, lambda node: value if node == kink else node)


def _coefficients(polynomial: Term) -> tuple[Sum, Sum, Sum]:
    found = by_function_of_t(polynomial)
    if {*found} - {*_POWERS}:
        raise OutOfReach("cannot be shown to be convex: beside a kink, each piece must be linear or quadratic")
    constant, linear, square = (found.get(power, Sum(SCALAR)) for power in _POWERS)
    return constant, linear, square
