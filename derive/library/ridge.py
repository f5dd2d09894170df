"""Ridge regression: the closed form, its dual, and the leave-one-out errors along the path."""

from sympy import Eq, Identity, MatrixSymbol, Symbol, symbols

from derive import Derivation

n, p, k = symbols("n p k", integer=True, positive=True)
X, y, w = MatrixSymbol("X", n, p), MatrixSymbol("y", n, 1), MatrixSymbol("w", p, 1)
lam = Symbol("lambda", nonnegative=True)

d = Derivation(
    "Ridge regression",
    about="""Least squares, with a price λ on the squared length of w. The penalty shrinks the weights,
    and gives one answer even when the columns of X are collinear or outnumber the rows.""",
    given=[X, y, lam],
)
loss = (y - X * w).T * (y - X * w) + lam * w.T * w
G = X.T * X + lam * Identity(p)
fit = d.minimize("||y - X w||^2 + lambda ||w||^2", over=w)

fit.gradient(loss.diff(w), "To the gradient of the squared error, the penalty adds 2λw.")
equation = fit.stationary(Eq(G * w, X.T * y), "Set the gradient to zero. The penalty adds λ to the diagonal of XᵀX.")
fit.optimal("The cross terms cancel, and two squared lengths are left. So for λ ≥ 0 every solution is a minimum.")
fit.unique("For λ > 0 the term λ‖h‖² alone is positive, so the minimum is unique for any X.", given=lam > 0)
fit.closed_form(
    G.I * X.T * y, "For the same reason XᵀX + λI is positive definite, so it has an inverse.", given=lam > 0
)
d.step(
    (G.I * X.T * y, X.T * (X * X.T + lam * Identity(n)).I * y),
    "The dual form, from Xᵀ(XXᵀ + λI) = (XᵀX + λI)Xᵀ. Its matrix is n×n, which is smaller when X is wide.",
    given=lam > 0,
)
d.slip(r"\nabla_w f(w) = 2 X'(X w - y) + lambda w", "The penalty is a square too, and its factor 2 is easily lost.")

# The whole path from one factorisation.
s, r, m = Symbol("s", positive=True), Symbol("r"), Symbol("m")
d.step(
    r"(X'X + lambda I)^{-1} X' u = \frac{s}{s^2 + lambda} v",
    "Along a pair of singular vectors, ridge only multiplies by a number. So one factorisation serves every λ.",
    given=[s, "u: n", "v: p", "X v = s u", "X'u = s v", lam > 0],
)
d.step(
    r"t - x'v = \frac{r}{m}",
    """Leave out the sample (x, t), and let v be the fit to the rest. Its error on that sample is the full
    fit's residual r, divided by one minus the sample's leverage. So nothing has to be fitted again.""",
    given=[
        *("x: p", "v: p", r"t \in \R", r, m, lam > 0, equation),
        "(X'X - x x' + lambda I) v = X'y - t x",
        "r = t - x'w",
        "m = 1 - x'(X'X + lambda I)^{-1} x",
    ],
)
d.routine(
    "path",
    "ridge_path",
    [X, y, MatrixSymbol("lambdas", k, 1)],
    "For each λ, a row of coefficients and the exact leave-one-out mean squared error.",
    filter_factor=d.export("filter_factor", s / (s**2 + lam), "The gain at a singular value", parameters=[s, lam]),
    left_out=d.export("left_out", r / m, "The error on a sample that is left out", parameters=[r, m]),
)
