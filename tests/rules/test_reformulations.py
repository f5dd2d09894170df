"""The rules that are procedures, held against exact evaluation: what is false leaves a part that is false."""

import pytest

from derive.exact import refute
from derive.notation import read
from derive.prover.hypotheses import with_needs
from derive.rules.sequent import Sequent
from derive.rules.table import REFORMULATIONS
from derive.terms import build
from derive.terms.statement import equal

DATA = "X: n x p; y: n; w: p; v: p; a: p"
NOISE = r"x: n; m: n; S: n x n; x \sim N(m, S)"
FIT = r"\arg\min_w \|y - Xw\|^2"
FALSE = {
    "definition": [("H = H'", "H := AB"), ("f(a) = f(b)", "f(x) := x'Ax"), ("A = I", "G := AA; G = I")],
    "parts": [("(s, s)", "(s, t)"), ("(t, s)", "(s, s)")],
    "substitution": [("A = B", "A = B'"), ("D = I", "D diagonal"), ("E[z] = 0", f"{NOISE}; z = 2x")],
    "termwise": [(r"\sum_i e^{y_i} = \sum_i (e^{y_i} + y_i)", "y: n"), (r"\sum_i \log e^{y_i} = 1", "y: n")],
    "each-summand": [
        (r"\sum_i y_i + w'w \geq 0", DATA),
        (r"\sum_i y_i = 0", DATA),
        (r"c (s^2 + 1) \geq 0", "c: 1; s: 1"),
        (r"c (s + 1) \geq 0", "c > 0; s: 1"),
    ],
    "generalise": [(r"z_i \geq 0", f"{DATA}; z := Xw"), (r"\sum_i y_i = \sum_i y_i^2", DATA)],
    "tangent": [
        (r"s^3 \geq t^3 + 3t^2 (s - t)", "s: 1; t: 1"),
        (r"e^s \geq e^t + 2e^t (s - t)", "s: 1; t: 1"),
        (r"e^s \geq e^t + 1 + e^t (s - t)", "s: 1; t: 1"),
        (r"e^s > e^t + e^t (s - t)", "s: 1; t: 1"),
        (r"1/s \geq 1/t - (1/t^2)(s - t)", "s: 1; t > 0"),
        (r"\log s \geq \log t + (1/t)(s - t)", "s > 0; t > 0"),
        (r"1/(s^2 - 1)^2 \geq 1/(t^2 - 1)^2 - (4t/(t^2 - 1)^3)(s - t)", "s: 1; t: 1"),
        (r"-logsumexp(u) \geq -logsumexp(v) - softmax(v)'(u - v)", "u: n; v: n"),
    ],
    "optimum": [
        (f"{FIT} = X'y", DATA),
        (r"\arg\min_{w : a'w = 1} w'w = 0", DATA),
        (r"\arg\max_w w'w = 0", DATA),
        (r"\arg\min_s (s + 1)^2 = -1", "s > 0"),
    ],
    "same-optima": [
        (r"\arg\min_w \|w - a\|^2 = \arg\min_w w'w", DATA),
        (r"\arg\min_w w'w = \arg\min_{w : a'w = 1} w'w", DATA),
    ],
    "attained": [(r"\min_w \|w - a\|^2 = 1", DATA), (r"2 \arg\min_w \|w - a\|^2 = a", DATA)],
    "first-order": [
        ("Xv = y", f"{DATA}; v = {FIT}"),
        ("v = 0", rf"{DATA}; v = \arg\min_{{w : a'w = 1}} w'w"),
        (r"\|y - Xv\|^2 \geq y'y", f"{DATA}; v = {FIT}"),
    ],
    "covariance": [(r"S \succ 0", "x: n; E[x] = m; Cov(x) = S"), ("S = 0", "x: n; E[x] = m; E[xx'] = S")],
    "gaussian": [(r"2x \sim N(2m, 2S)", NOISE), (r"2x \sim N(m, 4S)", NOISE)],
    "density": [(r"\log N(y; m, S) = -(y - m)'S^{-1}(y - m)/2", "y: n")],
    "product": [(r"\prod_i y_i > 0", "y: n"), (r"\prod_i e^{y_i} = 1", "y: n")],
    "log-exp": [(r"\log e^t = |t|", ""), (r"\log\det diag(y) = 2\sum_i \log y_i", "y: n")],
    "diagonal-product": [(r"\prod_i 2 y_i = 2 \prod_i y_i", "y: n")],
    "spectral-mapping": [(r"\sum_i \lambda_i(A)^2 = tr(A)", "A symmetric"), (r"\prod_i \sigma_i(A) = \det A", "")],
    "eigenvector": [
        (r"\max_{x : x'x = 1} x'Ax = \lambda_{\min}(A)", "A symmetric"),
        (r"\min_{x : x'x = 1} x'Ax = \lambda_{\max}(A)", "A symmetric"),
    ],
    "induction": [("A^k = A", r"k \in \mathbb{N}"), ("2^k = 2k", r"k \in \mathbb{N}")],
    "even-norm": [(r"\|y\|^4 = y'y", "")],
    "differential": [(r"\nabla_w w'Aw = 2Aw", ""), (r"\nabla_w a'w = w", DATA)],
    "moments": [
        ("E[x'x] = m'm", NOISE),
        ("Cov(2x) = 2S", NOISE),
        ("Cov(x + z) = Cov(x) + Cov(z)", "x, z: n"),
        ("E[x|y] = m", rf"{NOISE}; y \sim N(x, I)"),
        ("E[X'X] = I", r"X: n x p; x_i \sim N(0, I)"),
        (r"E[\exp(a'x)] = \exp(a'm)", NOISE),
    ],
    "whole-vectors": [("Cov(x, y) = 0", r"x: n; y: k; [x; y] \sim N(0, S)")],
    "gaussian-integral": [
        (r"\int \exp(-x'Ax) dx = 1", r"A \succ 0"),
        (r"E_{x \sim N(m, S)}[xx'] = S", "m: n"),
    ],
    "exponents": [(rf"\exp(\log\det S + x'x) = \exp({other})", "") for other in (r"\log\det S", r"2\log\det S + x'x")],
}
CASES = [(name, *case) for name, cases in FALSE.items() for case in cases]


