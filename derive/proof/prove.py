"""`derive.prove`: from a formula as it was written to a verdict."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, combinations
from typing import TypeVar

from derive.notation import Formula, read, unicode
from derive.notation.scope import Family, Reading, Scope
from derive.proof.decide import decide
from derive.proof.verdict import Verdict
from derive.rules.expansions import MOMENTS
from derive.rules.moments import laws
from derive.terms import ONE, InputError, ShapeError, Term, build
from derive.terms.statement import equal

Item = TypeVar("Item")
_MOST_TURNED = 2


def prove(claim: Formula, given: Sequence[Formula] | Formula = ()) -> Verdict:
    """Prove the claim for all sizes, or refute it by an exact example, or say what was tried.

    A chain a = b = c gets the verdict of its first refuted link, or else of its first undecided one.
    """
    try:
        reading = _likeliest(claim, given if isinstance(given, list | tuple) else [given])
    except ShapeError as error:
        return Verdict("refuted", None, f"The shapes do not fit: {error}")
    (links,) = reading.items
    if isinstance(links, Term):
        raise InputError("a claim needs a relation, such as = or ⪰, between two sides", links.span)
    verdicts: list[Verdict] = []
    for link in links:
        verdicts.append(decide(link, reading.scope.facts))
        if verdicts[-1].verdict == "refuted":
            break
    verdict = _of_chain(verdicts)
    return replace(verdict, inferred=(*reading.scope.inferred, *verdict.inferred, *_independence(verdict)))


def _likeliest(claim: Formula, given: Sequence[Formula]) -> Reading:
    """uᵢ is a column if UᵀU = I, or if a row would force an undeclared U to be square, as in Σuᵢvᵢᵀ = UVᵀ."""
    readings = [read([claim], given)]
    scope = readings[0].scope
    doubtful = {
        stem: Family(parent, "columns")
        for stem, (parent, part) in scope.families.items()
        if part == "rows" and (matrix := scope.symbols.get(parent))
        if _is_basis(scope, stem, parent) or (matrix.shape.is_square and parent not in scope.declared)
    }
    for count in range(1, min(len(doubtful), _MOST_TURNED) + 1):
        for turned in combinations(doubtful.items(), count):
            with suppress(InputError):
                readings.append(read([claim], given, Scope(families=dict(turned))))
    return max(readings, key=lambda reading: _likelihood(reading.scope))


def _is_basis(scope: Scope, stem: str, parent: str) -> bool:
    """The xᵢ stay samples even where the features are orthonormal."""
    if stem in ("x", "X", "phi") or not (matrix := scope.symbols.get(parent)):
        return False
    return equal(build.mul(build.transpose(matrix), matrix), build.identity(matrix.shape.cols)) in scope.facts


def _likelihood(scope: Scope) -> tuple[int, int]:
    generality = sum(len(set(symbol.shape) - {ONE}) for symbol in scope.symbols.values())
    turned = [(stem, parent) for stem, (parent, part) in scope.families.items() if part == "columns"]
    return generality, sum(_is_basis(scope, *family) for family in turned)


def _independence(verdict: Verdict) -> list[str]:
    """Nobody wrote it, and yet a verdict on several Gaussians may rest on it."""
    names = [unicode(symbol) for symbol, law in laws(verdict.facts).items() if law.is_gaussian]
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
