"""An array that is made with exp, as a formula in numbers: log σ(Xw) and 1 − σ(Xw) can then be made stable."""

from collections.abc import Sequence

from derive import operators as ops
from derive.terms import SCALAR, Op, Term, build
from derive.terms.binding import substitute, transform
from derive.terms.entrywise import each, entry_at, typical_entry


def with_entries_in_view(term: Term) -> Term:
    if term.op is ops.log:
        return transform(term, _picked)
    is_complement = term.op is Op.ADD and any(part.op is Op.ONES for part in term.args)
    return each(_picked, term) if is_complement and _has_exponential(term) else term


def _has_exponential(term: Term) -> bool:
    return any(part.op is ops.exp for part in term.walk())


def _picked(node: Term) -> Term:
    if node.op is not Op.ENTRY or not _has_exponential(node):
        return node
    vector, index = node.args
    return _entry(vector.args[0], [vector.args[1], index]) if vector.op is Op.ROW else _entry(vector, [index])


def _entry(array: Term, indices: Sequence[Term]) -> Term:
    if array.is_scalar or array.op is Op.ONES:
        return array if array.is_scalar else build.number(1)
    if found := typical_entry(array):
        return substitute(found[0], dict(zip(found[1], indices, strict=True)))
    if array.op is Op.NAMED and _has_exponential(array):
        return _entry(array.args[0], indices)
    is_scaled = array.op in (Op.NEG, Op.MUL, Op.DIV) and sum(not part.is_scalar for part in array.args) == 1
    if not (is_scaled or array.op in (Op.ADD, ops.hadamard)):
        return entry_at(array, indices)
    return Term(Op.MUL if array.op is ops.hadamard else array.op, tuple(_entry(x, indices) for x in array.args), SCALAR)
