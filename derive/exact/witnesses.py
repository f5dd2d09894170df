"""An exact example of some hypotheses, which shows that they do not contradict one another."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, combinations, cycle

from flint import ctx, fmpq_mat

from derive.arithmetic import linear
from derive.arithmetic.limits import PRECISION, Budget, NoValue, OutOfWork
from derive.exact.evaluating.point import SMALL
from derive.exact.sampling.constraints import Assignment, Constraints, Sizes
from derive.exact.sampling.draws import GENERIC, SPARSE, TINY
from derive.exact.sampling.sampler import Sampler
from derive.exact.sampling.sizing import Demand, at_least_zero, not_zero
from derive.exact.sampling.stand_ins import StandIns
from derive.exact.values import Values, of_point
from derive.terms import Size, Statement, Term
from derive.terms.binding import operations, size_names
from derive.terms.existence import ALWAYS_DEFINED

WORK, WORK_PER_HYPOTHESIS, MOST_WORK, WORK_TO_CONFIRM = 120_000, 4_000, 300_000, 1_000_000
_STYLES = ((GENERIC, 0.0), (GENERIC, 0.0), (TINY, 0.0), (GENERIC, 0.5), (SPARSE, 0.8))


@dataclass(frozen=True)
class Witness:
    values: Values
    zeros: tuple[Size, ...]  # what no fact states and every example needed, as n − p for n = p

    @property
    def forced(self) -> tuple[str, ...]:
        return tuple(map(_equation, self.zeros))

    @property
    def merges_sizes(self) -> bool:
        return any(len(zero.names) > 1 for zero in self.zeros)


def witness(statements: Sequence[Statement], terms: Sequence[Term] = ()) -> Witness | None:
    """An example in which the statements hold and the terms exist, with distinct sizes of at least 2 if it can."""
    found = _example(Constraints(statements, terms))
    return found and Witness(found[0], tuple(found[1]))


def small_witness(statements: Sequence[Statement], terms: Sequence[Term] = ()) -> Witness | None:
    """The same, with small sizes for large written ones in the same order, unless the statements pin them down.

    Terms that always exist ask nothing of it, so claims from the same hypotheses share one.
    """
    return _small_witness(tuple(statements), tuple(term for term in terms if not _always_exists(term)))


def _always_exists(term: Term) -> bool:
    return operations(term) <= ALWAYS_DEFINED and all(size.is_positive for node in term.walk() for size in node.shape)


@lru_cache(maxsize=64)
def _small_witness(statements: tuple[Statement, ...], terms: tuple[Term, ...]) -> Witness | None:
    if large := StandIns([*terms, *(side for statement in statements for side in statement.sides)]):
        found = _example(Constraints([*large.statements(statements), *large.order], list(map(large.term, terms))))
        if found and not any(large.values.keys() >= set(zero.names) for zero in found[1]):
            written = {name: Size.of(value) for name, value in large.values.items()}
            return Witness(found[0], tuple(zero.replace(written) for zero in found[1]))
    return witness(statements, terms)


def _example(problem: Constraints) -> tuple[Values, list[Size]] | None:
    """The values, and the sizes that every example makes zero."""
    # Any value will do for a symbol of which nothing is asked, so a large one is left out.
    asked = {symbol for hypothesis in problem.hypotheses for symbol in problem.needs_of(hypothesis)}
    problem.symbols = [s for s in problem.symbols if s in asked or max(size.constant for size in s.shape) <= SMALL]
    explorer = Explorer(Sampler(problem, Budget(min(WORK + WORK_PER_HYPOTHESIS * len(problem.hypotheses), MOST_WORK))))
    with ctx.workprec(PRECISION):
        with suppress(OutOfWork, NoValue):
            explorer.explore()
        explorer.sampler.budget.left = WORK_TO_CONFIRM
        for example in sorted(explorer.examples, key=lambda example: _plainness(example.sizes)):
            with suppress(NoValue, OutOfWork):
                point = problem.point(example, explorer.sampler.budget)
                if problem.is_met(point):
                    return of_point(point, problem.symbols), explorer.forced()
    return None


class Explorer:
    """Finds one example, then tries to break each equation between sizes that all examples so far share."""

    def __init__(self, sampler: Sampler) -> None:
        self.sampler, self.sizing = sampler, sampler.sizing
        restricted = size_names(side for hypothesis in sampler.problem.hypotheses for side in hypothesis.sides)
        self.names = [name for name in sampler.problem.size_names if name in restricted]
        self.examples: list[Assignment] = []
        self.unbroken: dict[Size, bool] = {}  # and whether examples that keep the equation are easy to find
        self.is_finished = False

    def explore(self) -> None:
        widest = min(max(len(self.sampler.problem.size_names) + 1, 3), 6)
        ranges = [(2, widest)] * 6 + [(2, 3), (2, 4), (2, 2), (2, 6)] * 10
        if not self._search(self._drawn(ranges + [(1, 2), (1, 1), (1, 4), (2, 3), (2, 4)] * 30)):
            return
        # Much holds at size 1 alone, and an example there would hide an equation that all other sizes need.
        floors = [at_least_zero(Size.of(name) - 2) for name, size in self.examples[0].sizes.items() if size > 1]
        while relation := next((zero for zero in self._shared() if zero not in self.unbroken), None):
            last, demands = self.examples[-1].sizes, [not_zero(relation), *floors]
            near = [sizes for sizes in _neighbours(last, relation.names) if self.sizing.allows(sizes, demands)]
            far = self._drawn([(2, 3), (2, 4), (2, 5), (2, 4), (2, 6)] * 5, demands)
            if not self._search(chain(near, far, near * 3)):
                self.unbroken[relation] = self._search([last] * 4) and self._search([last] * 4)
        self.is_finished = True

    def forced(self) -> list[Size]:
        """Sizes that must be zero. Where any example is a matter of luck, failing to find another shows nothing."""
        pairs = [Size.of(a) - Size.of(b) for a, b in combinations(self.names, 2)]
        shared = self._shared() if self.is_finished else [*self.unbroken, *pairs]
        zeros = [zero for zero in dict.fromkeys(shared) if not any(zero.value(e.sizes) for e in self.examples)]
        is_open = partial(self.sizing.leaves_open, start=self.examples[0].sizes)
        needed = [zero for zero in zeros if self.unbroken.get(zero) or not is_open(zero, self.sizing.demands)]
        return [zero for zero in needed if is_open(zero, self.sizing.stated)]

    def _shared(self) -> list[Size]:
        """A basis for the sizes that are zero in every example."""
        names = self.names[::-1]
        self.sampler.budget.left -= len(names) ** 2 // 8
        table = fmpq_mat([[1, *(example.sizes[name] for name in names)] for example in self.examples])
        rows = ([*map(int, vector.numer_denom()[0].entries())] for vector in linear.null_space(table))
        return [Size.total(zip([(), *((name,) for name in names)], row, strict=True)) for row in rows]

    def _drawn(self, ranges: Sequence[tuple[int, int]], extra: Sequence[Demand] = ()) -> Iterator[Sizes]:
        misses = 0
        for least, most in ranges:
            sizes = self.sizing.draw(self.sampler.random, least, most, extra)
            misses = misses + 1 if sizes is None else 0
            if misses == 6:
                return
            if sizes is not None:
                yield sizes

    def _search(self, choices: Iterable[Sizes]) -> bool:
        for sizes, style in zip(choices, cycle(_STYLES)):
            if found := self.sampler.sample(sizes, self.sampler.draws(*style)):
                self.examples.append(found[1])
                return True
        return False


def _plainness(sizes: Sizes) -> tuple[int, int]:
    return sum(size == 1 for size in sizes.values()), -len(set(sizes.values()))


def _neighbours(sizes: Sizes, names: Sequence[str]) -> Iterator[Sizes]:
    yield from ({**sizes, name: sizes[name] + step} for step in (1, -1, 2) for name in names)
    yield {name: size + 1 for name, size in sizes.items()}
    yield from ({**sizes, name: square} for square in (4, 9, 16) for name in names)  # where √n is rational


def _equation(zero: Size) -> str:
    """With the fewer names on the left: n = k+m."""
    sides = [Size(tuple((name, k * way) for name, k in zero.multiples if k * way > 0)) for way in (1, -1)]
    way = -1 if 0 < len(sides[1].names) < len(sides[0].names) or not sides[0].names else 1
    left = sides[way < 0]
    return f"{left} = {left - zero * way}"
