"""Ill-conditioned or singular problems with too many unknowns for a dense triangle.

Usually only a few directions are to blame. Pin one unknown for each, and the rest are well conditioned. Moving a pinned
unknown while the rest follow at the least cost gives a direction that is independent of them. Those few directions make
a small problem, which goes the way of a dense one, and so has the same rank and the same least norm.
"""

from contextlib import suppress

import numpy as np
from scipy import linalg

from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.deficient.staircase import descend_stairs, heaviest_first
from numeric.routines.deficient.subspace import Restricted, restricted_factor, without_noise
from numeric.routines.large_sparse.least_norm import FlatProblem
from numeric.routines.large_sparse.pinned import PinnedProblem
from numeric.routines.primitives.arrays import EPSILON, Array, Integers
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up, negated
from numeric.routines.refinement.refine import EXACT_FIT, linear_term
from numeric.routines.refinement.stacked_problem import NO_MINIMUM, Problem, Solution, UnboundedError, whole_views

FEW_PINS, MOST_PINS = 32, 512


def pin_flat_directions(pinned: PinnedProblem, most: int) -> bool:
    """False if there are too many. A full weight has no sparse root, so with one, nothing can be pinned."""
    count, allowed = 1, 0 if pinned.has_squares else min(most, 2**23 // pinned.width)
    while (directions := pinned.survivors(count)).size:
        if (allowed := allowed - directions.shape[1]) < 0:
            return False
        pinned.pin(linalg.qr(directions.T, mode="r", pivoting=True)[1][: directions.shape[1]])
        count = min(4 * count, allowed + 1) if directions.shape[1] == count else 1
    return True


def whole_solution(pinned: PinnedProblem, point: Words, rank: int | str | None) -> Solution:
    problem, minimum = pinned.problem, np.zeros(point[0].shape[1])
    if problem.wants_minimum:
        minimum, floor = pinned.value(problem.terms, point), EXACT_FIT if rank is None else 4 * EPSILON
        minimum[minimum <= floor**2 * np.square(point[0]).sum(axis=0)] = 0
        minimum -= 2 * linear_term(pinned.tilt, point)
    point = [pinned.units * word for word in point]
    return Solution(point, minimum, whole_views(problem, point), rank=rank)


def solve_pinned(pinned: PinnedProblem, most: int) -> Solution | None:
    if not pin_flat_directions(pinned, most):
        return None
    problem, pins = pinned.problem, np.flatnonzero(~pinned.loose[:, 0] & ~pinned.empty)
    origin, error = pinned.refined(problem.terms, pinned.tilt, pinned.targets, np.zeros(problem.shape), bits=50)
    if not error <= EPSILON**1.5:
        return None
    if problem.tilt and problem.tilt[0][pinned.empty].any():
        raise UnboundedError(NO_MINIMUM)
    solution = solve_along_pins(pinned, origin, pins) if pins.size else whole_solution(pinned, origin, None)
    if solution is None or not pinned.empty.any():
        return solution
    return solution._replace(rank=int(pinned.width if solution.rank is None else solution.rank) - pinned.empty.sum())


def solve_along_pins(pinned: PinnedProblem, origin: Words, pins: Integers) -> Solution | None:
    problem, units = pinned.problem, pinned.units
    basis, error = pinned.refined(pinned.untargeted, [], [], 1.0 * np.equal.outer(np.arange(len(units)), pins), bits=50)
    if not error <= EPSILON**1.5 or np.abs(pinned.gap([], basis)).max(initial=0) > EPSILON**1.5:
        return None
    restricted = [Restricted(term, units, origin, basis) for term in problem.terms]
    regular = restricted_factor(restricted, problem.rounding * max(term.blur for term in problem.terms)).rate < 1
    terms = [] if regular else heaviest_first(pinned.untargeted, units)
    if sum(term.transposed for term in terms) > 1:
        return None  # The dual's answer is made of what the staircase would take for rounding.
    if terms:
        basis, terms = purified(pinned, terms, basis)
    if len(terms) > 1 and min((term.sizes * units[:, 0]).max() for term in terms) < 2.0**-40:
        return None  # The directions have too few digits where so light a term looks.
    for _ in range(8):
        solution = descend_stairs(problem, units, pinned.exponents, origin, basis, at_once=regular)
        if not regular and len(solution.views) > len(heaviest_first(problem.terms, units)):
            break  # Some rows were dwarfed, and the directions have too few digits for those.
        if len(terms) > 1 and not sees_nothing_beyond_its_view(pinned, solution):
            break
        # The directions are independent of the loose unknowns but for what the light terms see. So those follow.
        pulls = [units * word for term, point, _ in solution.views for word in term.descent(point, MOST_BITS)[0]]
        moved = pinned.refined(pinned.untargeted, pinned.tilt + pulls, [], np.zeros(problem.shape), bits=50)[0]
        origin = add_up([*origin, *moved])
        if (np.abs(moved[0]) <= 2.0**-92 * np.abs(solution.views[0][1][0] / units).max(axis=0)).all():
            return with_loose_ranks(pinned, solution, [units * word for word in moved])
    return None


def purified(pinned: PinnedProblem, terms: list[CostTerm], basis: Words) -> tuple[Words, list[CostTerm]]:
    """The directions without noise, and without the trace of a faint damping; and the terms that still shape them."""
    if len(terms) > 1 and terms[-1].lengths[0] == 1:
        blind, error = pinned.refined(terms[:-1], [], [], basis[0], bits=50)
        if error <= EPSILON**1.5 and np.abs(blind[0] - basis[0]).max() < 2.0**-20:
            basis, terms = blind, terms[:-1]
    misfit = np.sqrt(pinned.value(terms, basis))
    misfit *= misfit < pinned.problem.rounding
    return without_noise(basis, misfit, lambda x: pinned.value(terms, [x]) ** 0.5), terms


def sees_nothing_beyond_its_view(pinned: PinnedProblem, solution: Solution) -> bool:
    """For each term. A direction holds traces of the lighter terms, which a heavy one may mistake for rounding."""
    for term, view, _ in solution.views[:-1]:
        beyond = [word / pinned.units for word in add_up([*solution.point, *negated(view)])]
        if (pinned.value([term.untargeted()], beyond) > 2.0**-170 * np.square(beyond[0]).sum(axis=0)).any():
            return False
    return True


def with_loose_ranks(pinned: PinnedProblem, solution: Solution, moved: Words) -> Solution:
    """Each loose unknown adds to the rank of the first term that sees it."""
    problem, units = pinned.problem, pinned.units
    views, unseen = [], pinned.loose[:, 0]
    for term, point, rank in solution.views:
        seen = unseen & (term.sizes * units[:, 0] > problem.rounding)
        views.append((term, add_up([*point, *moved]), rank + int(seen.sum())))
        unseen = unseen & ~seen
    return solution._replace(point=views[-1][1], views=views)


def solve_flat(flat: FlatProblem) -> Solution | None:
    found = flat.least_norm()
    return found and whole_solution(flat, *found)


def solve_large_sparse(problem: Problem, units: Array, exponents: Array, gram_fits: bool) -> Solution | None:
    """The normal equations fill in less than the full system, and many pins cost more than a flat solve."""
    first, *others = [(problem, units, exponents, squared) for squared in ((True, False) if gram_fits else (False,))]
    attempts = [
        lambda: solve_pinned(PinnedProblem(*first), FEW_PINS),
        lambda: solve_flat(FlatProblem(*first)),
        lambda: others and solve_pinned(PinnedProblem(*others[0]), FEW_PINS),
        lambda: solve_pinned(PinnedProblem(*first), MOST_PINS),
    ]
    for attempt in attempts:
        with suppress(linalg.LinAlgError):
            if solution := attempt():
                return solution
    return None
