"""Fit the diabetes data of Efron, Hastie, Johnstone and Tibshirani (2004) with the generated solvers."""

import numpy as np
from sklearn.datasets import load_diabetes

from numeric import mle, ridge

data = load_diabetes(scaled=False)
features, y = data.data, data.target
n = len(y)
print(f"Diabetes: {n} patients, {len(data.feature_names)} measurements each, and the progression a year later.\n")

# Standardised features make the coefficients comparable: each is the effect of one standard deviation.
standardised = (features - features.mean(axis=0)) / features.std(axis=0)
X = np.column_stack([np.ones(n), standardised])
w, sigma2 = mle.solve(X, y)
unbiased = sigma2 * n / (n - X.shape[1])
errors = np.sqrt(np.diag(mle.covariance(X, unbiased)))

lambdas = np.logspace(-2, 3, 101)
coefficients, left_out = ridge.path(standardised, y - y.mean(), lambdas)
best = left_out.argmin()

print(f"{'':10}{'least squares':>14}{'std. error':>12}{'ridge':>9}")
for name, fitted, error, shrunk in zip(
    ["intercept", *data.feature_names], w, errors, [y.mean(), *coefficients[best]], strict=True
):
    print(f"{name:10}{fitted:14.2f}{error:12.2f}{shrunk:9.2f}{'  *' if abs(fitted) > 2 * error else ''}")
print("* more than two standard errors from zero\n")

print(f"Maximum likelihood: σ² = {sigma2:.1f}; the fit explains {1 - sigma2 / y.var():.1%} of the variance.")
print(f"Ridge on the centred data: the leave-one-out error is least, {left_out[best]:.1f}, at λ = {lambdas[best]:.2f}.")
correlation = np.corrcoef(standardised[:, 4], standardised[:, 5])[0, 1]
print(f"s1 and s2 have a correlation of {correlation:.2f}: their errors are large, and ridge shrinks them most.")
