"""Proposals for the value of one symbol. None is trusted: the sampler checks each against the hypotheses."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from flint import fmpq, fmpq_mat

from derive import operators as ops
from derive.arithmetic import linear
from derive.arithmetic import matrices as ar
from derive.arithmetic.elementary import rational_near
from derive.arithmetic.limits import Declined
from derive.exact.evaluating.inspection import degree, difference, free, plain, symbols_in, uses
from derive.exact.evaluating.optima import Program
from derive.exact.evaluating.point import Point
from derive.exact.sampling import nonlinear
from derive.exact.sampling.draws import Draws
from derive.exact.sampling.requirements import Requirements
from derive.exact.sampling.symbol_range import SymbolRange
from derive.terms import Op, Relation, Statement, Term, build

Move = Callable[[], fmpq_mat | Term]


class Builder(SymbolRange):
    def __init__(self, step: Requirements, point: Point, draws: Draws, earlier: Sequence[Term]) -> None:
        super().__init__(step, point, draws)
        self.earlier, self.choose = earlier, draws.random.choice

    def moves(self, old: fmpq_mat | Term | None = None) -> Iterator[Move]:
        """The likeliest first. With an old value, start from that."""
        step = self.step
        if isinstance(old, fmpq_mat):
            yield lambda: old
        if step.definitions and not (step.curved and self.draws.chance(0.5)):
            yield lambda: self.choose(step.definitions)
            if not (step.curved or uses(step.definitions, ops.inverse)):
                return
        if isinstance(old, fmpq_mat) and step.linear:
            yield partial(self.fitted, old)
        if step.optimum:
            yield partial(self.optimal, *step.optimum)
        elif step.grams:
            yield from (self.from_gram, self.from_gram, self.related, self.on_a_line)
        elif step.curved:
            yield from (self.related, self.on_a_line, self.related, self.from_polynomial) * 3
        else:
            yield from self._moves_without_curves()

    def _moves_without_curves(self) -> Iterator[Move]:
        step = self.step
        if step.bounds and self.draws.chance(self.draws.wildness / 2):
            yield self.within_bound
        yield self.related if self.draws.chance(self.draws.wildness / 6) else self.scaled
        if step.law:
            yield partial(self.outcome, *step.law.args)
        for factor in (4, 64, 4096):
            if step.ranks:
                yield from (self.scaled, self.of_needed_rank)
            if step.bounds:
                yield self.within_bound
                yield from (partial(self.scaled, scale) for scale in (fmpq(1, factor), fmpq(factor)))
            yield self.scaled
        yield self.related

    def scaled(self, factor: fmpq | int = 1) -> fmpq_mat:
        return self.fitted(self.drawn() * factor)

    def known(self, rows: int, cols: int) -> list[fmpq_mat]:
        values = (self.point.known[symbol] for symbol in self.earlier)
        return [value for value in values if type(value) is fmpq_mat and linear.shape(value) == (rows, cols)]

    def related(self) -> fmpq_mat:
        """A matrix of a special kind, or one made from an earlier symbol: a tie, a transpose, an inverse."""
        same, turned = self.known(self.rows, self.cols), self.known(self.cols, self.rows)
        self.point.budget.spend(10 + self.rows * self.cols * (1 + min(self.rows, self.cols) ** 2 // 10))
        if same and self.draws.chance(0.3):
            twin = self.choose(same)
            kin = [twin, twin, -twin, self.signs(twin), self.draws.orthonormal(self.rows, self.rows) * twin]
            if self.rows == self.cols:
                kin += [linear.identity(self.rows) - twin, twin * twin]
            return self.fitted(self.choose(kin))
        if turned and self.draws.chance(0.3):
            return self.fitted(self.choose((fmpq_mat.transpose, linear.pseudoinverse))(self.choose(turned)))
        return self.fitted(self.draws.special(self.rows, self.cols))

    def signs(self, matrix: fmpq_mat) -> fmpq_mat:
        """A subgradient of the 1-norm."""
        entries = [ar.sign(entry) or fmpq(self.draws.random.randint(-2, 2), 2) for entry in matrix.entries()]
        return fmpq_mat(matrix.nrows(), matrix.ncols(), entries)

    def outcome(self, mean: Term, spread: Term) -> fmpq_mat:
        """A value that a singular Gaussian can take."""
        return self.fitted(ar.rational(self.point.value(mean) + self.point.value(spread) * self.drawn()))

    def optimal(self, optimum: Term, part: int) -> fmpq_mat:
        program = Program(self.point, optimum)
        anywhere = self.draws.dense(program.length, 1) if len(program.variables) == 1 else program.origin
        return program.split(program.minimisers(program.constraints).nearest(anywhere))[part]

    def from_gram(self) -> fmpq_mat:
        factor, middle, product = self.choose(self.step.grams)
        rows, cols = self.point.shape(factor)

        def target(point: Point) -> fmpq_mat:
            point.budget.spend(20 + rows * cols * (1 + cols) + rows**2)
            wanted = ar.rational(point.value(product))
            if wanted.nrows() != cols:  # a Frobenius norm
                return linear.reshape(nonlinear.gram_factor(wanted, rows * cols, self.draws), rows, cols)
            if middle is not None:
                frame = nonlinear.whitener(ar.rational(point.value(middle)))
            else:
                frame = nonlinear.complement(self._normals(rows), rows)
            return frame * nonlinear.gram_factor(wanted, frame.ncols(), self.draws)

        return self.reaching(factor, target)

    def _normals(self, rows: int) -> list[fmpq_mat]:
        """What the linear equations most likely ask the symbol to be orthogonal to."""
        values = [self.point.known[symbol] for symbol in symbols_in(self.step.linear) if symbol in self.earlier]
        values += [linear.column([1] * rows)] if uses(self.step.linear, Op.ONES) else []
        return [value for value in values if type(value) is fmpq_mat and value.nrows() == rows > value.ncols()]

    def of_needed_rank(self) -> fmpq_mat:
        matrix, rank = self.choose(self.step.ranks)
        rows, cols = self.point.shape(matrix)
        is_scalar_in_a_matrix = self.rows * self.cols == 1 < rows * cols  # It cannot reach a matrix that is drawn.
        if not is_scalar_in_a_matrix and degree(matrix, {self.step.symbol: 1}) == 1:
            return self.reaching(matrix, lambda _: self.draws.of_rank(rows, cols, self.count(rank, min(rows, cols))))
        return self.fitted(self.draws.of_rank(self.rows, self.cols, self.count(rank, min(self.rows, self.cols))))

    def within_bound(self) -> fmpq_mat:
        """Choose the slack of an inequality, and solve for the symbol."""
        bound = self.choose(self.step.bounds)
        if bound.right.op in ops.NORMS and self.step.symbol not in free(bound.left):
            return self.reaching(bound.right.args[0], partial(self._within_norm, bound))
        if bound.right.op is ops.rank:
            return self.fitted(self.draws.low_rank(self.rows, self.cols))
        order, scale = self.point.shape(bound.left)[0], self.choose((1, 1, 1, 2, 8, 1000))

        def slack(point: Point) -> fmpq_mat:
            point.budget.spend(4 + order**2 * (1 + order // 50))
            is_tight = bound.relation is Relation.AT_LEAST and self.draws.chance(0.4)
            return self.draws.semidefinite(order, self.draws.random.randrange(order) if is_tight else order) / scale

        return self.reaching(difference(bound), slack)

    def _within_norm(self, bound: Statement, point: Point) -> fmpq_mat:
        """For ‖v‖ ≤ a. A bound on the largest entry is met with the signs of an earlier vector, as the lasso needs."""
        shape, radius = point.shape(bound.right.args[0]), rational_near(point.value(bound.left)[0, 0], 10**6)
        if bound.right.op is ops.max_norm:
            direction = self.signs(self.choose(self.known(*shape) or [self.draws.dense(*shape)]))
        else:
            direction = self.draws.orthonormal(*shape)
        is_tight = bound.relation is Relation.AT_LEAST and self.draws.chance(0.7)
        return direction * radius / (1 if is_tight else self.choose((2, 5)))

    def _residual(self) -> Term:
        equations = [e for e in self.step.curved if not uses(e.sides, Op.TUPLE, Op.OPTIMUM)]
        if not equations:
            raise Declined("no equation has a residual")
        self.point.budget.spend(100)
        return difference(self.choose(equations))

    def on_a_line(self) -> fmpq_mat | Term:
        """Scale a value, or change one entry, to solve a nonlinear equation: by a rational, or for σ by a root."""
        symbol, residual, start = self.step.symbol, self._residual(), self.drawn()
        if not residual.is_scalar and self.rows * self.cols > 1:
            return self.from_polynomial()
        row, col = self.draws.random.randrange(self.rows), self.draws.random.randrange(self.cols)
        direction = linear.basis_matrix(self.rows, self.cols, row * self.cols + (row if self.step.is_shaped else col))
        if self.rows * self.cols == 1 or self.draws.chance(0.3):
            start, direction = start * 0, start if start and self.rows * self.cols > 1 else direction
        numerator = nonlinear.numerator(
            lambda t: sum(self.entries([residual], {symbol: start + direction * t}), fmpq(0))
        )
        found = [start + direction * root for root, _ in numerator.roots()]
        if found := [value for value in found if value[0, 0] * self.step.sign >= 0]:
            return self.choose(found)
        if symbol.is_scalar and (squares := nonlinear.rational_squares(numerator)):
            return plain(ops.sqrt(build.number(self.choose(squares))))
        raise Declined("no rational solution lies on the line")

    def from_polynomial(self) -> fmpq_mat:
        """For p(A) = 0, as for a projector: read p from multiples of I, and build A from its factors."""
        residual, unit = self._residual(), linear.identity(self.rows)
        if self.rows != self.cols:
            return self.related()
        polynomial = nonlinear.numerator(lambda t: self.entries([residual], {self.step.symbol: unit * t})[0])
        blocks = nonlinear.annihilated_by(polynomial, self.rows, self.draws.random)
        if self.step.is_diagonal or (self.step.linear and self.draws.chance(0.5)):
            return self.fitted(blocks)
        return self.fitted(self.draws.similar(blocks, orthogonally=self.step.is_symmetric))
