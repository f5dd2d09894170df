"""Sums over several indices, entrywise functions and undefined ones: the kernel against exact values."""

import os
from random import Random

from derive import operators as ops
from derive.exact import refute
from derive.kernel.algebra import Algebra
from derive.kernel.inference import by_entries
from derive.kernel.letters import OutOfBudget
from derive.kernel.normal_form import Normaliser
from derive.operators import activations
from derive.operators.pieces import pieces
from derive.prover.spelling import Speller
from derive.rules.differentials import NotDifferentiable, derivative
from derive.terms import ONE, SCALAR, Op, Shape, Term
from derive.terms import build as b
from derive.terms.binding import free_symbols
from derive.terms.entrywise import each
from derive.terms.statement import equal
from derive.terms.term import Unknown
from tests.soundness.generators import N, P, Terms

ROUNDS = int(os.environ.get("SOUNDNESS_ROUNDS", "1"))


def undefined(shape, *point):
    return Term(
        Op.APPLIED, point, shape, Unknown("f" + "".join(str(each) for each in (shape, *(x.shape for x in point))))
    )


class Networks(Terms):
    """Terms in which an index is met many times."""

    def leaf(self, shape):
        units = [index for index in self.indices if index.shape == shape]
        return self.random.choice(units) if units and self.random.random() < 0.4 else super().leaf(shape)

    def _rational(self, shape, t):
        rows, cols = shape
        k = self.random.choice((N, P))
        options = [lambda: b.mul(t(rows, k), t(k, cols)), lambda: b.mul(t(*SCALAR), t()), lambda: b.add(t(), t())]
        options += [lambda: ops.hadamard(t(), t()), lambda: b.transpose(t(cols, rows))]
        options += [lambda: self._over_index(b.summation, t)] * 3 * (len(self.indices) < 3)
        options += [lambda: b.mul(ops.diag(t(rows, ONE)), t()), lambda: b.mul(ops.pinv(ops.diag(t(rows, ONE))), t())]
        return options

    def _exotic(self, shape, t):
        of_numbers = [
            activations.sigmoid,
            ops.absolute,
            lambda x: b.div(b.number(1), x),
            lambda x: undefined(SCALAR, x),
        ]
        of_numbers += [lambda x: ops.power(ops.larger(x, 0), 2), lambda x: pieces(x, ops.power(x, 2), 0)]
        return [
            *[lambda: each(self.random.choice(of_numbers), t())] * 3,
            lambda: undefined(shape, t(self.size(), ONE)),
            lambda: undefined(shape, t(N, ONE), t(*SCALAR)),
        ]


def assert_equal(left, right, needs=()):
    trials = refute(equal(left, right), needs, trials=2, shrink=False)
    assert trials.counterexample is None, left
    return trials.held > 0


def test_the_normal_form_keeps_the_value():
    checked = 0
    for seed in range(120 * ROUNDS):
        terms, algebra = Networks(Random(seed)), Algebra({}, 5000)
        term = terms.term(Shape(terms.size(), terms.size()), 4)
        try:
            normal = by_entries(algebra, Normaliser(algebra)(term))
        except OutOfBudget:
            continue
        checked += assert_equal(term, Speller(algebra, []).expanded(normal))
    assert checked >= 80 * ROUNDS


def test_a_derivative_has_the_value_that_dual_numbers_give():
    checked = 0
    for seed in range(80 * ROUNDS):
        terms, algebra = Networks(Random(seed), exotic=0.45), Algebra({}, 8000)
        function = terms.term(SCALAR, 3)
        for variable in free_symbols(function)[:1]:
            slope = b.derivative(function, variable)
            try:
                normal = Normaliser(algebra)(derivative(slope, needs := []))
            except (NotDifferentiable, OutOfBudget):
                continue
            checked += assert_equal(slope, Speller(algebra, []).expanded(normal), needs)
    assert checked >= 30 * ROUNDS
