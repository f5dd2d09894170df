"""π and e, and the constants that take their size from context: I, 0 and 1."""

import re
from collections.abc import Sequence

from derive import operators as ops
from derive.notation.choices import Amendment, Note
from derive.notation.elaboration.evidence import Use
from derive.notation.elaboration.naming import SIZE_LETTERS
from derive.notation.elaboration.reader import Reader
from derive.notation.elaboration.sizes import label_sizes
from derive.notation.elaboration.survey import FILLED
from derive.notation.names import Name
from derive.notation.syntax import Kind, Node, symbol_name, unbracketed, unsigned
from derive.terms import ONE, InputError, Shape, Size, Term, build

# Two places, of which one is an index or a 1. No size is written so.
_ENTRY = re.compile(r"[1ij],?[a-z]|\d,?[ij]|[a-z],?[\dij]")


def constant(reader: Reader, node: Node) -> Term | None:
    name: Name = node.data
    survey = reader.survey
    if name.text in survey.shapes or name.text in reader.scope.symbols or survey.is_defined(name.text):
        return None
    if name.text == "pi" and _is_unclaimed(reader, "pi"):
        return build.PI
    if is_euler(reader, node) and (Use.EULER in survey.uses["e"] or _may_be_euler(reader, node)):
        return ops.exp(build.number(1))
    if name.letter == "I" and (name.text in survey.subjects or name.font == "cal"):
        return None
    if name.text == "Id":
        return _identity(reader, node, None)
    if name.letter not in FILLED or (name.marks and name.letter == "I"):
        return None
    if name.letter == "I" and name.labels and _ENTRY.fullmatch(name.labels[0]):
        raise InputError("the subscript of I must be its size; for an entry write δ_{ij}, or e_1^T e_j", node.span)
    may_be_entry = re.fullmatch(r"\w,?\w" if name.letter == "I" else "[ijk](,?[ijk])?", "".join(name.labels))
    if may_be_entry and reader.excuse(node, f"{node.text} is one entry", "write the number, or δ_{ij}"):
        return build.number(1)
    sizes = _written_sizes(reader, node) if len(name.labels) == 1 else None
    if name.marks or (name.labels and not sizes):
        raise InputError(f"the subscript of {name.letter} must be its size; declare this if it is another symbol")
    return _identity(reader, node, sizes) if name.letter == "I" else _filled(reader, node, sizes)


def _written_sizes(reader: Reader, node: Node) -> Sequence[Size] | None:
    """1_{np} is an n×p matrix, or else a vector of length np. I_{nn} is n×n, or else n²×n²."""
    apart, together = (label_sizes(node.data.labels[0], is_one=is_one) for is_one in (False, True))
    if not (apart and together) or apart == together:
        return apart
    if node.data.letter == "I" and apart[0] != apart[1]:
        return together if reader.survey.has_products or {*together[0].names} <= {*SIZE_LETTERS} else apart
    return reader.choose(("product", node), (apart, 0), (together, 1))


def is_euler(reader: Reader, node: Node) -> bool:
    if node.kind is not Kind.NAME or node.data.text != "e" or node.data.font == "bold":
        return False
    return _is_unclaimed(reader, "e")


def _is_unclaimed(reader: Reader, letter: str) -> bool:
    survey = reader.survey
    is_array = survey.uses[letter] & {Use.TRANSPOSED, *([Use.INDEXED] if letter == "pi" else [])}
    return not (survey.is_known(letter) or letter in survey.valued or is_array)


def _may_be_euler(reader: Reader, node: Node) -> bool:
    symbol = Amendment("e is a symbol", "declare its shape", "stated")
    return reader.doubt("e", node.span, (False, symbol), (True, Amendment("e is Euler's number", "write exp(1)")))


def _identity(reader: Reader, node: Node, sizes: Sequence[Size] | None) -> Term:
    if sizes and sizes[0] != sizes[-1]:
        raise InputError("an identity matrix is square")
    order = sizes[0] if sizes else reader.survey.identity
    if order is None:
        order = reader.size(("identity", node)) if reader.choose(node, (True, 0), (False, 4)) else ONE
        if order == ONE and reader.choices.get(node):
            reader.gap(
                "I fits only as a number. Declare it if it is a symbol, or write 1.", node.span, spoils_proofs=True
            )
    return build.number(1) if order == ONE else build.identity(order)


