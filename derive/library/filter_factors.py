"""Filter factors: what least squares and ridge do to each singular component of the noise."""

from sympy import Symbol, sqrt

from derive import Derivation

lam = Symbol("lambda", positive=True)
d = Derivation(
    "Filter factors",
    about="""Write X = USVᵀ, its singular value decomposition, with orthonormal columns in U and V and the singular
    values s on the diagonal of S. In these coordinates a fit treats each component on its own. Let y = Xβ + ε,
    and follow the noise ε through least squares and through ridge.""",
    given=["U: n x p", "U'U = I", "V: p x p", "V'V = I", "s: p", "s > 0", "beta: p", "epsilon: n", lam],
)
d.define("S", "diag(s)")
d.define("X", "U S V'")
d.define("y", "X beta + epsilon")
d.define("beta_hat", "(X'X)^{-1} X'y")
d.define("w", "(X'X + lambda I)^{-1} X'y")

d.step("X'X = V S^2 V'", "U cancels. So the columns of V are the eigenvectors of XᵀX, with eigenvalues s².")
d.step(
    "V'beta_hat = S^{-1} U'y = V'beta + S^{-1} U'epsilon",
    "Least squares undoes X: it takes the components of y along U, and divides by the singular values.",
)
d.step(
    "(V'beta_hat)_j = (V'beta)_j + 1/s_j (U'epsilon)_j",
    "The signal comes back whole, but each component of the noise is multiplied by 1/s. A small s blows it up.",
)
d.step("X'X + lambda I = V (S^2 + lambda I) V'", "Ridge keeps the eigenvectors, and adds λ to each eigenvalue.")
d.step(
    "(X'X + lambda I)^{-1} X' = V (S^2 + lambda I)^{-1} S U'",
    "So ridge has the same form as least squares. Only the diagonal matrix in the middle differs.",
)
d.step(
    "V'w = (S^2 + lambda I)^{-1} (S^2 V'beta + S U'epsilon)",
    "Apply this to y = Xβ + ε, to find the components of the ridge fit w.",
)
d.step(
    "((S^2 + lambda I)^{-1} (S^2 V'beta + S U'epsilon))_j"
    " = s_j^2/(s_j^2 + lambda) (V'beta)_j + s_j/(s_j^2 + lambda) (U'epsilon)_j",
    """Ridge multiplies each component of the noise by s/(s² + λ). The price is the filter factor s²/(s² + λ)
    on the signal, which is near 1 where s² is far above λ, and near 0 where it is far below.""",
)
sigma = Symbol("sigma", positive=True)
gain = sigma / (sigma**2 + lam)
d.step(
    [gain < 1 / sigma, gain <= 1 / (2 * sqrt(lam))],
    """At any singular value σ, this gain is less than that of least squares. As (σ − √λ)² ≥ 0, it is also bounded,
    however small σ is.""",
    given=sigma,
)
d.export("noise_gain", gain, "What ridge multiplies the noise by, at the singular value σ", parameters=[sigma, lam])
d.step(
    r"tr(A (A'A + lambda I)^{-1} A') = \sum_{j=1}^p \sigma_j(A)^2/(\sigma_j(A)^2 + lambda)",
    """For any design A, the filter factors add up to the trace of the matrix that takes y to the fit. That is
    ridge's degrees of freedom: a component counts only as far as it is let through.""",
    given=["A: n x p", "n >= p"],
)
d.step(
    r"\kappa(A'A + lambda I) = \lambda_{max}(A'A + lambda I)/\lambda_{min}(A'A + lambda I)",
    "The condition number of the matrix that ridge inverts is its largest eigenvalue over its smallest.",
    given="A: n x p",
)
d.step(
    [
        r"\lambda_{max}(A'A + lambda I) = \sigma_{max}(A)^2 + lambda",
        r"\lambda_{min}(A'A + lambda I) = \sigma_{min}(A)^2 + lambda",
    ],
    "Those are the squares of the largest and the smallest singular value, each with λ added.",
    given=["A: n x p", "n >= p"],
)
d.step(
    ["(a^2 + lambda)/(b^2 + lambda) < a^2/b^2", "(a^2 + lambda)/(b^2 + lambda) < 1 + a^2/lambda"],
    """Call those two singular values a and b. Adding λ lowers the condition number from a²/b², and keeps it bounded
    even as b goes to zero.""",
    given=[r"a, b \in \R", "a > b > 0"],
)

d.slip(
    "V'w = (S + lambda I)^{-1} U'y",
    "λ is added to the eigenvalues of XᵀX, which are the squares of the singular values, and not to s itself.",
)
