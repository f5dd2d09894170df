"""Two products of Gaussian densities are equal if their quadratics are, and their normalising constants."""

from collections.abc import Iterator

from derive import operators as ops
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import Op, Relation, Term
from derive.terms import build as b
from derive.terms.chance import contains
from derive.terms.existence import constant_value
from derive.terms.statement import equal


def _logarithm(term: Term) -> Term | None:
    """Of a product or a quotient of exponentials."""
    if term.op is ops.exp or constant_value(term) == 1:
        return term.args[0] if term.op is ops.exp else b.number(0)
    if term.op not in (Op.MUL, Op.DIV) or len(parts := [*filter(None, map(_logarithm, term.args))]) < len(term.args):
        return None
    return b.add(*parts) if term.op is Op.MUL else b.sub(*parts)


def _summands(term: Term) -> Iterator[Term]:
    match term:
        case Term(Op.ADD, parts):
            yield from (summand for part in parts for summand in _summands(part))
        case Term(Op.NEG, [inner]):
            yield from map(b.neg, _summands(inner))
        case Term(Op.MUL, [factor, inner]) if constant_value(factor) is not None:
            yield from (b.mul(factor, summand) for summand in _summands(inner))
        case _:
            yield term


def _has(kind: Op | ops.Operator, *terms: Term) -> bool:
    return any(contains(term, (kind,)) for term in terms)


def _exponents(sequent: Sequent) -> list[Sequent] | None:
    goal = sequent.goal
    if goal.relation is not Relation.EQUAL or not goal.left.is_scalar or not _has(ops.det, *goal.sides):
        return None
    left, right = map(_logarithm, goal.sides)
    if not (left and right):
        if not _has(Op.BLOCK, *goal.sides) or _has(ops.exp, *goal.sides):
            return None
        left, right = goal.sides
    parts = [*_summands(b.sub(left, right))]
    groups = [[part for part in parts if _has(ops.log, part) == is_constant] for is_constant in (True, False)]
    if not all(groups) or any(_has(ops.log, *h.sides) for h in sequent.hypotheses if h.relation is Relation.EQUAL):
        return None
    return [sequent.aimed_at(equal(b.add(*group), b.number(0))) for group in groups]


EXPONENTS = Reformulation("exponents", _exponents, "Compare the normalising constants, and then the quadratics.")
