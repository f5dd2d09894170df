"""A definition at time k holds at the other times that a line speaks of, and one for class c for each class."""

from collections.abc import Mapping, Set
from dataclasses import replace
from functools import lru_cache

from derive.notation.syntax import Kind, symbol_name
from derive.notation.times import Shift, holds_at_any_time, shift_between, steps
from derive.notes.context.entries import Entry
from derive.notes.prose.trees import has, parts

_CLASSES = "cg"


def at_another_time(name: str, meanings: Mapping[str, Entry], times: Set[tuple[str, int]]) -> Entry | None:
    """The latest such definition, moved to this name. Only at these times, since a recurrence would never end."""
    if not (own := steps([name])) or not own & times:
        return None
    for entry in sorted(meanings.values(), key=lambda entry: -entry.serial):
        shift = shift_between(symbol_name(entry.tree.args[0]) or "", name)
        if shift and _is_within(name, shift.old, times) and holds_at_any_time(entry.tree, shift.old):
            return _moved(entry, name, shift)
    return None


def for_one_class(name: str, meanings: Mapping[str, Entry]) -> Entry | None:
    """γ₁, from a definition of γ_c in terms of μ_c."""
    *labels, number = parts(name).labels or [""]
    stem = parts(name)._replace(labels=tuple(labels))
    for letter in _CLASSES if number.isdigit() else ():
        entry = meanings.get(stem.labelled(letter).text) or meanings.get(stem.text)  # c may be an index
        if not entry or symbol_name(entry.tree.args[0]) != stem.labelled(letter).text:
            continue
        if any(letter in each.labels for each in entry.body.names()) and not has(entry.body, Kind.SUM, Kind.PROD):
            return _moved(entry, name, Shift(letter, "", int(number)))
    return None


def _is_within(name: str, letter: str, times: Set[tuple[str, int]]) -> bool:
    return max(step for step in steps([name]) if step[0] == letter) in times


@lru_cache(maxsize=256)  # entries are told apart by identity
def _moved(entry: Entry, name: str, shift: Shift) -> Entry:
    return replace(entry, tree=shift.of_tree(entry.tree), about=frozenset([name]), replaces=None)
