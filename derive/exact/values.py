"""Values as callers see them: numbers, lists and lists of rows, by name."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from flint import arb, fmpq, fmpq_mat

from derive.arithmetic.limits import Declined
from derive.arithmetic.matrices import Matrix, Real
from derive.exact.evaluating.inspection import symbols_in
from derive.exact.evaluating.point import Point
from derive.exact.sampling.constraints import Assignment, Constraints
from derive.terms import ONE, InputError, Op, Term

Value: TypeAlias = Any  # an int, a Fraction, or text such as "≈ 1.41421"; a list of these; or a list of rows
Values: TypeAlias = dict[str, Value]
DIGITS = 6


def number(real: Real, digits: int = DIGITS) -> int | Fraction | str:
    if type(real) is fmpq:
        return int(real.p) if real.q == 1 else Fraction(int(real.p), int(real.q))
    if not real.is_finite():
        return "too large to show"
    if real == 0:
        return 0
    return "≈ 0" if real.contains(0) else f"≈ {arb(real).str(digits, radius=False)}"


def shown(matrix: Matrix, like: Term, digits: int = DIGITS) -> Value:
    """A number, a list or a list of rows, as the shape of the term has it. An n×n matrix stays one at n = 1."""
    rows = [[number(entry, digits) for entry in row] for row in matrix.tolist()]
    if like.shape.cols != ONE:
        return rows
    return rows[0][0] if like.is_scalar else [row[0] for row in rows]


def of_point(point: Point, symbols: Iterable[Term]) -> Values:
    return {**point.sizes, **{symbol.data: shown(point.known[symbol], symbol) for symbol in symbols}}


def to_example(problem: Constraints, values: Mapping[str, Value]) -> Assignment:
    """Read values for the symbols of a problem. A size that is not given is taken from a matrix that has it."""
    matrices = {symbol: _matrix(symbol, values) for symbol in problem.symbols}
    sizes = {name: int(values[name]) for name in problem.size_names if isinstance(values.get(name), int)}
    lengths = [pair for s, m in matrices.items() for pair in zip(s.shape, (m.nrows(), m.ncols()), strict=True)]
    for size, length in lengths * 2:
        if len(missing := [name for name in size.names if name not in sizes]) == 1:
            fitting = range(1, length + abs(size.value({**sizes, missing[0]: 0})) + 1)
            sizes[missing[0]] = next((k for k in fitting if size.value({**sizes, missing[0]: k}) == length), 0)
    if missing := [name for name in problem.size_names if name not in sizes]:
        raise InputError(f"the size {missing[0]} has no value")
    for symbol, matrix in matrices.items():
        if [size.value(sizes) for size in symbol.shape] != [matrix.nrows(), matrix.ncols()]:
            raise InputError(f"{symbol.data} is {symbol.shape}, but its value is {matrix.nrows()}×{matrix.ncols()}")
    return Assignment(sizes, dict(matrices))


def chosen_indices(point: Point, terms: Sequence[Term], values: Mapping[str, Value]) -> dict[Term, fmpq_mat]:
    """Unit vectors for the free indices, whose values count from 1."""
    units = {}
    for unit in symbols_in(terms, Op.UNIT):
        length, place = point.shape(unit)[0], values.get(unit.data)
        if place not in range(1, length + 1):
            raise InputError(f"the index {unit.data} needs a value from 1 to {length}")
        units[unit] = fmpq_mat(length, 1, [int(k + 1 == place) for k in range(length)])
    return units


def _matrix(symbol: Term, values: Mapping[str, Value]) -> fmpq_mat:
    if symbol.data not in values:
        raise InputError(f"{symbol.data} has no value")
    given = values[symbol.data]
    rows = [
        row if isinstance(row, list | tuple) else [row]
        for row in (given if isinstance(given, list | tuple) else [given])
    ]
    if any(isinstance(entry, str) for row in rows for entry in row):
        raise Declined(f"the value of {symbol.data} is not exact")
    try:
        matrix = fmpq_mat([[fmpq(*map(int, Fraction(entry).as_integer_ratio())) for entry in row] for row in rows])
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"the value of {symbol.data} is not a number, a list of numbers or a list of rows") from None
    return matrix.transpose() if symbol.shape.rows == ONE and matrix.ncols() == 1 else matrix
