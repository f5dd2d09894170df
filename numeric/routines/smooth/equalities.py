"""Linear equalities in a Newton step: their multipliers, and their Schur complement."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg

from numeric.routines.factorisations.cholesky import dense_cholesky
from numeric.routines.factorisations.conjugate_gradients import StalledError
from numeric.routines.primitives.arrays import EPSILON, Array, dense, row_maxima, scaled_rows
from numeric.routines.primitives.multiword import Words, add_up, negated, power_above
from numeric.routines.primitives.precise_products import words_product
from numeric.routines.smooth.objective import SmoothObjective
from numeric.routines.smooth.spanning import for_each_side
from numeric.routines.unrounded import rounded, words_of

MOST_BORDER = 3e7  # Entries of the constraints, as a dense matrix.


def independent_rows(matrix: Any) -> Any:
    """All but those that depend on the others to within rounding."""
    if matrix.shape[0] * matrix.shape[1] > MOST_BORDER:
        raise StalledError
    scaled = dense(matrix) / power_above(row_maxima(matrix.T)).T
    upper, order = linalg.qr((scaled / power_above(row_maxima(scaled))).T, mode="r", pivoting=True)
    pivots = np.abs(upper.diagonal())
    return np.sort(order[: np.count_nonzero(pivots > 4 * EPSILON * len(pivots) * pivots[0])])


class Equalities:
    """Az = c, for the entries of z row by row. The starting point has shown that they can be met."""

    def __init__(self, objective: SmoothObjective) -> None:
        term: Any = objective.constraint
        if not (kept := independent_rows(term.matrix)).size:
            raise StalledError
        self.shape, self.whole = objective.shape, for_each_side(term.whole_matrix[kept], objective.identity)
        self.target = [word[kept].reshape(-1, 1) for word in words_of(term.whole_target)]
        self.rows, self.multipliers = rounded(self.whole), [np.zeros_like(self.target[0])]
        self.stiffness = np.zeros_like(self.target[0])

    def offset(self, bits: float) -> Words:
        """Aᵀν."""
        if not bits:
            return [(self.rows.T @ self.multipliers[0]).reshape(self.shape)]
        return [word.reshape(self.shape) for word in words_product(words_of(self.whole.T), self.multipliers)]

    def shortfall(self, point: Words, bits: float) -> Array:
        """c − Az."""
        flat = [word.reshape(-1, 1) for word in point]
        reached = words_product(words_of(self.whole), flat) if bits else [self.rows @ flat[0]]
        return add_up([*self.target, *negated(reached)])[0]

    def stiffeners(self, diagonal: Array, scales: Array, free: Any) -> Array:
        """The rows, made about as heavy as the Hessian. Adding their squares changes no step, and makes M definite."""
        rows, is_curved = (dense(self.rows) * scales.T)[:, free], diagonal > 0
        reach = np.abs(rows[:, is_curved] / np.sqrt(diagonal[is_curved])).max(axis=1, initial=0)
        factors = 1 / power_above(reach)[:, None]
        self.stiffness = factors**2
        return factors * rows

    def border(self, inverse: Callable[[Array], Array], diagonal: Array | None) -> None:
        """Factor AM⁻¹Aᵀ, given M⁻¹ as a function and, if M is diagonal, as a column."""
        self.inverse = inverse
        self.images = inverse(dense(self.rows).T.copy()) if diagonal is None else scaled_rows(self.rows.T, diagonal)
        schur = dense(self.rows @ self.images)
        factor = dense_cholesky(schur, 1 / power_above(np.sqrt(schur.diagonal()))[:, None], EPSILON)
        if not (factor and factor.rate < 2.0**-8):
            raise StalledError
        self.factor = factor

    def solve(self, b: Array, shortfall: Any = 0.0) -> tuple[Array, Array]:
        """The x and ν with Mx + Aᵀν = b and Ax = shortfall."""
        units, x = self.factor.units, self.inverse(b)
        shift = units * self.factor.solve(units * (self.rows @ x - shortfall))
        return self.inverse(b - self.rows.T @ shift), shift + self.stiffness * shortfall
