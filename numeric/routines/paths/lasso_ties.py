"""The lasso's minimiser of least norm, where dependent columns tie."""

import copy

import numpy as np
from scipy import sparse
from scipy.optimize import nnls
from scipy.sparse import csgraph

from numeric.routines.paths.active_set import ActiveSet
from numeric.routines.paths.columns import Indices
from numeric.routines.primitives.arrays import Array

# A correlation this close to α, relatively, ties with it.
TIED = 2.0**-43
TIED_COLUMNS = "the lasso's minimiser is not unique, as dependent columns of X tie; returning the one of least norm"


def share_among_ties(active: ActiveSet, w: Array, tied: Indices, signs: Array) -> tuple[Array, bool]:
    """The least-norm minimiser, given one on the active columns and the others that tie; and whether there are more.

    With the signs folded into the columns, the minimisers are the v ≥ 0 that give the same fit: [I B]v = |w|, where
    B expresses the dependent columns through a basis.
    """
    basis = copy.copy(active)
    spare = np.array([not basis.add(j, sign) for j, sign in zip(tied, signs, strict=True)], dtype=bool)
    if not spare.any():
        return w, False
    B = np.column_stack([basis.express(j) for j in tied[spare]]) * np.outer(basis.signs, signs[spare])
    system = sparse.hstack([sparse.eye_array(len(B)), sparse.csc_array(B)], format="csc")
    index, signs = np.concatenate([basis.index, tied[spare]]), np.concatenate([basis.signs, signs[spare]])
    # Groups of columns that do not depend on each other may differ in scale, so each is solved alone.
    groups = csgraph.connected_components(abs(system.T) @ abs(system), directed=False)[1]
    w, many = w.copy(), False
    for group in np.unique(groups[len(B) :]):
        members = np.flatnonzero(groups == group)
        rows, v = system[:, members].toarray()[members[members < len(B)]], np.abs(w[index[members]])
        if v.any():
            w[index[members]] = signs[members] * nearest_nonnegative(rows, v, np.zeros_like(v)) + 0.0
            # Any other minimiser makes some zero of v positive, so a pull on those zeros finds one.
            pulled = nearest_nonnegative(rows, v, np.where(v > 0, v, v.max()))
            many = many or pulled[v == 0].max(initial=0) > 1e-9 * v.max()
    return w, many


def nearest_nonnegative(rows: Array, known: Array, aim: Array) -> Array:
    """The v ≥ 0 nearest to `aim` with rows·v = rows·known. A stiff penalty finds its zeros, and a solve the rest."""
    stiff = 2.0**22 * np.linalg.qr(rows.T)[0].T
    used = nnls(np.vstack([stiff, np.eye(len(aim))]), np.append(stiff @ known, aim), maxiter=100 * len(aim))[0] > 0
    v = np.where(used, aim, 0.0)
    for _ in range(2):
        v[used] += np.linalg.lstsq(rows[:, used], rows @ (known - v))[0]
    return np.where(v > 2.0**-48 * v.max(), v, 0.0)
