"""Choosing sizes that the hypotheses leave room for."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from random import Random
from typing import NamedTuple

from derive import operators as ops
from derive.arithmetic.limits import Budget
from derive.exact.evaluating.inspection import both_ways, is_zero, rank_limits, uses
from derive.exact.evaluating.judge import is_true
from derive.exact.sampling.constraints import Constraints, Sizes
from derive.terms import Op, Relation, Size, Statement, Term
from derive.terms.binding import size_names
from derive.terms.existence import size_value

_REPAIRS = 30


class Demand(NamedTuple):
    """A test on sizes, with the names that it reads and the numbers near which it may change."""

    names: Sequence[str]
    landmarks: Sequence[int]
    test: Callable[[Sizes], bool]


def at_least_zero(size: Size) -> Demand:
    return Demand(size.names, [abs(size.constant)], lambda sizes: size.value(sizes) >= 0)


def not_zero(size: Size) -> Demand:
    return Demand(size.names, [abs(size.constant)], lambda sizes: size.value(sizes) != 0)


def _may_be_negative(size: Size) -> bool:
    return any(coefficient < 0 for _, coefficient in size.parts)


class Sizing:
    def __init__(self, problem: Constraints, budget: Budget) -> None:
        self.problem, self.budget = problem, budget
        on_sizes = [hypothesis for hypothesis in problem.hypotheses if not problem.needs_of(hypothesis)]
        differences = [size for size in problem.dimensions if len(size.names) > 1 or _may_be_negative(size)]
        self.stated = [*(at_least_zero(size - 1) for size in differences), *map(self._fact, on_sizes)]
        ranks = [pair for hypothesis in problem.hypotheses for pair in _ranks(hypothesis)]
        # A matrix of rank r factors through no size below r.
        room = dict.fromkeys(size - rank for term, rank in ranks for size in sorted(rank_limits(term)) if size != rank)
        # What the sizes inside a block matrix must be is not known, but those that reach its rank leave room.
        blocks = [(term, rank) for term, rank in ranks if uses([term], Op.BLOCK)]
        self.inner = [(name, rank) for term, rank in blocks for name in size_names([term]) if name not in rank.names]
        self._leaves_room = cycle((True, False))
        self.demands = [*self.stated, *map(at_least_zero, room)]

    def _fact(self, fact: Statement) -> Demand:
        numbers = [node.data for side in fact.sides for node in side.walk() if node.op is Op.NUMBER]
        landmarks = [abs(int(number)) for number in numbers]
        return Demand(size_names(fact.sides), landmarks, lambda s: is_true(self.problem.origin(s, self.budget), fact))

    def allows(self, sizes: Sizes, extra: Sequence[Demand] = ()) -> bool:
        return all(size >= 1 for size in sizes.values()) and all(d.test(sizes) for d in (*self.demands, *extra))

    def leaves_open(self, zero: Size, demands: Sequence[Demand], start: Sizes) -> bool:
        """Whether sizes that meet the demands, as those of `start` do, can make this one other than zero."""
        return self._repaired(dict(start), Random(0), 2, [*demands, not_zero(zero)]) is not None

    def draw(self, random: Random, least: int, most: int, extra: Sequence[Demand] = ()) -> Sizes | None:
        """Sizes in the range where the hypotheses allow it, distinct as far as it goes, with one at its top."""
        names = self.problem.size_names
        pool = [most, *random.sample(range(least, most), most - least)]
        values = [pool[k % len(pool)] for k in range(len(names))]
        random.shuffle(values)
        sizes = dict(zip(names, values, strict=True))
        if next(self._leaves_room) and self.inner:
            sizes = {name: least + (size - least) % 2 for name, size in sizes.items()}
            for name, rank in self.inner:
                sizes[name] = max(sizes[name], rank.value(sizes) + 2)
        return self._repaired(sizes, random, least, [*self.demands, *extra])

    def _repaired(self, sizes: dict[str, int], random: Random, least: int, demands: Sequence[Demand]) -> Sizes | None:
        for _ in range(_REPAIRS):
            self.budget.spend(1 + len(demands))
            failed = next((demand for demand in demands if not demand.test(sizes)), None)
            if failed is None:
                return sizes
            if not failed.names:
                return None
            jump = {**sizes, random.choice(failed.names): random.randint(1, 6)}
            sizes = next(filter(failed.test, self._changes(sizes, failed, random, least)), jump)
        return None

    def _changes(self, sizes: dict[str, int], failed: Demand, random: Random, least: int) -> Iterator[dict[str, int]]:
        """A swap, which keeps sizes distinct; then one size changed, within the usual range and past it."""
        name, other = random.choice(failed.names), random.choice(failed.names)
        yield {**sizes, name: sizes[other], other: sizes[name]}
        usual = random.sample(range(least, 7), 7 - least)
        far = [mark + step for mark in failed.landmarks for step in (0, 1, 2, 3) if mark + step > 6]
        for value in (*usual, *random.sample(far, len(far)), *range(7, 13), *range(1, least)):
            self.budget.spend(1)
            yield {**sizes, name: value}


def _ranks(hypothesis: Statement) -> Iterator[tuple[Term, Size]]:
    """Matrices whose rank it fixes."""
    oriented = hypothesis.oriented()
    is_equation = oriented.relation is Relation.EQUAL
    for term, other in both_ways(oriented):
        rank = None
        if is_equation and term.op is ops.rank:
            term, rank = term.args[0], size_value(other)
        elif other.op is Op.IDENTITY if is_equation else oriented.relation is Relation.GREATER and is_zero(other):
            rank = term.shape.rows
        if rank is not None:
            yield term, rank
