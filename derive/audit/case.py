"""One input to a function, and exact evaluation there."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat
from numpy.typing import NDArray

from derive.arithmetic.limits import PRECISION, Budget, Declined, NoValue
from derive.audit.forms import FORMS
from derive.exact.evaluating.evaluator import Evaluator
from derive.exact.evaluating.inspection import plain
from derive.exact.evaluating.judge import is_true
from derive.exact.evaluating.model import Model
from derive.exact.evaluating.point import Point
from derive.terms import ONE, Op, Statement, Term
from numeric.reference.rational import number

Array = NDArray[np.float64]
Sizes = Mapping[str, int]
_RANGE = 5000  # binary exponents, well beyond those of floats and of their squares


def matrix_shape(term: Term, sizes: Sizes) -> tuple[int, int]:
    return term.shape.rows.value(sizes), term.shape.cols.value(sizes)


def array_shape(term: Term, sizes: Sizes) -> tuple[int, ...]:
    """As a solver takes and returns it: a scalar has no axis, and a vector has one."""
    return tuple(size.value(sizes) for size in term.shape if size != ONE)


def rational(value: fmpq | arb) -> fmpq:
    """An irrational number is known as a ball, for which its midpoint stands.

    A ball holds exp(10⁹) in a few words, where a fraction would need a gigabit. So only a range of sizes is kept.
    """
    if isinstance(value, fmpq):
        return value
    if not value.is_finite():
        raise Declined("a number is too large")
    mantissa, exponent = value.mid().man_exp()
    if exponent > _RANGE:
        raise Declined("a number is too large")
    return fmpq(mantissa) * fmpq(2) ** int(exponent) if exponent > -_RANGE else fmpq(0)


class Data(NamedTuple):
    """Exact values of sizes and symbols."""

    sizes: Sizes
    matrices: Mapping[Term, Any]  # fmpq_mat, but after `in_balls`

    def point(self) -> Point:
        return Evaluator(self.sizes, Model([]), Budget(10**9), dict(self.matrices), is_large=False)

    def value(self, term: Term) -> fmpq_mat:
        return self.values([term])[0]

    def values(self, terms: Iterable[Term]) -> list[fmpq_mat]:
        """Raises NoValue where a term does not exist, or is not known to more digits than a float holds."""
        point = self.point()
        with ctx.workprec(PRECISION):
            return [_pinned(point.value(plain(term))) for term in terms]

    def in_balls(self) -> Data:
        """The fractions in a large inverse grow to thousands of digits, and balls do not."""
        with ctx.workprec(PRECISION):
            return Data(self.sizes, {symbol: arb_mat(matrix) for symbol, matrix in self.matrices.items()})

    def broken(self, statements: Iterable[Statement]) -> list[Statement]:
        """Those that cannot be shown to hold."""
        point = self.point()

        def holds(statement: Statement) -> bool:
            try:
                return is_true(point, statement.map(plain))
            except NoValue:
                return False

        with ctx.workprec(PRECISION):
            return [statement for statement in statements if not holds(statement)]

    def with_values(self, matrices: Mapping[Term, fmpq_mat]) -> Data:
        return Data(self.sizes, {**self.matrices, **matrices})


def _pinned(matrix: fmpq_mat | arb_mat) -> fmpq_mat:
    if isinstance(matrix, fmpq_mat):
        return matrix
    balls = matrix.entries()
    middles = list(map(rational, balls))
    if not max(ball.rad() for ball in balls) * 2**70 <= arb(max(map(abs, middles))):
        raise Declined("too many digits were lost")
    return fmpq_mat(matrix.nrows(), matrix.ncols(), middles)


def _exact(matrix: NDArray[Any]) -> fmpq_mat:
    """A large array has few distinct entries, and each is converted once."""
    distinct, places = np.unique(matrix.ravel(), return_inverse=True)
    numbers = np.array(list(map(number, distinct)), dtype=object)
    return fmpq_mat(len(matrix), matrix.shape[1], numbers[places].tolist())


@dataclass(frozen=True, eq=False)
class Case:
    kind: str
    sizes: Sizes
    arrays: Mapping[Term, NDArray[Any]]  # by symbol, in the shapes of `array_shape`
    reshaped: Term | None = None  # the argument to give in another form, which the kind names

    @cached_property
    def data(self) -> Data:
        matrices = {s: _exact(array.reshape(matrix_shape(s, self.sizes))) for s, array in self.arrays.items()}
        return Data(self.sizes, matrices)

    @property
    def entries(self) -> int:
        return sum(array.size for array in self.arrays.values())

    @property
    def plain(self) -> Case:
        return replace(self, reshaped=None) if self.reshaped else self

    def with_arrays(self, arrays: Mapping[Term, Any]) -> Case:
        return replace(self, arrays={**self.arrays, **{symbol: np.asarray(a) for symbol, a in arrays.items()}})

    def argument(self, symbol: Term) -> Any:
        """A value of its own for the function to have."""
        if symbol.op is Op.SIZE:
            return symbol.data.value(self.sizes)
        array = self.arrays[symbol]
        if symbol == self.reshaped:
            return FORMS[self.kind].given(array)
        return array.copy(order="K") if array.ndim else array.item()
