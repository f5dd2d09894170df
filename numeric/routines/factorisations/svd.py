"""A singular value decomposition that keeps its small values, whatever the units of the columns."""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from numeric.routines.checks import ConvergenceError
from numeric.routines.primitives.arrays import EPSILON, Array
from numeric.routines.primitives.multiword import MOST_BITS
from numeric.routines.primitives.precise_products import precise_product


class Unformed(NamedTuple):
    """A product of two matrices, applied one after the other."""

    left: Array
    right: Array

    @property
    def T(self) -> "Unformed":
        return Unformed(self.right.T, self.left.T)

    def __matmul__(self, x: Array) -> Array:
        return self.left @ (self.right @ x)


class SingularTriple(NamedTuple):
    """X = U·diag(s)·Vᵀ with s > 0 falling. Values past `rank` are no more than the rounding of X."""

    U: Array
    s: Array
    V: Any  # `Unformed` where X is wide and well conditioned.
    rank: int
    scaled_condition: float  # The condition number: after scaling the columns, where it is large without.
    kept_condition: float  # The same, without the directions in which X is exactly singular.
    dropped: float  # The largest value that was taken for 0.


def accurate_svd(X: Array, lengths: Array) -> SingularTriple:
    """`lengths` are those of the columns of X. The rank is decided after dividing by them."""
    wide = X.shape[0] < X.shape[1]
    A = X.T if wide else X
    squares, right = np.linalg.eigh(A.T @ A)
    rank, condition = len(squares), np.sqrt(squares[-1] / squares[0]) if squares[0] > 0 else np.inf
    scaled = None
    if squares[0] > 1e-3 * squares[-1]:
        s, right = np.sqrt(squares[::-1]), right[:, ::-1]
        if wide:
            return SingularTriple(np.ascontiguousarray(right), s, Unformed(A, right / s), rank, condition, condition, 0)
        left = A @ (right / s)
    else:
        bits = 14.0  # What the product below loses to cancellation: the logarithm of the condition number.
        if squares[0] <= 1e-8 * squares[-1]:
            _, s, right = jacobi_svd(A)
            bits = min(np.log2(s[0] / s[-1]) + 4, MOST_BITS) if s[-1] else MOST_BITS
            scaled = np.linalg.svd(X / np.where(lengths, lengths, 1), compute_uv=False)
            rank = int(np.count_nonzero(scaled > 8 * EPSILON * scaled[0]))
            condition = scaled[0] / scaled[-1] if scaled[-1] and not wide else np.inf
        # A·right, computed precisely, has nearly orthogonal columns. Jacobi's method keeps every digit of those.
        left, s, turn = nearly_orthogonal_svd(precise_product(A, [right], bits)[0])
        right = right @ turn
    rank = min(rank, int(np.count_nonzero(s)))
    count = max(rank, int(np.count_nonzero(s > 2.0**-90 * s[0])))
    U, V = (right, left) if wide else (left, right)
    kept = condition if scaled is None or not count else scaled[0] / max(scaled[count - 1], EPSILON * scaled[0])
    return SingularTriple(U[:, :count], s[:count], V[:, :count], rank, condition, kept, s[count:].max(initial=0))


def nearly_orthogonal_svd(A: Array) -> tuple[Array, Array, Array]:
    """Where the columns are far from dependent, whatever their lengths, a Cholesky factor can stand in for A."""
    R, failed = lapack.dpotrf(A.T @ A)
    if failed or not lapack.dtrcon(R / np.linalg.norm(R, axis=0))[0] > 0.1:
        return jacobi_svd(A)
    U, s, V = jacobi_svd(R)
    return A @ linalg.solve_triangular(R, U), s, V


def jacobi_svd(A: Array) -> tuple[Array, Array, Array]:
    """U, s and V of a tall A. Taking the large rows first keeps the small ones accurate."""
    order = np.argsort(-np.abs(A).max(axis=1))
    s, U, V, work, _, failed = lapack.dgejsv(A[order], joba=0, jobr=0, jobp=0)
    if failed:
        raise ConvergenceError("the singular value decomposition of X did not converge")
    return U[np.argsort(order)], s * (work[0] / work[1]), V
