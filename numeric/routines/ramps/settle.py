"""The exact solution of a face, and the margins that show whether it was the right one.

A number is known once it exceeds the estimate of its error. If it does not when the last word is reached, it is 0.
"""

from typing import Any, NamedTuple

import numpy as np

from numeric.routines.checks import ConvergenceError
from numeric.routines.primitives.arrays import OUT_OF_RANGE, Array
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up
from numeric.routines.ramps.face import UNCONFIRMED, Face, Progress
from numeric.routines.ramps.flat import Drift, null_part
from numeric.routines.ramps.problem import Guess, chosen_words

FIRST_BITS, MOST_FACE_PASSES = 36, 60
MUCH_DATA = 100_000  # Rows times unknowns.


class Settled(NamedTuple):
    guess: Guess  # A negative margin shows a row on the wrong piece.
    error: Array  # Of z.
    u_error: Array
    is_excused: bool = False  # Whether it solves the equations only to within the rounding of the data.

    @property
    def point(self) -> Array:
        return np.where(np.abs(self.guess.z[0]) > self.error, self.guess.z[0], 0.0)

    @property
    def multipliers(self) -> Words:
        return [word * (np.abs(self.guess.u[0]) > self.u_error) for word in self.guess.u]


class Unsolvable(NamedTuple):
    """A move along the drift lowers the objective, or raises its dual, at a constant rate."""

    drift: Drift
    excused: Settled | None  # A solution for data that differ from these only by rounding.


def face_start(face: Face, guess: Guess) -> tuple[Words, Words]:
    """With limits and pins in place to the last word."""
    problem, system = face.problem, face.system
    u = chosen_words(face.inside, guess.u, chosen_words(face.sides < 0, problem.lower, problem.upper))
    pins = np.flatnonzero(face.inside)[system.pins]
    values = [np.bincount(system.pinned, word[pins], face.rows.width) for word in problem.target]
    return chosen_words(np.isinf(system.z_units), [each.astype(float) for each in values], guess.z), u


def stepped(words: Words, step: Array) -> Words:
    """What a step all but cancels becomes 0. If it was real, the next step brings it back."""
    words = add_up([*words, step, 0 * step])
    is_real = np.abs(words[0]) > 2.0**-30 * np.abs(step)
    return [word * is_real for word in words]


def with_margins(face: Face, z: Words, u: Words, gap: Array, errors: list[Array]) -> Settled:
    margins, errors[0][face.system.pinned] = face.margins(u, gap), 0
    doubts = np.where(face.inside, errors[1], errors[2])
    # Many margins that pass for 0 from below may be offset by one from above, so that side has more room.
    is_known = (margins < -doubts) | (margins > 2.0**12 * doubts)
    return Settled(Guess(z, u, face.sides, np.where(is_known, margins, 0)), errors[0], errors[1])


def within_rounding(face: Face, guess: Guess, z: Words, u: Words, force: Array, gap: Array) -> Settled | None:
    """The drift itself must not pass for size, so sizes are held to those of the guess."""
    sizes = (
        np.minimum(np.abs(x[0]), np.clip(np.abs(start[0]), 4, 2.0**24)) for x, start in ((z, guess.z), (u, guess.u))
    )
    rows, z_size = face.problem.rows, next(sizes)
    force_error, gap_error = (2.0**-47 * size for size in face.gross(z_size, next(sizes), with_data=True))
    summands = rows.terms(z_size)[: rows.split] + np.abs(face.problem.target[0][: rows.split])
    gap_error[: rows.split] = 2.0**-47 * summands + 2.0**-12 * gap_error[: rows.split]
    if (np.abs(force) > force_error).any() or (np.abs(gap) > gap_error)[face.inside].any():
        return None
    u_error = np.concatenate([2.0**-47 * np.abs(u[0][: rows.split]), force_error[rows.picks]])
    return with_margins(face, z, u, gap, [np.zeros(rows.width), u_error, gap_error])._replace(is_excused=True)


def is_decided(found: Settled) -> bool:
    """On a wrong face, only the margins matter."""
    margins = found.guess.margins
    return bool(margins.all() and ((margins < 0).any() or (found.error <= 2.0**-54 * np.abs(found.guess.z[0])).all()))


def floor_errors(face: Face, z: Words, u: Words, bits: float, is_precise: Any = True) -> list[Array]:
    """Those that residuals with this many extra bits leave. Only the forces that are marked have the extra bits."""
    force, gap = face.gross(z[0], u[0], with_data=True)
    return face.errors(2.0 ** -(48 + bits * is_precise) * force, 2.0 ** -(48 + bits) * gap)


