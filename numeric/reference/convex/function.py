"""The value of a recorded function, and its shape near a point, by the chain rule."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from flint import arb, arb_mat

from numeric.reference.convex.forms import CHOICE, PRODUCT, Bend, Combination, Scalar, exponential
from numeric.reference.convex.hinges import Hinge
from numeric.reference.convex.precision import (
    BITS,
    NAN,
    NOTHING,
    ONE,
    ZERO,
    Undecided,
    column,
    dot,
    floats,
    largest,
    stacked,
)

_SATURATED = 200  # e to minus this is lost beside the damping.


@dataclass(frozen=True)
class LocalModel:
    """Near a point, the function changes by gradientᵀd + ½dᵀ·hessian·d + the hinges."""

    gradient: arb_mat
    hessian: arb_mat
    hinges: list[Hinge]
    pull: float  # what the gradient would be if none of its terms cancelled
    is_faithful: bool  # False on a kink that hinges cannot describe: one that is concave, or lies inside another
    is_on_seam: bool  # whether the curvature jumps here
    is_saturated: bool  # whether some exponential is too flat to be seen


class SlottedFunction:
    """Each argument of a node has a slot: an affine function of the unknowns, plus multiples of earlier nodes."""

    def __init__(self, result: Scalar, width: int) -> None:
        self.width, self.nodes = width, _nodes_under(result)
        places = {node: place for place, node in enumerate(self.nodes)}
        forms = [*(argument for node in self.nodes for argument in node.arguments), result]
        self.rows, constants = zip(*(affine_part(form, width) for form in forms), strict=True)
        self.matrix, self.constants = stacked(self.rows, width), column(constants)
        self.sizes = np.abs(floats(self.matrix))
        self._magnitudes = arb_mat(self.sizes.T.tolist())
        self.links = [
            [(places[node], form.multiples[node]) for node in form.nodes] if isinstance(form, Combination) else []
            for form in forms
        ]
        ends = np.cumsum([len(node.arguments) for node in self.nodes]).tolist()
        self.slots = [range(end - len(node.arguments), end) for node, end in zip(self.nodes, ends, strict=True)]

    def value(self, z: arb_mat) -> arb:
        """NaN outside the domain."""
        return self._forward(z)[0][-1]

    def _forward(self, z: arb_mat) -> tuple[list[arb], list[tuple[arb, ...]]]:
        """The value in each slot; and for each node its value, its slope by each argument, and a curve's curvature."""
        values = (self.matrix * z + self.constants).entries()
        jets: list[tuple[arb, ...]] = []

        def filled(slot: int, needs_digits: bool = False) -> arb:
            ball = sum((multiple * jets[place][0] for place, multiple in self.links[slot]), values[slot])
            is_lost = needs_digits and ball.rel_accuracy_bits() < BITS // 2  # as in log(1 − σ(t)) for a large t
            values[slot] = ball.mid() if ball.is_finite() and not is_lost else NAN
            return values[slot]

        for node, slots in zip(self.nodes, self.slots, strict=True):
            jets.append(_jet(node, *(filled(slot, node.is_one_sided) for slot in slots)))
        filled(-1)
        return values, jets

    def model(self, z: arb_mat) -> LocalModel:
        values, jets = self._forward(z)
        rows, (effects, adjoints) = self._gradients(jets), self._backward(jets)
        gradient, hessian = self.matrix.transpose() * column(effects), arb_mat(self.width, self.width)
        hinges, seams, concave = [], False, False
        for node, slots, jet, adjoint in zip(self.nodes, self.slots, jets, adjoints, strict=True):
            first = rows[slots[0]]
            if node.operation == CHOICE:
                switch, jump = values[slots[0]], adjoint * _jump(*(rows[slot] for slot in slots))
                if jump > NOTHING:
                    hinges.append(Hinge(first.mid(), switch, ZERO, jump.mid()))
                    gradient -= first.transpose() * jump * int(switch > 0)  # The hinge has that slope already.
                elif abs(switch) < NOTHING:
                    seams, concave = True, concave or jump < -NOTHING
            elif not adjoint.is_zero():
                other, curvature = (rows[slots[1]], 2) if node.operation == PRODUCT else (first, jet[2])
                hessian += first.transpose() * (other * (adjoint * curvature))
        if not all(entry.is_finite() for entry in (*gradient.entries(), *hessian.entries())):
            raise Undecided("the function has no derivative at a point on the way")
        exponents = (
            values[s[0]] for node, s in zip(self.nodes, self.slots, strict=True) if node.operation is exponential
        )
        return LocalModel(
            gradient.mid(),
            ((hessian + hessian.transpose()) / 2).mid(),
            hinges,
            float(largest(self._magnitudes * column(map(abs, effects)))),
            not (concave or self._has_nested_kinks(values)),
            seams,
            any(abs(exponent) > _SATURATED for exponent in exponents),
        )

    def _gradients(self, jets: Sequence[tuple[arb, ...]]) -> list[arb_mat]:
        """Of each slot but the result's, as a row."""
        rows = list(self.rows)
        for slot, links in enumerate(self.links[:-1]):
            for place, multiple in links:
                for inner, slope in zip(self.slots[place], jets[place][1:], strict=False):
                    if not slope.is_zero():
                        rows[slot] = rows[slot] + rows[inner] * (multiple * slope)
        return rows

    def _backward(self, jets: Sequence[tuple[arb, ...]]) -> tuple[list[arb], list[arb]]:
        """The slope of the result by each slot, and by each node."""
        effects, adjoints = [ZERO] * len(self.links), [ZERO] * len(self.nodes)

        def passed_on(slot: int, effect: arb) -> None:
            effects[slot] = effect
            for place, multiple in self.links[slot]:
                adjoints[place] += effect * multiple

        passed_on(-1, ONE)
        for place in reversed(range(len(self.nodes))):
            if not adjoints[place].is_zero():  # A piece that is not chosen need not exist.
                for slot, slope in zip(self.slots[place], jets[place][1:], strict=False):
                    passed_on(slot, adjoints[place] * slope)
        return effects, adjoints

    def _has_nested_kinks(self, values: Sequence[arb]) -> bool:
        """Or a step. Either is known by a choice whose switch is 0."""
        is_kinked: list[bool] = []
        for node, slots in zip(self.nodes, self.slots, strict=True):
            is_inside = any(is_kinked[place] for slot in slots for place, _ in self.links[slot])
            is_here = node.operation == CHOICE and abs(values[slots[0]]) < NOTHING
            if is_here and (is_inside or abs(values[slots[1]] - values[slots[2]]) > NOTHING):
                return True
            is_kinked.append(is_here or is_inside)
        return False


