"""Sparse LU of the saddle-point system, for large problems that are ill-conditioned, singular or constrained.

[αW⁻¹  F   0 ] [r]      With α tiny, this inverts FᵀWF + α²I within the constraint Cw = 0. It is never
[Fᵀ   −αI  Cᵀ] [w]      singular, and does not square the condition number. Eliminating r first does square
[0     C   αI] [μ]      it, but fills in far less.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.cost_terms.weights import DiagonalWeight, FullWeight
from numeric.routines.guards import as_matrix, symmetric_lu
from numeric.routines.primitives.arrays import Array, Matrix, scaled_rows, stacked_rows

Inverse = Callable[[Array], Array]


def saddle_inverse(terms: list[CostTerm], units: Array, constraint: Matrix, alpha: float, squared: bool) -> Inverse:
    """The map (g, c) ↦ (w, μ) with (G + α²I)w + Cᵀμ = g and Cw = c, in scaled units."""
    scaling, rows, covariances = as_matrix(units[:, 0]), [], []
    middle = alpha * sparse.eye_array(len(units), format="csr")
    for term in terms:
        part, _, weight = next(term.chunks(term.height))
        part = np.sqrt(term.scale) * sparse.csr_array(part) @ scaling
        if squared or isinstance(weight, FullWeight):
            middle = middle + sparse.csr_array(part.T @ (part if weight is None else weight.times(part))) / alpha
        else:
            rows.append(weight.whitened(part) if isinstance(weight, DiagonalWeight) else part)
            covariances.append(sparse.eye_array(term.height) if term.separable else sparse.csr_array(weight.square))
    if constraint.shape[0]:
        covariances.append(2.0**-20 * sparse.eye_array(constraint.shape[0]))
    elif not rows and (lu := symmetric_lu(alpha * middle)) is not None:
        return lu.solve
    stack, system = stacked_rows([*rows, constraint]), -middle
    if covariances:
        system = sparse.block_array([[alpha * sparse.block_diag(covariances), stack], [stack.T, system]], format="csr")
    solve, height, width = sparse_lu(system), stack.shape[0] - constraint.shape[0], len(units)

    def inverse(b: Array) -> Array:
        found = solve(np.concatenate([np.zeros((height, b.shape[1])), b[width:], -b[:width] / alpha]))
        return np.concatenate([found[-width:], -alpha * found[height:-width]])

    return inverse


def sparse_lu(system: Matrix) -> Inverse:
    # A dense row, such as an intercept's or a sum's, would fill all that it eliminates. Made faint, it pivots last.
    faint = np.where(np.diff(system.indptr) > 8 * system.shape[0] ** 0.5, 2.0**-200, 1.0)[:, None]
    try:
        lu = splu(scaled_rows(system, faint).tocsc())
    except RuntimeError as error:  # Rounding has made a pivot exactly 0.
        raise np.linalg.LinAlgError(error) from None
    return lambda b: lu.solve(faint * b)
