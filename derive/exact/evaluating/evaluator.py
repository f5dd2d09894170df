"""The value of each kind of node. An operator in the table brings its own."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from math import prod

from flint import arb, arb_mat, fmpq, fmpq_mat

from derive import operators as ops
from derive.arithmetic import elementary
from derive.arithmetic import matrices as ar
from derive.arithmetic.limits import Declined, Undefined
from derive.arithmetic.linear import basis_matrix, identity
from derive.arithmetic.matrices import Dual, Matrix
from derive.exact.evaluating import moments, optima
from derive.exact.evaluating.inspection import factors, plain
from derive.exact.evaluating.point import Point
from derive.operators.conditions import restriction
from derive.terms import AnyOp, Op, Term, build
from derive.terms.places import is_place


class Evaluator(Point):
    __slots__ = ()

    def operate(self, term: Term) -> Matrix:
        if special := _OF_TERM.get(term.op):
            return special(self, term)
        operation = term.op.exact if isinstance(term.op, ops.Operator) else _OF_ARGUMENTS[term.op]
        return operation(*map(self.value, term.args))

    def parts(self, term: Term) -> list[Matrix]:
        if term.op is Op.OPTIMUM:
            return optima.value(self, term)
        return [self.value(part) for part in build.parts(term)]


def _unset(_: Point, term: Term) -> Matrix:
    raise Declined(f"{term.data} has no value")


def _unit(point: Point, term: Term) -> Matrix:
    if not is_place(term):
        return _unset(point, term)
    length, place = point.shape(term)[0], term.data.value(point.sizes)
    if not 1 <= place <= length:
        raise Undefined("an entry lies outside its array")
    return basis_matrix(length, 1, place - 1)


def _restricted(point: Point, term: Term) -> Matrix:
    factor = point.value(term.args[1])
    is_off = type(factor) is fmpq_mat and not factor
    return fmpq_mat(*point.shape(term)) if is_off else ar.scale(factor, point.value(term.args[0]))


def _not_a_matrix(_: Point, term: Term) -> Matrix:
    raise Declined(f"a {term.op.name.lower()} is not a matrix")


def _multiply(point: Point, factors: Iterable[Matrix], is_long: bool) -> Matrix:
    return reduce((lambda a, b: point.measured(ar.multiply(a, b))) if is_long else ar.multiply, factors)


def _product(point: Point, term: Term) -> Matrix:
    scalars, matrices = factors(term)
    found = [_multiply(point, map(point.value, group), len(group) > 8) for group in (scalars, matrices) if group]
    return ar.scale(*found) if len(found) == 2 else found[0]


def _power(point: Point, term: Term) -> Matrix:
    base, exponent = term.args[0], point.value(term.args[1])
    is_whole = type(exponent) is fmpq_mat and exponent[0, 0].q == 1
    if base.op in (ops.norm, ops.spectral_norm) and is_whole:
        # A squared norm is rational, and has a derivative at zero.
        return elementary.power(elementary.squared_norm(point.value(base.args[0]), ops.NORMS[base.op]), exponent / 2)
    value = point.value(base)
    if base.op is Op.SYMBOL and type(value) is arb_mat and is_whole and exponent[0, 0].p % 2 == 0:
        square = point.known.get(plain(ops.power(base, 2)))  # rational, if the symbol was set to a square root
        if square is not None:
            return elementary.power(square, exponent / 2)
    if not (is_whole or base.is_scalar):
        point.budget.spend(20 * point.shape(base)[0] ** 2)
    return elementary.power(value, exponent)


def _over_index(point: Point, term: Term) -> Iterator[Matrix]:
    return (inner.value(term.args[0]) for inner in point.each_index(term.args[1:]))


def _derivative(point: Point, term: Term) -> Matrix:
    """One evaluation over dual numbers for each entry of the variable."""
    function, variable, at = term.args
    point.model.check_binding(term)
    (rows, cols), where, depth = point.shape(variable), point.value(at), point.depth + 1
    point.budget.spend(rows * cols * (4 + rows * cols // 100))
    slopes = []
    for place in range(rows * cols):
        inner = point.inside({variable: Dual(where, basis_matrix(rows, cols, place), depth)})
        inner.depth = depth
        slopes.append(ar.slope_at(depth, inner.value(function)))
    if term.data:  # each slope goes to the column at which the operator lists its entry
        places = (ar.transpose(term.data.exact(basis_matrix(rows, cols, place))) for place in range(rows * cols))
        return ar.total(map(ar.multiply, slopes, places))
    return ar.blocks([slopes[k : k + cols] for k in range(0, len(slopes), cols)] if function.is_scalar else [slopes])


def _optimum(point: Point, term: Term) -> Matrix:
    only, *others = optima.value(point, term)
    return _not_a_matrix(point, term.args[1]) if others else only


def _row(point: Point, term: Term) -> Matrix:
    """As a column. Looking it up keeps a sum over the rows from costing their square."""
    array, unit = term.args
    if (place := point.place_of(unit)) is None:
        return ar.multiply(ar.transpose(point.value(array)), point.value(unit))
    return ar.row(point.value(array), place)


_OF_ARGUMENTS: dict[AnyOp, Callable[..., Matrix]] = {
    Op.PI: lambda: ar.scalar(arb.pi()),
    Op.ADD: lambda *values: ar.total(values),
    Op.NEG: ar.negate,
    Op.DIV: lambda numerator, denominator: ar.scale(ar.inverse(denominator), numerator),
    Op.TRANSPOSE: ar.transpose,
}
_OF_TERM: dict[AnyOp, Callable[[Point, Term], Matrix]] = {
    Op.NUMBER: lambda _, term: ar.scalar(fmpq(term.data.numerator, term.data.denominator)),
    Op.SYMBOL: _unset,
    Op.UNIT: _unit,
    restriction: _restricted,
    Op.SIZE: lambda point, term: ar.scalar(term.data.value(point.sizes)),
    Op.IDENTITY: lambda point, term: identity(point.shape(term)[0]),
    Op.ZERO: lambda point, term: fmpq_mat(*point.shape(term)),
    Op.ONES: lambda point, term: fmpq_mat(*point.shape(term), [1] * prod(point.shape(term))),
    Op.NAMED: lambda point, term: point.value(term.args[0]),
    Op.ENTRY: _row,
    Op.ROW: _row,
    Op.MUL: _product,
    ops.power: _power,
    Op.BLOCK: lambda point, term: ar.blocks([list(map(point.value, row)) for row in build.block_rows(term)]),
    Op.SUM: lambda point, term: ar.total(_over_index(point, term)),
    Op.PRODUCT: lambda point, term: _multiply(point, _over_index(point, term), is_long=True),
    Op.DERIVATIVE: _derivative,
    Op.OPTIMUM: _optimum,
    Op.EXPECTATION: lambda point, term: moments.expectation(point, *term.args),
    Op.COVARIANCE: lambda point, term: moments.covariance(point, *term.args),
    Op.DEPENDENCE: moments.dependence,
    Op.INTEGRAL: moments.integral,
    Op.GIVEN: _not_a_matrix,
    Op.CONSTRAINT: _not_a_matrix,
    Op.TUPLE: _not_a_matrix,
    Op.NORMAL: _not_a_matrix,
}