def sequent(claim, given):
    if claim.startswith("("):
        left, right = (build.together(*read(side.strip("()").split(",")).items) for side in (claim, given))
        return Sequent.of(equal(left, right), [])
    reading = read([claim], [given] if given else [])
    ((goal,),) = reading.items
    return Sequent.of(goal, with_needs(reading.scope.facts, goal))


def is_false(part):
    return refute(part.goal, list(part.hypotheses), 60, shrink=False).counterexample is not None


def test_every_procedure_is_held():
    assert {*FALSE, "assumption"} == REFORMULATIONS.keys()


@pytest.mark.parametrize(("name", "claim", "given"), CASES)
def test_a_false_goal_leaves_a_false_part(name, claim, given):
    whole = sequent(claim, given)
    assert is_false(whole)
    assert any(map(is_false, REFORMULATIONS[name].apply(whole)))


@pytest.mark.parametrize(
    ("name", "claim", "given"), [case for case in CASES if case[0] in ("first-order", "covariance")]
)
def test_what_a_procedure_learns_of_the_same_symbols_follows(name, claim, given):
    whole = sequent(claim, given)
    (part,) = REFORMULATIONS[name].apply(whole)
    for learnt in part.hypotheses.keys() - whole.hypotheses.keys():
        trials = refute(learnt, list(whole.hypotheses), 20, shrink=False)
        assert trials.counterexample is None
        assert trials.held


@pytest.mark.parametrize(
    ("claim", "given", "applies"),
    [("A = B", "B = A", True), ("a < b", "a < b", True), ("a < b", "b < a", False), ("A = B", "A = B'", False)],
)
def test_only_what_holds_is_taken_for_a_hypothesis(claim, given, applies):
    whole = sequent(claim, given)
    assert (REFORMULATIONS["assumption"].apply(whole) is not None) == applies == (not is_false(whole))


def test_the_trials_notice_a_part_that_is_left_out():
    whole = sequent(r"\arg\min_{w : a'w = 1} w'w = 0", DATA)
    best, *feasible = REFORMULATIONS["optimum"].apply(whole)
    assert not is_false(best)
    assert any(map(is_false, feasible))
