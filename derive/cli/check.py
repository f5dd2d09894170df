"""`derive check`: the verdicts on a document, laid out as a compiler would."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from derive.cli.exits import REFUTED, TROUBLE, UNDECIDED
from derive.cli.terminal import progress, say, say_json, show
from derive.report.line import TerminalLine
from derive.terms import Span

if TYPE_CHECKING:
    from derive.exercises.written.students import Assignment
    from derive.notes.check import Checker
    from derive.notes.documents.document import Document
    from derive.notes.documents.source import Place
    from derive.notes.finding import LineFinding

_MARK_COLOURS = {"right": "proved", "wrong": "refuted", "unreadable": "refuted"}
_FORMULAS_FOR_A_WORKER = 30  # They take about as long to check as it takes to start.


class Told(NamedTuple):
    """A finding, as a worker hands it back for printing."""

    key: Hashable
    verdict: str
    assumed: Sequence[str]  # the shapes that its proof took for granted
    lines: list[TerminalLine]
    json: dict[str, Any]


def check(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE|FOLDER|- ...", readable=False)],
    given: Annotated[list[str] | None, typer.Option(metavar="FACT", help="It holds in every file; repeat it.")] = None,
    against: Annotated[
        str | None, typer.Option(metavar="NAME|SCRIPT.py", help="Mark each file as an answer to this derivation.")
    ] = None,
    macros: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="LaTeX macros; repeat it.")] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 3 if a statement is unknown or unread, or a file has none.")
    ] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show proved and assumed statements too.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one array, an object for each statement.")] = False,
) -> None:
    """Check the mathematics in Markdown, LaTeX, reStructuredText, notebooks and docstrings. - is standard input."""
    from derive.cores import workers
    from derive.notes.check import Checker

    if against is not None:
        from derive.exercises.written.students import Assignment

        raise typer.Exit(_mark(Assignment(against, given or (), macros or ()), paths, strict, verbose, as_json))
    checker = Checker(given or (), macros or ())
    opened = list(checker.open(paths))
    documents = [entry for entry in opened if isinstance(entry, tuple)]
    failed, empty = len(opened) - len(documents), 0
    for error in (entry for entry in opened if isinstance(entry, Exception)):
        say(f"error: {error}", verdict="refuted", error=True)
    named = {os.path.realpath(path) for path in paths}
    findings: list[Told] = []
    reported: set[Hashable] = set()
    sizes = [len(document.items) for _, document in documents]
    with workers(min(len(documents), sum(sizes) // _FORMULAS_FOR_A_WORKER)) as cores:
        job = partial(_checked, checker, verbose, as_json)
        outcomes = cores.map(job, [document for _, document in documents], sizes=sizes)
        for done, (path, _) in enumerate(documents):
            with progress(f"checking {path}", done, len(documents)):
                every = next(outcomes)
            if not every and os.path.realpath(path) in named:
                empty += 1
                say(f"{path}: no statement was found, so nothing was checked", verdict="unknown", error=as_json)
            findings += (found := [finding for finding in every if finding.key not in reported])
            reported.update(finding.key for finding in found)
            if not as_json:
                _show_file(path, found)
    counts = Counter(finding.verdict for finding in findings)
    if as_json:
        say_json([finding.json for finding in findings])
    else:
        _show_counts(counts, len(documents), failed)
    undecided = strict and (counts["unknown"] or counts["unread"] or empty)
    raise typer.Exit(2 if failed else 1 if counts["refuted"] else 3 if undecided else 0)


def _mark(assignment: Assignment, paths: list[Path], strict: bool, verbose: bool, as_json: bool) -> int:
    """One line for each student, after the findings if there is one file or they are asked for."""
    from derive.exercises.written.students import GRADES, answer_files

    files, results = answer_files(paths), []
    for done, path in enumerate(files):
        with progress(f"marking {path}", done, len(files)):
            results.append(result := assignment.mark(path))
        if not as_json:
            shown = result.findings if verbose or paths == [path] else ()
            _show_file(path, [_told(finding, verbose) for finding in shown])
            say(f"{path}: {result.mark}: {result.summary}", verdict=_MARK_COLOURS.get(result.mark, "unknown"))
    marks = Counter(result.mark for result in results)
    if as_json:
        say_json([statement for result in results for statement in result.as_json()])
    elif len(files) > 1:
        say(f"{len(files)} answers: {', '.join(f'{marks[mark]} {mark}' for mark in GRADES if marks[mark])}", bold=True)
    is_open = marks["undecided"] or marks["unanswered"] or (strict and marks["partial"])
    return TROUBLE if marks["unreadable"] else REFUTED if marks["wrong"] else UNDECIDED if is_open else 0


def _checked(checker: Checker, verbose: bool, as_json: bool, document: Document) -> list[Told]:
    return [_told(finding, verbose, as_json) for finding in checker.check(document)]


def _told(finding: LineFinding, verbose: bool, as_json: bool = False) -> Told:
    is_shown = not as_json and (verbose or finding.verdict not in ("proved", "assumed"))
    lines = list(_lines(finding, verbose)) if is_shown else []
    assumed = finding.outcome.inferred if finding.verdict == "proved" else ()
    return Told(finding.key, finding.verdict, assumed, lines, finding.as_json() if as_json else {})


def _show_file(path: Path, findings: list[Told]) -> None:
    show(line for finding in findings for line in finding.lines)
    if inferred := dict.fromkeys(shape for finding in findings for shape in finding.assumed):
        say(f"{path}: note: the proofs assume that {'; '.join(inferred)}")


def _lines(finding: LineFinding, verbose: bool) -> Iterator[TerminalLine]:
    from derive.report.terminal import NOTE, REFUTED_NOTE, details

    outcome = finding.outcome
    yield TerminalLine(f"{finding.place}: {outcome.verdict}: {outcome.reason}", verdict=outcome.verdict)
    if outcome.verdict == "refuted":
        yield TerminalLine(_pointed_at(outcome.culprit or finding.extent))
        yield from details(outcome, REFUTED_NOTE, 4)
        yield TerminalLine()
    else:
        yield TerminalLine(_shortened(finding.text), indent=4)
        yield from details(outcome, NOTE if verbose else (), 4)


def _pointed_at(place: Place) -> str:
    code, carets = Span(place.source.text, place.start, place.end).caret(width=160).split("\n")
    return f"{place.line:>5} | {code}\n      | {carets}"


def _shortened(text: str, width: int = 116) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _show_counts(counts: Counter, checked: int, failed: int) -> None:
    from derive.notes.finding import VERDICTS

    def counted(number: int, noun: str) -> str:
        return f"{number} {noun}{'' if number == 1 else 's'}"

    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS)
    unopened = f"; {counted(failed, 'file')} could not be checked" if failed else ""
    say(f"{counted(counts.total(), 'statement')} in {counted(checked, 'file')}: {tally}{unopened}", bold=True)
