"""Maximum a posteriori: Gaussian priors give ridge and generalised Tikhonov, and a Gaussian posterior."""

from derive import Derivation

d = Derivation(
    "Maximum a posteriori estimation",
    about="""Suppose that y is Xw plus Gaussian noise of variance σ², and that we hold a Gaussian prior on w.
    By Bayes' rule the posterior is proportional to the likelihood times the prior, and we look for its peak.
    The first prior is N(0, (C/2)I). The second has any mean w₀ and any covariance S.""",
    given=["X: n x p", "y: n", "sigma^2 > 0", r"C \in \R", "C > 0", "w_0: p", "S: p x p", r"S \succ 0", "w: p"],
)
likelihood = "N(y; X w, sigma^2 I)"
fit = d.maximize(f"{likelihood} N(w; 0, (C/2) I)", over="w", name="P")
general = d.maximize(f"{likelihood} N(w; w_0, S)", over="w", name="Q", function="solve_general")

fit.rewrite(
    "-||y - X w||^2/(2 sigma^2) - ||w||^2/C - n/2 log(2 pi sigma^2) - p/2 log(pi C)",
    "Take the logarithm, which keeps the peak where it is. The prior becomes a penalty on the length of w.",
)
d.define("lambda", "2 sigma^2 / C")
d.step(
    "argmax_w P(w) = argmin_w ||y - X w||^2 + lambda ||w||^2",
    "Drop the constants, and multiply by −2σ². This is ridge: more noise, or a tighter prior, means more shrinkage.",
)
fit.gradient("X'(y - X w)/sigma^2 - 2 w/C", "The data pull w towards a good fit, and the prior pulls it to zero.")
fit.stationary("(X'X + lambda I) w = X'y", "Where the two balance, the equations of ridge hold.")
fit.optimal("The cross terms cancel, and squared lengths are subtracted. So a solution is a global maximum.")
fit.closed_form("(X'X + lambda I)^{-1} X'y", "As λ is positive, the inverse exists for any X.")

general.rewrite(
    "-||y - X w||^2/(2 sigma^2) - 1/2 (w - w_0)'S^{-1}(w - w_0) - n/2 log(2 pi sigma^2) - 1/2 log(det(2 pi S))",
    "With the general prior, the penalty is the distance from w₀, weighted by how sure we are in each direction.",
    name="q",
)
d.step(
    "argmax_w Q(w) = argmin_w ||y - X w||^2 + ||Gamma (w - w_0)||^2",
    "This is generalised Tikhonov regularisation, with any Γ that is a square root of σ²S⁻¹.",
    given=["Gamma: k x p", "Gamma'Gamma = sigma^2 S^{-1}"],
)
general.gradient("X'(y - X w)/sigma^2 - S^{-1}(w - w_0)", "Now the prior pulls towards w₀.")
equation = general.stationary(
    "(X'X/sigma^2 + S^{-1}) w = X'y/sigma^2 + S^{-1} w_0", "Collect w. The precisions of the data and the prior add."
)
general.optimal("As before, every move from a solution lowers the logarithm of the posterior.")
d.define("Sigma", "(X'X/sigma^2 + S^{-1})^{-1}")
peak = "Sigma (X'y/sigma^2 + S^{-1} w_0)"
general.closed_form(peak, "The peak is a compromise between the data and w₀, each weighted by its precision.")

d.step(
    [
        "q(w) = q(0) + w'Sigma^{-1} m - 1/2 w'Sigma^{-1} w"
        " = q(0) + 1/2 m'Sigma^{-1} m - 1/2 (w - m)'Sigma^{-1} (w - m)",
        "Q(w) / Q(m) = exp(q(w) - q(m)) = exp(-1/2 (w - m)' Sigma^{-1} (w - m))",
    ],
    "Complete the square around the peak m. As a function of w, the posterior is Gaussian with covariance Σ.",
    given=f"m := {peak}",
)
d.export("covariance", "Sigma", "The covariance of the posterior, for a prior with covariance S")
d.step(
    r"Sigma = S - S X'(X S X' + sigma^2 I)^{-1} X S \preceq S",
    "By Woodbury's identity, the posterior covariance is the prior's, less what the data have taught us.",
)

d.slip(
    "argmax_w P(w) = (X'X + (sigma^2/C) I)^{-1} X'y",
    "λ is the variance of the noise over that of the prior. The prior's is C/2 here, and not C.",
)
