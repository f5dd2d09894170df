"""Small hard inputs for the iterations and paths, and the formulas that those routines are handed."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from numeric.routines.descent import gradient_descent
from numeric.routines.lars import lars_path, lars_solve
from numeric.routines.lasso import coordinate_descent
from numeric.routines.ridge_path import ridge_path


def update(rho, c, alpha):
    return np.sign(rho) * max(abs(rho) - alpha, 0) / c


def gap(X, y, w, theta, alpha):
    return np.sum((y - X @ w) ** 2) / 2 + alpha * np.abs(w).sum() - (theta @ y - theta @ theta / 2)


def direction(T, s):
    return T @ (T.T @ s)


def descend(X, y, damping=0.0):
    return gradient_descent(X, y, gradient=lambda X, y, w: 2 * (X.T @ (X @ w - y) + damping * w), damping=damping)


ROUTINES = SimpleNamespace(
    lasso=partial(coordinate_descent, update=update, gap=gap),
    lars=partial(lars_solve, direction=direction),
    lars_path=partial(lars_path, direction=direction),
    ridge_path=partial(ridge_path, filter_factor=lambda s, lam: s / (s**2 + lam), left_out=lambda r, m: r / m),
    descend=descend,
)
KINDS = ["tall", "wide", "ties", "duplicates", "dummies", "nearly equal", "mixed units", "timestamps", "outlier"]


def make(kind, seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(6, 11), rng.integers(3, 6)
    if kind == "wide" or (kind in ("ties", "mixed units", "duplicates") and seed % 2):
        n, p = p, n
    X, y = rng.standard_normal((n, p)), rng.standard_normal(n)
    if kind == "ties":
        X, y = rng.integers(-1, 2, (n, p)).astype(float), rng.integers(-2, 3, n).astype(float)
    elif kind == "duplicates":
        X = np.column_stack([X, X[:, 0], -X[:, 1], np.zeros(n), X[:, 0]])
    elif kind == "dummies":
        X = np.column_stack([np.ones(n), np.eye(p)[rng.integers(0, p, n)]])
        y = rng.integers(0, 5, n).astype(float)
    elif kind == "nearly equal":
        X[:, 1] = X[:, 0] + 10.0 ** -rng.integers(2, 11) * X[:, 1]
        y = X[:, :2] @ [1, 3] + y * (seed % 2)
    elif kind == "mixed units":
        X *= 10.0 ** rng.integers(-7, 8, p)
    elif kind == "timestamps":
        X[:, 0], X[:, 1] = 1, 1.7e9 + 64 * np.arange(n)
    elif kind == "outlier":
        X[0] *= 10.0 ** rng.integers(2, 9)
    return X, y


@pytest.fixture
def routines():
    return ROUTINES


@pytest.fixture(params=KINDS)
def hard_inputs(request):
    return [make(request.param, seed) for seed in range(6)]
