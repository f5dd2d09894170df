"""What every factorisation hands to the refinement."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numeric.routines.primitives.arrays import Array


class Factor(NamedTuple):
    """An approximate inverse of the Gram matrix G, once its rows and columns are multiplied by `units`."""

    solve: Callable[[Array], Array]
    units: Array  # A column of powers of two that bring G's diagonal near 1.
    inverse_norm: float  # Of the scaled G: about the square of the data's condition number.
    rate: float  # A bound on the share of the error that one correction leaves. 1 where none is known.
    iterate: Callable[[Array, Any], Array] | None = None  # For an iteration: the solve, to within a given length.
