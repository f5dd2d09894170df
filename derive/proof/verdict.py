"""The answer to a claim."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

from derive.terms import Statement

# A size or a scalar is a number, a vector a list, a matrix a list of rows. An irrational value is shown as text.
Number = int | Fraction | str
Value = Number | list[Number] | list[list[Number]]


@dataclass(frozen=True)
class Repair:
    """A small edit that makes a refuted claim provable."""

    says: str  # "holds with 2λw", "holds if A is symmetric"
    statement: Statement | None  # the claim after the edit


@dataclass(frozen=True)
class Verdict:
    verdict: Literal["proved", "refuted", "unknown"]
    statement: Statement | None  # what was checked; None if its shapes do not fit
    reason: str  # one sentence: how it was checked, why it fails, or what was tried
    inferred: tuple[str, ...] = ()  # shapes and readings that the input left open

    conditions: tuple[Statement, ...] = ()  # what must exist, beyond what is given
    argument: tuple[str, ...] = ()  # the proof, a sentence a line
    rules: tuple[str, ...] = ()  # the names of the rules that the proof rests on
    used: tuple[Statement, ...] = ()  # the hypotheses that it rests on
    certificate: list[dict[str, Any]] = field(default_factory=list, repr=False)

    counterexample: dict[str, Value] | None = None  # by symbol name, sizes included
    sides: dict[str, Value] = field(default_factory=dict)  # what differs there, by label: "left side", ...
    repair: Repair | None = None
