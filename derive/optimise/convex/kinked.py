"""Parts with kinks, and inequalities. Many lines lie beneath such a part, and a multiplier chooses among them."""

from abc import abstractmethod
from functools import cached_property

from derive import operators as ops
from derive.operators.pieces import pieces
from derive.optimise.convex.entries import times
from derive.optimise.convex.forms import AffineForm
from derive.optimise.convex.numbers import T, as_scale, at, tidy
from derive.optimise.convex.part import ArrayNames, Assumptions, ConvexPart
from derive.optimise.convex.ramps import ZERO, RampShape, as_ramps
from derive.optimise.convex.segments import segments
from derive.optimise.convex.smooth import SmoothLoss
from derive.prover.products import Sum
from derive.terms import Relation, Statement, Term, build
from derive.terms.statement import equal, nonnegative, nonzero


class Ramped(ConvexPart):
    """A part that the solver takes as a ramp."""

    ramp: RampShape


class Multiplied(Ramped):
    multiplier: Term

    @property
    @abstractmethod
    def limits(self) -> list[Statement]:
        """Within these, the multiplier's line lies beneath."""

    @property
    def touching(self) -> Statement:
        return equal(self.gap(self.argument), build.number(0))


class Kinked(Multiplied):
    def __init__(self, form: AffineForm, written: Term, naming: ArrayNames, formula: Term, ramp: RampShape) -> None:
        super().__init__(form, written, naming)
        self.formula, self.ramp, self.multiplier = formula, ramp, self.symbol("u", "v", "alpha", "beta", "a")

    @property
    def value(self) -> Term:
        return self.total(at(self.formula, self.at(self.argument)))

    @property
    def limits(self) -> list[Statement]:
        return self.ramp.limits(self.at(self.multiplier))

    @cached_property
    def slopes(self) -> Term:
        curvature = self.ramp.curvature
        return self.form.times(as_scale(curvature), self.multiplier).term() if curvature else self.multiplier

    def gap(self, array: Term) -> Term:
        return build.sub(at(self.formula, self.at(array)), self.ramp.line(self.at(self.multiplier), self.at(array)))


class Inequality(Multiplied):
    """z ≥ 0, for the sign 1, or z ≤ 0. It adds 0 to the objective wherever it holds."""

    def __init__(self, form: AffineForm, written: Statement, naming: ArrayNames, sign: int) -> None:
        super().__init__(form, written.left, naming)
        self.sign, self.statement, self.multiplier = sign, written, self.symbol("mu", "eta", "zeta", "rho")
        self.ramp = RampShape(ZERO, None, ZERO) if sign > 0 else RampShape(ZERO, ZERO, None)

    @property
    def value(self) -> None:
        return None

    @property
    def limits(self) -> list[Statement]:
        return [nonnegative(self.at(self.multiplier))]

    @property
    def slopes(self) -> Term:
        return build.neg(self.multiplier) if self.sign > 0 else self.multiplier

    def gap(self, array: Term) -> Term:
        return build.mul(self.at(self.multiplier), self.at(array) if self.sign > 0 else build.neg(self.at(array)))

    def allowed(self, array: Term) -> list[Statement]:
        return [Statement(self.at(array), Relation.AT_LEAST if self.sign > 0 else Relation.AT_MOST, build.number(0))]


class Bent(SmoothLoss, Ramped):
    """A parabola that goes on along its tangent, as the squared hinge does. It has a gradient."""

    def __init__(self, form: AffineForm, written: Term, naming: ArrayNames, formula: Term, ramp: RampShape) -> None:
        t, size = Sum.letter(T) - ramp.knot, tidy(ramp.curvature or ZERO)
        if ramp.lower is not None:
            inside, slope = t - ramp.lower, times(size, ops.larger(tidy(ramp.lower), t.term()))
        else:
            upper = ramp.upper or ZERO
            inside, slope = upper - t, build.neg(times(size, ops.larger(tidy(-upper), (-t).term())))
        super().__init__(form, written, naming, (formula, slope, pieces(inside.term(), size, build.number(0))), ())
        self.ramp, self.away_from_knot = ramp, [nonzero(inside.term())]


def kinked(form: AffineForm, formula: Term, written: Term, naming: ArrayNames, known: Assumptions) -> list[ConvexPart]:
    """A part for each ramp. A function that is one ramp keeps the formula that it was written with."""
    ramps = as_ramps(segments(formula, known), known)
    kinds = (Bent if ramp.curvature and (ramp.lower is None) != (ramp.upper is None) else Kinked for ramp in ramps)
    formulas = [formula] if len(ramps) == 1 else [ramp.formula for ramp in ramps]
    return [kind(form, written, naming, each, ramp) for kind, each, ramp in zip(kinds, formulas, ramps, strict=True)]
