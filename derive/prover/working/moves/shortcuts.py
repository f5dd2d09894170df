"""What the kernel derives in several steps, and a student knows as one move. The kernel proves each use."""

from derive.operators import absolute, det, exp, full_column_rank, inverse, log, pinv, power, sign, sqrt
from derive.operators.eigenvalues import largest_eigenvalue, smallest_eigenvalue
from derive.operators.pieces import pieces
from derive.operators.singular_values import condition_number
from derive.operators.symbols import A, B, G, I_m, I_n, X, a, b, one
from derive.terms import Statement, Term
from derive.terms.build import add, block, div, mul, neg, number, sub, symbol, transpose
from derive.terms.rule import Rule
from derive.terms.statement import equal, nonnegative, positive

_V, _c, _d = symbol("V", "n", "m"), symbol("c"), symbol("d")
_Xt, _blocks = transpose(X), block([[G, X], [_V, A]])
_SCHUR = "Eliminate one block, which leaves its Schur complement."


def _law(left: Term, right: Term, says: str, *needs: Statement) -> Rule:
    return Rule("shortcut", equal(left, right), says, needs)


SHORTCUTS = [
    _law(div(exp(a), exp(b)), exp(sub(a, b)), "eᵃ/eᵇ = eᵃ⁻ᵇ."),
    _law(exp(log(a)), a, "The exponential undoes the logarithm."),
    _law(power(sqrt(a), 2), a, "(√a)² = a."),
    _law(absolute(a), neg(a), "|a| = −a.", nonnegative(neg(a))),
    _law(sign(a), number(-1), "The sign of a negative number is −1.", positive(neg(a))),
    _law(pieces(_c, a, b), a, "The first piece.", positive(_c)),
    _law(pieces(_c, a, b), b, "The last piece.", nonnegative(neg(_c))),
    _law(mul(pinv(X), X), I_n, "A⁺A = I for independent columns.", full_column_rank(X)),
    _law(mul(X, pinv(X)), I_m, "AA⁺ = I for independent rows.", full_column_rank(_Xt)),
    _law(pinv(X), mul(inverse(mul(_Xt, X)), _Xt), "A⁺ = (AᵀA)⁻¹Aᵀ for independent columns."),
    _law(mul(_Xt, X, pinv(X)), _Xt, "AA⁺ is symmetric, and AA⁺A = A."),
    _law(mul(pinv(X), X, _Xt), _Xt, "A⁺A is symmetric, and AA⁺A = A."),
    _law(
        condition_number(A),
        div(largest_eigenvalue(A), smallest_eigenvalue(A)),
        "The singular values of a definite matrix are its eigenvalues.",
        positive(A),
    ),
    _law(det(inverse(A)), div(one, det(A)), "det(A⁻¹) = 1/det A."),
    _law(det(add(B, A)), mul(det(A), det(add(I_n, mul(inverse(A), B)))), "det(A + B) = det A · det(I + A⁻¹B)."),
    _law(det(block([[a, b], [_c, _d]])), sub(mul(a, _d), mul(b, _c)), "A 2×2 determinant is ad − bc."),
    _law(det(_blocks), mul(det(G), det(sub(A, mul(_V, inverse(G), X)))), _SCHUR),
    _law(det(_blocks), mul(det(A), det(sub(G, mul(X, inverse(A), _V)))), _SCHUR),
]
