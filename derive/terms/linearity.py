"""In which of its arguments a node is linear. That gives its expansion, its differential and its degree."""

from collections.abc import Sequence

from derive.terms.term import Op, Tabled, Term

ADDITIVE = (Op.ADD, Op.BLOCK, Op.TUPLE)  # linear in all of their arguments together
_OF_THE_FIRST = (Op.NEG, Op.TRANSPOSE, Op.DIV, Op.ENTRY, Op.ROW, Op.SUM)


def linear_in(term: Term) -> Sequence[int]:
    """The positions in each of which it is linear, while the other arguments stay fixed."""
    if isinstance(term.op, Tabled):
        return term.op.linear_in
    return range(len(term.args) if term.op is Op.MUL else term.op in _OF_THE_FIRST)


def degree_from(term: Term, degrees: Sequence[int]) -> int | None:
    """The node's degree as a polynomial, from those of its arguments; None if linearity does not tell it."""
    if term.op in ADDITIVE:
        return max(degrees)
    return sum(degrees) if all(k in linear_in(term) for k, degree in enumerate(degrees) if degree) else None
