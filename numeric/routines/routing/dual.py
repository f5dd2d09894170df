"""Wide problems, solved for one unknown a row.

w = Aᵀu minimises (b − Aw)ᵀW(b − Aw) + λ‖w‖² when u minimises ‖Aᵀu‖² + λuᵀW⁻¹u − 2bᵀu: the same kind of problem,
on the smaller side. A column that has no damping, such as an intercept, becomes the constraint aᵀu = 0,
and its coefficient is the multiplier.
"""

import logging
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from numeric.routines.cost_terms.cost_term import FEW_UNKNOWNS, CostTerm
from numeric.routines.cost_terms.sparse_term import IdentityTerm, SparseTerm, term_class
from numeric.routines.cost_terms.weights import DiagonalWeight, root_factors
from numeric.routines.primitives.arrays import (
    EPSILON,
    Array,
    Matrix,
    column_dots,
    dense,
    row_maxima,
    scaled_rows,
    stacked_rows,
    transposed,
)
from numeric.routines.primitives.multiword import (
    MOST_BITS,
    Words,
    add_up,
    entrywise_product,
    negated,
    power_above,
    reciprocal,
    shifted,
)
from numeric.routines.primitives.precise_products import Slicer, precise_product
from numeric.routines.refinement.stacked_problem import Problem, Solution, TooLargeError
from numeric.routines.routing.primal import Answer, never_flushed, solve_primal
from numeric.routines.routing.routes import minimise
from numeric.routines.unrounded import from_words, rounded, words_of, wordwise


def suits_dual(problem: Problem, terms: list[CostTerm], damping: Any) -> bool:
    """`terms` are the problem's, but for the damping."""
    rows = sum(term.height for term in terms)
    levels, damping = np.array(words_of(damping)), rounded(damping)
    if not terms or len(damping) <= max(rows, 64) or problem.tilt or problem.constraint is not None:
        return False
    is_even = not damping.any() or not np.ptp(levels[:, damping > 0], axis=1).any()
    if not (is_even and all(term.separable and term.resident for term in terms)):
        return False
    return not damping.any() or bool(np.count_nonzero(damping == 0) <= rows / 2)


def single_term(terms: list[CostTerm], sides: int) -> CostTerm:
    """The terms as one, whose weight holds their scales. Rows that count for nothing are left out."""
    parts, targets, weights = [], [], []
    for term in terms:
        factors, weight = term.factors, term.weight
        part, target = term.whole_matrix, term.whole_target
        part = part if sparse.issparse(part) else part[:]
        target = np.zeros((term.height, sides)) if target is None else np.broadcast_to(target, (term.height, sides))
        if factors is not None:
            part, target = (wordwise(partial(scaled_rows, factors=factors), each) for each in (part, target))
        rows = slice(None) if term.factors is None or term.factors.all() else np.flatnonzero(term.factors)
        words = [np.ones((term.height, 1))] if weight is None else weight.words
        parts.append(part[rows])
        targets.append(target[rows])
        weights.append([word[rows] for word in entrywise_product(words_of(term.whole_scale), words)[:2]])
    weight = DiagonalWeight([np.concatenate(word) for word in zip(*weights, strict=True)])
    name = " or ".join(dict.fromkeys(term.name for term in terms))
    matrix = wordwise(lambda *words: stacked_rows(list(words)), *parts)
    return term_class(matrix)(matrix, np.concatenate(targets), weight=weight, name=name)


def damped_columns(matrix: Matrix, free: NDArray[np.bool]) -> Matrix:
    """With no copy where they stand together."""
    if not free.any():
        return matrix
    first, last = np.flatnonzero(~free)[[0, -1]]
    return matrix[:, ~free] if free[first:last].any() else matrix[:, first : last + 1]


