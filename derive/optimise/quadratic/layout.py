"""Linear expressions in the form Σⱼ AⱼZⱼ − B, where each Zⱼ is an unknown or its transpose."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from derive.optimise.algebra.expander import Expander, involves, involving
from derive.optimise.algebra.factoring import bracketed, factored
from derive.prover.products import Product, Scale, Sum
from derive.terms import ONE, Op, Shape, Size, Statement, Term, build
from derive.terms.statement import equal


@dataclass(frozen=True)
class Affine:
    coefficients: Mapping[Term, Sum]  # by unknown; none is zero
    target: Sum
    turned: bool = False  # it was written as the transpose of this

    @staticmethod
    def of(coefficients: Mapping[Term, Sum], target: Sum) -> Affine:
        return Affine({unknown: value for unknown, value in coefficients.items() if value}, target)

    def __sub__(self, other: Affine) -> Affine:
        coefficients = dict(self.coefficients)
        for unknown, value in other.coefficients.items():
            coefficients[unknown] = coefficients[unknown] - value if unknown in coefficients else -value
        return Affine.of(coefficients, self.target - other.target)

    def map(self, change: Callable[[Sum], Sum]) -> Affine:
        coefficients = {unknown: change(value) for unknown, value in self.coefficients.items()}
        return Affine(coefficients, change(self.target), self.turned)

    def times(self, factor: Scale) -> Affine:
        return self.map(lambda total: total.times(factor))

    def ordered_like(self, other: Affine) -> Affine:
        """SymPy keeps no order in a sum, so that of the objective is put back."""
        words = [product.word for product in other.products]

        def place(product: Product) -> int:
            return words.index(product.word) if product.word in words else len(words)

        return self.map(lambda total: Sum(total.shape, tuple(sorted(total.products, key=place))))

    @property
    def products(self) -> list[Product]:
        return [product for part in (*self.coefficients.values(), self.target) for product in part.products]


@dataclass(frozen=True)
class Layout:
    """Which unknowns are transposed, so that all are multiplied from the left and have the same number of columns."""

    algebra: Expander
    oriented: Mapping[Term, Term]

    @staticmethod
    def choices(algebra: Expander, unknowns: Sequence[Term]) -> Iterator[Layout]:
        options = [(u,) if u.is_scalar else (u, build.transpose(u)) for u in unknowns]
        for columns in dict.fromkeys(z.shape.cols for z in options[0]):
            for choice in itertools.product(*([z for z in both if z.shape.cols == columns] for both in options)):
                yield Layout(algebra, dict(zip(unknowns, choice, strict=True)))

    @property
    def columns(self) -> Size:
        return next(iter(self.oriented.values())).shape.cols

    def length(self, unknown: Term) -> Size:
        return self.oriented[unknown].shape.rows

    def is_transposed(self, unknown: Term) -> bool:
        return self.oriented[unknown] != unknown

    def turn(self, unknown: Term, total: Sum) -> Sum:
        """From the shape of the unknown to that of its Z, or back."""
        return self.algebra.transpose(total) if self.is_transposed(unknown) else total

    def affine(self, term: Term) -> Affine | None:
        """None if the term does not have this form."""
        if term.shape.cols != self.columns:
            return None
        coefficients = {u: Sum(Shape(term.shape.rows, self.length(u))) for u in self.oriented}
        target = Sum(term.shape)
        for product in self.algebra.expand(term, involving(self.oriented)).products:
            if not any(involves(factor, self.oriented) for factor in product.factors):
                target -= Sum(term.shape, (product,))
            elif found := self._isolate(product):
                coefficients[found[0]] += Sum(coefficients[found[0]].shape, (found[1],))
            else:
                return None
        return Affine.of(coefficients, target)

    def either_way(self, term: Term) -> Affine | None:
        return self.affine(term) or self.turned(term)

    def turned(self, term: Term) -> Affine | None:
        found = self.affine(build.transpose(term))
        return found and replace(found, turned=not term.is_scalar)

    def _isolate(self, product: Product) -> tuple[Term, Product] | None:
        """In (uᵀw)v the unknown hides in a scalar: its coefficient is vuᵀ."""
        scale, word = product
        words = [word]
        if atom := next((atom for atom, _ in scale.powers if involves(atom, self.oriented)), None):
            if self.columns != ONE:
                return None
            scale /= Scale.of(atom)
            words = [word + atom.args, word + self.algebra.flip(atom.args)] if atom.op is Op.MUL else [(*word, atom)]
        for *before, last in words:
            for unknown, oriented in self.oriented.items():
                if last == oriented:
                    return unknown, self.algebra.product(scale, tuple(before))
        return None

    def premultiplied(self, factor: Sum, row: Affine) -> Affine:
        coefficients = {u: self.algebra.multiply(factor, value) for u, value in row.coefficients.items()}
        return replace(Affine.of(coefficients, self.algebra.multiply(factor, row.target)), turned=row.turned)

    def linear_part(self, row: Affine, values: Mapping[Term, Term] | None = None) -> Sum:
        """Σⱼ AⱼZⱼ the way round that it was written, at the unknowns or at other values."""
        algebra = self.algebra
        total = Sum(self.target(row).shape)
        for unknown, coefficient in row.coefficients.items():
            value = self.turn(unknown, Sum.letter((values or {}).get(unknown, unknown)))
            if row.turned:
                total += algebra.multiply(algebra.transpose(value), bracketed(algebra, algebra.transpose(coefficient)))
            else:
                total += algebra.multiply(bracketed(algebra, coefficient), value)
        return total

    def target(self, row: Affine) -> Sum:
        return self.algebra.transpose(row.target) if row.turned else row.target

    def value(self, row: Affine) -> Term:
        return (self.linear_part(row) - self.target(row)).term()

    def equation(self, row: Affine) -> Statement:
        return equal(self.linear_part(row).term(), factored(self.algebra, self.target(row)).term())

    def matrix(self, rows: Sequence[Affine], unknowns: Sequence[Term]) -> Term:
        """The coefficients as one matrix."""

        def entry(row: Affine, unknown: Term) -> Term:
            absent = Sum(Shape(row.target.shape.rows, self.length(unknown)))
            return factored(self.algebra, row.coefficients.get(unknown, absent)).term()

        return joined([[entry(row, unknown) for unknown in unknowns] for row in rows])

    def targets(self, rows: Sequence[Affine]) -> Term:
        return joined([[factored(self.algebra, row.target).term()] for row in rows])

    def stacked(self, values: Mapping[Term, Term]) -> Term:
        """Values of the unknowns, one above another."""
        return joined([[self.turn(unknown, Sum.letter(value)).term()] for unknown, value in values.items()])


def joined(blocks: Sequence[Sequence[Term]]) -> Term:
    return blocks[0][0] if len(blocks) == len(blocks[0]) == 1 else build.block(blocks)
