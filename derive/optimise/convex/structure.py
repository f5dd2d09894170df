"""A convex problem as squares, parts and equations, each with its linear form."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from derive import operators as ops
from derive.notation import unicode
from derive.optimise.algebra.expander import involves, summands
from derive.optimise.algebra.factoring import bracketed, factored
from derive.optimise.algebra.gradients import gradient
from derive.optimise.convex.constraints import LinearConstraints
from derive.optimise.convex.linear import Sided, is_zero
from derive.optimise.convex.log_sum_exp import RowLogSumExp
from derive.optimise.convex.part import ArrayNames, Assumptions, ConvexPart
from derive.optimise.convex.reading import Summands
from derive.optimise.convex.refusals import WRONG_WAY, blaming
from derive.optimise.convex.smooth import SmoothLoss
from derive.optimise.quadratic.layout import Affine, Layout
from derive.optimise.quadratic.squares import Square, Squares, find_squares, opened
from derive.prover.decide import follows
from derive.prover.products import Scale, Sum, Word
from derive.terms import ONE, SCALAR, InputError, Op, Relation, Shape, Statement, Term, build
from derive.terms.binding import unfold
from derive.terms.statement import positive


class Convex:
    """`sign` times the objective is the squares, less their tilt, plus the values of the parts and a constant."""

    def __init__(
        self, objective: Term, sign: int, constraints: Sequence[Statement], known: Assumptions, naming: ArrayNames
    ) -> None:
        stated = LinearConstraints(constraints, known)
        found = Summands(objective, sign, stated, known, naming)
        self.sign, self.unknowns, self.algebra, self.quadratic = sign, known.unknowns, found.algebra, found.quadratic
        self.parts = [*found.parts, *stated.inequalities(found.parts, naming)]
        for unknown in self.unknowns:
            if not any(involves(each, [unknown]) for each in (objective, *(s for c in constraints for s in c.sides))):
                raise InputError(f"the objective does not depend on {unicode(unknown)}", objective.span)
        self.layout, self.designs, self.limits, squares = self._arranged(stated.equations)
        for equation, limit in zip(stated.equations, self.limits, strict=True):
            stated.confirm_same(equation, [is_zero(limit.value)])
        for square in squares.squares:
            _require_upward(square, self.layout, known)
        self.squares, self.conditions = opened(self.layout, squares), tuple(known.needed)

    def _arranged(
        self, equations: Mapping[Statement, Term]
    ) -> tuple[Layout, dict[ConvexPart, Sided], list[Sided], Squares]:
        """In one layout if any fits all. Otherwise a lone matrix may have terms on its rows and on its columns."""
        layouts, misfits = list(Layout.choices(self.algebra, self.unknowns)), list[Term]()
        trials = [[layout] for layout in layouts]
        if len(self.unknowns) == 1 and not any(isinstance(part, RowLogSumExp) for part in self.parts):
            trials += [layouts, layouts[::-1]]
        for first, *others in trials:
            # A log-sum-exp runs along the rows of the solver's array, so that may not be turned.
            designs = {
                p: Sided.of(p.form.design.term(), [first, *others], not isinstance(p, RowLogSumExp)) for p in self.parts
            }
            limits = [Sided.of(array, [first, *others]) for array in equations.values()]
            misfits = [part.written for part, design in designs.items() if not design]
            misfits += [each.left for each, limit in zip(equations, limits, strict=True) if not limit]
            if not misfits and (squares := find_squares(first, self.quadratic, Scale()) or self._whole(first)):
                return first, {p: design for p, design in designs.items() if design}, [*filter(None, limits)], squares
        culprit = misfits[0] if misfits else self.quadratic
        why = "where there is no closed form, each term must multiply the unknowns from one side, and the same side"
        raise InputError(f"{unicode(culprit)} is out of reach: {why}", culprit.span)

    def _whole(self, layout: Layout) -> Squares | None:
        """A quadratic in one unknown that is not written with squares is the one square of its Hessian."""
        unknown, *others = self.unknowns
        if others or not (row := layout.affine(layout.turn(unknown, self.quadratic_gradient(unknown)).term())):
            return None
        half, length = Scale.of(2) ** -1, layout.length(unknown)
        itself = Affine({unknown: Sum.identity(Shape(length, length))}, Sum(layout.oriented[unknown].shape))
        tilt = {unknown: row.target.times(half)} if row.target else {}
        return Squares((Square(half, itself, row.coefficients[unknown].term()),), tilt)

    def require_within(self, stated: Sequence[Statement]) -> None:
        """The logarithm of a product must not cut off points that the product itself allows."""
        for part in (part for part in self.parts if isinstance(part, SmoothLoss)):
            for bound in (each.oriented() for each in part.allowed(part.argument)):
                if not follows(replace(bound, relation=Relation.AT_LEAST), stated):
                    needed = unicode(bound.map(unfold))
                    raise InputError(f"the product has a logarithm only where {needed}; state that as a constraint")

    @property
    def cost(self) -> Term:
        """What is minimised, as the steps write it."""
        values = [value for part in self.parts if (value := part.value)]
        rest = [term if k > 0 else build.neg(term) for k, term in summands(self.quadratic, self.unknowns)]
        return build.add(*values, *(term for term in rest if term != build.number(0) or not values))

    def moved(self, part: ConvexPart, changes: Mapping[Term, Term]) -> Term:
        """The change of z."""
        return part.form.scaled(self.designs[part].change(changes)).term()

    def row_of(self, part: ConvexPart, unknown: Term) -> Sum:
        """The gradient of zᵢ by a vector or a number."""
        algebra, (index,) = self.algebra, part.indices
        design = self.designs[part].design(unknown) or Sum(Shape(index.shape.rows, unknown.shape.rows))
        rows = (_row(word, index).times(scale) for scale, word in design.products)
        return bracketed(algebra, sum(rows, Sum(unknown.shape))).times(part.form.factor)

    def gradient(self, unknown: Term, by_rows: bool = False) -> Sum:
        """With the slope of each part's line: as a sum over the rows, which is how it is found, or with matrices."""
        total = Sum(unknown.shape)
        for part, design in self.designs.items():
            if not (by_rows and self.has_vectors_only and isinstance(part, SmoothLoss) and part.indices):
                total += design.pulled_back(part.form.scaled(part.slopes), unknown)
            elif design.design(unknown):
                total += part.over_rows(part.slope, self.row_of(part, unknown))
        return total + self.quadratic_gradient(unknown)

    @property
    def has_vectors_only(self) -> bool:
        return all(unknown.shape.cols == ONE for unknown in self.unknowns)

    def quadratic_gradient(self, unknown: Term) -> Sum:
        is_in = involves(self.quadratic, [unknown])
        return factored(self.algebra, gradient(self.algebra, self.quadratic, unknown)) if is_in else Sum(unknown.shape)

    def squares_of(self, changes: Mapping[Term, Term]) -> list[Term]:
        """The terms of degree two in a change of the unknowns."""
        return [s.of(self.layout.linear_part(s.residual, changes).term()).term() for s in self.squares.squares]

    def unmoved(self, changes: Mapping[Term, Term]) -> list[Statement]:
        """That a change keeps the equations."""
        return [limit.unmoved(changes) for limit in self.limits]


def _row(word: Word, index: Term) -> Sum:
    if len(word) == 1 and word[0].op is Op.ONES and word[0].shape.cols == ONE:
        return Sum.identity(SCALAR)
    return Sum.letter(build.row(build.mul(*word), index) if word else index)


def _require_upward(square: Square, layout: Layout, known: Assumptions) -> None:
    middle = square.middle
    with blaming(replace(square, scale=abs(square.scale)).of(layout.value(square.residual)).term()):
        known.require(square.scale.term(), WRONG_WAY)
        if middle and middle.op is ops.inverse and not known.holds(positive(middle.args[0])):
            known.needed.append(positive(middle.args[0]))
        elif middle:
            known.require(middle, WRONG_WAY)
