"""Check a caller's arguments, and refuse bad ones by name. Also the warning and the error that a solve may give."""

import inspect
import math
import warnings
from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.primitives.arrays import Matrix, stored_entries
from numeric.routines.representations.conversion import real_array, real_matrix
from numeric.routines.unrounded import from_words, rounded, words_of


class NumericalWarning(RuntimeWarning):
    """The answer is not unique, or has fewer digits than usual."""


class ConvergenceError(ValueError):
    """An iteration could not reach an accurate answer."""


def warn(message: str) -> None:
    """Warn at the line that called the solver, however deep inside it we are."""
    frame, level = inspect.currentframe(), 1
    while frame and (frame.f_globals is globals() or frame.f_globals.get("__name__", "").startswith("numeric.")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, NumericalWarning, stacklevel=level)


def require_finite(name: str, array: Matrix) -> None:
    entries = stored_entries(rounded(array))
    # NaN and inf reach the sum of squares, which is quickest, and the extremes, which cannot overflow.
    if entries.flags.forc and math.isfinite(np.vdot(flat := entries.ravel("K"), flat)):
        return
    if entries.size and not (np.isfinite(entries.min()) and np.isfinite(entries.max())):
        raise ValueError(f"{name} must be finite, but holds NaN or inf")


def matrix(name: str, value: Any, scan: bool = True) -> Matrix:
    """A 2-D array; sparse stays sparse. With scan=False, the Block that takes it reports NaN and inf at no cost."""
    array = real_matrix(name, value)
    require_matrix_shape(name, array.shape)
    if scan or rounded(array) is not array:
        require_finite(name, array)
    return array


def require_matrix_shape(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        hint = f"; for one column, pass np.reshape({name}, (-1, 1))" if len(shape) == 1 else ""
        raise ValueError(f"{name} must be a matrix, but its shape is {shape}{hint}")
    if 0 in shape:
        raise ValueError(f"{name} is empty: its shape is {shape}")


def dense_matrix(name: str, value: Any) -> Matrix:
    return matrix(name, real_array(name, value))


def vector(name: str, value: Any, many: bool = False) -> Matrix:
    """A 1-D array, from a column too. With many=True, several columns side by side pass as they are."""
    convert = real_matrix if many and is_sparse_table(value) else real_array
    array = vector_shaped(name, convert(name, value), many)
    require_finite(name, array)
    return array


def signed_labels(name: str, value: Any) -> Matrix:
    """A vector of −1 and 1."""
    array = vector(name, value)
    if (wrong := np.flatnonzero(abs(array) != 1)).size:
        found = f"{name} must hold only the labels -1 and 1, but holds {rounded(array)[wrong[0]]:g}"
        raise ValueError(f"{found}; for the labels 0 and 1, pass 2 * {name} - 1")
    return array


def is_sparse_table(value: Any) -> bool:
    return sparse.issparse(value) and value.ndim == 2 and value.shape[1] > 1


def vector_shaped(name: str, array: Matrix, many: bool) -> Matrix:
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim == 1 or (many and array.ndim == 2):
        return array
    raise ValueError(f"{name} must be a vector, but its shape is {array.shape}")


def scalar(name: str, value: Any) -> float:
    array = real_array(name, value)
    if rounded(array).size != 1:
        raise ValueError(f"{name} must be one number, but its shape is {array.shape}")
    require_finite(name, array)
    return from_words([word.ravel()[0] for word in words_of(array)])


def positive(name: str, value: Any) -> float:
    if (number := scalar(name, value)) <= 0:
        raise ValueError(f"{name} must be positive, but is {float(number):g}")
    return number


def nonnegative(name: str, value: Any) -> float:
    if (number := scalar(name, value)) < 0:
        raise ValueError(f"{name} must not be negative, but is {float(number):g}")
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
