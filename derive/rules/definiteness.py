"""Signs of scalars and of symmetric matrices. A scalar is the case n = 1."""

from derive.operators import det, inverse, norm, pinv, power, spectral_norm, squared_norm, trace
from derive.operators import full_column_rank as independent
from derive.operators.symbols import A, B, G, I_n, X, Y, a, at_least, b, n, one, u, v
from derive.terms.build import PI, add, block, mul, sub, transpose
from derive.terms.rule import Rule, keeps_sign, signs
from derive.terms.statement import equal, nonnegative, positive, symmetric

SUM = signs(
    "definite-sum",
    add(A, B),
    "A sum of semidefinite terms is semidefinite, and definite if one of them is.",
    weak=[nonnegative(A), nonnegative(B)],
    strict=[positive(A), nonnegative(B)],
)
GRAM = signs(
    "gram",
    mul(transpose(X), G, X),
    "XᵀGX is semidefinite if G is, and definite if G is and X has independent columns.",
    weak=[nonnegative(G)],
    strict=[positive(G), independent(X)],
)
TRACED_GRAM = Rule(
    "gram",
    positive(trace(mul(transpose(X), G, X))),
    "tr(XᵀGX) is positive if G is definite and X is not zero.",
    needs=[positive(G), positive(squared_norm(X))],
)
MULTIPLE = keeps_sign("positive-multiple", mul(a, A), "A positive multiple keeps its sign.", a, A)
TRACE = keeps_sign("definite-trace", trace(mul(A, B)), "tr(AB) is not negative for semidefinite A and B.", A, B)
WEAKEN = Rule("weaken", nonnegative(A), "What is definite is semidefinite.", needs=[positive(A)])
STRENGTHEN = Rule(
    "strengthen", positive(A), "What is semidefinite and invertible is definite.", [nonnegative(A), independent(A)]
)
SYMMETRIC = Rule(
    "semidefinite-symmetric",
    symmetric(A),
    "Semidefinite includes symmetric.",
    needs=[nonnegative(A)],
)
SQUEEZE = Rule("squeeze", equal(A, B), "Both orders together give equality.", [at_least(A, B), at_least(B, A)])
SIZE = Rule("size", at_least(n, one), "A size is at least 1.")
PI_POSITIVE = Rule("pi", positive(PI), "π is positive.")

_gram = mul(transpose(X), G, X)
SCHUR = signs(
    "schur-complement",
    sub(G, mul(G, X, pinv(A), transpose(X), G)),
    "A Schur complement has the sign of its matrix.",
    weak=[nonnegative(G), at_least(A, _gram)],
    strict=[positive(G), positive(sub(A, _gram))],
)
BLOCKS = [
    signs(
        "schur-complement",
        block([[G, X], [transpose(X), A]]),
        "A block matrix has the sign of the Schur complement of a definite block.",
        weak=[positive(pivot), nonnegative(complement)],
        strict=[positive(pivot), positive(complement)],
    )
    for pivot, complement in (
        (G, sub(A, mul(transpose(X), inverse(G), X))),
        (A, sub(G, mul(X, inverse(A), transpose(X)))),
    )
]
COMMUTING = signs(
    "commuting-product",
    mul(A, B),
    "A product of commuting semidefinite matrices is semidefinite.",
    weak=[equal(mul(A, B), mul(B, A)), nonnegative(A), nonnegative(B)],
    strict=[equal(mul(A, B), mul(B, A)), positive(A), positive(B)],
)
INVERSE_ORDER = Rule(
    "inverse-order",
    at_least(inverse(B), inverse(A)),
    "Inverting reverses the order of definite matrices.",
    needs=[positive(B), at_least(A, B)],
)
INVERSE_SQUARES_ORDER = Rule(
    "inverse-order",
    at_least(power(inverse(B), 2), power(inverse(A), 2)),
    "Definite matrices that commute have the same eigenvectors, so A ⪰ B gives B⁻² ⪰ A⁻².",
    needs=[equal(mul(A, B), mul(B, A)), positive(B), at_least(A, B)],
)
DETERMINANT_ORDER = Rule(
    "determinant-order",
    at_least(det(A), det(B)),
    "The determinant keeps the order of semidefinite matrices.",
    needs=[nonnegative(B), at_least(A, B)],
)
TRACE_BOUND = Rule(
    "trace-bound",
    at_least(mul(trace(A), I_n), A),
    "No eigenvalue of a semidefinite matrix exceeds its trace.",
    needs=[nonnegative(A)],
)
SPECTRAL_BOUND = Rule(
    "spectral-norm",
    at_least(mul(power(spectral_norm(X), 2), I_n), mul(transpose(X), X)),
    "‖Xv‖ ≤ ‖X‖₂‖v‖.",
)
CAUCHY_SCHWARZ = Rule(
    "cauchy-schwarz",
    at_least(mul(squared_norm(X), squared_norm(Y)), power(trace(mul(transpose(X), Y)), 2)),
    "The Cauchy–Schwarz inequality.",
)
WEIGHTED_CAUCHY_SCHWARZ = Rule(
    "cauchy-schwarz",
    at_least(mul(transpose(u), A, u, transpose(v), A, v), power(mul(transpose(u), A, v), 2)),
    "The Cauchy–Schwarz inequality.",
    needs=[nonnegative(A)],
)
SQUARES = signs(
    "squares-order",
    sub(a, b),
    "Of two numbers, the one that is not negative and has the larger square is the larger.",
    weak=[nonnegative(a), nonnegative(sub(power(a, 2), power(b, 2)))],
    strict=[nonnegative(a), positive(sub(power(a, 2), power(b, 2)))],
)
SQUARE_INCREASING = Rule(
    "squares-order",
    at_least(power(a, 2), power(b, 2)),
    "Squaring keeps the order of numbers that are not negative.",
    needs=[nonnegative(b), at_least(a, b)],
)
INNER_PRODUCT_BOUND = Rule(
    "cauchy-schwarz", at_least(mul(norm(X), norm(Y)), trace(mul(transpose(X), Y))), "The Cauchy–Schwarz inequality."
)
