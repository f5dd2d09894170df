"""From a guess to the minimum, by moving rows from piece to piece until the optimality conditions hold.

Any guess with positive margins is the minimum of a problem with other data. As those data move in a straight line to
the true ones, the minimum moves straight towards the solution of its face, until a margin runs out and a row changes.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from numeric.routines.checks import ConvergenceError
from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import Words, add_up, entrywise_product, negated
from numeric.routines.ramps.certificates import confirmed_clash, confirmed_ray, is_level
from numeric.routines.ramps.face import UNCONFIRMED, Face
from numeric.routines.ramps.problem import Guess, Piecewise
from numeric.routines.ramps.settle import Settled, Unsolvable, is_confirmed, settled
from numeric.routines.refinement.stacked_problem import UnboundedError

UNBOUNDED = "there is no minimum: the objective is unbounded, as it improves without end along a feasible line"
NEAR_MISS = "; they miss only by the rounding of their numbers, so loosen them a little"


class ClashError(ValueError):
    """Its arguments mark constraints that cannot all hold, and give a remark for the message."""


def moved_by(words: Words, direction: Words, length: float) -> Words:
    return add_up([*words, *entrywise_product([np.float64(length)], direction)])


def crossed(problem: Piecewise, guess: Guess, spent: Any) -> Guess:
    """The rows whose margins are marked as spent go over to the piece beyond."""
    changed, beyond = spent.any(axis=0), np.where(spent[0], -1, 1)
    sides = np.where(changed, np.where(guess.sides == 0, beyond, 0), guess.sides).astype(np.int8)
    other = np.where(sides == 0, problem.upper[0] - problem.lower[0], np.inf)
    return guess._replace(sides=sides, margins=np.where(spent, 0.0, np.where(changed, other, guess.margins)))


def first_spent(margins: Array, rates: Array) -> tuple[float, Any]:
    """How far the margins last at these rates, and which end there."""
    lasts = np.where(rates < 0, margins / -rates, np.inf)
    length = float(lasts.min(initial=np.inf))
    if length > 0:
        return length, lasts <= length * (1 + 2.0**-40)
    spent = np.zeros(margins.shape, bool)
    spent.flat[lasts.argmin()] = True
    return 0.0, spent


def towards_solution(problem: Piecewise, guess: Guess, end: Guess) -> Guess:
    odds, spent = first_spent(guess.margins, end.margins)
    margins = np.where(np.isinf(guess.margins), np.inf, np.maximum(guess.margins + odds * end.margins, 0) / (1 + odds))
    z, u = (moved_by(b, add_up([*a, *negated(b)]), 1 / (1 + odds)) for a, b in ((guess.z, end.z), (guess.u, end.u)))
    return crossed(problem, Guess(z, u, guess.sides, margins), spent)


def along_drift(problem: Piecewise, guess: Guess, stall: Unsolvable) -> Guess | Settled:
    """Up to the first kink. As in least squares, what is dependent to within rounding counts as dependent."""
    drift, excused = stall
    if excused and not is_level(problem, drift.z[0], excused.guess.u[0]):
        excused = None
    is_primal, is_endless = drift.z[0].any(), np.isinf(first_spent(guess.margins, drift.rates * ~drift.is_slight)[0])
    is_about_equalities = np.isinf(guess.margins[:, drift.u[0] != 0]).all()
    if excused and (is_primal or is_endless) and (not drift.is_exact or (is_endless and is_about_equalities)):
        return excused
    length, spent = first_spent(guess.margins, drift.rates)
    if np.isinf(length):
        if is_primal:
            raise UnboundedError(UNBOUNDED + confirmed_ray(problem, drift.z))
        rows, remark = confirmed_clash(problem, drift.u)
        raise ClashError(rows, NEAR_MISS if excused else remark)
    z, u = moved_by(guess.z, drift.z, length), moved_by(guess.u, drift.u, length)
    return crossed(problem, Guess(z, u, guess.sides, np.maximum(guess.margins + length * drift.rates, 0)), spent)


def pivoted(problem: Piecewise, guess: Guess, is_bold: bool) -> Iterator[tuple[Settled, Face] | float]:
    """For each wrong face, how many rows are wrong; then the minimum. A bold move changes all those rows at once."""
    seen, random = set(), np.random.default_rng(0)
    while True:
        if (key := hash(guess.sides.tobytes())) in seen:  # Ties have led round in a circle. Break them.
            sizes = np.median(guess.margins[np.isfinite(guess.margins) & (guess.margins > 0)].tolist() or [1.0])
            guess = guess._replace(margins=guess.margins + 2.0**-20 * sizes * random.random(guess.margins.shape))
        seen.add(key)
        found: Any = settled(face := Face(problem, guess.sides), guess)
        if isinstance(found, Unsolvable):
            wrong = np.count_nonzero(found.drift.u[0]) / 2 + 1
            found = along_drift(problem, guess, found)
        if not isinstance(found, Settled):
            guess = found
            yield wrong
        elif (is_wrong := found.guess.margins < 0).any():
            guess = (
                crossed(problem, found.guess, is_wrong) if is_bold else towards_solution(problem, guess, found.guess)
            )
            yield int(is_wrong.sum())
        elif is_confirmed(found):
            yield found, face
        else:
            raise ConvergenceError(UNCONFIRMED)


def nearby_minimum(problem: Piecewise, guess: Guess) -> tuple[Settled, Face] | None:
    """By bold moves, for as long as each leaves far fewer rows wrong."""
    allowed = np.inf
    with suppress(ConvergenceError):
        for outcome in pivoted(problem, guess, is_bold=True):
            if isinstance(outcome, tuple):
                return outcome
            if outcome > allowed:
                break
            allowed = 0.7 * outcome
    return None


def minimum_from(problem: Piecewise, guesses: Iterable[Guess]) -> tuple[Settled, Face]:
    """Try each guess briefly. Then follow the line from the last, which is slow but sure."""
    tried: list[Guess] = []
    for guess in guesses:
        # The same sides are worth another try only from multipliers of another size, which leave less rounding.
        is_new = not tried or (guess.sides != tried[-1].sides).any()
        is_new = is_new or np.abs(guess.u[0]).max() < 2.0**-60 * np.abs(tried[0].u[0]).max()
        if is_new and (found := nearby_minimum(problem, guess)):
            return found
        tried = [guess] if is_new else [tried[0], guess]
    for outcome in islice(pivoted(problem, tried[-1], is_bold=False), 200 + 2 * min(problem.rows.height, 500)):
        if isinstance(outcome, tuple):
            return outcome
    raise ConvergenceError(UNCONFIRMED)
