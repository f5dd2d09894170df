"""Accounts as lines of a terminal. Under a headline, each command shows the parts that its table of details lists."""

import shutil
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from derive.notation import describe, unicode
from derive.report.account import Account, DerivationAccount
from derive.report.columns import columns
from derive.report.counterexample import show_values
from derive.report.line import TerminalLine
from derive.report.symbols import definition


class Detail(NamedTuple):
    """A part of an account in a template. It is left out where the part is empty."""

    part: str
    template: str = "{}"
    separator: str = "; "
    indent: int = 0
    bold: bool = False
    wraps: bool = False


_PARTS: dict[str, Callable[[Account], Iterable[str | None]]] = {
    "statement": lambda account: [account.statement],
    "reason": lambda account: [account.reason],
    "inferred": lambda account: account.inferred,
    "given": lambda account: map(describe, account.given),
    "conditions": lambda account: map(describe, account.conditions),
    "definitions": lambda account: (unicode(definition(name)) for name in account.definitions),
    "citation": lambda account: [] if account.verdict == "proved" else [account.checked],
    "working": lambda account: columns(account.working, _width(10, fallback=120)),
    "values": lambda account: [show_values(account.counterexample or {}, account.sides)],
    "repair": lambda account: [account.repair],
    "repairs": lambda account: (says for says, _ in account.repairs),
}
WORKING = Detail("working", "\n{}\n", "\n", indent=2)
CLAIM = (
    Detail("inferred", "Read with: {}."),
    Detail("conditions", "Provided that {}."),
    WORKING,
    Detail("reason"),
    Detail("values", indent=2),
    Detail("repairs", "Repair: {}.", ".\nOr: ", bold=True),
)
STEP = (
    Detail("definitions", "where {}", ",  "),
    Detail("inferred", "read as {}", ",  "),
    Detail("given", "if {}", ",  "),
    Detail("conditions", "provided that {}", ",  "),
    Detail("reason", wraps=True),
    Detail("citation", "({})", wraps=True),
)
FAILED_STEP = (Detail("statement"), CLAIM[0], Detail("reason"), Detail("values"), Detail("repair", "repair: {}"))
NOTE = (Detail("conditions", "provided that {}"),)
REFUTED_NOTE = (
    Detail("statement", "read as: {}"),
    Detail("inferred", "with: {}"),
    Detail("values", "counterexample:"),
    Detail("values", indent=2),
    Detail("repair", "repair: {}", bold=True),
)
_MARKS = {"proved": "✓", "refuted": "✗", "unknown": "?"}
_STANDING = {"cited": "    [cited]", "conditional": "    [rests on a citation]"}


def mark(verdict: str) -> str:
    return _MARKS.get(verdict, "·")


def details(account: Account, table: Sequence[Detail], indent: int = 0) -> Iterator[TerminalLine]:
    for detail in table:
        if part := detail.separator.join(filter(None, _PARTS[detail.part](account))):
            text, margin = detail.template.format(part), indent + detail.indent
            yield from _wrapped(text, margin) if detail.wraps else [TerminalLine(text, margin, bold=detail.bold)]


def claim_lines(account: Account) -> Iterator[TerminalLine]:
    claim = f": {account.statement}" if account.claims else ""
    yield TerminalLine(f"{mark(account.verdict)} {account.verdict}{claim}", 0, account.verdict, bold=True)
    yield from details(account, CLAIM, 2)


def derivation_lines(derivation: DerivationAccount, with_working: bool = False) -> Iterator[TerminalLine]:
    scope = derivation.scope
    yield TerminalLine(derivation.title, bold=True)
    yield from _wrapped(derivation.about, 2)
    shapes = [f"{unicode(s)} is {s.shape}" for s in scope.symbols.values() if not s.is_scalar]
    for label, items in (("Given", [*shapes, *map(describe, scope.facts)]), ("Read as", scope.inferred)):
        yield from [TerminalLine(f"{label} {',  '.join(items)}", 2)] if items else []
    for problem in derivation.problems:
        limits = f", subject to {', '.join(map(unicode, problem.constraints))}" if problem.constraints else ""
        yield TerminalLine(f"{problem.verb} {unicode(definition(problem.named))}{limits}", 2)
    yield TerminalLine()
    for step in derivation.steps:
        headline = f"{mark(step.verdict)} {step.number:>2}  {step.statement}{_STANDING.get(step.verdict, '')}"
        yield TerminalLine(headline, 2, "proved" if step.verdict == "proved" else "unknown")
        yield from details(step, (*STEP, WORKING) if with_working else STEP, 8)
    for about, claim in derivation.slips:
        yield TerminalLine(f"{mark('proved')} refuted the slip {unicode(claim) if claim else ''}", 2, "proved")
        yield from _wrapped(about, 8)


def failure_lines(derivation: DerivationAccount, headline: str, failure: Account) -> Iterator[TerminalLine]:
    yield from derivation_lines(derivation._replace(slips=()))
    yield TerminalLine(f"{mark(failure.verdict)} {headline}", 2, failure.verdict)
    yield from details(failure, FAILED_STEP, 8)


def _width(indent: int, fallback: int = 80) -> int:
    return max(40, min(shutil.get_terminal_size((fallback, 24)).columns, 120) - indent)


def _wrapped(text: str, indent: int) -> list[TerminalLine]:
    return [TerminalLine(line, indent) for line in textwrap.wrap(text, _width(indent))]
