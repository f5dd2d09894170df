"""Which reference solves a problem. That is read off the objective, and not off the steps that were derived."""

from collections.abc import Sequence

from derive import operators as ops
from derive.audit.contracts import Contract, OptimumContract
from derive.audit.convex.contract import ConvexContract
from derive.audit.covariance import CovarianceContract
from derive.audit.objective import Objective
from derive.derivation.exports import Parameter
from derive.derivation.ledger import Ledger
from derive.exact.evaluating.inspection import degree, free, plain
from derive.optimise.optimisation import Optimisation
from derive.terms import Relation, Term
from derive.terms.binding import transform
from derive.terms.existence import mentions


def optimum_contract(derivation: Ledger, problem: Optimisation, name: str, parameters: Sequence[Parameter]) -> Contract:
    """Rational arithmetic wherever it reaches, and Newton's method in high precision elsewhere."""
    contract: type[OptimumContract | CovarianceContract | ConvexContract] = ConvexContract
    if all(constraint.relation is Relation.EQUAL for constraint in problem.constraints):
        objective = Objective(problem)
        facts = [fact for fact in derivation.facts if fact.relation is not Relation.DISTRIBUTED]
        is_free = not any(mentions(fact, unknown) for fact in facts for unknown in objective.linear)
        if is_free and _is_quadratic(objective, problem):
            contract = CovarianceContract if objective.scale and not objective.scale.is_scalar else OptimumContract
    return contract(derivation, problem, name, parameters)


def _is_quadratic(objective: Objective, problem: Optimisation) -> bool:
    """But for a variance or a covariance; or for the 1-norm of the lasso, whose routines owe the least minimiser."""
    cost, linear, scale = objective.algebraic, objective.linear, objective.scale
    if not free(objective.logarithmic).isdisjoint(linear):
        return False
    if scale and scale.is_scalar:
        is_bent = any(node.op is ops.exp and scale in free(node) for node in objective.cost.walk())
        if is_bent or not (linear or problem.solution):
            return False
    if problem.function is None and not problem.constraints:
        cost = plain(transform(cost, lambda node: _squared_if_one_norm(node, linear)))
    return degree(cost, dict.fromkeys(linear, 1)) in (0, 1, 2)


def _squared_if_one_norm(node: Term, unknowns: Sequence[Term]) -> Term:
    return ops.squared_norm(*unknowns) if node.op is ops.one_norm and list(node.args) == unknowns else node
