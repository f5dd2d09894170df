"""Absolute values, signs and maxima."""

from derive.arithmetic import elementary
from derive.operators.record import Operator, always, primitive
from derive.operators.symbols import a, at_least, b, one
from derive.operators.written import Bars, Function
from derive.terms.build import add, div, mul, neg, number, sub
from derive.terms.rule import Rule, signs
from derive.terms.statement import equal, nonnegative, nonzero, positive

absolute: Operator = Operator(
    name="absolute value",
    written=Bars("abs", bar="|", sympy="Abs"),
    shape="1×1 -> 1×1",
    means=primitive,
    linear_in=(),
    transposes_inside=True,
    exists=always,
    smooth=False,
    differential=lambda d, a: mul(sign(a), d(a, where=nonzero(a))),
    exact=elementary.absolute,
    code="abs({0})",
    laws=lambda: signs("abs-sign", absolute(a), "An absolute value is not negative.", weak=[], strict=[nonzero(a)]),
)
sign: Operator = Operator(
    name="sign",
    written=Function("sign sgn", sympy="sign"),
    shape="1×1 -> 1×1",
    means=primitive,
    linear_in=(),
    transposes_inside=True,
    exists=always,
    smooth=False,
    differential=lambda d, a: mul(number(0), d(a, where=nonzero(a))),
    exact=elementary.signum,
    code="np.sign({0})",
    laws=lambda: [Rule("sign-bound", at_least(one, side), "|sign a| ≤ 1.") for side in (sign(a), neg(sign(a)))],
)
larger: Operator = Operator(
    name="maximum",
    written=Function("max", sympy="Max"),
    shape="1×1, 1×1 -> 1×1",
    means=primitive,
    linear_in=(),
    transposes_inside=True,
    exists=always,
    smooth=False,
    differential=lambda d, a, b: d(div(add(a, b, absolute(sub(a, b))), number(2))),
    exact=elementary.larger,
    code="np.maximum({0}, {1})",
    laws=lambda: [
        Rule("max", equal(larger(a, b), first), "The maximum of two numbers is the larger.", [at_least(first, second)])
        for first, second in ((a, b), (b, a))
    ],
)

ABS_POSITIVE = Rule("abs", equal(absolute(a), a), "|a| is a where a ≥ 0, and −a where a ≤ 0.", [nonnegative(a)])
ABS_PRODUCT = Rule("abs-product", equal(absolute(mul(a, b)), mul(absolute(a), absolute(b))), "|ab| = |a||b|.")
ABS_SQUARED = Rule("abs-squared", equal(mul(absolute(a), absolute(a)), mul(a, a)), "|a|² = a².")
ABS_BOUND = Rule("abs-bound", at_least(absolute(a), a), "|a| ≥ ±a.")
PRODUCT_BOUNDS = [
    Rule("abs-bound", at_least(mul(absolute(a), absolute(b)), side), "|a||b| ≥ ±ab.")
    for side in (mul(a, b), neg(mul(a, b)))
]
SIGN_POSITIVE = Rule("sign", equal(sign(a), one), "The sign of a positive number is 1.", needs=[positive(a)])
SIGN_PRODUCT = Rule("sign-product", equal(sign(mul(a, b)), mul(sign(a), sign(b))), "sign(ab) = sign a · sign b.")
SIGN_ABS = Rule("sign-abs", equal(mul(sign(a), a), absolute(a)), "a · sign a = |a|.")
