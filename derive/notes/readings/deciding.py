"""The prover as a document uses it: many small questions, often the same ones, each with a modest budget."""

from collections.abc import Iterable
from functools import lru_cache

from derive import operators as ops
from derive.exact import Trials, refute
from derive.prover import decide as prover
from derive.prover.hypotheses import needs, with_needs
from derive.prover.simplify import simplified
from derive.prover.verdict import Verdict
from derive.terms import Op, Statement
from derive.terms.binding import unfold
from derive.terms.statement import equal

_EFFORT = prover.Effort(trials=40, budget=70_000, persists=False, trials_before_proof=2, shrinks=False)
_REMEMBERED = 512


def decide(claim: Statement, facts: Iterable[Statement]) -> Verdict:
    return _decide(claim, tuple(facts))


@lru_cache(maxsize=_REMEMBERED)
def _decide(claim: Statement, facts: tuple[Statement, ...]) -> Verdict:
    return prover.decide(claim, facts, effort=_EFFORT)


def for_showing(verdict: Verdict) -> Verdict:
    """Most refutations are only weighed. One that is shown gets the smallest counterexample."""
    if verdict.statement is None or verdict.counterexample is None:
        return verdict
    return prover.decide(verdict.statement, verdict.facts, effort=_EFFORT._replace(shrinks=True))


def follows(claim: Statement, facts: Iterable[Statement]) -> bool:
    return prover.follows(claim, tuple(facts), effort=_EFFORT)


def seems_true(claim: Statement, facts: Iterable[Statement], trials: int) -> bool:
    """Some exact trials could be made, and none is a counterexample."""
    made = screened(claim, tuple(facts), trials)
    return made.counterexample is None and made.held > 0


@lru_cache(maxsize=_REMEMBERED)
def screened(claim: Statement, facts: tuple[Statement, ...], trials: int) -> Trials:
    return refute(claim, facts, trials, shrink=False)


@lru_cache(maxsize=_REMEMBERED)
def worked_out(equation: Statement, facts: tuple[Statement, ...]) -> tuple[Statement, ...]:
    """∇f = 0 with the gradient in closed form, followed by what f needs to exist.

    A likelihood has irrational values, so points at which its gradient vanishes are hard to construct. The gradient
    itself is rational. The closed form is a proposal, and is used only if the kernel confirms it.
    """
    left, right = equation.sides
    kinds = {node.op for node in unfold(left).walk()}
    if Op.DERIVATIVE in kinds and kinds & {ops.log, ops.exp, ops.density}:
        gradient = simplified(left, with_needs(facts, equation), _EFFORT.budget)
        if gradient and follows(equal(left, gradient), facts):
            return equal(gradient, right), *needs(equation)
    return (equation,)
