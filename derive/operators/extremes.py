"""The largest and the smallest entry of a vector, which are maxᵢ and minᵢ."""

from functools import reduce

from derive.arithmetic import elementary, matrices
from derive.arithmetic.matrices import Matrix
from derive.operators.absolute_values import absolute
from derive.operators.diagonals import diag
from derive.operators.norms import max_norm
from derive.operators.record import Operator, always, itself_of_a_number
from derive.operators.symbols import I_n, a, at_least, e_i, u
from derive.operators.written import Function
from derive.terms.build import mul, neg, row, summation
from derive.terms.rule import Rule
from derive.terms.statement import equal


def _largest(vector: Matrix) -> Matrix:
    return reduce(elementary.larger, (matrices.entry(vector, k, 0) for k in range(matrices.shape(vector)[0])))


largest = Operator(
    name="largest entry",
    written=Function("amax"),
    shape="n×1 -> 1×1",
    means=itself_of_a_number,
    linear_in=(),
    transposes_inside=False,
    exists=always,
    smooth=False,
    differential=None,
    exact=_largest,
    code="np.max({0})",
    laws=list,
)
smallest = Operator(
    name="smallest entry",
    written=Function("amin"),
    shape="n×1 -> 1×1",
    means=lambda u: neg(largest(neg(u))),
    linear_in=(),
    transposes_inside=False,
    exists=always,
    smooth=False,
    differential=None,
    exact=lambda vector: matrices.negate(_largest(matrices.negate(vector))),
    code=lambda u: neg(largest(neg(u))),
    laws=list,
)

ABOVE_EACH = Rule("largest-above", at_least(largest(u), row(u, e_i)), "No entry exceeds the largest.")
LEAST_BOUND = Rule(
    "largest-least",
    at_least(a, largest(u)),
    "What bounds every entry bounds the largest.",
    needs=[at_least(mul(a, I_n), diag(u))],
)
MAX_NORM = Rule(
    "max-norm", equal(max_norm(u), largest(summation(mul(absolute(row(u, e_i)), e_i), e_i))), "‖u‖∞ = maxᵢ |uᵢ|."
)
