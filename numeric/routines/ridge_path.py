"""Ridge regression for many λ, with exact leave-one-out errors, from one decomposition X = U·diag(s)·Vᵀ."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from numeric.routines.checks import Array, Matrix, real_array, vector, warn
from numeric.routines.columns import MildUnits
from numeric.routines.precise import precise_product
from numeric.routines.singular import SingularTriple, accurate_svd
from numeric.routines.words import MOST_BITS, add_up, negated

Entrywise = Callable[[Array, Array], Array]


def ridge_path(
    X: Matrix, y: Array, lambdas: ArrayLike, *, filter_factor: Entrywise, left_out: Entrywise
) -> tuple[Array, Array]:
    """For each λ, the coefficients as a row, and the mean squared error of predicting each sample from the others."""
    penalties = vector("lambdas", np.atleast_1d(real_array("lambdas", lambdas)))
    if penalties.min() < 0:
        raise ValueError(f"lambdas must not be negative, but holds {penalties.min():g}")
    if sparse.issparse(X):
        raise TypeError("X must be dense for a ridge path, as its singular vectors are; pass X.toarray()")
    X, y = np.asarray(X), np.asarray(y)  # U is as large as X, so a lazy array gains nothing.
    units = MildUnits(X, y)
    svd = accurate_svd(units.X, units.lengths)
    if svd.rank < X.shape[1] and not penalties.all():
        warn(f"X has rank {svd.rank} with {X.shape[1]} columns, so lambda = 0 gives the solution of least norm")
    with np.errstate(over="ignore"):
        given, penalties = penalties, penalties / units.x_unit / units.x_unit
    z, residual, complement = unpenalised_fit(units.X, units.y, svd)
    factors = filter_factor(svd.s[:, None], penalties)
    factors[svd.rank :, penalties == 0] = 0
    coefficients = units.coefficients((factors.T * z) @ svd.V.T)
    # Past this λ the fit is 0 and w = Xᵀy/λ to working precision, and the factors might underflow.
    most = 2.0**80 * svd.s.max(initial=0) ** 2
    heavy = penalties > most
    coefficients[heavy] = np.outer(units.x_unit / given[heavy] * units.y_unit, svd.V @ (svd.s * z))
    errors = left_out_errors(svd, z, residual, complement, np.minimum(penalties, most), filter_factor, left_out)
    return coefficients, errors * units.y_unit * units.y_unit


def unpenalised_fit(X: Array, y: Array, svd: SingularTriple) -> tuple[Array, Array, Array]:
    """Uᵀy, and at λ = 0 each sample's residual and 1 − h, for its leverage h."""
    U, s, V = svd.U[:, : svd.rank], svd.s[: svd.rank], svd.V[:, : svd.rank]
    w, rough, outside = split_by_columns(X, y, U, V / s)
    # As y = Xw + rough, Uᵀy is also s·Vᵀw + Uᵀrough. Each entry takes the form that rounds less.
    finer = s * (np.abs(w) @ np.abs(V)) + np.linalg.norm(rough) < np.linalg.norm(y)
    z = np.append(np.where(finer, s * (w @ V) + rough @ U, y @ U), outside @ svd.U[:, svd.rank :])
    if svd.rank == len(y):
        return z, np.zeros(len(y)), np.zeros(len(y))
    residual, complement = outside.copy(), 1 - np.einsum("ij,ij->i", U, U)
    # Where h is near 1 that cancels. With q the part of eᵢ outside the columns, 1 − h = ‖q‖² and rᵢ = qᵀr do not.
    heavy = np.flatnonzero(complement < 1 / 8)
    for first in range(0, len(heavy), 64):
        samples = heavy[first : first + 64]
        q = split_by_columns(X, np.equal.outer(np.arange(len(y)), samples).astype(float), U, V / s)[2]
        complement[samples], residual[samples] = np.einsum("ij,ij->j", q, q), outside @ q
    return z, residual, complement


def split_by_columns(X: Array, target: Array, U: Array, preimage: Array) -> tuple[Array, Array, Array]:
    """A least-squares w, its precise residual, and the part of that outside the columns (0 if there is none).

    U = X·preimage is an orthonormal basis of the columns.
    """
    w = preimage @ (U.T @ target)
    columns, targets = w.reshape(len(w), -1), target.reshape(len(target), -1)
    # Where little cancels, a product with a few more bits is enough, and much quicker.
    sizes = np.maximum(X.max(), -X.min()) * np.abs(columns).sum(axis=0)
    mild = (sizes < 2.0**14 * np.abs(targets - X @ columns).max(axis=0)).all()
    fitted = precise_product(X, [columns], 16 if mild else MOST_BITS)
    rough = add_up([targets, *negated(fitted)])[0].reshape(target.shape)
    outside = rough - U @ (U.T @ rough)
    return w, rough, outside * (np.linalg.norm(outside, axis=0) > 1e-11 * np.linalg.norm(rough, axis=0))


def left_out_errors(
    svd: SingularTriple,
    z: Array,
    residual: Array,
    complement: Array,
    penalties: Array,
    filter_factor: Entrywise,
    left_out: Entrywise,
) -> Array:
    """The penalty adds λ·Σₖ Uᵢₖzₖ/(sₖ² + λ) to a residual, and λ·Σₖ Uᵢₖ²/(sₖ² + λ) to 1 − h."""
    s, faint = svd.s[:, None], slice(svd.rank, None)
    factors = filter_factor(s, penalties)
    rates = factors / s
    # Directions past the rank are left out of the fit at λ = 0, so what λ > 0 fits of them is taken away instead.
    rates[faint] = np.divide(-(factors * s)[faint], penalties, out=np.zeros_like(rates[faint]), where=penalties > 0)
    moves, total = z[:, None] * rates, np.zeros(len(penalties))
    height = max(64, 2**15 // len(penalties))
    for first in range(0, len(residual), height):
        U, r, m = (part[first : first + height] for part in (svd.U, residual[:, None], complement[:, None]))
        # A sample of leverage 1 has r = m = 0. Cancelling λ from both leaves their ratio, and its limit at λ = 0.
        weight = penalties if m.all() else np.where(m > 0, penalties, 1.0)
        errors = left_out(r + weight * (U @ moves), m + weight * (U * U @ rates))
        total += np.einsum("ij,ij->j", errors, errors)
    return total / len(residual)
