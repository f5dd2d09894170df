"""Objectives from many fields, each against an exact solve that knows it only as a Python function."""

import inspect
import re
import subprocess
import sys
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import NamedTuple

import flint
import numpy as np
import pytest
from scipy import sparse

import derive
from derive.codegen import compiled, shipped
from derive.exact import evaluate
from derive.notation import unicode

SIZES = {"n": 7, "p": 3, "k": 2, "m": 4}


def sq(r):
    return np.sum(r * r)


def inv(matrix):
    inverse = flint.fmpq_mat([[flint.fmpq(v.numerator, v.denominator) for v in row] for row in matrix]).inv()
    return np.array([[Fraction(int(v.p), int(v.q)) for v in row] for row in inverse.tolist()])


class Case(NamedTuple):
    objective: str
    over: str
    given: str  # separated by semicolons
    value: object  # the objective as a function of the unknowns and the data, by name
    subject_to: str = ""
    misses: object = None  # the constraints, as a function that must be zero
    sign: int = 1


# fmt: off
CASES = {
    "mean squared ridge": Case(
        r"\frac{1}{n} \|Xw - y\|^2 + \frac{\alpha}{2} w^T w", "w", "X: n x p; y: n; alpha > 0",
        lambda w, X, y, alpha: sq(X @ w - y) / 7 + alpha / 2 * sq(w)),
    "a factor that may be zero": Case("c ||y - Xw||^2", "w", "X: n x p; c >= 0", lambda w, X, y: sq(y - X @ w)),
    "a budget as a penalty": Case(
        "||y - Xw||^2 + lambda (1'w - 1)^2", "w", "X: n x p; lambda > 0",
        lambda w, X, y, lambda_: sq(y - X @ w) + lambda_ * (sum(w) - 1) ** 2),
    "expanded least squares": Case(
        "w'X'X w - 2 y'X w + y'y", "w", "X: n x p; y: n", lambda w, X, y: sq(y - X @ w)),
    "Kalman update": Case(
        "(z - H x)' R^{-1} (z - H x) + (x - m)' P^{-1} (x - m)", "x",
        r"H: k x p; z: k; m: p; R: k x k; P: p x p; R \succ 0; P \succ 0",
        lambda x, H, z, m, R, P: (z - H @ x) @ inv(R) @ (z - H @ x) + (x - m) @ inv(P) @ (x - m)),
    "Hodrick-Prescott": Case(
        r"\|y - \tau\|^2 + \lambda \|D \tau\|^2", r"\tau", r"y: n; D \in \R^{(n-2) \times n}; lambda > 0",
        lambda tau, y, D, lambda_: sq(y - tau) + lambda_ * sq(D @ tau)),
    "minimum variance": Case(
        r"w' \Sigma w", "w", r"\Sigma: p x p; \Sigma \succ 0", lambda w, Sigma: w @ Sigma @ w,
        r"\mathbf{1}' w = 1", lambda w: [sum(w) - 1]),
    "Markowitz": Case(
        r"\frac{1}{2} w' \Sigma w", "w", r"\Sigma: p x p; \Sigma \succ 0; \mu: p; r \in \R",
        lambda w, Sigma: w @ Sigma @ w,
        r"\mu' w = r; \mathbf{1}' w = 1", lambda w, mu, r: [mu @ w - r, sum(w) - 1]),
    "mean-variance utility": Case(
        r"\mu' w - \frac{\gamma}{2} w' \Sigma w", "w", r"\Sigma: p x p; \Sigma \succ 0; \mu: p; \gamma > 0",
        lambda w, Sigma, mu, gamma: mu @ w - gamma / 2 * w @ Sigma @ w,
        r"w' \mathbf{1} = 1", lambda w: [sum(w) - 1], sign=-1),
    "two-stage least squares": Case(
        r"(y - X b)' Z (Z'Z)^{-1} Z' (y - X b)", "b", "X: n x p; Z: n x m; y: n",
        lambda b, X, Z, y: (y - X @ b) @ Z @ inv(Z.T @ Z) @ Z.T @ (y - X @ b)),
    "GMM": Case(
        r"(Z'y - Z'X b)' W (Z'y - Z'X b)", "b", r"X: n x p; Z: n x m; y: n; W: m x m; W \succeq 0",
        lambda b, X, Z, y, W: (y - X @ b) @ Z @ W @ Z.T @ (y - X @ b)),
    "graph smoothing": Case(
        r"\|x - y\|^2 + \gamma x' L x", "x", r"y: n; L: n x n; L \succeq 0; \gamma > 0",
        lambda x, y, L, gamma: sq(x - y) + gamma * x @ L @ x),
    "proximal step": Case(
        r"g'x + \frac{1}{2t} \|x - v\|^2", "x", "g: p; v: p; t > 0", lambda x, g, v, t: g @ x + sq(x - v) / (2 * t)),
    "ADMM step": Case(
        r"\frac12 \|Ax - b\|^2 + u'(x - z) + \frac{\rho}{2} \|x - z\|^2", "x", "A: n x p; b: n; u: p; z: p; rho > 0",
        lambda x, A, b, u, z, rho: sq(A @ x - b) / 2 + u @ (x - z) + rho / 2 * sq(x - z)),
    "least norm": Case("||x||^2", "x", "A: k x m; b: k", lambda x: sq(x), "A x = b", lambda x, A, b: A @ x - b),
    "projection on a plane": Case(
        "||x - v||^2", "x", r"a: p; v: p; c \in \R", lambda x, v: sq(x - v), "a'x = c", lambda x, a, c: [a @ x - c]),
    "definite only on the null space": Case(
        "||D x||^2", "x", r"D \in \R^{(n-2) \times n}; S: p x n; d: p", lambda x, D: sq(D @ x),
        "S x = d", lambda x, S, d: S @ x - d),
    "equality-constrained QP": Case(
        r"\frac12 x'Q x + c'x", "x", "Q: m x m; Q = Q'; c: m; A: k x m; b: k", lambda x, Q, c: x @ Q @ x / 2 + c @ x,
        "A x = b", lambda x, A, b: A @ x - b),
    "LQR step": Case(
        "u'R u + x'Q x", "x, u", r"A: p x p; B: p x k; x_0: p; Q: p x p; R: k x k; Q \succeq 0; R \succ 0",
        lambda x, u, Q, R: u @ R @ u + x @ Q @ x, "x = A x_0 + B u", lambda x, u, A, B, x_0: x - A @ x_0 - B @ u),
    "LQR step, substituted": Case(
        "u'R u + (A x + B u)' P (A x + B u)", "u", r"A: p x p; B: p x k; x: p; P: p x p; R: k x k; P ⪰ 0; R ≻ 0",
        lambda u, A, B, x, P, R: u @ R @ u + (A @ x + B @ u) @ P @ (A @ x + B @ u)),
    "left factor": Case(
        r"\|R - U V^T\|_F^2 + \lambda \|U\|_F^2", "U", "R: n x m; V: m x k; lambda > 0",
        lambda U, R, V, lambda_: sq(R - U @ V.T) + lambda_ * sq(U)),
    "right factor": Case(
        r"\|R - U V^T\|_F^2 + \lambda \operatorname{tr}(V^T V)", "V", "R: n x m; U: n x k; lambda > 0",
        lambda V, R, U, lambda_: sq(R - U @ V.T) + lambda_ * sq(V)),
    "rank-one factor": Case(r"\|A - u v^T\|_F^2", "u", "A: n x m; v: m; u: n", lambda u, A, v: sq(A - np.outer(u, v))),
    "Kalman gain": Case(
        r"\operatorname{tr}((I - K H) P (I - K H)^T + K R K^T)", "K", r"H: k x p; P: p x p; R: k x k; P ≻ 0; R ≻ 0",
        lambda K, H, P, R: np.trace(P - 2 * K @ H @ P + K @ H @ P @ H.T @ K.T + K @ R @ K.T)),
    "secant update": Case(
        r"\|B - A\|_F^2", "B", "A: m x p; s: p; y: m", lambda B, A: sq(B - A), "B s = y", lambda B, s, y: B @ s - y),
    "many outputs with intercepts": Case(
        r"\|Y - X B - \mathbf{1} c^T\|_F^2", "B, c", "X: n x p; Y: n x k; c: k", lambda B, c, X, Y: sq(Y - X @ B - c)),
    "two groups of regressors": Case(
        "||y - X a - Z b||^2 + lambda ||b||^2", "a, b", "X: n x p; Z: n x k; y: n; lambda > 0",
        lambda a, b, X, Z, y, lambda_: sq(y - X @ a - Z @ b) + lambda_ * sq(b)),
    "weighted, with an intercept": Case(
        r"(y - b \mathbf{1} - X w)' W (y - b \mathbf{1} - X w)", "b, w", r"X: n x p; y: n; W: n x n; W ≻ 0; b \in \R",
        lambda b, w, X, y, W: (y - b - X @ w) @ W @ (y - b - X @ w)),
    "cross term": Case(
        "x'A x + 2 x'B z + z'C z - 2 c'x", "x, z", "A: p x p; B: p x k; C: k x k; c: p; A = A'; C = C'",
        lambda x, z, A, B, C, c: x @ A @ x + 2 * x @ B @ z + z @ C @ z - 2 * c @ x),
    "non-symmetric form": Case("x'A x - b'x", "x", "A: p x p; b: p", lambda x, A, b: x @ A @ x - b @ x),
    "non-symmetric weight": Case(
        "(y - X w)' W (y - X w)", "w", "X: n x p; y: n; W: n x n", lambda w, X, y, W: (y - X @ w) @ W @ (y - X @ w)),
    "non-symmetric inverse": Case(
        "(y - X w)' V^{-1} (y - X w)", "w", "X: n x p; y: n; V: n x n",
        lambda w, X, y, V: (y - X @ w) @ inv(V) @ (y - X @ w)),
    "negative ridge": Case(
        "||y - X w||^2 - c ||w||^2", "w", "X: n x p; y: n; c > 0", lambda w, X, y, c: sq(y - X @ w) - c * sq(w)),
    "hidden in a scalar": Case(
        "(u'X w - c)^2 + ||w||^2", "w", r"X: n x p; u: n; c \in \R", lambda w, X, u, c: (u @ X @ w - c) ** 2 + sq(w)),
    "line search": Case(
        r"\frac12 (x + t d)' A (x + t d) - b'(x + t d)", "t", r"A: p x p; A ≻ 0; x: p; d: p; b: p; t \in \R",
        lambda t, A, x, d, b: (x + t * d) @ A @ (x + t * d) / 2 - b @ (x + t * d)),
    "best multiple of a matrix": Case(
        r"\|A - t B\|_F^2", "t", r"A: n x p; B: n x p; t \in \R", lambda t, A, B: sq(A - t * B)),
    "parabola": Case(
        "a x^2 + b x + c", "x", r"a > 0; b \in \R; c \in \R; x \in \R", lambda x, a, b: a * x * x + b * x),
    "kernel ridge": Case(
        "||y - K c||^2 + lambda c'K c", "c", "K: n x n; K ≻ 0; y: n; lambda > 0",
        lambda c, K, y, lambda_: sq(y - K @ c) + lambda_ * c @ K @ c),
    "kernel ridge, semidefinite": Case(
        "||y - K c||^2 + lambda c'K c", "c", "K: n x n; K ⪰ 0; y: n; lambda > 0",
        lambda c, K, y, lambda_: sq(y - K @ c) + lambda_ * c @ K @ c),
    "Gauss-Newton step": Case(
        "||r + J (x - z)||^2", "x", "J: n x p; r: n; z: p", lambda x, J, r, z: sq(r + J @ (x - z))),
    "two measurements": Case(
        "(x - a)^2/s + (x - b)^2/t", "x", r"a \in \R; b \in \R; s > 0; t > 0",
        lambda x, a, b, s, t: (x - a) ** 2 / s + (x - b) ** 2 / t),
    "chi-square line": Case(
        r"\sum_i (y_i - a - b t_i)^2/v_i^2", "a, b", "y: n; t: n; v: n",
        lambda a, b, y, t, v: sq((y - a - b * t) / v)),
    "sums over samples and coordinates": Case(
        r"\sum_{i=1}^n (y_i - x_i^T w)^2 + \lambda \sum_{j=1}^p w_j^2", "w", "X: n x p; y: n; w: p; lambda > 0",
        lambda w, X, y, lambda_: sum((y[i] - X[i] @ w) ** 2 for i in range(7)) + lambda_ * sum(v**2 for v in w)),
    "nested sums": Case(
        r"\sum_{i=1}^n (y_i - b - \sum_{j=1}^p X_{ij} w_j)^2", "w, b", r"X: n x p; y: n; w: p; b \in \R",
        lambda w, b, X, y: sum((y[i] - b - sum(X[i, j] * w[j] for j in range(3))) ** 2 for i in range(7))),
    "weighted mean": Case(
        r"\sum_{i=1}^n v_i (x_i - \mu)^2", r"\mu", r"x: n; v: n; v_i > 0; \mu \in \R",
        lambda mu, x, v: sum(v[i] * (x[i] - mu) ** 2 for i in range(7))),
    "known error bars": Case(
        r"\sum_{i=1}^n \frac{(y_i - x_i^T w)^2}{v_i^2}", "w", "X: n x p; y: n; v: n; w: p",
        lambda w, X, y, v: sum((y[i] - X[i] @ w) ** 2 / v[i] ** 2 for i in range(7))),
    "simple regression": Case(
        r"\frac{1}{n} \sum_{i=1}^n (y_i - a x_i - b)^2", "a, b", r"x: n; y: n; a \in \R; b \in \R",
        lambda a, b, x, y: sum((y[i] - a * x[i] - b) ** 2 for i in range(7))),
    "centroid": Case(
        r"\sum_{i=1}^n \|x_i - \mu\|^2", r"\mu", r"X: n x p; \mu: p", lambda mu, X: sum(sq(x - mu) for x in X)),
    "Mahalanobis centroid": Case(
        r"\sum_{i=1}^n (x_i - \mu)^T S^{-1} (x_i - \mu)", r"\mu", r"X: n x p; \mu: p; S: p x p; S ≻ 0",
        lambda mu, X, S: sum((x - mu) @ inv(S) @ (x - mu) for x in X)),
    "quadratic regression": Case(
        r"\sum_i (y_i - a - b x_i - c x_i^2)^2", "a, b, c", r"x: n; y: n; a \in \R; b \in \R; c \in \R",
        lambda a, b, c, x, y: sq(y - a - b * x - c * x * x)),
    "synthetic control": Case(
        r"\|y - X w - b \mathbf{1}\|^2", "w, b", r"X: n x p; y: n; w: p; b \in \R",
        lambda w, b, X, y: sq(y - X @ w - b), r"\sum_j w_j = 1", lambda w: [sum(w) - 1]),
    "Bellman residual": Case(
        r"\|A w - r - \gamma B w\|^2", "w", r"A: n x p; B: n x p; r: n; \gamma > 0",
        lambda w, A, B, r, gamma: sq(A @ w - r - gamma * B @ w)),
    "whitened residual": Case(
        r"\|W^{1/2} (y - X w)\|^2", "w", "X: n x p; y: n; W: n x n; W ≻ 0",
        lambda w, X, y, W: (y - X @ w) @ W @ (y - X @ w)),
    "posterior mode": Case(
        r"\mathcal{N}(y; X w, s I) \mathcal{N}(w; m, P)", "w", "X: n x p; y: n; m: p; P: p x p; P ≻ 0; s > 0",
        lambda w, X, y, m, P, s: -sq(y - X @ w) / s - (w - m) @ inv(P) @ (w - m), sign=-1),
}
# fmt: on


