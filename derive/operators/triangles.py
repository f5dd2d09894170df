"""Triangular parts. The upper part T of a matrix of ones also orders the indices: Tᵢⱼ is 1 if i ≤ j, and else 0."""

from derive.arithmetic import matrices
from derive.arithmetic.matrices import Matrix
from derive.operators.determinants import det
from derive.operators.diagonals import diag, diagonal, hadamard
from derive.operators.inverses import full_column_rank, inverse
from derive.operators.logarithms import log
from derive.operators.record import Operator, always, itself_of_a_number
from derive.operators.symbols import A, B, I_n, e_i, u
from derive.operators.written import Function
from derive.terms import Size, Statement, Term
from derive.terms.build import add, mul, ones, row, summation, transpose
from derive.terms.rule import Rule
from derive.terms.statement import equal, positive


@matrices.linear
def _upper_part(a: Matrix) -> Matrix:
    order = a.nrows()
    return type(a)(order, order, [a[i, j] if i <= j else 0 for i in range(order) for j in range(order)])


def staircase(order: Size | str) -> Term:
    """T."""
    return triu(ones(order, order))


def is_upper(term: Term) -> Statement:
    return equal(term, triu(term))


def is_lower(term: Term) -> Statement:
    return equal(term, tril(term))


def _ith(square: Term) -> Term:
    return row(row(square, e_i), e_i)


# The kernel reads triu(A) as T ⊙ A.
triu = Operator(
    name="upper triangle",
    written=Function("triu"),
    shape="n×n -> n×n",
    means=itself_of_a_number,
    linear_in=(0,),
    transposes_inside=False,
    exists=always,
    smooth=True,
    differential=None,
    exact=_upper_part,
    code="{0:dense} * np.tri({n}).T",
    laws=list,
)
tril = Operator(
    name="lower triangle",
    written=Function("tril"),
    shape="n×n -> n×n",
    means=lambda A: transpose(triu(transpose(A))),
    linear_in=(0,),
    transposes_inside=False,
    exists=always,
    smooth=True,
    differential=None,
    exact=lambda a: matrices.transpose(_upper_part(matrices.transpose(a))),
    code="{0:dense} * np.tri({n})",
    laws=list,
)

_T = staircase("n")
UPPER_IDENTITY = Rule("triangular-identity", is_upper(I_n), "A diagonal matrix is triangular.")
BOTH_SIDES = Rule(
    "trichotomy",
    equal(add(hadamard(_T, A), hadamard(transpose(_T), A)), add(A, hadamard(I_n, A))),
    "Either i ≤ j or j ≤ i, and both hold just where i = j.",
)
UPPER_PRODUCT = Rule(
    "triangular-product",
    is_upper(mul(A, B)),
    "A product of triangular matrices is triangular.",
    needs=[is_upper(A), is_upper(B)],
)
UPPER_INVERSE = Rule(
    "triangular-inverse",
    is_upper(inverse(A)),
    "The inverse of a triangular matrix is triangular.",
    needs=[is_upper(A), full_column_rank(A)],
)
UPPER_INVERTIBLE = Rule(
    "triangular-invertible",
    full_column_rank(A),
    "A triangular matrix with no zero on its diagonal is invertible.",
    needs=[is_upper(A), full_column_rank(diag(diagonal(A)))],
)
DIAGONAL_OF_PRODUCT = Rule(
    "triangular-diagonal",
    equal(_ith(mul(A, B)), mul(_ith(A), _ith(B))),
    "The diagonal entries of triangular matrices multiply.",
    needs=[is_upper(A), is_upper(B)],
)
LOG_OF_PRODUCT = Rule(
    "log-of-product",
    equal(log(det(diag(u))), summation(log(row(u, e_i)), e_i)),
    "The logarithm of a product of positive factors is the sum of theirs.",
    needs=[positive(diag(u))],
)
UPPER_DETERMINANT = Rule(
    "triangular-determinant",
    equal(det(A), det(diag(diagonal(A)))),
    "The determinant of a triangular matrix is the product of its diagonal entries.",
    needs=[is_upper(A)],
)
