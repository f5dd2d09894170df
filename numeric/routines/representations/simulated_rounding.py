"""Float64 with magnified rounding errors, which show whether a formula cancels."""

import operator
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.primitives.arrays import Matrix, stored_entries
from numeric.routines.unrounded import Unrounded, rounded, unrounded

SHAKE_GAIN = 2.0**20  # How much larger than rounding errors the simulated ones are.
SPARSE_OPERATORS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.negative: operator.neg,
    np.absolute: operator.abs,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.power: operator.pow,
}
# Converts a value to the arithmetic of the running formula: `rounded`, `unrounded` or a Shaker.
ARITHMETIC: ContextVar[Callable[[Any], Any]] = ContextVar("arithmetic", default=rounded)


class Shaker:
    """The source of the errors of one run. The same seed with the other sign gives the opposite errors."""

    def __init__(self, seed: int, sign: int) -> None:
        self.bits, self.size = np.random.SFC64(seed), sign * 2.0**-53 * SHAKE_GAIN

    def __call__(self, value: Any) -> "Shaken":
        moved = self.errors(value := rounded(value))
        moved += value
        return Shaken([moved])

    def shares(self, count: int) -> Any:
        """Relative errors, evenly spread. Raw bits are much quicker to draw than floats."""
        return self.bits.random_raw(count // 4 + 1).view(np.int16)[:count] * (self.size / 2**15)

    def errors(self, value: Matrix) -> Matrix:
        if sparse.issparse(value):
            value = sparse.csr_array(value)
            return sparse.csr_array((self.errors(value.data), value.indices, value.indptr), value.shape)
        value = np.asarray(value)
        return value * self.shares(value.size).reshape(value.shape, order="F" if value.flags.f_contiguous else "C")

    def along_sum(self, length: int) -> Any:
        """Relative errors of its terms. Partial sums of sorted data grow far beyond the terms, so the errors drift."""
        return self.shares(length) + (np.arange(length) - length / 2) * (2 * self.size / max(length, 1))

    def with_sum_errors(self, total: Matrix, errors: Matrix) -> "Shaken":
        """The sums share their terms' relative errors, so each takes a sign of its own."""
        return self(total + (errors if sparse.issparse(errors) else errors * np.sign(self.errors(np.abs(errors)))))

    def product(self, a: Matrix, b: Matrix) -> "Shaken":
        shares = self.along_sum(b.shape[0])
        return self.with_sum_errors(a @ b, (a * shares) @ b if a.size < b.size else a @ (b.T * shares).T)


class Shaken(Unrounded):
    """A float64 array, to which every operation adds a simulated rounding error."""

    @property
    def shaker(self) -> Any:
        return ARITHMETIC.get()

    def sum(self, axis: int | None = None) -> Any:
        [word] = self.words
        if axis is None:
            terms = stored_entries(word).ravel()
        else:
            terms = (word if axis else word.T) if sparse.issparse(word) else np.moveaxis(word, axis, -1)
        return self.shaker.with_sum_errors(terms.sum(axis=-1), terms @ self.shaker.along_sum(terms.shape[-1]))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if any(type(operand) is Unrounded for operand in operands):
            return unrounded(self).__array_ufunc__(ufunc, method, *map(unrounded, operands), **options)
        values = list(map(rounded, operands))
        if ufunc is np.matmul:
            return self.shaker.product(*values)
        result = SPARSE_OPERATORS.get(ufunc, ufunc)(*values)
        return result if result.dtype == bool else self.shaker(result)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function in (np.max, np.prod):
            return self.shaker(function(self.words[0], *arguments[1:], **options))
        if function in (np.linalg.eigvalsh, np.linalg.svdvals):  # each is off by some roundings of the largest
            values = function(self.words[0])
            return Shaken([values + self.shaker.shares(values.size) * 16 * abs(values).max()])
        return super().__array_function__(function, types, arguments, options)
