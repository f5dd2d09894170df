"""Conjugate gradients for an unknown that is a matrix. They only propose steps, so they stop at a few digits."""

from collections.abc import Callable

import numpy as np

from numeric.routines.factorisations.conjugate_gradients import Preconditioner, StalledError, conjugate_gradients
from numeric.routines.primitives.arrays import Array

Operator = Callable[[Array], Array]
STEP_SHARE = 2.0**-24  # What a solve may leave of its residual.
MOST_REMEMBERED = 1000  # unknowns
MOST_ITERATIONS = 5000


def iterated(times: Operator, near: Operator, r: Array, share: float = STEP_SHARE) -> Array:
    """Gives up, with StalledError, as soon as its progress shows that it would take long."""
    size = np.abs(r).max() or 1.0

    def listed(operator: Operator) -> Operator:
        return lambda column: operator(column.reshape(r.shape)).reshape(-1, 1)

    allowed = share * np.sqrt(np.vdot(r := r / size, near(r)))
    found = conjugate_gradients(listed(times), Preconditioner(listed(near), 1.0), r.reshape(-1, 1), allowed)
    return size * found.reshape(r.shape)


def iterated_when_needed(times: Operator, prepare: Callable[[], Operator], r: Array) -> Array:
    """For a preconditioner that is costly to prepare, and seldom used."""
    return iterated(times, prepare(), r)


def persistently_iterated(times: Operator, near: Operator, r: Array) -> Array:
    """The last resort. In a small problem it keeps each direction conjugate to all the earlier ones.

    Rounding then cannot make it search them again, and it ends within as many steps as there are unknowns.
    """
    room = r.size if r.size <= MOST_REMEMBERED else 0
    (directions, images), size = np.empty((2, room + 1, r.size)), np.abs(r).max() or 1.0
    x, r = np.zeros(r.shape), r / size
    goal = STEP_SHARE**2 * np.vdot(r, near(r))
    for count in range(min(2 * r.size + 8, MOST_ITERATIONS)):
        if np.vdot(r, step := near(r)) <= goal:
            return size * x
        known = min(count, room + 1)
        for _ in range(2 if known > 1 else 1):
            step = step - (images[:known] @ step.ravel() @ directions[:known]).reshape(r.shape)
        if not (curvature := np.vdot(step, image := times(step))) > 0:
            break
        length = np.vdot(step, r) / curvature
        x, r = x + length * step, r - length * image
        directions[min(count, room)], images[min(count, room)] = step.ravel(), image.ravel() / curvature
    raise StalledError
