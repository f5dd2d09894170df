"""Rules for the inequalities of convex functions: a function that curves upward lies above its tangents."""

from collections.abc import Iterator
from functools import partial

from derive import operators as ops
from derive.operators.pieces import pieces
from derive.rules.differentials import NotDifferentiable, derivative
from derive.rules.moments import UnknownMoment, degree
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import ONE, Op, Relation, Statement, Term
from derive.terms import build as b
from derive.terms.binding import bound_by, free_symbols, fresh, substitute
from derive.terms.chance import MOMENTS
from derive.terms.existence import conditions, indices_in, mentions
from derive.terms.statement import ORDERS, equal, nonnegative, nonzero, positive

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


def _outer_names(term: Term) -> Iterator[Term]:
    if term.op is Op.NAMED and len(term.args) == 1 and all(each.op is Op.SYMBOL for each in free_symbols(term)):
        yield term
    else:
        yield from (name for argument in term.args for name in _outer_names(argument))


def _generalise(sequent: Sequent) -> list[Sequent] | None:
    """What holds for any value of a symbol holds for the value of a name."""
    taken, symbols = _sides(sequent), {}
    for name in dict.fromkeys(name for side in sequent.goal.sides for name in _outer_names(side)):
        symbols[name] = fresh(b.symbol(name.data, *name.shape), taken)
        taken.append(symbols[name])
    if not symbols or not _is_plain(sequent.goal):
        return None
    put = partial(_replaced, values=symbols)
    hypotheses = {each.map(put): origins for each, origins in sequent.hypotheses.items() if _is_plain(each)}
    return [Sequent(sequent.goal.map(put), hypotheses, sequent.used)]


def _each_summand(sequent: Sequent) -> list[Sequent] | None:
    total = sequent.goal.left
    if not total.is_scalar or sequent.goal != nonnegative(total):
        return None
    if total.op is Op.ADD and all(part.op is not Op.NEG for part in total.args):
        return [sequent.aimed_at(nonnegative(part)) for part in total.args]
    return [sequent.aimed_at(nonnegative(total.args[0]))] if total.op is Op.SUM else None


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
    needs = [positive(b.sub(*n.sides)) if n.relation is Relation.UNEQUAL and _has_degree(n.left, x, 1) else n for n in needs]
    bounds = [need for need in needs if need.relation in ORDERS and all(_has_degree(side, x, 1) for side in need.sides)]
    if {*indices_in(*bounds)} & {*free_symbols(b.sub(end, start))}:
        return None  # x belongs to one value of the index, and a hypothesis would be taken at each
    at_ends = [bound.map(partial(substitute, values={x: point})) for bound in bounds for point in ends]
    touches = [equal(substitute(part, {x: start}), b.zero(part.shape)) for part in (gap, slope)]
    touches += [nonzero(b.sub(end, start))] if goal.relation is Relation.GREATER else []
    upward = Statement(curvature, goal.relation, b.zero(curvature.shape))
    between = [*(need for need in needs if need not in bounds), upward]
    return [*map(sequent.aimed_at, [*at_ends, *touches]), *map(sequent.assuming(bounds).aimed_at, between)]


GENERALISE = Reformulation("generalise", _generalise, "It holds whatever the names stand for.")
EACH_SUMMAND = Reformulation("each-summand", _each_summand, "No summand is negative.")
TANGENT = Reformulation("tangent", _tangent, "By Taylor's theorem, what curves upward lies above its tangents.")
