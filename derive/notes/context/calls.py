"""Which function a call means. p(y | β) and p(β | y) are two, and L(β) is L(β; X, y) with its data left out."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from derive.notation.names import Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node, cover, product, symbol_name, unbracketed, unscripted
from derive.notes.context.knowledge import Filter, Knowledge
from derive.notes.prose.trees import head_of, is_constant, rewritten

MEMBER = "ᵢ"  # ends the label of an argument that has an index
_DENSITY_LETTERS = ("p", "P", "Pr", "q", "f", "pi")


class Density(NamedTuple):
    """The data of a call of a density. Its arguments are the variables and then the conditions, each sorted."""

    letter: str
    variables: tuple[str, ...]
    conditions: tuple[str, ...] = ()

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.variables, *self.conditions)

    @property
    def name(self) -> str:
        return f"{self.letter}[{'|'.join(','.join(each) for each in self[1:] if each)}]"

    def at(self, arguments: Iterable[Node], like: Node) -> Node:
        return Node(Kind.CALL, (Node(Kind.NAME, data=Name(self.name), span=like.span), *arguments), self, like.span)


def densities_in(*trees: Node) -> Iterator[Node]:
    return (node for tree in trees for node in tree.walk() if isinstance(node.data, Density))


def with_calls(tree: Node, is_applied: Callable[[Name, Node], bool]) -> Node:
    """The parser leaves f(x)ᵀ as a product unless it knows f. `is_applied` gets f, and the bracket with its scripts."""

    def scripted(like: Node, core: Node) -> Node:
        if like.kind not in (Kind.POWER, Kind.TRANSPOSE):
            return core
        return replace(like, args=(scripted(like.args[0], core), *like.args[1:]), span=cover(like, core))

    def change(node: Node) -> Node:
        if node.kind is not Kind.PRODUCT:
            return node
        factors, joins = [node.args[0]], [""]
        for join, factor in zip(node.data[1:], node.args[1:], strict=True):
            before, bracket = factors[-1], unscripted(factor)
            head = before.args[0] if before.kind is Kind.TRANSPOSE and before.data != "'" else before
            is_beside = (
                not join.strip() and head.kind is Kind.NAME and (bracket.kind, bracket.data) == (Kind.GROUP, "(")
            )
            if is_beside and is_applied(head.data, factor):
                call = Node(Kind.CALL, (head, *bracket.args), "", cover(head, bracket))
                factors[-1] = scripted(factor, scripted(before, call))
            else:
                factors.append(factor)
                joins.append(join)
        return node if len(factors) == len(node.args) else product(factors, joins)

    return rewritten(tree, change)


def with_calls_named(tree: Node, knowledge: Knowledge) -> Node:
    conditional = {node.args[0].data.text for node in tree.walk() if _is_conditional(node)}

    def is_density(name: Name, first: Node, is_list: bool = False) -> bool:
        if name.letter not in _DENSITY_LETTERS or name.text in knowledge.meanings:
            return False
        if name.text in conditional or any(each.startswith(f"{_shown(name.text)}[") for each in knowledge.meanings):
            return True
        if name.text in {*knowledge.shapes, *knowledge.matrices}:
            return False
        is_usual = name.letter == "p" and not any(each.is_capital for each in first.names())  # p(A) may be a polynomial
        is_seen = any(each.startswith(f"{_shown(name.text)}[") for each in knowledge.used)
        return is_usual or is_seen or (is_list and name.letter in ("p", "P", "Pr", "q"))

    def named(node: Node) -> Node:
        if node.kind is not Kind.CALL:
            return node
        is_list = bool(node.data) or node.args[1].kind is Kind.CHAIN
        if is_density(node.args[0].data, node.args[1], is_list):
            return _density(node, knowledge)
        return _as_defined(node, knowledge)

    def is_applied(name: Name, factor: Node) -> bool:
        return bool(symbol_name(unscripted(factor))) and is_density(name, factor)

    return rewritten(with_calls(tree, is_applied), named)


def _is_conditional(node: Node) -> bool:
    return node.kind is Kind.CALL and "|" in (node.data or "")


def _shown(name: str) -> str:
    return re.sub("[_{}]", "", show_name(name))


def _density(call: Node, knowledge: Knowledge) -> Node:
    slots = [slot for argument in call.args[1:] if (slot := _slot(unbracketed(argument), knowledge))]
    if len(slots) < len(call.args[1:]):
        return call
    count = 1 + len(call.data or "") - len((call.data or "").lstrip(","))
    own, given = (sorted(part, key=lambda slot: (slot[0], repr(slot[1]))) for part in (slots[:count], slots[count:]))
    density = Density(_shown(call.args[0].data.text), *(tuple(label for label, _ in part) for part in (own, given)))
    return density.at((argument for _, argument in (*own, *given)), call)


def label_of(symbol: Node, knowledge: Knowledge) -> str:
    name, text = symbol.names()[0], symbol_name(symbol) or ""
    return _shown(text) if knowledge.key(name) == name.text else _shown(knowledge.key(name)) + MEMBER


def _slot(argument: Node, knowledge: Knowledge) -> tuple[str, Node] | None:
    """The label of an argument, and what the density is a function of there. X = x is x, and y = 1 is its own event."""
    if argument.kind is not Kind.CHAIN:
        return (label_of(argument, knowledge), argument) if symbol_name(argument) else None
    subject, value = argument.args
    if not symbol_name(subject) or not (symbol_name(value) or is_constant(value)):
        return None
    if is_constant(value):
        return f"{label_of(subject, knowledge)}={value.text.strip('{} ')}".replace("_", ""), subject
    is_own = subject.names()[0].letter.lower() == value.names()[0].letter
    return ("" if is_own else f"{label_of(subject, knowledge)}=") + label_of(value, knowledge), value


def _as_defined(call: Node, knowledge: Knowledge) -> Node:
    """Trailing arguments may be left out, and may be added if they are symbols that the formula holds anyway."""
    name, *arguments = call.args
    known = knowledge.meanings.get(knowledge.key(name.data))
    defined = head_of(known.tree.args[0]) if known else None
    if known is None or defined is None or not defined.parameters or not all(map(symbol_name, arguments[1:])):
        return call
    count = len(defined.parameters)
    if [*map(symbol_name, arguments[1:count])] != [*map(symbol_name, defined.parameters[1 : len(arguments)])]:
        return call
    held = knowledge.context(knowledge.names(known.body), Filter(optional=False))[1] if arguments[count:] else set()
    if not knowledge.names(*arguments[count:]) <= held - knowledge.names(*defined.parameters):
        return call
    return replace(call, args=(name, *arguments[:count], *defined.parameters[len(arguments) :]))
