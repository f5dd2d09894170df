"""What the methods for quadratics share: a solution is compared with the point a step away."""

from abc import abstractmethod
from collections.abc import Sequence

from derive.derivation.step import Step
from derive.notation import unicode
from derive.optimise.method import MethodSteps
from derive.terms import Relation, Statement, Term, build


class ComparingSteps(MethodSteps):
    @abstractmethod
    def unique(self, reason: str, given: Sequence[Statement]) -> Step: ...
    @abstractmethod
    def regular_if(self, given: Sequence[Statement]) -> tuple[Statement, ...]:
        """The hypotheses, and those of the conditions for one solution that they do not ensure."""

    @property
    def difference(self) -> Term:
        """f(w + h) − f(w)."""
        return self.problem.change_at({unknown: build.add(unknown, h) for unknown, h in self.changes.items()})

    def worse(self, excess: Term) -> Statement:
        return Statement(excess, Relation.GREATER if self.problem.sense == "min" else Relation.LESS, build.number(0))

    def why_optimal(self) -> str:
        change = " and ".join(map(unicode, self.changes.values()))
        allowed = " that keeps the constraints" if self.problem.constraints else ""
        return (
            f"Move from a solution by any {change}{allowed}. The linear terms cancel by step "
            f"{self.done['stationary'].number}, and what is left is never "
            f"{'negative' if self.problem.sense == 'min' else 'positive'}: every solution is a global "
            f"{self.problem.goal}."
        )

    def why_unique(self) -> str:
        optimal = self.done.get("optimal") or self.optimal("")
        start = f"The difference in step {optimal.number} is zero only if nothing moves"
        return f"{start}: the {self.problem.goal} is unique."
