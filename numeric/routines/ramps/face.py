"""The exact solve once the piece of each ramp is chosen, and the margins that show whether the choice was right.

Residuals are found in extra precision from the data as given. Errors are estimated by solving for random residuals of
the size that rounding may have left. A number is known once it exceeds its error, and is 0 if it never does.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.checks import ConvergenceError
from numeric.routines.primitives.arrays import OUT_OF_RANGE, Array
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up, entrywise_product, negated
from numeric.routines.ramps.problem import Guess, Piecewise, chosen_words
from numeric.routines.ramps.saddle import NUDGE, SaddleSystem

UNCONFIRMED = (
    "the problem is too ill-conditioned for its minimum to be confirmed in float64; "
    "centre the data, or bring its weights and units closer together"
)
FIRST_BITS, MOST_FACE_PASSES = 30, 40
CAUTION = 2.0**7  # Of the estimates of errors.


class Drift(NamedTuple):
    """The equations have no solution. A move along z lowers the objective, or one along u raises the dual."""

    z: Words
    u: Words
    rates: Array  # Of the margins.
    is_exact: bool  # False if the equations are singular only to within the rounding of the data.


class Settled(NamedTuple):
    guess: Guess  # A negative margin shows a row on the wrong piece.
    error: Array  # Of z.


class Stalled(NamedTuple):
    """The step that corrections repeat without end, and the point if only the rounding of the data causes that."""

    z: Array
    u: Array
    excused: Settled | None


def all_but_cancelled(words: Words, step: Array) -> Words:
    """Without what is left where a step has led towards 0. If that is real, the next step brings it back."""
    is_real = np.abs(words[0]) > 2.0**-30 * np.abs(step)
    return [word * is_real for word in words]


class Face:
    """The equations Hz − g + Aᵀu = 0, with u at a limit in some rows, and no gap in the others."""

    def __init__(self, problem: Piecewise, sides: Any) -> None:
        self.problem, self.sides, self.inside = problem, sides, sides == 0
        self.rows, self.softness = problem.rows.only(self.inside), problem.softness[0][self.inside]
        self.system = SaddleSystem(problem.bowl, self.rows, self.softness)
        self.random = np.random.default_rng(0)

    def residuals(self, z: Words, u: Words, bits: float, with_data: bool = True) -> tuple[Array, Array]:
        """g − Hz − Aᵀu, and the gap of every row. Without the data, g and b are left out."""
        bowl, rows, target, _, _, softness = self.problem
        force = add_up([*bowl.descent(z, bits, with_data), *negated(rows.precise_back(u, bits))])[0]
        pieces = rows.precise_times(z, bits) + (negated(target) if with_data else [])
        if softness[0].any():
            pieces += negated(entrywise_product(softness, u))
        return force, add_up([*pieces, np.zeros(rows.height)])[0]

    def step(self, force: Array, gap: Array) -> tuple[Array, Array]:
        z, inner = self.system.solve(force, -gap[self.inside])
        u = np.zeros(len(gap))
        u[self.inside] = inner
        return z, u

    def gross(self, z: Array, u: Array, with_data: bool) -> tuple[Array, Array]:
        """The sizes to which the rounding of the residuals is relative."""
        bowl, rows, target, _, _, softness = self.problem
        gap = rows.gross(z) + softness[0] * np.abs(u) + with_data * np.abs(target[0])
        return bowl.gross(z, with_data) + rows.gross_back(u), gap

    def length(self, z: Array, u: Array) -> float:
        return self.system.length(z, u[self.inside])

    def errors(self, force: Array, gap: Array) -> tuple[Array, Array, Array]:
        """Of z, u and the gaps, if the residuals are wrong by these sizes."""
        trials = [self.step(*(size * self.random.standard_normal(len(size)) for size in (force, gap))) for _ in "ab"]
        z, u, moved = (
            CAUTION * (np.abs(first) + np.abs(second))
            for first, second in zip(*((z, u, self.problem.rows.times(z)) for z, u in trials), strict=True)
        )
        return z, u, moved + CAUTION * gap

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
                margin[rows] = sign * add_up([*(w[rows] for w in u), *(-w[rows] for w in limit), 0.0 * rows])[0]
        return margins

    def starting_point(self, guess: Guess) -> tuple[Words, Words]:
        """With limits and pins in place to the last word."""
        problem, system = self.problem, self.system
        u = chosen_words(self.inside, guess.u, chosen_words(self.sides < 0, problem.lower, problem.upper))
        pins = np.flatnonzero(self.inside)[system.pins]
        values = [np.bincount(system.pinned, word[pins], self.rows.width) for word in problem.target]
        return chosen_words(np.isinf(system.z_units), values, guess.z), u

    def solve(self, guess: Guess) -> Settled | Stalled:
        (z, u), last = self.starting_point(guess), np.inf
        bits = FIRST_BITS if self.is_regular else MOST_BITS
        for _ in range(MOST_FACE_PASSES):
            force, gap = self.residuals(z, u, bits)
            dz, du = self.step(force, gap)
            if not np.isfinite(length := self.length(dz, du)):
                raise ValueError(OUT_OF_RANGE)
            noise = [2.0 ** -(48 + bits) * size for size in self.gross(z[0], u[0], with_data=True)]
            is_done = bits == MOST_BITS and length <= self.length(*self.errors(*noise)[:2])
            if length > last / 4 and not is_done:
                return Stalled(dz, du, self.within_rounding(z, u, force, gap))
            z, u = (all_but_cancelled(add_up([*words, step, 0 * step]), step) for words, step in ((z, dz), (u, du)))
            if is_done or self.is_regular:
                gap += self.problem.rows.times(dz) - self.problem.softness[0] * du
                found = self.settled(z, u, gap, *self.errors(*map(np.add, noise, self.left_by(dz, du))))
                margins, is_exact = found.guess.margins, found.error <= 2.0**-54 * np.abs(z[0])
                if is_done or (margins.all() and (is_exact.all() or (margins < 0).any())):
                    return found
            last, bits = length if bits == MOST_BITS else np.inf, 48 if bits < 48 else MOST_BITS
        raise ConvergenceError(UNCONFIRMED)

    def settled(self, z: Words, u: Words, gap: Array, z_error: Array, u_error: Array, gap_error: Array) -> Settled:
        margins, z_error[self.system.pinned] = self.margins(u, gap), 0
        is_known = np.abs(margins) > np.where(self.inside, u_error, gap_error)
        return Settled(Guess(z, u, self.sides, np.where(is_known, margins, 0)), z_error)

    def within_rounding(self, z: Words, u: Words, force: Array, gap: Array) -> Settled | None:
        """The point, if it solves the equations for data that differ from these only by rounding."""
        force_error, gap_error = (2.0**-47 * size for size in self.gross(z[0], u[0], with_data=True))
        if (np.abs(force) > force_error).any() or (np.abs(gap) > gap_error)[self.inside].any():
            return None
        rows = self.problem.rows
        u_error = np.concatenate([2.0**-47 * np.abs(u[0][: rows.split]), force_error[rows.picks]])
        return self.settled(z, u, gap, np.zeros(rows.width), u_error, gap_error)

    def drift(self, dz: Array, du: Array) -> Drift | None:
        """The part of a step in the null space, for whichever of z and u is larger. None if it has none."""
        is_primal = self.length(dz, 0 * du) > self.length(0 * dz, du)
        size, last, is_hard = self.length(dz, du), np.inf, self.problem.softness[0] == 0
        z, u = [dz * is_primal / size], [du * (not is_primal) * is_hard / size]
        for _ in range(MOST_FACE_PASSES):
            force, gap = self.residuals(z, u, MOST_BITS, with_data=False)
            dz, du = self.step(force, gap)
            if (length := self.length(dz, du)) > last / 2 or length < 2.0**-90:
                break
            z, u, last = add_up([*z, dz * is_primal]), add_up([*u, du * (not is_primal) * is_hard]), length
        if self.length(z[0], u[0]) < 2.0**-20:
            return None
        is_exact = length < 2.0**-85
        blur = 2.0**-75 if is_exact else 2.0**-44
        force_error = blur * self.gross(z[0], u[0], with_data=False)[0]
        z = [word * (np.abs(z[0]) > blur * self.system.z_units) for word in z] if is_primal else z
        is_null = (np.abs(force) <= force_error + blur / self.system.z_units)[self.system.free].all() or is_primal
        gap *= np.abs(gap) > blur * np.abs(z[0]).max()
        if not is_null or gap[self.inside].any() or (is_primal and not self.problem.bowl.is_flat(z, blur)):
            raise ConvergenceError(UNCONFIRMED)
        u = [word * (np.abs(u[0]) > blur * np.abs(u[0]).max(initial=0)) for word in u]
        return Drift(z, u, np.where(self.inside, [u[0], -u[0]], [-gap, gap]), is_exact)

    def has_flat_direction(self) -> bool:
        """Whether the equations leave z undecided."""
        z, no_force = self.survivors[0], np.zeros(len(self.sides))
        return self.length(z, no_force) > 2.0**-20 and self.drift(z, no_force) is not None
