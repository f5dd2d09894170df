"""An exercise notebook that a student has filled in. Its answers are read from the cells, and nothing is run."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import nbformat

from derive.exercises.mark import Mark, Standing
from derive.exercises.questions import Question
from derive.exercises.sheet import Exercises
from derive.notes.documents.source import MAX_NOTEBOOK_BYTES, Place, Source, read_text
from derive.notes.finding import LineFinding, Name, Outcome
from derive.script import Derivation
from derive.terms import InputError

_VERDICTS: dict[Standing, Name] = {
    "right": "proved",
    "wrong": "refuted",
    "restated": "assumed",
    "incomplete": "assumed",
    "undecided": "unknown",
    "unread": "unread",
}


def marked_cells(path: Path, derivation: Derivation) -> tuple[list[LineFinding], list[Question]] | None:
    """The last answer to each exercise, and the questions that are answered rightly. None for any other file."""
    calls = list(_calls(path)) if path.suffix.lower() == ".ipynb" else []
    printed = [each.value for _, call in calls for each in call.keywords if each.arg == "printed"]
    if not printed or not isinstance(printed[0], ast.Constant):
        return None
    exercises = Exercises(derivation, printed=str(printed[0].value))
    if None in exercises.questions:
        raise InputError("its exercises are not those of this derivation")
    checks = ((source, call) for source, call in calls if ast.unparse(call.func).endswith(".check") and call.args[1:])
    last = {ast.unparse(call.args[0]): (source, call) for source, call in checks}
    findings, earned = [], []
    for number, question in enumerate(exercises.questions, 1):
        source, call = last.get(str(number), (None, None))
        if question and source and call and (mark := _mark(exercises, number, call.args[1])).verdict != "blank":
            start = source.line_starts[call.lineno - 1]
            place = Place(source, start, start + len(source.text[start:].partition("\n")[0]))
            findings.append(LineFinding(place, place, ast.unparse(call.args[1]), _outcome(mark, number)))
            earned += [question] if mark else []
    return findings, earned


def _outcome(mark: Mark, number: int) -> Outcome:
    said = Outcome(_VERDICTS[mark.verdict], f"exercise {number}: {mark.verdict}. {mark.reason}".partition("\n")[0])
    found = mark.refutation if mark.verdict == "wrong" else None
    return replace(said, counterexample=found.counterexample, sides=found.sides) if found else said


def _mark(exercises: Exercises, number: int, answer: ast.expr) -> Mark:
    try:
        return exercises.check(number, ast.literal_eval(answer))
    except (ValueError, TypeError):
        return Mark("unread", "It is code, which is not run here. Open the notebook to see its mark.")


def _calls(path: Path) -> Iterator[tuple[Source, ast.Call]]:
    for number, cell in enumerate(nbformat.reads(read_text(path, MAX_NOTEBOOK_BYTES), 4).cells, 1):
        with suppress(SyntaxError):
            nodes = ast.walk(ast.parse(cell.source if cell.cell_type == "code" else ""))
            yield from ((Source(path, cell.source, number), node) for node in nodes if isinstance(node, ast.Call))
