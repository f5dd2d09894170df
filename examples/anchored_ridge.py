"""Ridge regression that shrinks towards an earlier estimate."""

from sympy import MatrixSymbol, Symbol, symbols

from derive import Derivation, SquaredNorm

n, p = symbols("n p", integer=True, positive=True)
X, y = MatrixSymbol("X", n, p), MatrixSymbol("y", n, 1)
w, w0 = MatrixSymbol("w", p, 1), MatrixSymbol("w_0", p, 1)
lam = Symbol("lambda", positive=True)

loss = SquaredNorm(y - X * w) + lam * SquaredNorm(w - w0)

d = Derivation("Anchored ridge", about="Fit new data, but stay near an earlier estimate w₀.", given=[X, y, w0, lam])
fit = d.minimize(loss, over=w)
gradient = fit.gradient(d.diff(loss, w), "Differentiate each square.")
equation = fit.stationary(gradient, "Set the gradient to zero.")
w_hat = fit.closed_form(equation, "Solve for w.")
fit.dual_form(X, "This is w₀, corrected by a ridge fit to its residual.")
fit.solve()
d.slip("argmin_w f(w) = w_0 + (X'X + lambda I)^{-1} X'y", "The correction must fit the residual, and not y.")
