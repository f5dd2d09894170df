"""The matrix norms that the 1-norm and the ∞-norm induce: the largest absolute sum of a column, or of a row."""

from functools import reduce

from derive.arithmetic import elementary, matrices
from derive.arithmetic.matrices import Matrix
from derive.operators.absolute_values import absolute
from derive.operators.inverses import full_column_rank
from derive.operators.norms import max_norm, one_norm, spectral_norm, squared_norm
from derive.operators.powers import power
from derive.operators.record import Operator, always
from derive.operators.symbols import X, Y, Z, a, at_least, n, u
from derive.operators.written import Bars
from derive.terms import ONE, Term
from derive.terms.build import add, mul, size, transpose
from derive.terms.rule import Rule, signs
from derive.terms.statement import equal


def _largest_column(a: Matrix) -> Matrix:
    rows, cols = matrices.shape(a)
    sizes = ([elementary.absolute(matrices.entry(a, i, j)) for i in range(rows)] for j in range(cols))
    return reduce(elementary.larger, map(matrices.total, sizes))


def _of_a_vector(matrix: Term) -> Term | None:
    return (
        one_norm(matrix)
        if matrix.shape.cols == ONE
        else max_norm(transpose(matrix))
        if matrix.shape.rows == ONE
        else None
    )


def _laws() -> list[Rule]:
    return [
        *signs("norm-sign", column_norm(X), "A norm is not negative.", [], [full_column_rank(X)]),
        Rule("norm-multiple", equal(column_norm(mul(a, X)), mul(absolute(a), column_norm(X))), "‖aX‖ = |a|‖X‖."),
    ]


column_norm: Operator = Operator(
    name="largest absolute column sum",
    written=Bars("maxcolsum", bar="‖", below="1"),
    shape="m×n -> 1×1",
    means=_of_a_vector,
    linear_in=(),
    transposes_inside=False,
    exists=always,
    smooth=False,
    differential=None,
    exact=_largest_column,
    code="np.max(abs({0:dense}).sum(0))",
    laws=_laws,
)
row_norm = Operator(
    name="largest absolute row sum",
    written=Bars("maxrowsum", bar="‖", below="∞"),
    shape="m×n -> 1×1",
    means=lambda X: column_norm(transpose(X)),
    linear_in=(),
    transposes_inside=False,
    exists=always,
    smooth=False,
    differential=None,
    exact=lambda a: _largest_column(matrices.transpose(a)),
    code="np.max(abs({0:dense}).sum(1))",
    laws=list,
)

_INDUCED = "A matrix stretches by no more than its induced norm."
STRETCH = {
    of: Rule("induced-norm", at_least(mul(induced(X), of(u)), of(mul(X, u))), _INDUCED)
    for of, induced in ((one_norm, column_norm), (max_norm, row_norm))
}
OF_PRODUCT = Rule("induced-norm", at_least(mul(column_norm(X), column_norm(Z)), column_norm(mul(X, Z))), _INDUCED)
TRIANGLE = Rule(
    "triangle", at_least(add(column_norm(X), column_norm(Y)), column_norm(add(X, Y))), "‖X + Y‖ ≤ ‖X‖ + ‖Y‖."
)

_m, _one, _two = size("m"), power(column_norm(X), 2), power(spectral_norm(X), 2)
COMPARISONS = [
    Rule("norm-comparison", at_least(larger, smaller), f"For an m×n matrix, {says}.")
    for larger, smaller, says in (
        (mul(column_norm(X), row_norm(X)), _two, "‖X‖₂² ≤ ‖X‖₁‖X‖∞"),
        (mul(_m, row_norm(X)), column_norm(X), "‖X‖₁ ≤ m‖X‖∞"),
        *((mul(_m, other), _one, "‖X‖₁ ≤ √m‖X‖₂ ≤ √m‖X‖_F") for other in (_two, squared_norm(X))),
        *((mul(n, _one), other, "‖X‖₂ ≤ ‖X‖_F ≤ √n‖X‖₁") for other in (_two, squared_norm(X))),
    )
]
