"""The intercept: a column of ones equals centring, and what rescaling the features does to a fit."""

from derive import Derivation

d = Derivation(
    "The intercept, centring and rescaling",
    about="""Most models predict xᵀw + b, with an intercept b that sets the overall level. We fit it alongside w,
    and keep it out of any penalty. Then we ask whether the units of the features matter.""",
    given=["X: n x p", "y: n", "lambda >= 0", "w: p", r"b \in \R"],
)
error = "||y - X w - b 1||^2"
fit = d.minimize(error, over=["w", "b"])
ridge = d.minimize(f"{error} + lambda ||w||^2", over=["w", "b"], name="g", function="solve_ridge")

d.step(
    rf"\frac1n \sum_i (y_i - x_i'w - b)^2 = \frac1n {error}",
    """The mean squared error is a sum over samples. Stack the samples xᵢ as the rows of X, and it is a squared
    length. The factor 1/n does not move the minimum, so we drop it.""",
)
d.step("X w + b 1 = [X, 1_n] [w; b]", "The intercept is just one more weight, on a column of ones.")

d.define("x_bar", r"\frac1n \sum_i x_i")
d.define("y_bar", r"\frac1n \sum_i y_i")
d.define("C", r"I_n - \frac1n \mathbf{1} \mathbf{1}'")
d.step(["C X = X - 1 x_bar'", "C y = y - y_bar 1"], "The centring matrix C subtracts from each column its mean.")
d.step(
    "f(w, b) = ||C y - C X w||^2 + n (y_bar - x_bar'w - b)^2",
    """Split the residual into its centred part and its mean. Whatever w is, b can make the second term zero.
    So fitting a column of ones is the same as centring X and y, and fitting no intercept.""",
)

by_w, by_b = "-2 X'(y - X w - b 1)", r"-2 \sum_i (y_i - x_i'w - b)"
fit.gradient([by_w, by_b], "The calculus agrees. The derivative by b is zero when the residuals sum to zero.")
fit.stationary(reason="Set both to zero. These are the normal equations with the column of ones.")
fit.optimal("The cross terms cancel, and a squared length is left. So every solution is a global minimum.")
fit.closed_form(
    ["(X'C X)^{-1} X'C y", "y_bar - x_bar'w"],
    "Eliminate b. Then w is least squares on the centred data, and the fit passes through the means.",
    given="X'C X invertible",
)

ridge.gradient(
    [f"{by_w} + 2 lambda w", by_b],
    "Now penalise w, but not b: adding a constant to y should change the intercept alone.",
)
ridge.stationary(reason="The equation for b is as before. The one for w gains λ on its diagonal.")
ridge.optimal("Two squared lengths are left, so again every solution is a global minimum.")
ridge.closed_form(
    ["(X'C X + lambda I)^{-1} X'C y", "y_bar - x_bar'w"],
    "So centre, run ridge with no intercept, and recover b from the means.",
    given="lambda > 0",
)

rescaled = ["D: p x p", "D invertible", "Z := X D"]
d.step(
    "Z (Z'C Z)^{-1} Z'C y = X (X'C X)^{-1} X'C y",
    """Change the units of the features, so that X becomes XD. The least-squares weights change by D⁻¹,
    and the predictions stay as they were.""",
    given=[*rescaled, "X'C X invertible"],
)
d.step(
    "Z (Z'C Z + lambda I)^{-1} Z'C y = X (X'C X + lambda (D D')^{-1})^{-1} X'C y",
    "For ridge, D does not cancel. It changes the penalty: a feature whose numbers grow is penalised less.",
    given=[*rescaled, "lambda > 0"],
)
d.slip(
    "Z (Z'C Z + lambda I)^{-1} Z'C y = X (X'C X + lambda I)^{-1} X'C y",
    "Ridge does depend on the units. That is why features are usually standardised before it is used.",
    given=[*rescaled, "D diagonal", "lambda > 0"],
)
