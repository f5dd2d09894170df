"""Dense Cholesky: the cheapest factorisation, but it squares the condition number."""

import numpy as np
from scipy.linalg import lapack

from numeric.routines.factorisations.factor import Factor
from numeric.routines.primitives.arrays import Array


def triangular_factor(upper: Array, units: Array, rounding: float, squared: bool) -> Factor:
    """From R with RᵀR near the scaled Gram matrix. Rounding has moved that matrix if `squared`, and otherwise R."""
    smallest = min(lapack.dpocon(upper, 1.0)[0], np.abs(upper.diagonal()).min() ** 2)
    inverse_norm = 1 / max(smallest, 2.0**-300)
    rate = rounding * (inverse_norm if squared else inverse_norm**0.5)
    return Factor(lambda b: lapack.dpotrs(upper, b)[0], units, inverse_norm, rate)


def upper_cholesky(square: Array) -> Array | None:
    """R with RᵀR equal to a symmetric matrix. What lies below its diagonal means nothing.

    NumPy and SciPy each have a pool of threads, and the two contend. So what is large enough to wake one stays with
    NumPy's, which the products use.
    """
    if len(square) < 64:
        upper, failed = lapack.dpotrf(square.T, clean=False)
        return None if failed else upper
    try:
        return np.linalg.cholesky(square).T.astype(float, copy=False)
    except np.linalg.LinAlgError:
        return None


def dense_cholesky(gram: Array, units: Array, rounding: float) -> Factor | None:
    scaled = units * gram
    scaled *= units.T
    upper = upper_cholesky(scaled)
    return None if upper is None else triangular_factor(upper, units, rounding, squared=True)
