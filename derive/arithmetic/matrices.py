"""Sums, products, inverses and determinants of matrices of rationals, of balls, and of dual numbers.

Every value is a matrix; a scalar is 1×1. A ball encloses an irrational number with rigorous bounds.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from flint import arb, arb_mat, fmpq, fmpq_mat

from derive.arithmetic.limits import Declined, NoValue, Undefined
from derive.arithmetic.linear import basis_matrix, identity

Real: TypeAlias = Any  # fmpq or arb
Matrix: TypeAlias = Any  # fmpq_mat, arb_mat or Dual


class Dual(NamedTuple):
    """value + slope·ε, with ε² = 0. Each nested derivative has its own ε; both parts hold only lower levels."""

    value: Matrix
    slope: Matrix
    level: int


def level(matrix: Matrix) -> int:
    return matrix.level if type(matrix) is Dual else 0


def primal(matrix: Matrix) -> Matrix:
    """The value without any ε."""
    while type(matrix) is Dual:
        matrix = matrix.value
    return matrix


def shape(matrix: Matrix) -> tuple[int, int]:
    return primal(matrix).nrows(), primal(matrix).ncols()


def rational(matrix: Matrix) -> fmpq_mat:
    if type(matrix) is not fmpq_mat:
        raise Declined("it needs a rational value")
    return matrix


def from_entries(rows: int, cols: int, entries: Sequence[Real]) -> Matrix:
    return (arb_mat if arb in map(type, entries) else fmpq_mat)(rows, cols, entries)


def scalar(number: Real) -> Matrix:
    return (arb_mat if type(number) is arb else fmpq_mat)(1, 1, [number])


def sign(number: Real) -> int | None:
    """None for a ball that holds zero among other numbers."""
    return 1 if number > 0 else -1 if number < 0 else 0 if number == 0 else None


def certain_sign(number: Real) -> int:
    found = sign(number)
    if found is None:
        raise Declined("an irrational number is too close to zero to tell its sign")
    return found


def height(matrix: Matrix) -> int:
    """The bits in the longest numerator or denominator."""
    if type(matrix) is Dual:
        return max(height(matrix.value), height(matrix.slope))
    return max(map(fmpq.height_bits, matrix.entries()), default=0) if type(matrix) is fmpq_mat else 0


def linear(operation: Callable[[Matrix], Matrix]) -> Callable[[Matrix], Matrix]:
    """Extend a linear operation to dual numbers."""

    def extended(a: Matrix) -> Matrix:
        return Dual(extended(a.value), extended(a.slope), a.level) if type(a) is Dual else operation(a)

    return extended


def bilinear(operation: Callable[[Matrix, Matrix], Matrix]) -> Callable[[Matrix, Matrix], Matrix]:
    """Extend a product to dual numbers, by the product rule."""

    def extended(a: Matrix, b: Matrix) -> Matrix:
        if type(a) is not Dual and type(b) is not Dual:
            return operation(a, b)
        if level(a) > level(b):
            return Dual(extended(a.value, b), extended(a.slope, b), a.level)
        if level(a) < level(b):
            return Dual(extended(a, b.value), extended(a, b.slope), b.level)
        return Dual(extended(a.value, b.value), add(extended(a.slope, b.value), extended(a.value, b.slope)), a.level)

    return extended


def add(a: Matrix, b: Matrix) -> Matrix:
    if type(a) is not Dual and type(b) is not Dual:
        return a + b
    if level(a) < level(b):
        a, b = b, a
    if level(a) > level(b):
        return Dual(add(a.value, b), a.slope, a.level)
    return Dual(add(a.value, b.value), add(a.slope, b.slope), a.level)


def total(matrices: Iterable[Matrix]) -> Matrix:
    return reduce(add, matrices)


def subtract(a: Matrix, b: Matrix) -> Matrix:
    return add(a, negate(b))


def _scale(factor: Matrix, a: Matrix) -> Matrix:
    return (arb_mat(a) if type(factor) is arb_mat else a) * factor[0, 0]


def _diag(vector: Matrix) -> Matrix:
    square = type(vector)(vector.nrows(), vector.nrows())
    for k, value in enumerate(vector.entries()):
        square[k, k] = value
    return square


negate = linear(operator.neg)
transpose = linear(lambda a: a.transpose())
trace = linear(lambda a: scalar(sum(a[k, k] for k in range(a.nrows()))))
diagonal = linear(lambda a: type(a)(a.nrows(), 1, [a[k, k] for k in range(a.nrows())]))
diag = linear(_diag)
multiply = bilinear(operator.mul)
scale = bilinear(_scale)
inner = bilinear(lambda a, b: scalar(sum(map(operator.mul, a.entries(), b.entries()))))
hadamard = bilinear(lambda a, b: from_entries(a.nrows(), a.ncols(), list(map(operator.mul, a.entries(), b.entries()))))


def entry(a: Matrix, row: int, col: int) -> Matrix:
    return linear(lambda plain: scalar(plain[row, col]))(a)


def row(a: Matrix, place: int) -> Matrix:
    """As a column."""
    return linear(lambda plain: type(plain)(plain.ncols(), 1, [plain[place, k] for k in range(plain.ncols())]))(a)


def times(number: Real, a: Matrix) -> Matrix:
    return scale(scalar(number), a)


def inverse(a: Matrix) -> Matrix:
    if type(a) is Dual:
        inverted = inverse(a.value)
        return Dual(inverted, negate(multiply(multiply(inverted, a.slope), inverted)), a.level)
    try:
        return a.inv()
    except ZeroDivisionError:
        if type(a) is fmpq_mat:
            raise Undefined("it inverts a singular matrix, or divides by zero") from None
        raise Declined("an irrational matrix is too close to singular") from None


def determinant(a: Matrix) -> Matrix:
    if type(a) is not Dual:
        return scalar(a.det())
    value = determinant(a.value)
    try:
        slope = multiply(value, trace(multiply(inverse(a.value), a.slope)))
    except NoValue:
        # A determinant is linear in each column, so replace one column at a time by its slope.
        order, change = primal(a).nrows(), subtract(a.slope, a.value)
        masks = (basis_matrix(order, order, k * (order + 1)) for k in range(order))
        slope = total(determinant(add(a.value, multiply(change, mask))) for mask in masks)
    return Dual(value, slope, a.level)


def whole_power(a: Matrix, exponent: int) -> Matrix:
    if exponent < 0:
        return whole_power(inverse(a), -exponent)
    if exponent <= 1:
        return a if exponent else identity(primal(a).nrows())
    half = whole_power(a, exponent // 2)
    return multiply(multiply(half, half), a) if exponent % 2 else multiply(half, half)


def blocks(rows: Sequence[Sequence[Matrix]]) -> Matrix:
    top = max(level(block) for row in rows for block in row)
    if top:
        values = [[block.value if level(block) == top else block for block in row] for row in rows]
        return Dual(blocks(values), blocks([[slope_at(top, block) for block in row] for row in rows]), top)
    lines = [line for row in rows for line in zip(*(block.tolist() for block in row), strict=True)]
    entries = [entry for line in lines for piece in line for entry in piece]
    return from_entries(len(lines), len(entries) // len(lines), entries)


def slope_at(wanted: int, a: Matrix) -> Matrix:
    """The coefficient of the highest ε, which is zero for a value that does not depend on it."""
    return a.slope if level(a) == wanted else fmpq_mat(*shape(a))
