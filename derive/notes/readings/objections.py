"""A false line is refuted only if no rival reading of it survives, and no gap bears on it."""

from collections.abc import Iterable, Iterator

from derive.notation.choices import Gap
from derive.notation.syntax import Kind
from derive.notes.context.entries import Role
from derive.notes.context.knowledge import Knowledge
from derive.notes.context.lines import NoteLine
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue
from derive.notes.prose.trees import family
from derive.notes.readings import gaps
from derive.notes.readings.attempts import Result, attempt
from derive.notes.readings.fitting import collapsed
from derive.notes.readings.reshaping import fits_transposed, reshaped
from derive.notes.readings.rivals import rivals

_CUSTOMARY = {"X", "y", "w", "beta", "theta", "lambda", "sigma", "epsilon", "A", "b", "x", "Gamma"}


def objections(result: Result, line: NoteLine, knowledge: Knowledge, earlier: frozenset[str]) -> Iterator[str]:
    """The questions to ask in place of refuting. `earlier` has the names in earlier members of the chain."""

    def bearing(found: Iterable[Gap]) -> Iterator[str]:
        return (gap.question for gap in found if not (gap.symbols and result.is_mended_around(gap.symbols)))

    yield from bearing(gaps.of_writing(result.question, knowledge))
    if (problem := result.problem) is None:
        yield from (f"{result.reason}; {asks}" for asks in _to_a_misfit(result, line, knowledge))
        return
    yield from bearing(gaps.of_setting(result, problem, line, knowledge))
    yield from _surviving(result, line, knowledge)
    yield from bearing(gaps.of_meaning(result, line, knowledge, earlier))
    yield from bearing(gaps.of_distance(result, problem, line, knowledge))
    yield from _without_what_is_old(result, line, knowledge)
    if result.doubt:
        yield result.doubt


def _surviving(result: Result, line: NoteLine, knowledge: Knowledge) -> Iterator[str]:
    if problem := result.problem:
        tried = rivals(result, problem, line, knowledge)
        yield from (each.asks for each in tried if each.saves(result, problem, knowledge))


def _without_what_is_old(result: Result, line: NoteLine, knowledge: Knowledge) -> Iterator[str]:
    """Examples and suppositions may have lapsed. They must not hide a rival reading, or be all that shows a slip."""
    question = result.question
    entries = (each for each in question.context(knowledge)[0] if each.optional and each.role is not Role.VALUE)
    lapsing = [each for each in entries if each.section != knowledge.section or trees.has(each.body, Kind.BLOCK)]
    plain = attempt(question.forgetting(lapsing), knowledge) if lapsing else None
    if plain and plain.status == "refuted":
        yield from _surviving(plain, line, knowledge)
        supposed = (each.place for each in lapsing if each.role is Role.FACT and not plain.is_near_miss)
        yield from (f"it is false if line {place.line} still applies; does it?" for place in supposed if place)


def _to_a_misfit(result: Result, line: NoteLine, knowledge: Knowledge) -> Iterator[str]:
    """Shapes that do not fit may only show that a letter has changed its meaning."""
    question, loose = result.question, result.loose
    entries = question.context(knowledge)[0]
    for entry in entries if line.says(Cue.THEOREM) else ():  # a proof may reuse a letter of its theorem
        if entry.role is Role.SHAPE and entry.place and entry.place.start > line.chain.signs[0].start:
            yield f"is it the {entry.subject} of line {entry.place.line}?"
    is_claim = question.left is not question.right
    if is_claim and reshaped(question, knowledge):
        return
    yield from (gap.question for gap in gaps.of_shapes(result, knowledge))
    is_shrunk = loose and collapsed(loose, [entry for entry in entries if entry.section == knowledge.section])
    if loose and (not is_shrunk or (is_claim and (not loose.is_false or any(_surviving(loose, line, knowledge))))):
        yield "do the shapes declared above still hold?"
    names = knowledge.variables(question.left, question.right) - knowledge.functions
    customary = _CUSTOMARY - {"X" for fact in knowledge.facts["X"] if fact.role is Role.LAW}
    is_usual = all(name in knowledge.shapes or family(name) in customary for name in names)
    if not (is_usual or (result.misfit.mend == "transpose a factor" and fits_transposed(question, knowledge))):
        yield "what are the shapes?"
