"""The syntax tree. It says how a formula was written, and nothing of shapes. Every node knows its span."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from enum import auto
from functools import cached_property
from typing import Any, NamedTuple

from derive.notation.names import Name
from derive.terms import Span
from derive.terms.term import Tag


class Kind(Tag):
    """What a node is, with its `args` in brackets."""

    NUMBER = auto()  # data: a Fraction
    NAME = auto()  # data: a Name. Bold 0 and 1 are names too
    TERM = auto()  # data: a Term that is already read
    GROUP = auto()  # (*items); data: the opening bracket. "{" is one that does not show
    ADD = auto()  # (*terms)
    NEG = auto()  # (operand)
    PRODUCT = auto()  # (*factors); data: what stands before each: "", " ", "·", "×", "*", "/", or a sign such as "⊙"
    FRACTION = auto()  # (numerator, denominator)
    POWER = auto()  # (base, exponent); data: "√" if it is written as a root, and "⊙" if it is of each entry
    TRANSPOSE = auto()  # (operand); data: the sign used: "T", "t", "-t", "-T", "⊤" or "'"
    SUBSCRIPT = auto()  # (operand); data: the label
    BARS = auto()  # (operand): an absolute value or a determinant
    NORM = auto()  # (operand) or (operand, subscript)
    BLOCK = auto()  # the blocks row by row; data: how many make a row
    FUNCTION = auto()  # (*arguments); data: a built-in function: tr, det, log, E, Cov, N, inner, ...
    CALL = auto()  # (NAME, *arguments)
    GIVEN = auto()  # (operand, *conditions): the inside of E[y | X]
    SUM = auto()  # (body) or (body, upper limit); data: the index
    PROD = auto()  # the same, for ∏
    GATHERED = auto()  # (SUM): the terms of that sum, not added; data: list, row, column, entries, max or min
    INDICATOR = auto()  # (*CHAINs), or with `where` of indices
    DERIVATIVE = auto()  # (operand, *variables); data: a Derivative
    DIFFERENTIAL = auto()  # (operand)
    PIECES = auto()  # values and CHAIN conditions in turn; the last value may have none
    AT = auto()  # (operand, *CHAIN): an evaluation bar
    OPTIMUM = auto()  # (objective, *variables and CHAIN constraints); data: argmin, argmax, min or max
    SET = auto()  # (*sizes) or (low, high); data: R, R+, R++, S, S+, S++, N, or an interval's brackets such as "(]"
    MAPPING = auto()  # (*SETs of the arguments, SET of the value)
    PROPERTY = auto()  # data: a tuple such as ("symmetric", "invertible")
    CHAIN = auto()  # (*members); data: a Sign between each two
    EVERY = auto()  # (*names and CHAINs): what follows ∀, as the last clause of a LIST
    LIST = auto()  # (*clauses): what commas, semicolons or "and" separate


class Sign(NamedTuple):
    """A relation sign: = ≠ < ≤ > ≥ ≺ ⪯ ≻ ⪰ ~ ∈ := =: ≡ ≈ ∝ → ⇒ ⇔, or "is" before a property."""

    text: str
    span: Span | None


class Derivative(NamedTuple):
    order: int  # 1 or 2
    is_open: bool  # no bracket or numerator says where the operand ends
    is_nabla: bool = False  # ∇ of a vector is the transposed Jacobian


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    kind: Kind
    args: tuple[Node, ...] = ()
    data: Any = None
    span: Span | None = None
    reading: str = ""  # what was chosen, where the text allowed more than one reading
    start: int | None = None  # the first value of the index of a sum or a product, if it is written
    over: str = ""  # the subscript of a moment, the sign of a pseudoinverse, or other letters that a sum may run over
    where: tuple[Any, ...] = ()  # the `Comparison`s of indices that restrict a sum, a product or a clause
    maybe_where: tuple[Any, ...] = ()  # those that stand apart, and may be meant to restrict this clause

    def __repr__(self) -> str:
        if self.kind in (Kind.NAME, Kind.NUMBER, Kind.TERM):
            return self.data.text if self.kind is Kind.NAME else str(self.data)
        return f"{self._label()}({', '.join([*map(repr, self.args), *map(str, self.where)])})"

    def _label(self) -> str:
        if self.kind is Kind.CHAIN:
            return f"chain[{' '.join(sign.text for sign in self.data)}]"
        if self.kind in (Kind.FUNCTION, Kind.OPTIMUM):
            return self.data
        shown = self.kind in (Kind.SUM, Kind.PROD, Kind.SET, Kind.SUBSCRIPT, Kind.PROPERTY)
        return self.kind.name.lower() + (f"[{self.data}]" if shown else "")

    @property
    def text(self) -> str:
        """The source of this node."""
        return self.span.text[self.span.start : self.span.end] if self.span else repr(self)

    def walk(self) -> Iterator[Node]:
        """Every node, parents first and left to right."""
        return itertools.chain((self,), self._descendants) if self.args else iter((self,))

    @cached_property
    def _descendants(self) -> list[Node]:
        found, pending = [], [*self.args[::-1]]
        while pending:
            found.append(node := pending.pop())
            pending += node.args[::-1]
        return found

    @cached_property
    def form(self) -> Hashable:
        """Equal for trees that are alike in everything, their spans included. Nodes themselves compare by identity."""
        return tuple(
            tuple(arg.form for arg in self.args) if name == "args" else getattr(self, name)
            for name in self.__match_args__
        )

    def names(self) -> list[Name]:
        return [*self._names]

    @cached_property
    def _names(self) -> list[Name]:
        return [node.data for node in self.walk() if node.kind is Kind.NAME]

    def is_number(self, value: int) -> bool:
        return self.kind is Kind.NUMBER and self.data == value


def cover(first: Node, last: Node) -> Span | None:
    """From the start of one node to the end of another."""
    if first.span and last.span and first.span.text is last.span.text:
        return Span(first.span.text, min(first.span.start, last.span.start), max(first.span.end, last.span.end))
    return first.span


def unbracketed(node: Node) -> Node:
    while node.kind is Kind.GROUP and len(node.args) == 1:
        node = node.args[0]
    return node


def unsigned(node: Node) -> Node:
    return node.args[0] if node.kind is Kind.NEG else node


def unscripted(node: Node) -> Node:
    while node.kind in (Kind.POWER, Kind.TRANSPOSE):
        node = node.args[0]
    return node


def inverted(node: Node) -> Node | None:
    """The A of A⁻¹."""
    node = unbracketed(node)
    return node.args[0] if node.kind is Kind.POWER and repr(unbracketed(node.args[1])) == "neg(1)" else None


def product(factors: list[Node], joins: list[str] | None = None) -> Node:
    if len(factors) == 1:
        return factors[0]
    between = ("", *joins[1:]) if joins else ("",) * len(factors)
    return Node(Kind.PRODUCT, tuple(factors), between, cover(factors[0], factors[-1]))


def relate(left: Node, sign: Sign | str, right: Node) -> Node:
    """The chain `left sign right`: two members of a longer chain, say, or an equation taken as a definition."""
    sign = sign if isinstance(sign, Sign) else Sign(sign, None)
    return Node(Kind.CHAIN, (left, right), (sign,), cover(left, right))


def clauses(node: Node) -> tuple[Node, ...]:
    return node.args if node.kind is Kind.LIST else (node,)


def links(chain: Node) -> list[tuple[Node, Sign, Node]]:
    return list(zip(chain.args, chain.data, chain.args[1:], strict=False))


def symbol_name(node: Node) -> str | None:
    """The name, if the node is one bare symbol. A variance such as σ̂² counts as one."""
    node = unbracketed(node)
    if node.kind is Kind.NAME:
        return node.data.text
    if node.kind is Kind.POWER and node.args[0].kind is Kind.NAME and node.args[1].is_number(2):
        name = node.args[0].data
        return f"{name.text}^2" if name.letter in ("sigma", "tau", "s") else None
    return None


def application(node: Node) -> tuple[Node, tuple[Node, ...]] | None:
    """The name and the arguments, if the node is written like J(θ), whether or not J is a known function."""
    if node.kind is Kind.CALL:
        return node.args[0], node.args[1:]
    if node.kind is Kind.PRODUCT and len(node.args) == 2 and node.data[1] in ("", " "):
        head, group = node.args
        if head.kind is Kind.NAME and group.kind is Kind.GROUP and group.data == "(":
            return head, group.args
    return None
