"""Singular values, from the largest, the condition number and the nuclear norm.

An m×n matrix has as many singular values as its smaller size. The list is that of a matrix with m ≥ n.
"""

from derive.arithmetic import spectra
from derive.operators.absolute_values import absolute, larger
from derive.operators.eigenvalues import eigenvalue, eigenvalues, largest_eigenvalue, smallest_eigenvalue
from derive.operators.extremes import largest
from derive.operators.inverses import full_column_rank as independent
from derive.operators.inverses import pinv, rank
from derive.operators.kronecker_products import kron
from derive.operators.norms import norm, spectral_norm, squared_norm
from derive.operators.powers import power, sqrt
from derive.operators.record import Operator, always
from derive.operators.symbols import A, I_n, X, Y, a, at_least, e_i, n, one, u
from derive.operators.traces import trace
from derive.operators.written import Bars, Labelled
from derive.terms import ONE, Statement, Term
from derive.terms.binding import fresh
from derive.terms.build import add, div, mul, neg, row, size, summation, symbol, transpose, unit
from derive.terms.rule import Rule, signs
from derive.terms.statement import equal, nonnegative, positive, symmetric


def gram(matrix: Term) -> Term:
    return mul(transpose(matrix), matrix)


def _is_tall(matrix: Term) -> list[Statement]:
    rows, cols = matrix.shape
    return [] if (rows - cols + 1).is_positive else [at_least(size(rows), size(cols))]


def _roots(matrix: Term) -> Term:
    i = fresh(unit("i", matrix.shape.cols), [matrix])
    return norm(matrix) if i.is_scalar else summation(mul(sqrt(row(eigenvalues(gram(matrix)), i)), i), i)


def _of_a_vector(matrix: Term) -> Term | None:
    return norm(matrix) if ONE in matrix.shape else None


def _smallest_laws() -> list[Rule]:
    smallest, says = smallest_singular_value(X), "A singular value is positive if the columns are independent."
    return [
        *signs("singular-value-sign", smallest, says, [], [independent(X)]),
        Rule("singular-value-sign", positive(smallest), says, [independent(transpose(X))]),
        Rule("singular-value-order", at_least(spectral_norm(X), smallest), "σ_min ≤ σ_max."),
    ]


_SVD = "np.linalg.svdvals({0:dense})"
singular_values = Operator(
    name="list of singular values",
    written=Labelled("svdvals", name="sigma"),
    shape="m×n -> n×1",
    means=_roots,
    linear_in=(),
    transposes_inside=False,
    exists=_is_tall,
    smooth=False,
    differential=None,
    exact=spectra.singular_values,
    code=_SVD,
    laws=list,
)
largest_singular_value = Operator(
    name="largest singular value",
    written=Labelled("svdmax", name="sigma_max"),
    shape="m×n -> 1×1",
    means=spectral_norm,
    linear_in=(),
    transposes_inside=True,
    exists=always,
    smooth=False,
    differential=None,
    exact=spectra.largest_singular_value,
    code=spectral_norm,
    laws=list,
)
smallest_singular_value: Operator = Operator(
    name="smallest singular value",
    written=Labelled("svdmin", name="sigma_min"),
    shape="m×n -> 1×1",
    means=_of_a_vector,
    linear_in=(),
    transposes_inside=True,
    exists=always,
    smooth=False,
    differential=None,
    exact=spectra.smallest_singular_value,
    code=_SVD + "[-1]",
    laws=_smallest_laws,
)


def _ratio(matrix: Term) -> Term:
    return div(spectral_norm(matrix), smallest_singular_value(matrix))


condition_number = Operator(
    name="condition number",
    written=Labelled("cond", name="kappa"),
    shape="m×n -> 1×1",
    means=_ratio,
    linear_in=(),
    transposes_inside=True,
    exists=lambda X: [independent(X) if X.shape.is_square else positive(smallest_singular_value(X))],
    smooth=False,
    differential=None,
    exact=spectra.condition_number,
    code=_ratio,
    laws=list,
)
nuclear_norm: Operator = Operator(
    name="nuclear norm",
    written=Bars("nuclear", bar="‖", below="*"),
    shape="m×n -> 1×1",
    means=lambda X: _of_a_vector(X) or trace(sqrt(gram(X))),
    linear_in=(),
    transposes_inside=True,
    exists=always,
    smooth=False,
    differential=None,
    exact=spectra.nuclear_norm,
    code=_SVD + ".sum()",
    laws=list,
)

_x, _U = symbol("x", "m"), symbol("U", "p", "q")
_OF_GRAM = "The squares of the singular values of X are the eigenvalues of XᵀX."
_OF_DEFINITE = "The singular values of a semidefinite matrix are its eigenvalues."
_OF_SYMMETRIC = "The spectral norm of a symmetric matrix is the largest size of an eigenvalue."
_OF_INVERSE = "The singular values of an inverse are the reciprocals, in reverse order."

