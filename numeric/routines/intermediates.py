"""Constants, solves and determinants inside an exported formula, in the arithmetic that the formula is running in."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numeric.promises import Promise, Technique, declares
from numeric.routines.blocks import Block
from numeric.routines.covariance import inverse_gram
from numeric.routines.least_squares import least_squares, unrounded_least_squares
from numeric.routines.primitives.arrays import CACHED_ENTRIES, Matrix
from numeric.routines.representations.simulated_rounding import ARITHMETIC, Shaken
from numeric.routines.square import (
    Determinant,
    balanced_lu,
    solve_square,
    split_determinant,
    unrounded_determinant,
    unrounded_solve,
)
from numeric.routines.unrounded import rounded, unrounded


def carried(value: Any) -> Any:
    """A constant, or what a routine found, in the arithmetic of the formula that is running."""
    return ARITHMETIC.get()(unrounded(value) if isinstance(value, int) else value)


def is_carried_precisely() -> bool:
    return ARITHMETIC.get() is unrounded


def carried_solve(A: Matrix, b: Matrix, name: str = "A") -> Any:
    if is_carried_precisely():
        return unrounded_solve(A, b, name)
    b = rounded(b) if isinstance(b, Shaken) else b
    if not (isinstance(b, np.ndarray) and b.dtype == float and b.ndim == 2 and b.size > CACHED_ENTRIES // 16):
        return carried(solve_square(A, b, name))
    with np.errstate(all="ignore"):
        lu = balanced_lu(A, name)
    if lu.growth > 2.0**8:
        return carried(solve_square(A, b, name))
    # With many right-hand sides and a mild matrix, one step of refinement in the formula's own arithmetic will do.
    x = lu.solve(b := lu.rows * b)
    return carried(lu.columns * (x + lu.solve(rounded(b - lu.square[0] @ carried(x)))))


@declares(Promise(technique=Technique.STACKED_SQUARES))
def carried_least_squares(blocks: Sequence[Block], damping: Any = 0.0) -> Any:
    return (
        unrounded_least_squares(blocks, damping) if is_carried_precisely() else carried(least_squares(blocks, damping))
    )


@declares(Promise(technique=Technique.INVERSE_FROM_FACTOR))
def carried_inverse_gram(blocks: Sequence[Block], damping: Any = 0.0, scale: Any = 1.0) -> Any:
    inverse = inverse_gram(blocks, damping, scale)
    if not is_carried_precisely():
        return carried(inverse)
    return scale * unrounded_least_squares(blocks, damping, tilt=np.eye(len(inverse)))


def carried_determinant(A: Matrix, name: str = "A") -> Determinant:
    if is_carried_precisely():
        return unrounded_determinant(A, name)
    sign, logarithm, blur = split_determinant(A, name)
    # The pivots' relative errors are absolute errors of the logarithm, however near to 0 that is.
    error = rounded(carried(np.float64(blur))) - blur
    return Determinant(sign, carried(logarithm + error), blur)
