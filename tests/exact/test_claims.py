"""Each false claim is refuted. No true one is, and each has an example of its hypotheses."""

from copy import copy

import pytest

from derive.exact import holds, refute, witness
from derive.exact.evaluating.inspection import plain, shared
from derive.terms.existence import symbols_in
from tests.claims.cases import cases


def claims(label):
    return [(case.claim, "; ".join(case.given)) for case in cases("exact") if case.label == label]


@pytest.mark.parametrize(("text", "given"), claims("false"))
def test_a_false_claim_is_refuted(parse, text, given):
    claim, facts = parse(text, given)
    found = refute(claim, facts, shrink=False).counterexample
    assert found is not None
    assert holds(claim, found.values, facts) is not True


@pytest.mark.parametrize(("text", "given"), claims("true"))
def test_a_true_claim_stands_and_has_a_witness(parse, text, given):
    claim, facts = parse(text, given)
    assert refute(claim, facts, trials=8).counterexample is None
    assert witness(facts, claim.sides) is not None


def test_a_witness_is_found_once_equal_terms_are_no_longer_one_object(parse):
    claim, facts = parse(r"P \succeq Q", r"P \succ 0; Q \succ 0; P = A P A^T + Q")
    for side in (side for fact in facts for side in fact.sides):
        plain(side)
    shared.cache_clear()  # as in a long run
    for symbol in symbols_in(*facts):
        shared(copy(symbol))
    assert witness(facts, claim.sides) is not None
