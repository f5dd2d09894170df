"""Ways to read a false line so that it may be true. Each is tried, and words its own question if the line survives."""

from dataclasses import dataclass
from functools import partial

from derive.notation import describe, unicode
from derive.notes.context.knowledge import Knowledge
from derive.notes.readings.attempts import Result, posed
from derive.notes.readings.deciding import seems_true
from derive.notes.readings.posing import PosedLine, Question
from derive.notes.readings.rounding import Rounded
from derive.terms import Op, Statement, Term, build
from derive.terms.binding import substitute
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


Amendment = Assume | Rename | Reread | Rounded
