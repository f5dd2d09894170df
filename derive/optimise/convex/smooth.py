"""Sums of a smooth convex function of an affine form."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

from derive import operators as ops
from derive.notation import unicode
from derive.optimise.convex.entries import times
from derive.optimise.convex.forms import AffineForm
from derive.optimise.convex.numbers import T, at, by_function_of_t, derivatives, quotient, tidy
from derive.optimise.convex.part import ArrayNames, Assumptions, ConvexPart
from derive.optimise.convex.refusals import WRONG_WAY, OutOfReach
from derive.prover.products import Scale, Sum
from derive.terms import SCALAR, Relation, Statement, Term, build
from derive.terms.existence import conditions, mentions
from derive.terms.statement import equal, nonnegative, positive


class Smooth(ConvexPart):
    """A part that has a gradient. Its line is the tangent."""

    @abstractmethod
    def calculus(self, name: str) -> tuple[list[Statement], list[Statement]]:
        """Claims on the derivatives of φ, in a variable of this name; and their hypotheses."""

    @property
    @abstractmethod
    def hessian(self) -> Term:
        """By z, if that is a vector or a number."""

    @abstractmethod
    def bend(self, move: Term) -> Term:
        """The second derivative, as z moves along this array."""

    @abstractmethod
    def slope_change(self, move: Term) -> Term:
        """The derivative of the array of slopes, as z moves along this array."""

    def polynomial(self, move: Term) -> Term:
        """Taylor's, of degree two, without its constant."""
        linear = self.total(build.mul(self.at(self.slopes), self.at(move)))
        return build.add(linear, build.div(self.bend(move), build.number(2)))

    @abstractmethod
    def completed(self, move: Term) -> list[Statement]:
        """That a summand of that polynomial is made of weighted squares."""

    @property
    def twice_differentiable(self) -> list[Statement]:
        """What z must meet for that."""
        return []


class SmoothLoss(Smooth):
    def __init__(
        self,
        form: AffineForm,
        written: Term,
        naming: ArrayNames,
        formulas: tuple[Term, Term, Term],
        domain: Sequence[Statement],
    ) -> None:
        super().__init__(form, written, naming)
        self.formula, self.slope, self.curvature = formulas
        self.domain = list(domain)  # each is T > a bound, or T < a bound
        self.away_from_knot: list[Statement] = []  # where the second derivative exists

    @property
    def value(self) -> Term:
        return self.total(at(self.formula, self.at(self.argument)))

    def _each(self, formula: Term, *names: str) -> Term:
        return build.named(self.naming.reserve(*names), self.form.placed(at(formula, self.at(self.argument))))

    @cached_property
    def slopes(self) -> Term:
        return self._each(self.slope, "u", "v", "a")

    @cached_property
    def curvatures(self) -> Term:
        return self._each(self.curvature, "d", "c", "k")

    def over_rows(self, formula: Term, direction: Sum) -> Sum:
        """Σ formula(zᵢ) · directionᵢ"""
        return Sum.letter(self.total(times(at(formula, self.at(self.argument)), direction.term())))

    def gap(self, array: Term) -> Term:
        return self.above_tangent(self.at(array), self.at(self.argument))

    def above_tangent(self, end: Term, start: Term) -> Term:
        rise = times(at(self.slope, start), build.sub(end, start))
        return build.add(at(self.formula, end), *(times(build.neg(each)) for each in (at(self.formula, start), rise)))

    def allowed(self, array: Term) -> list[Statement]:
        return self.within(self.domain, self.at(array))

    def within(self, bounds: Sequence[Statement], point: Term) -> list[Statement]:
        return [bound.map(lambda side: at(side, point)) for bound in bounds]

    def calculus(self, name: str) -> tuple[list[Statement], list[Statement]]:
        t = build.symbol(name)
        formula, slope, curvature = (at(each, t) for each in (self.formula, self.slope, self.curvature))
        claims = [equal(build.derivative(formula, t), slope), equal(build.derivative(slope, t), curvature)]
        return [*claims, nonnegative(curvature)], self.within([*self.domain, *self.away_from_knot], t)

    @property
    def hessian(self) -> Term:
        return ops.diag(self.curvatures) if self.indices else self.curvatures

    def bend(self, move: Term) -> Term:
        return self.total(build.mul(self.at(self.curvatures), ops.power(self.at(move), 2)))

    def slope_change(self, move: Term) -> Term:
        return (ops.hadamard if self.indices else build.mul)(self.curvatures, move)

    @property
    def twice_differentiable(self) -> list[Statement]:
        return self.within(self.away_from_knot, self.at(self.argument))

    def completed(self, move: Term) -> list[Statement]:
        u, d, step, two = self.at(self.slopes), self.at(self.curvatures), self.at(move), build.number(2)
        row = build.add(build.mul(u, step), build.div(build.mul(d, ops.power(step, 2)), two))
        square = build.mul(build.div(d, two), ops.power(build.add(step, build.div(u, d)), 2))
        return [equal(row, build.sub(square, build.div(ops.power(u, 2), build.mul(two, d))))]


