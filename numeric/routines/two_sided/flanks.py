"""What multiplies the unknown from one side: a matrix F, the weight W on its rows, and their Gram matrix FᵀWF."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.cost_terms.weights import DiagonalWeight, FullWeight
from numeric.routines.primitives.arrays import EPSILON, Array, Matrix, column_squares, dense
from numeric.routines.primitives.multiword import Words, add_up
from numeric.routines.primitives.precise_products import precise_product, precise_transposed_product, words_product

GRAM_BITS = 64  # With these, a Gram matrix is known far below the square of float64's rounding.
CANCELLING = 2.0**-20  # Below this share of its summands, a quadratic form is worked out in extra precision.
FAINT_FLANK = 2.0**-400


def weighted_words(weight: Any, x: Words, bits: float) -> Words:
    if weight is None:
        return x
    return weight.precise_times(x, bits) if bits > 0 else [weight.times(x[0])]


class Flank:
    """F, in words. If it is 1-D, it is a diagonal of powers of two, and products with it are exact."""

    def __init__(self, words: list[Matrix], weight: Any) -> None:
        self.words, self.weight, self.is_diagonal = words, weight, words[0].ndim == 1
        self.matrix = sparse.diags_array(words[0], format="csr") if self.is_diagonal else words[0]
        self.is_sparse, self.order = sparse.issparse(self.matrix), self.matrix.shape[1]
        self.norms = np.sqrt(column_squares(self.matrix))

    def times(self, x: Words, bits: float, transpose: bool = False) -> Words:
        """Fx or Fᵀx, with `bits` more precision than float64."""
        if self.is_diagonal:
            return [self.words[0][:, None] * word for word in x]
        matrices = [word.T for word in self.words] if transpose else self.words
        if bits <= 0:
            return [matrices[0] @ x[0]]
        if len(matrices) > 1:
            return words_product(matrices, x, bits)
        if transpose:
            return precise_transposed_product(self.matrix, x, bits, self.norms)
        return precise_product(self.matrix, x, bits, self.norms)

    def gram_times(self, other: "Flank", x: Words, bits: float = 0) -> Words:
        """FᵀWGx, for the other's matrix G."""
        return self.times(weighted_words(self.weight, other.times(x, bits), bits), bits, transpose=True)

    def cross(self, other: "Flank") -> Matrix:
        """FᵀWG in float64."""
        return self.matrix.T @ (other.matrix if self.weight is None else self.weight.times(other.matrix))

    @cached_property
    def gram(self) -> Array:
        return dense(self.cross(self))

    @cached_property
    def gross(self) -> Array:
        """About the Gram matrix's diagonal, before a weight cancels anything. An empty column counts as the least."""
        squares = np.square(self.norms)
        return np.maximum(squares, max(squares.min(where=squares > 0, initial=1.0), FAINT_FLANK**2))

    @property
    def keeps_sparse(self) -> bool:
        """Whether F and W are both sparse, and so is the Gram matrix unless rows are long."""
        is_sparse_weight = isinstance(self.weight, FullWeight) and sparse.issparse(self.weight.square)
        return self.is_sparse and (self.weight is None or isinstance(self.weight, DiagonalWeight) or is_sparse_weight)

    def congruence(self, basis: Array, columns: Array, is_careful: bool) -> Array:
        """basisᵀ·FᵀWF·columns. With care, even a column in which F cancels keeps its digits."""
        images = self.gram @ columns
        product = basis.T @ images
        if is_careful and (lost := np.vecdot(images.T, columns.T) < CANCELLING * (self.gross @ columns**2)).any():
            words = add_up(self.gram_times(self, [columns[:, lost]], GRAM_BITS))
            product[:, lost] = words_product([basis.T], words, GRAM_BITS)[0]
        return product

    def cancels_in_each_row(self, null: Array) -> bool:
        """A huge row can make columns seem dependent that are not so in the other rows."""
        if isinstance(self.weight, FullWeight):
            return True
        shares = np.abs(null) * np.sqrt(self.gross)[:, None]
        versions = (null, null * (shares > 2.0**-44 * shares.max(axis=0)))  # Fainter entries may be rounding.
        tests = [np.abs(self.matrix @ each) <= CANCELLING * (abs(self.matrix) @ np.abs(each)) for each in versions]
        return bool(np.logical_or(*tests).all())

    def rounding(self, basis: Array, columns: Array) -> Array:
        """As `congruence`, for the curvature that rounding the entries of F or of a full W could make or remove."""
        found = basis.T @ ((8 * EPSILON) ** 2 * self.gross[:, None] * columns)
        if isinstance(self.weight, FullWeight):
            share = 16 * EPSILON * min(self.matrix.shape[0], 1000)
            found += share * (self.matrix @ basis).T @ (self.matrix @ columns)
        return found