def split(text):
    return [part.strip() for part in text.split(";") if part.strip()]


def dimensions(symbol):
    return tuple(size.value(SIZES) for size in symbol.shape if size.value(SIZES) != 1)


def sample(derivation):
    """Small exact data. A square matrix has a dominant diagonal, and is symmetric unless its symmetry is unknown."""
    random, data = np.random.default_rng(1), {}
    restricted = {node for fact in derivation.facts for node in fact.left.walk()}
    for name, symbol in derivation.parameters:
        value = random.integers(-4, 5, dimensions(symbol))
        if symbol.is_scalar:
            value = Fraction(3, 4)
        elif symbol.shape.is_square:
            value = value + value.T * (symbol in restricted) + 40 * np.eye(len(value), dtype=int)
        elif name == "v":
            value = abs(value) + 1
        data[name] = np.vectorize(lambda v: Fraction(v) + 0, otypes=[object])(np.asarray(value).astype(object))[()]
    return data


def exact_optimum(case, unknowns, data):
    """A quadratic is known by its values at 0, ±eᵢ and eᵢ + eⱼ. Those give its optimality equations exactly."""
    shapes = {unknown.data: dimensions(unknown) for unknown in unknowns}
    ends = np.cumsum([int(np.prod(shape)) for shape in shapes.values()])

    def unpacked(z):
        parts = zip(shapes.items(), np.split(z, ends)[:-1], strict=True)
        return {name: part.reshape(shape)[()] for (name, shape), part in parts}

    def at(function, z):
        values = data | unpacked(z)
        return function(*(values[name] for name in inspect.signature(function).parameters))

    units = np.eye(ends[-1], dtype=int).astype(object) * Fraction(1)
    f0, f = at(case.value, 0 * units[0]), [at(case.value, e) for e in units]
    system = np.array(
        [
            [at(case.value, a + b) - fa - fb + f0 for b, fb in zip(units, f, strict=True)]
            for a, fa in zip(units, f, strict=True)
        ]
    )
    right = np.array([(at(case.value, -e) - fe) / 2 for e, fe in zip(units, f, strict=True)])
    if case.misses:
        c0 = np.array(at(case.misses, 0 * units[0]))
        C = np.array([np.array(at(case.misses, e)) - c0 for e in units]).T
        system, right = np.block([[system, C.T], [C, 0 * C @ C.T]]), np.concatenate([right, -c0])
    return list(unpacked(inv(system) @ right).values())


