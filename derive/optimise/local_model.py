"""The objective of a smooth problem, its gradient, its Hessian and Newton's step, as formulas in the unknowns too.

The unknowns are listed one after another, and a matrix column by column.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from derive import operators as ops
from derive.derivation.exports import Export, parameters_of, python_name
from derive.derivation.step import Step
from derive.notation import unicode
from derive.operators.kronecker_products import kron, vec
from derive.optimise.convex import second_order
from derive.optimise.convex.steps import ConvexSteps
from derive.optimise.optimisation import Optimisation
from derive.optimise.quadratic.layout import joined
from derive.prover.products import Sum
from derive.terms import ONE, Shape, Term, build
from derive.terms.binding import fresh, substitute, unfold


def local_model(problem: Optimisation) -> "LocalModel | None":
    """There is none for a problem with a closed form, a kink or an inequality."""
    steps = problem.iteration
    return LocalModel(problem, steps) if steps and problem.function and "hessian" in steps.done else None


class LocalModel:
    def __init__(self, problem: Optimisation, steps: ConvexSteps) -> None:
        self.problem, self.steps, self.convex, self.unknowns = problem, steps, steps.convex, steps.unknowns
        # Whether the list of all entries must be cut up, to give a result for each unknown.
        self.is_cut = len(self.unknowns) > 1 or ONE not in self.unknowns[0].shape

    @cached_property
    def functions(self) -> list[Export]:
        """The objective, its gradient, its Hessian and Newton's step."""
        problem, done, objective = self.problem, self.steps.done, self.steps.problem.function.args[0]
        suffix = str(problem.function).removeprefix("solve").removeprefix("_")
        order = parameters_of([], (), [*self.unknowns, *(symbol for _, symbol in problem.parameters)])

        def function(name: str, formula: Term, about: str, step: Step) -> Export:
            return Export(python_name(f"{name}_{suffix}", problem.derivation.functions), formula, order, about, step)

        slope = self._signed(_listed([self.convex.gradient(unknown).term() for unknown in self.unknowns]))
        curvature, within = self._curvature(), " and meets the constraints" if self.convex.limits else ""
        move = f"The move to add to the unknowns, which is best for Taylor's polynomial of degree two{within}"
        newton = replace(done.get("newton") or done["hessian"], given=(*done["hessian"].given, *self.steps.convexity))
        return [
            function("objective", objective, f"The objective, {unicode(unfold(objective))}", done["gradient"]),
            function("gradient", slope, "The gradient of the objective", done["gradient"]),
            function("hessian", curvature, "The Hessian, by the entries of the unknowns in order", done["hessian"]),
            function("newton_step", self._step(slope, curvature), move, newton),
        ]

    @property
    def gradient_change(self) -> Term:
        """The Hessian times the steps' changes: the chain rule of the gradient, with the change of each slope."""
        convex, layout, moves, rows = self.convex, self.convex.layout, self.steps.changes, []
        for unknown in self.unknowns:
            own = layout.affine(layout.turn(unknown, convex.quadratic_gradient(unknown)).term())
            assert own is not None
            total: Sum = layout.turn(unknown, layout.linear_part(own, moves))
            for part in self.steps.smooth:
                change = part.slope_change(convex.moved(part, moves))
                total += convex.designs[part].pulled_back(part.form.scaled(change), unknown)
            rows.append(total.term())
        return self._signed(_listed(rows))

    @property
    def misses(self) -> Term:
        """Cz − d, for the constraints Cz = d."""
        return _listed([limit.value for limit in self.convex.limits])

    @property
    def miss_change(self) -> Term:
        return _listed([limit.change(self.steps.changes) for limit in self.convex.limits])

    @property
    def border(self) -> Term:
        """C."""
        if not self.convex.has_vectors_only:
            return self._matrix_of(self.miss_change)
        return joined([[limit.layout.matrix([limit.row], self.unknowns)] for limit in self.convex.limits])

    def _signed(self, term: Term) -> Term:
        return term if self.convex.sign > 0 else build.neg(term)

    def _curvature(self) -> Term:
        if not self.convex.has_vectors_only:
            return self._matrix_of(self.gradient_change)
        blocks = [[second_order.block(self.convex, a, b).term() for b in self.unknowns] for a in self.unknowns]
        return self._signed(joined(blocks))

    def _matrix_of(self, image: Term) -> Term:
        """Of what is linear in the changes. Each column is the image of a move of one entry."""
        still, blocks = {h: build.zero(h.shape) for h in self.steps.changes.values()}, []
        for moved in still:
            a, b = (fresh(build.unit(name, size), [image]) for name, size in zip("ab", moved.shape, strict=True))
            sides = [side for side in (a, build.transpose(b)) if not side.is_scalar]
            block = substitute(image, still | {moved: build.mul(*sides or [build.number(1)])})
            if not a.is_scalar:
                block = build.summation(build.mul(block, build.transpose(a)), a)
            if not b.is_scalar:
                place = build.transpose(b if a.is_scalar else kron(b, build.identity(moved.shape.rows)))
                block = build.summation(build.mul(block, place), b)
            blocks.append(block)
        return joined([blocks])

    def _step(self, slope: Term, curvature: Term) -> Term:
        """With constraints, it solves Hh + Cᵀν = −g and Ch = d − Cz."""
        if not self.convex.limits:
            return build.neg(build.mul(ops.inverse(curvature), slope))
        count, length = (border := self.border).shape
        system = build.block([[curvature, build.transpose(border)], [border, build.zero(Shape(count, count))]])
        first = build.block([[build.identity(length), build.zero(Shape(length, count))]])
        return build.neg(build.mul(first, ops.inverse(system), build.block([[slope], [self.misses]])))


def _listed(arrays: Sequence[Term]) -> Term:
    return joined([[array if array.shape.cols == ONE else vec(array)] for array in arrays])
