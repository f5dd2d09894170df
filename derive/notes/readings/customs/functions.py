"""Functions with no formula. A line that only rewrites around one holds whatever the function is."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from derive.notation.elaboration.functions import Arbitrary
from derive.notation.elaboration.neighbours import looks_applied
from derive.notation.names import Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node, application, symbol_name, unbracketed, unscripted
from derive.notes.context.calls import Density, densities_in, with_calls
from derive.notes.context.entries import Entry, Role
from derive.notes.context.knowledge import Filter, Knowledge
from derive.notes.prose import trees
from derive.notes.readings.customs.densities import Densities, applied
from derive.notes.readings.customs.wording import Wording
from derive.terms import InputError

_FEATURES = ("phi", "psi")  # by custom they are fixed, whatever else varies
_DEEPEST = 4  # densities that are written out in terms of others


def completed(wording: Wording, knowledge: Knowledge) -> Wording:
    if not any(_may_be_applied(node) for tree in _trees(wording) for node in tree.walk()):
        return wording
    wording = _each(wording, lambda tree: _with_calls(tree, knowledge))
    for _ in range(_DEEPEST):
        before, wording = wording, _written_out(wording, knowledge)
        if [*map(repr, _trees(before))] == [*map(repr, _trees(wording))]:
            break
    return _generalised(_in_logarithms(wording), knowledge)


def open_calls(tree: Node, knowledge: Knowledge) -> list[Node]:
    """The calls of functions that have no formula, in this tree and in the definitions that it uses."""
    entries = knowledge.context(knowledge.names(tree), Filter(optional=False))[0]
    found = [_with_calls(each, knowledge) for each in (tree, *(e.body for e in entries if e.role is Role.DEFINITION))]
    defined = {*knowledge.meanings, *(entry.subject for entry in entries if trees.has(entry.tree, Kind.MAPPING))}
    return _open(found, defined, knowledge)


def _may_be_applied(node: Node) -> bool:
    return node.kind is Kind.CALL or (node.kind is Kind.GROUP and node.data == "(")


def _trees(wording: Wording) -> list[Node]:
    return [wording.claim, *wording.beside, *(each for each in wording.given if isinstance(each, Node))]


def _each(wording: Wording, change: Callable[[Node], Node]) -> Wording:
    """Changes all but the left sides of definitions."""

    def given(tree: Node | str) -> Node | str:
        if isinstance(tree, str):
            return tree
        return replace(tree, args=(tree.args[0], change(tree.args[1]))) if _subject(tree) else change(tree)

    return wording._replace(
        claim=change(wording.claim), beside=tuple(map(change, wording.beside)), given=tuple(map(given, wording.given))
    )


def _subject(tree: Node | str) -> Name | None:
    """The name that a given defines."""
    if isinstance(tree, str) or tree.kind is not Kind.CHAIN:
        return None
    is_definition = tree.data[0].text == ":=" or tree.args[1].kind is Kind.MAPPING
    head = trees.head_of(tree.args[0]) if is_definition else None
    return head.name if head else None


def _with_calls(tree: Node, knowledge: Knowledge) -> Node:
    """A function may be defined after its use, or never."""
    nodes = [*tree.walk()]
    followed = [
        left
        for node in nodes
        if node.kind in (Kind.PRODUCT, Kind.CALL)
        for left, right in zip(node.args, node.args[1:], strict=False)
        if node.kind is Kind.CALL or _may_be_applied(unscripted(right))
    ]
    heads = {unscripted(each) for each in followed}
    alone = {node.data.text for node in nodes if node.kind is Kind.NAME and node not in heads}

    def is_applied(name: Name, factor: Node) -> bool:
        key, bracket = knowledge.key(name), unscripted(factor)
        if known := knowledge.meanings.get(key):
            return application(unbracketed(known.tree.args[0])) is not None
        if key in knowledge.functions:
            return True
        if key in knowledge.shapes or name.text in alone or name.letter in trees.CONSTANTS:
            return False
        is_argument = symbol_name(bracket) and (bracket is factor or "^" not in bracket.text)
        return (looks_applied(name, bracket) and name.letter != "p") or bool(
            is_argument and key not in knowledge.matrices
        )

    return with_calls(tree, is_applied)


def _written_out(wording: Wording, knowledge: Knowledge) -> Wording:
    """Densities get their meanings. A function of xᵢ, or of a defined name, is put in where it is used."""
    densities = Densities(_trees(wording), knowledge)
    defined = {knowledge.key(name) for name in map(_subject, wording.given) if name}
    odd = {
        key: entry for key in defined if (entry := knowledge.meanings.get(key)) and _is_odd(entry, defined, knowledge)
    }

    def change(node: Node) -> Node:
        if node.kind is not Kind.CALL or isinstance(node.data, Arbitrary):
            return node
        if entry := odd.get(knowledge.key(node.args[0].data)):
            if body := applied(entry, node.args[1:], knowledge):
                return body
            raise InputError(f"{node.args[0].text} is defined only at {entry.tree.args[0].text}", node.span)
        return densities.meaning(node) if isinstance(node.data, Density) else node

    if not (odd or densities.calls):
        return wording
    old = knowledge.names(*_trees(wording))
    given = (each for each in wording.given if not (name := _subject(each)) or knowledge.key(name) not in odd)
    wording = _each(wording._replace(given=tuple(given)), lambda tree: trees.rewritten(tree, change))
    names = knowledge.names(*_trees(wording))
    known = knowledge.context(old - odd.keys(), Filter(optional=False))[0]
    more = [each.tree for each in knowledge.context(names, Filter(optional=False))[0] if each not in known]
    more = [each for each in more if not (name := _subject(each)) or knowledge.key(name) not in defined - odd.keys()]
    return _each(wording._replace(given=(*wording.given, *more)), lambda tree: _with_calls(tree, knowledge))


def _is_odd(entry: Entry, defined: set[str], knowledge: Knowledge) -> bool:
    head = trees.head_of(entry.tree.args[0])
    names = [each.names()[0] for each in head.parameters] if head else []
    is_density = isinstance(unbracketed(entry.tree.args[0]).data, Density)
    return any(knowledge.key(name) != name.text or (is_density and name.text in defined) for name in names)


def _in_logarithms(wording: Wording) -> Wording:
    """A product of densities has the optima of its logarithm, in which its factors come apart."""

    def change(node: Node) -> Node:
        if node.kind is Kind.FUNCTION and node.data == "log" and _is_density(node.args[0]):
            return _logarithm(node.args[0])
        if node.kind is Kind.OPTIMUM and trees.is_optimiser(node) and _is_density(node.args[0]):
            return replace(node, args=(_logarithm(node.args[0]), *node.args[1:]))
        return node

    is_needed = trees.has(wording.claim, Kind.OPTIMUM) and any(densities_in(wording.claim))
    return wording._replace(claim=trees.rewritten(wording.claim, change)) if is_needed else wording


def _logarithm(density: Node) -> Node:
    node = unbracketed(density)
    if node.kind is Kind.PROD:
        return replace(node, kind=Kind.SUM, args=(_logarithm(node.args[0]), *node.args[1:]))
    if node.kind not in (Kind.PRODUCT, Kind.FRACTION):
        return Node(Kind.FUNCTION, (Node(Kind.GROUP, (node,), "("),), "log")
    joins = node.data if node.kind is Kind.PRODUCT else ("", "/")
    terms, is_below = [], False
    for join, factor in zip(joins, node.args, strict=True):
        is_below = join == "/" or (is_below and not join.strip())
        terms.append(Node(Kind.NEG, (_logarithm(factor),)) if is_below else _logarithm(factor))
    return Node(Kind.GROUP, (Node(Kind.ADD, tuple(terms)),), "(")


def _is_density(node: Node) -> bool:
    if node.kind in (Kind.PRODUCT, Kind.FRACTION, Kind.GROUP, Kind.PROD):
        return all(map(_is_density, node.args[:1] if node.kind is Kind.PROD else node.args))
    return isinstance(node.data, Density) or (node.kind is Kind.FUNCTION and node.data in ("N", "exp"))


def _open(found: Iterable[Node], defined: set[str], knowledge: Knowledge) -> list[Node]:
    def is_open(call: Node) -> bool:
        name: Name = call.args[0].data
        plain = name._replace(marks=tuple(mark for mark in name.marks if mark != "prime"))
        return not isinstance(call.data, Arbitrary) and defined.isdisjoint(map(knowledge.key, (name, plain)))

    return [node for tree in found for node in tree.walk() if node.kind is Kind.CALL and is_open(node)]


def _generalised(wording: Wording, knowledge: Knowledge) -> Wording:
    definitions = {knowledge.key(name): each for each in wording.given if (name := _subject(each))}
    every = _trees(wording)
    if not (calls := _open(every, {*definitions}, knowledge)):
        return wording

    def reached(*roots: Node) -> list[Node]:
        found = [*roots]
        for tree in found:
            bodies = (definitions.get(name) for name in sorted(knowledge.names(tree)))
            found += [each for each in bodies if isinstance(each, Node) and each not in found]
        return found

    parts = [reached(*part) for part in (wording.claim.args[:1], wording.claim.args[1:], wording.beside)]
    left, right, beside = ({*map(repr, _open(part, {*definitions}, knowledge))} for part in parts)
    has_formula = any(node.data == "N" or node.args[0].data.text in definitions for node in _applications(*every))
    if sum(map(bool, (left, right, beside))) == 1 and not (has_formula and all(map(_is_density, calls))):
        if any(densities_in(*calls)):
            raise InputError("no formula is given for this density", calls[0].span)
        return wording
    is_random = any(map(trees.has_moment, every))
    bound = {repr(each): each for tree in every for each in _moving(tree)}
    shown = {knowledge.key(name).lower() for tree in reached(*calls) for name in tree.names()}
    shown |= {label for call in calls for each in call.args[0].data.labels for label in each.split(",")}

    def change(node: Node) -> Node:
        if node.kind is not Kind.CALL or not _open([replace(node, args=node.args[:1])], {*definitions}, knowledge):
            return node
        name: Name = node.args[0].data
        is_density, is_fixed = isinstance(node.data, Density), name.letter in _FEATURES
        is_overloaded = not is_density and (name.letter in ("p", "P") or "|" in (node.data or ""))
        if is_overloaded or knowledge.key(name) != name.text or (is_random and not (is_fixed or is_density)):
            return node
        # What the text does not show among the arguments of any function, each of them may depend on.
        labels = {label for each in name.labels for label in each.split(",")}
        hidden = [
            each
            for text, each in bound.items()
            if (not is_fixed and knowledge.key(each.names()[0]).lower() not in shown)
            or text in labels
            or (is_density and f"{name.text}".partition("[")[0].endswith(show_name(text)))
        ]
        return Node(Kind.CALL, (*node.args, *hidden), Arbitrary(is_density), node.span)

    names = frozenset(call.args[0].data.text for call in calls)
    return _each(wording, lambda tree: trees.rewritten(tree, change))._replace(generalised=wording.generalised | names)


def _applications(*found: Node) -> list[Node]:
    return [
        n
        for tree in found
        for n in tree.walk()
        if isinstance(n.data, Density) or (n.kind is Kind.FUNCTION and n.data == "N")
    ]


def _moving(tree: Node) -> list[Node]:
    integrated = [node.args[1] for node in tree.walk() if node.kind is Kind.FUNCTION and node.data == "∫"]
    return [*trees.bound_variables(tree), *integrated]
