"""Many right-hand sides in a sparse table, which is never made dense as a whole."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.alignment import is_lazy
from numeric.routines.blocks import Block
from numeric.routines.checks import require_finite
from numeric.routines.formulas import as_dense
from numeric.routines.guards import has_positive_pivots
from numeric.routines.primitives.arrays import CACHED_ENTRIES
from numeric.routines.unrounded import rounded, unrounded


def batch_size(blocks: Sequence[Block]) -> int | None:
    """How many right-hand sides to make dense at a time. None if no target is sparse and larger than that."""
    shapes = [target.shape for block in blocks if sparse.issparse(target := rounded(block.target))]
    size = max(CACHED_ENTRIES // max((rows for rows, _ in shapes), default=1), 4)
    return size if shapes and shapes[0][1] > size else None


def gram_form(blocks: Sequence[Block], damping: Any, tilt: Any) -> tuple[Block, Any] | None:
    """A block and a tilt with the same minimiser, from unrounded products. None unless FᵀF is well conditioned."""
    if any(block.matrix is None or is_lazy(block.matrix) for block in blocks):
        return None
    if any(block.weight is not None or block.covariance is not None for block in blocks):
        return None
    if any(not block.scale >= 0 or block.matrix.shape[1] ** 2 > CACHED_ENTRIES for block in blocks):
        return None
    gram: Any = 0.0
    pull: Any = 0.0 if tilt is None else tilt.reshape(tilt.shape[0], -1)
    for block in blocks:
        require_finite(block.name, design := unrounded(block.matrix[:]))
        gram = gram + block.scale * as_dense(design.T @ design)
        if block.target is not None:
            pull = pull + block.scale * as_dense(design.T @ block.target).reshape(design.shape[1], -1)
    is_mild = has_positive_pivots(rounded(gram) + rounded(damping) * np.eye(design.shape[1]), allowance=-(2.0**-30))
    return (Block(None, weight=gram), pull) if is_mild else None


def some_sides(target: Any, run: slice) -> Any:
    return target if target is None or target.ndim == 1 else as_dense(target[:, run])


def batch_of(blocks: Sequence[Block], run: slice) -> list[Block]:
    return [block._replace(target=some_sides(block.target, run)) for block in blocks]
