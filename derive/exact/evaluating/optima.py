"""Exact optima of quadratics, under affine equations or with a 1-norm penalty."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from flint import fmpq, fmpq_mat

from derive.arithmetic import linear
from derive.arithmetic import matrices as ar
from derive.arithmetic.limits import Declined, Undefined
from derive.arithmetic.linear import Solutions, column
from derive.arithmetic.matrices import Matrix
from derive.arithmetic.order import Truth, definite
from derive.exact.evaluating.inspection import degree, difference, free, indices, symbols_in
from derive.exact.evaluating.objective import PENALTY, Vector, essence, read_affine, read_quadratic
from derive.exact.evaluating.point import Point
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

        def misfit(vector: Vector) -> Vector:
            inner = self.at(self.split(column(vector)))
            return [entry for residual in residuals for entry in ar.rational(inner.value(residual)).entries()]

        if (found := linear.solve(*read_affine(misfit, self.length))) is None:
            raise Undefined("no point meets the constraints")
        return found

    def _cost(self, vector: Vector, penalty: int = 0) -> fmpq:
        inner = self.point.inside(
            {**dict(zip(self.variables, self.split(column(vector)), strict=True)), PENALTY: ar.scalar(penalty)}
        )
        return ar.rational(inner.value(essence(self.optimum)[0]))[0, 0] * self.sense

    @cached_property
    def quadratic(self) -> tuple[fmpq_mat, fmpq_mat, fmpq]:
        """H, g and α in ½xᵀHx − gᵀx + α‖x‖₁."""
        cost, is_logarithm = essence(self.optimum)
        if degree(cost, {**dict.fromkeys(self.variables, 1), PENALTY: 2}) not in (0, 1, 2):
            raise Declined("the objective is not quadratic")
        at_origin = self.objective(self.split(self.origin))
        if is_logarithm and not at_origin[0, 0] > 0:
            raise Declined("the objective is not quadratic")
        hessian, pull, _, centre = read_quadratic(self._cost, self.length, kinked=False)
        weight = self._cost(self.origin.entries(), penalty=1) - centre if PENALTY in free(cost) else fmpq(0)
        return hessian, pull, weight

    def minimisers(self, equations: Sequence[Statement]) -> Solutions:
        """Every minimiser under those statements that are affine equations."""
        hessian, pull, weight = self.quadratic
        self.point.budget.spend(self.length**3 // 10)
        start, directions, _ = self.plane(equations)
        if weight:
            is_strict = directions.ncols() == self.length and definite(hessian, strictly=True) is Truth.TRUE
            if not is_strict or (found := lasso(hessian, pull, [weight] * self.length)) is None:
                raise Declined("the penalised objective is not strictly convex, or is constrained")
            return Solutions(found, fmpq_mat(self.length, 0), [])
        across = directions.transpose()
        curvature = across * hessian * directions
        steps = linear.solve(curvature, across * (pull - hessian * start))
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


def lasso(H: fmpq_mat, g: fmpq_mat, alphas: Sequence[fmpq]) -> fmpq_mat | None:
    """The least-norm minimiser of ½wᵀHw − gᵀw + Σ αⱼ|wⱼ|. None if that is not convex, or no minimiser is found.

    For a singular H it is the limit of the minimisers with ε‖w‖² added, so a small ε shows its signs. The answer is
    returned only if c = g − Hw has cⱼ = αⱼ·sign(wⱼ) where wⱼ ≠ 0, and |cⱼ| ≤ αⱼ elsewhere.
    """
    if min(alphas) < 0 or definite(H, strictly=False) is not Truth.TRUE:
        return None
    scale = min((H[j, j] for j in range(H.nrows()) if H[j, j]), default=fmpq(1))
    for epsilon in [0] if H.det() else [scale / 2**300, scale / 2**1200]:
        w = _on_face(H, g, alphas, _signs(H + epsilon * linear.identity(H.nrows()), g, alphas))
        if w is not None:
            triples = zip((g - H * w).entries(), alphas, w.entries(), strict=True)
            if all(c == alpha * _sign(entry) if entry else abs(c) <= alpha for c, alpha, entry in triples):
                return w
    return None


def _sign(value: fmpq) -> int:
    return (value > 0) - (value < 0)


def _on_face(H: fmpq_mat, g: fmpq_mat, alphas: Sequence[fmpq], signs: dict[int, int]) -> fmpq_mat | None:
    """The least stationary point, where the given coordinates have the given signs and the others are 0."""
    face = fmpq_mat(H.nrows(), len(signs), [int(i == j) for i in range(H.nrows()) for j in signs])
    found = linear.solve(face.transpose() * H * face, column(g[j, 0] - alphas[j] * signs[j] for j in signs))
    return None if found is None else face * found.nearest(fmpq_mat(len(signs), 1))


def _signs(H: fmpq_mat, g: fmpq_mat, alphas: Sequence[fmpq]) -> dict[int, int]:
    """The minimiser's signs, for a definite H. Each pass lowers the objective, so no face is met twice."""
    w = fmpq_mat(H.nrows(), 1)
    while True:
        signs = {j: _sign(value) for j, value in enumerate(w.entries()) if value}
        c = (g - H * w).entries()
        worst = max(range(len(c)), key=lambda j: abs(c[j]) - alphas[j])
        if abs(c[worst]) <= alphas[worst]:
            return signs
        signs[worst] = _sign(c[worst])
        while (target := _on_face(H, g, alphas, signs)) is not None:
            crossings = [w[j, 0] / (w[j, 0] - target[j, 0]) for j in signs if signs[j] * target[j, 0] < 0]
            w += min(crossings, default=1) * (target - w)
            if not crossings:
                break
            signs = {j: sign for j, sign in signs.items() if w[j, 0]}
