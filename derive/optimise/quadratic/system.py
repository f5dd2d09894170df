"""A quadratic objective with linear constraints, and the linear system that its stationary points solve."""

from collections.abc import Sequence

from derive import operators as ops
from derive.notation import unicode
from derive.optimise.algebra.degrees import quadratic_degree
from derive.optimise.algebra.expander import Expander, involves, summands
from derive.optimise.algebra.factoring import by_residual, factored
from derive.optimise.algebra.gradients import gradient
from derive.optimise.quadratic.abbreviations import Abbreviations, Namer
from derive.optimise.quadratic.layout import Affine, Layout
from derive.optimise.quadratic.squares import Squares, find_squares
from derive.prover.products import Scale, Sum
from derive.terms import InputError, Op, Relation, Statement, Term, build
from derive.terms.statement import equal, positive


class TwoSidedError(InputError):
    """No layout has all the unknowns multiplied from the left alone."""


class Quadratic:
    """`sign` is 1 to minimise and −1 to maximise. The gradient is `factor` times the rows, which curve upward."""

    def __init__(
        self,
        algebra: Expander,
        objective: Term,
        sign: int,
        unknowns: Sequence[Term],
        constraints: Sequence[Statement],
        name: Namer,
    ) -> None:
        self.algebra, self.objective, self.sign = algebra, objective, sign
        self.unknowns, self.constraints = tuple(unknowns), tuple(constraints)
        quadratic_degree(objective, unknowns)
        for constraint in constraints:
            _check_linear(constraint, unknowns)
        self.layout, self.factor, self.rows, self.limits, self.squares = self._arrange()
        self.meanings: dict[Term, Term] = {}  # of the symbols that stand for stacked constraints
        self.abbreviations = Abbreviations(name)
        self.joined = self._join(name) if len(unknowns) == 1 and len(constraints) > 1 else None
        self.bordered = [self.joined] if self.joined else self.limits
        multipliers = dict(self._multiplier(limit, name) for limit in self.bordered)
        self.multipliers = tuple(multipliers)
        self.full = Layout(algebra, {**self.layout.oriented, **multipliers})

    def _multiplier(self, limit: Affine, name: Namer) -> tuple[Term, Term]:
        """A symbol of the constraint's shape, and how it is oriented."""
        names = ["nu", "eta"] if len(self.bordered) == 1 else [f"nu_{k + 1}" for k in range(len(self.bordered))]
        symbol = build.symbol(name(*names), *self.layout.target(limit).shape)
        return symbol, build.transpose(symbol) if limit.turned else symbol

    def _arrange(self) -> tuple[Layout, Scale, list[Affine], list[Affine], Squares | None]:
        """The first layout in which the objective is made of squares, or else the first that fits at all."""
        found = []
        for layout, rows, limits in self._layouts(self.objective, self.constraints):
            factor = self._common_factor(rows)
            squares = find_squares(layout, self.objective, Scale.of(2) / factor)
            found.append((layout, factor, [row.times(factor**-1) for row in rows], limits, squares))
            if squares:
                return found[-1]
        if not found:
            raise self._two_sided()
        return found[0]

    def _layouts(
        self, objective: Term, constraints: Sequence[Statement]
    ) -> list[tuple[Layout, list[Affine], list[Affine]]]:
        gradients = {u: by_residual(self.algebra, gradient(self.algebra, objective, u)) for u in self.unknowns}
        fitting = []
        for layout in Layout.choices(self.algebra, self.unknowns):
            rows = [layout.affine(layout.turn(u, value).term(keep_order=True)) for u, value in gradients.items()]
            limits = [layout.either_way(build.sub(*constraint.sides)) for constraint in constraints]
            if all(rows) and all(limits):
                fitting.append((layout, list(filter(None, rows)), list(filter(None, limits))))
        return fitting

    def _two_sided(self) -> InputError:
        """Blame the first term, or constraint, with which no layout fits."""
        parts = [part for _, part in summands(self.objective, self.unknowns)]
        trials = [(part, build.add(*parts[: k + 1]), 0) for k, part in enumerate(parts)]
        trials += [(c.left, self.objective, k + 1) for k, c in enumerate(self.constraints)]
        culprit = next(part for part, total, k in trials if not self._layouts(total, self.constraints[:k]))
        return TwoSidedError(
            f"with {unicode(culprit)} the unknowns are multiplied from both sides. That leads to a Sylvester equation, "
            "which is solved only for a quadratic with no constraints and no unknown variance; stack the unknown's "
            "columns into one vector instead",
            culprit.span,
        )

    def _common_factor(self, rows: Sequence[Affine]) -> Scale:
        """What a person would divide by: the number and the divisors of the main term, and what all terms share."""
        diagonal = [row.coefficients[u] for u, row in zip(self.unknowns, rows, strict=True) if u in row.coefficients]
        products = [product for value in diagonal for product in value.products]
        if not products:
            return Scale.of(self.sign)
        fitted = {product.word[:1] for row in rows for product in row.target.products}
        lead = min(products, key=lambda product: (not product.word, product.word[:1] not in fitted)).scale
        everywhere = [product.scale.powers for row in rows for product in row.products]
        powers = (
            (atom, k)
            for atom, k in lead.powers
            if k < 0 or (atom.op is not Op.MUL and all((atom, k) in powers for powers in everywhere))
            if self.algebra.holds(positive(ops.power(atom, abs(k))))
        )
        return Scale(self.sign * abs(lead.number), tuple(powers))

    def _join(self, name: Namer) -> Affine:
        """Several constraints on one unknown as one, Cw = d. The steps after this one hold for any C and d."""
        matrix = self._symbol_for(name("C", "G", "E"), self.layout.matrix(self.limits, self.unknowns))
        target = self.layout.targets(self.limits)
        zero = not any(limit.target for limit in self.limits)
        right = Sum(target.shape) if zero else self._symbol_for(name("d", "c", "e"), target)
        return Affine({self.unknowns[0]: matrix}, right)

    def _symbol_for(self, name: str, body: Term) -> Sum:
        symbol = build.symbol(name, *body.shape)
        self.meanings[symbol] = build.named(name, body)
        return Sum.letter(symbol)

    @property
    def hessian(self) -> Term:
        """Without the `factor`."""
        return self.layout.matrix(self.rows, self.unknowns)

    @property
    def feasible(self) -> tuple[Statement, ...]:
        """The constraints as the proof uses them."""
        return (self.layout.equation(self.joined),) if self.joined else self.constraints

    def lagrangian(self, function: Term) -> Term:
        """The multipliers are scaled so that no factor is left over in the equations."""
        total = Sum.letter(function)
        for multiplier, limit in zip(self.multipliers, self.bordered, strict=True):
            miss = Sum.letter(self.layout.value(limit))
            paired = self.algebra.multiply(self.algebra.transpose(Sum.letter(multiplier)), miss)
            total += self.algebra.trace(paired).times(self.factor)
        return total.term()

    def gradient(self, unknown: Term) -> Term:
        return factored(self.algebra, gradient(self.algebra, self.lagrangian(self.objective), unknown)).term(
            keep_order=True
        )

    @property
    def system(self) -> dict[Term, Affine]:
        """One equation for each unknown and each multiplier."""
        system = {}
        for unknown, row in zip(self.unknowns, self.rows, strict=True):
            pairs = zip(self.multipliers, self.bordered, strict=True)
            border = {m: self.algebra.transpose(c.coefficients[unknown]) for m, c in pairs if unknown in c.coefficients}
            system[unknown] = Affine({**row.coefficients, **border}, row.target, self.layout.is_transposed(unknown))
        return system | dict(zip(self.multipliers, self.bordered, strict=True))

    @property
    def equations(self) -> tuple[Statement, ...]:
        return tuple(self.full.equation(self.system[u]) for u in self.unknowns)

    def rows_of(self, vanishing: Sequence[Term]) -> dict[Term, Affine]:
        """For each unknown an expression that is zero, as an equation in the unknowns and the multipliers."""
        if len(vanishing) != len(self.unknowns):
            raise InputError(f"give one equation for each unknown: {len(self.unknowns)}, not {len(vanishing)}")
        rows = {}
        for unknown, term in zip(self.unknowns, vanishing, strict=True):
            if term.shape != unknown.shape or quadratic_degree(term, list(self.full.oriented)) != 1:
                row = None
            else:
                row = self.full.turned(term) if self.full.is_transposed(unknown) else self.full.affine(term)
            if row is None or not row.coefficients:
                raise InputError(f"{unicode(term)} = 0 is not a linear equation with the shape of {unicode(unknown)}")
            rows[unknown] = row.ordered_like(self.system[unknown])
        return rows

    def unmoved(self, changes: dict[Term, Term]) -> tuple[Statement, ...]:
        """That a change keeps the constraints."""
        moved = (self.layout.linear_part(limit, changes).term() for limit in self.bordered)
        return tuple(equal(term, build.zero(term.shape)) for term in moved)


def _check_linear(constraint: Statement, unknowns: Sequence[Term]) -> None:
    shown, span = unicode(constraint), constraint.left.span
    if constraint.relation is not Relation.EQUAL:
        raise InputError(f"{shown} is not an equation; only linear equality constraints are supported", span)
    if not any(involves(side, unknowns) for side in constraint.sides):
        raise InputError(f"the constraint {shown} holds no unknown; state it as given instead", span)
    try:
        linear = all(quadratic_degree(side, unknowns) <= 1 for side in constraint.sides)
    except InputError:
        linear = False
    if not linear:
        raise InputError(f"the constraint {shown} is not linear; only linear equality constraints are supported", span)
