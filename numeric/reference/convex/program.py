"""A convex function under linear constraints: Newton's method, with the kinks and constraints kept in each step."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx

from numeric.reference.convex.forms import CHOICE, Scalar
from numeric.reference.convex.function import LocalModel, SlottedFunction, affine_part
from numeric.reference.convex.hinges import Hinge, least_point
from numeric.reference.convex.precision import (
    BITS,
    DAMPING,
    NAN,
    NOTHING,
    ONE,
    UNLIMITED,
    ZERO,
    Undecided,
    column,
    diagonal,
    dot,
    floats,
    largest,
    solved,
    two_to,
)
from numeric.reference.rational import NoSolution
from numeric.reference.svd import Array

MOST_STEPS = 60
_SETTLED, _TINY = two_to(-100), two_to(-200)  # of a last step: beside the point, or outright
_HUGE = two_to(166)  # 10⁵⁰, far beyond the answer to any case
_NO_GAIN, _STILL_MOVING = two_to(-330), two_to(-70)
_FAINT, _UNSEEN = two_to(-64), two_to(-1000)  # variations of the cost; the second may be rounding
_INFEASIBLE = "no point meets the constraints"
_UNATTAINED = "the objective keeps improving without end"


class NoMinimum(NoSolution):
    """The message says why."""


class Minimum(NamedTuple):
    """`model` holds at the point. `face` has the kinks and constraints that hold it in place."""

    point: arb_mat
    model: LocalModel
    face: list[Hinge]


class ConvexProgram:
    """Minimise the cost where the `zero` forms are 0, the `nonnegative` are at least 0 and the `positive` above it."""

    def __init__(
        self,
        cost: Scalar,
        width: int,
        zero: Sequence[Scalar],
        nonnegative: Sequence[Scalar],
        positive: Sequence[Scalar],
    ) -> None:
        self.function, self.width = SlottedFunction(cost, width), width
        self.constraints = [*self._bounds(zero, UNLIMITED), *self._bounds(nonnegative, ZERO)]
        self.stated_domain = self._bounds(positive, ZERO)
        arguments = [node.arguments[0] for node in self.function.nodes if node.is_one_sided]
        self.edges = self._bounds([form for form in arguments if not form.nodes], ZERO)  # of logarithms and roots
        if _UNSEEN < (variation := self._variation()) < _FAINT:  # The thresholds suit a cost that varies by about 1.
            with ctx.workprec(BITS):
                self.function = SlottedFunction(cost * two_to(-int(float(variation.log_base(2)))), width)

    @ctx.workprec(BITS)
    def _variation(self) -> arb:
        """How much the cost changes over a move of the size of the first point, or of 1. It is 0 if that is unknown."""
        with suppress(NoMinimum, Undecided):
            z = self._origin
            move = column(np.random.default_rng(0).uniform(-1, 1, self.width).tolist()) * (largest(z) + 1)
            move /= 2 * self._closing(z, move) + 1
            changes = [abs(self._value(z + side) - self._value(z)).mid() for side in (move, -move)]
            if all(change.is_finite() for change in changes):
                return max(changes)
        return ZERO

    @cached_property
    def _origin(self) -> arb_mat:
        return self._inside(arb_mat(self.width, 1))

    def _bounds(self, forms: Sequence[Scalar], upper: arb) -> list[Hinge]:
        return [Hinge(*affine_part(form, self.width), -UNLIMITED, upper) for form in forms]

    @ctx.workprec(BITS)
    def minimum(self, start: arb_mat | None = None) -> Minimum:
        """Of many minimisers, one that is near the start. Raises NoMinimum or Undecided."""
        z = self._origin if start is None else self._inside(start)
        value = self._value(z)
        for _ in range(MOST_STEPS):
            model = self.function.model(z)
            _require_convex(model.hessian)
            step, gain, face = self._step(z, model, DAMPING)
            if largest(step) <= _SETTLED * largest(z) + _TINY and self._closing(z, step) < _STILL_MOVING:
                if not model.is_faithful:
                    raise Undecided("the minimum lies on a kink that is no plain hinge")
                return Minimum(column(x if abs(x) > _TINY else ZERO for x in (z + step).mid().entries()), model, face)
            # Past a minimum, however shallow, the cost rises again.
            if 0 < gain < _NO_GAIN and largest(step) > _STILL_MOVING and not self._value(z + 3 * step) > value:
                raise NoMinimum(_UNATTAINED)
            z, value = self._along(z, value, step, gain, model.is_saturated)
            if largest(z) > _HUGE:
                # x log x − ax falls until x is about eᵃ, so with a logarithm the ray is followed past all floats.
                far = step * (two_to(1030) / largest(step))
                if self.edges and not self._value(z + 2 * far) < self._value(z + far):
                    raise Undecided("the minimum may be very far away")
                raise NoMinimum(_UNATTAINED)
        raise Undecided("Newton's method did not settle")

    @ctx.workprec(BITS)
    def is_unique(self, found: Minimum) -> bool:
        """Unless curvature and the face hold it in every direction, it is moved both ways, to see if it comes back."""
        if found.model.is_on_seam:
            return False  # Or it may be: a flat piece can begin here, in a direction that no push finds.
        if largest(self._inverse(_stiffness(found))) * DAMPING < _SETTLED:
            return True
        reach = (largest(found.point) + _STILL_MOVING) * two_to(-40)
        push = column(np.random.default_rng(0).uniform(-1, 1, self.width).tolist()) * reach
        others = (self.minimum((found.point + side).mid()).point for side in (push, -push))
        if all(largest(other - found.point) < reach * two_to(-50) for other in others):
            return True
        if found.model.is_saturated:
            raise Undecided("the objective may keep improving, by too little to be seen")
        return False

    @ctx.workprec(BITS)
    def conditioning(self, found: Minimum, size: float) -> tuple[float, float]:
        """The root of the condition number of the curvature, and how much rounding in the gradient moves the point.

        A loss that has flattened out is as hard as a small curvature, so that at the origin counts too.
        """
        stiffness = _stiffness(found)
        inverse = self._inverse(stiffness)
        yielding = _norm(inverse * stiffness * inverse)  # of the pseudoinverse
        curvature = _norm(stiffness)
        with suppress(Undecided):
            curvature = max(curvature, _norm(self.function.model(arb_mat(self.width, 1)).hessian))
        return max(1.0, (curvature * yielding) ** 0.5), max(1.0, (curvature + found.model.pull / size) * yielding)

    @ctx.workprec(BITS)
    def violation(self, point: Array, size: float) -> float:
        """How far the point is from meeting the optimality conditions, beside the terms in them.

        That is the length of a step downhill, which kinks and constraints may stop, for the size of the point.
        """
        z, size = column(point.tolist()), max(size, float(np.abs(point).max()))
        model = self.function.model(z)
        stiffness = arb(_norm(model.hessian) + model.pull / size) + DAMPING
        return float(largest(self._step(z, model, stiffness)[0])) / size if self._value(z).is_finite() else np.inf

    def _inverse(self, matrix: arb_mat) -> arb_mat:
        return solved(matrix + diagonal(self.width, DAMPING), diagonal(self.width, ONE))

    def _value(self, z: arb_mat) -> arb:
        return self.function.value(z) if all(bound.offset > 0 for bound in _at(self.stated_domain, z)) else NAN

    def _closing(self, z: arb_mat, step: arb_mat) -> arb:
        """The most by which the step changes its distance from an edge, as a part of that distance."""
        edges = (edge for edge in _at(self.edges, z) if edge.offset > 0)
        return max((abs((edge.row * step)[0, 0] / edge.offset).mid() for edge in edges), default=ZERO)

    def _step(self, z: arb_mat, model: LocalModel, damping: arb) -> tuple[arb_mat, arb, list[Hinge]]:
        """To the minimum of the model; with what that gains, and the face there."""
        hinges = [*model.hinges, *_at(self.constraints, z)]
        step, ts = least_point(model.hessian + diagonal(self.width, damping), model.gradient, hinges)
        change = dot(step, model.gradient + model.hessian * step / 2)
        change += sum(hinge.value(t) - hinge.value(hinge.offset) for hinge, t in zip(model.hinges, ts, strict=False))
        return step, -change.mid(), [hinge for hinge, t in zip(hinges, ts, strict=True) if _holds(hinge, t)]

    def _along(self, z: arb_mat, value: arb, step: arb_mat, gain: arb, is_saturated: bool) -> tuple[arb_mat, arb]:
        """The step is halved until it gains enough, or doubled while it gains more than the model said.

        It stops short of an edge, beside which Newton's steps are tiny however far away the minimum is.
        """
        tried: dict[int, tuple[arb_mat, arb]] = {}

        margins = [edge._replace(offset=edge.offset * (255 / 256)) for edge in _at(self.edges, z) if edge.offset > 0]

        def reached(doublings: int) -> arb:
            if doublings not in tried:
                move = step * two_to(doublings)
                bounds = [*_at(margins, move), *(_at(self.constraints, z + move) if doublings > 0 else ())]
                is_allowed = all(_miss(bound) < NOTHING for bound in bounds)
                tried[doublings] = (z + move).mid(), self._value(z + move) if is_allowed else NAN
            return tried[doublings][1]

        def suffices(doublings: int) -> bool:
            return bool(reached(doublings) <= value - gain * two_to(doublings - 2) + _NO_GAIN * two_to(-30))

        good, bad = 0, 1
        while not suffices(good):
            if good < -500:
                raise Undecided("no step goes downhill")
            good, bad = 2 * good - 1, good
        while bad - good > 1:
            middle = (good + bad) // 2
            good, bad = (middle, bad) if suffices(middle) else (good, middle)
        if good < 0 and is_saturated and not reached(bad).is_finite():
            raise Undecided("the objective as it is written cancels all the digits")
        if good == 0 and value - reached(0) > gain * 1.2:
            while good < 6 and reached(good + 1) < reached(good):
                good += 1
        return tried[good]

    def _inside(self, start: arb_mat) -> arb_mat:
        """A point near the start that meets the constraints, and at which the cost exists."""
        z = self._projected(start, self.constraints)
        if self._value(z).is_finite():
            return z
        domain = self.stated_domain + self.edges
        if not any(node.operation == CHOICE for node in self.function.nodes):  # Not every piece need exist.
            self._projected(start, self.constraints + domain)
        for margin in map(two_to, (0, -3, -6, -12, -24, -48)):
            with suppress(NoMinimum, Undecided):
                inner = [bound._replace(offset=bound.offset - margin) for bound in domain]
                if self._value(z := self._projected(start, self.constraints + inner)).is_finite():
                    return z
        raise Undecided("no point was found at which the objective exists")

    def _projected(self, z: arb_mat, bounds: Sequence[Hinge]) -> arb_mat:
        z = (z + least_point(diagonal(self.width, ONE), arb_mat(self.width, 1), _at(bounds, z))[0]).mid()
        missed = [(_miss(there), bound) for bound, there in zip(bounds, _at(bounds, z), strict=True)]
        if all(miss < NOTHING for miss, _ in missed):
            return z
        if all(miss <= NOTHING + (abs(b.offset) + largest(b.row) * largest(z)) * 1e-9 for miss, b in missed):
            raise Undecided("the constraints contradict each other by little more than rounding")
        raise NoMinimum(_INFEASIBLE)


def _at(bounds: Sequence[Hinge], z: arb_mat) -> list[Hinge]:
    """As functions of a step from z."""
    return [bound._replace(offset=(bound.offset + (bound.row * z)[0, 0]).mid()) for bound in bounds]


def _miss(bound: Hinge) -> arb:
    return abs(bound.offset) if bound.upper > 0 else -bound.offset


def _holds(hinge: Hinge, t: arb) -> bool:
    """Whether it resists a move to either side."""
    slope = hinge.slope(t)
    return bool(hinge.lower + NOTHING < slope < hinge.upper - NOTHING)


def _norm(matrix: arb_mat) -> float:
    return float(np.abs(floats(matrix)).sum(axis=1).max())


def _stiffness(found: Minimum) -> arb_mat:
    """The Hessian, with as much curvature again across each kink and constraint of the face."""
    stiffness = found.model.hessian
    weight = largest(stiffness) + (found.model.pull / largest(found.point) if largest(found.point) > 0 else 0)
    for row in (hinge.row for hinge in found.face if largest(hinge.row) > 0):
        stiffness += row.transpose() * row * ((weight if weight > NOTHING else ONE) / largest(row) ** 2)
    return stiffness.mid()


def _require_convex(hessian: arb_mat) -> None:
    scale = largest(hessian)
    if scale > NOTHING and np.linalg.eigvalsh(floats(hessian / scale))[0] < -1e-12:
        raise Undecided("the function is not convex")
