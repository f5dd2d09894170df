"""Squares plus hinges, absolute values and Huber pieces, under linear constraints: the exact minimiser, rounded."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numeric.routines.blocks import Block
from numeric.routines.checks import warn
from numeric.routines.convex_terms import Ramp
from numeric.routines.primitives.arrays import OUT_OF_RANGE, Array
from numeric.routines.ramps.statement import RampProblem, stated
from numeric.routines.ramps.units import in_own_units
from numeric.routines.ramps.verdicts import checked_minimum, is_only_minimum, modest_minimum, require_visible_slopes


def stated_minimum(statement: RampProblem) -> tuple[Array, bool]:
    """A minimiser, and whether it is the only one."""
    problem, exponents = in_own_units(statement)
    found, face = checked_minimum(problem, statement.meanings)
    if not (is_unique := is_only_minimum(found, face)):
        require_visible_slopes(face, found)
        found = modest_minimum(problem, found)
    scaled = np.where(np.abs(found.guess.z[0]) > found.error, found.guess.z[0], 0.0)
    point = np.ldexp(scaled, exponents)
    if not np.isfinite(point).all() or (np.abs(point[scaled != 0]) < np.finfo(float).tiny).any():
        raise ValueError(OUT_OF_RANGE)
    return point, is_unique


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
