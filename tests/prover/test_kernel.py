from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive.exact import refute
from derive.kernel.algebra import Algebra, OutOfBudget
from derive.kernel.check import Rejected, Theorem, check
from derive.kernel.normal_form import Fact, Kind, Reader
from derive.kernel.polynomial import Polynomial
from derive.notation import read
from derive.proof.attempt import attempt
from derive.proof.hypotheses import with_needs
from derive.proof.spelling import Speller
from derive.rules import inverses, structure, substitution
from derive.search.steps import (
    Applied,
    Cases,
    Combined,
    Derived,
    Given,
    Reformulated,
    Row,
    Step,
    Summed,
    Supposed,
    in_order,
)
from derive.terms import Shape, ShapeError, build
from derive.terms.statement import equal, symmetric
from tests.soundness.generators import Terms


def problem(claim, *facts):
    reading = read([claim], facts)
    statement = reading.items[0][0]
    return statement, with_needs(reading.scope.facts, statement)


def algebra():
    return Algebra({}, 10**6)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6))
def test_the_normal_form_has_the_value_of_the_term(seed):
    terms = Terms(Random(seed))
    term, letters = terms.term(Shape(terms.size(), terms.size()), 3), Algebra({}, 5000)
    try:
        normal = Speller(letters, []).expanded(Reader(letters)(term))
    except OutOfBudget:
        return
    assert refute(equal(term, normal), trials=4, shrink=False).counterexample is None


@pytest.mark.parametrize("claim", ["A A^{-1} = I", "a / a = 1", "(u u^T)^{-1} u u^T = I", "AB = BA", r"\sqrt{a^2} = a"])
def test_reading_cancels_nothing_that_needs_a_condition(claim):
    statement, _ = problem(claim)
    assert Reader(algebra()).fact(statement).value


PROVED = [
    ("(X'X + lambda I)^{-1} X' = X'(XX' + lambda I)^{-1}", "lambda > 0"),
    ("tr(X (X'X)^{-1} X') = p", "X: n x p"),
    ("det(A + u v') = det(A) (1 + v' A^{-1} u)",),
    ("A'A >= (X'X)^{-1}", "X: n x p", "A: n x p", "A'X = I"),
    ("Q Q' = I", "Q: n x n", "Q'Q = I"),
]


def with_step_replaced(last, old, new):
    copies = {old: new}
    for step in in_order(last):
        if isinstance(step, Combined) and step is not old:
            rows = [row._replace(source=copies[row.source]) for row in step.rows]
            copies[step] = replace(step, rows=rows, base=step.base and copies[step.base])
        elif step is not old:
            copies[step] = replace(step, premises=[copies[p] for p in step.sources]) if step.sources else step
    return copies[last]


def corruptions(step):
    yield Step(step.fact)
    yield Supposed(step.fact)
    yield replace(step, fact=Fact(step.fact.kind, step.value * 2))
    if isinstance(step, Combined):
        for k, row in enumerate(step.rows):
            yield replace(step, rows=[*step.rows[:k], row._replace(factor=row.factor + 1), *step.rows[k + 1 :]])
    if isinstance(step, Applied) and step.premises:
        yield replace(step, premises=step.premises[1:])


@pytest.mark.parametrize("text", PROVED, ids=lambda text: text[0])
def test_each_corruption_of_a_certificate_is_rejected(text):
    claim, hypotheses = problem(*text)
    certificate = attempt(claim, hypotheses).certificate
    assert check(claim, hypotheses, certificate).claim == claim
    steps = [step for step in in_order(certificate.step) if not step.fact.is_evident]
    assert len(steps) > 2
    for step in steps:
        for corrupted in corruptions(step):
            with pytest.raises(Rejected):
                check(
                    claim, hypotheses, replace(certificate, step=with_step_replaced(certificate.step, step, corrupted))
                )


@pytest.mark.parametrize("text", PROVED, ids=lambda text: text[0])
def test_a_certificate_serves_no_other_claim_and_needs_its_hypotheses(text):
    claim, hypotheses = problem(*text)
    theorem, certificate, _ = attempt(claim, hypotheses)
    with pytest.raises(Rejected):
        check(replace(claim, right=build.neg(claim.right)), hypotheses, certificate)
    for used in theorem.hypotheses:
        with pytest.raises(Rejected):
            check(claim, [hypothesis for hypothesis in hypotheses if hypothesis != used], certificate)


def test_an_inverse_that_is_not_shown_to_exist_has_no_relation():
    claim, _ = problem("A^{-1} A = I")
    reader = Reader(algebra())
    value = reader(claim.left.args[1])
    step = Applied(reader.fact(claim), [Step(Fact(Kind.INJECTIVE, value))], inverses.LEFT_INVERSE, {"X": value})
    with pytest.raises(Rejected):
        check(claim, [], Derived(reader.algebra, step))


def test_a_symbol_is_symmetric_only_by_hypothesis():
    claim, _ = problem("A' = A")
    forged = Algebra({claim.right: symmetric(claim.right)}, 1000)
    with pytest.raises(Rejected):
        check(claim, [], Derived(forged, Step(Reader(forged).fact(claim))))


def test_an_inequality_is_no_equation():
    claim, (hypothesis,) = problem("a = 0", "a > 0")
    reader = Reader(algebra())
    step = Combined(reader.fact(claim), [Row(Given(reader.fact(hypothesis), hypothesis))])
    with pytest.raises(Rejected):
        check(claim, [hypothesis], Derived(reader.algebra, step))


def test_what_a_case_supposes_of_one_index_cannot_be_summed():
    vector, index = build.symbol("y", "n"), build.unit("i", "n")
    reader = Reader(algebra())
    entry, claim = reader(build.row(vector, index)), problem(r"\mathbf{1}^T y > 0", "y: n")[0]
    total = Summed(reader.fact(claim), [Supposed(Fact(Kind.DEFINITE, entry))], reader(index).letters[0])
    with pytest.raises(Rejected, match="not arbitrary"):
        check(claim, [], Derived(reader.algebra, Cases(total.fact, [total] * 3, entry)))


def test_a_rule_about_unit_vectors_takes_no_other_vector():
    letters = algebra()
    with pytest.raises(ShapeError):
        structure.UNIT.reader(letters, {"i": Reader(letters)(build.symbol("y", "n"))})


def test_a_reformulation_that_does_not_apply_is_rejected():
    claim, _ = problem("AB = BA")
    nothing = Derived(algebra(), Step(Fact(Kind.ZERO, Polynomial.scalar(0))))
    with pytest.raises(Rejected):
        check(claim, [], Reformulated(substitution.ASSUMPTION, [nothing]))


def test_only_the_check_makes_theorems():
    with pytest.raises(Rejected):
        Theorem(problem("AB = BA")[0], frozenset(), (), object())
