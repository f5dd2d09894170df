"""Functions built from exponentials. Each is a definition, with code that cannot overflow."""

from collections.abc import Callable

from derive.arithmetic import elementary
from derive.arithmetic import matrices as ar
from derive.arithmetic.matrices import Matrix
from derive.operators.logarithms import exp, log
from derive.operators.record import Operator, always
from derive.operators.symbols import one
from derive.operators.written import Function
from derive.terms import Term
from derive.terms.build import add, div, mul, neg, number, ones, sub, transpose
from derive.terms.entrywise import each


def _defined(
    name: str, words: str, shape: str, means: Callable[[Term], Term], exact: Callable[[Matrix], Matrix], code: str
) -> Operator:
    return Operator(
        name=name,
        written=Function(words),
        shape=shape,
        means=means,
        linear_in=(),
        transposes_inside=shape.startswith("1"),
        exists=always,
        smooth=True,
        differential=None,
        exact=exact,
        code=code,
        laws=list,
    )


def _exponentials(z: Matrix) -> Matrix:
    return ar.blocks([[elementary.exp(ar.entry(z, k, 0))] for k in range(ar.shape(z)[0])])


def _total(z: Matrix) -> Matrix:
    return ar.total(ar.entry(z, k, 0) for k in range(ar.shape(z)[0]))


def _plus_one(t: Matrix) -> Matrix:
    return ar.add(ar.scalar(1), elementary.exp(t))


def _half(t: Matrix, combine: Callable[[Matrix, Matrix], Matrix]) -> Matrix:
    return ar.times(elementary.HALF, combine(elementary.exp(t), elementary.exp(ar.negate(t))))


def _sum_of_exponentials(z: Term) -> Term:
    return exp(z) if z.is_scalar else mul(transpose(ones(z.shape.rows)), each(exp, z))


_NUMBER = "1×1 -> 1×1"
sigmoid = _defined(
    "logistic function",
    "sigmoid expit",
    _NUMBER,
    lambda t: div(one, add(one, exp(neg(t)))),
    lambda t: ar.inverse(_plus_one(ar.negate(t))),
    "np.exp(-np.logaddexp(0, -({0})))",
)
softplus = _defined(
    "softplus",
    "softplus",
    _NUMBER,
    lambda t: log(add(one, exp(t))),
    lambda t: elementary.log(_plus_one(t)),
    "np.logaddexp(0, {0})",
)
sinh = _defined(
    "hyperbolic sine",
    "sinh",
    _NUMBER,
    lambda t: div(sub(exp(t), exp(neg(t))), number(2)),
    lambda t: _half(t, ar.subtract),
    "np.sinh({0})",
)
cosh = _defined(
    "hyperbolic cosine",
    "cosh",
    _NUMBER,
    lambda t: div(add(exp(t), exp(neg(t))), number(2)),
    lambda t: _half(t, ar.add),
    "np.cosh({0})",
)
tanh = _defined(
    "hyperbolic tangent",
    "tanh",
    _NUMBER,
    lambda t: sub(one, div(number(2), add(one, exp(mul(number(2), t))))),
    lambda t: ar.multiply(_half(t, ar.subtract), ar.inverse(_half(t, ar.add))),
    "np.tanh({0})",
)
softmax = _defined(
    "softmax",
    "softmax Softmax",
    "n×1 -> n×1",
    lambda z: div(each(exp, z), _sum_of_exponentials(z)),
    lambda z: ar.scale(ar.inverse(_total(_exponentials(z))), _exponentials(z)),
    "np.exp({0} - np.max({0})) / np.sum(np.exp({0} - np.max({0})))",
)
logsumexp = _defined(
    "log-sum-exp",
    "logsumexp LogSumExp lse LSE",
    "n×1 -> 1×1",
    lambda z: log(_sum_of_exponentials(z)),
    lambda z: elementary.log(_total(_exponentials(z))),
    "np.logaddexp.reduce(np.atleast_1d({0}))",
)
