"""The closed forms of moments and integrals for random terms, held against exact cubature."""

from random import Random

import pytest

from derive import operators as ops
from derive.exact import refute
from derive.notation import latex, read, to_sympy, unicode
from derive.rules import randomness
from derive.rules.sequent import Sequent
from derive.terms import SCALAR, build, chance
from derive.terms.binding import free_symbols, unfold
from derive.terms.statement import equal
from tests.sampling import sampled
from tests.soundness.generators import SYMBOLS, Terms

SHAPES = ["u: n", "v: n", "w: p", "A: n x n", "X: n x p"]
MODELS = {
    "no distribution": ("u w", ["E[u] = v", "w is random"]),
    "correlated Gaussians": ("u w", ["u ~ N(v, I)", "w ~ N(0, I)", "Cov(u, w) = X"]),
    "independent": ("u w", ["u is independent of w"]),
    "independent entries": ("u", ["u has independent entries", "E[u] = 0", "E[u_i^2] = 2", "E[u_i^3] = s_3"]),
    "rows": ("X u", ["x_i ~ N(w, I + w w')", "u ~ N(0, I)"]),
    "stages": ("u w", ["u ~ N(v, I)", "w ~ N(X'u, I)"]),
    "conditional means": ("u w", ["E[u] = v", "E[w | u] = X'u", "Cov(w | u) = I"]),
}
ROUNDS = 25


def bodies(symbols):
    for seed in range(ROUNDS):
        body = unfold(Terms(Random(seed), 0, SYMBOLS + symbols * 6).term(SCALAR, 3))
        if {*symbols} & {*free_symbols(body)}:
            yield body


def is_checked(rule, term, facts):
    """Whether the rule rewrites the term, and a trial could be made. No trial may tell the two apart."""
    parts = rule.apply(Sequent.of(equal(term, build.zero(term.shape)), facts))
    if not parts or parts[0].goal.left == term:
        return False
    names = [h for h in parts[0].hypotheses if h.left.op in chance.MOMENTS and h not in facts]
    trials = refute(equal(term, parts[0].goal.left), [*facts, *names], 2, shrink=False)
    assert trials.counterexample is None, term
    return trials.held > 0


@pytest.mark.parametrize("model", sampled(MODELS, 4))
def test_moments_agree_with_cubature(model):
    names, given = MODELS[model]
    scope = read(["E[u]"], [*SHAPES, *given]).scope
    random, checked = [scope.symbols[name] for name in names.split()], 0
    for body in bodies(random):
        moments = [build.expectation(body), build.covariance(scope.symbols["u"], body)]
        moments += [build.expectation(chance.given(body, [seen])) for seen in random]
        checked += sum(is_checked(randomness.MOMENTS, moment, scope.facts) for moment in moments)
    assert checked >= 8


@pytest.mark.parametrize("exponent", ["v'u", "v'u - u'(I + XX')u"])
def test_integrals_agree_with_cubature(exponent):
    (power, mean, spread), scope = (reading := read([exponent, "v", "I + AA'"], SHAPES)).items, reading.scope
    u, checked = scope.symbols["u"], 0
    for body in bodies([u]):
        tilted = build.mul(body, ops.exp(power))
        integrals = chance.integral(tilted, u), chance.integral(tilted, u, build.normal(mean, spread))
        checked += sum(is_checked(randomness.INTEGRAL, each, []) for each in integrals)
    assert checked >= 5


@pytest.mark.parametrize(
    "claim",
    [
        r"E[w \mid u] = Cov(w, u \mid u) v",
        r"w \mid u \sim N(X'u, I)",
        r"\int \exp(-u'u) du = E_{u \sim N(v, I)}[u'v]",
        r"KL(N(v, I) \| N(0, I + XX')) \geq 0",
        "Au is independent of Xw",
        "u has independent entries",
    ],
)
def test_what_is_printed_reads_back(claim):
    reading = read([claim], [*SHAPES, *MODELS["stages"][1]])
    ((statement,),), scope = reading.items, reading.scope
    for written in (unicode(statement), latex(statement), to_sympy(statement, scope)):
        ((back,),) = read([written], scope=scope).items
        assert refute(equal(back.left, statement.left), scope.facts, 2).counterexample is None
        assert (back.left.op, back.relation) == (statement.left.op, statement.relation)
