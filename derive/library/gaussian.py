"""Fitting a Gaussian: the sample mean and the sample covariance are the most likely ones."""

from sympy import MatrixSymbol, symbols

from derive import Derivation

n, k = symbols("n k", integer=True, positive=True)
X, mu, Sigma = MatrixSymbol("X", n, k), MatrixSymbol("mu", k, 1), MatrixSymbol("Sigma", k, k)

# All that follows is computed from this line. Try a prior: multiply by \exp(-\operatorname{tr}(\Sigma^{-1})).
likelihood = r"\prod_i \mathcal{N}(x_i; \mu, \Sigma)"

d = Derivation(
    "The mean and the covariance of a Gaussian",
    about="""Suppose that the rows of X are independent draws from one Gaussian.
    We look for the mean μ and the covariance Σ under which these rows are most probable.""",
    given=[X, mu, Sigma],
)
fit = d.maximize(likelihood, over=[mu, Sigma], name="L")

fit.rewrite(reason="Take the logarithm, and stack the residuals xᵢ − μ as rows. Their sum of squares becomes a trace.")
fit.gradient(reason="Only the residuals depend on μ.")
fit.stationary(reason="Set the gradient to zero, and multiply by Σ. It drops out.")
fit.optimal("Moving μ by any h only lowers the likelihood, whatever the covariance is.")
mean = fit.closed_form(reason="So the most likely mean is the average of the rows.")

fit.gradient(reason="Now hold μ fixed. Use d log det Σ = tr(Σ⁻¹dΣ) and d(Σ⁻¹) = −Σ⁻¹(dΣ)Σ⁻¹.", by=Sigma)
covariance = fit.stationary(reason="Set the gradient to zero, and multiply by Σ on both sides.", by=Sigma)
fit.optimal(
    """The log-likelihood is not concave in Σ, so a zero gradient is not enough. Compare with any other covariance T:
    log u ≤ u − 1 for each eigenvalue u of T⁻¹Σ. So this is the global maximum.""",
    by=Sigma,
)

d.step(
    r"\ell(\mu, (\Sigma^{-1} + v v^T)^{-1}) - \ell(\mu, \Sigma) = \frac{n}{2} \log(1 + v^T \Sigma v)",
    """The rows must spread in every direction. If they do not along some v, as when n ≤ k, then shrinking the variance
    along v always raises the likelihood, and the more the longer v is: there is no maximum.""",
    given=[r"v \in \R^k", r"(X - \mathbf{1}\mu^T) v = 0"],
)
d.step(
    r"\frac{1}{n} (X - \mathbf{1}\mu^T)^T (X - \mathbf{1}\mu^T) = \frac{1}{n} X^T X - \mu\mu^T",
    """The covariance is the mean square less the square of the mean. The solver does not compute it so: where the mean
    is large beside the spread, the difference loses its digits.""",
    given=mean,
)
d.slip(
    r"\Sigma = \frac{1}{n - 1} (X - \mathbf{1}\mu^T)^T (X - \mathbf{1}\mu^T)",
    "Dividing by n − 1 gives the unbiased estimate of Σ, which is not the most likely one.",
    given=[mean, covariance],
)
