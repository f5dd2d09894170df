"""The mean, or the coefficients of a regression, beside an unknown covariance.

If every residual is FZ − Y, with the covariance on the side of its columns, the best Z is the same for every
covariance. It is the least-squares fit, so the steps for a quadratic serve.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from derive.notation import unicode
from derive.optimise.algebra.degrees import quadratic_degree
from derive.optimise.algebra.expander import involves
from derive.optimise.algebra.factoring import by_residual, factored
from derive.optimise.algebra.gradients import gradient
from derive.optimise.covariance.likelihood import Likelihood
from derive.optimise.quadratic.abbreviations import Namer
from derive.optimise.quadratic.curvature import Curvature, middle_conditions, scale_conditions
from derive.optimise.quadratic.layout import Affine, Layout
from derive.optimise.quadratic.squares import Square, Squares, peel, signed
from derive.optimise.quadratic.system import Quadratic
from derive.prover.products import Product, Scale, Sum
from derive.terms import SCALAR, InputError, Term, build
from derive.terms.statement import nonnegative


class MeanQuadratic(Quadratic):
    """tr M, which has the same equations. Only its gradient is that of the whole likelihood."""

    def __init__(self, likelihood: Likelihood, whole: Term, name: Namer) -> None:
        self.likelihood, self.whole, algebra = likelihood, whole, likelihood.algebra
        self._varying = likelihood.scatter - likelihood.known
        for unknown in likelihood.means:
            if not involves(self._varying.term(), [unknown]):
                raise InputError(f"the objective does not depend on {unicode(unknown)}", whole.span)
        super().__init__(algebra, algebra.trace(self._varying).term(), 1, likelihood.means, (), name)

    def _arrange(self) -> tuple[Layout, Scale, list[Affine], list[Affine], Squares | None]:
        layout, squares = self._squares()
        slopes = (by_residual(self.algebra, gradient(self.algebra, self.objective, u)) for u in self.unknowns)
        turned = (layout.turn(u, slope).term(keep_order=True) for u, slope in zip(self.unknowns, slopes, strict=True))
        rows = list(filter(None, map(layout.affine, turned)))
        factor = self._common_factor(rows)
        return layout, factor, [row.times(factor**-1) for row in rows], [], Squares(tuple(squares), {})

    def _squares(self) -> tuple[Layout, list[Square]]:
        """The layout in which each product of M is a square, cRᵀWR."""
        products, culprit = self._varying.products, self._varying.products[0]
        for layout in Layout.choices(self.algebra, self.unknowns):
            squares = [self._square(layout, product) for product in products]
            if all(squares):
                return layout, list(filter(None, squares))
            culprit = products[squares.index(None)] if any(squares) else culprit
        part = self.likelihood.sources[culprit.word]
        why = "each term must be the square of a residual that is linear in the other unknowns, with a free "
        why += f"coefficient for each column of {unicode(self.likelihood.symbol)}; otherwise they depend on one another"
        raise InputError(f"there is no closed form with {unicode(part)}: {why}", part.span)

    def _square(self, layout: Layout, product: Product) -> Square | None:
        middle, factor = peel(self.algebra, product.word)
        if not factor or any(involves(term, self.unknowns) for term in (product.scale.term(), *middle)):
            return None
        residual = layout.affine(whole) if quadratic_degree(whole := build.mul(*factor), self.unknowns) == 1 else None
        return Square(product.scale, signed(residual), build.mul(*middle) if middle else None) if residual else None

    def gradient(self, unknown: Term) -> Term:
        return factored(self.algebra, gradient(self.algebra, self.whole, unknown)).term(keep_order=True)


@dataclass(frozen=True)
class MeanCurvature(Curvature):
    quadratic: MeanQuadratic

    def excess(self, changes: Mapping[Term, Term]) -> list[Term]:
        """Σ c·tr(Σ⁻¹(FH)ᵀW(FH))."""
        assert self.squares is not None
        likelihood, layout, total = self.quadratic.likelihood, self.quadratic.layout, Sum(SCALAR)
        for square in self.squares.squares:
            moved = layout.linear_part(square.residual, changes)
            inside = moved if len(moved.products) < 2 else Sum.letter(moved.term())
            middle = [layout.algebra.expand(square.middle)] if square.middle else []
            factors = Sum.letter(likelihood.precision), layout.algebra.transpose(inside), *middle, inside
            total += layout.algebra.trace(layout.algebra.multiply(*factors)).times(square.scale)
        return [total.times(likelihood.factor).term()]


def mean_curvature(likelihood: Likelihood, objective: Term, name: Namer) -> MeanCurvature:
    """No square may have a negative weight."""
    quadratic, algebra = MeanQuadratic(likelihood, objective, name), likelihood.algebra
    assert quadratic.squares is not None
    squares: Sequence[Square] = quadratic.squares.squares
    for square, (_, word) in zip(squares, (likelihood.scatter - likelihood.known).products, strict=True):
        if algebra.holds(nonnegative((-square.scale).term())):
            part = likelihood.sources[word]
            raise InputError(f"{unicode(part)} curves the wrong way, so no {likelihood.goal} can be shown", part.span)
    needs = (c for s in squares for c in (*scale_conditions(algebra, s.scale), *middle_conditions(algebra, s.middle)))
    return MeanCurvature(quadratic, quadratic.squares, tuple(dict.fromkeys(needs)))
