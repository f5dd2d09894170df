"""The terms of a two-sided objective, in units in which each row and column of the unknown weighs about 1."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from numeric.routines.blocks import is_identity
from numeric.routines.cost_terms.weights import balanced_weight
from numeric.routines.primitives.arrays import Array, Matrix, dense, row_maxima, scaled_rows, shifted_entries
from numeric.routines.primitives.multiword import Words, add_up, entrywise_product, exponent_of, negated, word_count
from numeric.routines.two_sided.flanks import FAINT_FLANK, Flank, weighted_words
from numeric.routines.unrounded import words_of


class Sandwich(NamedTuple):
    """scale · tr(RᵀMRN), where R = Σ AXB − target over the pairs (A, B). None is the identity, or a target of 0."""

    pairs: Sequence[tuple[Matrix, Matrix]]
    target: Matrix = None
    scale: Any = 1.0
    row_weight: Matrix = None  # M, semidefinite, or its diagonal.
    row_covariance: Matrix = None  # M⁻¹, definite, or its diagonal.
    column_weight: Matrix = None  # The same for N.
    column_covariance: Matrix = None
    turned: Sequence[tuple[Matrix, Matrix]] = ()  # Pairs that add (AXB)ᵀ to R.


def turned_words(words: Words) -> Words:
    return [word.T for word in words]


class FlankPair(NamedTuple):
    """FXGᵀ or, turned, its transpose."""

    left: Flank
    right: Flank
    turned: bool

    def times(self, x: Words, bits: float, transpose: bool = False) -> Words:
        """With `transpose`, the adjoint. The longer side is applied where the other has made the matrix smaller."""
        x = turned_words(x) if self.turned and transpose else x
        growths = [flank.matrix.shape[0] / flank.order for flank in (self.left, self.right)]
        for side in (0, 1) if (growths[0] < growths[1]) != transpose else (1, 0):
            if side:
                x = turned_words(self.right.times(turned_words(x), bits, transpose))
            else:
                x = self.left.times(x, bits, transpose)
        return turned_words(x) if self.turned and not transpose else x


class SandwichTerm(NamedTuple):
    pairs: list[FlankPair]
    target: Words  # Empty for 0.
    scale: list[Any]
    weights: tuple[Any, Any]  # On the rows and on the columns.

    def descent(self, x: Words, bits: float, targeted: bool) -> Words:
        """Pieces of −½ the gradient at x, which is empty for 0. Unless it is `targeted`, the target counts as 0."""
        count = word_count(bits) if bits > 0 else 1
        pieces = self.target * targeted + [w for pair in self.pairs if x for w in pair.times(negated(x), bits)]
        if not pieces:
            return []
        residual = weighted_words(self.weights[0], add_up(pieces, count), bits)
        residual = turned_words(weighted_words(self.weights[1], turned_words(residual), bits))
        pieces = [word for pair in self.pairs for word in pair.times(residual, bits, transpose=True)]
        return pieces if self.scale == [1] else entrywise_product(self.scale, add_up(pieces, count), count)


class RawFlank(NamedTuple):
    """A matrix as it was given, with the exponents that its weight and scale put on its rows."""

    words: list[Matrix] | None
    rows: Array
    weight: Any

    @property
    def exponents(self) -> Array:
        """Of the largest entry in each column."""
        if self.words is None:
            return self.rows[:, 0] + 1
        top = self.rows.max(initial=-4000.0)
        scaled = self.words[0] if (self.rows == top).all() else scaled_rows(self.words[0], np.exp2(self.rows - top))
        return exponent_of(row_maxima(scaled.T)[:, 0]) + top

    def shifted(self, columns: Array) -> Flank:
        """With each column divided by 2^exponent."""
        if self.words is None:
            return Flank([np.exp2(self.rows[:, 0] - columns)], self.weight)
        return Flank([shifted_words(word, self.rows, columns) for word in self.words], self.weight)


def shifted_words(word: Matrix, rows: Array, columns: Array) -> Matrix:
    """Each entry times 2^(rows − columns). A row with the exponent −∞ becomes 0."""
    if not sparse.issparse(word) and (rows == rows[0]).all() and np.abs(shifts := rows[0] - columns).max() < 1000:
        return word * np.exp2(shifts)
    return shifted_entries(word, *(np.clip(each, -9999, 9999).astype(np.int32) for each in (rows, columns)))


class RawSandwich:
    """A term whose weights and scale are near 1, and have left their powers of two to its other parts."""

    def __init__(self, sandwich: Sandwich, shape: tuple[int, int]) -> None:
        if not 0 <= (scale := float(sandwich.scale)) < np.inf:
            raise ValueError(f"the factor on a term must be finite and not negative: it is {scale}")
        half = (np.frexp(scale)[1] - 1) // 2
        self.scale = [np.ldexp(np.float64(word), -2 * half) for word in words_of(sandwich.scale)] if scale else [1]
        self.target = [] if sandwich.target is None else list(map(dense, words_of(sandwich.target)))
        given = [(pair, False) for pair in sandwich.pairs] + [(pair, True) for pair in sandwich.turned]
        (A, B), turned = given[0]
        sizes = [shape[0] if A is None else A.shape[0], shape[1] if B is None else B.shape[1]][:: -1 if turned else 1]
        row_weight, rows = side_weight(sandwich.row_weight, sandwich.row_covariance, sizes[0])
        column_weight, columns = side_weight(sandwich.column_weight, sandwich.column_covariance, sizes[1])
        self.weights, self.shifts = (row_weight, column_weight), (rows + (half if scale else -np.inf), columns)
        self.pairs = [
            (self.flank(A, turned), self.flank(None if B is None else B.T, not turned), turned)
            for (A, B), turned in given
        ]

    def flank(self, matrix: Matrix, side: bool) -> RawFlank:
        words = [sparse.csr_array(word) if sparse.issparse(word) else word for word in words_of(matrix)]
        return RawFlank(
            None if len(words) == 1 and is_identity(words[0]) else words, self.shifts[side], self.weights[side]
        )

    @property
    def target_exponent(self) -> float:
        if not self.target:
            return -np.inf
        return float((RawFlank(self.target, self.shifts[0], None).exponents + self.shifts[1][:, 0]).max())


def side_weight(weight: Matrix, covariance: Matrix, size: int) -> tuple[Any, Array]:
    if weight is None and covariance is None:
        return None, np.zeros((size, 1))
    balanced, factors = balanced_weight(weight if covariance is None else covariance, covariance is not None)
    return balanced, exponent_of(factors) - 1


def finite_or_zero(exponents: Any) -> Array:
    return np.where(np.isfinite(exponents), exponents, 0.0)


class Sandwiched:
    """Σ terms − 2 tr(tiltᵀX). The caller's unknown is this X times 2^exponents."""

    def __init__(self, sandwiches: Sequence[Sandwich], shape: tuple[int, int], tilt: Matrix) -> None:
        raw = [RawSandwich(sandwich, shape) for sandwich in sandwiches]
        sizes = [(left.exponents, right.exponents) for each in raw for left, right, _ in each.pairs]
        rows = finite_or_zero(np.max([left + right.max() for left, right in sizes], axis=0))
        columns = finite_or_zero(np.max([right + (left - rows).max() for left, right in sizes], axis=0))
        tilts = [] if tilt is None else list(map(dense, words_of(tilt)))
        levels = [(exponent_of(word) - rows[:, None] - columns).max() for word in tilts[:1]]
        level = finite_or_zero(max([*levels, *(each.target_exponent for each in raw)]))
        self.shape, self.exponents = shape, level - rows[:, None] - columns
        self.tilt = [shifted_words(word, -rows[:, None], columns + level) for word in tilts]
        self.terms, self.has_faint_parts, remaining = [], False, iter(sizes)
        for each in raw:
            pairs = [self.pair(*pair, next(remaining), rows, columns) for pair in each.pairs]
            target = [shifted_words(word, each.shifts[0], level - each.shifts[1][:, 0]) for word in each.target]
            self.terms.append(SandwichTerm(pairs, target, each.scale, each.weights))

    def pair(self, left: RawFlank, right: RawFlank, turned: bool, sizes: Any, rows: Array, columns: Array) -> FlankPair:
        """The two sides share the pair's size."""
        spans = [sizes[0] - rows, sizes[1] - columns]
        if not np.isfinite(spans[0].max() + spans[1].max()):  # One side is 0, so the size of the other is free.
            shifts = [finite_or_zero(span.max()) for span in spans]
        else:
            shifts = [(shift := (spans[0].max() - spans[1].max()) // 2), -shift]
            least = min(
                (span - shift).min(where=np.isfinite(span), initial=0)
                for span, shift in zip(spans, shifts, strict=True)
            )
            self.has_faint_parts |= 2 * least < np.log2(FAINT_FLANK)
        return FlankPair(left.shifted(rows + shifts[0]), right.shifted(columns + shifts[1]), turned)

    def descent(self, x: Words, bits: float, targeted: bool = True) -> Words:
        """−½ the gradient, which is the residual of the Sylvester equation."""
        pieces = self.tilt * targeted + [word for term in self.terms for word in term.descent(x, bits, targeted)]
        return add_up(pieces or [np.zeros(self.shape)], word_count(bits) if bits > 0 else 1)
