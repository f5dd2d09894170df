"""Banded Cholesky, in time and memory proportional to the number of unknowns."""

import numpy as np
from scipy.linalg import lapack

from numeric.routines.factorisations.factor import Factor
from numeric.routines.factorisations.sparse_cholesky import probed_factor
from numeric.routines.primitives.arrays import Array, Matrix


def bandwidth(gram: Matrix) -> int:
    """How far from the diagonal the entries of a symmetric CSR or DIA matrix lie."""
    if gram.format == "dia":
        return int(gram.offsets.max())
    filled = np.flatnonzero(np.diff(gram.indptr))
    return int((np.maximum.reduceat(gram.indices, gram.indptr[filled]) - filled).max(initial=0)) if gram.nnz else 0


def banded_cholesky(gram: Matrix, height: int, units: Array, rounding: float, floor: float) -> Factor | None:
    size, scales = gram.shape[0], units[:, 0]
    band = np.zeros((height, size), order="F")
    for offset in range(height):
        band[offset, : size - offset] = scales[offset:] * gram.diagonal(offset) * scales[: size - offset]
    lower, failed = lapack.dpbtrf(band, lower=True, overwrite_ab=True)
    return None if failed else probed_factor(lambda b: lapack.dpbtrs(lower, b, lower=True)[0], units, rounding, floor)
