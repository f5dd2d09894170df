"""The squares c‖Fz − b‖²_M of an objective, as it was written. Expanding would lose them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from derive import operators as ops
from derive.optimise.algebra.degrees import quadratic_degree
from derive.optimise.algebra.expander import Expander, involves
from derive.optimise.algebra.gradients import gradient
from derive.optimise.quadratic.layout import Affine, Layout
from derive.prover.products import Product, Scale, Sum, Word, cycle
from derive.terms import ONE, SCALAR, Op, Term, build
from derive.terms.statement import equal, nonnegative


@dataclass(frozen=True)
class Square:
    scale: Scale
    residual: Affine
    middle: Term | None  # symmetric; None is the identity

    @property
    def is_damping(self) -> bool:
        """Whether it is a multiple of one unknown's squared norm."""
        coefficients = list(self.residual.coefficients.values())
        plain = len(coefficients) == 1 and coefficients[0].multiple_of_identity is not None
        return plain and self.middle is None and not self.residual.target

    def of(self, inside: Term) -> Sum:
        """The square with this in place of its residual."""
        if self.middle is None:
            value = ops.power(inside, 2) if inside.is_scalar else ops.squared_norm(inside)
        else:
            value = form(inside, self.middle, self.residual.turned)
        return Sum.letter(value).times(self.scale)


@dataclass(frozen=True)
class Squares:
    """Σ squares − 2 Σⱼ tr(tiltⱼᵀ Zⱼ), and a constant."""

    squares: tuple[Square, ...]
    tilt: Mapping[Term, Sum]  # by unknown; none is zero

    def value(self, layout: Layout) -> Term:
        """Σ squares."""
        inside = (layout.value(square.residual) for square in self.squares)
        return sum(map(Square.of, self.squares, inside), Sum(SCALAR)).term()


class GramTerm(NamedTuple):
    """cFᵀMF."""

    scale: Scale
    factor: Term
    middle: Term | None


def form(inside: Term, middle: Term, turned: bool = False) -> Term:
    """hᵀMh or, turned, hMhᵀ; its trace for a matrix h."""
    if inside.is_scalar:
        return build.mul(middle, ops.power(inside, 2))
    flipped = inside.args[0] if inside.op is Op.TRANSPOSE else build.transpose(inside)
    value = build.mul(inside, middle, flipped) if turned else build.mul(flipped, middle, inside)
    return value if value.is_scalar else ops.trace(value)


def find_squares(layout: Layout, objective: Term, factor: Scale) -> Squares | None:
    """The objective times the factor as squares and a linear term, if every quadratic term is a square."""
    algebra, unknowns = layout.algebra, list(layout.oriented)
    expanded = algebra.expand(objective, lambda term: quadratic_degree(term, unknowns) == 2).times(factor)
    squares, linear = [], Sum(SCALAR)
    for product in expanded.products:
        order = sum(k * quadratic_degree(atom, unknowns) for atom, k in product.scale.powers)
        if order == 1:
            linear += Sum(SCALAR, (product,))
        elif order == 2:
            if (square := _square(layout, product.scale)) is None:
                return None
            squares.append(square)
    half = Scale.of(-2) ** -1
    tilt = {u: layout.turn(u, gradient(algebra, linear.term(), u)).times(half) for u in unknowns}
    return _gathered(layout, squares, tilt)


def _gathered(layout: Layout, squares: list[Square], tilt: Mapping[Term, Sum]) -> Squares:
    """With one unknown, as much of the linear term as fits is taken into the squares."""
    if len(layout.oriented) == len(tilt) == 1:
        ((unknown, value),) = tilt.items()
        squares, rest = _completed(layout.algebra, squares, value)
        tilt = {unknown: rest}
    return Squares(tuple(squares), {unknown: value for unknown, value in tilt.items() if value})


def _square(layout: Layout, scale: Scale) -> Square | None:
    (atom, k), *others = (power for power in scale.powers if involves(power[0], layout.oriented))
    if others:
        return None
    scale /= Scale.of(atom) ** k
    for found, middle in [(layout.affine(atom), ())] if k == 2 else _residuals(layout, cycle(atom)):
        if found:
            square = Square(scale, signed(found), build.mul(*middle) if middle else None)
            return _symmetrised(layout, _projected(layout, square))
    return None


def _residuals(layout: Layout, word: Word) -> Iterator[tuple[Affine | None, Word]]:
    """Each way to read the cyclic word as RᵀMR."""
    if found := sandwiched(layout.algebra, word, layout.oriented):
        residual, inner, outer = found
        if not outer:
            yield layout.affine(residual), inner
        if not inner:
            yield layout.turned(residual), outer


def sandwiched(algebra: Expander, word: Word, unknowns: Collection[Term]) -> tuple[Term, Word, Word] | None:
    """R, M and N, if the cyclic word is RᵀMRN."""
    first, last = (k for k, letter in enumerate(word) if involves(letter, unknowns))
    if algebra.flip(word[first : first + 1]) != word[last : last + 1]:
        return None
    inner, before = peel(algebra, word[first + 1 : last])
    outer, after = peel(algebra, word[last + 1 :] + word[:first])
    residual = (*before, word[last], *algebra.flip(after))
    if word[last].op is Op.TRANSPOSE:
        residual, inner, outer = algebra.flip(residual), outer, inner
    return build.mul(*residual), inner, outer


