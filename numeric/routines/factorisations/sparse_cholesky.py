"""Cholesky for a sparse Gram matrix of any pattern."""

from collections.abc import Callable

import numpy as np

from numeric.routines.factorisations.factor import Factor
from numeric.routines.guards import symmetric_lu
from numeric.routines.primitives.arrays import Array, Matrix, scaled_rows


def probed_factor(solve: Callable[[Array], Array], units: Array, rounding: float, floor: float) -> Factor:
    """`floor` lies below every eigenvalue. Unless that is bound enough, take two steps of inverse iteration."""
    if floor > 2.0**-20:
        return Factor(solve, units, 1 / floor, rounding / floor)
    once = solve(np.random.default_rng(0).random(units.shape) - 0.5)
    inverse_norm = max(float(np.linalg.norm(solve(once)) / np.linalg.norm(once)), 1.0)
    return Factor(solve, units, inverse_norm, rounding * inverse_norm)


def sparse_cholesky(gram: Matrix, units: Array, rounding: float, floor: float) -> Factor | None:
    lu = symmetric_lu(scaled_rows(scaled_rows(gram, units).T, units))
    return None if lu is None else probed_factor(lu.solve, units, rounding, floor)
