"""Weighted and generalised least squares: the closed form, and whitening."""

from derive import Derivation

d = Derivation(
    "Weighted and generalised least squares",
    about="""Some samples deserve more trust than others, so we weight the errors by a matrix W. If the noise has
    covariance Σ, the natural weight is W = Σ⁻¹. That choice is called generalised least squares.""",
    given=["X: n x p", "y: n", "W: n x n", r"W \succeq 0", "Sigma: n x n", r"Sigma \succ 0", "w: p"],
)
fit = d.minimize("(y - X w)'W (y - X w)", over="w")
general = d.minimize("(y - X w)'Sigma^{-1} (y - X w)", over="w", name="g", function="solve_generalised")
independent = "rank(X) = p"

d.step(
    r"\sum_i v_i (y_i - x_i'w)^2 = (y - X w)' diag(v) (y - X w)",
    "In the simplest case each sample xᵢ, a row of X, has a weight vᵢ of its own, and W is diagonal.",
    given="v: n",
)
fit.gradient("2 X'W (X w - y)", "W is symmetric, so the two halves of the product rule are equal.")
fit.stationary("X'W X w = X'W y", "Set the gradient to zero. It is now the weighted residual that is orthogonal to X.")
fit.optimal("The cross terms cancel, and W is semidefinite. So every solution is a global minimum.")
fit.closed_form(
    "(X'W X)^{-1} X'W y",
    "If W is definite and the columns of X are independent, XᵀWX has an inverse.",
    given=[r"W \succ 0", independent],
)

general.gradient("2 X'Sigma^{-1} (X w - y)", "Now take W = Σ⁻¹, so that noisy samples count for less.")
general.stationary("X'Sigma^{-1} X w = X'Sigma^{-1} y", "These are the same equations, with that weight.")
general.optimal("The inverse of a definite matrix is definite, so a solution is again a global minimum.")
formula = "(X'Sigma^{-1} X)^{-1} X'Sigma^{-1} y"
general.closed_form(formula, "This is the generalised least-squares estimate.", given=independent)

factored = ["L: n x n", "Sigma = L L'"]
whitened = [*factored, "Z := L^{-1} X", "z := L^{-1} y"]
d.step(
    "Cov(L^{-1} epsilon) = I",
    "Why this weight? Factor Σ as LLᵀ. Multiplying by L⁻¹ whitens the noise: it is uncorrelated, with variance 1.",
    given=[*factored, "epsilon: n", "E[epsilon] = 0", "Cov(epsilon) = Sigma"],
)
d.step("g(w) = ||z - Z w||^2", "Whiten X and y in the same way, and the objective has no weight left.", given=whitened)
d.step(
    f"(Z'Z)^{{-1}} Z'z = {formula}",
    "So generalised least squares is ordinary least squares on whitened data, and Σ need never be inverted.",
    given=[*whitened, independent],
)

d.slip(
    "f(w) = ||W y - W X w||^2",
    "Multiplying each row by its weight squares the weights. The rows must be multiplied by their square roots.",
    given="W diagonal",
)
