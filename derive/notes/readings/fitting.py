"""Authors reuse letters. A line is read with as much of what came before as fits it, the latest first."""

from dataclasses import replace
from typing import NamedTuple

from derive.notation.elaboration.survey import space_shape
from derive.notation.syntax import Kind
from derive.notes.context.entries import Entry, Role
from derive.notes.context.knowledge import Knowledge
from derive.notes.readings.attempts import Result, attempt, posed
from derive.notes.readings.posing import Question
from derive.notes.readings.reshaping import reshaped

_MOST_SUSPECTS = 4


class Fit(NamedTuple):
    reading: Result  # without what does not fit
    clashes: list[Entry]  # the firm entries among those


def fit(strict: Result, knowledge: Knowledge, kept: frozenset[str] = frozenset()) -> Fit:
    """For a question that fails as it stands. The meanings of functions, and of the names in `kept`, always stay."""
    question = replace(strict.question, is_hasty=True)
    entries = (each for each in question.context(knowledge)[0] if each.place)
    doubtful = [each for each in entries if each.role is Role.SHAPE or each.subject not in kept | knowledge.functions]
    doubtful.sort(key=lambda each: (each.optional, -each.serial))
    best = posed(question.forgetting(doubtful), knowledge) if doubtful else strict
    if not best.problem and knowledge.families:
        best = posed(replace(best.question, declared=False), knowledge)
    if not best.problem:  # the line needs some of them, as x₁ needs x
        suspects = doubtful[: -_MOST_SUSPECTS - 1 : -1] if strict.status == best.status == "unread" else []
        found = (posed(question.forgetting([each]), knowledge) for each in suspects)
        best, doubtful = next((each for each in found if each.problem), best), []
    if not best.problem:
        return Fit(strict, [])
    clashes = []
    while entry := next((each for each in doubtful if _is_reached(each, best.question, knowledge)), None):
        doubtful.remove(entry)
        recalled = _recalling(best.question, entry)
        if (recalled.without or not recalled.declared) and (more := posed(recalled, knowledge)).problem:
            best = more
        elif _is_firm(entry, question):
            clashes.append(entry)
        elif not question.goals and (entry.is_example or entry.section != knowledge.section):
            knowledge.retire(entry)
    return Fit(replace(best, question=replace(best.question, is_hasty=False)), clashes)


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
    reading, clashes = fit(result, knowledge)
    loose = attempt(reading.question, knowledge) if reading.problem else reading
    if not clashes or not loose.problem:
        return loose
    left_out = loose.question.without.difference(clashes)
    whole = posed(replace(loose.question, without=left_out), knowledge) if left_out else result
    if whole.status != "misshapen":  # they clash with one another, and not with the line
        for entry in (each for each in clashes if each.section != knowledge.section and not question.goals):
            knowledge.retire(entry)
        return loose
    misshapen, shrunk = replace(whole, loose=loose), collapsed(loose, clashes)
    is_reused = not shrunk and all(entry.section != knowledge.section for entry in clashes) and loose.seems_true
    if (loose.status == "unknown" and not is_reused) or any(entry.section == knowledge.section for entry in shrunk):
        return misshapen
    if (shrunk or loose.is_false) and reshaped(misshapen.question, knowledge):
        return misshapen
    if loose.is_proved and any(entry.section == knowledge.section for entry in clashes):
        return loose.but("unknown", f"{misshapen.reason}; do the shapes declared above still hold?")
    return loose


def collapsed(loose: Result, entries: list[Entry]) -> list[Entry]:
    """The declared shapes that the line escapes only if an oblong matrix is square, or an array a scalar."""
    symbols = loose.problem.scope.symbols if loose.problem else {}
    shapes = ((each, space_shape(each.body)) for each in entries if each.role is Role.SHAPE)
    pairs = ((each, said, symbols[each.subject].shape) for each, said in shapes if each.subject in symbols)
    return [each for each, said, used in pairs if used.is_square > said.is_square or used.is_scalar > said.is_scalar]
