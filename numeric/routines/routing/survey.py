"""The first pass over the data: the moments, and what they show of the sizes and the range."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from numeric.routines.cost_terms.cost_term import FEW_UNKNOWNS, CostTerm, Moments
from numeric.routines.cost_terms.sparse_term import IdentityTerm
from numeric.routines.guards import as_matrix
from numeric.routines.primitives.arrays import Array, Matrix, dense
from numeric.routines.refinement.rescale import SAFE_EXPONENT, Rescaled, in_safe_range, rescale
from numeric.routines.refinement.stacked_problem import Problem


def is_large_and_sparse(problem: Problem) -> bool:
    """Whether a dense triangle would far outweigh the data."""
    width = problem.shape[0]
    if width <= FEW_UNKNOWNS or not all(term.resident for term in problem.terms):
        return False
    if not any(term.is_sparse for term in problem.terms):
        return False
    squares = [term.weight.square.size for term in problem.terms if not term.separable]
    entries = [term.matrix.nnz if term.is_sparse else term.height * width for term in problem.terms]
    return sum(entries + squares) < width**2 / 20


def is_worth_condensing(term: CostTerm, problem: Problem) -> bool:
    """Whether moments in two words cost less than a precise pass over the data for every right-hand side."""
    width, sides = problem.shape
    if problem.wants_minimum or problem.constraint is not None or not all(t.resident for t in problem.terms):
        return False
    is_tall = term.height >= (2 * width if sides > 1 else 2000)
    return term.is_plain and is_tall and width <= 3 + 5 * sides


def total_moments(problem: Problem) -> Moments:
    """The Gram matrix is None where it would fill in far beyond the data."""
    width = problem.shape[0]
    if width > 4 * FEW_UNKNOWNS and sum(t.fill for t in problem.terms) > width**2 / 2 and is_large_and_sparse(problem):
        return Moments(None, problem.tilt[0] if problem.tilt else np.zeros(problem.shape), 0.0)
    parts = (t.precise_moments() if is_worth_condensing(t, problem) else t.moments() for t in problem.terms)
    return summed_moments(problem, parts)


def summed_moments(problem: Problem, parts: Iterable[Moments]) -> Moments:
    grams, pulls, values = zip(*parts, strict=True)
    if full := [gram for gram in grams if gram.ndim == 2 and not sparse.issparse(gram)]:
        total = full[0]
        for gram in grams:
            if gram.ndim == 1:
                np.einsum("ii->i", total)[:] += gram
            elif gram is not total:
                total += dense(gram)
    elif len(bands := [gram for gram in grams if gram.ndim == 2]) == 1 and bands[0].format == "dia":
        total = bands[0]
        for gram in grams:
            if gram is not total:
                total.data[len(total.offsets) // 2] += gram
    else:
        # Each is symmetric, so the transpose of a CSC array is the same matrix as a CSR array.
        rowwise = [as_matrix(gram) if gram.ndim == 1 or gram.format == "csr" else gram.T.tocsr() for gram in grams]
        total = sum(rowwise[1:], rowwise[0])
    return Moments(total, sum(pulls, problem.tilt[0] if problem.tilt else np.zeros(problem.shape)), sum(values))


def column_sizes(problem: Problem, gram: Matrix) -> Array:
    squares = sum(term.sizes**2 for term in problem.terms)
    return np.sqrt(squares if gram is None else np.maximum(squares, np.abs(gram.diagonal())))


def eigenvalue_floor(problem: Problem, units: Array) -> float:
    """What the identity terms alone ensure of the scaled Gram matrix."""
    floors = [(term.sizes * units[:, 0]).min() ** 2 for term in problem.terms if isinstance(term, IdentityTerm)]
    return max(floors, default=0.0)


def needs_no_rescaling(problem: Problem, moments: Moments, sizes: Array) -> bool:
    pulls = np.maximum(np.sqrt(np.abs(moments.value)), np.abs(moments.pull / sizes[:, None]).max(axis=0))
    if not (in_safe_range(sizes) and in_safe_range(pulls)):
        return False
    return len(problem.terms) == 1 or all((term.sizes / sizes).max() > 2.0**-SAFE_EXPONENT for term in problem.terms)


def as_it_is(problem: Problem) -> Rescaled:
    return Rescaled(problem, np.zeros(problem.shape[0]), np.zeros(problem.shape[1]))


def survey(problem: Problem, moments: Moments) -> tuple[Rescaled, Moments, Array]:
    """The moments show NaN, overflow and underflow at no cost. Only then are the data looked at again."""
    sizes = column_sizes(problem, moments.gram)
    if needs_no_rescaling(problem, moments, sizes) and not problem.constraint:
        return as_it_is(problem), moments, sizes
    if (rescaled := rescale(problem)).problem is not problem:
        moments = total_moments(rescaled.problem)
    return rescaled, moments, column_sizes(rescaled.problem, moments.gram)