def affine_part(form: Scalar, width: int) -> tuple[arb_mat, arb]:
    """The row of multiples of the unknowns, and the constant."""
    if not isinstance(form, Combination):
        return arb_mat(1, width), arb(form).mid()
    return arb_mat(1, width, [form.multiples.get(place, ZERO) for place in range(width)]).mid(), form.constant.mid()


def _nodes_under(result: Scalar) -> list[Bend]:
    """Each comes after its arguments."""
    found: set[Bend] = set()
    pending = [result]
    while pending:
        if isinstance(form := pending.pop(), Combination):
            new = set(form.nodes) - found
            found |= new
            pending += [argument for node in new for argument in node.arguments]
    return sorted(found, key=lambda node: node.serial)


def _jet(node: Bend, *arguments: arb) -> tuple[arb, ...]:
    if callable(node.operation):
        return node.operation(*arguments)
    if node.operation == PRODUCT:
        first, second = arguments
        return first * second, second, first
    switch, above, below = arguments
    return (above, ZERO, ONE, ZERO) if switch > 0 else (below, ZERO, ZERO, ONE)


def _jump(switch: arb_mat, above: arb_mat, below: arb_mat) -> arb:
    """By how much the slope along the switch is greater above it than below, from the three gradients."""
    normal = switch.transpose()
    length = dot(normal, normal)
    return dot((above - below).transpose(), normal) / length if length > 0 else ZERO
