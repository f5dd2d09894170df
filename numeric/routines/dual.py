"""Wide problems, solved for one unknown a row.

w = Aᵀu minimises (b − Aw)ᵀW(b − Aw) + λ‖w‖² when u minimises ‖Aᵀu‖² + λuᵀW⁻¹u − 2bᵀu: the same kind of problem,
on the smaller side. A column that has no damping, such as an intercept, becomes the constraint aᵀu = 0.
"""

import logging

import numpy as np
from scipy import sparse

from numeric.routines.blocks import stacked_rows
from numeric.routines.checks import EPSILON, Array, Matrix
from numeric.routines.precise import precise_product
from numeric.routines.primal import Answer, solve_primal
from numeric.routines.problem import Problem
from numeric.routines.refine import total_descent
from numeric.routines.routes import FEW_UNKNOWNS, minimise
from numeric.routines.terms import IdentityTerm, Term
from numeric.routines.weights import DiagonalWeight, dense, root_factors
from numeric.routines.words import MOST_BITS, Words, add_up, entrywise_product, negated, reciprocal, shifted


def suits_dual(problem: Problem, terms: list[Term], damping: Array) -> bool:
    """`terms` are the problem's, but for the damping."""
    rows = sum(term.height for term in terms)
    if not terms or len(damping) <= max(rows, 64) or problem.tilt is not None or problem.constraint is not None:
        return False
    if not all(term.separable for term in terms) or len(np.unique(damping[damping > 0])) > 1:
        return False
    if damping.any():
        return np.count_nonzero(damping == 0) <= rows / 2
    return rows <= FEW_UNKNOWNS or not any(sparse.issparse(term.matrix) for term in terms)


def single_term(terms: list[Term], sides: int) -> Term:
    """The terms as one, whose weight holds their scales. Rows that count for nothing are left out."""
    parts, targets, weights = [], [], []
    for term in terms:
        if term.factors is not None:
            term.exponents()  # Refuses NaN, in rows that are about to go too.
        part, target, weight = next(term.chunks(term.height))
        rows = slice(None) if term.factors is None or term.factors.all() else np.flatnonzero(term.factors)
        words = [np.ones((term.height, 1))] if weight is None else weight.words
        parts.append(part[rows])
        targets.append(np.broadcast_to(0.0 if target is None else target, (term.height, sides))[rows])
        weights.append([word[rows] for word in entrywise_product([term.scale], words)[:2]])
    weight = DiagonalWeight([np.concatenate(word) for word in zip(*weights, strict=True)])
    name = " or ".join(dict.fromkeys(term.name for term in terms))
    return Term(stacked_rows(parts), np.concatenate(targets), weight=weight, name=name)


def dual_problem(data: Term, damping: Array) -> Problem:
    free, strength = (damping == 0) & damping.any(), damping.max()
    columns = Term(transposed(data.matrix[:, ~free] if free.any() else data.matrix), None, name=data.name)
    columns.transposed = True
    inverse = reciprocal(data.weight.words)
    rows = root_factors(inverse[0])
    inverse = [word / rows / rows for word in inverse]
    if strength:
        rows, strength = rows * (half := root_factors(strength)), strength / half / half
    else:  # The least-norm solution is the limit as λ → 0, and this λ is 0 to every digit.
        largest = max(data.matrix.max(), -data.matrix.min())
        rows, strength = np.maximum(rows / rows.max() * root_factors(largest) ** 2 * 2.0**-140, 2.0**-1074), 1.0
    terms = [columns, IdentityTerm(None, strength, DiagonalWeight(inverse), rows)]
    constraint = Term(transposed(data.matrix[:, free]), None, name=data.name) if free.any() else None
    return Problem(terms, data.target.shape, data.target, constraint)


def transposed(matrix: Matrix) -> Matrix:
    return matrix.T.tocsr() if sparse.issparse(matrix) else matrix.T


def solve_dual(problem: Problem, terms: list[Term], damping: Array) -> Answer:
    logging.getLogger("numeric").debug("dual: there are fewer rows than unknowns")
    data = single_term(terms, problem.shape[1])
    if not data.height:
        return solve_primal(problem)
    solution, rescaled = minimise(dual_problem(data, damping))
    views = [view for view in solution.views if view[0].transposed]
    scaled = add_up([word for term, u, _ in views for word in fitted(term, u)])
    free = (damping == 0) & damping.any()
    point, rank = [np.zeros(problem.shape) for _ in scaled], None
    for word, part in zip(point, scaled, strict=True):
        word[~free] = shifted(part, rescaled.targets)
    if free.any():
        left = add_up([data.target, *negated(precise_product(data.matrix, point))])[0]
        rest = Term(dense(data.matrix[:, free]), left, weight=data.weight)
        point[0][free], _, rank = solve_primal(Problem([rest], (rest.width, problem.shape[1])))
        rank = rank if rank is None else int(rank) + int(np.count_nonzero(~free))
    elif not damping.any():
        rank = sum(added for _, _, added in views)
    minimum = np.zeros(problem.shape[1])
    if problem.wants_minimum and (damping.any() or rank != data.height):
        minimum = total_descent(problem.terms, [], point, MOST_BITS)[1]
        if not damping.any():
            minimum[minimum <= (EPSILON / 256) ** 2 * (data.weight.words[0] * data.target**2).sum(axis=0)] = 0
    return Answer(point[0], minimum, rank)


def fitted(term: Term, u: Words) -> Words:
    """Aᵀu, precise enough for what cancels in it."""
    bits = 16 if len(u) < 3 else MOST_BITS
    chunks = [residual for _, residual, _ in term.residuals(u, bits)]
    return [-np.sqrt(term.scale) * np.concatenate(word) for word in zip(*chunks, strict=True)]
