"""The Gaussian density N(x; μ, Σ)."""

from fractions import Fraction

from derive.arithmetic import elementary
from derive.operators.determinants import det
from derive.operators.inverses import inverse
from derive.operators.logarithms import exp, log
from derive.operators.powers import power
from derive.operators.record import Operator
from derive.operators.written import Function
from derive.terms import Term
from derive.terms.build import PI, add, div, mul, neg, number, size, sub, transpose, zero
from derive.terms.statement import positive


def log_density(point: Term, mean: Term, spread: Term) -> Term:
    offset = point if mean == zero(mean.shape) else sub(point, mean)
    constant = mul(size(point.shape.rows), log(mul(number(2), PI)))
    distance = mul(transpose(offset), inverse(spread), offset)
    return mul(number(Fraction(-1, 2)), add(constant, log(det(spread)), distance))


def written_density(point: Term, mean: Term, spread: Term) -> Term:
    """As textbooks have it."""
    offset = point if mean == zero(mean.shape) else sub(point, mean)
    distance = mul(number(Fraction(1, 2)), transpose(offset), inverse(spread), offset)
    circle = power(mul(number(2), PI), neg(div(size(point.shape.rows), number(2))))
    return mul(circle, power(det(spread), Fraction(-1, 2)), exp(neg(distance)))


density = Operator(
    name="Gaussian density",
    written=Function("N Normal MVN", sympy="Density"),
    shape="n×1, n×1, n×n -> 1×1",
    means=lambda *args: exp(log_density(*args)),
    linear_in=(),
    transposes_inside=False,
    exists=lambda point, mean, spread: [positive(spread)],
    smooth=True,
    differential=None,
    exact=elementary.density,
    code=None,
    laws=list,
)
