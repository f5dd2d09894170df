"""Maximum likelihood under Gaussian noise: least squares again, and the estimate of σ²."""

from sympy import Eq, Identity, MatrixSymbol, Symbol, log, pi, solve, symbols

from derive import Covariance, Density, Derivation, Distributed, Equal, Normal, Rank, SquaredNorm

n, p = symbols("n p", integer=True, positive=True)
X, y, w = MatrixSymbol("X", n, p), MatrixSymbol("y", n, 1), MatrixSymbol("w", p, 1)
sigma2 = Symbol("sigma^2", positive=True)

d = Derivation(
    "Maximum likelihood with Gaussian noise",
    about="""Suppose that y is Xw plus independent Gaussian noise of variance σ².
    We look for the w and σ² under which the observed y is most probable.""",
    given=[X, y, w, sigma2],
)
noise, independent = sigma2 * Identity(n), Eq(Rank(X), p)
fit = d.maximize(Density(y, X * w, noise), over=[w, sigma2], name="L")

RSS = d.define("RSS", SquaredNorm(y - X * w))
log_likelihood = -n / 2 * log(2 * pi) - n / 2 * log(sigma2) - RSS / (2 * sigma2)
fit.rewrite(log_likelihood, "Take the logarithm of the density. It is increasing, so the maximum stays where it is.")

fit.gradient(X.T * (y - X * w) / sigma2, "Only the residual sum of squares depends on w.")
fit.stationary(Eq(X.T * X * w, X.T * y), "Set the gradient to zero. σ² cancels, and leaves the normal equations.")
fit.optimal("As for least squares, any solution is best, and it is best for every σ² at once.")
fit.closed_form((X.T * X).I * X.T * y, "So the most likely w is the least-squares fit.", given=independent)

slope = log_likelihood.diff(sigma2)
fit.gradient(slope, "Now hold w fixed, and differentiate with respect to σ².", by=sigma2)
(best,) = solve(slope, sigma2)
fit.stationary(Eq(sigma2, best), "Set the derivative to zero: σ² is the mean squared residual.", by=sigma2)
fit.optimal("No other variance t does better, because log u ≤ u − 1. So this is the global maximum.", by=sigma2)
d.step(
    r"\ell(w, \sigma^2 / 2) - \ell(w, \sigma^2) = \frac{n}{2} \log 2",
    "The residual must not be zero. On an exact fit, halving σ² always raises the likelihood, so it has no maximum.",
    given=Eq(y, X * w),
)

spread = d.step(
    Equal(Covariance((X.T * X).I * X.T * y), sigma2 * (X.T * X).I),
    "The estimate of w is linear in y, so it inherits its covariance from the noise.",
    given=[Distributed(y, Normal(X * w, noise)), independent],
)
d.export("covariance", spread, "The covariance of the fitted w", parameters=[X, sigma2])

d.slip(
    Eq(sigma2, RSS / (n - p)),
    "Dividing by n − p gives the unbiased estimate of σ², which is not the most likely one.",
    given=[Eq(X.T * X * w, X.T * y), Eq(sigma2, best)],
)
