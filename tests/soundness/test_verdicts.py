"""The prover and the evaluator share no logic, so a claim that one proves and the other refutes shows a fault.

SOUNDNESS_ROUNDS=100 runs a hundred times as many cases.
"""

import os
from collections import Counter
from random import Random

import pytest

from derive.exact import refute, witness
from derive.notation import unicode
from derive.prover.decide import follows
from derive.terms.existence import conditions
from tests.soundness import oracle
from tests.soundness.generators import doubtful_case, identities, symbols_of, true_case

rounds = pytest.mark.parametrize("round_", range(int(os.environ.get("SOUNDNESS_ROUNDS", "1"))))


def cases(make, round_, count):
    return [make(Random(seed)) for seed in range(round_ * count, (round_ + 1) * count)]


def written(case):
    return f"{unicode(case.claim)} given {'; '.join(map(unicode, case.facts))}"


def can_be_checked(case, values):
    return oracle.is_in_reach(*case.sides) and "≈" not in str(values)


def assert_hypotheses_hold(case, values):
    for hypothesis in (*case.facts, *conditions(*case.sides)):
        assert oracle.holds(hypothesis, values), f"{unicode(hypothesis)} fails in {written(case)}"


def test_each_identity_has_an_example_and_holds_there():
    for case in identities():
        trials = refute(*case, trials=4)
        assert trials.counterexample is None, written(case)
        assert trials.held and witness(case.facts, case.claim.sides), written(case)


@rounds
def test_true_identities_are_never_refuted(round_):
    tried = [(case, refute(*case, trials=8)) for case in cases(true_case, round_, 100)]
    assert [written(case) for case, trials in tried if trials.counterexample] == []
    assert sum(trials.held > 0 for _, trials in tried) >= 85


@rounds
def test_nothing_is_both_proved_and_false(round_):
    seen = Counter()
    for case in cases(doubtful_case, round_, 40):
        is_proved = follows(*case)
        is_false = refute(*case, trials=40 if is_proved else 8, shrink=False).counterexample is not None
        assert not (is_proved and is_false), written(case)
        seen.update(proved=is_proved, refuted=is_false)
    assert seen["proved"] and seen["refuted"] >= 10


@rounds
def test_counterexamples_meet_their_hypotheses_and_break_their_claims(round_):
    checked = 0
    for case in cases(doubtful_case, round_, 100):
        found = refute(*case, trials=8).counterexample
        if found and can_be_checked(case, found.values):
            values = oracle.read_values(found.values, symbols_of(case))
            assert_hypotheses_hold(case, values)
            assert not oracle.holds(case.claim, values), written(case)
            checked += 1
    assert checked >= 30


@rounds
def test_witnesses_meet_their_hypotheses(round_):
    checked = 0
    for case in cases(true_case, round_, 100):
        found = witness(case.facts, case.claim.sides) if case.facts else None
        if found and can_be_checked(case, found.values):
            assert_hypotheses_hold(case, oracle.read_values(found.values, symbols_of(case)))
            checked += 1
    assert checked >= 10
