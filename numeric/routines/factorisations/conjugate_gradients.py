"""Conjugate gradients in the place of a factorisation. They need only products with the Gram matrix G."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.factorisations.factor import Factor
from numeric.routines.primitives.arrays import Array, column_dots

MOST_PRODUCTS, PRODUCTS_BETWEEN_CHECKS = 1000, 40


class StalledError(ValueError):
    """Conjugate gradients would take longer than a factorisation."""


class Preconditioner(NamedTuple):
    """M⁻¹ for an M near G. For a residual r, adding M⁻¹r to the solution leaves an error below reach·√(rᵀM⁻¹r)."""

    solve: Callable[[Array], Array]
    reach: float


def conjugate_gradients(times: Callable[[Array], Array], near: Preconditioner, b: Array, allowed: Any) -> Array:
    """G⁻¹b, with an error in each column that is below the allowed length."""
    x, residual = np.zeros_like(b), b
    direction = step = near.solve(b)
    energy = checked = column_dots(residual, step)
    goal = np.maximum(np.square(allowed / near.reach), 2.0**-120 * energy)
    for count in range(1, MOST_PRODUCTS):
        if not (unfinished := ~(energy <= goal)).any():
            return x + step
        image = times(direction)
        curvature = column_dots(direction, image)
        if not (curvature > 0)[unfinished].all():
            break
        length = np.where(unfinished, energy / curvature, 0.0)
        x, residual = x + length * direction, residual - length * image
        step, before = near.solve(residual), energy
        energy = column_dots(residual, step)
        direction = step + np.where(unfinished, energy / before, 0.0) * direction
        if count % PRODUCTS_BETWEEN_CHECKS == 0:
            forecast = energy * (energy / checked) ** ((MOST_PRODUCTS - count) / PRODUCTS_BETWEEN_CHECKS)
            if (np.minimum(energy, forecast) > goal).any():
                break
            checked = energy
    raise StalledError


def polished(factor: Factor, times: Callable[[Array], Array], rounding: float) -> Factor:
    """A factor of the Gram matrix, whose steps are iterated against the data until they are as good as those of QR."""
    root = factor.inverse_norm**0.5
    iterate = partial(conjugate_gradients, times, Preconditioner(factor.solve, factor.rate * root))
    return factor._replace(rate=min(factor.rate, rounding * root), iterate=iterate)
