import subprocess
import sys
from fractions import Fraction

import pytest
from flint import fmpq

from derive import operators as ops
from derive.arithmetic.limits import Budget
from derive.exact import evaluate, holds, refute, witness
from derive.exact.evaluating.cubature import Variable, cubature
from derive.terms import InputError, LimitError, Shape, Size, build
from derive.terms.statement import equal

SHAPES = r"A: n x n; x: n; b: n; t \in \mathbb{R}"
VALUES = {"A": [[2, 1], [1, 1]], "x": [3, -4], "b": [1, 0], "t": 0}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A^{-1} x / 2", [Fraction(7, 2), Fraction(-11, 2)]),
        ("x^T", [[3, -4]]),
        (r"\|x\|", 5),
        (r"\|A\|_2", "≈ 2.61803"),
        ("(A^2)^{1/2}", [[2, 1], [1, 1]]),
        (r"\log \det A", 0),
        (r"\nabla_A \det(A - b b^T)", [[1, -1], [-1, 1]]),
        (r"\nabla_x \|x - x\|^2", [0, 0]),
        (r"\nabla_x^2 (x^T x)^2", [[172, -96], [-96, 228]]),
        (r"\arg\min_x x^T A x - 2 b^T x", [1, -1]),
        (r"\min_{x: b^T x = 2} x^T A x", 4),
        (r"\arg\min_x \frac12 x^T A x - 3 b^T x + 2 \|x\|_1", [Fraction(1, 2), 0]),
    ],
)
def test_values(parse, text, expected):
    assert evaluate(parse(text, SHAPES)[0], VALUES) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(x x^T)^{-1}", "singular"),
        ("1/t", "divides by zero"),
        (r"\log t", "not positive"),
        ("(-A)^{1/2}", "negative"),
        (r"\frac{d}{dt} |t|", "kink"),
        (r"\nabla_b \|b\|_1", "kink"),
        (r"\arg\min_x (b^T x)^2", "not unique"),
        (r"\min_x b^T x", "no optimum"),
    ],
)
def test_a_term_without_a_value_names_the_cause(parse, text, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(parse(text, SHAPES)[0], VALUES)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"A": [[1]]}, "x has no value"),
        ({"A": [[1]], "x": [1, 2]}, "x is n×1, but its value is 2×1"),
        ({"A": [[1, 2], [3]], "x": [1, 2]}, "not a number"),
    ],
)
def test_bad_values_are_named(parse, values, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(parse("Ax", SHAPES)[0], values)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"A \succ 0", True),
        (r"A \succeq I", False),
        (r"A + x b^T \succeq -100 I", False),  # not symmetric
        (r"\log 2 < 1", True),
        (r"\log 4 = 2 \log 2", None),
        (r"\log 4 \neq 2 \log 2", None),
        ("t/t = 1", None),
        ("x_i > 0", False),
    ],
)
def test_holds_answers_only_what_is_certain(parse, text, expected):
    assert holds(parse(text, SHAPES)[0], VALUES) is expected


def test_the_cubature_of_degree_five_has_the_classical_weights():
    weights = {
        node[0][1] if node else 0: weight for node, weight in cubature([Variable(fmpq(1))], 5, Budget(100)).items()
    }
    assert weights == {0: fmpq(1, 2), 1: fmpq(1, 6), -1: fmpq(1, 6), 2: fmpq(1, 12), -2: fmpq(1, 12)}


@pytest.mark.parametrize("text", ["E[z^{10}]", r"E[\exp(z^3)]", "E[1/(1 + z^2)]"])
def test_moments_beyond_the_cubature_are_declined(parse, text):
    term, facts = parse(text, r"z \in \mathbb{R}; z \sim N(0, 1)")
    with pytest.raises(LimitError):
        evaluate(term, {}, facts)


def test_long_numbers_and_large_matrices_are_declined():
    nine, a, large = build.number(9), build.symbol("a"), build.ones(1000, 1000)
    squared = build.add(a, build.number(100))
    for _ in range(40):
        squared = build.mul(squared, squared)
    for term in (ops.power(nine, ops.power(nine, ops.power(nine, nine))), squared, ops.pinv(large)):
        trials = refute(equal(term, build.zero(term.shape)), trials=8)
        assert (trials.counterexample, trials.held) == (None, 0)


def test_a_high_power_is_still_exact():
    a, b = build.symbol("A", "n", "n"), build.symbol("B", "n", "n")
    claim = equal(ops.power(build.add(a, b), 1000), build.add(ops.power(a, 1000), ops.power(b, 1000)))
    assert refute(claim).counterexample.sides == {"left side": [[2**1000]], "right side": [[2]]}


def test_a_large_matrix_of_which_nothing_is_asked_needs_no_value():
    assert witness([], [build.symbol("A", 1000, 1000)]).values == {}


def test_importing_loads_neither_the_prover_nor_numpy():
    script = "import sys, derive.exact; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "flint" in loaded and not {"numpy", "sympy", "derive.kernel"} & set(loaded)


def test_a_matrix_of_negative_size_has_no_value():
    with pytest.raises(InputError, match="a size is negative"):
        evaluate(build.zero(Shape(Size.of("n") - 3, Size.of(2))), {"n": 1})