@cache
def derived(name):
    case = CASES[name]
    optimise = derive.minimize if case.sign > 0 else derive.maximize
    derivation = optimise(case.objective, case.over, split(case.given), split(case.subject_to))
    return derivation, compiled(derivation).solve


def floats(data):
    return {name: np.asarray(value, dtype=float)[()] for name, value in data.items()}


def assert_close(answer, expected, tolerance=1e-13):
    parts = [each if isinstance(each, tuple) else (each,) for each in (answer, expected)]
    for got, exact in zip(*parts, strict=True):
        exact = np.asarray(exact, dtype=float)
        assert np.shape(got) == exact.shape
        assert np.abs(got - exact).max() <= tolerance * np.abs(exact).max()


@pytest.mark.parametrize("name", CASES)
def test_the_formula_and_both_forms_of_the_code_give_the_exact_optimum(name):
    derivation, solve = derived(name)
    assert {step.verdict for step in derivation.steps} == {"proved"}
    data = sample(derivation)
    expected = tuple(exact_optimum(CASES[name], derivation.problem.unknowns, data))
    values = SIZES | {symbol.data: np.asarray(data[name]).tolist() for name, symbol in derivation.parameters}
    for formula, exact in zip(derivation.problem.solution, expected, strict=True):
        assert evaluate(formula, values) == np.asarray(exact).tolist()
    assert_close(solve(**floats(data)), expected)
    assert_close(compiled(derivation, textbook=True).solve(**floats(data)), expected, 1e-9)


