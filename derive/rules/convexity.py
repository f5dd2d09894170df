"""Rules for the inequalities of convex functions: a function that curves upward lies above its tangents."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from derive import operators as ops
from derive.operators.pieces import pieces
from derive.rules.differentials import NotDifferentiable, derivative
from derive.rules.moments import UnknownMoment, degree
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import ONE, Op, Relation, Statement, Term
from derive.terms import build as b
from derive.terms.binding import bound_by, free_symbols, fresh, operations, substitute
from derive.terms.chance import MOMENTS
from derive.terms.existence import conditions, indices_in, mentions
from derive.terms.statement import ORDERS, equal, nonzero, positive

# Beneath these a symbol may be bound, or random, so a part does not keep its meaning when it is replaced.
_OPAQUE = frozenset({Op.OPTIMUM, Op.INTEGRAL, Op.NORMAL, Op.DEPENDENCE, *MOMENTS})
_KINKS = (ops.absolute, ops.larger, ops.sign, pieces)


def _sides(sequent: Sequent) -> list[Term]:
    return [side for statement in (sequent.goal, *sequent.hypotheses) for side in statement.sides]


def _is_plain(statement: Statement) -> bool:
    return _OPAQUE.isdisjoint(node.op for node in statement.walk())


def _replaced(term: Term, values: dict[Term, Term]) -> Term:
    """With a value for each of these parts, wherever the part's own symbols are free."""
    if term in values or not term.args:
        return values.get(term, term)
    inner = {part: value for part, value in values.items() if {*bound_by(term)}.isdisjoint(free_symbols(part))}
    return term.with_args(*(_replaced(argument, inner) for argument in term.args))


def _wholes(term: Term) -> Iterator[Term]:
    """The outermost sums and names that have no free index. Of the values of functions, only those that hold a sum."""
    is_whole = term.op is Op.SUM or (term.op is Op.NAMED and (len(term.args) == 1 or Op.SUM in operations(term)))
    if is_whole and all(each.op is Op.SYMBOL for each in free_symbols(term)):
        yield term
    else:
        yield from (whole for argument in term.args for whole in _wholes(argument))


def _generalise(sequent: Sequent) -> list[Sequent] | None:
    """What holds for any value of a symbol holds for the value of a name, or of a sum."""
    taken, symbols = _sides(sequent), {}
    for whole in dict.fromkeys(whole for side in _sides(sequent) for whole in _wholes(side)):
        symbols[whole] = fresh(b.symbol(whole.data or "s", *whole.shape), taken)
        taken.append(symbols[whole])
    if not symbols or not _is_plain(sequent.goal):
        return None
    put = partial(_replaced, values=symbols)
    goal = sequent.goal.map(put)
    idle = {ops.exp, ops.log, *_KINKS} - {node.op for node in goal.walk()}  # They would only slow the search.
    changed = ((each.map(put), origins) for each, origins in sequent.hypotheses.items() if _is_plain(each))
    hypotheses = {each: origins for each, origins in changed if idle.isdisjoint(node.op for node in each.walk())}
    return [Sequent(goal, hypotheses, sequent.used)]


def _each_summand(sequent: Sequent) -> list[Sequent] | None:
    goal = sequent.goal
    if (
        goal.relation not in (Relation.AT_LEAST, Relation.EQUAL)
        or goal.right != b.number(0)
        or goal in sequent.hypotheses
    ):
        return None
    match goal.left:
        case Term(Op.SUM, [summand, _]):
            parts = [summand]
        case Term(Op.ADD, summands) if all(each.op is not Op.NEG for each in summands):
            parts = list(summands)
        case Term(Op.MUL, [*weights, Term(Op.ADD) as last]) if last.is_scalar and goal.relation is Relation.AT_LEAST:
            parts = [b.mul(*weights), last]
        case _:
            return None
    return [sequent.aimed_at(replace(goal, left=part)) for part in parts]


def _chord(term: Term) -> tuple[Term, Term] | None:
    """s and t, if the last summand is a slope times s − t."""
    match term:
        case Term(Op.ADD | Op.NEG, [*_, last]):
            return _chord(last)
        case Term(Op.MUL, [*_, Term(Op.ADD, [end, Term(Op.NEG, [start])])]) if end.shape.cols == ONE:
            return end, start
    return None


def _has_degree(term: Term, x: Term, most: int) -> bool:
    try:
        return term.is_scalar and degree(term, {x}) <= most
    except UnknownMoment:
        return False


def _tangent(sequent: Sequent) -> list[Sequent] | None:
    """Taylor's theorem: if g and g′ vanish at t, then g(s) = ½(s − t)ᵀg″(x)(s − t) at some x between t and s.

    An affine inequality that holds at both ends holds at x. Whatever else g needs must follow from those.
    """
    goal = sequent.goal.oriented()
    if goal.relation not in ORDERS or not goal.left.is_scalar or not _is_plain(goal):
        return None
    if not (ends := _chord(goal.right) or _chord(goal.left)):
        return None
    end, start = ends
    x = fresh(b.symbol("x", *end.shape), _sides(sequent))
    gap = _replaced(b.sub(*goal.sides), {end: x})
    if _has_degree(gap, x, 2) or any(node.op in _KINKS and x in free_symbols(node) for node in gap.walk()):
        return None  # algebra, or cases, do better
    needs = conditions(gap)
    try:
        slope = derivative(b.derivative(gap, x), needs)
        curvature = derivative(b.derivative(slope, x), needs)
    except NotDifferentiable:
        return None
    needs = [need for need in dict.fromkeys(needs) if mentions(need, x)]
    # A divisor that is affine must not cross 0 on the way.
    needs = [
        positive(b.sub(*n.sides)) if n.relation is Relation.UNEQUAL and _has_degree(n.left, x, 1) else n for n in needs
    ]
    bounds = [need for need in needs if need.relation in ORDERS and all(_has_degree(side, x, 1) for side in need.sides)]
    if {*indices_in(*bounds)} & {*free_symbols(b.sub(end, start))}:
        return None  # x belongs to one value of the index, and a hypothesis would be taken at each
    at_ends = [bound.map(partial(substitute, values={x: point})) for bound in bounds for point in ends]
    touches = [equal(substitute(part, {x: start}), b.zero(part.shape)) for part in (gap, slope)]
    touches += [nonzero(b.sub(end, start))] if goal.relation is Relation.GREATER else []
    upward = Statement(curvature, goal.relation, b.zero(curvature.shape))
    between = [*(need for need in needs if need not in bounds), upward]
    return [*map(sequent.aimed_at, [*at_ends, *touches]), *map(sequent.assuming(bounds).aimed_at, between)]


GENERALISE = Reformulation("generalise", _generalise, "It holds whatever the names and the sums stand for.")
EACH_SUMMAND = Reformulation("each-summand", _each_summand, "It holds of each summand.")
TANGENT = Reformulation("tangent", _tangent, "By Taylor's theorem, what curves upward lies above its tangents.")
