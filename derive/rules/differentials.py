"""Derivatives, from the differential of each operation. Whatever is written is taken to exist at the point."""

from collections.abc import Callable
from functools import cache

from derive import operators as ops
from derive.operators.conditions import between_powers
from derive.operators.pieces import pieces
from derive.operators.record import Differential
from derive.terms import Op, Relation, Statement, Term
from derive.terms import build as b
from derive.terms.binding import free_symbols, fresh, substitute
from derive.terms.entrywise import as_applied
from derive.terms.existence import constant_value
from derive.terms.linearity import linear_in
from derive.terms.statement import equal
from derive.terms.term import Unknown


class NotDifferentiable(Exception):
    """No rule gives this differential."""


def differential(term: Term, variable: Term, change: Term, needs: list[Statement]) -> Term:
    """The part of f(variable + change) that is linear in the change. Adds to `needs` what makes f smooth there."""

    if any(node.op in (Op.EXPECTATION, Op.COVARIANCE) for node in term.walk()):
        raise NotDifferentiable  # a moment may depend on the variable through a distribution

    @cache
    def of(node: Term) -> Term:
        if variable not in free_symbols(node):
            return b.zero(node.shape)
        if node.op is Op.SUM and node.args[1] in free_symbols(change):  # the sum must not capture the direction
            index = fresh(node.args[1], [node, change])
            node = b.summation(substitute(node.args[0], {node.args[1]: index}), index)
        return change if node == variable else one_level(node, d, lambda part: variable in free_symbols(part))

    def d(term: Term, where: Statement | None = None, unless: Term | None = None) -> Term:
        needs.extend([where] if where else [])
        if unless is None:
            return of(term)
        slope = differential(term, variable, change, inner := list[Statement]())
        needs.extend(_waived(need, unless) for need in inner)
        return slope

    return d(term)


def _waived(need: Statement, excess: Term) -> Statement:
    """A statement that is true where the excess is positive, and elsewhere says what the need does."""
    if not need.left.is_scalar:
        return need
    is_strict = need.relation not in (Relation.EQUAL, Relation.AT_LEAST, Relation.AT_MOST)
    true = b.add(need.right, b.number(0 if not is_strict else -1 if need.relation is Relation.LESS else 1))
    return Statement(pieces(excess, true, need.left), need.relation, need.right)


