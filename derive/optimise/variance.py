"""The method for the variance or the precision of a Gaussian likelihood, with the other unknowns held fixed."""

from collections.abc import Sequence
from fractions import Fraction

from derive import operators as ops
from derive.derivation.step import Step
from derive.notation import unicode
from derive.optimise.algebra.expander import Expander, involves, involving, summands
from derive.optimise.algebra.factoring import bracketed
from derive.optimise.method import MethodSteps, WorkingProblem
from derive.optimise.proposals import root_of
from derive.prover.products import Product, Scale, Sum
from derive.terms import SCALAR, InputError, Statement, Term, build
from derive.terms.statement import equal, nonnegative, positive


def scale_unknowns(objective: Term, unknowns: Sequence[Term]) -> list[Term]:
    """The scalar unknowns under a logarithm, once `with_logs_expanded` has done its work."""
    logged = {node.args[0] for node in objective.walk() if node.op is ops.log}
    return [unknown for unknown in unknowns if unknown in logged]


class Variance:
    """To minimise A·sᵏ − μ·log sᵏ over s > 0, set A·sᵏ = μ. For σ² the power k is −1, for σ it is −2."""

    def __init__(self, algebra: Expander, objective: Term, sign: int, symbol: Term) -> None:
        self.symbol, self.sign = symbol, sign
        weights, logs = self._collect(algebra, objective)
        if len(weights) != 1 or not logs:
            raise _unsupported(objective, symbol)
        ((self.exponent, weight),) = weights.items()
        self.weight = bracketed(algebra, weight).products[0].scale
        self.count = bracketed(algebra, logs).products[0].scale / Scale.of(-self.exponent)
        if involves(self.count.term(), algebra.unknowns):
            raise _unsupported(objective, symbol)
        for scale, way in ((self.count, "logarithm"), (self.weight, "power")):
            if algebra.holds(nonnegative((-scale).term())):
                goal, other = ("minimum", "maximise") if sign > 0 else ("maximum", "minimise")
                why = f"the {way} of {unicode(symbol)} has the wrong sign; did you mean to {other} it?"
                raise InputError(f"there is no {goal}: {why}", _parts_with(objective, symbol)[0].span)
        self.residual_condition = positive(_without_number(self.weight))
        needs = (positive(_without_number(self.count)), self.residual_condition)
        self.conditions = tuple(need for need in needs if not algebra.holds(need))

    def _collect(self, algebra: Expander, objective: Term) -> tuple[dict[int, Sum], Sum]:
        symbol, logarithm = self.symbol, ops.log(self.symbol)
        weights: dict[int, Sum] = {}
        logs = Sum(SCALAR)
        for scale, _ in algebra.expand(objective, involving([symbol])).times(Scale.of(self.sign)).products:
            match [power for power in scale.powers if involves(power[0], [symbol])]:
                case []:
                    continue
                case [(atom, k)] if atom == symbol:
                    weights[k] = weights.get(k, Sum(SCALAR)) + Sum(SCALAR, (Product(scale / Scale.of(atom) ** k),))
                case [(atom, 1)] if atom == logarithm:
                    logs += Sum(SCALAR, (Product(scale / Scale.of(atom)),))
                case _:
                    raise _unsupported(objective, symbol)
        return weights, logs

    @property
    def derivative(self) -> Term:
        s, k = Scale.of(self.symbol), Scale.of(self.sign * self.exponent)
        return Sum.of(SCALAR, [Product(k * self.weight * s**self.exponent / s), Product(-k * self.count / s)]).term()

    @property
    def best(self) -> Scale:
        """The best value of s to the power |k|."""
        return self.weight / self.count if self.exponent < 0 else self.count / self.weight

    @property
    def equation(self) -> Statement:
        return equal((Scale.of(self.symbol) ** abs(self.exponent)).term(), self.best.term())

    def root(self, value: Term) -> Term:
        return value if abs(self.exponent) == 1 else ops.power(value, Fraction(1, abs(self.exponent)))

    def excess(self, other: Term) -> Term:
        """f(t) − f(s) at the best s: it is μ(u − 1 − log u), with u = (t/s)ᵏ."""
        u = ((Scale.of(other) / Scale.of(self.symbol)) ** self.exponent).term()
        gap = build.add(u, build.neg(build.number(1)), build.neg(ops.log(u)))
        return (self.count * Scale.of(self.sign)).term((gap,))


class VarianceSteps(MethodSteps):
    def __init__(self, problem: WorkingProblem, algebra: Expander, symbol: Term) -> None:
        self.variance, self.symbol = Variance(algebra, problem.function.args[0], problem.sign, symbol), symbol
        super().__init__(problem, algebra, [symbol], self.variance.conditions)

    def gradient(self, formulas: Sequence[Term] | None, reason: str) -> Step:
        derivative = build.derivative(self.problem.function, self.symbol)
        claims = self.paired([derivative], formulas or [self.variance.derivative])
        default = f"Differentiate with respect to {unicode(self.symbol)}."
        return self.add("gradient", claims, reason or default, found=[claims[0].right])

    def collected(self, gradients: Sequence[Term]) -> Sequence[Statement]:
        best = root_of(gradients[0], self.symbol, self.derivation.scope)
        return [self.variance.equation if best is None else equal(self.symbol, best)]

    def stationary(self, claims: Sequence[Statement] | None, reason: str) -> Step:
        default = "Set the derivative to zero, and clear the fractions."
        step = self.add("stationary", claims or [self.variance.equation], reason or default, self.vanishing())
        if step.claims[0].left == self.symbol and self.symbol not in step.claims[0].right.walk():
            self.assignments = [step.claims[0].sides]
        return step

    def optimal(self, reason: str) -> Step:
        other = build.symbol(self.derivation.vocabulary.unused("t", "s", "v"))
        given = [*self.equations, positive(other), *self.convexity]
        excess = self.variance.excess(other)
        claims = [equal(self.problem.change_at({self.symbol: other}), excess)]
        default = f"No other value {unicode(other)} does better, since log u ≤ u − 1."
        if len(self.problem.unknowns) > 1:
            default += " The best value of the rest did not depend on it, so together they are the global "
            default += f"{self.problem.goal}."
        sign = self.never_better(excess)
        return self.add(
            "optimal", [*claims, sign], reason or default, given, {sign: [positive(other), *self.convexity]}
        )

    def closed_form(self, formulas: Sequence[Term] | None, reason: str, given: Sequence[Statement]) -> Step:
        claims = self.paired(self.unknowns, formulas or [self.variance.root(self.variance.best.term())])
        reason = reason or "Take the positive root."
        step = self.add("closed form", claims, reason, [*self.equations, *given], found=[claims[0].right])
        self.assignments, self.conditions = [claims[0].sides], (*given, *step.conditions)
        return step


def _without_number(scale: Scale) -> Term:
    return Scale(scale.number / abs(scale.number), scale.powers).term()


def _parts_with(objective: Term, symbol: Term) -> list[Term]:
    return [part for _, part in summands(objective, [symbol]) if involves(part, [symbol])]


def _unsupported(objective: Term, symbol: Term) -> InputError:
    name = unicode(symbol)
    why = f"it must enter as in a Gaussian likelihood, through log {name} and one power of {name}"
    return InputError(f"there is no closed form for {name}: {why}", _parts_with(objective, symbol)[-1].span)
