"""A smooth function of t = Fz − b, and the sums over its rows that Newton's method asks for.

The unknown z is a matrix, with one column if it is a vector. A Hessian is for its entries, read row by row.
"""

import copy
import itertools
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from numeric.routines.checks import require_finite
from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.cost_terms.side_by_side import SideBySide
from numeric.routines.cost_terms.sparse_term import IdentityTerm
from numeric.routines.factorisations.qr import qr_triangle
from numeric.routines.primitives.arrays import CACHED_ENTRIES, Array, Matrix, dense, row_maxima, row_ranges
from numeric.routines.primitives.multiword import Words, negated
from numeric.routines.primitives.precise_products import words_product
from numeric.routines.unrounded import Unrounded, rounded, words_of, wordwise


def cut_rows(value: Any, rows: Any) -> Any:
    return value[rows] if getattr(value, "ndim", 0) else value


class Abreast(NamedTuple):
    """Matrices side by side, or if transposed one above another, for products that need not join them."""

    parts: list[Array]
    is_transposed: bool = False

    @property
    def T(self) -> "Abreast":
        return Abreast(self.parts, not self.is_transposed)

    def __matmul__(self, x: Array) -> Any:
        if self.is_transposed:
            return np.concatenate([part.T @ x for part in self.parts])
        ends = itertools.accumulate(part.shape[1] for part in self.parts)
        return sum(np.dot(part, x[end - part.shape[1] : end]) for part, end in zip(self.parts, ends, strict=True))


