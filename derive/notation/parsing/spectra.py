"""λᵢ(A), σ_max(X) and κ(A). The same letters before a bracket may be numbers that multiply it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from derive.notation.names import Name
from derive.notation.syntax import Kind, Node, unbracketed, unscripted, unsigned

if TYPE_CHECKING:
    from derive.notation.parsing.expressions import Parser

WORDS = {"lambda": "eigvals", "sigma": "svdvals", "kappa": "cond"}
EXTREMES = ("max", "min")
_GIVE_MATRICES = ("diag", "adj", "Cov", "Var", "E", "inv", "pinv", "sqrt", "transpose", "kron", "hadamard")


def spectral(parser: Parser, head: Node) -> Node | None:
    """The function that a name and the bracket after it stand for. A power may stand between them: σᵢ²(X)."""
    base = head.args[0] if head.kind is Kind.POWER else head
    if base.kind is not Kind.NAME or not parser.sees("(") or not _may_be_spectral(parser, base.data):
        return None
    start, label = parser.place, "".join(base.data.labels)
    with parser.nested():
        argument = parser.group()
    is_defined = parser.sees(":=", "≡") and base.span is not None and not parser.text[: base.span.start].strip()
    if label in EXTREMES:  # the lasso has a number λ_max, which may multiply a sum
        is_a_number = base.data.text in parser.vocabulary.names or _stands_alone(parser, base)
        is_plain = not is_a_number or (_looks_like_a_matrix(argument) and unbracketed(argument).kind is not Kind.ADD)
    else:
        is_plain = _looks_like_a_matrix(argument) and not _is_a_factor(parser, head, argument)
    if is_defined or len(argument.args) > 1 or not is_plain:
        parser.place = start
        return None
    node = replace(parser.node(Kind.FUNCTION, head, argument, data=WORDS[base.data.letter]), over=label or "2")
    if label not in EXTREMES and base.data.letter != "kappa":  # an entry of the list, as conditions and dots expect
        node = parser.node(Kind.SUBSCRIPT, head, node, data=label)
    return node if base is head else parser.node(Kind.POWER, head, node, head.args[1])


def _may_be_spectral(parser: Parser, name: Name) -> bool:
    if name.letter not in WORDS or name.marks or name.text in parser.vocabulary.functions:
        return False
    if name.labels in (("max",), ("min",)):
        return name.letter != "kappa"
    if name.text in parser.vocabulary.names:
        return False
    if name.letter == "kappa":
        return name.labels in ((), ("2",))
    is_a_function = name.letter in parser.vocabulary.functions  # as σ is in a network
    return len(name.labels) == 1 and len(name.labels[0]) <= 3 and not is_a_function


def _is_a_factor(parser: Parser, head: Node, argument: Node) -> bool:
    """σₙ²(XᵀX)⁻¹ holds a variance, and a name that also stands without a bracket is a number."""
    name = unscripted(head)
    is_bare = unscripted(unbracketed(argument)).kind is Kind.NAME
    if head is not name and name.data.letter == "sigma" and not is_bare and name.data.labels != ("i",):
        return True
    if head is not name and (parser.sees("^") or any(each.letter == "I" for each in argument.names())):
        return True
    return _stands_alone(parser, name)


def _stands_alone(parser: Parser, name: Node) -> bool:
    """Whether the name, as it is written here, is anywhere in the text without a bracket after it."""
    rests = (rest for rest in parser.text.split(name.text)[1:] if name.data.labels or not rest.startswith(("_", "₂")))
    return any(not rest.lstrip().startswith(("(", "\\left", "\\big", "\\Big", "\\!", "^", "²")) for rest in rests)


def _looks_like_a_matrix(node: Node) -> bool:
    """Each summand ends in a capital or in the uᵀ of an outer product, but for any numbers."""
    node = unsigned(unbracketed(node))
    if node.kind is Kind.NAME:
        return node.data.is_capital or node.data.text == "0"
    if node.kind is Kind.ADD:
        return all(map(_looks_like_a_matrix, node.args))
    if node.kind is Kind.PRODUCT:
        factors = node.args[: node.data.index("/")] if "/" in node.data else node.args
        is_row = factors[0].kind is Kind.TRANSPOSE and not _looks_like_a_matrix(factors[0])
        is_outer = len(factors) > 1 and factors[-1].kind is Kind.TRANSPOSE
        return not is_row and (is_outer or _looks_like_a_matrix(factors[-1]))
    if node.kind is Kind.FUNCTION:
        return node.data in _GIVE_MATRICES
    if node.kind in (Kind.POWER, Kind.TRANSPOSE, Kind.FRACTION, Kind.SUM):
        return _looks_like_a_matrix(node.args[0])
    return node.kind in (Kind.BLOCK, Kind.DERIVATIVE)
