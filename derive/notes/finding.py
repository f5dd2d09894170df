"""The verdict on one statement of a document."""

import os
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal

from derive.notes.documents.source import Place
from derive.report.account import Account
from derive.report.json import account_json

Name = Literal["proved", "refuted", "carried", "unknown", "assumed", "unread"]
VERDICTS: tuple[Name, ...] = ("proved", "refuted", "carried", "unknown", "assumed", "unread")


@dataclass(frozen=True)
class Outcome(Account):
    verdict: Name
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

    @property
    def key(self) -> Hashable:
        """The same for the same verdict on a chapter that several documents share."""
        source = self.place.source
        return os.path.realpath(source.path), source.cell, self.place.start, self.verdict

    def as_json(self) -> dict[str, Any]:
        source, said = self.place.source, account_json(self.outcome)
        where = {"file": str(source.path), "cell": source.cell, "line": self.place.line, "column": self.place.column}
        own = {**where, "checked": said["statement"]}
        return {name: value for name, value in own.items() if value} | said | {"text": self.text}
