"""A summand of the objective, and all that a solver asks of it. Data is read a cache-sized chunk of rows at a time."""

import copy
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from numeric.routines.checks import require_finite
from numeric.routines.cost_terms.condensed import CondensedTerm
from numeric.routines.cost_terms.side_by_side import SideBySide
from numeric.routines.cost_terms.weights import DiagonalWeight, FullWeight, InverseWeight
from numeric.routines.factorisations.qr import qr_triangle
from numeric.routines.primitives.arrays import (
    CACHED_ENTRIES,
    Array,
    Matrix,
    column_dots,
    column_squares,
    dense,
    row_maxima,
    row_ranges,
    scaled_rows,
    shifted_entries,
)
from numeric.routines.primitives.multiword import (
    Words,
    add_up,
    entrywise_product,
    exponent_of,
    largest_first,
    negated,
    word_count,
)
from numeric.routines.primitives.precise_gram import precise_gram
from numeric.routines.primitives.precise_products import (
    Slicer,
    add_product,
    longest_sums,
    sliced_product,
    words_product,
)
from numeric.routines.unrounded import from_words, words_of, wordwise

FEW_UNKNOWNS = 1500  # Up to here a dense triangle costs little, whatever the data are.


class Moments(NamedTuple):
    """The term is wᵀ·gram·w − 2 pullᵀw + value."""

    gram: Matrix  # Dense, sparse, or a vector for a diagonal.
    pull: Any
    value: Any


