"""Independent columns of X, factored so that one can join or leave cheaply."""

import copy
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from numeric.routines.blocks import Block, block_term
from numeric.routines.checks import ConvergenceError
from numeric.routines.least_squares import solve_blocks
from numeric.routines.paths.columns import Indices, PreciseColumns, dense_column, dense_gram
from numeric.routines.primitives.arrays import EPSILON, Array, Matrix
from numeric.routines.primitives.multiword import Words, add_up
from numeric.routines.refinement.stacked_problem import UnboundedError

Direction = Callable[[Array, Array], Array]
# A column this close to the span of others, relative to the lengths involved, depends on them.
DEPENDENT = 2.0**-48
# The relative error of a product in twice the working precision, with a margin.
NOISE = 2.0**-96
TOO_CLOSE = (
    "the columns of X are too nearly dependent for the lasso to be solved accurately; centre them, or raise alpha"
)


class ActiveFit(NamedTuple):
    """Coefficients of the active columns, and their residual in two words, right to within `noise` in length."""

    w: Array
    residual: Words
    noise: float

    def rough_correlations(self, X: Matrix, lengths: Array) -> tuple[Array, Array]:
        """Xᵀ·residual in working precision, and bounds on its errors."""
        rounded = self.residual[0]
        return X.T @ rounded, (EPSILON * len(rounded) * np.linalg.norm(rounded) + self.noise) * lengths


def whitened_solve(T: Array, right: Array) -> Array:
    return T @ (T.T @ right)


