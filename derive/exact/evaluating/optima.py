"""Exact optima of quadratics, under affine equations or with a 1-norm penalty."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from flint import fmpq, fmpq_mat

from derive.arithmetic import linear
from derive.arithmetic import matrices as ar
from derive.arithmetic.limits import Declined, Undefined
from derive.arithmetic.linear import Solutions, basis_matrix, column
from derive.arithmetic.matrices import Matrix
from derive.arithmetic.order import Truth, definite
from derive.exact.evaluating.objective import PENALTY, essence
from derive.exact.evaluating.point import Point
from derive.exact.evaluating.structure import degree, difference, free, indices, symbols_in
from derive.terms import Op, Relation, Statement, Term
from derive.terms.optimum import Optimum, is_optimiser


class Program:
    """An optimum at a point, seen as a minimum over one long vector that holds all its unknowns."""

    def __init__(self, point: Point, optimum: Term) -> None:
        point.model.check_binding(optimum)
        if symbols_in(optimum.args[2:], Op.UNIT):
            raise Declined("a constraint has a free index")
        self.point, self.optimum, self.parts = point, optimum, Optimum.of(optimum)
        self.variables, self.constraints = self.parts.variables, self.parts.constraints
        self.sense = 1 if self.parts.is_minimum else -1
        self.domain = point.model.domain(optimum)
        self.shapes = [point.shape(variable) for variable in self.variables]
        self.length = sum(rows * cols for rows, cols in self.shapes)
        point.budget.spend(self.length**2)
        self.origin = fmpq_mat(self.length, 1)
        self.units = [basis_matrix(self.length, 1, k) for k in range(self.length)]

    def split(self, vector: fmpq_mat) -> list[fmpq_mat]:
        entries, ends = vector.entries(), accumulate(rows * cols for rows, cols in self.shapes)
        return [fmpq_mat(r, c, entries[end - r * c : end]) for (r, c), end in zip(self.shapes, ends, strict=True)]

    def at(self, values: Sequence[Matrix]) -> Point:
        return self.point.inside(dict(zip(self.variables, values, strict=True)))

    def objective(self, values: Sequence[Matrix]) -> Matrix:
        return ar.primal(self.at(values).value(self.optimum.args[0]))

    def admits(self, values: Sequence[Matrix]) -> bool:
        inner = self.at(values)
        return all(inner.satisfies(statement) is Truth.TRUE for statement in (*self.constraints, *self.domain))

    def plane(self, statements: Sequence[Statement]) -> Solutions:
        """The points that meet those statements that are affine equations."""
        once = dict.fromkeys(self.variables, 1)
        equations = [s for s in statements if s.relation is Relation.EQUAL and not indices(s)]
        residuals = [residual for s in equations if degree(residual := difference(s), once) in (0, 1)]

        def misfit(vector: fmpq_mat) -> fmpq_mat:
            inner = self.at(self.split(vector))
            return column(entry for residual in residuals for entry in ar.rational(inner.value(residual)).entries())

        offset = misfit(self.origin)
        slopes = linear.from_columns([(misfit(unit) - offset).entries() for unit in self.units], offset.nrows())
        if (found := linear.solve(slopes, -offset)) is None:
            raise Undefined("no point meets the constraints")
        return found

    def _cost(self, vector: fmpq_mat, penalty: int = 0) -> fmpq:
        inner = self.point.inside(
            {**dict(zip(self.variables, self.split(vector), strict=True)), PENALTY: ar.scalar(penalty)}
        )
        return ar.rational(inner.value(essence(self.optimum)[0]))[0, 0] * self.sense

    @cached_property
    def quadratic(self) -> tuple[fmpq_mat, fmpq_mat, fmpq]:
        """H, g and α in ½xᵀHx + gᵀx + α‖x‖₁. Differences give them exactly."""
        cost, is_logarithm = essence(self.optimum)
        if degree(cost, {**dict.fromkeys(self.variables, 1), PENALTY: 2}) not in (0, 1, 2):
            raise Declined("the objective is not quadratic")
        at_origin = self.objective(self.split(self.origin))
        if is_logarithm and not at_origin[0, 0] > 0:
            raise Declined("the objective is not quadratic")
        centre, units = self._cost(self.origin), self.units
        ahead, behind = [self._cost(unit) for unit in units], [self._cost(-unit) for unit in units]
        hessian = linear.diagonal_matrix([a + b - 2 * centre for a, b in zip(ahead, behind, strict=True)])
        for i in range(self.length):
            for j in range(i):
                hessian[i, j] = hessian[j, i] = self._cost(units[i] + units[j]) - ahead[i] - ahead[j] + centre
        weight = self._cost(self.origin, penalty=1) - centre if PENALTY in free(cost) else fmpq(0)
        return hessian, column((a - b) / 2 for a, b in zip(ahead, behind, strict=True)), weight

    def minimisers(self, equations: Sequence[Statement]) -> Solutions:
        """Every minimiser under those statements that are affine equations."""
        hessian, gradient, weight = self.quadratic
        self.point.budget.spend(self.length**3 // 10)
        start, directions, _ = self.plane(equations)
        if weight:
            if weight < 0 or directions.ncols() < self.length or definite(hessian, strictly=True) is not Truth.TRUE:
                raise Declined("the penalised objective is not strictly convex, or is constrained")
            return Solutions(_lasso(hessian, gradient, weight), fmpq_mat(self.length, 0), [])
        across = directions.transpose()
        curvature = across * hessian * directions
        steps = linear.solve(curvature, -across * (hessian * start + gradient))
        if steps is None or linear.downhill(curvature) is not None:
            raise Undefined("the objective has no optimum")
        return Solutions(start + directions * steps.particular, directions * steps.directions, [])


def value(point: Point, optimum: Term) -> list[Matrix]:
    """The optimal value, or the unique optimal point with a matrix for each unknown."""
    program = Program(point, optimum)
    if program.domain and not point.bound.isdisjoint(free(optimum)):
        raise Declined("an optimum over a bounded domain is not a polynomial in the variables around it")
    best = program.minimisers(program.constraints)
    values = program.split(best.particular)
    if not program.admits(values):
        raise Declined("the optimum lies on the boundary of its domain")
    if not is_optimiser(optimum):
        if ar.level(found := program.at(values).value(optimum.args[0])):
            raise Declined("it differentiates an optimal value")
        return [found]
    if best.directions.ncols():
        raise Undefined("the optimal point is not unique")
    return list(values)


def _lasso(hessian: fmpq_mat, gradient: fmpq_mat, weight: fmpq) -> fmpq_mat:
    """Guess the signs, solve on them, and correct the guess until the optimality conditions hold."""
    length = hessian.nrows()
    signs = [0] * length
    for _ in range(4 * length + 1):
        active = linear.diagonal_matrix([abs(sign) for sign in signs])
        system = active * hessian * active + linear.identity(length) - active
        found = system.solve(-active * gradient - column(signs) * weight)
        pull = (-hessian * found - gradient).entries()
        strongest = max(range(length), key=lambda k: abs(pull[k]))
        if wrong := [k for k in range(length) if found[k, 0] * signs[k] < 0]:
            signs[wrong[0]] = 0
        elif abs(pull[strongest]) > weight:
            signs[strongest] = 1 if pull[strongest] > 0 else -1
        else:
            return found
    raise Declined("the signs of the penalised optimum were not found")
