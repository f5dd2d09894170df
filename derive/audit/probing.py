"""Judging an optimum of hundreds of unknowns, where reading the whole quadratic would take minutes.

The problem is solved exactly on a few flat slices through the answer. An optimum is the best point of each.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpq, fmpq_mat

from derive.audit.case import Array, Data, Sizes
from derive.audit.exact_answer import ExactAnswer, flat
from derive.audit.objective import Objective
from derive.audit.quadratic import ABSURD, ExactQuadratic
from derive.exact.evaluating.objective import Vector
from numeric.reference.rational import exact, rounded

MOST_READ = 12  # With more unknowns than this, a large case is probed.
DIRECTIONS = 3  # of a slice, beside one for each constraint
SENSITIVITY = 30.0  # ample for the well-conditioned data of large cases
# From an answer to what it claims: points, each with the data at which it is optimal.
Claims = Callable[[Sequence[Array]], list[tuple[Data, Sequence[Array]]]]


@dataclass(frozen=True, kw_only=True)
class Probed(ExactAnswer):
    objective: Objective
    claims: Claims

    @staticmethod
    def of(objective: Objective, shapes: Sequence[tuple[int | None, ...]], claims: Claims) -> "Probed":
        return Probed([], shapes, np.ones((1, 0)), 1.0, SENSITIVITY / 3, objective=objective, claims=claims)

    def errors(self, answer: Sequence[Array]) -> Array:
        errors = [_error(self.objective, data, point) for data, point in self.claims(answer)]
        return np.array([max(errors, default=np.inf)])

    def parts(self) -> list[Array]:
        return []


def probing_work(objective: Objective, sizes: Sizes) -> int:
    """For one point."""
    width = DIRECTIONS + objective.constraints(sizes)
    return objective.work(sizes, 5 * objective.count(sizes) if objective.is_kinked else (width + 2) ** 2)


def _error(objective: Objective, data: Data, point: Sequence[Array]) -> float:
    parts = list(zip(objective.unknowns, point, strict=True))
    z = flat([part for unknown, part in parts if unknown != objective.scale])
    if np.abs(z).max() > ABSURD:
        return np.inf
    errors = [float(np.abs(step).max() / (np.abs(z).max() or 1)) for step in _steps(objective, data, z)]
    for scale in (float(part) for unknown, part in parts if unknown == objective.scale):
        best = float(objective.best_scale(data, exact(z).entries()))
        errors.append(abs(scale - best) / (best or 1))
    return max(errors)


def _steps(objective: Objective, data: Data, z: Array) -> Iterator[Array]:
    """To the best point of each slice. A 1-norm has its kinks on the axes, so there each axis is a slice."""
    at = objective.evaluator(data)

    def best(origin: Array, basis: Array) -> Array:
        start, directions = exact(origin), exact(basis)

        def point(t: Vector) -> list[fmpq]:
            return (start + directions * fmpq_mat(len(t), 1, t)).entries()

        model = ExactQuadratic.read(
            basis.shape[1],
            lambda t: at([objective.algebraic], point(t))[0],
            lambda t: at(objective.residuals, point(t)),
            objective.is_kinked,
        )
        return basis @ rounded(model.minimiser)[:, 0]

    if objective.is_kinked:
        yield from (best(z - z * axis, axis[:, None]) - z * axis for axis in np.eye(len(z)))
    else:
        count = DIRECTIONS + objective.constraints(data.sizes)
        # A random slice holds count/len(z) of an error's square, on average.
        yield best(z, np.random.default_rng(0).choice([-1.0, 1.0], (len(z), count))) * np.sqrt(len(z) / count)
