"""Squares plus hinges, absolute values and Huber pieces, under linear constraints: the exact minimiser, rounded."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.blocks import Block
from numeric.routines.checks import ConvergenceError, warn
from numeric.routines.convex_terms import Ramp
from numeric.routines.primitives.arrays import OUT_OF_RANGE, Array
from numeric.routines.ramps.rational import exact_order, rational_minimum
from numeric.routines.ramps.settle import is_decided
from numeric.routines.ramps.statement import RampProblem, stated
from numeric.routines.ramps.units import in_own_units
from numeric.routines.ramps.verdicts import (
    InfeasibleError,
    checked_minimum,
    has_own_digits,
    is_only_minimum,
    modest_minimum,
    require_visible_slopes,
)
from numeric.routines.refinement.stacked_problem import UnboundedError
from numeric.routines.unrounded import rounded

# Up to these orders, fractions settle any doubt, and are tried before giving up.
QUICK_EXACT_ORDER, LARGEST_EXACT_ORDER = 24, 120
FAR_BOUND = 2.0**100


class FloatMinimum(NamedTuple):
    point: Array
    is_unique: bool
    doubt: int  # The order up to which it is worth a check in fractions.


def float_minimum(statement: RampProblem) -> FloatMinimum:
    problem, exponents = in_own_units(statement)
    found, face = checked_minimum(problem, statement.meanings)
    if not (is_unique := is_only_minimum(found, face)):
        require_visible_slopes(face, found)
        found = modest_minimum(problem, found)
    is_clear = is_unique and not found.is_excused and face.is_regular and is_decided(found)
    doubt = 0 if is_clear else QUICK_EXACT_ORDER if has_own_digits(face, found, is_unique) else 2 * QUICK_EXACT_ORDER
    has_equalities = (np.isinf(problem.lower[0]) & np.isinf(problem.upper[0])).any()
    if found.is_excused and (has_equalities or not is_unique):
        doubt = 0  # Columns or equations that are dependent to within rounding count so, and fractions would part them.
    point = np.ldexp(found.point, exponents)
    if not np.isfinite(point).all() or (np.abs(point[found.point != 0]) < np.finfo(float).tiny).any():
        raise ValueError(OUT_OF_RANGE)
    return FloatMinimum(point, is_unique, doubt)


def minimum_in_range(statement: RampProblem) -> FloatMinimum:
    """A bound such as 1e300 may be beyond the range once it is scaled. If a nearer one is idle, then so is it."""
    try:
        return float_minimum(statement)
    except ValueError as error:
        target, lower, upper = (rounded(values) for values in statement[4:7])
        is_far = ((target > FAR_BOUND) & (lower == 0)) | ((target < -FAR_BOUND) & (upper == 0))
        if error.args == (OUT_OF_RANGE,) and is_far.any():
            with suppress(ValueError):
                nearer = np.where(is_far, FAR_BOUND * np.sign(target), statement.target)
                found = float_minimum(statement._replace(target=nearer))
                if statement.rows.terms(found.point)[is_far].max() < FAR_BOUND / 2:
                    return found
        raise


def stated_minimum(statement: RampProblem) -> tuple[Array, bool]:
    """A minimiser, and whether it is the only one."""
    order = exact_order(statement)
    try:
        found = minimum_in_range(statement)
    except ValueError as error:
        is_verdict = isinstance(error, InfeasibleError | UnboundedError)
        is_stuck = isinstance(error, ConvergenceError) or error.args == (OUT_OF_RANGE,)
        if (is_verdict and order <= QUICK_EXACT_ORDER) or (is_stuck and order <= LARGEST_EXACT_ORDER):
            with suppress(ConvergenceError, type(error)):  # If the verdicts agree, the first has more to say.
                return rational_minimum(statement)
        raise
    if order <= found.doubt:
        with suppress(ConvergenceError):
            return rational_minimum(statement)
    return found.point, found.is_unique


def piecewise_minimum(
    blocks: Sequence[Block],
    sizes: Sequence[int],
    ramps: Sequence[Ramp],
    damping: Sequence[Any] | None = None,
    tilt: Sequence[Any] | None = None,
    constraints: Sequence[Block] = (),
    columns: int | None = None,
) -> tuple[Array, ...]:
    """As `joint_least_squares`, plus the ramps. The columns of matrix unknowns are problems of their own."""
    with np.errstate(all="ignore"):  # Overflow is looked for where it matters.
        statements = (stated(blocks, sizes, ramps, damping, tilt, constraints, k, columns) for k in range(columns or 1))
        points, are_unique = zip(*map(stated_minimum, statements), strict=True)
    if not all(are_unique):
        warn("the minimiser is not unique; this is one of them")
    return tuple(np.split(points[0] if columns is None else np.column_stack(points), np.cumsum(sizes)[:-1]))
