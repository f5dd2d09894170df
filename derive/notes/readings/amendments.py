"""Ways to read a false line so that it may be true. Each is tried, and words its own question if the line survives."""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from derive import operators as ops
from derive.exact import holds
from derive.notation import describe, unicode
from derive.notes.context.knowledge import Knowledge
from derive.notes.readings.attempts import Result, posed
from derive.notes.readings.deciding import seems_true
from derive.notes.readings.posing import PosedLine, Question
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import substitute, transform, unfold
from derive.terms.statement import equal

_TRIALS = 16


@dataclass(frozen=True)
class Assume:
    """Facts that the author takes for granted."""

    facts: tuple[Statement, ...]

    @property
    def asks(self) -> str:
        return f"it is false in general; is it meant that {' and '.join(map(describe, self.facts))}?"

    def saves(self, result: Result, problem: PosedLine, _: Knowledge) -> bool:
        return seems_true(problem.claim, (*problem.premises, *self.facts), _TRIALS)


@dataclass(frozen=True)
class Rename:
    """A symbol stands for another, or for a multiple of itself."""

    old: Term
    new: Term

    @property
    def asks(self) -> str:
        return f"it holds with {unicode(self.new)} in place of {unicode(self.old)}; is that meant?"

    def saves(self, result: Result, problem: PosedLine, _: Knowledge) -> bool:
        claim = problem.claim.map(partial(substitute, values={self.old: self.new}))
        return seems_true(claim, problem.premises, _TRIALS)


@dataclass(frozen=True)
class Reread:
    """The document is taken otherwise: an earlier line still applies, say, or the xᵢ are columns."""

    question: Question
    asks: str

    def saves(self, result: Result, _: PosedLine, knowledge: Knowledge) -> bool:
        """A reading under which both sides vanish explains less than a small edit does."""
        other = posed(self.question, knowledge).problem
        if other is None or not seems_true(other.claim, other.premises, _TRIALS):
            return False
        left, right = other.claim.sides
        vanishes = right.op is not Op.ZERO and seems_true(equal(left, build.zero(left.shape)), other.premises, _TRIALS)
        return not (vanishes and result.is_mended_around(other.scope.symbols))


@dataclass(frozen=True)
class Rounded:
    """Each of these numbers may be off by so much."""

    errors: tuple[tuple[Fraction, Fraction], ...]
    asks = "it holds to the digits that are shown, but not exactly; are the numbers rounded?"

    def saves(self, result: Result, problem: PosedLine, _: Knowledge) -> bool:
        """To first order, no entry of the difference exceeds the sum of what each error makes of it."""
        verdict = result.verdict
        if verdict is None or verdict.counterexample is None or problem.claim.relation is not Relation.EQUAL:
            return True
        gap = unfold(build.sub(*problem.claim.sides))
        shifts = [build.sub(transform(gap, partial(_nudged, *each)), gap) for each in self.errors]
        count = build.number(len(shifts))  # (Σ|sₖ|)² ≤ count · Σ sₖ²
        bound = build.mul(count, build.add(*map(_squared_length, shifts)))
        within = Statement(_squared_length(gap), Relation.AT_MOST, bound)
        return holds(within, verdict.counterexample, problem.premises) is not False


def _nudged(number: Fraction, error: Fraction, term: Term) -> Term:
    return build.number(number + error) if term.op is Op.NUMBER and term.data == number else term


def _squared_length(term: Term) -> Term:
    return ops.trace(build.mul(build.transpose(term), term))


Amendment = Assume | Rename | Reread | Rounded
