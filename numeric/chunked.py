"""The entry points that the shipped solvers call."""

from numeric.routines.checks import matrix, vector
from numeric.routines.covariance import inverse_gram
from numeric.routines.least_squares import least_squares, least_squares_minimum

__all__ = ["inverse_gram", "least_squares", "least_squares_minimum", "matrix", "vector"]
