"""Least squares as a projection: orthogonality, the hat matrix, and the solution of least norm."""

from sympy import Eq, MatrixSymbol, symbols

from derive import Derivation, Pinv, Rank, SquaredNorm

n, p = symbols("n p", integer=True, positive=True)
X, y, w = MatrixSymbol("X", n, p), MatrixSymbol("y", n, 1), MatrixSymbol("w", p, 1)

d = Derivation(
    "Least squares as a projection",
    about="""The predictions Xw fill out the space that the columns of X span. The point of that space nearest
    to y is found by dropping a perpendicular. This gives the normal equations again, with no calculus.""",
    given=[X, y],
)
d.minimize(SquaredNorm(y - X * w), over=w, function=None)
d.define("r", y - X * w)
normal, independent = Eq(X.T * X * w, X.T * y), Eq(Rank(X), p)

d.step(
    "f(v) = ||r||^2 + ||X(w - v)||^2 >= f(w)",
    """Suppose that the residual r is orthogonal to every column of X. The error of any other v is then the
    hypotenuse of a right triangle that has r as one side. By Pythagoras, it cannot be shorter.""",
    given=["v: p", "X'r = 0"],
)
d.step(normal, "Write out r, and orthogonality becomes the normal equations. Hence their name.", given="X'r = 0")

d.step(
    "h'X'X h = ||X h||^2 > 0",
    "When can we solve them? If the columns are independent, no h ≠ 0 has Xh = 0, so XᵀX is positive definite.",
    given=["h: p", "h != 0", independent],
)
d.step("rank(X'X) = p", "In particular, XᵀX is then invertible.", given=independent)
d.step(
    independent,
    "Conversely, Xh = 0 implies XᵀXh = 0. So if XᵀX is invertible, the columns are independent.",
    given="X'X invertible",
)

d.define("H", X * (X.T * X).I * X.T)
d.step(
    "X w = H y",
    "Solve for w, and multiply by X. The hat matrix H turns y into the fitted values, which are often written ŷ.",
    given=[normal, independent],
)
d.step(
    ["H^2 = H", "H' = H", "H X = X"],
    "H is the orthogonal projection onto the columns: it is symmetric, and leaves alone what is already there.",
    given=independent,
)
d.step("tr(H) = p", "Cycle Xᵀ to the front, and cancel. The trace counts the dimensions fitted.", given=independent)

d.step(
    "X'X X^+ y = X'y",
    "If the columns are dependent, there is no inverse. But the pseudoinverse solves the normal equations for any X.",
)
d.step(
    "||w||^2 = ||X^+ y||^2 + ||w - X^+ y||^2 >= ||X^+ y||^2",
    """Any other solution differs from X⁺y by a vector that X sends to zero, and X⁺y is orthogonal to all of those.
    By Pythagoras again, X⁺y is the shortest solution.""",
    given=normal,
)
d.export("solve", Pinv(X) * y, "The least-squares solution of least norm")

d.slip(
    "H = I",
    "It comes from expanding (XᵀX)⁻¹ as X⁻¹(Xᵀ)⁻¹, and cancelling. But X has no inverse unless it is square.",
    given=independent,
)
