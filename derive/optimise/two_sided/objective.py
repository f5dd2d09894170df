"""A quadratic in a matrix that is multiplied from both sides: its squares, and its Sylvester equation."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from derive import operators as ops
from derive.exact import small_witness
from derive.notation import unicode
from derive.operators.kronecker_products import kron, vec
from derive.optimise.algebra.degrees import quadratic_degree
from derive.optimise.algebra.expander import Expander, involves, involving, summands
from derive.optimise.algebra.factoring import bracketed, factored
from derive.optimise.algebra.gradients import gradient
from derive.optimise.quadratic.curvature import middle_conditions, scale_conditions
from derive.optimise.quadratic.layout import Layout, joined
from derive.optimise.quadratic.squares import form, sandwiched
from derive.optimise.two_sided.linear import Flanked, Linear, linear
from derive.prover.products import Product, Scale, Sum, cycle
from derive.terms import ONE, SCALAR, InputError, Op, Shape, Statement, Term, build
from derive.terms.statement import equal, nonnegative


class WeightedSquare(NamedTuple):
    """scale · tr(RᵀMRN), for semidefinite weights M on the rows of R and N on its columns. None is the identity."""

    scale: Scale
    residual: Linear
    rows: Term | None
    columns: Term | None

    def of(self, inside: Term) -> Sum:
        """The square with this in place of its residual."""
        if self.rows and self.columns:
            value = ops.trace(build.mul(build.transpose(inside), self.rows, inside, self.columns))
        elif weight := self.rows or self.columns:
            value = form(inside, weight, turned=not self.rows)
        else:
            value = ops.power(inside, 2) if inside.is_scalar else ops.squared_norm(inside)
        return Sum.letter(value).times(self.scale)


class TwoSided:
    """The objective is `factor`/2 times Σ squares − 2 Σ tr(tiltᵀZ), and a constant."""

    def __init__(self, algebra: Expander, objective: Term, sign: int, unknowns: Sequence[Term]) -> None:
        self.objective, self.unknowns = objective, tuple(unknowns)
        found, slope = self._split(algebra, sign)
        self.conditions = self._conditions(algebra, found)
        self.algebra = Expander([*algebra.facts, *self.conditions], unknowns)
        half = Scale(found[0][0].scale.number)
        self.factor = Scale.of(2 * sign) * half
        layouts = list(Layout.choices(self.algebra, unknowns))
        if not layouts:
            why = "the unknowns are multiplied from both sides, and cannot be stacked into one matrix"
            raise InputError(f"with {unicode(found[-1][1])} {why}; solve for one of them at a time", found[-1][1].span)
        readings = ([self._square(layout, each.scale / half, part) for each, part in found] for layout in layouts)
        self.squares = min(readings, key=lambda squares: sum(p.turned for s in squares for p in s.residual.products))
        self.layout = self.squares[0].residual.layout
        pull = slope.times(Scale.of(-sign) / self.factor).term()
        self.tilt = [self.layout.turn(u, gradient(self.algebra, pull, u)) for u in unknowns]

    def _split(self, algebra: Expander, sign: int) -> tuple[list[tuple[Product, Term]], Sum]:
        """The quadratic products, each with the term that it came from, and the linear ones."""
        found, slope = [], Sum(SCALAR)
        for way, part in summands(self.objective, self.unknowns):
            expanded = algebra.expand(part, lambda term: quadratic_degree(term, self.unknowns) == 2)
            if not all(self._is_square(algebra, product) for product in expanded.products):  # as in tr(Xᵀ(AX + XB))
                expanded = algebra.expand(part, involving(self.unknowns))
            for product in expanded.times(Scale.of(sign * way)).products:
                order = sum(k * quadratic_degree(atom, self.unknowns) for atom, k in product.scale.powers)
                found += [(product, part)] * (order == 2)
                slope += Sum(SCALAR, (product,) * (order == 1))
        return found, slope

    def _is_square(self, algebra: Expander, product: Product) -> bool:
        """Or else of a lower degree."""
        atoms = (atom for atom, _ in product.scale.powers if quadratic_degree(atom, self.unknowns) == 2)
        return all(sandwiched(algebra, cycle(atom), self.unknowns) for atom in atoms)

    def _parts(self, algebra: Expander, scale: Scale, part: Term) -> tuple[Scale, Term, Term | None, Term | None]:
        """c, R, M and N."""
        (atom, k), *others = (power for power in scale.powers if involves(power[0], self.unknowns))
        found = None if others else (atom, (), ()) if k == 2 else sandwiched(algebra, cycle(atom), self.unknowns)
        if not found:
            raise _not_convex(part, "it is not a weighted square tr(RᵀMRN) of a residual R")
        rows, columns = (build.mul(*word) if word else None for word in found[1:])
        return scale / Scale.of(atom) ** k, found[0], rows, columns

    def _conditions(self, algebra: Expander, found: list[tuple[Product, Term]]) -> tuple[Statement, ...]:
        """That no scale and no weight is negative."""
        conditions: list[Statement] = []
        for product, part in found:
            scale, _, *weights = self._parts(algebra, product.scale, part)
            if algebra.holds(nonnegative((-scale).term())):
                raise _not_convex(part, "it curves the wrong way")
            weights = [w.args[0] if w and w.op is Op.TRANSPOSE else w for w in weights]
            needs = [*scale_conditions(algebra, scale), *(c for w in weights for c in middle_conditions(algebra, w))]
            conditions += needs
            if needs and not small_witness([*algebra.facts, *conditions]):
                raise _not_convex(part, "its weights are not positive semidefinite")
        return tuple(dict.fromkeys(conditions))

    def _square(self, layout: Layout, scale: Scale, part: Term) -> WeightedSquare:
        scale, inside, rows, columns = self._parts(self.algebra, scale, part)
        if not (residual := linear(layout, inside)) or not residual.products:
            why = "each residual must be a sum of products such as AXB"
            raise InputError(f"{unicode(part)} is out of reach beside two-sided terms: {why}", part.span)
        if residual.products[0].turned:
            residual, rows, columns = residual.transposed, columns, rows
        if residual.products[0].left.products[0].scale.number < 0:
            residual = residual.times(Scale.of(-1))
        return WeightedSquare(scale, residual, rows, columns)

    def gradient(self, unknown: Term) -> Term:
        return factored(self.algebra, gradient(self.algebra, self.objective, unknown)).term(keep_order=True)

    @cached_property
    def rows(self) -> list[Linear]:
        """Each unknown's gradient over the factor, in the shape of its Z."""
        slopes = (self.layout.turn(u, gradient(self.algebra, self.objective, u)) for u in self.unknowns)
        rows = [linear(self.layout, slope.times(self.factor**-1).term(keep_order=True)) for slope in slopes]
        for unknown, row in zip(self.unknowns, rows, strict=True):
            if not row or not row.products:
                raise InputError(f"no quadratic term bounds {unicode(unknown)}", self.objective.span)
        return list(filter(None, rows))

    @property
    def equations(self) -> list[Statement]:
        rows = (
            r.transposed if self.layout.is_transposed(u) else r for u, r in zip(self.unknowns, self.rows, strict=True)
        )
        return [equal(row.linear_part().term(), factored(self.algebra, row.target).term()) for row in rows]

    def excess(self, changes: Mapping[Term, Term]) -> Term:
        """f(Z + H) − f(Z) at a stationary Z."""
        parts = (square.of(square.residual.linear_part(changes).term()) for square in self.squares)
        return sum(parts, Sum(SCALAR)).times(self.factor / Scale.of(2)).term()

    @property
    def has_vec_form(self) -> bool:
        """An unknown beside its own transpose would need the commutation matrix."""
        return not any(product.turned for row in self.rows for product in row.products)

    @property
    def kronecker_matrix(self) -> Term:
        """K, from vec(AZB) = (Bᵀ ⊗ A) vec Z."""

        def block(row: Linear, unknown: Term) -> Term:
            parts = [self._kronecker(product) for product in row.products if product.unknown == unknown]
            sizes = (_stacked(each).shape.rows for each in (row.target.term(), unknown))
            return build.add(*parts) if parts else build.zero(Shape(*sizes))

        return joined([[block(row, unknown) for unknown in self.unknowns] for row in self.rows])

    def _kronecker(self, product: Flanked) -> Term:
        sides = (self.algebra.transpose(product.right), product.left)
        (first, right), (second, left) = (bracketed(self.algebra, side).products[0] for side in sides)
        factors = [
            Sum(side.shape, (Product(Scale(), word),)).term() for side, word in zip(sides, (right, left), strict=True)
        ]
        matrices = [factor for factor in factors if not factor.is_scalar]
        return (first * second).term((kron(*matrices),) if len(matrices) > 1 else tuple(matrices))

    def listed(self, values: Mapping[Term, Term]) -> Term:
        """The entries of these values of the unknowns, as one vector."""
        return self.listed_sides([self.layout.turn(u, Sum.letter(value)).term() for u, value in values.items()])

    @staticmethod
    def listed_sides(sides: Sequence[Term]) -> Term:
        return joined([[_stacked(side)] for side in sides])


def _stacked(matrix: Term) -> Term:
    if matrix.shape.rows == ONE and matrix.op is Op.TRANSPOSE:
        return matrix.args[0]
    return vec.means(matrix) or vec(matrix)


def _not_convex(part: Term, why: str) -> InputError:
    start = f"the unknown is multiplied from both sides, and with {unicode(part)} no optimum can be shown"
    return InputError(f"{start}: {why}", part.span)
