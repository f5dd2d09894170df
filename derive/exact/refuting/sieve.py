"""One point at which many variants of a false claim are tried. They share most of their parts, and so their values."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import cycle, islice

from flint import ctx

from derive.arithmetic.limits import PRECISION, Budget, NoValue, OutOfWork
from derive.arithmetic.order import Truth
from derive.exact.evaluating.judge import examine
from derive.exact.evaluating.point import Point
from derive.exact.sampling.constraints import Constraints
from derive.exact.sampling.draws import GENERIC
from derive.exact.sampling.sampler import Sampler
from derive.exact.sampling.stand_ins import StandIns
from derive.terms import Statement
from derive.terms.binding import size_names
from derive.terms.existence import symbols_in

_WORK = 100_000
_RANGES, _DRAWS = ((2, 3), (2, 2), (2, 4), (1, 2)), 12


def sieve(claim: Statement, facts: Sequence[Statement]) -> Callable[[Statement], bool]:
    """A test that fails variants which are false where the claim is, and all once its work is used up."""
    if large := StandIns(side for statement in (claim, *facts) for side in statement.sides):
        small, *given = large.statements([claim, *facts])
        passes = _sieve(small, [*given, *large.order])
        return lambda variant: passes(large.statements([variant])[0])
    return _sieve(claim, facts)


def _sieve(claim: Statement, facts: Sequence[Statement]) -> Callable[[Statement], bool]:
    problem = Constraints(facts, claim.sides, draws=bool)
    point = _failing_point(claim.map(problem.plain), problem)

    def passes(variant: Statement) -> bool:
        variant = variant.map(problem.plain)
        if point is None or not all(symbol in point.known for symbol in symbols_in(variant)):
            return True
        if not point.sizes.keys() >= {*size_names(variant.sides)}:
            return True
        try:
            with ctx.workprec(PRECISION):
                return examine(point, variant).truth is not Truth.FALSE
        except NoValue:
            return True
        except OutOfWork:
            return False

    return passes


def _failing_point(claim: Statement, problem: Constraints) -> Point | None:
    sampler = Sampler(problem, Budget(_WORK))
    with ctx.workprec(PRECISION), suppress(OutOfWork):
        for least, most in islice(cycle(_RANGES), _DRAWS):
            with suppress(NoValue):
                sizes = sampler.sizing.draw(sampler.random, least, most)
                found = None if sizes is None else sampler.sample(sizes, sampler.draws(GENERIC, 0.0))
                if found and examine(found[0], claim).truth is Truth.FALSE:
                    return problem.point(found[1], sampler.budget)
    return None
