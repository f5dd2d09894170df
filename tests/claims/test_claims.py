import json
from contextlib import suppress

import pytest

import derive
from derive.exact import holds
from tests.claims.cases import cases
from tests.sampling import sampled

READ = [case for case in cases() if case.label != "ask"]
ASKED = [case[1:] for case in cases() if case.label == "ask"]


@pytest.mark.parametrize(("claim", "given"), ASKED, ids=[claim[:60] for claim, _ in ASKED])
def test_what_may_mean_two_things_gets_a_question_or_is_refused(claim, given):
    with suppress(derive.InputError):
        result = derive.prove(claim, given)
        assert result.verdict == "unknown"
        assert result.asks


@pytest.mark.parametrize(("label", "claim", "given"), READ, ids=[case.claim[:60] for case in READ])
def test_verdict(label, claim, given):
    result = derive.prove(claim, given)
    assert result.verdict == {"true": "proved", "false": "refuted", "open": "unknown"}[label]
    if label == "true":
        assert json.dumps(result.certificate)
    if label == "false":
        assert all(holds(fact, result.counterexample, result.facts) is not False for fact in result.facts)


# The working is slow, and `benchmarks.working` makes all of them.
WORKED = [case for case in READ if case.label == "true" and len(case.claim) % 3 == 0]


@pytest.mark.parametrize("case", sampled(WORKED, 25), ids=lambda case: case.claim[:60])
def test_a_proof_is_put_in_words(case):
    assert derive.prove(case.claim, case.given).argument


@pytest.mark.parametrize(
    "case", sampled([case for case in READ if case.label == "false"], 5), ids=lambda c: c.claim[:60]
)
def test_each_repair_is_put_in_words(case):
    assert all(repair.says for repair in derive.prove(case.claim, case.given).repairs)