def one_level(term: Term, d: Differential, varies: Callable[[Term], bool]) -> Term:
    """The differential of a node, from those of its parts."""
    args, moving = term.args, [k for k, arg in enumerate(term.args) if varies(arg)]
    if term.op in (Op.ADD, Op.BLOCK):
        return term.with_args(*map(d, args))
    match term:  # The differential of a matrix's kth power has no formula without a sum, but these have.
        case Term(ops.trace, [Term(ops.power, [f, Term(Op.SIZE, _, k)])]) if k.is_positive:
            return b.mul(b.size(k), ops.trace(b.mul(ops.power(f, b.size(k - 1)), d(f))))
        case Term(ops.det, [Term(ops.power, [f, Term(Op.SIZE) as k])]):
            return d(ops.power(ops.det(f), k))
        case Term(ops.log, [Term(ops.det, [Term(ops.power, [f, Term(Op.SIZE) as k])])]) if k.data.is_positive:
            return b.mul(k, ops.trace(b.mul(ops.inverse(f), d(f))))
        case Term(ops.power, [f, Term(Op.SIZE, _, k)]) if k.is_positive and not f.is_scalar:
            return between_powers(f, d(f), f, k)
    if set(moving) <= set(linear_in(term)):
        return b.add(*(term.with_args(*args[:k], d(args[k]), *args[k + 1 :]) for k in moving))
    if term.op is Op.APPLIED:
        return b.add(*(_of_an_argument(term, k, d(args[k])) for k in moving))
    if term.op is pieces:
        return _of_pieces(d, *args)
    # These compositions are smooth where their inner parts need not be.
    match term:
        case Term(ops.log, [Term(ops.det, [f]) | Term(ops.absolute, [Term(ops.det, [f])])]):
            return ops.trace(b.mul(ops.inverse(f), d(f)))
        case Term(ops.log, [Term(ops.exp, [f])]):
            return d(f)
        case Term(ops.log, [Term(ops.absolute, [f])]):
            return b.div(d(f), f)
        case Term(ops.det, [Term(Op.MUL, factors) as f]) if all(factor.shape == f.shape for factor in factors):
            return d(b.mul(*map(ops.det, factors)))
        case Term(ops.power, [Term(ops.norm, [f]), k]) if constant_value(k) == 2 and (
            inner := _inside_positive_part(f)
        ):
            return b.mul(b.number(2), ops.trace(b.mul(b.transpose(f), d(inner))))
        case Term(ops.power, [f, k]) if (
            (constant_value(k) or 0) > 1 and f.is_scalar and (inner := _inside_positive_part(f))
        ):
            return b.mul(k, ops.power(f, (constant_value(k) or 0) - 1), d(inner))
        case Term(ops.power, [Term(ops.norm | ops.absolute, [f]), k]) if constant_value(k) == 2:
            return b.mul(b.number(2), ops.trace(b.mul(b.transpose(f), d(f))))
        case Term(ops.power, [Term(ops.norm | ops.absolute, [f]) as length, k]) if (constant_value(k) or 0) > 2:
            return b.mul(k, ops.power(length, (constant_value(k) or 0) - 2), ops.trace(b.mul(b.transpose(f), d(f))))
        case Term(Op.DIV, [f, g]):
            return d(b.mul(ops.inverse(g), f))
        case Term(ops.Operator(differential=rule)) if rule and (found := rule(d, *args)):
            return found
        case Term(ops.Operator() as operator) if meaning := operator.means(*args):
            return d(meaning)
    raise NotDifferentiable


def _of_an_argument(call: Term, place: int, change: Term) -> Term:
    """An undefined function gains a direction from a change of its point, and is linear in those that it has."""
    name, by = call.data
    if place >= len(call.args) - len(by):
        return call.with_args(*call.args[:place], change, *call.args[place + 1 :])
    return Term(Op.APPLIED, (*call.args, change), call.shape, Unknown(name, (*by, place)))


def _inside_positive_part(term: Term) -> Term | None:
    """u, for max(u, 0) of a number or of each entry."""
    node = as_applied(term) or term
    others = [arg for arg in node.args if arg != b.number(0)] if node.op is ops.larger else []
    return others[0] if len(others) == 1 else None


def _of_pieces(d: Differential, c: Term, first: Term, second: Term) -> Term:
    """Piece by piece. Where a continuous c is 0, the two must agree in value and in slope."""
    if any(node.op in (ops.sign, ops.rank, ops.pinv, pieces, Op.OPTIMUM) for node in c.walk()):
        raise NotDifferentiable
    slopes = d(first, unless=b.neg(c)), d(second, unless=c)
    for one, other in ((first, second), slopes):
        d(b.number(0), where=equal(pieces(ops.absolute(c), other, one), other))
    return pieces(c, *slopes)


def derivative(term: Term, needs: list[Statement]) -> Term:
    """A derivative is the sum of the differentials along the unit vectors, each put in its place."""
    function, variable, point = term.args
    i, j = (fresh(b.unit(name, size), [term]) for name, size in zip("ij", variable.shape, strict=True))
    is_matrix = not j.is_scalar
    change = b.mul(i, b.transpose(j)) if is_matrix else b.number(1) if i.is_scalar else i
    inner: list[Statement] = []
    slope = differential(function, variable, change, inner)
    if not variable.is_scalar:
        place = change if function.is_scalar else b.transpose(term.data(change) if term.data else change)
        slope = b.summation(b.mul(slope, place), i)
    needs.extend(need.map(lambda side: substitute(side, {variable: point})) for need in inner)
    return substitute(b.summation(slope, j) if is_matrix else slope, {variable: point})
