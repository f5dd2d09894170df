"""Relations other than equality, and equations that are supposed: shapes, signs, distributions and premises."""

import re
from dataclasses import replace

from derive.notation.elaboration.survey import space_shape
from derive.notation.syntax import Kind, Node, relate, symbol_name, unbracketed
from derive.notes.context.knowledge import Entry, Filter, Knowledge, OpenGoal, Role
from derive.notes.context.lines import parse
from derive.notes.documents.source import Place
from derive.notes.finding import Outcome
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue
from derive.notes.readings.claims import conclude
from derive.notes.readings.links import Link, unread
from derive.notes.readings.posing import Question
from derive.notes.readings.trial import examine, reading_of
from derive.terms import InputError

_SINGULAR = re.compile(r"\bSVD\b|singular.value.decomp", re.IGNORECASE)
_SPECTRAL = re.compile(r"(?:eigen\w*|spectral).?(?:decomp|theorem)", re.IGNORECASE)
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
    else:
        _suppose(link, relate(subject, "∈", space), link.knowledge.names(subject))
    return Outcome("assumed", "a declaration")


def _suppose(link: Link, tree: Node, about: frozenset[str], role: Role = Role.FACT, optional: bool = False) -> None:
    if about and not link.line.says(Cue.DENIED):
        entry = link.knowledge.add(Entry(role, tree, about, link.place, optional))
        if link.line.says(Cue.IF) and role is not Role.LAW:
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


def decomposition(link: Link, body: Node) -> str | None:
    """Where the words call UDVᵀ a singular value or an eigendecomposition, that says what its factors are."""
    knowledge = link.knowledge
    if body.kind is not Kind.PRODUCT or len(body.args) != 3 or body.args[2].kind is not Kind.TRANSPOSE:
        return None
    factors = left, middle, right = body.args[0], body.args[1], body.args[2].args[0]
    if not all(each.kind is Kind.NAME and each.data.is_capital for each in factors):
        return None
    if not (_SPECTRAL if left.data == right.data else _SINGULAR).search(link.line.nearby):
        return None
    if not knowledge.names(body).isdisjoint(knowledge.meanings):
        return None
    shape = knowledge.shapes.get(middle.data.text)
    said = [(left, "orthonormal columns"), (right, "orthonormal columns")]
    said += [(middle, "diagonal")] if shape is None or space_shape(shape.body).is_square else []
    for factor, adjective in said:
        knowledge.add(Entry(Role.FACT, trees.with_property(factor, adjective), knowledge.names(factor), link.place))
    knowledge.matrices |= knowledge.names(body)
    verbs = {"diagonal": "is", "orthonormal columns": "has"}
    return " and ".join(dict.fromkeys(f"{factor.data.text} {verbs[what]} {what}" for factor, what in said))


def order(link: Link) -> Outcome | None:
    """An inequality is a hypothesis unless it can be proved. It is refuted only if its reverse is."""
    left, right, knowledge = link.previous.tree, link.right.tree, link.knowledge
    if left is None or right is None:
        return unread(link, link.previous if left is None else link.right)
    if knowledge.names(left, right) <= knowledge.indices or not knowledge.variables(left, right):
        return None
    question = Question(left, link.sign.text, right)
    is_bound = any(symbol_name(side) for side in (left, right)) and (
        trees.is_constant(left) or trees.is_constant(right)
    )
    if is_bound and knowledge.names(left, right).isdisjoint(knowledge.meanings):
        if link.sign.text != "≠":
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
    if result.is_proved or result.status == "unread":
        return link.outcome(result)
    if link.line.says(Cue.SUPPOSES | Cue.IF | Cue.FOR | Cue.CONSTRAINED) or link.sign.text == "≠":
        return Outcome("assumed", "a hypothesis")
    may_be_reversed = result.status == "refuted" and link.sign.text in _REVERSED and link.line.is_display
    if may_be_reversed and examine(replace(question, sign=_REVERSED[link.sign.text]), knowledge).is_proved:
        return conclude(link, result)
    return link.outcome(result, "unknown", "it does not hold in general; is it a hypothesis?" * result.is_false)


def _is_random(tree: Node, knowledge: Knowledge) -> bool:
    """Whether the laws stated so far fix its distribution through other symbols."""
    entries, _ = knowledge.context(knowledge.names(tree), Filter(True, provisional=True))
    own = knowledge.names(tree) if symbol_name(tree) else frozenset()
    return any(entry.role is Role.LAW and entry.about != own for entry in entries)


def _add_law(link: Link, subject: Node, law: Node) -> None:
    knowledge, about = link.knowledge, link.knowledge.names(subject)
    kind = repr(law.args[0])
    for older in [fact for fact in knowledge.facts[min(about)] if fact.role is Role.LAW and fact.place]:
        if "~" in (law.data[0].text, older.tree.data[0].text) or repr(older.tree.args[0]) == kind:
            knowledge.remove(older)
    _suppose(link, law, about, Role.LAW)


