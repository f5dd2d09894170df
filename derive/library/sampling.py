"""Sampling properties: the mean and covariance of least squares and of ridge, and Gauss–Markov."""

from derive import Derivation

d = Derivation(
    "Sampling properties of least squares and ridge",
    about="""Suppose that y = Xβ + ε, for a fixed X and true weights β. The noise has mean zero, and its entries are
    uncorrelated with variance σ². It need not be Gaussian. A fit depends on the noise, so it is random too:
    we ask where it lies on average, and how widely it scatters.""",
    given=["X: n x p", "beta: p", "sigma^2 > 0", "epsilon: n", "E[epsilon] = 0", "Cov(epsilon) = sigma^2 I"],
)
d.define("y", "X beta + epsilon")
d.define("beta_hat", "(X'X)^{-1} X'y")
independent = "rank(X) = p"

d.step(
    "beta_hat = beta + (X'X)^{-1} X' epsilon",
    "Put the model into the least-squares formula. The estimate is the truth, plus a linear function of the noise.",
    given=independent,
)
d.step("E[beta_hat] = beta", "The noise has mean zero, so least squares is unbiased.", given=independent)
spread = d.step(
    "Cov(beta_hat) = (X'X)^{-1} X' Cov(epsilon) X (X'X)^{-1} = sigma^2 (X'X)^{-1}",
    "Use Cov(Aε) = A Cov(ε) Aᵀ. Here σ² is the true variance of the noise, and not an estimate of it.",
    given=independent,
)

d.define("RSS", "||y - X beta_hat||^2")
d.define("H", "X (X'X)^{-1} X'")
d.step(
    "RSS = epsilon'(I - H) epsilon",
    "To estimate σ², look at the residual. It is only the part of the noise that the columns of X cannot fit.",
    given=independent,
)
d.step(
    "E[RSS] = sigma^2 tr(I - H) = (n - p) sigma^2",
    "The mean of εᵀAε is σ² tr A, and the hat matrix has trace p. The fit has absorbed p of the n dimensions.",
    given=independent,
)
d.step(
    "E[RSS / n] = (1 - p/n) sigma^2 < sigma^2",
    "So RSS/n, the maximum-likelihood estimate under Gaussian noise, is too small on average.",
    given=independent,
)
d.step("E[RSS / (n - p)] = sigma^2", "Dividing by n − p removes the bias.", given=[independent, "n > p"])

d.step(
    "E[A y] - beta = (A X - I) beta",
    "Could another linear estimate Ay do better? To be unbiased whatever β is, it must have AX = I.",
    given="A: p x n",
)
d.step(
    r"Cov(A y) = Cov(beta_hat) + sigma^2 D D' \succeq Cov(beta_hat)",
    """Let D be how A differs from least squares. Then DX = 0, and the cross terms vanish. This is the Gauss–Markov
    theorem: no unbiased linear estimate has a smaller variance, in any direction.""",
    given=["A: p x n", "A X = I", "D := A - (X'X)^{-1} X'", independent],
)

ridge = ["lambda > 0", "G := X'X + lambda I", "w := G^{-1} X'y"]
d.step(
    "E[w] - beta = -lambda G^{-1} beta",
    "Ridge escapes the theorem by being biased. Write XᵀX as G − λI to see by how much.",
    given=ridge,
)
d.step("Cov(w) = sigma^2 G^{-1} X'X G^{-1}", "Ridge is linear in the noise too, so the same rule applies.", given=ridge)
d.step(
    r"Cov(beta_hat) - Cov(w) = sigma^2 G^{-1} (2 lambda I + lambda^2 (X'X)^{-1}) G^{-1} \succ 0",
    "In return for its bias, ridge has less variance than least squares in every direction.",
    given=[*ridge, independent],
)
d.export("covariance", spread, "The covariance of the least-squares weights")

d.slip(
    "Cov(w) = sigma^2 G^{-1}",
    "Putting G in the place of XᵀX in the least-squares covariance overstates the scatter of ridge.",
    given=ridge,
)
