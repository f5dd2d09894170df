"""A small problem in fractions, for when float64 leaves a doubt. Its minimum and its verdicts are then exact."""

import random
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.blocks import Block
from numeric.routines.checks import ConvergenceError
from numeric.routines.primitives.arrays import OUT_OF_RANGE, Array, dense
from numeric.routines.ramps.face import UNCONFIRMED
from numeric.routines.ramps.lemke import Complementary, Limits, complementary_within
from numeric.routines.ramps.pivots import UNBOUNDED
from numeric.routines.ramps.statement import RampProblem
from numeric.routines.ramps.verdicts import infeasibility
from numeric.routines.refinement.stacked_problem import UnboundedError
from numeric.routines.unrounded import FAINTEST, words_of


def meant_fraction(*words: float) -> Fraction | None:
    """None if it is infinite. Three full words are a rounded number, and will do only if it is a short quotient."""
    if np.isinf(words[0]):
        return None
    if not np.isfinite(words).all() or (len(words) > 1 and 0 < abs(words[0]) < FAINTEST):
        raise ConvergenceError(UNCONFIRMED)
    total = sum(map(Fraction, words[1:]), Fraction(words[0]))
    if len(words) < 3 or not words[2]:
        return total
    unit = Fraction(2) ** int(np.frexp(words[0])[1])
    short = unit * (total / unit).limit_denominator(2**64)
    if abs(short - total) > unit / 2**150:
        raise ConvergenceError(UNCONFIRMED)
    return short


def meant_fractions(words: list[Any]) -> Any:
    return np.frompyfunc(meant_fraction, len(words), 1)(*(np.asarray(dense(word), float) for word in words))


def is_exactly_semidefinite(square: Any) -> bool:
    while len(square):
        pivot, column = square[0, 0], square[1:, 0]
        if pivot < 0 or (pivot == 0 and column.any()):
            return False
        square = square[1:, 1:] - np.outer(column, column / (pivot or 1))
    return True


def weighted_columns(block: Block, matrix: Any) -> Any:
    """scale·WF. A W that is semidefinite only to within rounding gives no convex problem in fractions."""
    scale = meant_fractions(words_of(block.scale))
    if block.covariance is not None and np.ndim(block.covariance) > 1:
        raise ConvergenceError(UNCONFIRMED)
    if block.covariance is not None:
        return scale * (matrix.T / meant_fractions(words_of(block.covariance))).T
    weight: Any = 1 if block.weight is None else meant_fractions(words_of(block.weight))
    if np.ndim(weight) < 2:
        return scale * (matrix.T * weight).T
    if not is_exactly_semidefinite(weight := (weight + weight.T) / 2):
        raise ConvergenceError(UNCONFIRMED)
    return scale * (weight @ matrix)


class RationalProblem(NamedTuple):
    """The form of `Piecewise`."""

    curvature: Any
    pull: Any
    rows: Any
    target: Any
    softness: Any
    limits: Limits

    def solution(self) -> Complementary:
        """z, and then u."""
        square = np.block([[self.curvature, self.rows.T], [-self.rows, np.diag(self.softness)]])
        free: Limits = [(None, None)] * len(self.pull)
        return complementary_within(square, np.concatenate([-self.pull, self.target]), free + self.limits)

    def constraints(self, is_below: Any, is_above: Any) -> "RationalProblem":
        """As in `as_constraints`."""
        kept = np.flatnonzero(is_below | is_above)
        limits = [(None if is_below[k] else 0, None if is_above[k] else 0) for k in kept]
        return self._replace(
            rows=self.rows[kept], target=self.target[kept], softness=0 * self.target[kept], limits=limits
        )

    def clashing_rows(self) -> Any:
        """Those with a weight in Farkas's combination, if there is one."""
        ends = np.array([[end is None for end in ends] for ends in self.limits], bool).reshape(-1, 2).T
        is_below, is_above = ends & (self.softness == 0)
        found = (
            self.constraints(is_below, is_above)._replace(curvature=0 * self.curvature, pull=0 * self.pull).solution()
        )
        return np.flatnonzero(is_below | is_above)[(found.x[len(self.pull) :] != 0) & found.is_ray]

    def is_only_solution(self, z: Any, u: Any) -> bool:
        """The moves that keep u and Hz form a cone. Unless it is 0, a random reward or its opposite has no end."""
        is_tight, draw = self.rows @ z - self.target == self.softness * u, random.Random(0)
        is_below, is_above = (
            is_tight & np.array([ends[side] != each for ends, each in zip(self.limits, u, strict=True)], bool)
            for side in (0, 1)
        )
        cone = self._replace(target=0 * self.target).constraints(is_below, is_above)
        reward = np.array([draw.randrange(2**60) for _ in z], object)
        return not any(cone._replace(pull=sign * reward).solution().is_ray for sign in (1, -1))


def rational_problem(statement: RampProblem) -> RationalProblem:
    damping, pull, target, lower, upper, softness = (
        meant_fractions(words_of(values)) for values in (*statement[1:3], *statement[4:8])
    )
    curvature, rows = np.diag(damping), statement.rows
    for block in statement.blocks:
        weighted = weighted_columns(block, matrix := meant_fractions(words_of(block.matrix)))
        curvature = curvature + weighted.T @ matrix
        pull = pull if block.target is None else pull + weighted.T @ meant_fractions(words_of(block.target))
    table = np.vstack([meant_fractions(rows.words), meant_fractions([np.eye(rows.width)[rows.picks]])])
    return RationalProblem(curvature, pull, table, target, softness, list(zip(lower, upper, strict=True)))


def exact_order(statement: RampProblem) -> float:
    """A size by which to judge the cost: the unknowns and rows, or the squared rows that cost as much."""
    width = statement.rows.width
    return width + statement.rows.height + sum(block.matrix.shape[0] for block in statement.blocks) * width / 30


def rational_minimum(statement: RampProblem) -> tuple[Array, bool]:
    """A minimiser, and whether it is the only one. A ConvergenceError says that fractions cannot decide either."""
    problem = rational_problem(statement)
    if (found := problem.solution()).is_ray:
        if (rows := problem.clashing_rows()).size:
            raise infeasibility(statement.meanings, rows, "")
        raise UnboundedError(UNBOUNDED)
    z, u = np.split(found.x, [statement.rows.width])
    if any(entry and not np.finfo(float).tiny.item() <= abs(entry) <= np.finfo(float).max.item() for entry in z):
        raise ValueError(OUT_OF_RANGE)
    return z.astype(float), problem.is_only_solution(z, u)
