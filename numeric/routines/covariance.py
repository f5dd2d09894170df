"""The covariance of a least-squares estimate."""

from collections.abc import Sequence

import numpy as np

from numeric.routines.blocks import Block
from numeric.routines.checks import Array
from numeric.routines.least_squares import least_squares


def inverse_gram(blocks: Sequence[Block], damping: float = 0.0, scale: float = 1.0) -> Array:
    """scale · (Σ c FᵀWF + damping I)⁻¹."""
    p = next(block.matrix.shape[1] for block in blocks if block.matrix is not None)
    return least_squares([block._replace(target=None) for block in blocks], damping, scale * np.eye(p))