class CurvedTerm:
    """What does not depend on the function. Its `weights` are what its Hessian in t is built from, row by row."""

    resident = True
    is_rowwise = True  # Whether it is a sum over the rows of t.
    unrounded_gain = 2.0**-60  # The share of float64's error that three words leave, if a sum in them may cancel.
    is_walled = False  # Whether its domain has edges.

    def __init__(self, linear: CostTerm, sides: int, data: list[Any]) -> None:
        """`linear` holds F and b. Each of the data is a number, or has a row for each row of t."""
        self.linear, self.sides, self.data = linear, sides, data
        self.height, self.width, self.name = linear.height, linear.width, linear.name
        self.is_sparse, self.is_identity = linear.is_sparse, isinstance(linear, IdentityTerm)
        self.seen: tuple[Any, Array] | None = None  # The last point, and t there.
        self.bent: tuple[Any, float, Array] | None = None  # The same for the weights, with their caution.

    def slopes(self, t: Any, data: list[Any]) -> Any:
        """The gradient in t, in the arithmetic of t."""
        raise NotImplementedError

    def weights(self, t: Array, data: list[Any], caution: float) -> Array:
        """With some caution, a share of the mean curvature on the way to t is added, which does not vanish far out."""
        raise NotImplementedError

    def own_curvature(self, weights: Array, data: list[Any]) -> Array:
        """The diagonal of the Hessian in t."""
        return weights

    def curved(self, weights: Array, data: list[Any], moves: Array) -> Array:
        """The Hessian in t times each move along the third axis."""
        return weights[:, :, None] * moves

    def root_rows(self, part: Matrix, weights: Array, data: list[Any]) -> Matrix:
        """A matrix whose Gram matrix is the Hessian of these rows."""
        raise NotImplementedError

    def add_gram(self, total: Array, part: Matrix, weights: Array, data: list[Any], kind: type) -> None:
        """Add the Hessian of these rows, with products in this kind of float."""
        raise NotImplementedError

    def reduced(self, t: Words) -> Words:
        """A t with the same slopes, whose first word tells the most about them."""
        return t

    def nudged(self, t: Array, reach: float) -> list[Array]:
        """Places as far from t as a move of this reach may lead, at which to try the curvature."""
        return [t - reach, t + reach]

    def is_inside(self, t: Any, data: list[Any]) -> bool:
        return True

    def gather(self, question: Callable[[Any], Any], merge: Callable[[list[Any]], Any]) -> Any:
        """The answer to a question that runs of rows could answer apart, for `merge` to join."""
        return question(self)

    def runs(self, step: int = 0, joins: bool = True) -> Iterator[tuple[slice, Matrix, list[Any]]]:
        """Rows that fit the cache, with their part of F in all its words, and their data."""
        whole, step = self.linear.whole_matrix, step or self.linear.step(self.sides)
        if not self.is_rowwise or step >= self.height:
            yield slice(None), whole if self.is_sparse else whole[:], self.data
            return
        for rows in row_ranges(self.height, step):
            is_apart = isinstance(whole, SideBySide) and not joins
            part = Abreast([each[rows] for each in whole.parts]) if is_apart else whole[rows]
            yield rows, part, [cut_rows(each, rows) for each in self.data]

    def plain_runs(self, step: int = 0, joins: bool = True) -> Iterator[tuple[slice, Matrix, list[Any]]]:
        return ((rows, rounded(part), list(map(rounded, data))) for rows, part, data in self.runs(step, joins))

    def column_norms(self) -> Array:
        """Bounds on the norms of the columns of F. Refuses NaN and inf."""
        if not np.isfinite(self.linear.norms).all():
            for _, part, _ in self.plain_runs():
                require_finite(self.name, part)
            largest = np.max([row_maxima(part.T)[:, 0] for _, part, _ in self.plain_runs()], axis=0)
            self.linear.norms = np.minimum(self.linear.norms, largest * self.height**0.5)
        return self.linear.norms

    def thinned(self, step: int) -> "CurvedTerm":
        """The term for one row in every `step`, of a dense matrix."""

        def sample(array: Any) -> Any:
            if isinstance(array, SideBySide):
                return SideBySide([sample(part) for part in array.parts])
            return array[::step] if array.strides[1] == array.itemsize else np.ascontiguousarray(array[::step])

        term, target = copy.copy(self), self.linear.target
        linear = CostTerm(sample(self.linear.matrix), None if target is None else target[::step], name=self.name)
        CurvedTerm.__init__(term, linear, self.sides, [cut_rows(each, slice(None, None, step)) for each in self.data])
        return term

    def offsets(self, rows: slice) -> Words:
        """−b."""
        return [] if self.linear.target is None else negated(words_of(self.linear.whole_target[rows]))

    def image(self, part: Matrix, x: Words, transpose: bool = False) -> Words:
        """A part of F times x, in three words."""
        return x if self.is_identity else words_product(words_of(part.T if transpose else part), x)

    def fitted(self, point: Words) -> Array:
        if self.seen is None or self.seen[0] is not point:
            parts = [sum(self.offsets(rows), part @ point[0]) for rows, part, _ in self.plain_runs()]
            self.seen = point, np.concatenate(parts)
        return self.seen[1]

    def weights_at(self, point: Words, caution: float) -> Array:
        if self.bent is None or self.bent[0] is not point or self.bent[1] != caution:
            self.bent = point, caution, self.all_weights(self.fitted(point), caution)
        return self.bent[2]

    def all_weights(self, t: Array, caution: float) -> Array:
        """The formula runs on few rows at a time, so that its parts stay in the cache."""
        step = CACHED_ENTRIES // 32 // self.sides + 1 if self.is_rowwise else self.height
        data, weights = list(map(rounded, self.data)), np.empty_like(t)
        for rows in row_ranges(self.height, step):
            weights[rows] = self.weights(t[rows], [cut_rows(each, rows) for each in data], caution)
        return weights

    def unrounded_slopes(self, t: Unrounded, data: list[Any]) -> Words:
        return words_of(self.slopes(t, data))

    def weighted_runs(self, point: Words, caution: float, step: int = 0) -> Iterator[tuple[Matrix, Array, list[Any]]]:
        weights = self.weights_at(point, caution)
        return ((part, weights[rows], data) for rows, part, data in self.plain_runs(step))

    def hessian_times(self, point: Words, caution: float, moves: Array) -> Array:
        total, flat, weights = 0.0, moves.reshape(self.width, -1), self.weights_at(point, caution)
        for rows, part, data in self.plain_runs(joins=False):
            images = self.curved(weights[rows], data, (part @ flat).reshape(-1, *moves.shape[1:]))
            total = total + part.T @ images.reshape(len(images), -1)
        return np.reshape(total, moves.shape)

    def hessian_diagonal(self, point: Words, caution: float, units: Any) -> Any:
        """This and the next two are for the unknowns over these units, which are None or one for each column of F."""
        runs = self.weighted_runs(point, caution)
        return sum((in_units(part, units) ** 2).T @ self.own_curvature(weights, data) for part, weights, data in runs)

    def hessian(self, point: Words, caution: float, units: Any, kind: type) -> Array:
        size = self.width * self.sides
        total, step = np.zeros((size, size)), max(CACHED_ENTRIES // 2 // size, 3 * self.width)
        for part, weights, data in self.weighted_runs(point, caution, step * (self.sides > 1 or not self.is_sparse)):
            self.add_gram(total, in_units(part, units), weights, data, kind)
        return total

    def hessian_root(self, point: Words, caution: float, units: Any) -> Array:
        size = self.width * self.sides
        runs = self.weighted_runs(point, caution, max(CACHED_ENTRIES // size, 4 * size) // self.sides + 1)
        roots = (self.root_rows(in_units(part, units), weights, data) for part, weights, data in runs)
        return qr_triangle(map(dense, roots), size)

    @cached_property
    def coordinates(self) -> Any:
        """If each row of F has one entry, and each column at most one: their columns and their values."""
        if not self.is_sparse or self.linear.later_matrix or self.linear.lengths != (1, 1):
            return None
        matrix = self.linear.matrix
        return (matrix.indices, matrix.data[:, None]) if np.count_nonzero(matrix.data) == self.height else None


def in_units(part: Matrix, units: Any) -> Matrix:
    if units is None:
        return part
    return part @ sparse.diags_array(units) if sparse.issparse(part) else part * units


def rows_of_columns(part: Matrix, rows: Any, columns: Any) -> Matrix:
    return wordwise(lambda word: word[rows][:, columns], part)
