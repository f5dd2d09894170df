"""Noncommutative polynomials in shaped letters. Equal polynomials have equal values, at all sizes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from derive.terms import SCALAR, Shape, ShapeError, Size

Rational = int | Fraction
_MOST_BITS = 12_000


class Letter(int):
    """A symbol, or a function of polynomials. The number only tells the letters of one `Algebra` apart."""

    op: Any  # an Op, or a record of the table
    args: tuple[Polynomial, ...]
    data: Any
    shape: Shape
    T: Letter  # itself, if it is a scalar or symmetric
    is_transpose: bool
    is_row: bool
    is_column: bool
    indices: frozenset[Letter]  # the unit vectors that its value depends on
    weight: int  # how many letters it takes to write
    rank: int  # what it adds to the rank of a trace


Word = tuple[Letter, ...]


class Atom(NamedTuple):
    """A scalar: one scalar letter, or the trace of a word. `rank` only orders atoms."""

    rank: int
    word: Word


class Monomial(NamedTuple):
    """Atoms, largest first, times a word. The empty word is the identity. No run within the word is 1×1."""

    length: int
    word: Word
    atoms: tuple[Atom, ...]

    @staticmethod
    def of(word: Word = (), atoms: Iterable[Atom] = ()) -> Monomial:
        return Monomial(len(word), word, tuple(sorted(atoms, reverse=True)))

    def letters(self) -> Iterator[Letter]:
        yield from self.word
        for atom in self.atoms:
            yield from atom.word

    def times(self, other: Monomial) -> Monomial:
        left, right, atoms = self.word, other.word, self.atoms + other.atoms
        if right and (row := first_row(left)) is not None:
            for column, letter in enumerate(right, 1):
                if letter.is_column:
                    return Monomial.of(left[:row] + right[column:], (*atoms, cycle(left[row:] + right[:column])))
        return Monomial.of(left + right, atoms)


_ONE = {Monomial.of(): 1}


def flip(word: Word) -> Word:
    return tuple([letter.T for letter in reversed(word)])


def first_row(word: Word) -> int | None:
    for position, letter in enumerate(word):
        if letter.is_row:
            return position
    return None


def cycle(word: Word) -> Atom:
    """The trace of a word, spelled the least way among its rotations and their transposes. uᵀAv starts at a row."""
    rank = sum([letter.rank for letter in word])
    if (row := first_row(word)) is not None:
        word = word[row:] + word[:row]
        return Atom(rank, min(word, flip(word)))
    return Atom(rank, min(w[k:] + w[:k] for w in (word, flip(word)) for k in range(len(word))))


class Polynomial:
    """A sum of monomials of one shape, with rational coefficients. Never changed once made."""

    def __init__(self, shape: Shape, terms: Iterable[tuple[Monomial, Rational]] = ()) -> None:
        total: dict[Monomial, Rational] = {}
        for monomial, coefficient in terms:
            if exact := total.get(monomial, 0) + coefficient:
                total[monomial] = exact.numerator if exact.denominator == 1 else exact  # ints are many times quicker
            else:
                total.pop(monomial, None)
        self.shape, self.is_scalar, self.terms = shape, shape == SCALAR, total

    @staticmethod
    def identity(order: Size) -> Polynomial:
        return Polynomial(Shape(order, order), [(Monomial.of(), 1)])

    @staticmethod
    def scalar(coefficient: Rational = 1, atoms: Iterable[Atom] = ()) -> Polynomial:
        return Polynomial(SCALAR, [(Monomial.of((), atoms), coefficient)])

    @staticmethod
    def spelled(word: Word, order: Size = SCALAR.rows) -> Polynomial:
        """The product of a word's letters, or the identity of that order if there are none."""
        if not word:
            return Polynomial.identity(order)
        shape = Shape(word[0].shape.rows, word[-1].shape.cols)
        if shape.is_scalar:
            return Polynomial.scalar(1, [cycle(word)])
        return Polynomial(shape, [(Monomial.of(word), 1)])

    @cached_property
    def key(self) -> list[tuple[Monomial, Rational]]:
        """Orders polynomials, so that one of several equivalent forms can be chosen."""
        return sorted(self.terms.items(), reverse=True)

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.terms))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms and self.shape == other.shape

    def __len__(self) -> int:
        return len(self.terms)

    def __iter__(self) -> Iterator[tuple[Monomial, Rational]]:
        return iter(self.terms.items())

    def __add__(self, other: Polynomial) -> Polynomial:
        return total(self.shape, (self, other))

    def __neg__(self) -> Polynomial:
        return self * -1

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + -other

    def __mul__(self, other: Polynomial | Rational) -> Polynomial:
        if not isinstance(other, Polynomial):
            return self if other == 1 else Polynomial(self.shape, [(m, c * other) for m, c in self])
        if self.is_scalar and self.terms == _ONE:
            return other
        if other.is_scalar and other.terms == _ONE:
            return self
        if self.is_scalar or other.is_scalar:
            shape = other.shape if self.is_scalar else self.shape
        elif self.shape.cols == other.shape.rows:
            shape = Shape(self.shape.rows, other.shape.cols)
        else:
            raise ShapeError(f"cannot multiply {self.shape} by {other.shape}")
        return Polynomial(shape, [(m.times(n), c * d) for m, c in self for n, d in other])

    @cached_property
    def T(self) -> Polynomial:
        return Polynomial(self.shape.T, [(m._replace(word=flip(m.word)), c) for m, c in self])

    @property
    def lead(self) -> Monomial:
        return max(self.terms)

    @property
    def is_too_long(self) -> bool:
        """Whether a coefficient has more digits than a budget that counts products can answer for."""
        return any(max(c.numerator.bit_length(), c.denominator.bit_length()) > _MOST_BITS for c in self.terms.values())

    @property
    def constant(self) -> Rational | None:
        """c, if this is the number c or c times the identity."""
        return None if any(m.word or m.atoms for m in self.terms) else sum(self.terms.values())

    @cached_property
    def letters(self) -> tuple[Letter, ...]:
        """The letters that occur, without transposes, oldest first."""
        return tuple(sorted({min(letter, letter.T) for m in self.terms for letter in m.letters()}))

    @cached_property
    def indices(self) -> frozenset[Letter]:
        return frozenset().union(*(letter.indices for letter in self.letters))

    def split(self) -> tuple[Polynomial, Polynomial]:
        """A scalar and the rest, whose product is this. The scalar takes all that the monomials plainly share."""
        words = {m.word for m in self.terms}
        if len(words) == 1 and (not self.is_scalar or len(self) == 1):
            scalar = Polynomial(SCALAR, [(Monomial.of((), m.atoms), c) for m, c in self])
            return scalar, Polynomial.spelled(words.pop(), self.shape.rows)
        shared = list(self.lead.atoms)
        for monomial in self.terms:
            shared = without(shared, without(shared, monomial.atoms))
        size = abs(Fraction(self.terms[self.lead]))
        rest = [(Monomial.of(m.word, without(m.atoms, shared)), c / size) for m, c in self]
        return Polynomial.scalar(size, shared), Polynomial(self.shape, rest)

    def split_with_sign(self) -> tuple[Polynomial, Polynomial]:
        """The scalar takes the sign too, so that the rest leads with a positive coefficient."""
        scalar, rest = self.split()
        return (-scalar, -rest) if rest.terms[rest.lead] < 0 else (scalar, rest)


def without(atoms: Iterable[Atom], others: Iterable[Atom]) -> list[Atom]:
    """The difference of two multisets."""
    left = list(atoms)
    for atom in others:
        if atom in left:
            left.remove(atom)
    return left


def total(shape: Shape, parts: Iterable[Polynomial]) -> Polynomial:
    terms: list[tuple[Monomial, Rational]] = []
    for part in parts:
        if part.shape != shape:
            raise ShapeError(f"cannot add {shape} and {part.shape}")
        terms += part
    return Polynomial(shape, terms)
