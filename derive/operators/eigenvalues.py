"""The eigenvalues of a symmetric matrix, from the largest. Those of any other may be complex, and have no value here.

The smallest eigenvalue of A is minus the largest of −A, so the kernel has a letter only for the largest.
"""

from collections.abc import Callable
from typing import NamedTuple

from derive.arithmetic import spectra
from derive.operators.conditions import Condition
from derive.operators.determinants import det
from derive.operators.extremes import largest, smallest
from derive.operators.inverses import inverse
from derive.operators.kronecker_products import kron
from derive.operators.powers import power, sqrt
from derive.operators.record import Operator, itself_of_a_number
from derive.operators.symbols import A, B, G, I_n, a, at_least, b, e_i, one, vanishes
from derive.operators.traces import trace
from derive.operators.written import Labelled
from derive.terms import Op, Statement, Term
from derive.terms.build import add, div, mul, neg, number, row, size, sub, symbol, transpose, unit
from derive.terms.rule import Rule, SignRules, signs
from derive.terms.statement import equal, nonnegative, positive, symmetric


def _is_plainly_symmetric(term: Term) -> bool:
    """As XᵀX + λI is, whatever the symbols are."""
    if term.is_scalar or term.op is Op.IDENTITY:
        return True
    if term.op in (Op.ADD, Op.NEG, Op.DIV, Op.TRANSPOSE, inverse, power):
        return all(map(_is_plainly_symmetric, term.args))
    if term.op is not Op.MUL:
        return term.op is Op.NAMED and _is_plainly_symmetric(term.args[0])
    word = [factor for factor in term.args if not factor.is_scalar]
    while word[1:] and (word[0] == transpose(word[-1]) or word[-1] == transpose(word[0])):
        word = word[1:-1]
    return not word[1:] and all(map(_is_plainly_symmetric, word))


def _record(name: str, written: Labelled, shape: str, means: Callable, exact: Callable, code: str) -> Operator:
    return Operator(
        name=name,
        written=written,
        shape=shape,
        means=means,
        linear_in=(),
        transposes_inside=shape.endswith("1×1"),
        exists=lambda A: [] if _is_plainly_symmetric(A) else [symmetric(A)],
        smooth=False,
        differential=None,
        exact=exact,
        code=f"np.linalg.eigvalsh({{0:dense}}){code}",
        laws=list,
    )


eigenvalues = _record(
    "list of eigenvalues",
    Labelled("eigvals", name="lambda"),
    "n×n -> n×1",
    itself_of_a_number,
    spectra.eigenvalues,
    "[::-1]",
)
largest_eigenvalue = _record(
    "largest eigenvalue",
    Labelled("eigmax", name="lambda_max"),
    "n×n -> 1×1",
    itself_of_a_number,
    spectra.largest_eigenvalue,
    "[-1]",
)
smallest_eigenvalue = _record(
    "smallest eigenvalue",
    Labelled("eigmin", name="lambda_min"),
    "n×n -> 1×1",
    lambda A: neg(largest_eigenvalue(neg(A))),
    spectra.smallest_eigenvalue,
    "[0]",
)
OF_SYMMETRIC = (eigenvalues, largest_eigenvalue, smallest_eigenvalue)


def eigenvalue(matrix: Term) -> Term:
    """λᵢ(A), in a rule."""
    return row(eigenvalues(matrix), e_i)


class EigenvalueRules(NamedTuple):
    """What holds of an eigenvalue at any place in the order."""

    bounded: SignRules
    quadratic: Rule
    constant: Rule
    shift: Rule
    multiple: Rule
    power: Rule
    root: Rule
    cyclic: Rule
    singular: Rule


def _rules(of: Callable[[Term], Term]) -> EigenvalueRules:
    def law(name: str, left: Term, right: Term, says: str, *needs: Statement) -> Rule:
        return Rule(f"eigenvalue-{name}", equal(left, right), says, needs)

    gap, k, c, is_real = sub(mul(a, I_n), mul(b, A)), size("k"), symbol("c"), symmetric(A)
    AB, BA, by_powers = mul(A, B), mul(B, A), "A power of a semidefinite matrix has the powers of its eigenvalues."
    return EigenvalueRules(
        signs(
            "eigenvalue-bound",
            sub(a, mul(b, of(A))),
            "What bounds xᵀAx at every unit vector bounds each eigenvalue.",
            weak=[is_real, nonnegative(gap)],
            strict=[is_real, positive(gap)],
        ),
        Rule(
            "eigenvalue-bound",
            nonnegative(sub(sub(a, mul(b, of(A))), mul(c, power(of(A), 2)))),
            "A polynomial that is semidefinite at A is not negative at any eigenvalue.",
            needs=[is_real, nonnegative(sub(gap, mul(c, power(A, 2))))],
        ),
        law("constant", of(mul(a, I_n)), a, "Every eigenvalue of cI is c."),
        law("shift", of(add(A, mul(a, I_n))), add(of(A), a), "Adding cI adds c to each eigenvalue.", is_real),
        law(
            "multiple", of(mul(a, A)), mul(a, of(A)), "A factor c ≥ 0 scales each eigenvalue.", is_real, nonnegative(a)
        ),
        law("power", of(power(A, k)), power(of(A), k), by_powers, nonnegative(A)),
        law("power", of(sqrt(A)), sqrt(of(A)), by_powers, nonnegative(A)),
        law("cyclic", of(AB), of(BA), "AB and BA have the same eigenvalues.", symmetric(AB), symmetric(BA)),
        Rule("eigenvalue", vanishes(det(sub(A, mul(of(A), I_n)))), "A − λI is singular at an eigenvalue.", [is_real]),
    )


