"""Two products of Gaussian densities are equal if their quadratics are, and their normalising constants."""

from collections.abc import Iterator
from typing import NamedTuple

from derive import operators as ops
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import Op, Relation, Statement, Term
from derive.terms import build as b
from derive.terms.chance import contains
from derive.terms.existence import constant_value
from derive.terms.statement import equal, positive


class _Factored(NamedTuple):
    """A term is its other factors times the exponential of the sum of the logarithms, if the bases are positive."""

    logarithms: list[Term]
    bases: list[Term]
    others: list[Term]


def _factored(term: Term) -> _Factored:
    match term:
        case Term(ops.exp, [exponent]):
            return _Factored([exponent], [], [])
        case Term(Op.MUL, factors) if not term.is_scalar or all(each.is_scalar for each in b.group_scalars(factors)):
            parts = [*map(_factored, b.group_scalars(factors))]
            return _Factored(*([each for part in parts for each in part[k]] for k in range(3)))
        case Term(Op.DIV, [above, below]) if not (under := _factored(below)).others:
            over = _factored(above)
            return _Factored([*over.logarithms, *map(b.neg, under.logarithms)], over.bases + under.bases, over.others)
        case Term(ops.power, [base, k]) if base.is_scalar and constant_value(k) not in range(-9, 10):
            return _Factored([b.mul(k, ops.log(base))], [base], [])
    return _Factored([], [], [] if constant_value(term) == 1 else [term])


def _summands(term: Term) -> Iterator[Term]:
    match term:
        case Term(Op.ADD, parts):
            yield from (summand for part in parts for summand in _summands(part))
        case Term(Op.NEG | Op.SUM, [inner, *index]):
            yield from (term.with_args(summand, *index) for summand in _summands(inner))
        case Term(Op.MUL, [factor, inner]) if constant_value(factor) is not None:
            yield from (b.mul(factor, summand) for summand in _summands(inner))
        case _:
            yield term


def _has(kind: Op | ops.Operator, *terms: Term) -> bool:
    return any(contains(term, (kind,)) for term in terms)


def may_apply(claim: Statement) -> bool:
    """Whether the claim may come to such a comparison, once its densities and integrals are written out."""
    kinds = {node.op for node in claim.walk()}
    return bool(kinds & {ops.density, Op.INTEGRAL} or (ops.det in kinds and kinds & {ops.exp, Op.BLOCK}))


def _exponents(sequent: Sequent) -> list[Sequent] | None:
    goal = sequent.goal
    if goal.relation is not Relation.EQUAL or not _has(ops.det, *goal.sides):
        return None
    left, right = map(_factored, goal.sides)
    if _has(ops.exp, *goal.sides):
        has_matrices = any(node.op is ops.det and not node.args[0].is_scalar for node in goal.walk())
        is_pure = not (left.others or right.others or left.bases or right.bases)
        if not (is_pure or (has_matrices and left.logarithms and right.logarithms)):
            return None
        difference = b.add(b.number(0), *left.logarithms, *map(b.neg, right.logarithms))
        goals = [*map(positive, dict.fromkeys(left.bases + right.bases))]
        goals += [equal(b.mul(b.number(1), *left.others), b.mul(b.number(1), *right.others))]
    elif goal.left.is_scalar and _has(Op.BLOCK, *goal.sides):
        difference, goals = b.sub(*goal.sides), []
    else:
        return None
    parts = [*_summands(difference)]
    groups = [[part for part in parts if _has(ops.log, part) == is_constant] for is_constant in (True, False)]
    if not all(groups) or any(_has(ops.log, *h.sides) for h in sequent.hypotheses if h.relation is Relation.EQUAL):
        return None
    return [sequent.aimed_at(each) for each in (*goals, *(equal(b.add(*group), b.number(0)) for group in groups))]


EXPONENTS = Reformulation("exponents", _exponents, "Compare the normalising constants, and then the quadratics.")
