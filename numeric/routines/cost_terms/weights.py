"""The middle matrix W of a block. Powers of two have moved from it into the rows, so its diagonal is near 1."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack

from numeric.routines.guards import symmetric_lu
from numeric.routines.primitives.arrays import (
    CACHED_ENTRIES,
    EPSILON,
    Array,
    Matrix,
    column_squares,
    dense,
    scaled_rows,
)
from numeric.routines.primitives.multiword import (
    MOST_BITS,
    Words,
    add_up,
    entrywise_product,
    negated,
    reciprocal,
    word_count,
)
from numeric.routines.primitives.precise_products import (
    corrected,
    precise_product,
    precise_solve,
    precise_transposed_product,
    row_chunks,
    words_product,
)
from numeric.routines.unrounded import words_of


def root_factors(diagonal: Any) -> Any:
    """Powers of two f with diagonal/f² in [1, 4)."""
    return np.ldexp(1.0, (np.frexp(diagonal)[1] - 1) // 2)


def lower_cholesky(square: Array) -> Array:
    """L in the lower triangle. The upper one is not cleared."""
    factor, failed = lapack.dpotrf(square, lower=True, clean=False)
    if failed:
        raise np.linalg.LinAlgError("a covariance matrix is not positive definite")
    return factor


class DiagonalWeight:
    """One weight for each row, as a column of words, so that a reciprocal is held precisely."""

    def __init__(self, words: Words) -> None:
        self.words = words

    def __getitem__(self, rows: slice) -> "DiagonalWeight":
        return DiagonalWeight([word[rows] for word in self.words])

    def whitened(self, array: Matrix) -> Matrix:
        return scaled_rows(array, np.sqrt(self.words[0]))

    def times(self, array: Matrix) -> Matrix:
        return scaled_rows(array, self.words[0])

    def precise_times(self, x: Words, bits: float) -> Words:
        return entrywise_product(self.words, x, word_count(bits))


class FullWeight:
    """A semidefinite W, which is applied as given. Only the factorisation sees its rounded root."""

    is_mild = False

    def __init__(self, words: list[Matrix]) -> None:
        self.words, self.square = words, words[0]

    @cached_property
    def root(self) -> Array:
        """U with UᵀU = W, and no more rows than W has rank, by pivoted Cholesky."""
        factor, order, rank, _ = lapack.dpstrf(dense(self.square), tol=16 * EPSILON * self.square.shape[0])
        return np.triu(factor)[:rank, np.argsort(order)]

    @property
    def definite(self) -> bool:
        return len(self.root) == self.square.shape[0]

    @property
    def condition(self) -> float:
        """About that of the root, without its null space."""
        return 4 / np.abs(self.root[-1]).max() if len(self.root) else 1.0

    def whitened(self, array: Matrix) -> Array:
        return self.root @ array

    def times(self, array: Matrix) -> Matrix:
        return self.square @ array

    def precise_times(self, x: Words, bits: float) -> Words:
        return precise_product(self.square, x, bits) if len(self.words) == 1 else words_product(self.words, x, bits)


class InverseWeight:
    """W = Σ⁻¹ for a definite Σ, applied by solves that are refined against Σ as given."""

    definite = True

    def __init__(self, words: list[Matrix]) -> None:
        self.words, self.square = words, (square := words[0])
        self.factor: Any = symmetric_lu(square) if sparse.issparse(square) else lower_cholesky(square)

    @cached_property
    def condition(self) -> float:
        """About that of Σ's root, by a step of inverse iteration."""
        probe = self.times(np.random.default_rng(0).standard_normal((self.square.shape[0], 1)))
        parts = row_chunks(self.square.T, CACHED_ENTRIES // 4 // len(probe) + 1)
        return float(np.sqrt(max(abs(part).sum(axis=1).max() for _, part in parts) * np.linalg.norm(probe)))

    @property
    def is_mild(self) -> bool:
        """Whether Σ is so far from singular that its condition number bounds what rounding can do."""
        return len(self.words) == 1 and self.condition < 2.0**13

    @cached_property
    def norms(self) -> Array:
        return np.sqrt(column_squares(self.square))

    def whitened(self, array: Matrix) -> Array:
        if not sparse.issparse(self.square):
            return linalg.solve_triangular(self.factor, dense(array), lower=True, check_finite=False)
        # PΣPᵀ = LDLᵀ and U = DLᵀ, so D^-½ U P Σ⁻¹ = D^-½ L⁻¹ P.
        upper = self.factor.U
        return upper @ self.times(array)[np.argsort(self.factor.perm_c)] / np.sqrt(upper.diagonal())[:, None]

    def times(self, array: Matrix) -> Array:
        if sparse.issparse(self.square):
            return self.factor.solve(dense(array))
        return linalg.cho_solve((self.factor, True), dense(array), check_finite=False)

    def precise_times(self, x: Words, bits: float) -> Words:
        if self.is_mild:
            rate = 16 * EPSILON * len(x[0]) ** 0.5 * self.condition**2  # The share that a correction leaves.
            needed = min(bits + 2 * np.log2(self.condition), MOST_BITS)

            def correction(z: Words) -> Array:
                product = precise_transposed_product(self.square.T, z, needed, self.norms)
                return self.times(add_up([*x, *negated(product)])[0])

            solution, error = corrected(correction, self.times(x[0]), bits + np.log2(rate))
            error *= rate
        else:
            solution, error = precise_solve(self.words, self.times, x, bits / 2)
        if error > EPSILON:
            raise ValueError("a covariance matrix is singular to working precision")
        return solution


Weight = DiagonalWeight | FullWeight | InverseWeight


def is_only_diagonal(middle: Matrix) -> bool:
    if middle.ndim == 1 or middle.diagonal(1).any():
        return middle.ndim == 1
    entries = middle.count_nonzero() if sparse.issparse(middle) else np.count_nonzero(middle)
    return bool(entries == np.count_nonzero(middle.diagonal()))


def scaled_both_ways(square: Matrix, factors: Array) -> Matrix:
    if sparse.issparse(square):
        return scaled_rows(scaled_rows(square, factors).T, factors)
    if (factors == 1).all():
        return square.T
    scaled = (factors * square).T
    scaled *= factors
    return scaled


def balanced_weight(middle: Matrix, inverted: bool) -> tuple[Weight, Array]:
    """W′ and a column f of powers of two or zeros, with diag(f) W′ diag(f) equal to `middle` or to its inverse."""
    middle, *later = words_of(middle)
    diagonal, *rests = ((word if word.ndim == 1 else word.diagonal())[:, None] for word in (middle, *later))
    factors = root_factors(diagonal)
    weight: Weight
    if is_only_diagonal(middle):
        factors = 2 * factors if inverted else factors  # Either way, W′ is at least 1.
        words = [
            np.where(diagonal > 0, diagonal / factors / factors, 1.0),
            *(rest / factors / factors for rest in rests),
        ]
        weight = DiagonalWeight(reciprocal(words) if inverted else words)
    else:
        words = [scaled_both_ways(word, 1 / factors) for word in (middle, *later)]
        weight = InverseWeight(words) if inverted else FullWeight(words)
    return weight, 1 / factors if inverted else np.where(diagonal > 0, factors, 0.0)
