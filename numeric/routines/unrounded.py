"""Arrays that float64 cannot hold: large integers and fractions as they were given, and products of the data.

Rounding such an array changes the problem. So it is kept in up to three words, with NumPy's operators. Sums, products,
quotients and rearrangements keep about 150 bits. Any other function sees the rounded value.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy import sparse

from numeric.routines.arrays import OUT_OF_RANGE, Array, Matrix, dense, stored_entries
from numeric.routines.precise import words_product
from numeric.routines.words import Words, add_up, entrywise_product, negated, reciprocal

CANCELLED = 2.0**-110  # What is left below this share of its summands is the rounding of their last words.
FAINTEST = 2.0**-960  # Below this, the later words underflow.


class Unrounded(NDArrayOperatorsMixin):
    """The sum of its words, which are dense or sparse."""

    def __init__(self, words: list[Matrix]) -> None:
        self.words = [words[0], *(word for word in words[1:] if stored_entries(word).any())]
        self.shape, self.ndim = words[0].shape, len(words[0].shape)

    @property
    def T(self) -> Any:
        return wordwise(lambda word: word.T, self)

    def __getitem__(self, index: Any) -> Any:
        return wordwise(lambda word: word[index], self)

    def __float__(self) -> float:
        return float(self.words[0])

    def reshape(self, *shape: Any) -> Any:
        return wordwise(lambda word: word.reshape(*shape), self)

    def ravel(self) -> Any:
        return self.reshape(-1)

    def item(self) -> Any:
        return self.reshape(())

    def diagonal(self) -> Any:
        return wordwise(lambda word: word.diagonal(), self)

    def trace(self) -> Any:
        return self.diagonal().sum()

    def sum(self, axis: int | None = None) -> Any:
        whole = np.moveaxis(wordwise(dense, self), axis, -1) if axis is not None else wordwise(stored_entries, self)
        rows = whole.reshape(-1, whole.shape[-1]) if axis is not None else whole.ravel()
        return (rows @ np.ones(rows.shape[-1])).reshape(whole.shape[:-1] if axis is not None else ())

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        options.pop("out", None)
        if method == "__call__" and ufunc in UNROUNDED_OPERATIONS:
            with np.errstate(all="ignore"):
                return UNROUNDED_OPERATIONS[ufunc](*map(unrounded, operands))
        if ufunc in (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal):
            return ufunc(rounded(operands[0] - operands[1]), 0)
        return getattr(ufunc, method)(*map(rounded, operands), **options)

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        first, *rest = arguments
        if function in (np.concatenate, np.hstack):
            return wordwise(lambda *words: function(words, *rest, **options), *first)
        if function in (np.atleast_1d, np.atleast_2d, np.broadcast_to, np.moveaxis, np.transpose):
            return wordwise(lambda word: function(word, *rest, **options), first)
        if function is np.outer:
            return unrounded(first)[:, None] * rest[0]
        if function is np.linalg.matrix_power and rest[0] > 0:
            return reduce(np.matmul, [first] * rest[0])
        return function(*map(rounded, arguments), **options)


def unrounded(value: Any) -> Unrounded:
    """The value, so that arithmetic on it does not round."""
    if isinstance(value, Unrounded):
        return value
    if isinstance(value, int):
        return Unrounded([np.float64(value), np.float64(value - int(float(value)))])
    return Unrounded(
        [sparse.csr_array(value, dtype=float) if sparse.issparse(value) else np.asarray(value, dtype=float)]
    )


def rounded(value: Any) -> Any:
    return value.words[0][()] if isinstance(value, Unrounded) and not value.ndim else words_of(value)[0]


def words_of(value: Any) -> list[Matrix]:
    return value.words if isinstance(value, Unrounded) else [value]


def from_words(words: list[Matrix]) -> Any:
    """A plain array where one word is enough."""
    value = Unrounded(words) if len(words) > 1 else words[0]
    return value if len(words_of(value)) > 1 else words[0]


def wordwise(rearrange: Callable[..., Matrix], *values: Any) -> Any:
    """Apply a function that only moves entries, or scales them by powers of two, to plain or unrounded arrays."""
    if not any(isinstance(value, Unrounded) for value in values):
        return rearrange(*values)
    lists = list(map(words_of, values))
    layers = ([words[k] if k < len(words) else 0 * words[0] for words in lists] for k in range(max(map(len, lists))))
    return Unrounded([rearrange(*layer) for layer in layers])


def entry_by_entry(operation: Callable[[Words, Words], Words], a: Unrounded, b: Unrounded, pattern: Matrix) -> Any:
    """With a sparse pattern, only its entries are worked out."""
    if pattern is None:
        words = np.broadcast_arrays(*map(dense, a.words + b.words))
        return Unrounded(operation(list(words[: len(a.words)]), list(words[len(a.words) :])))
    if not pattern.nnz:
        return Unrounded([sparse.csr_array(pattern.shape)])
    places = sparse.coo_array(pattern).coords

    def picked_entries(word: Matrix) -> Array:
        return (sparse.csr_array(word) if sparse.issparse(word) else np.broadcast_to(word, pattern.shape))[places]

    found = operation(*([picked_entries(word) for word in side.words] for side in (a, b)))
    return Unrounded([sparse.csr_array((word, places), pattern.shape) for word in found])


def unrounded_sum(a: Unrounded, b: Unrounded) -> Unrounded:
    def added(left: Words, right: Words) -> Words:
        total = add_up([*left, *right])
        require_in_range(total[0])
        is_real = max(len(left), len(right)) < 3 or np.abs(total[0]) > CANCELLED * np.abs(left[0])
        return [word * is_real for word in total]

    both_sparse = sparse.issparse(a.words[0]) and sparse.issparse(b.words[0])
    return entry_by_entry(added, a, b, abs(a.words[0]) + abs(b.words[0]) if both_sparse else None)


def unrounded_product(a: Unrounded, b: Unrounded, power: int = 1) -> Unrounded:
    """a·b, or with power −1, a/b. Mantissas are multiplied, so nothing on the way leaves the range."""

    def multiplied(left: Words, right: Words) -> Words:
        above, below = np.frexp(left[0])[1], np.frexp(right[0])[1]
        left, right = [np.ldexp(word, -above) for word in left], [np.ldexp(word, -below) for word in right]
        mantissas = entrywise_product(left, right if power > 0 else reciprocal(right, count=3))
        words = [np.ldexp(word, above + power * below) for word in mantissas]
        require_in_range(words[0], mantissas[0])
        return words

    patterns = [side.words[0] for side in (a, b) if sparse.issparse(side.words[0])]
    return entry_by_entry(multiplied, a, b, patterns[0] if patterns else None)


def unrounded_power(base: Unrounded, exponent: Unrounded) -> Any:
    times = rounded(exponent)
    if np.ndim(times) or times % 1 or not 0 < abs(times) <= 64:
        return rounded(base) ** times
    whole = reduce(unrounded_product, [base] * int(abs(times)))
    return whole if times > 0 else 1 / whole


def unrounded_root(square: Unrounded) -> Unrounded:
    """Each step of Newton's method doubles the digits."""
    root = unrounded(np.sqrt(rounded(square)))
    for _ in range(2):
        root = (root + square / (root + (rounded(root) == 0))) / 2
    return root


