"""The working of the claims that put a convex function above a plane: a sum of gaps, none of them negative."""

from collections.abc import Iterator
from functools import partial

from derive.prover.working.desk import Desk
from derive.prover.working.lines import Row, Rows, Why, because
from derive.rules.convexity import EACH_SUMMAND, TANGENT
from derive.rules.sequent import Sequent
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import operations, transform, unfold
from derive.terms.existence import symbols_in

_TAYLOR = Why.of("by Taylor's theorem, since the second derivative is not negative between the two points")


def is_above_a_tangent(desk: Desk, goal: Statement) -> bool:
    return TANGENT.name in desk.rules and TANGENT.apply(Sequent.of(goal.map(unfold), ())) is not None


def by_taylor(desk: Desk, goal: Statement) -> Rows | None:
    return desk.checked((Row(goal, _TAYLOR),))


def has_summands(desk: Desk, goal: Statement) -> bool:
    is_a_sign = EACH_SUMMAND.name in desk.rules and goal.relation is Relation.AT_LEAST
    return is_a_sign and goal == desk.goals[0] and Op.SUM in operations(goal.left)


def summand_by_summand(desk: Desk, goal: Statement) -> Rows | None:
    """The arrays that have names are taken for any arrays."""
    names = {node: build.symbol(node.data, *node.shape) for node in _shown(goal.left) if _is_a_name(node)}
    plain, rows = partial(transform, change=lambda node: names.get(node, node)), list[Row]()
    inner = desk.assuming([each.map(plain) for each in desk.hypotheses if each.map(plain) != each])
    for part in _summands(goal):
        if part == goal or not (found := inner.work(part.map(plain))):
            return None
        rows += found
    return (*rows, Row(goal, Why.of("add them up")))


def _summands(goal: Statement) -> Iterator[Statement]:
    if parts := EACH_SUMMAND.apply(Sequent.of(goal, ())):
        yield from (summand for part in parts for summand in _summands(part.goal))
    else:
        yield goal


def compares_values(goal: Statement) -> bool:
    """Whether it has a function that is a sum at two points, and names for arrays. Written out, it fits on no line."""
    has_names = any(_is_a_name(node) for side in goal.sides for node in _shown(side))
    return has_names and len(_values(goal)) > 1


def from_the_plane(desk: Desk, goal: Statement) -> Rows | None:
    """From an earlier equation between the same values, and what else is known of the symbols in that."""
    earlier = [known for known in desk.equations if _values(known.statement) == _values(goal)]
    symbols = {*symbols_in(*(known.statement for known in earlier))}
    zeros = [k for k in desk.equations if not k.number and symbols.issuperset(symbols_in(k.statement))]
    signs = [known for known in desk.known if known.number and goal.relation is not Relation.EQUAL]
    return desk.checked((Row(goal, Why(because((), [*earlier[:1], *zeros, *signs]))),)) if earlier else None


def _is_a_name(term: Term) -> bool:
    return term.op is Op.NAMED and not term.args[1:]


def _shown(term: Term) -> Iterator[Term]:
    yield term
    for argument in term.args[term.op is Op.NAMED :]:
        yield from _shown(argument)


def _values(statement: Statement) -> set[Term]:
    calls = (node for side in statement.sides for node in _shown(side) if node.op is Op.NAMED and node.args[1:])
    return {call for call in calls if Op.SUM in operations(call)}
