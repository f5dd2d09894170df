"""What stays true of a name whose meaning or law a reading leaves out: it is still random, or still a covariance."""

from collections.abc import Iterable

from derive.notation.syntax import Kind, Node, unbracketed
from derive.notes.context.entries import Entry, Role
from derive.notes.context.knowledge import Knowledge
from derive.notes.prose import trees
from derive.notes.readings.customs.moments import described, is_moment, is_parameter


def remnants(
    entries: list[Entry], without: Iterable[Entry], reached: set[str], knowledge: Knowledge, is_random: bool
) -> tuple[list[Entry], list[Node]]:
    """The entries to keep, and what to add. Separate Gaussians count as independent, so its sources lose their laws."""
    left_out = sorted((each for each in without if each.about <= reached), key=lambda each: each.serial)
    meanings = [each for each in left_out if each.is_meaning and each.subject not in knowledge.functions]
    said = [
        trees.with_property(_name(each), "positive semidefinite") for each in meanings if trees.is_covariance(each.body)
    ]
    if not is_random:
        return entries, said
    drawn = {each: sources for each in meanings if (sources := _sources(each.body, knowledge, {each.subject}))}
    letters = {trees.parts(name).letter for each, sources in drawn.items() for name in (each.subject, *sources)}
    tied = [each for each in entries if _is_drawn(each) and trees.parts(each.subject).letter in letters]
    subjects = [
        *map(_name, drawn),
        *(part for law in (*left_out, *tied) if law.role is Role.LAW for part in described(law.tree)),
    ]
    names = {repr(each): each for each in subjects if each.kind is Kind.NAME}
    said += [trees.with_property(each, "random") for each in names.values()]
    return [each for each in entries if each not in tied], said


def _is_drawn(entry: Entry) -> bool:
    return entry.tree.kind is Kind.CHAIN and entry.tree.data[0].text == "~"


def _name(entry: Entry) -> Node:
    return unbracketed(entry.tree.args[0])


def _sources(tree: Node, knowledge: Knowledge, seen: set[str]) -> set[str]:
    """The names that may make it random. A moment is not, unless it is conditional."""
    if tree.kind is not Kind.NAME:
        parts = () if is_moment(tree) and not trees.has(tree, Kind.GIVEN) else tree.args
        return {name for part in parts for name in _sources(part, knowledge, seen)}
    name, key = tree.data, knowledge.key(tree.data)
    if key in seen or not knowledge.variables(tree):
        return set()
    meaning = knowledge.meanings.get(key)
    if meaning and meaning.role is not Role.NOISE:
        return _sources(meaning.body, knowledge, seen | {key})
    has_law = any(described(fact.tree) for fact in knowledge.facts.get(key, ()))
    return {key} if has_law or name.letter in ("Y", "Z") or not (name.is_capital or is_parameter(name)) else set()
