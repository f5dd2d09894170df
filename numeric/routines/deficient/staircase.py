"""Problems that are singular to working precision: rank-deficient ones, and those with terms of very unlike weight.

Take the terms from the heaviest down. Each claims the directions that it can tell apart, and hands on those that it
cannot see. In that basis a heavy term has no rounding errors to spill over a light one. A constraint is the heaviest
term of all. What is left at the foot of the stairs is the null space, where the least norm decides.
"""

import numpy as np

from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.cost_terms.sparse_term import IdentityTerm
from numeric.routines.deficient.dwarfed_rows import dwarfed_rows
from numeric.routines.deficient.many_digits import decimal_work, solve_in_many_digits
from numeric.routines.deficient.subspace import Restricted, combination, solve_restricted, split_basis
from numeric.routines.primitives.arrays import Array, column_dots, dense
from numeric.routines.primitives.multiword import Words, exponent_of, shifted
from numeric.routines.refinement.stacked_problem import NO_MINIMUM, Problem, Solution, UnboundedError

# In multiplications: a solve in many digits is always tried below the first, and never above the second.
LITTLE_DECIMAL_WORK, MOST_DECIMAL_WORK = 2e5, 3e7


def heaviest_first(terms: list[CostTerm], units: Array) -> list[CostTerm]:
    """By mean share of the columns that each touches. A diagonal term comes last: scaling alone copes with it."""

    def lightness(term: CostTerm) -> tuple[bool, float]:
        shares = (term.sizes * units[:, 0])[term.sizes > 0]
        longest = term.lengths[0] if term.is_rootless else np.count_nonzero(term.root, axis=1).max(initial=0)
        return bool(longest <= 1), -np.log2(shares).mean() if shares.size else np.inf

    return sorted((tier for term in terms for tier in term.tiers()), key=lightness)


def moving_costs(terms: list[CostTerm], units: Array, exponents: Array) -> Array:
    """The exponent of what each scaled unknown costs in these terms, or failing that, far less, in the norm."""
    in_terms = np.max([exponent_of(term.sizes) for term in terms] + [-exponents - 10_000], axis=0)
    return in_terms + exponent_of(units[:, 0])


def feasible_set(problem: Problem, units: Array, exponents: Array) -> tuple[Words, Words]:
    """A point and a basis, in scaled units, for all that meets the constraint."""
    width, sides = problem.shape
    if (constraint := problem.constraint) is None:
        return [np.zeros(problem.shape)], [np.eye(width)]
    # Work in the constraint's own units, in which its rank is plain; `change` leads from those to the objective's.
    own, targets = (np.where(np.isfinite(found), found, 0) for found in constraint.exponents())
    constraint, ones = constraint.rescaled(own, targets, 0), np.ones((width, 1))
    change = (exponents - own)[:, None] + 1 - exponent_of(units)
    costs = moving_costs(problem.terms, units, exponents) + change[:, 0]
    rounding = Problem([constraint], problem.shape).rounding
    seen, unseen, *_ = split_basis(constraint, ones, [np.eye(width)], costs, rounding)
    fit = Restricted(constraint, ones, [], seen)
    origin = fit.point(solve_restricted([fit], [], sides, rounding, wants_minimum=True).point)
    heights = (exponent_of(unseen[0]) + change).max(axis=0)
    return [shifted(word, change + targets) for word in origin], [shifted(word, change - heights) for word in unseen]


def solve_by_staircase(problem: Problem, units: Array, exponents: Array) -> Solution:
    """A minimiser and the null space. The problem's unknowns are the caller's times 2^exponents."""
    origin, free = feasible_set(problem, units, exponents)
    solution = descend_stairs(problem, units, exponents, origin, free)
    if len(solution.views) == len(problem.terms) or any(term.transposed for term in problem.terms):
        return solution
    if solution.is_blurred and is_diagonal((last := solution.views[-1])[0]) and last[2]:
        return solution  # The penalty has decided among columns that count as dependent.
    # A stair ignores what it sees of later directions. Beside a huge residual, or through a further stair, that counts.
    is_nested = has_nested_outliers(problem, solution)
    budget = MOST_DECIMAL_WORK if is_nested or solution.is_blurred else LITTLE_DECIMAL_WORK
    if free[0].size and decimal_work(problem) <= budget:
        return solve_in_many_digits(problem, units, origin, free, solution)
    if is_nested:
        raise ValueError("the rows have outliers of several sizes, in too large a problem to resolve; remove them")
    return solution


