"""Least squares in several unknowns at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numeric.routines.blocks import Block
from numeric.routines.checks import Array
from numeric.routines.least_squares import _dense, least_squares_minimum


def _joined(block: Block, sizes: Sequence[int]) -> Block:
    parts = [
        None if F is None else F * np.eye(p) if np.ndim(F) == 0 else F[:, None] if F.ndim == 1 else _dense(F)
        for F, p in zip(block.matrix, sizes, strict=True)
    ]
    n = next(len(F) for F in parts if F is not None)
    filled = [np.zeros((n, p)) if F is None else F for F, p in zip(parts, sizes, strict=True)]
    return block._replace(matrix=np.hstack(filled))


def joint_least_squares_minimum(
    blocks: Sequence[Block],
    sizes: Sequence[int],
    damping: Sequence[float] | None = None,
    tilt: Sequence[Array | None] | None = None,
    constraints: Sequence[Block] = (),
) -> tuple[tuple[Array, ...], Any]:
    """The minimisers, and the minimum."""
    stacked = None
    if tilt is not None:
        shape = next(np.shape(t)[1:] for t in tilt if t is not None)
        stacked = np.concatenate(
            [np.zeros((p, *shape)) if t is None else np.atleast_1d(t) for t, p in zip(tilt, sizes, strict=True)]
        )
    w, minimum = least_squares_minimum(
        [_joined(block, sizes) for block in blocks],
        np.repeat(damping or [0.0] * len(sizes), sizes),
        stacked,
        [_joined(block, sizes) for block in constraints],
    )
    return tuple(np.split(w, np.cumsum(sizes)[:-1])), minimum


def joint_least_squares(
    blocks: Sequence[Block],
    sizes: Sequence[int],
    damping: Sequence[float] | None = None,
    tilt: Sequence[Array | None] | None = None,
    constraints: Sequence[Block] = (),
) -> tuple[Array, ...]:
    """The minimisers."""
    return joint_least_squares_minimum(blocks, sizes, damping, tilt, constraints)[0]
