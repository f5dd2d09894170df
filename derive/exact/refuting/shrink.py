"""Making a counterexample fit for a slide: the smallest sizes, then small whole numbers."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import combinations, cycle, islice
from typing import NamedTuple

from flint import fmpq, fmpq_mat

from derive.arithmetic.limits import NoValue, OutOfWork
from derive.exact.evaluating.point import Point
from derive.exact.sampling.constraints import Assignment, Settings, Sizes
from derive.exact.sampling.draws import GENERIC, SPARSE, TINY
from derive.exact.sampling.sampler import Sampler, follow
from derive.terms import ONE, Term

WORK_ON_SIZES, WORK_ON_ENTRIES = 60_000, 25_000
_STYLES = ((TINY, 0.0), (GENERIC, 0.0), (TINY, 0.5), (TINY, 0.0), (SPARSE, 0.3), (GENERIC, 0.8))
_SIMPLE = (0, 1, 2, -1, 3, 4, fmpq(1, 2))


class Bulk(NamedTuple):
    """Less is better, field by field. A zero matrix shows little, so sizes of 2 are preferred to one."""

    excess: int
    has_zero_matrix: bool
    size: int
    clutter: int


def _excess(sizes: Sizes) -> int:
    return sum(max(size - 2, 0) for size in sizes.values())


class Shrinker:
    """Holds the best example so far, so that it survives when the budget runs out."""

    def __init__(self, sampler: Sampler, example: Assignment, refutes: Callable[[Point], bool]) -> None:
        self.sampler, self.best, self.refutes = sampler, example, refutes
        self.bulk = _bulk(sampler.problem.point(example, sampler.budget), example)

    def run(self) -> Assignment:
        for work, stage in ((WORK_ON_SIZES, self._shrink_sizes), (WORK_ON_ENTRIES, self._shrink_entries)):
            self.sampler.budget.left = work
            with suppress(OutOfWork, NoValue):
                stage()
        return self.best

    def _shrink_sizes(self) -> None:
        tried: list[Sizes] = []
        while sizes := next((s for s in self._promising_sizes() if s not in tried), None):
            tried.append(sizes)
            any(self._resample(sizes, tries=18))

    def _promising_sizes(self) -> list[Sizes]:
        """All sizes capped or lowered together, or one or two of them changed; the smallest first."""
        now, names = self.best.sizes, list(self.best.sizes)
        choices: list[Sizes] = [{name: min(now[name], cap) for name in names} for cap in range(1, 7)]
        choices += [{name: max(now[name] - step, 1) for name in names} for step in range(1, 6)]
        choices += [{**now, name: size} for name in names for size in range(1, min(now[name] + 2, 7))]
        choices += [{**now, a: now[a] - 1, b: now[b] - 1} for a, b in combinations(names, 2)]
        hopes = [(Bulk(_excess(sizes), False, sum(sizes.values()), self.bulk.clutter), sizes) for sizes in choices]
        hopes.sort(key=lambda hope: hope[0])
        return [sizes for hope, sizes in hopes if hope < self.bulk and self.sampler.sizing.allows(sizes)]

    def _resample(self, sizes: Sizes, tries: int) -> Iterator[bool]:
        """For each fresh sample, whether it is a better counterexample that has no zero matrix."""
        for style in islice(cycle(_STYLES), tries):
            found = self.sampler.sample(sizes, self.sampler.draws(*style), tries=1)
            yield found is not None and self._offer(*found) and not self.bulk.has_zero_matrix

    def _offer(self, point: Point, example: Assignment) -> bool:
        with suppress(NoValue):
            is_whole = example.settings.keys() <= point.known.keys()  # a sample leaves out what bears on nothing
            whole = point if is_whole else self.sampler.problem.point(example, point.budget)
            if (bulk := _bulk(whole, example)) < self.bulk and self.refutes(point):
                self.best, self.bulk = example, bulk
                return True
        return False

    def _shrink_entries(self) -> None:
        list(self._resample(self.best.sizes, tries=8))
        before = None
        while before != self.bulk:
            before = self.bulk
            for symbol in list(self.best.settings):
                self._simplify(symbol)

    def _simplify(self, symbol: Term) -> None:
        """Try simpler values for one symbol. The symbols that are built from it follow."""
        value = self.best.settings[symbol]
        if isinstance(value, Term):
            return
        for whole in _simpler_matrices(value):
            self._try(symbol, whole)
        for i, j in ((i, j) for i in range(value.nrows()) for j in range(value.ncols())):
            if isinstance(current := self.best.settings[symbol], fmpq_mat):
                any(self._try(symbol, edit) for edit in _simpler_entries(current, i, j))

    def _try(self, symbol: Term, value: fmpq_mat) -> bool:
        sampler, old = self.sampler, self.best.settings[symbol]
        sampler.budget.spend(value.nrows() * value.ncols())
        if isinstance(old, Term) or _clutter(value) >= _clutter(old):
            return False
        settings = {**self.best.settings, symbol: value}
        group = next(group for group in sampler.groups if symbol in group.symbols)
        others: Settings = {s: setting for s, setting in settings.items() if s not in group.symbols}
        start = sampler.problem.point(Assignment(self.best.sizes, others), sampler.budget)
        found = follow(group.plan_behind(settings), start, sampler.draws(TINY, 0), settings)
        return found is not None and self._offer(found[0], Assignment(self.best.sizes, others | found[1]))


def _bulk(point: Point, example: Assignment) -> Bulk:
    values = {symbol: point.known[symbol] for symbol in example.settings}
    point.budget.spend(sum(value.nrows() * value.ncols() for value in values.values()))
    matrices = [value for symbol, value in values.items() if ONE not in symbol.shape and type(value) is fmpq_mat]
    clutter = sum(map(_clutter, values.values()))
    return Bulk(_excess(example.sizes), not all(matrices), sum(example.sizes.values()), clutter)


def _clutter(matrix: fmpq_mat) -> int:
    """How hard a matrix is to read. All zeros would be easiest, but shows least, so it ranks after a 1 or a 2."""
    if type(matrix) is not fmpq_mat:
        return 40 * matrix.nrows() * matrix.ncols()
    return sum(_entry_clutter(int(entry.p), int(entry.q)) for entry in matrix.entries()) or 5


@lru_cache(maxsize=256)
def _entry_clutter(top: int, bottom: int) -> int:
    size = 2 * min(abs(top), 5) + top.bit_length() // 3
    return size + 3 * (top < 0) + (0 if bottom == 1 else 8 + 2 * bottom.bit_length())


def _simpler_matrices(matrix: fmpq_mat) -> Iterator[fmpq_mat]:
    rows, cols = matrix.nrows(), matrix.ncols()
    if rows * cols > 1:
        yield fmpq_mat([[int(i == j) for j in range(cols)] for i in range(rows)])
        yield fmpq_mat([[matrix[i, j] if max(i, j) < 3 else int(i == j) for j in range(cols)] for i in range(rows)])
        yield -matrix
        yield fmpq_mat(matrix.numer_denom()[0])
        yield fmpq_mat(rows, cols, [(entry > 0) - (entry < 0) for entry in matrix.entries()])


def _simpler_entries(matrix: fmpq_mat, i: int, j: int) -> Iterator[fmpq_mat]:
    """The matrix with one entry changed, and with its mirror image changed too."""
    is_mirrored = i != j and matrix.nrows() == matrix.ncols() and matrix[i, j] == matrix[j, i]
    for entry in _SIMPLE if matrix[i, j] or not matrix else ():
        edit = fmpq_mat(matrix)
        edit[i, j] = entry
        if is_mirrored:
            both = fmpq_mat(edit)
            both[j, i] = entry
            yield both
        yield edit
