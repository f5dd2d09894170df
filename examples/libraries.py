"""Library solvers with the parameters of our derivations, for `derive audit examples/libraries.py:NAME`."""

import numpy as np
from sklearn.linear_model import Lasso, LogisticRegression, Ridge


def lstsq(X, y):
    return np.linalg.lstsq(X, y)[0]


def ridge(X, y, lambda_):
    return Ridge(lambda_).fit(X, y).coef_


def ridge_without_intercept(X, y, lambda_):
    return Ridge(lambda_, fit_intercept=False).fit(X, y).coef_


def lasso(X, y, alpha):
    return Lasso(alpha, fit_intercept=False).fit(X, y).coef_


def logistic(X, y, lambda_, **options):
    C = 1 / (2 * lambda_) if lambda_ else np.inf
    return LogisticRegression(C=C, **options).fit(X, y).coef_[0]


def logistic_without_intercept(X, y, lambda_):
    return logistic(X, y, lambda_, fit_intercept=False)


def logistic_by_newton(X, y, lambda_):
    return logistic(X, y, lambda_, fit_intercept=False, solver="newton-cholesky", tol=1e-14)