def dual_problem(data: CostTerm, strength: Any, free: NDArray[np.bool]) -> tuple[Problem, float]:
    """The problem in u, and the root of the λ that it has."""
    matrix = wordwise(transposed, damped_columns(data.whole_matrix, free))
    columns = (SparseTerm if sparse.issparse(data.matrix) else RememberingTerm)(matrix, None, name=data.name)
    columns.transposed = True
    inverse = reciprocal(data.weight.words)
    rows = root_factors(inverse[0])
    weight = DiagonalWeight([word / rows / rows for word in inverse])
    if rounded(strength):
        half = root_factors(rounded(strength))
        scale = wordwise(lambda word: word / half / half, strength)
    else:  # The least-norm solution is the limit as λ → 0, and this λ is 0 to every digit.
        sizes = row_maxima(data.matrix) / rows
        half, scale = power_above(max(sizes[sizes > 0].min(initial=2.0**1000) * 2.0**-140, 2.0**-1074)), 1.0
    constraint = CostTerm(wordwise(dense, data.whole_matrix[:, free]).T, None, name=data.name) if free.any() else None
    terms: list[CostTerm] = [columns, IdentityTerm(data.height, None, scale, weight, half * rows)]
    return Problem(terms, data.target.shape, words_of(data.whole_target), constraint), half * float(scale) ** 0.5


class RememberingTerm(CostTerm):
    """Keeps the residual of its last pass, which in the dual is all but the answer."""

    def residuals(self, x: Words, slicer: Slicer) -> Iterator[tuple[list[Matrix], Words, Any]]:
        self.last_point, self.last_residuals = x, []
        for slices, residual, weight in super().residuals(x, slicer):
            self.last_residuals.append(residual)
            yield slices, residual, weight


def fitted(term: CostTerm, u: Words, exponents: Array) -> Words:
    """Aᵀu · 2^exponents, precise enough for what cancels in it."""
    if term.is_rounded:
        chunks, since = [term.unrounded_residual(u, MOST_BITS)], []
    elif isinstance(term, RememberingTerm) and term.factors is None and len(u) < 3 and hasattr(term, "last_point"):
        chunks, since = term.last_residuals, [term.matrix @ add_up([*u, *negated(term.last_point)])[0]]
    else:
        chunks, since = [r for _, r, _ in term.residuals(u, term.slicer(u[0].shape[1], MOST_BITS))], []
    words = [-np.concatenate(word) for word in zip(*chunks, strict=True)]
    return [shifted(word, exponents - term.lift) for word in words + since]


def too_graded(views: list[tuple[CostTerm, Words, int]]) -> bool:
    """Whether columns that decide the answer are so faint that a λ which stands in for 0 might rival them."""
    tiers = [term.tier_exponents.max() for term, _, rank in views if rank and len(views) > 1]
    return bool(tiers) and max(tiers) - min(tiers) > 80


def is_outweighed(point: Array, matrix: Matrix, free: NDArray[np.bool]) -> bool:
    """Whether a coefficient is too small to be found as Aᵀu, and yet counts because its column is so long."""
    point = np.abs(point)
    if not (is_lost := point < 2.0**-60 * point.max(axis=0)).any():
        return False
    sizes = row_maxima(matrix.T)[~free]
    return bool((is_lost & (sizes > 2.0**40 * sizes[point.argmax(axis=0), 0])).any())


def is_drowned(damped: Array, free: Array) -> bool:
    """Whether the free unknowns were fitted to the rounding of huge rows, from what both kinds add to each row."""
    if not (sizes := damped[damped > 0]).size:
        return False
    return bool(sizes.max() > 2.0**12 * min(np.quantile(sizes, 0.5, method="lower"), max(sizes.min(), free.max())))


def has_cancelled(point: Array, columns: Matrix, u: Array) -> bool:
    """Whether a coefficient is far smaller than its summands in Aᵀu, as for a constant column beside an intercept."""
    point = np.abs(point)
    if not (small := np.flatnonzero((point < 2.0**-24 * point.max(axis=0)).any(axis=1))).size:
        return False
    return bool((point[small] < 2.0**-24 * (abs(columns[small]) @ np.abs(u))).any())


