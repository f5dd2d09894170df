"""The values that one symbol can take: its own kind of matrix, moved to meet the equations that are linear in it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, reduce

from flint import fmpq, fmpq_mat

from derive.arithmetic import linear
from derive.arithmetic import matrices as ar
from derive.arithmetic.limits import Declined
from derive.arithmetic.linear import Solutions, basis_matrix, column, reshape
from derive.exact.evaluating.inspection import degree, difference, plain, symbols_in, uses
from derive.exact.evaluating.point import Point
from derive.exact.sampling.draws import Draws
from derive.exact.sampling.requirements import Requirements
from derive.operators import is_diagonal
from derive.terms import Op, Term, build
from derive.terms.chance import MOMENTS
from derive.terms.statement import symmetric


class SymbolRange:
    """The symbol of a step, at a point where the earlier symbols are set."""

    def __init__(self, step: Requirements, point: Point, draws: Draws) -> None:
        self.step, self.point, self.draws = step, point, draws
        self.rows, self.cols = point.shape(step.symbol)

    def drawn(self) -> fmpq_mat:
        """A value with the symmetry, sign and rank that are asked for."""
        step, draws, full = self.step, self.draws, min(self.rows, self.cols)
        self.point.budget.spend(4 + self.rows * self.cols * (1 + full // 50) // 2)
        rank = None if step.rank is None else self.count(step.rank, full)
        if step.sign and rank is None:
            rank = full if step.is_strict or not draws.chance(draws.wildness + 0.15) else draws.random.randrange(full)
        if step.is_diagonal:
            return linear.diagonal_matrix(self._eigenvalues(rank))
        if step.sign:
            return draws.semidefinite(full, rank or 0) * step.sign
        if step.is_symmetric:
            return draws.symmetric(full) if rank is None else draws.spectral(self._eigenvalues(rank))
        return draws.matrix(self.rows, self.cols) if rank is None else draws.of_rank(self.rows, self.cols, rank)

    def _eigenvalues(self, rank: int | None) -> list[fmpq]:
        if rank is None:
            return self.draws.matrix(self.rows, 1).entries()
        signs = [self.step.sign or self.draws.random.choice((1, -1)) for _ in range(rank)] + [0] * (self.rows - rank)
        return [self.draws.positive() * sign for sign in self.draws.random.sample(signs, self.rows)]

    def count(self, term: Term, most: int) -> int:
        number = ar.rational(self.point.value(term))[0, 0]
        if number.q != 1 or not 0 <= number <= most:
            raise Declined("no matrix has that rank")
        return int(number.p)

    def entries(self, terms: Sequence[Term], values: Mapping[Term, fmpq_mat]) -> list[fmpq]:
        """The entries of the terms with some more symbols set, for every value of their free indices."""
        point = self.point.inside(dict(values))  # so that what does not depend on them is computed once
        if uses(terms, Op.OPTIMUM, *MOMENTS):  # which depend on more symbols than they mention
            point = reduce(lambda outer, pair: outer.with_symbol(*pair), values.items(), self.point)
        found = (inner.value(term) for term in terms for inner in _each_index(point, term))
        return [entry for matrix in found for entry in ar.rational(matrix).entries()]

    def fitted(self, value: fmpq_mat) -> fmpq_mat:
        """The value, moved as need be to meet the linear equations."""
        return self._moved(value, self._plane) if self.step.linear else value

    def reaching(self, term: Term, target: Callable[[Point], fmpq_mat]) -> fmpq_mat:
        """A value of the symbol at which a term meets its target, for each value of its free indices."""
        symbol = self.step.symbol
        if term == symbol:
            return self.fitted(target(self.point))
        if term == plain(build.transpose(symbol)):
            return self.fitted(target(self.point).transpose())
        if degree(term, {symbol: 1}) != 1:
            raise Declined("the term is not linear in the symbol")
        wanted = [entry for inner in _each_index(self.point, term) for entry in target(inner).entries()]
        return self._moved(self.drawn(), self._solutions([term, *self.step.linear], wanted))

    @cached_property
    def _plane(self) -> Solutions | None:
        return self._solutions(self.step.linear, [])

    def _solutions(self, residuals: Sequence[Term], wanted: Sequence[fmpq]) -> Solutions | None:
        """Where the first entries of affine residuals take the wanted values, and the rest vanish."""
        symbol, partners = self.step.symbol, self.step.partners
        if self.step.is_shaped:
            residuals = [*residuals, difference((is_diagonal if self.step.is_diagonal else symmetric)(symbol))]
        zeros = {unknown: fmpq_mat(*self.point.shape(unknown)) for unknown in (symbol, *partners)}
        offset = column(self.entries(residuals, zeros))
        height = offset.nrows()

        def slopes(unknowns: Sequence[Term]) -> fmpq_mat:
            places = [(u, k) for u in unknowns for k in range(zeros[u].nrows() * zeros[u].ncols())]
            count = len(places)
            self.point.budget.spend(10 + count * (count // 20 + height * (2 + min(count, height) // 10) // 3))
            probes = (self.entries(residuals, zeros | {u: basis_matrix(*linear.shape(zeros[u]), k)}) for u, k in places)
            return linear.from_columns([(column(probe) - offset).entries() for probe in probes], height)

        matrix, right = slopes([symbol]), column([*wanted, *[0] * (height - len(wanted))]) - offset
        if partners:
            # The partners can mend whatever lies in the span of their slopes; the rest falls to this symbol.
            self.point.budget.spend(height**2 // 2)
            rest = linear.from_columns([v.entries() for v in linear.null_space(slopes(partners).transpose())], height)
            matrix, right = rest.transpose() * matrix, rest.transpose() * right
        # Elimination makes numbers as many times longer as there are unknowns.
        bits = max(ar.height(matrix), ar.height(right)) * min(matrix.nrows(), matrix.ncols())
        self.point.budget.spend(matrix.nrows() * matrix.ncols() * (bits // 2000) ** 2 // 4)
        return linear.solve(matrix, right)

    def _moved(self, value: fmpq_mat, plane: Solutions | None) -> fmpq_mat:
        """Keeping the free entries keeps numbers small; the nearest solution is likelier to stay definite."""
        if plane is None:
            raise Declined("the linear hypotheses have no solution")
        vector = reshape(value, self.rows * self.cols, 1)
        is_nearest = bool(self.step.sign or self.step.bounds) and self.draws.chance(0.7)
        self.point.budget.spend(4 + vector.nrows() ** 2 // (2 if is_nearest else 20))
        moved = plane.nearest(vector) if is_nearest else plane.sharing_free_entries(vector)
        return self.point.measured(reshape(moved, self.rows, self.cols))


def _each_index(point: Point, term: Term) -> Iterator[Point]:
    return point.each_index(symbols_in([term], Op.UNIT))
