"""The sampling properties, confirmed by fitting many draws of noise that is not Gaussian."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from numeric import mle, ols, ridge

N, P, SIGMA2, LAMBDA, DRAWS = 8, 3, 2.5, 4.0, 200_000
X, BETA = np.random.default_rng(0).standard_normal((N, P)), np.array([1.0, -2.0, 0.5])
G = X.T @ X + LAMBDA * np.eye(P)
# The standard errors are below 0.004, and each wrong formula is off by more than 0.1.
CLOSE = {"rtol": 0, "atol": 0.02}


@pytest.fixture(scope="module")
def Y():
    return (X @ BETA)[:, None] + np.sqrt(3 * SIGMA2) * np.random.default_rng(1).uniform(-1, 1, (N, DRAWS))


def test_least_squares_is_unbiased_with_the_derived_covariance(Y):
    W = ols.solve(X, Y)
    assert_allclose(W.mean(axis=1), BETA, **CLOSE)
    assert_allclose(np.cov(W), mle.covariance(X, SIGMA2), **CLOSE)


def test_the_most_likely_variance_is_too_small(Y):
    _, sigma2 = mle.solve(X, Y)
    assert_allclose(np.mean(sigma2), (1 - P / N) * SIGMA2, **CLOSE)


def test_another_unbiased_estimate_scatters_more(Y):
    excess = np.cov(ols.solve(X[:-2], Y[:-2])) - mle.covariance(X, SIGMA2)
    assert np.linalg.eigvalsh(excess)[0] > -CLOSE["atol"]
    assert np.trace(excess) > 0.1


def test_ridge_trades_bias_for_variance(Y):
    W, inverse = ridge.solve(X, Y, LAMBDA), np.linalg.inv(G)
    assert_allclose(W.mean(axis=1) - BETA, -LAMBDA * inverse @ BETA, **CLOSE)
    assert_allclose(np.cov(W), SIGMA2 * inverse @ X.T @ X @ inverse, **CLOSE)
    assert np.linalg.eigvalsh(mle.covariance(X, SIGMA2) - np.cov(W))[0] > 0
