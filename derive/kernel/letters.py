"""The letters of one problem, and the count of the work that is done with them."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

from derive import operators as ops
from derive.kernel.polynomial import Atom, Letter, Monomial, Polynomial, Word, cycle, total
from derive.terms import ONE, SCALAR, AnyOp, Op, Shape, Size, Statement, Term

_ABOVE_TRACES = 1 << 20


class OutOfBudget(Exception):
    """The work allowed for a problem is used up."""


class Letters:
    def __init__(self, symmetric: Mapping[Term, Statement], budget: int) -> None:
        self.symmetric = symmetric  # symbols read as their own transposes, and the hypotheses that say so
        self.budget = budget  # products of monomials still allowed
        self.sums: dict[tuple[Polynomial, Letter], None] = {}  # each body and index, as hints for the search
        self._letters: dict[Any, Polynomial] = {}

    @property
    def made(self) -> list[Letter]:
        return [letter for value in self._letters.values() for letter in value.letters]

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
        self, op: AnyOp, shape: Shape, data: Any = None, args: tuple[Polynomial, ...] = (), symmetric: bool = False
    ) -> Polynomial:
        """The one letter with this description. A sum's `data` is the index that it binds."""
        key = (op, shape, data, args)
        if key not in self._letters:
            first, second = Letter(2 * len(self._letters)), Letter(2 * len(self._letters) + 1)
            indices = frozenset([first] if op is Op.UNIT else []).union(*(arg.indices for arg in args))
            weight = 1 + sum(1 + sum(x.weight for x in m.letters()) for arg in args for m in arg.terms)
            # A trace of A ⊗ B ranks above those of its parts, so that search rewrites it away.
            rank = 2 * weight if isinstance(op, ops.Operator) and op.linear_in and op is not ops.diag else 1
            for letter, other, its_shape in ((first, second, shape), (second, first, shape.T)):
                letter.op, letter.shape, letter.data, letter.args = op, its_shape, data, args
                letter.T = letter if symmetric or shape.is_scalar else other
                letter.is_transpose, letter.weight, letter.rank = letter is second, weight, rank
                letter.is_row, letter.is_column = its_shape.rows == ONE, its_shape.cols == ONE
                letter.indices = indices - {data} if op is Op.SUM else indices
            self._letters[key] = value_of(first)
        return self._letters[key]

    def size(self, size: Size) -> Polynomial:
        named = ((k, [self.letter(Op.SIZE, SCALAR, name) for name in factors]) for factors, k in size.parts)
        return total(SCALAR, (prod(letters, start=Polynomial.scalar(k)) for k, letters in named))

    def ones(self, length: Size) -> Polynomial:
        return Polynomial.scalar() if length == ONE else self.letter(Op.ONES, Shape(length, ONE))

    def unit(self, name: str | Size, length: Size) -> Polynomial:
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

    def diag(self, vector: Polynomial) -> Polynomial:
        """diag(1) = I, and diag(e) = eeᵀ for a unit vector e."""

        def of_word(word: Word) -> Polynomial:
            column = Polynomial.spelled(word)
            if not word[1:] and word[0].op in (Op.ONES, Op.UNIT):
                return column * column.T if word[0].op is Op.UNIT else Polynomial.identity(shape.rows)
            return self.letter(ops.diag, shape, None, (column,), symmetric=True)

        shape = Shape(vector.shape.rows, vector.shape.rows)
        return (
            vector
            if vector.is_scalar
            else total(shape, (Polynomial.scalar(c, m.atoms) * of_word(m.word) for m, c in vector))
        )

    def applied(self, operator: ops.Operator, shape: Shape, args: tuple[Polynomial, ...]) -> Polynomial:
        """The letter for an operator at these arguments. Where f(A)ᵀ = f(Aᵀ), the two share one letter."""
        if not operator.transposes_inside:
            return self.letter(operator, shape, None, args)
        turned = tuple(arg.T for arg in args)
        if [arg.key for arg in turned] < [arg.key for arg in args]:
            return self.letter(operator, shape.T, None, turned).T
        return self.letter(operator, shape, None, args, symmetric=args == turned)

    def partial(self, name: str, by: Sequence[int], args: Sequence[Polynomial]) -> Polynomial:
        """An entry of an undefined function, or a partial derivative of one, whose order does not matter.

        After the point, `args` has two vectors that pick the entry, and two for each argument in `by`.
        """
        start = len(args) - 2 * len(by)
        slopes = sorted(
            zip(by, args[start::2], args[start + 1 :: 2], strict=True), key=lambda s: (s[0], s[1].key, s[2].key)
        )
        ordered = (*args[:start], *(unit for _, *units in slopes for unit in units))
        return self.letter(Op.APPLIED, SCALAR, (name, tuple(sorted(by))), ordered)


def value_of(letter: Letter) -> Polynomial:
    if not letter.shape.is_scalar:
        return Polynomial.spelled((letter,))
    # A function ranks above what it is a function of, so that search rewrites it away.
    rank = _ABOVE_TRACES + letter.weight if letter.args and letter.op is not ops.pinv else 0
    return Polynomial.scalar(1, [Atom(rank, (letter,))])


def sole_letter(value: Polynomial) -> Letter | None:
    letters = list(value.lead.letters()) if len(value) == 1 else []
    return letters[0] if len(letters) == 1 and value_of(letters[0]) == value else None
