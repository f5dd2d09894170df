"""The equations that hold once the piece of each ramp is chosen, with residuals in extra precision."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import Words, add_up
from numeric.routines.ramps.factors import NUDGE
from numeric.routines.ramps.problem import Piecewise
from numeric.routines.ramps.saddle import SaddleSystem

UNCONFIRMED = (
    "the problem is too ill-conditioned for its minimum to be confirmed in float64; "
    "centre the data, or bring its weights and units closer together"
)
CAUTION = 2.0**7  # Of the estimates of errors.


class SlowMode(NamedTuple):
    """A direction that the factorisation cannot resolve, with the residuals that it makes, found precisely."""

    z: Array
    u: Array
    force: Array
    gap: Array

    def work(self, force: Array, gap: Array) -> float:
        return float(self.z @ force - self.u @ gap)


class Face:
    """Hz − g + Aᵀu = 0, with u at a limit in some rows, and no gap in the others."""

    def __init__(self, problem: Piecewise, sides: Any) -> None:
        self.problem, self.sides, self.inside = problem, sides, sides == 0
        self.rows, self.softness = problem.rows.only(self.inside), problem.softness[0][self.inside]
        self.system = SaddleSystem(problem.bowl, self.rows, self.softness)
        self.random = np.random.default_rng(0)
        self.slow_modes: list[SlowMode] = []

    def step(self, force: Array, gap: Array, is_rough: bool = False) -> tuple[Array, Array]:
        """The correction for these residuals. Along each slow mode it is exact, unless a rough one will do."""
        z, inner = self.system.solve(force, -gap[self.inside])
        u = np.zeros(len(gap))
        u[self.inside] = inner
        for mode in [] if is_rough else self.slow_modes:
            left = mode.work(force, gap) + z @ mode.force - u @ mode.gap
            share = -left / mode.work(mode.force, mode.gap)
            z, u = z + share * mode.z, u + share * mode.u
        return z, u

    def length(self, z: Array, u: Array) -> float:
        return self.system.length(z, u[self.inside])

    def gross(self, z: Array, u: Array, with_data: bool) -> tuple[Array, Array]:
        """The sizes to which the rounding of the residuals is relative."""
        bowl, rows, target, _, _, softness = self.problem
        gap = rows.gross(z) + softness[0] * np.abs(u) + with_data * np.abs(target[0])
        return bowl.gross(z, with_data) + rows.gross_back(u), gap

    def errors(self, force: Array, gap: Array, is_rough: bool = False) -> list[Array]:
        """Of z, u and the gaps, if the residuals are wrong by these sizes. Two random trials tell."""
        totals = [np.zeros(len(force)), np.zeros(len(gap)), gap.copy()]
        for trial in range(2):
            z, u = self.step(
                self.scatter[trial, : len(force)] * force, self.scatter[trial, len(force) :] * gap, is_rough
            )
            for total, part in zip(totals, (z, u, self.problem.rows.times(z)), strict=True):
                total += np.abs(part)
        return [CAUTION * total for total in totals]

    @cached_property
    def scatter(self) -> Array:
        return self.random.standard_normal((2, self.rows.width + len(self.sides)))

    def left_by(self, z: Array, u: Array) -> tuple[Array, Array]:
        """The sizes of the residuals that this step may leave."""
        (force, gap), nudge = self.gross(z, u, with_data=False), self.length(z, u)
        gap[self.inside] += nudge / self.system.u_units
        return NUDGE * (force + nudge / self.system.z_units), NUDGE * gap

    @cached_property
    def survivors(self) -> tuple[Array, Array]:
        """What two corrections leave of an error of size 1 in scaled units: only its part near the null space."""
        system = self.system
        z, u = (np.where(np.isinf(units), 0, units) for units in (system.z_units, system.u_units))
        z, u = z * self.random.standard_normal(len(z)), u * self.random.standard_normal(len(u))
        for _ in range(2):
            force = self.problem.bowl.times(z) + self.rows.back(u)
            dz, du = system.solve(force, self.rows.times(z) - self.softness * u)
            z, u = z - dz, u - du
        return z, u

    @cached_property
    def is_regular(self) -> bool:
        return self.system.length(*self.survivors) < 2.0**-20

    def margins(self, u: Words, gap: Array) -> Array:
        margins = np.where([self.sides < 0, self.sides > 0], [-gap, gap], np.inf)
        for margin, limit, sign in zip(margins, (self.problem.lower, self.problem.upper), (1, -1), strict=True):
            if (rows := np.flatnonzero(self.inside & np.isfinite(limit[0]))).size:
                margin[rows] = (
                    sign * add_up([*(w[rows] for w in u), *(-w[rows] for w in limit), np.zeros(rows.size)])[0]
                )
        return margins


class Progress:
    """Tells when steps no longer shrink. Along a slow mode, a step may first grow."""

    def __init__(self, face: Face) -> None:
        self.lengths = [np.inf] * (3 if face.slow_modes else 1)

    def has_stalled(self, length: float) -> bool:
        self.lengths.append(length)
        return length > self.lengths.pop(0) / 8
