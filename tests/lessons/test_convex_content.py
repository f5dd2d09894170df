"""The examples and pictures of problems with no closed form, held to what is computed here without the product."""

import re
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls

import derive
from derive import library
from derive.lessons.example import worked_example
from derive.lessons.multipliers import multipliers_at
from derive.lessons.plots import teaching_plots
from derive.lessons.plots.linear_model import linear_model
from derive.lessons.programs import Programs
from derive.report.text import plain

pytestmark = pytest.mark.slow

DATA = ["X: n x p", "y: n"]
HUBER = r"h(r) := \begin{cases} r^2/2 & |r| \le 1 \\ |r| - 1/2 & \text{otherwise} \end{cases}"


@cache
def pictures(name):
    derivation = library.load(name)
    return teaching_plots(derivation, Programs(derivation))


def points(series):
    return np.column_stack([series.x, series.y])


def shown(example):
    """Each rational value that the example displays, by the formula on its left."""
    texts = (item.text for block in example.blocks for item in getattr(block, "formulas", ()))
    sides = ((text.split(" = ")[0], text.split(" = ")[-1].replace("−", "-")) for text in texts if "≈" not in text)
    rows = ((name, [re.split(", ", row) for row in value.strip("[]").split("; ")]) for name, value in sides)
    return {name: np.squeeze([[float(Fraction(entry)) for entry in row] for row in table]) for name, table in rows}


def score_through(*lines):
    """The w and b for which xᵀw + b has these values on these lines."""
    rows = np.array([[*point, 1] for series, _ in lines for point in points(series)])
    *w, b = np.linalg.lstsq(rows, [value for _, value in lines for _ in range(2)])[0]
    return np.array(w), b


def test_the_lines_of_probability_are_those_of_the_logistic_fit():
    positive, negative, middle, likely, unlikely = pictures("logistic")[0].series
    w, b = score_through((middle, 0), (likely, np.log(9)), (unlikely, -np.log(9)))
    signed = np.vstack([points(positive), -points(negative)])
    assert_allclose([*(2 * w - signed.T @ (1 / (1 + np.exp(signed @ w)))), b], 0, atol=1e-5)


def test_the_weights_run_away_only_where_the_classes_are_separable():
    separable, overlapping = pictures("logistic")[1].series
    assert separable.x[0] < 1e-5 and (np.diff(separable.y)[:4] < -0.5).all()
    assert np.ptp(overlapping.y[:4]) < 0.01


def test_the_ringed_points_alone_give_the_same_street():
    svm = pytest.importorskip("sklearn.svm")
    positive, _, middle, lower, upper, ringed = pictures("svm")[0].series
    labels = [1 if list(point) in points(positive).tolist() else -1 for point in points(ringed)]
    fit = svm.SVC(kernel="linear", tol=1e-8).fit(points(ringed), labels)
    w, b = score_through((middle, 0), (upper, 1), (lower, -1))
    assert_allclose([*w, b], [*fit.coef_[0], *fit.intercept_], atol=1e-4)
    assert len(fit.support_) == len(labels)


def test_the_ellipse_is_the_same_for_a_covariance_and_for_a_precision():
    objective = r"\frac{n}{2} \log\det P - \frac12 \sum_i (x_i - m)^T P (x_i - m)"
    precision = derive.maximize(objective, ["m", "P"], ["X: n x k", "m: k", "P: k x k", r"P \succ 0"])
    for plot in (pictures("gaussian")[0], teaching_plots(precision, Programs(precision))[0]):
        cloud, inner = map(points, plot.series[:2])
        offsets = inner - cloud.mean(axis=0)
        assert_allclose((offsets @ np.linalg.inv(np.cov(cloud.T, bias=True)) * offsets).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("loss", "label"),
    [
        (r"\log(1 + \exp(x_i^T w)) - y_i x_i^T w", 0),
        (r"\exp(-y_i x_i^T w)", -1),
        (r"|y_i - x_i^T w|", None),
        (r"\exp(x_i^T w) - y_i x_i^T w", None),
    ],
)
def test_a_classifier_is_known_by_its_loss(loss, label):
    problem = derive.Derivation("", given=DATA).minimize(rf"\sum_i ({loss}) + \|w\|^2", "w")
    assert linear_model(problem).other_label == label


def test_an_example_under_bounds_has_one_that_holds_a_weight_back_and_its_multiplier():
    derivation = derive.minimize("||y - X w||^2", "w", DATA, subject_to="w >= 0")
    programs = Programs(derivation)
    example = worked_example(derivation, programs)
    X, y, w, mu = map(shown(example).get, "Xywμ")
    assert example.agrees and sorted(w == 0) == [False, True] and mu.any()
    assert_allclose(w, nnls(X, y)[0], atol=1e-12)
    assert_allclose(mu, 2 * X.T @ (X @ w - y), atol=1e-12)
    assert "no textbook form" in plain(programs.differences()[0].text)
    assert "kink or a bound" in plain(programs.differences()[1].text)


def test_multipliers_are_found_on_curved_pieces_and_for_equations_and_only_at_the_optimum():
    steps = derive.minimize(r"\sum_i h(y_i - w_i)", "w", ["y: n", HUBER], subject_to="1'w = 0").problem.iteration
    third = Fraction(1, 3)
    found = multipliers_at(steps, {"n": 3, "y": [1, 0, 0], "w": [2 * third, -third, -third]})
    assert found == {"u": [third] * 3, "nu": third}
    assert multipliers_at(steps, {"n": 3, "y": [1, 0, 0], "w": [1, -1, 0]}) is None


def test_the_example_of_a_two_sided_problem_shows_the_system_that_its_solution_meets():
    derivation = derive.minimize(r"\|A X - Y\|_F^2 + \|X B\|_F^2", "X", ["A: n x p", "Y: n x m", "B: m x k"])
    example = worked_example(derivation, Programs(derivation))
    K, c, X = map(shown(example).get, "KcX")
    assert example.agrees and min(X.shape) > 1
    assert_allclose(K @ X.ravel("F"), c)
    assert derive.Exercises(derivation).check(4, "K^{-1} c")


def test_the_example_of_a_regression_with_an_unknown_covariance_has_enough_samples():
    objective = r"n \log\det S + \operatorname{tr}(S^{-1} (Y - X B)^T (Y - X B))"
    derivation = derive.minimize(objective, ["B", "S"], ["X: n x p", "Y: n x k", r"S \succ 0"])
    assert worked_example(derivation, Programs(derivation)).agrees
