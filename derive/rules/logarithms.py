"""Logarithms, exponentials, powers and roots."""

from itertools import permutations

from derive.rules.definiteness import signs
from derive.rules.rule import Rule
from derive.rules.symbols import A, B, a, at_least, b, n, one
from derive.terms import Size, Term
from derive.terms.build import absolute, add, det, exp, log, mul, neg, power, size, sqrt, sub, trace
from derive.terms.statement import equal, nonnegative, nonzero, positive


def _log(term: Term) -> Term:
    """log |x|, which is what the kernel takes every logarithm for."""
    return log(absolute(term))


LOG_PRODUCT = Rule(
    "log-product",
    equal(_log(mul(a, b)), add(_log(a), _log(b))),
    "The logarithm of a product is the sum of the logarithms.",
    needs=[nonzero(a), nonzero(b)],
)
LOG_SIGN = Rule("log-abs", equal(_log(neg(a)), _log(a)), "log |x| does not see the sign of x.")
LOG_EXP = Rule("log-exp", equal(log(exp(a)), a), "The logarithm undoes the exponential.")
LOG_POWER = Rule("log-power", equal(log(power(a, b)), mul(b, log(a))), "log aᵇ = b log a.", needs=[positive(a)])
LOGS_EQUAL = Rule(
    "log-injective",
    equal(a, b),
    "Positive numbers with equal logarithms are equal.",
    needs=[positive(a), positive(b), equal(log(a), log(b))],
)
LOGS_ORDER = signs(
    "log-increasing",
    sub(a, b),
    "The logarithm is increasing.",
    weak=[positive(a), positive(b), nonnegative(sub(log(a), log(b)))],
    strict=[positive(a), positive(b), positive(sub(log(a), log(b)))],
)
LOG_INCREASING = Rule(
    "log-increasing", at_least(log(a), log(b)), "The logarithm is increasing.", needs=[positive(b), at_least(a, b)]
)
LOG_BOUND = signs(
    "log-bound",
    sub(sub(a, one), log(a)),
    "log t ≤ t − 1, with equality only at t = 1.",
    weak=[positive(a)],
    strict=[positive(a), nonzero(sub(a, one))],
)
LOG_DET_BOUND = Rule(
    "log-det-bound",
    at_least(sub(trace(mul(A, B)), n), add(log(det(A)), log(det(B)))),
    "log det(AB) ≤ tr(AB) − n for definite A and B: log t ≤ t − 1 for each eigenvalue.",
    needs=[positive(A), positive(B)],
)
EXP_POSITIVE = Rule("exp-positive", positive(exp(a)), "An exponential is positive.")
EXP_SUM = Rule("exp-sum", equal(mul(exp(a), exp(b)), exp(add(a, b))), "eᵃeᵇ = eᵃ⁺ᵇ.")
POWER_POSITIVE = Rule(
    "power-positive", positive(power(a, b)), "A power of a positive number is positive.", [positive(a)]
)
NEXT_POWER = [
    Rule("next-power", equal(power(A, size("k")), mul(*factors)), "Aᵏ⁺¹ = AAᵏ = AᵏA.")
    for factors in permutations([A, power(A, size(Size.of("k") - 1))])
]
ROOT_SQUARED = Rule("root", equal(mul(sqrt(A), sqrt(A)), A), "A square root squares to its argument.", [nonnegative(A)])
ROOT_SIGN = signs("root-sign", sqrt(A), "A root is not negative.", weak=[nonnegative(A)], strict=[positive(A)])
ROOT_UNIQUE = Rule(
    "root-unique",
    equal(A, B),
    "Semidefinite square roots are unique.",
    needs=[nonnegative(A), nonnegative(B), equal(mul(A, A), mul(B, B))],
)
