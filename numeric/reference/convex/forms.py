"""A function of the unknowns, recorded one scalar operation at a time as it is computed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any, TypeAlias

from flint import arb

from numeric.reference.convex.precision import NAN, ONE, ZERO, two_to

Curve = Callable[[arb], tuple[arb, arb, arb]]  # a value with its slope and curvature; NaN outside the domain
PRODUCT, CHOICE = "product", "choice"
_FAR = two_to(1100)
_serials = count()


class Bend:
    """A curve of one form, a product of two, or a choice (s, a, b), which is a where s > 0 and b elsewhere."""

    def __init__(self, operation: Curve | str, *arguments: Scalar, is_one_sided: bool = False) -> None:
        self.operation, self.arguments, self.serial = operation, arguments, next(_serials)
        self.is_one_sided = is_one_sided  # whether it needs a positive argument


class Combination:
    """A constant, plus multiples of unknowns and of nodes. An unknown is known by its place."""

    __slots__ = ("constant", "multiples")

    def __init__(self, multiples: dict[Bend | int, arb], constant: arb = ZERO) -> None:
        self.multiples, self.constant = multiples, constant

    def __add__(self, other: Scalar) -> Scalar:
        if not isinstance(other, Combination):
            return Combination(self.multiples, self.constant + other)
        multiples = self.multiples | other.multiples
        for key in self.multiples.keys() & other.multiples.keys():
            multiples[key] = self.multiples[key] + other.multiples[key]
            if multiples[key].contains(0):
                del multiples[key]
        constant = self.constant + other.constant
        return Combination(multiples, constant) if multiples else constant

    def __mul__(self, other: Scalar) -> Scalar:
        if isinstance(other, Combination):
            return _product(self, other)
        if other == 0:
            return ZERO
        return Combination({key: multiple * other for key, multiple in self.multiples.items()}, self.constant * other)

    def __neg__(self) -> Scalar:
        return self * -ONE

    __radd__, __rmul__ = __add__, __mul__

    @property
    def nodes(self) -> list[Bend]:
        return [key for key in self.multiples if isinstance(key, Bend)]


Scalar: TypeAlias = Any  # a Combination, or an arb where nothing varies


def _product(first: Combination, second: Combination) -> Scalar:
    """t·sign(t) has a kink that neither factor has. So a factor moves inside a choice between constants."""
    for steps, other in ((first, second), (second, first)):
        node, *more = steps.multiples
        if not more and isinstance(node, Bend) and node.operation == CHOICE:
            switch, *levels = node.arguments
            if not any(isinstance(level, Combination) for level in levels):
                return choice(switch, *(other * (steps.multiples[node] * level + steps.constant) for level in levels))
    return Combination({Bend(PRODUCT, first, second): ONE})


def choice(switch: Scalar, above: Scalar, below: Scalar) -> Scalar:
    if isinstance(switch, Combination):
        return Combination({Bend(CHOICE, switch, above, below): ONE})
    return above if switch > 0 else below


def as_least(form: Scalar) -> list[Scalar] | None:
    """Affine forms of which this one is the least, as c − t and c + t for c − |t|. None if it is not of that kind."""
    if not isinstance(form, Combination) or not form.nodes:
        return [form]
    node = max(form.nodes, key=lambda node: node.serial)
    if node.operation != CHOICE:
        return None
    switch, above, below = node.arguments
    key, multiple, gap = next(iter(switch.multiples)), form.multiples[node], above + -below
    ratio = gap.multiples.get(key, ZERO) / switch.multiples[key] if isinstance(gap, Combination) else ZERO
    misfit = gap + switch * -ratio
    if isinstance(misfit, Combination) or not (misfit.contains(0) and ratio * multiple < 0):
        return None
    rest = form + Combination({node: -multiple})
    first, second = (as_least(rest + branch * multiple) for branch in (above, below))
    return first + second if first and second else None


def larger(first: Scalar, second: Scalar) -> Scalar:
    return choice(first + -second, first, second)


def absolute(argument: Scalar) -> Scalar:
    return choice(argument, argument, -argument)


def sign(argument: Scalar) -> Scalar:
    return choice(argument, ONE, -ONE) if isinstance(argument, Combination) else argument.sgn()


def exp(argument: Scalar) -> Scalar:
    return _applied(exponential, argument, is_one_sided=False)


def log(argument: Scalar) -> Scalar:
    return _applied(_logarithm, argument, is_one_sided=True)


def power(base: Scalar, exponent: Scalar) -> Scalar:
    if isinstance(exponent, Combination):
        return exp(exponent * log(base))
    if exponent == 0 or exponent == 1:
        return base if exponent == 1 else ONE
    return _applied(partial(_power, exponent), base, is_one_sided=not exponent.is_integer())


def _applied(curve: Curve, argument: Scalar, is_one_sided: bool) -> Scalar:
    if isinstance(argument, Combination):
        return Combination({Bend(curve, argument, is_one_sided=is_one_sided): ONE})
    return curve(argument)[0]


def exponential(t: arb) -> tuple[arb, arb, arb]:
    value = max(t, -_FAR).exp() if t < _FAR else NAN
    return value, value, value


def _logarithm(t: arb) -> tuple[arb, arb, arb]:
    slope = 1 / t
    return (t.log(), slope, -slope * slope) if t > 0 else (NAN, NAN, NAN)


def _power(k: arb, t: arb) -> tuple[arb, arb, arb]:
    if k == 2:
        return t * t, k * t, k
    if t == 0:
        return ZERO if k > 0 else NAN, ZERO if k > 1 else NAN, ZERO
    value = t**k
    return value, k * value / t, k * (k - 1) * value / (t * t)
