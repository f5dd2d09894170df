"""The choice of factorisation."""

import logging

import numpy as np
from scipy import sparse

from numeric.routines.cost_terms.cost_term import FEW_UNKNOWNS, CostTerm, Moments
from numeric.routines.cost_terms.sparse_term import IdentityTerm, SparseTerm
from numeric.routines.deficient.many_digits import decimal_work, solve_in_many_digits
from numeric.routines.deficient.staircase import LITTLE_DECIMAL_WORK, solve_by_staircase
from numeric.routines.deficient.subspace import stacked_qr
from numeric.routines.factorisations.banded import banded_cholesky, bandwidth
from numeric.routines.factorisations.cholesky import dense_cholesky
from numeric.routines.factorisations.factor import Factor
from numeric.routines.factorisations.sparse_cholesky import sparse_cholesky
from numeric.routines.guards import as_matrix
from numeric.routines.large_sparse.ill_conditioned import solve_large_sparse
from numeric.routines.primitives.arrays import Array, Matrix, column_dots, dense, row_maxima
from numeric.routines.primitives.multiword import MOST_BITS, power_above
from numeric.routines.refinement.refine import TINY, Goal, refine
from numeric.routines.refinement.rescale import SAFE_EXPONENT, Rescaled, in_safe_range, rescale
from numeric.routines.refinement.stacked_problem import Problem, Solution, TooLargeError, whole_views

MOST_DENSE_UNKNOWNS = 5000  # Up to here a dense triangle is a last resort.


def is_large_and_sparse(problem: Problem) -> bool:
    """Whether a dense triangle would far outweigh the data."""
    width = problem.shape[0]
    if width <= FEW_UNKNOWNS or not all(term.resident for term in problem.terms):
        return False
    if not any(isinstance(term, SparseTerm) for term in problem.terms):
        return False
    squares = [term.weight.square.size for term in problem.terms if not term.separable]
    entries = [term.matrix.nnz if sparse.issparse(term.matrix) else term.height * width for term in problem.terms]
    return sum(entries + squares) < width**2 / 20


def has_outlying_row(term: CostTerm) -> bool:
    """Whether a row dwarfs most of the rest of two columns. Only the dense staircase can tell those apart."""
    entries = abs(sparse.coo_array(term.matrix[:]))
    shares = entries.data / np.maximum(row_maxima(entries.T)[entries.col, 0], TINY)
    faint, filled = (
        np.bincount(entries.col, marks, term.width) for marks in ((shares > 0) & (shares < 2.0**-40), shares > 0)
    )
    return bool(np.bincount(entries.row, (shares > 2.0**-20) & (2 * faint >= filled)[entries.col]).max(initial=0) > 1)


def total_moments(problem: Problem) -> Moments:
    """The terms' moments, added up. The Gram matrix is None where it would fill in far beyond the data."""
    pull = problem.tilt[0] if problem.tilt else np.zeros(problem.shape)
    width = problem.shape[0]
    if width > 4 * FEW_UNKNOWNS and sum(t.fill for t in problem.terms) > width**2 / 2 and is_large_and_sparse(problem):
        return Moments(None, pull, 0.0)
    grams, pulls, values = zip(*(term.moments() for term in problem.terms), strict=True)
    if full := [gram for gram in grams if gram.ndim == 2 and not sparse.issparse(gram)]:
        total = full[0]
        for gram in grams:
            if gram.ndim == 1:
                total[np.diag_indices(len(gram))] += gram
            elif gram is not total:
                total += dense(gram)
    else:
        # Each is symmetric, so the transpose of a CSC array is the same matrix as a CSR array.
        rowwise = [as_matrix(gram) if gram.ndim == 1 or gram.format == "csr" else gram.T for gram in grams]
        total = sum(rowwise[1:], rowwise[0])
    return Moments(total, sum(pulls, pull), sum(values))


def column_sizes(problem: Problem, gram: Matrix) -> Array:
    sizes = np.sqrt(sum(term.sizes**2 for term in problem.terms))
    return sizes if gram is None else np.maximum(sizes, np.sqrt(np.abs(gram.diagonal())))


def eigenvalue_floor(problem: Problem, units: Array) -> float:
    """What the identity terms alone ensure of the scaled Gram matrix."""
    floors = [(term.sizes * units[:, 0]).min() ** 2 for term in problem.terms if isinstance(term, IdentityTerm)]
    return max(floors, default=0.0)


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
    if factor is not None and factor.rate < 2.0**-5:
        return factor, reason
    if is_large_and_sparse(problem):
        return None, "the Gram matrix is too ill-conditioned, and a dense triangle too large"
    factor = stacked_qr(problem.terms, units, rounding * max(term.blur for term in problem.terms))
    if factor.rate < 1:
        return factor, "QR: the Gram matrix is too ill-conditioned"
    return None, "the data are singular to working precision"


def survey(problem: Problem) -> tuple[Rescaled, Moments, Array]:
    """The moments show NaN, overflow and underflow at no cost. Only then are the data looked at again."""
    moments = total_moments(problem)
    sizes = column_sizes(problem, moments.gram)
    pulls = np.maximum(np.sqrt(np.abs(moments.value)), np.abs(moments.pull / sizes[:, None]).max(axis=0))
    faintest = min((term.sizes / sizes).max() for term in problem.terms)
    if in_safe_range(sizes) and in_safe_range(pulls) and faintest > 2.0**-SAFE_EXPONENT and not problem.constraint:
        return Rescaled(problem, np.zeros(len(sizes)), np.zeros(len(pulls))), moments, sizes
    if (rescaled := rescale(problem)).problem is not problem:
        moments = total_moments(rescaled.problem)
    return rescaled, moments, column_sizes(rescaled.problem, moments.gram)


def solve_by_factor(problem: Problem, factor: Factor, moments: Moments) -> Solution:
    start = factor.units * factor.solve(factor.units * moments.pull)
    residual = np.sqrt(np.abs(moments.value - column_dots(moments.pull, start)))
    goal = Goal(problem.terms, factor, problem.wants_minimum)
    point, minimum = refine(problem.terms, problem.tilt, goal, start, residual)
    solution = Solution(point, minimum, whole_views(problem, point))
    # No step shows the rounding of FᵀWr in the last word, which reaches the point through the squared condition number.
    in_doubt = (2.0**-MOST_BITS * factor.inverse_norm * residual > 2.0**8 * goal.largest).any()
    if in_doubt and decimal_work(problem) <= LITTLE_DECIMAL_WORK and not any(t.transposed for t in problem.terms):
        whole = [np.zeros(problem.shape)], [np.eye(problem.shape[0])]
        return solve_in_many_digits(problem, factor.units, *whole, solution)
    return solution


def minimise(problem: Problem) -> tuple[Solution, Rescaled]:
    """Solve the problem, in the units of the rescaled one that comes back with the solution."""
    rescaled, moments, sizes = survey(problem)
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
