"""The evaluator: the value of any term where sizes and symbols have values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from itertools import product
from math import prod

from flint import arb, arb_mat, fmpq, fmpq_mat

from derive import operators as ops
from derive.arithmetic import elementary
from derive.arithmetic import matrices as ar
from derive.arithmetic.limits import MOST_BITS, MOST_ENTRIES, Budget, Declined
from derive.arithmetic.linear import basis_matrix, identity
from derive.arithmetic.matrices import Dual, Matrix
from derive.arithmetic.order import Truth, compare
from derive.exact.evaluating import moments, optima
from derive.exact.evaluating.model import Model
from derive.exact.evaluating.structure import MOMENTS, factors, free, growth, indices, is_laborious, plain
from derive.terms import AnyOp, Op, Statement, Term, build

SMALL = 12  # Up to this size all operations cost about the same.
_SHORT_BITS = 1000


class Point:
    """Values of sizes and symbols, and of every term computed from them so far.

    A sum, a derivative, a moment or an optimum evaluates its body at an inner point, which sets the bound symbols
    and leaves whatever does not depend on them to the outer one.
    """

    __slots__ = ("bound", "budget", "depth", "is_large", "is_noise", "known", "model", "outer", "sizes")

    def __init__(
        self, sizes: Mapping[str, int], model: Model, budget: Budget, known: dict[Term, Matrix], is_large: bool
    ) -> None:
        self.sizes, self.model, self.budget, self.known, self.is_large = sizes, model, budget, known, is_large
        self.outer: Point | None = None
        self.bound: frozenset[Term] = frozenset()
        self.depth = 0  # how many derivatives enclose this point
        self.is_noise = False

    def with_symbol(self, symbol: Term, setting: Matrix | Term) -> Point:
        """A copy in which one more symbol has a value, or stands for a term."""
        value = self.value(setting) if isinstance(setting, Term) else setting
        # A symbol that is built from others may be long, and `growth` takes every symbol to be short.
        known = {**self.known, symbol: self.measured(value) if ar.height(value) > _SHORT_BITS else value}
        # Remember what a ball would blur: if s is t^(1/k) then s^k is t, and if s is exp t then log s is t.
        match setting:
            case Term(ops.power, [base, Term(Op.NUMBER, _, exponent)]) if exponent.numerator == 1:
                known[plain(ops.power(symbol, exponent.denominator))] = self.value(base)
            case Term(ops.exp, [argument]):
                known[plain(ops.log(symbol))] = self.value(argument)
        return Point(self.sizes, self.model, self.budget, known, self.is_large)

    def inside(self, values: dict[Term, Matrix]) -> Point:
        inner = Point(self.sizes, self.model, self.budget, values, self.is_large)
        inner.outer, inner.bound, inner.depth = self, frozenset(values), self.depth
        return inner

    def with_noise(self, random: Iterable[Term]) -> Point:
        """An inner point whose random symbols are yet to be set. Moments do not depend on them."""
        inner = self.inside({})
        inner.bound, inner.is_noise = frozenset(random), True
        return inner

    def each_index(self, units: Iterable[Term]) -> Iterator[Point]:
        """A point for every choice of the indices."""
        lengths = {unit: self.shape(unit)[0] for unit in units}
        if not lengths:
            yield self
            return
        self.budget.spend(prod(lengths.values()) * (2 + max(lengths.values()) // 50))
        for choice in product(*map(range, lengths.values())):
            yield self.inside({u: basis_matrix(lengths[u], 1, k) for u, k in zip(lengths, choice, strict=True)})

    def shape(self, term: Term) -> tuple[int, int]:
        rows, cols = term.shape.rows.value(self.sizes), term.shape.cols.value(self.sizes)
        if rows * cols > MOST_ENTRIES:
            raise Declined(f"a matrix has more than {MOST_ENTRIES:,} entries")
        return rows, cols

    def value(self, term: Term) -> Matrix:
        found = self.known.get(term)
        if found is None:
            if self.outer is not None and (self.bound.isdisjoint(free(term)) or (self.is_noise and term.op in MOMENTS)):
                found = self.outer.value(term)
            else:
                found = self._compute(term)
            self.known[term] = found
        return found

    def _compute(self, term: Term) -> Matrix:
        # Each derivative doubles the parts of a number. Past two, products of parts take over.
        doublings = max(self.depth, 2 * self.depth - 2)
        self.budget.spend((self._price(term) if self.is_large else 1 + len(term.args)) << doublings)
        if special := _OF_TERM.get(term.op):
            found = special(self, term)
        else:
            operation = term.op.exact if isinstance(term.op, ops.Operator) else _OF_ARGUMENTS[term.op]
            found = operation(*map(self.value, term.args))
        return self.measured(found) if growth(term) > 100 else found

    def _price(self, term: Term) -> int:
        shapes = [self.shape(part) for part in (term, *term.args)]
        entries, widest = sum(rows * cols for rows, cols in shapes), max(map(min, shapes))
        if is_laborious(term):
            return 2 + entries * (1 + widest**2 // 100) // 2
        return 2 + entries * (1 + widest // 10) // 10

    def measured(self, matrix: Matrix) -> Matrix:
        """Refuse numbers that are too long, and pay for those that are merely long."""
        bits = ar.height(matrix)
        if bits > MOST_BITS:
            raise Declined("its numbers are too long")
        self.budget.spend(ar.primal(matrix).nrows() * ar.primal(matrix).ncols() * (1 + bits // 100) // 4)
        return matrix

    def parts(self, term: Term) -> list[Matrix]:
        """The value of each of several unknowns; for any other term, its one value."""
        if term.op is Op.OPTIMUM:
            return optima.value(self, term)
        return [self.value(part) for part in build.parts(term)]

    def satisfies(self, statement: Statement) -> Truth:
        """Compare the values of the sides, for every choice of the free indices."""
        found = Truth.TRUE
        for point in self.each_index(indices(statement)):
            left, right = point.value(statement.left), point.value(statement.right)
            self.budget.spend(4 + ar.primal(left).nrows() ** 2 * min(self.shape(statement.left)) ** 2 // 2000)
            found = min(found, compare(left, statement.relation, right))
            if found is Truth.FALSE:
                break
        return found


def _unset(_: Point, term: Term) -> Matrix:
    raise Declined(f"{term.data} has no value")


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


def _row(matrix: Matrix, unit: Matrix) -> Matrix:
    return ar.multiply(ar.transpose(matrix), unit)


_OF_ARGUMENTS: dict[AnyOp, Callable[..., Matrix]] = {
    Op.PI: lambda: ar.scalar(arb.pi()),
    Op.ADD: lambda *values: ar.total(values),
    Op.NEG: ar.negate,
    Op.DIV: lambda numerator, denominator: ar.scale(ar.inverse(denominator), numerator),
    Op.TRANSPOSE: ar.transpose,
    Op.ENTRY: _row,
    Op.ROW: _row,
}
_OF_TERM: dict[AnyOp, Callable[[Point, Term], Matrix]] = {
    Op.NUMBER: lambda _, term: ar.scalar(fmpq(term.data.numerator, term.data.denominator)),
    Op.SYMBOL: _unset,
    Op.UNIT: _unset,
    Op.SIZE: lambda point, term: ar.scalar(term.data.value(point.sizes)),
    Op.IDENTITY: lambda point, term: identity(point.shape(term)[0]),
    Op.ZERO: lambda point, term: fmpq_mat(*point.shape(term)),
    Op.ONES: lambda point, term: fmpq_mat(*point.shape(term), [1] * prod(point.shape(term))),
    Op.NAMED: lambda point, term: point.value(term.args[0]),
    Op.MUL: _product,
    ops.power: _power,
    Op.BLOCK: lambda point, term: ar.blocks([list(map(point.value, row)) for row in build.block_rows(term)]),
    Op.SUM: lambda point, term: ar.total(_over_index(point, term)),
    Op.PRODUCT: lambda point, term: _multiply(point, _over_index(point, term), is_long=True),
    Op.DERIVATIVE: _derivative,
    Op.OPTIMUM: _optimum,
    Op.EXPECTATION: lambda point, term: moments.expectation(point, *term.args),
    Op.COVARIANCE: lambda point, term: moments.covariance(point, *term.args),
    Op.CONSTRAINT: _not_a_matrix,
    Op.TUPLE: _not_a_matrix,
    Op.NORMAL: _not_a_matrix,
}
