"""Authors reuse letters. A line is read with as much of what came before as fits it, the latest first."""

from dataclasses import replace
from typing import NamedTuple

from derive.notation.elaboration.survey import space_shape
from derive.notation.syntax import Kind
from derive.notes.context.knowledge import Entry, Knowledge, Role
from derive.notes.readings.attempts import Result, attempt, posed
from derive.notes.readings.posing import Question
from derive.notes.readings.reshaping import reshaped


class Fit(NamedTuple):
    reading: Result  # without what does not fit
    clashes: list[tuple[Entry, Result]]  # the firm entries that are left out, each with its misfit


def fit(question: Question, knowledge: Knowledge, kept: frozenset[str] = frozenset()) -> Fit:
    """The meanings of functions, and of the names in `kept`, are never left out."""
    strict = posed(question, knowledge)
    if strict.problem:
        return Fit(strict, [])
    kept |= knowledge.functions
    entries = (each for each in question.context(knowledge)[0] if each.place)
    doubtful = [each for each in entries if each.role is Role.SHAPE or each.subject not in kept]
    doubtful.sort(key=lambda each: (each.optional, -each.serial))
    best = posed(question.forgetting(doubtful), knowledge) if doubtful else strict
    if not best.problem and knowledge.families:
        best = posed(replace(best.question, declared=False), knowledge)
    if not best.problem:
        return Fit(best if best.status == "unread" else strict, [])
    clashes = []
    while entry := next((each for each in doubtful if _is_reached(each, best.question, knowledge)), None):
        doubtful.remove(entry)
        tried = posed(_recalling(best.question, entry), knowledge)
        best = tried if tried.problem else best
        if not tried.problem and _is_firm(entry, question):
            clashes.append((entry, tried))
        is_outlived = entry.is_example or (entry.section != knowledge.section and tried.status == "unread")
        if not tried.problem and is_outlived and not question.goals:
            knowledge.retire(entry)
    return Fit(best, clashes)


def _recalling(question: Question, entry: Entry) -> Question:
    return replace(question, without=question.without - {entry})


def _is_reached(entry: Entry, question: Question, knowledge: Knowledge) -> bool:
    return entry in _recalling(question, entry).context(knowledge)[0]


def _is_firm(entry: Entry, question: Question) -> bool:
    """An example or a special case lapses without a word, and a plain β need not be the bold one."""
    said = entry.tree.names()[0]
    fonts = {node.data.font for node in question.nodes if node.kind is Kind.NAME and node.data.text == said.text}
    is_other = said.font == "bold" and bool(fonts) and "bold" not in fonts
    return not (entry.optional or entry.is_example or is_other) and (entry.role is Role.SHAPE or entry.is_meaning)


def tried(question: Question, knowledge: Knowledge) -> Result:
    """Where a line clashes with a firm one above, either it is misshapen or a letter has changed its meaning."""
    result = attempt(question, knowledge)
    if result.problem:
        return result
    reading, clashes = fit(question, knowledge)
    clashes = [(entry, misfit) for entry, misfit in clashes if misfit.status == "misshapen"]
    loose = attempt(reading.question, knowledge) if reading.problem else reading
    if not clashes or not loose.problem:
        return loose
    left_out = loose.question.without - {entry for entry, _ in clashes}
    whole = posed(replace(loose.question, without=left_out), knowledge)
    misshapen = replace(whole if whole.status == "misshapen" else clashes[0][1], loose=loose)
    shrunk = collapsed(loose, [entry for entry, _ in clashes])
    if loose.status == "unknown" or any(entry.section == knowledge.section for entry in shrunk):
        return misshapen
    if (shrunk or loose.is_false) and reshaped(misshapen.question, knowledge):
        return misshapen
    if loose.is_proved and any(entry.section == knowledge.section for entry, _ in clashes):
        return loose.but("unknown", f"{misshapen.reason}; do the shapes declared above still hold?")
    return loose


def collapsed(loose: Result, entries: list[Entry]) -> list[Entry]:
    """The declared shapes that the line escapes only if an oblong matrix is square, or an array a scalar."""
    symbols = loose.problem.scope.symbols if loose.problem else {}
    shapes = ((each, space_shape(each.body)) for each in entries if each.role is Role.SHAPE)
    pairs = ((each, said, symbols[each.subject].shape) for each, said in shapes if each.subject in symbols)
    return [each for each, said, used in pairs if used.is_square > said.is_square or used.is_scalar > said.is_scalar]
