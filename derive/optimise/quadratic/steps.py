"""The steps for unknowns that enter quadratically: gradient, equations, optimality, uniqueness, closed form."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from derive import operators as ops
from derive.derivation.ledger import Inapplicable, StepError
from derive.derivation.step import Step
from derive.notation import describe, unicode
from derive.operators import full_column_rank
from derive.optimise.algebra.expander import Expander, involves
from derive.optimise.method import WorkingProblem, resolved
from derive.optimise.quadratic.comparison import ComparingSteps
from derive.optimise.quadratic.curvature import Curvature
from derive.optimise.quadratic.dual import dual_form
from derive.optimise.quadratic.elimination import ClosedForm, System, closed_forms
from derive.prover.decide import follows
from derive.prover.verdict import Verdict
from derive.terms import InputError, Statement, Term, build
from derive.terms.binding import substitute
from derive.terms.existence import conditions
from derive.terms.statement import equal, nonzero


class QuadraticSteps(ComparingSteps):
    def __init__(self, problem: WorkingProblem, curvature: Curvature) -> None:
        self.curvature, self.quadratic = curvature, curvature.quadratic
        super().__init__(problem, self.quadratic.algebra, self.quadratic.unknowns, self._spelled(curvature.conditions))
        self._propose(self.quadratic.system)

    def _propose(self, system: System) -> None:
        is_convex = self.curvature.projector is None
        self._proposals = closed_forms(self.quadratic, system, is_convex, self.derivation.vocabulary.reserve)
        self.proposal = next(self._proposals)

    def finish(self) -> None:
        if list(self.proposal.shown) == self.equations:
            self.assignments = [claim.sides for claim in self.proposal.shown]
        super().finish()
        # A large system has been shown to have one solution, and showing that again for each unknown is slow.
        is_large_system = self.proposal.system and len(self.unknowns) > 3
        if "unique" not in self.done and self.proposal.unique and not is_large_system:
            claims, given = self._uniqueness(())
            if all(follows(claim, [*self.derivation.facts, *given]) for claim in claims):
                with suppress(StepError):  # The closed form has shown that the equations have one solution.
                    self.unique("", ())

    def gradient(self, formulas: Sequence[Term] | None, reason: str) -> Step:
        quadratic, function, default = self.quadratic, self.problem.function, "Differentiate term by term."
        if quadratic.joined:
            stacked = self._spelled(quadratic.feasible)
            self.add("rewrite", stacked, "Stack the constraints into one.", quadratic.constraints)
            self._converse(quadratic.constraints, stacked)
        if quadratic.constraints:
            name = self.derivation.vocabulary.reserve("L", "Lambda")
            function = build.named(name, quadratic.lagrangian(function))
            default = f"Add the constraint to the objective with a Lagrange multiplier. {default}"
        derivatives = [build.derivative(function, unknown) for unknown in self.unknowns]
        claims = self.paired(derivatives, formulas or [quadratic.gradient(unknown) for unknown in self.unknowns])
        return self.add("gradient", claims, reason or default, found=[claim.right for claim in claims])

    def collected(self, gradients: Sequence[Term]) -> Sequence[Statement]:
        rows = self.quadratic.rows_of(gradients).values()
        return [self.quadratic.full.equation(row.times(self.quadratic.factor**-1)) for row in rows]

    def stationary(self, claims: Sequence[Statement] | None, reason: str) -> Step:
        which = "each gradient" if len(self.unknowns) > 1 else "the gradient"
        default = f"Set {which} to zero, and collect {self._names} on the left."
        return self.add("stationary", claims or self.quadratic.equations, reason or default, self.vanishing())

    @property
    def equations(self) -> list[Statement]:
        return [*super().equations, *self.quadratic.feasible]

    def optimal(self, reason: str) -> Step:
        given = [*self.equations, *self.quadratic.unmoved(self.changes), *self.curvature.conditions]
        forms = [self.difference, *self.curvature.excess(self.changes)]
        claims = [*(equal(*pair) for pair in pairwise(forms)), self.never_better(forms[-1])]
        default = self.why_optimal()
        return self.add("optimal", claims, reason or default, given, {claims[-1]: self.curvature.conditions})

    def unique(self, reason: str, given: Sequence[Statement]) -> Step:
        default, (claims, hypotheses) = self.why_unique(), self._uniqueness(given)
        return self.add("unique", claims, reason or default, hypotheses)

    def regular_if(self, given: Sequence[Statement]) -> tuple[Statement, ...]:
        known = Expander([*self.derivation.facts, *given])
        needed = (*conditions(*self.proposal.values.values()), *self.proposal.dropped)
        return (*given, *(condition for condition in needed if not known.holds(condition)))

    def _uniqueness(self, given: Sequence[Statement]) -> tuple[list[Statement], list[Statement]]:
        changes = list(self.changes.values())
        given = [*self.curvature.conditions, *(given or self.regular_if(()))]
        if len(changes) == 1 and not self.quadratic.constraints:
            excess = self.curvature.excess(self.changes)[-1]
            claims = [equal(self.difference, excess), self.worse(excess)]
            return claims, [*self.equations, nonzero(changes[0]), *given]
        level = equal(self.curvature.excess(self.changes)[-1], build.number(0))
        still = [equal(change, build.zero(change.shape)) for change in changes]
        return still, [level, *self.quadratic.unmoved(self.changes), *given]

    def closed_form(self, formulas: Sequence[Term] | None, reason: str, given: Sequence[Statement]) -> Step:
        if formulas:
            return self._stated(self._in_order(self.paired(self.unknowns, formulas)), reason, given)
        if not self.proposal.unique:
            return self._by_pseudoinverse(reason, given)
        if self.proposal.system:
            return self._solved_at_once(self.proposal.system, reason, given)
        with suppress(StepError), self.derivation.all_or_nothing():
            return self._eliminated(reason, [*given, *self.proposal.cancelled])
        self.proposal = next(self._proposals)
        return self.closed_form(None, reason, given)

    def solved(self, equations: Sequence[Statement], reason: str, given: Sequence[Statement]) -> Step:
        """The closed form that these equations give. Any but the stationary step's are only the script's proposal."""
        self._propose(self.quadratic.system | self.quadratic.rows_of([build.sub(*each.sides) for each in equations]))
        if set(equations) <= set(self.equations):
            return self.closed_form(None, reason, given)
        return self._stated(self._values, reason, given)

    def _stated(self, shown: Sequence[Statement], reason: str, given: Sequence[Statement]) -> Step:
        """The script's own formula is right if it solves the equations, even where others do too."""
        values = {u: substitute(value, self.quadratic.meanings) for u, value in self.proposal.values.items()}
        found = ClosedForm(values | resolved([claim.sides for claim in shown]), tuple(shown))
        equations = self._spelled(self.equations)
        try:
            self.derivation.check(shown, [*equations, *given])
        except StepError as only:
            try:
                return self._one_of_many(found, equations, reason, given)
            except StepError as solves:
                # A counterexample to w = formula may only be another solution, but it gives the better repair.
                is_wrong = solves.verdict.verdict == "refuted" and self.proposal.unique and not self.proposal.dropped
                raise (only if is_wrong else solves) from None
        return self._solved_by(found, equations, reason, given)

    def _eliminated(self, reason: str, given: Sequence[Statement]) -> Step:
        found, equations = self.proposal, self.equations
        doubtful = [c for c in found.dropped if not Expander([*self.derivation.facts, *given]).holds(c)]
        if not doubtful:
            return self._solved_by(found, equations, reason, given)
        self.may_have_others = True
        why = "It is enough to solve this without the factor that both sides start with. "
        why += f"Unless {' and '.join(map(describe, doubtful))} there may be other solutions, all equally good."
        if found.enough == found.shown:
            return self._one_of_many(found, equations, reason or why, given)
        self.add("rewrite", equations, why, [*found.enough, *given])
        return self._solved_by(found, found.enough, reason, given)

    def _solved_by(
        self, found: ClosedForm, equations: Sequence[Statement], reason: str, given: Sequence[Statement]
    ) -> Step:
        """Both ways are checked: the formulas solve the equations, and nothing else does."""
        default = f"Solve the equation for {self._names}."
        if len(found.values) > 1:
            default = "Eliminate one unknown at a time, and substitute back."
            default += "" if equations == found.enough else " This is the only solution."
        step = self._conclude(found, found.shown, reason or default, [*equations, *given])
        proofs = self._converse([_at(equation, found.values) for equation in equations], given)
        self._keep(found.shown, [*given, *step.conditions, *(c for proof in proofs for c in proof.conditions)])
        return step

    def _one_of_many(
        self, found: ClosedForm, equations: Sequence[Statement], reason: str, given: Sequence[Statement]
    ) -> Step:
        """Only that the formulas solve the equations."""
        proofs = self.derivation.check([_at(equation, found.values) for equation in equations], given)
        needed = [*given, *(condition for proof in proofs for condition in proof.conditions)]
        multipliers = [equal(each, found.values[each]) for each in self.quadratic.multipliers]
        default = f"This solves the equations, so it is a {self.problem.goal}. It need not be the only one."
        step = self._conclude(found, equations, reason or default, [*found.shown, *multipliers, *needed])
        self._keep(found.shown, needed)
        self.may_have_others = True
        return step

    def _conclude(
        self, found: ClosedForm, claims: Sequence[Statement], reason: str, given: Sequence[Statement]
    ) -> Step:
        solution = [substitute(found.values[unknown], self.quadratic.meanings) for unknown in self.unknowns]
        return self.add("closed form", claims, reason, given, found=solution)

    def dual_form(self, design: Term, reason: str, given: Sequence[Statement]) -> Step:
        (unknown, *others), row = self.unknowns, self.quadratic.rows[0]
        if others or self.quadratic.constraints or self.quadratic.layout.is_transposed(unknown):
            raise Inapplicable("a dual form needs one unknown that is multiplied from the left, and no constraint")
        dual = dual_form(self.algebra, row.coefficients[unknown], row.target, design)
        (primal,) = (self.done.get("closed form") or self.closed_form(None, "", given)).found
        reason = reason or f"Push {unicode(design)} through the inverse."
        return self.derivation.establish([equal(primal, dual)], reason, given, found=[dual])

    def _solved_at_once(self, system: Statement, reason: str, given: Sequence[Statement]) -> Step:
        """Kz = g is the equations, block by block. z = K⁻¹g is then proved for any K."""
        equations = self.equations
        self.add("rewrite", [system], "Write the equations as one system.", equations)
        self._converse(equations, [system])
        names = (*system.left.args, system.right)
        matrix, z, target = (build.symbol(name.data, *name.shape) for name in names)
        general, formula = equal(build.mul(matrix, z), target), build.mul(ops.inverse(matrix), target)
        step = self._conclude(self.proposal, [equal(z, formula)], reason or "This is its only solution.", [general])
        self._converse([_at(general, {z: formula})], ())
        self._keep(self._values, [*given, full_column_rank(names[0].args[0])])
        return step

    def _by_pseudoinverse(self, reason: str, given: Sequence[Statement]) -> Step:
        found, equations = self.proposal, list(dict.fromkeys(self.equations))
        met = (_at(equation, found.values) for equation in equations)
        needed = [*given, *(claim for claim in met if not follows(claim, self.derivation.facts))]
        default = "The equations have many solutions, and the pseudoinverse picks one of them."
        step = self._conclude(found, equations, reason or default, [*found.shown, *needed])
        self._keep(self._values, needed)
        self.may_have_others = True
        return step

    @property
    def _values(self) -> list[Statement]:
        return [equal(unknown, self.proposal.values[unknown]) for unknown in self.unknowns]

    def _keep(self, solution: Sequence[Statement], needed: Sequence[Statement]) -> None:
        self.assignments, self.conditions = [claim.sides for claim in self._spelled(solution)], self._spelled(needed)

    def _spelled(self, statements: Sequence[Statement]) -> tuple[Statement, ...]:
        """With the stacked constraints in place of their symbols."""
        return tuple(_at(statement, self.quadratic.meanings) for statement in statements)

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

    @property
    def _names(self) -> str:
        return " and ".join(map(unicode, self.unknowns))


def _at(statement: Statement, values: Mapping[Term, Term]) -> Statement:
    return statement.map(lambda side: substitute(side, values))
