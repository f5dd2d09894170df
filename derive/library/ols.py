"""Least squares: the normal equations, a global minimum at any rank, and the closed form."""

from sympy import Eq, MatrixSymbol, symbols

from derive import Derivation, Equal, Gradient, Rank, SquaredNorm, written

n, p = symbols("n p", integer=True, positive=True)
X, y, w = MatrixSymbol("X", n, p), MatrixSymbol("y", n, 1), MatrixSymbol("w", p, 1)

# All that follows is computed from this line. Try dividing it by 2, or weighting the rows: SquaredNorm(y - X * w, W).
loss = SquaredNorm(y - X * w)

d = Derivation(
    "Least squares",
    about="""Each row of X describes one sample, and y holds the responses. We look for the weights w
    whose predictions Xw come close to y, as measured by squaring the errors.""",
    given=[X, y],
)
fit = d.minimize(loss, over=w)

expanded = d.step(("f(w)", d.expand(loss)), "Multiply out. A number is its own transpose, so like terms combine.").rhs
gradient = fit.gradient(
    d.diff(expanded, w), "Differentiate term by term: cᵀw gives c, and wᵀSw gives 2Sw for a symmetric S."
)
equations = fit.stationary(gradient, "At a minimum the gradient is zero. These are the normal equations.")
fit.optimal(
    """Move from a solution by any h. The terms that are linear in h cancel by the normal equations, and what is left
    is never negative. So every solution is a global minimum, whatever the rank of X."""
)

regular = fit.unique_if(Eq(Rank(X), p))
fit.unique(
    """If the columns of X are independent, Xh is zero only for h = 0.
    Every move now makes f larger, so there is one minimum.""",
    given=regular,
)
G = d.diff(equations.lhs, w)
w_hat = fit.closed_form(equations, f"Then {written(G)} is invertible, and the normal equations give w.", given=regular)

d.slip(
    Equal(Gradient(loss, w), gradient / 2),
    "The factor 2 of a square is lost. That does not move the minimum, but it halves each step of gradient descent.",
)
