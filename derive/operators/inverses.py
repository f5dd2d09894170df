"""Inverses, pseudoinverses and independent columns."""

from derive.arithmetic import elementary, matrices
from derive.operators.record import Operator, always, primitive
from derive.operators.symbols import A, G, I_n, X, Z, a, one, vanishes
from derive.operators.traces import trace
from derive.operators.written import Function, Script
from derive.terms import Statement, Term
from derive.terms.build import div, mul, neg, size, transpose
from derive.terms.rule import Rule, keeps_sign
from derive.terms.statement import equal, nonnegative, nonzero, positive, symmetric


def full_column_rank(term: Term) -> Statement:
    """For a square matrix this says that it is invertible, and for a scalar that it is not zero."""
    return nonzero(term) if term.is_scalar else equal(rank(term), size(term.shape.cols))


inverse: Operator = Operator(
    name="inverse",
    written=Script("inv inverse", script="-1", sympy="Inverse"),
    shape="n×n -> n×n",
    means=lambda A: div(one, A) if A.is_scalar else pinv(A),
    linear_in=(),
    transposes_inside=True,
    exists=lambda A: [full_column_rank(A)],
    smooth=True,
    differential=lambda d, A: neg(mul(inverse(A), d(A), inverse(A))),
    exact=matrices.inverse,
    code="np.linalg.inv({0})",
    laws=list,
)
pinv: Operator = Operator(
    name="pseudoinverse",
    written=Script("pinv", script="+", sympy="Pinv"),
    shape="m×n -> n×m",
    means=primitive,
    linear_in=(),
    transposes_inside=True,
    exists=always,
    smooth=False,
    differential=None,
    exact=elementary.pinv,
    code="np.linalg.pinv({0:dense})",
    laws=lambda: keeps_sign("definite-inverse", pinv(A), "The inverse of what is positive definite is so too.", A),
)
rank = Operator(
    name="rank",
    written=Function("rank Rank rk", sympy="Rank"),
    shape="m×n -> 1×1",
    means=lambda X: trace(mul(pinv(X), X)),
    linear_in=(),
    transposes_inside=True,
    exists=always,
    smooth=False,
    differential=None,
    exact=elementary.rank,
    code="np.linalg.matrix_rank({0:dense})",
    laws=list,
)

independent = full_column_rank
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
