"""Absolute values, signs, maxima, and the norms made of them."""

from derive.rules.definiteness import signs
from derive.rules.rule import Rule
from derive.rules.symbols import I_n, X, a, at_least, b, e_i, one, u, v
from derive.terms.build import absolute, add, diag, larger, mul, neg, norm, power, row, sign, summation, transpose
from derive.terms.statement import equal, full_column_rank, nonnegative, nonzero, positive

ABS_POSITIVE = Rule("abs", equal(absolute(a), a), "|a| is a where a ≥ 0, and −a where a ≤ 0.", [nonnegative(a)])
ABS_PRODUCT = Rule("abs-product", equal(absolute(mul(a, b)), mul(absolute(a), absolute(b))), "|ab| = |a||b|.")
ABS_SQUARED = Rule("abs-squared", equal(power(absolute(a), 2), power(a, 2)), "|a|² = a².")
ABS_BOUND = Rule("abs-bound", at_least(absolute(a), a), "|a| ≥ ±a.")
PRODUCT_BOUNDS = [
    Rule("abs-bound", at_least(mul(absolute(a), absolute(b)), side), "|a| ≥ ±a.")
    for side in (mul(a, b), neg(mul(a, b)))
]
ABS_SIGN = signs("abs-sign", absolute(a), "An absolute value is not negative.", weak=[], strict=[nonzero(a)])
SIGN_POSITIVE = Rule("sign", equal(sign(a), one), "The sign of a positive number is 1.", needs=[positive(a)])
SIGN_PRODUCT = Rule("sign-product", equal(sign(mul(a, b)), mul(sign(a), sign(b))), "sign(ab) = sign a · sign b.")
SIGN_ABS = Rule("sign-abs", equal(mul(sign(a), a), absolute(a)), "a · sign a = |a|.")
SIGN_BOUNDS = [Rule("sign-bound", at_least(one, side), "|sign a| ≤ 1.") for side in (sign(a), neg(sign(a)))]
LARGER = [
    Rule("max", equal(larger(a, b), first), "The maximum of two numbers is the larger.", [at_least(first, second)])
    for first, second in ((a, b), (b, a))
]

_entry = row(u, e_i)
L1_SUM = Rule("l1-sum", equal(norm(u, "1"), summation(absolute(_entry), e_i)), "‖u‖₁ = Σ |uᵢ|.")
L1_STEP = Rule(
    "l1-step",
    equal(norm(add(u, mul(a, e_i)), "1"), add(norm(u, "1"), neg(absolute(_entry)), absolute(add(_entry, a)))),
    "A step along one coordinate changes one term of ‖u‖₁.",
)
LARGEST_ENTRY = Rule(
    "largest-entry",
    at_least(a, norm(u, "inf")),
    "What bounds every |uᵢ| bounds ‖u‖∞.",
    needs=[at_least(mul(a, I_n), diag(u)), at_least(mul(a, I_n), neg(diag(u)))],
)
HOLDER = Rule("holder", at_least(mul(norm(u, "inf"), norm(v, "1")), mul(transpose(u), v)), "uᵀv ≤ ‖u‖∞‖v‖₁.")
ENTRY_BOUND = Rule("entry-bound", at_least(norm(u, "inf"), absolute(_entry)), "No entry exceeds ‖u‖∞.")

_ARGUMENTS = {"1": u, "inf": u, "spectral": X}
NORM_SIGN = {
    kind: signs("norm-sign", norm(x, kind), "A norm is not negative.", weak=[], strict=[full_column_rank(x)])
    for kind, x in _ARGUMENTS.items()
}
NORM_MULTIPLE = {
    kind: Rule("norm-multiple", equal(norm(mul(a, x), kind), mul(absolute(a), norm(x, kind))), "‖au‖ = |a|‖u‖.")
    for kind, x in _ARGUMENTS.items()
}
TRIANGLE = {
    kind: Rule("triangle", at_least(add(norm(u, kind), norm(v, kind)), norm(add(u, v), kind)), "‖u + v‖ ≤ ‖u‖ + ‖v‖.")
    for kind in ("1", "inf")
}
