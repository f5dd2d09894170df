"""Approximate solves with [H Aᵀ; A −S], for a diagonal S ≥ 0. Every step of every method here is one of these.

A faint multiple of the identity is added, so that the system is never singular. Repeated corrections then tend to the
solution nearest their start if there is one, and otherwise drift along the null space.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, sparse

from numeric.routines.primitives.arrays import (
    CACHED_ENTRIES,
    Array,
    Matrix,
    column_squares,
    dense,
    row_ranges,
    stacked_rows,
)
from numeric.routines.ramps.factors import NUDGE, QUICK_DENSE, dense_saddle, sparse_saddle
from numeric.routines.ramps.problem import Bowl
from numeric.routines.ramps.rows import RampRows, scaled_table

SMALL_SYSTEM = 250  # Up to this order, a dense factorisation is quicker than a sparse one.
PROPOSAL_ACCURACY = 2.0**-22  # Of an iterative solve that only proposes.
PairSolve = Callable[[Array, Array], tuple[Array, Array]]
Factored = tuple[PairSolve, Array, Array]  # With the unit of each unknown and of each multiplier.


def weighted_gram(matrix: Matrix, weights: Array) -> Matrix:
    roots = np.sqrt(weights)[:, None]
    if sparse.issparse(matrix):
        return (part := scaled_table(matrix, roots[:, 0], None)).T @ part
    step = max(CACHED_ENTRIES // 4 // max(matrix.shape[1], 1), 4 * matrix.shape[1], 1)
    parts = (roots[rows] * matrix[rows] for rows in row_ranges(len(matrix), step))
    return sum((part.T @ part for part in parts), np.zeros((matrix.shape[1],) * 2))


def sum_of_grams(first: Matrix, second: Matrix) -> Matrix:
    if first is None:
        return second
    return first + second if sparse.issparse(first) == sparse.issparse(second) else dense(first) + dense(second)


class SaddleSystem:
    """Unknowns that a row pins, and rows that are soft, are eliminated wherever that leaves a smaller system."""

    def __init__(self, bowl: Bowl, rows: RampRows, softness: Array, accuracy: float = NUDGE) -> None:
        self.bowl, self.rows, width, split = bowl, rows, rows.width, rows.split
        is_hard = softness == 0
        self.pinned, first = np.unique(rows.picks[is_hard[split:]], return_index=True)
        self.pins = split + np.flatnonzero(is_hard[split:])[first]
        self.free: Any = np.delete(np.arange(width), self.pinned) if self.pins.size else slice(None)
        general = rows.general[:, self.free] if self.pins.size else rows.general
        is_kept = is_hard.copy()
        is_kept[:split] |= ~foldable(general, is_yielding(softness[:split], general.shape[1]))
        self.weights = np.divide(1, softness, out=np.zeros(rows.height), where=~is_kept)
        # A second pin on one unknown is a row of zeros among the free ones.
        self.spare = np.setdiff1d(split + np.flatnonzero(is_hard[split:]), self.pins, assume_unique=True)
        self.kept = np.flatnonzero(is_kept[:split])
        gram = bowl.gram if bowl.gram is None or not self.pins.size else bowl.gram[self.free][:, self.free]
        if len(self.kept) < split:
            gram = sum_of_grams(gram, weighted_gram(general, self.weights[:split]))
        border, slack = general if len(self.kept) == split else general[self.kept], softness[self.kept]
        if bowl.roots is not None:
            roots = bowl.roots[:, self.free] if self.pins.size else bowl.roots
            if foldable(roots, np.ones(roots.shape[0], bool)).all():
                gram = sum_of_grams(gram, roots.T @ roots)
            else:
                border = stacked_rows([border, roots]) if border.shape[0] else roots
                slack = np.concatenate([slack, np.ones(roots.shape[0])])
        diagonal = (bowl.damping[0] + np.bincount(rows.picks, self.weights[split:], width))[self.free]
        self.padding = np.zeros(len(slack) - len(self.kept))
        if gram is None and is_wide(border):
            self.inner, z_units, u_units = narrowed_saddle(diagonal, border, slack)
        else:
            self.inner, z_units, u_units = balanced_saddle(diagonal, gram, border, slack, accuracy)
        # What is eliminated follows from the rest, and has an infinite unit.
        self.z_units, self.u_units = np.full(width, np.inf), np.full(rows.height, np.inf)
        self.z_units[self.free], self.u_units[self.kept] = z_units, u_units[: len(self.kept)]
        self.u_units[self.spare] = 1.0

    def solve(self, force: Array, gap: Array) -> tuple[Array, Array]:
        """z and u with Hz + Aᵀu = force and Az − Su = gap."""
        rows, z = self.rows, np.zeros(self.rows.width)
        z[self.pinned] = gap[self.pins]
        left, rest = (force - self.bowl.times(z), gap - rows.times(z)) if z.any() else (force, gap)
        if is_folded := self.weights.any():
            left = left + rows.back(self.weights * rest)
        z[self.free], kept = self.inner(left[self.free], np.concatenate([rest[self.kept], self.padding]))
        u = self.weights * (rows.times(z) - gap) if is_folded else np.zeros(rows.height)
        u[self.kept] = kept[: len(self.kept)]
        if self.pins.size:
            u[self.spare] = -rest[self.spare] / NUDGE
            u[self.pins] = (force - self.bowl.times(z) - rows.back(u))[self.pinned]
        return z, u

    def length(self, z: Array, u: Array) -> float:
        return float(max(np.abs(z / self.z_units).max(), np.abs(u / self.u_units).max(initial=0)))


def is_yielding(softness: Array, width: int) -> Any:
    """The soft rows, without a few so stiff that they would drown the others in a Gram matrix."""
    usual = np.median(softness[:: len(softness) // 64 + 1]) if softness.size else 0.0
    is_stiff = softness <= 2.0**-34 * usual
    return ~is_stiff if np.count_nonzero(is_stiff) <= 2 * width else softness > 0


def foldable(matrix: Matrix, is_soft: Any) -> Any:
    """The rows to take into the Gram matrix: soft ones, if they outnumber the unknowns and do not fill it."""
    width = matrix.shape[1]
    if sparse.issparse(matrix) and width > QUICK_DENSE:
        is_soft = is_soft & (np.diff(matrix.indptr) <= 6)
    return is_soft & (np.count_nonzero(is_soft) >= width)


def is_wide(border: Matrix) -> bool:
    """Whether a dense system with an equation for each row is the smallest."""
    height, width = border.shape
    if not sparse.issparse(border) or height >= width:
        return height < width
    counts = np.bincount(border.tocsr().indices)  # A few full columns cost a sparse factorisation little.
    return bool(height <= QUICK_DENSE and counts[counts <= max(height / 4, 50)].sum() >= 6 * height)


def narrowed_saddle(diagonal: Array, border: Matrix, slack: Array) -> Factored:
    """With a diagonal H, eliminate the unknowns, except those whose curvature is faint beside the rest."""
    leverage = np.where(diagonal > 0, column_squares(border) / diagonal, np.inf)
    usual = np.sort(leverage[diagonal > 0])[::-1][len(slack) :][:1].sum()
    stay = np.flatnonzero(leverage > 2.0**12 * usual)
    inverse = 1 / diagonal
    inverse[stay] = 0
    schur = dense(weighted_gram(border.T, inverse)) + np.diag(slack)
    inner, inner_units, u_units = balanced_saddle(diagonal[stay], None, dense(border[:, stay]), schur, NUDGE)

    def solve(force: Array, gap: Array) -> tuple[Array, Array]:
        part, u = inner(force[stay], gap - border @ (inverse * force))
        z = inverse * (force - border.T @ u)
        z[stay] = part
        return z, u

    z_units = np.sqrt(inverse)
    z_units[stay] = inner_units
    return solve, z_units, u_units


def curvature_level(curvature: Array, border: Matrix, slack: Array) -> float:
    """The rows can fix as many unknowns as they have rank. The least curvature among the others must stay visible."""
    levels = np.sort(curvature[column_squares(border) > 0])
    if not (levels > 0).any():
        return 1 / slack.max() if slack.any() else float(curvature.min(where=curvature > 0, initial=1.0))
    rank, least = min(border.shape), levels[levels > 0][0]
    if levels[-1] > 2.0**10 * least and not sparse.issparse(border):
        pivots = np.abs(linalg.qr(border, mode="r", pivoting=True, check_finite=False)[0].diagonal())
        rank = np.count_nonzero(pivots > NUDGE * pivots[0])
    if rank < len(levels):
        return float(max(levels[rank], least))
    return float(max(levels[-1], 1 / np.median(slack[slack > 0]) if slack.any() else 0))


def balanced_saddle(diagonal: Array, gram: Matrix, border: Matrix, slack: Array, accuracy: float) -> Factored:
    """Scale the system and factor it. `slack` is S, as its diagonal or in full."""
    (height, width), own = border.shape, slack if slack.ndim == 1 else slack.diagonal()
    is_thin = gram is None or (sparse.issparse(gram) and gram.nnz < width**2 * min(width / 50_000, 0.05))
    is_sparse = is_thin and slack.ndim == 1 and width + height > SMALL_SYSTEM and width > SMALL_SYSTEM / 4
    is_sparse = is_sparse and (sparse.issparse(border) or 8 * height < width)
    border = sparse.csr_array(border) if is_sparse else dense(border)
    curvature = np.maximum(diagonal if gram is None else diagonal + gram.diagonal(), 0)
    level, is_seen = curvature_level(curvature, border, own), column_squares(border) > 0
    z_units = 1 / np.sqrt(np.where(is_seen | (curvature == 0), np.maximum(curvature, level), curvature))
    squares = (border.power(2) if is_sparse else np.square(border)) @ z_units**2 + own
    u_units = 1 / np.sqrt(np.where(squares > 0, squares, 1 / level))
    border, corner = scaled_table(border, u_units, z_units), diagonal * z_units**2
    gram = None if gram is None else scaled_table(gram, z_units, z_units)
    slack = slack * u_units**2 if slack.ndim == 1 else slack * u_units * u_units[:, None]
    inner = (
        sparse_saddle(corner, gram, border, slack, accuracy) if is_sparse else dense_saddle(corner, gram, border, slack)
    )

    def solve(force: Array, gap: Array) -> tuple[Array, Array]:
        both = inner(np.concatenate([z_units * force, u_units * gap]))
        return z_units * both[:width], u_units * both[width:]

    return solve, z_units, u_units
