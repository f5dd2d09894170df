"""Sparse LU of the saddle-point system, for large problems that are ill-conditioned, singular or constrained.

[αW⁻¹  F   0 ] [r]   [0]
[Fᵀ   −αI  Cᵀ] [w] = [·]      With α tiny, this inverts FᵀWF + α²I on the null space of C
[0     C   αI] [μ]   [·]      without squaring the condition number, and is never singular.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from numeric.routines.arrays import column_dots, row_maxima, scaled_rows
from numeric.routines.checks import Array, Matrix
from numeric.routines.guards import as_matrix
from numeric.routines.precise import corrected, precise_product
from numeric.routines.problem import Problem, Solution, whole_views
from numeric.routines.refine import EXACT_FIT, report_digits, total_descent
from numeric.routines.sparse_term import IdentityTerm
from numeric.routines.terms import Term
from numeric.routines.weights import FullWeight
from numeric.routines.words import MOST_BITS, Words, add_up, negated, power_above, shifted


def saddle_inverse(terms: list[Term], units: Array, constraint: Matrix, alpha: float) -> Callable[[Array], Array]:
    """The map (g, c) ↦ (w, μ) with (G + α²I)w + Cᵀμ = g and Cw = c, in scaled units."""
    scaling, rows, covariances = as_matrix(units[:, 0]), [sparse.csr_array((0, len(units)))], []
    middle = alpha * as_matrix(np.ones(len(units)))
    for term in terms:
        part, _, weight = next(term.chunks(term.height))
        part = np.sqrt(term.scale) * sparse.csr_array(part) @ scaling
        if isinstance(weight, FullWeight):
            middle = middle + sparse.csr_array(part.T @ weight.times(part)) / alpha
        elif term.separable:
            rows.append(part if weight is None else weight.whitened(part))
            covariances.append(as_matrix(np.ones(term.height)))
        else:
            rows.append(part)
            covariances.append(sparse.csr_array(weight.square))
    covariances += [sparse.csr_array((0, 0)), 2.0**-20 * as_matrix(np.ones(constraint.shape[0] + 1))[1:, 1:]]
    stack = sparse.vstack([*rows, constraint])
    system = sparse.block_array([[alpha * sparse.block_diag(covariances), stack], [stack.T, -middle]], format="csr")
    # A dense row, such as an intercept's or a sum's, would fill all that it eliminates. Made faint, it pivots last.
    faint = np.where(np.diff(system.indptr) > 8 * system.shape[0] ** 0.5, 2.0**-200, 1.0)[:, None]
    lu = splu(scaled_rows(system, faint).tocsc())
    height, width = stack.shape[0] - constraint.shape[0], len(units)

    def solve(b: Array) -> Array:
        found = lu.solve(faint * np.concatenate([np.zeros((height, b.shape[1])), b[width:], -b[:width] / alpha]))
        return np.concatenate([found[-width:], -alpha * found[height:-width]])

    return solve


class Saddle:
    """A problem in scaled units, with its constraint's rows balanced."""

    def __init__(self, problem: Problem, units: Array, exponents: Array) -> None:
        self.problem, self.units, self.width = problem, units, len(units)
        self.rows, self.targets = sparse.csr_array((0, self.width)), np.zeros((0, problem.shape[1]))
        if (constraint := problem.constraint) is not None:
            rows = sparse.csr_array(constraint.matrix[:]) @ as_matrix(shifted(units[:, 0], -exponents))
            factors = 1 / power_above(row_maxima(rows))
            self.rows = scaled_rows(rows, factors)
            self.targets = factors * (np.zeros(problem.shape[1]) if constraint.target is None else constraint.target)

    def refined(self, terms: list[Term], solve: Callable[[Array], Array]) -> tuple[Words, float]:
        """The minimiser of these terms, and its relative error."""
        tilt = [] if self.problem.tilt is None else [self.problem.tilt]
        multipliers = [np.zeros_like(self.targets)]

        def correction(x: Words) -> Array:
            pieces = total_descent(terms, tilt, [self.units * word for word in x], MOST_BITS)[0]
            pieces, gap = [self.units * piece for piece in pieces], self.targets
            if len(gap):
                pieces += negated(precise_product(self.rows.T, multipliers))
                gap = add_up([gap, *negated(precise_product(self.rows, x))])[0]
            step = solve(np.concatenate([add_up(pieces)[0], gap]))
            multipliers[:] = add_up([*multipliers, step[self.width :]])
            return step[: self.width]

        x, error = corrected(correction, np.zeros(self.problem.shape), 50 if self.problem.wants_minimum else 8)
        return [self.units * word for word in x], error

    def nullity(self, solve: Callable[[Array], Array], alpha: float, probes: int) -> tuple[int, bool]:
        """The null space's dimension, and whether that is a count or an estimate. α²(G + α²I)⁻¹ projects on it."""
        start = np.linalg.qr(np.random.default_rng(0).standard_normal((self.width, probes)))[0]
        blank = np.zeros((len(self.targets), probes))
        once = alpha**2 * solve(np.concatenate([start, blank]))[: self.width]
        basis = np.linalg.qr(once)[0]
        twice = alpha**2 * solve(np.concatenate([basis, blank]))[: self.width]
        counted = int(np.count_nonzero(np.linalg.svd(twice, compute_uv=False) > 0.25))
        return (counted, True) if counted < probes else (round(self.width * column_dots(start, once).mean()), False)


