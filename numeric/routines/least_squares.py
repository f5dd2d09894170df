"""Stacked least squares."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import linalg, sparse

from numeric.routines.blocks import Block
from numeric.routines.checks import Array, require_finite, warn


def _dense(a: Any) -> Array:
    return a.toarray() if sparse.issparse(a) else np.diag(a) if a.ndim == 1 else a


def _normal(blocks: Sequence[Block], damping: Any, p: int) -> tuple[Array, list[tuple[Array, Array, Any]]]:
    parts = []
    for block in blocks:
        F = np.eye(p) if block.matrix is None else _dense(block.matrix)
        require_finite(block.name, F)
        W = np.eye(len(F)) if block.weight is None else _dense(block.weight)
        W = W if block.covariance is None else linalg.inv(_dense(block.covariance))
        parts.append((F, block.scale * W, block.target))
    return sum(F.T @ W @ F for F, W, _ in parts) + damping * np.eye(p), parts


def least_squares_minimum(
    blocks: Sequence[Block], damping: Any = 0.0, tilt: Array | None = None, constraints: Sequence[Block] = ()
) -> tuple[Array, Any]:
    """The minimiser of Σ blocks + damping‖w‖² − 2 tiltᵀw, and the minimum."""
    every = [*blocks, *constraints]
    sizes = [b.matrix.shape[1] for b in every if b.matrix is not None]
    sizes += [a.shape[0] for b in every for a in (b.target, b.weight, b.covariance) if a is not None]
    p = sizes[0] if sizes else np.shape(tilt)[0]
    G, parts = _normal(blocks, damping, p)
    sides = [F.T @ W @ b for F, W, b in parts if b is not None] + ([] if tilt is None else [tilt])
    shape = max([a.shape[1:] for a in [*sides, *(c.target for c in constraints)] if a is not None], default=())
    h = sum(sides, np.zeros((p, *shape)))
    for c in constraints:
        C = _dense(c.matrix)
        C = np.hstack([C, np.zeros((len(C), len(G) - p))])
        G = np.block([[G, C.T], [C, np.zeros((len(C), len(C)))]])
        h = np.concatenate([h, np.zeros((len(C), *shape)) if c.target is None else c.target])
    w = np.linalg.lstsq(G, h)[0][:p]
    gaps = [(F @ w - (0 if b is None else b), W) for F, W, b in parts]
    return w, sum((r * (W @ r)).sum(axis=0) for r, W in gaps) + (damping * w.T**2).T.sum(axis=0)


def least_squares(
    blocks: Sequence[Block], damping: Any = 0.0, tilt: Array | None = None, constraints: Sequence[Block] = ()
) -> Array:
    """Minimise Σ blocks + damping‖w‖² − 2 tiltᵀw."""
    return least_squares_minimum(blocks, damping, tilt, constraints)[0]


def noise_variance(minimum: Any, count: float) -> Any:
    """The residual sum of squares over the count."""
    if np.any(minimum == 0):
        warn("the fit is exact, so the variance is 0 and the likelihood has no maximum")
    return minimum / count
