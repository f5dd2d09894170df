"""An order in which to set the symbols. Each hypothesis falls to the last of its symbols, which is built to meet it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random
from typing import NamedTuple

from derive.exact.isolate import isolate
from derive.exact.problem import Problem
from derive.exact.structure import degree, difference, factors, free, is_zero, plain
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.statement import ORDERS, is_diagonal, symmetric


class Gram(NamedTuple):
    """factorᵀ · middle · factor = product, where only the factor depends on the symbol."""

    factor: Term
    middle: Term | None
    product: Term


@dataclass
class Step:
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
    grams: list[Gram] = field(default_factory=list)
    curved: list[Statement] = field(default_factory=list)  # the other equations
    ranks: list[tuple[Term, Term]] = field(default_factory=list)  # a matrix that depends on the symbol, and its rank
    bounds: list[Statement] = field(default_factory=list)  # each with > or ≥
    optimum: tuple[Term, int] | None = None  # the symbol is this part of an optimal point
    law: Term | None = None

    def learn(self, hypothesis: Statement) -> None:
        hypothesis = hypothesis.oriented()
        if hypothesis.relation is Relation.DISTRIBUTED:
            self.law = hypothesis.right if hypothesis.left is self.symbol else self.law
        elif hypothesis.relation in ORDERS:
            self._learn_bound(hypothesis)
        elif hypothesis.relation is Relation.EQUAL and not any(self._learn_form(*sides) for sides in _both(hypothesis)):
            self._learn_equation(hypothesis)

    def _learn_bound(self, bound: Statement) -> None:
        for sign, (side, other) in zip((1, -1), _both(bound), strict=True):
            if side is self.symbol and is_zero(other):
                self.sign, self.is_symmetric = sign, True
                self.is_strict |= bound.relation is Relation.GREATER
                return
        self.bounds.append(bound)
        self.is_symmetric |= self.symbol in bound.sides

    def _learn_form(self, side: Term, other: Term) -> bool:
        is_fixed = self.symbol not in free(other)
        if side is self.symbol and side.shape.is_square and other is plain(symmetric(side).right):
            self.is_symmetric = True
        elif side is self.symbol and side.shape.is_square and other is plain(is_diagonal(side).right):
            self.is_diagonal = True
        elif side.op is Op.RANK and is_fixed and side.args[0] is self.symbol:
            self.rank = other
        elif side.op is Op.RANK and is_fixed:
            self.ranks.append((side.args[0], other))
        elif side.op is Op.OPTIMUM and side.data.startswith("arg") and self.symbol in build.parts(other):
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
        elif gram := next(filter(None, (_gram(self.symbol, *sides) for sides in _both(equation))), None):
            self.grams.append(gram)
        elif not definition:
            self.curved.append(equation)

    @property
    def is_shaped(self) -> bool:
        return not self.symbol.is_scalar and (self.is_symmetric or self.is_diagonal)


def _both(statement: Statement) -> tuple[tuple[Term, Term], ...]:
    return statement.sides, (statement.right, statement.left)


def _gram(symbol: Term, side: Term, other: Term) -> Gram | None:
    """Read FᵀF = C, FᵀMF = C, cFᵀF = C, ‖F‖ = c, ‖F‖² = c, and Qᵀ = Q⁻¹."""
    if side.op is Op.TRANSPOSE and other.op is Op.INVERSE and side.args == other.args:
        return Gram(side.args[0], None, plain(build.identity(side.shape.rows)))
    if symbol in free(other):
        return None
    match side:
        case Term(Op.NORM, [factor], "2"):
            return Gram(factor, None, plain(build.power(other, 2)))
        case Term(Op.POWER, [Term(Op.NORM, [factor], "2"), Term(Op.NUMBER, _, 2)]):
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
    if first is not plain(build.transpose(last)) and last is not plain(build.transpose(first)):
        return None
    product = plain(build.div(other, build.mul(*scalars))) if scalars else other
    return Gram(last, plain(build.mul(*middle)) if middle else None, product)


@lru_cache(maxsize=1 << 12)
def _step(symbol: Term, checks: tuple[Statement, ...], guides: tuple[Statement, ...] = ()) -> Step:
    step = Step(symbol, list(checks))
    for hypothesis in (*checks, *guides):
        step.learn(hypothesis)
    return step


class Planner:
    """Plans for some symbols, and for the hypotheses that they must meet."""

    def __init__(self, problem: Problem, symbols: Sequence[Term], hypotheses: Sequence[Statement]) -> None:
        self.symbols = symbols
        self.needs = {hypothesis: frozenset(problem.needs_of(hypothesis)) for hypothesis in hypotheses}

    def plan(self, random: Random, noise: float) -> list[Step]:
        """From the end backwards, take the symbol that can most easily meet all that is still asked of it."""
        left, pending, steps = list(self.symbols), dict(self.needs), []
        guides: list[Statement] = []
        jitter = {symbol: noise * random.random() - place / 1000 for place, symbol in enumerate(left)}
        while left:
            options = [self._option(symbol, pending, guides) for symbol in left]
            step = min(options, key=lambda option: self._difficulty(option, guides) + jitter[option.symbol])
            left.remove(step.symbol)
            guides = [g for g in (*guides, *step.checks) if any(part in left for part in _optimal_parts(g))]
            for check in step.checks:
                del pending[check]
            steps.append(step)
        return steps[::-1]

    def _option(self, symbol: Term, pending: dict[Statement, frozenset[Term]], guides: list[Statement]) -> Step:
        checks = tuple(hypothesis for hypothesis, needs in pending.items() if symbol in needs)
        return _step(symbol, checks, tuple(guide for guide in guides if symbol in _optimal_parts(guide)))

    def _difficulty(self, step: Step, guides: list[Statement]) -> float:
        """Only what involves other symbols counts, since the rest must be met in any order."""
        shared = _step(step.symbol, tuple(check for check in step.checks if len(self.needs[check]) > 1))
        equations = [c for c in shared.checks if c.relation is Relation.EQUAL and c.left.op is not Op.RANK]
        cost = 6.0 * len(shared.curved) + 2 * len(shared.grams) + 0.2 * len(shared.bounds)
        cost += sum(0.3 for c in shared.checks if c.relation is Relation.DISTRIBUTED and c.left is not step.symbol)
        cost += sum(9 for g in guides if step.symbol in self.needs[g] and step.symbol not in _optimal_parts(g))
        if equations:
            is_curved = len(step.curved) + len(step.grams) > len(shared.curved) + len(shared.grams)
            cost += 4 * is_curved + 1.5 * (len(equations) - 1) + (0 if shared.definitions or step.optimum else 0.7)
            cost += 0.8 * bool(step.sign) + 0.4 * step.is_symmetric + 2 * step.is_diagonal + 0.5 * bool(step.rank)
            cost += sum(3 for e in equations if _freedom(e.left) > _freedom(step.symbol))
        return cost


def _freedom(term: Term) -> int:
    """0 for a scalar, 1 for a vector and 2 for a matrix."""
    return sum(bool(size.names) or size.constant > 1 for size in term.shape)


def _optimal_parts(hypothesis: Statement) -> tuple[Term, ...]:
    """The unknowns in (a, b) = argmin f. Each is set from the optimum, so all come after the symbols of f."""
    for side, other in _both(hypothesis):
        if side.op is Op.TUPLE and other.op is Op.OPTIMUM:
            return side.args
    return ()
