"""Solvers for the scaled system [diag(corner) + gram, borderᵀ; border, −slack], whose entries are at most about 1."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse import csgraph
from scipy.sparse.linalg import LinearOperator, minres

from numeric.routines.large_sparse.saddle import sparse_lu
from numeric.routines.primitives.arrays import Array, Matrix, dense

NUDGE = 2.0**-45  # Added to the diagonal, so that it is never singular. It must exceed the rounding of a factorisation.
QUICK_DENSE, LARGEST_DENSE = 2500, 8000  # Orders of systems.
VectorSolve = Callable[[Array], Array]


def dense_solver(system: Array) -> VectorSolve:
    """By Cholesky if the system or its negative is definite."""
    if not len(system):
        return np.copy
    sign = np.sign(system[0, 0])
    if sign * system[-1, -1] > 0 and not (found := lapack.dpotrf(sign * system.T, clean=False, overwrite_a=True))[1]:
        return lambda b: sign * lapack.dpotrs(found[0], b)[0]
    packed, order, _ = lapack.dgetrf(system.T, overwrite_a=True)
    return lambda b: lapack.dgetrs(packed, order, b)[0]


def dense_saddle(corner: Array, gram: Matrix, border: Array, slack: Array) -> VectorSolve:
    height, width = border.shape
    if height > 2 * width + 16 and not slack.any():
        return tied_saddle(corner, gram, border)
    system = np.zeros((width + height,) * 2)
    system[:width, :width] = 0.0 if gram is None else dense(gram)
    system[width:, :width], system[:width, width:] = border, border.T
    if slack.ndim > 1:
        system[width:, width:], slack = -slack, np.zeros(height)
    system.flat[:: width + height + 1] += np.concatenate([corner + NUDGE, -slack - NUDGE])
    return dense_solver(system)


def tied_saddle(corner: Array, gram: Matrix, border: Array) -> VectorSolve:
    """Far more hard rows than unknowns act through their triangular factor."""
    (basis, triangle), width = np.linalg.qr(border), len(corner)
    size = max(np.abs(triangle).max(initial=0), 1.0)
    inner = dense_saddle(corner, gram, triangle / size, np.zeros(width))

    def solve(b: Array) -> Array:
        within = basis.T @ b[width:]
        both, outside = inner(np.concatenate([b[:width], within / size])), b[width:] - basis @ within
        outside -= basis @ (basis.T @ outside)
        return np.concatenate([both[:width], basis @ both[width:] / size - outside / (NUDGE * size**2)])

    return solve


def sparse_saddle(corner: Array, gram: Matrix, border: Matrix, slack: Array, accuracy: float) -> VectorSolve:
    """The envelope of the reordered system tells how much a sparse factorisation would fill in."""
    width, size, entries = len(corner), len(corner) + len(slack), border.tocoo()
    places, diagonal = np.arange(size), np.concatenate([corner + NUDGE, -slack - NUDGE])
    parts = [(entries.data, entries.row + width, entries.col), (entries.data, entries.col, entries.row + width)]
    parts += [(diagonal, places, places)] + ([] if gram is None else [((top := gram.tocoo()).data, *top.coords)])
    values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    system = sparse.csr_array((values, (rows, columns)), (size, size))
    is_long = np.diff(system.indptr) > 8 * size**0.5
    short = system[~is_long][:, ~is_long] if is_long.any() else system
    position = np.argsort(csgraph.reverse_cuthill_mckee(short, symmetric_mode=True)) if short.nnz else places[:0]
    reach = position - np.minimum.reduceat(position[short.indices], short.indptr[:-1])
    if not is_long.any() and reach.max() <= 24:
        return banded_solver(system, position, int(reach.max()))

    @cache
    def factored() -> VectorSolve:
        if is_thin or size > LARGEST_DENSE:
            solve = sparse_lu(system)
            return lambda b: solve(b[:, None])[:, 0]
        return dense_solver(system.toarray())

    is_thin = np.square(reach, dtype=float).sum() + is_long.sum() * size**2.0 / 8 < size**3 / 200
    return factored() if is_thin or size <= QUICK_DENSE else iterative_solver(system, width, accuracy, factored)


def banded_solver(system: Matrix, position: Any, reach: int) -> VectorSolve:
    entries, order = system.tocoo(), np.argsort(position)
    rows, columns = position[entries.row], position[entries.col]
    band = np.zeros((3 * reach + 1, len(order)), order="F")
    band[2 * reach + rows - columns, columns] = entries.data
    packed, pivots, _ = lapack.dgbtrf(band, reach, reach, overwrite_ab=True)
    return lambda b: lapack.dgbtrs(packed, reach, reach, b[order], pivots)[0][position]


def worth_eliminating(system: Matrix, width: int) -> Any:
    """Marks the rows that are soft, or the unknowns that are curved, whichever leave the better conditioned system."""
    own, is_unknown = np.abs(system.diagonal()), np.arange(system.shape[0]) < width
    slacks, is_curved = np.sort(own[width:]), is_unknown & (own > 2.0**-20)
    is_even = len(slacks) >= width and slacks[width - 1] < 2.0**10 * slacks[0]
    if is_even or system[:width, :width].nnz > width or is_curved.sum() < width - 20:
        return ~is_unknown & (own > 2.0**-30)
    return is_curved


def iterative_solver(system: Matrix, width: int, accuracy: float, factored: Callable[[], VectorSolve]) -> VectorSolve:
    """MINRES on a Schur complement that is never formed, until it once fails."""
    gone = worth_eliminating(system, width)
    inverse, kept, link = 1 / system.diagonal()[gone], system[~gone][:, ~gone], system[gone][:, ~gone]
    back, failures = link.T, list[Any]()
    sizes = np.abs(kept.diagonal()) + back.power(2) @ np.abs(inverse)
    sizes += kept.power(2) @ (1 / np.maximum(sizes, 2.0**-10))
    schur = LinearOperator(kept.shape, lambda x: kept @ x - back @ (inverse * (link @ x)), dtype=float)
    scaling = LinearOperator(kept.shape, lambda x: x / sizes, dtype=float)

    def roughly(b: Array) -> Array:
        x, reduced = np.empty(len(b)), b[~gone] - back @ (inverse * b[gone])
        size = np.abs(reduced).max(initial=0) + 2.0**-1000
        x[~gone] = size * minres(schur, reduced / size, rtol=max(accuracy / 2**8, 2.0**-30), maxiter=2000, M=scaling)[0]
        x[gone] = inverse * (b[gone] - link @ x[~gone])
        return x

    def solve(b: Array) -> Array:
        x, left = np.zeros(len(b)), b
        for _ in range(0 if failures else 6):
            if np.abs(left).max() <= accuracy * min(np.abs(x).max(), 2.0**10 * np.abs(b).max()):
                return x
            x += roughly(left)
            left = b - system @ x
        failures.append(b)
        return factored()(b)

    return solve
