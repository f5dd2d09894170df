"""Least squares: the normal equations, a global minimum at any rank, and the closed form."""

from sympy import Eq, MatrixSymbol, symbols

from derive import Derivation, Rank, SquaredNorm

n, p = symbols("n p", integer=True, positive=True)
X, y, w = MatrixSymbol("X", n, p), MatrixSymbol("y", n, 1), MatrixSymbol("w", p, 1)

d = Derivation(
    "Least squares",
    about="""Each row of X describes one sample, and y holds the responses. We look for the weights w
    whose predictions Xw come closest to y, as measured by the sum of the squared errors.""",
    given=[X, y],
)
loss = (y - X * w).T * (y - X * w)
fit = d.minimize(SquaredNorm(y - X * w), over=w)

d.step(("f(w)", loss, "y'y - 2 w'X'y + w'X'X w"), "Multiply out. The two cross terms are the same number.")
fit.gradient(loss.diff(w), "The linear term gives −2Xᵀy, and as XᵀX is symmetric the last gives 2XᵀXw. Add the two.")
fit.stationary(Eq(X.T * X * w, X.T * y), "At a minimum the gradient is zero. These are the normal equations.")
fit.optimal(
    """Move from a solution by any h. The cross terms cancel by the normal equations, and a squared length
    is left. So every solution is a global minimum, whatever the rank of X."""
)

independent = Eq(Rank(X), p)
fit.unique("If the columns of X are independent, Xh is zero only for h = 0: there is one minimum.", given=independent)
fit.closed_form((X.T * X).I * X.T * y, "Then XᵀX is invertible, and the normal equations give w.", given=independent)

d.slip(
    r"\nabla_w f(w) = X'(X w - y)",
    "The factor 2 of the square is lost. That does not move the minimum, but it halves each step of gradient descent.",
)
