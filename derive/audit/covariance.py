"""The exact optimum where a definite matrix is unknown, read off values of the objective.

The cost is tr(SP) − m·log det P plus what does not depend on P, where P is that matrix or its inverse. It is least at
P = mS⁻¹, and has no least value unless S is definite. Each part of this reading is tested at another point.
"""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement
from math import prod

import numpy as np
from flint import arb, ctx, fmpq, fmpq_mat

from derive.arithmetic.limits import PRECISION, Declined
from derive.arithmetic.order import Truth, definite
from derive.audit.case import Data, Sizes, array_shape, matrix_shape, rational
from derive.audit.contracts import Contract
from derive.audit.exact_answer import ExactAnswer, NoOptimum, gauge
from derive.audit.objective import Objective
from derive.audit.quadratic import ExactQuadratic, NotQuadratic
from derive.derivation.exports import Parameter
from derive.derivation.ledger import Ledger
from derive.optimise.optimisation import Optimisation
from derive.terms import Term
from numeric.reference.rational import NoSolution, exact, identity, null_space, rounded

Cost = Callable[[Term, fmpq_mat], fmpq]  # of a part of the objective, at a value of the matrix
_NEARLY_SINGULAR = 1e13  # the condition number of the correlations, past which rounding may make them singular


class CovarianceContract(Contract):
    is_exacting = has_mean = True
    most_trials = 100

    def __init__(self, derivation: Ledger, problem: Optimisation, name: str, parameters: Sequence[Parameter]) -> None:
        self.written, self.results = Objective(problem), problem.unknowns
        assert self.written.scale is not None
        self.matrix = self.written.scale
        terms = [self.written.cost, *self.written.residuals]
        super().__init__(name, parameters, terms, [*derivation.facts, *problem.convexity])
        self.bounds = [*problem.constraints, *self.about_unknowns(derivation.facts)]

    def work(self, sizes: Sizes) -> int:
        evaluations = (self.written.count(sizes) + 3) ** 2 + prod(matrix_shape(self.matrix, sizes))
        return self.written.work(sizes, 2 * evaluations)

    def truth(self, data: Data) -> ExactAnswer:
        written, shapes = self.written, [array_shape(unknown, data.sizes) for unknown in self.results]
        model = written.quadratic(data) if written.linear else None
        z, at = model.minimiser.entries() if model else [], written.evaluator(data)
        try:
            best = self._best(lambda term, matrix: at([term], z, matrix)[0], self.matrix.shape.rows.value(data.sizes))
        except NoSolution as why:
            return NoOptimum.of(shapes, str(why))
        if model:
            self._require_stationary(model, lambda point: at([written.algebraic], point.entries(), best)[0])
        if data.with_values(written.values_of(data.sizes, z, best)).broken(self.bounds):
            raise NotQuadratic
        start = sum(map(prod, shapes[: list(self.results).index(self.matrix)]))
        return _answer(model, best, start, shapes)

    def _best(self, cost: Cost, order: int) -> fmpq_mat:
        unit, other = identity(order), exact(np.diag(np.arange(order) + 2) + 1)
        with ctx.workprec(PRECISION):
            base = cost(self.written.logarithmic, unit)
            weight = rational((cost(self.written.logarithmic, other) - base) / arb(other.det()).log())
            _require_same(cost(self.written.logarithmic, 2 * unit) - base, rational(weight * order * arb(2).log()))
        if not weight:
            raise Declined("the determinant has no weight")

        def linear(P: fmpq_mat) -> fmpq:
            return cost(self.written.algebraic, P.inv() if weight > 0 else P)

        S, base = fmpq_mat(order, order), linear(unit)
        for i, j in combinations_with_replacement(range(order), 2):
            change = fmpq_mat(order, order)
            change[i, j] = change[j, i] = fmpq(1, 2)
            S[i, j] = S[j, i] = (linear(unit + change) - base) * (2 if i == j else 1)
        _require_same(linear(other), base + sum((S * (other - unit))[k, k] for k in range(order)))
        if definite(S, strictly=True) is not Truth.TRUE:
            raise NoSolution("the covariance of the data is singular")
        return S / weight if weight > 0 else S.inv() * -weight

    def _require_stationary(self, model: ExactQuadratic, cost: Callable[[fmpq_mat], fmpq]) -> None:
        """The other unknowns were found with the identity for the matrix, and must be as good for the best one."""
        free = null_space(model.C)
        step = free * exact([fmpq((-1) ** j, j + 2) for j in range(free.ncols())])
        _require_same(cost(model.minimiser + step), cost(model.minimiser - step))


def _require_same(first: fmpq, second: fmpq) -> None:
    if abs(first - second) * 2**100 > abs(first) + abs(second):
        raise NotQuadratic


def _answer(model: ExactQuadratic | None, best: fmpq_mat, start: int, shapes: Sequence[tuple[int, ...]]) -> ExactAnswer:
    """The matrix begins at `start` among the entries. Each of its own is judged beside its row's and column's scale."""
    z, matrix = model.minimiser.entries() if model else [], rounded(best)
    roots = np.sqrt(matrix.diagonal())
    if (spread := float(np.linalg.cond(matrix / np.outer(roots, roots)))) > _NEARLY_SINGULAR:
        raise Declined("the covariance is singular but for rounding")
    entries = [*z[:start], *best.entries(), *z[start:]]
    own = np.insert(np.zeros(len(z)), start, 1 / np.outer(roots, roots).ravel())
    if model is None:
        return ExactAnswer(entries, shapes, own[None], spread**0.5, spread**0.5)
    places, size = np.flatnonzero(own == 0).tolist(), model.size
    return ExactAnswer(
        entries,
        shapes,
        np.array([gauge(len(entries), places, size), own]),
        max(model.condition, spread**0.5),
        max(model.sensitivity(size), spread**0.5),
        model.is_unique,
        model=model,
        places=places,
        open_gauges=[] if model.is_unique else [0],
        choices=[] if model.is_unique else [(model, places)],
    )