LARGEST, SMALLEST, ANY = _rules(largest_eigenvalue), _rules(smallest_eigenvalue), _rules(eigenvalue)

RAYLEIGH = [
    Rule("rayleigh", at_least(*sides), "Rayleigh's bounds: λ_min I ⪯ A ⪯ λ_max I.", needs=[symmetric(A)])
    for sides in ((mul(largest_eigenvalue(A), I_n), A), (A, mul(smallest_eigenvalue(A), I_n)))
]
MONOTONE = signs(
    "weyl",
    sub(add(eigenvalue(A), a), eigenvalue(B)),
    "Weyl's inequality: each eigenvalue keeps the order of symmetric matrices.",
    weak=[symmetric(A), nonnegative(sub(add(A, mul(a, I_n)), B))],
    strict=[symmetric(A), positive(sub(add(A, mul(a, I_n)), B))],
)
_e_j = unit("j", "n")
SORTED = Rule(
    "eigenvalue-order",
    nonnegative(mul(Condition(e_i, "≤", _e_j).factor, sub(eigenvalue(A), row(eigenvalues(A), _e_j)))),
    "Eigenvalues are counted from the largest.",
    needs=[symmetric(A)],
)
FIRST_AND_LAST = [
    Rule("eigenvalue-order", equal(end(eigenvalues(A)), of(A)), SORTED.says, needs=[symmetric(A)])
    for end, of in ((largest, largest_eigenvalue), (smallest, smallest_eigenvalue))
]
TRACE_OF_PRODUCT = Rule(
    "von-neumann",
    at_least(mul(transpose(eigenvalues(A)), eigenvalues(B)), trace(mul(A, B))),
    "Von Neumann's inequality: tr(AB) ≤ Σ λᵢ(A)λᵢ(B).",
    needs=[symmetric(A), symmetric(B)],
)
OF_SINGULAR = Rule(
    "eigenvalue-zero",
    vanishes(smallest_eigenvalue(A)),
    "A singular semidefinite matrix has the smallest eigenvalue 0.",
    needs=[nonnegative(A), vanishes(det(A))],
)
OF_INVERSE = [
    Rule(
        "eigenvalue-inverse",
        equal(of(inverse(A)), div(one, opposite(A))),
        "The eigenvalues of an inverse are the reciprocals, in reverse order.",
        needs=[positive(A)],
    )
    for of, opposite in ((largest_eigenvalue, smallest_eigenvalue), (smallest_eigenvalue, largest_eigenvalue))
]
OF_KRONECKER = [
    Rule(
        "eigenvalue-kronecker",
        equal(of(kron(G, A)), mul(of(G), of(A))),
        "The eigenvalues of a Kronecker product are the products of those of its factors.",
        needs=[nonnegative(G), nonnegative(A)],
    )
    for of in (largest_eigenvalue, smallest_eigenvalue)
]
_A2 = symbol("A", 2, 2)
BY_THE_FORMULA = Rule(
    "eigenvalue-pair",
    equal(
        largest_eigenvalue(_A2),
        div(add(trace(_A2), sqrt(sub(power(trace(_A2), 2), mul(number(4), det(_A2))))), number(2)),
    ),
    "Solve the characteristic equation λ² − λ tr A + det A = 0.",
    needs=[symmetric(_A2)],
)
OF_ORDER_TWO = [
    Rule(
        "eigenvalue-pair",
        equal(combine(largest_eigenvalue(_A2), smallest_eigenvalue(_A2)), invariant(_A2)),
        "The trace is the sum of the eigenvalues, and the determinant their product.",
        needs=[symmetric(_A2)],
    )
    for combine, invariant in ((add, trace), (mul, det))
]
