"""Determinants."""

from contextlib import suppress
from fractions import Fraction
from itertools import permutations

from derive.arithmetic import linear, matrices
from derive.arithmetic.limits import NoValue
from derive.arithmetic.matrices import Matrix
from derive.operators.diagonals import diag, diagonal
from derive.operators.inverses import full_column_rank as independent
from derive.operators.inverses import inverse
from derive.operators.logarithms import log
from derive.operators.powers import power
from derive.operators.record import Operator, always, itself_of_a_number
from derive.operators.symbols import A, B, G, I_m, I_n, X, a, at_least, e_i, n, one, u, v, vanishes
from derive.operators.traces import trace
from derive.operators.written import Function
from derive.terms import Shape, Size, Term
from derive.terms.build import (
    add,
    block,
    div,
    identity,
    mul,
    number,
    row,
    size,
    sub,
    summation,
    symbol,
    transpose,
    zero,
)
from derive.terms.rule import Rule, keeps_sign
from derive.terms.statement import equal, nonnegative, nonzero, positive

det: Operator = Operator(
    name="determinant",
    written=Function("det Det", sympy="Determinant"),
    shape="n×n -> 1×1",
    means=itself_of_a_number,
    linear_in=(),
    transposes_inside=True,
    exists=always,
    smooth=True,
    differential=lambda d, A: trace(mul(adj(A), d(A))),
    exact=matrices.determinant,
    code="np.linalg.det({0:dense})",
    laws=lambda: [
        *keeps_sign("definite-determinant", det(A), "A definite matrix has a positive determinant.", A),
        Rule("det-nonzero", nonzero(det(A)), "An invertible matrix has a determinant other than 0.", [independent(A)]),
    ],
)


def _cofactors(a: Matrix) -> Matrix:
    if (order := matrices.shape(a)[0]) == 1:
        return linear.identity(1)
    with suppress(NoValue):
        return matrices.scale(matrices.determinant(a), matrices.inverse(a))

    def cofactor(row: int, col: int) -> Matrix:
        minor = [[matrices.entry(a, i, j) for j in range(order) if j != col] for i in range(order) if i != row]
        return matrices.times((-1) ** (row + col), matrices.determinant(matrices.blocks(minor)))

    return matrices.blocks([[cofactor(j, i) for j in range(order)] for i in range(order)])


def _by_cramer(A: Term) -> Term:
    return mul(det(A), inverse(A))


def _adjugate_laws() -> list[Rule]:
    cramer, less, scaled = "A adj A = adj A · A = det A · I.", size(Size.of("n") - 1), mul(det(A), I_n)
    return [
        Rule("adjugate-inverse", equal(adj(A), _by_cramer(A)), "Cramer's rule.", [independent(A)]),
        *(Rule("adjugate", equal(mul(*factors), scaled), cramer) for factors in permutations([A, adj(A)])),
        Rule("adjugate-product", equal(adj(mul(A, B)), mul(adj(B), adj(A))), "adj(AB) = adj B adj A."),
        Rule("adjugate-multiple", equal(adj(mul(a, A)), mul(power(a, less), adj(A))), "adj(cA) = cⁿ⁻¹ adj A."),
        Rule("adjugate-determinant", equal(det(adj(A)), power(det(A), less)), "det adj A = (det A)ⁿ⁻¹."),
        Rule(
            "adjugate-update",
            equal(det(add(A, mul(u, transpose(v)))), add(det(A), mul(transpose(v), adj(A), u))),
            "The matrix determinant lemma.",
        ),
        *keeps_sign("definite-adjugate", adj(A), "The adjugate of a definite matrix is definite.", A),
    ]


adj: Operator = Operator(
    name="adjugate",
    written=Function("adj Adj", homonyms="[Aa]djoint|adjacency|[Aa]djusted"),
    shape="n×n -> n×n",
    means=lambda A: one if A.is_scalar else None,
    linear_in=(),
    transposes_inside=True,
    exists=always,
    smooth=True,
    differential=lambda d, A: d(_by_cramer(A), where=independent(A)),
    exact=_cofactors,
    code=_by_cramer,
    laws=_adjugate_laws,
)

_V = symbol("V", "n", "m")

