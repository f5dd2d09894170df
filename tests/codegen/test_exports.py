"""Exported formulas where their direct translation would overflow, cancel or loop."""

import ast
from functools import cache

import numpy as np
import pytest
from scipy import sparse, special

import derive
from derive.codegen import compiled, listing

pytestmark = pytest.mark.filterwarnings("error")
GIVEN = ["X: n x p", "K: n x n", "S: p x p", "S ≻ 0", "y: n", "z: n", "w: p", "c > 0", r"t \in \R"]
SIGMOID = r"\frac{1}{1 + \exp(-z_i)}"


@cache
def exported(formula):
    d = derive.Derivation("Formula", given=GIVEN)
    d.export("value", d.step((formula, formula), "It is what it is."), "The value")
    return d


def value(formula, textbook=False, **data):
    d = exported(formula)
    return compiled(d, textbook).value(*(data[name] for name, _ in d.exports[0].parameters))


def source(formula):
    return "\n".join(line.text for line in listing(exported(formula)))


SUMS = {
    r"\sum_i (\exp(x_i^T w) - y_i) x_i": lambda X, y, w, **_: (np.exp(X @ w) - y) @ X,
    r"\sum_i y_i^2 x_i x_i^T / n": lambda X, y, **_: X.T * y**2 @ X / len(y),
    r"\sum_i (x_i x_i^T - y_i S)": lambda X, y, S, **_: X.T @ X - y.sum() * S,
    r"\sum_i \sum_j K_{ij} (y_i - z_j)^2": lambda K, y, z, **_: (K * np.subtract.outer(y, z) ** 2).sum(),
    r"\sum_i \sum_j K_{ij} x_i x_j^T": lambda K, X, **_: X.T @ K @ X,
    r"\sum_i K_{ii} \|x_i - w\|_1": lambda K, X, w, **_: K.diagonal() @ np.abs(X - w).sum(axis=1),
    r"\sum_i (x_i - w)^T S^{-1} x_i": lambda X, w, S, **_: np.trace((X - w) @ np.linalg.inv(S) @ X.T),
    r"\sum_i \log \sum_j \exp(X_{ij} w_j)": lambda X, w, **_: special.logsumexp(X * w, axis=1).sum(),
    r"\sum_i \max(0, 1 - y_i x_i^T w) / z_i": lambda X, y, z, w, **_: (np.maximum(0, 1 - y * (X @ w)) / z).sum(),
}


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    shapes = {"X": (6, 3), "K": (6, 6), "y": 6, "z": 6, "w": 3}
    return {name: rng.standard_normal(shape) for name, shape in shapes.items()} | {"S": np.eye(3) + 0.25}


@pytest.mark.parametrize("formula", SUMS)
def test_a_sum_is_whole_array_code_in_both_forms(formula, data):
    stored = data | {name: sparse.csr_array(data[name]) for name in "XKS"}
    for found in (value(formula, **data), value(formula, **stored), value(formula, textbook=True, **data)):
        assert (found.toarray() if sparse.issparse(found) else found) == pytest.approx(SUMS[formula](**data), rel=1e-12)
    assert not any(isinstance(node, ast.comprehension) for node in ast.walk(ast.parse(source(formula))))


def test_a_sum_of_inverses_falls_back_to_a_loop(data):
    expected = sum(np.linalg.solve(data["S"] + y * y * np.eye(3), x) for x, y in zip(data["X"], data["y"], strict=True))
    for textbook in (False, True):
        assert value(r"\sum_i (S + y_i^2 I)^{-1} x_i", textbook, **data) == pytest.approx(expected, rel=1e-12)


Z, BIG = np.array([-900.0, -45, 45, 900]), np.eye(300) / 1000


