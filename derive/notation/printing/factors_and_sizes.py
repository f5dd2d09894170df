"""What the printers need to know of a term: its signs, its factors, and which sizes its symbols tell."""

from itertools import pairwise

from derive import operators as ops
from derive.operators.conditions import conditions_in
from derive.operators.written import Bars, Function
from derive.terms import ONE, Op, Term, build

_SAME_SHAPE = (Op.ADD, Op.NEG, Op.DIV, Op.SUM, Op.EXPECTATION)


def _told(term: Term) -> tuple[bool, bool]:
    """Whether the rows, and the columns, can be told with no size written on an I, a 0 or a 1."""
    rows = cols = term.op not in (Op.IDENTITY, Op.ZERO, Op.ONES)
    if term.is_scalar:
        return True, True
    if term.op in _SAME_SHAPE:
        parts = [_told(part) for part in (term.args[:1] if term.op in (Op.DIV, Op.SUM) else term.args)]
        rows, cols = any(part[0] for part in parts), any(part[1] for part in parts)
    elif term.op is Op.TRANSPOSE:
        cols, rows = _told(term.args[0])
    elif isinstance(term.op, ops.Operator) and passes_on_sizes(term):
        pairs = (zip(shape, _told(arg), strict=True) for shape, arg in zip(term.op.takes, term.args, strict=True))
        told = {letter.name for pair in pairs for letter, is_told in pair if is_told}
        rows, cols = (letter in told for letter in term.op.gives)
    elif term.op is Op.MUL:
        long = _long(build.group_scalars(term.args))
        rows, cols = (_told(long[0])[0], _told(long[-1])[1]) if long else (False, False)
    return rows or term.shape.rows == ONE, cols or term.shape.cols == ONE


def passes_on_sizes(term: Term) -> bool:
    """Whether its operands stand in the open, and its shape tells theirs: A⁻¹ and A ⊙ B, but not tr(A) or A ⊗ B."""
    if not isinstance(term.op, ops.Operator) or isinstance(term.op.written, Function | Bars):
        return False
    return all(len(letters) == 1 for letters in term.op.gives)


def _long(factors: list[Term]) -> list[Term]:
    return [factor for factor in factors if not factor.is_scalar and factor.op is not Op.IDENTITY]


def tells_its_shape(*alike: Term) -> bool:
    return all(map(any, zip(*map(_told, alike), strict=True)))


def loses_a_size(factors: list[Term]) -> bool:
    """Whether two factors meet along a size that nothing tells, as in 1ᵀ1."""
    return any(not _told(left)[1] and not _told(right)[0] for left, right in pairwise(_long(factors)))


def without_minus(term: Term) -> Term | None:
    """The term without its leading minus sign, if it has one."""
    if term.op is Op.NEG:
        return term.args[0]
    if term.op is Op.NUMBER and term.data < 0:
        return build.number(-term.data)
    if term.op is Op.MUL and (first := without_minus(term.args[0])):
        rest = term.args[1:] if first == build.number(1) else (first, *term.args[1:])
        return term.with_args(*rest) if len(rest) > 1 else rest[0]
    return None


def factors_of(term: Term) -> list[Term]:
    """The factors of nested products. An inner product keeps its brackets among other vectors and matrices."""
    if term.op is not Op.MUL or ((found := conditions_in(term)) and found[0].left != found[0].right):
        return [term]
    is_alone = sum(not factor.is_scalar or factor.op is Op.MUL for factor in term.args) == 1
    factors = []
    for factor in term.args:
        inner = factors_of(factor)
        is_run = factor.is_scalar and not all(each.is_scalar for each in inner)
        factors += [factor] if (is_run and not is_alone) or without_minus(factor) else inner
    return factors
