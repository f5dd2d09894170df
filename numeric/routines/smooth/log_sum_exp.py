"""The logarithm of a sum of exponentials: of each row of a matrix t, or of a vector."""

from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.convex_terms import LogSumExp
from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.primitives.arrays import Array, Matrix, dense, scaled_rows
from numeric.routines.primitives.multiword import Words, add_up
from numeric.routines.smooth.curved_term import CurvedTerm
from numeric.routines.smooth.entrywise_loss import per_entry
from numeric.routines.smooth.spanning import for_each_side
from numeric.routines.unrounded import rounded, words_of


class SoftMaximum(CurvedTerm):
    """Its one datum is the scale, and its weights are the softmax p. The Hessian in t is scale·(diag(p) − ppᵀ)."""

    unrounded_gain = 2.0**-92

    def __init__(self, record: LogSumExp, linear: CostTerm, columns: int | None) -> None:
        if not (np.isfinite(scale := rounded(record.scale)) & (scale >= 0)).all():
            raise ValueError(f"the factor on the term in {record.name} must be finite and not negative")
        super().__init__(linear, columns or 1, [per_entry(record.scale, linear.height, None)])
        self.is_rowwise, self.axis = columns is not None, int(columns is not None)

    def softmax(self, t: Any) -> Any:
        growth = np.exp(t - rounded(t).max(axis=self.axis, keepdims=True))
        return growth / growth.sum(self.axis).reshape(-1, 1)

    def slopes(self, t: Any, data: list[Any]) -> Any:
        shares = self.softmax(t)
        return data[0] * shares if np.any(rounded(data[0])) else np.zeros(t.shape)

    def reduced(self, t: Words) -> Words:
        """Less the largest entry. Where t is huge, the others may differ from it only in their later words."""
        for _ in range(len(t)):
            t = add_up([*t, np.broadcast_to(-t[0].max(axis=self.axis, keepdims=True), t[0].shape)])
        return t

    def nudged(self, t: Array, reach: float) -> list[Array]:
        return [t + 2 * reach * (t == t.max(axis=self.axis, keepdims=True))]

    def unrounded_slopes(self, t: Any, data: list[Any]) -> Words:
        """Three words cannot hold a share near underflow, which is taken from float64."""
        is_faint, rough = rounded(t) < -400, self.slopes(rounded(t), list(map(rounded, data)))
        return words_of(np.where(is_faint, rough, self.slopes(np.where(is_faint, -400.0, t), data)))

    def weights(self, t: Array, data: list[Any], caution: float) -> Array:
        shares = self.softmax(t)
        if caution:
            gaps = t.max(self.axis, keepdims=True) - t  # Taken first, since a huge t would absorb the 1.
            shares = np.maximum(shares, caution / t.shape[self.axis] / (1 + gaps))
            shares /= shares.sum(self.axis, keepdims=True)
        return shares

    def others(self, shares: Array) -> Array:
        """1 − p, which does not cancel where p is nearly 1."""
        is_large = shares > 0.75
        return np.where(is_large, (shares * ~is_large).sum(self.axis, keepdims=True), 1 - shares)

    def own_curvature(self, weights: Array, data: list[Any]) -> Array:
        return data[0] * weights * self.others(weights)

    def curved(self, weights: Array, data: list[Any], moves: Array) -> Array:
        top = weights.argmax(self.axis, keepdims=True)[:, :, None]
        moves = moves - np.take_along_axis(moves, top, self.axis)
        moves -= (weights[:, :, None] * moves).sum(self.axis, keepdims=True)
        return (data[0] * weights)[:, :, None] * moves

    def root_rows(self, part: Matrix, weights: Array, data: list[Any]) -> Matrix:
        roots = np.sqrt(data[0] * weights)
        if not self.is_rowwise:
            part = dense(part) - dense(part[[weights.argmax()]])
            return roots * (part - weights.T @ part)
        blocks = np.where(np.eye(self.sides), self.others(weights)[:, None], -weights[:, None]) * roots[:, :, None]
        middle = sparse.bsr_array((blocks, np.arange(len(blocks)), np.arange(len(blocks) + 1)))
        return middle.tocsr() @ for_each_side(part, sparse.eye_array(self.sides))

    def add_gram(self, total: Array, part: Matrix, weights: Array, data: list[Any], kind: type) -> None:
        if not self.is_rowwise:
            rows = self.root_rows(part, weights, data)
            total += rows.T @ rows
            return
        shares, sides = np.sqrt(data[0]) * weights, np.arange(self.sides)
        if sparse.issparse(part):
            rows = sparse.hstack([scaled_rows(part, shares[:, [side]]) for side in sides], format="csr")
        else:
            rows = (shares.astype(kind)[:, :, None] * part.astype(kind)[:, None, :]).reshape(len(part), -1)
        pairs = dense(rows.T @ rows).astype(float).reshape(self.sides, self.width, self.sides, self.width)
        # p(1 − p) is the sum of p's products with the other shares, in which nothing cancels.
        pairs[sides, :, sides] = 0
        pairs[sides, :, sides] = -pairs.sum(axis=2)
        total -= pairs.transpose(1, 0, 3, 2).reshape(total.shape)
