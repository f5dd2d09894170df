"""A change that leaves the meaning of a claim alone never turns proved into refuted, or the reverse.

Each claim gets one seeded mixture of the changes. INVARIANCE_ROUNDS=20 tries twenty.
"""

import os
from dataclasses import replace
from random import Random

import pytest

import derive
from derive.notation import latex, read
from derive.notation.reading import parse_all
from derive.notation.syntax import Kind, clauses, relate, symbol_name
from derive.terms.existence import symbols_in
from tests.claims.cases import cases
from tests.sampling import sampled

KINDS = [["A", "B", "G", "Q"], ["u", "v", "z", "h", "q"], ["lambda", "alpha", "gamma", "c", "k", "p"]]
CASES = [case for case in cases("prover", "exact") if case.label != "ask"]


def rewritten(node, change):
    return change(replace(node, args=tuple(rewritten(each, change) for each in node.args)))


def is_equation(node):
    return node.kind is Kind.CHAIN and [sign.text for sign in node.data] == ["="]


def with_givens_shuffled(random, claim, given):
    return claim, random.sample(given, len(given))


def with_summands_shuffled(random, claim, given):
    def change(node):
        is_free = node.kind is Kind.ADD and all(each.kind is not Kind.DERIVATIVE for each in node.args)
        return replace(node, args=tuple(random.sample(node.args, len(node.args)))) if is_free else node

    return rewritten(claim, change), [rewritten(each, change) for each in given]


def with_sides_swapped(random, claim, given):
    claim, *given = (
        replace(each, args=each.args[::-1]) if is_equation(each) and random.random() < 0.7 else each
        for each in (claim, *given)
    )
    return claim, given


def with_definitions(random, claim, given):
    return claim, [
        relate(each.args[0], ":=", each.args[1]) if is_equation(each) and symbol_name(each.args[0]) else each
        for each in given
    ]


def with_a_letter_renamed(random, claim, given):
    """Only a letter that stands for nothing else: no size, no subscript, and no partner in the other case."""
    nodes = [node for tree in (claim, *given) for node in tree.walk()]
    names = [node.data for node in nodes if node.kind is Kind.NAME]
    try:
        letters, scope = {name.letter for name in names}, read([claim], given).scope
    except derive.InputError:  # ill-shaped
        return claim, given
    taken = {letter.swapcase() for letter in letters} | scope.sizes | scope.indices
    taken |= {each for name in names for label in name.labels for each in (*label, name.letter)}
    pairs = [
        (old, new)
        for kind in KINDS
        for old in kind
        for new in kind
        if old in letters - taken and old not in "kp" and new not in letters | taken
    ]
    old, new = random.choice(pairs or [("", "")])

    def change(node):
        is_old = node.kind is Kind.NAME and node.data.letter == old
        return replace(node, data=node.data._replace(letter=new)) if is_old else node

    return rewritten(claim, change), [rewritten(each, change) for each in given]


def with_shapes_declared(random, claim, given):
    verdict = derive.prove(claim, given)
    shapes = [f"{latex(each)}: {each.shape}".replace("−", "-") for each in symbols_in(*verdict.claims, *verdict.facts)]
    return claim, [*parse_all([], shapes)[1], *given]


CHANGES = [with_shapes_declared, with_a_letter_renamed, with_definitions, with_sides_swapped]
CHANGES += [with_summands_shuffled, with_givens_shuffled]


def variant(random, claim, given):
    (claim,), given = parse_all([claim], given)
    given = [clause for tree in given for clause in clauses(tree)]
    for change in CHANGES:
        if random.random() < (0.2 if change is with_shapes_declared else 0.5):
            claim, given = change(random, claim, given)
    return claim, given


@pytest.mark.parametrize("round_", range(int(os.environ.get("INVARIANCE_ROUNDS", "1"))))
@pytest.mark.parametrize("part", sampled(range(16), 16))
def test_no_harmless_change_turns_a_verdict_over(part, round_):
    turned, kept = [], 0
    for label, claim, given in (share := CASES[part::16]):
        try:
            changed = variant(Random(f"{round_} {claim}"), claim, given)
            verdict = derive.prove(*changed).verdict
        except derive.InputError:
            continue
        kept += verdict != "unknown"
        if verdict == ("proved" if label == "false" else "refuted") and not derive.prove(claim, given).asks:
            turned.append((claim, given, changed))
    assert turned == []
    assert kept > 0.75 * len(share)
