"""Leave-one-out errors for one λ in three words, where a decomposition in float64 cannot be trusted with them."""

from typing import Any

import numpy as np
from scipy import linalg

from numeric.routines.primitives.arrays import Array
from numeric.routines.unrounded import rounded, unrounded

UNRESOLVED = "X is too close to singular for the leave-one-out errors at so small a λ; raise λ, or centre the data"


def orthonormalised(A: Array, penalty: float) -> tuple[Any, Any]:
    """Q and T, where Q = [A; √λ·I]·T has orthonormal columns. Each QR in float64 takes 16 digits off the condition."""
    identity = np.eye(A.shape[1])
    Q, T = np.concatenate([unrounded(A), np.sqrt(unrounded(penalty)) * identity]), unrounded(identity)
    lengths = np.linalg.norm(rounded(Q), axis=0)
    for _ in range(4):
        R = linalg.qr(rounded(Q), mode="r")[0][: len(identity)]
        if np.abs(np.abs(R) - identity).max() < 2.0**-44:
            F = Q.T @ Q - identity
            step = identity - F / 2 + rounded(F) @ rounded(F) * (3 / 8)  # The series of (I + F)^-½.
            if np.abs(lengths[:, None] * rounded(T)).max() < 2.0**100:
                return Q @ step, T @ step
            break
        np.fill_diagonal(R, np.where(R.diagonal(), R.diagonal(), 2.0**-53 * np.linalg.norm(R, axis=0)))
        if not R.diagonal().all():
            break
        step = linalg.solve_triangular(R, identity)
        Q, T = Q @ step, T @ step
    raise ValueError(UNRESOLVED)


def precise_left_out(X: Array, y: Array, penalty: float) -> tuple[Array, Array]:
    """Each sample's residual and 1 − h, up to a common factor. The second is 0 where the sample stands alone."""
    height, width = X.shape
    if height <= width:  # Both come from (XXᵀ + λI)⁻¹ = TTᵀ.
        T = orthonormalised(X.T, penalty)[1]
        return rounded(T @ (y @ T)), (rounded(T) ** 2).sum(axis=1)
    Q = orthonormalised(X, penalty)[0]
    residual = np.append(y, np.zeros(width)) - Q @ (y @ Q[:height])
    misses, rest = rounded(residual)[:height].copy(), 1 - (rounded(Q)[:height] ** 2).sum(axis=1)
    # Where h is near 1 that cancels. With q the part of eᵢ outside the columns, 1 − h = ‖q‖² and rᵢ = qᵀr do not.
    if (heavy := np.flatnonzero(rest < 1 / 8)).size:
        q = np.equal.outer(np.arange(height + width), heavy) - Q @ Q[heavy].T
        misses[heavy], rest[heavy] = rounded(residual @ q), (rounded(q) ** 2).sum(axis=0)
    return misses, rest * (rest > 2.0**-160)
