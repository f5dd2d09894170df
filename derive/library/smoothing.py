"""Smoothing a signal: Tikhonov with a difference operator, and with a weighted Fourier operator."""

from derive import Derivation

d = Derivation(
    "Smoothing",
    about="""We want a signal x that stays close to the noisy samples y, but is not rough. An operator D measures
    the roughness, and λ sets its price. We solve the problem for any D, and then look at two choices of it:
    differences of neighbours, and a price on high frequencies.""",
    given=["y: n", "D: k x n", "lambda >= 0", "x: n"],
)
fit = d.minimize("||y - x||^2 + lambda ||D x||^2", over="x")

d.step(
    "f(x) = ||A x - y||^2 + ||Gamma x||^2",
    "This is Tikhonov regularisation, in which we observe the signal directly.",
    given=["A := I_n", "Gamma := sqrt(lambda) D"],
)
fit.gradient("2 (x - y) + 2 lambda D'D x", "The first term pulls x towards the samples, and the second smooths it.")
equation = fit.stationary("(I + lambda D'D) x = y", "Set the gradient to zero, and collect x on the left.")
fit.optimal("The cross terms cancel, and two squared lengths are left. So a solution is a global minimum.")
fit.closed_form("(I + lambda D'D)^{-1} y", "The identity makes the matrix definite, so it has an inverse for any D.")

d.step(
    "||[-1, 1, 0, 0; 0, -1, 1, 0; 0, 0, -1, 1] [x_1; x_2; x_3; x_4]||^2"
    " = (x_2 - x_1)^2 + (x_3 - x_2)^2 + (x_4 - x_3)^2",
    """The first choice of D takes differences of neighbours, shown here for four samples. It charges for each jump,
    and nothing for a constant. Second differences charge for each bend, and nothing for a straight line.
    The function numeric.operators.difference_operator builds both.""",
    given=r"x_1, x_2, x_3, x_4 \in \R",
)
d.step("x = y", "A signal that D does not charge for comes through unchanged.", given=[equation, "D y = 0"])
d.step(
    "1'x = 1'y",
    "Differences of a constant are zero. It follows that smoothing keeps the sum of any signal, and so its mean.",
    given=[equation, "D 1 = 0"],
)

fourier = ["F: n x n", "F'F = I", "g: n", "Gamma := diag(g) F"]
d.step(
    r"||Gamma x||^2 = \sum_j g_j^2 (F x)_j^2",
    """The second choice works by frequency. The rows of F are orthonormal cosines and sines, and each has a weight
    gⱼ that grows with its frequency. Take Γ = diag(g)F as the operator, which
    numeric.operators.fourier_operator builds.""",
    given=fourier,
)
d.step(
    "(F x)_j = (F y)_j / (1 + lambda g_j^2)",
    "Multiply the equation by F, and it falls apart into one for each frequency. The smoother is a low-pass filter.",
    given=[*fourier, "(I + lambda Gamma'Gamma) x = y"],
)

d.slip(
    "f(x) = ||x - y||^2 + ||lambda D x||^2",
    "To pass this problem to a Tikhonov solver, Γ must be D times the root of λ. With λD the price is λ².",
)
