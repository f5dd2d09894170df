"""Ridge regression that shrinks towards an earlier estimate."""

from sympy import Eq, Identity, MatrixSymbol, Symbol, symbols

from derive import Derivation

n, p = symbols("n p", integer=True, positive=True)
X, y = MatrixSymbol("X", n, p), MatrixSymbol("y", n, 1)
w, w0 = MatrixSymbol("w", p, 1), MatrixSymbol("w_0", p, 1)
lam = Symbol("lambda", positive=True)

d = Derivation("Anchored ridge", about="Fit new data, but stay near an earlier estimate w₀.", given=[X, y, w0, lam])
loss = (y - X * w).T * (y - X * w) + lam * (w - w0).T * (w - w0)
G = X.T * X + lam * Identity(p)
fit = d.minimize(loss, over=w)
fit.gradient(loss.diff(w), "Differentiate each square.")
fit.stationary(Eq(G * w, X.T * y + lam * w0), "Set the gradient to zero.")
fit.closed_form(w0 + G.I * X.T * (y - X * w0), "This is w₀, corrected by a ridge fit to its residual.")
fit.solve()
d.slip("argmin_w f(w) = w_0 + (X'X + lambda I)^{-1} X'y", "The correction must fit the residual, and not y.")