def loss(
    form: AffineForm, formula: Term, written: Term, naming: ArrayNames, known: Assumptions, bounds: Sequence[Statement]
) -> SmoothLoss:
    """`bounds` are those that the user has stated of T."""
    slope, curvature = derivatives(formula)
    needed = [c for c in conditions(formula, slope, curvature) if mentions(c, T)]
    domain: list[Statement] = []
    for condition in needed:
        if not known.holds(condition, *domain):
            domain.append(_bound(condition, needed, known, bounds))
    _require_upward(curvature, domain, known)
    return SmoothLoss(form, written, naming, (formula, slope, curvature), domain)


def _bound(
    condition: Statement, needed: Sequence[Statement], known: Assumptions, stated: Sequence[Statement]
) -> Statement:
    """A condition as an open bound on T. The minimum must not lie on its edge, so the slope must not exist there."""
    side = build.sub(*condition.oriented().sides)
    coefficients, shown = by_function_of_t(side), unicode(condition.map(lambda each: at(each, _SHOWN)))
    steepness = coefficients.get(Scale.of(T), Sum(SCALAR))
    if condition.relation is Relation.EQUAL or not steepness or {*coefficients} - {Scale(), Scale.of(T)}:
        raise OutOfReach(f"exists only where {shown}, which cannot be shown; give the signs of the data")
    edge = tidy(-quotient(coefficients.get(Scale(), Sum(SCALAR)), steepness))
    above, below = Statement(T, Relation.GREATER, edge), Statement(T, Relation.LESS, edge)
    if condition.relation is Relation.UNEQUAL:
        sides = (b for b in (above, below) if known.holds(nonnegative(build.sub(*b.oriented().sides)), *stated))
    else:
        sides = (b for b in (above, below) if known.holds(condition, b))
    if (bound := next(sides, None)) is None:
        raise OutOfReach(f"exists only where {shown}; say on which side of {unicode(edge)} it is taken")
    if condition.relation is Relation.AT_LEAST and not any(
        known.holds(positive(side), condition, c) for c in needed[:-1]
    ):
        raise OutOfReach(f"exists only where {shown}, and its minimum may lie on that edge")
    return bound


def _require_upward(curvature: Term, domain: Sequence[Statement], known: Assumptions) -> None:
    if known.holds(nonnegative(curvature), *domain):
        return
    why = f"is not convex, or cannot be shown to be: its second derivative {unicode(at(curvature, _SHOWN))}"
    if known.holds(nonnegative(build.neg(curvature)), *domain):
        raise OutOfReach(WRONG_WAY)
    for function, coefficient in by_function_of_t(curvature).items():
        if not known.holds(nonnegative(function.term()), *domain):
            raise OutOfReach(f"{why} may be negative")
        known.require(tidy(coefficient), f"{why} may be negative")


_SHOWN = build.symbol("t")