def gram_terms(algebra: Expander, matrix: Term) -> tuple[list[GramTerm], Term | None] | None:
    """The matrix as Σ cFᵀMF and λI, if the kernel confirms that, and that no c, M or λ is negative."""
    products = algebra.expand(matrix, lambda term: term.op in (Op.ADD, Op.NAMED)).products
    identity, terms = build.identity(matrix.shape.rows), []
    for scale, word in products:
        middle, factor = (build.mul(*part) if part else None for part in peel(algebra, word))
        if not all(algebra.holds(nonnegative(term)) for term in filter(None, (scale.term(), middle))):
            return None
        terms += [GramTerm(scale, factor or identity, middle)] if word else []
    damping = Sum.of(SCALAR, (product for product in products if not product.word))
    grams = (build.mul(c.term(), build.transpose(f), *filter(None, [m]), f) for c, f, m in terms)
    is_right = algebra.holds(equal(matrix, build.add(build.mul(damping.term(), identity), *grams)))
    return (terms, damping.term() if damping else None) if is_right else None


def opened(layout: Layout, squares: Squares) -> Squares:
    """A middle such as XᵀX + λI gives squares of its own, so that code never has to form it."""
    algebra, parts = layout.algebra, []
    for square in squares.squares:
        middle, residual = square.middle, square.residual
        found = gram_terms(algebra, middle) if middle and middle.op in (Op.ADD, Op.NAMED) else None
        terms, damping = found or ([], None)
        parts += [Square(square.scale * c, layout.premultiplied(algebra.expand(f), residual), m) for c, f, m in terms]
        if damping:
            scale = algebra.expand(damping).multiple_of_identity or Scale.of(damping)
            parts.append(Square(square.scale * scale, residual, None))
        parts += [] if found else [square]
    return _gathered(layout, parts, squares.tilt)


def peel(algebra: Expander, word: Word) -> tuple[Word, Word]:
    """M and the longest F for which the word is FᵀMF. Diagonal weights stay in M."""
    factor: Word = ()
    while len(word) > 1 and algebra.flip(word[:1]) == word[-1:] and not all(map(is_diagonal, word)):
        word, factor = word[1:-1], (word[-1], *factor)
    return word, factor


def is_diagonal(letter: Term) -> bool:
    return (letter.args[0] if letter.op is ops.inverse else letter).op is ops.diag


def signed(residual: Affine) -> Affine:
    """y − Xw has the same square as Xw − y."""
    negative = residual.coefficients and residual.products[0].scale.number < 0
    return residual.times(Scale.of(-1)) if negative else residual


def _projected(layout: Layout, square: Square) -> Square:
    """rᵀZ(ZᵀZ)⁻¹Zᵀr is the squared length of the projection of r, which can be found without forming ZᵀZ."""
    if square.middle is None or square.middle.op is not ops.inverse:
        return square
    algebra = layout.algebra
    inner, factor = peel(algebra, cycle(square.middle.args[0]))
    if inner or not all(product.word[: len(factor)] == algebra.flip(factor) for product in square.residual.products):
        return square
    projection = algebra.multiply(*map(Sum.letter, factor), Sum.letter(square.middle))
    return Square(square.scale, layout.premultiplied(projection, square.residual), None)


def _symmetrised(layout: Layout, square: Square) -> Square:
    """rᵀMr = rᵀ(M + Mᵀ)r/2. For M = S⁻¹ that is zᵀ(S + Sᵀ)z/2 with z = S⁻¹r, which needs no inverse."""
    middle, residual = square.middle, square.residual
    if middle is None or layout.algebra.is_symmetric(middle):
        return square
    if middle.op is ops.inverse:
        middle, residual = middle.args[0], layout.premultiplied(Sum.letter(middle), residual)
    return Square(square.scale / Scale.of(2), residual, build.add(middle, build.transpose(middle)))


def _completed(algebra: Expander, squares: list[Square], tilt: Sum) -> tuple[list[Square], Sum]:
    """Complete the square: ‖Xw‖² − 2yᵀXw is ‖Xw − y‖², but for a constant."""
    whole = []
    for square in squares:
        design = [product for value in square.residual.coefficients.values() for product in value.products]
        if len(design) == 1 and design[0].word and tilt.shape.rows != ONE:
            prefix = algebra.flip(design[0].word) + ((square.middle,) if square.middle else ())
            matching = tuple(product for product in tilt.products if product.word[: len(prefix)] == prefix)
            weight = square.scale * design[0].scale
            rest = [Product(scale / weight, word[len(prefix) :]) for scale, word in matching]
            if rest and not any(k < 0 for product in rest for _, k in product.scale.powers):
                target = square.residual.target + Sum.of(square.residual.target.shape, rest)
                square = replace(square, residual=replace(square.residual, target=target))
                tilt -= Sum(tilt.shape, matching)
        whole.append(square)
    return whole, tilt
