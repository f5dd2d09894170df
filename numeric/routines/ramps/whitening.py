"""Other unknowns for the proposer, where columns are nearly parallel, as timestamps are to an intercept."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack

from numeric.routines.cost_terms.cost_term import FEW_UNKNOWNS
from numeric.routines.primitives.arrays import Array, Matrix, dense, scaled_rows, stacked_rows
from numeric.routines.primitives.multiword import power_above
from numeric.routines.ramps.problem import Bowl, Piecewise
from numeric.routines.ramps.rows import RampRows
from numeric.routines.ramps.saddle import sum_of_grams, weighted_gram

NEARLY_PARALLEL = 2.0**-13


def sampled_rows(problem: Piecewise) -> tuple[Array, Any]:
    """Some rows of each tall matrix, in the columns that are not mostly empty, and the places of those columns."""
    width, parts = problem.rows.width, [(problem.rows.general, np.ones(problem.rows.width))]
    parts += [(each.term.matrix, each.units) for each in problem.bowl.terms if each.term.separable]
    parts = [(x[:: x.shape[0] // (3 * min(width, 300) + 100) + 1], units) for x, units in parts if x.shape[0]]
    parts = [(x, units) for x, units in parts if sparse.issparse(x) or width <= min(len(x), FEW_UNKNOWNS)]
    if not parts:
        return np.zeros((0, 0)), np.zeros(0, int)
    shares = np.max([np.ravel((x != 0).sum(axis=0)) / x.shape[0] for x, _ in parts], axis=0)
    places = np.flatnonzero(shares > (0 if width <= 300 else 0.3))
    samples = [dense(x[:, places]) * units[places] for x, units in parts]
    return np.vstack([sample / power_above(np.abs(sample).max(initial=0)) for sample in samples]), places


def whitening(problem: Piecewise) -> Matrix:
    """T for z = Tv, or None. It takes from a nearly dependent column its fit to the others, and scales up the rest."""
    sample, places = sampled_rows(problem)
    if not 1 < len(places) <= len(sample):
        return None
    sample /= (norms := np.linalg.norm(sample, axis=0) + 2.0**-500)
    if lapack.dpstrf(sample.T @ sample, tol=NEARLY_PARALLEL**2)[2] == len(places):
        return None
    upper, order = linalg.qr(sample, mode="r", pivoting=True)
    pivots = np.abs(upper.diagonal())
    if not (weak := np.flatnonzero((pivots < NEARLY_PARALLEL) & (pivots > 2.0**-44))).size:
        return None
    rank, places, norms = weak[-1] + 1, places[order], norms[order]
    mix = linalg.solve_triangular(upper[:rank, :rank], np.eye(rank)[:, weak]) * norms[weak] / norms[:rank, None]
    change = sparse.eye_array(problem.rows.width, format="lil")
    change[np.ix_(places[:rank], places[weak])] = mix
    return change.tocsr()


def whitened_problem(problem: Piecewise, change: Matrix) -> Piecewise:
    """In float64 alone."""
    bowl, rows = problem.bowl, problem.rows
    gram, pull = weighted_gram(change, bowl.damping[0]), change.T @ bowl.tilt[0]
    for term, units, share, _, _ in bowl.terms:
        matrix = term.matrix @ scaled_rows(change, units[:, None])
        moments = term.like(matrix, term.target, term.scale, term.weight, term.factors).moments()
        gram, pull = sum_of_grams(gram, share * moments.gram), pull + share * np.ravel(moments.pull)
    picked = change[rows.picks] if rows.is_sparse else dense(change[rows.picks])
    general = RampRows([stacked_rows([rows.general @ change, picked])], rows.picks[:0])
    zeros = [np.zeros(rows.width)]
    return problem._replace(
        bowl=Bowl([], zeros, [pull], gram.tocsr() if sparse.issparse(gram) else gram, None, pull), rows=general
    )
