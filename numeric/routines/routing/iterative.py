"""Large, well-conditioned problems, where conjugate gradients propose the steps and spare the exact Gram matrix.

Dense data are preconditioned by a Gram matrix in float32, which costs half, and sparse data by the diagonal.
"""

import logging
from functools import partial
from typing import Any

import numpy as np

from numeric.routines.cost_terms.cost_term import FEW_UNKNOWNS, CostTerm
from numeric.routines.cost_terms.sparse_term import IdentityTerm, SparseTerm
from numeric.routines.factorisations.cholesky import dense_cholesky
from numeric.routines.factorisations.conjugate_gradients import (
    Preconditioner,
    StalledError,
    conjugate_gradients,
    polished,
)
from numeric.routines.factorisations.factor import Factor
from numeric.routines.factorisations.sparse_cholesky import probed_factor
from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import power_above
from numeric.routines.refinement.stacked_problem import Problem, Solution
from numeric.routines.routing.factored import solve_by_factor
from numeric.routines.routing.survey import column_sizes, eigenvalue_floor, needs_no_rescaling, summed_moments

SINGLE_EPSILON = 2.0**-23
FIRST_GUESS = 2.0**-30  # The share of the first guess that may be wrong. One precise pass then finds the rest.
WORST_SINGLE_RATE = 2.0**-5
MOST_SIDES = 4  # More right-hand sides repay a factorisation.


def solve_iteratively(problem: Problem) -> Solution | None:
    """None where a factorisation is quicker, or is needed to decide the rank."""
    terms, (width, sides) = problem.terms, problem.shape
    if width < 80 or sides > MOST_SIDES or problem.constraint or not problem.can_iterate:
        return None
    data = [term for term in terms if not isinstance(term, IdentityTerm)]
    is_scattered = width > FEW_UNKNOWNS and bool(data) and all(isinstance(term, SparseTerm) for term in data)
    if not (has_wide_band(data) if is_scattered else suits_single_precision(data, sides)):
        return None
    rough = (t.rough_moments() if is_scattered or t is data[0] else t.moments() for t in terms)
    moments = summed_moments(problem, rough)
    if not needs_no_rescaling(problem, moments, sizes := column_sizes(problem, moments.gram)):
        return None
    units = 1 / power_above(sizes)[:, None]

    try:
        if is_scattered:
            factor = diagonal_iteration(problem, units, np.square(units * sizes[:, None]))
        else:
            factor = single_precision_iteration(problem, units, moments.gram, data[0])
        solution = solve_by_factor(problem, factor, moments)
    except StalledError:
        return None
    reason = "the data are sparse" if is_scattered else "a Gram matrix in float32 is near enough"
    logging.getLogger("numeric").debug(f"conjugate gradients: {reason}")
    return solution


def has_wide_band(terms: list[Any]) -> bool:
    """A narrow band is quicker to factor."""
    return any(term.band > 8 * term.lengths[0] for term in terms)


def single_rounding(term: CostTerm) -> float:
    """How far float32 may move the scaled Gram matrix. Only the sums within a chunk are in float32."""
    return SINGLE_EPSILON * (term.rough_bulk**0.5 + term.width**0.5)


def suits_single_precision(terms: list[CostTerm], sides: int) -> bool:
    """Whether the first term's Gram matrix is most of the work, and a sample of it is well conditioned."""
    if not terms or (term := terms[0]).is_sparse:
        return False
    if term.width < 80 * sides**2 or term.height < max(8 * term.width, 2e8 / term.width**2):
        return False
    count = min(term.width, 128)
    sample = term.matrix[:: term.height // (4 * count)][:, -count:]
    gram = sample.T @ sample
    factor = dense_cholesky(gram, 1 / power_above(np.sqrt(gram.diagonal()))[:, None], single_rounding(term))
    return factor is not None and factor.rate < WORST_SINGLE_RATE


def single_precision_iteration(problem: Problem, units: Array, gram: Array, term: CostTerm) -> Factor:
    rough = dense_cholesky(gram, units, single_rounding(term))
    if rough is None or not rough.rate < WORST_SINGLE_RATE or not term.norms.min() > 2.0**-40:
        raise StalledError
    factor: Any = polished(rough, partial(problem.curvature, units), problem.rounding)

    def solve(b: Array) -> Array:
        return factor.iterate(b, FIRST_GUESS * np.linalg.norm(rough.solve(b), axis=0))

    return factor._replace(solve=solve)


def diagonal_iteration(problem: Problem, units: Array, diagonal: Array) -> Factor:
    """If G is singular, the iteration stalls on the random vector that probes its inverse."""

    def iterate(reach: float, b: Array, allowed: Array) -> Array:
        near = Preconditioner(lambda residual: residual / diagonal, reach)
        return conjugate_gradients(partial(problem.curvature, units), near, b, allowed)

    def solve(b: Array) -> Array:
        return iterate(1.0, b, FIRST_GUESS * np.linalg.norm(b, axis=0))

    factor = probed_factor(solve, units, problem.rounding, eigenvalue_floor(problem, units))
    if not factor.rate < 2.0**-16:
        raise StalledError
    # The error is G⁻¹r − M⁻¹r, and the diagonal M lies between ¼ and 1.
    rate = problem.rounding * factor.inverse_norm**0.5
    return factor._replace(rate=rate, iterate=partial(iterate, 2 * factor.inverse_norm + 4))
