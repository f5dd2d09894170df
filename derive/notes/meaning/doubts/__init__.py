"""Reasons not to call a false line refuted: what the author may mean, or may have said in words."""

from derive.notes.meaning.doubts import meanings, notation, properties, shapes
from derive.notes.meaning.doubts.case import Case
from derive.notes.meaning.knowledge import Knowledge
from derive.notes.meaning.lines import Line
from derive.notes.meaning.prose import Cue
from derive.notes.meaning.trial import Result

_DOUBTS = (*notation.DOUBTS, *meanings.DOUBTS, *properties.DOUBTS, *meanings.LAST_DOUBTS)


def doubt(result: Result, line: Line, knowledge: Knowledge, earlier: frozenset[str] = frozenset()) -> str | None:
    """The question to ask instead of refuting, if there is one."""
    if question := notation.primes(result, knowledge) or notation.superscripts(result):
        return question
    if result.problem is None:
        return shapes.doubt(result, line, knowledge, earlier)
    if line.says(Cue.UNREAD_CONDITION):
        return "it is false in general; does it rest on the condition that the sentence puts in words?"
    case = Case(result, result.problem, line, knowledge, earlier)
    return next((question for each in _DOUBTS if (question := each(case))), None)
