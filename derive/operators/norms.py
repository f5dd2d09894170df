"""The Euclidean or Frobenius norm, the 1-norm and the ∞-norm of a vector, and the spectral norm."""

from collections.abc import Callable
from functools import partial

from derive.arithmetic import elementary
from derive.operators.absolute_values import absolute
from derive.operators.diagonals import diag
from derive.operators.inverses import full_column_rank
from derive.operators.powers import power, sqrt
from derive.operators.record import Differential, Operator, always
from derive.operators.symbols import A, I_n, X, Y, a, at_least, e_i, n, one, u, v
from derive.operators.traces import trace
from derive.operators.written import Bars
from derive.terms import ONE, Term
from derive.terms.binding import fresh
from derive.terms.build import add, div, mul, neg, row, sub, summation, transpose, unit
from derive.terms.rule import Rule, signs
from derive.terms.statement import equal, nonzero, positive


def squared_norm(term: Term) -> Term:
    return power(norm(term), 2)


def _of_the_entries(d: Differential, u: Term) -> Term:
    i = fresh(unit("i", u.shape.rows), [u, d(u)])
    return d(summation(absolute(row(u, i)), i))


def _near_the_identity() -> Rule:
    says, is_small = "If ‖A‖₂ < 1, then Av = −v only for v = 0.", positive(sub(one, spectral_norm(A)))
    return Rule("near-identity", full_column_rank(add(I_n, A)), says, needs=[is_small])


def _without_a_formula(kind: str, name: str, argument: Term, code: str, differential: Callable | None) -> Operator:
    """A norm that the kernel knows only by its laws."""
    record: Operator = Operator(
        name=name,
        written=Bars("", bar="‖", below={"inf": "∞", "spectral": "2"}.get(kind, kind)),
        shape=f"{argument.shape} -> 1×1",
        means=lambda x: absolute(x) if x.is_scalar else norm(x) if argument is X and ONE in x.shape else None,
        linear_in=(),
        transposes_inside=argument is X,
        exists=always,
        smooth=False,
        differential=differential,
        exact=partial(elementary.norm, kind=kind),
        code=code,
        laws=lambda: [
            *signs("norm-sign", record(argument), "A norm is not negative.", [], [full_column_rank(argument)]),
            *([_near_the_identity()] if argument is X else []),
        ],
    )
    return record


norm: Operator = Operator(
    name="norm",
    written=Bars("norm", bar="‖"),
    shape="m×n -> 1×1",
    means=lambda X: absolute(X) if X.is_scalar else sqrt(trace(mul(transpose(X), X))),
    linear_in=(),
    transposes_inside=True,
    exists=always,
    smooth=False,
    differential=lambda d, X: div(trace(mul(transpose(X), d(X, where=nonzero(norm(X))))), norm(X)),
    exact=partial(elementary.norm, kind="2"),
    code="np.linalg.norm({0})",
    laws=list,
)
one_norm = _without_a_formula("1", "1-norm", u, "np.linalg.norm({0}, 1)", _of_the_entries)
max_norm = _without_a_formula("inf", "maximum norm", u, "np.linalg.norm({0}, np.inf)", None)
spectral_norm = _without_a_formula("spectral", "spectral norm", X, "np.linalg.norm({0:dense}, 2)", None)
NORMS = {norm: "2", one_norm: "1", max_norm: "inf", spectral_norm: "spectral"}  # each with its kind in `derive.Norm`

_entry = row(u, e_i)
L1_SUM = Rule("l1-sum", equal(one_norm(u), summation(absolute(_entry), e_i)), "‖u‖₁ = Σ |uᵢ|.")
L1_STEP = Rule(
    "l1-step",
    equal(one_norm(add(u, mul(a, e_i))), add(one_norm(u), neg(absolute(_entry)), absolute(add(_entry, a)))),
    "A step along one coordinate changes one term of ‖u‖₁.",
)
LARGEST_ENTRY = Rule(
    "largest-entry",
    at_least(a, max_norm(u)),
    "What bounds every |uᵢ| bounds ‖u‖∞.",
    needs=[at_least(mul(a, I_n), diag(u)), at_least(mul(a, I_n), neg(diag(u)))],
)
HOLDER = Rule(
    "holder", at_least(mul(max_norm(u), one_norm(v)), mul(transpose(u), v)), "Hölder's inequality: uᵀv ≤ ‖u‖∞‖v‖₁."
)
ENTRY_BOUND = Rule("entry-bound", at_least(max_norm(u), absolute(_entry)), "No entry exceeds ‖u‖∞.")

NORM_MULTIPLE = {
    kind: Rule("norm-multiple", equal(kind(mul(a, x)), mul(absolute(a), kind(x))), "‖au‖ = |a|‖u‖.")
    for kind, x in ((one_norm, u), (max_norm, u), (spectral_norm, X))
}
TRIANGLE = {
    kind: Rule("triangle", at_least(add(kind(x), kind(y)), kind(add(x, y))), "‖u + v‖ ≤ ‖u‖ + ‖v‖.")
    for kind, x, y in ((one_norm, u, v), (norm, u, v), (max_norm, u, v), (spectral_norm, X, Y))
}


def _compared(larger: Term, smaller: Term) -> Rule:
    says = "‖u‖∞ ≤ ‖u‖₂ ≤ ‖u‖₁ ≤ √n‖u‖₂ ≤ n‖u‖∞."
    return Rule("norm-comparison", at_least(larger, smaller), says)


_one, _two, _max = power(one_norm(u), 2), squared_norm(u), power(max_norm(u), 2)
COMPARISONS = {
    one_norm: [_compared(_one, _two), _compared(mul(n, _two), _one)],
    max_norm: [_compared(_two, _max), _compared(mul(n, _max), _two)],
}
