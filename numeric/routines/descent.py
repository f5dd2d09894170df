"""Gradient descent on ‖y − Xw‖² + damping·‖w‖², with a safe step and a number of steps that is known to suffice."""

import itertools
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh_tridiagonal

from numeric.promises import Promise, Technique, declares
from numeric.routines.blocks import Block, block_term
from numeric.routines.checks import ConvergenceError, warn
from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.least_squares import solve_blocks
from numeric.routines.paths.columns import column_lengths
from numeric.routines.primitives.arrays import EPSILON, Array, Matrix
from numeric.routines.primitives.multiword import add_up

Gradient = Callable[[Matrix, Array, Array], Array]
MOST_STEPS = 200_000
# One run of descent shrinks every error by this factor. Two runs reach full accuracy, unless a short column hides one.
SHRINKAGE = 1e-10
MOST_REFINEMENTS = 4
WIDEST_SPREAD = 4e6  # Momentum is set for curvatures no further apart than this.
TOO_SLOW = (
    f"gradient descent would not converge in {MOST_STEPS:,} steps, as the columns of X are too nearly dependent; "
    "add a penalty, or use a direct solver such as ols.solve"
)


class Pace(NamedTuple):
    step: Array
    momentum: float  # The share of the last move that the next carries on.

    @staticmethod
    def suiting(least: float, largest: float, units: Array) -> "Pace":
        """Polyak's, under which every curvature between these loses its error at the same rate, and none gains."""
        low, high = max(least, largest / WIDEST_SPREAD) ** 0.5, largest**0.5
        return Pace(4 / (high + low) ** 2 / units**2, ((high - low) / (high + low)) ** 2)

    def iterates(self, gradient: Callable[[Array], Array], w: Array) -> Iterator[Array]:
        move = np.zeros_like(w)
        while True:
            move *= self.momentum
            move -= self.step * gradient(w)
            yield (w := w + move)


@declares(Promise(technique=Technique.GRADIENT_STEPS))
def gradient_descent(X: Matrix, y: Array, *, gradient: Gradient, damping: float = 0.0) -> Array:
    """The least-norm minimiser, or a ConvergenceError.

    A small gradient does not show that w is accurate. But the error obeys e ← e − η·gradient(X, 0, e) whatever y is,
    so running that recursion on a random e shows how many steps every error needs.
    """
    with np.errstate(over="ignore"):
        lengths = column_lengths(X)
    empty = lengths == 0
    if not (lengths.max() < 1e100 and lengths[~empty].min(initial=1) > 1e-100) or abs(X[:, empty]).sum():
        raise ValueError("gradient descent needs the columns of X to have lengths between 1e-100 and 1e100")
    if damping and not 1e-200 < damping < 1e200:
        raise ValueError("gradient descent needs a penalty of 0, or between 1e-200 and 1e200")
    lengths = np.hypot(lengths, np.sqrt(damping))
    lengths[lengths == 0] = lengths.max() or 1.0
    zero = np.zeros_like(y)

    def curvature(e: Array) -> Array:
        return gradient(X, zero, e)

    noise = np.random.default_rng(0).standard_normal(len(lengths))
    # A step for each coordinate is descent in units that give the columns equal length. It is quicker, but finds the
    # least norm in those units, so it is used only if the minimiser is unique: that is, if the whole probe vanishes.
    scalings = {True: (lengths, partial(np.multiply, lengths)), False: (np.full_like(lengths, lengths.max()), X.dot)}
    range_in = cache(lambda is_scaled: curvature_range(curvature, noise, scalings[is_scaled][0]))
    for is_range_trusted, is_scaled in itertools.product((True, False), repeat=2):
        (least, largest), (units, measured) = range_in(is_scaled), scalings[is_scaled]
        if least * WIDEST_SPREAD * (100 if is_range_trusted else 1) < largest:  # It is hopeless, or has been tried.
            continue
        pace = Pace.suiting(least * is_range_trusted, largest, units)
        count, left = steps_to_shrink(curvature, noise / lengths, pace, measured)
        if count:
            break
    else:
        raise ConvergenceError(TOO_SLOW)

    term = block_term(Block(X, y), (len(lengths), 1))

    def precise_gradient(term: CostTerm, w: Array, bits: float) -> Array:
        pieces, _ = term.descent([w[:, None]], bits)
        return -2 * add_up([*pieces, -damping * w[:, None]], 2)[0][:, 0]

    def refined(term: CostTerm, w: Array, bits: float = 48) -> Array:
        slope = precise_gradient(term, w, bits)
        return w + run_descent(lambda change: slope + curvature(change), pace, count)

    w = run_descent(lambda w: gradient(X, y, w), pace, count)
    gross = np.abs(lengths * w).sum() + np.sqrt(len(y)) * np.abs(y).max()
    for _ in range(MOST_REFINEMENTS):
        # Rounding in the gradient reaches w through the spread of the curvatures, which is below (count/8)².
        with np.errstate(all="ignore"):
            bits = np.fmin(np.log2((count / 8) ** 2 * gross / lengths.min() / np.abs(w).max()), 48)
        w, before = refined(term, w, bits), w
        if SHRINKAGE * np.abs(lengths * (w - before)).max() <= EPSILON * lengths.min() * np.abs(w).max():
            break
    if not np.abs(precise_gradient(term, w, 0) / lengths).max() <= 64 * EPSILON * gross:
        raise ConvergenceError(TOO_SLOW)
    if (size := np.linalg.norm(lengths * left)) > 1e-6:
        # What is left of the probe must be in the null space of X, and not merely too slow to see.
        if np.linalg.norm(X @ refined(term.untargeted(), left)) > 8 * EPSILON * size:
            raise ConvergenceError(TOO_SLOW)
        # Descent cannot tell that from a direction that is all but null, along which the minimiser may lie far out.
        direct = solve_blocks([Block(X, y, name="X")], damping, None, (), block_term).point
        if np.abs(lengths * (w - direct)).max() > 2.0**-42 * np.abs(lengths * direct).max():
            raise ConvergenceError(TOO_SLOW)
        if not damping:
            warn("the columns of X are dependent, so the minimiser is not unique; returning the one of least norm")
    return w


