"""Matrix products in extra precision, at the speed of BLAS.

Both factors are cut into slices that lie on coarse grids. The product of two slices then has no rounding error at
all, in whatever order BLAS adds, because the grids are set from bounds on whole sums.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import sparse

from numeric.routines.primitives.arrays import (
    CACHED_ENTRIES,
    Array,
    Matrix,
    row_maxima,
    row_ranges,
    shifted_entries,
    with_entries,
)
from numeric.routines.primitives.multiword import MOST_BITS, Words, accumulate, add_up, negated, power_above, word_count

SLICE_BITS = 26  # Two slices multiply and add within 53 bits.
ROUNDER = 1.5 * 2.0 ** (52 - SLICE_BITS)  # (x + ROUNDER·c) − ROUNDER·c rounds x to a multiple of c/2²⁶.
Cuts = tuple[Words, Words]  # The slices of a vector, and what is left of it before the first and after each.


def longest_sums(matrix: Matrix) -> tuple[int, int]:
    """The most entries in a row, and in a column."""
    if not sparse.issparse(matrix):
        return matrix.shape[1], matrix.shape[0]
    return int(np.diff(matrix.indptr).max(initial=1)), int(np.bincount(matrix.indices).max(initial=1))


class Slicer:
    """Cuts a matrix, or chunk after chunk of its rows, into enough slices that products gain `bits` of precision.

    `norms` bound the norms of the matrix's columns, and `lengths` are its longest sums.
    """

    def __init__(self, norms: Array, lengths: tuple[int, int], rows: int, bits: float) -> None:
        self.bounds = power_above(norms) * (norms > 0)
        self.row_sum, self.column_sum = float(lengths[0]), math.sqrt(min(lengths[1], rows))
        gain = max(SLICE_BITS - math.log2(max(lengths[0], math.sqrt(lengths[1]))), 4)
        self.depth, self.count = max(math.ceil(bits / gain), 1), word_count(bits)
        self.buffers: list[Array] = []
        self.rounders: list[Array] = []
        # One grid for all columns is quicker to apply. It may use up half of the spare bits.
        spare = (self.depth * gain - bits) / 2
        self.is_uniform = bool((largest := self.bounds.max()) <= 2.0**spare * self.bounds.min())
        if self.is_uniform:
            self.bounds[:] = largest

    def rows_in_cache(self, sides: int) -> int:
        """How many rows fit the cache with their slices, but enough for a product with many columns to be quick."""
        return max(CACHED_ENTRIES // 2 // self.depth // len(self.bounds), min(4 * sides, 256), 16)

    def slices(self, matrix: Matrix) -> list[Matrix]:
        """Matrices that add up to this one. They last until the next call."""
        if isinstance(matrix, np.ndarray):
            return self.cut(matrix, self.bounds)
        self.buffers = []
        head, *cuts = self.cut(matrix.data, self.bounds if self.is_uniform else self.bounds.take(matrix.indices))
        # Entries with few digits, as in a difference or a count, all lie in the head.
        return [with_entries(matrix, data) for data in ([head, *cuts] if any(map(np.any, cuts)) else [head])]

    def cut(self, rest: Array, bounds: Array) -> list[Array]:
        if not self.buffers:
            self.allocate(rest, bounds)
        if len(rest) < len(self.buffers[0]):
            self.rounders, self.buffers = ([a[: len(rest)] for a in each] for each in (self.rounders, self.buffers))
        for head, rounder in zip(self.buffers, self.rounders, strict=False):
            np.add(rest, rounder, out=head)
            head -= rounder
            rest = np.subtract(rest, head, out=self.buffers[-1])
        return self.buffers

    def allocate(self, like: Array, bounds: Array) -> None:
        """In one block, which the allocator keeps for the next call, where it would hand several back to the system."""
        count = self.depth + 1 + (0 if self.is_uniform else self.depth)
        is_by_column = like.strides[0] < like.strides[-1]
        block = np.empty((count, *like.T.shape)).swapaxes(1, 2) if is_by_column else np.empty((count, *like.shape))
        self.buffers, self.rounders = list(block[: self.depth + 1]), list(block[self.depth + 1 :])
        for level in range(self.depth):
            share = ROUNDER * shrinkage(self.column_sum) ** level
            if self.is_uniform:
                self.rounders.append(share * bounds[:1])
            else:  # Full arrays add faster than broadcast ones.
                self.rounders[level][:] = share * bounds

    def for_matrix(self, x: Words) -> Cuts:
        """x, cut for a product with the matrix."""
        bounds = self.bounds[:, None]
        total = power_above(self.row_sum * np.abs(bounds * x[0]).max(axis=0))
        # A column that is this much shorter than the sum adds nothing to it that needs a grid.
        return self.vector_cuts(x, total / np.where(bounds > 2.0**-960 * total, bounds, np.inf), self.row_sum)

    def for_transpose(self, x: Words) -> Cuts:
        """x, cut for a product with the transpose."""
        return self.vector_cuts(x, power_above(self.column_sum * np.abs(x[0]).max(axis=0)), self.column_sum)

    def vector_cuts(self, x: Words, bound: Array, growth: float) -> Cuts:
        heads, tails, rounder = [], [x[0]], ROUNDER * bound
        for remaining in reversed(range(self.depth)):
            heads.append((x[0] + rounder) - rounder)
            x = add_up([x[0] - heads[-1], *x[1:]], self.count if remaining else 1)
            tails.append(x[0])
            rounder = rounder * shrinkage(growth)
        return heads, tails


def shrinkage(growth: float) -> float:
    """How much finer the next grid may be: what is left lies within the last grid, but its sums grow."""
    return 2.0 ** (math.ceil(math.log2(growth)) - SLICE_BITS)


def sliced_product(slices: list[Matrix], x: Cuts) -> Words:
    """Pieces of the product: an exact one for each pair of leading slices, and a rounded one for all that is small."""
    heads, tails = x
    # The last slice was written last, and the first is needed again, so this order finds most of them in the cache.
    (part, tail), *others = reversed(list(zip(slices, tails[::-1], strict=False)))
    small = part @ tail
    for part, tail in others:
        small += part @ tail
    pairs = (zip(slices, heads[level::-1], strict=False) for level in range(len(heads)))
    return [*(part @ head for level in pairs for part, head in level), small]


def add_product(start: Words, pieces: Words, count: int) -> Words:
    """A running sum plus the pieces of a sliced product. The last is rounded anyway, so it joins the last word."""
    words = accumulate(start, pieces[:-1], count)
    return [*words, pieces[-1]] if len(words) < count else [*words[:-1], words[-1] + pieces[-1]]


def row_chunks(matrix: Matrix, step: int) -> list[tuple[slice, Matrix]]:
    if sparse.issparse(matrix):
        return [(slice(None), sparse.csr_array(matrix))]
    return [(rows, matrix[rows]) for rows in row_ranges(len(matrix), step)]


def precise_product(matrix: Matrix, x: Words, bits: float = MOST_BITS, norms: Array | None = None) -> Words:
    """Ax, with `bits` more precision than float64. x has a column for each right-hand side.

    No sum runs down a column here, so its largest entry is bound enough. `norms`, where they are known, spare a pass.
    """
    matrix = sparse.csr_array(matrix) if sparse.issparse(matrix) else matrix
    lengths = longest_sums(matrix)
    if norms is None:
        norms, lengths = row_maxima(matrix.T)[:, 0], (lengths[0], 1)
    slicer = Slicer(norms, lengths, 1, bits)
    cuts, parts = slicer.for_matrix(x), row_chunks(matrix, slicer.rows_in_cache(x[0].shape[1]))
    results = [add_up(sliced_product(slicer.slices(part), cuts), slicer.count) for _, part in parts]
    return [np.concatenate(word) for word in zip(*results, strict=True)]


def precise_transposed_product(matrix: Matrix, x: Words, bits: float, norms: Array) -> Words:
    """Aᵀx, with `bits` more precision than float64, relative to ‖x‖ and to these norms of A's columns."""
    matrix = sparse.csr_array(matrix) if sparse.issparse(matrix) else matrix
    slicer = Slicer(norms, (1, longest_sums(matrix)[1]), matrix.shape[0], bits)
    cuts, total = slicer.for_transpose(x), list[Array]()
    for rows, part in row_chunks(matrix, slicer.rows_in_cache(x[0].shape[1])):
        heads, tails = ([word[rows] for word in words] for words in cuts)
        pieces = sliced_product([each.T for each in slicer.slices(part)], (heads, tails))
        # The grids hold for whole columns, so the exact pieces of all the chunks add up exactly.
        total = [a + b for a, b in zip(total, pieces, strict=True)] if total else pieces
    return add_up(total, slicer.count)