@pytest.mark.parametrize("name", CASES)
def test_sparse_matrices_diagonals_and_many_right_hand_sides_change_nothing(name):
    derivation, solve = derived(name)
    data, notes = floats(sample(derivation)), " ".join(solve.__doc__.split())
    as_sparse = {name: sparse.csr_matrix(value) for name, value in data.items() if np.ndim(value) == 2}
    assert_close(solve(**data | as_sparse), solve(**data), 1e-12)

    if found := re.search(r"(\w+( and \w+)*) may be given as a diagonal", notes):
        diagonals = {name: np.diag(data[name]) for name in found[1].split(" and ")}
        full = {name: np.diag(diagonal) for name, diagonal in diagonals.items()}
        assert_close(solve(**data | diagonals), solve(**data | full), 1e-12)

    found = re.search(r"(\w+( and \w+)*) may hold many", notes)
    for side in found[1].split(" and ") if found else ():
        other = 2 * data[side] + 1
        both = solve(**data | {side: np.column_stack([data[side], other])})
        last = tuple(part[..., 1] for part in both) if isinstance(both, tuple) else both[..., 1]
        assert_close(last, solve(**data | {side: other}), 1e-12)


@pytest.mark.parametrize(
    ("name", "closed_form"),
    [
        ("mean squared ridge", "w = (XᵀX + (nα/2)I)⁻¹Xᵀy"),
        ("Hodrick-Prescott", "τ = (I + λDᵀD)⁻¹y"),
        ("minimum variance", "w = (1/(𝟏ᵀΣ⁻¹𝟏))Σ⁻¹𝟏"),
        ("Markowitz", "w = Σ⁻¹Cᵀ(CΣ⁻¹Cᵀ)⁻¹d"),
        ("least norm", "x = Aᵀ(AAᵀ)⁻¹b"),
        ("proximal step", "x = v − tg"),
        ("LQR step", "u = −(R + BᵀQB)⁻¹BᵀQAx₀,   x = Ax₀ + Bu"),
        ("left factor", "U = RV(VᵀV + λI)⁻¹"),
        ("Kalman gain", "K = PHᵀ(HPHᵀ + R)⁻¹"),
        ("kernel ridge", "c = (K + λI)⁻¹y"),
        ("kernel ridge, semidefinite", "c = (K + λI)⁻¹y"),
        ("Gauss-Newton step", "x = z − (JᵀJ)⁻¹Jᵀr"),
        ("two measurements", "x = (at + bs)/(t + s)"),
        ("chi-square line", "b = tᵀWMy/(tᵀWMt),   a = 𝟏ᵀW(y − bt)/(𝟏ᵀW𝟏)"),
        ("non-symmetric form", "x = (A + Aᵀ)⁻¹b"),
        ("nested sums", "w = (XᵀCX)⁻¹XᵀCy,   b = 𝟏ᵀ(y − Xw)/n"),
        ("simple regression", "a = xᵀCy/(xᵀCx),   b = 𝟏ᵀ(y − ax)/n"),
    ],
)
def test_the_solution_is_in_its_textbook_form(name, closed_form):
    assert closed_form in [step.statement for step in derived(name)[0].steps]


