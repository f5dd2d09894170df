"""Questions about syntax trees and about names, which need no shapes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from derive.notation.names import SQUARED, Name
from derive.notation.syntax import Kind, Node, application, inverted, product, relate, symbol_name, unbracketed

CONSTANTS = frozenset({"I", "0", "1", "pi"})
DATA = frozenset({"X", "x", "y", "Y", "t", "Phi", "D", "lambda"})  # by custom given, and not solved for
UNKNOWNS = ("beta", "theta")  # a bar on one of these marks a point, unless it has members
_MOMENTS = ("E", "Cov", "Var")
_ESTIMATE_LABEL = re.compile(r"[A-Za-z]{2,}(?:,[A-Za-z]{2,})*")


class Head(NamedTuple):
    """What a definition can define: a name, or a name with its parameters."""

    tree: Node
    name: Name
    parameters: tuple[Node, ...] = ()
    is_logged: bool = False  # it is its logarithm that the text defines


def head_of(tree: Node) -> Head | None:
    tree = unbracketed(tree)
    if (call := application(tree)) and all(symbol_name(argument) for argument in call[1]):
        return Head(tree, call[0].data, call[1])
    if symbol_name(tree) and tree.names()[0].letter not in CONSTANTS:
        return Head(tree, tree.names()[0])
    return None


def parts(text: str) -> Name:
    """The letter, marks and labels of a symbol's name. Those of σ̂² are those of σ̂."""
    return Name.of(text.removesuffix(SQUARED))


def family(text: str) -> str:
    """What β, β̂, β* and β_OLS share. β₀ is of another family."""
    name = parts(text)
    points = ("hat", "star", "bar") if name.letter in UNKNOWNS else ("hat", "star")
    marks = tuple(mark for mark in name.marks if mark not in points)
    return Name(name.letter, marks, tuple(label for label in name.labels if not _ESTIMATE_LABEL.fullmatch(label))).text


def is_estimate(text: str) -> bool:
    return family(text) != text.removesuffix(SQUARED)


def is_data(text: str) -> bool:
    """Centred and augmented data are data too."""
    return parts(text).without("tilde").text in DATA


def is_zero(tree: Node) -> bool:
    tree = unbracketed(tree)
    return tree.is_number(0) or (tree.kind is Kind.NAME and tree.data.letter == "0")


def is_constant(tree: Node) -> bool:
    return all(name.letter in CONSTANTS for name in tree.names())


def is_numeric(tree: Node) -> bool:
    return has(tree, Kind.NUMBER) and all(name.letter in CONSTANTS - {"I"} for name in tree.names())


def has(tree: Node, *kinds: Kind) -> bool:
    return any(node.kind in kinds for node in tree.walk())


def has_moment(tree: Node) -> bool:
    return any(node.kind is Kind.FUNCTION and node.data in _MOMENTS for node in tree.walk())


def is_covariance(tree: Node) -> bool:
    """Cov(u), or E[uuᵀ]."""
    tree = unbracketed(tree)
    if tree.kind is not Kind.FUNCTION or tree.data not in _MOMENTS:
        return False
    first = unbracketed(tree.args[0])
    if tree.data != "E":
        return all(alike(first, each) for each in tree.args)
    factors = first.args if first.kind is Kind.PRODUCT else ()
    return len(factors) == 2 and factors[1].kind is Kind.TRANSPOSE and alike(factors[0], factors[1].args[0])


def is_optimiser(tree: Node) -> bool:
    tree = unbracketed(tree)
    return tree.kind is Kind.OPTIMUM and tree.data.startswith("arg")


def variables_of(binder: Node) -> list[Node]:
    """The variables written under a derivative or an optimum. A constraint such as w ∈ ℝᵖ names one too."""
    below = (each.args[0] if each.kind in (Kind.CHAIN, Kind.TRANSPOSE) else each for each in binder.args[1:])
    flat = (inverted(item) or item for each in below for item in (each.args if each.kind is Kind.GROUP else [each]))
    return [each for each in flat if symbol_name(each)]


