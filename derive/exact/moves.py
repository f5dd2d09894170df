"""Proposals for the value of one symbol. None is trusted: the sampler checks each against the hypotheses."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

from flint import fmpq, fmpq_mat

from derive.exact import arithmetic as ar
from derive.exact import linear
from derive.exact.draws import Draws
from derive.exact.factoring import gram_factor, rational_zeros
from derive.exact.functions import rational_near
from derive.exact.limits import Declined
from derive.exact.linear import basis_matrix, column, reshape
from derive.exact.optima import Program
from derive.exact.plan import Step
from derive.exact.point import Point
from derive.exact.structure import degree, difference, free, plain, symbols_in
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.statement import is_diagonal, symmetric

Move = Callable[[], fmpq_mat | Term]


class Builder:
    """Builds values for the symbol of a step, at a point where the earlier symbols are set."""

    def __init__(self, step: Step, point: Point, draws: Draws, earlier: Sequence[Term]) -> None:
        self.step, self.point, self.draws, self.earlier = step, point, draws, earlier
        self.rows, self.cols = point.shape(step.symbol)
        self.choose = draws.random.choice

    def moves(self, old: fmpq_mat | Term | None = None) -> Iterator[Move]:
        """The likeliest first. With an old value, start from that."""
        step = self.step
        if isinstance(old, fmpq_mat):
            yield lambda: old
        if step.definitions:
            yield lambda: self.choose(step.definitions)
            return
        if isinstance(old, fmpq_mat) and step.linear:
            yield lambda: self.fitted(old)
        if step.optimum:
            yield self.optimal
        elif step.grams:
            yield from (self.from_gram, self.from_gram, self.related)
        elif step.curved:
            yield from (self.related, self.on_a_line) * 2
            yield from [self.related] * 12
        else:
            yield from self._moves_without_curves()

    def _moves_without_curves(self) -> Iterator[Move]:
        step = self.step
        if step.bounds and self.draws.chance(self.draws.wildness / 2):
            yield self.within_bound
        yield self.ordinary
        if step.law:
            yield self.outcome
        for turn in range(3):
            if step.ranks:
                yield from (self.ordinary, self.of_needed_rank)
            if step.bounds:
                yield self.within_bound
                yield partial(self.scaled, fmpq(1, 4 ** (turn + 1) ** 2))
                yield partial(self.scaled, fmpq(4 ** (turn + 1) ** 2))
            yield self.ordinary if turn < 2 else self.related

    def drawn(self) -> fmpq_mat:
        """A value with the symmetry, sign and rank that are asked for."""
        step, draws, full = self.step, self.draws, min(self.rows, self.cols)
        self.point.budget.spend(4 + self.rows * self.cols * (1 + full // 20) // 2)
        rank = None if step.rank is None else self.count(step.rank, full)
        if step.sign and rank is None:
            rank = full if step.is_strict or not draws.chance(draws.wildness + 0.15) else draws.random.randrange(full)
        if step.is_diagonal or (step.is_symmetric and not step.sign and rank is not None):
            entries = self._eigenvalues(rank)
            return linear.diagonal_matrix(entries) if step.is_diagonal else draws.spectral(entries)
        if step.sign:
            return draws.semidefinite(full, rank or 0) * step.sign
        if rank is not None:
            return draws.of_rank(self.rows, self.cols, rank)
        return draws.symmetric(full) if step.is_symmetric else draws.matrix(self.rows, self.cols)

    def _eigenvalues(self, rank: int | None) -> list[fmpq]:
        if rank is None:
            return self.draws.matrix(self.rows, 1).entries()
        entries = [
            self.draws.positive() * (self.step.sign or self.choose((1, -1))) * (k < rank) for k in range(self.rows)
        ]
        return self.draws.random.sample(entries, self.rows)

    def count(self, term: Term, most: int) -> int:
        number = ar.rational(self.point.value(term))[0, 0]
        if number.q != 1 or not 0 <= number <= most:
            raise Declined("no matrix has that rank")
        return int(number.p)

    def ordinary(self) -> fmpq_mat:
        if self.draws.chance(self.draws.wildness / 6):
            return self.related()
        return self.fitted(self.drawn())

    def scaled(self, factor: fmpq) -> fmpq_mat:
        return self.fitted(self.drawn() * factor)

    def related(self) -> fmpq_mat:
        """A matrix of a special kind, or one made from an earlier symbol: a tie, a transpose, an inverse."""
        values = [value for symbol in self.earlier if type(value := self.point.known[symbol]) is fmpq_mat]
        same = [value for value in values if linear.shape(value) == (self.rows, self.cols)]
        turned = [value for value in values if linear.shape(value) == (self.cols, self.rows)]
        self.point.budget.spend(10 + self.rows * self.cols * (1 + min(self.rows, self.cols) // 5))
        if same and self.draws.chance(0.25):
            return self.fitted(self.choose((fmpq_mat, fmpq_mat, fmpq_mat.__neg__, self.signs))(self.choose(same)))
        if turned and self.draws.chance(0.3):
            return self.fitted(self.choose((fmpq_mat.transpose, linear.pseudoinverse))(self.choose(turned)))
        if self.rows == self.cols and self.step.curved and self.draws.chance(0.4):
            return self.fitted(self.projector())
        return self.fitted(self.draws.special(self.rows, self.cols))

    def projector(self) -> fmpq_mat:
        rank = self.draws.random.randint(1, max(self.rows - 1, 1))
        rank = rank if self.step.rank is None else self.count(self.step.rank, self.rows)
        eigenvalues = [fmpq(int(k < rank)) for k in range(self.rows)]
        return (
            self.draws.spectral(eigenvalues)
            if self.step.is_symmetric
            else self.draws.similar(linear.diagonal_matrix(eigenvalues))
        )

    def signs(self, matrix: fmpq_mat) -> fmpq_mat:
        """A subgradient of the 1-norm."""
        entries = [ar.sign(entry) or fmpq(self.draws.random.randint(-2, 2), 2) for entry in matrix.entries()]
        return fmpq_mat(matrix.nrows(), matrix.ncols(), entries)

    def outcome(self) -> fmpq_mat:
        assert self.step.law is not None
        mean, spread = (ar.rational(self.point.value(term)) for term in self.step.law.args)
        return self.fitted(mean + spread * self.drawn())

    def optimal(self) -> fmpq_mat:
        assert self.step.optimum is not None
        program, part = Program(self.point, self.step.optimum[0]), self.step.optimum[1]
        best = program.minimisers(program.constraints)
        anywhere = self.draws.dense(program.length, 1) if len(program.variables) == 1 else program.origin
        return program.split(best.nearest(anywhere))[part]

    def from_gram(self) -> fmpq_mat:
        factor, middle, product = self.choose(self.step.grams)
        wanted, (rows, cols) = ar.rational(self.point.value(product)), self.point.shape(factor)
        self.point.budget.spend(20 + rows * cols * (1 + cols))
        if wanted.nrows() != cols:  # a Frobenius norm
            return self.reaching(factor, reshape(gram_factor(wanted, None, rows * cols, self.draws), rows, cols))
        weight = None if middle is None else ar.rational(self.point.value(middle))
        return self.reaching(factor, gram_factor(wanted, weight, rows, self.draws))

    def of_needed_rank(self) -> fmpq_mat:
        matrix, rank = self.choose(self.step.ranks)
        rows, cols = self.point.shape(matrix)
        needed = self.count(rank, min(rows, cols))
        if degree(matrix, {self.step.symbol: 1}) == 1:
            return self.reaching(matrix, self.draws.of_rank(rows, cols, needed))
        return self.fitted(self.draws.of_rank(self.rows, self.cols, needed))

    def within_bound(self) -> fmpq_mat:
        """Choose the slack of an inequality, and solve for the symbol."""
        bound = self.choose(self.step.bounds)
        if bound.right.op is Op.NORM and self.step.symbol not in free(bound.left):
            return self._within_norm(bound)
        order = self.point.shape(bound.left)[0]
        is_tight = bound.relation is Relation.AT_LEAST and self.draws.chance(0.5)
        slack = self.draws.semidefinite(order, self.draws.random.randrange(order) if is_tight else order)
        if order == 1 and self.draws.chance(0.5):
            slack /= self.choose((2, 8, 100))
        return self.reaching(difference(bound), slack)

    def _within_norm(self, bound: Statement) -> fmpq_mat:
        """For ‖v‖ ≤ a. A bound on the largest entry is met with the signs of an earlier vector, as the lasso needs."""
        vector, radius = bound.right.args[0], rational_near(self.point.value(bound.left)[0, 0], 1000)
        guides = [self.point.known[symbol] for symbol in self.earlier if symbol.shape == vector.shape]
        shape = self.point.shape(vector)
        if bound.right.data == "inf":
            direction = self.signs(ar.rational(self.choose(guides)) if guides else self.draws.dense(*shape))
        else:
            direction = self.draws.orthonormal(*shape)
        is_tight = bound.relation is Relation.AT_LEAST and self.draws.chance(0.7)
        return self.reaching(vector, direction * radius / (1 if is_tight else self.choose((2, 5))))

    def on_a_line(self) -> fmpq_mat:
        """Scale a value, or change one entry, to a rational solution of a nonlinear equation."""
        equation, start = self.choose(self.step.curved), self.drawn()
        if any(side.op in (Op.TUPLE, Op.OPTIMUM) for side in equation.sides) or (
            not equation.left.is_scalar and start.nrows() > 1
        ):
            return self.related()
        place = self.draws.random.randrange(self.rows * self.cols)
        direction = basis_matrix(
            self.rows, self.cols, place - place % self.cols + place // self.cols if self.step.is_shaped else place
        )
        if self.rows * self.cols == 1 or self.draws.chance(0.3):
            start, direction = start * 0, start or direction
        zeros = rational_zeros(lambda t: self.entries([difference(equation)], start + direction * t))
        zeros = [t for t in zeros if ar.sign((start + direction * t)[0, 0]) != -self.step.sign] or zeros
        if not zeros:
            raise Declined("no rational solution lies on the line")
        return start + direction * self.choose(zeros)

    def entries(self, terms: Sequence[Term], value: fmpq_mat) -> list[fmpq]:
        """The entries of the terms with the symbol at a value, for every value of their free indices."""
        point = self.point.extended(self.step.symbol, value)
        values = (inner.value(term) for term in terms for inner in point.each_index(symbols_in([term], Op.UNIT)))
        return [entry for matrix in values for entry in ar.rational(matrix).entries()]

    def solutions(self, residuals: Sequence[Term], wanted: Sequence[fmpq] = ()) -> linear.Solutions:
        """Where affine residuals vanish, but for the first entries, which take the wanted values."""
        symbol, count = self.step.symbol, self.rows * self.cols
        if self.step.is_shaped:
            residuals = [*residuals, difference((is_diagonal if self.step.is_diagonal else symmetric)(symbol))]
        offset = column(self.entries(residuals, fmpq_mat(self.rows, self.cols)))
        self.point.budget.spend(10 + count * offset.nrows() * (1 + min(count, offset.nrows()) // 10) // 3)
        probes = (column(self.entries(residuals, basis_matrix(self.rows, self.cols, k))) for k in range(count))
        slopes = linear.from_columns([(probe - offset).entries() for probe in probes], offset.nrows())
        found = linear.solve(slopes, column([*wanted, *[0] * (offset.nrows() - len(wanted))]) - offset)
        if found is None:
            raise Declined("the linear hypotheses have no solution")
        return found

    @cached_property
    def plane(self) -> linear.Solutions | None:
        try:
            return self.solutions(self.step.linear)
        except Declined:
            return None

    def fitted(self, value: fmpq_mat) -> fmpq_mat:
        """The value, moved as need be to meet the linear equations."""
        if not self.step.linear:
            return value
        if self.plane is None:
            raise Declined("the linear hypotheses have no solution")
        return self._moved(value, self.plane)

    def reaching(self, term: Term, wanted: fmpq_mat) -> fmpq_mat:
        """A value of the symbol at which a term takes the wanted value."""
        symbol = self.step.symbol
        if term is symbol or term is plain(build.transpose(symbol)):
            return self.fitted(wanted if term is symbol else wanted.transpose())
        if degree(term, {symbol: 1}) != 1:
            return self.related()
        copies = sum(1 for _ in self.point.each_index(symbols_in([term], Op.UNIT)))
        return self._moved(self.drawn(), self.solutions([term, *self.step.linear], wanted.entries() * copies))

    def _moved(self, value: fmpq_mat, plane: linear.Solutions) -> fmpq_mat:
        """Keeping free entries keeps numbers small; the nearest solution is likelier to stay definite."""
        vector = reshape(value, self.rows * self.cols, 1)
        is_nearest = bool(self.step.sign or self.step.bounds) and self.draws.chance(0.7)
        self.point.budget.spend(4 + vector.nrows() ** 2 // (2 if is_nearest else 20))
        return reshape(
            plane.nearest(vector) if is_nearest else plane.sharing_free_entries(vector), self.rows, self.cols
        )
