"""Linear expressions in the form Σ AZB − C, where Z is the unknowns, one above another."""

from collections.abc import Mapping
from typing import NamedTuple

from derive.optimise.algebra.expander import Expander, involves, involving
from derive.optimise.algebra.factoring import bracketed
from derive.optimise.quadratic.layout import Layout
from derive.prover.products import Product, Scale, Sum, Word, cycle
from derive.terms import ONE, Shape, Term


class Flanked(NamedTuple):
    """left · Z · right for one unknown's Z or, if it is turned, the transpose of that."""

    left: Sum
    unknown: Term
    right: Sum
    turned: bool


class Linear(NamedTuple):
    layout: Layout
    products: tuple[Flanked, ...]
    target: Sum

    @property
    def transposed(self) -> "Linear":
        products = tuple(product._replace(turned=not product.turned) for product in self.products)
        return Linear(self.layout, products, self.layout.algebra.transpose(self.target))

    def times(self, factor: Scale) -> "Linear":
        products = tuple(product._replace(left=product.left.times(factor)) for product in self.products)
        return Linear(self.layout, products, self.target.times(factor))

    def linear_part(self, values: Mapping[Term, Term] | None = None) -> Sum:
        """At the unknowns, or at other values."""
        algebra, total = self.layout.algebra, Sum(self.target.shape)
        for left, unknown, right, turned in self.products:
            value = self.layout.turn(unknown, Sum.letter((values or {}).get(unknown, unknown)))
            product = algebra.multiply(bracketed(algebra, left), value, bracketed(algebra, right))
            total += algebra.transpose(product) if turned else product
        return total


def linear(layout: Layout, term: Term) -> Linear | None:
    """None if the term does not have this form, as where it holds the trace of an unknown."""
    products, target = [], Sum(term.shape)
    for product in layout.algebra.expand(term, involving(layout.oriented)).products:
        if not any(involves(factor, layout.oriented) for factor in product.factors):
            target -= Sum(term.shape, (product,))
        elif found := _flanked(layout, product, term.shape):
            products.append(found)
        else:
            return None
    return Linear(layout, _gathered(layout.algebra, products), target)


def _flanked(layout: Layout, product: Product, shape: Shape) -> Flanked | None:
    algebra, (scale, word) = layout.algebra, product
    if atom := next((atom for atom, _ in scale.powers if involves(atom, layout.oriented)), None):
        # In (aᵀZb)uvᵀ the unknown hides in a scalar, which goes between the column and the row.
        cut = next((k + 1 for k, letter in enumerate(word) if letter.shape.cols == ONE), 0)
        if cycle(atom)[0].shape.rows != ONE or not (cut or shape.rows == ONE):
            return None
        scale, word = scale / Scale.of(atom), (*word[:cut], *cycle(atom), *word[cut:])
    for turned, letters, (rows, cols) in ((False, word, shape), (True, algebra.flip(word), shape.T)):
        for unknown, z in layout.oriented.items():
            if z in letters:
                at = letters.index(z)
                left = _sum(algebra, Shape(rows, z.shape.rows), letters[:at]).times(scale)
                right = _sum(algebra, Shape(z.shape.cols, cols), letters[at + 1 :])
                return Flanked(left, unknown, right, turned and not shape.is_scalar)
    return None


def _sum(algebra: Expander, shape: Shape, word: Word) -> Sum:
    return Sum(shape, (algebra.product(Scale(), word),))


def _gathered(algebra: Expander, products: list[Flanked]) -> tuple[Flanked, ...]:
    """Products with the same right side are added, and then those with the same left side but for a scalar."""
    lefts: dict[tuple[Term, Sum, bool], Sum] = {}
    for left, unknown, right, turned in products:
        lefts[unknown, right, turned] = lefts.get((unknown, right, turned), Sum(left.shape)) + left
    groups: dict[tuple[Term, Sum, bool], list[tuple[Scale, Sum]]] = {}
    for (unknown, right, turned), left in lefts.items():
        if left:
            scale = left.products[0].scale if len(left.products) == 1 else Scale()
            groups.setdefault((unknown, left.times(scale**-1), turned), []).append((scale, right))
    found = []
    for (unknown, left, turned), ((scale, right), *others) in groups.items():
        total = sum((each.times(share) for share, each in others), right.times(scale))
        found.append(
            Flanked(left, unknown, total, turned) if others else Flanked(left.times(scale), unknown, right, turned)
        )
    return tuple(found)
