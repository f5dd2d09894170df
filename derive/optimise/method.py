"""What a method of optimisation is given, and the steps that each must offer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from derive.derivation.ledger import Ledger, Narrower
from derive.derivation.step import Step
from derive.optimise.algebra.expander import Expander
from derive.report.account import Role
from derive.terms import ONE, InputError, Relation, Statement, Term, build
from derive.terms.binding import substitute
from derive.terms.statement import equal

Sense = Literal["min", "max"]


class WorkingProblem(NamedTuple):
    """A problem with no index sums and no densities."""

    derivation: Ledger
    sense: Sense
    function: Term  # f(w), whose body is the objective
    unknowns: Sequence[Term]
    constraints: Sequence[Statement]

    @property
    def sign(self) -> int:
        return 1 if self.sense == "min" else -1

    @property
    def goal(self) -> str:
        return f"{self.sense}imum"

    def change_at(self, values: dict[Term, Term]) -> Term:
        """How much larger the objective is at other values of some unknowns."""
        return build.sub(substitute(self.function, values), self.function)


def resolved(assignments: Sequence[tuple[Term, Term]]) -> dict[Term, Term]:
    """Each unknown in terms of the data alone."""
    values: dict[Term, Term] = {}
    for unknown, formula in assignments:
        values[unknown] = substitute(formula, values)
    return values


class MethodSteps(ABC):
    """The steps for some of the unknowns. A formula that a step is not given, it proposes."""

    def __init__(
        self, problem: WorkingProblem, algebra: Expander, unknowns: Sequence[Term], convexity: Sequence[Statement]
    ) -> None:
        self.problem, self.derivation, self.algebra = problem, problem.derivation, algebra
        self.unknowns, self.convexity = tuple(unknowns), tuple(convexity)
        self.done: dict[Role, Step] = {}
        self.assignments: list[tuple[Term, Term]] = []  # the closed form; a formula may use the unknowns before it
        self.conditions: tuple[Statement, ...] = ()  # for the closed form
        self.may_have_others = False  # solutions beside the closed form

    @abstractmethod
    def gradient(self, formulas: Sequence[Term] | None, reason: str) -> Step: ...
    @abstractmethod
    def stationary(self, claims: Sequence[Statement] | None, reason: str) -> Step: ...
    @abstractmethod
    def optimal(self, reason: str) -> Step: ...
    @abstractmethod
    def closed_form(self, formulas: Sequence[Term] | None, reason: str, given: Sequence[Statement]) -> Step: ...
    @abstractmethod
    def collected(self, gradients: Sequence[Term]) -> Sequence[Statement]:
        """That these gradients are zero, with the unknowns collected on the left."""

    @cached_property
    def changes(self) -> dict[Term, Term]:
        """h for one unknown, and h_w, h_b, ... for several."""
        words = self.derivation.vocabulary
        if len(self.unknowns) == 1:
            letters = ("h", "delta", "e") if self.unknowns[0].shape.cols == ONE else ("H", "Delta", "E")
            return {u: build.symbol(words.unused(*letters), *u.shape) for u in self.unknowns}
        plain = all(u.data.isalpha() for u in self.unknowns)
        labels = {u: u.data if plain else k + 1 for k, u in enumerate(self.unknowns)}
        return {u: build.symbol(words.reserve(f"h_{label}", f"k_{label}"), *u.shape) for u, label in labels.items()}

    def finish(self) -> None:
        """Add the steps after the proof of optimality."""
        if not self.assignments:
            self.closed_form(None, "", ())

    @property
    def equations(self) -> list[Statement]:
        """What a solution must meet."""
        return list((self.done.get("stationary") or self.stationary(None, "")).claims)

    def add(
        self,
        role: Role,
        claims: Sequence[Statement],
        reason: str,
        given: Sequence[Statement] = (),
        only: Narrower = None,
        found: Sequence[Term] = (),
    ) -> Step:
        self.done[role] = self.derivation.establish(claims, reason, given, role=role, only=only, found=found)
        return self.done[role]

    def paired(self, lefts: Sequence[Term], formulas: Sequence[Term]) -> list[Statement]:
        if len(formulas) != len(lefts):
            raise InputError(f"give one formula for each unknown: {len(lefts)}, not {len(formulas)}")
        return [equal(left, formula) for left, formula in zip(lefts, formulas, strict=True)]

    def vanishing(self) -> list[Statement]:
        """That the gradients of the gradient step are zero."""
        step = self.done.get("gradient") or self.gradient(None, "")
        return [equal(claim.right, build.zero(claim.right.shape)) for claim in step.claims]

    def never_better(self, excess: Term) -> Statement:
        """That a change of the objective by this much is no improvement."""
        relation = Relation.AT_LEAST if self.problem.sense == "min" else Relation.AT_MOST
        return Statement(excess, relation, build.number(0))
