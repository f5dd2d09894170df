"""Small operations that printed formulas need, for dense and sparse matrices alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.checks import EPSILON, Array, Matrix, matrix, positive, vector
from numeric.routines.guards import as_matrix


def require(holds: Any, message: str) -> None:
    if not np.all(holds):
        raise ValueError(message)


def whole_number(name: str, value: Any) -> int:
    if not (number := positive(name, value)).is_integer():
        raise ValueError(f"{name} must be a whole number, but is {number:g}")
    return int(number)


def agree(left: Matrix, right: Matrix, magnitude: float = 0.0) -> bool:
    """Whether two sides of a hypothesis are equal, but for the rounding of their size or of this magnitude."""
    return largest_entry(left - right) <= EPSILON**0.5 * max(largest_entry(left), largest_entry(right), magnitude)


def largest_entry(array: Matrix) -> float:
    return float(np.abs(array.tocsr().data if sparse.issparse(array) else array).max(initial=0.0))


def as_dense(array: Matrix) -> Array:
    return array.toarray() if sparse.issparse(array) else array


def matrix_or_diagonal(name: str, value: Any) -> Matrix:
    is_diagonal = not sparse.issparse(value) and np.ndim(value) == 1
    return as_matrix(vector(name, value)) if is_diagonal else matrix(name, value)


def same_columns(**sides: Array) -> list[Array]:
    """Right-hand sides with as many columns each. A single one is shared by all."""
    counts = {name: side.shape[1] for name, side in sides.items() if side.ndim == 2}
    if len(set(counts.values())) > 1:
        found = ", ".join(f"{name} has {count}" for name, count in counts.items())
        raise ValueError(f"the right-hand sides differ in their number of columns: {found}")
    if not counts:
        return list(sides.values())
    columns = max(counts.values())
    return [np.broadcast_to(side.reshape(len(side), -1), (len(side), columns)) for side in sides.values()]


def block_matrix(rows: Sequence[Sequence[Matrix]]) -> Matrix:
    """Sparse if most of it is."""
    blocks = [block for row in rows for block in row]
    stored = sum(block.size for block in blocks)
    if any(map(sparse.issparse, blocks)) and 4 * stored < sum(np.prod(block.shape) for block in blocks):
        return sparse.block_array([[sparse.coo_array(block) for block in row] for row in rows], format="csr")
    return np.block([[as_dense(block) for block in row] for row in rows])


def semidefinite_power(square: Matrix, exponent: float) -> Array:
    values, vectors = np.linalg.eigh(as_dense(square))
    return vectors * np.maximum(values, 0) ** exponent @ vectors.T
