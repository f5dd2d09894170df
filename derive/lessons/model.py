"""What a lesson holds, whatever its format. It is plain data, so that it can pass between processes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from derive.notation.names import SUPERSCRIPTS
from derive.report.passages import Passage
from derive.report.text import Display, Paragraph, Text


class CodeLine(NamedTuple):
    number: int
    text: str
    steps: tuple[int, ...]  # those that justify it


@dataclass(frozen=True)
class Listing:
    title: str
    lines: tuple[CodeLine, ...]  # with their imports
    module: str  # the same with docstrings and types
    program: str  # that again, with the routines in place of their imports, and with the worked example
    suffix: str = "_code"  # of the name of the program's file

    def excerpt(self, step: int) -> list[CodeLine]:
        """The statements that a step justifies. Among several functions, each is under the line that names its own."""
        heads = [line for line in self.lines if line.text.startswith("def ")]
        found = [line for line in self.lines if step in line.steps and not line.text.lstrip().startswith("#")]
        if len(heads) == 1:
            return [line._replace(text=line.text.removeprefix("    ")) for line in found]
        return sorted({*found, *(max(head for head in heads if head < line) for line in found)})


@dataclass(frozen=True)
class ProofBlock:
    steps: tuple[Passage, ...]
    listings: tuple[Listing, ...]


@dataclass(frozen=True)
class Call:
    """A call of the generated code, what it returned, and a statement that holds it to the exact answer."""

    source: str
    output: str
    assertion: str


@dataclass(frozen=True)
class Table:
    head: tuple[str, ...]
    rows: tuple[tuple[Text, ...], ...]


def power_of_ten(exponent: int) -> str:
    return "10" + "".join(SUPERSCRIPTS[character] for character in str(exponent))


Stroke = Literal["line", "bold", "dashed", "guide", "joined dots", "faint", "arrow", "region"]
Style = Stroke | Literal["dots", "mark", "cross", "filled", "hollow", "rings"]


@dataclass(frozen=True)
class Series:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    style: Style = "line"


@dataclass(frozen=True)
class Plot:
    """Without labels for its axes it is a diagram, and each series is named where it ends."""

    name: str
    caption: Text
    description: str  # what it shows, for a reader who cannot see it
    series: tuple[Series, ...]
    x_label: str = ""
    y_label: str = ""
    x_scale: Literal["linear", "log"] = "linear"
    y_limits: tuple[float, float] | None = None
    y_scale: Literal["linear", "log"] = "linear"
    plane: tuple[float, float] | None = None  # the limits of x, where both axes have one scale and angles are true


Block = Paragraph | Display | ProofBlock | Call | Table | Plot


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    about: str
    sections: tuple[Section, ...]
    failures: tuple[tuple[str, str], ...]  # the verdict and the summary of each test that the code did not pass

    @property
    def blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)

    @property
    def listings(self) -> list[Listing]:
        return [listing for block in self.blocks if isinstance(block, ProofBlock) for listing in block.listings]

    @property
    def plots(self) -> list[Plot]:
        return [block for block in self.blocks if isinstance(block, Plot)]