def is_diagonal(term: CostTerm) -> bool:
    return term.resident and term.separable and term.lengths[0] == 1


def has_nested_outliers(problem: Problem, solution: Solution) -> bool:
    """Whether rows were dwarfed, and directions are left to a third stair of the data or a later one."""
    if len(solution.views) == sum(len(term.tiers()) for term in problem.terms):
        return False
    ranks = [rank for term, _, rank in solution.views if not is_diagonal(term)]
    return any(ranks[2:])


def descend_stairs(
    problem: Problem, units: Array, exponents: Array, origin: Words, free: Words, at_once: bool = False
) -> Solution:
    """The same, within origin + span(free). With `at_once`, every term sees every direction."""
    terms, stairs, exact = heaviest_first(problem.terms, units), [], True
    nothing = [np.zeros((len(units), 0))] * 2
    basis, free = (free, nothing) if at_once else (nothing, free)
    while terms:
        term = terms.pop(0)
        if free[0].size:
            split = split_basis(term, units, free, moving_costs(terms, units, exponents), problem.rounding)
            if split.unseen[0].size and (parts := dwarfed_rows(term, units, split)):
                terms = [parts[0], *heaviest_first([parts[1], *terms], units)]
                continue
            seen = [*split.seen, np.zeros_like(split.seen[0])]
            basis = [np.hstack(pair) for pair in zip(basis, seen, strict=False)]
            free, exact = split.unseen, exact and split.exact
        stairs.append(Restricted(term, units, origin, basis))
    tilt = problem.tilt and combination([word.T for word in basis], [units * word for word in problem.tilt])
    v, minimum = solve_restricted(stairs, tilt, problem.shape[1], problem.rounding, problem.wants_minimum)
    ranks = np.diff([0, *(len(stair.sizes) for stair in stairs)])
    views = [(stair.term, stair.point(v), int(rank)) for stair, rank in zip(stairs, ranks, strict=True)]
    point = views[-1][1]
    if problem.tilt:
        minimum = minimum - 2 * column_dots(units * problem.tilt[0], origin[0])
        require_bounded(problem, units, free, point[0])
    if not free[0].size:
        return Solution(point, minimum, views, is_blurred=not exact)
    return Solution(point, minimum, views, [units * word for word in free], len(units) - free[0].shape[1])


def require_bounded(problem: Problem, units: Array, null: Words, point: Array) -> None:
    if not problem.tilt or not null[0].size:
        return
    gross = np.abs(tilt := units * problem.tilt[0])
    if all(term.target is None for term in problem.terms):  # The tilt may be a product Gw, rounded.
        gross = gross + units * np.sum([term.sizes for term in problem.terms], axis=0)[:, None] * np.abs(
            point / units
        ).max(axis=0)
    slopes = combination([word.T for word in null], [tilt])[0]
    if (np.abs(slopes) > 8 * problem.rounding * np.abs(null[0].T) @ gross).any():
        raise UnboundedError(NO_MINIMUM)


def require_consistent(constraint: CostTerm, point: Array) -> None:
    if constraint.target is not None:
        matrix, target = constraint.matrix[:], constraint.target
        gross = abs(matrix) @ np.abs(point) + np.abs(target)
        if (np.abs(dense(matrix @ point) - target) > 2.0**-40 * gross + 2.0**-80 * gross.max(axis=0)).any():
            raise ValueError("the constraints contradict one another: no point meets them all")


def least_norm(point: Words, null: Words, exponents: Array) -> Array:
    """The point of least norm in point + span(null), once each row is divided by 2^exponent: the caller's units."""
    answer, rows = shifted(point[0], -exponents), np.flatnonzero(null[0].any(axis=1))
    change, first = -exponents[rows], -exponents[rows, :1]
    lengths = (exponent_of(null[0][rows]) + first).max(axis=0)
    basis, point = [shifted(word[rows], first - lengths) for word in null], [word[rows] for word in point]
    norm = IdentityTerm(len(rows), None, 1.0)
    rounding = Problem([norm], basis[0].shape).rounding
    for _ in range(32):
        heights = (exponent_of(point[0]) + change).max(axis=0)
        origin = [shifted(word, change - heights) for word in point]
        flat = Restricted(norm, np.ones((len(rows), 1)), origin, basis)
        point, change = flat.point(solve_restricted([flat], [], answer.shape[1], rounding).point), heights
        if (np.abs(origin[0]) <= 2.0**12 * np.abs(point[0])).all():  # Otherwise some digits have cancelled.
            break
    answer[rows] = shifted(point[0], change)
    return answer
