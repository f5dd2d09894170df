"""Terms whose matrix is sparse, and stays so."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.cost_terms.cost_term import CostTerm, Moments
from numeric.routines.cost_terms.weights import InverseWeight
from numeric.routines.primitives.arrays import CACHED_ENTRIES, Array, Matrix, column_dots, row_ranges
from numeric.routines.primitives.multiword import Words, accumulate, exponent_of, word_count
from numeric.routines.unrounded import rounded


class SparseTerm(CostTerm):
    """The matrix is a CSR array."""

    is_sparse = True

    @property
    def bulk(self) -> int:
        return self.height

    @property
    def fill(self) -> float:
        if isinstance(self.weight, InverseWeight):
            return self.width**2
        spread = 1 if self.separable else self.weight.square.size / self.height
        return min(spread * np.square(np.diff(self.matrix.indptr), dtype=float).sum(), self.width**2)

    def step(self, sides: int) -> int:
        return self.height

    def rough_moments(self) -> Moments:
        """Here the Gram matrix is only its diagonal."""
        weighted = self.weighted_target()
        if weighted is None:
            return Moments(self.sizes**2, 0.0, 0.0)
        pull, value = self.matrix.T @ weighted, column_dots(self.target, weighted)
        return Moments(self.sizes**2, self.scale * pull, self.scale * value)

    def moments(self) -> Moments:
        if not self.is_stencil:
            return super().moments()
        gram = stencil_gram(self.matrix, self.row_weights)
        self.norms = self.norms_from(gram.diagonal())
        gram.data *= self.scale
        return self.rough_moments()._replace(gram=gram)

    @cached_property
    def is_stencil(self) -> bool:
        """Whether each row is a short run of entries that starts one column after the last, as in a difference."""
        count, indices = self.lengths[0], self.matrix.indices
        if not (self.has_mild_weights and 0 < count <= 8 and len(indices) == count * self.height):
            return False
        steps = indices[count:] - indices[:-count]
        return bool((np.diff(indices[:count]) == 1).all() and (steps == 1).all())

    @cached_property
    def band(self) -> int:
        """The most columns between the first and the last entry of a row."""
        if self.is_stencil or not self.matrix.nnz:
            return self.lengths[0]
        starts, columns = self.matrix.indptr, self.matrix.indices
        filled = starts[1:] > starts[:-1]
        return int(np.abs(columns[starts[1:][filled] - 1] - columns[starts[:-1][filled]]).max()) + 1

    def entry_exponents(self, part: Matrix, rows: Array) -> Array:
        entries, columns = part.tocoo(), np.full(self.width, -np.inf)
        np.maximum.at(columns, entries.col, exponent_of(entries.data) + rows[entries.row, 0])
        return columns

    @cached_property
    def windows(self) -> list[tuple[slice, slice]]:
        """Runs of rows, each with the run of columns that it touches. Along a band, each such block fits the cache."""
        starts, found = self.matrix.indptr, []
        for rows in row_ranges(self.height, CACHED_ENTRIES // 16):
            touched = self.matrix.indices[starts[rows.start] : starts[min(rows.stop, self.height)]]
            found.append((rows, slice(int(touched.min()), int(touched.max()) + 1) if touched.size else slice(0, 1)))
        narrow = sum(columns.stop - columns.start for _, columns in found) < 2 * (self.height + self.width)
        return found if narrow and self.separable else []

    def window(self, rows: slice, columns: slice) -> Matrix:
        starts = self.matrix.indptr[rows.start : rows.stop + 1]
        run, shape = slice(starts[0], starts[-1]), (len(starts) - 1, columns.stop - columns.start)
        parts = self.matrix.data[run], self.matrix.indices[run] - columns.start, starts - starts[0]
        return sparse.csr_array(parts, shape)

    def descent(self, x: Words, bits: float) -> tuple[Words, Array]:
        if self.is_rounded or len(self.windows) < 2:
            return super().descent(x, bits)
        total, value = [np.zeros_like(x[0]) for _ in range(word_count(bits))], np.zeros(x[0].shape[1])
        for rows, columns in self.windows:
            target, weight, factors = (None if a is None else a[rows] for a in (self.target, self.weight, self.factors))
            block = SparseTerm(self.window(rows, columns), target, self.whole_scale, weight, factors)
            block.norms, block.lengths = self.norms[columns], self.lengths
            words, part = block.descent([word[columns] for word in x], bits)
            for word, summed in zip(total, accumulate([w[columns] for w in total], words, len(total)), strict=True):
                word[columns] = summed
            value = value + part
        return total, value


def stencil_gram(matrix: Matrix, weights: Array | None) -> Matrix:
    """The Gram matrix of a stencil, by diagonals."""
    (height, width), first = matrix.shape, matrix.indices[0]
    entries = matrix.data.reshape(height, -1).T
    weighted, count = entries if weights is None else entries * weights.T, len(entries)
    diagonals = np.zeros((2 * count - 1, width))
    for offset in range(count):
        below, above = diagonals[count - 1 - offset], diagonals[count - 1 + offset]
        for k in range(count - offset):
            below[first + k : first + k + height] += weighted[k] * entries[k + offset]
        above[offset:] = below[: width - offset]
    return sparse.dia_array((diagonals, np.arange(1 - count, count)), (width, width))


class IdentityTerm(SparseTerm):
    """The identity with a diagonal weight, as in ridge. What every solve asks needs no matrix; the rest gets one."""

    def __init__(self, size: int, target: Any, scale: Any, weight: Any = None, factors: Any = None) -> None:
        super().__init__(np.broadcast_to(0.0, (size, size)), target, scale, weight, factors)
        del self.matrix
        norms = (1.0 if factors is None else factors) * (1.0 if weight is None else np.sqrt(weight.words[0]))
        self.norms, self.lengths = np.broadcast_to(norms, (size, 1))[:, 0], (1, 1)
        self.band, self.has_mild_weights = 1, True

    @cached_property
    def matrix(self) -> Matrix:
        return sparse.eye_array(self.width, format="csr")

    def like(self, matrix: Matrix, target: Any, scale: Any, weight: Any, factors: Any) -> CostTerm:
        term = SparseTerm(matrix, target, scale, weight, factors)
        term.lift = self.lift
        return term

    @property
    def is_uniform(self) -> bool:
        return bool(np.ptp(self.norms) == 0)

    @property
    def fill(self) -> float:
        return self.width

    def moments(self) -> Moments:
        diagonal = self.sizes**2
        if self.target is None:
            return Moments(diagonal, 0.0, 0.0)
        pull = diagonal[:, None] * self.target
        return Moments(diagonal, pull, column_dots(pull, self.target))

    def rough_moments(self) -> Moments:
        return self.moments()

    def curvature(self, x: Array) -> Array:
        return np.square(self.sizes)[:, None] * x

    def times(self, x: Words, bits: float, transpose: bool = False) -> Words:
        return x

    def descent(self, x: Words, bits: float) -> tuple[Words, Array]:
        return self.unrounded_descent(x, bits)


def term_class(matrix: Matrix) -> type[CostTerm]:
    return SparseTerm if sparse.issparse(rounded(matrix)) else CostTerm
