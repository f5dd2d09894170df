"""The Kronecker product A ⊗ B, whose block (i, j) is aᵢⱼB, and vec A, the columns of A stacked."""

from derive.arithmetic import matrices
from derive.arithmetic.matrices import Matrix
from derive.operators.determinants import det
from derive.operators.diagonals import diag, diagonal, hadamard
from derive.operators.inverses import full_column_rank as independent
from derive.operators.inverses import pinv
from derive.operators.powers import power, sqrt
from derive.operators.record import Operator, always
from derive.operators.symbols import A, G, I_m, I_n, X, Y, Z, u, vanishes
from derive.operators.traces import trace
from derive.operators.written import Function, Infix, outer_product
from derive.terms import ONE, Size, Term
from derive.terms.build import identity, mul, ones, size, summation, symbol, transpose, unit
from derive.terms.rule import Rule, keeps_sign
from derive.terms.statement import equal, nonnegative


def _blocks(a: Matrix, b: Matrix) -> Matrix:
    entries = [x * y for row in a.tolist() for inner in b.tolist() for x in row for y in inner]
    return matrices.from_entries(a.nrows() * b.nrows(), a.ncols() * b.ncols(), entries)


def _stacked(a: Matrix) -> Matrix:
    return matrices.from_entries(a.nrows() * a.ncols(), 1, a.transpose().entries())


def _as_a_product(left: Term, right: Term) -> Term | None:
    """With a number, or between a column and a row, it is the ordinary product."""
    if left.is_scalar or right.is_scalar or left.shape.cols == right.shape.rows == ONE:
        return mul(left, right)
    return mul(right, left) if left.shape.rows == right.shape.cols == ONE else None


def _kronecker_laws() -> list[Rule]:
    U, V, W, x = symbol("U", "p", "q"), symbol("V", "q", "r"), symbol("W", "r", "k"), symbol("x", "m")
    T, y = symbol("T", "p", "q"), symbol("y", "p")
    mn, m, n = Size.of("m") * Size.of("n"), size("m"), size("n")
    by_factors = [
        (mul(kron(X, U), kron(Z, V)), kron(mul(X, Z), mul(U, V))),
        (mul(kron(x, U), V), kron(x, mul(U, V))),
        (mul(kron(X, y), Z), kron(mul(X, Z), y)),
    ]
    constants = [(kron(I_m, I_n), identity(mn)), (kron(ones("m"), ones("n")), ones(mn))]
    return [
        *(
            Rule("mixed-product", equal(*sides), "Kronecker products multiply factor by factor.")
            for sides in by_factors
        ),
        *(Rule("kronecker-constant", equal(*sides), "I ⊗ I = I, and 1 ⊗ 1 = 1.") for sides in constants),
        Rule("kronecker-associative", equal(kron(kron(X, U), W), kron(X, kron(U, W))), "⊗ is associative."),
        Rule("kronecker-inverse", equal(pinv(kron(X, U)), kron(pinv(X), pinv(U))), "Invert factor by factor."),
        Rule("kronecker-trace", equal(trace(kron(G, A)), mul(trace(G), trace(A))), "tr(G ⊗ A) = tr G · tr A."),
        Rule(
            "kronecker-entrywise",
            equal(hadamard(kron(X, U), kron(Y, T)), kron(hadamard(X, Y), hadamard(U, T))),
            "Multiply the entries factor by factor.",
        ),
        Rule("kronecker-diagonal", equal(diag(kron(x, u)), kron(diag(x), diag(u))), "diag(x ⊗ u) = diag x ⊗ diag u."),
        Rule(
            "kronecker-determinant",
            equal(det(kron(G, A)), mul(power(det(G), n), power(det(A), m))),
            "Each factor's determinant is raised to the order of the other.",
        ),
        Rule(
            "kronecker-root",
            equal(sqrt(kron(G, A)), kron(sqrt(G), sqrt(A))),
            "Take the root factor by factor.",
            needs=[nonnegative(G), nonnegative(A)],
        ),
        Rule(
            "kronecker-independent",
            independent(kron(X, U)),
            "A Kronecker product has independent columns if its factors have.",
            needs=[independent(X), independent(U)],
        ),
        *(
            Rule(
                "kronecker-factor",
                independent(factor),
                "A factor of a Kronecker product with independent columns has them too.",
                [independent(kron(X, U))],
            )
            for factor in (X, U)
        ),
        Rule("kronecker-diagonal", equal(diagonal(kron(G, A)), kron(diagonal(G), diagonal(A))), "Take the diagonals."),
        *keeps_sign("kronecker-sign", kron(G, A), "A Kronecker product of definite matrices is definite.", G, A),
    ]


def _vec_laws() -> list[Rule]:
    U, V, x, i, j = symbol("U", "p", "m"), symbol("V", "q", "n"), symbol("x", "m"), unit("i", "m"), unit("j", "n")
    E, says = mul(i, transpose(j)), "vec(UXVᵀ) = (V ⊗ U) vec X."
    column_by_column = summation(summation(mul(vec(mul(U, E, transpose(V))), transpose(vec(E))), i), j)
    return [
        Rule("vec-product", equal(mul(kron(V, U), vec(X)), vec(mul(U, X, transpose(V)))), says),
        Rule("vec-product", equal(column_by_column, kron(V, U)), says),
        Rule("vec-outer", equal(vec(mul(x, transpose(u))), kron(u, x)), "vec(xuᵀ) = u ⊗ x."),
        Rule(
            "vec-inner", equal(mul(transpose(vec(X)), vec(Y)), trace(mul(transpose(X), Y))), "vec Xᵀ vec Y = tr(XᵀY)."
        ),
        Rule("vec-entrywise", equal(vec(hadamard(X, Y)), hadamard(vec(X), vec(Y))), "vec only rearranges the entries."),
        Rule("vec-zero", vanishes(X), "vec only rearranges the entries.", needs=[vanishes(vec(X))]),
    ]


kron = Operator(
    name="Kronecker product",
    written=Infix("kron", sign="⊗", commands="otimes", rival=outer_product, sympy="KroneckerProduct"),
    shape="m×n, p×q -> mp×nq",
    means=_as_a_product,
    linear_in=(0, 1),
    transposes_inside=True,
    exists=always,
    smooth=True,
    differential=None,
    exact=matrices.bilinear(_blocks),
    code="({0:dense}[:, None, :, None] * {1:dense}[:, None, :]).reshape({m} * {p}, -1)",
    laws=_kronecker_laws,
)
vec = Operator(
    name="vectorisation",
    written=Function("vec Vec", homonyms=r"row[- ](major|wise)|row by row|(stack|concatenat)\w*( \w+){0,2} rows"),
    shape="m×n -> nm×1",
    means=lambda X: X if X.shape.cols == ONE else transpose(X) if X.shape.rows == ONE else None,
    linear_in=(0,),
    transposes_inside=False,
    exists=always,
    smooth=True,
    differential=None,
    exact=matrices.linear(_stacked),
    code="{0:dense}.T.ravel()",
    laws=_vec_laws,
)

KRONECKER_POWER = Rule(
    "kronecker-power",
    equal(power(kron(G, A), size("k")), kron(power(G, size("k")), power(A, size("k")))),
    "Take the power factor by factor.",
)
