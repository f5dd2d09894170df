"""A name that a step brings in: it is defined further on, or by the place that it takes."""

from dataclasses import replace

from derive.notation.syntax import Kind, relate, unbracketed
from derive.notes.context.entries import Entry, Role
from derive.notes.context.knowledge import Filter
from derive.notes.context.lines import member
from derive.notes.finding import Outcome
from derive.notes.prose import trees
from derive.notes.readings import definitions, hypotheses, laws
from derive.notes.readings.attempts import Result, survives
from derive.notes.readings.claims import question_of
from derive.notes.readings.links import Link
from derive.notes.readings.narrowing import narrowings
from derive.notes.readings.posing import Question


def look_ahead(link: Link) -> None:
    """The next definition of a new name counts from here, if the step holds with it. That is no coincidence."""
    knowledge, found = link.knowledge, list[Entry]()
    for name in sorted(_newcomers(link)) if link.left.tree and not link.is_first else ():
        for place, left, right in knowledge.upcoming.of(trees.parts(name).letter, link.line.formula):
            head = trees.head_of(tree) if (tree := member(left, knowledge).tree) else None
            if head and knowledge.key(head.name) == name:
                body = member(right, knowledge).tree
                if body and not trees.is_constant(body) and not knowledge.is_circular(name, body):
                    found.append(Entry(Role.DEFINITION, relate(head.tree, ":=", body), frozenset([name]), place))
                break
    if found and any(survives(each, knowledge) for each in _with_and_without_others(link, tuple(found))):
        for entry in found:
            knowledge.add(replace(entry, is_ahead=True))
            knowledge.functions |= {entry.subject} if unbracketed(entry.tree.args[0]).args[1:] else set()


def _with_and_without_others(link: Link, entries: tuple[Entry, ...]) -> list[Question]:
    question = replace(question_of(link), instead=entries, is_hasty=True)
    return [*reversed(narrowings(question, link.knowledge)), question]


def _newcomers(link: Link) -> frozenset[str]:
    knowledge, earlier = link.knowledge, [each.tree for each in link.run.good if each.tree]
    assert link.right.tree is not None
    known = knowledge.context(knowledge.names(*earlier), Filter(provisional=True))[1]
    return knowledge.variables(link.right.tree) - known - knowledge.meanings.keys() - trees.DATA


def introduced(link: Link, result: Result) -> Outcome | None:
    """tr(XSXᵀ) = tr(H) says what H is, and Σ⁻¹ = [A, B; C, D] what the blocks are."""
    left, right, knowledge = link.left.tree, link.right.tree, link.knowledge
    if not (left and right) or link.sign.text != "=" or link.skips_a_member:
        return None
    new = _newcomers(link) - knowledge.used - knowledge.opaque
    blocks = unbracketed(right).args if unbracketed(right).kind is Kind.BLOCK else ()
    if blocks and all(each.kind is Kind.NAME and each.data.text in new for each in blocks):
        return hypotheses.premise(link, relate(left, "=", right))
    body, name = trees.parts_that_differ(left, right)
    if body is not unbracketed(left) and result.is_false and (stated := laws.in_passing(link, body, name)):
        return stated
    if body.kind is Kind.NAME and trees.is_estimate(body.data.text) and body.data.text not in knowledge.used:
        body, name, new = name, body, frozenset([body.data.text]) - knowledge.meanings.keys()
    head = trees.head_of(name) if name.kind is Kind.NAME and name.data.text in new else None
    if head is None or body.kind is Kind.NAME or not knowledge.variables(body) or name in (left, right):
        return None
    if result.is_near_miss:
        return None
    outcome = definitions.define(link, head, body)
    return replace(outcome, reason=f"a definition of {name.text}") if outcome.verdict == "assumed" else None
