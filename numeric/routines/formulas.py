"""Small operations that printed formulas need, for dense and sparse matrices alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.blocks import as_columns
from numeric.routines.checks import positive
from numeric.routines.guards import as_matrix, square_or_diagonal
from numeric.routines.primitives.arrays import EPSILON, Array, Matrix, dense, stored_entries
from numeric.routines.unrounded import rounded, wordwise


def require(holds: Any, message: str) -> None:
    if not np.all(holds):
        raise ValueError(message)


def whole_number(name: str, value: Any) -> int:
    if not (number := float(positive(name, value))).is_integer():
        raise ValueError(f"{name} must be a whole number, but is {number:g}")
    return int(number)


def agree(left: Matrix, right: Matrix, magnitude: float = 0.0) -> bool:
    """Whether two sides of a hypothesis are equal, but for the rounding of their size or of this magnitude."""
    return largest_entry(left - right) <= EPSILON**0.5 * max(largest_entry(left), largest_entry(right), magnitude)


def largest_entry(array: Matrix) -> float:
    return float(np.abs(stored_entries(rounded(array))).max(initial=0.0))


def as_dense(array: Matrix) -> Array:
    return wordwise(dense, array)


def matrix_or_diagonal(name: str, value: Any) -> Matrix:
    return as_matrix(square_or_diagonal(name, value))


def same_columns(**sides: Array) -> list[Array]:
    """Right-hand sides with as many columns each. A single one is shared by all."""
    counts = {name: side.shape[1] for name, side in sides.items() if side.ndim == 2}
    if len(set(counts.values())) > 1:
        found = ", ".join(f"{name} has {count}" for name, count in counts.items())
        raise ValueError(f"the right-hand sides differ in their number of columns: {found}")
    if not counts:
        return list(sides.values())
    columns = max(counts.values())
    return [as_columns(side, columns) for side in sides.values()]


def block_matrix(rows: Sequence[Sequence[Matrix]]) -> Matrix:
    """Sparse if most of it is."""

    def assembled(*blocks: Matrix) -> Matrix:
        grid = [blocks[start : start + len(rows[0])] for start in range(0, len(blocks), len(rows[0]))]
        stored = sum(block.size for block in blocks)
        if any(map(sparse.issparse, blocks)) and 4 * stored < sum(np.prod(block.shape) for block in blocks):
            return sparse.block_array([list(map(sparse.coo_array, row)) for row in grid], format="csr", dtype=float)
        return np.block([list(map(dense, row)) for row in grid])

    return wordwise(assembled, *(block for row in rows for block in row))


def semidefinite_power(square: Matrix, exponent: float) -> Array:
    values, vectors = np.linalg.eigh(dense(rounded(square)))
    return vectors * np.maximum(values, 0) ** exponent @ vectors.T
