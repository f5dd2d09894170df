"""The working is what a textbook would print, and no line of it is false."""

import re

import pytest

import derive
from derive import library
from derive.exact import refute
from derive.notation import unicode
from derive.operators import OPERATORS
from derive.prover.decide import decide
from derive.prover.working.bookkeeping import collecting
from derive.report.columns import columns
from derive.report.text import plain
from derive.rules.table import laws_of
from derive.terms import Relation

pytestmark = pytest.mark.slow

KALMAN = ["P: n x n", "R: m x m", "H: m x n", r"P \succ 0", r"R \succ 0"]
SOFT = r"argmin_t a t^2/2 - rho t + alpha |t| = sign(rho) max(|rho| - alpha, 0)/a"
NOISE = ["X: n x p", r"\epsilon \sim N(0, \sigma^2 I)", r"y = X \beta + \epsilon"]
# A claim, its givens, and a reason that its working must give.
CLAIMS = [
    ("(A + UCV)^{-1} = A^{-1} - A^{-1}U(C^{-1} + VA^{-1}U)^{-1}VA^{-1}", [], "the product is I"),
    ("(A + uv')^{-1} = A^{-1} - A^{-1}uv'A^{-1}/(1 + v'A^{-1}u)", [], "cancel 1 + vᵀA⁻¹u"),
    ("PH'(HPH' + R)^{-1} = (P^{-1} + H'R^{-1}H)^{-1}H'R^{-1}", KALMAN, "on the left and by"),
    ("K = (I - KH)PH'R^{-1}", [*KALMAN, "K := PH'(HPH' + R)^{-1}"], "multiply the formula for K"),
    ("(I - KH)P(I - KH)' + KRK' = (I - KH)P", [*KALMAN, "K := PH'(HPH' + R)^{-1}"], "by (a)"),
    (r"\nabla_X \log\det(X'X) = 2X(X'X)^{-1}", ["X: n x p"], "d(log(det(A))) = tr(A⁻¹ dA)"),
    (r"\nabla^2_w ||y - Xw||^2 \succeq 0", ["X: n x p"], "read off the Hessian"),
    ("x'Ax - 2b'x = (x - A^{-1}b)'A(x - A^{-1}b) - b'A^{-1}b", [r"A \succ 0"], "complete the square"),
    ("argmin_w ||y - Xw||^2 + lambda ||w||^2 = (X'X + lambda I)^{-1}X'y", ["lambda > 0"], "no other point does better"),
    ("argmax_w log N(y; Xw, s I) = argmin_w ||y - Xw||^2", ["X: n x p", "s > 0"], "swaps maximum and minimum"),
    ("min_x x'Ax/2 - b'x = -b'A^{-1}b/2", [r"A \succ 0"], "the value at the best point"),
    (r"Cov((X'X)^{-1}X'y) = \sigma^2 (X'X)^{-1}", NOISE, "Cov(Ax + b) = A Cov(x)Aᵀ"),
    ("Cov(Ax + b) = A S A'", ["Cov(x) = S"], "Cov(x) = S"),
    ("det(A - uu') = det(A)(1 - u'A^{-1}u)", [], "det(I + XV) = det(I + VX)"),
    ("Var(c x + b) = c^2 s", [r"x, b, c \in \R", "Var(x) = s"], "Var(cx + b) = c² Var(x)"),
    ("tr(P^{-1}AP) = tr(A)", ["A, P: n x n"], "PP⁻¹ = I"),
    ("H' = H", ["H := X(X'X)^{-1}X'"], "(AB)ᵀ = BᵀAᵀ"),
    (
        r"\frac{d}{dp} (k \log p + \log(1 - p)) = (k - k p - p)/(p (1 - p))",
        ["0 < p < 1", "k > 0"],
        "divide by p(1 − p)",
    ),
    (r"\nabla_w \log(1 + \exp(-w'x)) = -x/(1 + \exp(w'x))", ["w, x: p"], "eᵃeᵇ = eᵃ⁺ᵇ"),
    ("argmin_x g'x + ||x - z||^2/(2t) = z - t g", ["x, z, g: n", "t > 0"], "no other point does better"),
    ("Xv = 0", ["X'Xv = 0"], "only 0 has length 0"),
    ("x'Ax = 0", ["A' = -A"], "only 0 is its own negative"),
    ("||Qx|| = ||x||", ["Q'Q = I"], "neither side is negative"),
    ("a/(a + b) < 1", ["a > 0", "b > 0"], "which is positive"),
    (r"X'X + \lambda I \succ 0", [r"\lambda > 0"], "BᵀB ⪰ 0"),
    ("[[A, B], [0, D]]^{-1} = [[A^{-1}, -A^{-1}BD^{-1}], [0, D^{-1}]]", ["A: m x m", "D: n x n"], "the product is I"),
    (r"(A \otimes B)(A \otimes B)' = (AA') \otimes (BB')", [], "multiply factor by factor"),
]
INTERNAL = re.compile(r"closed\d|argument \d|d·|#\d|′|⁺(?!ᵇ)|0[₁ₙ]|reduces to")


def lines(working):
    return [(line.text, line.reason) for line in working]


