"""Determinants."""

from derive.rules.rule import Rule
from derive.rules.symbols import A, B, G, I_m, I_n, X, a, n, vanishes
from derive.terms import Shape
from derive.terms.build import add, block, det, div, mul, neg, number, power, sub, symbol, trace, zero
from derive.terms.statement import equal, nonzero
from derive.terms.statement import full_column_rank as independent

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
NONZERO = Rule("det-nonzero", nonzero(det(A)), "An invertible matrix has a determinant other than 0.", [independent(A)])
INVERTIBLE = Rule(
    "det-invertible", independent(A), "A matrix whose determinant is not 0 is invertible.", [nonzero(det(A))]
)
SINGULAR = Rule(
    "det-singular",
    vanishes(det(A)),
    "A matrix that sends a vector other than 0 to 0 has determinant 0.",
    needs=[vanishes(mul(A, _V)), independent(_V)],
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
