"""From a claim to a verdict: try to refute it, then to prove it, then say what was tried."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from derive.exact import Trials, refute, witness
from derive.proof.attempt import BUDGET, Failure, Proof, attempt
from derive.proof.dependents import with_dependents
from derive.proof.hypotheses import ensured_by, needs, open_conditions, with_needs
from derive.proof.verdict import Verdict
from derive.rules.moments import MOMENTS, laws, varying
from derive.terms import Op, Relation, Statement
from derive.terms.existence import symbols_in
from derive.terms.optimum import Optimum, optimum_claim

_FIRST_TRIALS = 8
_BUDGET_WITHOUT_LEMMAS = 40_000

_Lemmas = dict[Statement, tuple[Verdict, frozenset[Statement]]]  # each with the hypotheses here that it rests on


class Effort(NamedTuple):
    """How long to go on before the answer is "unknown". It never changes what counts as proved or refuted."""

    trials: int
    budget: int  # of the search for a proof
    persists: bool  # even where no point is found that meets the hypotheses


THOROUGH = Effort(200, BUDGET, persists=True)


def decide(
    claim: Statement, facts: Sequence[Statement] = (), lemmas: Sequence[Verdict] = (), effort: Effort = THOROUGH
) -> Verdict:
    """`lemmas` are earlier verdicts. Those that were proved from what holds here too may be used."""
    claim, notes = with_dependents(claim, facts)
    return replace(_decide(claim, tuple(facts), lemmas, effort), inferred=notes)


def _decide(claim: Statement, facts: tuple[Statement, ...], lemmas: Sequence[Verdict], effort: Effort) -> Verdict:
    if (trials := refute(claim, facts, _FIRST_TRIALS)).counterexample:
        return _refuted(claim, facts, trials)
    is_promising = effort.persists or trials.held > 0
    proof, usable = _search(claim, facts, lemmas, effort.budget if is_promising else effort.budget // 8)
    if isinstance(proof, Proof) and (example := witness([*facts, *needs(claim)], claim.sides)):
        return _proved(claim, facts, proof, usable, example.forced)
    if is_promising and (trials := refute(claim, facts, effort.trials)).counterexample:
        return _refuted(claim, facts, trials)
    if not laws(facts) and any(node.op in (*MOMENTS, Op.NORMAL) for node in claim.walk()):
        return Verdict("unknown", claim, "Say which symbols are random, as in x ~ N(μ, Σ).", facts)
    return Verdict("unknown", claim, _what_was_tried(proof, trials), facts)


def follows(
    claim: Statement, facts: Sequence[Statement] = (), lemmas: Sequence[Verdict] = (), effort: Effort = THOROUGH
) -> bool:
    """Whether the kernel accepts a proof. Unlike `decide`, it does not ask whether the facts can be met."""
    return isinstance(_search(with_dependents(claim, facts)[0], tuple(facts), lemmas, effort.budget)[0], Proof)


def _search(
    claim: Statement, facts: tuple[Statement, ...], lemmas: Sequence[Verdict], budget: int
) -> tuple[Proof | Failure, _Lemmas]:
    hypotheses = with_needs(facts, claim)
    if not lemmas:
        return attempt(claim, hypotheses, budget), {}
    if isinstance(proof := attempt(claim, hypotheses, _BUDGET_WITHOUT_LEMMAS), Proof):
        return proof, {}
    usable = _usable(lemmas, claim, facts, hypotheses)
    if usable and isinstance(helped := attempt(claim, (*hypotheses, *usable), budget), Proof):
        return helped, usable
    return attempt(claim, hypotheses, budget) if proof is Failure.BUDGET else proof, {}


def _usable(
    lemmas: Sequence[Verdict], claim: Statement, facts: tuple[Statement, ...], hypotheses: tuple[Statement, ...]
) -> _Lemmas:
    known = set(symbols_in(claim, *facts))
    usable: _Lemmas = {}
    for lemma in lemmas:
        statement = lemma.statement
        if lemma.verdict != "proved" or statement is None or statement in hypotheses:
            continue
        if known.issuperset(symbols_in(statement)) and _fits(lemma, statement, claim, facts):
            grounds = [ensured_by(premise, hypotheses) for premise in (*lemma.premises, *needs(statement))]
            if None not in grounds:
                usable[statement] = lemma, frozenset().union(*filter(None, grounds))
    return usable


def _fits(lemma: Verdict, statement: Statement, claim: Statement, facts: tuple[Statement, ...]) -> bool:
    """Hypotheses say what is random and where a variable ranges. A lemma must agree, and change neither."""
    nodes, wanted = list(statement.walk()), list(claim.walk())
    random = laws(facts)
    if any(node.op in (*MOMENTS, Op.NORMAL) for node in nodes) and laws(lemma.facts) != random:
        return False
    if laws([statement]):
        return False
    is_about_noise = statement.relation is Relation.EQUAL and any(random.keys() & varying(s) for s in statement.sides)
    if is_about_noise and any(node.op in (*MOMENTS, Op.NORMAL) for node in wanted):
        return False
    optima = [Optimum.of(node) for node in nodes if node.op is Op.OPTIMUM]
    if any(set(optimum.bounds(lemma.facts)) != set(optimum.bounds(facts)) for optimum in optima):
        return False
    others = [node for fact in facts for node in fact.walk()]
    return not any(Optimum.of(node).bounds([statement]) for node in wanted + others if node.op is Op.OPTIMUM)


def _proved(
    claim: Statement, facts: tuple[Statement, ...], proof: Proof, usable: _Lemmas, forced: tuple[str, ...]
) -> Verdict:
    hypotheses = with_needs(facts, claim)
    lemmas = [usable[statement] for statement in usable if statement in proof.theorem.hypotheses]
    rests_on = proof.theorem.hypotheses.union(*(grounds for _, grounds in lemmas))
    rules = [rule.name for rule in proof.theorem.rules] + [name for lemma, _ in lemmas for name in lemma.rules]
    reason = "The kernel checked it for all sizes."
    if optimum_claim(claim):
        reason += " The point is an optimum; the claim does not say that it is the only one."
    if forced:
        reason = f"The kernel checked it, but every example found that meets the hypotheses has {' and '.join(forced)}."
    return Verdict(
        "proved",
        claim,
        reason,
        facts,
        conditions=open_conditions(claim, facts),
        premises=tuple(hypothesis for hypothesis in hypotheses if hypothesis in rests_on),
        rules=tuple(dict.fromkeys(rules)),
        proofs=(proof,),
    )


def _refuted(claim: Statement, facts: tuple[Statement, ...], trials: Trials) -> Verdict:
    assert trials.counterexample is not None
    reason = "It fails in exact arithmetic, at values that satisfy everything given."
    return Verdict(
        "refuted", claim, reason, facts, counterexample=trials.counterexample.values, sides=trials.counterexample.sides
    )


def _what_was_tried(proof: Proof | Failure, trials: Trials) -> str:
    if isinstance(proof, Proof):
        return (
            "It follows from the hypotheses, but no example was found that meets them all: they may be contradictory."
        )
    if not trials.held:
        return f"No exact trial could be made that meets the hypotheses and gives both sides a value; {proof.value}."
    return f"It holds in {trials.held} exact trials up to size {trials.largest}; {proof.value}."
