"""The lasso: its optimality conditions, the soft threshold, when it gives 0, and the duality gap."""

from sympy import MatrixSymbol, Symbol, symbols

from derive import Derivation

n, p = symbols("n p", integer=True, positive=True)
X, y, w = MatrixSymbol("X", n, p), MatrixSymbol("y", n, 1), MatrixSymbol("w", p, 1)
alpha = Symbol("alpha", nonnegative=True)

d = Derivation(
    "The lasso",
    about="""Least squares, with a price α on the sum of the absolute weights. That penalty has a corner at zero,
    so some weights come out exactly 0. At a corner there is no gradient, and there is no closed form either.
    We find the conditions that take the place of a zero gradient, an update that meets them for one weight at
    a time, and a bound on how far there is still to go.""",
    given=[X, y, alpha],
)
d.minimize("1/2 ||y - X w||^2 + alpha ||w||_1", over=w, function=None)

d.define("c", X.T * (y - X * w))
d.step(
    "f(v) - f(w) = 1/2 ||X(v - w)||^2 + (alpha ||v||_1 - c'v) - (alpha ||w||_1 - c'w)",
    "Compare w with any other v. The vector c holds the correlation of each column with the residual of w.",
    given="v: p",
)
optimal = [r"||c||_\infty <= alpha", "c'w = alpha ||w||_1"]
d.step(
    "f(v) - f(w) >= alpha ||v||_1 - c'v >= 0",
    """Suppose that no correlation exceeds α, and that cᵀw = α‖w‖₁. The second makes the terms in w cancel.
    The first gives cᵀv ≤ α‖v‖₁, by Hölder's inequality. So these two conditions make w a global minimum.""",
    given=["v: p", *optimal],
)

a, rho, t = Symbol("a", positive=True), Symbol("rho", real=True), Symbol("t", real=True)
parabola = "q(t) := a t^2 / 2 - rho t + alpha |t|"
soft = "sign(rho) max(|rho| - alpha, 0) / a"
d.step(
    "f(w + (t - w_j) e_j) - f(w) = a (t - w_j)^2/2 - c_j (t - w_j) + alpha (|t| - |w_j|) = q(t) - q(w_j)",
    """Now set the weight wⱼ to t, and hold the others. Up to a constant, the objective is q(t): a parabola with
    a corner. We leave aside a column of zeros, for which a = 0 and the best weight is 0.""",
    given=[t, "a := ||X e_j||^2", "rho := c_j + a w_j", parabola],
)
update = d.step(
    f"argmin_t q(t) = {soft}",
    """Treat ρ > α, ρ < −α and |ρ| ≤ α in turn. The best t is the soft threshold: move ρ towards zero by α, and stop
    if it gets there. Coordinate descent applies this update to one weight after another.""",
    given=[a, rho, t, parabola],
)
d.step(
    "q(t) - q(u) >= a (t - u)^2 / 2",
    "Every other t is worse than the update u. So at a minimum of f, each weight wⱼ must equal its own update.",
    given=[a, rho, t, parabola, f"u := {soft}"],
)
d.step(
    ["|rho - a u| <= alpha", "(rho - a u) u = alpha |u|"],
    """Where wⱼ = u, the correlation cⱼ is ρ − au. It lies within ±α, and if the weight is not zero it is exactly
    α times the weight's sign.""",
    given=[a, rho, f"u := {soft}"],
)
d.step(
    optimal,
    "This holds for every j. Take the largest, and the sum: the two conditions are necessary as well as sufficient.",
    given=["|c_j| <= alpha", "c_j w_j = alpha |w_j|"],
)

d.step(
    "f(w) >= f(0)",
    "At zero the correlations are Xᵀy. If the price α is at least the largest of them, no weight is worth having.",
    given=r"alpha >= ||X'y||_\infty",
)
d.step(
    "q(u) - q(0) = -(|rho| - alpha)^2 / (2 a) < 0",
    """Conversely, let some column have a correlation ρ with y that exceeds α. From w = 0, its update lowers the
    objective. So zero is a minimum exactly when α ≥ ‖Xᵀy‖∞.""",
    given=[a, rho, t, parabola, f"u := {soft}", "|rho| > alpha"],
)

theta = MatrixSymbol("theta", n, 1)
feasible = [theta, r"||X'theta||_\infty <= alpha", "g(theta) := theta'y - 1/2 ||theta||^2"]
d.step(
    "f(w) - g(theta) = 1/2 ||y - X w - theta||^2 + alpha ||w||_1 - theta'X w >= 0",
    """Take any θ whose correlations are all within α, such as a residual scaled down. By Hölder's inequality again,
    the dual objective g(θ) lies below every value of f.""",
    given=feasible,
)
gap = d.step(
    "f(w) - f(v) <= f(w) - g(theta)",
    "So the duality gap f(w) − g(θ) bounds what any v could gain on w, though we do not know the best v.",
    given=["v: p", *feasible],
)
d.step(
    "f(w) = g(y - X w)",
    "Under the optimality conditions the residual itself serves as θ, and the gap closes.",
    given=[*optimal, feasible[-1]],
)

d.routine(
    "solve",
    "coordinate_descent",
    [X, y, alpha],
    "Minimise ½‖y − Xw‖² + α‖w‖₁ over w, by coordinate descent with an exact solve on the nonzero weights.",
    update=d.export("update", update, "The best value of one weight", parameters=[rho, a, alpha]),
    gap=d.export("gap", gap, "A bound on how far w is from the minimum", parameters=[X, y, w, theta, alpha]),
)
d.slip(
    "argmin_t q(t) = sign(rho) max(|rho| - alpha, 0)",
    "The division by a, the squared length of the column, is forgotten. Texts that omit it scale each column to 1.",
    given=[a, rho, t, parabola],
)