def solve_dual(problem: Problem, terms: list[CostTerm], damping: Any, may_border: bool = True) -> Answer:
    logging.getLogger("numeric").debug("dual: there are fewer rows than unknowns")
    # Finding the exponents also refuses NaN in rows of weight 0, which single_term drops.
    weighted = [exponents for term in terms if term.factors is not None for exponents in term.exponents()]
    if any((np.isfinite(exponents) & (np.abs(exponents) > 900)).any() for exponents in weighted):
        return solve_primal(problem)  # Multiplying by the weights would leave the range.
    data, strength = single_term(terms, problem.shape[1]), rounded(damping).max()
    if not data.height:
        return solve_primal(problem)
    free = rounded(damping) < strength
    dual, root = dual_problem(data, damping[np.argmin(free)], free)
    try:
        solution, rescaled = minimise(dual, may_border)
    except TooLargeError:
        return solve_primal(problem)
    views = [view for view in solution.views if view[0].transposed]
    # Where rows only seemed dependent, a penalty gives the primal a unique answer that needs no such guess.
    if too_graded(views) or (solution.is_blurred and strength and problem.shape[0] <= 2 * FEW_UNKNOWNS):
        return solve_primal(problem)
    words = add_up([word for term, u, _ in views for word in fitted(term, u, rescaled.targets)])
    if free.any() and (solution.point[0].any(axis=0) & (np.abs(words[0]).max(axis=0) < 2.0**-900)).any():
        return solve_primal(problem)  # The free unknowns would be fitted to coefficients that have underflown.
    if solution.multipliers is not None and has_cancelled(words[0], dual.terms[0].matrix, solution.point[0]):
        return solve_dual(problem, terms, damping, may_border=False)  # The staircase meets aᵀu = 0 to the last word.
    if is_outweighed(words[0], data.matrix, free):
        return solve_primal(problem)
    row_rank = sum(added for _, _, added in views) if solution.rank is None else solution.rank
    point, rank = np.zeros(problem.shape), None if strength else row_rank
    point[~free] = words[0]
    if solution.multipliers is not None:
        point[free] = solution.multipliers
    elif free.any():
        damped = words_of(damped_columns(data.whole_matrix, free))
        gross = abs(damped[0]) @ np.abs(words[0]).max(axis=1)
        left = add_up(
            [*words_of(data.whole_target), *(-piece for word in damped for piece in precise_product(word, words))]
        )
        rest = CostTerm(wordwise(dense, data.whole_matrix[:, free]), from_words(left), weight=data.weight)
        point[free], _, free_rank = solve_primal(Problem([rest], (rest.width, problem.shape[1])))
        if is_drowned(gross, abs(rest.matrix) @ np.abs(point[free]).max(axis=1)):
            return solve_primal(problem)
        rank = None if free_rank is None else int(free_rank) + len(words[0])
    minimum = np.zeros(problem.shape[1])
    if problem.wants_minimum and rank != data.height:
        if solution.rank is None:
            minimum, scaled = residual_sum(solution, rescaled.targets, root)
        else:  # The sparse route has left out the part of u that holds the residual.
            minimum = scaled = data.descent([point], MOST_BITS)[1]
        if row_rank != data.height - free.sum():  # Dependent rows that agree leave only our own rounding.
            share = 2.0**-70 if solution.rank is None else 4 * EPSILON
            is_exact = minimum < share**2 * column_dots(data.target, data.weight.times(data.target))
            minimum, scaled = minimum * ~is_exact, scaled * ~is_exact
        minimum = never_flushed(minimum + np.square(strength**0.5 * words[0]).sum(axis=0), scaled)
    return Answer(point, minimum, rank)


def residual_sum(solution: Solution, exponents: Array, root: float) -> tuple[Array, Array]:
    """rᵀWr, and its root in the dual's units, from r = λW⁻¹u. Subtracting Aw from b would cancel."""
    views = [(term, u) for term, u, _ in solution.views if not term.transposed]
    norm = np.sqrt(sum(term.descent(u, 0)[1] for term, u in views))
    mantissa, exponent = np.frexp(root)
    return shifted(mantissa * norm, exponents + exponent + views[0][0].lift) ** 2, norm
