"""Well-conditioned problems with constraints Cw = d, solved together with their multipliers μ.

Gw + Cᵀμ = c and Cw = d. The Cholesky factors of G and of S = CG⁻¹Cᵀ propose the steps.
"""

import logging

import numpy as np

from numeric.routines.cost_terms.cost_term import CostTerm, Moments
from numeric.routines.factorisations.cholesky import dense_cholesky
from numeric.routines.factorisations.factor import Factor
from numeric.routines.primitives.arrays import Array, column_dots, column_squares, dense
from numeric.routines.primitives.multiword import Words, add_up, negated, power_above, word_count
from numeric.routines.refinement.refine import Goal, refine, total_descent
from numeric.routines.refinement.rescale import in_safe_range
from numeric.routines.refinement.stacked_problem import Problem, Solution, whole_views
from numeric.routines.routing.survey import column_sizes, is_large_and_sparse

WORST_BORDERED_RATE = 2.0**-16


class Lagrangian:
    """The terms and the constraint as one term in w and μ, one above the other."""

    separable = True

    def __init__(self, terms: list[CostTerm], constraint: CostTerm) -> None:
        self.terms, self.constraint = terms, constraint
        self.height, self.transposed = sum(term.height for term in terms), any(term.transposed for term in terms)

    def descent(self, x: Words, bits: float) -> tuple[Words, Array]:
        width, count = self.constraint.width, word_count(bits)
        w, multipliers = [word[:width] for word in x], [word[width:] for word in x]
        pieces, value = total_descent(self.terms, [], w, bits)
        top = add_up([*pieces, *negated(self.constraint.times(multipliers, bits, transpose=True))], count)
        bottom = self.constraint.unrounded_residual(w, bits)
        both = [np.pad(word, ((0, len(multipliers[0])), (0, 0))) for word in top]
        return both + [np.pad(word, ((width, 0), (0, 0))) for word in bottom], value


class SaddleGoal(Goal):
    """At a saddle point nothing falls, so a step is measured by its length."""

    def fall(self, step: Array, descent: Array) -> Array:
        return column_squares(step)

    def aim(self, point: Array, residual: Array) -> float:
        """Rounding in Cw and Cᵀμ acts as that of a residual as long as the point."""
        return super().aim(point, residual + np.sqrt(column_squares(point / self.factor.units)))


def bordered_factor(gram: Array, border: Array, units: Array, rounding: float) -> Factor | None:
    if (inner := dense_cholesky(gram, units, rounding)) is None:
        return None
    moves = inner.solve(normals := units * border.T)
    schur = normals.T @ moves
    if not in_safe_range(lengths := np.sqrt(schur.diagonal())):
        return None
    if (outer := dense_cholesky(schur, 1 / power_above(lengths)[:, None], rounding)) is None:
        return None
    moves, normals = moves * outer.units.T, normals * outer.units.T

    def solve(b: Array) -> Array:
        free = inner.solve(b[: len(units)])
        multipliers = outer.solve(normals.T @ free - b[len(units) :])
        return np.vstack([free - moves @ multipliers, multipliers])

    inverse_norm = max(inner.inverse_norm, outer.inverse_norm)
    return Factor(solve, np.vstack([units, outer.units]), inverse_norm, inner.rate * outer.inverse_norm)


def solve_bordered(problem: Problem, moments: Moments) -> Solution | None:
    """None leaves it to the staircase, which decides ranks and copes with any range."""
    constraint, (width, sides) = problem.constraint, problem.shape
    if constraint is None or constraint.height >= width or problem.wants_minimum or is_large_and_sparse(problem):
        return None
    if not all(term.resident and term.separable for term in problem.terms):
        return None
    if not in_safe_range(sizes := column_sizes(problem, moments.gram)):
        return None
    units = 1 / power_above(sizes)[:, None]
    factor = bordered_factor(dense(moments.gram), dense(constraint.matrix[:]), units, problem.rounding)
    if factor is None or not factor.rate < WORST_BORDERED_RATE:
        return None
    demands = np.zeros((constraint.height, sides)) if constraint.target is None else constraint.target
    scaled = factor.solve(factor.units * np.vstack([moments.pull, demands]))
    start = factor.units * scaled
    # A coefficient far below the rest may be set by the constraint alone, and the staircase gives it its own digits.
    faintest = np.abs(scaled[:width]).min(axis=0)
    if not (in_safe_range(largest := np.abs(scaled).max(axis=0)) and (faintest > 2.0**-30 * largest).all()):
        return None
    logging.getLogger("numeric").debug("bordered Cholesky: the data and the constraints are well conditioned")
    w, terms = start[:width], [Lagrangian(problem.terms, constraint)]
    value = moments.value + column_dots(w, moments.gram @ w - 2 * (moments.pull - sum(problem.tilt[:1])))
    tilt = [np.vstack([word, np.zeros_like(demands)]) for word in problem.tilt]
    x, _ = refine(terms, tilt, SaddleGoal(terms, factor, wants_minimum=False), start, np.sqrt(np.abs(value)))
    point = [word[:width] for word in x]
    return Solution(point, np.zeros(sides), whole_views(problem, point), multipliers=x[0][width:])
