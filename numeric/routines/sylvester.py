"""Least squares in a matrix that is multiplied from both sides: the exact minimiser for the numbers given, rounded."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from numeric.routines.checks import ConvergenceError, warn
from numeric.routines.factorisations.conjugate_gradients import StalledError
from numeric.routines.primitives.arrays import EPSILON, OUT_OF_RANGE, Array, Matrix
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up, shifted
from numeric.routines.refinement.refine import CHEAP_WORK, MOST_PASSES, PATIENCE, SPREAD, TINY, require_digits
from numeric.routines.square import MOST_DENSE
from numeric.routines.two_sided.diagonalised import Diagonalised
from numeric.routines.two_sided.flat_directions import require_level, shortest_minimiser
from numeric.routines.two_sided.sandwiched import Sandwich, Sandwiched

ALWAYS_DENSE = 500
NEARLY_SINGULAR = (
    "the Sylvester equation is singular, or too near it for its solution to be found; "
    "add a multiple of the unknown's squared norm"
)


def two_sided_least_squares(sandwiches: Sequence[Sandwich], shape: tuple[int, int], tilt: Matrix = None) -> Array:
    """Diagonalise both sides of the equation, solve it entry by entry, and refine the answer against the data.

    This minimises Σ sandwiches − 2 tr(tiltᵀX) over a matrix X of this shape. No Kronecker product is formed.
    """
    with np.errstate(all="ignore"):  # The result is checked for its range.
        problem = Sandwiched(sandwiches, shape, tilt)
        system, x = first_success(problem)
        point = shifted(x[0], problem.exponents) + 0.0
    if not np.isfinite(point).all() or (x[0].any() and np.abs(point).max() < np.finfo(float).tiny):
        raise ValueError(OUT_OF_RANGE)
    if flat := np.count_nonzero(system.flat):
        counts = f"rank {point.size - flat} with {point.size} unknowns"
        warn(f"the minimiser is not unique ({counts}); this is the one of least norm")
    return point


def first_success(problem: Sandwiched) -> tuple[Diagonalised, Words]:
    """A long side stays sparse. Should that fail, as it does where the side is singular, a modest one is made dense."""
    for most_dense in (ALWAYS_DENSE, MOST_DENSE):
        system = Diagonalised(problem, most_dense)
        with suppress(StalledError):
            return system, two_sided_point(system)
        if not any(is_long and order <= MOST_DENSE for is_long, order in zip(system.long, problem.shape, strict=True)):
            break
    raise ConvergenceError(NEARLY_SINGULAR)


def two_sided_point(system: Diagonalised) -> Words:
    problem = system.problem
    if system.flat.any() and problem.has_faint_parts:
        raise ValueError(OUT_OF_RANGE)
    if system.is_blurred or not system.is_regular():
        raise StalledError
    x = refined_matrix(system, [system.solve(problem.descent([], 0))])
    if not system.flat.any():
        return x
    require_level(system, x)
    return shortest_minimiser(system, x)


def allowed_errors(size: Array, is_cheap: bool) -> Array:
    """Each entry gets digits of its own. In a large problem, the smallest get a few less."""
    measure = np.maximum(size, SPREAD * size.max())
    return (
        EPSILON / 2 * (measure if is_cheap else np.maximum(measure, np.minimum(2.0**9 * measure, size.max() / 16)))
        + TINY
    )


def refined_matrix(system: Diagonalised, x: Words) -> Words:
    """The diagonalisation proposes steps, and residuals against the data as given decide where they end."""
    problem = system.problem
    heights = (flank.matrix.shape[0] for flanks in system.sides for flank in flanks)
    is_cheap = max(heights) * x[0].size <= CHEAP_WORK
    # The step back from a nearby point, all in float64, shows how far rounding reaches and so what bits are needed.
    away = x[0] * np.random.default_rng(0).random(x[0].shape)
    reach = np.abs(system.solve(problem.descent([x[0] + away], 0)) + away) + EPSILON * np.abs(x[0]).max()
    bits, step, best, patience = 0.0, x[0], np.inf, PATIENCE
    for _ in range(MOST_PASSES):
        needed = min(np.log2((reach / allowed_errors(np.abs(x[0]), is_cheap)).max() + 1) + 6, MOST_BITS)
        if np.isnan(needed):
            raise ValueError(OUT_OF_RANGE)
        if needed > bits or np.abs(step).max() > 2.0**-bits * np.abs(x[0]).max():
            bits = max(bits, needed + 2)
            residual = problem.descent(x, bits)
        else:  # The step was so small that float64 is enough for what it changed.
            residual = add_up([*residual, *problem.descent([step], 0, targeted=False)])
        x = add_up([*x, step := system.solve(residual)])
        allowed = allowed_errors(np.abs(x[0]), is_cheap)
        if (np.abs(step) <= allowed).all() and (bits >= MOST_BITS or (reach <= 2.0 ** (bits - 6) * allowed).all()):
            break
        patience, best = PATIENCE if np.abs(step).max() < best / 2 else patience - 1, min(best, np.abs(step).max())
        if not patience:
            break
    require_digits(np.abs(step).max() / (np.abs(x[0]).max() + TINY))
    if np.abs(x[0]).max() > 2.0**-16 / SPREAD and np.abs(x[0]).min() < SPREAD * np.abs(x[0]).max():
        # The targets are near 1, so such entries may matter to the fit.
        raise ValueError("the entries of the solution differ too much in size for all to be found; rescale the data")
    # What is left far below the other entries, and within the last step's doubt, is 0.
    return [np.where(np.abs(x[0]) <= np.minimum(allowed, np.abs(step).max()), 0.0, word) for word in x]
