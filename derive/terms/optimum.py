"""The parts of an argmin, argmax, min or max."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from derive.terms import build
from derive.terms.binding import free_symbols, substitute
from derive.terms.existence import conditions, mentions
from derive.terms.statement import ORDERS, Relation, Statement, symmetric
from derive.terms.term import Op, Term


class Optimum(NamedTuple):
    is_minimum: bool
    objective: Term
    variables: tuple[Term, ...]
    constraints: tuple[Statement, ...]

    @staticmethod
    def of(term: Term) -> Optimum:
        objective, variables, *constraints = term.args
        statements = tuple(map(Statement.from_constraint, constraints))
        return Optimum(term.data.endswith("min"), objective, build.parts(variables), statements)

    @property
    def existence(self) -> list[Statement]:
        """What the variables must meet for the objective and the constraints to exist."""
        sides = (side for constraint in self.constraints for side in constraint.sides)
        return [c for c in conditions(self.objective, *sides) if any(mentions(c, x) for x in self.variables)]

    def bounds(self, hypotheses: Iterable[Statement]) -> list[Statement]:
        """The hypotheses that say where the variables range, such as s > 0, ‖w‖ ≤ t or Σ = Σᵀ."""

        def is_bound(side: Term, other: Term) -> bool:
            symbols = {symbol for symbol in free_symbols(side) if symbol.op is Op.SYMBOL}
            return bool(symbols) and symbols <= set(self.variables) and symbols.isdisjoint(free_symbols(other))

        symmetries = [symmetric(x) for x in self.variables if x.shape.is_square]
        return [
            h
            for h in hypotheses
            if h in symmetries or (h.relation in ORDERS and (is_bound(*h.sides) or is_bound(*h.sides[::-1])))
        ]

    def at(self, point: Sequence[Term]) -> Callable[[Term], Term]:
        return partial(substitute, values=dict(zip(self.variables, point, strict=True)))


def is_optimiser(term: Term) -> bool:
    return term.op is Op.OPTIMUM and term.data.startswith("arg")


def optimum_claim(statement: Statement) -> tuple[Optimum, tuple[Term, ...]] | None:
    """The problem and the point of "point = argmin f", written either way round."""
    for side, other in (statement.sides, statement.sides[::-1]):
        if statement.relation is Relation.EQUAL and is_optimiser(side) and not is_optimiser(other):
            problem, point = Optimum.of(side), build.parts(other)
            if [x.shape for x in problem.variables] == [value.shape for value in point]:
                return problem, point
    return None
