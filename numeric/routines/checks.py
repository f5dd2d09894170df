"""Turn a caller's arguments into float64, or refuse them by name."""

import inspect
import numbers
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[np.float64]
Matrix = Any  # An Array, or a SciPy sparse array.
EPSILON = 2.0**-52


class NumericalWarning(RuntimeWarning):
    """The answer is not unique, or has fewer digits than usual."""


def warn(message: str) -> None:
    """Warn at the line that called the solver, however deep inside it we are."""
    frame, level = inspect.currentframe(), 1
    while frame and (frame.f_globals is globals() or frame.f_globals.get("__name__", "").startswith("numeric.")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, NumericalWarning, stacklevel=level)


def real_array(name: str, value: Any) -> Array:
    """Convert to float64, without a copy where it is that already."""
    if np.ma.isMaskedArray(value) and np.ma.is_masked(value):
        raise ValueError(f"{name} has masked entries; drop or fill them first")
    try:
        array = np.asarray(value.toarray() if sparse.issparse(value) else value)
    except ValueError as error:
        raise ValueError(f"{name} must be a rectangular array of numbers, but its rows differ in length") from error
    if array.dtype == object:
        for entry in array.flat:
            imaginary = isinstance(entry, numbers.Complex) and not isinstance(entry, numbers.Real)
            if imaginary or isinstance(entry, str | bytes) or not hasattr(entry, "__float__"):
                raise TypeError(f"{name} must hold real numbers, not {entry!r}")
    else:
        require_real(name, array.dtype)
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}")
    try:
        return array.astype(np.float64, copy=False)
    except (OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"{name} cannot be converted to float64: {error}") from error


def require_real(name: str, dtype: np.dtype) -> None:
    if dtype.kind not in "biuf":
        kind = {"c": "complex numbers", "U": "text", "S": "text"}.get(dtype.kind, dtype)
        raise TypeError(f"{name} must hold real numbers, not {kind}")


def require_finite(name: str, array: Matrix) -> None:
    entries = array.data if sparse.issparse(array) else array
    # NaN and inf reach the extremes, which cost no memory.
    if entries.size and not (np.isfinite(entries.min()) and np.isfinite(entries.max())):
        raise ValueError(f"{name} must be finite, but holds NaN or inf")


def matrix(name: str, value: Any, scan: bool = True) -> Matrix:
    """A 2-D array; sparse stays sparse. With scan=False, the Block that takes it reports NaN and inf at no cost."""
    array = value if sparse.issparse(value) else real_array(name, value)
    require_matrix_shape(name, array.shape)
    if sparse.issparse(array):
        require_real(name, array.dtype)
        array = sparse.csr_array(array.astype(np.float64, copy=False))
        if not array.has_canonical_format:  # SciPy would tidy the caller's own arrays in place.
            array = array.copy()
            array.sum_duplicates()
    if scan:
        require_finite(name, array)
    return array


def require_matrix_shape(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        hint = f"; for one column, pass np.reshape({name}, (-1, 1))" if len(shape) == 1 else ""
        raise ValueError(f"{name} must be a matrix, but its shape is {shape}{hint}")
    if 0 in shape:
        raise ValueError(f"{name} is empty: its shape is {shape}")


def dense_matrix(name: str, value: Any) -> Array:
    return matrix(name, real_array(name, value))


def vector(name: str, value: Any, many: bool = False) -> Array:
    """A 1-D array, from a column too. With many=True, several columns side by side pass as they are."""
    array = vector_shaped(name, real_array(name, value), many)
    require_finite(name, array)
    return array


def vector_shaped(name: str, array: Matrix, many: bool) -> Matrix:
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim == 1 or (many and array.ndim == 2):
        return array
    raise ValueError(f"{name} must be a vector, but its shape is {array.shape}")


def scalar(name: str, value: Any) -> float:
    array = real_array(name, value)
    if array.size != 1:
        raise ValueError(f"{name} must be one number, but its shape is {array.shape}")
    require_finite(name, array)
    return array.item()


def positive(name: str, value: Any) -> float:
    if (number := scalar(name, value)) <= 0:
        raise ValueError(f"{name} must be positive, but is {number:g}")
    return number


def nonnegative(name: str, value: Any) -> float:
    if (number := scalar(name, value)) < 0:
        raise ValueError(f"{name} must not be negative, but is {number:g}")
    return number


def same_size(*axes: tuple[str, Matrix, int]) -> int:
    """The size that these (name, array, axis) share. A diagonal, given as a vector, answers for both axes."""
    sizes = [array.shape[min(axis, array.ndim - 1)] for _, array, axis in axes]
    phrases = [
        f"{name} has {size} {'entries' if array.ndim == 1 else ('rows', 'columns')[axis]}"
        for (name, array, axis), size in zip(axes, sizes, strict=True)
    ]
    for phrase, size in zip(phrases, sizes, strict=True):
        if size != sizes[0]:
            raise ValueError(f"sizes do not match: {phrase}, but {phrases[0]}")
    return sizes[0]
