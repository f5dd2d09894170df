"""Arrays that float64 cannot hold: large integers and fractions as they were given, and products of the data.

Rounding such an array changes the problem. So it is kept in up to three words, with NumPy's operators. Arithmetic,
exponentials, logarithms, maxima and rearrangements keep about 150 bits. Any other function sees the rounded value.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy import sparse

from numeric.routines.primitives.arrays import (
    CACHED_ENTRIES,
    OUT_OF_RANGE,
    Array,
    Matrix,
    dense,
    row_ranges,
    stored_entries,
)
from numeric.routines.primitives.elementary import exp_words, fraction_words, log_words
from numeric.routines.primitives.multiword import Words, add_up, entrywise_product, negated, reciprocal
from numeric.routines.primitives.precise_products import words_product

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
        if function is np.where and rest:
            return wordwise(partial(np.where, first), *rest)
        if function in UNROUNDED_FUNCTIONS:
            return UNROUNDED_FUNCTIONS[function](*arguments, **options)
        return function(*map(rounded, arguments), **options)


def unrounded(value: Any) -> Unrounded:
    """The value, so that arithmetic on it does not round."""
    if type(value) is Unrounded:
        return value
    if isinstance(value := rounded(value), int):
        return Unrounded(list(np.array(fraction_words(Fraction(value)))))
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
    if not (kinds := {type(value) for value in values if isinstance(value, Unrounded)}):
        return rearrange(*values)
    lists = list(map(words_of, values))
    layers = ([words[k] if k < len(words) else 0 * words[0] for words in lists] for k in range(max(map(len, lists))))
    return (Unrounded if Unrounded in kinds else kinds.pop())([rearrange(*layer) for layer in layers])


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
    if np.ndim(times) or len(exponent.words) > 1 or times % 1 or not 0 < abs(times) <= 64:
        size = abs(base) + (rounded(base) == 0)
        return np.sign(base) ** times * np.exp(exponent * np.log(size))
    whole = reduce(unrounded_product, [base] * int(abs(times)))
    return whole if times > 0 else 1 / whole


def unrounded_root(square: Unrounded) -> Unrounded:
    """Each step of Newton's method doubles the digits."""
    root = unrounded(np.sqrt(rounded(square)))
    for _ in range(2):
        root = (root + square / (root + (rounded(root) == 0))) / 2
    return root


def in_runs(function: Callable[[Words], Words], x: Unrounded) -> Unrounded:
    """A function of each entry that takes many steps, on runs of entries that stay in the cache."""
    words = [np.ravel(word) for word in x.words]
    runs = [function([word[run] for word in words]) for run in row_ranges(len(words[0]), CACHED_ENTRIES // 32)]
    found = [np.concatenate(parts).reshape(x.shape) for parts in zip(*runs, strict=True)]
    require_in_range(found[0])
    return Unrounded(found)


def unrounded_maximum(a: Unrounded, b: Unrounded) -> Any:
    return wordwise(partial(np.where, a > b), a, b)


def folded(operation: Callable[[Any, Any], Any], x: Any, axis: int | None = None) -> Any:
    """Combine the entries along an axis in pairs, and then those results."""
    x = x.ravel() if axis is None else np.moveaxis(x, axis, 0)
    while half := x.shape[0] // 2:
        x = np.concatenate([operation(x[:half], x[half : 2 * half]), x[2 * half :]])
    return x[0]


def unrounded_norm(x: Any, order: float | None = None) -> Any:
    """Of the entries, or with order 2, the spectral norm: there an error in the vector enters only by its square."""
    if order == 2:
        top = x[0] * 0 + np.linalg.svd(rounded(x), full_matrices=False)[2][0]
        return unrounded_norm(x @ top) / unrounded_norm(top)
    return np.sqrt((x * x).sum()) if order is None else abs(x).sum() if order == 1 else np.max(abs(x))


def unrounded_eigenvalues(symmetric: Any, depth: int = 16) -> Any:
    """Rayleigh's quotients square an eigenvector's error. The small ones are found again, apart from the large."""
    guesses, columns = np.linalg.eigh(rounded(symmetric))
    images = symmetric @ (vectors := unrounded(columns))
    values = (vectors * images).sum(0) / (vectors * vectors).sum(0)
    if not (depth and (small := np.flatnonzero(abs(guesses) < abs(guesses).max() / 100)).size):
        return values
    inner = unrounded_eigenvalues(vectors[:, small].T @ images[:, small], depth - 1)
    return np.concatenate([values[: small[0]], inner, values[small[-1] + 1 :]])


def unrounded_singular_values(x: Any, depth: int = 16) -> Any:
    x = x if x.shape[0] >= x.shape[1] else x.T
    left, guesses, right = np.linalg.svd(rounded(x), full_matrices=False)
    images = x @ (vectors := unrounded(right.T))
    values = np.sqrt((images * images).sum(0) / (vectors * vectors).sum(0))
    if not depth or (large := np.sum(guesses >= guesses[0] / 100)) == len(guesses):
        return values
    rest = images[:, large:] - left[:, :large] @ (left[:, :large].T @ images[:, large:])
    return np.concatenate([values[:large], unrounded_singular_values(rest, depth - 1)])


def unrounded_matrix_power(square: Any, times: Any) -> Any:
    if (times := int(rounded(times))) < 2:
        return square if times == 1 else np.linalg.matrix_power(rounded(square), times)
    half = unrounded_matrix_power(square, times // 2)
    return half @ half @ square if times % 2 else half @ half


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
    np.exp: partial(in_runs, exp_words),
    np.expm1: partial(in_runs, partial(exp_words, less=1)),
    np.log: partial(in_runs, log_words),
    np.log1p: partial(in_runs, partial(log_words, more=1)),
    np.maximum: unrounded_maximum,
    np.logaddexp: lambda a, b: np.maximum(a, b) + np.log1p(np.exp(-abs(a - b))),
}
UNROUNDED_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.sum: lambda x, axis=None: x.sum(axis),
    np.max: partial(folded, np.maximum),
    np.prod: partial(folded, np.multiply),
    np.outer: lambda a, b: a[:, None] * b,
    np.linalg.norm: unrounded_norm,
    np.linalg.eigvalsh: unrounded_eigenvalues,
    np.linalg.svdvals: unrounded_singular_values,
    np.linalg.matrix_power: unrounded_matrix_power,
}
UNROUNDED_PI = Unrounded(list(np.array([3.141592653589793, 1.2246467991473532e-16, -2.9947698097183397e-33])))
