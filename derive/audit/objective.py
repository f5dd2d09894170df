"""The exact problem behind a derivation, found by evaluating its objective as it was written.

Nothing here reads the derivation's steps, its solution or the generator's plan.
"""

from collections.abc import Callable, Sequence
from itertools import islice
from math import prod

from flint import arb, ctx, fmpq, fmpq_mat

from derive import operators as ops
from derive.arithmetic.limits import PRECISION
from derive.audit.case import Data, Sizes, matrix_shape, rational
from derive.audit.quadratic import ExactQuadratic, NotQuadratic
from derive.audit.thoroughness import work
from derive.exact.evaluating.inspection import free, plain, symbols_in, uses
from derive.exact.evaluating.objective import PENALTY, Vector, essence, is_exponential, logarithm
from derive.optimise.optimisation import Optimisation
from derive.terms import Op, Relation, Term, build
from derive.terms.binding import substitute, transform
from numeric.reference.rational import NoSolution, identity


class Objective:
    """`cost` is to be minimised. It is quadratic in `linear`, but for a 1-norm; `scale` is a variance or covariance."""

    def __init__(self, problem: Optimisation) -> None:
        self.unknowns = problem.unknowns
        written = plain(problem.objective)
        if is_exponential(written, self.unknowns):
            written = logarithm(written, self.unknowns)
        written = transform(
            written, lambda node: logarithm(node.args[0], self.unknowns) if node.op is ops.log else node
        )
        varying = essence(build.optimum("argmin", written, build.together(*self.unknowns)))[0]
        if PENALTY in free(varying):
            varying = substitute(varying, {PENALTY: ops.one_norm(self.unknowns[0])})
        self.cost = plain(varying if problem.sense == "min" else build.neg(varying))
        logs = [node for node in self.cost.walk() if node.op is ops.log and self._varies(node)]
        scales = (u for u in self.unknowns if u.is_scalar or _is_in_determinant(u, logs))
        self.scale = next((u for u in scales if any(u in free(log) for log in logs)), None)
        self.linear = [unknown for unknown in self.unknowns if unknown != self.scale]
        self.algebraic = plain(transform(self.cost, lambda node: build.number(0) if node in logs else node))
        self.logarithmic = plain(_logarithmic_part(self.cost, logs))
        self.is_kinked = uses([self.cost], ops.absolute, ops.one_norm)
        if any(constraint.relation is not Relation.EQUAL for constraint in problem.constraints):
            raise NotQuadratic
        self.residuals = [plain(build.sub(*constraint.sides)) for constraint in problem.constraints]

    def _varies(self, term: Term) -> bool:
        return not free(term).isdisjoint(self.unknowns)

    def values_of(self, sizes: Sizes, z: Vector, s: fmpq_mat | fmpq | int) -> dict[Term, fmpq_mat]:
        """z stacks the linear unknowns, and s is the scale. For a matrix, a number means that many identities."""
        rest, shapes = iter(z), (matrix_shape(unknown, sizes) for unknown in self.linear)
        values = [fmpq_mat(rows, cols, list(islice(rest, rows * cols))) for rows, cols in shapes]
        known = dict(zip(self.linear, values, strict=True))
        if self.scale:
            known[self.scale] = s if isinstance(s, fmpq_mat) else s * identity(self.scale.shape.rows.value(sizes))
        return known

    def evaluator(self, data: Data) -> Callable[..., list[fmpq]]:
        """The entries of terms at (z, s)."""
        point = data.point()

        def entries(terms: Sequence[Term], z: Vector, s: fmpq_mat | fmpq | int = 1) -> list[fmpq]:
            inner = point.inside(self.values_of(data.sizes, z, s))
            with ctx.workprec(PRECISION):
                found = [at.value(term) for term in terms for at in inner.each_index(symbols_in([term], Op.UNIT))]
            return [rational(entry) for matrix in found for entry in matrix.entries()]

        return entries

    def count(self, sizes: Sizes) -> int:
        return sum(rows * cols for rows, cols in (matrix_shape(unknown, sizes) for unknown in self.linear))

    def constraints(self, sizes: Sizes) -> int:
        parts = ((residual, *symbols_in([residual], Op.UNIT)) for residual in self.residuals)
        return sum(prod(prod(matrix_shape(term, sizes)) for term in terms) for terms in parts)

    def work(self, sizes: Sizes, evaluations: int) -> int:
        """What does not depend on the unknowns is evaluated once."""
        terms = [self.algebraic, *self.residuals]
        return work(terms, sizes) + evaluations * work(terms, sizes, self._varies)

    def quadratic(self, data: Data) -> ExactQuadratic:
        """The problem in z. The scale only multiplies it, so 1 will do for that."""
        at = self.evaluator(data)
        count, kinked = self.count(data.sizes), self.is_kinked
        return ExactQuadratic.read(count, lambda z: at([self.algebraic], z)[0], lambda z: at(self.residuals, z), kinked)

    def best_scale(self, data: Data, z: Vector) -> fmpq:
        """The cost A·sᵏ + μ·log s + constant is least at sᵏ = −μ/kA. Its values at s = 1, 2, 4 give A, k and μ."""
        at, elsewhere = self.evaluator(data), [entry + fmpq(1, j + 7) for j, entry in enumerate(z)]
        one, two, four = (at([self.algebraic], elsewhere, s)[0] for s in (1, 2, 4))
        if one == two:
            raise NoSolution("the cost does not depend on the scale")
        growth = (four - two) / (two - one)
        k = next((k for k in (-2, -1, 1, 2) if abs(growth - fmpq(2) ** k) < fmpq(1, 2**100)), None)
        if k is None:
            raise NotQuadratic
        A = (at([self.algebraic], z, 2)[0] - at([self.algebraic], z, 1)[0]) / (fmpq(2) ** k - 1)
        with ctx.workprec(PRECISION):
            mu = (at([self.logarithmic], z, 2)[0] - at([self.logarithmic], z, 1)[0]) / arb(2).log()
            if not (mu * k < 0 and (A > 0 or (A == 0 and k < 0))):
                raise NoSolution("the scale has no best value")
            return rational((-mu / (k * A)) ** arb(fmpq(1, k))) if A else fmpq(0)


def _is_in_determinant(unknown: Term, terms: Sequence[Term]) -> bool:
    determinants = (node for term in terms for node in term.walk() if node.op is ops.det)
    return unknown.shape.is_square and any(unknown in free(node) for node in determinants)


def _logarithmic_part(term: Term, logs: Sequence[Term]) -> Term:
    """The summands that hold one of these logarithms. Subtracting the others instead would cancel digits."""
    if not any(node in logs for node in term.walk()):
        return build.zero(term.shape)
    parts = [
        _logarithmic_part(part, logs) if term.op is Op.ADD or any(node in logs for node in part.walk()) else part
        for part in term.args
    ]
    return term if term in logs else term.with_args(*parts)
