"""The summands of a convex objective that are no squares, as a generated solver states them.

Each is a function of t = Fz − b. As in `joint`, F is a tuple with an entry for each unknown: a matrix, a vector for one
column, a number c for c times the identity, or None where that unknown is absent. If the unknowns are matrices, t has
their columns. What is given for each entry of t is a number, or an array that broadcasts to the shape of t.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.primitives.arrays import Matrix
from numeric.routines.unrounded import from_words, rounded, unrounded, words_of


class Loss(NamedTuple):
    """Σ φ(t, *data) over the entries of t, for a smooth φ that is strictly convex or else linear in each entry.

    Its two derivatives work on float64, on long doubles and on unrounded arrays alike, and overflow only where their
    value does. φ itself is never needed.
    """

    matrix: tuple[Matrix, ...]
    target: Matrix
    slope: Callable[..., Any]
    curvature: Callable[..., Any]
    data: tuple[Any, ...] = ()
    above: Any = -np.inf  # φ is defined for above < t < below.
    below: Any = np.inf
    name: str = "the matrix"  # What to call F if it holds NaN or inf.


class LogSumExp(NamedTuple):
    """Σᵢ scaleᵢ log Σⱼ exp(tᵢⱼ) over the rows of a matrix t, or scale · log Σᵢ exp(tᵢ) for a vector."""

    matrix: tuple[Matrix, ...]
    target: Matrix = None
    scale: Any = 1.0  # Not negative: a number, or a vector with an entry for each row of a matrix t.
    name: str = "the matrix"


class Ramp(NamedTuple):
    """Σ max(u·t − softness·u²/2 for lower ≤ u ≤ upper) over the entries of t = factors ∘ (Fz) − b.

    Its slope is t/softness, clipped to the two limits. With no softness, the limits (0, c) give the hinge c·max(0, t),
    (−c, c) give c|t|, and (0, ∞) the constraint t ≤ 0. With some, they give Huber's loss and the squared hinge.
    """

    matrix: tuple[Matrix, ...]
    target: Matrix
    lower: Any
    upper: Any
    softness: Any = 0.0  # Not negative. Where it is ∞, the entry adds nothing.
    factors: Any = 1.0
    name: str = "the matrix"
    meaning: str = ""  # The constraint or the summand as it was written, for a message.


def curved_ramp(
    matrix: tuple[Matrix, ...], target: Matrix, lower: Any, upper: Any, curvature: Any, **rest: Any
) -> Ramp:
    """The ramp whose slope is the curvature times t, with t clipped to the limits. A curvature of 0 adds nothing."""
    is_flat = rounded(curvature) == 0

    def slope_at(limit: Any) -> Any:
        is_far = np.isinf(rounded(limit)).all()
        return np.where(is_flat, 0.0, limit) if is_far else from_words(words_of(unrounded(curvature) * limit))

    softness = from_words(words_of(1 / (unrounded(curvature) + is_flat)))
    return Ramp(matrix, target, slope_at(lower), slope_at(upper), softness, **rest)
