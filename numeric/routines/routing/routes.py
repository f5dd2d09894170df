"""The choice of factorisation."""

import logging

import numpy as np
from scipy import sparse

from numeric.routines.cost_terms.cost_term import FEW_UNKNOWNS, CostTerm
from numeric.routines.deficient.staircase import solve_by_staircase
from numeric.routines.deficient.subspace import stacked_qr
from numeric.routines.factorisations.banded import banded_cholesky, bandwidth
from numeric.routines.factorisations.cholesky import dense_cholesky
from numeric.routines.factorisations.factor import Factor
from numeric.routines.factorisations.sparse_cholesky import sparse_cholesky
from numeric.routines.large_sparse.ill_conditioned import solve_large_sparse
from numeric.routines.primitives.arrays import Array, Matrix, dense, row_maxima
from numeric.routines.primitives.multiword import power_above
from numeric.routines.refinement.refine import TINY
from numeric.routines.refinement.rescale import Rescaled
from numeric.routines.refinement.stacked_problem import Problem, Solution, TooLargeError
from numeric.routines.routing.bordered import solve_bordered
from numeric.routines.routing.factored import solve_by_factor
from numeric.routines.routing.iterative import solve_iteratively
from numeric.routines.routing.survey import as_it_is, eigenvalue_floor, is_large_and_sparse, survey, total_moments

MOST_DENSE_UNKNOWNS = 5000  # Up to here a dense triangle is a last resort.


def has_outlying_row(term: CostTerm) -> bool:
    """Whether a row dwarfs most of the rest of two columns. Only the dense staircase can tell those apart."""
    entries = abs(sparse.coo_array(term.matrix[:]))
    shares = entries.data / np.maximum(row_maxima(entries.T)[entries.col, 0], TINY)
    faint, filled = (
        np.bincount(entries.col, marks, term.width) for marks in ((shares > 0) & (shares < 2.0**-40), shares > 0)
    )
    return bool(np.bincount(entries.row, (shares > 2.0**-20) & (2 * faint >= filled)[entries.col]).max(initial=0) > 1)


def choose_factor(problem: Problem, gram: Matrix, units: Array) -> tuple[Factor | None, str]:
    """The cheapest factorisation that refinement can finish from, and why. None leaves it to a last resort."""
    width, rounding = problem.shape[0], problem.rounding
    if problem.constraint is not None:
        return None, "there are constraints"
    if gram is None:
        return None, "the Gram matrix would fill in"
    if sparse.issparse(gram) and (band := bandwidth(gram) + 1) * width <= min(8 * gram.nnz, width**2 / 2):
        factor = banded_cholesky(gram, band, units, problem.rounding_within(band), eigenvalue_floor(problem, units))
        reason = "banded Cholesky: the band is narrow"
    elif sparse.issparse(gram) and width > FEW_UNKNOWNS and gram.nnz < width**2 / 100:
        factor = sparse_cholesky(gram, units, rounding, eigenvalue_floor(problem, units))
        reason = "sparse Cholesky: the Gram matrix is sparse"
    else:
        factor, reason = dense_cholesky(dense(gram), units, rounding), "Cholesky: the data are well conditioned"
    if factor is not None and factor.rate * max(term.gram_blur for term in problem.terms) < 2.0**-5:
        return factor, reason
    if is_large_and_sparse(problem):
        return None, "the Gram matrix is too ill-conditioned, and a dense triangle too large"
    factor = stacked_qr(problem.terms, units, rounding * max(term.blur for term in problem.terms))
    if factor.rate < 1:
        return factor, "QR: the Gram matrix is too ill-conditioned"
    return None, "the data are singular to working precision"


def minimise(problem: Problem, may_border: bool = True) -> tuple[Solution, Rescaled]:
    """Solve the problem, in the units of the rescaled one that comes back with the solution."""
    if solution := solve_iteratively(problem):
        return solution, as_it_is(problem)
    moments = total_moments(problem)
    if may_border and (solution := solve_bordered(problem, moments)):
        return solution, as_it_is(problem)
    rescaled, moments, sizes = survey(problem, moments)
    problem, units, log = rescaled.problem, 1 / power_above(sizes)[:, None], logging.getLogger("numeric").debug
    factor, reason = choose_factor(problem, moments.gram, units)
    if factor is not None:
        log(reason)
        return solve_by_factor(problem, factor, moments), rescaled
    if is_large_and_sparse(problem):
        log(f"saddle point: {reason}")
        is_even = not any(map(has_outlying_row, problem.terms))
        if is_even and (solution := solve_large_sparse(problem, units, rescaled.columns, moments.gram is not None)):
            return solution, rescaled
        if len(units) > MOST_DENSE_UNKNOWNS:
            raise TooLargeError(
                f"this sparse problem is too ill-conditioned to solve in float64 with {len(units)} unknowns; "
                "add damping, or bring its weights and units closer together"
            )
    log(f"staircase: {reason}")
    return solve_by_staircase(problem, units, rescaled.columns), rescaled
