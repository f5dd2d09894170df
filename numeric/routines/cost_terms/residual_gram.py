"""RᵀWR in extra precision, for the residual R = Y − FZ of a block, a chunk of rows at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from numeric.routines.cost_terms.weights import DiagonalWeight, balanced_weight
from numeric.routines.primitives.arrays import (
    CACHED_ENTRIES,
    OUT_OF_RANGE,
    Array,
    column_squares,
    dense,
    row_ranges,
    scaled_rows,
)
from numeric.routines.primitives.multiword import (
    MOST_BITS,
    Words,
    accumulate,
    add_up,
    entrywise_product,
    largest_first,
    negated,
    word_count,
)
from numeric.routines.primitives.precise_gram import THIN, ChunkSum, head_and_rest, inner_products
from numeric.routines.primitives.precise_products import words_product
from numeric.routines.unrounded import Unrounded, rounded, unrounded, words_of

ROUGH_BITS = 36  # Enough for a residual that is not far smaller than the fit.


def block_weight(block: Any) -> tuple[Any, Any]:
    """As `balanced_weight` gives them, or None twice."""
    middle = block.weight if block.covariance is None else block.covariance
    return (None, None) if middle is None else balanced_weight(middle, block.covariance is not None)


def fitted_sizes(block: Any, point: Array) -> Array:
    """For each column of FZ, its weighted length if nothing in it cancelled."""
    matrix, factors = rounded(block.matrix), block_weight(block)[1]
    lengths = np.sqrt(column_squares(matrix if factors is None else scaled_rows(matrix, factors)))
    return np.sqrt(float(block.scale)) * (np.where(np.isfinite(lengths), lengths, 0) @ np.abs(point))


def residual_chunks(block: Any, point: Any, bits: float, is_whole: bool = False) -> Iterator[tuple[slice, Words]]:
    targets = [] if block.target is None else words_of(block.target)
    matrix, moved = words_of(block.matrix), [] if block.matrix is None else negated(words_of(point))
    height, width = (matrix[0] if moved else targets[0]).shape[0], (moved or targets)[0].shape[1]
    is_mean = moved and len(matrix) == matrix[0].shape[1] == 1 and (dense(matrix[0]) == 1).all()
    layout = np.asfortranarray if width <= THIN else np.asarray
    step = height if is_whole else int(np.clip(CACHED_ENTRIES // 4 // width, 1024, 4096))
    for rows in row_ranges(height, step):
        pieces = [layout(dense(word[rows])) for word in targets]
        if is_mean and pieces:  # Each row of the fit is the point itself.
            words = accumulate(pieces, moved, word_count(bits))
            yield rows, words if len(pieces) + len(moved) == 2 else largest_first(words)
        else:
            pieces += words_product([word[rows] for word in matrix], moved, bits) if moved else []
            yield rows, add_up(pieces, word_count(bits))


def residual_gram(block: Any, point: Any, bits: float, is_quick: bool) -> Unrounded:
    """scale · RᵀWR, where R has `bits` more precision than float64. Unless it is quick, the product has all bits."""
    weight, factors = block_weight(block)
    if weight is not None and not isinstance(weight, DiagonalWeight):
        ((_, residual),) = residual_chunks(block, point, MOST_BITS, is_whole=True)
        residual = [factors * word for word in residual]
        words = words_product([word.T for word in residual], weight.precise_times(residual, MOST_BITS))
    else:
        chunks = residual_chunks(block, point, bits)
        roots = [] if weight is None else [factors * word for word in np.sqrt(Unrounded(weight.words)).words]
        whitened = (
            entrywise_product([root[rows] for root in roots], residual, 2 if is_quick else 3) if roots else residual
            for rows, residual in chunks
        )
        words = quick_gram(whitened) if is_quick else full_gram(whitened)
    if not np.isfinite(words[0]).all():
        raise ValueError(OUT_OF_RANGE)
    return Unrounded(words) if words_of(block.scale) == [1] else unrounded(block.scale) * Unrounded(words)


def quick_gram(chunks: Iterator[Words]) -> Words:
    """As `precise_gram`, for a matrix in two words: the second joins what is left beside the head."""
    gram = ChunkSum()
    for first, *later in chunks:
        head, rest = head_and_rest(first, column_squares(first))
        if later:
            rest += later[0]
        gram.add(inner_products(head, head), inner_products(np.add(head, first, out=head), rest))
    high, low = gram.words
    return largest_first([high, (low + low.T) / 2])


def full_gram(chunks: Iterator[Words]) -> Words:
    total: Words = []
    for words in chunks:
        total = accumulate(total, words_product([word.T for word in words], words), 3)
    return add_up(total)
