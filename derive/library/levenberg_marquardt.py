"""The Levenberg–Marquardt step: Tikhonov regularisation of the linearised residual."""

from derive import Derivation

d = Derivation(
    "The Levenberg–Marquardt step",
    about="""We want to make a nonlinear residual small. At the current point it has the value r and the Jacobian J,
    so after a step δ it is about r + Jδ. That holds only nearby, so we put a price λ on the length of the step.""",
    given=["J: n x p", "r: n", "lambda >= 0", "delta: p"],
)
fit = d.minimize("||r + J delta||^2 + lambda ||delta||^2", over="delta")

d.step(
    "f(delta) = ||J delta - b||^2 + ||Gamma delta||^2",
    "This is Tikhonov regularisation of Jδ ≈ −r, the equation that would cancel the linearised residual.",
    given=["b := -r", "Gamma := sqrt(lambda) I_p"],
)
fit.gradient("2 J'(r + J delta) + 2 lambda delta", "Only the step δ varies. J and r stay fixed.")
equation = fit.stationary(
    "(J'J + lambda I) delta = -J'r", "Set the gradient to zero. With λ = 0 this is the Gauss–Newton step."
)
fit.optimal("The cross terms cancel, and two squared lengths are left. So every solution is a global minimum.")
fit.closed_form(
    "-(J'J + lambda I)^{-1} J'r", "With any damping the step exists, even if J has lost rank.", given="lambda > 0"
)

d.step(
    "2 r'J delta = -2 ||J delta||^2 - 2 lambda ||delta||^2 < 0",
    "The gradient of the true squared residual is 2Jᵀr. Its slope along δ is negative, so the step leads downhill.",
    given=[equation, "lambda > 0", "delta != 0"],
)
d.step(
    "||r + J h||^2 - ||r + J delta||^2 = ||J(h - delta)||^2 + lambda ||h - delta||^2"
    " + lambda (||delta||^2 - ||h||^2) >= 0",
    "No step h that is as short does better on the linearised residual. So λ in effect sets a region that we trust.",
    given=[equation, "h: p", "||h||^2 <= ||delta||^2"],
)

d.slip(
    "(J'J + lambda I) delta = J'r",
    "The sign is lost. Texts that write +Jᵀr take J to be the Jacobian of the model, and r to be data minus model.",
    given=equation,
)