@pytest.mark.parametrize(
    ("objective", "given", "closed_form"),
    [
        ("||y - X X'x||^2 + lambda ||X'x||^2", "X: n x p; lambda > 0", "x = (XXᵀ + λI)⁻¹y"),
        ("||y - K x||^2 + lambda ||x||^2", "K ⪰ 0; lambda > 0", "x = (K² + λI)⁻¹Ky"),
        ("(y - X x)'Z (Z'Z)^{-1} Z'(y - X x)", "X: n x p; Z: n x p", "x = (ZᵀX)⁻¹Zᵀy"),
        ("||y - x||^2/s + x'K^{-1} x", "K ≻ 0; s > 0", "x = (I + sK⁻¹)⁻¹y"),
        ("(x - a)'A(x - a)", "A ⪰ 0; a: n", "x = a"),
        ("||y - U S V'x||^2", "U: n x p; S: p x p; V: p x p; U'U = I; V orthogonal; S ≻ 0", "x = VS⁻¹Uᵀy"),
    ],
)
def test_what_cancels_is_cancelled(objective, given, closed_form):
    assert [unicode(line) for line in derive.minimize(objective, "x", split(given)).account.solution] == [closed_form]


@pytest.mark.parametrize(
    ("name", "argument", "value"),
    [
        ("mean squared ridge", "alpha", -1.0),
        ("Kalman update", "R", [[1.0, 2.0], [2.0, 1.0]]),
        ("GMM", "W", np.triu(np.ones((4, 4)))),
        ("non-symmetric form", "A", -np.eye(3)),
        ("non-symmetric weight", "W", np.diag([1.0] * 6 + [-1.0])),
        ("negative ridge", "c", 1e6),
        ("equality-constrained QP", "Q", -np.eye(4)),
        ("weighted mean", "v", [1.0] * 6 + [-1.0]),
        ("known error bars", "v", [1.0] * 6 + [0.0]),
        ("Hodrick-Prescott", "D", np.eye(7)),
        ("two groups of regressors", "Z", np.full((7, 2), np.nan)),
        ("left factor", "V", np.full((4, 2), np.inf)),
        ("least norm", "b", [1.0, 2.0, 3.0]),
    ],
)
def test_what_the_derivation_assumes_is_guarded_by_name(name, argument, value):
    derivation, solve = derived(name)
    with pytest.raises(ValueError, match=argument):
        solve(**floats(sample(derivation)) | {argument: value})


