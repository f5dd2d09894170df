"""The trusted rules, held against exact evaluation, which shares no logic with them."""

from random import Random

import pytest

from derive.exact import refute
from derive.notation import read
from derive.operators import absolute_values, inverses, logarithms
from derive.rules import definiteness, expansions, randomness, table, termwise
from derive.rules.sequent import Sequent
from derive.terms import SCALAR, Shape, Size, build
from derive.terms.binding import substitute, unfold
from derive.terms.existence import conditions, indices_in
from derive.terms.sizes import ONE
from derive.terms.statement import equal
from tests.soundness.generators import SYMBOLS, N, Terms

RULES = list(table.RULES.values())


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_rule_holds_in_exact_trials(rule):
    """A rule is used at single values of its indices, so those of its needs are fixed here, as places."""
    fixed = {index: build.unit(Size.of(index.data), index.shape.rows) for index in indices_in(*rule.needs)}
    gives, *needs = (each.map(lambda side: substitute(side, fixed)) for each in (rule.gives, *rule.needs))
    trials = refute(gives, needs, 60)
    assert trials.counterexample is None
    assert trials.held


@pytest.mark.parametrize(
    "rule", [rule for rule in RULES if rule is not logarithms.LOG_SIGN], ids=lambda rule: rule.name
)
def test_what_a_rule_writes_exists_under_its_needs(rule):
    """The kernel gives a value even to what does not exist, and no rule may say anything of that value."""
    stated = conditions(*(side for need in rule.needs for side in need.sides))
    for condition in conditions(*rule.gives.sides):
        assert condition in stated or refute(condition, rule.needs, 30).counterexample is None


@pytest.mark.parametrize(
    "rule",
    [
        inverses.LEFT_INVERSE,
        definiteness.GRAM.strict,
        definiteness.SCHUR.weak,
        absolute_values.ABS_POSITIVE,
        inverses.GRAM_ZERO,
    ],
)
def test_the_trials_notice_a_missing_need(rule):
    assert refute(rule.gives, rule.needs[1:], 60).counterexample


def expanded(rule, term, facts=()):
    """The term after the rule, with what that needs; or None, if the rule leaves it."""
    parts = rule.apply(Sequent.of(equal(term, build.zero(term.shape)), facts))
    return parts and (parts[0].goal.left, [part.goal for part in parts[1:]])


def test_derivatives_agree_with_dual_numbers():
    checked = 0
    for seed in range(250):
        random = Random(seed)
        variable = random.choice(SYMBOLS)
        shape = Shape(N, ONE) if variable.shape.cols == ONE and random.random() < 0.3 else SCALAR
        term = build.derivative(unfold(Terms(random, 0.15, [*SYMBOLS, *[variable] * 6]).term(shape, 3)), variable)
        if found := expanded(expansions.DERIVATIVE, term):
            trials = refute(equal(term, found[0]), found[1], 4, shrink=False)
            assert trials.counterexample is None, term
            checked += trials.held > 0
    assert checked > 100


def test_moments_agree_with_cubature():
    scope = read([], ["u: n", "v: n", "A: n x n", "w: p", "X: n x p", "u ~ N(v, A)", "w ~ N(X^T u, I)"]).scope
    random_symbols = [scope.symbols["u"], scope.symbols["w"]]
    checked = 0
    for seed in range(150):
        body = unfold(Terms(Random(seed), 0, SYMBOLS + random_symbols * 6).term(SCALAR, 3))
        for term in (build.expectation(body), build.covariance(random_symbols[0], body)):
            if found := expanded(randomness.MOMENTS, term, scope.facts):
                trials = refute(equal(term, found[0]), scope.facts, 2, shrink=False)
                assert trials.counterexample is None, term
                checked += trials.held > 0
    assert checked > 100


@pytest.mark.parametrize(("spread", "count"), [("Cov(u) = A", 1), ("E[u u'] = A", 1)])
def test_what_is_learnt_of_a_covariance_holds_in_exact_trials(spread, count):
    facts = read([], ["u: n", "E[u] = v", spread]).scope.facts
    (part,) = randomness.COVARIANCE.apply(Sequent.of(facts[0], facts))
    learnt = part.hypotheses.keys() - facts
    assert len(learnt) == count
    for statement in learnt:
        trials = refute(statement, facts, 30)
        assert trials.counterexample is None
        assert trials.held


@pytest.mark.parametrize(
    "formula",
    [
        r"\nabla_w (-\frac1n \sum_i \log(1 + e^{x_i^T w}) + w^T w)",
        r"X (\sum_i y_i x_i)(\sum_i y_i) / (\sum_i y_i^2) - X w",
        r"(\sum_j w_j)(\sum_i x_i)^T + (\sum_i y_i)^2 w^T",
    ],
)
def test_the_shares_of_a_term_sum_to_it(formula):
    (term,) = read([formula], ["X: n x p", "y: n", "w: p"]).items
    index = build.unit("k", "n")
    trials = refute(equal(term, build.summation(termwise.share(term, index), index)), [], 30)
    assert trials.counterexample is None
    assert trials.held


@pytest.mark.parametrize(
    ("rule", "formula"),
    [
        (expansions.DENSITY, r"\mathcal{N}(y; \mu, \Sigma)"),
        (expansions.PRODUCT, r"\prod_{i=1}^n y_i"),
        (expansions.PRODUCT, r"\prod_{i=1}^n \exp(y_i)"),
        (expansions.LOG_EXP, r"\log \exp(y^T y)"),
        (expansions.EVEN_NORM, r"\|y\|^6"),
    ],
)
def test_expansions_keep_the_value(rule, formula):
    (term,) = read([formula], ["y: n"]).items
    value, needs = expanded(rule, term)
    trials = refute(equal(term, value), needs, 30)
    assert trials.counterexample is None
    assert trials.held
