"""What the solver of a convex problem must return: a minimiser where there is one, and a refusal elsewhere."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import prod

import numpy as np
from flint import ctx

from derive import operators as ops
from derive.arithmetic.limits import Declined
from derive.audit.case import Array, Data, Sizes, array_shape, matrix_shape, rational
from derive.audit.contracts import Contract
from derive.audit.convex.unfolding import Unfolding
from derive.audit.exact_answer import ExactAnswer, NoOptimum, flat, size_of
from derive.audit.quadratic import ABSURD
from derive.derivation.exports import Parameter
from derive.derivation.ledger import Ledger
from derive.exact.evaluating.inspection import difference, plain
from derive.exact.evaluating.objective import is_exponential, logarithm
from derive.notation import describe
from derive.optimise.optimisation import Optimisation
from derive.terms import InputError, Op, Relation, Statement, Term, build
from numeric.reference.convex.forms import Combination, Scalar, as_least
from numeric.reference.convex.precision import BITS, Undecided, column, floats
from numeric.reference.convex.program import ConvexProgram, NoMinimum

_RELATIONS = (Relation.EQUAL, Relation.AT_LEAST, Relation.GREATER)
MOST_UNKNOWNS = 20
MOST_SIGNS = 6  # Each absolute value in one constraint doubles its faces.


@dataclass(frozen=True, kw_only=True)
class ConvexAnswer(ExactAnswer):
    """Where there are many minimisers, an answer is compared with the one that Newton's method reaches from it."""

    program: ConvexProgram
    size: float

    def errors(self, answer: Sequence[Array]) -> Array:
        given = flat(answer)
        if self.is_unique or np.abs(given).max() > ABSURD:
            return super().errors(answer)
        try:
            nearest = floats(self.program.minimum(column(given.tolist())).point)[:, 0]
        except (NoMinimum, Undecided):
            return np.array([self.violation(answer)])
        return np.array([np.abs(given - nearest).max() / max(self.size, np.abs(nearest).max())])

    def column_error(self, answer: Sequence[Array]) -> float:
        weights = self.program.function.sizes[:-1].max(axis=0, initial=0)
        size = np.abs(weights * self.values).max()
        return float(np.abs(weights * (flat(answer) - self.values)).max() / size) if size and self.is_unique else 0.0

    def violation(self, answer: Sequence[Array]) -> float:
        with suppress(Undecided):
            if np.abs(flat(answer)).max() < ABSURD:
                return self.program.violation(flat(answer), self.size)
        return np.inf


class ConvexContract(Contract):
    is_exacting = takes_labels = True
    most_trials, widest_unit = 40, 9

    def __init__(self, derivation: Ledger, problem: Optimisation, name: str, parameters: Sequence[Parameter]) -> None:
        self.results, self.cost = problem.unknowns, _cost(problem)
        terms = [self.cost, *map(difference, problem.constraints)]
        super().__init__(name, parameters, terms, [*derivation.facts, *problem.convexity])
        facts = self.about_unknowns(derivation.facts)
        self.bounds = [bound.oriented() for bound in (*problem.constraints, *facts)]
        self.terms += map(difference, facts)
        self.equations = [bound for bound in self.bounds if bound.relation is Relation.EQUAL]
        self.inequalities = [difference(bound) for bound in self.bounds if bound.relation is not Relation.EQUAL]

    def _count(self, sizes: Sizes) -> int:
        return sum(prod(matrix_shape(unknown, sizes)) for unknown in self.results)

    def work(self, sizes: Sizes) -> int:
        """A dozen steps, each with some operations for every entry of the data, and a solve for every kink."""
        count, entries = self._count(sizes), sum(prod(matrix_shape(symbol, sizes)) for symbol in self.symbols)
        return 1500 * entries * (count + 6) + 200 * count**4

    def truth(self, data: Data) -> ExactAnswer:
        if self._count(data.sizes) > MOST_UNKNOWNS:
            raise Declined("it has too many unknowns")
        program, shapes = self._program(data), [array_shape(unknown, data.sizes) for unknown in self.results]
        try:
            found = program.minimum()
            is_unique = program.is_unique(found)
        except NoMinimum as why:
            return NoOptimum.of(shapes, str(why))
        except Undecided as why:
            raise Declined(str(why)) from None
        entries = list(map(rational, found.point.entries()))
        size = size_of(entries) or _natural_size(program)
        gauges, conditioning = np.full((1, len(entries)), 1 / size), program.conditioning(found, size)
        return ConvexAnswer(entries, shapes, gauges, *conditioning, is_unique, program=program, size=size)

    @ctx.workprec(BITS)
    def _program(self, data: Data) -> ConvexProgram:
        unfolding = Unfolding(data, self.results)
        groups: dict[Relation, list[Scalar]] = {relation: [] for relation in _RELATIONS}
        for bound in self.bounds:
            forms = _affine(bound, unfolding.entries(difference(bound)))
            groups[bound.relation] += forms
        (cost,) = unfolding.entries(self.cost)
        groups[Relation.GREATER] += unfolding.under_logarithms()
        return ConvexProgram(cost, unfolding.width, *groups.values())


def _affine(bound: Statement, entries: Sequence[Scalar]) -> list[Scalar]:
    """The forms that it asks to be 0, or to be on the positive side."""
    if any(isinstance(entry, Combination) and len(entry.nodes) > MOST_SIGNS for entry in entries):
        raise Declined("a constraint has too many faces")
    parts = list(map(as_least, entries))
    if bound.relation is Relation.EQUAL:
        is_linear = all(part and len(part) == 1 for part in parts)
    else:
        is_linear = all(parts) and bound.left.is_scalar and bound.relation in _RELATIONS
    if not is_linear:
        raise InputError(f"there is no reference solve under {describe(bound)}, which is not linear")
    return [form for part in parts for form in part or ()]


def _cost(problem: Optimisation) -> Term:
    """A likelihood and a norm have the same optima as their logarithm and square, which Newton's method suits."""
    written = plain(problem.objective)
    if written.op is Op.PRODUCT or (problem.sense == "max" and is_exponential(written, problem.unknowns)):
        written = logarithm(written, problem.unknowns)
    elif written.op is ops.norm:
        written = ops.power(written, 2)
    return plain(written if problem.sense == "min" else build.neg(written))


def _natural_size(program: ConvexProgram) -> float:
    """For a minimiser of 0: the size at which the unknowns weigh as much as the constants beside them."""
    function = program.function
    constant, multiple = np.abs(floats(function.constants)[:-1]).max(initial=0), function.sizes[:-1].max(initial=0)
    return float((constant or 1) / (multiple or 1))
