"""Ridge regression: the closed form, its dual, the leave-one-out errors, and the penalty as a bound."""

from sympy import Eq, MatrixSymbol, Ne, Symbol, symbols

from derive import AtLeast, Derivation, Equal, Gradient, Greater, Scalar, SquaredNorm, written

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
minimum = fit.optimal(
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

with d.if_it_holds("the penalty as a bound"):
    mu, t = Symbol("mu", positive=True), Symbol("t", positive=True)
    change = minimum[0]  # f(w + h) − f(w), as a sum of squares
    (h,) = change.atoms(MatrixSymbol) - loss.atoms(MatrixSymbol)
    once, twice = loss.subs(lam, 1), loss.subs(lam, 2)
    misfit, size = Scalar((2 * once - twice).doit()), Scalar((twice - once).doit())  # The loss is misfit + λ size.
    new_size, worse_by = size.subs(w, w + h), misfit.subs(w, w + h) - misfit

    excess = change.rhs + lam * (size - new_size)
    d.step(
        [Equal(worse_by, excess), AtLeast(excess, 0)],
        f"""The penalty does the work of a bound on {written(size)}. Take a ridge solution w, and any w + h that pays
        no more penalty. Its f is no smaller, so it cannot fit better. So w is the best fit within the bound that it
        sets itself.""",
        given=[*minimum.given, AtLeast(size, new_size)],
    )
    fall = (change.rhs + change.rhs.subs(lam, mu)) / (mu - lam)
    d.step(
        [Equal(size - new_size, fall), AtLeast(fall, 0)],
        """Raise the price to μ, and let the solution move to w + h. Each of the two is best at its own price.
        Add those two comparisons, and the squared errors cancel: a higher price means a tighter bound.""",
        given=[*minimum.given, Eq(equation.lhs, equation.rhs).subs(w, w + h).subs(lam, mu), mu > lam],
    )
    d.step(
        [AtLeast(Scalar(loss.subs(w, w + h)), Scalar(loss)), AtLeast(Scalar(loss), lam * size)],
        f"""The bound can be made as tight as we like. Let w + h be a point that pays no penalty. Then the left side is
        the same for every λ. So {written(size)} is at most a fixed number divided by λ, which tends to 0.""",
        given=minimum.given,
    )
    excess = change.rhs + lam * (t - new_size)
    d.step(
        [Equal(worse_by, excess), Greater(excess, 0)],
        """Conversely, start from a bound t that least squares breaks. The solution moves continuously with λ, which
        we do not check here, so at some price it meets the bound exactly. That λ is the Lagrange multiplier.
        Every other point within the bound fits worse. So the best fit within the bound is this ridge solution.""",
        given=[*minimum.given, *regular, Equal(size, t), AtLeast(t, new_size), Ne(h, 0 * h)],
    )
