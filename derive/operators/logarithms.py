"""Logarithms and exponentials."""

from derive.arithmetic import elementary
from derive.operators.absolute_values import absolute
from derive.operators.record import Operator, always, primitive
from derive.operators.symbols import a, at_least, b, one
from derive.operators.written import Function
from derive.terms import Term
from derive.terms.build import add, div, mul, neg, sub
from derive.terms.rule import Rule, signs
from derive.terms.statement import equal, nonnegative, nonzero, positive

log: Operator = Operator(
    name="logarithm",
    written=Function("log ln", sympy="log"),
    shape="1×1 -> 1×1",
    means=primitive,
    linear_in=(),
    transposes_inside=True,
    exists=lambda a: [positive(a)],
    smooth=True,
    differential=lambda d, a: div(d(a), a),
    exact=elementary.log,
    code="np.log({0})",
    laws=lambda: [Rule("log-exp", equal(log(exp(a)), a), "The logarithm undoes the exponential.")],
)
exp: Operator = Operator(
    name="exponential",
    written=Function("exp", sympy="exp"),
    shape="1×1 -> 1×1",
    means=primitive,
    linear_in=(),
    transposes_inside=True,
    exists=always,
    smooth=True,
    differential=lambda d, a: mul(exp(a), d(a)),
    exact=elementary.exp,
    code="np.exp({0})",
    laws=lambda: [Rule("exp-positive", positive(exp(a)), "An exponential is positive.")],
)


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
LOG_STRICTLY_INCREASING = Rule(
    "log-increasing",
    positive(sub(log(a), log(b))),
    "The logarithm is increasing.",
    needs=[positive(b), positive(sub(a, b))],
)
LOG_BOUND = signs(
    "log-bound",
    sub(sub(a, one), log(a)),
    "log t ≤ t − 1, with equality only at t = 1.",
    weak=[positive(a)],
    strict=[positive(a), nonzero(sub(a, one))],
)
EXP_SUM = Rule("exp-sum", equal(mul(exp(a), exp(b)), exp(add(a, b))), "eᵃeᵇ = eᵃ⁺ᵇ.")
EXP_LOG = Rule("exp-log", equal(exp(log(a)), a), "The exponential undoes the logarithm.", needs=[positive(a)])
