"""Facts and terms, made ready for sampling: every hypothesis that a point must meet, and what each depends on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from flint import fmpq_mat

from derive import operators as ops
from derive.arithmetic.limits import Budget
from derive.exact.evaluating.evaluator import Evaluator
from derive.exact.evaluating.inspection import plain, symbols_in, uses
from derive.exact.evaluating.judge import is_true
from derive.exact.evaluating.model import Model
from derive.exact.evaluating.point import SMALL, Point
from derive.exact.sampling.blockwise import block_by_block
from derive.exact.sampling.functions import with_polynomials
from derive.terms import Op, Relation, Size, Statement, Term
from derive.terms.binding import size_names
from derive.terms.chance import MOMENTS
from derive.terms.existence import conditions, constant_value
from derive.terms.statement import nonnegative

Sizes: TypeAlias = Mapping[str, int]
# A symbol is set to a matrix, or to a term in earlier symbols, which may be irrational.
Settings: TypeAlias = dict[Term, fmpq_mat | Term]


class Assignment(NamedTuple):
    sizes: Sizes
    settings: Settings


class Constraints:
    def __init__(
        self,
        facts: Sequence[Statement],
        terms: Sequence[Term],
        needs: Sequence[Statement] = (),
        draws: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """`draws` tells by its name whether a moment that the facts leave open is a symbol with a value."""
        self._written = facts
        self.facts = list(dict.fromkeys(fact.map(self.plain) for fact in facts))
        self.terms = [self.plain(term) for term in terms]
        self.model = Model(self.facts, self.terms, draws)
        sides = [side for fact in self.facts for side in fact.sides]
        everything = [*sides, *self.terms]
        hypotheses = list(self.facts)
        wholes = (*self.facts, *conditions(*everything))
        hypotheses += [part.map(self.plain) for whole in wholes for part in block_by_block(whole)]
        hypotheses += [condition.map(self.plain) for condition in (*conditions(*everything), *needs)]
        hypotheses += [nonnegative(law.spread).map(plain) for law in self.model.laws.values() if law.spread]
        hypotheses += self.model.guides
        if self.model.laws and (uses(self.terms, *MOMENTS, Op.NORMAL) or uses(sides, *MOMENTS)):
            hypotheses += self.model.almost_surely()
        self.hypotheses = list(dict.fromkeys(hypotheses))
        self.symbols = symbols_in([*self.terms, *sides, *self.model.parameters])
        self.size_names = size_names([*self.symbols, *self.terms, *sides])
        nodes = {node: None for term in everything for node in term.walk()}
        self.dimensions: list[Size] = list(dict.fromkeys(size for node in nodes for size in node.shape))
        self.has_roots = any(map(_may_be_root, nodes))

    def plain(self, term: Term) -> Term:
        """As the evaluator takes it."""
        return plain(with_polynomials(term, self._written))

    def needs(self, terms: Sequence[Term]) -> list[Term]:
        """The symbols that must be set before the terms have values."""
        terms = list(terms)
        if uses(terms, Op.OPTIMUM):
            optima = [node for term in terms for node in term.walk() if node.op is Op.OPTIMUM]
            terms += [side for optimum in optima for fact in self.model.domain(optimum) for side in fact.sides]
        return symbols_in([*terms, *self.model.parameters] if uses(terms, *MOMENTS) else terms)

    def needs_of(self, statement: Statement) -> list[Term]:
        is_derived = statement.relation is Relation.DISTRIBUTED and statement not in self.model.sources
        return self.needs([*statement.sides, *(self.model.parameters if is_derived else ())])

    def origin(self, sizes: Sizes, budget: Budget) -> Point:
        """The point at which no symbol is set yet."""
        return Evaluator(sizes, self.model, budget, {}, any(size.value(sizes) > SMALL for size in self.dimensions))

    def point(self, example: Assignment, budget: Budget) -> Point:
        """A fresh point, with nothing remembered from the construction of the example."""
        point = self.origin(example.sizes, budget)
        for symbol, setting in example.settings.items():
            point = point.with_symbol(symbol, setting)
        return point

    def is_met(self, point: Point, hypotheses: Iterable[Statement] | None = None) -> bool:
        is_shaped = all(size.value(point.sizes) >= 1 for size in self.dimensions)
        return is_shaped and all(is_true(point, h) for h in (self.hypotheses if hypotheses is None else hypotheses))


def _may_be_root(term: Term) -> bool:
    if term.op is ops.power:
        exponent = constant_value(term.args[1])
        return exponent is None or exponent.denominator > 1
    return any(part.op in (ops.norm, ops.spectral_norm) for part in term.args)
