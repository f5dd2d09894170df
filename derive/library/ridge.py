"""Ridge regression: the closed form, its dual, and the leave-one-out errors along the path."""

from sympy import Eq, MatrixSymbol, Symbol, symbols

from derive import Derivation, Equal, Gradient, Scalar, SquaredNorm, written

n, p, k = symbols("n p k", integer=True, positive=True)
X, y, w = MatrixSymbol("X", n, p), MatrixSymbol("y", n, 1), MatrixSymbol("w", p, 1)
lam = Symbol("lambda", nonnegative=True)

# All that follows is computed from this line. Try a prior mean, w - w0, or weighted rows: SquaredNorm(y - X * w, W).
loss = SquaredNorm(y - X * w) + lam * SquaredNorm(w)

d = Derivation(
    "Ridge regression",
    about="""Least squares, with a penalty on w whose price is λ. The penalty holds the weights back,
    and can give one answer even when the columns of X are collinear or outnumber the rows.""",
    given=[X, y, lam],
)
fit = d.minimize(loss, over=w)

gradient = fit.gradient(d.diff(loss, w), "To the gradient of the squared error, add that of the penalty.")
equation = fit.stationary(gradient, "Set the gradient to zero, and collect w. The penalty adds to its matrix.")
fit.optimal(
    """Move from a solution by any h. The terms that are linear in h cancel, and what is left is never negative.
    So for λ ≥ 0 every solution is a minimum."""
)

regular = fit.unique_if(lam > 0)
fit.unique(
    "For λ > 0 the penalty counts even where Xh = 0. Every move now makes f larger, so the minimum is unique.",
    given=regular,
)
G = d.diff(equation.lhs, w)
w_hat = fit.closed_form(
    equation, f"For the same reason {written(G)} is positive definite, so it has an inverse.", given=regular
)

with d.if_it_holds("the dual form"):
    fit.dual_form(
        X,
        "The dual form: push Xᵀ through the inverse. The new matrix is n×n, which is smaller when X is wide.",
        given=regular,
    )

with d.if_it_holds("the slip of a lost factor"):
    d.slip(
        Equal(Gradient(loss, w), gradient.subs(lam, lam / 2)),
        "This is the gradient for λ/2. The penalty is a square too, and its factor 2 is easily lost.",
    )

# The routine for the path is right only for a fit that has the two properties below.
with d.if_it_holds("the path along λ, with its leave-one-out errors"):
    u, v, x = MatrixSymbol("u", n, 1), MatrixSymbol("v", p, 1), MatrixSymbol("x", p, 1)
    s = Symbol("s", positive=True)
    t, r, m = symbols("t r m")
    gain, error = s / (s**2 + lam), r / m
    d.step(
        Eq(w_hat.subs(y, u), gain * v),
        "Along a pair of singular vectors, ridge only multiplies by a number. So one factorisation serves every λ.",
        given=[Eq(X * v, s * u), Eq(X.T * u, s * v), lam > 0],
    )
    d.step(
        Eq(t - Scalar(x.T * v), error),
        """Leave out the sample (x, t), and let v be the fit to the rest. Its error on that sample is the full
        fit's residual r, divided by one minus the sample's leverage. So nothing has to be fitted again.""",
        given=[
            lam > 0,
            equation,
            Eq((G - x * x.T) * v, equation.rhs - t * x),
            Eq(r, t - Scalar(x.T * w)),
            Eq(m, 1 - Scalar(x.T * G.I * x)),
        ],
    )
    d.routine(
        "path",
        "ridge_path",
        [X, y, MatrixSymbol("lambdas", k, 1)],
        "For each λ, a row of coefficients and the exact leave-one-out mean squared error.",
        filter_factor=d.export("filter_factor", gain, "The gain at a singular value", parameters=[s, lam]),
        left_out=d.export("left_out", error, "The error on a sample that is left out", parameters=[r, m]),
    )
