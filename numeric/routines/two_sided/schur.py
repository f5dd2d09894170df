"""A residual F₁ZG₁ᵀ + F₂ZG₂ᵀ with square matrices. No basis makes it diagonal, but Schur's make it triangular."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from numeric.routines.factorisations.conjugate_gradients import StalledError
from numeric.routines.primitives.arrays import EPSILON, Array
from numeric.routines.two_sided.iteration import Operator
from numeric.routines.two_sided.sandwiched import FlankPair


def is_square_sum(pairs: Sequence[FlankPair]) -> bool:
    is_square = (flank.matrix.shape[0] == flank.order for pair in pairs for flank in (pair.left, pair.right))
    return len(pairs) == 2 and all(is_square) and not any(pair.turned for pair in pairs)


def schur_inverse(pairs: Sequence[FlankPair], V: Array, U: Array) -> Operator:
    """(SᵀS)⁻¹, where SZ is the residual at X = VZUᵀ. That is F₂(MZ + ZNᵀ)G₁ᵀ, with M = F₂⁻¹F₁ and N = G₁⁻¹G₂."""
    first, second = ((pair.left.matrix @ V, pair.right.matrix @ U) for pair in pairs)
    orders = [(first, second), (second, first)]
    conditions = [np.linalg.cond(one[1]) * np.linalg.cond(other[0]) for one, other in orders]
    if not min(conditions) < 1 / EPSILON:
        raise StalledError
    (F1, G1), (F2, G2) = orders[int(np.argmin(conditions))]
    (M, P), (N, Q) = linalg.schur(np.linalg.solve(F2, F1)), linalg.schur(np.linalg.solve(G1, G2))
    left, right = np.linalg.solve(F2.T, P), np.linalg.solve(G1.T, Q)

    def triangular(target: Array, transposes: str) -> Array:
        solution, scale, _ = lapack.dtrsyl(M, N, target, *transposes)
        return solution / scale

    def inverse(r: Array) -> Array:
        half = left @ triangular(P.T @ r @ Q, "TN") @ right.T
        return P @ triangular(left.T @ half @ right, "NT") @ Q.T

    return inverse
