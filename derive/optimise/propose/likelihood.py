"""Gaussian likelihoods: the logarithm of a density, and the best value of a variance or a precision."""

from collections.abc import Sequence
from fractions import Fraction

from derive import operators as ops
from derive.notation import unicode
from derive.optimise.propose.expander import Expander, involves, involving, whole_exponent
from derive.optimise.propose.factoring import bracketed
from derive.optimise.propose.products import Product, Scale, Sum
from derive.optimise.propose.squares import summands
from derive.terms import SCALAR, InputError, Op, Statement, Term, build
from derive.terms.binding import transform
from derive.terms.statement import equal, nonnegative, positive

_HALF = Scale.of(Fraction(1, 2))
_TWO_PI = build.mul(build.number(2), build.PI)


def is_density(term: Term, unknowns: Sequence[Term]) -> bool:
    """Whether the term is a product in which an unknown stands in an exponential."""
    if term.op in (ops.exp, ops.density):
        return involves(term, unknowns)
    return term.op in (Op.MUL, Op.DIV, Op.NAMED, Op.PRODUCT) and any(is_density(a, unknowns) for a in term.args)


def scale_unknowns(objective: Term, unknowns: Sequence[Term]) -> list[Term]:
    """The scalar unknowns under a logarithm, once `with_logs_expanded` has done its work."""
    logged = {node.args[0] for node in objective.walk() if node.op is ops.log}
    return [unknown for unknown in unknowns if unknown in logged]


def with_logs_expanded(algebra: Expander, term: Term, unknowns: Sequence[Term]) -> Term:
    """Each logarithm of a product, a power, a determinant or a density that holds an unknown is written as a sum."""

    def log(node: Term) -> Sum:
        match node:
            case _ if not involves(node, unknowns):
                return Sum(SCALAR) if node == build.number(1) else Sum.letter(ops.log(node))
            case Term(Op.NAMED, [body, *_]):
                return log(body)
            case Term(Op.MUL, factors) if all(factor.is_scalar for factor in factors):
                constants = [factor for factor in factors if not involves(factor, unknowns)]
                parts = [build.mul(*constants)] if constants else []
                return sum(map(log, parts + [f for f in factors if f not in constants]), Sum(SCALAR))
            case Term(Op.DIV, [above, below]):
                return log(above) - log(below)
            case Term(ops.inverse, [argument]):
                return -log(argument)
            case Term(ops.power, [base, exponent]) if base.op not in ops.NORMS or whole_exponent(node) != 2:
                return algebra.multiply(algebra.expand(exponent), log(base))
            case Term(ops.exp, [argument]):
                return algebra.expand(argument)
            case Term(Op.PRODUCT, [body, index]):
                return Sum.letter(build.summation(log(body).term(), index))
            case Term(ops.det, [matrix]):
                return log_det(matrix)
            case Term(ops.density, [point, mean, spread]):
                constant = algebra.multiply(algebra.expand(build.size(point.shape.rows)), log(_TWO_PI))
                return (constant + log_det(spread) + _distance(algebra, point, mean, spread)).times(-_HALF)
        return Sum.letter(ops.log(node))

    def log_det(matrix: Term) -> Sum:
        """log det(cR) = n log c + log det R."""
        scale, word = bracketed(algebra, algebra.expand(matrix, involving(unknowns))).products[0]
        scaled = algebra.multiply(algebra.expand(build.size(matrix.shape.rows)), log(scale.term()))
        return scaled + Sum.letter(ops.log(ops.det(build.mul(*word)))) if word else scaled

    def change(node: Term) -> Term:
        return log(node.args[0]).term().at(node.span) if node.op is ops.log and involves(node, unknowns) else node

    return transform(term, change)


def _distance(algebra: Expander, point: Term, mean: Term, spread: Term) -> Sum:
    """(x − m)ᵀS⁻¹(x − m), as a squared norm where S is a multiple of the identity."""
    residual = point if mean == build.zero(mean.shape) else build.sub(point, mean)
    precision = algebra.inverse(algebra.expand(spread, lambda term: term.op is Op.NAMED))
    if scale := precision.multiple_of_identity:
        length = Scale.of(residual if residual.is_scalar else ops.norm(residual))
        return Sum.identity(SCALAR).times(scale * length**2)
    return algebra.multiply(Sum.letter(build.transpose(residual)), precision, Sum.letter(residual))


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


def _without_number(scale: Scale) -> Term:
    return Scale(scale.number / abs(scale.number), scale.powers).term()


def _parts_with(objective: Term, symbol: Term) -> list[Term]:
    return [part for _, part in summands(objective, [symbol]) if involves(part, [symbol])]


def _unsupported(objective: Term, symbol: Term) -> InputError:
    name = unicode(symbol)
    why = f"it must enter as in a Gaussian likelihood, through log {name} and one power of {name}"
    return InputError(f"there is no closed form for {name}: {why}", _parts_with(objective, symbol)[-1].span)
