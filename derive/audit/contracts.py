"""What a function of a derivation must return: an optimum, or the value of a formula."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from math import prod

import numpy as np
from numpy.random import Generator

from derive import operators as ops
from derive.arithmetic.limits import Declined, NoValue
from derive.audit.case import Data, Sizes, array_shape
from derive.audit.exact_answer import ExactAnswer, gauge, size_of
from derive.audit.kinds import LARGE
from derive.audit.objective import Objective
from derive.audit.probing import MOST_READ, Probed, probing_work
from derive.audit.thoroughness import work
from derive.derivation.exports import Export, Parameter
from derive.derivation.ledger import Ledger
from derive.exact.evaluating.inspection import factors, free, plain, symbols_in, uses
from derive.optimise.optimisation import Optimisation
from derive.script import Derivation
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import transform
from derive.terms.existence import conditions
from numeric.reference.rational import NoSolution, rounded

NUDGE = 2.0**-90  # a change of the data, by which conditioning is measured


class Contract:
    """`terms` are what the answer is computed from, and `results` have the shapes of its parts.

    `is_exacting` says that generated code can be right to the last digits, as it has no need to round the data first.
    """

    objective: Objective | None = None
    results: Sequence[Term] = ()
    is_exacting = False
    closed_form_needs: Sequence[Statement] = ()
    equations: Sequence[Statement] = ()  # constraints that chance data may not let any allowed point meet
    inequalities: Sequence[Term] = ()  # what a constraint keeps from being negative
    has_mean = False  # whether the data are centred, so that a constant column leaves no optimum
    takes_labels = False  # whether its targets may well be classes or counts
    most_trials = 400  # in the shrinking of a fault
    widest_unit = 24  # the power of 10 by which badly scaled data may be multiplied or divided

    def __init__(
        self, name: str, parameters: Sequence[Parameter], terms: Sequence[Term], facts: Sequence[Statement]
    ) -> None:
        self.name, self.parameters, self.terms = name, parameters, [plain(term) for term in terms]
        self.symbols = [symbol for _, symbol in parameters if symbol.op is Op.SYMBOL]
        self.hypotheses = self.about_data([*facts, *conditions(*terms)])

    def about_data(self, facts: Sequence[Statement]) -> list[Statement]:
        return _about(self.symbols, facts)

    def about_unknowns(self, facts: Sequence[Statement]) -> list[Statement]:
        return [fact for fact in _about([*self.symbols, *self.results], facts) if not self.about_data([fact])]

    def truth(self, data: Data) -> ExactAnswer:
        """Raises NoSolution or NoValue where there is no answer."""
        raise NotImplementedError

    def large_truth(self, data: Data) -> ExactAnswer:
        """For well-conditioned data of great size."""
        return self.truth(data)

    def truth_at(self, data: Data, kind: str = "") -> ExactAnswer | None:
        try:
            return self.large_truth(data) if kind in LARGE else self.truth(data)
        except (NoSolution, NoValue, OverflowError):
            return None

    def work(self, sizes: Sizes) -> int:
        """An estimate for a large case."""
        return work(self.terms, sizes)

    def with_rounding(self, rng: Generator, is_naive: bool) -> "Contract":
        """The contract, nudged as a fair way of computing it would round it; or a naive way."""
        return self


class OptimumContract(Contract):
    objective: Objective

    def __init__(self, derivation: Ledger, problem: Optimisation, name: str, parameters: Sequence[Parameter]) -> None:
        self.objective, self.results = Objective(problem), problem.unknowns
        terms = [self.objective.cost, *self.objective.residuals]
        super().__init__(name, parameters, terms, [*derivation.facts, *problem.convexity])
        self.is_exacting = not any(_combines_data(node, self.results) for term in terms for node in term.walk())
        self.closed_form_needs = self.about_data(problem.conditions)

    def work(self, sizes: Sizes) -> int:
        count = self.objective.count(sizes)
        return (
            probing_work(self.objective, sizes) if count > MOST_READ else self.objective.work(sizes, (count + 2) ** 2)
        )

    def large_truth(self, data: Data) -> ExactAnswer:
        if self.objective.count(data.sizes) <= MOST_READ:
            return self.truth(data)
        shapes = [array_shape(unknown, data.sizes) for unknown in self.results]
        return Probed.of(self.objective, shapes, lambda answer: [(data, answer)])

    def truth(self, data: Data) -> ExactAnswer:
        objective, shapes = self.objective, [array_shape(unknown, data.sizes) for unknown in self.results]
        if not objective.linear:
            best = objective.best_scale(data, [])
            return ExactAnswer([best], shapes, np.array([[1 / (float(best) or 1)]]), 1.0, 1.0, is_attained=best != 0)
        model = objective.quadratic(data)
        entries = model.minimiser.entries()
        size = model.size
        places, gauges, is_attained = list(range(len(entries))), [np.full(len(entries), 1 / size)], True
        bound = 0.0
        if objective.scale:
            best = objective.best_scale(data, entries)
            place = sum(map(prod, shapes[: list(self.results).index(objective.scale)]))
            at_zero = objective.best_scale(data, [0] * len(entries)) if not (best and model.is_unique) else 0
            unit, bound = best or at_zero or 1, float(at_zero) if best <= at_zero else 0.0
            entries.insert(place, best)
            places, is_attained = [j + (j >= place) for j in places], best != 0
            gauges = [gauge(len(entries), places, size), gauge(len(entries), [place], float(unit))]
        conditioning = model.condition, model.sensitivity(size)
        truth = ExactAnswer(
            entries, shapes, np.array(gauges), *conditioning, model.is_unique, is_attained, model, places
        )
        if model.is_unique:
            return truth
        return replace(truth, open_gauges=list(range(len(gauges))), choices=[(model, places)], scale_bound=bound)


class FormulaContract(Contract):
    def __init__(self, derivation: Derivation, export: Export) -> None:
        self.results = [plain(export.formula)]
        facts = [*derivation.facts, *export.step.given, *conditions(ops.written_out(export.formula))]
        super().__init__(export.name, export.parameters, self.results, facts)

    def truth(self, data: Data) -> ExactAnswer:
        (formula,) = self.results
        inverses = (node for node in formula.walk() if node.op in (ops.inverse, ops.pinv))
        inverted = [node for node in inverses if not symbols_in([node], Op.UNIT)]
        value, *pairs = data.values([formula, *(part for node in inverted for part in (node, node.args[0]))])
        entries, condition = value.entries(), prod(float(np.linalg.norm(rounded(part), 2)) for part in pairs)
        if (size := size_of(entries)) < 1e-290 and any(entries):
            raise Declined("the value underflows")
        # The inverse of a Gram matrix, alone, can be had from the factor without forming the product.
        if len(inverted) == 1 and _matrices(formula) == inverted and _is_gram(inverted[0].args[0]):
            condition **= 0.5
        gauges = np.full((1, len(entries)), 1 / (size or 1))
        return ExactAnswer(entries, [array_shape(formula, data.sizes)], gauges, max(condition, 1), max(condition, 1))

    def large_truth(self, data: Data) -> ExactAnswer:
        return self.truth(data.in_balls() if uses(self.terms, ops.inverse, ops.pinv, ops.density) else data)

    def with_rounding(self, rng: Generator, is_naive: bool) -> Contract:
        """1 − 1/(1 + e⁻ᶻ) cancels however well conditioned it is, so with exponentials each summand is nudged."""

        def nudged(term: Term) -> Term:
            return build.mul(build.number(1 + Fraction(NUDGE * rng.uniform(-1, 1))), term)

        if not (is_naive or uses(self.terms, ops.exp)):
            return self
        other = copy(self)
        other.results = [
            transform(formula, lambda node: build.add(*map(nudged, node.args)) if node.op is Op.ADD else node)
            for formula in self.results
        ]
        return other


def _about(symbols: Sequence[Term], facts: Sequence[Statement]) -> list[Statement]:
    """The facts that speak of no other symbol, and of nothing random."""

    def is_about(fact: Statement) -> bool:
        is_random = fact.relation is Relation.DISTRIBUTED or uses(fact.sides, Op.EXPECTATION, Op.COVARIANCE)
        return not is_random and set(symbols_in(fact.sides)) <= set(symbols)

    return list(dict.fromkeys(filter(is_about, (fact.map(plain) for fact in facts))))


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
    return not node.is_scalar and node.op in (Op.DIV, ops.power, ops.pinv, ops.hadamard)
