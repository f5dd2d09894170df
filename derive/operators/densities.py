"""The Gaussian density N(x; μ, Σ), and the divergence of one Gaussian from another."""

from fractions import Fraction

from derive.arithmetic import elementary, matrices
from derive.arithmetic.matrices import Matrix
from derive.operators.determinants import det
from derive.operators.inverses import inverse
from derive.operators.logarithms import exp, log
from derive.operators.powers import power
from derive.operators.record import Operator
from derive.operators.symbols import A, B, u, v
from derive.operators.traces import trace
from derive.operators.written import Function
from derive.terms import Term
from derive.terms.build import PI, add, div, mul, neg, number, size, sub, transpose, zero
from derive.terms.rule import Rule
from derive.terms.statement import nonnegative, positive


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


def _divergence(mean: Term, spread: Term, other_mean: Term, other_spread: Term) -> Term:
    """The mean of log N(x; μ₁, Σ₁) − log N(x; μ₂, Σ₂) under the first."""
    offset, precision = sub(other_mean, mean), inverse(other_spread)
    distance = add(trace(mul(precision, spread)), mul(transpose(offset), precision, offset))
    volume = sub(log(det(other_spread)), log(det(spread)))
    return mul(number(Fraction(1, 2)), add(distance, neg(size(mean.shape.rows)), volume))


def _exact_divergence(mean: Matrix, spread: Matrix, other_mean: Matrix, other_spread: Matrix) -> Matrix:
    """The logarithm of the ratio is a quadratic. Its mean is its value at the mean, plus half of tr(Hessian · Σ₁)."""
    ratio = (elementary.log(elementary.density(mean, *each)) for each in ((mean, spread), (other_mean, other_spread)))
    hessian = matrices.subtract(matrices.inverse(other_spread), matrices.inverse(spread))
    return matrices.add(matrices.subtract(*ratio), matrices.times(elementary.HALF, matrices.inner(hessian, spread)))


def _laws() -> list[Rule]:
    gibbs = nonnegative(divergence(u, A, v, B))
    return [Rule("gibbs", gibbs, "A divergence is never negative.", [positive(A), positive(B)])]


divergence: Operator = Operator(
    name="Kullback–Leibler divergence",
    written=Function("KullbackLeibler"),
    shape="n×1, n×n, n×1, n×n -> 1×1",
    means=_divergence,
    linear_in=(),
    transposes_inside=False,
    exists=lambda mean, spread, other_mean, other_spread: [positive(spread), positive(other_spread)],
    smooth=True,
    differential=None,
    exact=_exact_divergence,
    code=_divergence,
    laws=_laws,
)
