"""The directions in which the equations of a face are singular, or so nearly that corrections crawl."""

from typing import Any, NamedTuple

import numpy as np

from numeric.routines.checks import ConvergenceError
from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up
from numeric.routines.ramps.certificates import cancels
from numeric.routines.ramps.face import UNCONFIRMED, Face, Progress, SlowMode

MOST_SLOW_MODES = 40
SLOWEST_MODE = 2.0**-92  # In scaled units. Along a slower one, three words leave no digits.


class Drift(NamedTuple):
    """A null vector of the equations. Either z or u is 0."""

    z: Words
    u: Words
    rates: Array  # Of the margins.
    is_slight: Any  # Marks the rates that are only the rounding of dependent columns.
    is_exact: bool  # False if the equations are singular only to within the rounding of the data.


class Stubborn(NamedTuple):
    z: Words
    u: Words
    force: Array
    gap: Array
    change: float  # The length of the next correction.


def stubborn_part(face: Face, z: Array, u: Array) -> Stubborn | None:
    """What corrections cannot remove of a vector, or None if they remove it all."""
    size, progress, ends = face.length(z, u), Progress(face), 0
    z_words, u_words = [z / size], [u / size]
    while face.length(z_words[0], u_words[0]) > 2.0**-24:
        force, gap = face.problem.residuals(z_words, u_words, MOST_BITS, with_data=False)
        dz, du = face.step(force, gap)
        # The length of a step leaves out the multipliers that were eliminated, and they settle a step later.
        ends += not (change := face.length(dz, du)) > 2.0**-90
        if ends > 1 or (not ends and progress.has_stalled(change)):
            return Stubborn(z_words, u_words, force, gap, change)
        z_words, u_words = add_up([*z_words, dz]), add_up([*u_words, du])
    return None


def as_drift(face: Face, found: Stubborn) -> Drift | None:
    """The larger of z and u, if all that it leaves in the equations is the rounding of summands that cancel."""
    (z, u, force, gap, change), system, size = found, face.system, face.length(found.z[0], found.u[0])
    is_exact = change < 2.0**-85
    blur = 2.0**-75 if is_exact else 2.0**-44
    if face.length(z[0], 0 * u[0]) == size:
        z = [word * (np.abs(z[0]) > blur * size * system.z_units) for word in z]
        gap = gap + face.problem.softness[0] * u[0]
        is_slight = cancels(face.problem.rows.times(z[0]), face.problem.rows.terms(z[0]))
        gap *= ~is_slight | (np.abs(gap) > blur * np.abs(z[0]).max())
        is_null, u = not gap[face.inside].any() and face.problem.bowl.is_flat(z, blur), [0 * u[0]]
    else:
        u = [word * (np.abs(u[0]) > blur * np.abs(u[0]).max()) for word in u]
        force, z, gap = force + face.problem.bowl.times(z[0]), [0 * z[0]], 0 * gap
        is_slight = np.zeros(len(gap), bool)
        is_null = bool((np.abs(force) <= blur * face.problem.rows.gross_back(np.abs(u[0]).max() + 0 * u[0])).all())
        is_null = is_null and not (face.problem.softness[0] * u[0]).any()
    rates = np.where(face.inside, [u[0], -u[0]], [-gap, gap])
    return Drift(z, u, rates, is_slight, is_exact) if is_null else None


def add_slow_mode(face: Face, found: Stubborn) -> None:
    """The correction of a vector has none of its null part, and so shows the slow one."""
    mode = stubborn_part(face, *face.step(found.force, found.gap)) if found.change else None
    if mode is None or len(face.slow_modes) == MOST_SLOW_MODES:
        raise ConvergenceError(UNCONFIRMED)
    size = face.length(mode.z[0], mode.u[0])
    z, u = mode.z[0] / size, mode.u[0] / size
    force, gap = face.problem.residuals([z], [u], MOST_BITS, with_data=False)
    slow = SlowMode(z, u, force, gap * face.inside)
    if not abs(slow.work(force, gap)) > SLOWEST_MODE:
        raise ConvergenceError(UNCONFIRMED)
    face.slow_modes.append(slow)


def null_part(face: Face, z: Array, u: Array) -> Drift | None:
    """If the vector is only slow, the face learns that, and this gives None."""
    if (found := stubborn_part(face, z, u)) is None:
        return None
    if (drift := as_drift(face, found)) is None:
        add_slow_mode(face, found)
    return drift


def has_flat_direction(face: Face) -> bool:
    """Whether the equations leave z undecided."""
    z, no_force, known = face.survivors[0], np.zeros(len(face.sides)), -1
    while face.length(z, no_force) > 2.0**-20 and known < len(face.slow_modes):
        known = len(face.slow_modes)
        if (drift := null_part(face, z, no_force)) is not None:
            return bool(drift.z[0].any())
    return False
