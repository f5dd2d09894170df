"""Each false claim is refuted. No true one is, and each has an example of its hypotheses."""

from pathlib import Path

import pytest

from derive.exact import holds, refute, witness


def claims(label):
    paths = sorted((Path(__file__).parent / "claims").glob("*.txt"))
    lines = [line for path in paths for line in path.read_text(encoding="utf-8").splitlines() if line.startswith(label)]
    return [line.split(" | ", 1)[1].rsplit(" | ", 1) for line in lines]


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
