"""Linear equalities in a Newton step: their multipliers, and their Schur complement."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg

from numeric.routines.factorisations.cholesky import dense_cholesky
from numeric.routines.factorisations.conjugate_gradients import StalledError
from numeric.routines.primitives.arrays import EPSILON, Array, dense, row_maxima, scaled_rows
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up, negated, power_above
from numeric.routines.primitives.precise_products import words_product
from numeric.routines.smooth.objective import SmoothObjective
from numeric.routines.smooth.spanning import combined_rows, for_each_side
from numeric.routines.unrounded import Unrounded, rounded, words_of, wordwise

MOST_BORDER = 3e7  # Entries of the constraints, as a dense matrix.
MOST_TURNS, MOST_TURNED = 4, 1e5  # Turning the constraints makes them dense, in three words.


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
        self.carried: Words = []  # Aᵀν, from before the last turn.

    def offset(self, bits: float) -> Words:
        """Aᵀν."""
        if not bits:
            return [(self.rows.T @ self.multipliers[0]).reshape(self.shape), *self.carried]
        words = words_product(words_of(self.whole.T), self.multipliers)
        return [word.reshape(self.shape) for word in words] + self.carried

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
        may_turn = not self.stiffness.any() and np.prod(self.rows.shape) <= MOST_TURNED
        for turns_left in reversed(range(MOST_TURNS * may_turn + 1)):
            images = inverse(dense(self.rows).T.copy()) if diagonal is None else scaled_rows(self.rows.T, diagonal)
            schur = dense(self.rows @ images)
            units = 1 / power_above(np.sqrt(schur.diagonal()))[:, None]
            if (factor := dense_cholesky(schur, units, EPSILON)) and factor.rate < 2.0**-8:
                self.factor = factor
                return
            if not (turns_left and np.isfinite(scaled := units * schur * units.T).all()):
                break
            self.turn(units, np.linalg.eigh(scaled)[1].T)
        raise StalledError

    def turn(self, units: Array, rotation: Array) -> None:
        """Go on with combinations of the equalities, which M⁻¹ tells apart.

        As given they may look alike to it: for timestamps, or where all but a few unknowns lie close to an edge.
        """
        self.carried, self.multipliers = add_up(self.offset(MOST_BITS)), [np.zeros_like(self.target[0])]
        sides = (wordwise(lambda word: units * dense(word), side) for side in (self.whole, Unrounded(self.target)))
        self.whole, target = (combined_rows(rotation, side) for side in sides)
        self.rows, self.target = rounded(self.whole), words_of(target)

    def solve(self, b: Array, shortfall: Any = 0.0) -> tuple[Array, Array]:
        """The x and ν with Mx + Aᵀν = b and Ax = shortfall."""
        units, x = self.factor.units, self.inverse(b)
        shift = units * self.factor.solve(units * (self.rows @ x - shortfall))
        return self.inverse(b - self.rows.T @ shift), shift + self.stiffness * shortfall
