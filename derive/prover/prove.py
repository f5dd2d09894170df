"""`derive.prove`: from a formula as it was written to a verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypeVar

from derive.notation import Formula, Reading, readings, unicode
from derive.prover.allowance import FOR_A_CLAIM, Allowance
from derive.prover.decide import decide
from derive.prover.verdict import Verdict
from derive.prover.weighing import Posed, by_shapes, weigh
from derive.rules.moments import laws, ties
from derive.rules.randomness import MOMENTS
from derive.terms import InputError, ShapeError, Term

Item = TypeVar("Item")


def prove(claim: Formula, given: Sequence[Formula] | Formula = ()) -> Verdict:
    """Prove the claim for all sizes, or refute it by an exact example, or say what was tried.

    A chain a = b = c gets the verdict of its first refuted link, or else of its first undecided one.
    """
    try:
        found = readings([claim], given if isinstance(given, list | tuple) else [given])
    except ShapeError as error:
        return by_shapes(error)
    allowance = Allowance(FOR_A_CLAIM)
    reading, verdict = weigh(found, _posed, partial(decide_chain, allowance=allowance), allowance)
    return replace(verdict, inferred=(*reading.scope.inferred, *_independence(verdict)))


def _posed(reading: Reading) -> Posed:
    (links,) = reading.items
    if isinstance(links, Term):
        raise InputError("a claim needs a relation, such as = or ⪰, between two sides", links.span)
    return Posed(links, reading.scope.facts)


def decide_chain(posed: Posed, allowance: Allowance | None = None) -> Verdict:
    verdicts: list[Verdict] = []
    for link in posed.claims:
        verdicts.append(decide(link, posed.facts, allowance=allowance))
        if verdicts[-1].verdict == "refuted":
            break
    return _of_chain(verdicts)


def _independence(verdict: Verdict) -> list[str]:
    """Nobody wrote it, and yet a verdict on several Gaussians may rest on it."""
    random = laws(verdict.facts)
    entangled = ties(verdict.facts, random).entangled
    names = [unicode(symbol) for symbol, law in random.items() if law.is_gaussian and symbol not in entangled]
    is_relied_on = len(names) > 1 and verdict.verdict == "proved" and MOMENTS.name in verdict.rules
    return [f"{' and '.join(names)} have independent noise"] if is_relied_on else []


def _of_chain(verdicts: list[Verdict]) -> Verdict:
    for wanted in ("refuted", "unknown"):
        if found := [verdict for verdict in verdicts if verdict.verdict == wanted]:
            return found[0]
    return replace(
        verdicts[-1],
        conditions=_each_once(verdict.conditions for verdict in verdicts),
        premises=_each_once(verdict.premises for verdict in verdicts),
        rules=_each_once(verdict.rules for verdict in verdicts),
        proofs=tuple(proof for verdict in verdicts for proof in verdict.proofs),
    )


def _each_once(groups: Iterable[Iterable[Item]]) -> tuple[Item, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(groups)))
