"""An answer as it is typed into a notebook: text or SymPy, with or without its left side."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from derive.derivation.vocabulary import statements
from derive.exercises.demands import is_rearranged
from derive.exercises.hints import method
from derive.exercises.mark import Mark
from derive.exercises.marking import mark_equations, mark_formula
from derive.exercises.questions import Question
from derive.exercises.spellings import estimated, is_known, letter_of, names_in, respelled, strangers, tidied
from derive.notation import Reading, Readings, Scope, readings, unicode
from derive.notation.reading import parse_all
from derive.notation.syntax import Kind, Node, clauses, relate, unbracketed
from derive.notes.prose.trees import head_of, is_zero
from derive.prover.weighing import sole_reading
from derive.terms import AnyOp, InputError, Op, ShapeError, Statement, Term, build

_BLANK = re.compile(r"[\s.…?_$]*")
# What Python makes of \alpha, \beta, \frac, \top, \rho, \vec and \nabla in a string with no r before it.
_ESCAPED = re.compile(r"[\a\b\f\v]|\t(?:op|heta|imes|ext|frac|ilde|r\b)|\r(?:ho|ight|[Vv]ert|angle)|\nabla")
_ANSWER = re.compile(r"answer_\{?(\d+)\}?")


class _Unexpanded(InputError):
    """The answer has the name of an earlier one."""


def mark_typed(question: Question, answer: Any) -> Mark:
    parts = list(answer) if isinstance(answer, list | tuple) else [answer]
    parts = [part.strip().removeprefix("=") if isinstance(part, str) else part for part in parts]
    parts = [part for part in parts if not _is_blank(part)]
    if not parts:
        return Mark("blank", "Type your formula between the quotes, and run the cell again.")
    if any(isinstance(part, str) and _ESCAPED.search(part) for part in parts):
        return Mark("unread", 'Python has changed a backslash. Put an r before the quotes, as in r"\\beta".')
    try:
        scope = question.scope.copy()
        trees = [_in_own_letters(tree, question, scope) for tree in parse_all(parts, (), scope)[0]]
        written = [clause for tree in trees for clause in clauses(tree)]
        return _formula(question, written) if question.demand else _equations(question, written)
    except _Unexpanded as error:
        if 1 <= int(error.message) < question.number:
            name = unicode(build.symbol(f"answer_{error.message}"))
            return Mark("restated", f"It still has {name} in it. Write that formula out.", hint=method(question))
        return Mark("unread", f"No exercise before this one has the number {error.message}.")
    except ShapeError as error:
        if error.misfit.mend == "fill":
            return Mark("unread", f"A number needs its I or its 𝟏 here: {error}")
        if error.excuse:
            return Mark("undecided", error.excuse)
        return Mark("wrong", f"The shapes do not fit: {error}", hint="Write the shape under each factor.")
    except InputError as error:
        return Mark("unread", str(error)[:1].upper() + str(error)[1:])


def _is_blank(part: Any) -> bool:
    return part is None or part is Ellipsis or (isinstance(part, str) and bool(_BLANK.fullmatch(part)))


def _in_own_letters(tree: Node, question: Question, scope: Scope) -> Node:
    """Here ŵ is only another way to write w."""
    unknowns = question.unknowns
    tree = tidied(tree, unknowns, scope)
    found = {name: estimated(name, unknowns, scope) for name in names_in(tree)}
    return respelled(tree, {name: letter_of(unknown) for name, unknown in found.items() if unknown})


def _formula(question: Question, written: Sequence[Node]) -> Mark:
    """Of a chain, the last member is the answer, and none before it may be false."""
    (tree, *others), subject = written, question.claims[0].left
    if others or (tree.kind is Kind.CHAIN and any(sign.text not in ("=", ":=") for sign in tree.data)):
        raise InputError("one formula is asked for; give it alone")
    members = list(tree.args) if tree.kind is Kind.CHAIN else [tree]
    if members[1:] and subject.op is Op.DERIVATIVE and is_zero(members[-1]):
        members.pop()  # the next step, which is not asked for here
    if members[1:]:
        members = members if _is_subject(members[0], question) else members[::-1]
        if not _is_subject(members.pop(0), question):
            raise InputError("this equation is about something else; give only what takes the place of the ?")
    readings_of = (_beside(subject, member, question.scope) for member in members)
    marks = [
        _weighed(found, lambda stated: mark_formula(question, _value(stated[0], subject))) for found in readings_of
    ]
    return next((mark for mark in marks if mark.verdict == "wrong"), marks[-1])


def _is_subject(tree: Node, question: Question) -> bool:
    """The student may call it, or the function that it differentiates, by a name of their own."""
    subject, tree = question.claims[0].left, unbracketed(tree)
    if head := head_of(tree):
        meaning = question.scope.definitions.get(head.name.text)
        is_function = meaning is not None and len(meaning.args) > 1 and subject.op is not Op.DERIVATIVE
        if is_function or not is_known(head.name, question.scope) or head.name in map(letter_of, question.absent):
            return True
    kinds: dict[AnyOp, Kind] = {Op.DERIVATIVE: Kind.DERIVATIVE, Op.OPTIMUM: Kind.OPTIMUM}
    if tree.kind is kinds.get(Op.OPTIMUM if question.solves else subject.op):
        return True
    with suppress(InputError):
        return is_rearranged(_value(_stated(_beside(subject, tree, question.scope).first)[0], subject), subject)
    return False


def _beside(subject: Term, tree: Node, scope: Scope) -> Readings:
    """The subject gives an I or a 0 its size. A gradient may be laid out as a row."""

    def equated(left: Term) -> Readings:
        return _read([relate(Node(Kind.TERM, data=left, span=tree.span), "=", tree)], scope)

    try:
        return equated(subject)
    except ShapeError:
        if subject.op is Op.DERIVATIVE:
            with suppress(InputError):
                return equated(build.transpose(subject))
        raise


def _value(claim: Statement, subject: Term) -> Term:
    return claim.right if claim.right.shape == subject.shape else build.transpose(claim.right)


def _equations(question: Question, written: Sequence[Node]) -> Mark:
    if any(tree.kind is not Kind.CHAIN or any(sign.text != "=" for sign in tree.data) for tree in written):
        raise InputError("an equation is asked for, with = between its two sides")
    return _weighed(_read(written, question.scope), partial(mark_equations, question))


def _read(trees: Sequence[Node], scope: Scope) -> Readings:
    """A letter that the question does not have might mean anything, so nothing that holds one is marked."""
    if new := strangers(trees, scope):
        # To put the formula in would give it away, and mark right a student who never found it.
        if earlier := next(filter(None, (_ANSWER.fullmatch(name.text) for name in new)), None):
            raise _Unexpanded(earlier[1])
        known = ", ".join(map(unicode, scope.symbols.values()))
        sizes = f", and its sizes {', '.join(sorted(scope.sizes))}" if scope.sizes else ""
        raise InputError(f"this exercise has no {unicode(build.symbol(new[0].text))}; its symbols are {known}{sizes}")
    found = readings(trees, (), scope)
    if new_symbols := found.first.scope.symbols.keys() - scope.symbols.keys():
        raise InputError(f"it was read with a symbol {min(new_symbols)}, which this exercise does not have")
    return found


def _weighed(found: Readings, mark: Callable[[list[Statement]], Mark]) -> Mark:
    """An answer is wrong only if it is so however it may be meant."""
    first = mark(_stated(sole_reading(found)))
    if first.verdict != "wrong":
        return first
    if gaps := found.first.scope.gaps:
        return Mark("undecided", f"It is false as read. {gaps[0].question}", first.read_as)
    for rival in found.rivals():
        if mark(_stated(rival)).verdict in ("right", "undecided"):
            meant = rival.departures(found.first)[0][0].answer
            return Mark("undecided", f"It is false as read. If {meant.says}, {meant.move}.", first.read_as)
    return first


def _stated(reading: Reading) -> list[Statement]:
    return [statement for item in reading.items for statement in statements(item)]