def note_covariance(spread: Node, place: Place | None, knowledge: Knowledge) -> None:
    """In σ²V, V is a covariance matrix, and so symmetric and semidefinite."""
    spread = unbracketed(spread)
    factors = spread.args if spread.kind is Kind.PRODUCT else (spread,)
    *scales, last = factors
    is_matrix = last.kind is Kind.NAME and last.data.is_capital and last.data.letter != "I"
    has_positive_scales = all((symbol_name(scale) or "").startswith("sigma") for scale in scales)
    if is_matrix and has_positive_scales and last.data.text not in knowledge.meanings:
        knowledge.add(
            Entry(Role.FACT, trees.with_property(last, "positive semidefinite"), knowledge.names(last), place)
        )


def distribution(link: Link) -> Outcome:
    knowledge, law = link.knowledge, link.right.tree
    subject = link.run.first.tree
    if subject is None or law is None:
        return unread(link, link.run.first if subject is None else link.right)
    question = Question(subject, "~", law, provisional=True)
    if _is_random(subject, knowledge) and not (
        symbol_name(subject) and knowledge.names(subject).isdisjoint(knowledge.meanings)
    ):
        result = examine(question, knowledge)
        if result.is_proved or not link.line.says(Cue.SUPPOSES | Cue.IF) or not link.is_first:
            return (
                conclude(link, result)
                if link.line.is_display or not result.is_false
                else link.outcome(result, "unknown", "it does not follow from the model above; is it a new model?")
            )
    arguments = law.args if law.kind is Kind.FUNCTION else law.args[-1].args if law.args else ()
    for spread in arguments[1:]:
        note_covariance(spread, link.place, knowledge)
    reading = reading_of(subject, knowledge, law=relate(subject, "~", law))
    if reading.problem is None:
        return link.outcome(reading, "unread")
    if symbol_name(subject) is None or _is_defined(subject, knowledge):
        return Outcome("unknown", "nothing above gives the distribution of its symbols")
    if (model := knowledge.meanings.get(min(knowledge.names(subject)))) and model.role is Role.RESPONSE:
        del knowledge.meanings[model.subject]
    _add_law(link, subject, relate(subject, "~", law))
    return Outcome("assumed", "a distribution")


def _is_defined(subject: Node, knowledge: Knowledge) -> bool:
    meaning = knowledge.meanings.get(min(knowledge.names(subject), default=""))
    return meaning is not None and meaning.role in (Role.DEFINITION, Role.VALUE) and not meaning.provisional


def moment(link: Link) -> Outcome | None:
    """E[ε] = 0 and Var(ε) = σ²I are hypotheses, where ε is a symbol that nothing else accounts for."""
    knowledge = link.knowledge
    assert link.left.tree is not None and link.right.tree is not None
    left = unbracketed(link.left.tree)
    if left.kind is not Kind.FUNCTION or not trees.has_moment(left) or trees.has_moment(link.right.tree):
        return None
    inner = unbracketed(left.args[0])
    inner = unbracketed(inner.args[0]) if inner.kind is Kind.GIVEN else inner
    names = knowledge.names(inner)
    is_outer_product = (
        left.data == "E"
        and inner.kind is Kind.PRODUCT
        and len(inner.args) == 2
        and inner.args[1].kind is Kind.TRANSPOSE
    )
    subject = inner.args[0] if is_outer_product else inner
    if len(names) != 1 or len(left.args) != 1 or subject.kind is not Kind.NAME:
        return None
    (name,) = names
    meaning = knowledge.meanings.get(name)
    has_distribution = any(fact.tree.data[0].text == "~" for fact in knowledge.facts[name])
    if (
        (meaning and meaning.role is not Role.NOISE and _is_random(subject, knowledge))
        or _is_defined(subject, knowledge)
        or trees.is_estimate(name)
    ):
        return None
    if (has_distribution or is_outer_product) and examine(Question(left, "=", link.right.tree), knowledge).is_proved:
        return None
    if meaning and meaning.role is Role.RESPONSE:
        del knowledge.meanings[name]
    add_moment(
        subject, "E" if left.data == "E" and not is_outer_product else "Var", link.right.tree, link.place, knowledge
    )
    return Outcome("assumed", "a moment of a random symbol")


def add_moment(subject: Node, kind: str, value: Node, place: Place, knowledge: Knowledge) -> None:
    about = knowledge.names(subject)
    for older in [fact for fact in knowledge.facts[min(about)] if fact.role is Role.LAW and fact.place]:
        if older.tree.data[0].text == "~" or older.tree.args[0].data == kind:
            knowledge.remove(older)
    if kind == "Var":
        note_covariance(value, place, knowledge)
    if subject.data.text == min(about):
        knowledge.add(Entry(Role.LAW, relate(Node(Kind.FUNCTION, (subject,), kind), "=", value), about, place))
