"""One input to a function, and exact evaluation there."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx, fmpq, fmpq_mat
from numpy.typing import NDArray

from derive.exact.judge import is_true
from derive.exact.limits import PRECISION, Budget, NoValue
from derive.exact.model import Model
from derive.exact.point import Point
from derive.exact.structure import plain
from derive.terms import ONE, Op, Statement, Term
from numeric.reference.rational import exact

Array = NDArray[np.float64]
Sizes = Mapping[str, int]


def matrix_shape(term: Term, sizes: Sizes) -> tuple[int, int]:
    return term.shape.rows.value(sizes), term.shape.cols.value(sizes)


def array_shape(term: Term, sizes: Sizes) -> tuple[int, ...]:
    """As a solver takes and returns it: a scalar has no axis, and a vector has one."""
    return tuple(size.value(sizes) for size in term.shape if size != ONE)


def rational(number: fmpq | arb) -> fmpq:
    """An irrational number is known as a ball; its midpoint is right to some 50 digits."""
    if isinstance(number, fmpq):
        return number
    mantissa, exponent = number.mid().man_exp()
    return fmpq(mantissa) * fmpq(2) ** int(exponent)


class Data(NamedTuple):
    """Exact values of sizes and symbols."""

    sizes: Sizes
    matrices: Mapping[Term, fmpq_mat]

    def point(self) -> Point:
        return Point(self.sizes, Model([]), Budget(10**9), dict(self.matrices), is_large=False)

    def value(self, term: Term) -> fmpq_mat:
        """Raises NoValue where the term does not exist."""
        with ctx.workprec(PRECISION):
            found = self.point().value(plain(term))
        return fmpq_mat(found.nrows(), found.ncols(), list(map(rational, found.entries())))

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


@dataclass(frozen=True, eq=False)
class Case:
    kind: str
    sizes: Sizes
    arrays: Mapping[Term, NDArray[Any]]  # by symbol, in the shapes of `array_shape`

    @cached_property
    def data(self) -> Data:
        matrices = {s: exact(array.reshape(matrix_shape(s, self.sizes))) for s, array in self.arrays.items()}
        return Data(self.sizes, matrices)

    @property
    def entries(self) -> int:
        return sum(array.size for array in self.arrays.values())

    def with_arrays(self, arrays: Mapping[Term, Any]) -> Case:
        return replace(self, arrays={**self.arrays, **{symbol: np.asarray(a) for symbol, a in arrays.items()}})

    def argument(self, symbol: Term) -> Any:
        """A value of its own for the function to have."""
        if symbol.op is Op.SIZE:
            return symbol.data.value(self.sizes)
        array = self.arrays[symbol]
        return array.copy(order="K") if array.ndim else array.item()
