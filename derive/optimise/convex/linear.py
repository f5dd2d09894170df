"""A linear form in the unknowns, with the side from which it multiplies them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from derive.optimise.algebra.factoring import bracketed
from derive.optimise.quadratic.layout import Affine, Layout
from derive.prover.products import Sum
from derive.terms import Statement, Term, build
from derive.terms.statement import equal


class Sided(NamedTuple):
    layout: Layout
    row: Affine

    @staticmethod
    def of(array: Term, layouts: Sequence[Layout], may_turn: bool = True) -> Sided | None:
        """In the first layout that fits."""
        rows = ((layout, layout.either_way(array) if may_turn else layout.affine(array)) for layout in layouts)
        return next((Sided(layout, row) for layout, row in rows if row), None)

    @property
    def value(self) -> Term:
        return self.layout.value(self.row)

    def change(self, changes: Mapping[Term, Term]) -> Term:
        return self.layout.linear_part(self.row, changes).term()

    def unmoved(self, changes: Mapping[Term, Term]) -> Statement:
        return is_zero(self.change(changes))

    def design(self, unknown: Term) -> Sum | None:
        coefficient = self.row.coefficients.get(unknown)
        return coefficient and bracketed(self.layout.algebra, coefficient)

    def pulled_back(self, array: Sum, unknown: Term) -> Sum:
        """The gradient of its inner product with an array."""
        algebra, design = self.layout.algebra, self.design(unknown)
        if not design:
            return Sum(unknown.shape)
        array = algebra.transpose(array) if self.row.turned else array
        return self.layout.turn(unknown, algebra.multiply(algebra.transpose(design), array))


def is_zero(term: Term) -> Statement:
    return equal(term, build.zero(term.shape))
