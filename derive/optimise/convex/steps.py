"""The steps for a convex objective: it lies above a plane, and where that plane is level no point does better."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from derive.derivation.ledger import Inapplicable
from derive.derivation.step import Step
from derive.exact import small_witness
from derive.notation import unicode
from derive.optimise.convex import second_order
from derive.optimise.convex.kinked import Multiplied
from derive.optimise.convex.linear import is_zero
from derive.optimise.convex.part import ConvexPart
from derive.optimise.convex.smooth import Smooth
from derive.optimise.convex.structure import Convex
from derive.optimise.convex.uniqueness import uniqueness
from derive.optimise.method import MethodSteps, WorkingProblem
from derive.prover.hypotheses import with_needs
from derive.prover.products import Scale, Sum
from derive.terms import Relation, Statement, Term, build
from derive.terms.binding import substitute
from derive.terms.statement import equal, nonnegative


class ConvexSteps(MethodSteps):
    def __init__(self, problem: WorkingProblem, convex: Convex) -> None:
        super().__init__(problem, convex.algebra, convex.unknowns, convex.conditions)
        self.convex, words = convex, problem.derivation.vocabulary
        self.smooth = [part for part in convex.parts if isinstance(part, Smooth)]
        self.kinked = [part for part in convex.parts if isinstance(part, Multiplied)]
        self.calculus_of: dict[ConvexPart, Step] = {}
        shapes = (limit.value.shape for limit in convex.limits)
        self.multipliers = [build.symbol(words.reserve("nu", "kappa", "tau"), *shape) for shape in shapes]

    def finish(self) -> None:
        if "unique" not in self.done:
            with suppress(Inapplicable):
                self.unique("", ())
        if not self.kinked and "newton" not in self.done:
            self.newton_step("")

    def calculus(self, reason: str) -> list[Step]:
        """A step for each smooth summand, unless another problem has had the same."""
        for part in (part for part in self.smooth if part not in self.calculus_of):
            claims, given = part.calculus(self.derivation.vocabulary.unused("t", "x", "s"))
            given, default = [*given, *self.convexity], "Differentiate one summand twice. It never curves downward."
            earlier = (s for s in self.derivation.steps if s.claims == tuple(claims) and {*s.given} <= {*given})
            self.calculus_of[part] = next(earlier, None) or self.add("calculus", claims, reason or default, given)
        return list(self.calculus_of.values())

    def _require_smooth(self, what: str) -> None:
        if self.kinked:
            raise Inapplicable(f"with a kink or an inequality there is no {what}; optimal() gives the conditions")
        self.calculus("")

    def gradient(self, formulas: Sequence[Term] | None, reason: str) -> Step:
        self._require_smooth("gradient to set to zero")
        derivatives = [build.derivative(self.problem.function, unknown) for unknown in self.unknowns]
        found = formulas or [self._signed(self.convex.gradient(unknown)) for unknown in self.unknowns]
        by_rows = formulas or [self._signed(self.convex.gradient(unknown, by_rows=True)) for unknown in self.unknowns]
        pairs = zip(self.paired(derivatives, by_rows), found, strict=True)
        claims = [claim for first, last in pairs for claim in second_order.chain(*first.sides, last)]
        default = "By the chain rule, each row enters with the slope of its summand."
        return self.add("gradient", claims, reason or default, self._smoothness, found=found)

    def hessian(self, reason: str) -> Step:
        self._require_smooth("Hessian")
        name = self.derivation.vocabulary.unused("t", "x", "s")
        claims = second_order.hessian(self.convex, self.problem.function, self.changes, name)
        knots = [each for part in self.smooth for each in part.twice_differentiable]
        default = "Differentiate again. Each row is weighted by the curvature of its summand."
        found = [claim.right for claim in claims if all(claim.right != other.left for other in claims)]
        return self.add("hessian", claims, reason or default, [*self._smoothness, *knots], found=found)

    def newton_step(self, reason: str) -> Step:
        self._require_smooth("Newton step")
        claims = second_order.newton_model(self.convex, self.changes)
        default = f"Newton's step {self._moves} minimises Taylor's polynomial of degree two. Complete the squares: "
        default += "that is a weighted least-squares problem, whose weights are the curvatures."
        return self.add("newton", claims, reason or default, [*self._smoothness, *self.convexity])

    def collected(self, gradients: Sequence[Term]) -> Sequence[Statement]:
        return list(map(is_zero, gradients))

    def stationary(self, claims: Sequence[Statement] | None, reason: str) -> Step:
        level = self.collected(self._slopes)
        return self.add("stationary", claims or level, reason or "Set the slope to zero.", [*level, *self._smoothness])

    def lower_bound(self, reason: str) -> Step:
        """The objective at any allowed point, less a plane through the present one, is a sum of gaps and squares."""
        self.calculus("")
        claims = [equal(build.sub(self._rise, self._plane), self._excess), nonnegative(self._excess)]
        default = "Each summand lies above its tangents, by Taylor's theorem. So the objective is convex."
        if self.kinked:
            default = "Multipliers within their limits give a line beneath each summand and each constraint. "
            default += "What is left above those lines is never negative."
        return self.add("convex", claims, reason or default, self._allowed)

    def optimal(self, reason: str) -> Step:
        """Where no exact example of the conditions is found, the bound is stated without them."""
        if not self.kinked and "gradient" not in self.done:
            self.gradient(None, "")
        if not self.kinked and "hessian" not in self.done:
            self.hessian("")
        bound = self.done.get("convex") or self.lower_bound("")
        outcome = f"the plane of step {bound.number} is level. No move by {self._moves} does better: "
        outcome += f"such a point is a global {self.problem.goal}."
        which = "the lines touch and their slopes cancel" if self.kinked else "the gradient is zero"
        which += " along the constraints" if self.multipliers else ""
        given, upward = [*self._allowed, *self.conditions_of_optimum], nonnegative(self._excess)
        closed = [equal(part.gaps(part.argument), build.number(0)) for part in self.kinked if part.indices]
        claims = [*closed, equal(self._rise, self._excess), upward]
        if all(small_witness(with_needs([*self.derivation.facts, *given], each), each.sides) for each in claims[:-1]):
            return self.add("optimal", claims, reason or f"Where {which}, {outcome}", given, {upward: self._allowed})
        which = " and ".join(map(unicode, self.conditions_of_optimum))
        above = Statement(self._rise, Relation.AT_LEAST, self._plane)
        return self.add("optimal", [above], f"{reason} Where {which}, {outcome}", self._allowed)

    def unique(self, reason: str, given: Sequence[Statement]) -> Step:
        optimal = self.done.get("optimal") or self.optimal("")
        known = [*self.derivation.facts, *self.convexity, *given]
        found = uniqueness(self.convex, self.changes, known, self.derivation.vocabulary.unused)
        still = " and ".join(map(unicode, found.still))
        default = f"The difference in step {optimal.number} is zero only if each of its parts is. "
        default += "A summand that curves strictly meets its tangent at one point alone. " * found.is_by_curvature
        default += f"Then {still} cannot move: every {self.problem.goal} has the same {still}."
        hypotheses = [each for needed in found.claims.values() for each in needed]
        return self.add("unique", list(found.claims), reason or default, hypotheses, found.claims)

    def closed_form(self, formulas: Sequence[Term] | None, reason: str, given: Sequence[Statement]) -> Step:
        raise Inapplicable("this problem has no closed form; its solver iterates")

    @property
    def conditions_of_optimum(self) -> list[Statement]:
        feasible = [each for part in self.kinked for each in part.allowed(part.argument)]
        return [*self.collected(self._slopes), *feasible, *(part.touching for part in self.kinked)]

    @cached_property
    def _slopes(self) -> list[Term]:
        """Of the plane, along each unknown."""
        pairs = list(zip(self.convex.limits, map(Sum.letter, self.multipliers), strict=True))
        pulls = {u: [limit.pulled_back(multiplier, u) for limit, multiplier in pairs] for u in self.unknowns}
        return [sum(each, self.convex.gradient(u)).term() for u, each in pulls.items()]

    @property
    def _plane(self) -> Term:
        tilts = [
            second_order.inner(slope, self.changes[u]) for u, slope in zip(self.unknowns, self._slopes, strict=True)
        ]
        return build.add(*tilts, *(build.neg(part.gaps(part.argument)) for part in self.kinked))

    @property
    def _rise(self) -> Term:
        """How much worse the objective is after the move."""
        here, there = self.problem.function, substitute(self.problem.function, self._after)
        return build.sub(there, here) if self.problem.sign > 0 else build.sub(here, there)

    @cached_property
    def _moved(self) -> dict[ConvexPart, Term]:
        """z after the move."""
        reserve, names = self.derivation.vocabulary.reserve, dict[Term, Term]()
        for z in dict.fromkeys(part.argument for part in self.convex.parts):
            names[z] = build.named(reserve(f"{z.data}_tilde", "s"), substitute(z, self._after))
        return {part: names[part.argument] for part in self.convex.parts}

    @property
    def _after(self) -> dict[Term, Term]:
        return {unknown: build.add(unknown, change) for unknown, change in self.changes.items()}

    @property
    def _excess(self) -> Term:
        return build.add(*(part.gaps(z) for part, z in self._moved.items()), *self.convex.squares_of(self.changes))

    @property
    def _smoothness(self) -> list[Statement]:
        return [each for part in self.smooth for each in part.allowed(part.argument)]

    @property
    def _allowed(self) -> list[Statement]:
        limits = [limit for part in self.kinked for limit in part.limits]
        after = [each for part, z in self._moved.items() for each in part.allowed(z)]
        return [*self.convexity, *limits, *self._smoothness, *after, *self.convex.unmoved(self.changes)]

    def _signed(self, total: Sum) -> Term:
        return total.times(Scale.of(self.problem.sign)).term()

    @property
    def _moves(self) -> str:
        return " and ".join(map(unicode, self.changes.values()))
