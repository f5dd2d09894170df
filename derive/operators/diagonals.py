"""Diagonal matrices, diagonals, and the entrywise product, whose normal form is in `kernel/entrywise.py`."""

from derive.arithmetic import matrices
from derive.operators.record import Operator, always, itself_of_a_number
from derive.operators.symbols import A, B, I_n, X, Y, e_i, u, v
from derive.operators.traces import trace
from derive.operators.written import Function, Infix, outer_product
from derive.terms import Statement, Term
from derive.terms.binding import fresh
from derive.terms.build import mul, row, summation, symbol, transpose, unit
from derive.terms.rule import Rule, keeps_sign
from derive.terms.statement import equal


def is_diagonal(term: Term) -> Statement:
    return equal(term, diag(diagonal(term)))


def _diagonal_entries(square: Term) -> Term:
    i = fresh(unit("i", square.shape.rows), [square])
    return square if square.is_scalar else summation(mul(i, mul(transpose(i), square, i)), i)


def _entrywise_laws() -> list[Rule]:
    x, j, W = symbol("x", "m"), unit("j", "m"), symbol("W", "m", "n")
    form, traced = mul(transpose(x), hadamard(X, Y), u), trace(mul(diag(x), X, diag(u), transpose(Y)))
    identities = [
        (row(row(hadamard(X, Y), j), e_i), mul(row(row(X, j), e_i), row(row(Y, j), e_i))),
        (hadamard(I_n, A), diag(diagonal(A))),
        (trace(hadamard(A, B)), mul(transpose(diagonal(A)), diagonal(B))),
        (trace(mul(transpose(W), hadamard(X, Y))), trace(mul(transpose(X), hadamard(W, Y)))),
        (form, traced),
        (traced, form),
        (mul(hadamard(X, Y), u), diagonal(mul(X, diag(u), transpose(Y)))),
    ]
    return [
        *(Rule("entrywise", equal(*sides), "⊙ multiplies entry by entry.") for sides in identities),
        *keeps_sign("schur-product", hadamard(A, B), "An entrywise product of definite matrices is definite.", A, B),
    ]


diag = Operator(
    name="diagonal matrix",
    written=Function("diag Diag", sympy="DiagMatrix"),
    shape="n×1 -> n×n",
    means=itself_of_a_number,
    linear_in=(0,),
    transposes_inside=False,
    exists=always,
    smooth=True,
    differential=None,
    exact=matrices.diag,
    code="np.diag({0})",
    laws=list,
)
diagonal = Operator(
    name="diagonal",
    written=Function("diag", sympy="DiagonalOf"),
    shape="n×n -> n×1",
    means=_diagonal_entries,
    linear_in=(0,),
    transposes_inside=False,
    exists=always,
    smooth=True,
    differential=None,
    exact=matrices.diagonal,
    code="{0}.diagonal()",
    laws=list,
)
hadamard = Operator(
    name="entrywise product",
    written=Infix(
        "hadamard",
        sign="⊙",
        commands="odot circ",
        rival=outer_product,
        homonyms="Khatri|face.splitting",
        stranger=("the Khatri–Rao product", "m×n, p×n -> mp×n"),
        sympy="HadamardProduct",
    ),
    shape="m×n, m×n -> m×n",
    means=lambda a, b: mul(a, b) if a.is_scalar else None,
    linear_in=(0, 1),
    transposes_inside=True,
    exists=always,
    smooth=True,
    differential=None,
    exact=matrices.hadamard,
    code="{0} * {1}",
    laws=_entrywise_laws,
)

_SAYS = "A diagonal matrix multiplies entry by entry."
DIAG_EXCHANGE = Rule("diagonal", equal(mul(diag(u), v), mul(diag(v), u)), _SAYS)
DIAG_PRODUCT = Rule("diagonal", equal(diag(mul(diag(u), v)), mul(diag(u), diag(v))), _SAYS)
DIAG_COMMUTE = Rule("diagonal", equal(mul(diag(u), diag(v)), mul(diag(v), diag(u))), _SAYS)
DIAG_UNIT = Rule("diagonal", equal(mul(diag(u), e_i), mul(row(u, e_i), e_i)), _SAYS)
DIAG_TRACE = Rule("diagonal", equal(trace(mul(diag(u), A)), mul(transpose(u), diagonal(A))), _SAYS)
