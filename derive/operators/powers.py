"""Powers and roots. A matrix takes whole powers, and halves if it is semidefinite."""

from fractions import Fraction
from itertools import permutations

from derive.arithmetic import elementary
from derive.operators.inverses import full_column_rank, inverse
from derive.operators.logarithms import log
from derive.operators.record import Differential, Operator, primitive
from derive.operators.symbols import A, B, G, X, a, at_least, b
from derive.operators.traces import trace
from derive.operators.written import Written
from derive.terms import Size, Statement, Term
from derive.terms.build import mul, size, symbol, zero
from derive.terms.existence import constant_value, is_count
from derive.terms.places import counts_steps
from derive.terms.rule import Rule, keeps_sign, signs
from derive.terms.statement import equal, nonnegative, positive


def sqrt(term: Term) -> Term:
    return power(term, Fraction(1, 2))


def _exists(base: Term, exponent: Term) -> list[Statement]:
    k = constant_value(exponent)
    if is_count(exponent) or counts_steps(exponent) or (k is not None and k.denominator == 1):
        return [full_column_rank(base)] if k and k < 0 else []
    return [nonnegative(base) if k and k > 0 else positive(base)]


def _differential(d: Differential, base: Term, exponent: Term) -> Term | None:
    k = constant_value(exponent)
    if base.is_scalar and is_count(exponent) and exponent.data.is_positive:
        return mul(exponent, power(base, size(exponent.data - 1)), d(base))
    if k is None or k.denominator > 1:
        return mul(power(base, exponent), d(mul(exponent, log(base)), where=positive(base))) if base.is_scalar else None
    if k < 0:
        return d(power(inverse(base), -k))
    if k < 2:
        return d(base) if k else zero(base.shape)
    if base.is_scalar:
        return mul(exponent, power(base, k - 1), d(base))
    return d(mul(power(base, k // 2), power(base, k - k // 2)))


power: Operator = Operator(
    name="power",
    written=Written("", sympy="Pow"),
    shape="n×n, 1×1 -> n×n",
    means=primitive,
    linear_in=(),
    transposes_inside=True,
    exists=_exists,
    smooth=False,
    differential=_differential,
    exact=elementary.power,
    code="np.linalg.matrix_power({0:dense}, {1})",
    laws=lambda: [
        *signs("root-sign", sqrt(A), "A root is not negative.", weak=[nonnegative(A)], strict=[positive(A)]),
        Rule("power-positive", positive(power(a, b)), "A power of a positive number is positive.", [positive(a)]),
        Rule("log-power", equal(log(power(a, b)), mul(b, log(a))), "log aᵇ = b log a.", needs=[positive(a)]),
    ],
)

_kth = power(A, size("k"))
POWER_SIGN = keeps_sign("definite-power", _kth, "A power of a definite matrix is definite.", A)
POWER_INVERTIBLE = Rule(
    "power-invertible", full_column_rank(_kth), "A power of what is invertible is invertible.", [full_column_rank(A)]
)
POWER_EXCHANGE = Rule(
    "power-exchange",
    equal(mul(power(G, size("k")), X), mul(X, _kth)),
    "If GX = XA, then GᵏX = XAᵏ: X passes one factor at a time.",
    needs=[equal(mul(G, X), mul(X, A))],
)
POWER_OF_MULTIPLE = Rule(
    "power-multiple",
    equal(_kth, mul(power(a, size(Size.of("k") - 1)), A)),
    "If A² = cA, then each further factor A multiplies by c.",
    needs=[equal(mul(A, A), mul(a, A))],
)
_V = symbol("V", "n", "m")
POWER_CYCLIC = Rule(
    "power-cyclic",
    equal(trace(power(mul(X, _V), size("k"))), trace(power(mul(_V, X), size("k")))),
    "The trace is cyclic.",
)
NEXT_POWER = [
    Rule("next-power", equal(power(A, size("k")), mul(*factors)), "Aᵏ⁺¹ = AAᵏ = AᵏA.")
    for factors in permutations([A, power(A, size(Size.of("k") - 1))])
]
_j, _k = Size.of("j"), Size.of("k")
SUM_POWER = Rule(
    "sum-power", equal(power(A, size(_j + _k)), mul(power(A, size(_j)), power(A, size(_k)))), "Aʲ⁺ᵏ = AʲAᵏ."
)
PRODUCT_POWER = Rule(
    "product-power", equal(power(A, size(_j * _k)), power(power(A, size(_j)), size(_k))), "Aʲᵏ = (Aʲ)ᵏ."
)
ROOT_SQUARED = Rule("root", equal(mul(sqrt(A), sqrt(A)), A), "A square root squares to its argument.", [nonnegative(A)])
_cube, _THIRD = power(a, 3), Fraction(1, 3)
CUBE_ROOT = [
    Rule("cube-root", equal(left, a), "A cube and a cube root undo each other.", needs=[nonnegative(base)])
    for left, base in ((power(power(a, _THIRD), 3), a), (power(_cube, _THIRD), _cube))
]
ROOT_ORDER = Rule(
    "root-order",
    at_least(sqrt(A), sqrt(B)),
    "The square root keeps the order of semidefinite matrices.",
    needs=[nonnegative(B), at_least(A, B)],
)
ROOT_UNIQUE = Rule(
    "root-unique",
    equal(A, B),
    "Semidefinite square roots are unique.",
    needs=[nonnegative(A), nonnegative(B), equal(mul(A, A), mul(B, B))],
)
