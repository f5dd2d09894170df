"""Exact solves over the rationals. A float is taken as the exact number that it stores, and a vector is a column."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray


class NoSolution(ValueError):
    """The equations contradict each other, or the objective has no minimum."""


def number(value: Any) -> fmpq:
    if isinstance(value, fmpq):
        return value
    return fmpq(*Fraction(value.item() if isinstance(value, np.generic) else value).as_integer_ratio())


def exact(values: Any) -> fmpq_mat:
    """A number, vector or matrix of ints, floats or Fractions."""
    if isinstance(values, fmpq_mat):
        return values
    array = np.asarray(values, dtype=object)
    rows, cols = array.shape if array.ndim == 2 else (array.size, 1)
    return fmpq_mat(rows, cols, [number(value) for value in array.flat])


def rounded(matrix: fmpq_mat) -> NDArray[np.float64]:
    """The nearest floats, as a 2-D array."""
    entries = [int(value.p) / int(value.q) for value in matrix.entries()]
    return np.array(entries, dtype=float).reshape(matrix.nrows(), matrix.ncols())


def identity(order: int) -> fmpq_mat:
    return fmpq_mat(order, order, [int(i == j) for i in range(order) for j in range(order)])


def part(matrix: fmpq_mat, rows: Sequence[int], cols: Sequence[int]) -> fmpq_mat:
    return fmpq_mat(len(rows), len(cols), [matrix[i, j] for i in rows for j in cols])


def stacked(top: fmpq_mat, bottom: fmpq_mat) -> fmpq_mat:
    return fmpq_mat(top.nrows() + bottom.nrows(), top.ncols(), top.entries() + bottom.entries())


def null_space(A: fmpq_mat) -> fmpq_mat:
    """Columns that are a basis of the solutions of Ax = 0."""
    basis, nullity = A.numer_denom()[0].nullspace()
    return part(fmpq_mat(basis), range(A.ncols()), range(nullity))


def least_norm(A: fmpq_mat, b: fmpq_mat) -> fmpq_mat:
    """The solution of Ax = b that lies in the row space of A."""
    width = A.ncols()
    reduced, rank = stacked(A.transpose(), b.transpose()).transpose().rref()
    rows, sides = part(reduced, range(rank), range(width)), part(reduced, range(rank), range(width, reduced.ncols()))
    if rows.rank() < rank:
        raise NoSolution("the equations contradict each other")
    if rank == width:
        return sides
    return rows.transpose() * (rows * rows.transpose()).solve(sides) if rank else fmpq_mat(width, b.ncols())


def is_semidefinite(H: fmpq_mat) -> bool:
    """For a symmetric H: no eigenvalue is negative exactly when det(tI + H) has no negative coefficient."""
    return all(coefficient >= 0 for coefficient in (-H).charpoly().coeffs())


def quadratic(H: fmpq_mat, g: fmpq_mat, C: fmpq_mat | None = None, d: fmpq_mat | None = None) -> fmpq_mat:
    """The least-norm minimiser of ½xᵀHx − gᵀx subject to Cx = d, for a symmetric H."""
    if C is None or d is None:
        C, d = fmpq_mat(0, H.ncols()), fmpq_mat(0, g.ncols())
    free = null_space(C).transpose()
    if not is_semidefinite(free * H * free.transpose()):
        raise NoSolution("the objective is not convex")
    # At a minimiser the gradient Hx − g is orthogonal to every direction that the constraints leave free.
    return least_norm(stacked(C, free * H), stacked(d, free * g))


def least_squares(
    X: Any, y: Any, *, weight: Any = None, damping: Any = 0, constraint: tuple[Any, Any] | None = None
) -> fmpq_mat:
    """The least-norm minimiser of (y − Xw)ᵀ·weight·(y − Xw) + damping·‖w‖², with Cw = d if `constraint` is (C, d)."""
    X, y = exact(X), exact(y)
    weighted = X.transpose() if weight is None else X.transpose() * exact(weight)
    H = weighted * X + number(damping) * identity(X.ncols())
    return quadratic(H, weighted * y, *map(exact, constraint or ()))


def leave_one_out(X: Any, y: Any, damping: Any) -> fmpq:
    """The mean squared error of predicting each row from a ridge fit to the others, by fitting each time."""
    X, y = exact(X), exact(y)
    H, g = X.transpose() * X + number(damping) * identity(X.ncols()), X.transpose() * y
    total = fmpq(0)
    for row, target in zip(X.tolist(), y.entries(), strict=True):
        x = fmpq_mat(len(row), 1, row)
        w = least_norm(H - x * x.transpose(), g - x * target)  # the normal equations of the other rows
        total += (target - (x.transpose() * w)[0, 0]) ** 2
    return total / X.nrows()
