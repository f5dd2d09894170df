"""What authors state outright: in words, in hidden comments, and on the command line."""

import re
from contextlib import suppress

from derive.notation import Scope, read
from derive.notation.syntax import Kind, Node, clauses, links, relate, symbol_name
from derive.notes.context.entries import Entry, Role
from derive.notes.context.knowledge import Knowledge
from derive.notes.context.lines import parse
from derive.notes.context.sentence_lines import SentenceLines
from derive.notes.documents.source import Place
from derive.notes.documents.tokens import spell
from derive.notes.finding import LineFinding, Outcome
from derive.notes.prose import trees
from derive.notes.prose.declarations import law_in
from derive.notes.readings.described import Descriptions
from derive.notes.readings.hypotheses import declare_shape
from derive.notes.readings.judge import LineJudge
from derive.notes.readings.laws import add_moment, note_covariance
from derive.terms import InputError

_SYMMETRY = re.compile(
    r"symmetr|definite|covariance|hessian|kernel|gram\b|(?<!the )(?<!main )diagonal|quadratic form", re.IGNORECASE
)
_ANY_FUNCTION = re.compile(
    r"\b(?:if|let|suppose|assume)\b[^,;]*?⟦(\d+)⟧ (?:is|be) (?:[\w-]+ ){0,3}(?:differentiable|continuous|smooth)"
    r"|\b(?:any|arbitrary|general|every) (?:[\w-]+ ){0,3}function ⟦(\d+)⟧",
    re.IGNORECASE,
)
_MAPPING = re.compile(r"(?::|\\colon).*R.*(?:\\to|rightarrow|→|->).*R")
_INTRODUCES = re.compile(r"\b(?:let|if|suppose|assume|consider|take|given|any|every)\b", re.IGNORECASE)
_PRIMED = re.compile(r"([A-Za-z])\s*(?:'|′|\^\{?\\prime\}?)")


def state(text: str, place: Place | None, knowledge: Knowledge) -> None:
    """Take a formula as given. Raises InputError if it cannot be read."""
    tree = parse(text, knowledge)
    if not any(name in knowledge.meanings for name in knowledge.names(tree)):
        read([], [tree], Scope(indices=set(knowledge.indices)))
    for clause in clauses(tree):
        if clause.kind is not Kind.CHAIN:
            raise InputError("a given needs a relation or a property, such as X: n x p or A symmetric", clause.span)
        for left, sign, right in links(clause):
            _state(left, sign.text, right, place, knowledge)


def _state(left: Node, sign: str, right: Node, place: Place | None, knowledge: Knowledge) -> None:
    tree, head = relate(left, sign, right), trees.head_of(left)
    if right.kind is Kind.SET and right.data[0] in "RS":
        declare_shape(left, right, place, knowledge)
    elif right.kind is Kind.MAPPING and (name := symbol_name(left)):
        knowledge.functions.add(name)
        knowledge.add(Entry(Role.FACT, tree, frozenset([name]), place))
    elif sign == ":=" and head:
        knowledge.add(Entry(Role.DEFINITION, tree, frozenset([knowledge.key(head.name)]), place))
        knowledge.words.add(head.name.letter)
        knowledge.functions |= {head.name.text} if head.parameters else set()
    elif about := knowledge.variables(left) or knowledge.variables(tree) or knowledge.names(tree):
        is_law = sign == "~" or trees.has_moment(left)
        knowledge.add(Entry(Role.LAW if is_law else Role.FACT, tree, about, place))


def read_words(passage: SentenceLines, judge: LineJudge) -> bool:
    """Take in what the sentence declares. Returns whether it declared any property."""
    text, knowledge = passage.with_sizes(), judge.knowledge
    for primed in re.finditer(
        r"(?:where|[Ll]et|[Hh]ere,?) ⟦(\d+)⟧ (?:is|be|denotes?) (?!.{0,20}(?:transpose|derivative))", text
    ):
        if found := _PRIMED.fullmatch(passage.text_of(int(primed[1]))):
            knowledge.words.add(f"{found[1]}_prime")
            knowledge.opaque.add(f"{found[1]}_prime")
    words = Descriptions(passage, judge, text)
    subjects = {k: next(iter(words.subjects(k)), None) for k in passage.formulas}
    if len(_SYMMETRY.findall(text)) > sum(any(map(_SYMMETRY.search, each.properties)) for each in words.said):
        knowledge.may_be_symmetric = True
    for found in _ANY_FUNCTION.finditer(text):
        _forget_function(subjects.get(int(found[1] or found[2])), knowledge)
    for formula in passage.formulas.values():
        _declare_function(spell(formula.tokens), formula.place, bool(_INTRODUCES.search(text)), judge)
    words.take_in()
    _law(text, passage, subjects, knowledge)
    if scope := passage.sentence.closes:
        facts = (fact for known in knowledge.facts.values() for fact in known)
        places = ((fact, fact.place) for fact in facts if fact.place and fact.place.source is scope.source)
        judge.local += [fact for fact, place in places if scope.start <= place.start <= scope.end]
    has_reasons = [read_words(remark, judge) for remark in passage.remarks.values()]
    return any(each.properties for each in words.said) or any(has_reasons)


def _forget_function(subject: Node | None, knowledge: Knowledge) -> None:
    """A theorem about any smooth f is not about the f of an earlier example."""
    if subject and (name := symbol_name(subject)) in knowledge.functions:
        knowledge.forget(name)
        knowledge.opaque.add(name)


def _declare_function(text: str, place: Place, is_new: bool, judge: LineJudge) -> None:
    """f: ℝⁿ → ℝ. What holds for every such function holds for the one that the text means."""
    with suppress(InputError):
        if _MAPPING.search(text) and (tree := parse(text, judge.knowledge)).args[-1].kind is Kind.MAPPING:
            if is_new:
                judge.knowledge.forget(symbol_name(tree.args[0]) or "")
            state(tree.text, place, judge.knowledge)
            judge.findings.append(LineFinding(place, place, text, Outcome("assumed", "a declaration")))


def _law(text: str, passage: SentenceLines, subjects: dict[int, Node | None], knowledge: Knowledge) -> None:
    law = law_in(text)
    subject = subjects.get(law.subject) if law else None
    if law is None or subject is None:
        return
    if subject.kind is Kind.NAME and passage.chains[law.subject][0].signs:  # "y = Xβ + ε, with noise of mean zero"
        return
    if subject.kind is not Kind.NAME or trees.is_estimate(subject.data.text):
        return
    try:
        mean, spread = (
            parse(passage.text_of(int(each[1:-1])) if each[0] == "⟦" else each, knowledge) for each in law[1:3]
        )
    except InputError:
        return
    place, about = passage.formulas[law.subject].place, knowledge.names(subject)
    if ((meaning := knowledge.meanings.get(min(about, default=""))) and meaning.role is not Role.NOISE) or not about:
        return
    if law.is_gaussian:
        knowledge.facts.pop(min(about), None)
        knowledge.add(Entry(Role.LAW, relate(subject, "~", Node(Kind.FUNCTION, (mean, spread), "N")), about, place))
        note_covariance(spread, place, knowledge)
    else:
        add_moment(subject, "E", mean, place, knowledge)
        add_moment(subject, "Var", spread, place, knowledge)