@pytest.mark.parametrize(
    ("objective", "given", "gradient"),
    [
        ("r'r", ["r := y - X w"], "−2Xᵀr"),
        ("||r||^2 + q", ["u := X w", "r := y - u", "q := w'w"], "−2Xᵀr + 2w"),
        ("||y - X v||^2 + w'w", ["v := w"], "−2Xᵀ(y − Xv) + 2w"),
        ("|1'w - 1|^2 + w'w", [], "2(𝟏ᵀw − 1)𝟏 + 2w"),
        ("||w - E[z]||^2", ["z: p", "z ~ N(m, I)"], "2(w − E[z])"),
    ],
)
def test_a_gradient_keeps_names_residuals_and_moments_whole(objective, given, gradient):
    problem = derive.Derivation("Mine", given=["X: n x p", "y: n", "w: p", *given]).minimize(objective, "w")
    assert problem.gradient().statement == f"∇_w f(w) = {gradient}"


def test_an_indefinite_hessian_is_accepted_where_the_constraints_make_it_definite():
    A = np.eye(4)[:2]
    x = derived("equality-constrained QP")[1](Q=np.diag([-1.0, 0.0, 2.0, 4.0]), c=np.ones(4), A=A, b=[5.0, 6.0])
    assert x == pytest.approx([5, 6, -1 / 2, -1 / 4])