def _filled(reader: Reader, node: Node, sizes: Sequence[Size] | None) -> Term:
    """Zeros or ones: a vector, unless only a matrix fits."""
    is_zero = is_bare_zero(node) or (node.kind is Kind.NAME and node.data.letter == "0")
    if not is_zero and len(sizes or ()) < 2 and _is_identity_after_all(reader, node):
        return _identity(reader, node, sizes)
    if sizes:
        shape = Shape.of(*sizes)
    else:
        has_columns = reader.choose(("columns", node), (False, 0), (True, 2))
        if has_columns and not is_zero and node.kind is Kind.NAME:
            if node.data.font == "blackboard" and _is_blackboard_identity(reader, node):
                return build.identity(reader.size(("rows", node)))
            reader.notes.setdefault(Note(f"{node.text} is a matrix of ones", "matrix of ones"))
            reader.gap(f"Is {node.text} the identity? Write I for that, or 1_{{n \\times n}} for ones.", node.span)
        shape = Shape(reader.size(("rows", node)), reader.size(("columns", node)) if has_columns else ONE)
    if shape.is_scalar:
        return build.number(int(not is_zero))
    return build.zero(shape) if is_zero else build.ones(*shape)


def _is_blackboard_identity(reader: Reader, node: Node) -> bool:
    """Where a matrix is needed, 𝟙 is the identity; but beside ⊙ it is all ones, as in the mask 𝟙 − M."""
    identity = True, Amendment(f"{node.text} is the identity", "write I", "convention")
    ones = False, Amendment(f"{node.text} is a matrix of ones", "write 1_{m \\times n}", "convention")
    return reader.doubt(("sign", "𝟙"), node.span, *([ones, identity] if reader.survey.has_entrywise else [identity]))


def _is_identity_after_all(reader: Reader, node: Node) -> bool:
    """Physics writes 𝟙ₙ for the identity, and beside ⊗ any 1."""
    is_blackboard = node.kind is Kind.NAME and node.data.font == "blackboard"
    if not (reader.survey.has_products or (is_blackboard and node.data.labels)):
        return False
    ones = Amendment(f"{node.text} is a vector of ones", "write \\mathbf{1}", "stated")
    identity = Amendment(f"{node.text} is the identity", "write I", "convention" if is_blackboard else "guess")
    return reader.doubt(("sign", "1"), node.span, (False, ones), (True, identity), reshapes=is_blackboard)


def is_bare_zero(node: Node) -> bool:
    return node.is_number(0) or (node.kind is Kind.NAME and node.data.text == "0")


def _is_big_zero(reader: Reader, node: Node) -> bool:
    """An undeclared O is the zero matrix."""
    is_zero = reader.survey.name_of(node) == "O" and node.data.font != "cal" and not reader.survey.is_known("O")
    is_zero = is_zero and not any(symbol_name(clause.args[0]) == "O" for clause in reader.survey.given)
    reader.note("O is the zero matrix" if is_zero else "")
    return is_zero


def operand(reader: Reader, node: Node, *, is_summand: bool = False) -> Term:
    """A summand, a side or a block. There a zero has whatever shape is needed."""
    inner = unbracketed(unsigned(node))
    is_one = node.is_number(1) and not is_summand
    if is_one and (kind := reader.choose(node, ("", 0), ("column", 3), ("row", 4))):  # as in P1 = 1
        reader.note("a 1 beside a vector is a vector of ones")
        ones = reader.now(build.ones(reader.size(("rows", node))))
        return (ones if kind == "column" else build.transpose(ones)).at(node.span)
    is_zero = is_bare_zero(inner.args[0] if inner.kind is Kind.TRANSPOSE else inner)
    if not is_zero and (is_summand or not _is_big_zero(reader, inner)):
        return reader.term(node)
    shape = Shape(*(reader.size(("zero", node, axis), may_be_one=True) for axis in (0, 1)))
    return reader.now(build.zero(shape)).at(node.span)


def factor(reader: Reader, node: Node, *, likely_filled: bool) -> Term:
    """A factor. A plain 1 or 0 may be a vector, as in wᵀ1 and 1ᵀx."""
    if not (node.is_number(0) or (node.is_number(1) and likely_filled)):
        return reader.term(node)
    is_filled = reader.choose(node, *([(True, 0), (False, 3)] if node.data else [(False, 0), (True, 1)]))
    return _filled(reader, node, None).at(node.span) if is_filled else reader.term(node)
