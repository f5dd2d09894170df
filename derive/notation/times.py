"""Subscripts that count steps: the k of xₖ, xₖ₋₁ and x_{k|k−1}."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from derive.notation.comparisons import rewritten
from derive.notation.names import GREEK, SQUARED, Name
from derive.notation.syntax import Kind, Node

_RUNNING = "ijklmnst"
_STEP = re.compile("([knt])([-+][0-9])?")


class Shift(NamedTuple):
    """Puts `new` + `offset` for the letter `old`. With no new letter, the offset is the value."""

    old: str
    new: str
    offset: int

    def __call__(self, key: str) -> str:
        return self.of_name(_parts(key)).text + SQUARED * key.endswith(SQUARED)

    def of_name(self, name: Name) -> Name:
        step = f"{self.old}([-+][0-9])?"
        return name._replace(labels=tuple(re.sub(step, self._moved, x) if _runs(x) else x for x in name.labels))

    def of_tree(self, tree: Node) -> Node:
        """Every node is a new one, since an I or a 0 takes its size from its place. I_n does not move."""

        def moved(node: Node) -> Node:
            is_moved = node.kind is Kind.NAME and node.data.letter not in ("I", "0", "1")
            return replace(node, data=self.of_name(node.data) if is_moved else node.data)

        return rewritten(tree, moved)

    def _moved(self, found: re.Match[str]) -> str:
        offset = self.offset + int(found[1] or 0)
        return str(offset) if not self.new else f"{self.new}{offset:+}" if offset else self.new


def _parts(key: str) -> Name:
    return Name.of(key.removesuffix(SQUARED))


def _runs(label: str) -> bool:
    return label not in GREEK and not re.search("[A-Za-z]{3}", label)


def running_letters(key: str) -> set[str]:
    return {letter for label in _parts(key).labels if _runs(label) for letter in label if letter in _RUNNING}


def steps(keys: Iterable[str]) -> set[tuple[str, int]]:
    """The times in these names, each a letter and an offset."""
    parts = (part for key in keys for label in _parts(key).labels for part in re.split("[|,]", label))
    return {(found[1], int(found[2] or 0)) for part in parts if (found := _STEP.fullmatch(part))}


def shift_between(key: str, other: str) -> Shift | None:
    """The steps in time that take the one name to the other."""
    pairs = ((letter, to - start) for letter, start in steps([key]) for same, to in steps([other]) if same == letter)
    shifts = (Shift(letter, letter, offset) for letter, offset in sorted(pairs) if offset)
    return next((shift for shift in shifts if shift(key) == other), None)


def holds_at_any_time(definition: Node, letter: str) -> bool:
    """Its body moves with the letter, and only by subscripts. xₖ = Aᵏx₀ may be the hypothesis of an induction."""
    body = definition.args[1]
    is_bound = any(node.kind in (Kind.SUM, Kind.PROD) and node.data == letter for node in body.walk())
    names = [name.text for name in body.names()]
    return letter in {each for each, _ in steps(names)} and letter not in names and not is_bound
