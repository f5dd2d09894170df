"""The verdict on one statement of a document."""

from dataclasses import dataclass, field
from typing import Any, Literal

from derive.exact import Value
from derive.notes.documents.source import Place

Name = Literal["proved", "refuted", "carried", "unknown", "assumed", "unread"]
VERDICTS: tuple[Name, ...] = ("proved", "refuted", "carried", "unknown", "assumed", "unread")


@dataclass(frozen=True)
class Outcome:
    verdict: Name
    reason: str
    checked: str = ""  # the statement as it was read
    inferred: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    counterexample: dict[str, Value] | None = None
    sides: dict[str, Value] = field(default_factory=dict)
    repair: str = ""
    culprit: Place | None = None  # the part to point at, where that is not the whole right side


@dataclass(frozen=True)
class LineFinding:
    place: Place  # the relation sign
    extent: Place  # from the sign to the end of the right side
    text: str
    outcome: Outcome

    @property
    def verdict(self) -> Name:
        return self.outcome.verdict

    def as_json(self) -> dict[str, Any]:
        source = self.place.source
        where = {"file": str(source.path), "cell": source.cell, "line": self.place.line, "column": self.place.column}
        said = {name: value for name, value in vars(self.outcome).items() if name != "culprit"}
        return {name: value for name, value in {**where, **said}.items() if value} | {"text": self.text}
