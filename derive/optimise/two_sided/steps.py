"""The steps for a two-sided unknown: gradient, Sylvester equation, optimality, vec form and uniqueness."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from derive import operators as ops
from derive.derivation.ledger import Inapplicable, StepError
from derive.derivation.step import Step
from derive.exact import small_witness
from derive.notation import unicode
from derive.optimise.algebra.expander import Expander
from derive.optimise.algebra.factoring import bracketed, factored
from derive.optimise.method import WorkingProblem
from derive.optimise.quadratic.comparison import ComparingSteps
from derive.optimise.two_sided.objective import TwoSided
from derive.prover.decide import THOROUGH, follows
from derive.prover.products import Scale, Sum
from derive.terms import Statement, Term, build
from derive.terms.binding import substitute, transform
from derive.terms.statement import equal, nonzero, positive

_BRIEF = THOROUGH._replace(budget=20_000)


class TwoSidedSteps(ComparingSteps):
    def __init__(self, problem: WorkingProblem, algebra: Expander) -> None:
        self.two_sided = TwoSided(algebra, problem.function.args[0], problem.sign, problem.unknowns)
        super().__init__(problem, self.two_sided.algebra, problem.unknowns, self.two_sided.conditions)
        self.vec_step: Step | None = None

    def gradient(self, formulas: Sequence[Term] | None, reason: str) -> Step:
        derivatives = [build.derivative(self.problem.function, unknown) for unknown in self.unknowns]
        claims = self.paired(derivatives, formulas or list(map(self.two_sided.gradient, self.unknowns)))
        found = [claim.right for claim in claims]
        return self.add("gradient", claims, reason or "Differentiate term by term.", self.convexity, found=found)

    def collected(self, gradients: Sequence[Term]) -> Sequence[Statement]:
        self.derivation.check(self.paired(list(map(self.two_sided.gradient, self.unknowns)), gradients), self.convexity)
        return self.two_sided.equations

    def stationary(self, claims: Sequence[Statement] | None, reason: str) -> Step:
        default = f"Set {'each' if self.unknowns[1:] else 'the'} gradient to zero. The unknown is multiplied from "
        default += "both sides, so this is a Sylvester equation."
        given = [*self.vanishing(), *self.convexity]
        return self.add("stationary", claims or self.two_sided.equations, reason or default, given)

    def optimal(self, reason: str) -> Step:
        given, excess = [*self.equations, *self.convexity], self.two_sided.excess(self.changes)
        claims = [equal(self.difference, excess), self.never_better(excess)]
        return self.add("optimal", claims, reason or self.why_optimal(), given, {claims[-1]: self.convexity})

    def finish(self) -> None:
        """The solver needs none of these steps. They end early where, for one, sizes leave many solutions."""
        with suppress(StepError, Inapplicable):
            self.vec_form()
        if self._can_be_regular:
            with suppress(StepError, Inapplicable):
                if "unique" not in self.done:
                    self.unique("", ())
            with suppress(StepError, Inapplicable):
                super().finish()

    @cached_property
    def _system(self) -> Statement:
        """Kz = c."""
        two_sided = self.two_sided
        if not two_sided.has_vec_form:
            raise Inapplicable("there is no vec form here, as an unknown stands beside its own transpose")
        targets = [factored(self.algebra, row.target).term() for row in two_sided.rows]
        name, z = self.derivation.vocabulary.reserve, two_sided.listed({u: u for u in self.unknowns})
        matrix = build.named(name("K", "M", "G"), two_sided.kronecker_matrix)
        return equal(build.mul(matrix, z), build.named(name("c", "g", "r"), two_sided.listed_sides(targets)))

    def vec_form(self) -> Step:
        """That Kz lists the entries of the left side. So the equation says that Kz = c, and no more."""
        if not self.vec_step:
            (left, right), given = self._system.sides, [*self.equations, *self.convexity]
            middle = self.two_sided.listed_sides([row.linear_part().term() for row in self.two_sided.rows])
            claims = [equal(left, middle), equal(middle, right)]
            reason = "Stack the columns: vec(AXB) = (Bᵀ ⊗ A) vec X. That makes the equation an ordinary linear system"
            if not follows(claims[1], [*self.algebra.facts, *given], effort=_BRIEF):
                claims, given = claims[:1], list(self.convexity)
                reason += f", {unicode(self._system)}, where {unicode(equal(right, right.args[0]))}"
            only = {claims[0]: self.convexity}
            self.vec_step = self.derivation.establish(claims, f"{reason}.", given, role="rewrite", only=only)
        return self.vec_step

    def regular_if(self, given: Sequence[Statement]) -> tuple[Statement, ...]:
        """The hypotheses and, unless they ensure it, that K is positive definite."""
        if not self.two_sided.has_vec_form:
            return tuple(given)
        sides = [side.term() for side in self._sole_product or ()]
        needed = list(map(positive, sides or self._system.left.args[:1]))
        known = Expander([*self.algebra.facts, *given])
        return (*given, *(condition for condition in needed if not known.holds(condition)))

    @cached_property
    def _can_be_regular(self) -> bool:
        needed, facts = self.regular_if(()), self.algebra.facts
        if not needed or self.unknowns[1:]:
            return True
        example = small_witness([*facts, *needed])
        return bool(example and example.forced in ((), getattr(small_witness(facts), "forced", ())))

    def unique(self, reason: str, given: Sequence[Statement]) -> Step:
        """From the squares themselves where that can be done, and otherwise from the vec form."""
        reason, regular = reason or self.why_unique(), [*self.convexity, *self.regular_if(given)]
        excess, (moved, *others) = self.two_sided.excess(self.changes), self.changes.values()
        worse, hypotheses = self.worse(excess), [nonzero(moved), *regular]
        is_direct = not others and follows(worse, [*self.algebra.facts, *hypotheses], effort=_BRIEF)
        if is_direct or not (others or self.two_sided.has_vec_form):
            return self.add("unique", [worse], reason, hypotheses)
        self.vec_form()
        moved, half = self.two_sided.listed(self.changes), self.two_sided.factor / Scale.of(2)
        same = equal(excess, half.term((build.transpose(moved), self._system.left.args[0], moved)))
        worse, hypotheses = self.worse(same.right), [nonzero(moved), *regular]
        if others:  # No example of a block matrix's definiteness would be found in time.
            worse, hypotheses = self._general(worse), [nonzero(moved), self._general(self._definite), *self.convexity]
        return self.add("unique", [same, worse], reason, hypotheses, {same: self.convexity})

    @property
    def _definite(self) -> Statement:
        return positive(self._system.left.args[0])

    def _general(self, statement: Statement) -> Statement:
        """With symbols in the place of K and c. What is then proved holds for any K and c."""
        symbols = {name: build.symbol(name.data, *name.shape) for name in (self._definite.left, self._system.right)}
        return statement.map(lambda side: transform(side, lambda node: symbols.get(node, node)))

    @property
    def _sole_product(self) -> tuple[Sum, Sum] | None:
        """P and Q, if the equation is PZQ = C."""
        (row, *others), algebra = self.two_sided.rows, self.algebra
        if others or len(row.products) > 1:
            return None
        return bracketed(algebra, row.products[0].left), bracketed(algebra, row.products[0].right)

    def closed_form(self, formulas: Sequence[Term] | None, reason: str, given: Sequence[Statement]) -> Step:
        """Both ways are checked: the formulas solve the equations, and nothing else does."""
        equations, regular = self.equations, [*self.convexity, *self.regular_if(given)]
        if not (formulas or self._sole_product):
            return self._solved_as_a_system(reason, regular)
        claims = self.paired(self.unknowns, formulas or [self._formula()])
        values = dict(claim.sides for claim in claims)
        self.derivation.check([each.map(lambda side: substitute(side, values)) for each in equations], regular)
        found = list(values.values())
        step = self.add("closed form", claims, reason or "Invert each side.", [*equations, *regular], found=found)
        self.assignments, self.conditions = list(values.items()), (*regular, *step.conditions)
        return step

    def _solved_as_a_system(self, reason: str, regular: Sequence[Statement]) -> Step:
        self.vec_form()
        (matrix, z), target, definite = self._system.left.args, self._system.right, self._general(self._definite)
        formula = build.mul(ops.inverse(matrix), target)
        self.derivation.check([self._general(equal(build.mul(matrix, formula), target))], [definite])
        claims, given = [self._general(equal(z, formula))], [self._general(self._system), definite]
        step = self.add("closed form", claims, reason or "Solve the linear system.", given, found=[formula])
        self.assignments, self.conditions = [(z, formula)], tuple(regular)
        return step

    def _formula(self) -> Term:
        assert self._sole_product is not None
        algebra, (left, right) = self.algebra, map(self.algebra.inverse, self._sole_product)
        target = bracketed(algebra, factored(algebra, self.two_sided.rows[0].target))
        return self.two_sided.layout.turn(self.unknowns[0], algebra.multiply(left, target, right)).term()
