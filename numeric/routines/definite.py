"""A quadratic that is given by its matrix, and not as a sum of squares."""

from collections.abc import Sequence

from numeric.routines.blocks import Block
from numeric.routines.checks import Array, Matrix
from numeric.routines.guards import semidefinite
from numeric.routines.least_squares import least_squares


def solve_definite(A: Matrix, b: Array, constraints: Sequence[Block] = (), name: str = "A") -> Array:
    """Minimise ½xᵀAx − bᵀx subject to the constraints, for a semidefinite A or its diagonal."""
    return least_squares([Block(None, weight=semidefinite(name, A, diagonal=True))], tilt=b, constraints=constraints)
