"""What the hypotheses ask of one symbol, sorted by how it can be met."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from derive import operators as ops
from derive.exact.evaluating.inspection import both_ways, degree, difference, factors, free, is_zero, plain, uses
from derive.exact.sampling.isolate import isolate
from derive.operators import is_diagonal
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.optimum import is_optimiser
from derive.terms.statement import ORDERS, symmetric


class Gram(NamedTuple):
    """factorᵀ · middle · factor = product, where only the factor depends on the symbol."""

    factor: Term
    middle: Term | None
    product: Term


@dataclass
class Requirements:
    """What the hypotheses ask of one symbol, once the earlier symbols are set."""

    symbol: Term
    checks: list[Statement] = field(default_factory=list)

    # What can be drawn directly.
    is_symmetric: bool = False
    is_diagonal: bool = False
    sign: int = 0  # of a scalar, or of the eigenvalues
    is_strict: bool = False
    rank: Term | None = None

    # What has to be solved for.
    definitions: list[Term] = field(default_factory=list)
    linear: list[Term] = field(default_factory=list)  # residuals that are affine in the symbol
    partners: list[Term] = field(default_factory=list)  # later symbols in those residuals, which are affine in them too
    grams: list[Gram] = field(default_factory=list)
    curved: list[Statement] = field(default_factory=list)  # the other equations
    ranks: list[tuple[Term, Term]] = field(default_factory=list)  # a matrix that depends on the symbol, and its rank
    bounds: list[Statement] = field(default_factory=list)  # each with > or ≥
    optimum: tuple[Term, int] | None = None  # the symbol is this part of an optimal point
    law: Term | None = None

    def learn(self, hypothesis: Statement) -> None:
        hypothesis = hypothesis.oriented()
        if hypothesis.relation is Relation.DISTRIBUTED:
            self.law = hypothesis.right if hypothesis.left == self.symbol else self.law
        elif hypothesis.relation in ORDERS:
            self._learn_bound(hypothesis)
        elif hypothesis.relation is Relation.EQUAL and not any(
            self._learn_form(*sides) for sides in both_ways(hypothesis)
        ):
            self._learn_equation(hypothesis)

    def _learn_bound(self, bound: Statement) -> None:
        for sign, (side, other) in zip((1, -1), both_ways(bound), strict=True):
            if side == self.symbol and is_zero(other):
                self.sign, self.is_symmetric = sign, True
                self.is_strict |= bound.relation is Relation.GREATER
                return
        self.bounds.append(bound)
        self.is_symmetric |= self.symbol in bound.sides

    def _learn_form(self, side: Term, other: Term) -> bool:
        is_fixed = self.symbol not in free(other)
        if side == self.symbol and side.shape.is_square and other == plain(symmetric(side).right):
            self.is_symmetric = True
        elif side == self.symbol and side.shape.is_square and other == plain(is_diagonal(side).right):
            self.is_diagonal = True
        elif side.op is ops.rank and is_fixed and side.args[0] == self.symbol:
            self.rank = other
        elif side.op is ops.rank and is_fixed:
            self.ranks.append((side.args[0], other))
        elif is_optimiser(side) and self.symbol in build.parts(other):
            self.optimum = side, build.parts(other).index(self.symbol)
        else:
            return False
        return True

    def _learn_equation(self, equation: Statement) -> None:
        if any(side.op is Op.TUPLE for side in equation.sides):
            self.curved.append(equation)
            return
        if definition := isolate(self.symbol, equation):
            self.definitions.append(definition)
        if degree(difference(equation), {self.symbol: 1}) in (0, 1):
            self.linear.append(difference(equation))
        elif gram := next(filter(None, (_gram(self.symbol, *sides) for sides in both_ways(equation))), None):
            self.grams.append(gram)
        elif not definition or uses(equation.sides, ops.power):  # a root has two signs
            self.curved.append(equation)

    @property
    def is_shaped(self) -> bool:
        return not self.symbol.is_scalar and (self.is_symmetric or self.is_diagonal)


def _gram(symbol: Term, side: Term, other: Term) -> Gram | None:
    """Read FᵀF = C, FᵀMF = C, cFᵀF = C, ‖F‖ = c, ‖F‖² = c, and Qᵀ = Q⁻¹."""
    if side.op is Op.TRANSPOSE and other.op is ops.inverse and side.args == other.args:
        return Gram(side.args[0], None, plain(build.identity(side.shape.rows)))
    if symbol in free(other):
        return None
    match side:
        case Term(ops.norm, [factor]):
            return Gram(factor, None, plain(ops.power(other, 2)))
        case Term(ops.power, [Term(ops.norm, [factor]), Term(Op.NUMBER, _, 2)]):
            return Gram(factor, None, other)
        case Term(Op.DIV, [numerator, denominator]) if symbol not in free(denominator):
            return _gram(symbol, numerator, plain(build.mul(denominator, other)))
        case Term(Op.MUL):
            return _gram_of_product(symbol, side, other)
    return None


def _gram_of_product(symbol: Term, side: Term, other: Term) -> Gram | None:
    scalars, matrices = factors(side)
    if len(matrices) < 2 or any(symbol in free(factor) for factor in (*scalars, *matrices[1:-1])):
        return None
    first, *middle, last = matrices
    if first != plain(build.transpose(last)) and last != plain(build.transpose(first)):
        return None
    product = plain(build.div(other, build.mul(*scalars))) if scalars else other
    return Gram(last, plain(build.mul(*middle)) if middle else None, product)


@lru_cache(maxsize=1 << 12)
def step_for(symbol: Term, checks: tuple[Statement, ...], guides: tuple[Statement, ...]) -> Requirements:
    """A step that is built to meet the guides, and then has to pass the checks."""
    step = Requirements(symbol, list(checks))
    for guide in guides:
        step.learn(guide)
    return step
