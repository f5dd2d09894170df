"""Entry i of Dv is dᵢvᵢ, for any formula D in diagonal matrices."""

from collections.abc import Iterator

from derive import operators as ops
from derive.prover.working.bookkeeping.forms import everywhere, product_of, tidied, times
from derive.prover.working.lines import Why
from derive.prover.working.moves.sites import Move
from derive.terms import Op, Term, build


def diagonal_entries(term: Term) -> Iterator[Move]:
    if (after := everywhere(term, _entry)) != term:
        yield Move(term, after, Why.of("a diagonal matrix multiplies entry by entry"))


def _entry(node: Term) -> Term | None:
    if node.op is not Op.ENTRY:
        return None
    (scale, word), index = product_of(node.args[0]), node.args[1]
    first = _on_the_diagonal(word[0], index) if word[1:] else None
    if first is None:
        return None
    rest = build.row(build.mul(*word[1:]), index)
    return times(tidied(first), _entry(rest) or rest, scale=scale)


def _on_the_diagonal(term: Term, index: Term) -> Term | None:
    match term:
        case _ if term.is_scalar:
            return term
        case Term(Op.IDENTITY):
            return build.number(1)
        case Term(ops.diag, [vector]):
            return build.row(vector, index)
        case Term(Op.NAMED | Op.TRANSPOSE, [inner, *_]):
            return _on_the_diagonal(inner, index)
        case Term(Op.ADD | Op.NEG | Op.MUL | Op.DIV | ops.inverse | ops.power, args):
            entries = [entry for arg in args if (entry := _on_the_diagonal(arg, index))]
            return Term(term.op, tuple(entries), entries[0].shape) if len(entries) == len(args) else None
    return None
