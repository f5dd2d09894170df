"""What an audit ran, and what it found."""

from dataclasses import asdict, dataclass
from itertools import groupby
from math import floor, log10
from typing import Any

MOST_DIGITS = 16.0
_LONGEST_ROW = 2000


def digits_of(error: float) -> float:
    return round(min(max(0.0, -log10(max(error, 1e-99))), MOST_DIGITS), 1)


def _indented(row: str) -> str:
    return f"    {row}" if len(row) <= _LONGEST_ROW else f"    {row[:100]} …  # The report's JSON has it whole."


@dataclass(frozen=True)
class Check:
    name: str
    cases: int
    passed: bool


@dataclass(frozen=True)
class Digits:
    """The digits kept on one case. `needed` is what its conditioning asks for; 0 where nothing can be asked."""

    kind: str
    condition: float
    digits: float
    needed: float


@dataclass(frozen=True)
class Finding:
    """`example` is the smallest failing input, as Python that needs only `import numpy as np`."""

    kind: str
    says: str
    example: str = ""
    neighbour: str = ""


@dataclass(frozen=True)
class Report:
    name: str
    against: str
    kinds: dict[str, int]  # the number of cases of each kind of data
    checks: list[Check]
    digits: list[Digits]
    findings: list[Finding]
    notes: list[str]  # what is worth knowing, and is no fault

    @property
    def passed(self) -> bool:
        return not self.findings

    @property
    def verdict(self) -> str:
        """In the words of a claim's. It is unknown where no test could be made."""
        return "proved" if self.passed else "refuted" if self.kinds else "unknown"

    def __bool__(self) -> bool:
        """So that `assert report` cannot pass by accident."""
        return self.passed

    @property
    def cases(self) -> int:
        return sum(self.kinds.values())

    @property
    def summary(self) -> str:
        if not self.kinds:
            return f"{self.name} was not tested"
        if self.findings:
            faults = "; ".join(f"{f.kind} ({f.neighbour})" if f.neighbour else f.kind for f in self.findings)
            return f"{self.name} fails: {faults}"
        kept = [sample.digits for sample in self.digits if sample.needed]
        least = f", keeping at least {floor(min(kept))} digits" if kept and min(kept) >= 11 else ""
        return f"{self.name} passes on {self.cases} inputs of {len(self.kinds)} kinds{least}"

    def lines(self) -> list[str]:
        """Everything but the summary."""
        lines = []
        for finding in self.findings:
            lines.append(f"{finding.kind}: {finding.says}")
            if finding.example:
                lines += ["The smallest failing input found:", *map(_indented, finding.example.split("\n"))]
            lines.append("")
        if self.checks:
            lines += [f"{'check':<27}inputs"]
            lines += [f"{c.name:<27}{c.cases:>6}  {'passed' if c.passed else 'failed'}" for c in self.checks]
        return [*lines, *self._table(), *([""] if self.notes else []), *(f"note: {note}" for note in self.notes)]

    def _table(self) -> list[str]:
        """For each band of condition numbers, the case that falls furthest short, or comes nearest to it."""
        asked = sorted((sample for sample in self.digits if sample.needed), key=lambda sample: sample.condition)
        rows = ["", "condition number  inputs  digits kept  digits needed"] if asked else []
        for band, group in groupby(asked, lambda sample: 2 * floor(log10(sample.condition) / 2)):
            samples = list(group)
            worst = min(samples, key=lambda sample: sample.digits - sample.needed)
            rows.append(f"{f'1e{band} to 1e{band + 2}':<18}{len(samples):>6}{worst.digits:>13.1f}{worst.needed:>15.1f}")
        return rows

    def __str__(self) -> str:
        return "\n".join([self.summary, "", *self.lines()])

    def as_json(self) -> dict[str, Any]:
        return {"passed": self.passed, "summary": self.summary, "cases": self.cases, **asdict(self)}

    def require(self, check: str | None = None) -> None:
        """Raise AssertionError, with the whole report, unless that check ran and passed; or all, if none is named."""
        __tracebackhide__ = True
        if not (any(c.name == check and c.passed for c in self.checks) if check else self.passed):
            raise AssertionError(str(self))
