"""Files of answers, and the one line that sums up each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from derive import library
from derive.exercises.prompts import title
from derive.exercises.questions import Question, questions
from derive.exercises.written.marker import marked
from derive.exercises.written.notebooks import marked_cells
from derive.notation import read
from derive.notes.documents.files import documents_in, load_macros, open_document
from derive.notes.documents.source import Place, Source
from derive.notes.documents.tokens import spell, tokenize
from derive.notes.finding import LineFinding, Outcome
from derive.terms import InputError

Grade = Literal["right", "partial", "wrong", "undecided", "unanswered", "unreadable"]
GRADES: tuple[Grade, ...] = ("right", "partial", "wrong", "undecided", "unanswered", "unreadable")
_UNREADABLE = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".zip")


@dataclass(frozen=True)
class Result:
    path: Path
    mark: Grade
    summary: str
    findings: Sequence[LineFinding] = field(default=(), repr=False)
    answered: Sequence[int] = ()  # the numbers of the exercises

    def as_json(self) -> list[dict[str, Any]]:
        """A file with no statement still gets an object, so that no student is lost."""
        start = Place(Source(self.path, ""), 0, 0)
        findings = self.findings or [LineFinding(start, start, "", Outcome("unread", self.summary))]
        return [finding.as_json() | {"mark": self.mark, "answered": list(self.answered)} for finding in findings]


class Assignment:
    """A derivation that students were asked for. `given` holds in every answer."""

    def __init__(self, target: str, given: Sequence[str] = (), macros: Sequence[Path] = ()) -> None:
        self.derivation, self.name = library.load(target), library.path_of(target).stem
        self.macros, self.questions = load_macros(macros), questions(self.derivation)
        given = [spell(self.macros.expand(tokenize(text))) for text in given]
        self.scope = read([], given, self.derivation.scope).scope

    def mark(self, path: Path) -> Result:
        """Whatever goes wrong with one file, the others are still marked."""
        try:
            if path.is_dir():
                documents_in(path)
            if path.suffix.lower() in _UNREADABLE:
                raise InputError(f"a {path.suffix} file cannot be read; ask for Markdown, LaTeX or a notebook")
            document = open_document(path, self.macros)
            if (cells := marked_cells(path, self.derivation)) is not None:
                return self._summed_up(path, *cells, wanted=[self.questions])
            findings, earned = marked(document, self.derivation, self.name, self.scope, self.questions)
        except InputError as error:
            return Result(path, "unreadable", error.message.removeprefix(f"{path}: "))
        except Exception as error:
            return Result(path, "unreadable", f"derive itself failed on it: {type(error).__name__}: {error}")
        problems = self.derivation.problems
        wanted = [[each for each in self.questions if each.solves and each.problem is problem] for problem in problems]
        return self._summed_up(path, findings, earned, wanted=[*filter(None, wanted)])

    def _summed_up(
        self, path: Path, findings: Sequence[LineFinding], earned: Sequence[Question], wanted: list[list[Question]]
    ) -> Result:
        """The work is whole once it has all of one of the `wanted` lists."""
        numbers = sorted(each.number for each in earned)
        missing = min(([each for each in group if each.number not in numbers] for group in wanted), key=len, default=[])
        refuted, undecided = _lines(findings, "refuted"), _lines(findings, "unknown", "unread")
        parts = [f"{refuted} refuted"] if refuted else []
        parts += [f"{undecided} not decided"] if undecided else []
        parts += [f"has {_named(earned)}"] if earned else []
        parts += [f"lacks {_named(missing)}"] if missing and earned else []
        done: Grade = "unanswered" if not earned else "partial" if missing else "right"
        mark: Grade = "wrong" if refuted else "undecided" if undecided else done
        if mark == "unanswered":
            parts = [
                "no line answers an exercise" if findings else "no answer was found; write equations between $ signs"
            ]
        return Result(path, mark, "; ".join(parts), findings, numbers)


def answer_files(paths: Sequence[Path]) -> list[Path]:
    """With those that a student may have handed in and that cannot be read, so that each gets its line."""
    return list(dict.fromkeys(file for path in paths for file in (_in_folder(path) if path.is_dir() else [path])))


def _in_folder(folder: Path) -> list[Path]:
    try:
        documents = documents_in(folder)
    except InputError:
        documents = []
    stems = {path.with_suffix("") for path in documents}
    others = (path for path in folder.rglob("[!.]*") if path.suffix.lower() in _UNREADABLE)
    unread = [path for path in others if path.with_suffix("") not in stems]
    return sorted([*documents, *unread]) or [folder]


def _lines(findings: Sequence[LineFinding], *verdicts: str) -> str:
    places = [finding.place for finding in findings if finding.verdict in verdicts]
    noun = "cell" if places and places[0].source.cell else "line"
    numbers = list(dict.fromkeys(str(place.source.cell or place.line) for place in places))
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(numbers)}" if numbers else ""


def _named(asked: Sequence[Question]) -> str:
    asked = sorted(asked, key=lambda each: each.number)
    numbers = [str(each.number) for each in asked if not title(each)]
    others = [f"exercise{'s' * (len(numbers) > 1)} {', '.join(numbers)}"] if numbers else []
    return ", ".join([*dict.fromkeys(filter(None, map(title, asked))), *others])
