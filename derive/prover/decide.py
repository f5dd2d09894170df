"""From a claim to a verdict: try to refute it, then to prove it, then say what was tried."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle
from typing import NamedTuple

from derive.exact import Trials, small_witness
from derive.exact.sampling.functions import polynomial
from derive.kernel.check import Theorem
from derive.notation import unicode
from derive.notation.choices import Gap
from derive.prover import unreached
from derive.prover.allowance import Allowance, try_out
from derive.prover.attempt import BUDGET, Failure, Proof, attempt
from derive.prover.hypotheses import needs, open_conditions, premises, usable, with_needs
from derive.prover.routes import is_about_convexity
from derive.prover.symmetry import complex_eigenvalues
from derive.prover.verdict import Verdict
from derive.report.account import how_checked
from derive.terms import Op, Statement, build

_FIRST_TRIALS = 8
_WORK_PER_NEED = 500
_BUDGET_WITHOUT_LEMMAS = 40_000


class Effort(NamedTuple):
    """How long to go on before the answer is "unknown". It never changes what counts as proved or refuted."""

    trials: int
    budget: int  # of the search for a proof
    persists: bool  # even where no point is found that meets the hypotheses
    trials_before_proof: int = _FIRST_TRIALS  # that must hold; the others are made only if no proof is found
    shrinks: bool = True  # a counterexample to the smallest, for a reader


THOROUGH = Effort(200, BUDGET, persists=True)


def decide(
    claim: Statement,
    facts: Sequence[Statement] = (),
    lemmas: Sequence[Theorem] = (),
    effort: Effort = THOROUGH,
    allowance: Allowance | None = None,
) -> Verdict:
    """`lemmas` are earlier theorems. Those that were proved from what holds here too may be used."""
    facts, allowance = tuple(facts), allowance or Allowance()
    if allowance.left <= 0:
        return Verdict("unknown", claim, "The work allowed for one claim is used up; split it into steps.", facts)
    tried = partial(try_out, claim, facts, allowance=allowance, shrink=effort.shrinks)
    if (trials := tried(_FIRST_TRIALS, enough=effort.trials_before_proof)).counterexample:
        return _refuted(claim, facts, trials)
    is_promising = effort.persists or trials.held > 0
    proof = _search(claim, facts, lemmas, effort.budget if is_promising else effort.budget // 8, allowance)
    if reason := complex_eigenvalues(claim, facts, proof):
        return Verdict("unknown", claim, reason, facts, asks=Gap(reason, frozenset()))
    if isinstance(proof, Proof) and (example := small_witness([*facts, *needs(claim)], claim.sides)):
        allowance.left -= _WORK_PER_NEED * len(needs(claim))
        if example.merges_sizes and (free := small_witness(facts)) and not free.merges_sizes:
            sizes = " and ".join(example.forced)
            reason = f"It holds where both sides exist, but every such example found has {sizes}. If so, use one size."
            return Verdict("unknown", claim, reason, facts)
        return _proved(claim, facts, proof, example.forced)
    if is_promising and allowance.left > 0 and (trials := tried(effort.trials)).counterexample:
        return _refuted(claim, facts, trials)
    if reason := unreached.about_chance(claim, facts, has_a_value=trials.held > 0):
        return Verdict("unknown", claim, reason, facts)
    return Verdict("unknown", claim, _what_was_tried(proof, trials), facts)


def follows(
    claim: Statement, facts: Sequence[Statement] = (), lemmas: Sequence[Theorem] = (), effort: Effort = THOROUGH
) -> bool:
    """Whether the kernel accepts a proof. Unlike `decide`, it does not ask whether the facts can be met."""
    return isinstance(_search(claim, tuple(facts), lemmas, effort.budget, Allowance()), Proof)


def _search(
    claim: Statement, facts: tuple[Statement, ...], lemmas: Sequence[Theorem], budget: int, allowance: Allowance
) -> Proof | Failure:
    hypotheses = with_needs(facts, claim)
    search = partial(attempt, claim, hypotheses, allowance=allowance)
    if not lemmas:
        return search(budget)
    first_budget = _BUDGET_WITHOUT_LEMMAS
    if is_about_convexity(claim):  # Such a claim is taken apart, and a lemma helps only if it is the whole.
        same, first_budget = usable([lemma for lemma in lemmas if lemma.claim == claim], claim, hypotheses), budget
        search = partial(search, lemmas=same)
    if isinstance(proof := search(first_budget), Proof):
        return proof
    offered = usable(lemmas, claim, hypotheses)
    if offered.theorems and isinstance(helped := search(budget, lemmas=offered), Proof):
        return helped
    return search(budget) if proof is Failure.BUDGET and first_budget < budget else proof


def _proved(claim: Statement, facts: tuple[Statement, ...], proof: Proof, forced: tuple[str, ...]) -> Verdict:
    return Verdict(
        "proved",
        claim,
        how_checked(claim, forced),
        facts,
        conditions=open_conditions(claim, facts),
        premises=premises(proof.theorem),
        forced=forced,
        rules=proof.theorem.rules,
        proofs=(proof,),
    )


def _refuted(claim: Statement, facts: tuple[Statement, ...], trials: Trials) -> Verdict:
    assert trials.counterexample is not None
    reason = "It fails in exact arithmetic, at values that satisfy everything given."
    if (filler := trials.counterexample.filler) is not None:
        rest = (
            "Each large matrix goes on with ones down its diagonal, and all else is 0." if filler else "All else is 0."
        )
        reason += f" Only the top left corners are shown. {rest}"
    calls = {node.data: node for node in claim.walk() if node.op is Op.APPLIED and not node.data.by}
    for call in calls.values():
        point = [build.symbol(name, *x.shape) for name, x in zip(cycle("tuvs"), call.args, strict=False)]
        general = call.with_args(*point)
        reason += f" There {unicode(general)} is {unicode(polynomial(general, facts))}."
    for symbol, moment in trials.counterexample.unstated.items():
        jumps = "the size of the Poisson jumps that make up half of the noise; the rest is Gaussian"
        reason += f" {unicode(symbol)} is {unicode(moment) if moment else jumps}."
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
