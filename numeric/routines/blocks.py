"""One summand of a least-squares objective, as a generated solver states it."""

from typing import NamedTuple

from numeric.routines.checks import Array, Matrix


class Block(NamedTuple):
    """scale · (Fw − b)ᵀW(Fw − b), or as a constraint, Fw = b."""

    matrix: Matrix  # F. None is the identity.
    target: Array | None = None  # b, with a column for each right-hand side. None is 0.
    scale: float = 1.0
    weight: Matrix = None  # W, semidefinite, or its diagonal.
    covariance: Matrix = None  # W⁻¹, definite, or its diagonal.
    name: str = "the matrix"  # What to call F if it holds NaN or inf.
