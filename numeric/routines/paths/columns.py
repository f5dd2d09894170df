"""What the iterations and paths need to know about the columns of X, dense or sparse."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack

from numeric.routines.checks import require_finite
from numeric.routines.primitives.arrays import OUT_OF_RANGE, Array, Matrix, column_squares
from numeric.routines.primitives.multiword import Words, add_up
from numeric.routines.primitives.precise_products import precise_product, precise_transposed_product

Indices = NDArray[np.intp]


def column_lengths(X: Matrix) -> Array:
    return np.sqrt(X.power(2).sum(axis=0) if sparse.issparse(X) else column_squares(X))


def dense_column(X: Matrix, j: int) -> Array:
    return X[:, [j]].toarray()[:, 0] if sparse.issparse(X) else X[:, j]


def dense_gram(X: Matrix) -> Array:
    return (X.T @ X).toarray(order="C") if sparse.issparse(X) else X.T @ X


def square_form(X: Matrix, y: Array, gram: Array | None = None) -> tuple[Matrix, Array]:
    """A square R and a z with RᵀR = XᵀX and Rᵀz = Xᵀy to within rounding. X and y themselves unless that is a gain."""
    if not is_tall(X):
        return X, y
    R, failed = lapack.dpotrf(dense_gram(X) if gram is None else gram)
    if failed or not lapack.dtrcon(R / column_lengths(R))[0] > 1e-5:
        return X, y
    return R, lapack.dtrtrs(R, X.T @ y, trans=True)[0]


def is_tall(X: Matrix) -> bool:
    return not sparse.issparse(X) and X.shape[0] >= 2 * X.shape[1]


class WorkingColumns:
    """Some columns A of X, and AᵀA. When the choice changes, the products of those that stay are kept."""

    def __init__(self, X: Matrix) -> None:
        self.X, self.A, self.gram = X, X[:, :0], np.empty((0, 0))
        self.places = np.full(X.shape[1], -1)  # In A.

    def gram_of(self, index: Indices) -> Array | None:
        places = self.places[index]
        return None if (places < 0).any() else self.gram.take(places, axis=0).take(places, axis=1)

    def take_up(self, index: Indices) -> Indices:
        """Gives the columns in the order that they now have."""
        is_new = self.places[index] < 0
        index, kept = np.concatenate([index[~is_new], index[is_new]]), np.count_nonzero(~is_new)
        self.A = self.X[:, index]
        if sparse.issparse(self.A):  # Cutting it up would cost more than it saves.
            gram = dense_gram(self.A)
        else:
            gram, old, new = np.empty((len(index), len(index))), self.A[:, :kept], self.A[:, kept:]
            gram[:kept, :kept], gram[kept:, kept:] = self.gram_of(index[:kept]), dense_gram(new)
            gram[kept:, :kept] = new.T @ old
            gram[:kept, kept:] = gram[kept:, :kept].T
        self.gram, self.places[:] = gram, -1
        self.places[index] = np.arange(len(index))
        return index


class PreciseColumns:
    """Products with A and Aᵀ in twice the working precision, whatever the units of each column."""

    def __init__(self, A: Matrix, lengths: Array) -> None:
        self.A, self.lengths = sparse.csr_array(A) if sparse.issparse(A) else A, lengths

    def subtract(self, w: Array, target: Words) -> Words:
        """target − Aw, in two words."""
        product = precise_product(self.A, [w[:, None]], 48, self.lengths)
        return add_up([*target, *(-word[:, 0] for word in product)], 2)

    def correlate(self, residual: Words) -> Words:
        """Aᵀ·residual, in two words."""
        product = precise_transposed_product(self.A, [word[:, None] for word in residual], 48, self.lengths)
        return [word[:, 0] for word in product]


class MildUnits:
    """X and y divided by powers of two, where that is needed to keep their squares within range."""

    def __init__(self, X: Matrix, y: Array) -> None:
        self.X, self.x_unit = sparse.csc_array(X) if sparse.issparse(X) else X, 1.0
        with np.errstate(over="ignore"):
            self.lengths = column_lengths(self.X)
        if not 2.0**-100 < self.lengths.max() < 2.0**100:
            require_finite("X", X)
            self.x_unit = self._unit(abs(X).max())
            self.X = self.X / self.x_unit
            self.lengths = column_lengths(self.X)
        short = np.flatnonzero(self.lengths < 2.0**-300)
        if short.size and abs(self.X[:, short]).max():
            raise ValueError("the columns of X differ in scale by more than 1e60; rescale them")
        self.y_unit = self._unit(np.abs(y).max())
        self.y = y / self.y_unit

    @staticmethod
    def _unit(size: float) -> float:
        return float(np.ldexp(1.0, np.frexp(size)[1] - 1))

    def _exponent(self, x_power: int, y_power: int) -> int:
        return x_power * int(np.log2(self.x_unit)) + y_power * int(np.log2(self.y_unit))

    def penalty(self, alpha: float) -> float:
        """The lasso's α in these units. Beyond the bounds, its size no longer matters."""
        with np.errstate(all="ignore"):
            return float(np.clip(np.ldexp(alpha, -self._exponent(1, 1)), 2.0**-900, 2.0**200))

    def restored(self, values: Array, x_power: int, y_power: int) -> Array:
        """Back in the caller's units, for values that grow with these powers of X and y."""
        with np.errstate(all="ignore"):
            restored = np.ldexp(values, self._exponent(x_power, y_power))
        if not np.isfinite(restored).all() or (values.any() and np.abs(restored).max() < np.finfo(float).tiny):
            raise ValueError(OUT_OF_RANGE)
        return restored

    def coefficients(self, w: Array) -> Array:
        return self.restored(w, x_power=-1, y_power=1)
