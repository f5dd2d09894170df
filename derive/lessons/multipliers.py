"""The multipliers that go with a known optimum of a convex problem."""

from collections.abc import Sequence
from fractions import Fraction
from math import prod

import numpy as np
from scipy.optimize import linprog

from derive import operators as ops
from derive.arithmetic.limits import NoValue
from derive.audit.case import Array, Case, array_shape
from derive.exact import Values, evaluate
from derive.exact.evaluating.inspection import plain
from derive.lessons.comparison import case_at
from derive.lessons.sheet import plainest
from derive.optimise.convex.kinked import Multiplied
from derive.optimise.convex.steps import ConvexSteps
from derive.report.symbols import symbols_of
from derive.terms import Relation, Statement, Term, build
from derive.terms.existence import indices_in

_ROUNDING = 1e-9


def multipliers_at(steps: ConvexSteps, point: Values) -> Values | None:
    """On a curved piece a multiplier is the slope. The conditions are then linear in the others."""
    curved = [part for part in steps.kinked if part.ramp.curvature]
    found = {part.multiplier.data: evaluate(part.form.placed(_clipped(part)), point) for part in curved}
    sought = [*(part.multiplier for part in steps.kinked if part not in curved), *steps.multipliers]
    conditions = [*steps.conditions_of_optimum, *(limit for part in steps.kinked for limit in part.limits)]
    try:
        others = _meeting(conditions, sought, point | found) if sought else {}
    except NoValue:
        return None
    return None if others is None else found | others


def slack(part: Multiplied) -> Term:
    """An array that is 0 where an entry lies on the kink, the bound or the curved piece."""
    return part.form.placed(build.sub(_past_knot(part), _clipped(part)) if part.ramp.curvature else _past_knot(part))


def _past_knot(part: Multiplied) -> Term:
    return build.sub(part.at(part.argument), part.ramp.knot.term())


def _clipped(part: Multiplied) -> Term:
    lower, upper = part.ramp.lower, part.ramp.upper
    t = _past_knot(part) if lower is None else ops.larger(lower.term(), _past_knot(part))
    return t if upper is None else build.neg(ops.larger(build.neg(upper.term()), build.neg(t)))


def _meeting(conditions: Sequence[Statement], symbols: Sequence[Term], point: Values) -> Values | None:
    """Values of the symbols that meet linear conditions most nearly, by a linear programme."""
    known = [s for s in symbols_of(side for each in conditions for side in each.sides) if s not in symbols]
    case = case_at(point, known)
    shapes = [array_shape(symbol, case.sizes) for symbol in symbols]
    ends = np.cumsum([prod(shape) for shape in shapes], dtype=int)

    def placed(numbers: Array) -> dict[Term, Array]:
        parts = np.split(numbers, ends[:-1])
        return {symbol: part.reshape(shape) for symbol, part, shape in zip(symbols, parts, shapes, strict=True)}

    *moved, start = (_shortfalls(conditions, case.with_arrays(placed(row))) for row in np.eye(ends[-1] + 1, ends[-1]))
    # The last variable is the largest shortfall.
    matrix = np.column_stack([*(each - start for each in moved), -np.ones_like(start)])
    best = linprog([0] * ends[-1] + [1], matrix, -start, bounds=[(None, None)] * ends[-1] + [(0, None)])
    if not best.success or best.fun > _ROUNDING:
        return None
    numbers = np.array([plainest(Fraction(number)) for number in best.x[:-1]])
    return {symbol.data: array.tolist() for symbol, array in placed(numbers).items()}


def _shortfalls(conditions: Sequence[Statement], case: Case) -> Array:
    """For each entry of each condition, at each index: a number that is positive where it fails."""
    point, found = case.data.point(), []
    for condition in conditions:
        gap = plain(build.sub(*condition.oriented().sides))
        gaps = [float(entry) for at in point.each_index(indices_in(condition)) for entry in at.value(gap).entries()]
        found += [-each for each in gaps] + (gaps if condition.relation is Relation.EQUAL else [])
    return np.array(found)
