"""Stacked least squares: the exact minimiser for the numbers as given, rounded."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from numeric.promises import Promise, Technique, declares
from numeric.routines.blocks import Block, MakeTerm, as_columns, block_term, constraint_term, damping_term
from numeric.routines.checks import warn
from numeric.routines.primitives.arrays import OUT_OF_RANGE, Array, row_ranges
from numeric.routines.refinement.stacked_problem import Problem
from numeric.routines.routing.dual import solve_dual, suits_dual
from numeric.routines.routing.primal import Answer, solve_primal
from numeric.routines.routing.sparse_targets import batch_of, batch_size, gram_form, some_sides
from numeric.routines.unrounded import Unrounded, from_words, rounded, unrounded, words_of


def unknown_shape(blocks: Sequence[Block], tilt: Array | None) -> tuple[int, ...]:
    widths = {block.matrix.shape[1] for block in blocks if block.matrix is not None}
    for block in blocks:
        heights = {array.shape[0] for array in (block.target, block.weight, block.covariance) if array is not None}
        if block.matrix is None:
            widths |= heights
        elif heights - {block.matrix.shape[0]}:
            raise ValueError(f"sizes do not match: {block.name} has {block.matrix.shape[0]} rows, unlike its target")
    widths |= set() if tilt is None else {tilt.shape[0]}
    sides = {array.shape[1:] for array in (tilt, *(block.target for block in blocks)) if array is not None} - {()}
    if len(widths) != 1 or len(sides) > 1:
        raise ValueError("sizes do not match: the arguments do not agree on the shape of the unknown")
    return widths.pop(), *(sides.pop() if sides else ())


def solve_blocks(
    blocks: Sequence[Block],
    damping: Any,
    tilt: Array | None,
    constraints: Sequence[Block],
    make_term: MakeTerm,
    wants_minimum: bool = False,
) -> Answer:
    """The whole route: state the problem, solve it on its smaller side, and shape the answer as the targets are."""
    given = unknown_shape([*blocks, *constraints], tilt)
    shape = (given[0], given[1] if given[1:] else 1)
    damping = from_words([np.full(given[0], word, dtype=float) for word in words_of(damping)])
    if not (np.isfinite(rounded(damping)).all() and rounded(damping).min() >= 0):
        raise ValueError("the factor on the squared norm must be finite and not negative")
    if size := batch_size([*blocks, *constraints]):
        if not (constraints or wants_minimum) and (form := gram_form(blocks, damping, tilt)):
            return solve_blocks([form[0]], damping, form[1], (), make_term)
        batches = (
            (batch_of(blocks, run), damping, some_sides(tilt, run), batch_of(constraints, run))
            for run in row_ranges(shape[1], size)
        )
        points, minima, ranks = zip(*(solve_blocks(*batch, make_term, wants_minimum) for batch in batches), strict=True)
        return Answer(np.hstack(points), np.concatenate(minima), ranks[0])
    with np.errstate(all="ignore"):  # Overflow is looked for where it matters.
        terms = [make_term(block, shape) for block in blocks]
        penalty = [damping_term(damping, shape)] if rounded(damping).any() or not terms else []
        tilts = [] if tilt is None else words_of(as_columns(tilt, shape[1]))
        constraint = constraint_term(constraints, shape) if constraints else None
        problem = Problem(terms + penalty, shape, tilts, constraint, wants_minimum)
        wide = suits_dual(problem, terms, damping)
        point, minimum, rank = solve_dual(problem, terms, damping) if wide else solve_primal(problem)
    if not np.isfinite(point).all() or (wants_minimum and not np.isfinite(minimum).all()):
        raise ValueError(OUT_OF_RANGE)
    return Answer(point.reshape(given) + 0.0, minimum if given[1:] else minimum.item(), rank)


def warn_unless_unique(answer: Answer) -> Answer:
    if answer.rank is not None:
        counts = f"rank {answer.rank} with {len(answer.point)} unknowns"
        warn(f"the minimiser is not unique ({counts}); this is the one of least norm")
    return answer


@declares(Promise(technique=Technique.STACKED_SQUARES))
def least_squares(
    blocks: Sequence[Block],
    damping: Any = 0.0,
    tilt: Array | None = None,
    constraints: Sequence[Block] = (),
    make_term: MakeTerm = block_term,
) -> Array:
    """Minimise Σ blocks + damping‖w‖² − 2 tiltᵀw subject to the constraints. Damping may differ by unknown."""
    return warn_unless_unique(solve_blocks(blocks, damping, tilt, constraints, make_term)).point


@declares(Promise(technique=Technique.STACKED_SQUARES))
def unrounded_least_squares(blocks: Sequence[Block], damping: Any = 0.0, tilt: Any = None) -> Unrounded:
    """The same in three words, for a fit that goes on into a problem."""
    first = warn_unless_unique(solve_blocks(blocks, damping, tilt, (), block_term))
    point = in_three_words(first.point, blocks, damping, tilt)
    if first.rank is None or len(blocks) > 1 or blocks[0].matrix is None:
        return point
    # No residual shows the rounding along the null space. The least norm lies in the span of the rows.
    rows = [Block(blocks[0].matrix[:].T, point)]
    mix = in_three_words(solve_blocks(rows, 0.0, None, (), block_term).point, rows, 0.0, None)
    return rows[0].matrix @ mix


def in_three_words(start: Array, blocks: Sequence[Block], damping: Any, tilt: Any) -> Unrounded:
    """Each solve is for what the last has left."""

    def corrected_once(point: Unrounded) -> Unrounded:
        left = [block._replace(target=unexplained(block, point)) for block in blocks]
        pull = None if tilt is None and not rounded(damping) else (0 if tilt is None else tilt) - damping * point
        return point + solve_blocks(left, damping, pull, (), block_term).point

    point = corrected_once(unrounded(start))
    with suppress(ValueError):  # The third word of an ill-conditioned fit is out of reach.
        point = corrected_once(point)
    return point


def unexplained(block: Block, point: Unrounded) -> Unrounded:
    fit = point if block.matrix is None else block.matrix @ point
    return -fit if block.target is None else block.target - fit


@declares(Promise(technique=Technique.STACKED_SQUARES))
def least_squares_minimum(
    blocks: Sequence[Block],
    damping: Any = 0.0,
    tilt: Array | None = None,
    constraints: Sequence[Block] = (),
    make_term: MakeTerm = block_term,
) -> tuple[Array, Any]:
    """As `least_squares`, with the objective at the exact minimiser, which rounding w would spoil."""
    return warn_unless_unique(solve_blocks(blocks, damping, tilt, constraints, make_term, wants_minimum=True))[:2]


def noise_variance(minimum: Any, count: float) -> Any:
    """The residual sum of squares over the count."""
    variance = rounded(minimum / count)
    if not np.all((minimum == 0) | (np.isfinite(variance) & (variance >= np.finfo(float).tiny))):
        raise ValueError(OUT_OF_RANGE)
    if np.any(variance == 0):
        warn("the fit is exact, so the variance is 0 and the likelihood has no maximum")
    return variance
