"""Householder QR, for problems whose Gram matrix would lose too much. Q is never needed."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import lapack

from numeric.routines.checks import Array


def gram_root(parts: Iterable[Array]) -> Array:
    """R with RᵀR = AᵀA and no more rows than columns, from A's rows a few at a time."""
    root = None
    for part in parts:
        root = part if root is None else np.concatenate([root, part])
        if root.shape[0] > (width := root.shape[1]):
            root = np.triu(lapack.dgeqrt(min(width, 32), root)[0][:width])
    assert root is not None
    return root
