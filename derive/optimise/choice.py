"""Which method solves for which unknowns."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from derive.notation import describe, unicode
from derive.optimise.algebra.degrees import degree_bound, quadratic_degree
from derive.optimise.algebra.expander import Expander, involves, summands
from derive.optimise.convex.part import ArrayNames, Assumptions
from derive.optimise.convex.structure import Convex
from derive.optimise.covariance.likelihood import covariance_unknowns
from derive.optimise.covariance.steps import covariance_methods
from derive.optimise.method import MethodSteps, WorkingProblem
from derive.optimise.quadratic.curvature import curvature_of
from derive.optimise.quadratic.steps import QuadraticSteps
from derive.optimise.quadratic.system import Quadratic, TwoSidedError
from derive.optimise.rewriting.index_sums import without_sums
from derive.optimise.rewriting.logarithms import with_logs_expanded
from derive.optimise.two_sided.steps import TwoSidedSteps
from derive.optimise.variance import Variance, VarianceSteps, scale_unknowns
from derive.terms import InputError, Relation, Statement, Term
from derive.terms.existence import mentions
from derive.terms.statement import positive


def convex_problem(
    objective: Term, sign: int, constraints: Sequence[Statement], known: Assumptions, naming: ArrayNames
) -> Convex | None:
    """The problem for the convex method, unless it is a quadratic or a Gaussian likelihood with no inequality."""
    unknowns, has_inequality = known.unknowns, any(each.relation is not Relation.EQUAL for each in constraints)
    algebra, degree = Expander(known.facts, unknowns), partial(degree_bound, unknowns=tuple(unknowns))
    expanded = objective if degree(objective) < 3 else with_logs_expanded(algebra, objective, unknowns)
    if covariance_unknowns(expanded, unknowns) or (degree(expanded) < 3 and not has_inequality):
        return None
    if not (scales := scale_unknowns(expanded, unknowns)):
        return Convex(objective, sign, constraints, known, naming)
    with suppress(InputError):  # A number under a logarithm may be a variance. If so, that method says what is wrong.
        if not has_inequality:
            Variance(algebra, without_sums(algebra, expanded, unknowns), sign, scales[0])
            return None
    with suppress(InputError):
        return Convex(objective, sign, constraints, known, naming)
    return None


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
    try:
        quadratic = Quadratic(algebra, objective, sign, others, constraints, name) if others else None
    except TwoSidedError:
        if scales or constraints:
            raise
        return [TwoSidedSteps(problem, algebra)]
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