def bound_variables(tree: Node) -> Iterator[Node]:
    for node in tree.walk():
        if node.kind in (Kind.DERIVATIVE, Kind.OPTIMUM):
            yield from variables_of(node)
        elif node.kind is Kind.CHAIN and node.data[0].text == ":=" and (head := head_of(node.args[0])):
            yield from head.parameters


def summands(tree: Node) -> tuple[Node, ...]:
    tree = unbracketed(tree)
    return tree.args if tree.kind is Kind.ADD else (tree,)


def rewritten(tree: Node, change: Callable[[Node], Node]) -> Node:
    """Apply `change` to every node, children first."""
    return change(replace(tree, args=tuple(rewritten(child, change) for child in tree.args)) if tree.args else tree)


def zero() -> Node:
    """Each zero is a node of its own, since each takes its own shape."""
    return Node(Kind.NUMBER, data=Fraction(0))


def symbol(text: str) -> Node:
    node = Node(Kind.NAME, data=parts(text))
    return Node(Kind.POWER, (node, Node(Kind.NUMBER, data=Fraction(2)))) if text.endswith(SQUARED) else node


def with_property(tree: Node, name: str) -> Node:
    return relate(tree, "is", Node(Kind.PROPERTY, data=(name,)))


def parts_with_text(*trees: Node) -> Iterator[tuple[str, Node]]:
    """Each compound part, and each two neighbouring factors of a product, with its source."""
    for node in (node for tree in trees for node in tree.walk() if node.args):
        pairs = pairwise(node.args) if node.kind is Kind.PRODUCT else ()
        yield from ((part.text, part) for part in (node, *(product([*pair]) for pair in pairs)))


def alike(one: Node, other: Node) -> bool:
    """Whether they are the same but for brackets, spaces and fonts."""
    one, other = unbracketed(one), unbracketed(other)
    return _outline(one) == _outline(other) and all(map(alike, one.args, other.args))


def sole_difference(one: Node, other: Node) -> int | None:
    """The one argument in which they differ."""
    one, other = unbracketed(one), unbracketed(other)
    pairs = zip(one.args, other.args, strict=True) if _outline(one) == _outline(other) else ()
    places = [place for place, pair in enumerate(pairs) if not alike(*pair)]
    is_callee = one.kind is Kind.CALL and places == [0]  # f(x) and g(x) share no operator
    return places[0] if len(places) == 1 and not is_callee else None


def parts_that_differ(left: Node, right: Node) -> tuple[Node, Node]:
    """What is left of two trees without the operators and the outer factors that they share."""
    left, right = unbracketed(left), unbracketed(right)
    if (place := sole_difference(left, right)) is not None and left.kind not in (Kind.SUM, Kind.DERIVATIVE):
        return parts_that_differ(left.args[place], right.args[place])
    if not all(each.kind is Kind.PRODUCT and not "".join(each.data).strip() for each in (left, right)):
        return left, right
    ours, theirs = [*left.args], [*right.args]
    for end in (0, -1):
        while ours[1:] and theirs[1:] and alike(ours[end], theirs[end]):
            del ours[end], theirs[end]
    return unbracketed(product(ours)), unbracketed(product(theirs))


def _outline(node: Node) -> object:
    data = node.data.text if node.kind is Kind.NAME else node.data
    if node.kind is Kind.PRODUCT:
        data = [join.strip() for join in data]
    elif node.kind is Kind.CHAIN:
        data = [sign.text for sign in data]
    return node.kind, len(node.args), data, node.start, node.over, node.where


def squared_in(tree: Node) -> Node | None:
    """The v of vᵀv."""
    factors = unbracketed(tree).args if unbracketed(tree).kind is Kind.PRODUCT else ()
    if len(factors) != 2 or factors[0].kind is not Kind.TRANSPOSE:
        return None
    first, second = unbracketed(factors[0].args[0]), unbracketed(factors[1])
    return second if repr(first) == repr(second) else None
