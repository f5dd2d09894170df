import json
from copy import deepcopy
from dataclasses import FrozenInstanceError, replace
from random import Random

import pytest

from derive.derivation.ledger import StepError
from derive.derivation.step import Step as Line
from derive.exact import refute
from derive.kernel.algebra import Algebra
from derive.kernel.check import Rejected, Theorem, check
from derive.kernel.inference import instance
from derive.kernel.letters import OutOfBudget
from derive.kernel.normal_form import Fact, FactKind, Normaliser
from derive.notation import read
from derive.operators import inverses
from derive.prover.attempt import Failure, Lemmas, attempt
from derive.prover.hypotheses import with_needs
from derive.prover.search.certificate import certificate_of
from derive.prover.search.inferences import (
    Absurd,
    Applied,
    Cases,
    Combined,
    Derived,
    Given,
    Inference,
    Row,
    Summed,
    Supposed,
)
from derive.prover.spelling import Speller
from derive.prover.verdict import Verdict
from derive.rules import definiteness, structure
from derive.rules.sequent import Reformulation, Sequent
from derive.rules.table import REFORMULATIONS, RULES
from derive.script import Derivation
from derive.terms import Shape, ShapeError, Size, build
from derive.terms.rule import Rule
from derive.terms.statement import equal, symmetric
from tests.soundness.generators import Terms


def problem(claim, *facts):
    reading = read([claim], facts)
    statement = reading.items[0][0]
    return statement, with_needs(reading.scope.facts, statement)


def algebra():
    return Algebra({}, 10**6)


def written(claim, hypotheses, reader, step):
    return certificate_of(Derived(Sequent.of(claim, hypotheses), reader.algebra, step))


def test_the_normal_form_has_the_value_of_the_term():
    checked = 0
    for seed in range(300):
        terms = Terms(Random(seed))
        term, letters = terms.term(Shape(terms.size(), terms.size()), 3), Algebra({}, 5000)
        try:
            normal = Speller(letters, []).expanded(Normaliser(letters)(term))
        except OutOfBudget:
            continue
        trials = refute(equal(term, normal), trials=4, shrink=False)
        assert trials.counterexample is None, term
        checked += trials.held > 0
    assert checked > 250


@pytest.mark.parametrize("claim", ["A A^{-1} = I", "a / a = 1", "(u u^T)^{-1} u u^T = I", "AB = BA", r"\sqrt{a^2} = a"])
def test_reading_cancels_nothing_that_needs_a_condition(claim):
    statement, _ = problem(claim)
    assert Normaliser(algebra()).fact(statement).value


PROVED = [
    ("(X'X + lambda I)^{-1} X' = X'(XX' + lambda I)^{-1}", "lambda > 0"),
    ("tr(X (X'X)^{-1} X') = p", "X: n x p"),
    ("det(A + u v') = det(A) (1 + v' A^{-1} u)",),
    ("A'A >= (X'X)^{-1}", "X: n x p", "A: n x p", "A'X = I"),
    ("Q Q' = I", "Q: n x n", "Q'Q = I"),
]


def corruptions(step):
    if step["by"] == "combined":
        for place, (left, op, right) in enumerate(step["rows"]):
            doubled = [*left[:2], left[2] * 2]
            yield step | {"rows": [*step["rows"][:place], [doubled, op, right], *step["rows"][place + 1 :]]}
    if step["by"] == "applied":
        yield step | {"rule": "pi"}
    if step.get("from"):
        yield step | {"from": step["from"][1:]}
        yield step | {"by": "evident"}
    yield step | {"by": "supposed"}


@pytest.mark.parametrize("text", PROVED, ids=lambda text: text[0])
def test_a_certificate_can_be_stored_and_each_corruption_of_it_is_rejected(text):
    claim, hypotheses = problem(*text)
    certificate = json.loads(json.dumps(attempt(claim, hypotheses).certificate))
    assert check(claim, hypotheses, certificate).claim == claim
    assert len(certificate["steps"]) > 2
    for place, step in enumerate(certificate["steps"]):
        for corrupted in corruptions(step):
            changed = deepcopy(certificate)
            changed["steps"][place] = corrupted
            with pytest.raises(Rejected):
                check(claim, hypotheses, changed)


@pytest.mark.parametrize("text", PROVED, ids=lambda text: text[0])
def test_a_certificate_serves_no_other_claim_and_needs_its_hypotheses(text):
    claim, hypotheses = problem(*text)
    proof = attempt(claim, hypotheses)
    with pytest.raises(Rejected):
        check(replace(claim, right=build.neg(claim.right)), hypotheses, proof.certificate)
    for used in proof.theorem.hypotheses:
        with pytest.raises(Rejected):
            check(claim, [hypothesis for hypothesis in hypotheses if hypothesis != used], proof.certificate)


COMMUTES, _ = problem("AB = BA")
TRIVIAL = {"letters": [], "steps": [{"by": "evident", "is": "zero", "value": [[1], [1], []]}]}


def test_a_made_up_rule_has_no_force():
    reader, made_up = Normaliser(algebra()), Rule("inverse", COMMUTES, "All matrices commute.")
    values = {symbol.data: reader(symbol) for symbol in made_up.symbols}
    certificate = written(COMMUTES, [], reader, Applied(reader.fact(COMMUTES), [], definiteness.SQUEEZE, values))
    for rule in (made_up, made_up.name, "commutes"):
        certificate["steps"][0]["rule"] = rule
        with pytest.raises(Rejected):
            check(COMMUTES, [], certificate)
    with pytest.raises(TypeError):
        RULES["commutes"] = made_up
    with pytest.raises(FrozenInstanceError):
        RULES["squeeze"].needs = ()


