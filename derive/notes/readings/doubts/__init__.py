"""Reasons not to call a false line refuted: what the author may mean, or may have said in words."""

from derive.notation.choices import Gap
from derive.notes.context.knowledge import Knowledge
from derive.notes.context.lines import NoteLine
from derive.notes.prose.sentences import Cue
from derive.notes.readings.doubts import meanings, notation, properties, shapes
from derive.notes.readings.doubts.case import FalseLine
from derive.notes.readings.trial import Result, as_clause

_DOUBTS = (*notation.DOUBTS, *meanings.DOUBTS, *properties.DOUBTS, *meanings.LAST_DOUBTS)


def doubt(result: Result, line: NoteLine, knowledge: Knowledge, earlier: frozenset[str] = frozenset()) -> str | None:
    """The question to ask instead of refuting, if there is one."""
    if question := notation.primes(result, knowledge) or notation.superscripts(result):
        return question
    if result.problem is None:
        return shapes.doubt(result, line, knowledge, earlier)
    if line.says(Cue.UNREAD_CONDITION):
        return "it is false in general; does it rest on the condition that the sentence puts in words?"
    if (general := result.problem.generalised) and not result.is_near_miss:
        return f"it is false in general; is more known of {min(general)}?"
    case = FalseLine(result, result.problem, line, knowledge, earlier)
    return next((question for each in _DOUBTS if (question := each(case))), None) or _of_the_reader(result)


def _of_the_reader(result: Result) -> str | None:
    """A small edit that mends the line explains it better than a meaning that nobody has tried."""
    asked = result.question_to_ask
    is_untried = asked is not None and isinstance(asked.asks, Gap) and not asked.asks.spoils_proofs
    return as_clause(asked) if asked and not (is_untried and result.is_near_miss) else None
