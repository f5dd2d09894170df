"""Numbers in more than double precision, held as a short list of arrays whose exact sum is the value."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from numeric.routines.primitives.arrays import CACHED_ENTRIES, Array, row_ranges

Words = list[Array]  # Largest first, so that the first word is the value, rounded.
MOST_BITS = 100  # The most that is ever asked for beyond float64's 53.


def word_count(bits: float) -> int:
    """The words that hold this many bits beyond float64's own."""
    return 2 if bits <= 48 else 3


def two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """a + b, rounded, and the rounding error (Knuth)."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def two_product(a: Array, b: Array) -> tuple[Array, Array]:
    """ab, rounded, and the rounding error (Dekker): halves of 26 bits multiply exactly."""
    a_high, b_high = (x * 134217729.0 for x in (a, b))
    a_high, b_high = a_high - (a_high - a), b_high - (b_high - b)
    a_low, b_low, product = a - a_high, b - b_high, a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def accumulate(words: Words, pieces: Iterable[Array], count: int) -> Words:
    """Add pieces to a running sum. Each word passes its rounding error down, and only the last one rounds."""
    words = list(words)
    for piece in pieces:
        for i in range(min(len(words), count - 1)):
            words[i], piece = two_sum(words[i], piece)
        if len(words) < count:
            words.append(piece)
        else:
            words[-1] = words[-1] + piece
    return words


def add_up(pieces: Words, count: int = 3) -> Words:
    """The sum of the pieces, in at most `count` words."""
    if pieces[0].size > CACHED_ENTRIES and len(pieces[0]) > 1 < len(pieces):
        step = max(CACHED_ENTRIES // 16 * len(pieces[0]) // pieces[0].size, 1)
        words = [np.empty(pieces[0].shape) for _ in pieces[:count]]
        for rows in row_ranges(len(pieces[0]), step):
            for word, part in zip(words, add_up([piece[rows] for piece in pieces], count), strict=True):
                word[rows] = part
        return words
    words = accumulate([], pieces, count)
    return largest_first(words) if len(pieces) > 2 else words


def largest_first(words: Words) -> Words:
    """The same sum. After cancellation, a later word of a running sum may be the largest."""
    words = list(words)
    for _ in range(len(words) - 1):
        for i in reversed(range(len(words) - 1)):
            words[i], words[i + 1] = two_sum(words[i], words[i + 1])
    return words


def negated(words: Words) -> Words:
    return [-word for word in words]


def entrywise_product(left: list[Any], right: list[Any], count: int = 3) -> Words:
    pieces: Words = []
    for i, a in enumerate(left[:count]):
        for j, b in enumerate(right[: count - i]):
            pieces += two_product(a, b) if i + j < count - 1 else [a * b]
    return pieces if len(pieces) == 2 else add_up(pieces, count)


def reciprocal(words: Words, count: int = 2) -> Words:
    """1/x in `count` words. Each step of Newton's method adds one."""
    found = [1 / words[0]]
    while len(found) < count:
        shortfall = add_up([np.ones_like(found[0]), *negated(entrywise_product(words, found, len(found) + 2))])[0]
        found = add_up([*found, found[0] * shortfall])
    return found


def power_above(size: Any) -> Any:
    """The power of two in (size, 2 size], or 1 for 0. Scaling by it is exact."""
    return np.ldexp(1.0, np.frexp(size)[1])


def exponent_of(values: Any) -> Array:
    """e with |value| in [2ᵉ⁻¹, 2ᵉ), and −∞ for 0. Sizes are compared like this where a product might overflow."""
    return np.where(values == 0, -np.inf, np.frexp(values)[1])


def shifted(values: Any, exponents: Any) -> Array:
    """values · 2^exponents, where an infinite exponent, which stands for an empty row or column, counts as 0."""
    return np.ldexp(values, np.where(np.isfinite(exponents), exponents, 0).astype(np.int32))
