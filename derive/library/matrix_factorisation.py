"""Matrix factorisation: the L2-regularised update of either factor."""

from derive import Derivation

d = Derivation(
    "A step of matrix factorisation",
    about="""We approximate a table Y, such as ratings by user and by film, by a product UVᵀ with k columns in each
    factor. The objective is not convex in both factors at once. But with one held fixed it is ridge regression
    in the other, so alternating least squares updates them in turn. Every entry of Y is taken to be known.""",
    given=["Y: m x n", "U: m x k", "V: n x k", "lambda >= 0"],
)
loss = "||Y - U V'||_F^2 + lambda ||U||_F^2 + lambda ||V||_F^2"
left = d.minimize(loss, over="U")
right = d.minimize(loss, over="V", name="g", function="solve_right")

left.gradient("2 (U V' - Y) V + 2 lambda U", "Hold V fixed, so that its penalty is a constant.")
equation = left.stationary("U (V'V + lambda I) = Y V", "Set the gradient to zero. U is multiplied from the right.")
left.optimal("The cross terms cancel, and two squared norms are left. So the update never raises the objective.")
left.closed_form(
    "Y V (V'V + lambda I)^{-1}", "The matrix to invert is only k×k, however large Y is.", given="lambda > 0"
)
d.step(
    "U'e_i = (V'V + lambda I)^{-1} V'(Y'e_i)",
    "The unit vector eᵢ picks out row i. So each row of U is the ridge fit of that row of Y, with V as the features.",
    given=[equation, "lambda > 0"],
)

right.gradient("2 (V U' - Y') U + 2 lambda V", "Now hold U fixed. Transposing Y ≈ UVᵀ swaps the roles of the factors.")
right.stationary("V (U'U + lambda I) = Y'U", "Set the gradient to zero, and collect V.")
right.optimal("This update never raises the objective either, though the pair may not reach its global minimum.")
right.closed_form("Y'U (U'U + lambda I)^{-1}", "It is the first update, applied to Yᵀ.", given="lambda > 0")

d.slip(
    "U (V'V + lambda 1_k 1_k') = Y V",
    "λ belongs on the diagonal alone. In NumPy, V.T @ V + lam makes this slip: it adds λ to every entry.",
    given=[equation, "lambda > 0"],
)
