"""Determinants."""

from derive.arithmetic import matrices
from derive.operators.inverses import full_column_rank as independent
from derive.operators.inverses import inverse
from derive.operators.logarithms import log
from derive.operators.powers import power
from derive.operators.record import Operator, always, itself_of_a_number
from derive.operators.symbols import A, B, G, I_m, I_n, X, a, at_least, n, vanishes
from derive.operators.traces import trace
from derive.operators.written import Function
from derive.terms import Shape
from derive.terms.build import add, block, div, mul, neg, number, sub, symbol, zero
from derive.terms.rule import Rule, keeps_sign
from derive.terms.statement import equal, nonzero, positive

det: Operator = Operator(
    name="determinant",
    written=Function("det Det", sympy="Determinant"),
    shape="n×n -> 1×1",
    means=itself_of_a_number,
    linear_in=(),
    transposes_inside=True,
    exists=always,
    smooth=True,
    differential=lambda d, A: mul(det(A), trace(mul(inverse(A), d(A, where=independent(A))))),
    exact=matrices.determinant,
    code="np.linalg.det({0:dense})",
    laws=lambda: [
        *keeps_sign("definite-determinant", det(A), "A definite matrix has a positive determinant.", A),
        Rule("det-nonzero", nonzero(det(A)), "An invertible matrix has a determinant other than 0.", [independent(A)]),
    ],
)

_V = symbol("V", "n", "m")
_A2, _A3 = symbol("A", 2, 2), symbol("A", 3, 3)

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

_t1, _t2, _t3 = (trace(power(_A3, k)) for k in (1, 2, 3))
SMALL = {
    2: Rule(
        "det-2x2",
        equal(det(_A2), div(sub(power(trace(_A2), 2), trace(power(_A2, 2))), number(2))),
        "A 2×2 determinant is ad − bc.",
    ),
    3: Rule(
        "det-3x3",
        equal(det(_A3), div(add(power(_t1, 3), neg(mul(number(3), _t1, _t2)), mul(number(2), _t3)), number(6))),
        "A 3×3 determinant is expanded in its entries.",
    ),
}
