"""The covariance of a least-squares estimate."""

from collections.abc import Sequence

import numpy as np

from numeric.promises import Promise, Technique, declares
from numeric.routines.blocks import Block, MakeTerm, block_term
from numeric.routines.least_squares import solve_blocks, unknown_shape
from numeric.routines.primitives.arrays import Array
from numeric.routines.refinement.stacked_problem import UnboundedError


@declares(Promise(technique=Technique.INVERSE_FROM_FACTOR))
def inverse_gram(
    blocks: Sequence[Block], damping: float = 0.0, scale: float = 1.0, make_term: MakeTerm = block_term
) -> Array:
    """scale · (Σ c FᵀWF + damping·I)⁻¹. Each column is a solve that is refined against the data."""
    blocks = [block._replace(target=None) for block in blocks]
    names = " and ".join(dict.fromkeys(block.name for block in blocks))
    singular = ValueError(f"the columns of {names} are dependent, so the covariance does not exist")
    width = unknown_shape(blocks, None)[0]
    if not damping and sum(width if block.matrix is None else block.matrix.shape[0] for block in blocks) < width:
        raise singular
    try:
        inverse, _, rank = solve_blocks(blocks, damping, float(scale) * np.eye(width), (), make_term)
    except UnboundedError:
        raise singular from None
    if rank is not None:
        raise singular
    return np.triu(inverse) + np.triu(inverse, 1).T
