"""Eigenvalues, singular values and condition numbers: which of them a subscript picks."""

from dataclasses import replace

from derive import operators as ops
from derive.notation.choices import Amendment
from derive.notation.elaboration import constants, indices
from derive.notation.elaboration.reader import Reader, is_matrix
from derive.notation.printing.text import unicode
from derive.notation.syntax import Kind, Node, links, symbol_name
from derive.operators.eigenvalues import eigenvalues, largest_eigenvalue, smallest_eigenvalue
from derive.operators.singular_values import (
    condition_number,
    gram,
    largest_singular_value,
    singular_values,
    smallest_singular_value,
)
from derive.terms import InputError, Op, Term, build

_TALL, _WIDE = ("full column rank", "orthonormal columns"), ("full row rank",)


def is_spectral(node: Node) -> bool:
    return node.data in ("eigvals", "svdvals", "cond") and bool(node.over)


def spectral(reader: Reader, node: Node) -> Term:
    matrix, head = constants.operand(reader, node.args[0]), node.text.partition("(")[0].removesuffix("\\left")
    may_multiply = node.over not in ("max", "min")
    if may_multiply and reader.excuse(node, f"{head} is a number that multiplies the bracket", "write \\cdot"):
        return matrix
    if not is_matrix(matrix) and (may_multiply or not matrix.is_scalar):
        raise InputError(f"{head} takes a matrix, and this is {matrix.shape}; for a product write \\cdot")
    letter = {"eigvals": "lambda", "svdvals": "sigma"}.get(node.data, "")
    if may_multiply and (shape := reader.survey.shapes.get(letter)) and not shape.is_scalar:
        question = (
            f"Is {head} an entry of the vector that is declared? Write \\cdot for a product, or rename the vector."
        )
        reader.gap(question, node.span, spoils_proofs=True)
    if node.data == "cond":
        return condition_number(matrix)
    return _eigenvalue(reader, node, matrix) if node.data == "eigvals" else _singular_value(reader, node, matrix)


def _eigenvalue(reader: Reader, node: Node, matrix: Term) -> Term:
    matrix = reader.square(matrix)
    if node.over not in ("max", "min"):
        reader.note("eigenvalues are counted from the largest")
    if node.over in ("max", "1"):
        return largest_eigenvalue(matrix)
    if _is_index(reader, node.over):
        return _entry(reader, node, eigenvalues(matrix))
    if node.over in ("min", str(matrix.shape.rows)) or reader.is_draft:
        return smallest_eigenvalue(matrix)
    raise _unplaced(node, "λ", matrix)


def _singular_value(reader: Reader, node: Node, matrix: Term) -> Term:
    if node.over not in ("max", "min"):
        reader.note("singular values are counted from the largest")
    if node.over in ("max", "1"):
        return largest_singular_value(matrix)
    if _is_index(reader, node.over):
        return _entry(reader, node, singular_values(_upright(reader, node, matrix)))
    rows, cols = map(str, matrix.shape)
    if node.over == "min" or node.over == rows == cols or reader.is_draft:
        return _smallest(reader, node, matrix)
    if node.over in (rows, cols):  # it is 0 if the other size is the smaller
        return ops.sqrt(smallest_eigenvalue(gram(matrix if node.over == cols else build.transpose(matrix))))
    raise _unplaced(node, "σ", matrix)


def _smallest(reader: Reader, node: Node, matrix: Term) -> Term:
    """Some give a wide matrix a singular value for each column, so that its smallest is 0."""
    if matrix.shape.is_square:
        return smallest_singular_value(matrix)
    usual = Amendment("a matrix has as many singular values as its smaller size", "give which size is larger", "stated")
    padded = Amendment("it has one for each column, with zeros if it is wide", "write λ_min(X^T X)")
    options = (smallest_singular_value(matrix), usual), (ops.sqrt(smallest_eigenvalue(gram(matrix))), padded)
    return reader.doubt("smallest singular value", node.span, *options)


def _upright(reader: Reader, node: Node, matrix: Term) -> Term:
    """The matrix or its transpose, whichever has a column for each singular value."""
    turned = matrix.args[0] if matrix.op is Op.TRANSPOSE else build.transpose(matrix)
    if matrix.shape.is_square:
        return matrix
    sums = (each for each in reader.survey.nodes if each.kind in (Kind.SUM, Kind.PROD) and each.data == node.over)
    if any(len(each.args) > 1 and node in each.walk() for each in sums):
        return reader.choose(("upright", node), (matrix, 0), (turned, 0.1))
    if (is_tall := _is_said_to_be_tall(reader, node, matrix)) is not None:
        return matrix if is_tall else turned
    tall = Amendment(f"{node.args[0].text[1:-1]} has at least as many rows as columns", "give that, as in n ≥ p")
    wide = Amendment("it has no more rows than columns", "give that, as in n ≤ p", cost=0.5)
    key = ("upright", repr(node.args[0]))
    return reader.doubt(key, node.span, (matrix, tall), (turned, wide), reshapes=True)


def _is_said_to_be_tall(reader: Reader, node: Node, matrix: Term) -> bool | None:
    rows, cols = matrix.shape
    if not (rows - cols).names:
        return (rows - cols).constant >= 0
    for left, sign, right in (link for clause in reader.survey.given for link in links(clause)):
        if right.kind is Kind.PROPERTY and symbol_name(left) == symbol_name(node.args[0]):
            if {*right.data} & {*_TALL, *_WIDE}:
                return not {*right.data}.isdisjoint(_TALL)
        elif sign.text in ("<", "≤", ">", "≥") and {left.text, right.text} == {str(rows), str(cols)}:
            return (left.text == str(rows)) == (sign.text in (">", "≥"))
    return None


def _is_index(reader: Reader, label: str) -> bool:
    return label in reader.bound or (label in reader.survey.indices and label not in reader.sizes)


def _entry(reader: Reader, node: Node, values: Term) -> Term:
    return indices.subscript(reader, replace(node, args=(Node(Kind.TERM, data=values),), data=node.over))


def _unplaced(node: Node, letter: str, matrix: Term) -> InputError:
    shown = unicode(matrix)
    moves = f"write {letter}_max({shown}), {letter}_min({shown}), or {letter}_i({shown}) for any i"
    return InputError(f"{node.text} is outside the notation; {moves}, and declare the shape to count to its size")
