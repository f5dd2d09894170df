"""Least angle regression: the lasso's path is a straight line between knots, and where the knots are."""

from sympy import MatrixSymbol, Symbol, symbols

from derive import Derivation

n, p, k = symbols("n p k", integer=True, positive=True)
X, y, w = MatrixSymbol("X", n, p), MatrixSymbol("y", n, 1), MatrixSymbol("w", p, 1)
A, u, s = MatrixSymbol("A", n, k), MatrixSymbol("u", k, 1), MatrixSymbol("s", k, 1)
alpha, t = Symbol("alpha", nonnegative=True), Symbol("t", real=True)

d = Derivation(
    "Least angle regression",
    about="""As α falls, the lasso's solution traces a path from 0 to least squares. Call a column of X active
    if its weight is not zero. Let A hold the k active columns, u their weights and s their signs. As long as
    A and s stay the same, the path is a straight line, so it can be followed from one knot to the next.""",
    given=[X, y, alpha, A, u, s, t],
)
d.minimize("1/2 ||y - X w||^2 + alpha ||w||_1", over=w, function=None)

d.step(
    "f(z) >= f(w)",
    """Recall the lasso's conditions. A point w is a minimum if no column's correlation with the residual exceeds α,
    and each column in use has exactly α times the sign of its weight.""",
    given=["z: p", r"||X'(y - X w)||_\infty <= alpha", "w'X'(y - X w) = alpha ||w||_1"],
)
d.step(
    "f(w) >= f(0)",
    "The path starts from zero, and stays there until α has fallen to the largest correlation of a column with y.",
    given=r"alpha >= ||X'y||_\infty",
)

balanced, independent = "A'(y - A u) = alpha s", "rank(A) = k"
d.step(
    ["s'u = ||u||_1", r"||s||_\infty <= 1"],
    "Further down, the signs take the corner out of the penalty: at u it is the linear function sᵀu.",
    given="s_j = sign(u_j)",
)
d.step(
    "F(v, b) - F(u, 0) >= alpha (||v||_1 - s'v) + (alpha ||b||_1 - r'B b) >= alpha ||b||_1 - r'B b >= 0",
    """Let B hold the other columns. Suppose that each active column has correlation ±α with the residual r,
    by its sign, and that no other exceeds α. By Hölder's inequality, no weights v and b do better than u and 0.""",
    given=[
        *("B: n x m", "v: k", "b: m", "r := y - A u"),
        "F(v, b) := 1/2 ||y - A v - B b||^2 + alpha ||v||_1 + alpha ||b||_1",
        *(balanced, r"||B'r||_\infty <= alpha", "s'u = ||u||_1", r"||s||_\infty <= 1"),
    ],
)

d.define("d", "(A'A)^{-1} s")
d.step(
    "v = u + t d",
    """Lower α by t, and let v be the new weights. With the same signs, the same equation must hold at α − t.
    Subtract the two: the weights move along a line, in a direction d that does not depend on α or y.""",
    given=["v: k", balanced, "A'(y - A v) = (alpha - t) s", independent],
)
d.step(
    "A'(y - A (u + t d)) = (alpha - t) s",
    """Conversely, along that line all active correlations fall at the same rate. If the columns have equal length,
    the fit moves at the same angle to each signed column, which gives the method its name.""",
    given=[balanced, independent],
)

waiting = ["x: n", "c := x'(y - A u)", "a := x'A d", independent]
d.step(
    "x'(y - A (u + t d)) = c - t a",
    "The correlation of an inactive column x changes linearly too, but at a rate a of its own.",
    given=waiting,
)
d.step(
    "t = (alpha - sigma c) / (1 - sigma a)",
    "One kind of knot comes when that correlation catches up with α − t. The column then joins, with a sign σ = ±1.",
    given=[*waiting, r"sigma \in \R", "c - t a = sigma (alpha - t)", "sigma^2 = 1"],
)
d.step(
    "(u - (u_j / d_j) d)_j = 0",
    """The other kind comes at t = −uⱼ/dⱼ, when an active weight reaches zero and its column leaves.
    The line ends at the first knot of either kind.""",
    given=independent,
)

T = MatrixSymbol("T", k, k)
factored = d.step(
    "d = T T's",
    "To compute the direction, factor A = QR and let T be the inverse of R. Then AᵀA is never formed.",
    given=["Q: n x k", "R: k x k", T, "A = Q R", "Q'Q = I", "T = R^{-1}"],
)
direction = d.export("direction", factored, "How the active weights move as α falls", parameters=[T, s])
d.routine(
    "solve",
    "lars_solve",
    [X, y, alpha],
    "Minimise ½‖y − Xw‖² + α‖w‖₁ over w, by following the path down to α.",
    direction=direction,
)
d.routine(
    "path",
    "lars_path",
    [X, y],
    "The knots, falling from ‖Xᵀy‖∞ to 0, and a row of coefficients for each. Inactive ones are exactly 0.",
    direction=direction,
)
d.slip(
    "A'(y - A (u + t s)) = (alpha - t) s",
    "Moving each active weight at the rate of its sign leaves out (AᵀA)⁻¹. That works only for orthonormal columns.",
    given=[balanced, "s_j = sign(u_j)", "t > 0", "t <= alpha"],
)
