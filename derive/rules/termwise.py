"""Two sums are equal if their terms are."""

from derive import operators as ops
from derive.operators.pieces import pieces
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import Op, Relation, Statement, Term
from derive.terms import build as b
from derive.terms.binding import fresh, substitute

_WITHOUT_MATRIX_FORM = (ops.exp, ops.log, ops.larger, pieces)


def transcendental_sum(statement: Statement) -> Term | None:
    """A sum of exponentials, logarithms or maxima in an equation. Such a sum has no matrix form to compare."""
    sums = (node for node in statement.walk() if node.op is Op.SUM and statement.relation is Relation.EQUAL)
    return next((total for total in sums if any(node.op in _WITHOUT_MATRIX_FORM for node in total.walk())), None)


def share(term: Term, index: Term) -> Term:
    """What sums to the term, over an index that does not occur in it. A part that is no sum is spread evenly."""

    def holds_sum(node: Term) -> bool:
        return any(part.op is Op.SUM for part in node.walk())

    match term:
        case Term(Op.SUM, [body, own]) if own.shape == index.shape:
            return substitute(body, {own: index})
        case Term(Op.ADD, parts):
            return term.with_args(*(share(part, index) for part in parts))
        case Term(Op.NEG | Op.TRANSPOSE | Op.DIV | Op.DERIVATIVE, [inner, *rest]):
            return term.with_args(share(inner, index), *rest)
        case Term(Op.MUL, factors) if holds_sum(term):
            k = next(k for k, factor in enumerate(factors) if holds_sum(factor))
            return term.with_args(*factors[:k], share(factors[k], index), *factors[k + 1 :])
    return b.div(term, b.size(index.shape.rows))


def _termwise(sequent: Sequent) -> list[Sequent] | None:
    total = transcendental_sum(sequent.goal)
    if total is None or any(node.op in (Op.TUPLE, Op.OPTIMUM) for node in sequent.goal.walk()):
        return None
    index = fresh(total.args[1], [side for each in (sequent.goal, *sequent.hypotheses) for side in each.sides])
    return [sequent.aimed_at(sequent.goal.map(lambda side: share(side, index)))]


TERMWISE = Reformulation("termwise", _termwise, "Compare the sums term by term.")
