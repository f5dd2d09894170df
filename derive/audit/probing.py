"""Judging an optimum of hundreds of unknowns, where reading the whole quadratic would take minutes.

The problem is solved exactly on a few flat slices through the answer. An optimum is the best point of each.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpq, fmpq_mat

from derive.audit.case import Array, Data
from derive.audit.objective import Objective
from derive.audit.quadratic import Quadratic, Vector
from derive.audit.truth import Truth, flat
from numeric.reference.rational import NoSolution, exact, rounded

MOST_READ = 12  # With more unknowns than this, a large case is probed.
DIRECTIONS, MOST_CONSTRAINTS = 3, 4
SENSITIVITY = 30.0  # ample for the well-conditioned data of large cases


@dataclass(frozen=True, kw_only=True)
class Probed(Truth):
    objective: Objective
    data: Data

    @staticmethod
    def of(objective: Objective, data: Data, shapes: Sequence[tuple[int, ...]]) -> "Probed":
        if _constraints(objective, data) > MOST_CONSTRAINTS:
            raise NoSolution("so many constraints leave no small slice")
        return Probed([], shapes, np.ones((1, 0)), 1.0, SENSITIVITY / 3, objective=objective, data=data)

    def errors(self, answer: Sequence[Array]) -> Array:
        parts = list(zip(self.objective.unknowns, answer, strict=True))
        z = flat([np.zeros(0), *(part for unknown, part in parts if unknown != self.objective.scale)])
        errors = [float(np.abs(steps).max() / (np.abs(z).max() or 1)) for steps in self._steps(z)]
        for scale in (float(part) for unknown, part in parts if unknown == self.objective.scale):
            best = float(self.objective.best_scale(self.data, exact(z).entries()))
            errors.append(abs(scale - best) / (best or 1))
        return np.array([max(errors)])

    def _steps(self, z: Array) -> Iterator[Array]:
        """To the best point of each slice. A 1-norm has its kinks on the axes, so there each axis is a slice."""
        objective, at = self.objective, self.objective.evaluator(self.data)

        def best(origin: Array, basis: Array) -> Array:
            start, directions = exact(origin), exact(basis)

            def point(t: Vector) -> list[fmpq]:
                return (start + directions * fmpq_mat(len(t), 1, t)).entries()

            model = Quadratic.read(
                basis.shape[1],
                lambda t: at([objective.algebraic], point(t))[0],
                lambda t: at(objective.residuals, point(t)),
                objective.is_kinked,
            )
            return basis @ rounded(model.minimiser)[:, 0]

        if objective.is_kinked:
            yield from (best(z - z * axis, axis[:, None]) - z * axis for axis in np.eye(len(z)))
        else:
            count = DIRECTIONS + _constraints(objective, self.data)
            # A random slice holds count/len(z) of an error's square, on average.
            yield best(z, np.random.default_rng(0).choice([-1.0, 1.0], (len(z), count))) * np.sqrt(len(z) / count)

    def parts(self) -> list[Array]:
        return []


def _constraints(objective: Objective, data: Data) -> int:
    return len(objective.evaluator(data)(objective.residuals, [0] * objective.count(data.sizes)))
