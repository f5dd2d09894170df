"""The evaluator against a second one, on random terms."""

from contextlib import suppress
from random import Random

import pytest
import sympy as sp

from derive import operators as ops
from derive.exact import evaluate
from derive.terms import ONE, SCALAR, InputError, Op, Relation, Shape, Statement
from derive.terms import build as b
from tests.soundness import oracle
from tests.soundness.generators import SYMBOLS, N, P, Terms


def random_values(random, sizes):
    shapes = {symbol.data: [size.value(sizes) for size in symbol.shape] for symbol in SYMBOLS}
    return sizes | {
        name: [[random.randint(-3, 4) for _ in range(cols)] for _ in range(rows)]
        for name, (rows, cols) in shapes.items()
    }


def compare(term, values):
    """Whether the term has a value. If so, the oracle must find the same."""
    with suppress(InputError):
        found = oracle.matrix(evaluate(term, values))
        expected = oracle.value(term, oracle.read_values(values, SYMBOLS))
        for mine, theirs in zip(found, expected, strict=True):
            is_same = mine == theirs if mine.is_Rational and theirs.is_Rational else None
            assert is_same or (is_same is None and abs(sp.N(mine - theirs)) <= 1e-5 * abs(mine) + 1e-30), term
        return True
    return False


def test_every_operation_agrees():
    reached = set()
    for seed in range(800):
        random = Random(seed)
        shape = random.choice((SCALAR, SCALAR, SCALAR, Shape(N, N), Shape(N, P), Shape(P, ONE)))
        term = Terms(random, exotic=0.4).term(shape, 2)
        if compare(term, random_values(random, {"n": random.randint(1, 3), "p": random.randint(1, 3)})):
            reached |= {node.op for node in term.walk()}
    assert reached == oracle.REACH - {Op.DERIVATIVE}


def test_first_and_second_derivatives_agree():
    compared = 0
    for seed in range(80):
        random = Random(seed)
        variable = random.choice(SYMBOLS)
        term = Terms(random, exotic=0.15, symbols=[variable, random.choice(SYMBOLS)]).term(SCALAR, 2)
        for _ in range(random.choice((1, 2)) if variable.shape.cols == ONE else 1):
            term = b.derivative(term, variable)
        compared += compare(term, random_values(random, {"n": 2, "p": 2}))
    assert compared >= 55


@pytest.mark.parametrize("seed", range(6))
def test_gaussian_moments_agree_with_expansion(seed):
    """Write u = v + Az, multiply out, and put (k − 1)!! for each even power of a standard variable."""
    random = Random(seed)
    a, c, u, v = (next(symbol for symbol in SYMBOLS if symbol.data == name) for name in "ACuv")
    values = random_values(random, {"n": 2, "p": 2})
    if seed % 2:
        values["A"][1] = values["A"][0]  # a singular covariance
    term = b.mul(ops.power(b.mul(b.transpose(u), c, u), 1 + seed // 2), b.add(u, v))
    law = Statement(u, Relation.DISTRIBUTED, b.normal(v, b.mul(a, b.transpose(a))))

    known, noise = oracle.read_values(values, SYMBOLS), sp.symbols("z:2")
    polynomials = oracle.value(term, known | {"u": known["v"] + known["A"] * sp.Matrix(noise)})
    expected = [
        sum(weight * sp.prod(0 if k % 2 else sp.factorial2(k - 1) for k in powers) for powers, weight in terms)
        for terms in (sp.Poly(entry, *noise).terms() for entry in polynomials)
    ]
    assert evaluate(b.expectation(term), values, [law]) == expected
