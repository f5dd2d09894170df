"""The ways in which sampling can mislead a prover."""

import pytest

from derive.exact import holds, refute, witness


@pytest.mark.parametrize(
    ("text", "given"),
    [
        ("(A - A)^{-1} = B", "A: n x n; B: n x n"),
        ("A = B", "A: n x n; B: n x n; AB - BA = I"),
        ("A = I", r"A: n x n; A \succ 0; A^T = -A"),
        ("a = 1", "a > 1; a < 0"),
        ("a = 1", r"a \in \mathbb{R}; a^2 = -1"),
        ("X^T X = I", r"X: n x p; \operatorname{rank}(X) = p; n < p"),
        ("E[x] = 0", r"x: n; x \sim N(0, I); x^T x = 1"),
    ],
)
def test_contradictory_hypotheses_have_no_example_and_refute_nothing(parse, text, given):
    claim, facts = parse(text, given)
    assert witness(facts, claim.sides) is None
    trials = refute(claim, facts, trials=8)
    assert (trials.counterexample, trials.held) == (None, 0)


@pytest.mark.parametrize(
    ("text", "given", "forced"),
    [
        ("(X^T X)^{-1} X^T (X X^T)^{-1}", "X: n x p", ("n = p",)),
        ("Q", "Q: n x k; Q^T Q = I; Q Q^T = I", ("n = k",)),
        ("(u u^T)^{-1}", "u: n", ("n = 1",)),
        ("X", r"X: n x p; Q: n x k; \operatorname{rank}(X) = p; \operatorname{rank}(X) = n", ("n = p",)),
        ("A B", r"A: n x p; B: p x n; \operatorname{tr}(AB) = n; BA = I", ("n = p",)),
        ("(X^T X)^{-1}", "X: n x p", ()),
        ("(X^T X)^{-1}", "X: n x p; n = 2p", ()),
        ("U^T V", "U: n x k; V: n x m; U^T U = I; V^T V = I; U^T V = 0", ()),
    ],
)
def test_equations_between_sizes_are_reported_if_forced_and_not_stated(parse, text, given, forced):
    term, facts = parse(text, given)
    found = witness(facts, [term]).forced
    assert [set(equation.split(" = ")) for equation in found] == [set(equation.split(" = ")) for equation in forced]


def test_a_witness_has_distinct_sizes_of_at_least_two(parse):
    term, facts = parse("(X^T X)^{-1} X^T Y", "X: n x p; Y: n x k")
    sizes = [witness(facts, [term]).values[name] for name in "npk"]
    assert len(set(sizes)) == 3 and min(sizes) >= 2


def test_an_identity_of_small_matrices_is_refuted_at_the_first_size_where_it_fails(parse):
    # The sum of the principal minors of order 5, in traces. It vanishes up to 4×4.
    t = [r"\operatorname{tr}(A^" + f"{k})" for k in range(6)]
    text = (
        f"{t[1]}^5 - 10 {t[1]}^3 {t[2]} + 15 {t[1]} {t[2]}^2 + 20 {t[1]}^2 {t[3]} - 20 {t[2]} {t[3]}"
        f" - 30 {t[1]} {t[4]} + 24 {t[5]} = 0"
    )
    assert refute(*parse(text, "A: n x n"), trials=8).counterexample.values["n"] == 5


@pytest.mark.parametrize(("text", "is_tall"), [(r"\operatorname{tr}(X X^+) = n", True), (r"X^+ X = I", False)])
def test_unequal_sizes_come_in_both_orders(parse, text, is_tall):
    values = refute(*parse(text, r"X: n x p; X^T X \neq 0"), trials=8).counterexample.values
    assert (values["n"] > values["p"]) == is_tall


def test_what_fails_only_for_a_singular_matrix_is_refuted(parse):
    (a, b), (c, d) = refute(*parse("A A^+ = A^+ A", "A: n x n")).counterexample.values["A"]
    assert a * d == b * c


@pytest.mark.parametrize(
    ("text", "given"),
    [(r"\|Qx\| = \|x\|", "Q: n x k; x: k; Q^T Q = I"), ("w^T X^T y = y^T y", "X: n x p; w: p; y: n; Xw = y")],
)
def test_hypotheses_that_chance_never_meets_are_constructed(parse, text, given):
    trials = refute(*parse(text, given), trials=40)
    assert (trials.counterexample, trials.held, trials.largest) == (None, 40, 6)


def test_an_equation_on_which_completion_never_ends_is_met(parse):
    claim, facts = parse("AB = BA", "A: n x n; B: n x n; ABA = BAB")
    assert holds(facts[0], refute(claim, facts).counterexample.values)


def test_many_facts_are_met_together(parse):
    given = [r"X: n x p; y: n; \operatorname{rank}(X) = p"]
    for k in range(1, 9):
        given += [rf"Q_{k}: n x p; S_{k}: p x p; w_{k}: p; \lambda_{k} > 0; Q_{k}^T Q_{k} = I; S_{k} \succ 0"]
        given += [rf"(X^T X + \lambda_{k} S_{k}) w_{k} = X^T Q_{k} Q_{k}^T y"]
    claim, facts = parse("w_1 = w_2", "; ".join(given))
    assert len(facts) > 30
    for values in (witness(facts).values, refute(claim, facts, trials=8).counterexample.values):
        assert all(holds(fact, values) for fact in facts)
