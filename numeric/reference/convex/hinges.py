"""The minimum of a definite quadratic plus hinges. A constraint is a hinge whose slope has no limit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flint import arb, arb_mat

from numeric.reference.convex.precision import (
    SOFTNESS,
    ZERO,
    Undecided,
    column,
    dot,
    largest,
    solved,
    stacked,
    two_to,
)

_ROUNDING = two_to(-960)


class Hinge(NamedTuple):
    """A function of t = offset + row·d, whose slope is `lower` where t < 0 and `upper` where t > 0."""

    row: arb_mat
    offset: arb
    lower: arb
    upper: arb

    def slope(self, t: arb) -> arb:
        """With its kink rounded off. At a minimum, this is the multiplier."""
        return min(max((t / SOFTNESS).mid(), self.lower), self.upper)

    def is_bent(self, slope: arb) -> bool:
        return bool(self.lower < slope < self.upper)

    def value(self, t: arb) -> arb:
        return t * (self.upper if t > 0 else self.lower)


def least_point(H: arb_mat, g: arb_mat, hinges: Sequence[Hinge]) -> tuple[arb_mat, list[arb]]:
    """The minimiser of ½dᵀHd + gᵀd + the hinges, and the t of each hinge there.

    Rounded off, the sum is smooth and quadratic in pieces. Newton's method with exact line searches ends on that.
    """
    width = H.nrows()
    if not hinges:
        return -solved(H, g), []
    A, offsets = stacked((hinge.row for hinge in hinges), width), column(hinge.offset for hinge in hinges)
    d, across, is_done = arb_mat(width, 1), A.transpose(), False
    for _ in range(60 + 30 * width):
        ts = (offsets + A * d).mid().entries()
        if is_done:
            return d, ts
        slopes = list(map(Hinge.slope, hinges, ts))
        bent = stacked((hinge.row for hinge, u in zip(hinges, slopes, strict=True) if hinge.is_bent(u)), width)
        gradient = g + H * d + across * column(slopes)
        step = -solved(H + bent.transpose() * bent / SOFTNESS, gradient)
        if largest(step) <= _ROUNDING * (1 + largest(d)):
            return d, ts
        bends = sorted(_bends(hinges, ts, slopes, (A * step).mid().entries()), key=lambda bend: bend[0])
        is_done = not bends or bends[0][0] >= 1
        d = (d + step * (1 if is_done else _best_length(dot(gradient, step), bends))).mid()
    raise Undecided("the kinks that hold at the minimum were not found")


def _bends(
    hinges: Sequence[Hinge], ts: Sequence[arb], slopes: Sequence[arb], rates: Sequence[arb]
) -> Iterator[tuple[arb, arb]]:
    """Each length of the step at which it enters or leaves a kink, with the change of curvature there."""
    for hinge, t, slope, rate in zip(hinges, ts, slopes, rates, strict=True):
        near, far = (hinge.lower, hinge.upper) if rate > 0 else (hinge.upper, hinge.lower)
        if rate != 0 and slope != far:
            curvature = rate * rate / SOFTNESS
            if slope == near:
                yield ((near * SOFTNESS - t) / rate).mid(), curvature
            yield ((far * SOFTNESS - t) / rate).mid(), -curvature


def _best_length(slope: arb, bends: Sequence[tuple[arb, arb]]) -> arb:
    """Where the slope along a Newton step reaches 0. With no bend, that is at 1."""
    length, curvature = ZERO, -slope
    for place, change in bends:
        if (further := (slope + curvature * (place - length)).mid()) >= 0:
            break
        length, slope, curvature = place, further, (curvature + change).mid()
    if not curvature > 0:
        raise Undecided("the function is not convex")
    return (length - slope / curvature).mid()
