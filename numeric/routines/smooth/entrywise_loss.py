"""A loss that is a sum of φ(t) over the entries of t."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.convex_terms import Loss
from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.primitives.arrays import Array, Matrix, dense, scaled_rows
from numeric.routines.primitives.multiword import Words
from numeric.routines.smooth.curved_term import CurvedTerm, cut_rows
from numeric.routines.smooth.spanning import for_each_side
from numeric.routines.unrounded import Unrounded, rounded, words_of, wordwise


def per_entry(value: Any, height: int, columns: int | None) -> Any:
    """A number, or an array in the shape of t with its columns."""
    if not np.ndim(value):
        return value
    shape = (height,) if columns is None else (height, columns)
    return wordwise(lambda word: np.broadcast_to(dense(word), shape).reshape(height, -1), value)


def of_each_entry(formula: Callable[..., Any], t: Any, data: list[Any]) -> Any:
    """A formula may be a constant, or leave t out."""
    found = formula(t, *data[2:])
    return found if np.shape(found) == t.shape else found + np.zeros(t.shape, rounded(t).dtype)


def middle_of(above: Any, below: Any) -> Array:
    """A point well inside the interval: 0 if it will do."""
    inset = np.minimum(np.subtract(below, above) / 2, 1.0)
    lowest, highest = np.maximum(inset, np.abs(above) / 1024), np.maximum(inset, np.abs(below) / 1024)
    lowest, highest = (np.minimum(each, np.subtract(below, above) / 2) for each in (lowest, highest))
    return np.fmin(np.fmax(0.0, above + lowest), below - highest)


class EntrywiseLoss(CurvedTerm):
    """Its data are the two edges of the domain, and then those of the formulas. Its weights are φ″."""

    def __init__(self, loss: Loss, linear: CostTerm, columns: int | None) -> None:
        data = [per_entry(each, linear.height, columns) for each in (loss.above, loss.below, *loss.data)]
        super().__init__(linear, columns or 1, data)
        self.slope, self.curvature = loss.slope, loss.curvature
        self.is_walled = any(np.isfinite(rounded(edge)).any() for edge in data[:2])

    def is_inside(self, t: Any, data: list[Any]) -> bool:
        return not self.is_walled or bool(((t > data[0]) & (t < data[1])).all())

    def slopes(self, t: Any, data: list[Any]) -> Any:
        return of_each_entry(self.slope, t, data)

    def unrounded_slopes(self, t: Unrounded, data: list[Any]) -> Words:
        data = [each if isinstance(each, Unrounded) else Unrounded([np.asarray(each, float)]) for each in data]
        with suppress(ValueError):
            return words_of(self.slopes(t, data))
        # Three words leave the range far out, where the slope has come to rest.
        plain = list(map(rounded, data))
        words = [np.array(self.slopes(rounded(t), plain)), np.zeros(t.shape), np.zeros(t.shape)]
        if (near := self.weights(rounded(t), plain, 0.0) > 2.0**-900).any():
            found = self.slopes(t[near], [cut_rows(each, near) for each in data])
            for word, part in zip(words, words_of(found), strict=False):
                word[near] = part
        return words

    def middle(self, data: list[Any], shape: tuple[int, ...]) -> Array:
        return np.zeros(shape) + middle_of(data[0], data[1])

    def weights(self, t: Array, data: list[Any], caution: float) -> Array:
        curvature = np.maximum(of_each_entry(self.curvature, t, data), 0)
        if not caution:
            return curvature
        middle, slopes = self.middle(data, t.shape), self.slopes(t, data)
        other = np.where(t == middle, t + 1, middle)
        mean = (slopes - self.slopes(other, data)) / (t - other)
        # A huge slope, as of a count far above its fitted mean, is also kept from asking for a huge move.
        bound = (self.weights(middle, data, 0.0) > 0) * np.abs(slopes) / (1 + np.abs(t - middle))
        return np.fmax(curvature, caution * np.fmax(np.where(np.isfinite(mean), mean, 0), bound))

    def root_rows(self, part: Matrix, weights: Array, data: list[Any]) -> Matrix:
        return scaled_rows(for_each_side(part, sparse.eye_array(self.sides)), np.sqrt(weights).reshape(-1, 1))

    def add_gram(self, total: Array, part: Matrix, weights: Array, data: list[Any], kind: type) -> None:
        for side, roots in enumerate(np.sqrt(weights).T[:, :, None]):
            if sparse.issparse(part):
                rows = scaled_rows(part, roots)
            else:
                rows = part.astype(kind)
                rows *= roots.astype(kind)
            total[side :: self.sides, side :: self.sides] += dense(rows.T @ rows)

    def end_slopes(self, data: list[Any], shape: tuple[int, ...]) -> tuple[Array, Array]:
        """The limits of the slope far down and far up. It is infinite beyond an edge, and where it does not settle."""
        near, ends = self.slopes(self.middle(data, shape), data), []
        for sign, edge in zip((-1, 1), data, strict=False):
            climb = [sign * self.slopes(np.full(shape, sign * 2.0**power), data) for power in (250, 500, 1000)]
            far, farthest = np.fmax.accumulate(climb)[1:]
            settles = np.isfinite(farthest) & (farthest - far <= 2.0**-30 * (farthest - sign * near)) & np.isinf(edge)
            limit = np.where(np.abs(farthest) < 2.0**-30 * np.abs(far), 0.0, farthest)
            ends.append(sign * np.where(settles, limit, np.inf))
        return ends[0], ends[1]

    def straight_slopes(self, data: list[Any], shape: tuple[int, ...]) -> tuple[Any, Array]:
        """Which entries are linear, and their slopes, with 0 for the others."""
        middle = self.middle(data, shape)
        slopes, is_straight = self.slopes(middle, data), self.weights(middle, data, 0.0) == 0
        if is_straight.any():  # The curvature may only have underflown.
            for sign, edge in zip((-1, 1), data, strict=False):
                other = np.where(np.isinf(edge), sign * 2.0**500, (edge + middle) / 2)
                is_straight &= ~(np.abs(self.slopes(other, data) - slopes) > 0)
        return is_straight, np.where(is_straight, slopes, 0.0)