PRODUCT = Rule("det-product", equal(det(mul(A, B)), mul(det(A), det(B))), "det(AB) = det A · det B.")
MULTIPLE = Rule("det-multiple", equal(det(mul(a, A)), mul(power(a, n), det(A))), "det(cA) = cⁿ det A.")
SYLVESTER = Rule(
    "det-sylvester", equal(det(add(I_m, mul(X, _V))), det(add(I_n, mul(_V, X)))), "det(I + XV) = det(I + VX)."
)
TRIANGULAR = Rule(
    "det-triangular",
    equal(det(block([[G, X], [zero(Shape.of("n", "m")), A]])), mul(det(G), det(A))),
    "The determinant of a block triangular matrix is the product of those of its diagonal blocks.",
)
INVERTIBLE = Rule(
    "det-invertible", independent(A), "A matrix whose determinant is not 0 is invertible.", [nonzero(det(A))]
)
SINGULAR = Rule(
    "det-singular",
    vanishes(det(A)),
    "A matrix that sends a vector other than 0 to 0 has determinant 0.",
    needs=[vanishes(mul(A, _V)), independent(_V)],
)
LOG_DET_BOUND = Rule(
    "log-det-bound",
    at_least(sub(trace(mul(A, B)), n), add(log(det(A)), log(det(B)))),
    "log det(AB) ≤ tr(AB) − n for definite A and B: log t ≤ t − 1 for each eigenvalue.",
    needs=[positive(A), positive(B)],
)

POWER = Rule("det-power", equal(det(power(A, size("k"))), power(det(A), size("k"))), "det(Aᵏ) = (det A)ᵏ.")
HADAMARD = Rule(
    "hadamard-inequality",
    at_least(det(diag(diagonal(A))), det(A)),
    "Hadamard's inequality: the determinant of a semidefinite matrix is at most the product of its diagonal.",
    needs=[nonnegative(A)],
)
LOG_HADAMARD = Rule(
    "hadamard-inequality",
    at_least(summation(log(row(row(A, e_i), e_i)), e_i), log(det(A))),
    HADAMARD.says,
    needs=[positive(A)],
)
MEANS = Rule(
    "det-means",
    at_least(trace(A), mul(n, power(det(A), div(one, n)))),
    "The arithmetic mean of the eigenvalues is at least their geometric mean.",
    needs=[positive(A)],
)
SUPERADDITIVE = Rule(
    "det-sum",
    at_least(det(add(A, B)), add(det(A), det(B))),
    "Minkowski's inequality gives det(A + B) ≥ det A + det B for semidefinite A and B.",
    needs=[nonnegative(A), nonnegative(B)],
)
LOG_DET_CONCAVE = Rule(
    "log-det-concave",
    at_least(log(det(add(mul(a, A), mul(sub(one, a), B)))), add(mul(a, log(det(A))), mul(sub(one, a), log(det(B))))),
    "log det is concave on definite matrices.",
    needs=[positive(A), positive(B), nonnegative(a), at_least(one, a)],
)


def _coefficients(square: Term) -> list[Term]:
    """Newton's identities give e₀, e₁, …, eₙ, the sums of the products of k eigenvalues, from traces of powers."""
    found = [one]
    for k in range(1, square.shape.rows.constant + 1):
        found.append(
            add(
                *(
                    mul(number(Fraction(-((-1) ** j), k)), found[k - j], trace(power(square, j)))
                    for j in range(1, k + 1)
                )
            )
        )
    return found


def _in_traces(square: Term) -> Rule:
    shape = square.shape
    says = (
        "A 2×2 determinant is ad − bc."
        if shape.rows.constant == 2
        else f"A {shape} determinant is expanded in its entries."
    )
    return Rule(f"det-{shape.rows}x{shape.rows}", equal(det(square), _coefficients(square)[-1]), says)


def _small_adjugate(square: Term) -> Term:
    """eₙ₋₁I − eₙ₋₂A + eₙ₋₃A² − …"""
    lower = reversed(_coefficients(square)[:-1])
    return add(*(mul(number((-1) ** k), e, power(square, k)) for k, e in enumerate(lower)))


def _cayley_hamilton(square: Term) -> Rule:
    scaled = mul(_coefficients(square)[-1], identity(square.shape.rows))
    says = "Cayley–Hamilton: a matrix satisfies its characteristic equation."
    return Rule("cayley-hamilton", equal(mul(square, _small_adjugate(square)), scaled), says)


SMALL = {order: _in_traces(symbol("A", order, order)) for order in (2, 3, 4)}
CAYLEY_HAMILTON = {order: _cayley_hamilton(symbol("A", order, order)) for order in SMALL}
SMALL_ADJUGATE = {
    order: Rule("adjugate-small", equal(adj(x), _small_adjugate(x)), "Write out the cofactors.")
    for order in SMALL
    for x in [symbol("A", order, order)]
}
