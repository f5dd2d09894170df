"""Functions built from exponentials. Each is a definition, whose code the generator keeps from overflowing."""

from collections.abc import Callable
from functools import reduce

from derive.arithmetic import elementary
from derive.arithmetic import matrices as ar
from derive.arithmetic.matrices import Matrix
from derive.operators.logarithms import exp, log
from derive.operators.record import Operator, always
from derive.operators.symbols import one
from derive.operators.written import Function
from derive.terms import Term
from derive.terms.build import add, div, mul, neg, number, sub, summation
from derive.terms.entrywise import each, entry_at, spare_indices

Formula = Callable[[Term], Term]


def _defined(
    name: str, words: str, shape: str, means: Formula, exact: Callable[[Matrix], Matrix], code: Formula | None = None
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
        code=code or means,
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
    indices = spare_indices(z.shape, [z])
    return reduce(summation, indices, exp(entry_at(z, indices)))


_NUMBER = "1×1 -> 1×1"
sigmoid = _defined(
    "logistic function",
    "sigmoid expit",
    _NUMBER,
    lambda t: div(one, add(one, exp(neg(t)))),
    lambda t: ar.inverse(_plus_one(ar.negate(t))),
)
softplus = _defined(
    "softplus",
    "softplus",
    _NUMBER,
    lambda t: log(add(one, exp(t))),
    lambda t: elementary.log(_plus_one(t)),
)
sinh = _defined(
    "hyperbolic sine",
    "sinh",
    _NUMBER,
    lambda t: div(sub(exp(t), exp(neg(t))), number(2)),
    lambda t: _half(t, ar.subtract),
)
cosh = _defined(
    "hyperbolic cosine",
    "cosh",
    _NUMBER,
    lambda t: div(add(exp(t), exp(neg(t))), number(2)),
    lambda t: _half(t, ar.add),
)
tanh = _defined(
    "hyperbolic tangent",
    "tanh",
    _NUMBER,
    lambda t: sub(one, div(number(2), add(one, exp(mul(number(2), t))))),
    lambda t: ar.multiply(_half(t, ar.subtract), ar.inverse(_half(t, ar.add))),
    lambda t: div(sub(exp(t), exp(neg(t))), add(exp(t), exp(neg(t)))),  # keeps its digits near 0
)
softmax = _defined(
    "softmax",
    "softmax Softmax",
    "n×1 -> n×1",
    lambda z: div(each(exp, z), _sum_of_exponentials(z)),
    lambda z: ar.scale(ar.inverse(_total(_exponentials(z))), _exponentials(z)),
)
logsumexp = _defined(
    "log-sum-exp",
    "logsumexp LogSumExp lse LSE",
    "n×1 -> 1×1",
    lambda z: log(_sum_of_exponentials(z)),
    lambda z: elementary.log(_total(_exponentials(z))),
)
ACTIVATIONS = (sigmoid, softplus, sinh, cosh, tanh, softmax, logsumexp)
