"""The letters of one problem, and functions of polynomials.

Each function is total, and agrees with the written one wherever that exists: an inverse is the pseudoinverse (so 1/0
is 0), log x is log |x|, and the root of what is not semidefinite is 0. So the identities used here need no condition,
and nothing here cancels: that A⁻¹A = I is a rule, with a premise.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from derive.kernel.polynomial import Atom, Letter, Monomial, Polynomial, Rational, cycle, total
from derive.terms import ONE, SCALAR, Op, Shape, Size, Statement, Term

FUNCTIONS = frozenset({Op.PINV, Op.POWER, Op.DIAG, Op.DET, Op.NORM, Op.LOG, Op.EXP, Op.ABS, Op.SIGN, Op.LARGER})
_ABOVE_TRACES = 1 << 20


class OutOfBudget(Exception):
    """The work allowed for a problem is used up."""


class Algebra:
    def __init__(self, symmetric: Mapping[Term, Statement], budget: int) -> None:
        self.symmetric = symmetric  # symbols read as their own transposes, and the hypotheses that say so
        self.budget = budget  # products of monomials still allowed
        self.sums: dict[tuple[Polynomial, Letter], None] = {}  # each body and index, as hints for the search
        self._letters: dict[Any, Polynomial] = {}

    def spend(self, work: int) -> None:
        self.budget -= work
        if self.budget < 0:
            raise OutOfBudget

    def product(self, result: Polynomial, *factors: Polynomial) -> Polynomial:
        for factor in factors:
            degree = max((m.length + len(m.atoms) for p in (result, factor) for m in p.terms), default=0)
            self.spend(len(result) * len(factor) * (1 + degree // 16))
            result *= factor
            if result.is_too_long:
                raise OutOfBudget
        return result

    def letter(
        self, op: Op, shape: Shape, data: Any = None, args: tuple[Polynomial, ...] = (), symmetric: bool = False
    ) -> Polynomial:
        """The one letter with this description. A sum's `data` is the index that it binds."""
        key = (op, shape, data, args)
        if key not in self._letters:
            first, second = Letter(2 * len(self._letters)), Letter(2 * len(self._letters) + 1)
            indices = frozenset([first] if op is Op.UNIT else []).union(*(arg.indices for arg in args))
            weight = 1 + sum(1 + sum(x.weight for x in m.letters()) for arg in args for m in arg.terms)
            for letter, other, its_shape in ((first, second, shape), (second, first, shape.T)):
                letter.op, letter.shape, letter.data, letter.args = op, its_shape, data, args
                letter.T = letter if symmetric or shape.is_scalar else other
                letter.is_transpose, letter.weight = letter is second, weight
                letter.is_row, letter.is_column = its_shape.rows == ONE, its_shape.cols == ONE
                letter.indices = indices - {data} if op is Op.SUM else indices
            self._letters[key] = value_of(first)
        return self._letters[key]

    def size(self, size: Size) -> Polynomial:
        named = (self.letter(Op.SIZE, SCALAR, name) * k for name, k in size.multiples)
        return total(SCALAR, (Polynomial.scalar(size.constant), *named))

    def ones(self, length: Size) -> Polynomial:
        return Polynomial.scalar() if length == ONE else self.letter(Op.ONES, Shape(length, ONE))

    def unit(self, name: str, length: Size) -> Polynomial:
        return Polynomial.scalar() if length == ONE else self.letter(Op.UNIT, Shape(length, ONE), name)

    def embedding(self, sizes: list[Size], position: int) -> Polynomial:
        """The columns of the identity that belong to one block. Several blocks are the first and the rest."""
        if len(sizes) == 1:
            return Polynomial.identity(sizes[0])
        self.spend(len(sizes))
        halves = sizes[0], sum(sizes[1:], Size())
        half = min(position, 1)
        letter = self.letter(Op.BLOCK, Shape(halves[0] + halves[1], halves[half]), (*halves, half))
        return letter * self.embedding(sizes[1:], position - 1) if half else letter

    def trace(self, value: Polynomial) -> Polynomial:
        if not value.shape.is_square:
            raise ValueError(f"no trace of {value.shape}")
        if value.is_scalar:
            return value
        words = Polynomial(SCALAR, [(Monomial.of((), (*m.atoms, cycle(m.word))), c) for m, c in value if m.word])
        identities = Polynomial(SCALAR, [(m, c) for m, c in value if not m.word])
        return words + identities * self.size(value.shape.rows) if identities else words

    def apply(self, op: Op, *args: Polynomial, data: Any = None) -> Polynomial:
        """The value of one of the `FUNCTIONS`."""
        value, constant = args[0], args[0].constant
        match op:
            case Op.PINV:
                return self.pinv(value)
            case Op.POWER:
                return self.power(*args)
            case Op.DIAG if value.is_scalar:
                return value
            case Op.DIAG:
                shape = Shape(value.shape.rows, value.shape.rows)
                return total(shape, (Polynomial.scalar(c, m.atoms) * self._diag(m) for m, c in value))
            case Op.DET if value.is_scalar:
                return value
            case Op.DET if constant in (0, 1):
                return Polynomial.scalar(constant or 0)
            case Op.DET:
                args = (min(value, value.T, key=lambda p: p.key),)
            case Op.NORM if value.is_scalar:
                return self.apply(Op.ABS, value)
            case Op.NORM if not value:
                return Polynomial.scalar(0)
            case Op.NORM if data == "2":
                return self.power(self.squared_norm(value), Polynomial.scalar(Fraction(1, 2)))
            case Op.ABS if constant is not None:
                return Polynomial.scalar(max(constant, -constant))
            case Op.SIGN if constant is not None:
                return Polynomial.scalar((constant > 0) - (constant < 0))
            case Op.LOG if constant == 1:
                return Polynomial.scalar(0)
            case Op.LOG if (letter := sole_letter(value)) is not None and letter.op is Op.ABS:
                return self.apply(Op.LOG, *letter.args)
            case Op.EXP if constant == 0:
                return Polynomial.scalar(1)
        return self.letter(op, SCALAR, data, args)

    def squared_norm(self, value: Polynomial) -> Polynomial:
        return self.trace(self.product(value.T, value))

    def pinv(self, value: Polynomial) -> Polynomial:
        """(sA)⁺ = s⁺A⁺ for a scalar s, (Aᵀ)⁺ = (A⁺)ᵀ and (A⁺)⁺ = A."""
        if not value:
            return value.T
        scalar, rest = value.split()
        if rest.constant == 1 and value.is_scalar:
            ((monomial, coefficient),) = value
            reciprocals = (self._pinv_letter(Polynomial.scalar(1, [atom])) for atom in monomial.atoms)
            return self.product(Polynomial.scalar(Fraction(1, coefficient)), *reciprocals)
        if rest.constant == 1:
            return self.pinv(scalar) * rest
        other_scalar, other = value.T.split()
        if other.key < rest.key:
            return self.pinv(other_scalar) * self._pinv_letter(other).T
        return self.pinv(scalar) * self._pinv_letter(rest)

    def _pinv_letter(self, value: Polynomial) -> Polynomial:
        if (letter := sole_letter(value)) is not None and letter.op is Op.PINV:
            return letter.args[0].T if letter.is_transpose else letter.args[0]
        return self.letter(Op.PINV, value.shape.T, None, (value,), symmetric=value == value.T)

    def power(self, base: Polynomial, exponent: Polynomial) -> Polynomial:
        """A rational power is a whole power of a root."""
        constant: Rational | None = exponent.constant
        if base.constant == 1:
            return base
        if constant is None:
            return self.letter(Op.POWER, base.shape, None, (base, exponent))
        if constant.denominator > 1 and base:
            root = Polynomial.scalar(Fraction(1, constant.denominator))
            base = self.letter(Op.POWER, base.shape, None, (base, root), symmetric=True)
        self.spend(abs(constant.numerator))
        factors = [self.pinv(base) if constant < 0 else base] * abs(constant.numerator)
        return self.product(Polynomial.identity(base.shape.rows), *factors)

    def _diag(self, column: Monomial) -> Polynomial:
        vector = Polynomial.spelled(column.word)
        order = vector.shape.rows
        if column.word[0].op is Op.ONES and column.length == 1:
            return Polynomial.identity(order)
        return self.letter(Op.DIAG, Shape(order, order), None, (vector,), symmetric=True)


def value_of(letter: Letter) -> Polynomial:
    if not letter.shape.is_scalar:
        return Polynomial.spelled((letter,))
    # A function ranks above what it is a function of, so that search rewrites it away.
    rank = _ABOVE_TRACES + letter.weight if letter.args and letter.op is not Op.PINV else 0
    return Polynomial.scalar(1, [Atom(rank, (letter,))])


def sole_letter(value: Polynomial) -> Letter | None:
    letters = list(value.lead.letters()) if len(value) == 1 else []
    return letters[0] if len(letters) == 1 and value_of(letters[0]) == value else None
