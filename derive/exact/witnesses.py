"""An exact example of some hypotheses, which shows that they do not contradict one another."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, cycle

from flint import ctx, fmpq_mat

from derive.exact import linear
from derive.exact.draws import GENERIC, SPARSE, TINY
from derive.exact.limits import PRECISION, Budget, NoValue, OutOfWork
from derive.exact.point import SMALL
from derive.exact.problem import Example, Problem, Sizes
from derive.exact.sampler import Sampler
from derive.exact.sizing import Demand, at_least_zero, not_zero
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
        with suppress(NoValue, OutOfWork):
            _explore(sampler, found)
        sampler.budget.left = WORK_TO_CONFIRM
        for example in sorted(found, key=lambda example: _plainness(example.sizes)):
            with suppress(NoValue, OutOfWork):
                point = problem.point(example, sampler.budget)
                if problem.is_met(point):
                    return Witness(of_point(point, problem.symbols), tuple(map(_equation, _forced(sampler, found))))
    return None


def _plainness(sizes: Sizes) -> tuple[int, int]:
    return sum(size == 1 for size in sizes.values()), -len(set(sizes.values()))


def _explore(sampler: Sampler, found: list[Example]) -> None:
    """Find one example, then try to break each equation between sizes that all examples so far share."""
    widest = min(max(len(sampler.problem.size_names) + 1, 3), 6)
    ranges = [(2, widest)] * 6 + [(2, 3), (2, 4), (2, 2), (2, 6)] * 10 + [(1, 2), (1, 1), (1, 4), (2, 3), (2, 4)] * 30
    first = _search(sampler, _drawn(sampler, ranges))
    if first is None:
        return
    found.append(first)
    # Much holds at size 1 alone, and an example there would hide an equation that all other sizes need.
    floors = [at_least_zero(Size.of(name) - 2) for name, size in first.sizes.items() if size > 1]
    settled: list[Size] = []
    while relation := next((r for r in _forced(sampler, found) if r not in settled), None):
        demands = [not_zero(relation), *floors]
        near = [s for s in _neighbours(found[-1].sizes, relation.names) if sampler.sizing.allows(s, demands)]
        far = _drawn(sampler, [(2, 3), (2, 4), (2, 5), (2, 4), (2, 6)] * 5, demands)
        if other := _search(sampler, chain(near, far, near * 3)):
            found.append(other)
        else:
            settled.append(relation)


def _neighbours(sizes: Sizes, names: Sequence[str]) -> Iterator[Sizes]:
    yield from ({**sizes, name: sizes[name] + step} for step in (1, -1, 2) for name in names)
    yield {name: size + 1 for name, size in sizes.items()}
    yield from ({**sizes, name: square} for square in (4, 9, 16) for name in names)  # where √n is rational


def _drawn(sampler: Sampler, ranges: Sequence[tuple[int, int]], extra: Sequence[Demand] = ()) -> Iterator[Sizes]:
    misses = 0
    for least, most in ranges:
        sizes = sampler.sizing.draw(sampler.random, least, most, extra)
        misses = misses + 1 if sizes is None else 0
        if misses == 6:
            return
        if sizes is not None:
            yield sizes


def _search(sampler: Sampler, choices: Iterable[Sizes]) -> Example | None:
    for sizes, style in zip(choices, cycle(_STYLES)):
        if found := sampler.sample(sizes, sampler.draws(*style)):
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
    """With the fewer names on the left: n = k+m."""
    sides = [Size(tuple((name, k * way) for name, k in zero.multiples if k * way > 0)) for way in (1, -1)]
    way = -1 if 0 < len(sides[1].names) < len(sides[0].names) or not sides[0].names else 1
    left = sides[way < 0]
    return f"{left} = {left - zero * way}"
