"""An active-set proposer: solve a face in float64, move its wrong rows, and repeat.

It takes a few small solves where every kink is soft or belongs to one unknown. It need not end, and then gives up.
"""

from typing import Any

import numpy as np

from numeric.routines.primitives.arrays import Array
from numeric.routines.ramps.problem import Guess, Piecewise
from numeric.routines.ramps.saddle import PROPOSAL_ACCURACY, SaddleSystem

MOST_EXCHANGES = 40


def starting_sides(problem: Piecewise) -> Any:
    """Each unknown that has kinks is pinned at the one nearest 0. All other rows are between their limits."""
    rows, target = problem.rows, problem.target[0]
    kinks = rows.split + np.flatnonzero(problem.softness[0][rows.split :] == 0)
    kinks = kinks[np.argsort(np.abs(target[kinks]), kind="stable")]
    pinned, first = np.unique(rows.picks[kinks - rows.split], return_index=True)
    gap = rows.times(np.bincount(pinned, target[kinks[first]], rows.width).astype(float)) - target
    sides = np.zeros(rows.height, np.int8)
    sides[kinks] = np.sign(gap[kinks])
    return sides * np.isfinite(np.where(sides < 0, problem.lower[0], problem.upper[0]))


def rough_solution(problem: Piecewise, sides: Any) -> Guess:
    (bowl, rows), (target, lower, upper, softness) = problem[:2], (words[0] for words in problem[2:])
    inside = sides == 0
    u = np.where(inside, 0.0, np.where(sides < 0, lower, upper))
    force = bowl.pull - rows.back(u) if u.any() else bowl.pull
    z, u[inside] = SaddleSystem(bowl, rows.only(inside), softness[inside], PROPOSAL_ACCURACY).solve(
        force, target[inside]
    )
    gap = rows.times(z) - target - softness * u
    margins = np.where(inside, [u - lower, upper - u], np.where([sides < 0, sides > 0], [-gap, gap], np.inf))
    return Guess([z], [u], sides, margins)


def rows_to_move(problem: Piecewise, guess: Guess, worst: Array, is_pin: Any) -> Any:
    """Unknowns that have crossed a kink are pinned before others are freed, and the most pressed are freed first."""
    is_wrong = worst < 0
    if not (problem.bowl.terms or problem.rows.split):  # No unknown affects another.
        return is_wrong
    is_freed, crossings = (
        is_wrong & is_pin & (guess.sides == 0),
        np.count_nonzero(is_wrong & is_pin & (guess.sides != 0)),
    )
    free = problem.rows.width - np.count_nonzero(is_pin & (guess.sides == 0))
    room = 0 if crossings > free / 8 else max(free, 32)
    if len(places := np.flatnonzero(is_freed)) > room:
        curvature = problem.bowl.diagonal[problem.rows.picks[places - problem.rows.split]]
        is_wrong[places[np.argsort(worst[places] / np.sqrt(curvature + 2.0**-200))[room:]]] = False
    return is_wrong


def exchanged_guess(problem: Piecewise) -> Guess | None:
    split, is_hard = problem.rows.split, problem.softness[0] == 0
    has_kink = is_hard & (np.isfinite(problem.lower[0]) | np.isfinite(problem.upper[0]))
    is_flat = not problem.bowl.diagonal.any() and is_hard.all()
    if has_kink[:split].any() or is_flat:
        return None
    sides, is_pin, patience, fewest = starting_sides(problem), is_hard & (np.arange(len(is_hard)) >= split), 0, np.inf
    for _ in range(MOST_EXCHANGES):
        guess = rough_solution(problem, sides)
        worst = guess.margins.min(axis=0)
        if not np.abs(guess.z[0]).max() < 2.0**30:
            break
        if not (count := int(np.sum(worst < -(2.0**-40) * np.abs(guess.u[0]).max(initial=0)))):
            return guess._replace(margins=np.maximum(guess.margins, 0))
        patience, fewest = 6 if count < fewest else patience - 1, min(count, fewest)
        if not patience:
            break
        beyond = np.where(sides == 0, np.where(guess.margins[0] < 0, -1, 1), 0)
        sides = np.where(rows_to_move(problem, guess, worst, is_pin), beyond, sides).astype(np.int8)
    return None
