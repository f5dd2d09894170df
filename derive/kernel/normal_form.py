"""Terms become polynomials, and statements become facts about polynomials."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from derive import operators as ops
from derive.kernel.algebra import Algebra
from derive.kernel.entries import picked
from derive.kernel.functions import applied
from derive.kernel.letters import sole_letter
from derive.kernel.polynomial import Polynomial, total
from derive.kernel.renaming import bound_name
from derive.kernel.sums import summed
from derive.terms import ONE, Op, Relation, Shape, ShapeError, Size, Statement, Term, build
from derive.terms.binding import free_symbols
from derive.terms.entrywise import typical_entry
from derive.terms.existence import constant_value
from derive.terms.term import Tag


class FactKind(Tag):
    ZERO = "is zero"
    SEMIDEFINITE = "is symmetric and positive semidefinite"
    DEFINITE = "is symmetric and positive definite"
    INJECTIVE = "has independent columns"


class Fact(NamedTuple):
    kind: FactKind
    value: Polynomial

    @property
    def is_evident(self) -> bool:
        """Whether it holds of a plain number, or of a number times the identity."""
        if (number := self.value.constant) is None or self.kind is FactKind.ZERO:
            return self.kind is FactKind.ZERO and not self.value
        holds = {FactKind.SEMIDEFINITE: number >= 0, FactKind.DEFINITE: number > 0, FactKind.INJECTIVE: number != 0}
        return self.value.shape.is_square and holds[self.kind]


class NoNormalForm(Exception):
    """The statement is not about the value of one matrix."""


class Normaliser:
    """Reads terms, with some of their symbols, indices and sizes standing for others."""

    def __init__(
        self, algebra: Algebra, values: Mapping[Term, Polynomial] | None = None, sizes: Mapping[str, Size] | None = None
    ) -> None:
        self.algebra, self.values, self.sizes = algebra, values or {}, sizes or {}
        self.known = dict(self.values)
        for symbol, value in self.values.items():
            if self.shape(symbol) != value.shape or (symbol.op is Op.UNIT and not _is_unit(value)):
                raise ShapeError(f"{symbol.data} cannot stand for this value")

    def __call__(self, term: Term) -> Polynomial:
        if term not in self.known:
            self.known[term] = self._read(term)
        return self.known[term]

    def fact(self, statement: Statement) -> Fact:
        statement = statement.oriented()
        for rank, size in (statement.sides, statement.sides[::-1]):
            if statement.relation is Relation.EQUAL and rank.op is ops.rank:
                matrix = rank.args[0]
                if size == build.size(matrix.shape.cols):
                    return Fact(FactKind.INJECTIVE, self(matrix))
                if size == build.size(matrix.shape.rows):
                    return Fact(FactKind.INJECTIVE, self(matrix).T)
        difference = self(statement.left) - self(statement.right)
        match statement.relation:
            case Relation.EQUAL:
                return Fact(FactKind.ZERO, difference)
            case Relation.AT_LEAST:
                return Fact(FactKind.SEMIDEFINITE, difference)
            case Relation.GREATER:
                return Fact(FactKind.DEFINITE, difference)
            case Relation.UNEQUAL if difference.shape.cols == ONE:
                return Fact(FactKind.INJECTIVE, difference)
            case Relation.UNEQUAL:
                return Fact(FactKind.DEFINITE, self.algebra.squared_norm(difference))
        raise NoNormalForm

    def shape(self, term: Term) -> Shape:
        return Shape(*(size.replace(self.sizes) for size in term.shape)) if self.sizes else term.shape

    def _read(self, term: Term) -> Polynomial:
        algebra, shape = self.algebra, self.shape(term)
        match term:
            case Term(Op.NUMBER, _, value):
                return Polynomial.scalar(value)
            case Term(Op.SYMBOL | Op.PI, _, name):
                return algebra.letter(term.op, shape, name, symmetric=term in algebra.symmetric)
            case Term(Op.SIZE, _, size):
                return algebra.size(size.replace(self.sizes))
            case Term(Op.IDENTITY):
                return Polynomial.identity(shape.rows)
            case Term(Op.ZERO):
                return Polynomial(shape)
            case Term(Op.ONES):
                return algebra.ones(shape.rows) * algebra.ones(shape.cols).T
            case Term(Op.UNIT, _, name):
                return algebra.unit(name.replace(self.sizes) if isinstance(name, Size) else name, shape.rows)
            case Term(Op.NAMED, [body, *_]):
                return self(body)
            case Term(Op.ADD, parts):
                algebra.spend(sum(len(self(part)) for part in parts) // 8)
                return total(shape, map(self, parts))
            case Term(Op.NEG, [value]):
                return -self(value)
            case Term(Op.MUL, factors):
                return algebra.product(*map(self, build.group_scalars(factors)))
            case Term(Op.DIV, [numerator, denominator]):
                return algebra.product(self(numerator), algebra.pinv(self(denominator)))
            case Term(Op.TRANSPOSE, [value]):
                return self(value).T
            case Term(Op.ENTRY, [vector, index]) if not self(index).is_scalar and (found := typical_entry(vector)):
                return Normaliser(algebra, {**self.values, found[1][0]: self(index)}, self.sizes)(found[0])
            case Term(Op.ENTRY | Op.ROW, [value, index]):
                return picked(algebra, algebra.product(self(value).T, self(index)))
            case Term(ops.power, [Term(ops.norm, [value]), exponent]) if constant_value(exponent) == 2:
                return algebra.squared_norm(self(value))
            case Term(ops.Operator() as operator, args):
                return self.applied(operator, *map(self, args))
            case Term(Op.APPLIED, args, function):
                return applied(algebra, function, shape, list(map(self, args)))
            case Term(Op.BLOCK):
                return self._blocks(term)
            case Term(Op.SUM, [body, index]):
                return self._sum(term, body, index)
            case Term(Op.TUPLE | Op.NORMAL) | Term(Op.OPTIMUM, _, "argmin" | "argmax"):
                raise NoNormalForm
        # Anything else is some value, of which nothing is known.
        return algebra.letter(term.op, shape, term, tuple(map(self, free_symbols(term))))

    def applied(self, operator: ops.Operator, *args: Polynomial) -> Polynomial:
        symbols, meaning = _meaning(operator, tuple(arg.shape for arg in args))
        if meaning is None:
            return self.algebra.apply(operator, *args)
        return Normaliser(self.algebra, dict(zip(symbols, args, strict=True)))(meaning)

    def _blocks(self, term: Term) -> Polynomial:
        rows, embedding = build.block_rows(term), self.algebra.embedding
        heights, widths = [self.shape(row[0]).rows for row in rows], [self.shape(block).cols for block in rows[0]]
        lefts, rights = ([embedding(sizes, k) for k in range(len(sizes))] for sizes in (heights, widths))
        placed = (
            self.algebra.product(lefts[i], self(block), rights[j].T)
            for i, row in enumerate(rows)
            for j, block in enumerate(row)
        )
        return total(self.shape(term), placed)

    def _sum(self, term: Term, body: Term, index: Term) -> Polynomial:
        """The index is renamed by how deep the sums that use it go, so that equal sums come out equal."""
        taken = {letter.data for symbol in free_symbols(term) for letter in self(symbol).indices}
        name = next(name for depth in count(_depth(term)) if (name := bound_name(depth)) not in taken)
        unit = self.algebra.unit(name, self.shape(index).rows)
        inner = Normaliser(self.algebra, {**self.values, index: unit}, self.sizes)(body)
        return inner if unit.is_scalar else summed(self.algebra, inner, unit.letters[0])


@lru_cache(maxsize=1 << 12)
def _meaning(operator: ops.Operator, shapes: tuple[Shape, ...]) -> tuple[list[Term], Term | None]:
    """Symbols for the arguments, and the definition in those. Shapes that the operator does not take are an error."""
    symbols = [build.symbol(f"argument {place}", *shape) for place, shape in enumerate(shapes)]
    return symbols, operator.means(*operator(*symbols).args)


@lru_cache(maxsize=1 << 12)
def _depth(total: Term) -> int:
    body, index = total.args
    return max((1 + _depth(s) for s in body.walk() if s.op is Op.SUM and index in free_symbols(s)), default=0)


def _is_unit(value: Polynomial) -> bool:
    return value.constant == 1 or ((letter := sole_letter(value)) is not None and letter.op is Op.UNIT)


def symmetric_symbols(hypotheses: Iterable[Statement]) -> dict[Term, Statement]:
    """The symbols that a hypothesis plainly makes symmetric: A = Aᵀ, A ⪰ 0 or A ≻ 0."""
    found: dict[Term, Statement] = {}
    for hypothesis in hypotheses:
        for symbol, other in (hypothesis.sides, hypothesis.sides[::-1]):
            is_transpose = hypothesis.relation is Relation.EQUAL and other == build.transpose(symbol)
            is_signed = hypothesis.oriented().relation in (Relation.GREATER, Relation.AT_LEAST) and other.op is Op.ZERO
            if symbol.op is Op.SYMBOL and not symbol.is_scalar and (is_transpose or is_signed):
                found.setdefault(symbol, hypothesis)
    return found
