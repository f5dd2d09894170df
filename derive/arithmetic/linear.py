"""Linear algebra over the rationals."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from flint import fmpq, fmpq_mat


def shape(matrix: fmpq_mat) -> tuple[int, int]:
    return matrix.nrows(), matrix.ncols()


def diagonal_matrix(entries: Sequence[int | fmpq]) -> fmpq_mat:
    matrix = fmpq_mat(len(entries), len(entries))
    for k, entry in enumerate(entries):
        matrix[k, k] = entry
    return matrix


def identity(order: int) -> fmpq_mat:
    return diagonal_matrix([1] * order)


def basis_matrix(rows: int, cols: int, place: int) -> fmpq_mat:
    """A single 1, at a place counted row by row."""
    matrix = fmpq_mat(rows, cols)
    matrix[divmod(place, cols)] = 1
    return matrix


def column(entries: Iterable[int | fmpq]) -> fmpq_mat:
    entries = list(entries)
    return fmpq_mat(len(entries), 1, entries)


def reshape(matrix: fmpq_mat, rows: int, cols: int) -> fmpq_mat:
    return fmpq_mat(rows, cols, matrix.entries())


def from_columns(lines: Sequence[Sequence[int | fmpq]], rows: int) -> fmpq_mat:
    return fmpq_mat(len(lines), rows, [entry for entries in lines for entry in entries]).transpose()


def columns(matrix: fmpq_mat) -> list[fmpq_mat]:
    return [column(entries) for entries in matrix.transpose().tolist()]


def reflected(matrix: fmpq_mat, normal: fmpq_mat) -> fmpq_mat:
    """Householder's (I − 2vvᵀ/vᵀv)·A, or A if v is zero."""
    if not normal:
        return matrix
    return matrix - normal * (normal.transpose() * matrix) * 2 / (normal.transpose() * normal)[0, 0]


def is_symmetric(matrix: fmpq_mat) -> bool:
    return matrix == matrix.transpose()


def _echelon(matrix: fmpq_mat) -> dict[int, list[fmpq]]:
    """The rows of the reduced echelon form that are not zero, by the column of their pivot."""
    reduced, rank = matrix.rref()
    return {next(k for k, entry in enumerate(row) if entry): row for row in reduced.tolist()[:rank]}


class Solutions(NamedTuple):
    """The affine space `particular + directions · z`, where z holds the unknowns at the places `free`."""

    particular: fmpq_mat
    directions: fmpq_mat
    free: list[int]

    def sharing_free_entries(self, vector: fmpq_mat) -> fmpq_mat:
        return self.particular + self.directions * column(vector[k, 0] for k in self.free)

    def nearest(self, vector: fmpq_mat) -> fmpq_mat:
        across = self.directions.transpose()
        steps = (across * self.directions).solve(across * (vector - self.particular))
        return self.particular + self.directions * steps


def solve(matrix: fmpq_mat, right: fmpq_mat) -> Solutions | None:
    """Every x with `matrix · x = right`, or None if there is none."""
    rows, unknowns = shape(matrix)
    augmented = fmpq_mat(unknowns + 1, rows, matrix.transpose().entries() + right.entries()).transpose()
    pivots = _echelon(augmented)
    if unknowns in pivots:
        return None
    free = [k for k in range(unknowns) if k not in pivots]
    particular = column(pivots[k][-1] if k in pivots else 0 for k in range(unknowns))
    directions = [-pivots[k][j] if k in pivots else int(k == j) for k in range(unknowns) for j in free]
    return Solutions(particular, fmpq_mat(unknowns, len(free), directions), free)


def null_space(matrix: fmpq_mat) -> list[fmpq_mat]:
    found = solve(matrix, fmpq_mat(matrix.nrows(), 1))
    return columns(found.directions) if found else []


def pseudoinverse(matrix: fmpq_mat) -> fmpq_mat:
    """From a rank factorisation A = CR, A⁺ = Rᵀ(CᵀARᵀ)⁻¹Cᵀ."""
    pivots, lines = _echelon(matrix), matrix.transpose().tolist()
    c_t = from_columns([lines[k] for k in pivots], matrix.nrows()).transpose()
    r_t = from_columns(list(pivots.values()), matrix.ncols())
    return r_t * (c_t * matrix * r_t).inv() * c_t


def squares(matrix: fmpq_mat) -> list[tuple[fmpq, fmpq_mat]]:
    """A semidefinite matrix as Σ d·llᵀ with each d > 0: its LDLᵀ factorisation, without the zero pivots."""
    found = []
    for k in range(matrix.nrows()):
        if pivot := matrix[k, k]:
            vector = matrix * basis_matrix(matrix.nrows(), 1, k) / pivot
            matrix = matrix - vector * vector.transpose() * pivot
            found.append((pivot, vector))
    return found


def downhill(matrix: fmpq_mat) -> fmpq_mat | None:
    """For a symmetric matrix, a vector v with vᵀAv < 0; None if it is semidefinite."""
    order = matrix.nrows()
    frame = identity(order)  # the current matrix is frameᵀ · A · frame
    for k in range(order):
        unit, pivot = basis_matrix(order, 1, k), matrix[k, k]
        if pivot < 0:
            return frame * unit
        if pivot > 0:
            clear = identity(order) - unit * (unit.transpose() * matrix) / pivot
            frame, matrix = frame * clear, clear.transpose() * matrix * clear
        elif (j := next((j for j in range(order) if matrix[k, j]), None)) is not None:
            return frame * (basis_matrix(order, 1, j) - unit * ((abs(matrix[j, j]) + 1) / matrix[k, j]))
    return None
