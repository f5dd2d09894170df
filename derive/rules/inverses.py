"""Inverses, pseudoinverses and independent columns."""

from derive.rules.rule import Rule
from derive.rules.symbols import A, G, I_n, X, Z, a, vanishes
from derive.terms.build import inverse, mul, pinv, trace, transpose
from derive.terms.statement import equal, nonnegative, positive, symmetric
from derive.terms.statement import full_column_rank as independent

LEFT_INVERSE = Rule(
    "inverse", equal(mul(pinv(X), X), I_n), "An inverse cancels what it inverts.", needs=[independent(X)]
)
RIGHT_INVERSE = Rule(
    "inverse", equal(mul(A, inverse(A)), I_n), "An inverse cancels what it inverts.", needs=[independent(A)]
)
PENROSE = [
    Rule("pseudoinverse", condition, "A pseudoinverse meets the four Penrose conditions.")
    for condition in (
        equal(mul(X, pinv(X), X), X),
        equal(mul(pinv(X), X, pinv(X)), pinv(X)),
        symmetric(mul(X, pinv(X))),
        symmetric(mul(pinv(X), X)),
    )
]
GRAM_ZERO = Rule(
    "gram-zero",
    vanishes(mul(G, X)),
    "Only zero has norm zero: XᵀX = 0 gives X = 0, and XᵀGX = 0 gives GX = 0 for semidefinite G.",
    needs=[vanishes(trace(mul(transpose(X), G, X))), nonnegative(G)],
)
RIGHT_FACTOR = Rule(
    "right-factor",
    independent(Z),
    "If a product has independent columns, so has its right factor.",
    needs=[independent(mul(X, Z))],
)
SCALAR_FACTOR = Rule(
    "scalar-factor", independent(a), "A factor of what is not zero is not zero.", needs=[independent(mul(a, X))]
)
PRODUCT = Rule(
    "independent-product",
    independent(mul(X, Z)),
    "A product of matrices with independent columns has independent columns.",
    needs=[independent(X), independent(Z)],
)
MULTIPLE = Rule(
    "nonzero-multiple",
    independent(mul(a, X)),
    "A factor that is not zero keeps columns independent.",
    needs=[independent(a), independent(X)],
)
SQUARE = Rule(
    "square",
    independent(transpose(A)),
    "A square matrix with independent columns has independent rows: a one-sided inverse is an inverse.",
    needs=[independent(A)],
)
DEFINITE = Rule("definite-invertible", independent(A), "What is positive definite is invertible.", needs=[positive(A)])
