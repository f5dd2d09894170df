"""From the records to one list of rows, exactly, in the caller's units.

The objective is halved, so that H is the Gram matrix of the squares. A row's factor moves into its target and limits.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from numeric.routines.blocks import Block
from numeric.routines.checks import require_finite
from numeric.routines.convex_terms import Ramp
from numeric.routines.joint import column_group, joined_block
from numeric.routines.primitives.arrays import Matrix, dense, stacked_rows, stored_entries
from numeric.routines.ramps.rows import RampRows
from numeric.routines.unrounded import from_words, rounded, unrounded, words_of, wordwise


class RowGroup(NamedTuple):
    """The rows of one record. They have a matrix, or else each picks an unknown."""

    matrix: Matrix
    picks: Any
    target: Any
    lower: Any
    upper: Any
    softness: Any
    meaning: str

    def only(self, marks: Any) -> "RowGroup":
        kept = np.flatnonzero(marks)
        return RowGroup._make([*(None if part is None else part[kept] for part in self[:-1]), self.meaning])


class RampProblem(NamedTuple):
    """Any array may be unrounded."""

    blocks: list[Block]
    damping: Any
    tilt: Any
    rows: RampRows
    target: Any
    lower: Any
    upper: Any
    softness: Any
    meanings: list[tuple[str, int]]  # Of each run of rows, with its length.


def exactly_times(values: Any, factors: Any, power: int = 1) -> Any:
    """values · factors, or their quotient. Infinite values stay so."""
    first, is_finite = rounded(factors), np.isfinite(rounded(values))
    if len(words_of(factors)) == 1 and (np.abs(np.frexp(first)[0]) == 0.5).all():
        return wordwise(lambda word: word * first if power > 0 else word / first, values)
    finite = unrounded(wordwise(lambda word: np.where(is_finite, word, 0.0), values))
    product = finite * factors if power > 0 else finite / factors
    return np.where(is_finite, product, rounded(values) * np.sign(first))


def for_each_row(value: Any, height: int, side: int, sides: int | None) -> Any:
    """The column of an array that broadcasts to the shape of t."""

    def column(word: Any) -> Any:
        word = np.asarray(dense(word), float)
        return np.broadcast_to(word, height) if sides is None else np.broadcast_to(word, (height, sides))[:, side]

    return wordwise(column, 0.0 if value is None else value)


def side_of_target(target: Any, height: int, side: int) -> Any:
    """As in `joint`, a vector is the same for every column."""
    if np.ndim(target) < 2:
        return for_each_row(target, height, 0, None)
    return wordwise(lambda word: dense(word[:, [side % word.shape[1]]])[:, 0], target)


def picked_unknowns(entries: Sequence[Any], sizes: Sequence[int]) -> tuple[Any, Any]:
    """If the matrix is a multiple of one whole unknown, the places of that unknown and the multiple."""
    present = [k for k, entry in enumerate(entries) if entry is not None]
    if len(present) > 1 or np.ndim(entries[present[0]]):
        return None, 1.0
    return sum(sizes[: present[0]]) + np.arange(sizes[present[0]]), entries[present[0]]


def whole_matrix(entries: Sequence[Any], sizes: Sequence[int], name: str) -> Matrix:
    if len(sizes) > 1:
        return joined_block(Block(entries, name=name), sizes).matrix[:]
    matrix = from_words(words_of(column_group(entries[0], sizes[0])))
    return wordwise(sparse.csr_array, matrix) if sparse.issparse(rounded(matrix)) else matrix


def ramp_group(ramp: Ramp, sizes: Sequence[int], side: int, sides: int | None) -> RowGroup:
    picks, multiple = picked_unknowns(ramp.matrix, sizes)
    matrix = whole_matrix(ramp.matrix, sizes, ramp.name) if picks is None else None
    require_finite(ramp.name, multiple if matrix is None else matrix)
    height, meaning = len(picks) if matrix is None else matrix.shape[0], ramp.meaning or f"the term in {ramp.name}"
    given = ramp.target, ramp.lower, ramp.upper, ramp.softness, ramp.factors
    target, lower, upper, softness, factors = (for_each_row(value, height, side, sides) for value in given)
    require_finite(f"the factor in {meaning}", factors)
    factors = exactly_times(factors, multiple)
    b, low, high, soft = map(rounded, (target, lower, upper, softness))
    if np.isnan(b).any() or not ((low <= high) & (low < np.inf) & (high > -np.inf) & (soft >= 0)).all():
        raise ValueError(f"{meaning} holds NaN, or a negative weight that makes it not convex")
    # Where t is a constant, it only matters whether the ramp is finite there.
    is_constant = np.isinf(b) | (rounded(factors) == 0)
    slope = np.where(b > 0, low, np.where(b < 0, high, 0.0))
    if (is_constant & np.isinf(slope) & (soft == 0)).any():
        raise ValueError(f"the constraints are infeasible: no point meets {meaning}")
    if (np.isinf(b) & (slope != 0) & np.isfinite(soft)).any():
        raise ValueError(f"{meaning} must be finite, but holds inf")
    group = RowGroup(matrix, picks, target, lower, upper, softness, meaning)
    if (is_idle := is_constant | np.isinf(soft) | ((low == 0) & (high == 0))).any():
        group, factors = group.only(~is_idle), factors[np.flatnonzero(~is_idle)]
    return without_factors(group, factors) if not is_idle.all() else group


def without_factors(group: RowGroup, factors: Any) -> RowGroup:
    is_rising, half = rounded(factors) > 0, exactly_times(factors, 0.5)
    ends = exactly_times(group.lower, half), exactly_times(group.upper, half)
    return group._replace(
        target=exactly_times(group.target, factors, -1),
        lower=np.where(is_rising, *ends),
        upper=np.where(is_rising, *ends[::-1]),
        softness=exactly_times(exactly_times(group.softness, factors, -1), half, -1),
    )


def equality_group(constraint: Block, sizes: Sequence[int], side: int) -> RowGroup:
    group = ramp_group(Ramp(constraint.matrix, None, -np.inf, np.inf, name=constraint.name), sizes, 0, None)
    picks, multiple = picked_unknowns(constraint.matrix, sizes)
    target = side_of_target(constraint.target, len(picks) if group.matrix is None else group.matrix.shape[0], side)
    meaning = f"the equality in {constraint.name}"
    require_finite(meaning, target)
    if rounded(multiple) == 0 and rounded(target).any():
        raise ValueError(f"the constraints are infeasible: no point meets {meaning}")
    return group._replace(target=exactly_times(target, multiple, -1), meaning=meaning) if rounded(multiple) else group


def stacked_matrices(matrices: list[Matrix], width: int) -> Matrix:
    """Dense unless that takes far more room."""
    if not matrices:
        return np.zeros((0, width))
    entries = sum(stored_entries(rounded(matrix)).size for matrix in matrices)
    is_dense = sum(matrix.shape[0] for matrix in matrices) * width <= max(3 * entries, 20_000)
    convert = dense if is_dense else sparse.csr_array
    return wordwise(lambda *words: stacked_rows([convert(word).astype(float, copy=False) for word in words]), *matrices)


def placed(values: Any, places: Any, width: int) -> Any:
    return wordwise(lambda word: np.bincount(places, np.broadcast_to(word, len(places)), width), values)


def are_equal(first: Any, second: Any) -> Any:
    return np.all([a == b for a, b in zip_longest(words_of(first), words_of(second), fillvalue=0)], axis=0)


def slope_of(lines: RowGroup, width: int) -> Any:
    """A ramp whose limits are equal is a straight line."""
    return placed(lines.lower, lines.picks, width) if lines.matrix is None else unrounded(lines.matrix).T @ lines.lower


def exact_total(parts: list[Any]) -> Any:
    return sum(parts[1:], unrounded(parts[0])) if parts[1:] else parts[0]


def stated_squares(
    blocks: Sequence[Block], sizes: Sequence[int], damping: Any, tilt: Any, side: int
) -> tuple[list[Block], Any, Any]:
    """Squares of single unknowns go into the damping and the tilt."""
    width, absent = sum(sizes), [None] * len(sizes)
    dampings, tilts = (
        [np.concatenate([side_of_target(part, size, side) for part, size in zip(parts or absent, sizes, strict=True)])]
        for parts in (None if damping is None else list(damping), None if tilt is None else list(tilt))
    )
    if not (np.isfinite(rounded(dampings[0])).all() and rounded(dampings[0]).min() >= 0):
        raise ValueError("the factor on the squared norm must be finite and not negative")
    require_finite("the linear term", tilts[0])
    others = []
    for block in blocks:
        picks, multiple = picked_unknowns(block.matrix, sizes)
        if (
            picks is None
            or block.covariance is not None
            or np.ndim(block.weight) > 1
            or not 0 <= rounded(block.scale) < np.inf
        ):
            matrix = whole_matrix(block.matrix, sizes, block.name)
            target = None if block.target is None else side_of_target(block.target, matrix.shape[0], side)
            others.append(block._replace(matrix=matrix, target=target))
        else:
            weight = exactly_times(1.0 if block.weight is None else block.weight, block.scale)
            weight, target = exactly_times(weight, multiple), side_of_target(block.target, len(picks), side)
            dampings.append(placed(exactly_times(weight, multiple), picks, width))
            tilts.append(placed(exactly_times(target, weight), picks, width))
    return others, exact_total(dampings), exact_total(tilts)


def stated(
    blocks: Sequence[Block],
    sizes: Sequence[int],
    ramps: Sequence[Ramp],
    damping: Any,
    tilt: Any,
    constraints: Sequence[Block],
    side: int,
    sides: int | None,
) -> RampProblem:
    """The problem for one column of the unknowns."""
    groups = [ramp_group(ramp, sizes, side, sides) for ramp in ramps]
    groups += [equality_group(constraint, sizes, side) for constraint in constraints]
    others, damping, tilt = stated_squares(blocks, sizes, damping, tilt, side)
    for k, group in enumerate(groups):
        if (is_line := are_equal(group.lower, group.upper)).any():
            tilt, groups[k] = unrounded(tilt) - slope_of(group.only(is_line), sum(sizes)), group.only(~is_line)
    groups = sorted((group for group in groups if group.target.shape[0]), key=lambda group: group.matrix is None)
    matrix = stacked_matrices([group.matrix for group in groups if group.matrix is not None], sum(sizes))
    picks = np.concatenate([np.zeros(0, int), *(group.picks for group in groups if group.matrix is None)])
    target, lower, upper, softness = (np.concatenate([np.zeros(0), *(g[k] for g in groups)]) for k in range(2, 6))
    meanings = [(group.meaning, group.target.shape[0]) for group in groups]
    rows = RampRows(words_of(matrix), picks)
    return RampProblem(others, damping, tilt, rows, target, lower, upper, softness, meanings)
