"""The traps of a prover, what a verdict says, and the limits."""

import pytest

import derive
from derive.notation import describe, read, unicode
from derive.prover.decide import decide, follows


def statements(claims, given):
    reading = read(claims, given)
    return [links[0] for links in reading.items], reading.scope.facts


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        ("A A B = B B A B", ["ABA = BAB"]),
        ("E[x x'] = E[x] E[x]'", ["x: n"]),
        ("E[v] = v", ["X: n x p", "v: p", "y ~ N(0, I)", "X'X v = X'y"]),
        ("E[v] = v", ["X: n x p", "y ~ N(0, I)", r"v = \arg\min_w \|y - Xw\|^2 + \|w\|_1"]),
        ("E[v] = v", ["X: n x p", "v: n", "b: p", "y ~ N(0, I)", "X'X b = X'y", "v - X b = 0"]),
        ("Cov(z) = 0", ["x: n", "z: n", "x ~ N(0, I)", "||z - x||^2 <= 1"]),
        ("Cov(z) = 0", ["x: n", "z: n", "x ~ N(0, I)", "Cov(x, z) = I"]),
        ("Cov(x, z) = 0", ["x: n", "z: n", "x ~ N(0, I)", "z ~ N(0, I)", "x + z = 0"]),
        (r"\nabla_m E[x' x] = 0", ["m: n", "x ~ N(m, I)"]),
        (r"\nabla_x y'y = 0", ["A: n x p", "y = Ax"]),
        (r"\nabla_w ||y - Xw||^2 = 0", ["X: n x p", r"y = Xw + \epsilon"]),
        (r"\arg\min_t (t - y_i)^2 = \arg\min_t (t - y_j)^2", ["y: n", r"t \in \R"]),
        (r"\arg\min_w w' S w = 0", ["S > 0", r"\mathbf{1}' w = 1"]),
        (r"\arg\min_s s^2 = 0", [r"s \in \R", r"s \neq 0"]),
        ("E[y] = y", ["y: n", r"\mu: n", r"\epsilon = y - \mu", r"\epsilon ~ N(0, I)"]),
        ("E[x' x x' x] = n (n + 2)", ["x: n", "E[x] = 0", "Cov(x) = I"]),
        ("Cov(x, z) = 0", ["x: n", "z: n", "E[x] = 0", "E[z] = 0", "Cov(x) = I", "Cov(z) = I"]),
        (r"\min_x x' A x = 0", ["A = A'"]),
        (r"\arg\min_t t^3 = 0", [r"t \in \R"]),
        (r"\arg\min_{t : t \geq 1} t^2 = 0", [r"t \in \R"]),
        (r"\arg\min_t (t + 1)^2 = -1", ["t > 0"]),
        ("s = -1", [r"s \in \R", r"s = \arg\min_{t : t \geq 0} (t + 1)^2"]),
        (r"\frac{d}{dt} |t| = \operatorname{sign}(t)", [r"t \in \R", "t = 0"]),
        (r"\nabla_A \operatorname{tr}(AB) = B", ["A = A'"]),
    ],
)
def test_no_proof_exists_even_without_refutation(claim, given):
    (statement,), facts = statements([claim], given)
    assert not follows(statement, facts)


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        ("(A - A)^{-1} A = (A - A)^{-1} B", []),
        ("A = B", ["A: n x n", "A A' = -I"]),
        ("a = 2", ["a > 0", "a < 0"]),
        (r"\log(a^2) = 2 \log|a| + \log(-1)", [r"a \in \R"]),
    ],
)
def test_what_cannot_be_met_proves_nothing(claim, given):
    assert derive.prove(claim, given).verdict == "unknown"


def test_contradictory_hypotheses_are_named():
    result = derive.prove("A = B", ["A: n x n", "A'A = -I"])
    assert result.verdict == "unknown"
    assert "hypotheses" in result.reason


def test_a_forced_size_is_reported():
    result = derive.prove("X (X'X)^{-1} X' = I", ["X: n x p", "X X' invertible", "X'X invertible"])
    assert result.verdict == "proved"
    assert "n = p" in result.reason


def test_completion_that_never_ends_is_cut_off():
    (claim,), facts = statements(["A B B A B = B A B A A"], ["ABA = BAB"])
    assert not follows(claim, facts)


def test_unknown_says_what_was_tried():
    result = derive.prove(r"\kappa(AB) \leq \kappa(A) \kappa(B)", ["A, B: n x n", "A invertible", "B invertible"])
    assert result.verdict == "unknown"
    assert result.reason.startswith("It holds in 200 exact trials up to size 6; no proof found")


@pytest.mark.parametrize(
    ("given", "conditions"),
    [([], ["XᵀX + λI is invertible"]), (["lambda > 0"], []), (["lambda >= 0", "rank(X) = p"], [])],
)
def test_conditions_are_those_that_the_facts_do_not_ensure(given, conditions):
    result = derive.prove("(X'X + lambda I)^{-1} (X'X + lambda I) = I", ["X: n x p", *given])
    assert result.verdict == "proved"
    assert list(map(describe, result.conditions)) == conditions


