"""What the stated densities, a Gaussian law or p(a | b) = p(a, b) / p(b) make of a density with no formula."""

from collections.abc import Iterator
from dataclasses import replace

from derive.notation.syntax import Kind, Node, product, symbol_name, unbracketed
from derive.notes.context.calls import MEMBER, Density, densities_in, label_of
from derive.notes.context.entries import Entry, Role
from derive.notes.context.knowledge import Filter, Knowledge
from derive.notes.prose import trees

_WHOLES = {"I", "X", "Phi"}  # a formula with these is about all the samples at once


def stated(knowledge: Knowledge) -> Iterator[tuple[Entry, Node]]:
    """The definitions of densities with their left sides, the latest first."""
    for entry in sorted(knowledge.meanings.values(), key=lambda each: -each.serial):
        if isinstance((head := unbracketed(entry.tree.args[0])).data, Density):
            yield entry, head


def applied(entry: Entry, arguments: tuple[Node, ...], knowledge: Knowledge) -> Node | None:
    """The body of a function, written out at these arguments. None if a part of an argument would be left behind."""
    head = trees.head_of(entry.tree.args[0])
    if head is None or len(head.parameters) != len(arguments):
        return None
    moved = {
        repr(old): (old, new) for old, new in zip(head.parameters, arguments, strict=True) if repr(old) != repr(new)
    }
    kept = {name.letter.lower() for name in entry.body.names() if name.text not in moved}
    kept |= {label.strip("()") for name in entry.body.names() if name.text not in moved for label in name.labels}
    reached = knowledge.context(knowledge.names(entry.body) & knowledge.meanings.keys(), Filter(optional=False))[0]
    kept |= {name.letter.lower() for each in reached if each.role is Role.DEFINITION for name in each.body.names()}
    gone = [name for old, _ in moved.values() for name in old.names()]
    if kept & {part for name in gone for part in (name.letter.lower(), *(each.strip("()") for each in name.labels))}:
        return None
    if moved and trees.has(entry.body, Kind.SUM, Kind.PROD, Kind.DERIVATIVE, Kind.OPTIMUM):
        return None
    body = trees.rewritten(entry.body, lambda node: _grouped(moved[repr(node)][1]) if repr(node) in moved else node)
    return _grouped(body)


def _grouped(node: Node) -> Node:
    return node if node.kind in (Kind.NAME, Kind.CALL) else Node(Kind.GROUP, (node,), "(", node.span)


class Densities:
    """The densities of one line."""

    def __init__(self, written: list[Node], knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.calls = [*densities_in(*written)]
        self.stated = [*stated(knowledge)] if self.calls else []
        varying = [each for call in self.calls for each in call.args[1 : 1 + len(call.data.variables)]]
        self.varying = knowledge.names(*varying, *(each for tree in written for each in trees.bound_variables(tree)))

    def meaning(self, call: Node) -> Node:
        density: Density = call.data
        if formula := self._formula(call):
            return formula
        others = [each.data for each in (*self.calls, *(head for _, head in self.stated)) if each.data != density]
        if not any(
            each.letter == density.letter and {*each.labels} >= {*density.labels} for each in others
        ) and not any(each.letter == density.letter and {*each.conditions} == {*density.labels} for each in others):
            return call
        whole = self._joint(call, 0)
        below = self._joint(call, len(density.variables)) if density.conditions else None
        return Node(Kind.FRACTION, (whole, below), span=call.span) if below else whole

    def _joint(self, call: Node, start: int) -> Node:
        """The density of the arguments from `start` on, by the product rule where one of its factors is stated."""
        slots = sorted(
            zip(call.data.labels[start:], call.args[1 + start :], strict=True), key=lambda x: (x[0], repr(x[1]))
        )
        joint = Density(call.data.letter, tuple(label for label, _ in slots))
        at = dict(slots)
        factors = (
            [each.data for each in (*(head for _, head in self.stated), *self.calls)] if len(at) == len(slots) else []
        )
        # A posterior is most often derived from the other factor, so the earliest comes first.
        for density in (joint, *reversed(factors)):
            if density.letter == joint.letter and sorted(density.labels) == [*joint.variables]:
                arguments = [each for _, each in slots] if density is joint else map(at.__getitem__, density.labels)
                factor = density.at(arguments, call)
                if (formula := self._formula(factor)) and not self._is_circular(formula, joint):
                    rest = [self._joint(factor, len(density.variables))] if density.conditions else []
                    return _grouped(product([formula, *rest], ["", "·"]))
        return joint.at((each for _, each in slots), call)

    def _is_circular(self, formula: Node, joint: Density) -> bool:
        entries = self.knowledge.context(self.knowledge.names(formula), Filter(optional=False))[0]
        bodies = [entry.body for entry in entries if entry.role is Role.DEFINITION]
        inside = densities_in(*bodies)
        return any(
            {*call.data.labels} >= {*joint.labels} and call.data.name not in self.knowledge.meanings for call in inside
        )

    def _formula(self, call: Node) -> Node | None:
        density: Density = call.data
        if density.name in self.knowledge.meanings:
            return call
        if density.name in self.knowledge.opaque:
            return None
        for entry, head in self.stated if MEMBER in density.name else ():
            is_of_one = head.data.name == density.name.replace(MEMBER, "") and not any(densities_in(entry.body))
            if is_of_one and _WHOLES.isdisjoint(name.text for name in entry.body.names()):
                return applied(entry, call.args[1:], self.knowledge)
        return self._by_law(call)

    def _by_law(self, call: Node) -> Node | None:
        """w ~ N(0, S) gives p(w), and not p(w | y). And y ~ N(Xw, R) gives p(y | w), and not p(y)."""
        knowledge, (_, point, *conditions) = self.knowledge, call.args
        if call.data.variables != (label_of(point, knowledge),):
            return None
        for entry in reversed(knowledge.facts.get(min(knowledge.names(point), default=""), ())):
            if entry.role is not Role.LAW or entry.tree.data[0].text != "~":
                continue
            subject, law = map(unbracketed, entry.tree.args)
            subject = subject.args[0] if subject.kind is Kind.GIVEN else subject
            if symbol_name(subject) == symbol_name(point) and law.data == "N" and len(law.args) == 2:
                held = knowledge.context(knowledge.names(law), Filter(optional=False))[1]
                if held & self.varying <= knowledge.names(*conditions) <= held:
                    return replace(law, args=(point, *law.args))
        return None
