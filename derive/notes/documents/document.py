"""A document as the checker sees it: running prose, with a numbered mark where each other item stood."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from derive.notes.documents.source import Place
from derive.notes.documents.tokens import TexToken

MARK = re.compile(r"⟦(\d+)⟧")


@dataclass(frozen=True)
class Formula:
    place: Place
    tokens: list[TexToken]  # with macros expanded
    display: bool


@dataclass(frozen=True)
class Directive:
    """An author's instruction in a comment: `derive: assume A = A^T`."""

    place: Place
    verb: str
    tokens: list[TexToken]


@dataclass(frozen=True)
class Heading:
    place: Place
    starts_afresh: bool = False  # nothing that was said before holds after it


@dataclass(frozen=True)
class Unreadable:
    place: Place
    reason: str


Item = Formula | Directive | Heading | Unreadable


@dataclass
class Document:
    items: list[Item] = field(default_factory=list)
    inputs: set[Path] = field(default_factory=set)  # the files that it inputs, resolved
    input_sizes: list[int] = field(default_factory=list)  # one for each time that a file is input
    _parts: list[str] = field(default_factory=list)

    @property
    def prose(self) -> str:
        return "".join(self._parts)

    def for_definitions(self) -> "Document":
        """Somewhere to read a style file into: it counts as an input, but its text is no part of this document."""
        return Document(inputs=self.inputs, input_sizes=self.input_sizes)

    def parts(self) -> list["Document"]:
        """Those that are independent of each other, such as the docstrings of a file."""
        parts = [Document()]
        for k, piece in enumerate(MARK.split(self.prose)):
            if k % 2 == 0:
                parts[-1].write(piece)
            elif isinstance(item := self.items[int(piece)], Heading) and item.starts_afresh:
                parts.append(Document())
            else:
                parts[-1].add(item)
        return [part for part in parts if part.items]

    def write(self, text: str) -> None:
        self._parts.append(text.replace("⟦", "["))

    def add(self, item: Item) -> None:
        self._parts.append(f"⟦{len(self.items)}⟧")
        self.items.append(item)
