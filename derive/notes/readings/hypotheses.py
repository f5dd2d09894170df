"""Relations other than equality, and equations that are supposed: shapes, signs and premises."""

import re
from dataclasses import replace

from derive.notation.syntax import Node, relate, symbol_name
from derive.notes.context.entries import Entry, OpenGoal, Role
from derive.notes.context.knowledge import Knowledge
from derive.notes.context.lines import parse
from derive.notes.documents.source import Place
from derive.notes.finding import Outcome
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue
from derive.notes.readings.claims import conclude
from derive.notes.readings.links import Link, unread
from derive.notes.readings.posing import Question
from derive.notes.readings.trial import examine
from derive.terms import InputError

_DOTS = re.compile(r"\s*(?:\\[lc]?dots\w?|\.\.\.|…)\s*")
_REVERSED = {"≤": "≥", "≥": "≤", "<": "≥", ">": "≤", "⪰": "⪯", "⪯": "⪰"}


def declare_shape(subject: Node, space: Node, place: Place | None, knowledge: Knowledge) -> None:
    """A new shape for a name makes it a new symbol."""
    names = subject.names()
    if symbol_name(subject) is None or names[0].letter in trees.CONSTANTS:
        return
    key = knowledge.key(names[0])
    slot = key if key == names[0].text else f"{key}_i"
    known = knowledge.shapes.get(slot)
    if known and known.place is None:
        return
    if known and len(known.body.args) != len(space.args) and "1" not in map(repr, (*known.body.args, *space.args)):
        knowledge.forget(slot)
    if space.names() and (meaning := knowledge.meanings.get(slot)) and meaning.is_example:  # from numbers to any size
        knowledge.forget(slot)
    knowledge.add(Entry(Role.SHAPE, relate(subject, "∈", space), frozenset([slot]), place))


def membership(link: Link) -> Outcome | None:
    """x ∈ ℝⁿ declares. Membership of any other set is no statement of algebra."""
    subject = link.run.first.tree
    try:
        space = parse(f"x \\in {link.right.text}", link.knowledge).args[1]
    except InputError:
        return None
    if subject is None or symbol_name(subject) is None or space.data == "N":
        return None
    if space.data[0] in "RS":
        declare_shape(subject, space, link.place, link.knowledge)
    elif not any(name.is_capital for name in space.names()):  # K ∈ [0, H⁻¹] is only a manner of speaking
        _suppose(link, relate(subject, "∈", space), link.knowledge.names(subject))
    return Outcome("assumed", "a declaration")


def _suppose(link: Link, tree: Node, about: frozenset[str], optional: bool = False) -> None:
    if about and not link.line.says(Cue.DENIED):
        entry = link.knowledge.add(Entry(Role.FACT, tree, about, link.place, optional))
        if link.line.says(Cue.IF):
            link.local.append(entry)


def premise(link: Link, equation: Node) -> Outcome:
    """An equation that is not an identity. Lines about the same symbols may rest on it."""
    knowledge = link.knowledge
    if link.line.says(Cue.DENIED):
        return Outcome("assumed", "the text seems to show it as a mistake, so nothing rests on it")
    _suppose(link, equation, knowledge.variables(equation), optional=True)
    if not link.line.says(Cue.IF):
        knowledge.add_goal(OpenGoal(equation, None, (link.line.source, link.line.formula), link.place, is_stated=True))
    return Outcome("assumed", "a hypothesis, or an equation to solve")


def property_of(link: Link, equation: Node) -> Outcome:
    """A = Aᵀ or P = P²."""
    _suppose(link, equation, link.knowledge.names(equation))
    return Outcome("assumed", "a hypothesis")


def order(link: Link) -> Outcome | None:
    """An inequality is a hypothesis unless it can be proved. It is refuted only if its reverse is."""
    members, knowledge = (link.previous, link.right), link.knowledge
    left, right = (each.tree for each in members)
    if left is None or right is None:
        is_listed = all(_DOTS.fullmatch(each.text) or (each.tree and symbol_name(each.tree)) for each in members)
        if is_listed or link.line.says(Cue.CONSTRAINED):
            return Outcome("assumed", "a hypothesis, on which nothing rests")
        return unread(link, link.previous if left is None else link.right)
    if knowledge.names(left, right) <= knowledge.indices or not knowledge.variables(left, right):
        return None
    question = Question(left, link.sign.text, right)
    supposed = (each for each in question.context(knowledge)[0] if each.is_supposed)
    question = question.forgetting(each for each in supposed if each.section != knowledge.section)
    is_bound = any(symbol_name(side) for side in (left, right)) and (
        trees.is_constant(left) or trees.is_constant(right)
    )
    if is_bound and all(each.is_example for each in question.context(knowledge)[0] if each.is_meaning):
        if link.sign.text == "≠":  # it holds for the sentence
            nonzero = Entry(Role.FACT, relate(left, "≠", right), knowledge.variables(left, right), link.place, True)
            link.local.append(knowledge.add(nonzero))
        else:
            about = knowledge.variables(left, right)
            for older in [
                fact
                for fact in knowledge.facts[min(about)]
                if fact.about == about and fact.place and fact.tree.data[0].text in "<≤>≥" and link.is_first
            ]:
                if not link.line.says(Cue.IF):
                    knowledge.remove(older)
            _suppose(link, relate(left, link.sign.text, right), about)
        return Outcome("assumed", "a hypothesis")
    result = examine(question, knowledge)
    if result.is_proved or (result.status == "unread" and not link.line.says(Cue.CONSTRAINED)):
        return link.outcome(result)
    is_supposed = link.line.says(Cue.SUPPOSES | Cue.IF | Cue.FOR | Cue.CONSTRAINED) or link.sign.text == "≠"
    if is_supposed or (result.is_false and _sets_a_bound(link, left, right)):
        return Outcome("assumed", "a hypothesis")
    may_be_reversed = result.status == "refuted" and link.sign.text in _REVERSED and link.line.is_display
    if (
        may_be_reversed
        and examine(replace(question, sign=_REVERSED[link.sign.text], optional=False), knowledge).is_proved
    ):
        return conclude(link, result)
    return link.outcome(result, "unknown", "it does not hold in general; is it a hypothesis?" * result.is_false)


def _sets_a_bound(link: Link, left: Node, right: Node) -> bool:
    """The t of ‖w‖ ≤ t has no meaning and stands nowhere else in the line, so the line can only be a condition."""
    knowledge = link.knowledge
    meant = {*knowledge.meanings, *knowledge.opaque, *knowledge.words}
    return not link.line.says(Cue.THEREFORE) and any(
        symbol_name(side) and knowledge.names(side).isdisjoint(meant | knowledge.names(other))
        for side, other in ((left, right), (right, left))
    )
