"""The high-precision reference, on problems whose answers are known in closed form."""

from math import exp, log

import numpy as np
import pytest

import derive
from derive.audit.case import Case
from derive.audit.engine import contract_for

TABLE = ["X: n x p", "y: n", "w: p"]
LOGISTIC = r"\sum_i \log(1 + e^{-y_i x_i^T w})"
CHECK = r"\rho(r) := \begin{cases} r/4 & r \ge 0 \\ -3r/4 & \text{otherwise} \end{cases}"
HUBER = r"h(r) := \begin{cases} r^2/2 & |r| \le 1 \\ |r| - 1/2 & \text{otherwise} \end{cases}"


def stated(objective, constraints=(), given=()):
    derivation = derive.Derivation("Reference", given=[*TABLE, *given])
    derivation.minimize(objective, "w", constraints, function=None)
    return derivation


def truth(derivation, X, y):
    contract, arrays = contract_for(derivation, "solve"), {"X": np.array(X, dtype=float), "y": np.array(y, dtype=float)}
    sizes = dict(zip("np", arrays["X"].shape, strict=True))
    return contract.truth_at(Case("", sizes, {symbol: arrays[symbol.data] for symbol in contract.symbols}).data)


ONES, SPREAD = [[1]] * 5, [0, 1, 2, 3, 100]
UNIQUE = {
    "log odds": ((LOGISTIC,), [[1]] * 3, [1, 1, -1], [log(2)]),
    "log odds in tiny units": ((LOGISTIC,), [[2.0**-30]] * 3, [1, 1, -1], [log(2) * 2**30]),
    "a median": ((r"\|y - Xw\|_1",), ONES, SPREAD, [2]),
    "a quantile in cases": ((r"\sum_i \rho(y_i - x_i^T w)", (), [CHECK]), ONES, SPREAD, [1]),
    "a quantile by signs": (
        (r"\sum_i (y_i - x_i^T w)(\operatorname{sign}(y_i - x_i^T w) - 1/2)",),
        ONES,
        SPREAD,
        [1],
    ),
    "Huber's mean": ((r"\sum_i h(y_i - x_i^T w)", (), [HUBER]), [[1]] * 3, [0, 0.5, 100], [0.75]),
    "a vertex on three lines": ((r"-\mathbf{1}^T w", ["X w <= y"]), [[1, 0], [0, 1], [1, 1]], [1, 2, 3], [1, 2]),
    "a weight near its edge": ((r"w^T \log w + y^T X w", (), ["w > 0"]), [[1]], [7], [exp(-8)]),
    "a corner of a diamond": ((r"\|y - Xw\|^2", [r"\|w\|_1 <= 1"]), [[1, 0], [0, 1]], [-3, 1], [-1, 0]),
    "Gibbs weights": (
        (r"w^T \log w + y^T X w", [r"\mathbf{1}^T w = 1"], ["w > 0"]),
        [[0, 1]],
        [3],
        [1 / (1 + exp(-3)), 1 / (1 + exp(3))],
    ),
}


@pytest.mark.parametrize("name", UNIQUE)
def test_the_one_minimiser_is_found_to_the_last_digit(name):
    problem, X, y, expected = UNIQUE[name]
    found = truth(stated(*problem), X, y)
    assert found.is_unique
    np.testing.assert_allclose(found.values, expected, rtol=3e-16)


@pytest.mark.parametrize(
    ("problem", "X", "y", "why"),
    [
        ((LOGISTIC,), [[1], [-2]], [1, -1], "keeps improving"),
        ((LOGISTIC,), [[1, 1], [1, 1], [1, 2]], [1, -1, 1], "keeps improving"),
        (("y^T X w", ["w >= 0"]), [[1, -1]], [1], "keeps improving"),
        ((r"-\sum_i \log(y_i - x_i^T w)",), [[1]], [1], "keeps improving"),
        ((r"\|w\|^2", ["X w <= y"]), [[1], [-1]], [1, -2], "no point meets"),
    ],
)
def test_a_problem_with_no_minimum_is_known_for_that(problem, X, y, why):
    assert why in truth(stated(*problem), X, y).why


@pytest.mark.parametrize(
    ("objective", "y", "inside", "outside"),
    [(r"\|y - Xw\|_1", [1, 3], [1, 2.5, 3], 4), (r"\sum_i \max(0, y_i - x_i^T w)^2", [1, 3], [3, 50], 2)],
)
def test_any_of_many_minimisers_is_right(objective, y, inside, outside):
    found = truth(stated(objective), [[1], [1]], y)
    errors = [found.errors([np.array([float(w)])])[0] for w in (*inside, outside)]
    assert (found.is_unique, errors) == (False, pytest.approx([0] * len(inside) + [1 / 3]))


def test_a_minimiser_where_a_flat_piece_begins_is_not_taken_for_the_only_one():
    derivation = stated(r"\|y - Xw\|^2 + \max(0, 1.5 - 3 w_1 - 2.6 w_2)^2")
    assert truth(derivation, [[0, 4.2]], [2.6]).errors([np.array([0, 2.6 / 4.2])])[0] < 1e-15


def test_a_far_minimum_is_not_taken_for_none():
    assert truth(stated(r"w^T \log w - y^T X w", (), ["w > 0"]), [[1]], [200]) is None


def test_digits_that_the_written_form_cancels_give_no_verdict():
    """The minimum is at 0.5 ⋅ 10⁶, where 1 − σ has no digit left."""
    written = r"-y^T \log \sigma(Xw) - (\mathbf{1} - y)^T \log(\mathbf{1} - \sigma(Xw)) + \|w\|^2 / 10^6"
    assert truth(stated(written, (), [r"\sigma(z) := 1/(1 + e^{-z})"]), [[1]], [2]) is None


def test_a_logarithm_with_no_weight_still_bounds_the_domain():
    found = truth(stated(r"\mathbf{1}^T X w - y^T \log(Xw)"), [[1], [-1], [1]], [0, 0, 1])
    assert not (found and found.entries)


def test_a_function_that_is_not_convex_has_no_reference():
    assert truth(stated(r"\sum_i \log(1 + (y_i - x_i^T w)^2)"), [[1], [1]], [-5, 6]) is None


@pytest.mark.parametrize(
    ("problem", "says"),
    [((r"\|y - Xw\|^2", [r"\|w\|^2 <= 1"]), "not linear"), ((r"\|X^T X - w w^T\|_2",), "spectral norm")],
)
def test_what_has_no_reference_is_named(problem, says):
    with pytest.raises(derive.InputError, match=says):
        derive.audit_solver(lambda *data: None, stated(*problem))
