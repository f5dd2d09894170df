"""A step uses few of the lines above it. With fewer of them it says more, and is easier to decide."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from derive.notation.syntax import Kind, Node, unbracketed
from derive.notes.context.entries import Entry, Role
from derive.notes.context.knowledge import Knowledge
from derive.notes.prose import trees
from derive.notes.readings.posing import Question

_MOST_UNFOLDED = 6


def narrowings(question: Question, knowledge: Knowledge) -> list[Question]:
    """The question with less and less of what came before. All of them keep the laws of this section."""
    entries = [each for each in question.context(knowledge)[0] if each.place]
    premises = [each for each in entries if each.is_supposed]
    old = [each for each in entries if each.section != knowledge.section]
    examples = [each for each in old if each.optional and each not in question.instead and each.role is not Role.VALUE]
    old_laws = [each for each in old if each.role is Role.LAW and each.body.data != ("fixed",)]
    left_out = [examples, premises, premises + old_laws]
    found = [*map(question.forgetting, left_out), *reversed(foldings(question, knowledge))]
    found += [replace(each, goals=each.goals[:1]) for each in found[1:2]]
    return distinct([question, *found], knowledge)[1:]


def foldings(question: Question, knowledge: Knowledge) -> list[Question]:
    """Without premises, and with its definitions unfolded in turn until the sides have the same names."""
    entries = [each for each in question.context(knowledge)[0] if each.place]
    premises = [each for each in entries if each.is_supposed]
    stages = islice(_folded(question, entries, knowledge), _MOST_UNFOLDED)
    return [question.forgetting(premises + kept) for kept in stages]


def without_laws(question: Question, knowledge: Knowledge) -> Question:
    return question.forgetting(
        e for e in question.context(knowledge)[0] if e.role is Role.LAW and e.body.data != ("fixed",)
    )


def distinct(questions: list[Question], knowledge: Knowledge) -> list[Question]:
    found: dict[object, Question] = {}
    for each in questions:
        found.setdefault((frozenset(each.context(knowledge)[0]), each.goals), each)
    return [*found.values()]


def _folded(question: Question, entries: list[Entry], knowledge: Knowledge) -> Iterator[list[Entry]]:
    """The names that stay symbols, as those that only one side has are unfolded in turn, the outermost first."""
    aims = [tree for goal in question.goals for tree in (goal.tree, goal.variable) if tree]
    parts = ([question.left, question.right], aims) if aims else ([question.left], [question.right])
    sides = [set(knowledge.names(*part)) for part in parts]
    folded = {each.subject: each for each in entries if each.is_meaning}
    reach = {name: _reach(name, folded, knowledge) for name in folded}
    bound = [each for part in parts for tree in part for each in trees.bound_variables(tree)]
    varied = knowledge.names(*bound, *(goal.variable for goal in question.goals if goal.variable))

    def unfold(name: str) -> None:
        body = knowledge.names(folded.pop(name).body)
        for side in (side for side in sides if name in side):
            side.remove(name)
            side.update(body)

    kept = {*knowledge.functions, *(each.subject for each in question.instead)}
    moving = [name for name in folded if name in kept or reach[name] & varied - {name}]
    for name in sorted(moving, key=lambda name: -len(reach[name])):
        unfold(name)
    yield [*folded.values()]
    while lone := sorted((sides[0] ^ sides[1]) & folded.keys()):
        unfold(max(lone, key=lambda name: len(reach[name])))
        yield [*folded.values()]


def _reach(name: str, meanings: dict[str, Entry], knowledge: Knowledge) -> set[str]:
    found = [name]
    for each in found:
        found += sorted(knowledge.names(meanings[each].body) - {*found}) if each in meanings else []
    return {*found}


def inside(question: Question, knowledge: Knowledge) -> tuple[Question, str] | None:
    """Where the sides are the same but for what stands under one operator, that part, and the operator."""
    left, right, binders = question.left, question.right, list[Node]()
    while question.sign == "=" and not question.goals and (place := trees.sole_difference(left, right)) is not None:
        outer, inner = unbracketed(left), unbracketed(right)
        if outer.kind is Kind.DERIVATIVE or (place and outer.kind in (Kind.OPTIMUM, Kind.SUM, Kind.PROD)):
            return None
        left, right = outer.args[place], inner.args[place]
        binders += trees.variables_of(outer) if outer.kind is Kind.OPTIMUM or outer.data == "∫" else []
        if outer.kind in (Kind.FUNCTION, Kind.OPTIMUM, Kind.CALL) and not any(
            trees.has(each, Kind.GIVEN) for each in (left, right)
        ):
            bound = knowledge.names(*binders)
            narrow = replace(question, left=left, right=right, optional=False, unknowns=bound)
            facts = (e for e in narrow.context(knowledge)[0] if e.role in (Role.FACT, Role.LAW) and e.about & bound)
            name = outer.args[0].text if outer.kind is Kind.CALL else outer.data
            return narrow.forgetting(facts if outer.data == "∫" else ()), name
    return None