LARGEST_OF_GRAM = Rule("singular-values", equal(largest_eigenvalue(gram(X)), power(spectral_norm(X), 2)), _OF_GRAM)
SMALLEST_OF_GRAM = Rule(
    "singular-values",
    equal(smallest_eigenvalue(gram(X)), power(smallest_singular_value(X), 2)),
    _OF_GRAM,
    needs=[at_least(size("m"), n)],
)
OF_SEMIDEFINITE = {
    of: Rule("singular-semidefinite", equal(of(A), end(A)), _OF_DEFINITE, [nonnegative(A)])
    for of, end in ((spectral_norm, largest_eigenvalue), (smallest_singular_value, smallest_eigenvalue))
}
_top, _bottom = largest_eigenvalue(A), smallest_eigenvalue(A)
OF_SYMMETRIC = [
    Rule("singular-symmetric", equal(spectral_norm(A), larger(*ends)), _OF_SYMMETRIC, [symmetric(A)])
    for pair in ((_top, neg(_bottom)), (absolute(_top), absolute(_bottom)))
    for ends in (pair, pair[::-1])
]
LARGEST_SIZE = Rule(
    "singular-symmetric",
    equal(largest(summation(mul(absolute(eigenvalue(A)), e_i), e_i)), spectral_norm(A)),
    _OF_SYMMETRIC,
    needs=[symmetric(A)],
)
WITHIN = signs(
    "singular-symmetric",
    add(a, neg(spectral_norm(A))),
    _OF_SYMMETRIC,
    weak=[symmetric(A), at_least(a, largest_eigenvalue(A)), at_least(smallest_eigenvalue(A), neg(a))],
    strict=[symmetric(A), positive(add(a, neg(largest_eigenvalue(A)))), positive(add(a, smallest_eigenvalue(A)))],
)
OF_INVERSE = {
    of: Rule("singular-inverse", equal(of(pinv(X)), div(one, opposite(X))), _OF_INVERSE, [independent(X)])
    for of, opposite in ((spectral_norm, smallest_singular_value), (smallest_singular_value, spectral_norm))
}
SMALLEST_MULTIPLE = Rule(
    "singular-multiple",
    equal(smallest_singular_value(mul(a, X)), mul(absolute(a), smallest_singular_value(X))),
    "A factor c scales each singular value by |c|.",
)
OF_OUTER_PRODUCT = Rule(
    "singular-outer", equal(spectral_norm(mul(_x, transpose(u))), mul(norm(_x), norm(u))), "‖xuᵀ‖₂ = ‖x‖‖u‖."
)
OF_KRONECKER = Rule(
    "singular-kronecker",
    equal(spectral_norm(kron(X, _U)), mul(spectral_norm(X), spectral_norm(_U))),
    "The singular values of a Kronecker product are the products of those of its factors.",
)
PERTURBED = Rule(
    "weyl",
    at_least(add(smallest_singular_value(add(X, Y)), spectral_norm(Y)), smallest_singular_value(X)),
    "Weyl's inequality: adding Y moves no singular value by more than ‖Y‖₂.",
)
RANK_BOUND = Rule(
    "singular-rank",
    at_least(mul(rank(X), power(spectral_norm(X), 2)), squared_norm(X)),
    "The rank counts the singular values other than 0, and none exceeds ‖X‖₂.",
)
NUCLEAR_TRIANGLE = Rule(
    "triangle", at_least(add(nuclear_norm(X), nuclear_norm(Y)), nuclear_norm(add(X, Y))), "‖X + Y‖ ≤ ‖X‖ + ‖Y‖."
)
NUCLEAR_DUAL = [
    Rule(
        "holder", at_least(mul(spectral_norm(X), nuclear_norm(Y)), side), "Hölder's inequality: |tr(XᵀY)| ≤ ‖X‖₂‖Y‖_*."
    )
    for side in (trace(mul(transpose(X), Y)), neg(trace(mul(transpose(X), Y))))
]
_nuclear = power(nuclear_norm(X), 2)
NUCLEAR_BOUNDS = [
    Rule("norm-comparison", at_least(*sides), "‖X‖₂ ≤ ‖X‖_F ≤ ‖X‖_* ≤ √(rank X)‖X‖_F.")
    for sides in (
        (_nuclear, squared_norm(X)),
        (nuclear_norm(X), spectral_norm(X)),
        (mul(rank(X), squared_norm(X)), _nuclear),
    )
]
QUADRATIC_FORM = [
    Rule("singular-symmetric", at_least(mul(spectral_norm(A), I_n), side), _OF_SYMMETRIC, [symmetric(A)])
    for side in (A, neg(A))
]
CONTRACTION = Rule(
    "spectral-norm",
    at_least(mul(power(power(a, size("k")), 2), I_n), gram(power(A, size("k")))),
    "If ‖A‖₂ ≤ c, then ‖Aᵏv‖ ≤ cᵏ‖v‖.",
    needs=[at_least(a, spectral_norm(A))],
)
