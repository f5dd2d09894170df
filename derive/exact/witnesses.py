"""An exact example of some hypotheses, which shows that they do not contradict one another."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from flint import ctx, fmpq_mat

from derive.exact import linear
from derive.exact.draws import GENERIC, SPARSE, TINY
from derive.exact.limits import PRECISION, Budget, NoValue, OutOfWork
from derive.exact.point import SMALL
from derive.exact.problem import Example, Problem, Sizes
from derive.exact.sampler import Sampler
from derive.exact.sizing import Demand
from derive.exact.values import Values, of_point
from derive.terms import Size, Statement, Term

WORK, WORK_PER_HYPOTHESIS, WORK_TO_CONFIRM = 120_000, 4_000, 1_000_000
_STYLES = ((GENERIC, 0.0), (GENERIC, 0.0), (TINY, 0.0), (GENERIC, 0.5), (SPARSE, 0.8))


@dataclass(frozen=True)
class Witness:
    values: Values
    forced: tuple[str, ...]  # equations between sizes that no fact states and every example needed: "n = p"


def witness(statements: Sequence[Statement], terms: Sequence[Term] = ()) -> Witness | None:
    """An example in which the statements hold and the terms exist, with distinct sizes of at least 2 if it can."""
    problem = Problem(statements, terms)
    # Any value will do for a symbol of which nothing is asked, so a large one is left out.
    asked = {symbol for hypothesis in problem.hypotheses for symbol in problem.needs_of(hypothesis)}
    problem.symbols = [s for s in problem.symbols if s in asked or max(size.constant for size in s.shape) <= SMALL]
    sampler = Sampler(problem, Budget(WORK + WORK_PER_HYPOTHESIS * len(problem.hypotheses)))
    found: list[Example] = []
    with ctx.workprec(PRECISION):
        with suppress(OutOfWork):
            _explore(sampler, found)
        for example in sorted(found, key=lambda example: _plainness(example.sizes)):
            with suppress(NoValue, OutOfWork):
                point = problem.point(example, Budget(WORK_TO_CONFIRM))
                if problem.is_met(point):
                    return Witness(of_point(point, problem.symbols), tuple(map(_equation, _forced(sampler, found))))
    return None


def _plainness(sizes: Sizes) -> tuple[int, int]:
    return sum(size == 1 for size in sizes.values()), -len(set(sizes.values()))


def _explore(sampler: Sampler, found: list[Example]) -> None:
    """Find one example, then try to break each equation between sizes that all examples so far share."""
    count = len(sampler.problem.size_names)
    ranges = [(2, min(max(count + 1, 3), 6))] * 6 + [(2, 3), (2, 4), (2, 2), (2, 6)] * 10
    first = _search(sampler, ranges + [(1, 2), (1, 1), (1, 4), (2, 3), (2, 4)] * 30)
    if first is None:
        return
    found.append(first)
    settled: list[Size] = []
    while relation := next((r for r in _forced(sampler, found) if r not in settled), None):
        unequal = Demand(relation.names, [abs(relation.constant)], lambda sizes: relation.value(sizes) != 0)
        floors = [_floor(name) for name, size in first.sizes.items() if size > 1]
        if other := _search(sampler, [(2, 3), (2, 4), (2, 5), (2, 4), (2, 6)] * 6, [unequal, *floors]):
            found.append(other)
        else:
            settled.append(relation)


def _floor(name: str) -> Demand:
    """Much holds at size 1 alone, and an example there would hide an equation that all other sizes need."""
    return Demand([name], [], lambda sizes: sizes[name] > 1)


def _search(sampler: Sampler, ranges: list[tuple[int, int]], extra: Sequence[Demand] = ()) -> Example | None:
    misses = 0
    for turn, (least, most) in enumerate(ranges):
        with suppress(NoValue):
            sizes = sampler.sizing.draw(sampler.random, least, most, extra)
            misses = misses + 1 if sizes is None else 0
            if misses == 6:
                break
            if sizes is not None and (found := sampler.sample(sizes, sampler.draws(*_STYLES[turn % len(_STYLES)]))):
                return found[1]
    return None


def _forced(sampler: Sampler, found: Sequence[Example]) -> Iterator[Size]:
    """Sizes that are zero in every example, but need not be by the facts on sizes alone."""
    names = [name for name in sampler.problem.size_names if name in sampler.restricted]
    table = fmpq_mat([[1, *(example.sizes[name] for name in names[::-1])] for example in found])
    for vector in linear.null_space(table):
        constant, *multiples = map(int, vector.numer_denom()[0].entries())
        relation = sum((Size.of(name) * k for name, k in zip(names[::-1], multiples, strict=True)), Size.of(constant))
        if sampler.sizing.leaves_open(relation):
            yield relation


def _equation(zero: Size) -> str:
    left = Size(tuple((name, k) for name, k in zero.multiples if k > 0))
    return f"{left} = {left - zero}"
