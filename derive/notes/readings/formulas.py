"""How a function with no formula comes by one, and when a line about it is a claim instead."""

from derive.notation.syntax import Kind, unbracketed
from derive.notes.context.calls import Density
from derive.notes.finding import Outcome
from derive.notes.prose import trees
from derive.notes.readings import definitions, posteriors
from derive.notes.readings.claims import conclude, establish, question_of
from derive.notes.readings.customs.functions import open_calls
from derive.notes.readings.links import Link


def about_a_function(link: Link) -> Outcome | None:
    """None if the line is to be judged as any other."""
    head, left, right, knowledge = link.run.head, link.left.tree, link.right.tree, link.knowledge
    if outcome := posteriors.claimed(link) or _named_under_an_operator(link):
        return outcome
    if not (head and head.parameters and left and right) or link.sign.text not in ("=", "∝") or link.run.optimum:
        return None
    known = knowledge.meanings.get(knowledge.key(head.name))
    if known is None and link.is_first and not isinstance(head.tree.data, Density):
        return None
    if not open_calls(head.tree, knowledge) or trees.has(right, Kind.OPTIMUM):
        return None
    is_explicit = not open_calls(right, knowledge)
    if not (link.is_first or is_explicit) or knowledge.key(head.name) in knowledge.names(right):
        return None
    result = establish(link, question_of(link)).result
    if result.is_proved:
        if is_explicit and not isinstance(head.tree.data, Density):
            definitions.define(link, head)
        return link.outcome(result)
    if result.is_near_miss and (outcome := conclude(link, result)).verdict != "unknown":
        return outcome
    defined = definitions.define(link, head)
    if link.is_first or result.problem is None:
        return defined
    return link.outcome(result, "unknown", "it does not follow from the densities above; does it state one?")


def _named_under_an_operator(link: Link) -> Outcome | None:
    """∇g(w) = ∇(…) and argmin (…) = argmin J(w) say what g and J are, where nothing else has."""
    knowledge, sides = link.knowledge, [(link.run.optimum or link.left).tree, link.right.tree]
    if link.sign.text != "=" or not all(sides):
        return None
    left, right = (unbracketed(side) for side in sides if side)
    if left.kind is not right.kind or repr(left.args[1:]) != repr(right.args[1:]):
        return None
    if left.kind is Kind.DERIVATIVE and left.data.order == right.data.order and link.is_first:
        name, body = left.args[0], right.args[0]
    elif left.kind is Kind.OPTIMUM and left.data == right.data:
        name, body = right.args[0], left.args[0]
    else:
        return None
    head = trees.head_of(name)
    if head is None or not head.parameters or isinstance(head.tree.data, Density):
        return None
    if knowledge.key(head.name) in {*knowledge.meanings, *knowledge.shapes}:
        return None
    if open_calls(body, knowledge) or not knowledge.names(*head.parameters) <= knowledge.names(body):
        return None
    outcome = definitions.define(link, head, unbracketed(body))
    link.run.awaits_body = False
    return outcome
