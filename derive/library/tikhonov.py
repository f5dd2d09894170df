"""Tikhonov regularisation: any penalty matrix, with least squares and ridge as special cases."""

from sympy import Eq, Identity, MatrixSymbol, Symbol, ZeroMatrix, symbols

from derive import Derivation, Equal, Rank

n, p, k = symbols("n p k", integer=True, positive=True)
A, b, x = MatrixSymbol("A", n, p), MatrixSymbol("b", n, 1), MatrixSymbol("x", p, 1)
Gamma = MatrixSymbol("Gamma", k, p)

d = Derivation(
    "Tikhonov regularisation",
    about="""We solve Ax ≈ b while keeping Γx small. The matrix Γ says what a plausible x looks like:
    a multiple of the identity asks for a short x, and a difference operator for a smooth one.""",
    given=[A, b, Gamma],
)
loss = (A * x - b).T * (A * x - b) + (Gamma * x).T * (Gamma * x)
G = A.T * A + Gamma.T * Gamma
fit = d.minimize("||A x - b||^2 + ||Gamma x||^2", over=x)

fit.gradient(loss.diff(x), "Each term is a least-squares problem, and contributes that problem's gradient.")
fit.stationary(Eq(G * x, A.T * b), "Set the gradient to zero, and collect x on the left.")
fit.optimal("The cross terms cancel, and two squared lengths are left. So every solution is a global minimum.")

regular = Eq(Rank(G), p)
fit.unique(
    "The minimum is unique if no h ≠ 0 has both Ah = 0 and Γh = 0, that is, if AᵀA + ΓᵀΓ is invertible.", given=regular
)
fit.closed_form(G.I * A.T * b, "Multiply the equation by that inverse.", given=regular)

solution, alpha = G.I * A.T * b, Symbol("alpha", positive=True)
d.step(
    (solution, (A.T * A).I * A.T * b),
    "With no penalty, this is least squares.",
    given=[Equal(Gamma, ZeroMatrix(k, p)), Eq(Rank(A), p)],
)
d.step(
    "(A'A + Gamma'Gamma)^{-1} A'b = (A'A + alpha^2 I)^{-1} A'b",
    "With Γ = αI we have ΓᵀΓ = α²I, and it is ridge regression with λ = α².",
    given=[alpha, "Gamma'Gamma = alpha^2 I"],
)

d.slip(
    Eq((A.T * A + alpha * Identity(p)) * x, A.T * b),
    "The α of Γ = αI is taken for the λ of ridge. But the penalty is the square of Γx, so λ is α².",
    given=[alpha, "Gamma'Gamma = alpha^2 I", Eq(G * x, A.T * b)],
)