class CostTerm:
    """scale · rᵀWr, where r = factors ∘ (target − matrix·w). The factors are powers of two or 0, so they are exact."""

    is_sparse = False
    resident = True  # Whether the whole matrix is at hand, to be transposed.
    condensed: CondensedTerm | None = None  # Its moments in two words, once `precise_moments` has found them.

    def __init__(
        self, matrix: Matrix, target: Any, scale: Any = 1.0, weight: Any = None, factors: Any = None, name: str = ""
    ) -> None:
        # Factorisations see the first words. Only the residuals, which decide the answer, need the later ones.
        (self.matrix, *self.later_matrix), (self.target, *self.later_target) = words_of(matrix), words_of(target)
        self.name = name
        self.scale, self.whole_scale, self.weight, self.factors = float(scale), scale, weight, factors
        self.height, self.width = matrix.shape
        self.separable = weight is None or isinstance(weight, DiagonalWeight)  # Whether the weight is diagonal.
        self.transposed = False  # Whether the rows are the caller's columns, each in units of its own.
        self.lift = 0.0  # The exponent by which it has been made heavier, lest it underflow.

    @property
    def is_rounded(self) -> bool:
        """Whether the first words leave out something of the matrix or the target."""
        return bool(self.later_matrix or self.later_target)

    @property
    def whole_matrix(self) -> Matrix:
        return from_words([self.matrix, *self.later_matrix])

    @property
    def whole_target(self) -> Any:
        return from_words([self.target, *self.later_target])

    def like(self, matrix: Matrix, target: Any, scale: Any, weight: Any, factors: Any) -> "CostTerm":
        term = type(self)(matrix, target, scale, weight, factors, self.name)
        term.transposed, term.lift = self.transposed, self.lift
        return term

    def chunks(self, step: int) -> Iterator[tuple[Matrix, Any, Any]]:
        """The matrix, target and weight, for `step` rows at a time."""
        for rows in row_ranges(self.height, step if self.separable else self.height):
            part = self.matrix if step >= self.height and sparse.issparse(self.matrix) else self.matrix[rows]
            target = None if self.target is None else self.target[rows]
            if self.factors is not None:
                part = scaled_rows(part, self.factors[rows])
                target = None if target is None else self.factors[rows] * target
            yield part, target, self.weight[rows] if isinstance(self.weight, DiagonalWeight) else self.weight

    @property
    def bulk(self) -> int:
        """Rows enough for a matrix-matrix product to run at full speed."""
        return max(CACHED_ENTRIES // self.width, 8 * self.width)

    def step(self, sides: int) -> int:
        """Rows that fit the cache, together with the vectors that go with them."""
        return max(CACHED_ENTRIES // (self.width + 4 * sides), 256) if self.separable else self.height

    @cached_property
    def norms(self) -> Array:
        """Bounds on the norms of the columns, with the factors but without scale and weight."""
        return self.norms_from(sum(column_squares(part) for part, _, _ in self.chunks(self.bulk)))

    def norms_from(self, squares: Any) -> Array:
        """Where the squares may have underflown, the largest entry gives the bound."""
        norms = np.sqrt(squares)
        if (short := np.flatnonzero(norms < 2.0**-500)).size:
            largest = [row_maxima(part[:, short].T)[:, 0] for part, _, _ in self.chunks(self.bulk)]
            norms[short] = np.max(largest, axis=0) * self.height**0.5
        return norms

    @property
    def sizes(self) -> Array:
        """The size of each column in the objective, before anything in a full weight cancels."""
        return np.sqrt(self.scale) * self.norms

    @cached_property
    def lengths(self) -> tuple[int, int]:
        """The most entries in a row, and in a column."""
        return longest_sums(self.matrix)

    @property
    def fill(self) -> float:
        """About how many entries the Gram matrix has."""
        return self.width**2

    def moments(self) -> Moments:
        gram: Matrix = None
        pull: Any = 0.0
        value: Any = 0.0
        for product, cross, square in self.chunk_moments():
            gram, pull, value = product if gram is None else gram + product, pull + cross, value + square
        if self.separable:
            self.norms = self.norms_from(gram.diagonal())
        return Moments(gram if self.scale == 1 else self.scale * gram, self.scale * pull, self.scale * value)

    def chunk_moments(self) -> Iterator[Moments]:
        if isinstance(self.matrix, SideBySide) and self.is_plain and self.target is not None:
            for rows in row_ranges(self.height, self.bulk):
                yield Moments(*self.matrix.products(rows, self.target), column_squares(self.target[rows]))
            return
        for part, target, weight in self.chunks(self.bulk):
            if isinstance(weight, DiagonalWeight):  # A product of a matrix with itself costs half.
                part, target, weight = weight.whitened(part), None if target is None else weight.whitened(target), None
            product = part.T @ (part if weight is None else weight.times(part))
            if target is None:
                yield Moments(product, 0.0, 0.0)
            else:
                weighted = target if weight is None else weight.times(target)
                yield Moments(product, part.T @ weighted, column_dots(target, weighted))

    @property
    def is_plain(self) -> bool:
        """Whether it is a dense matrix and a target in float64, with no weight."""
        is_dense = self.resident and not self.is_sparse
        return is_dense and self.weight is None and self.factors is None and not (self.is_rounded or self.transposed)

    def precise_moments(self) -> Moments:
        """The moments of a plain term, at about three times the cost. They also give `condensed`."""
        gram, cross, squares, _ = found = precise_gram(self.matrix, self.target)
        self.norms = self.norms_from(gram[0].diagonal())
        self.condensed = CondensedTerm(found, words_of(self.whole_scale), self.norms, self.height)
        return Moments(self.scale * gram[0], self.scale * cross[0] if cross else 0.0, self.scale * squares)

    @cached_property
    def has_mild_weights(self) -> bool:
        """Whether it is separable, with weights that can be applied before or after a product and stay in range."""
        if not self.separable or (factors := self.factors) is None:
            return self.separable
        return bool(factors.max() < 2.0**40 and factors.min(where=factors > 0, initial=1) > 2.0**-40)

    @cached_property
    def row_weights(self) -> Any:
        """Of a separable term: the weight of each row with its factor, rounded, as a column. None if all are 1."""
        weights = None if self.weight is None else self.weight.words[0]
        return weights if self.factors is None else np.square(self.factors) * (1.0 if weights is None else weights)

    def rough_moments(self) -> Moments:
        """Of a separable term, with a Gram matrix that is only good for preconditioning. Here it is in float32."""
        width = -(-self.width // 8) * 8  # BLAS is quickest with whole registers.
        gram, pull, weighted = np.zeros((width, width)), 0.0, self.weighted_target()
        buffer = None
        for rows in row_ranges(self.height, self.rough_bulk):
            part = self.matrix[rows]
            buffer = (
                np.zeros_like(part, np.float32, shape=(len(part), width)) if buffer is None else buffer[: len(part)]
            )
            buffer[:, : self.width] = part
            if self.row_weights is not None:
                buffer *= np.sqrt(self.row_weights[rows]).astype(np.float32)
            gram += buffer.T @ buffer
            if weighted is not None:
                pull = pull + part.T @ weighted[rows]
        gram = gram[: self.width, : self.width]
        # The margin covers the rounding, and the squares that have underflown.
        self.norms = np.sqrt(gram.diagonal() * (1 + 2.0**-10) + self.height * 2.0**-126)
        value = 0.0 if weighted is None else column_dots(self.target, weighted)
        return Moments(gram if self.scale == 1 else self.scale * gram, self.scale * pull, self.scale * value)

    @property
    def rough_bulk(self) -> int:
        return max(CACHED_ENTRIES // self.width, 3 * self.width)

    def weighted_target(self) -> Any:
        return self.target if self.target is None or self.row_weights is None else self.row_weights * self.target

    def curvature(self, x: Array) -> Array:
        """The Gram matrix of a separable term times x, in float64, from the data."""
        total: Any = 0.0
        for rows in row_ranges(self.height, step := self.step(x.shape[1])):
            part = self.matrix if self.is_sparse and step >= self.height else self.matrix[rows]
            image = part @ x
            total = total + part.T @ (image if self.row_weights is None else self.row_weights[rows] * image)
        return self.scale * total

    def sides(self, chosen: Any) -> "CostTerm":
        """The term for some of the right-hand sides."""
        term = copy.copy(self)
        if self.target is not None:
            term.target, *term.later_target = (word[:, chosen] for word in (self.target, *self.later_target))
        return term

    @cached_property
    def root(self) -> Array:
        """R with RᵀR equal to the Gram matrix, which is not formed."""
        chunks = self.chunks(max(CACHED_ENTRIES // self.width, 4 * self.width))
        parts = (dense(part if weight is None else weight.whitened(part)) for part, _, weight in chunks)
        return np.sqrt(self.scale) * (next(parts) if self.height <= self.width else qr_triangle(parts, self.width))

    @property
    def is_rootless(self) -> bool:
        """Whether the root is too large to be formed, unless it is needed whole."""
        return self.width > FEW_UNKNOWNS and "root" not in vars(self) and not isinstance(self.weight, FullWeight)

    def along(self, directions: Array) -> tuple[Array, Array]:
        """The root within these directions, and the size of each, against which its rank is judged."""
        if not (self.is_rootless and self.resident and 8 * directions.shape[1] < self.width):
            return self.root @ directions, self.sizes @ np.abs(directions)
        images = ((part @ directions, weight) for part, _, weight in self.chunks(self.bulk))
        parts = (image if weight is None else weight.whitened(image) for image, weight in images)
        root = qr_triangle(parts, directions.shape[1]) if directions.size else directions[:0]
        return np.sqrt(self.scale) * root, (self.sizes[:, None] * np.abs(directions)).max(axis=0)

    def residuals(self, x: Words, slicer: Slicer) -> Iterator[tuple[list[Matrix], Words, Any]]:
        """For each chunk: the slices of its matrix, r, and its weight."""
        cuts = slicer.for_matrix(negated(x))
        for part, target, weight in self.chunks(self.step(x[0].shape[1])):
            pieces = sliced_product(slices := slicer.slices(part), cuts)
            yield slices, largest_first(add_product([] if target is None else [target], pieces, slicer.count)), weight

    def slicer(self, sides: int, bits: float) -> Slicer:
        return Slicer(self.norms, self.lengths, self.step(sides), bits)

    def descent(self, x: Words, bits: float) -> tuple[Words, Array]:
        """−½ the gradient at x, with `bits` more precision than float64, and the value there."""
        if self.is_rounded:
            return self.unrounded_descent(x, bits)
        total: Words = []
        slicer, values = self.slicer(x[0].shape[1], bits), []
        for slices, residual, weight in self.residuals(x, slicer):
            weighted = residual if weight is None else weight.precise_times(residual, bits)
            pieces = sliced_product([part.T for part in slices], slicer.for_transpose(weighted))
            total = add_product(total, pieces, slicer.count)
            values.append(column_dots(residual[0], weighted[0]))
        if (scale := words_of(self.whole_scale)) != [1]:
            total = entrywise_product(scale, add_up(total), slicer.count)
        return total, column_dots(np.array(values), np.full((1, 1), self.scale))

    def scaled(self, words: Words) -> Words:
        return words if self.factors is None else [self.factors * word for word in words]

    def times(self, x: Words, bits: float, transpose: bool = False) -> Words:
        return words_product([word[:].T if transpose else word[:] for word in words_of(self.whole_matrix)], x, bits)

    def unrounded_residual(self, x: Words, bits: float) -> Words:
        fitted = negated(self.times(x, bits))
        return self.scaled(fitted if self.target is None else add_up([self.target, *self.later_target, *fitted]))

    def unrounded_descent(self, x: Words, bits: float) -> tuple[Words, Array]:
        weighted = residual = self.unrounded_residual(x, bits)
        if self.weight is not None:
            weighted = self.weight.precise_times(weighted, bits)
        if (scale := words_of(self.whole_scale)) != [1]:
            weighted = entrywise_product(scale, weighted, word_count(bits))
        return self.times(self.scaled(weighted), bits, transpose=True), column_dots(residual[0], weighted[0])

    def exponents(self) -> tuple[Array, Array]:
        """The exponent of the largest entry in each column of the matrix and of the target. Refuses NaN and inf."""
        rows = np.zeros((self.height, 1)) if self.factors is None else exponent_of(self.factors) - 1
        columns = np.full(self.width, -np.inf)
        for chunk in row_ranges(self.height, self.bulk):
            require_finite(self.name, part := self.matrix[chunk])
            columns = np.maximum(columns, self.entry_exponents(part, rows[chunk]))
        targets = np.array([-np.inf]) if self.target is None else (exponent_of(self.target) + rows).max(axis=0)
        of_scale = exponent_of(np.sqrt(self.scale))
        return columns + of_scale, targets + of_scale

    def entry_exponents(self, part: Matrix, rows: Array) -> Array:
        return exponent_of(row_maxima(part.T))[:, 0] if self.factors is None else (exponent_of(part) + rows).max(axis=0)

    def rescaled(self, columns: Array, targets: Array, lift: float) -> "CostTerm":
        """A copy with each column of the matrix and of the target divided by 2^exponent, and all times 2^lift."""
        factors = np.ones((self.height, 1)) if self.factors is None else self.factors
        half = np.frexp(self.scale)[1] // 2
        rows = (np.where(factors > 0, np.frexp(factors)[1] - 1 + half + lift, -9999)).astype(np.int32)
        matrix = wordwise(lambda word: shifted_entries(word, rows, columns.astype(np.int32)), self.whole_matrix)
        target = self.whole_target
        if target is not None:
            target = wordwise(lambda word: shifted_entries(word, rows, targets.astype(np.int32)), target)
        scale = wordwise(lambda word: np.ldexp(word, -2 * half), self.whole_scale)
        term = self.like(matrix, target, scale, self.weight, None)
        term.tier_exponents, term.lift = self.tier_exponents, lift
        return term

    @cached_property
    def tier_exponents(self) -> Array:
        """How heavy each row was made by its weight, or by its units."""
        exponents = np.zeros((self.height, 1)) if self.factors is None else exponent_of(self.factors)
        if self.transposed:
            return exponents + exponent_of(row_maxima(self.matrix))
        return exponents

    def tiers(self) -> list["CostTerm"]:
        """Terms that add up to this one, each with rows of like weight."""
        if not self.separable or np.isinf(heaviest := self.tier_exponents.max()):
            return [self]
        levels = np.floor((heaviest - self.tier_exponents) / 16)
        if len(distinct := np.unique(levels[np.isfinite(levels)])) == 1:
            return [self]
        return [self.only(levels == k) for k in distinct]

    def only(self, rows: Any) -> "CostTerm":
        """The term for the rows that this column of booleans marks."""
        factors = rows * (1.0 if self.factors is None else self.factors)
        return self.like(self.whole_matrix, self.whole_target, self.whole_scale, self.weight, factors)

    def gather(self, question: Callable[["CostTerm"], Any], merge: Callable[[list[Any]], Any]) -> Any:
        """The answer to a question that runs of rows could answer apart, for `merge` to join."""
        return question(self)

    def may_have_entries_below(self, share: float) -> bool:
        """Of the norms of their columns, but for 0. This spares a pass over data that are held elsewhere."""
        return True

    def parted(self, marks: Callable[["CostTerm"], Any]) -> list["CostTerm"]:
        """Empty if no row is marked. Otherwise the unmarked rows, unless they are all 0, and the marked ones."""
        if not (marked := marks(self)).any():
            return []
        rest = self.only(~marked)
        return [rest, self.only(marked)] if rest.norms.any() else [self]

    @property
    def blur(self) -> float:
        """How many times the usual rounding error its root may have."""
        return 1.0 if self.separable else self.weight.condition

    @property
    def gram_blur(self) -> float:
        """The same for its Gram matrix. The error of a solve with Σ can make a singular one look definite."""
        return self.blur**2 if isinstance(self.weight, InverseWeight) else 1.0

    @property
    def is_finer_than_float(self) -> bool:
        """Whether its curvature is known to more digits than float64 has."""
        return bool(self.later_matrix) or (isinstance(self.weight, FullWeight) and len(self.weight.words) > 1)

    def untargeted(self) -> "CostTerm":
        term = copy.copy(self)
        term.target, term.later_target = None, []
        return term

    def bare(self) -> "CostTerm":
        """A term with the same null space: no target, and no full weight unless that is singular."""
        if self.separable or not self.weight.definite:
            return self.untargeted()
        return self.like(self.whole_matrix, None, self.whole_scale, None, self.factors)
