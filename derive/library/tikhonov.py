"""Tikhonov regularisation: any penalty matrix, with least squares and ridge as special cases."""

from sympy import Eq, Identity, MatrixSymbol, Symbol, ZeroMatrix, symbols

from derive import Derivation, Equal, Rank, SquaredNorm

n, p, k = symbols("n p k", integer=True, positive=True)
A, b, x = MatrixSymbol("A", n, p), MatrixSymbol("b", n, 1), MatrixSymbol("x", p, 1)
Gamma = MatrixSymbol("Gamma", k, p)

# All that follows is computed from this line. Try a prior mean, x - x0, or weighted rows: SquaredNorm(A * x - b, W).
loss = SquaredNorm(A * x - b) + SquaredNorm(Gamma * x)

d = Derivation(
    "Tikhonov regularisation",
    about="""We solve Ax ≈ b with a penalty on implausible x. The matrix Γ says what is charged for:
    a multiple of the identity charges for length, and a difference operator for roughness.""",
    given=[A, b, Gamma],
)
fit = d.minimize(loss, over=x)

gradient = fit.gradient(
    d.diff(loss, x), "Each square is a least-squares problem, and contributes that problem's gradient."
)
equation = fit.stationary(gradient, "Set the gradient to zero, and collect x on the left.")
fit.optimal(
    """Move from a solution by any h. The terms that are linear in h cancel, and what is left is never negative.
    So every solution is a global minimum."""
)

regular = fit.unique_if()
fit.unique(
    "If the matrix of the equation is invertible, no h ≠ 0 escapes all the squares. So the minimum is unique.",
    given=regular,
)
x_hat = fit.closed_form(equation, "Multiply the equation by that inverse.", given=regular)

with d.if_it_holds("the case Γ = 0"):
    zero = ZeroMatrix(k, p)
    d.step(
        (x_hat, d.simplify(x_hat.subs(Gamma, zero).doit())),
        "With Γ = 0 its penalty drops out. That is how Tikhonov regularisation contains least squares.",
        given=[Equal(Gamma, zero), Eq(Rank(A), p)],
    )

with d.if_it_holds("the case Γ = αI"):
    alpha, gram = Symbol("alpha", positive=True), Gamma.T * Gamma
    isotropic = Eq(gram, alpha**2 * Identity(p))
    d.step(
        (x_hat, d.simplify(x_hat.subs(*isotropic.args))),
        "With Γ = αI we have ΓᵀΓ = α²I, which adds to the diagonal. That is how it contains ridge regression.",
        given=isotropic,
    )
    d.slip(
        d.simplify(equation.subs(gram, alpha * Identity(p))),
        "The α of Γ = αI is taken for the λ of ridge. But Γ stands inside a square, so it brings α².",
        given=[isotropic, equation],
    )
