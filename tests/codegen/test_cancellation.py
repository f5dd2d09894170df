"""Exported formulas whose parts cancel, against ball arithmetic."""

from functools import cache

import numpy as np
import pytest
from flint import arb, arb_mat, ctx
from scipy import sparse

import derive
from derive.codegen import compiled

pytestmark = pytest.mark.filterwarnings("error")
GIVEN = ["X: n x p", "S: p x p", "S ≻ 0", "T: p x p", "T ≻ 0", "y: n", "z: n", "w: p", "c > 0", "d > 0", r"t \in \R"]


@pytest.fixture(autouse=True)
def precision():
    before, ctx.prec = ctx.prec, 600
    yield
    ctx.prec = before


@cache
def exported(formula):
    d = derive.Derivation("Formula", given=GIVEN)
    d.export("value", d.step((formula, formula), "It is what it is."), "The value")
    function = compiled(d).value
    return lambda **data: function(*(data[name] for name, _ in d.exports[0].parameters))


def balls(value):
    return arb_mat(np.reshape(value, (len(value), -1)).tolist()) if np.ndim(value) else arb(value)


def floats(value):
    return np.array(value.tolist(), dtype=float).squeeze() if isinstance(value, arb_mat) else float(value)


def dot(a, b):
    return (a.transpose() * b)[0, 0]


def fitted(X, y):
    return (X.transpose() * X).solve(X.transpose() * y)


FORMULAS = {
    r"\log c - \log d": lambda c, d, **_: c.log() - d.log(),
    r"c \log(c/d) - c + d": lambda c, d, **_: c * (c / d).log() - c + d,
    r"c^{1/3} - d^{1/3}": lambda c, d, **_: c.root(3) - d.root(3),
    r"c^t - d^t": lambda c, d, t, **_: c**t - d**t,
    r"\exp(c - d) - 1 - c + d": lambda c, d, **_: (c - d).exp() - 1 - c + d,
    r"t - \pi": lambda t, **_: t - arb.pi(),
    r"\log t^2 - 2 \log \pi + (\sqrt{2} c)^2 - 2 d^2": lambda c, d, t, **_: 2 * ((t / arb.pi()).log() + c * c - d * d),
    r"y^T z": lambda y, z, **_: dot(y, z),
    r"X^T (X w - y)": lambda X, y, w, **_: X.transpose() * (X * w - y),
    r"X^+ y - w": lambda X, y, w, **_: fitted(X, y) - w,
    r"\log \det S - \log \det T": lambda S, T, **_: S.det().log() - T.det().log(),
    r"\operatorname{tr}(T^{-1} S) - p": lambda S, T, **_: T.solve(S).trace() - S.nrows(),
    r"S^{-1} w - T^{-1} w": lambda S, T, w, **_: S.solve(w) - T.solve(w),
    r"\sum_i \log(1 + \exp(c z_i)) - \sum_i \log(1 + \exp(d z_i))": lambda c, d, z, **_: sum(
        (c * x).exp().log1p() - (d * x).exp().log1p() for x in z.entries()
    ),
}


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize(("width", "storage"), [(3, np.asarray), (12, sparse.csr_array)])
def test_a_difference_has_digits_of_its_own(formula, width, storage):
    rng = np.random.default_rng(width)
    X, y, z = rng.standard_normal((20, width)), *rng.standard_normal((2, 20))
    data = {"X": X, "S": X.T @ X, "T": X.T @ X * (1 + 1e-9), "y": y, "z": z - y * (y @ z) / (y @ y)}
    data |= {"w": np.linalg.lstsq(X, y)[0], "c": 1.7, "d": 1.7 + 1e-8, "t": np.pi}
    expected = floats(FORMULAS[formula](**{name: balls(value) for name, value in data.items()}))
    found = exported(formula)(**data | {name: storage(data[name]) for name in "XST"})
    assert found == pytest.approx(expected, rel=1e-13, abs=0)


def test_an_entry_that_cancels_is_not_excused_by_a_larger_one():
    X, w = np.array([[1e30, 1e30], [1e9 + 1, -1e9]]), np.array([0.1, 0.1])
    assert exported("X w")(X=X, w=w) == pytest.approx([2e29, 0.1], rel=1e-14)


def test_a_long_sum_of_sorted_terms_keeps_its_digits():
    y = np.repeat([0.1, -0.1], 100_000)
    y[0] = 10.1
    assert exported("y^T z")(y=y, z=np.ones_like(y)) == pytest.approx(10, rel=1e-14)


def test_rounding_does_not_decide_a_guard_or_a_maximum():
    data = {"y": [1e17, 1, -1e17], "z": [1, 1, 1]}
    assert exported(r"1 / (y^T z)")(**data) == 1
    assert exported(r"\max(0, y^T z)")(**data) == 1


def test_a_pseudoinverse_and_a_rank_do_not_depend_on_units():
    X = np.column_stack([np.ones(5), 1.7e9 + np.array([0, 1, 3, 4, 9])])
    assert exported("X^+")(X=X) == pytest.approx(floats(fitted(balls(X), balls(np.eye(5)))), rel=1e-14)
    assert exported(r"\operatorname{rank}(X)")(X=X) == 2
    assert exported(r"\operatorname{rank}(X)")(X=X[:, [0, 1, 1]]) == 2


def test_a_least_norm_solution_keeps_its_digits_along_the_null_space():
    X, w = np.array([[1.0, 2, 4]]), np.array([1, 2, 4]) / 21
    expected = floats(balls([1, 2, 4]) / 21 - balls(w))
    with pytest.warns(match="not unique"):
        assert exported("X^+ y - w")(X=X, y=[1], w=w) == pytest.approx(expected, rel=1e-13, abs=0)


def test_a_root_keeps_its_small_eigenvalues():
    root = np.array([[2.0**20 + 1, 2.0**20], [2.0**20, 2.0**20 + 1]])
    assert exported("S^{1/2}")(S=root @ root) == pytest.approx(root, rel=1e-15)
    assert exported("S^{-1/2} w")(S=root @ root, w=[1, -1]) == pytest.approx([1, -1], rel=1e-14)


@pytest.mark.parametrize("coupling", [0.25, 2.0**30])
def test_a_quadratic_form_over_many_rows(coupling):
    X, S = np.random.default_rng(0).integers(-9, 10, (9000, 2)), np.eye(2) + coupling
    expected = balls(S).solve(balls(X.T @ X)).trace()
    assert exported(r"\sum_i x_i^T S^{-1} x_i")(X=X, S=S) == pytest.approx(float(expected), rel=1e-13)
