"""Induction on an exponent, and a product over an index as a determinant."""

from derive import operators as ops
from derive.rules.expansions import Expansion, expansion
from derive.rules.moments import MOMENTS
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import ONE, Op, Size, Statement, Term
from derive.terms import build as b
from derive.terms.binding import size_names, transform
from derive.terms.existence import indices_in

_NOT_VALUES = (Op.DERIVATIVE, Op.OPTIMUM, Op.NORMAL, Op.TUPLE, *MOMENTS)


def exponent_in(statement: Statement) -> str | None:
    """The first size that stands in an exponent. One that is no size of a matrix comes before one that is."""
    names = size_names(node.args[1] for node in statement.walk() if node.op is ops.power)
    lengths = {name for node in statement.walk() for size in node.shape for name in size.names}
    return min(names, key=lengths.__contains__, default=None)


def _induction(sequent: Sequent) -> list[Sequent] | None:
    """The goal, with any whole number j ≥ 1 wherever it has k as a number. Shapes and hypotheses keep their k."""
    goal, k = sequent.goal, exponent_in(sequent.goal)
    if k is None or indices_in(goal) or any(node.op in _NOT_VALUES for node in goal.walk()):
        return None
    taken, j = size_names(side for each in (goal, *sequent.hypotheses) for side in each.sides), k
    while j in taken:
        j += "′"

    def at(value: Size) -> Statement:
        def put(node: Term) -> Term:
            return b.size(node.data.replace({k: value})) if node.op is Op.SIZE else node

        return goal.map(lambda side: transform(side, put))

    return [sequent.aimed_at(at(ONE)), sequent.aimed_at(at(Size.of(j) + 1)).assuming([at(Size.of(j))])]


def _as_a_determinant(term: Term, _: Expansion) -> Term:
    factor, index = term.args
    return ops.det(ops.diag(b.summation(b.mul(factor, index), index)))


INDUCTION = Reformulation(
    "induction", _induction, "Induction on the exponent: it holds at 1, and passes from k to k + 1."
)
DIAGONAL_PRODUCT = expansion(
    "diagonal-product", (Op.PRODUCT,), _as_a_determinant, "A product is the determinant of the diagonal of its factors."
)
