"""Making a counterexample fit for a slide: the smallest sizes, then small whole numbers."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from flint import fmpq, fmpq_mat

from derive.exact.draws import GENERIC, SPARSE, TINY
from derive.exact.limits import NoValue, OutOfWork
from derive.exact.point import Point
from derive.exact.problem import Example, Settings, Sizes
from derive.exact.sampler import Sampler, follow
from derive.terms import Term

_STYLES = ((TINY, 0.0), (TINY, 0.0), (GENERIC, 0.0), (TINY, 0.5), (SPARSE, 0.0), (GENERIC, 0.8))
_SIMPLE = (0, 1, 2, -1, 3, 4)


class Shrinker:
    """Holds the best example so far, so that it survives when the budget runs out."""

    def __init__(self, sampler: Sampler, example: Example, refutes: Callable[[Point], bool]) -> None:
        self.sampler, self.best, self.refutes = sampler, example, refutes
        self.clutter = self._clutter(sampler.problem.point(example, sampler.budget))

    def run(self) -> Example:
        with suppress(OutOfWork):
            self._shrink_sizes()
            self._resample(self.best.sizes, tries=8, is_enough=False)
            for _ in range(4):
                if not sum(self._simplify(symbol) for symbol in list(self.best.settings)):
                    break
        return self.best

    def _shrink_sizes(self) -> None:
        for cap in range(1, min(max(self.best.sizes.values(), default=0), 7)):
            capped = {name: min(size, cap) for name, size in self.best.sizes.items()}
            if self._resample(capped, tries=18):
                break
        for name in [*self.best.sizes] * 2:
            smaller = ({**self.best.sizes, name: size} for size in range(1, min(self.best.sizes[name], 7)))
            next((sizes for sizes in smaller if self._resample(sizes, tries=12)), None)

    def _resample(self, sizes: Sizes, tries: int, is_enough: bool = True) -> bool:
        """Look for a counterexample of these sizes; unless one is enough, for a simpler one than the best."""
        if not self.sampler.sizing.allows(sizes):
            return False
        for turn in range(tries):
            found = self.sampler.sample(sizes, self.sampler.draws(*_STYLES[turn % len(_STYLES)]), tries=1)
            if found and self._offer(*found, is_smaller=is_enough) and is_enough:
                return True
        return False

    def _offer(self, point: Point, example: Example, is_smaller: bool = False) -> bool:
        with suppress(NoValue):
            clutter = self._clutter(self.sampler.problem.point(example, self.sampler.budget))
            if (is_smaller or clutter < self.clutter) and self.refutes(point):
                self.best, self.clutter = example, clutter
                return True
        return False

    def _simplify(self, symbol: Term) -> bool:
        """Try simpler values for one symbol. The symbols that are built from it follow."""
        before, value = self.clutter, self.best.settings[symbol]
        if isinstance(value, Term):
            return False
        for whole in _simpler_matrices(value):
            self._try(symbol, whole)
        for i, j in ((i, j) for i in range(value.nrows()) for j in range(value.ncols())):
            if isinstance(current := self.best.settings[symbol], fmpq_mat):
                next((edit for edit in _simpler_entries(current, i, j) if self._try(symbol, edit)), None)
        return self.clutter < before

    def _try(self, symbol: Term, value: fmpq_mat) -> bool:
        old = self.best.settings[symbol]
        self.sampler.budget.spend(value.nrows() * value.ncols())
        if isinstance(old, Term) or clutter(value) >= clutter(old):
            return False
        sampler, settings = self.sampler, {**self.best.settings, symbol: value}
        group = next(group for group in sampler.groups if symbol in group.symbols)
        others: Settings = {s: setting for s, setting in settings.items() if s not in group.symbols}
        start = sampler.problem.point(Example(self.best.sizes, others), sampler.budget)
        found = follow(group.plan_behind(settings), start, sampler.draws(TINY, 0), settings)
        return found is not None and self._offer(found[0], Example(self.best.sizes, others | found[1]))

    def _clutter(self, point: Point) -> int:
        values = [point.known[symbol] for symbol in self.sampler.problem.symbols]
        point.budget.spend(sum(value.nrows() * value.ncols() for value in values))
        return sum(map(clutter, values))


def clutter(matrix: fmpq_mat) -> int:
    """How hard a matrix is to read. All zeros would be easiest, but shows least, so it ranks after a 1 or a 2."""
    if type(matrix) is not fmpq_mat:
        return 40 * matrix.nrows() * matrix.ncols()
    return sum(map(_entry_clutter, matrix.entries())) or 5


def _entry_clutter(entry: fmpq) -> int:
    size = 2 * min(abs(int(entry.p)), 5) + int(entry.p).bit_length() // 3
    return size + 3 * (entry < 0) + (0 if entry.q == 1 else 8 + 2 * int(entry.q).bit_length())


def _simpler_matrices(matrix: fmpq_mat) -> Iterator[fmpq_mat]:
    rows, cols = matrix.nrows(), matrix.ncols()
    if rows * cols > 1:
        yield fmpq_mat([[int(i == j) for j in range(cols)] for i in range(rows)])
        yield -matrix
        yield fmpq_mat(matrix.numer_denom()[0])
        yield fmpq_mat(rows, cols, [(entry > 0) - (entry < 0) for entry in matrix.entries()])


def _simpler_entries(matrix: fmpq_mat, i: int, j: int) -> Iterator[fmpq_mat]:
    """The matrix with one entry changed, and with its mirror image changed too."""
    is_mirrored = i != j and matrix.nrows() == matrix.ncols() and matrix[i, j] == matrix[j, i]
    for entry in (*_SIMPLE, fmpq(1, 2)):
        edit = fmpq_mat(matrix)
        edit[i, j] = entry
        if is_mirrored:
            both = fmpq_mat(edit)
            both[j, i] = entry
            yield both
        yield edit
