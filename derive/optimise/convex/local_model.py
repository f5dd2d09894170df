"""The objective of a smooth problem, its gradient, its Hessian and Newton's step, as formulas in the unknowns too.

The unknowns are listed one after another, and a matrix column by column.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from derive import operators as ops
from derive.derivation.exports import Export, parameters_of, python_name
from derive.derivation.step import Step
from derive.notation import unicode
from derive.operators.kronecker_products import kron, vec
from derive.optimise.convex import second_order
from derive.optimise.convex.steps import ConvexSteps
from derive.optimise.optimisation import Optimisation
from derive.optimise.quadratic.layout import joined
from derive.prover.products import Scale, Sum
from derive.terms import ONE, Shape, Term, build
from derive.terms.binding import fresh, substitute, unfold

Moves = Mapping[Term, Term]


class LocalFunction(NamedTuple):
    """`pieces` are the shapes into which the function cuts the formula's list, if it returns one for each unknown."""

    export: Export
    pieces: Sequence[Shape]
    curvature: Term  # the Hessian of what is minimised

    @property
    def is_cut(self) -> bool:
        return len(self.pieces) > 1 or any(ONE not in shape for shape in self.pieces)


def local_model(problem: Optimisation) -> list[LocalFunction]:
    """There is none for a problem with a closed form, a kink or an inequality."""
    steps = problem.iteration
    if not (steps and problem.function and {"gradient", "hessian"} <= {*steps.done}):
        return []
    convex, unknowns, done = steps.convex, steps.unknowns, steps.done
    suffix, taken = problem.function.removeprefix("solve").removeprefix("_"), problem.derivation.functions
    order = parameters_of([], (), [*unknowns, *(symbol for _, symbol in problem.parameters)])

    def function(name: str, formula: Term, about: str, step: Step, is_cut: bool = False) -> LocalFunction:
        export = Export(python_name(f"{name}_{suffix}", taken), formula, order, about, step)
        return LocalFunction(export, [unknown.shape for unknown in unknowns] if is_cut else (), curvature)

    def signed(term: Term) -> Term:
        return term if convex.sign > 0 else build.neg(term)

    slope, curvature = _listed([convex.gradient(unknown).term() for unknown in unknowns]), _curvature(steps)
    objective = steps.problem.function.args[0]
    within = " among those that meet the constraints" if convex.limits else ""
    newton = f"The move to add to the unknowns, which is best for Taylor's polynomial of degree two{within}"
    return [
        function("objective", objective, f"The objective, {unicode(unfold(objective))}", done["gradient"]),
        function("gradient", signed(slope), "The gradient of the objective", done["gradient"], is_cut=True),
        function(
            "hessian", signed(curvature), "The Hessian, over the entries of the unknowns in order", done["hessian"]
        ),
        function("newton_step", _step(steps, slope, curvature), newton, done.get("newton") or done["hessian"], True),
    ]


def _listed(arrays: Sequence[Term]) -> Term:
    return joined([[array if array.shape.cols == ONE else vec(array)] for array in arrays])


def _curvature(steps: ConvexSteps) -> Term:
    convex, unknowns = steps.convex, steps.unknowns
    if convex.has_vectors_only:
        return joined([[second_order.block(convex, a, b).term() for b in unknowns] for a in unknowns])
    return _matrix_of(lambda moves: _listed([_gradient_change(steps, u, moves) for u in unknowns]), steps)


def _gradient_change(steps: ConvexSteps, unknown: Term, moves: Moves) -> Term:
    """The Hessian times a move: the chain rule of the gradient, with the change of each slope in its place."""
    convex, total = steps.convex, Sum(unknown.shape)
    for part in steps.smooth:
        change = part.slope_change(convex.moved(part, moves))
        total += convex.designs[part].pulled_back(part.form.scaled(change), unknown)
    row = convex.layout.affine(convex.layout.turn(unknown, convex.quadratic_gradient(unknown)).term())
    assert row is not None
    return (total + convex.layout.turn(unknown, convex.layout.linear_part(row, moves))).term()


def _matrix_of(linear: Callable[[Moves], Term], steps: ConvexSteps) -> Term:
    """A column for each entry of the unknowns: the image of the move of that entry alone."""
    image, blocks = linear(steps.changes), []
    for moved in steps.changes.values():
        a, b = (fresh(build.unit(name, size), [image]) for name, size in zip("ab", moved.shape, strict=True))
        sides = [side for side in (a, build.transpose(b)) if not side.is_scalar]
        still = {h: build.zero(h.shape) for h in steps.changes.values()}
        block = substitute(image, still | {moved: build.mul(*sides or [Scale().term()])})
        if moved.shape.rows != ONE:
            block = build.summation(build.mul(block, build.transpose(a)), a)
        if moved.shape.cols != ONE:
            place = build.transpose(b if a.is_scalar else kron(b, build.identity(moved.shape.rows)))
            block = build.summation(build.mul(block, place), b)
        blocks.append(block)
    return joined([blocks])


def _step(steps: ConvexSteps, slope: Term, curvature: Term) -> Term:
    """With constraints Cz = d, it solves Hh + Cᵀν = −g and Ch = d − Cz."""
    if not (limits := steps.convex.limits):
        return build.neg(build.mul(ops.inverse(curvature), slope))
    if steps.convex.has_vectors_only:
        border = joined([[limit.layout.matrix([limit.row], steps.unknowns)] for limit in limits])
    else:
        border = _matrix_of(lambda moves: _listed([limit.change(moves) for limit in limits]), steps)
    count, length = border.shape
    system = build.block([[curvature, build.transpose(border)], [border, build.zero(Shape(count, count))]])
    first = build.block([[build.identity(length), build.zero(Shape(length, count))]])
    right = build.block([[slope], [_listed([limit.value for limit in limits])]])
    return build.neg(build.mul(first, ops.inverse(system), right))