def unrounded_matrix_product(a: Unrounded, b: Unrounded) -> Any:
    if a.ndim == 1:
        return unrounded_matrix_product(a[None, :], b)[0]
    if b.ndim == 1:
        return unrounded_matrix_product(a, b[:, None])[:, 0]
    if sparse.issparse(b.words[0]):
        return sparse_matrix_product(a, b) if sparse.issparse(a.words[0]) else (b.T @ a.T).T
    words = words_product(a.words, b.words)
    left, right = abs(a.words[0]), abs(b.words[0])
    gross = left @ right
    require_in_range(gross, (left.sum(axis=0) > 0) @ (right > 0))
    is_real = np.abs(words[0]) > CANCELLED * gross * (max(len(a.words), len(b.words)) > 2)
    return Unrounded([word * is_real for word in words])


def sparse_matrix_product(a: Unrounded, b: Unrounded) -> Unrounded:
    """List every product aᵢₖbₖⱼ. Adding those of each entry is then a product with a vector."""
    left, right = (sparse.csr_array(side.words[0]) for side in (a, b))
    rows, inner = left.tocoo().coords
    pairs, shape = right[inner].tocoo(), (a.shape[0], b.shape[1])
    if not pairs.nnz:
        return Unrounded([sparse.csr_array(shape)])
    rows, inner, columns = rows[pairs.row], inner[pairs.row], pairs.col
    products = wordwise(sparse.csr_array, a)[rows, inner] * wordwise(sparse.csr_array, b)[inner, columns]
    places, entry = np.unique(np.ravel_multi_index((rows, columns), shape), return_inverse=True)
    gathered = wordwise(lambda word: sparse.csr_array((word, (entry, np.arange(pairs.nnz)))), products)
    return wordwise(
        lambda word: sparse.csr_array((word, np.unravel_index(places, shape)), shape), gathered @ np.ones(pairs.nnz)
    )


def require_in_range(result: Array, is_nonzero: Any = False) -> None:
    """Entries may underflow beside others in their column, but not a whole column that is not 0."""
    largest = np.abs(np.atleast_1d(result)).max(axis=0)
    filled = np.any(is_nonzero, axis=0) if np.ndim(is_nonzero) == np.ndim(result) > 0 else is_nonzero != 0
    if not np.isfinite(largest).all() or np.any((largest < FAINTEST) & filled):
        raise ValueError(OUT_OF_RANGE)


UNROUNDED_OPERATIONS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: unrounded_sum,
    np.subtract: lambda a, b: unrounded_sum(a, -b),
    np.negative: lambda a: Unrounded(negated(a.words)),
    np.absolute: lambda a: a * (a.words[0].sign() if sparse.issparse(a.words[0]) else np.sign(a.words[0])),
    np.multiply: unrounded_product,
    np.divide: lambda a, b: unrounded_product(a, b, power=-1),
    np.power: unrounded_power,
    np.sqrt: unrounded_root,
    np.matmul: unrounded_matrix_product,
}
