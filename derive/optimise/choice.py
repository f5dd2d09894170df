"""Which method solves for which unknowns."""

from collections.abc import Sequence

from derive import operators as ops
from derive.notation import describe, unicode
from derive.optimise.algebra.degrees import quadratic_degree
from derive.optimise.algebra.expander import Expander, involves, summands
from derive.optimise.convex.entries import Entries
from derive.optimise.covariance.likelihood import covariance_unknowns
from derive.optimise.covariance.steps import covariance_methods
from derive.optimise.method import MethodSteps, WorkingProblem
from derive.optimise.quadratic.curvature import curvature_of
from derive.optimise.quadratic.steps import QuadraticSteps
from derive.optimise.quadratic.system import Quadratic
from derive.optimise.rewriting.logarithms import with_logs_expanded
from derive.optimise.variance import VarianceSteps, scale_unknowns
from derive.terms import InputError, Relation, Statement, Term
from derive.terms.existence import mentions
from derive.terms.statement import positive


def needs_iteration(
    algebra: Expander, objective: Term, sign: int, unknowns: Sequence[Term], constraints: Sequence[Statement]
) -> bool:
    """Whether the problem is for the convex method: it has an inequality, or is neither quadratic nor Gaussian."""
    if covariance_unknowns(objective, unknowns):
        return False
    if any(constraint.relation is not Relation.EQUAL for constraint in constraints):
        return True
    if Entries(unknowns).degree(objective) < 3:
        return False
    expanded = with_logs_expanded(algebra, objective, unknowns)
    if any(node.op is ops.det and involves(node, unknowns) for node in expanded.walk()):
        return False
    return not scale_unknowns(expanded, unknowns) and Entries(unknowns).degree(expanded) > 2


def methods_for(problem: WorkingProblem, facts: Sequence[Statement]) -> list[MethodSteps]:
    """One unknown may be a variance, and is solved for last. The rest must enter quadratically."""
    objective, sign, constraints = problem.function.args[0], problem.sign, problem.constraints
    if covariances := covariance_unknowns(objective, problem.unknowns):
        _check_free(facts, (), [unknown for unknown in problem.unknowns if unknown not in covariances], covariances)
        return covariance_methods(problem, facts, covariances)
    scales = scale_unknowns(objective, problem.unknowns)
    if len(scales) > 1:
        names = " and ".join(map(unicode, scales))
        raise InputError(f"there is no closed form for two unknown variances, {names}", objective.span)
    others = [unknown for unknown in problem.unknowns if unknown not in scales]
    _check_free(facts, constraints, others, scales)
    algebra, name = Expander(facts, others), problem.derivation.vocabulary.reserve
    quadratic = Quadratic(algebra, objective, sign, others, constraints, name) if others else None
    last = [VarianceSteps(problem, algebra, scale) for scale in scales]
    if quadratic and scales:
        _check_separate(quadratic, scales[0])
    return [QuadraticSteps(problem, curvature_of(quadratic)), *last] if quadratic else [*last]


def _check_free(
    facts: Sequence[Statement], constraints: Sequence[Statement], others: Sequence[Term], scales: Sequence[Term]
) -> None:
    """A hypothesis on an unknown would restrict it, and the stationary point might then be out of bounds."""
    domain = [positive(scale) for scale in scales]
    for fact in (*facts, *constraints):
        bound = [u for u in (*scales, *(others if fact in facts else ())) if mentions(fact, u)]
        if bound and fact.relation is not Relation.DISTRIBUTED and not Expander(domain).holds(fact):
            hint = "state it as a constraint, or a definition with :="
            raise InputError(f"{describe(fact)} restricts the unknown {unicode(bound[0])}: {hint}", fact.left.span)


def _check_separate(quadratic: Quadratic, scale: Term) -> None:
    """The other unknowns must not depend on the variance, or there is no closed form."""
    factors = [factor for row in quadratic.rows for product in row.products for factor in product.factors]
    if any(involves(factor, [scale]) for factor in factors):
        parts = [part for _, part in summands(quadratic.objective, quadratic.unknowns)]
        varying = [part for part in parts if quadratic_degree(part, quadratic.unknowns)]
        culprit = next((part for part in varying if not involves(part, [scale])), varying[-1])
        why = f"{unicode(culprit)} does not scale with {unicode(scale)} as the other terms do"
        raise InputError(f"there is no closed form: {why}, so each unknown depends on the other", culprit.span)
