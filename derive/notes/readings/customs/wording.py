"""A line as the reader gets it."""

from typing import NamedTuple

from derive.notation.syntax import Node


class Wording(NamedTuple):
    claim: Node
    beside: tuple[Node, ...]  # goals and values, which are read with the claim and keep their order
    given: tuple[Node | str, ...]
    generalised: frozenset[str] = frozenset()  # names read as any function or law, where the text means one of them
