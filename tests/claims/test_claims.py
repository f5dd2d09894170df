import json

import pytest

import derive
from derive.exact import holds
from tests.claims.cases import cases


@pytest.mark.parametrize(("label", "claim", "given"), list(cases()), ids=[case.claim[:60] for case in cases()])
def test_verdict(label, claim, given):
    result = derive.prove(claim, given)
    assert result.verdict == {"true": "proved", "false": "refuted", "open": "unknown"}[label]
    if label == "true":
        assert result.argument
        assert json.dumps(result.certificate)
    if label == "false":
        assert all(holds(fact, result.counterexample, result.facts) is not False for fact in result.facts)
        assert all(repair.says for repair in result.repairs)
