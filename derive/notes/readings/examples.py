"""Worked examples: lines in which every name stands for numbers."""

from dataclasses import replace

from derive.notes.finding import Outcome
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue
from derive.notes.readings.claims import conclude, question_of
from derive.notes.readings.links import Link
from derive.notes.readings.posing import symbols_of
from derive.notes.readings.trial import examine


def calculation(link: Link) -> Outcome | None:
    """Such a line is no hypothesis and no equation to solve: it is right or wrong."""
    left, right, knowledge = link.left.tree, link.right.tree, link.knowledge
    if left is None or right is None or link.line.says(Cue.IF) or trees.head_of(left):
        return None
    question = replace(question_of(link), provisional=False)
    entries, reached = question.context(knowledge)
    values = [each for each in entries if each.is_meaning]
    is_current = all(each.section == knowledge.section for each in values if each.is_example)
    if not (is_current and any(each.is_example for each in values) and reached <= {each.subject for each in values}):
        return None
    result = examine(question, knowledge)
    is_closed = result.problem and not symbols_of(*result.problem.claim.sides)
    return conclude(link, result) if is_closed else None
