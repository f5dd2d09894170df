"""A function in two pieces: a where c > 0, and b elsewhere. More pieces are nested in b."""

from derive.arithmetic import elementary
from derive.arithmetic.matrices import Matrix
from derive.operators.absolute_values import sign
from derive.operators.record import Operator, always
from derive.operators.written import Written
from derive.terms import Term
from derive.terms.build import add, div, mul, number, sub


def _with_signs(c: Term, a: Term, b: Term) -> Term:
    step = div(add(sign(c), mul(sign(c), sign(c))), number(2))
    return add(b, mul(step, sub(a, b)))


def _chosen(c: Matrix, a: Matrix, b: Matrix) -> Matrix:
    return a if elementary.signum(c)[0, 0] > 0 else b


pieces = Operator(
    name="function in pieces",
    written=Written("pieces"),
    shape="1×1, 1×1, 1×1 -> 1×1",
    means=_with_signs,
    linear_in=(),
    transposes_inside=True,
    exists=always,
    smooth=False,
    differential=None,
    exact=_chosen,
    code="np.where({0} > 0, {1}, {2})",
    laws=list,
)