@pytest.mark.parametrize(
    ("formula", "data", "expected"),
    [
        (r"\sum_i \log(1 + \exp(z_i))", {"z": Z}, 945),
        (r"\sum_i \log(1 + \exp(z_i))", {"z": Z[:2]}, np.exp(-45)),
        (rf"\sum_i \log(1 - {SIGMOID})", {"z": Z}, -945),
        (rf"\sum_i \log(1 - {SIGMOID})", {"z": Z[:2]}, -np.exp(-45)),
        (rf"\sum_i {SIGMOID} (1 - {SIGMOID})", {"z": Z}, 2 * np.exp(-45)),
        (r"\sum_i y_i \exp(z_i) / \sum_j \exp(z_j)", {"z": [1e6, 1e6 + 1], "y": [0, 1]}, special.expit(1)),
        (r"\log \sum_i \exp(z_i)", {"z": [-2000, -2000]}, np.log(2) - 2000),
        (r"\frac{\exp(t) - \exp(-t)}{\exp(t) + \exp(-t)}", {"t": -5000}, -1),
        (r"\frac{\exp(t) - \exp(-t)}{\exp(t) + \exp(-t)}", {"t": 1e-20}, 1e-20),
        (r"\log(1 - \exp(-c))", {"c": 1e-20}, np.log(1e-20)),
        (r"\log(1 - \exp(-c))", {"c": 50}, -np.exp(-50)),
        (r"\log \prod_i (1 + y_i^2)", {"y": np.full(400, 7)}, 400 * np.log(50)),
        (r"\det(2 S) / \det(S)", {"S": BIG}, 2.0**300),
        (r"\det(X^T X)", {"X": [[1, 2e9], [1, 2e9 + 3]]}, 9),
        (
            r"\log \det(2 \pi S) / 2 + w^T S^{-1} w / 2",
            {"S": BIG, "w": np.ones(300)},
            150 * (1000 + np.log(np.pi / 500)),
        ),
        (r"\sum_i z_i^2 / n - (\sum_i z_i / n)^2", {"z": 1.7e9 + np.arange(3)}, 2 / 3),
        (r"\|y - X (X^T X)^{-1} X^T y\|^2", {"X": np.ones((3, 1)), "y": 2.0**52 + np.array([0, 0, 1])}, 2 / 3),
        (r"\|y - X w\|^2", {"X": [[1, 2.0**52 + 1]], "w": [-3 * 2.0**52, 3], "y": [1]}, 4),
        (r"t - c", {"t": 2**60 + 1, "c": 2**60}, 1),
    ],
)
def test_what_would_overflow_or_cancel_keeps_its_digits(formula, data, expected):
    assert value(formula, **data) == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("formula", "data", "cause"),
    [
        (r"\exp(t)", {"t": 800}, "range of float64"),
        (r"\log \det(K)", {"K": [[0, 1], [1, 0]]}, r"K must satisfy det\(K\) > 0"),
        (r"\sum_i \log(y_i)", {"y": [1, 0]}, "y must satisfy"),
    ],
)
def test_what_has_no_value_is_refused(formula, data, cause):
    with pytest.raises(ValueError, match=cause):
        value(formula, **data)


def test_shared_parts_are_computed_once_and_idle_guards_are_left_out():
    text = source(r"\sum_i \log(1 + \exp(x_i^T w)) / 2 + \sum_i y_i x_i^T w / c").split('"""')[-1]
    assert text.count("X @ w") == 1
    assert "require(" not in text


def test_a_definition_with_an_index_is_written_out_in_the_textbook_form():
    d = derive.Derivation("Margins", given=GIVEN)
    d.define("m_i", "y_i x_i^T w")
    d.export("total", d.step(r"\sum_i m_i m_i = \sum_i m_i^2", "Square."), "The sum")
    assert compiled(d, textbook=True).total([[1, 2], [3, 4]], [1, -1], [1, 1]) == 58


@pytest.mark.parametrize(
    ("formula", "arguments"),
    [("det(A) A^{-1}", [1e-200 * np.array([[1.0, 2], [3, 4]])]), ("det(A) / c^2", [1e-17 * np.eye(20), 1e-25])],
)
def test_a_determinant_that_underflows_on_the_way_gives_no_zero(formula, arguments):
    d = derive.Derivation("Faint", given=["A: n x n"])
    d.export("value", d.step((formula, formula), "It is what it is."), "The value")
    with pytest.raises(ValueError, match="on the way"):
        compiled(d).value(*arguments)