def measured(face: Face, z: Words, u: Words, bits: float) -> tuple[Array, Array, list[Array]]:
    """Residuals, and the errors that they leave. At first, float64 will do for the forces on unknowns pinned at 0."""
    problem, terms = face.problem, [each.term for each in face.problem.bowl.terms]
    is_used = np.isfinite(face.system.z_units) | (z[0] != 0)
    is_large = all(term.is_plain and term.matrix.size > MUCH_DATA for term in terms)
    if bits >= 48 or not (terms and is_large and 0 < is_used.mean() < 0.6):
        return *problem.residuals(z, u, bits), floor_errors(face, z, u, bits)
    force, gap = problem.residuals(z, u, bits, places=np.flatnonzero(is_used))
    force = np.where(is_used, force, problem.rough_residuals(z[0], u[0])[0])
    return force, gap, floor_errors(face, z, u, bits, is_used)


def after_step(face: Face, z: Words, u: Words, gap: Array, step: tuple[Array, Array], floor: list[Array]) -> Settled:
    (dz, du), problem = step, face.problem
    errors = list(map(np.add, floor, face.errors(*face.left_by(dz, du), is_rough=True)))
    gap = gap + problem.rows.times(dz) - problem.softness[0] * du
    return with_margins(face, stepped(z, dz), stepped(u, du), gap, errors)


def first_look(face: Face, z: Words, u: Words) -> tuple[Words, Words, float, Settled | None]:
    """A step in float64, and the bits that the next one needs. On much data, a face may now be seen to be wrong."""
    force, gap = face.problem.rough_residuals(z[0], u[0])
    step = face.step(force, gap)
    if len(gap) * len(force) < MUCH_DATA:
        return stepped(z, step[0]), stepped(u, step[1]), FIRST_BITS, None
    found = after_step(face, z, u, gap, step, floor := floor_errors(face, z, u, 0))
    z, u, _, margins = found.guess
    share = (floor[0] / np.abs(z[0]))[face.system.free].max(initial=2.0**-50)
    bits = float(np.clip(np.nan_to_num(np.log2(share) + 57, nan=MOST_BITS), FIRST_BITS, MOST_BITS))
    return z, u, bits, found if (margins < 0).any() and margins.all() else None


def corrected_until_stalled(face: Face, guess: Guess) -> Settled | Unsolvable | None:
    """None if the steps stall for no better reason than a slow mode."""
    (z, u), progress, known, ends = face_start(face, guess), Progress(face), len(face.slow_modes), 0
    z, u, bits, found = first_look(face, z, u) if face.is_regular else (z, u, MOST_BITS, None)
    if found is not None:
        return found
    for _ in range(MOST_FACE_PASSES):
        force, gap, floor = measured(face, z, u, bits)
        dz, du = face.step(force, gap)
        if not np.isfinite(length := face.length(dz, du)):
            raise ValueError(OUT_OF_RANGE)
        ends += (is_at_floor := bits == MOST_BITS and length <= face.length(*floor[:2]))
        is_done = is_at_floor and (ends > 2 or (np.abs(du) <= floor[1]).all())  # The length leaves some of u out.
        if bits == MOST_BITS and not is_at_floor and progress.has_stalled(length):
            drift = null_part(face, dz, du)
            if drift and face.length(drift.z[0], drift.u[0]) > 1 / 16:  # A smaller null part is rounding.
                return Unsolvable(drift, within_rounding(face, guess, z, u, force, gap))
            if len(face.slow_modes) > known:
                break
        if is_done or face.is_regular:
            found = after_step(face, z, u, gap, (dz, du), floor)
            if is_done or is_decided(found):
                return found
        z, u, bits = stepped(z, dz), stepped(u, du), 48 if bits < 48 else MOST_BITS
    return None


def is_confirmed(found: Settled) -> bool:
    """Each unknown must have digits of its own, unless it is far below the rest."""
    z, margins = np.abs(found.guess.z[0]), found.guess.margins[:, found.guess.sides == 0]
    boxed = margins[:, np.isfinite(margins).all(axis=0)]
    if boxed.size and not boxed.any():  # No multiplier can be told from either limit: the ramps are too faint to see.
        return False
    return bool((found.error <= np.maximum(2.0**-48 * z, 2.0**-64 * max(z.max(), 1.0))).all())


def clashing_pins(face: Face) -> Drift | None:
    """Two pins on one unknown are compared directly, as their gap may be far below the rounding of the rest."""
    rows, system, target = face.rows, face.system, face.problem.target[0][face.inside]
    held = np.bincount(system.pinned, target[system.pins], rows.width)[rows.picks[system.spare - rows.split]]
    gap, misses = np.zeros(len(face.sides)), held - target[system.spare]
    gap[np.flatnonzero(face.inside)[system.spare]] = np.sign(misses) * (np.abs(misses) > 2.0**-47 * np.abs(held))
    return null_part(face, *face.step(np.zeros(rows.width), gap)) if gap.any() else None


def settled(face: Face, guess: Guess) -> Settled | Unsolvable:
    if face.system.spare.size and (drift := clashing_pins(face)):
        return Unsolvable(drift, None)
    known = -1
    while known < len(face.slow_modes):
        known = len(face.slow_modes)
        if (found := corrected_until_stalled(face, guess)) is not None:
            return found
    raise ConvergenceError(UNCONFIRMED)
