"""An optimisation problem, and the steps that solve it. A formula that the script leaves out is proposed."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from derive import operators as ops
from derive.derivation.exports import function_name, parameters_of
from derive.derivation.ledger import Inapplicable, Ledger, Result, StepError
from derive.derivation.step import Step, step_of
from derive.derivation.vocabulary import Claim, listed
from derive.notation import Formula, unicode
from derive.optimise.algebra.expander import Expander
from derive.optimise.choice import convex_problem, methods_for
from derive.optimise.convex.entries import summed
from derive.optimise.convex.part import Assumptions, Naming
from derive.optimise.convex.steps import ConvexSteps
from derive.optimise.convex.structure import Convex
from derive.optimise.method import MethodSteps, Sense, WorkingProblem, resolved
from derive.optimise.quadratic.comparison import ComparingSteps
from derive.optimise.quadratic.steps import QuadraticSteps
from derive.optimise.rewriting.index_sums import reciprocal_weights, with_reciprocals_summed, without_sums
from derive.optimise.rewriting.logarithms import definite_covariances, is_density, with_logs_expanded
from derive.optimise.variance import scale_unknowns
from derive.report.account import ProblemAccount
from derive.terms import InputError, Op, Statement, Term, build
from derive.terms.existence import conditions, indices_in, mentions
from derive.terms.statement import equal, positive


class Optimisation:
    """`name` is what the steps call the objective, and `function` what the generated module calls its solver."""

    def __init__(
        self,
        derivation: Ledger,
        sense: Sense,
        objective: Formula,
        over: Formula | Sequence[Formula],
        subject_to: Sequence[Formula],
        *,
        name: str = "",
        function: str | None = "solve",
        parameters: Sequence[Formula] = (),
    ) -> None:
        self.derivation, self.sense = derivation, sense
        words = derivation.vocabulary
        self.objective, self.unknowns, self.constraints = words.problem(objective, over, subject_to)
        self.function = None if function is None else function_name(function, derivation.functions)
        written = [self.objective, *(side for constraint in self.constraints for side in constraint.sides)]
        closed = [
            summed(side, indices_in(equal(side, side))) for side in written[1:]
        ]  # a constraint holds at each index
        self.parameters = parameters_of(
            [self.objective, *closed], words.declared, words.terms(listed(parameters)), self.unknowns
        )
        self._is_density = is_density(self.objective, self.unknowns)
        self._exists = conditions(*written)
        words.assume(definite_covariances(Expander(derivation.facts), self.objective, self.unknowns))
        default = words.unused("L", "p") if self._is_density else words.unused("f", "J", "F", "g")
        self.named = words.name(name or default, self.objective, self.unknowns)
        self.working = self.named  # the form of the objective that the steps differentiate
        self.rewritten: Step | None = None

    def rewrite(self, formula: Formula | None = None, reason: str = "", name: str = "") -> Result:
        """Write index sums with matrices, and take the logarithm of a density, which is then called `name`."""
        return self.derivation.result(self._rewrite(formula, reason, name))

    def _rewrite(self, formula: Formula | None = None, reason: str = "", name: str = "") -> Step:
        words, before = self.derivation.vocabulary, self.objective
        if self._started:
            raise InputError("rewrite the objective before the other steps")
        after = self._proposed_form if formula is None else words.terms([formula])[0]
        words.assume([] if self._convex else [positive(scale) for scale in scale_unknowns(after, self.unknowns)])
        if self._is_density:
            before = ops.log(self.named)
            self.working = words.name(name or words.unused("ell", "l", "g"), after, self.unknowns)
            reason = reason or f"Take the logarithm. It is increasing, so the {self.goal} stays where it is."
        else:
            self.working = build.named(self.named.data, after, *self.unknowns)
        has_sum = any(n.op is Op.SUM for term in (before, *self._plain_sides) for n in term.walk())
        reason = reason or (
            "Name the linear form in each summand."
            if self._convex
            else "Write each sum with matrices."
            if has_sum
            else "Expand the logarithm."
        )
        sums = [equal(side, plain) for side, plain in self._plain_sides.items() if side != plain]
        forms = [before, *dict.fromkeys([with_reciprocals_summed(after) if has_sum else after, after])]
        claims = [*map(equal, forms, forms[1:]), *sums] if before != after or not sums else sums
        if has_sum and (weights := reciprocal_weights(after)):
            with suppress(StepError):  # It only helps with the next step.
                self.derivation.establish(weights, "The inverse of a diagonal matrix holds the reciprocals.")
        self.rewritten = self.derivation.establish(claims, reason, role="rewrite", found=[] if sums else [after])
        return self.rewritten

    def gradient(self, formula: Claim | None = None, reason: str = "", by: Formula | None = None) -> Result:
        """The gradient: a list of them for several unknowns. `by` names the variance of a likelihood."""
        step = self._part(by).gradient(None if formula is None else self._terms(formula), reason)
        return self.derivation.result(step)

    def stationary(self, claim: Claim | None = None, reason: str = "", by: Formula | None = None) -> Result:
        """The equations that a zero gradient gives. Pass them, or the gradient to collect them from."""
        part, words, claims = self._part(by), self.derivation.vocabulary, None
        if claim is not None:
            is_gradient = len(_each(claim)) == len(part.unknowns) and words.are_expressions(_each(claim))
            claims = part.collected(self._terms(claim)) if is_gradient else words.statements(_each(claim))
        return self.derivation.result(part.stationary(claims, reason))

    def optimal(self, reason: str = "", by: Formula | None = None) -> Result:
        """That any solution of those equations is a global optimum."""
        return self.derivation.result(self._part(by).optimal(reason))

    def calculus(self, reason: str = "") -> Result:
        """The slope and the curvature of each smooth summand. It returns the step of the first."""
        if not (steps := self._iterative.calculus(reason)):
            raise Inapplicable("this objective has no smooth summand beyond its squares")
        return self.derivation.result(steps[0])

    def hessian(self, reason: str = "") -> Result:
        """Of a smooth objective that is no quadratic."""
        return self.derivation.result(self._iterative.hessian(reason))

    def lower_bound(self, reason: str = "") -> Result:
        """That a convex objective lies above its tangent plane, or above the plane that multipliers give."""
        return self.derivation.result(self._iterative.lower_bound(reason))

    def newton_step(self, reason: str = "") -> Result:
        """That Newton's step solves a weighted least-squares problem."""
        return self.derivation.result(self._iterative.newton_step(reason))

    def unique_if(self, given: Claim = ()) -> tuple[Statement, ...]:
        """These hypotheses, and whatever else this objective needs in order to have only one optimum."""
        return self._comparing.regular_if(self._hypotheses(given))

    def unique(self, reason: str = "", given: Claim = ()) -> Result:
        """That there is no other optimum, under the hypotheses given or else those that the closed form needs."""
        return self.derivation.result(
            (self._iterative if self._convex else self._comparing).unique(reason, self._hypotheses(given))
        )

    def closed_form(
        self, formula: Claim | None = None, reason: str = "", given: Claim = (), by: Formula | None = None
    ) -> Result:
        """The solution. Pass a formula for each unknown, or the equations to solve."""
        part, words, hypotheses = self._part(by), self.derivation.vocabulary, self._hypotheses(given)
        if formula is not None and isinstance(part, QuadraticSteps) and not words.are_expressions(_each(formula)):
            step = part.solved(words.statements(_each(formula)), reason, hypotheses)
        else:
            step = part.closed_form(None if formula is None else self._terms(formula), reason, hypotheses)
        return self.derivation.result(step)

    def dual_form(self, design: Formula, reason: str = "", given: Claim = ()) -> Result:
        """The closed form again, with the matrix `design` pushed through its inverse."""
        (matrix,) = self._terms(design)
        return self.derivation.result(self._quadratic.dual_form(matrix, reason, self._hypotheses(given)))

    def solve(self) -> Ledger:
        """Propose and check every step that the script has not written."""
        for part in self.parts:
            if "optimal" not in part.done:
                part.optimal("")
            part.finish()
        return self.derivation

    @property
    def verb(self) -> str:
        return "Minimise" if self.sense == "min" else "Maximise"

    @property
    def goal(self) -> str:
        return f"{self.sense}imum"

    @property
    def solution(self) -> tuple[Term, ...]:
        """Each unknown in terms of the data; empty until the steps have found them all."""
        values = resolved([assignment for part in self._started for assignment in part.assignments])
        return tuple(values[u] for u in self.unknowns) if all(u in values for u in self.unknowns) else ()

    @property
    def is_solved(self) -> bool:
        """Whether there is a formula for every unknown, if only for the list of its entries."""
        return bool(self._started) and all(part.assignments for part in self._started)

    @property
    def convexity(self) -> tuple[Statement, ...]:
        """What must hold, beyond the facts, for the objective to exist and for a stationary point to be an optimum."""
        return self._pruned([*(c for part in self._started for c in part.convexity), *self._existence])

    @property
    def conditions(self) -> tuple[Statement, ...]:
        return self._pruned([*self.convexity, *(c for part in self._started for c in part.conditions)])

    @property
    def account(self) -> ProblemAccount:
        answer = [equal(*pair) for part in self.parts for pair in part.assignments] if self.is_solved else []
        return ProblemAccount(self.verb, self.named, self.constraints, answer, self.conditions)

    @cached_property
    def parts(self) -> list[MethodSteps]:
        """The steps of each method that the problem needs. The objective is rewritten first, if it must be."""
        if self._convex:
            if not self.rewritten and self._proposed_form != self.objective:
                self._rewrite()
            problem = WorkingProblem(self.derivation, self.sense, self.working, self.unknowns, self.constraints)
            return [ConvexSteps(problem, self._convex)]
        constraints = [constraint.map(self._plain_sides.__getitem__) for constraint in self.constraints]
        if not self.rewritten and (self._proposed_form, *constraints) != (self.objective, *self.constraints):
            self._rewrite()
        scales = scale_unknowns(self.working.args[0], self.unknowns)
        self.derivation.vocabulary.assume(list(map(positive, scales)))
        problem = WorkingProblem(self.derivation, self.sense, self.working, self.unknowns, constraints)
        return methods_for(problem, [*self.derivation.facts, *self._existence])

    @property
    def iteration(self) -> ConvexSteps | None:
        """The steps of a problem with no closed form, once they have begun."""
        return next((part for part in self._started if isinstance(part, ConvexSteps)), None)

    @property
    def _started(self) -> list[MethodSteps]:
        return self.parts if "parts" in vars(self) else []

    @cached_property
    def _convex(self) -> Convex | None:
        """The objective as convex parts, if no closed form serves."""
        algebra, sign = Expander(self.derivation.facts, self.unknowns), 1 if self.sense == "min" else -1
        objective = self.objective
        if self._is_density:
            objective = with_logs_expanded(algebra, ops.log(objective), self.unknowns)
        known = Assumptions([*self.derivation.facts, *self._existence], self.unknowns)
        convex = convex_problem(objective, sign, self.constraints, known, Naming(self.derivation.vocabulary.reserve))
        if convex and self._is_density:
            convex.require_within([*known.facts, *self.constraints, *self._exists])
        return convex

    @cached_property
    def _proposed_form(self) -> Term:
        if self._convex and any(part.value for part in self._convex.parts):
            return self._convex.cost if self.sense == "min" else build.neg(self._convex.cost)
        algebra = Expander(self.derivation.facts, self.unknowns)
        objective = ops.log(self.objective) if self._is_density else self.objective
        return without_sums(algebra, with_logs_expanded(algebra, objective, self.unknowns), self.unknowns)

    @cached_property
    def _plain_sides(self) -> dict[Term, Term]:
        """Each side of a constraint, without index sums."""
        algebra, constraints = Expander(self.derivation.facts, self.unknowns), () if self._convex else self.constraints
        return {side: without_sums(algebra, side, self.unknowns) for c in constraints for side in c.sides}

    @property
    def _existence(self) -> list[Statement]:
        """Conditions on the data alone. Those on an unknown only bound its domain."""
        needed = [*self._exists, *(self.rewritten.conditions if self.rewritten else ())]
        return [c for c in dict.fromkeys(needed) if not any(mentions(c, unknown) for unknown in self.unknowns)]

    def _pruned(self, needed: Sequence[Statement]) -> tuple[Statement, ...]:
        kept: list[Statement] = []
        for condition in dict.fromkeys(needed):
            if not Expander([*self.derivation.facts, *kept]).holds(condition):
                kept.append(condition)
        return tuple(kept)

    def _part(self, by: Formula | None) -> MethodSteps:
        if by is None:
            return self.parts[0]
        (unknown,) = self._terms(by)
        if part := next((part for part in self.parts if unknown in part.unknowns), None):
            return part
        raise InputError(f"{unicode(unknown)} is not an unknown of this problem")

    @property
    def _comparing(self) -> ComparingSteps:
        return self.parts[0] if isinstance(self.parts[0], ComparingSteps) else self._quadratic

    @property
    def _quadratic(self) -> QuadraticSteps:
        if not isinstance(self.parts[0], QuadraticSteps):
            raise Inapplicable("this problem has no unknown that enters quadratically")
        return self.parts[0]

    @property
    def _iterative(self) -> ConvexSteps:
        if not isinstance(self.parts[0], ConvexSteps):
            raise Inapplicable("this problem has a closed form, and this step is for those that have none")
        return self.parts[0]

    def _terms(self, formulas: Any) -> tuple[Term, ...]:
        return self.derivation.vocabulary.terms(_each(formulas))

    def _hypotheses(self, given: Claim) -> tuple[Statement, ...]:
        return self.derivation.vocabulary.hypotheses(listed(given))


def _each(formulas: Any) -> list[Formula]:
    """What an earlier step returned is taken in the form that it was shown in, which SymPy would reorder."""
    step = step_of(formulas)
    return list(step.found or step.claims) if step else listed(formulas)
