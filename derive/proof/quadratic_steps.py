"""The steps for unknowns that enter quadratically: gradient, equations, optimality, uniqueness, closed form."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import TYPE_CHECKING

from derive.notation import unicode
from derive.proof.decide import follows
from derive.proof.problem_steps import ProblemSteps, resolved
from derive.proof.propose.algebra import involves
from derive.proof.propose.curvature import Curvature
from derive.proof.propose.elimination import ClosedForm, closed_forms
from derive.proof.step import Step
from derive.proof.verdict import Verdict
from derive.terms import ONE, InputError, Relation, Statement, Term, build
from derive.terms.binding import substitute
from derive.terms.existence import conditions
from derive.terms.statement import equal, nonzero

if TYPE_CHECKING:
    from derive.proof.optimisation import Optimisation


class QuadraticSteps(ProblemSteps):
    def __init__(self, problem: Optimisation, curvature: Curvature) -> None:
        super().__init__(problem, curvature.quadratic.unknowns, curvature.conditions)
        self.curvature, self.quadratic = curvature, curvature.quadratic
        self._proposals = closed_forms(self.quadratic, curvature.projector is None, self.derivation.vocabulary.reserve)
        self.proposal = next(self._proposals)

    def finish(self) -> None:
        if "optimal" not in self.done:
            self.optimal("")
        if not self.assignments and len(self.proposal.values) > 1 and not self._is_provable(self.proposal):
            self.proposal = next(self._proposals, self.proposal)
        if "unique" not in self.done and self.proposal.unique and self._follow(*self._uniqueness(())):
            self.unique("", ())
        if list(self.proposal.shown) == self.equations:
            self.assignments = [claim.sides for claim in self.proposal.shown]
        elif not self.assignments:
            self.closed_form(None, "", ())

    def _is_provable(self, found: ClosedForm) -> bool:
        return self._follow(found.shown, self.equations) and self._follow(self._met_by(found), ())

    def _follow(self, claims: Sequence[Statement], given: Sequence[Statement]) -> bool:
        return all(follows(claim, [*self.derivation.facts, *given]) for claim in claims)

    def _met_by(self, found: ClosedForm) -> list[Statement]:
        return [equation.map(lambda side: substitute(side, found.values)) for equation in self.equations]

    def gradient(self, formulas: Sequence[Term] | None, reason: str) -> Step:
        quadratic, function = self.quadratic, self.problem.working
        default = "Differentiate term by term."
        if quadratic.joined:
            self.add("rewrite", quadratic.feasible, "Stack the constraints into one.", quadratic.constraints)
            self._converse(quadratic.constraints, quadratic.feasible)
        if quadratic.constraints:
            name = self.derivation.vocabulary.reserve("L", "Lambda")
            function = build.named(name, quadratic.lagrangian(function))
            default = f"Add the constraint to the objective with a Lagrange multiplier. {default}"
        derivatives = [build.derivative(function, unknown) for unknown in self.unknowns]
        claims = self.paired(derivatives, formulas or [quadratic.gradient(unknown) for unknown in self.unknowns])
        return self.add("gradient", claims, reason or default)

    def stationary(self, claims: Sequence[Statement] | None, reason: str) -> Step:
        if "gradient" not in self.done:
            self.gradient(None, "")
        which = "each gradient" if len(self.unknowns) > 1 else "the gradient"
        default = f"Set {which} to zero, and collect {self._names} on the left."
        return self.add("stationary", claims or self.quadratic.equations, reason or default, self.vanishing())

    @property
    def equations(self) -> list[Statement]:
        """What a solution must meet: the stationary equations and the constraints."""
        step = self.done.get("stationary") or self.stationary(None, "")
        return [*step.claims, *self.quadratic.feasible]

    def optimal(self, reason: str) -> Step:
        given = [*self.equations, *self.quadratic.unmoved(self._changes), *self.convexity]
        forms = [self._difference, *self.curvature.excess(self._changes)]
        claims = [*(equal(*pair) for pair in pairwise(forms)), self.never_better(forms[-1])]
        change = " and ".join(map(unicode, self._changes.values()))
        allowed = " that keeps the constraints" if self.quadratic.constraints else ""
        default = (
            f"Move from a solution by any {change}{allowed}. The linear terms cancel by step "
            f"{self.done['stationary'].number}, and what is left is never "
            f"{'negative' if self.problem.sense == 'min' else 'positive'}: every solution is a global "
            f"{self.problem.goal}."
        )
        return self.add("optimal", claims, reason or default, given, {claims[-1]: self.convexity})

    def unique(self, reason: str, given: Sequence[Statement]) -> Step:
        if "optimal" not in self.done:
            self.optimal("")
        claims, hypotheses = self._uniqueness(given)
        default = f"The difference is zero only if nothing moves, so the {self.problem.goal} is unique."
        return self.add("unique", claims, reason or default, hypotheses)

    def _uniqueness(self, given: Sequence[Statement]) -> tuple[list[Statement], list[Statement]]:
        changes = list(self._changes.values())
        given = [*self.convexity, *(given or self._regularity)]
        if len(changes) == 1 and not self.quadratic.constraints:
            worse = Relation.GREATER if self.problem.sense == "min" else Relation.LESS
            excess = self.curvature.excess(self._changes)[-1]
            claims = [equal(self._difference, excess), Statement(excess, worse, build.number(0))]
            return claims, [*self.equations, nonzero(changes[0]), *given]
        level = equal(self.curvature.excess(self._changes)[-1], build.number(0))
        still = [equal(change, build.zero(change.shape)) for change in changes]
        return still, [level, *self.quadratic.unmoved(self._changes), *given]

    def closed_form(self, formulas: Sequence[Term] | None, reason: str, given: Sequence[Statement]) -> Step:
        """Both ways are checked: the formula solves the equations, and nothing else does."""
        equations, found = self.equations, self.proposal
        if formulas:
            shown = self._in_order(self.paired(self.unknowns, formulas))
            found = ClosedForm(found.values | resolved([claim.sides for claim in shown]), tuple(shown))
        met = self._met_by(found)
        if found.unique:
            step = self.add("closed form", found.shown, reason or self._how_solved, [*equations, *given])
            proofs = self._converse(met, given)
            self.conditions = (*given, *step.conditions, *(c for proof in proofs for c in proof.conditions))
        else:
            self.conditions = (*given, *(claim for claim in met if not follows(claim, self.derivation.facts)))
            default = "The equations have many solutions, and the pseudoinverse picks one of them."
            step = self.add("closed form", equations, reason or default, [*found.shown, *self.conditions])
        explicit = all(claim.left in self.unknowns for claim in found.shown)
        self.assignments = [c.sides for c in found.shown] if explicit else [(u, found.values[u]) for u in self.unknowns]
        return step

    def _converse(self, claims: Sequence[Statement], given: Sequence[Statement]) -> tuple[Verdict, ...]:
        """The other half of the last step, which stands or falls with it."""
        step = self.derivation.steps.pop()
        proofs = self.derivation.check(claims, given)
        self.derivation.steps.append(step)
        return proofs

    def _in_order(self, claims: Sequence[Statement]) -> list[Statement]:
        """Each formula after those of the unknowns that it uses."""
        by_unknown = {claim.left: claim for claim in claims}
        needs = {c.left: [u for u in self.unknowns if involves(c.right, [u])] for c in claims}
        try:
            return [by_unknown[unknown] for unknown in TopologicalSorter(needs).static_order()]
        except CycleError:
            raise InputError("this is not a closed form: an unknown is defined through itself") from None

    @cached_property
    def _changes(self) -> dict[Term, Term]:
        """h for one unknown, and h_w, h_b, ... for several."""
        words = self.derivation.vocabulary
        if len(self.unknowns) == 1:
            letters = ("h", "delta", "e") if self.unknowns[0].shape.cols == ONE else ("H", "Delta", "E")
            return {u: build.symbol(words.unused(*letters), *u.shape) for u in self.unknowns}
        return {u: build.symbol(words.reserve(f"h_{u.data}", f"e_{u.data}"), *u.shape) for u in self.unknowns}

    @property
    def _difference(self) -> Term:
        """f(w + h) − f(w)."""
        moved = {unknown: build.add(unknown, change) for unknown, change in self._changes.items()}
        return build.sub(self.problem.at(moved), self.problem.working)

    @property
    def _regularity(self) -> list[Statement]:
        return [c for c in conditions(*self.proposal.values.values()) if not follows(c, self.derivation.facts)]

    @property
    def _names(self) -> str:
        return " and ".join(map(unicode, self.unknowns))

    @property
    def _how_solved(self) -> str:
        if len(self.proposal.values) == 1:
            return f"Solve the equation for {self._names}."
        if self.proposal.shown[0].left not in self.unknowns:
            return "Write the equations as one system, and solve it."
        return "Eliminate one unknown at a time, and substitute back."
