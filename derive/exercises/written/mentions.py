"""Formulas with no relation. Their words may claim something of them, so only the plainly harmless go unremarked."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from derive.exercises.demands import is_rearranged
from derive.exercises.marking import decided
from derive.exercises.spellings import letter_of, names_in
from derive.exercises.written.context import Context
from derive.exercises.written.trial import Premises
from derive.notation.syntax import Kind, Node
from derive.notes.context.lines import Member, NoteLine
from derive.notes.context.sentence_lines import SentenceLines
from derive.notes.documents.document import MARK
from derive.notes.finding import LineFinding, Outcome
from derive.notes.prose import trees
from derive.notes.prose.sentences import Cue, cues
from derive.report.symbols import symbols_of
from derive.terms import InputError, Op, Term, build
from derive.terms.binding import substitute, unfold
from derive.terms.statement import equal

_OBJECTIVE = r"(?:the|our|my|this) (?:ridge )?(?:objective|loss|cost)(?: function)?"
_OPERAND = rf"(?:{_OBJECTIVE}|it|this|⟦(?P<operand>\d+)⟧)"
_VARIABLE = r"(?:,? (?:with respect to|w\.?r\.?t\.?|in) ⟦(?P<variable>\d+)⟧)?"
_VERB = r"(?:is|are|equals?|becomes?|gives?|yields?|get|obtain|have|find|be)"
_COPULA = rf"(?:,? (?:we )?{_VERB}(?: (?:then|just|simply|therefore|given by|equal to))?:?|:)\s*$"
_GRADIENT = re.compile(
    rf"\b(?:(?:the|its|whose) (?:gradient|derivative)(?: of {_OPERAND})?|differentiating(?: (?:{_OBJECTIVE}|it|this))?)"
    rf"{_VARIABLE}{_COPULA}",
    re.I,
)
_SOME_DERIVATIVE = re.compile(rf"\b(?:gradient|derivative|differentiat|hessian).*(?:\b{_VERB}|given by|:)\s*$", re.I)
_IS_OBJECTIVE = re.compile(rf"(?:^\W*|, |so ){_OBJECTIVE}{_COPULA}", re.I)
_CLAUSE_ENDS = re.compile(r"\s*(?:$|[.;]|,? ?(?:and (?:so|we|it|setting)|so|which|where|hence|Then)\b|, and\b)")
_HESSIAN = re.compile(rf"\b(?:the|its) hessian(?: matrix)?(?: of {_OBJECTIVE})?{_COPULA}", re.I)
_OF_PENALTY = re.compile(rf"\bthe (?:gradient|derivative) of the (?:penalty|regulari[sz]er)(?: term)?{_COPULA}", re.I)
_DESCRIBED = re.compile(r" is (?:just |only )?(?:a (?:scalar|number)|convex|linear|quadratic|squared)\b")
_MOST_NAMES = 2  # xᵀw and w + h only name something


@dataclass(frozen=True)
class Mention:
    member: Member
    line: NoteLine
    passage: SentenceLines

    @property
    def lead(self) -> str:
        return self.passage.sentence.text.partition(f"⟦{self.line.formula}⟧")[0]

    @property
    def trail(self) -> str:
        return self.passage.sentence.text.partition(f"⟦{self.line.formula}⟧")[2]

    @property
    def is_the_objective(self) -> bool:
        return bool(_IS_OBJECTIVE.search(self.lead))

    @property
    def is_a_derivative(self) -> bool:
        """Of something, by its words."""
        return bool(_SOME_DERIVATIVE.search(self.lead)) and not self.is_the_objective

    def as_gradient(self) -> tuple[int | None, int | None] | None:
        """If its words say just that it is the gradient: the formulas that say of what, and in which variable."""
        found, trail = _GRADIENT.search(self.lead), self.trail
        is_whole = _CLAUSE_ENDS.match(trail) or (self.line.is_display and trail.lstrip()[:1].isupper())
        if not found or not is_whole or self.passage.chains[self.line.formula][1:]:
            return None
        operand, variable = (int(each) if each else None for each in found.group("operand", "variable"))
        return operand, variable

    @property
    def with_cues(self) -> NoteLine:
        """A formula inside a sentence has none of its own."""
        said = cues(MARK.sub("", self.passage.sentence.text))
        condition = Cue.UNREAD_CONDITION if said & Cue.IF else Cue.NONE
        return replace(self.line, cues=self.line.cues | said & (Cue.DENIED | Cue.CONSTANTS) | condition)


def unchecked(
    mentions: Sequence[Mention], findings: Sequence[LineFinding], context: Context, premises: Premises
) -> Iterator[LineFinding]:
    """A finding for each that may be a step or an answer, and is no part of an objective or of a checked line."""
    wholes = [each for problem in context.derivation.problems for each in (problem.named, problem.working)]
    wholes += [premises.own.objective] if premises.own and premises.own.objective else []
    wholes += [side for finding in findings for claim in finding.outcome.claims for side in claim.sides]
    wholes += context.scope.definitions.values()
    parts = list(dict.fromkeys(part for whole in wholes for part in substitute(whole, premises.estimates).walk()))
    for mention in mentions:
        if mention.is_a_derivative:
            is_harmless = _is_as_said(mention, context, premises)
        else:
            is_harmless = bool(_DESCRIBED.match(mention.trail)) or _is_harmless(
                mention.member, parts, context, premises
            )
        if not is_harmless:
            place = mention.line.place(mention.member.tokens[0], mention.member.tokens[-1])
            reason = "it stands in no equation, so it was not checked; write what it equals"
            yield LineFinding(place, place, mention.member.text, Outcome("unknown", reason))


def _is_as_said(mention: Mention, context: Context, premises: Premises) -> bool:
    """For the Hessian, and the gradient of the penalty. Their scale is open, so neither is ever refuted."""
    if mention.member.tree is None or len(context.letters.unknowns) != 1:
        return False
    (unknown,), own = context.letters.unknowns, premises.own
    objective = own.objective if own and own.objective and own.is_whole else context.derivation.problems[0].working
    meant = []
    with suppress(InputError):
        if _HESSIAN.search(mention.lead):
            meant = [build.derivative(build.derivative(objective, unknown), unknown)]
        elif _OF_PENALTY.search(mention.lead) and (whole := unfold(objective)).op is Op.ADD:
            penalties = (t for t in whole.args if all(each.is_scalar or each == unknown for each in symbols_of([t])))
            meant = [build.derivative(penalty, unknown) for penalty in penalties]
        term = context.term(mention.member.tree)
        claims = (equal(each, term) for each in meant if each.shape == term.shape)
        return any(decided([claim], premises.facts).verdict == "proved" for claim in claims)
    return False


def _is_harmless(member: Member, parts: Sequence[Term], context: Context, premises: Premises) -> bool:
    letters = context.letters
    sought = {letter_of(each).letter for each in letters.unknowns}
    if member.tree is None:
        sought |= {theirs for theirs, ours in letters.renaming.items() if ours.letter in sought}
        return sought.isdisjoint(token.text.lstrip("\\") for token in member.tokens)
    tree = context.translated(member.tree)
    if len(names_in(tree)) <= _MOST_NAMES or _only_asks(tree):
        return True
    has_unknown = any(name.letter in sought for name in names_in(tree))
    with suppress(InputError):
        term = substitute(context.term(member.tree), premises.estimates)
        may_be_an_answer = any(term.shape == each.shape for each in letters.unknowns if not each.is_scalar)
        if not (may_be_an_answer or has_unknown or {*symbols_of([term])} & {*letters.unknowns}):
            return True
        return any(is_rearranged(term, each) for part in parts for each in _forms(part))
    return not has_unknown


def _only_asks(tree: Node) -> bool:
    return tree.kind in (Kind.DERIVATIVE, Kind.OPTIMUM) or trees.head_of(tree) is not None


def _forms(part: Term) -> list[Term]:
    """A residual may have either sign, and a term of the objective its ½."""
    if part.op is Op.TUPLE:
        return []
    return [part, build.neg(part), build.div(part, build.number(2)) if part.is_scalar else build.transpose(part)]
