"""Which way a statement is worked."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from derive import operators as ops
from derive.prover.working.cases import by_cases
from derive.prover.working.certificates import by_a_rule, guides, inferred_equations
from derive.prover.working.desk import Desk
from derive.prover.working.differentials import derivative, derivative_lemmas
from derive.prover.working.equations import equation
from derive.prover.working.forms import product_of, times
from derive.prover.working.inequalities import inequality
from derive.prover.working.lines import Known, Row, Rows, Why
from derive.prover.working.optima import best_point, same_optima, solving
from derive.terms import Op, Relation, Statement, build
from derive.terms.optimum import is_optimiser, optimum_claim
from derive.terms.statement import ORDERS, equal


def worked(desk: Desk, goal: Statement) -> Rows | None:
    desk = desk.citing(*_other_sided(desk), *_solved(desk, goal))
    if known := next((known for known in desk.known if known.statement.oriented() == goal.oriented()), None):
        why = Why(known.cited if known.number or known.work else ("given",))
        return desk.checked((Row(goal, why, is_link=True),))
    if optimum_claim(goal):
        return best_point(desk, goal)
    if goal.relation is Relation.EQUAL and all(map(is_optimiser, goal.sides)):
        return same_optima(desk, goal)
    if goal.relation is Relation.DISTRIBUTED:
        return _gaussian(desk, goal)
    desk = desk.citing(*derivative_lemmas(desk, goal))
    if goal.relation is Relation.EQUAL and any(side.op is Op.DERIVATIVE for side in goal.sides):
        if rows := derivative(desk, goal):
            return rows
    if not desk.is_a_case and _needs_cases(desk, goal) and (rows := by_cases(desk, goal)):
        return rows
    if goal.relation in ORDERS:
        return inequality(desk, goal)
    if goal.relation is Relation.UNEQUAL or goal == ops.full_column_rank(next(iter(goal.left.args), goal.left)):
        return by_a_rule(desk, goal)
    inferred = list(inferred_equations(desk, goal))
    if direct := next((known for known in inferred if known.statement == goal), None):
        return direct.rows
    return equation(desk.citing(*inferred), goal)


def _needs_cases(desk: Desk, goal: Statement) -> bool:
    kinds = {node.op for node in goal.walk()}
    if kinds & {ops.larger, ops.sign}:
        return True
    return ops.absolute in kinds and any(guide.has_cases for guide in islice(guides(desk, goal), 1))


def _other_sided(desk: Desk) -> Iterator[Known]:
    """AB = I gives BA = I, for square matrices."""
    for known in desk.equations:
        left, right = known.statement.sides
        scale, word = product_of(left)
        if right.op is Op.IDENTITY and len(word) == 2 and word[0].shape.is_square:
            turned = equal(times(*word[::-1], scale=scale), right)
            why = Why(("a one-sided inverse of a square matrix is two-sided; ", *known.cited))
            if all(other.statement != turned for other in desk.known):
                yield Known(turned, work=partial(desk.checked, (Row(turned, why),)))


def _solved(desk: Desk, goal: Statement) -> Iterator[Known]:
    """A name x = M⁻¹c solves Mx = c. M⁻¹ may have a name too."""
    names = (
        x for side in goal.sides for x in side.walk() if x.op is Op.NAMED and not x.args[1:] and x not in desk.shut
    )
    for name in dict.fromkeys(names):
        if (known := solving(desk, name)) and all(other.statement != known.statement for other in desk.known):
            yield known


def _gaussian(desk: Desk, goal: Statement) -> Rows | None:
    moments = build.expectation(goal.left), build.covariance(goal.left)
    mean, spread = (desk.work(equal(*pair)) for pair in zip(moments, goal.right.args, strict=True))
    return mean and spread and (*mean, *spread, Row(goal, Why.of("an affine function of Gaussians is Gaussian")))
