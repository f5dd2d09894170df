"""`derive check`: the verdicts on a document, laid out as a compiler would."""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from derive.cli.exits import REFUTED, TROUBLE, UNDECIDED
from derive.cli.terminal import progress, say, say_json, show
from derive.terms import Span

if TYPE_CHECKING:
    from derive.exercises.written.students import Assignment
    from derive.notes.documents.source import Place
    from derive.notes.finding import LineFinding

_MARK_COLOURS = {"right": "proved", "wrong": "refuted", "unreadable": "refuted"}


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
    from derive.notes.check import Checker

    if against is not None:
        from derive.exercises.written.students import Assignment

        raise typer.Exit(_mark(Assignment(against, given or (), macros or ()), paths, strict, verbose, as_json))
    checker = Checker(given or (), macros or ())
    findings: list[LineFinding] = []
    checked = failed = empty = 0
    named = {os.path.realpath(path) for path in paths}
    for entry in checker.open(paths):
        if isinstance(entry, Exception):
            failed += 1
            say(f"error: {entry}", verdict="refuted", error=True)
            continue
        path, document = entry
        with progress(f"checking {path}"):
            found = checker.check(document)
        checked += 1
        findings += found
        if not checker.has_statements and os.path.realpath(path) in named:
            empty += 1
            say(f"{path}: no statement was found, so nothing was checked", verdict="unknown", error=as_json)
        if not as_json:
            _show_file(path, found, verbose)
    counts = Counter(finding.verdict for finding in findings)
    if as_json:
        say_json([finding.as_json() for finding in findings])
    else:
        _show_counts(counts, checked, failed)
    undecided = strict and (counts["unknown"] or counts["unread"] or empty)
    raise typer.Exit(2 if failed else 1 if counts["refuted"] else 3 if undecided else 0)


def _mark(assignment: Assignment, paths: list[Path], strict: bool, verbose: bool, as_json: bool) -> int:
    """One line for each student, after the findings if there is one file or they are asked for."""
    from derive.exercises.written.students import GRADES, answer_files

    files, results = answer_files(paths), []
    for path in files:
        with progress(f"marking {path}"):
            results.append(result := assignment.mark(path))
        if not as_json:
            _show_file(path, list(result.findings) if verbose or paths == [path] else [], verbose)
            say(f"{path}: {result.mark}: {result.summary}", verdict=_MARK_COLOURS.get(result.mark, "unknown"))
    marks = Counter(result.mark for result in results)
    if as_json:
        say_json([statement for result in results for statement in result.as_json()])
    elif len(files) > 1:
        say(f"{len(files)} answers: {', '.join(f'{marks[mark]} {mark}' for mark in GRADES if marks[mark])}", bold=True)
    is_open = marks["undecided"] or marks["unanswered"] or (strict and marks["partial"])
    return TROUBLE if marks["unreadable"] else REFUTED if marks["wrong"] else UNDECIDED if is_open else 0


def _show_file(path: Path, findings: list[LineFinding], verbose: bool) -> None:
    for finding in findings:
        if verbose or finding.verdict not in ("proved", "assumed"):
            _show_finding(finding, verbose)
    proved = (finding.outcome for finding in findings if finding.verdict == "proved")
    if inferred := dict.fromkeys(shape for outcome in proved for shape in outcome.inferred):
        say(f"{path}: note: the proofs assume that {'; '.join(inferred)}")


def _show_finding(finding: LineFinding, verbose: bool) -> None:
    from derive.report.terminal import NOTE, REFUTED_NOTE, details

    outcome = finding.outcome
    say(f"{finding.place}: {outcome.verdict}: {outcome.reason}", verdict=outcome.verdict)
    if outcome.verdict == "refuted":
        _show_source(outcome.culprit or finding.extent)
        show(details(outcome, REFUTED_NOTE, 4))
        say()
    else:
        say(_shortened(finding.text), indent=4)
        show(details(outcome, NOTE if verbose else (), 4))


def _show_source(place: Place) -> None:
    code, carets = Span(place.source.text, place.start, place.end).caret(width=160).split("\n")
    say(f"{place.line:>5} | {code}\n      | {carets}")


def _shortened(text: str, width: int = 116) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _show_counts(counts: Counter, checked: int, failed: int) -> None:
    from derive.notes.finding import VERDICTS

    def counted(number: int, noun: str) -> str:
        return f"{number} {noun}{'' if number == 1 else 's'}"

    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS)
    unopened = f"; {counted(failed, 'file')} could not be checked" if failed else ""
    say(f"{counted(counts.total(), 'statement')} in {counted(checked, 'file')}: {tally}{unopened}", bold=True)
