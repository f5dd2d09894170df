"""From whatever holds a caller's numbers to arrays with exactly the same values."""

import numbers
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.primitives.arrays import Matrix, dense
from numeric.routines.primitives.multiword import Words, two_sum
from numeric.routines.unrounded import FAINTEST, Unrounded, from_words

WHOLE_LIMIT = 2**53  # Up to here float64 holds every integer.


def real_array(name: str, value: Any) -> Any:
    """Dense and float64, without a copy where it is that already; `Unrounded` where float64 cannot hold it."""
    if isinstance(value, Unrounded) or (type(value) is np.ndarray and value.dtype == np.float64 and value.size):
        return value
    array = dense(tidy_sparse(value)) if sparse.issparse(value) else unmixed_array(name, value)
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}")
    return from_words(exact_words(name, array))


def real_matrix(name: str, value: Any) -> Matrix:
    """The same, but that a sparse matrix stays sparse."""
    if not sparse.issparse(value) or value.ndim != 2:
        return real_array(name, value)
    array = tidy_sparse(value)
    words = exact_words(name, array.data)
    return from_words([sparse.csr_array((word, array.indices, array.indptr), array.shape) for word in words])


def tidy_sparse(value: Matrix) -> Matrix:
    """Repeated entries are added in their own type, as SciPy does: True and True make True."""
    array = sparse.csr_array(value)
    if not array.has_canonical_format:  # SciPy would tidy the caller's own arrays in place.
        array = array.copy()
        array.sum_duplicates()
    return array


def parts_of(value: Any) -> Iterator[Any]:
    """The value itself or, from nested lists, whatever is not a plain number."""
    if isinstance(value, str | bytes | memoryview) or not isinstance(value, Sequence):
        yield value
    elif not set(map(type, value)) <= {float, int}:
        for part in value:
            yield from parts_of(part)


def is_masked(value: Any) -> bool:
    return any(np.ma.isMaskedArray(part) and np.ma.is_masked(part) for part in parts_of(value))


def unmixed_array(name: str, value: Any) -> np.ndarray:
    """NumPy drops masks, and rounds integers that share a list or a table with floats."""
    if is_masked(value):
        raise ValueError(f"{name} has masked entries; drop or fill them first")
    try:
        array = np.asanyarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must be a rectangular array of numbers, but its rows differ in length") from error
    if array is not value and is_masked(array):
        return unmixed_array(name, array)
    may_be_mixed = not hasattr(value, "dtype") and array.ndim and array.dtype.kind == "f" and array.size
    if may_be_mixed and max(array.max(), -array.min()) >= WHOLE_LIMIT:
        if columns := table_columns(value):
            return np.column_stack([np.asarray(column).astype(object) for column in columns])
        return np.array(value, dtype=object)
    return np.asarray(array)


def table_columns(value: Any) -> list[Any]:
    """Of a pandas, Polars or Arrow table, each in its own type."""
    if hasattr(value, "iloc"):
        return [column for _, column in value.items()]
    return [value[column] if isinstance(column, str) else column for column in getattr(value, "columns", ())]


def require_real(name: str, dtype: np.dtype) -> None:
    if dtype.kind not in "biufO":
        kind = {"c": "complex numbers", "U": "text", "S": "text"}.get(dtype.kind, dtype)
        raise TypeError(f"{name} must hold real numbers, not {kind}")


def exact_words(name: str, array: np.ndarray) -> Words:
    require_real(name, array.dtype)
    if (
        array.dtype.kind in "iu"
        and array.size
        and not -WHOLE_LIMIT <= int(array.min()) <= int(array.max()) <= WHOLE_LIMIT
    ):
        low = array % 2**32
        return list(two_sum((array - low).astype(float), low.astype(float)))
    if array.dtype != object and array.dtype.itemsize <= 8:
        return [array.astype(np.float64, copy=False)]
    return list(
        np.moveaxis(np.reshape([entry_words(name, entry) for entry in array.flat], (*array.shape, 3)), -1, 0).copy()
    )


def entry_words(name: str, entry: Any) -> list[float]:
    if isinstance(entry, float):
        return [entry, 0.0, 0.0]
    is_imaginary = isinstance(entry, numbers.Complex) and not isinstance(entry, numbers.Real)
    is_other = isinstance(entry, str | bytes | np.datetime64 | np.timedelta64) or is_masked(entry)
    if is_imaginary or is_other or not hasattr(entry, "__float__"):
        raise TypeError(f"{name} must hold real numbers, not {entry!r}")
    try:
        words = [float(entry)]
    except (OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"{name} cannot be converted to float64: {error}") from error
    if not np.isfinite(words[0]):
        return [words[0], 0.0, 0.0]
    rest = exact_fraction(entry) - Fraction(words[0])
    if rest and abs(words[0]) < FAINTEST:
        raise ValueError(f"{name} cannot be converted to float64: {entry} is too small")
    return [*words, second := float(rest), float(rest - Fraction(second))]


def exact_fraction(entry: Any) -> Fraction:
    if hasattr(entry, "as_integer_ratio"):
        return Fraction(*entry.as_integer_ratio())
    if hasattr(entry, "denominator"):
        return Fraction(int(entry.numerator), int(entry.denominator))
    # A number from a library for high precision can say what is left of it.
    return Fraction(float(entry)) + Fraction(float(entry - float(entry)))
