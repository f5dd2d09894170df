"""Gradient descent on ‖y − Xw‖² + damping·‖w‖², with a safe step and a number of steps that is known to suffice."""

import itertools
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from numeric.promises import Promise, Technique, declares
from numeric.routines.blocks import Block, block_term
from numeric.routines.checks import ConvergenceError, warn
from numeric.routines.least_squares import solve_blocks
from numeric.routines.paths.columns import PreciseColumns, column_lengths
from numeric.routines.primitives.arrays import EPSILON, Array, Matrix
from numeric.routines.primitives.multiword import add_up

Gradient = Callable[[Matrix, Array, Array], Array]
MOST_STEPS = 200_000
# One run of descent shrinks every error by this factor. Two runs reach full accuracy, unless a short column hides one.
SHRINKAGE = 1e-10
MOST_REFINEMENTS = 4
# Where plain steps are too slow, each carries on this share of the last. That suits curvatures up to 10⁶ apart.
MOMENTUM = 0.998
TOO_SLOW = (
    f"gradient descent would not converge in {MOST_STEPS:,} steps, as the columns of X are too nearly dependent; "
    "add a penalty, or use a direct solver such as ols.solve"
)


class Pace(NamedTuple):
    step: Array
    momentum: float = 0.0

    def iterates(self, gradient: Callable[[Array], Array], w: Array) -> Iterator[Array]:
        move = np.zeros_like(w)
        while True:
            move = self.momentum * move - self.step * gradient(w)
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

    probe = np.random.default_rng(0).standard_normal(len(lengths)) / lengths
    # A step for each coordinate is descent in units that give the columns equal length. It is quicker, but finds the
    # least norm in those units, so it is used only if the minimiser is unique: that is, if the whole probe vanishes.
    step_for = cache(lambda is_scaled: safe_step(curvature, probe, lengths if is_scaled else np.ones_like(lengths)))
    for momentum, is_scaled in itertools.product((0.0, MOMENTUM), (True, False)):
        pace = Pace(step_for(is_scaled), momentum)
        count, left = steps_to_shrink(curvature, probe, pace, partial(np.multiply, lengths) if is_scaled else X.dot)
        if count:
            break
    else:
        raise ConvergenceError(TOO_SLOW)

    precise = PreciseColumns(X, lengths)

    def precise_gradient(target: Array, w: Array) -> Array:
        return -2 * add_up([*precise.correlate(precise.subtract(w, [target])), -damping * w], 2)[0]

    def refined(target: Array, w: Array) -> Array:
        slope = precise_gradient(target, w)
        return w + run_descent(lambda change: slope + curvature(change), pace, count)

    w = run_descent(lambda w: gradient(X, y, w), pace, count)
    for _ in range(MOST_REFINEMENTS):
        w, before = refined(y, w), w
        if SHRINKAGE * np.abs(lengths * (w - before)).max() <= EPSILON * lengths.min() * np.abs(w).max():
            break
    rounding = 64 * EPSILON * (np.abs(lengths * w).sum() + np.sqrt(len(y)) * np.abs(y).max())
    if not np.abs(precise_gradient(y, w) / lengths).max() <= rounding:
        raise ConvergenceError(TOO_SLOW)
    if (size := np.linalg.norm(lengths * left)) > 1e-6:
        # What is left of the probe must be in the null space of X, and not merely too slow to see.
        if np.linalg.norm(X @ refined(zero, left)) > 8 * EPSILON * size:
            raise ConvergenceError(TOO_SLOW)
        # Descent cannot tell that from a direction that is all but null, along which the minimiser may lie far out.
        direct = solve_blocks([Block(X, y, name="X")], damping, None, (), block_term).point
        if np.abs(lengths * (w - direct)).max() > 2.0**-42 * np.abs(lengths * direct).max():
            raise ConvergenceError(TOO_SLOW)
        if not damping:
            warn("the columns of X are dependent, so the minimiser is not unique; returning the one of least norm")
    return w


def safe_step(curvature: Callable[[Array], Array], probe: Array, units: Array) -> Array:
    """1.5/L in these units, with the largest curvature L from power iteration. Any step below 2/L converges."""
    v = probe * units / np.linalg.norm(probe * units)
    for _ in range(50):
        v = curvature(v / units) / units
        largest = np.linalg.norm(v / (peak := np.abs(v).max() or 1.0)) * peak or 1.0
        v /= largest
    return 1.5 / largest / units**2


def steps_to_shrink(
    curvature: Callable[[Array], Array], error: Array, pace: Pace, measured: Callable[[Array], Array]
) -> tuple[int, Array]:
    """How many steps shrink the measured error enough, or 0 if that is too many; and the error then left."""
    size = np.linalg.norm(measured(error))
    goal = SHRINKAGE * min(float(size), 1.0)
    stride = 4000 if pace.momentum else 20  # With momentum the error swings, and only a long run shows its decay.
    errors = itertools.islice(pace.iterates(curvature, error), stride - 1, MOST_STEPS, stride)
    for count, error in zip(itertools.count(stride, stride), errors):
        size, before = np.linalg.norm(measured(error)), size
        if size <= goal:
            return count, error
        # The quick components die first, so the rate only ever slows: if this one is too slow, so are the rest.
        if not (size < before and size * (size / before) ** ((MOST_STEPS - count) / stride) <= goal):
            break
    return 0, error


def run_descent(gradient: Callable[[Array], Array], pace: Pace, count: int) -> Array:
    return next(itertools.islice(pace.iterates(gradient, np.zeros_like(pace.step)), count - 1, None))
