"""Which way a statement is worked."""

from itertools import islice

from derive import operators as ops
from derive.notation.names import DIFFERENTIAL
from derive.operators.pieces import pieces
from derive.prover.hypotheses import needs
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Link, Row, Rows, Why, defining, headed, rows_of
from derive.prover.working.methods import gaps
from derive.prover.working.methods.cases import by_cases
from derive.prover.working.methods.certificates import guides
from derive.prover.working.methods.chain_rule import as_fractions, has_functions, of_one_entry
from derive.prover.working.methods.differentials import derivative, of_a_differential, with_gradient
from derive.prover.working.methods.equations import equation
from derive.prover.working.methods.inequalities import inequality
from derive.prover.working.methods.lemmas import lemmas
from derive.prover.working.methods.moment_bounds import moment_bound
from derive.prover.working.methods.optima import best_point, best_value
from derive.prover.working.methods.rankings import same_optima
from derive.prover.working.methods.spectra import by_reformulation
from derive.prover.working.moves.chains import chain_between
from derive.rules.exponents import EXPONENTS
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import unfold
from derive.terms.optimum import is_optimiser, optimum_claim
from derive.terms.statement import ORDERS, equal


def worked(desk: Desk, goal: Statement) -> Rows | None:
    is_equation = goal.relation is Relation.EQUAL
    if goal == desk.goals[0] and gaps.compares_values(goal):
        return gaps.from_the_plane(desk, goal)
    if gaps.is_above_a_tangent(desk, goal):
        return gaps.by_taylor(desk, goal)
    if gaps.has_summands(desk, goal) and not desk.knowing(goal):
        return gaps.summand_by_summand(desk, goal)
    if rows := by_reformulation(desk, goal):
        return rows
    if is_equation and any(side.data == DIFFERENTIAL for side in goal.sides):
        return of_a_differential(desk, goal)
    if has_functions(goal) and not desk.knowing(goal) and any(not x.is_scalar for x in goal.walk()):
        return _with_functions(desk, goal)
    desk = desk.citing(*lemmas(desk, goal))
    if known := desk.knowing(goal):
        return desk.checked((Row(goal, known.restating, is_link=True),))
    if EXPONENTS.name in desk.rules and sum(node.op is ops.density for node in goal.walk()) > 2:
        return None  # written out, three densities fit on no line
    if claim := optimum_claim(goal):
        return best_point(desk, goal, *claim)
    if is_equation and all(map(is_optimiser, goal.sides)):
        return same_optima(desk, goal)
    if is_equation and goal.left.op is Op.OPTIMUM:
        return best_value(desk, goal)
    if goal.relation is Relation.DISTRIBUTED:
        return _gaussian(desk, goal)
    if is_equation and any(side.op is Op.DERIVATIVE for side in goal.sides) and (rows := derivative(desk, goal)):
        return rows
    is_a_symmetry = is_equation and goal.left == build.transpose(goal.right)
    if is_a_symmetry and goal.right.op is Op.NAMED and (rows := _symmetry(desk, goal.right)):
        return rows
    if not desk.is_a_case and _needs_cases(desk, goal) and (rows := by_cases(desk, goal)):
        return rows
    if goal.relation in ORDERS:
        return moment_bound(desk, goal) or inequality(desk, goal)
    if not is_equation or (goal.left.op is ops.rank and goal == ops.full_column_rank(*goal.left.args)):
        return _by_one_rule(desk, goal)
    if links := as_fractions(desk, *goal.sides):
        return desk.checked(rows_of(links))
    return equation(desk, goal)


def _with_functions(desk: Desk, goal: Statement) -> Rows | None:
    """Of arrays. An identity between functions of their entries is worked for one entry."""
    left, right = map(of_one_entry, goal.sides)
    if left and right and not goal.left.is_scalar and goal.relation is Relation.EQUAL:
        entry = equal(left, right)
        rows, last = desk.assuming(needs(entry)).work(entry), desk.checked((Row(goal, Why.of("entry by entry")),))
        return rows and last and (*headed(("Take one entry, written with the letter of its array.",), rows), *last)
    if goal.relation is not Relation.EQUAL:
        return None if any(x.op is Op.DERIVATIVE for x in goal.walk()) else inequality(desk, goal)
    if any(side.op is Op.DERIVATIVE for side in goal.sides):
        return derivative(with_gradient(desk, goal), goal)
    return equation(desk.citing(*lemmas(desk, goal)), goal)


def _symmetry(desk: Desk, name: Term) -> Rows | None:
    """Bookkeeping takes it for granted, so the name is opened here."""
    meaning, why = name.args[0], defining([name])
    if (chain := chain_between(desk, build.transpose(meaning), meaning)) is None:
        return None
    return desk.checked(rows_of([Link(build.transpose(name)), chain[0]._replace(why=why), *chain[1:], Link(name, why)]))


def _needs_cases(desk: Desk, goal: Statement) -> bool:
    kinds = {node.op for node in goal.walk()}
    if kinds & {ops.larger, ops.sign, pieces}:
        return True
    return ops.absolute in kinds and any(guide.has_cases for guide in islice(guides(desk, goal), 1))


def _by_one_rule(desk: Desk, goal: Statement) -> Rows | None:
    """That something is not zero, or has independent columns."""
    if goal.left.op is ops.rank and unfold(goal.left.args[0]).op is ops.inverse:
        return desk.checked((Row(goal, Why.of("an inverse is invertible")),))
    whys = (Why(guide.by_rule(guide.last) or ("by arithmetic",)) for guide in guides(desk, goal))
    return next(filter(None, (desk.checked((Row(goal, why),)) for why in whys)), None)


def _gaussian(desk: Desk, goal: Statement) -> Rows | None:
    moments = build.expectation(goal.left), build.covariance(goal.left)
    mean, spread = (desk.work(equal(*pair)) for pair in zip(moments, goal.right.args, strict=True))
    return mean and spread and (*mean, *spread, Row(goal, Why.of("an affine function of Gaussians is Gaussian")))
