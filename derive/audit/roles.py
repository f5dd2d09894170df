"""The part that each argument and each size plays in a contract."""

import numpy as np

from derive.audit.case import Case, Sizes, array_shape
from derive.audit.contracts import Contract
from derive.audit.kinds import LARGE
from derive.exact.evaluating.inspection import factors, free, symbols_in
from derive.operators import is_diagonal
from derive.terms import ONE, Op, Relation, Statement, Term, build
from derive.terms.binding import size_names
from derive.terms.statement import symmetric

_LEVELS = (1.0, 0.0, -1.0, 2.0, 3.0, 7.0, 0.5, 0.3, 0.7, 0.05, -0.5, -2.0)


class Roles:
    def __init__(self, contract: Contract) -> None:
        self.contract, hypotheses = contract, contract.hypotheses
        sides = [side for hypothesis in hypotheses for side in hypothesis.sides]
        self.names = size_names([*(s for _, s in contract.parameters), *contract.terms, *contract.results, *sides])
        self.dimensions = {size for term in (*contract.terms, *sides) for node in term.walk() for size in node.shape}
        stated = {symbol: _structures(symbol, hypotheses) for symbol in contract.symbols}
        self.structures = {symbol: next(iter(found), "") for symbol, found in stated.items()}
        built_in = [stated[symbol][name] for symbol, name in self.structures.items() if name]
        self._left_to_chance = [fact for fact in hypotheses if fact.oriented() not in built_in]
        limits = [symbols_in(fact.sides) for fact in hypotheses if fact.relation is not Relation.EQUAL]
        self.bounded = {symbol for symbols in limits for symbol in symbols}
        # Numbers, and vectors of them, that have a bound of their own. Weights and variances count too.
        self.penalties = [s for s in contract.symbols if ONE in s.shape and [s] in limits]
        self.levels = {symbol: levels for symbol in contract.symbols if (levels := _levels(symbol, hypotheses))}
        self.design = self._design()
        # The design's samples run along the axis that the unknowns do not share.
        shared = {size for result in contract.results for size in result.shape}
        shape = self.design.shape if self.design else None
        self.is_turned = shape is not None and shape.rows in shared and shape.cols not in shared
        self.samples, self.features = (shape.T if self.is_turned else shape) if shape else (ONE, ONE)
        # Tall equations would contradict each other.
        others = [contract.terms[0], *contract.inequalities]
        self.is_constraint = self.design is not None and not any(self.design in free(term) for term in others)

    def _design(self) -> Term | None:
        """The matrix that is made hard: the first that multiplies an unknown, with no structure if there is one."""
        symbols = self.contract.symbols
        products = [node for term in self.contract.terms for node in term.walk() if node.op is Op.MUL]
        beside = [f for node in products if not free(node) <= set(symbols) for f in factors(node)[1]]
        ordered = symbols_in([*(f for f in beside if set(symbols_in([f])) <= set(symbols)), *symbols])
        matrices = [symbol for symbol in ordered if ONE not in symbol.shape]
        return min(matrices, key=lambda symbol: bool(self.structures[symbol]), default=None)

    def to_test(self, kind: str) -> list[Statement]:
        """A large matrix has its structure by construction, and a test of definiteness would take long."""
        return self._left_to_chance if kind in LARGE else self.contract.hypotheses

    def is_target(self, symbol: Term) -> bool:
        """Whether it has a row for each sample, beside the design."""
        return self.design not in (None, symbol) and symbol.shape.rows == self.samples != symbol.shape.cols

    def sized(self, samples: int, features: int) -> dict[str, int]:
        return dict.fromkeys(self.samples.names, samples) | dict.fromkeys(self.features.names, features)

    def is_wide(self, case: Case) -> bool:
        """Whether there are fewer samples than features, and they are independent."""
        samples, features = (size.value(case.sizes) for size in (self.samples, self.features))
        return self.design is not None and samples < features and case.data.matrices[self.design].rank() == samples

    def allows(self, sizes: Sizes) -> bool:
        rules = [fact for fact in self.contract.hypotheses if not any(map(free, fact.sides))]
        return all(size.value(sizes) >= 1 for size in self.dimensions) and not Case("", sizes, {}).data.broken(rules)


def _levels(symbol: Term, hypotheses: list[Statement]) -> list[float]:
    """The entries to draw for labels, probabilities and a table of counts: those that its own facts allow.

    There are none for an array that any numbers suit, or for a vector that any positive numbers suit.
    """
    own = [fact for fact in hypotheses if symbols_in(fact.sides) == [symbol] and _is_by_entry(fact, symbol)]
    if not own:
        return []
    sizes = dict.fromkeys(size_names([side for fact in own for side in fact.sides]), 2)
    shape = array_shape(symbol, sizes)
    allowed = [x for x in _LEVELS if not Case("", sizes, {symbol: np.full(shape, x)}).data.broken(own)]
    return [] if len(shape) == 1 and set(allowed) >= {x for x in _LEVELS if x > 0} else allowed


def _is_by_entry(fact: Statement, symbol: Term) -> bool:
    """Whether it speaks of each entry alone, so that the symbol stands only under free indices."""
    indices = symbols_in(fact.sides, Op.UNIT)
    parents = (node for node in fact.walk() if symbol in node.args)
    is_indexed = all(node.op in (Op.ENTRY, Op.ROW) and node.args[1] in indices for node in parents)
    return is_indexed and fact.left.is_scalar and len(indices) == sum(size != ONE for size in symbol.shape) > 0


def _structures(symbol: Term, hypotheses: list[Statement]) -> dict[str, Statement]:
    """What the hypotheses say of a square matrix by itself, the strongest first."""
    if symbol.is_scalar or not symbol.shape.is_square:
        return {}
    oriented, zero = [fact.oriented() for fact in hypotheses], build.zero(symbol.shape)
    facts = [
        ("diagonal", is_diagonal(symbol)),
        ("definite", Statement(symbol, Relation.GREATER, zero)),
        ("semidefinite", Statement(symbol, Relation.AT_LEAST, zero)),
        ("symmetric", symmetric(symbol)),
        ("symmetric", Statement(build.transpose(symbol), Relation.EQUAL, symbol)),
    ]
    return {name: fact for name, fact in facts if fact in oriented}
