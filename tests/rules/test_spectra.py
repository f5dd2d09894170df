"""The procedures for spectra, products and powers, held against exact evaluation."""

from random import Random

import numpy as np
import pytest

from derive.exact import evaluate, holds, refute
from derive.notation import latex, read, unicode
from derive.rules.powers import DIAGONAL_PRODUCT, INDUCTION
from derive.rules.sequent import Sequent
from derive.rules.spectra import EIGENVECTOR, SPECTRAL_MAPPING
from derive.terms import build
from derive.terms.statement import equal

GIVEN = ["A: n x n", "A symmetric", "S: n x n", r"S \succ 0", "X: m x n", "u: n", "c > 0", r"k \in \mathbb{N}"]


def function_of(random, value, depth):
    if not depth:
        return random.choice([value, value, value, "c", "2"])
    one, other = (function_of(random, value, depth - 1) for _ in range(2))
    forms = ["({0} + {1})", "({0} - {1})", r"({0} \cdot {1})", "({0}/({1}))", "({0})^2", "({0})^k", "({0})^{{-2}}"]
    return random.choice([*forms, r"\sqrt{{{0}}}"]).format(one, other)


def assert_keeps_the_value(rule, formula):
    """Whether the rule changed it, and a trial could be made."""
    reading = read([formula], GIVEN)
    (term,), facts = reading.items, reading.scope.facts
    if not (parts := rule.apply(Sequent.of(equal(term, build.zero(term.shape)), ()))):
        return False
    trials = refute(equal(term, parts[0].goal.left), [*facts, *(part.goal for part in parts[1:])], 4, shrink=False)
    assert trials.counterexample is None, formula
    return trials.held > 0


def test_a_sum_or_a_product_over_the_spectrum_keeps_its_value():
    checked = 0
    for seed in range(60):
        random = Random(seed)
        body = function_of(random, random.choice([r"\lambda_i(A)", r"\lambda_i(S)", r"\sigma_i(X)"]), 2)
        form = random.choice([r"\sum_{{i=1}}^n {}", r"\prod_{{i=1}}^n {}", r"\sum_{{i=1}}^n (c \log({}) - 1) u"])
        checked += assert_keeps_the_value(SPECTRAL_MAPPING, form.format(body))
    assert checked > 30


@pytest.mark.parametrize(
    "body", [r"\lambda_i(A) \lambda_i(S)", r"\lambda_i(A) u_i", r"|\lambda_i(A)|", r"i \lambda_i(A)"]
)
def test_what_is_no_function_of_one_matrix_is_left(body):
    assert not assert_keeps_the_value(SPECTRAL_MAPPING, rf"\sum_{{i=1}}^n {body}")


def test_a_product_is_the_determinant_of_its_factors():
    assert assert_keeps_the_value(DIAGONAL_PRODUCT, r"\prod_i (u_i - A_{ii})")


def test_the_step_of_an_induction_uses_a_size_that_no_hypothesis_bounds():
    reading = read([r"2^k = 2k"], [r"k \in \mathbb{N}", r"k \leq 2"])
    _, step = INDUCTION.apply(Sequent.of(reading.items[0][0], reading.scope.facts))
    assert refute(step.goal, list(step.hypotheses), 60).counterexample


def test_an_eigenvector_must_attain_the_value():
    """A bound that is never reached is no maximum, though no trial shows that."""
    reading = read([r"\max_{x : x^T x = 1} x^T S x = \lambda_{\max}(S) + c"], GIVEN)
    _, attained, *_ = EIGENVECTOR.apply(Sequent.of(reading.items[0][0], reading.scope.facts))
    assert holds(attained.goal, {"n": 2, "S": [[2, 0], [0, 1]], "c": 1, "u": [1, 0]}) is False


@pytest.mark.parametrize("seed", range(5))
def test_the_exact_values_agree_with_numpy(seed):
    X = np.random.default_rng(seed).integers(-2, 3, (4, 3))
    A, values = X.T @ X - 3 * np.eye(3, dtype=int), np.linalg.svd(X, compute_uv=False)
    expected = {
        "eigvals(A)": np.linalg.eigvalsh(A)[::-1],
        "svdvals(X)": values,
        r"\sigma_{\min}(X^T)": values[-1],
        r"\|X\|_*": values.sum(),
        r"\|X\|_1": np.linalg.norm(X, 1),
        r"\|X\|_\infty": np.linalg.norm(X, np.inf),
    }
    for formula, value in expected.items():
        (term,) = read([formula], ["A: 3 x 3", "X: 4 x 3"]).items
        found = np.ravel(evaluate(term, {"A": A.tolist(), "X": X.tolist()}))
        assert [float(str(x).removeprefix("≈ ")) for x in found] == pytest.approx(np.ravel(value), rel=1e-5)


@pytest.mark.parametrize(
    "formula",
    [
        r"c \lambda_i(A + c I)^2 - \lambda_2(S^{-1}) + 1/\lambda_{\min}(u u^T)",
        r"\sum_{j=1}^n \sigma_j(X) + \kappa(X) \sigma_{\max}(X^T X) \sigma_{\min}(A)",
        r"\lambda_i(\operatorname{diag}(u)) \lambda_{n-1}(X^T X / c) \kappa(A \otimes S)",
        r"\|X\|_* + \|X\|_1 \|A^{k-1}\|_\infty + \operatorname{tr}(\operatorname{adj}(A) S^{-k})",
    ],
)
def test_what_is_printed_reads_back(formula):
    reading = read([formula], GIVEN)
    for printer in (unicode, latex):
        assert read([printer(*reading.items)], GIVEN).items == reading.items