def test_a_cancelled_inverse_is_still_a_condition():
    assert list(map(describe, derive.prove("A^{-1} - A^{-1} = 0").conditions)) == ["A is invertible"]


def test_the_argument_names_the_facts_that_it_uses_and_no_others():
    result = derive.prove("||Q x||^2 = ||x||^2", ["Q'Q = I", "lambda > 0"])
    assert list(map(unicode, result.used)) == ["QᵀQ = I"]
    assert "since QᵀQ = I" in result.argument[1] and "λ" not in " ".join(result.argument)


def test_a_chain_is_refuted_at_its_first_false_link():
    result = derive.prove("(A + B)^2 = (A + B)(A + B) = A^2 + 2AB + B^2")
    assert (result.verdict, unicode(result.statement.right)) == ("refuted", "A² + 2AB + B²")
    assert len(derive.prove("(A + B)^2 = (A + B)(A + B) = A^2 + AB + BA + B^2").claims) == 2


@pytest.mark.parametrize(
    ("claim", "given", "says"),
    [
        (r"\nabla_w (\|Xw - y\|^2 + \lambda\|w\|^2) = 2X^T(Xw - y) + \lambda w", [], "holds with 2λw"),
        (r"\arg\min_x \|Ax - b\|^2 + \|\Gamma x\|^2 = (A^TA + \Gamma^T\Gamma)A^Tb", [], "an inverse is missing"),
        (r"\nabla_w \frac1n \|y - Xw\|^2 = 2X^T(Xw - y)", ["X: n x p"], "1/n"),
        (r"\nabla_x x^TAx = 2Ax", [], "holds if A is symmetric"),
        (r"\det(X^TX) = \det(XX^T)", [], "holds only for square X"),
        ("(AB)^{-1} = A^{-1}B^{-1}", [], "holds with B⁻¹A⁻¹"),
        ("X'X > 0", [], "XᵀX ⪰ 0"),
        ("Cov(Ax + v) = A A'", ["x ~ N(0, I)", "v ~ N(0, Q)"], "a term is missing"),
    ],
)
def test_repair(claim, given, says):
    result = derive.prove(claim, given)
    assert says in result.repair.says
    assert decide(result.repair.statement, result.repair.facts).verdict == "proved"


def test_a_lemma_is_not_used_without_its_hypotheses():
    (claim,), facts = statements(["x = z"], ["A: n x n", "x: n", "Ax = Az", "rank(A) = n"])
    lemma = decide(claim, facts)
    assert lemma.verdict == "proved"
    assert not follows(claim, facts[:1], [lemma.proofs[0].theorem])


def test_a_lemma_about_a_constant_is_not_used_once_it_is_random():
    (claim,), facts = statements(["E[x + v] = v"], ["x: n", "v: n", "x ~ N(0, I)", "v ~ N(0, I)"])
    lemma = decide(claim, facts[:1])
    assert lemma.verdict == "proved"
    assert not follows(claim, facts, [lemma.proofs[0].theorem])


@pytest.mark.parametrize(
    "claim",
    ["(A+B)^{1000} = (B+A)^{999}(A+B)", "(a+b+c)^{1000} = (c+b+a)^{999}(a+b+c)", "((A+B)^{30})^{30} = (A+B)^{900}"],
)
def test_a_huge_expansion_ends_as_unknown(claim):
    result = derive.prove(claim)
    assert result.verdict == "unknown"
    assert "limit" in result.reason


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        ("E[x'y] = 0", ["x ~ N(0, I)", "y ~ N(0, I)", "Cov(x, y) = C"]),
        ("E[x'y] = 0", ["x ~ N(0, I)", "y ~ N(0, I)", "E[xy'] = C"]),
        ("C = 0", ["Cov(x, y) = C", "y ~ N(0, I)"]),
        ("E[x v'] = 0", ["Cov(x) = S", "E[v] = 0"]),
        ("E[(x'v)^2] = tr(P Q)", ["E[x] = 0", "E[v] = 0", "Cov(x) = P", "Cov(v) = Q", "Cov(x, v) = 0"]),
        ("E[x'v z] = 0", ["E[x] = 0", "E[v] = 0", "E[z] = 0", "Cov(x, v) = 0", "Cov(x, z) = 0", "Cov(v, z) = 0"]),
        ("u = a", ["u = argmin_w ||w - a||^2", "w'w = 1"]),
        ("u = a", ["u = argmin_w ||w - a||^2", "Cw = d"]),
    ],
)
def test_what_the_givens_leave_open_is_not_proved(claim, given):
    assert derive.prove(claim, given).verdict != "proved"


def test_a_proof_says_that_it_took_gaussians_as_independent():
    assert "x and y have independent noise" in derive.prove("E[x'y] = 0", ["x ~ N(0, I)", "y ~ N(0, I)"]).inferred


def test_a_formula_without_a_relation_is_refused():
    with pytest.raises(derive.InputError, match="relation"):
        derive.prove("A + B")
