"""Sums of products of matrices, in the order written, and their way back to terms."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from derive import operators as ops
from derive.terms import Op, Shape, Term, build

Word = tuple[Term, ...]  # matrices to multiply; the empty word is the identity
_FIRST: dict[object, int] = {Op.PI: 0, Op.SIZE: 1, Op.SYMBOL: 2, Op.ADD: 3}


@dataclass(frozen=True)
class Scale:
    """A number times whole powers of scalar terms, its atoms."""

    number: Fraction = Fraction(1)
    powers: tuple[tuple[Term, int], ...] = ()

    @staticmethod
    def of(value: Term | int | Fraction) -> Scale:
        return Scale(powers=((value, 1),)) if isinstance(value, Term) else Scale(Fraction(value))

    def __mul__(self, other: Scale) -> Scale:
        powers = dict(self.powers)
        for atom, k in other.powers:
            powers[atom] = powers.get(atom, 0) + k
        return Scale(self.number * other.number, tuple((atom, k) for atom, k in powers.items() if k))

    def __pow__(self, exponent: int) -> Scale:
        return Scale(self.number**exponent, tuple((atom, k * exponent) for atom, k in self.powers if exponent))

    def __truediv__(self, other: Scale) -> Scale:
        return self * other**-1

    def __neg__(self) -> Scale:
        return Scale(-self.number, self.powers)

    def __abs__(self) -> Scale:
        return Scale(abs(self.number), self.powers)

    def term(self, word: Word = ()) -> Term:
        """The scale times the word. Plain symbols come before compound atoms: 2nλ(1 − α)‖w‖²."""
        if self.number < 0:
            return build.neg((-self).term(word))
        powers = sorted(self.powers, key=lambda power: _FIRST.get(power[0].op, len(_FIRST)))
        above = _factors(self.number.numerator, [(atom, k) for atom, k in powers if k > 0])
        below = _factors(self.number.denominator, [(atom, -k) for atom, k in powers if k < 0])
        if not below:
            return _product([*above, *word])
        after = [factor for factor in above if factor.args and not _is_power_of_symbol(factor)]
        if not word and len(above) == 1 and after and after[0].op is not ops.log:
            return build.div(above[0], _product(below))
        fraction = build.div(_product([factor for factor in above if factor not in after]), _product(below))
        return build.mul(fraction, *after, *word)


def _factors(number: int, powers: Iterable[tuple[Term, int]]) -> list[Term]:
    atoms = [atom if k == 1 else ops.power(atom, k) for atom, k in powers]
    return atoms if number == 1 else [build.number(number), *atoms]


def _product(factors: Sequence[Term]) -> Term:
    return build.mul(*factors) if factors else build.number(1)


def _is_power_of_symbol(term: Term) -> bool:
    return term.op is ops.power and not term.args[0].args


def cycle(atom: Term) -> Word:
    """The factors of a scalar uᵀAv or tr(AB), which may be rotated freely."""
    inside = atom.args[0] if atom.op is ops.trace else atom
    return inside.args if inside.op is Op.MUL else (inside,)


class Product(NamedTuple):
    scale: Scale
    word: Word = ()

    @property
    def factors(self) -> Word:
        return (*(atom for atom, _ in self.scale.powers), *self.word)


@dataclass(frozen=True)
class Sum:
    """A sum of products with like terms collected. In a scalar every word is empty."""

    shape: Shape
    products: tuple[Product, ...] = ()

    @staticmethod
    def of(shape: Shape, products: Iterable[Product]) -> Sum:
        collected: dict[tuple[frozenset[tuple[Term, int]], Word], Scale] = {}
        for scale, word in products:
            key = (frozenset(scale.powers), word)
            earlier = collected.get(key, Scale(Fraction(0), scale.powers))
            collected[key] = Scale(earlier.number + scale.number, earlier.powers)
        return Sum(shape, tuple(Product(scale, word) for (_, word), scale in collected.items() if scale.number))

    @staticmethod
    def letter(term: Term) -> Sum:
        """The term as one factor that is never looked into."""
        return Sum(term.shape, (Product(Scale.of(term)) if term.is_scalar else Product(Scale(), (term,)),))

    @staticmethod
    def identity(shape: Shape) -> Sum:
        return Sum(shape, (Product(Scale()),))

    def __bool__(self) -> bool:
        return bool(self.products)

    def __add__(self, other: Sum) -> Sum:
        return Sum.of(self.shape, self.products + other.products)

    def __neg__(self) -> Sum:
        return self.times(Scale.of(-1))

    def __sub__(self, other: Sum) -> Sum:
        return self + -other

    def times(self, factor: Scale) -> Sum:
        return Sum.of(self.shape, (Product(scale * factor, word) for scale, word in self.products))

    @property
    def multiple_of_identity(self) -> Scale | None:
        return self.products[0].scale if len(self.products) == 1 and not self.products[0].word else None

    def term(self, keep_order: bool = False) -> Term:
        """As a term. Unless the order is kept, it starts with a plus sign if any product has one."""
        if not self.products:
            return build.zero(self.shape)
        first = next((product for product in self.products if keep_order or product.scale.number > 0), self.products[0])
        ordered = [first, *(product for product in self.products if product is not first)]
        unit = () if self.shape.is_scalar else (build.identity(self.shape.rows),)
        return build.add(*(scale.term(word or unit) for scale, word in ordered))
