"""Values of sizes and symbols, with what has been computed from them and what that cost."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from math import prod

from derive import operators as ops
from derive.arithmetic import matrices as ar
from derive.arithmetic.limits import MOST_BITS, MOST_ENTRIES, Budget, Declined, Undefined
from derive.arithmetic.linear import basis_matrix
from derive.arithmetic.matrices import Matrix
from derive.arithmetic.order import Truth, compare
from derive.exact.evaluating.inspection import free, growth, indices, is_laborious, plain
from derive.exact.evaluating.model import Model
from derive.terms import Op, Statement, Term
from derive.terms.chance import MOMENTS, conditions_of

SMALL = 12  # Up to this size all operations cost about the same.
_SHORT_BITS = 1000


class Point(ABC):
    """Values of sizes and symbols, and of every term computed from them so far.

    A sum, a derivative, a moment or an optimum evaluates its body at an inner point, which sets the bound symbols
    and leaves whatever does not depend on them to the outer one.
    """

    __slots__ = ("bound", "budget", "depth", "is_large", "is_noise", "known", "model", "outer", "places", "sizes")

    def __init__(
        self, sizes: Mapping[str, int], model: Model, budget: Budget, known: dict[Term, Matrix], is_large: bool
    ) -> None:
        self.sizes, self.model, self.budget, self.known, self.is_large = sizes, model, budget, known, is_large
        self.outer: Point | None = None
        self.bound: frozenset[Term] = frozenset()
        self.places: dict[Term, int] = {}  # where the 1 stands in each index that it binds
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
        return type(self)(self.sizes, self.model, self.budget, known, self.is_large)

    def inside(self, values: dict[Term, Matrix]) -> Point:
        inner = type(self)(self.sizes, self.model, self.budget, values, self.is_large)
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
            places = dict(zip(lengths, choice, strict=True))
            inner = self.inside({unit: basis_matrix(lengths[unit], 1, k) for unit, k in places.items()})
            inner.places = places
            yield inner

    def place_of(self, unit: Term) -> int | None:
        return self.places.get(unit) if unit in self.bound or self.outer is None else self.outer.place_of(unit)

    def shape(self, term: Term) -> tuple[int, int]:
        rows, cols = term.shape.rows.value(self.sizes), term.shape.cols.value(self.sizes)
        if min(rows, cols) < 0:
            raise Undefined("a size is negative")
        if rows * cols > MOST_ENTRIES:
            raise Declined(f"a matrix has more than {MOST_ENTRIES:,} entries")
        return rows, cols

    def value(self, term: Term) -> Matrix:
        found = self.known.get(term)
        if found is None:
            is_constant = self.is_noise and term.op in MOMENTS and not conditions_of(term.args[0])
            if self.outer is not None and (is_constant or self.bound.isdisjoint(free(term))):
                found = self.outer.value(term)
            else:
                found = self._compute(term)
            self.known[term] = found
        return found

    def _compute(self, term: Term) -> Matrix:
        # Each derivative doubles the parts of a number. Past two, products of parts take over.
        doublings = max(self.depth, 2 * self.depth - 2)
        self.budget.spend((self._price(term) if self.is_large else 1 + len(term.args)) << doublings)
        found = self.operate(term)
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

    @abstractmethod
    def operate(self, term: Term) -> Matrix:
        """The value of the node, from those of its arguments."""

    @abstractmethod
    def parts(self, term: Term) -> list[Matrix]:
        """The value of each of several unknowns; for any other term, its one value."""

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
