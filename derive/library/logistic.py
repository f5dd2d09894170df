"""Logistic regression: the likelihood, the penalty as a Gaussian prior, Newton's step, and when a minimum exists."""

from derive import Derivation

d = Derivation(
    "Logistic regression",
    about="""Each sample xᵢ has a label yᵢ, which is −1 or 1. The model gives that label the probability
    sigmoid(yᵢxᵢᵀw). The margin yᵢxᵢᵀw is positive where the model favours the right label, and large where it is sure.
    We look for the w under which the labels are most probable, with a penalty on w whose price is λ.
    There is no closed form, and without the penalty there may be no minimum at all.""",
    given=["X: n x p", "y: n", "lambda >= 0", "w: p", r"b \in \R", "y_i^2 = 1"],
)
loss = r"\sum_i log(1 + exp(-y_i x_i'w))"
fit = d.minimize(f"{loss} + lambda ||w||^2", over="w")
with_intercept = d.minimize(
    r"\sum_i log(1 + exp(-y_i (x_i'w + b))) + lambda ||w||^2", over=["w", "b"], name="g", function="solve_intercept"
)

d.step(
    "1 - sigmoid(t) = exp(-t)/(1 + exp(-t)) = 1/(1 + exp(t)) = sigmoid(-t)",
    """The sigmoid turns the score t = xᵢᵀw into the probability of the label 1. The rest belongs to the label −1.
    So sigmoid(yᵢt) serves for both.""",
    given=r"t \in \R",
)
likelihood = r"\prod_i sigmoid(y_i x_i'w)"
d.step(
    rf"-log({likelihood}) = -\sum_i log(sigmoid(y_i x_i'w)) = {loss}",
    """The labels are independent, so their probabilities multiply. The logarithm turns the product into a sum:
    the first part of f is the negative log-likelihood.""",
)
prior, constant = "N(w; 0, I/(2 lambda))", r"p/2 log(\pi/lambda)"
d.step(
    f"-log({prior}) = lambda ||w||^2 + {constant}",
    "The second part comes in the same way from a Gaussian prior on w. The higher the price, the narrower the prior.",
    given="lambda > 0",
)
d.step(
    f"-log({prior} {likelihood}) = f(w) + {constant}",
    """By Bayes' rule the posterior is proportional to the prior times the likelihood. Up to a constant, its negative
    logarithm is f. So the minimum of f is the most probable w, given the data.""",
    given="lambda > 0",
)

fit.rewrite(reason="Now to find that minimum. Each sample's loss depends on w only through its score zᵢ.")
fit.calculus("Differentiate one sample's loss twice by its score. It never curves downward.")
d.step(
    [
        "-y_i/(exp(y_i t) + 1) = -y_i sigmoid(-y_i t)",
        "y_i^2 exp(y_i t)/(exp(y_i t) + 1)^2 = exp(y_i t)/(exp(y_i t) + 1)^2 = sigmoid(y_i t) sigmoid(-y_i t)",
    ],
    """Both have a meaning. The size of the slope is the probability that the model gives to the wrong label.
    The curvature is the product of the two labels' probabilities.""",
    given=r"t \in \R",
)
fit.gradient(
    reason="""By the chain rule, each sample pulls on w along its own xᵢ, with its slope uᵢ. A sample that is already
    well placed hardly counts."""
)
fit.hessian("Differentiate again. Each sample is weighted by its curvature dᵢ, which is largest on the boundary.")
fit.lower_bound("Each loss curves upward, so it lies above its tangents. Add these up: f is convex.")
fit.optimal("Where the gradient is zero the tangent plane is level, and f lies above it. So this is a global minimum.")
fit.unique(
    "A second minimum w + h would make every part of that difference zero. For λ > 0, the penalty's part forces h = 0.",
    given="lambda > 0",
)
fit.newton_step(
    """No formula solves for a zero gradient, so we iterate. Newton's step h minimises Taylor's polynomial of degree
    two. Complete the square for each sample: the step is a ridge fit with the weights dᵢ, which change as w does."""
)

separable = ["delta: p", "y_i x_i'delta > 0"]
before, after = "exp(-y_i x_i'w)", "exp(-y_i x_i'(w + delta))"
d.step(
    [f"{after} < {before}", f"log(1 + {after}) < log(1 + {before})"],
    """But is there a minimum to find? Suppose that the classes are separable: some δ gives every sample a positive
    margin. Adding δ to w then widens every margin, and so lowers every sample's loss.""",
    given=separable,
)
d.step(
    rf"f(w) - f(w + delta) = \sum_i (log(1 + {before}) - log(1 + {after})) > 0",
    "With no penalty, nothing else counts. Any w is beaten by w + δ, so there is no minimum: the weights run away.",
    given=[*separable, "lambda = 0"],
)
d.step(
    ["f(w) >= lambda ||w||^2", "f(0) = n log(2)"],
    "The penalty stops this. No loss is negative, so f is at least the penalty. At zero every label has probability ½.",
)
d.step(
    "lambda ||w||^2 <= f(w) <= f(0) = n log(2)",
    """So for λ > 0, every w that does as well as zero lies in the ball ‖w‖² ≤ n log(2)/λ, whatever the data.
    A continuous function has a minimum on a closed ball. That is Weierstrass's theorem, which we do not check here.
    So with a penalty the minimum exists.""",
    given="f(w) <= f(0)",
)

with_intercept.rewrite(reason="Last, add an intercept b to each score. It has no penalty.")
with_intercept.gradient(
    reason="The derivative by b is zero when the pulls of the two classes balance. That needs a sample of each class."
)
with_intercept.hessian("The Hessian gains a row and a column, as if X had a column of ones.")
with_intercept.lower_bound("As before, each loss lies above its tangents. So g is convex.")
with_intercept.optimal("So where both derivatives are zero, g has a global minimum.")

d.slip(
    r"\nabla_w f(w) = -\sum_i sigmoid(y_i x_i'w) y_i x_i + 2 lambda w",
    "A sign is lost inside the sigmoid. A sample pulls on w by the probability of the wrong label, not the right one.",
)
d.slip(
    r"-log(N(w; 0, I/lambda)) = lambda ||w||^2 + p/2 log(2 \pi/lambda)",
    "A Gaussian has ½ in its exponent. The variance 1/λ belongs to the penalty (λ/2)‖w‖².",
    given="lambda > 0",
)
