"""From a factorisation to a solution: a first guess, and its refinement against the moments or the data."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from numeric.routines.cost_terms.cost_term import Moments
from numeric.routines.deficient.many_digits import decimal_work, solve_in_many_digits
from numeric.routines.deficient.staircase import LITTLE_DECIMAL_WORK
from numeric.routines.factorisations.conjugate_gradients import StalledError, polished
from numeric.routines.factorisations.factor import Factor
from numeric.routines.primitives.arrays import EPSILON, Array, column_dots
from numeric.routines.primitives.multiword import MOST_BITS
from numeric.routines.refinement.refine import CHEAP_WORK, TINY, Goal, Refined, refine
from numeric.routines.refinement.rescale import in_safe_range
from numeric.routines.refinement.stacked_problem import Problem, Solution, whole_views


def solve_by_factor(problem: Problem, factor: Factor, moments: Moments) -> Solution:
    start = factor.units * factor.solve(factor.units * moments.pull)
    residual = np.sqrt(np.abs(moments.value - column_dots(moments.pull, start)))
    point, minimum = refine_each_side(problem, factor, start, residual)
    solution = Solution(point, minimum, whole_views(problem, point))
    # No step shows the rounding of FᵀWr in the last word, which reaches the point through the squared condition number.
    if (share := 2.0 ** -(MOST_BITS + 8) * factor.inverse_norm) < EPSILON or any(t.transposed for t in problem.terms):
        return solution
    in_doubt = (share * residual > np.abs(point[0] / factor.units).max(axis=0) + TINY).any()
    if in_doubt and decimal_work(problem) <= LITTLE_DECIMAL_WORK:
        whole = [np.zeros(problem.shape)], [np.eye(problem.shape[0])]
        return solve_in_many_digits(problem, factor.units, *whole, solution)
    return solution


def refine_each_side(problem: Problem, factor: Factor, start: Array, residual: Array) -> Refined:
    """Against the condensed terms where their rounding leaves every coefficient its digits, else against the data."""
    condensed = [term.condensed for term in problem.terms if term.condensed]
    if not condensed or not all(in_safe_range(term.norms) for term in condensed):
        return refine_against_data(problem, factor, start, residual)
    terms: list[Any] = [term.condensed or term for term in problem.terms]
    goal = Goal(terms, factor, wants_minimum=False)
    goal.aim(start, residual)
    is_easy = EPSILON * factor.inverse_norm * sum(term.noise(start) for term in condensed) <= goal.least_allowed
    if is_easy.all():
        return refine(terms, problem.tilt, goal, start, residual)
    point, minimum = np.empty_like(start), np.empty_like(residual)
    hard = ~is_easy
    words, minimum[hard] = refine_against_data(problem.sides(hard), factor, start[:, hard], residual[hard])
    point[:, hard] = words[0]
    if is_easy.any():
        easy = problem._replace(terms=terms).sides(is_easy)
        words, minimum[is_easy] = refine(easy.terms, easy.tilt, goal, start[:, is_easy], residual[is_easy])
        point[:, is_easy] = words[0]
    return Refined([point], minimum)


def refine_against_data(problem: Problem, factor: Factor, start: Array, residual: Array) -> Refined:
    """On large data, a pass in float64 that polishes a step costs far less than a second precise pass."""

    def refined(steps: Factor) -> Refined:
        goal = Goal(problem.terms, steps, problem.wants_minimum, blur=blur)
        return refine(problem.terms, problem.tilt, goal, start, residual)

    full = [term.weight for term in problem.terms if not term.separable]
    is_mild = not problem.wants_minimum and all(weight.is_mild for weight in full)
    blur = max((weight.condition for weight in full), default=0.0) if is_mild else 0.0
    is_large = sum(term.height for term in problem.terms) * start.size > CHEAP_WORK / 100
    may_fall_short = factor.iterate is None and 2.0**-24 / factor.inverse_norm < factor.rate < 2.0**-16
    if is_large and may_fall_short and problem.can_iterate:
        with suppress(StalledError):
            return refined(polished(factor, partial(problem.curvature, factor.units), problem.rounding))
    return refined(factor)
