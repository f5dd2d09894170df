"""Householder QR, for problems whose Gram matrix would lose too much. Q is never needed."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import lapack

from numeric.routines.primitives.arrays import Array


def qr_triangle(parts: Iterable[Array], width: int) -> Array:
    """The square R of A = QR, from A's rows a few at a time."""
    upper = np.zeros((width, width), order="F")
    for part in parts:
        if len(part):
            upper = lapack.dtpqrt(0, min(width, 16 if width < 256 else 32), upper, part, overwrite_a=True)[0]
    return upper
