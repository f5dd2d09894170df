"""One verdict from all the natural readings of a text, or else the question that parts them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from derive.notation import Reading, Readings
from derive.notation.choices import Doubt, Gap
from derive.prover.allowance import Allowance, try_out
from derive.prover.verdict import Verdict
from derive.terms import InputError, ShapeError, Statement, Term
from derive.terms.binding import size_names
from derive.terms.existence import symbols_in
from derive.terms.statement import equal

_SCREENING_TRIALS = 8
_OUTCOMES = {"proved": "holds", "refuted": "is false", "unknown": "is undecided"}


class Posed(NamedTuple):
    """What one reading asks."""

    claims: Sequence[Statement]
    facts: Sequence[Statement]


def weigh(
    readings: Readings,
    pose: Callable[[Reading], Posed],
    judge: Callable[[Posed], Verdict],
    allowance: Allowance | None = None,
) -> tuple[Reading, Verdict]:
    """A proof must hold under every answer to an open doubt. A refutation must hold under every reading."""
    first, allowance = readings.first, allowance or Allowance()
    verdict = judge(posed := pose(first))
    if verdict.verdict == "unknown":
        return first, verdict
    if gap := _gap(first, posed, is_proof=verdict.verdict == "proved"):
        return first, _with_gap(verdict, gap)
    if verdict.verdict == "proved":
        for rival in readings.rivals(only_open=True):
            if (other := judge(pose(rival))).verdict != "proved":
                return first, _with_rival(verdict, first, other, rival)
            if _is_customary(rival, first):
                return rival, other
        return first, verdict
    for rival in readings.rivals():
        if allowance.left <= 0:
            return first, _with_rival(verdict, first, judge(pose(rival)), rival)
        held = _trials_held(posed := pose(rival), allowance)
        is_live = held or all(doubt.is_open for doubt, _ in rival.departures(first))
        if held is None or not (is_live or rival.scope.facts != first.scope.facts):
            continue  # but other facts, which no trial could satisfy, may still give a proof
        if (other := judge(posed)).verdict == "proved" and _is_customary(rival, first):
            gap = _gap(rival, posed, is_proof=True)
            return rival, _with_gap(other, gap) if gap else other
        if other.verdict == "proved" or (is_live and other.verdict == "unknown"):
            return first, _with_rival(verdict, first, other, rival)
    return first, verdict


def by_shapes(error: ShapeError) -> Verdict:
    """Shapes that do not fit refute a claim, unless some reading, however unusual, makes them fit."""
    if error.excuse:
        return Verdict("unknown", None, f"{error.excuse} As read, {error}", asks=Gap(error.excuse, frozenset()))
    return Verdict("refuted", None, f"The shapes do not fit: {error}")


def sole_reading(readings: Readings) -> Reading:
    """For what becomes a fact or code, where no verdict can choose: the reading, if it is the only natural one."""
    first = readings.first
    written = [Posed([equal(item, item)] if isinstance(item, Term) else item, ()) for item in first.items]
    if gap := next(filter(None, (_gap(first, posed, is_proof=True) for posed in written)), None):
        raise InputError(gap.question, gap.place)
    for rival in (rival for rival in readings.rivals(only_open=True) if _meaning(rival) != _meaning(first)):
        ours, theirs = zip(*first.departures(rival), strict=True)
        either = f"this may mean that {ours[0].answer.says}, or that {theirs[0].answer.says}"
        raise InputError(f"{either}; {_moves(ours, theirs)}", ours[0].because)
    return first


def _gap(reading: Reading, posed: Posed, *, is_proof: bool) -> Gap | None:
    statements = (*posed.claims, *posed.facts)
    names = {symbol.data for symbol in symbols_in(*statements)}
    names |= {node.data for statement in statements for node in statement.walk() if isinstance(node.data, str)}
    names.update(size_names(side for statement in statements for side in statement.sides))
    gaps = (gap for gap in reading.scope.gaps if (gap.spoils_proofs if is_proof else not gap.spares_refutations))
    explained = {symbol.data for symbol in symbols_in(*posed.facts)}
    gaps = (gap for gap in gaps if not (gap.lacks_facts and gap.symbols & explained))
    return next((gap for gap in gaps if not gap.symbols or gap.symbols & names), None)


def _trials_held(posed: Posed, allowance: Allowance) -> int | None:
    """How often all the claims held in a few exact trials; None if one is false."""
    held = _SCREENING_TRIALS
    for claim in posed.claims:
        if (trials := try_out(claim, posed.facts, _SCREENING_TRIALS, allowance, shrink=False)).counterexample:
            return None
        held = min(held, trials.held)
    return held


def _is_customary(rival: Reading, first: Reading) -> bool:
    return all(doubt.answer.licence == "convention" for doubt, _ in rival.departures(first))


def _with_gap(verdict: Verdict, gap: Gap) -> Verdict:
    question = f"It {_OUTCOMES[verdict.verdict]} as read. {gap.question}"
    return Verdict("unknown", verdict.statement, question, verdict.facts, asks=gap)


def _with_rival(verdict: Verdict, first: Reading, other: Verdict, rival: Reading) -> Verdict:
    ours, theirs = zip(*first.departures(rival), strict=True)
    here, there = (
        f"{_OUTCOMES[each.verdict]} if {' and '.join(doubt.answer.says for doubt in doubts)}"
        for each, doubts in ((verdict, ours), (other, theirs))
    )
    moves = _moves(ours, theirs)
    question = f"It {here}, and {there}. Which is meant? {moves[0].upper()}{moves[1:]}."
    return Verdict("unknown", verdict.statement, question, verdict.facts, asks=ours[0])


def _moves(*sides: Sequence[Doubt]) -> str:
    ours, theirs = (" and ".join(dict.fromkeys(doubt.answer.move for doubt in side)) for side in sides)
    return ours if ours == theirs else f"for the first, {ours}; for the second, {theirs}"


def _meaning(reading: Reading) -> object:
    return reading.items, reading.scope.facts, reading.scope.definitions
