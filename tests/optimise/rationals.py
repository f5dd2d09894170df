"""Arrays of fractions, for exact answers."""

from fractions import Fraction

import flint
import numpy as np
from scipy import sparse


def exact(array):
    array = array.toarray() if sparse.issparse(array) else np.asarray(array)
    return np.frompyfunc(Fraction, 1, 1)(array.astype(object))


def as_flint(array):
    return flint.fmpq_mat([[flint.fmpq(*Fraction(x).as_integer_ratio()) for x in row] for row in array])


def from_flint(matrix):
    return np.array([[Fraction(int(x.p), int(x.q)) for x in row] for row in matrix.tolist()])


def solved(matrix, right):
    """matrix⁻¹ right."""
    return from_flint(as_flint(matrix).solve(as_flint(right)))


def ulps(found, expected):
    """The largest error of an entry, in rounding units of its own size."""
    expected = np.asarray(expected).astype(float)
    assert np.shape(found) == expected.shape
    return (np.abs(found - expected) / (np.spacing(np.abs(expected)) + 1e-300)).max()
