"""Solves and determinants of square matrices."""

from collections.abc import Sequence

import numpy as np

from numeric.routines.blocks import Block
from numeric.routines.checks import Array, Matrix
from numeric.routines.guards import semidefinite
from numeric.routines.least_squares import _dense, least_squares


def solve_definite(A: Matrix, b: Array, constraints: Sequence[Block] = (), name: str = "A") -> Array:
    """Minimise ½xᵀAx − bᵀx."""
    return least_squares([Block(None, weight=semidefinite(name, A, diagonal=True))], tilt=b, constraints=constraints)


def solve_square(A: Matrix, b: Array, name: str = "A") -> Array:
    """Solve Ax = b."""
    return np.linalg.solve(_dense(A), b).astype(np.float64)


def log_determinant(A: Matrix, name: str = "A") -> float:
    sign, value = np.linalg.slogdet(_dense(A))
    if sign <= 0:
        raise ValueError(f"{name} must have a positive determinant")
    return float(value)
