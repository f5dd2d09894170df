"""Gaussian likelihoods in each of their spellings, and objectives that must be refused."""

import numpy as np
import pytest

import derive
from derive.codegen import compiled

DATA = ["X: n x p", "y: n", "w: p"]
X, Y = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 3.0]]), np.array([1.0, 2.0, 2.0])
W, VARIANCE = [9 / 7, 2 / 7], 2 / 21


@pytest.mark.parametrize(
    ("objective", "scale", "expected"),
    [
        (r"-n \log \sigma - \frac{\|y - Xw\|^2}{2\sigma^2}", r"\sigma", VARIANCE**0.5),
        (r"\mathcal{N}(y; Xw, \beta^{-1} I)", r"\beta", 1 / VARIANCE),
        (r"\prod_{i=1}^n \frac{1}{\sqrt{2\pi s}} \exp(-\frac{(y_i - x_i^T w)^2}{2s})", "s", VARIANCE),
        (r"-\frac{n}{2} \log \sigma^2 - \frac{y'y - 2 y'Xw + w'X'Xw}{2\sigma^2}", r"\sigma^2", VARIANCE),
        (r"-(\frac{n}{2} + 2) \log s - \frac{1}{s} (3 + \frac12 \|y - Xw\|^2)", "s", (3 + 1 / 7) / 3.5),
    ],
)
def test_a_variance_a_deviation_or_a_precision(objective, scale, expected):
    derivation = derive.maximize(objective, ["w", scale], DATA)
    for textbook in (False, True):
        w, found = compiled(derivation, textbook).solve(X, Y)
        assert (*w, found) == pytest.approx((*W, expected), rel=1e-12)


def test_a_known_correlation_matrix_and_the_variance_first():
    objective = r"\log\det(s R) + (y - Xw)^T (s R)^{-1} (y - Xw)"
    solve = compiled(derive.minimize(objective, "s, w", [*DATA, "R: n x n", "R ≻ 0"])).solve
    R = np.array([[2.0, 1.0, 0.0], [1.0, 2.0, 1.0], [0.0, 1.0, 2.0]])
    white = np.linalg.solve(np.linalg.cholesky(R), np.column_stack([X, Y]))
    w, (rss,), *_ = np.linalg.lstsq(white[:, :2], white[:, 2])
    assert np.hstack(solve(X, Y, R)) == pytest.approx([rss / 3, *w])


def test_many_outputs_share_one_variance():
    objective = r"-\frac{nk}{2} \log s - \frac{1}{2s} \|Y - XB\|_F^2"
    solve = compiled(derive.maximize(objective, "B, s", ["X: n x p", "Y: n x k"])).solve
    assert solve(X, np.column_stack([Y, 3 * Y]))[1] == pytest.approx(5 * VARIANCE)


def test_the_variance_alone_is_zero_with_a_warning_on_an_exact_fit():
    solve = compiled(derive.maximize(r"\mathcal{N}(y; Xw, s I)", "s", DATA)).solve
    assert solve(X, Y, W) == pytest.approx(VARIANCE)
    with pytest.warns(RuntimeWarning, match="exact"):
        assert solve(X, X @ [1.0, 2.0], [1.0, 2.0]) == 0


def test_a_minimiser_that_is_never_unique_is_the_one_of_least_norm():
    solve = compiled(derive.minimize("(u'w - c)^2", "w", ["u: p", r"c \in \R"])).solve
    with pytest.warns(RuntimeWarning):
        assert solve([3.0, 4.0], 25.0) == pytest.approx([3, 4])


def test_a_size_that_no_array_reveals_is_a_parameter():
    solve = compiled(derive.minimize("||w||^2", "w", ["w: p"], [r"\mathbf{1}'w = 1"])).solve
    assert solve(4) == pytest.approx([0.25] * 4)
    with pytest.raises(ValueError, match="p must be a whole number"):
        solve(2.5)


@pytest.mark.parametrize(
    ("objective", "over", "says", "points_at"),
    [
        ("-||y - X w||^2", "w", "curves downward", "||y - X w||^2"),
        ("||X w||^2 - 2 ||y - X w||^2", "w", "curves downward", "2 ||y - X w||^2"),
        ("y'y + y'X w", "w", "is linear in w", "y'X w"),
        ("||y - X w||", "w", "did you mean its square", "||y - X w||"),
        ("w'w + ||y - X w||^4", "w", "no solver here", "||y - X w||^4"),
        ("||R - U V'||_F^2", "U, V", "cannot be shown to be convex", "||R - U V'||_F^2"),
        ("y'y + y'X w", "y, w", "is linear in w", "y'X w"),
        ("(y'X w)^2 + w'X'X X'y", "w", "singular", None),
        ("a^2 + b^2 + 4 a b", "a, b", "saddle", None),
        (r"n \log s + ||y - X w||^2 / s + ||w||^2", "w, s", "does not scale", "||w||^2"),
        (r"||y - X w||^2 / s - n \log s", "w, s", "wrong sign", None),
        ("||y||^2", "w", "does not depend on w", None),
        ("X w", "w", "not a scalar", None),
        ("||y - X w||^2", "X w", "plain symbol", None),
    ],
)
def test_an_objective_out_of_reach_is_refused_at_its_term(objective, over, says, points_at):
    with pytest.raises(derive.InputError, match=says) as caught:
        derive.minimize(objective, over, [*DATA, r"a \in \R", r"b \in \R"])
    if points_at:
        assert objective[caught.value.span.start : caught.value.span.end] == points_at


@pytest.mark.parametrize(
    ("given", "subject_to", "says"),
    [
        ([], ["w'w = 1"], "not linear"),
        ([], ["y'y = 1"], "holds no unknown"),
        (["||w|| < 1"], [], "restricts the unknown"),
    ],
)
def test_only_linear_constraints_may_restrict_an_unknown(given, subject_to, says):
    with pytest.raises(derive.InputError, match=says):
        derive.minimize("||y - X w||^2", "w", DATA + given, subject_to)
