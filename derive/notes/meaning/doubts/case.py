"""A false line, with all that a doubt may consult."""

from dataclasses import dataclass

from derive.notes.meaning.deciding import seems_true
from derive.notes.meaning.knowledge import Knowledge
from derive.notes.meaning.lines import Line
from derive.notes.meaning.posing import Problem, symbols_of
from derive.notes.meaning.trial import Result
from derive.terms import Statement, Term

_TRIALS = 16


@dataclass(frozen=True)
class Case:
    result: Result
    problem: Problem
    line: Line
    knowledge: Knowledge
    earlier: frozenset[str]  # the names in earlier members of the chain

    @property
    def symbols(self) -> dict[str, Term]:
        return symbols_of(*self.problem.claim.sides)

    def survives(self, *guesses: Statement) -> bool:
        return seems_true(self.problem.claim, [*self.problem.facts, *self.problem.equations, *guesses], _TRIALS)