def words_product(matrix: list[Matrix], x: Words, bits: float = MOST_BITS) -> Words:
    """Ax for a matrix that is in words too. Rows of A and columns of x may have any sizes."""
    rows, sides = np.frexp(row_maxima(matrix[0]))[1], np.frexp(np.abs(x[0]).max(axis=0))[1]
    x, total, length = [np.ldexp(word, -sides) for word in x], list[Array](), len(x[0])
    for k, word in enumerate(matrix):
        word = shifted_entries(word, -rows, np.zeros(length, np.int32))
        # Short sums need fewer slices.
        for run in row_ranges(length, length if sparse.issparse(word) else 1024):
            part, cut = word[:, run], [each[run] for each in x]
            pieces = precise_product(part, cut, bits - 52 * k) if bits > 52 * k else [part @ cut[0]]
            total = accumulate(total, pieces, 3)
    return [np.ldexp(word, rows + sides) for word in add_up(total)]


def precise_residual(A: Matrix, x: Array, b: Array) -> Array:
    """b − Ax, computed in three times the working precision and rounded once."""
    product = precise_product(A, [x.reshape(len(x), -1)])
    return add_up([b.reshape(len(b), -1), *negated(product)])[0].reshape(len(b), *x.shape[1:])


def corrected(correction: Callable[[Words], Array], start: Array, bits: float) -> tuple[Words, float]:
    """Add corrections until they are `bits` below rounding or stop shrinking. Also gives the last one's share."""
    x, best, patience = [start], np.full(start.shape[1], np.inf), 3
    while patience:
        step = correction(x)
        x, length = add_up([*x, step]), np.abs(step).max(axis=0)
        shares = length / np.maximum(np.abs(x[0]).max(axis=0), 2.0**-1000)
        if not (unfinished := shares > 2.0 ** -(53 + bits)).any():
            break
        patience = 3 if (unfinished & (length < best / 2)).any() else patience - 1
        best = np.minimum(best, length)
    return x, float(shares.max())


def precise_solve(square: list[Matrix], solve: Callable[[Array], Array], b: Words, bits: float) -> tuple[Words, float]:
    """A⁻¹b, for A in words, by iterative refinement of an approximate `solve`, and its relative error."""

    def correction(x: Words) -> Array:
        products = (precise_product(word, x, min(bits + 50, MOST_BITS)) for word in square)
        return solve(add_up([*b, *(-piece for product in products for piece in product)])[0])

    return corrected(correction, solve(b[0]), bits)
