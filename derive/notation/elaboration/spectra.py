"""Eigenvalues, singular values and condition numbers: which of them a subscript picks."""

import re
from dataclasses import replace
from itertools import pairwise

from derive import operators as ops
from derive.notation.choices import Amendment
from derive.notation.elaboration import constants, indices
from derive.notation.elaboration.labels import selectors
from derive.notation.elaboration.reader import Reader, is_matrix
from derive.notation.syntax import Kind, Node, links, symbol_name, unbracketed
from derive.operators.eigenvalues import eigenvalues, largest_eigenvalue, smallest_eigenvalue
from derive.operators.singular_values import (
    condition_number,
    gram,
    largest_singular_value,
    singular_values,
    smallest_singular_value,
)
from derive.terms import SCALAR, InputError, Op, Term, build

_EXTREMES = ("max", "min")
# λ₁(A) ≤ λ₂(A)
_RISING = re.compile(r"(\\?\w+)_\{?1\}?\([^<=≤]*\) *(?:\\leq?|[<≤]=?) *(?:\1_\{?[2-9a-z]\}?\(|\\.?dots|…|\.\.)")
_TALL, _WIDE = ("full column rank", "orthonormal columns"), ("full row rank",)


def is_spectral(node: Node) -> bool:
    return node.kind is Kind.FUNCTION and node.data in ("eigvals", "svdvals", "cond") and bool(node.over)


def spectral(reader: Reader, node: Node) -> Term:
    """λ_max(A), σ_min(X) or κ(A)."""
    return _picked(reader, node, node, node.over)


def subscript(reader: Reader, node: Node) -> Term:
    """λᵢ(A) or σ₁(X), or else any other subscript on a bracket."""
    is_listed = is_spectral(node.args[0]) and node.args[0].over not in _EXTREMES and node.args[0].data != "cond"
    return _picked(reader, node, node.args[0], node.data) if is_listed else indices.subscript(reader, node)


def _picked(reader: Reader, node: Node, call: Node, label: str) -> Term:
    matrix, head = constants.operand(reader, call.args[0]), call.text.partition("(")[0].removesuffix("\\left").strip()
    may_multiply = label not in _EXTREMES or unbracketed(call.args[0]).kind is Kind.ADD
    if may_multiply and reader.excuse(node, f"{head} is a number that multiplies the bracket", "write \\cdot"):
        return matrix
    if not is_matrix(matrix):
        raise InputError(f"{head} takes a matrix, and this is {matrix.shape}; for a product write \\cdot")
    letter, noun = ("lambda", "eigenvalues") if call.data == "eigvals" else ("sigma", "singular values")
    is_taken = may_multiply and call.data != "cond" and _is_taken(reader, letter, label)
    is_spelled = head.lstrip("\\").startswith(call.data)
    if is_taken or (not is_spelled and _looks_like_a_factor(reader, node, "max" if call.data == "cond" else label)):
        spelled = "cond(A)" if call.data == "cond" else f"{call.data}(A)_i for one of the {noun}"
        reader.gap(
            f"Is {head} a number here? Write \\cdot for a product, or {spelled}.", node.span, spoils_proofs=is_taken
        )
    if call.data == "cond":
        return condition_number(matrix)
    if label not in _EXTREMES and any(each.span and _RISING.search(each.span.text) for each in reader.survey.given):
        raise InputError(f"{noun} are counted from the largest here; for the smallest write the subscript min")
    if call.data != "eigvals":
        reader.note("" if label in _EXTREMES else f"{noun} are counted from the largest")
        return _singular_value(reader, node, matrix, label)
    falling = Amendment("eigenvalues are counted from the largest", "write the subscript max or min", "convention")
    rising = Amendment("they are counted from the smallest", "write the subscript min or max")
    if label not in _EXTREMES and reader.doubt("order of eigenvalues", node.span, (False, falling), (True, rising)):
        return build.neg(_eigenvalue(reader, node, build.neg(reader.square(matrix)), label))
    return _eigenvalue(reader, node, reader.square(matrix), label)


def _is_taken(reader: Reader, letter: str, label: str) -> bool:
    """Whether λᵢ is also a symbol or an entry of a declared vector, or λ₁ may weigh a penalty."""
    survey = reader.survey
    is_an_entry = label not in _EXTREMES and not survey.shapes.get(letter, SCALAR).is_scalar
    return is_an_entry or f"{letter}_{label}" in survey.written or (survey.is_objective and label.isdigit())


def _looks_like_a_factor(reader: Reader, node: Node, label: str) -> bool:
    """A product needs the bracket of λ₁(I − P), and one goes on in κ(AB)x. A λ₁(A) elsewhere shows what is meant."""
    nodes = reader.survey.nodes
    kinds = {unbracketed(each.args[0]).kind for each in nodes if is_spectral(each)}
    pairs = (pair for each in nodes if each.kind is Kind.PRODUCT for pair in pairwise(each.args))
    goes_on = any(left is node and symbol_name(right) not in (None, "", "I") for left, right in pairs)
    return kinds <= {Kind.ADD, Kind.PRODUCT} if goes_on else kinds == {Kind.ADD} and label not in _EXTREMES


def _eigenvalue(reader: Reader, node: Node, matrix: Term, label: str) -> Term:
    if label in ("max", "1"):
        return largest_eigenvalue(matrix)
    if label in ("min", str(matrix.shape.rows)) or _may_be_the_order(reader, label):
        return smallest_eigenvalue(matrix)
    return _entry(reader, node, eigenvalues(matrix))


def _singular_value(reader: Reader, node: Node, matrix: Term, label: str) -> Term:
    rows, cols = map(str, matrix.shape)
    if label in ("max", "1"):
        return largest_singular_value(matrix)
    if label == "min" or label == rows == cols or _may_be_the_order(reader, label):
        return _smallest(reader, node, matrix)
    if label in (rows, cols):  # it is 0 if the other size is the smaller
        return ops.sqrt(smallest_eigenvalue(gram(matrix if label == cols else build.transpose(matrix))))
    return _entry(reader, node, singular_values(_upright(reader, node, matrix)))


def _may_be_the_order(reader: Reader, label: str) -> bool:
    """In a draft, the sizes that were not written have no names yet."""
    return reader.is_draft and label in ("m", "n", "p", "d") and label not in reader.bound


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
    sums = (each for each in reader.survey.nodes if each.kind in (Kind.SUM, Kind.PROD) and each.data == node.data)
    limits = {limit.text.strip("{}") for each in sums if node in each.walk() for limit in each.args[1:2]}
    if limits & {*map(str, matrix.shape)}:
        return matrix if str(matrix.shape.cols) in limits else turned
    node = node.args[0]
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


def _entry(reader: Reader, node: Node, values: Term) -> Term:
    if not (node.data in {*reader.survey.indices, *reader.bound} or selectors(reader.survey, node.data, 1)):
        moves = "use max, min, an index i, a number or a declared size as the subscript"
        raise InputError(f"it is unclear which one {node.text} is; {moves}")
    return indices.subscript(reader, replace(node, args=(Node(Kind.TERM, data=values),)))