def test_the_trace_of_the_hat_matrix():
    assert lines(derive.prove("tr(X(X'X)^{-1}X') = p", given=["X: n x p"]).working) == [
        ("tr(X(XᵀX)⁻¹Xᵀ) = tr((XᵀX)⁻¹XᵀX)", "the trace is cyclic"),
        ("= tr(I_p)", "the inverse cancels"),
        ("= p", "tr(I_p) = p"),
    ]


def test_a_gradient_is_worked_through_its_differential():
    assert lines(derive.prove(r"\nabla_w ||y - Xw||^2 = -2X'(y - Xw)").working) == [
        ("d(‖y − Xw‖²) = 2(y − Xw)ᵀ d(y − Xw)", "d(‖u‖²) = 2uᵀ du"),
        ("= −2(y − Xw)ᵀX dw", "d is linear, and only w varies"),
        ("= (−2Xᵀ(y − Xw))ᵀ dw", "(AB)ᵀ = BᵀAᵀ"),
        ("∇_w ‖y − Xw‖² = −2Xᵀ(y − Xw)", "read off the gradient, which is paired with dw"),
    ]


@pytest.mark.parametrize(("claim", "given", "reason"), CLAIMS)
def test_each_line_holds_in_exact_arithmetic_and_the_last_ends_at_the_claim(claim, given, reason):
    verdict = derive.prove(claim, given)
    working = verdict.working
    assert all(line.is_move and line.latex and line.reason for line in working)
    assert any(reason in line.reason for line in working)
    assert not INTERNAL.search("\n".join(verdict.argument))
    assert working[-1].statement.right in verdict.statement.sides
    for line in working:
        trials = refute(line.statement, verdict.facts, 6)
        assert trials.held and not trials.counterexample, line.text


def test_a_wrong_move_is_never_shown(monkeypatch):
    claim, given = "(x + y)'(x - y) = x'x - y'y", ["x, y: n"]
    assert all(line.is_move for line in derive.prove(claim, given).working)
    honest = collecting.total
    monkeypatch.setattr(collecting, "total", lambda parts, shape: honest(list(parts)[:1], shape))
    verdict = derive.prove(claim, given)
    assert not any(
        line.statement and refute(line.statement, verdict.facts, 6).counterexample for line in verdict.working
    )
    assert not verdict.working[-1].is_move


def test_cases_are_labelled_and_each_line_holds_in_its_own():
    verdict = derive.prove(SOFT, ["a > 0", r"alpha \geq 0", r"rho, t \in \R"])
    headings = [plain(line.heading) for line in verdict.working if "Case" in plain(line.heading)]
    assert [each.partition("Case ")[2] for each in headings] == ["1: ρ > α.", "2: ρ < −α.", "3: |ρ| ≤ α."]
    values = [line.text for line in verdict.working if line.reason.startswith("here")]
    assert values == ["= (ρ − α)/a", "= (ρ + α)/a", "= 0"]
    assert not re.search("matri|definite", " ".join(line.reason for line in verdict.working))


def test_without_a_chain_it_says_so_and_gives_the_facts():
    verdict = derive.prove("Ax is independent of Bx", ["AB' = 0", r"x \sim N(0, I)"])
    assert not any(line.is_move for line in verdict.working)
    assert "No short chain" in plain(verdict.working[0].heading)
    assert ("x ~ N(0, I)", "given") in lines(verdict.working)


def test_only_what_is_proved_has_a_working():
    assert derive.prove("AB = BA", ["A, B: n x n"]).working == ()


LAWS = [law for each in OPERATORS.values() for law in laws_of(each) if law.gives.relation is Relation.EQUAL]


def test_the_laws_of_the_table_are_moves():
    """So a new operator has its working from its record."""
    verdicts = [decide(law.gives, law.needs) for law in LAWS]
    missed = [unicode(each.statement) for each in verdicts if not all(line.is_move for line in each.working)]
    assert len(missed) <= 2 < len(verdicts), missed


@pytest.mark.parametrize("name", ["ols", "ridge", "tikhonov", "mle", "smoothing"])
def test_every_step_of_these_derivations_has_a_chain(name):
    for step in library.load(name).steps:
        assert step.working and all(line.is_move for line in step.working), step
        assert not INTERNAL.search("\n".join(step.argument))


def test_a_step_cites_an_earlier_one_by_its_number():
    optimal = library.load("ridge").steps[2]
    assert "by (2)" in [line.reason for line in optimal.working]
    assert lines(optimal.working)[-1] == ("≥ 0", "a squared length is not negative; λ ≥ 0")


@pytest.mark.parametrize(("name", "number"), [("projection", 5), ("gradient_descent", 4)])
def test_a_converse_does_not_cite_the_step_that_assumed_its_claim(name, number):
    assert not any(f"by ({number - 1})" in line.reason for line in library.load(name).steps[number - 1].working)


def test_map_completes_the_square_in_view():
    completed = [line for line in library.load("map").steps[12].working if line.reason == "complete the square"]
    assert completed[0].text.endswith("− ½(w − m)ᵀΣ⁻¹(w − m)")


def test_a_terminal_aligns_a_chain_and_its_reasons():
    shown = list(columns(derive.prove("tr(X(X'X)^{-1}X') = p", given=["X: n x p"]).working, 80))
    assert len({line.index("=") for line in shown}) == len({re.search(r"\S {3,}", line).end() for line in shown}) == 1
