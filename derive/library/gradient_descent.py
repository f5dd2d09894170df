"""Gradient descent on least squares: the update, its fixed point, safe step sizes, and weight decay."""

from derive import Derivation

d = Derivation(
    "Gradient descent and weight decay",
    about="""Instead of solving the normal equations, start anywhere and keep stepping downhill. Each step costs
    one product with X and one with Xᵀ. We find where the steps lead, and how large the step size η may be.""",
    given=["X: n x p", "y: n", "lambda >= 0", "w: p", "eta > 0"],
)
fit = d.minimize("||y - X w||^2", over="w", function=None)
ridge = d.minimize("||y - X w||^2 + lambda ||w||^2", over="w", name="g", function=None)

slope = fit.gradient("2 X'(X w - y)", "It points uphill. Written in this order, it needs no XᵀX.")
d.define("w_next", r"w - eta \nabla_w f(w)")
d.step("w_next = w + 2 eta X'(y - X w)", "Step the other way. Each weight moves by its correlation with the residual.")
d.step("X'X w = X'y", "If a step leaves w where it is, then w solves the normal equations.", given="w_next = w")
d.step("w_next = w", "And conversely. So the fixed points are exactly the least-squares fits.", given="X'X w = X'y")

d.define("M", "I - 2 eta X'X")
d.step(
    "w_next - w_star = M (w - w_star)",
    "Subtract a solution w* from both sides, and y drops out. Each step multiplies the error by the same matrix.",
    given=["w_star: p", "X'X w_star = X'y"],
)
d.step(
    "M v = (1 - 2 eta mu) v",
    "Along an eigenvector of XᵀX, that is multiplication by a number.",
    given=["v: p", "mu >= 0", "X'X v = mu v"],
)
d.step(
    "|1 - 2 eta mu| < 1",
    "This part of the error shrinks if η < 1/μ. Where μ is small it shrinks slowly, as the factor is close to 1.",
    given=["mu > 0", "eta < 1/mu"],
)
d.step(
    "|1 - 2 eta mu| >= 1",
    "With any larger step it overshoots, and never shrinks. So the largest eigenvalue sets the limit.",
    given=["mu > 0", "eta >= 1/mu"],
)
d.step(
    "||M e||^2 = ||e||^2 - 4 eta ||X e||^2 + 4 eta^2 ||X'X e||^2 <= ||e||^2 - 4 eta (1 - eta L) ||X e||^2 < ||e||^2",
    "Call that eigenvalue L. For η < 1/L every error e shrinks, unless Xe = 0 and w is a solution already.",
    given=["e: p", r"L := \lambda_{max}(X'X)", "eta L < 1", "X e != 0"],
)
d.step(
    r"\lambda_{min}(M) = 1 - 2 eta \lambda_{max}(X'X) <= -1",
    "And 1/L is the limit. From there on, M has an eigenvector along which the error does not shrink at all.",
    given=r"eta \lambda_{max}(X'X) >= 1",
)

penalised = ridge.gradient("2 X'(X w - y) + 2 lambda w", "The ridge penalty adds 2λw to the gradient.")
d.step(
    r"(1 - 2 eta lambda) w - eta \nabla_w f(w) = w - eta \nabla_w g(w)",
    "Weight decay shrinks w by a fixed factor as it takes each step. That is exactly gradient descent on ridge.",
)

d.routine(
    "solve",
    "gradient_descent",
    ["X", "y"],
    "Minimise ‖y − Xw‖² over w by gradient descent, with a safe step. Raises ValueError if it cannot converge.",
    gradient=d.export("gradient", slope, "The gradient of the squared error"),
)
d.routine(
    "solve_ridge",
    "gradient_descent",
    ["X", "y"],
    "Minimise ‖y − Xw‖² + λ‖w‖² over w in the same way, with weight decay.",
    gradient=d.export("ridge_gradient", penalised, "The gradient of ridge", ["X", "y", "w", "lambda"]).fixing(),
    damping="lambda",
)
d.slip("f(w_next) <= f(w)", "A step against the gradient need not go down. If η is too large, it jumps the valley.")