class ActiveSet:
    """The columns A = X[:, index], a sign for each, and a T for which AT has orthonormal columns: (AᵀA)⁻¹ = TTᵀ.

    AT is never formed, so sparse columns stay sparse.
    """

    def __init__(self, X: Matrix, lengths: Array, direction: Direction = whitened_solve) -> None:
        self.X, self.lengths, self.direction = X, lengths, direction
        self._hold(np.empty(0, np.intp), np.empty(0), X[:, :0], np.empty((0, 0)))

    def _hold(self, index: Indices, signs: Array, A: Matrix, T: Array) -> None:
        self.index, self.signs, self.A, self.T = index, signs, A, T
        self.precise: PreciseColumns | None = None

    def reset(self, index: Indices, signs: Array, gram: Array | None = None) -> None:
        """Start again from these columns, leaving out any that depend on earlier ones. `gram` is theirs, if known."""
        if 0 < len(index) <= self.X.shape[0]:
            A, lengths = self.X[:, index], self.lengths[index]
            R, failed = lapack.dpotrf((dense_gram(A) if gram is None else gram) / np.outer(lengths, lengths))
            # The Gram matrix squares the condition number, so it serves only where that is small.
            if not failed and lapack.dtrcon(R)[0] > 1e-5:
                self._hold(index, signs, A, lapack.dtrtri(R)[0] / lengths[:, None])
                return
        self._hold(index[:0], signs[:0], self.X[:, :0], np.empty((0, 0)))
        for j, sign in zip(index, signs, strict=True):
            self.add(j, sign)

    def add(self, j: int, sign: float) -> bool:
        """Gram–Schmidt, repeated until it no longer shortens the column. False if that depends on the others."""
        size = len(self.index)
        if size == self.X.shape[0]:
            return False
        rest, weights, length = dense_column(self.X, j), np.zeros(size), np.inf
        while True:
            step = whitened_solve(self.T, self.A.T @ rest)
            rest, weights, before = rest - self.A @ step, weights + step, length
            length = float(np.linalg.norm(rest))
            if length <= DEPENDENT * (self.lengths[j] + self.span(weights)):
                return False
            if length > before / 2:
                break
        T = np.zeros((size + 1, size + 1))
        T[:size, :size], T[:size, size], T[size, size] = self.T, -weights / length, 1 / length
        pair = [self.A, self.X[:, [j]]]
        A = sparse.hstack(pair, format="csc") if sparse.issparse(self.A) else np.vstack([part.T for part in pair]).T
        self._hold(np.append(self.index, j), np.append(self.signs, sign), A, T)
        return True

    def remove(self, position: int) -> None:
        """Reflect T so that only its last column uses this row; then drop both."""
        kept = np.arange(len(self.index)) != position
        mirror = self.T[position].copy()
        length = np.linalg.norm(mirror)
        if length * self.lengths[self.index[position]] > 1e5:  # Updating T would keep this column's errors.
            self.reset(self.index[kept], self.signs[kept])
            return
        mirror[-1] += np.copysign(length, mirror[-1])
        T = self.T[kept]
        T = T[:, :-1] - np.outer(T @ mirror, mirror[:-1] * (2 / (mirror @ mirror)))
        self._hold(self.index[kept], self.signs[kept], self.A[:, kept], T)

    def span(self, w: Array) -> float:
        """Σ ‖xⱼ‖·|wⱼ|, the scale of the rounding in Aw."""
        return float(self.lengths[self.index] @ np.abs(w))

    def doubt(self, fit: ActiveFit) -> Array:
        """How far the noise in the residual can move each coefficient."""
        return fit.noise * np.sqrt(np.einsum("ij,ij->i", self.T, self.T))

    def fit(self, target: Array, pull: Array) -> ActiveFit:
        """Solve Aᵀ(target − Aw) = pull by refinement, keeping w and the residual in twice the working precision."""
        w, residual, reach = [np.zeros(len(pull))], [target], float(np.linalg.norm(target))
        if not len(pull):
            return ActiveFit(w[0], residual, NOISE * reach)
        precise = self.precise = self.precise or PreciseColumns(self.A, self.lengths[self.index])
        slope, size = self.A.T @ target - pull, np.inf
        # Rounding in the correlations moves the residual by as much as T magnifies it.
        condition = np.linalg.norm(self.lengths[self.index, None] * self.T)
        while True:
            step = self.direction(self.T, slope)
            w = add_up([*w, step], 2)
            scale = reach + self.span(w[0])
            if size == np.inf or max(condition / 2**10, 1) * self.span(step) > 2.0**-45 * scale:
                residual = precise.subtract(step, residual)
                slope = add_up([*precise.correlate(residual), -pull], 2)[0]
            else:  # The rounding of so small a step is below the noise.
                change = self.A @ step
                residual, slope = add_up([*residual, -change], 2), slope - self.A.T @ change
            size, before = float(np.linalg.norm(self.T.T @ slope)), size
            if not NOISE * scale < size < before / 2:
                break
        if not size <= EPSILON * scale:
            raise ConvergenceError(TOO_CLOSE)
        magnified = condition * np.linalg.norm(residual[0])
        fit = ActiveFit(w[0], residual, float(2 * size + NOISE * (4 * scale + magnified)))
        doubt, sizes = self.doubt(fit), np.abs(fit.w)
        # Where two words are too few, least squares has three.
        if condition > 2.0**26 or ((doubt < sizes) & (doubt > 2.0**-44 * sizes)).any():
            with suppress(UnboundedError):
                finer, _, rank = solve_blocks([Block(self.A, target)], 0.0, -pull, (), block_term)
                return fit._replace(w=finer) if rank is None else fit
        return fit

    def require_dependent(self, columns: Indices) -> None:
        """A column that cannot join may be left out only if least squares, too, would call it dependent."""
        for j in columns:
            together = Block(self.X[:, [*self.index, j]], np.zeros(self.X.shape[0]))
            if solve_blocks([together], 0.0, None, (), block_term).rank is None:
                raise ConvergenceError(TOO_CLOSE)

    def require_unwanted(self, columns: Indices, signs: Array, target: Array, alpha: float) -> None:
        """A column that all but lies in the span can break its condition unseen. A solve with it in shows that."""
        for j, sign in zip(columns, signs, strict=True):
            wider = copy.copy(self)
            if wider.add(j, sign) and self.lengths[j] * wider.T[-1, -1] > 2.0**20:
                w = solve_blocks([Block(wider.A, target)], 0.0, -alpha * wider.signs, (), block_term).point
                if sign * w[-1] * self.lengths[j] > 2.0**-44 * wider.span(w):
                    raise ConvergenceError(TOO_CLOSE)

    def spans(self, columns: Indices) -> bool:
        """Whether these are combinations of the active columns, to every digit that can be told."""
        fits = (self.fit(dense_column(self.X, j), np.zeros(len(self.index))) for j in columns)
        return all(np.linalg.norm(fit.residual[0]) <= 4 * fit.noise for fit in fits)

    def express(self, j: int) -> Array:
        """The weights b with Ab = xⱼ, for a column that depends on the active ones."""
        weights = self.fit(dense_column(self.X, j), np.zeros(len(self.index))).w
        return np.where(np.abs(weights) * self.lengths[self.index] > 32 * DEPENDENT * self.lengths[j], weights, 0.0)