def curvature_range(curvature: Callable[[Array], Array], start: Array, units: Array) -> tuple[float, float]:
    """About the least curvature that is not 0, and a bound on the largest, in these units, by Lanczos's recurrence."""
    v, before, diagonal, beside = start / np.linalg.norm(start), np.zeros_like(start), list[float](), [0.0]
    for length in (6, 10, 16, 25, 40, 64, 100, 160, 250):
        while len(diagonal) < length and (not diagonal or beside[-1] > 1e-13 * max(diagonal)):
            image = curvature(v / units) / units - beside[-1] * before
            diagonal.append(float(v @ image))
            image -= diagonal[-1] * v
            beside.append(float(np.linalg.norm(image)))
            v, before = image / (beside[-1] or 1.0), v
        values, vectors = eigh_tridiagonal(diagonal, beside[1:-1])
        if not values[-1] > 0:
            return 1.0, 1.0
        doubts, first = beside[-1] * np.abs(vectors[-1]), np.argmax(values > 1e-12 * values[-1])
        if doubts[first] <= values[first] / 10 and doubts[-1] <= values[-1] / 20:
            return values[first] - doubts[first], 1.02 * values[-1] + doubts[-1]
    return max(values[first] / 2, values[-1] / WIDEST_SPREAD), 1.02 * values[-1] + doubts[-1]


def steps_to_shrink(
    curvature: Callable[[Array], Array], error: Array, pace: Pace, measured: Callable[[Array], Array]
) -> tuple[int, Array]:
    """How many steps shrink the measured error enough, or 0 if that is too many; and the error then left."""
    sizes = [np.linalg.norm(measured(error))]
    goal, stride = SHRINKAGE * min(float(sizes[0]), 1.0), int(2 / (1 - pace.momentum))
    errors = itertools.islice(pace.iterates(curvature, error), stride - 1, MOST_STEPS, stride)
    for count, error in zip(itertools.count(stride, stride), errors):
        sizes.append(size := np.linalg.norm(measured(error)))
        if size <= goal:
            return count, error
        if len(sizes) > 8:  # With momentum the error swings, and only a long run shows its decay.
            rate = max(sizes[-3:]) / max(sizes[-9:-6])
            # The quick components die first, so the rate only ever slows: if this one is too slow, so are the rest.
            if not (rate < 1 and size * rate ** ((MOST_STEPS - count) / (6 * stride)) <= goal):
                break
    return 0, error


def run_descent(gradient: Callable[[Array], Array], pace: Pace, count: int) -> Array:
    return next(itertools.islice(pace.iterates(gradient, np.zeros_like(pace.step)), count - 1, None))
