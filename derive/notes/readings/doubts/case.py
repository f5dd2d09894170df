"""A false line, with all that a doubt may consult."""

from dataclasses import dataclass

from derive.notes.context.knowledge import Knowledge
from derive.notes.context.lines import NoteLine
from derive.notes.readings.deciding import seems_true
from derive.notes.readings.posing import PosedLine, symbols_of
from derive.notes.readings.trial import Result
from derive.terms import Statement, Term

_TRIALS = 16


@dataclass(frozen=True)
class FalseLine:
    result: Result
    problem: PosedLine
    line: NoteLine
    knowledge: Knowledge
    earlier: frozenset[str]  # the names in earlier members of the chain

    @property
    def symbols(self) -> dict[str, Term]:
        return symbols_of(*self.problem.claim.sides)

    def survives(self, *guesses: Statement) -> bool:
        return seems_true(self.problem.claim, [*self.problem.facts, *self.problem.equations, *guesses], _TRIALS)
