"""What a proof may assume: the facts, and that all that was written exists."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from derive.kernel.check import Theorem
from derive.prover.attempt import Lemmas, Proof, attempt
from derive.rules.context import carries_over
from derive.terms import Statement, Term, build
from derive.terms.existence import conditions, symbols_in
from derive.terms.optimum import optimum_claim

_CONDITION_BUDGET = 20_000
_MOST_SEARCHED = 12  # of the needs of one claim; the rest are listed as conditions unless they are given


def needs(statement: Statement) -> list[Statement]:
    """What must exist for the statement to mean something. That includes the objective at a claimed optimum."""
    found = conditions(*statement.sides)
    if claim := optimum_claim(statement):
        problem, point = claim
        found += [need.map(problem.at(point)) for need in problem.existence]
    # An eigenvalue needs a symmetric matrix, but that is for `symmetry.py` to show.
    return [need for need in dict.fromkeys(found) if need.right != build.transpose(need.left)]


def with_needs(facts: Sequence[Statement], *claims: Statement) -> tuple[Statement, ...]:
    return tuple(dict.fromkeys([*facts, *(need for statement in (*facts, *claims) for need in needs(statement))]))


def is_ensured(condition: Statement, hypotheses: tuple[Statement, ...]) -> bool:
    return condition in hypotheses or ground(condition, hypotheses) is not None


@lru_cache(maxsize=4096)
def ground(condition: Statement, hypotheses: tuple[Statement, ...]) -> Theorem | None:
    """The theorem that the hypotheses ensure the condition, if a short search finds one."""
    proof = attempt(condition, hypotheses, _CONDITION_BUDGET)
    return proof.theorem if isinstance(proof, Proof) else None


def open_conditions(claim: Statement, facts: Sequence[Statement]) -> tuple[Statement, ...]:
    """Those of the claim's needs that neither the facts nor the earlier ones ensure."""
    known, found = with_needs(facts), list[Statement]()
    for place, need in enumerate(needs(claim)):
        if not (is_ensured(need, (*known, *found)) if place < _MOST_SEARCHED else need in known):
            found.append(need)
    return tuple(found)


def usable(
    lemmas: Sequence[Theorem], claim: Statement, hypotheses: tuple[Statement, ...], also: Iterable[Term] = ()
) -> Lemmas:
    """Those that hold here, and speak only of the symbols here and `also` of those."""
    known = {*symbols_in(claim, *hypotheses), *also}
    found = {
        lemma.claim: lemma
        for lemma in lemmas
        if lemma.claim not in hypotheses and known.issuperset(symbols_in(lemma.claim))
        if carries_over(lemma.claim, lemma.context, claim, hypotheses)
        if all(is_ensured(each, hypotheses) for each in (*premises(lemma), *needs(lemma.claim)))
    }
    needed = dict.fromkeys(each for lemma in found.values() for each in premises(lemma) if each not in hypotheses)
    return Lemmas(list(found.values()), [theorem for each in needed if (theorem := ground(each, hypotheses))])


def premises(theorem: Theorem) -> tuple[Statement, ...]:
    return tuple(hypothesis for hypothesis in theorem.context if hypothesis in theorem.hypotheses)
