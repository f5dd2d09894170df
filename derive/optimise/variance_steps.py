"""The steps for the variance of a Gaussian likelihood, with the other unknowns held fixed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from derive.derivation.step import Step
from derive.notation import unicode
from derive.optimise.problem_steps import ProblemSteps
from derive.optimise.propose.likelihood import Variance
from derive.terms import Statement, Term, build
from derive.terms.statement import equal, positive

if TYPE_CHECKING:
    from derive.optimise.optimisation import Optimisation


class VarianceSteps(ProblemSteps):
    def __init__(self, problem: Optimisation, variance: Variance) -> None:
        super().__init__(problem, [variance.symbol], variance.conditions)
        self.variance, self.symbol = variance, variance.symbol

    def finish(self) -> None:
        if "optimal" not in self.done:
            self.optimal("")
        if not self.assignments:
            self.closed_form(None, "", ())

    def gradient(self, formulas: Sequence[Term] | None, reason: str) -> Step:
        derivative = build.derivative(self.problem.working, self.symbol)
        claims = self.paired([derivative], formulas or [self.variance.derivative])
        return self.add("gradient", claims, reason or f"Differentiate with respect to {unicode(self.symbol)}.")

    def stationary(self, claims: Sequence[Statement] | None, reason: str) -> Step:
        if "gradient" not in self.done:
            self.gradient(None, "")
        default = "Set the derivative to zero, and clear the fractions."
        step = self.add("stationary", claims or [self.variance.equation], reason or default, self.vanishing())
        if step.claims[0].left == self.symbol and self.symbol not in step.claims[0].right.walk():
            self.assignments = [step.claims[0].sides]
        return step

    @property
    def equations(self) -> list[Statement]:
        return list((self.done.get("stationary") or self.stationary(None, "")).claims)

    def optimal(self, reason: str) -> Step:
        other = build.symbol(self.derivation.vocabulary.unused("t", "s", "v"))
        given = [*self.equations, positive(other), *self.convexity]
        excess = self.variance.excess(other)
        claims = [equal(build.sub(self.problem.at({self.symbol: other}), self.problem.working), excess)]
        default = f"No other value {unicode(other)} does better, since log u ≤ u − 1."
        if len(self.problem.parts) > 1:
            default += " The best value of the rest did not depend on it, so together they are the global "
            default += f"{self.problem.goal}."
        sign = self.never_better(excess)
        return self.add(
            "optimal", [*claims, sign], reason or default, given, {sign: [positive(other), *self.convexity]}
        )

    def closed_form(self, formulas: Sequence[Term] | None, reason: str, given: Sequence[Statement]) -> Step:
        claims = self.paired(self.unknowns, formulas or [self.variance.root(self.variance.best.term())])
        step = self.add("closed form", claims, reason or "Take the positive root.", [*self.equations, *given])
        self.assignments, self.conditions = [claims[0].sides], (*given, *step.conditions)
        return step
