"""What the steps for quadratic unknowns and those for a variance have in common."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from derive.derivation.step import Narrower, Role, Step
from derive.terms import InputError, Relation, Statement, Term, build
from derive.terms.binding import substitute
from derive.terms.statement import equal

if TYPE_CHECKING:
    from derive.optimise.optimisation import Optimisation


def resolved(assignments: Sequence[tuple[Term, Term]]) -> dict[Term, Term]:
    """Each unknown in terms of the data alone."""
    values: dict[Term, Term] = {}
    for unknown, formula in assignments:
        values[unknown] = substitute(formula, values)
    return values


class ProblemSteps:
    def __init__(self, problem: Optimisation, unknowns: Sequence[Term], convexity: Sequence[Statement]) -> None:
        self.problem, self.derivation = problem, problem.derivation
        self.unknowns, self.convexity = tuple(unknowns), tuple(convexity)
        self.done: dict[Role, Step] = {}
        self.assignments: list[tuple[Term, Term]] = []  # the closed form; a formula may use the unknowns before it
        self.conditions: tuple[Statement, ...] = ()  # for the closed form

    def add(
        self,
        role: Role,
        claims: Sequence[Statement],
        reason: str,
        given: Sequence[Statement] = (),
        only: Narrower = None,
    ) -> Step:
        self.done[role] = self.derivation.establish(claims, reason, given, role=role, only=only)
        return self.done[role]

    def paired(self, lefts: Sequence[Term], formulas: Sequence[Term]) -> list[Statement]:
        if len(formulas) != len(lefts):
            raise InputError(f"give one formula for each unknown: {len(lefts)}, not {len(formulas)}")
        return [equal(left, formula) for left, formula in zip(lefts, formulas, strict=True)]

    def vanishing(self) -> list[Statement]:
        """That the gradients of the gradient step are zero."""
        return [equal(claim.right, build.zero(claim.right.shape)) for claim in self.done["gradient"].claims]

    def never_better(self, excess: Term) -> Statement:
        """That a change of the objective by this much is no improvement."""
        relation = Relation.AT_LEAST if self.problem.sense == "min" else Relation.AT_MOST
        return Statement(excess, relation, build.number(0))
