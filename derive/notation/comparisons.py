"""Conditions on indices as they are written, such as j ≠ i, i > r and 1 ≤ i < j ≤ n."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from derive.notation.names import Name
from derive.notation.syntax import Kind, Node, links, unbracketed

SIGNS = ("=", "≠", "<", "≤", ">", "≥")
_BOUND = re.compile(r"([A-Za-z])([-+][0-9]{1,9})?|([0-9]{1,9})")


class Bound(NamedTuple):
    """A letter and what is added to it. With no letter, it is that number."""

    letter: str
    offset: int = 0

    @staticmethod
    def of(text: str) -> "Bound | None":
        found = _BOUND.fullmatch(text)
        return found and Bound(found[1] or "", int(found[2] or found[3] or 0))

    def moved(self, steps: int) -> "Bound":
        return Bound(self.letter, self.offset + steps)

    def __str__(self) -> str:
        return f"{self.letter}{self.offset:+}" if self.letter and self.offset else self.letter or str(self.offset)


class Comparison(NamedTuple):
    left: Bound
    sign: str
    right: Bound

    def __str__(self) -> str:
        return f"{self.left} {self.sign} {self.right}"


def letters_in(comparisons: Iterable[Comparison]) -> list[str]:
    return list(dict.fromkeys(side.letter for each in comparisons for side in (each.left, each.right) if side.letter))


def bound_of(node: Node) -> Bound | None:
    node = unbracketed(node)
    if node.kind is Kind.ADD and len(node.args) == 2:
        letter, number = node.args
        is_less = number.kind is Kind.NEG
        is_plain = letter.kind is Kind.NAME and (number.args[0] if is_less else number).kind is Kind.NUMBER
        return Bound.of(f"{letter!r}-{number.args[0]!r}" if is_less else f"{letter!r}+{number!r}") if is_plain else None
    return Bound.of(repr(node)) if node.kind in (Kind.NAME, Kind.NUMBER) else None


def node_of(bound: Bound, like: Node) -> Node:
    """The tree of a bound, at the place of another."""
    number = Node(Kind.NUMBER, data=Fraction(abs(bound.offset)), span=like.span)
    number = Node(Kind.NEG, (number,), span=like.span) if bound.offset < 0 else number
    letter = Node(Kind.NAME, data=Name(bound.letter), span=like.span)
    if not (bound.letter and bound.offset):
        return letter if bound.letter else number
    return Node(Kind.ADD, (letter, number), span=like.span)


def comparisons_of(clause: Node) -> tuple[Comparison, ...]:
    """Its links, if it only compares letters and whole numbers."""
    found = []
    for left, sign, right in links(clause) if clause.kind is Kind.CHAIN else ():
        first, second = bound_of(left), bound_of(right)
        if not (first and second and sign.text in SIGNS):
            return ()
        found.append(Comparison(first, sign.text, second))
    return tuple(found)


def labels_of(node: Node) -> tuple[str, ...]:
    if node.kind is Kind.NAME:
        return () if node.data.letter in ("I", "0", "1") else node.data.labels
    return (node.data,) if node.kind is Kind.SUBSCRIPT else ()


def subscripts_of(node: Node) -> set[str]:
    """The letters of its own subscripts that could be indices."""
    short = (label for label in labels_of(node) if re.fullmatch(r"\(?-?[a-z0-9:],?[a-z0-9:]?\)?", label))
    return {letter for label in short for letter in label if letter.isalpha()}


def omitted_by(name: Name) -> str:
    """The i of X₍ᵢ₎, y₋ᵢ and β̂₍₋ᵢ₎."""
    found = re.fullmatch(r"\(-?([ijk])\)|-([ijk])", name.labels[-1]) if name.labels else None
    return found[1] or found[2] if found else ""


def is_subscript(binder: Node) -> bool:
    """Whether the index of a sum selects entries, and does not only count."""
    return any(binder.data in subscripts_of(each) for each in binder.args[0].walk())


def free_letters(node: Node, skipping: Node | None = None) -> set[str]:
    """The letters of the subscripts and conditions in it, but for those that a sum in it may run over."""
    if node is skipping:
        return set()
    found = {*subscripts_of(node), *letters_in(node.where)}.union(*(free_letters(each, skipping) for each in node.args))
    if node.kind not in (Kind.SUM, Kind.PROD):
        return found
    return found - {node.data, *(letter for letter in node.over if letter in free_letters(node.args[0]))}


def rewritten(node: Node, change: Callable[[Node], Node]) -> Node:
    """Apply `change` to every node, children first. What does not change stays the same object."""
    args = tuple(rewritten(each, change) for each in node.args)
    return change(node if args == node.args else replace(node, args=args))
