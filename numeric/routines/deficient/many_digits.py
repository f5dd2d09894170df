"""The normal equations in 400 digits, for rows of such unlike size that no basis of two words keeps them apart."""

from decimal import Context, Decimal, localcontext
from functools import partial
from typing import Any

import numpy as np

from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.cost_terms.weights import InverseWeight
from numeric.routines.primitives.arrays import Array, dense, row_ranges
from numeric.routines.primitives.multiword import Words
from numeric.routines.refinement.refine import require_digits
from numeric.routines.refinement.stacked_problem import Problem, Solution, whole_views
from numeric.routines.unrounded import words_of

DIGITS = 400
NOTHING = Decimal("1e-250")  # A smaller share is the rounding of this arithmetic.


def decimals(words: list[Any]) -> Any:
    return sum(np.frompyfunc(Decimal.from_float, 1, 1)(np.asarray(dense(word), dtype=float)) for word in words)


def decimal_sum(parts: list[Any]) -> Any:
    """It may run on a worker, which has a precision of its own."""
    with localcontext(Context(DIGITS)):
        return sum(parts)


def decimal_words(values: Any) -> Words:
    """Each column in three words, without its noise."""
    rest, words = np.where(abs(values) > NOTHING * abs(values).max(axis=0), values, 0), list[Array]()
    for _ in range(3):
        words.append(rest.astype(float))
        rest = rest - decimals(words[-1:])
    return words


def decimal_work(problem: Problem) -> int:
    """About how many products the solve takes."""
    side = sum(problem.shape)
    return side**3 + sum(t.height * side**2 if t.separable else (t.height + side) ** 3 for t in problem.terms)


def bordered_gram(term: CostTerm, sides: int) -> Any:
    """c[F b]ᵀW[F b]."""
    target = [np.zeros((term.height, sides))] if term.target is None else words_of(term.whole_target)
    weight, total = term.weight, 0
    with localcontext(Context(DIGITS)):
        for rows in row_ranges(term.height, 256 if term.separable else term.height):
            part = np.hstack(
                [decimals([word[rows] for word in each]) for each in (words_of(term.whole_matrix), target)]
            )
            weighted = part = part if term.factors is None else part * decimals([term.factors[rows]])
            if isinstance(weight, InverseWeight):
                system = np.hstack([decimals(weight.words), part])
                eliminate(system, term.height)
                weighted = system[:, term.height :]
            elif weight is not None:
                weighted = decimals(weight[rows].words) * part if term.separable else decimals(weight.words) @ part
            total = total + part.T @ weighted
        return total * decimals(words_of(term.whole_scale))


def eliminate(system: Any, size: int) -> list[int]:
    """Gauss–Jordan on [G B] in place, for a semidefinite G. Gives the columns that depend on the others."""
    diagonal, left = system.diagonal()[:size].copy(), list(range(size))
    while left:
        share, k = max((system[j, j] / (diagonal[j] or 1), j) for j in left)
        if share <= NOTHING:
            break
        row = system[k] / system[k, k]
        system -= np.outer(system[:, k], row)
        system[k] = row
        left.remove(k)
    return left


def solve_in_many_digits(problem: Problem, units: Array, origin: Words, free: Words, rough: Solution) -> Solution:
    """The rough solution within origin + span(free), with all its digits. It has decided the rank."""
    (width, sides), size = problem.shape, free[0].shape[1]
    with localcontext(Context(DIGITS)):
        gram = decimal_sum([t.gather(partial(bordered_gram, sides=sides), decimal_sum) for t in problem.terms])
        if problem.tilt:
            gram[:width, width:] += decimals(problem.tilt)
            gram[width:, :width] = gram[:width, width:].T
        start, basis, scales = decimals(origin), decimals(free), decimals([units])
        G, pull = scales * gram[:width, :width] * scales.T, scales * gram[:width, width:]
        system = basis.T @ np.hstack([G @ basis, pull - G @ start])
        flat, nullity = eliminate(system, size), 0 if rough.null is None else rough.null[0].shape[1]
        if len(flat) < nullity:  # Columns are dependent to within rounding, which the numbers as given do not show.
            return rough
        require_digits(np.inf if len(flat) > nullity else 0.0)
        system[flat] = Decimal(0)
        system[flat, flat] = Decimal(-1)
        x, value = start + basis @ system[:, size:], gram.diagonal()[width:]
        minimum = value + (x * (G @ x - 2 * pull)).sum(axis=0)
        minimum = np.where((abs(minimum) > NOTHING * value) & (rough.minimum != 0), minimum, 0).astype(float)
        point = [units * word for word in decimal_words(x)]
        null = [units * word for word in decimal_words(basis @ system[:, flat])[:2]] if flat else None
    return Solution(point, minimum, whole_views(problem, point), null, rough.rank)
