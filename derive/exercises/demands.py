"""What tells an answer from a restatement of the question. Both are true, so it is a matter of form.

An answer must be rid of what the step's own result is rid of: a derivative, say, or the unknown. And unless the step
only rearranges, the answer must be more than a rearrangement.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from derive import operators as ops
from derive.kernel.algebra import Algebra
from derive.kernel.letters import OutOfBudget
from derive.kernel.normal_form import NoNormalForm, Normaliser
from derive.kernel.polynomial import Polynomial
from derive.notation import unicode
from derive.report.symbols import symbols_of
from derive.terms import AnyOp, Op, Term, build
from derive.terms.binding import transform, unfold

_BUDGET = 100_000
# These pose a question wherever they stand. The others are work to be done only where the step does it.
_QUESTIONS: dict[AnyOp, str] = {
    Op.DERIVATIVE: "a derivative",
    Op.OPTIMUM: "a min or max",
    Op.EXPECTATION: "an expectation",
    Op.COVARIANCE: "a covariance",
}
_WORK: dict[AnyOp, str] = {
    Op.SUM: "a sum over an index",
    Op.PRODUCT: "a product over an index",
    ops.density: "a density",
}

Features = Callable[[Term], list[str]]


@dataclass(frozen=True)
class Demand:
    subject: Term
    result: Term
    features: Features
    banned: tuple[str, ...]  # those features of the subject that the result is rid of

    def leftovers(self, answer: Term) -> list[str]:
        """What the answer has and should not, in words."""
        # Where the result is an optimum, any objective for it will do.
        kept = {*unfold(self.result).walk()}
        new = (node for node in unfold(answer).walk() if not (node in kept or node.op is self.result.op is Op.OPTIMUM))
        posed = [_QUESTIONS[node.op] for node in new if node.op in _QUESTIONS]
        posed += _without(_calls(answer), _calls(self.result))
        return posed[:1] or [feature for feature in self.banned if feature in self.features(answer)]

    def only_restates(self, answer: Term) -> bool:
        """Whether it is the subject rearranged. Where nothing is banned and the step shortens, so must the answer."""
        for view in (unfold, _with_names_as_letters):
            if forms := _normal_forms(*map(view, (self.subject, self.result, answer))):
                subject, result, given = forms
                is_no_shorter = not self.banned and _length(result) < _length(subject) <= _length(given)
                if subject != result:
                    return given == subject or is_no_shorter
        return unfold(answer) == unfold(self.subject)

    @property
    def needs_names(self) -> bool:
        """Whether the aim is plain only to one who is told the letters of the result."""
        return not self.banned or self.features is _written_symbols

    def also_without(self, symbols: list[Term]) -> "Demand":
        more = _without([unicode(symbol) for symbol in symbols], _substance(self.result))
        return replace(self, banned=tuple(dict.fromkeys([*self.banned, *more])))


def demand(subject: Term, result: Term) -> Demand | None:
    """The least that can be asked. None if the step only rearranges, in a way that no demand describes."""
    only_rearranges = is_rearranged(subject, result)
    for features in (_substance, *((_brackets, _written_symbols) if only_rearranges else (_inverses,))):
        if banned := _without(features(unfold(subject)), features(result)):
            return Demand(subject, result, features, tuple(banned))
    return None if only_rearranges else Demand(subject, result, _substance, ())


def is_rearranged(one: Term, other: Term) -> bool:
    """Equal once names are written out and brackets multiplied out, with no hypothesis and no law."""
    if one.shape != other.shape:
        return False
    forms = _normal_forms(one, other)
    return forms[0] == forms[1] if forms else unfold(one) == unfold(other)


def posed_by(term: Term) -> list[str]:
    """What is left to work out in it, in words."""
    return _operations(term, _QUESTIONS)


def visible(term: Term) -> Iterator[Term]:
    """The parts that are written, and not those that a name stands for."""
    yield term
    for part in term.args[1:] if term.op is Op.NAMED else term.args:
        yield from visible(part)


def _normal_forms(*terms: Term) -> list[Polynomial] | None:
    try:
        return list(map(Normaliser(Algebra({}, _BUDGET)), terms))
    except (NoNormalForm, OutOfBudget):
        return None


def _with_names_as_letters(term: Term) -> Term:
    return transform(term, lambda node: build.symbol(unicode(node), *node.shape) if node.op is Op.NAMED else node)


def _length(value: Polynomial) -> int:
    return sum(1 + sum(1 for _ in monomial.letters()) for monomial, _ in value)


def _without(features: list[str], others: list[str]) -> list[str]:
    return [feature for feature in dict.fromkeys(features) if feature not in others]


def _operations(term: Term, words: dict[AnyOp, str]) -> list[str]:
    return [words[node.op] for node in term.walk() if node.op in words]


def _calls(term: Term) -> list[str]:
    calls = (node for node in term.walk() if node.op is Op.NAMED and len(node.args) > 1)
    return [unicode(build.symbol(call.data)) for call in calls]


def _substance(term: Term) -> list[str]:
    """What no rearranging removes."""
    return _operations(term, _QUESTIONS | _WORK) + [unicode(symbol) for symbol in symbols_of([term])]


def _inverses(term: Term) -> list[str]:
    inverses = (node for node in term.walk() if node.op in (ops.inverse, ops.pinv) and not node.is_scalar)
    return [f"an inverse that is {node.shape}" for node in inverses]


def _brackets(term: Term) -> list[str]:
    parts = (part for node in unfold(term).walk() if node.op is not Op.ADD for part in node.args)
    return ["a sum in brackets"] if any(part.op is Op.ADD for part in parts) else []


def _written_symbols(term: Term) -> list[str]:
    return [unicode(node) for node in visible(term) if node.op is Op.SYMBOL]
