"""A summand of the objective, and all that a solver asks of it. Data is read a cache-sized chunk of rows at a time."""

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from numeric.routines.checks import Array, Matrix, require_finite
from numeric.routines.guards import as_matrix
from numeric.routines.precise import CACHED_ENTRIES, Sliced, longest_sums, row_ranges
from numeric.routines.qr import gram_root
from numeric.routines.weights import DiagonalWeight, InverseWeight, dense, scaled_rows
from numeric.routines.words import Words, accumulate, add_up, entrywise_product, exponent_of, negated, word_count


class Moments(NamedTuple):
    """The term is wᵀ·gram·w − 2 pullᵀw + value."""

    gram: Matrix  # Dense, sparse, or a diagonal.
    pull: Any
    value: Any


def column_dots(a: Array, b: Array) -> Array:
    """aᵀb for each column, laid out so that NumPy adds in pairs."""
    return np.multiply(a.T, b.T, order="C").sum(axis=1)


class Term:
    """scale · rᵀWr, where r = factors ∘ (target − matrix·w). The factors are powers of two or 0, so they are exact."""

    def __init__(
        self, matrix: Matrix, target: Any, scale: float = 1.0, weight: Any = None, factors: Any = None, name: str = ""
    ) -> None:
        self.matrix, self.target, self.name = matrix, target, name
        self.scale, self.weight, self.factors = scale, weight, factors
        self.height, self.width = matrix.shape[0], matrix.shape[-1]
        self.separable = weight is None or isinstance(weight, DiagonalWeight)  # Whether rows stand alone.
        self.transposed = False  # Whether the rows are the caller's columns, each in units of its own.

    def chunks(self, step: int) -> Iterator[tuple[Matrix, Any, Any]]:
        """The matrix, target and weight, for `step` rows at a time."""
        for rows in row_ranges(self.height, step if self.separable else self.height):
            whole = step >= self.height and sparse.issparse(self.matrix)
            part = self.matrix if whole else self.matrix[rows]
            target = None if self.target is None else self.target[rows]
            if self.factors is not None:
                part = scaled_rows(part, self.factors[rows])
                target = None if target is None else self.factors[rows] * target
            yield part, target, self.weight[rows] if isinstance(self.weight, DiagonalWeight) else self.weight

    @property
    def bulk(self) -> int:
        """Rows enough for a matrix-matrix product to run at full speed."""
        return self.height if sparse.issparse(self.matrix) else max(2 * CACHED_ENTRIES // self.width, 8 * self.width)

    @cached_property
    def norms(self) -> Array:
        """Bounds on the norms of the columns, with the factors but without scale and weight."""
        return np.sqrt(sum((part * part).sum(axis=0) for part, _, _ in self.chunks(self.bulk)))

    @property
    def sizes(self) -> Array:
        """The size of each column in the objective, before anything in a full weight cancels."""
        return np.sqrt(self.scale) * self.norms

    @property
    def fill(self) -> float:
        """About how many entries the Gram matrix has."""
        if not sparse.issparse(self.matrix) or isinstance(self.weight, InverseWeight):
            return self.width**2
        spread = 1 if self.separable else self.weight.square.size / self.height
        return min(spread * np.square(np.diff(self.matrix.indptr), dtype=float).sum(), self.width**2)

    def moments(self) -> Moments:
        gram: Matrix = None
        pull = value = 0.0
        for part, target, weight in self.chunks(self.bulk):
            if isinstance(weight, DiagonalWeight):  # A product of a matrix with itself costs half.
                part, target, weight = weight.whitened(part), None if target is None else weight.whitened(target), None
            product = part.T @ (part if weight is None else weight.times(part))
            gram = product if gram is None else gram + product
            if target is not None:
                weighted = target if weight is None else weight.times(target)
                pull, value = pull + part.T @ weighted, value + column_dots(target, weighted)
        if self.separable:
            self.norms = np.sqrt(gram.diagonal())
        return Moments(gram if self.scale == 1 else self.scale * gram, self.scale * pull, self.scale * value)

    @cached_property
    def root(self) -> Array:
        """R with RᵀR equal to the Gram matrix, which is not formed."""
        chunks = self.chunks(max(CACHED_ENTRIES // self.width, 4 * self.width))
        parts = (dense(part if weight is None else weight.whitened(part)) for part, _, weight in chunks)
        return np.sqrt(self.scale) * gram_root(parts)

    def residuals(self, x: Words, bits: float) -> Iterator[tuple[Sliced, Words, Words]]:
        """For each chunk: its matrix, r and Wr."""
        lengths, minus_x, sides = longest_sums(self.matrix), negated(x), x[0].shape[1]
        step = self.height if sparse.issparse(self.matrix) else max(CACHED_ENTRIES // (self.width + 8 * sides), 256)
        for part, target, weight in self.chunks(step):
            sliced = Sliced(part, self.norms, lengths, bits)
            residual = add_up(([] if target is None else [target]) + sliced.times(minus_x), word_count(bits))
            yield sliced, residual, residual if weight is None else weight.precise_times(residual, bits)

    def descent(self, x: Words, bits: float) -> tuple[Words, Array]:
        """−½ the gradient at x, with `bits` more precision than float64, and the value there."""
        total: Words = []
        values = []
        for sliced, residual, weighted in self.residuals(x, bits):
            total = accumulate(total, sliced.transposed_times(weighted), word_count(bits))
            values.append(column_dots(residual[0], weighted[0]))
        if self.scale != 1:
            total = entrywise_product([self.scale], add_up(total), word_count(bits))
        return total, column_dots(np.array(values), np.full((1, 1), self.scale))

    def exponents(self) -> tuple[Array, Array]:
        """The exponent of the largest entry in each column of the matrix and of the target. Refuses NaN and inf."""
        rows = np.zeros((self.height, 1)) if self.factors is None else exponent_of(self.factors) - 1
        columns = np.full(self.width, -np.inf)
        for chunk in row_ranges(self.height, self.bulk):
            require_finite(self.name, part := self.matrix[chunk])
            if sparse.issparse(part):
                entries = part.tocoo()
                np.maximum.at(columns, entries.col, exponent_of(entries.data) + rows[chunk][entries.row, 0])
            else:
                columns = np.maximum(columns, (exponent_of(part) + rows[chunk]).max(axis=0))
        targets = np.array([-np.inf]) if self.target is None else (exponent_of(self.target) + rows).max(axis=0)
        of_scale = exponent_of(np.sqrt(self.scale))
        return columns + of_scale, targets + of_scale

    def rescaled(self, columns: Array, targets: Array, lift: float) -> "Term":
        """A copy with each column of the matrix and of the target divided by 2^exponent, and all times 2^lift."""
        factors = np.ones((self.height, 1)) if self.factors is None else self.factors
        half = np.frexp(self.scale)[1] // 2
        rows = (np.where(factors > 0, np.frexp(factors)[1] - 1 + half + lift, -9999)).astype(np.int32)
        if sparse.issparse(matrix := self.matrix[:]):
            entries = matrix.tocoo()
            data = np.ldexp(entries.data, rows[entries.row, 0] - columns[entries.col].astype(np.int32))
            matrix = sparse.csr_array((data, (entries.row, entries.col)), matrix.shape)
        else:
            matrix = np.ldexp(matrix, rows - columns.astype(np.int32))
        target = None if self.target is None else np.ldexp(self.target, rows - targets.astype(np.int32))
        term = Term(matrix, target, np.ldexp(self.scale, -2 * half), self.weight, name=self.name)
        term.transposed, term.tier_exponents = self.transposed, self.tier_exponents
        return term

    @cached_property
    def tier_exponents(self) -> Array:
        """How heavy each row was made by its weight, or by its units."""
        exponents = np.zeros((self.height, 1)) if self.factors is None else exponent_of(self.factors)
        if self.transposed:
            return exponents + exponent_of(dense(abs(self.matrix).max(axis=1)).reshape(-1, 1))
        return exponents

    def tiers(self) -> list["Term"]:
        """Terms that add up to this one, each with rows of like weight."""
        if not self.separable or np.isinf(heaviest := self.tier_exponents.max()):
            return [self]
        levels = np.floor((heaviest - self.tier_exponents) / 16)
        if len(distinct := np.unique(levels[np.isfinite(levels)])) == 1:
            return [self]
        tiers = []
        for level in distinct:
            factors = (levels == level) * (1.0 if self.factors is None else self.factors)
            tiers.append(Term(self.matrix, self.target, self.scale, self.weight, factors, self.name))
            tiers[-1].transposed = self.transposed
        return tiers

    def untargeted(self) -> "Term":
        term = copy.copy(self)
        term.target = None
        return term


class IdentityTerm(Term):
    """The identity with a diagonal weight, as in ridge: a short cut for the two things that every solve asks."""

    def __init__(self, target: Any, scale: float, weight: DiagonalWeight, factors: Array) -> None:
        super().__init__(factors[:, 0], target, scale, weight, factors)
        del self.matrix
        self.norms = factors[:, 0] * np.sqrt(weight.words[0][:, 0])

    @cached_property
    def matrix(self) -> Matrix:  # type: ignore[override]
        return as_matrix(np.ones(self.width))

    @property
    def fill(self) -> float:
        return self.width

    def moments(self) -> Moments:
        diagonal = self.sizes**2
        if self.target is None:
            return Moments(diagonal, 0.0, 0.0)
        pull = diagonal[:, None] * self.target
        return Moments(diagonal, pull, column_dots(pull, self.target))

    def descent(self, x: Words, bits: float) -> tuple[Words, Array]:
        gap = negated(x) if self.target is None else add_up([self.target, *negated(x)])
        residual = [self.factors * word for word in gap]
        weighted = self.weight.precise_times(residual, bits)
        if self.scale != 1:
            weighted = entrywise_product([self.scale], weighted, word_count(bits))
        return [self.factors * word for word in weighted], column_dots(residual[0], weighted[0])
