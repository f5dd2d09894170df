"""Hard data of realistic kinds, the exact answer for any stack of blocks, and the iterations with formulas."""

import warnings
import zlib
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from numeric.reference import rational
from numeric.routines.descent import gradient_descent
from numeric.routines.lars import lars_path, lars_solve
from numeric.routines.lasso import coordinate_descent
from numeric.routines.least_squares import least_squares_minimum
from numeric.routines.ridge_path import ridge_path


def with_ones(*columns):
    return np.column_stack([np.ones(len(columns[0])), *columns])


def timestamps(rng, X):
    return with_ones(rng.choice([1, 1e3, 1e9]) * (1.7e9 + 60 * rng.permutation(len(X))), X[:, 2:])


def dummies(rng, X):
    return with_ones(np.eye(2)[rng.integers(0, 2, len(X))], 1e-9 * X[:, 3:])


def low_rank(rng, X):
    rows, columns = X.shape
    return rng.integers(-9, 10, (rows, 2)) @ rng.integers(-9, 10, (2, columns)) * 2.0 ** rng.integers(-20, 20, columns)


KINDS = {
    "plain": lambda rng, X: X,
    "large integers": lambda rng, X: np.round(1e9 * X),
    "timestamps": timestamps,
    "mixed units": lambda rng, X: X * 10.0 ** rng.integers(-12, 13, X.shape[1]),
    "dummies": dummies,
    "one column in two units": lambda rng, X: np.column_stack([X[:, 1:], X[:, 1] * 2.0 ** rng.integers(-50, 50)]),
    "nearly collinear": lambda rng, X: np.column_stack([X[:, 1:], X[:, 1] + 10 ** -rng.uniform(3, 10) * X[:, 0]]),
    "powers": lambda rng, X: np.column_stack([np.vander(rng.uniform(1, 4, len(X)), min(X.shape[1], 8)), X[:, 8:]]),
    "extreme scale": lambda rng, X: X * 10.0 ** rng.choice([-200, -160, 160, 200]),
    "zero column": lambda rng, X: np.column_stack([X[:, 1:], np.zeros(len(X))]),
    "low rank": low_rank,
}


@pytest.fixture
def rng(request):
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


@pytest.fixture(params=KINDS)
def design(request, rng):
    """Makes matrices of one hard kind, with at least three columns."""

    def make(rows, columns):
        return np.asarray(KINDS[request.param](rng, rng.standard_normal((rows, columns))), order=rng.choice(["C", "F"]))

    return make


def exactly(array):
    return rational.exact(array.toarray() if sparse.issparse(array) else array)


def normal_equations(block, width):
    F = rational.identity(width) if block.matrix is None else exactly(block.matrix)
    b = exactly(np.zeros(F.nrows()) if block.target is None else block.target)
    WF, Wb = F, b
    if (middle := block.weight if block.covariance is None else block.covariance) is not None:
        W = exactly(np.diag(middle) if middle.ndim == 1 else middle)
        WF, Wb = (W * F, W * b) if block.covariance is None else (W.solve(F), W.solve(b))
    return [rational.number(block.scale) * x for x in (F.transpose() * WF, F.transpose() * Wb, b.transpose() * Wb)]


def solve_exactly(blocks, width, damping=0.0, tilt=None, constraints=()):
    H, g = exactly(np.diag(np.full(width, damping))), exactly(np.zeros(width) if tilt is None else tilt)
    constant = exactly(0.0)
    for block in blocks:
        gram, pull, value = normal_equations(block, width)
        H, g, constant = H + gram, g + pull, constant + value
    C = exactly(np.vstack([np.zeros(width), *(block.matrix for block in constraints)]))
    d = exactly(np.concatenate([[0.0], *(block.target for block in constraints)]))
    free = rational.null_space(C).transpose()
    w = rational.least_norm(rational.stacked(C, free * H), rational.stacked(d, free * g))
    minimum = w.transpose() * H * w - 2 * g.transpose() * w + constant
    rank = rational.stacked(H, C).rank()
    return SimpleNamespace(w=rational.rounded(w)[:, 0], minimum=rational.rounded(minimum).item(), rank=rank)


@pytest.fixture
def exact():
    return solve_exactly


@pytest.fixture
def check():
    """Holds a solve against the exact one: each coefficient, the minimum, and the warning with the rank."""

    def run(blocks, **options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            w, minimum = least_squares_minimum(blocks, **options)
        truth = solve_exactly(blocks, len(w), **options)
        np.testing.assert_allclose(w, truth.w, rtol=1e-14, atol=1e-18 * np.abs(truth.w).max())
        noise = 1e-40 * max(np.abs(block.target).max() for block in blocks if block.target is not None) ** 2
        np.testing.assert_allclose(minimum, truth.minimum, rtol=1e-13, atol=noise)
        messages = [str(warning.message) for warning in caught]
        assert [f"rank {truth.rank} " in message for message in messages] == [True] * (truth.rank < len(w)), messages

    return run


@pytest.fixture
def route(caplog):
    """The factorisations that were chosen since it was last called."""
    caplog.set_level("DEBUG", logger="numeric")

    def taken():
        names = [record.getMessage().split(":")[0] for record in caplog.records if record.name == "numeric"]
        caplog.clear()
        return names

    return taken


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
SMALL_KINDS = ["tall", "wide", "ties", "duplicates", "dummies", "nearly equal", "mixed units", "timestamps", "outlier"]


def small_problem(kind, seed):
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


@pytest.fixture(params=SMALL_KINDS)
def hard_inputs(request):
    return [small_problem(request.param, seed) for seed in range(6)]
