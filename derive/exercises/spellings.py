"""The ways in which students write what a derivation calls w, f(w) and I."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from derive.notation import Scope
from derive.notation.names import SQUARED, Name
from derive.notation.syntax import Kind, Node, application, symbol_name
from derive.notes.prose import trees
from derive.report.symbols import symbols_of
from derive.terms import Term

_INDICES = {"i", "j", "k", "t"}


def letter_of(symbol: Term) -> Name:
    return trees.parts(symbol.data)


def is_known(name: Name, scope: Scope) -> bool:
    """An entry xᵢ is known with X, and σ with σ²."""
    if name.letter in (*trees.CONSTANTS, "e"):
        return True
    whole = name._replace(labels=tuple(label for label in name.labels if not set(label) <= {*_INDICES, ",", ":"}))
    texts = {name.text, whole.text, name.text + SQUARED, *([whole.capitalised.text] if whole != name else [])}
    return not texts.isdisjoint({*scope.symbols, *scope.definitions, *scope.sizes})


def estimated(name: Name, unknowns: Iterable[Term], scope: Scope) -> Term | None:
    """The unknown of which ŵ, w*, w_ridge or ŵ_λ is the best value."""
    if name.text in scope.symbols or name.text in scope.definitions:
        return None
    for unknown in unknowns:
        own = letter_of(unknown)
        marks, labels = set(name.marks) - set(own.marks), set(name.labels) - set(own.labels)
        is_titled = all(label.isalnum() and label[0].isalpha() and not set(label) <= _INDICES for label in labels)
        if name.letter == own.letter and (marks or labels) and marks <= {"hat", "star"} and is_titled:
            return unknown
    return None


def tidied(tree: Node, unknowns: Collection[Term], scope: Scope) -> Node:
    """ŵ(λ) as ŵ, ŵ^R as ŵ_R, f(w; λ) as f(w), and I_d as I where d is no size of the derivation."""

    def change(node: Node) -> Node:
        if node.kind is Kind.NAME and node.data.letter in ("I", "0", "1") and not is_sized(node.data):
            return replace(node, data=node.data._replace(labels=()))
        if node.kind is Kind.POWER and node.args[0].kind is Kind.NAME and (label := symbol_name(node.args[1])):
            raised = node.args[0].data.labelled(label)
            vectors = [unknown for unknown in unknowns if not unknown.shape.is_square]
            return replace(node.args[0], data=raised) if estimated(raised, vectors, Scope()) else node
        if not (call := application(node)):
            return node
        head, arguments = call
        data = {name for name, symbol in scope.symbols.items() if symbol not in unknowns}
        if estimated(head.data, unknowns, Scope()) and all(symbol_name(each) in data for each in arguments):
            return head
        function = scope.definitions.get(head.data.text)
        if function is None or len(function.args) == 1:
            return node
        parameters = {parameter.data for parameter in function.args[1:]}
        if len(arguments) > len(parameters):
            arguments = tuple(each for each in arguments if symbol_name(each) not in data - parameters)
        if {*map(symbol_name, arguments)} <= parameters:
            return head
        return Node(Kind.CALL, (head, *arguments), span=node.span)

    def is_sized(constant: Name) -> bool:
        return constant.text in scope.symbols or all(each in scope.sizes or each.isdigit() for each in constant.labels)

    return trees.rewritten(tree, change)


def respelled(tree: Node, names: dict[Name, Name]) -> Node:
    """The keys have no font."""

    def change(node: Node) -> Node:
        new = names.get(node.data._replace(font="")) if node.kind is Kind.NAME else None
        return replace(node, data=new) if new else node

    return trees.rewritten(tree, change)


def names_in(*written: Node) -> list[Name]:
    """Without their fonts. The F or the ∞ of a norm is none."""
    nodes = [node for tree in written for node in tree.walk()]
    subscripts = (node.args[1] for node in nodes if node.kind is Kind.NORM and node.args[1:])
    kinds = [each for each in subscripts if each.kind is Kind.NAME and (each.data.is_word or each.data.text == "F")]
    return list(dict.fromkeys(n.data._replace(font="") for n in nodes if n.kind is Kind.NAME and n not in kinds))


def strangers(written: Collection[Node], scope: Scope) -> list[Name]:
    """The names, typed or from SymPy, that the scope does not have."""
    nodes = [node for tree in written for node in tree.walk()]
    symbols = symbols_of(node.data for node in nodes if node.kind is Kind.TERM)
    names = [*names_in(*written), *map(letter_of, symbols)]
    return [name for name in names if not is_known(name, scope)]
