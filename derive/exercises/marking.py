"""The mark for an answer that has been read. Only the kernel makes it right, and only a counterexample wrong."""

from collections.abc import Sequence
from dataclasses import replace

from derive.exact import refute
from derive.exercises.demands import Demand, is_rearranged, posed_by
from derive.exercises.hints import hint, method
from derive.exercises.mark import Mark
from derive.exercises.questions import Question
from derive.notation import describe, unicode
from derive.prover.allowance import FOR_A_CLAIM, Allowance
from derive.prover.hypotheses import with_needs
from derive.prover.prove import decide_chain
from derive.prover.verdict import Verdict
from derive.prover.weighing import Posed
from derive.report.account import Account
from derive.report.symbols import symbols_of
from derive.terms import Op, Statement, Term
from derive.terms.statement import equal

_TRIALS = 40


def decided(claims: Sequence[Statement], facts: Sequence[Statement]) -> Verdict:
    return decide_chain(Posed(claims, facts), Allowance(FOR_A_CLAIM))


def mark_formula(question: Question, answer: Term) -> Mark:
    asked = question.demand
    assert asked is not None
    read = (answer,)
    absent = [unicode(unknown) for unknown in question.absent if unknown in symbols_of([answer])]
    if leftovers := asked.leftovers(answer) or absent:
        return Mark("restated", f"It still has {' and '.join(leftovers)} in it.", read, hint=method(question))
    if asked.only_restates(answer):
        return Mark("restated", "It only says the question again.", read, hint=method(question))
    verdict = _compared(asked, answer, question.hypotheses)
    if verdict.verdict == "refuted" and list(verdict.sides) == ["left side", "right side"]:
        verdict = replace(verdict, sides=dict(zip(("the true value", "yours"), verdict.sides.values(), strict=True)))
    return _mark(question, verdict, read, "It does not have the true value here.")


def mark_equations(question: Question, answer: Sequence[Statement]) -> Mark:
    """They must follow from the derivation's equations, and give them back."""
    read, facts = tuple(answer), with_needs(question.scope.facts, *question.claims)
    if posed := [each for statement in answer for side in statement.sides for each in posed_by(side)]:
        return Mark("restated", f"It still has {posed[0]} in it.", read, hint=method(question))
    if all(is_rearranged(*statement.sides) for statement in answer):
        return Mark("restated", "It is always true, so it says nothing of the optimum.", read, hint=method(question))
    forward = decided(answer, [*facts, *question.claims])
    if not (mark := _mark(question, forward, read, "It fails at this point, where the derivative is zero.")):
        return mark
    backward = decided(question.claims, [*facts, *answer])
    if backward.verdict == "refuted":
        reason = "It is true at the optimum, but it also holds at other points, such as this one."
        return Mark("incomplete", reason, read, replace(_account(backward), sides={}), method(question))
    if backward.verdict == "unknown":
        return Mark("undecided", "It is true at the optimum, but it could not be shown to hold only there.", read)
    return mark


def _compared(asked: Demand, answer: Term, facts: Sequence[Statement]) -> Verdict:
    """The step has proved that its result is the subject, so either will do. But an optimum may be one of several."""
    if asked.subject.op is Op.OPTIMUM:
        verdict = decided([equal(asked.subject, answer)], facts)
        like_result = decided([equal(asked.result, answer)], facts) if verdict.verdict == "unknown" else verdict
        return like_result if like_result.verdict == "proved" else verdict
    verdict = decided([equal(asked.result, answer)], facts)
    return decided([equal(asked.subject, answer)], facts) if verdict.verdict == "unknown" else verdict


def _mark(question: Question, verdict: Verdict, read: tuple[Term | Statement, ...], fault: str) -> Mark:
    if verdict.verdict == "refuted":
        return Mark("wrong", fault, read, _account(verdict), hint(question, verdict))
    if verdict.verdict == "unknown":
        return Mark("undecided", "It was neither proved nor found false. Try a simpler form of it.", read)
    facts = with_needs(verdict.facts, *question.claims)
    for condition in verdict.conditions:
        if refute(condition, facts, _TRIALS).counterexample:
            return Mark("incomplete", f"It holds only where {describe(condition)}, which is not given.", read)
    return Mark("right", question.step.reason, read)


def _account(verdict: Verdict) -> Account:
    """Without its repairs, which give the answer away."""
    return verdict.account(with_repairs=False)