def test_a_hypothesis_on_the_data_is_tested_at_run_time():
    solve = compiled(derive.minimize("||y - Q w||^2", "w", ["Q: n x p", "Q'Q = I", "Q'y != 0"])).solve
    assert solve([[0.6], [0.8]], [5.0, 5.0]) == pytest.approx([7])
    with pytest.raises(ValueError, match="Q must satisfy QᵀQ = I"):
        solve([[0.6], [0.9]], [5.0, 5.0])


def test_a_long_guard_may_have_an_equals_sign_in_its_message():
    solve = compiled(derive.minimize("||y - X w - b 1||^2", ["w", "b"], ["X'1 = 0"])).solve
    assert np.hstack(solve([[-1.0], [1.0]], [1.0, 5.0])) == pytest.approx([2, 3])
    with pytest.raises(ValueError, match="X must satisfy"):
        solve([[0.0], [1.0]], [1.0, 5.0])


def test_two_stage_least_squares_never_forms_the_gram_matrix_of_its_instruments():
    solve = derived("two-stage least squares")[1]
    assert solve([[0.0], [1.0]], [[-1.5, -1.5], [-2.3, -2.3000044]], [1.0, 3.0]) == pytest.approx([3], rel=1e-9)


def test_every_generated_solver_is_clean(tmp_path):
    for k, name in enumerate(CASES):
        for textbook in (False, True):
            source = derive.generate(derived(name)[0], textbook) if textbook or not k else shipped(derived(name)[0], {})
            (tmp_path / f"solver_{k}_{textbook}.py").write_text(source, encoding="utf-8")
    for rules in (["--isolated"], ["--config", str(Path(__file__).parents[2] / "pyproject.toml")]):
        command = [sys.executable, "-m", "ruff", "check", "--no-cache", *rules, str(tmp_path)]
        report = subprocess.run(command, capture_output=True, text=True, check=False, cwd=Path(__file__).parents[2])
        assert report.returncode == 0, report.stdout
