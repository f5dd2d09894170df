"""What a function of a derivation must return: an optimum, or the value of a formula."""

from collections.abc import Sequence
from itertools import pairwise
from math import prod

import numpy as np

from derive.audit.case import Data, array_shape
from derive.audit.objective import Objective
from derive.audit.truth import Truth, gauge, size_of
from derive.exact.structure import factors, free, plain, uses
from derive.proof.derivation import Derivation
from derive.proof.functions import Export, Parameter
from derive.proof.optimisation import Optimisation
from derive.terms import Op, Relation, Statement, Term
from derive.terms.existence import conditions
from numeric.reference.rational import rounded


class Contract:
    """`terms` are what the answer is computed from, and `results` have the shapes of its parts.

    `is_exacting` says that generated code can be right to the last digits, as it has no need to round the data first.
    """

    objective: Objective | None = None
    results: Sequence[Term] = ()
    is_exacting = False

    def __init__(
        self, name: str, parameters: Sequence[Parameter], terms: Sequence[Term], facts: Sequence[Statement]
    ) -> None:
        self.name, self.parameters, self.terms = name, parameters, [plain(term) for term in terms]
        self.symbols = [symbol for _, symbol in parameters if symbol.op is Op.SYMBOL]
        facts = [fact.map(plain) for fact in [*facts, *conditions(*terms)]]
        self.hypotheses = list(dict.fromkeys(filter(self._is_about_data, facts)))

    def _is_about_data(self, fact: Statement) -> bool:
        is_random = fact.relation is Relation.DISTRIBUTED or uses(fact.sides, Op.EXPECTATION, Op.COVARIANCE)
        symbols = {symbol for side in fact.sides for symbol in free(side) if symbol.op is Op.SYMBOL}
        return not is_random and symbols <= set(self.symbols)

    def truth(self, data: Data) -> Truth:
        """Raises NoSolution or NoValue where there is no answer."""
        raise NotImplementedError


class Optimum(Contract):
    objective: Objective

    def __init__(
        self, derivation: Derivation, problem: Optimisation, name: str, parameters: Sequence[Parameter]
    ) -> None:
        self.objective, self.results = Objective(problem), problem.unknowns
        terms = [self.objective.cost, *self.objective.residuals]
        super().__init__(name, parameters, terms, [*derivation.facts, *problem.convexity])
        self.is_exacting = not any(_combines_data(node, self.results) for term in terms for node in term.walk())

    def truth(self, data: Data) -> Truth:
        objective, shapes = self.objective, [array_shape(unknown, data.sizes) for unknown in self.results]
        if not objective.linear:
            best = objective.best_scale(data, [])
            return Truth([best], shapes, np.array([[1 / (float(best) or 1)]]), 1.0, 1.0, is_attained=best != 0)
        model = objective.quadratic(data)
        entries = model.minimiser.entries()
        size = size_of(entries) or size_of(model.g.entries()) / (model.curvature or 1) or 1.0
        places, gauges, is_attained = list(range(len(entries))), [np.full(len(entries), 1 / size)], True
        if objective.scale:
            best = objective.best_scale(data, entries)
            place = sum(map(prod, shapes[: list(self.results).index(objective.scale)]))
            unit = best or objective.best_scale(data, [0] * len(entries)) or 1
            entries.insert(place, best)
            places, is_attained = [j + (j >= place) for j in places], best != 0
            gauges = [gauge(len(entries), places, size), gauge(len(entries), [place], float(unit))]
        conditioning = model.condition, model.sensitivity(size)
        return Truth(entries, shapes, np.array(gauges), *conditioning, model.is_unique, is_attained, model, places)


class Formula(Contract):
    def __init__(self, derivation: Derivation, export: Export) -> None:
        self.results = [plain(export.formula)]
        super().__init__(export.name, export.parameters, self.results, [*derivation.facts, *export.step.given])

    def truth(self, data: Data) -> Truth:
        (formula,) = self.results
        entries = data.value(formula).entries()
        inverted = [node for node in formula.walk() if node.op in (Op.INVERSE, Op.PINV)]
        condition = prod(
            float(np.linalg.norm(rounded(data.value(node)), 2) * np.linalg.norm(rounded(data.value(node.args[0])), 2))
            for node in inverted
        )
        # The inverse of a Gram matrix, alone, can be had from the factor without forming the product.
        if len(inverted) == 1 and _matrices(formula) == inverted and _is_gram(inverted[0].args[0]):
            condition **= 0.5
        gauges = np.full((1, len(entries)), 1 / (size_of(entries) or 1))
        return Truth(entries, [array_shape(formula, data.sizes)], gauges, max(condition, 1), max(condition, 1))


def _matrices(term: Term) -> list[Term]:
    return list(factors(term)[1]) if term.op is Op.MUL else [term]


def _is_gram(term: Term) -> bool:
    parts = _matrices(term)
    return len(parts) == 2 and any(a.op is Op.TRANSPOSE and a.args[0] == b for a, b in (parts, parts[::-1]))


def _combines_data(node: Term, unknowns: Sequence[Term]) -> bool:
    """Whether a solver must add or multiply data here, and so round it, before it has a matrix and a target."""

    def is_data(term: Term) -> bool:
        return bool(free(term)) and free(term).isdisjoint(unknowns)

    if node.op is Op.ADD:
        nested = any(part.op is Op.ADD or (part.op is Op.NEG and part.args[0].op is Op.ADD) for part in node.args)
        return not node.is_scalar and (nested or sum(map(is_data, node.args)) > 1)
    if node.op is Op.MUL:
        scalars, matrices = factors(node)
        is_scaled = not node.is_scalar and any(map(is_data, matrices)) and bool(scalars)
        return is_scaled or any(is_data(a) and is_data(b) for a, b in pairwise(matrices))
    return not node.is_scalar and node.op in (Op.DIV, Op.POWER, Op.PINV, Op.HADAMARD)
