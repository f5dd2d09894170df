"""Least squares in several unknowns at once.

A block's matrix is then a tuple, with an entry for each unknown: a matrix, a vector for one column, a number c for
c times the identity, or None where that unknown is absent.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from numeric.promises import Promise, Technique, declares
from numeric.routines.blocks import Block, as_columns
from numeric.routines.cost_terms.side_by_side import SideBySide
from numeric.routines.least_squares import least_squares, least_squares_minimum
from numeric.routines.primitives.arrays import Array, Matrix
from numeric.routines.unrounded import from_words, rounded, words_of, wordwise


def column_group(entry: Any, size: int) -> Matrix:
    if entry is None or np.ndim(entry) == 2:
        return entry
    return entry[:, None] if np.ndim(entry) == 1 else entry * sparse.eye_array(size, format="csr")


def joined_block(block: Block, sizes: Sequence[int]) -> Block:
    groups = [column_group(entry, size) for entry, size in zip(block.matrix, sizes, strict=True)]
    present = [group for group in groups if group is not None]
    height = present[0].shape[0]
    if any(group is not None and group.shape != (height, size) for group, size in zip(groups, sizes, strict=True)):
        raise ValueError(f"sizes do not match in the term with {block.name}")
    # Zeros are stored only where they take no more room than the data.
    if any(sparse.issparse(rounded(group)) for group in present) or sum(sizes) > 4 * sum(
        group.shape[1] for group in present
    ):
        parts = [
            wordwise(sparse.csr_array, (height, size) if group is None else group)
            for group, size in zip(groups, sizes, strict=True)
        ]
        return block._replace(matrix=wordwise(lambda *words: sparse.hstack(words, format="csr"), *parts))
    parts = [
        np.broadcast_to(0.0, (height, size)) if group is None else group
        for group, size in zip(groups, sizes, strict=True)
    ]
    parts = [from_words(words_of(part)) for part in parts]
    is_plain = all(rounded(part) is part for part in parts)
    return block._replace(matrix=SideBySide(parts) if is_plain else np.concatenate(parts, axis=1))


def joined_arguments(
    blocks: Sequence[Block], sizes: Sequence[int], damping: Any, tilt: Any, constraints: Sequence[Block]
) -> tuple[list[Block], Any, Array | None, list[Block]]:
    """The arguments of `least_squares` for the unknowns one above another."""
    stacked = None
    if tilt is not None and any(part is not None for part in tilt):
        tilts = [
            np.zeros(size) if part is None else np.atleast_1d(part) for part, size in zip(tilt, sizes, strict=True)
        ]
        sides = max(part.shape[1:] for part in tilts)
        stacked = np.concatenate([as_columns(part, *sides) if sides else part for part in tilts])
    blocks, constraints = ([joined_block(block, sizes) for block in group] for group in (blocks, constraints))
    repeated = 0.0 if damping is None else wordwise(lambda *words: np.repeat(words, sizes), *damping)
    return blocks, repeated, stacked, constraints


@declares(Promise(technique=Technique.STACKED_SQUARES))
def joint_least_squares(
    blocks: Sequence[Block],
    sizes: Sequence[int],
    damping: Sequence[float] | None = None,
    tilt: Sequence[Any] | None = None,
    constraints: Sequence[Block] = (),
) -> tuple[Array, ...]:
    """As `least_squares`, with a size, a damping and a tilt for each unknown."""
    point = least_squares(*joined_arguments(blocks, sizes, damping, tilt, constraints))
    return tuple(np.split(point, np.cumsum(sizes)[:-1]))


@declares(Promise(technique=Technique.STACKED_SQUARES))
def joint_least_squares_minimum(
    blocks: Sequence[Block],
    sizes: Sequence[int],
    damping: Sequence[float] | None = None,
    tilt: Sequence[Any] | None = None,
    constraints: Sequence[Block] = (),
) -> tuple[tuple[Array, ...], Any]:
    """The minimisers, and the minimum."""
    point, minimum = least_squares_minimum(*joined_arguments(blocks, sizes, damping, tilt, constraints))
    return tuple(np.split(point, np.cumsum(sizes)[:-1])), minimum
