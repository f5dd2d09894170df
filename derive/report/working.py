"""The working of a proof as it is shown: the lines that a textbook would print, with one named move a line."""

from dataclasses import dataclass

from derive.report.text import Math, Text, plain
from derive.terms import Statement

NOTHING = Math("", "")


@dataclass(frozen=True)
class WorkingLine:
    """Lines are aligned between `left` and `right`."""

    left: Math  # NOTHING where the line goes on from the one above
    right: Math  # the relation and what follows it
    because: Text
    label: str = ""  # by which later lines cite the chain that ends here: "(a)"
    heading: Text = ()  # opens a case, or a new part of the proof
    is_move: bool = True  # False in the list of facts that stands in for a chain where no short one is found
    statement: Statement | None = None  # what the kernel checked for this line

    @property
    def latex(self) -> str:
        return f"{self.left.latex} {self.right.latex}".strip()

    @property
    def text(self) -> str:
        return f"{self.left.text} {self.right.text}".strip()

    @property
    def reason(self) -> str:
        return plain(self.because)


Working = tuple[WorkingLine, ...]


def sentences(working: Working) -> tuple[str, ...]:
    """The same as plain text, a line each."""
    told = (
        [plain(line.heading), " ".join(filter(None, [line.text, line.label, f"[{line.reason}]"]))] for line in working
    )
    return tuple(text for pair in told for text in pair if text)