def solve_by_saddle(problem: Problem, units: Array, exponents: Array) -> Solution:
    saddle, terms, rank = Saddle(problem, units, exponents), problem.terms, None
    solve = saddle_inverse(terms, units, saddle.rows, alpha := 2.0**-46 if all_separable(terms) else 2.0**-23)
    if saddle.nullity(solve, alpha, probes=1)[1]:
        point, error = saddle.refined(terms, solve)
    else:
        point, error, rank = vanishing_damping(saddle, exponents)
    report_digits(error)
    minimum = np.zeros(problem.shape[1])
    if problem.wants_minimum:
        minimum = total_descent(terms, [], point, MOST_BITS)[1]
        floor = max(EXACT_FIT, 4 * error) * np.linalg.norm(point[0] / units, axis=0)
        minimum = np.where(minimum <= floor**2, 0, minimum)
        minimum = minimum if problem.tilt is None else minimum - 2 * column_dots(problem.tilt, point[0])
    return Solution(point, minimum, whole_views(problem, point), rank=rank)


def all_separable(terms: list[Term]) -> bool:
    return not any(isinstance(term.weight, FullWeight) for term in terms)


def vanishing_damping(saddle: Saddle, exponents: Array) -> tuple[Words, float, int | str]:
    """The least-norm minimiser as the limit of ridge. Two dampings must agree, or that limit has not been reached."""
    terms, points, errors = saddle.problem.terms, [], []
    norm = shifted(np.ones_like(saddle.units), (exponents.min() - exponents)[:, None])
    norm = norm / (norm * saddle.units).max()
    for alpha in (2.0**-36, 2.0**-40) if all_separable(terms) else (2.0**-20, 2.0**-22):
        damped = [*terms, IdentityTerm(saddle.width, None, 1.0, factors=alpha * norm)]
        point, error = saddle.refined(damped, saddle_inverse(damped, saddle.units, saddle.rows, alpha / 64))
        points.append(point)
        errors.append(error)
    change = np.abs(norm * (points[0][0] - points[1][0])).max(axis=0) / (np.abs(norm * point[0]).max(axis=0) + 1e-300)
    if not change.max() < 1e-3:
        raise ValueError("this large sparse problem has no minimum, or is too near singular to solve; add damping")
    nullity, counted = saddle.nullity(saddle_inverse(terms, saddle.units, saddle.rows, alpha), alpha, probes=16)
    rank = saddle.width - nullity
    return point, max(*errors, change.max() / 8), rank if counted else f"about {rank}"
