"""Maximum likelihood under Gaussian noise: least squares again, and the estimate of σ²."""

from sympy import Eq, Identity, MatrixSymbol, Symbol, symbols

from derive import Covariance, Density, Derivation, Distributed, Equal, Normal, Rank, written

n, p = symbols("n p", integer=True, positive=True)
X, y, w = MatrixSymbol("X", n, p), MatrixSymbol("y", n, 1), MatrixSymbol("w", p, 1)
sigma2 = Symbol("sigma^2", positive=True)

# All that follows is computed from this line. Try correlated noise, sigma2 * V, or a covariance that is known.
mean, noise = X * w, sigma2 * Identity(n)

d = Derivation(
    "Maximum likelihood with Gaussian noise",
    about=f"""Suppose that y is {written(mean)} plus Gaussian noise with covariance {written(noise)}.
    We look for the parameters under which the observed y is most probable.""",
    given=[X, y, w],
)
fit = d.maximize(Density(y, mean, noise), over=[w, sigma2] if noise.has(sigma2) else w, name="L")

log_likelihood = fit.rewrite(
    reason="Take the logarithm of the density. It is increasing, so the maximum stays where it is."
)
gradient = fit.gradient(d.diff(log_likelihood, w), "Only the square of the residual depends on w.")
equations = fit.stationary(
    gradient, "Set the gradient to zero. The overall size of the noise cancels, and leaves the normal equations."
)
fit.optimal("As for least squares, any solution is best, and it is best for noise of every size at once.")

regular = fit.unique_if(Eq(Rank(X), p))
w_hat = fit.closed_form(equations, "So the most likely w is a least-squares fit.", given=regular)

if noise.has(sigma2):
    slope = fit.gradient(d.diff(log_likelihood, sigma2), "Now hold w fixed, and differentiate by σ².", by=sigma2)
    variance = fit.stationary(slope, "Set the derivative to zero, and solve for σ².", by=sigma2)
    fit.optimal("No other value t does better, because log u ≤ u − 1. So this is the global maximum.", by=sigma2)
    d.step(
        r"\ell(w, \sigma^2 / 2) - \ell(w, \sigma^2) = \frac{n}{2} \log 2",
        "The residual must not be zero. On an exact fit, halving σ² always raises the likelihood: it has no maximum.",
        given=Eq(y, mean),
    )
    d.slip(
        Eq(sigma2, variance.rhs * n / (n - p)),
        "Dividing by n − p gives the unbiased estimate of σ², which is not the most likely one.",
        given=[equations, variance],
    )

gain = d.diff(w_hat, y)
spread = d.step(
    Equal(Covariance(w_hat), d.simplify(gain * noise * gain.T)),
    "The estimate of w is linear in y, so it inherits its covariance from the noise.",
    given=[Distributed(y, Normal(mean, noise)), *regular],
)
d.export("covariance", spread, "The covariance of the fitted w")