def test_a_function_is_no_reformulation():
    zero = build.number(0)
    made_up = Reformulation("assumption", lambda sequent: [sequent.aimed_at(equal(zero, zero))], "It is clear.")
    assert check(equal(zero, zero), [], TRIVIAL)
    for rule in (made_up, made_up.apply, made_up.name):
        with pytest.raises(Rejected):
            check(COMMUTES, [], {"rule": rule, "parts": [TRIVIAL]})
    with pytest.raises(TypeError):
        REFORMULATIONS["assumption"] = made_up


def test_an_altered_algebra_has_no_force():
    reader = Normaliser(algebra())
    first, second = (reader(factor) for factor in COMMUTES.left.args)
    reader.algebra._letters[second.letters[0].op, second.shape, "B", ()] = first
    fact = Normaliser(reader.algebra).fact(COMMUTES)
    assert fact.is_evident
    with pytest.raises(Rejected):
        check(COMMUTES, [], written(COMMUTES, [], reader, Inference(fact)))


def test_a_symbol_is_symmetric_only_by_hypothesis():
    claim, _ = problem("A' = A")
    reader = Normaliser(Algebra({claim.right: symmetric(claim.right)}, 1000))
    with pytest.raises(Rejected):
        check(claim, [], written(claim, [], reader, Inference(reader.fact(claim))))


def test_a_verdict_that_says_proved_is_no_lemma():
    forged = Verdict("proved", COMMUTES, "Trust me.")
    certificate = attempt(COMMUTES, [COMMUTES]).certificate
    with pytest.raises(Rejected):
        check(COMMUTES, [], certificate, lemmas=[forged])
    derivation = Derivation("Forged", given=["A, B: n x n"])
    derivation.steps.append(Line("proved", "", (COMMUTES,), number=1, proofs=(forged,)))
    assert derivation.lemmas == []
    with pytest.raises(StepError):
        derivation.step("AB = BA", "By the step before.", using=derivation.steps[0])


def test_a_lemma_brings_its_hypotheses_with_it():
    lemma = attempt(COMMUTES, [COMMUTES]).theorem
    certificate = attempt(COMMUTES, [COMMUTES], lemmas=Lemmas([lemma])).certificate
    assert attempt(COMMUTES, [], lemmas=Lemmas([lemma])) is Failure.REJECTED
    with pytest.raises(Rejected, match="needs what is not given"):
        check(COMMUTES, [], certificate, [lemma])


def test_a_lemma_about_a_constant_does_not_apply_to_what_is_random():
    claim, hypotheses = problem("E[x + v] = v", "x: n", "v: n", "x ~ N(0, I)", "v ~ N(0, I)")
    lemma, certificate, *_ = attempt(claim, hypotheses[:1])
    with pytest.raises(Rejected, match="does not apply"):
        check(claim, hypotheses, certificate, [lemma])


def test_a_size_is_at_least_one():
    """At n = 0 the rule n ≥ 1 would be absurd, and prove anything."""
    reader, values = Normaliser(algebra()), {"n": Size.of(0)}
    absurd = Applied(
        instance(definiteness.SIZE, reader.algebra, values).fact(definiteness.SIZE.gives), [], definiteness.SIZE, values
    )
    with pytest.raises(Rejected, match="may not be a size"):
        check(COMMUTES, [], written(COMMUTES, [], reader, Absurd(reader.fact(COMMUTES), [absurd])))


def test_an_inverse_that_is_not_shown_to_exist_has_no_relation():
    claim, _ = problem("A^{-1} A = I")
    reader = Normaliser(algebra())
    value = reader(claim.left.args[1])
    step = Applied(
        reader.fact(claim), [Inference(Fact(FactKind.INJECTIVE, value))], inverses.LEFT_INVERSE, {"X": value}
    )
    with pytest.raises(Rejected, match="does not follow"):
        check(claim, [], written(claim, [], reader, step))


def test_an_inequality_is_no_equation():
    claim, hypotheses = problem("a = 0", "a > 0")
    reader = Normaliser(algebra())
    step = Combined(reader.fact(claim), [Row(Given(reader.fact(hypotheses[0]), hypotheses[0]))])
    with pytest.raises(Rejected, match="only equations"):
        check(claim, hypotheses, written(claim, hypotheses, reader, step))


def test_a_supposition_must_be_discharged():
    reader = Normaliser(algebra())
    with pytest.raises(Rejected, match="never discharged"):
        check(COMMUTES, [], written(COMMUTES, [], reader, Supposed(reader.fact(COMMUTES))))


def test_what_a_case_supposes_of_one_index_cannot_be_summed():
    vector, index = build.symbol("y", "n"), build.unit("i", "n")
    reader = Normaliser(algebra())
    entry, claim = reader(build.row(vector, index)), problem(r"\mathbf{1}^T y > 0", "y: n")[0]
    total = Summed(reader.fact(claim), [Supposed(Fact(FactKind.DEFINITE, entry))], reader(index).letters[0])
    with pytest.raises(Rejected, match="not arbitrary"):
        check(claim, [], written(claim, [], reader, Cases(total.fact, [total] * 3, entry)))


def test_a_rule_about_unit_vectors_takes_no_other_vector():
    letters = algebra()
    with pytest.raises(ShapeError):
        instance(structure.UNIT, letters, {"i": Normaliser(letters)(build.symbol("y", "n"))})


def test_only_the_check_makes_theorems():
    with pytest.raises(Rejected):
        Theorem(COMMUTES, frozenset(), (), (), object())
    with pytest.raises(Rejected):
        replace(check(equal(build.number(0), build.number(0)), [], TRIVIAL), claim=COMMUTES, seal=None)
