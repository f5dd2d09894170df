"""What a student is told of one answer."""

from dataclasses import dataclass, field
from typing import Literal

from derive.report.account import Account
from derive.report.counterexample import show_values
from derive.report.markdown import JUPYTER, escaped
from derive.report.refutation import counterexample
from derive.report.text import Display, Prose, formula, paragraph
from derive.terms import Statement, Term

Standing = Literal["right", "wrong", "restated", "incomplete", "undecided", "unread", "blank"]
_HEADLINES = {
    "right": "✓ Right.",
    "wrong": "✗ Wrong.",
    "restated": "Not an answer yet.",
    "incomplete": "Not the whole answer.",
    "undecided": "Undecided.",
    "unread": "Not read.",
    "blank": "No answer yet.",
}


@dataclass(frozen=True, repr=False)
class Mark:
    verdict: Standing
    reason: str
    read_as: tuple[Term | Statement, ...] = ()
    refutation: Account | None = field(default=None, compare=False)
    hint: str = ""

    def __bool__(self) -> bool:
        return self.verdict == "right"

    def __repr__(self) -> str:
        lines = [f"{_HEADLINES[self.verdict]} {self.reason}"]
        lines += [f"Read as: {', '.join(formula(each).text for each in self.read_as)}"] if self.read_as else []
        if self.refutation:
            lines += ["Counterexample:", show_values(self.refutation.counterexample or {}, self.refutation.sides)]
        return "\n".join([*lines, f"Hint: {self.hint}"] if self.hint else lines)

    def _repr_markdown_(self) -> str:
        prose: Prose = [paragraph("Read as"), Display(tuple(map(formula, self.read_as)))] if self.read_as else []
        prose += counterexample(self.refutation, self.refutation.given) if self.refutation else []
        prose += [paragraph(f"Hint: {self.hint}")] if self.hint else []
        reason, *place = self.reason.split("\n")
        pointer = "".join(f"\n    {line}" for line in place)  # indented, so that it is shown as it is
        return f"**{_HEADLINES[self.verdict]}** {escaped(reason)}\n{pointer}\n\n{JUPYTER.prose(prose)}".strip()
