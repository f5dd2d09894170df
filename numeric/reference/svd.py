"""Floating-point solves by the singular value decomposition: backward stable, and no more."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def least_squares(A: ArrayLike, b: ArrayLike, rank: int | None = None) -> Array:
    """A⁺b, from the `rank` largest singular values; by default, from those that stand above rounding."""
    A = np.asarray(A, dtype=float)
    U, s, Vt = np.linalg.svd(A, full_matrices=False)
    if rank is None:
        rank = int((s > max(A.shape) * np.finfo(float).eps * s.max(initial=0)).sum())
    return (Vt[:rank].T / s[:rank]) @ (U[:, :rank].T @ np.asarray(b, dtype=float))


def quadratic(H: Array, g: Array, C: Array, d: Array, rank: int) -> tuple[Array, float]:
    """The least-norm minimiser of ½xᵀHx − gᵀx subject to Cx = d, and the condition number of its Lagrange system.

    `rank` is that of the system: the rank of H stacked on C, plus that of C.
    """
    system = np.block([[H, C.T], [C, np.zeros((len(C), len(C)))]])
    s = np.linalg.svd(system, compute_uv=False)[:rank]
    if rank and not s[-1]:
        return np.full(len(H), np.nan), np.inf
    return least_squares(system, np.concatenate([g, d]), rank)[: len(H)], float(s[0] / s[-1]) if rank else 1.0
