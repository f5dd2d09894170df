from fractions import Fraction

import pytest

from derive import operators as ops
from derive.exact import evaluate, holds, refute
from derive.terms import build
from derive.terms.statement import equal

DATA = r"X: n x p; y: n; w: p; \lambda > 0"


def entries(value):
    return [entry for part in value for entry in entries(part)] if isinstance(value, list) else [value]


def test_the_ridge_slip_gets_the_smallest_example_with_no_zero(parse):
    claim, facts = parse(r"\nabla_w (\|Xw - y\|^2 + \lambda \|w\|^2) = 2X^T(Xw - y) + \lambda w", DATA)
    found = refute(claim, facts).counterexample
    assert found.values == {"n": 1, "p": 1, "X": [[1]], "y": [1], "w": [1], "lambda": 1}
    assert found.sides == {"left side": [2], "right side": [1]}


@pytest.mark.parametrize(
    ("text", "given", "size"),
    [
        ("AB = BA", "A: n x n; B: n x n; A = A^T; B = B^T", 2),
        ("(AB - BA)^2 C = C (AB - BA)^2", "A: n x n; B: n x n; C: n x n", 3),
        (r"A^2 \succeq B^2", r"A: n x n; B: n x n; B \succeq 0; A \succeq B", 2),
        ("P = X (X^T X)^{-1} X^T", "X: n x p; P: n x n; P^2 = P; P = P^T; PX = X", 2),
        (r"X^T X \succ 0", "X: n x p", 1),
    ],
)
def test_examples_are_small_and_still_meet_the_facts(parse, text, given, size):
    claim, facts = parse(text, given)
    found = refute(claim, facts).counterexample
    assert found.values["n"] == size
    assert set(entries(list(found.values.values()))) <= {0, 1, 2, 3}
    assert all(any(entries(value)) for value in found.values.values())
    assert all(holds(fact, found.values) for fact in facts)
    assert list(found.sides.values()) == [evaluate(side, found.values) for side in claim.sides]


def test_the_same_call_gives_the_same_answer(parse):
    claim, facts = parse("AB = 0", "A: n x n; B: n x n; AB + BA = 0")
    assert refute(claim, facts) == refute(claim, facts)


def test_irrational_sides_get_the_digits_that_tell_them_apart(parse):
    sides = refute(*parse(r"\pi = \pi + 10^{-9}")).counterexample.sides
    assert sides == {"left side": "≈ 3.14159265359", "right side": "≈ 3.14159265459"}


def test_a_free_index_is_part_of_the_example(parse):
    claim, facts = parse(r"y_i \ge \frac1n \sum_{j=1}^n y_j", "y: n")
    values = refute(claim, facts).counterexample.values
    assert values["y"][values["i"] - 1] < Fraction(sum(values["y"]), values["n"])


def test_a_stationary_point_that_is_no_minimum_is_beaten(parse):
    found = refute(*parse(r"\arg\min_x x^T A x = 0", "A: n x n; x: n; A = A^T")).counterexample
    [[a]], [better] = found.values["A"], found.sides["a better point"]
    assert found.sides["objective at the better point"] == a * better**2 < found.sides["objective there"] == 0


def test_a_better_point_stays_in_the_domain(parse):
    assert refute(*parse(r"\arg\min_s s + 1/s = 1", "s > 0"), trials=8).counterexample is None
    assert refute(*parse(r"\arg\min_s s + 1/s = 2", "s > 0")).counterexample.sides["a better point"] > 0


def test_several_unknowns_are_compared_together():
    a, b, y = (build.symbol(name) for name in "aby")
    cost = build.add(ops.power(build.sub(a, y), 2), ops.power(build.sub(b, a), 2))
    best = build.optimum("argmin", cost, build.together(a, b))
    assert refute(equal(build.together(y, y), best), trials=8).held == 8
    assert refute(equal(best, build.together(y, build.neg(y)))).counterexample.sides["a better point"] == [1, 1]

    c, d = build.symbol("c"), build.symbol("d")
    assert refute(equal(c, d), [equal(build.together(c, d), best)], trials=8).held == 8
    assert refute(equal(c, build.neg(d)), [equal(build.together(c, d), best)]).counterexample.values["d"] == 1


@pytest.mark.parametrize(
    ("text", "given"),
    [
        (r"\nabla_x (y^T y) = 2 A^T A x", "A: n x p; x: p; y: n; y = Ax"),
        (r"\nabla_m E[m^T x] = 2m", r"x: n; m: n; x \sim N(m, I)"),
        (r"\nabla_m E[m^T x] = m", r"x: n; m: n; x \sim N(m, I)"),
        (r"\arg\min_w \|w\|^2 = \mathbf{1}/n", r"w: n; \mathbf{1}^T w = 1"),
        ("E[z] > 0", r"z \in \mathbb{R}; z \sim N(0, 1); z > 0"),
    ],
)
def test_what_is_true_under_one_fair_reading_is_not_refuted(parse, text, given):
    assert refute(*parse(text, given), trials=20).counterexample is None


def test_trials_count_only_where_the_claim_had_a_value(parse):
    assert refute(*parse(r"E[|z|]^2 = 2/\pi", r"z \in \mathbb{R}; z \sim N(0, 1)"), trials=8).held == 0
