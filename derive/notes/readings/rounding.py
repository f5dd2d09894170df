"""Decimals may be rounded. How far that can move a line is worked out, and not guessed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from derive import operators as ops
from derive.exact import evaluate, holds
from derive.notation.syntax import Kind, Node
from derive.notes.context.knowledge import Knowledge
from derive.notes.readings.attempts import Result
from derive.notes.readings.deciding import decide
from derive.notes.readings.posing import PosedLine, Question, symbols_of
from derive.terms import InputError, Op, Relation, Statement, Term, build
from derive.terms.binding import transform, unfold
from derive.terms.statement import equal


@dataclass(frozen=True)
class Rounded:
    """Each of these numbers may be off by so much."""

    errors: tuple[tuple[Fraction, Fraction], ...]
    asks = "it is false in exact arithmetic, by no more than rounding explains; are the numbers rounded?"

    def saves(self, result: Result, problem: PosedLine, _: Knowledge) -> bool:
        """To first order the sides may differ by the sum of the shifts sₖ, and ‖Σ sₖ‖² ≤ count · Σ ‖sₖ‖²."""
        verdict = result.verdict
        if verdict is None or verdict.counterexample is None or problem.claim.relation is not Relation.EQUAL:
            return True
        gap = unfold(build.sub(*problem.claim.sides))
        shifts = [build.sub(transform(gap, partial(_nudged, *each)), gap) for each in self.errors]
        bound = build.mul(build.number(len(shifts)), build.add(*map(_squared_length, shifts)))
        within = Statement(_squared_length(gap), Relation.AT_MOST, bound)
        return holds(within, verdict.counterexample, problem.premises) is not False


def roundings(question: Question, problem: PosedLine, knowledge: Knowledge) -> Iterator[Rounded]:
    """A coefficient that both sides share is exact. In a line of numbers alone, any decimal may have been cut short."""
    above = _decimals(question.left, *(entry.tree for entry in question.context(knowledge)[0]))
    own = _decimals(question.right)
    is_general = bool(symbols_of(*problem.claim.sides))
    if errors := {number: own[number] / 2 for number in own.keys() - above.keys()} if is_general else above | own:
        yield Rounded(tuple(errors.items()))


def as_rounded(result: Result) -> Result | None:
    """The proof that each number on the right is the true value, rounded to the digits that it shows."""
    problem, units = result.problem, _decimals(result.question.right)
    if not (problem and units and problem.claim.relation is Relation.EQUAL) or symbols_of(*problem.claim.sides):
        return None
    left, right = problem.claim.sides
    rows = build.block_rows(right) if right.op is Op.BLOCK else [(right,)]
    numbers = [each.args[0] if each.op is Op.NEG else each for row in rows for each in row]
    if any(each.op is not Op.NUMBER for each in numbers):
        return None
    # The kernel bounds the error of a scalar. Of a matrix it confirms the exact value, and then bounds each entry.
    exact = [left] if left.is_scalar else _exact_entries(left, problem.premises)
    width = len(rows[0])
    claims = (
        []
        if left.is_scalar or not exact
        else [equal(left, build.block([exact[k : k + width] for k in range(0, len(exact), width)]))]
    )
    for value, shown, number in zip(exact, (each for row in rows for each in row), numbers, strict=False):
        bound = build.number((units.get(number.data, Fraction(0)) / 2) ** 2)
        claims.append(Statement(ops.power(build.sub(value, shown), 2), Relation.AT_MOST, bound))
    verdicts = [decide(claim, problem.premises) for claim in claims]
    if not verdicts or any(each.verdict != "proved" for each in verdicts):
        return None
    return replace(result, status="proved", reason="to the digits shown", verdict=verdicts[0])


def _exact_entries(matrix: Term, facts: tuple[Statement, ...]) -> list[Term]:
    """None if one is irrational."""
    with suppress(InputError):
        entries = [each for row in evaluate(matrix, {}, facts) for each in (row if isinstance(row, list) else [row])]
        if not any(isinstance(each, str) for each in entries):
            return [build.number(each) if each >= 0 else build.neg(build.number(-each)) for each in entries]
    return []


def _decimals(*found: Node) -> dict[Fraction, Fraction]:
    """Each with the unit of its last digit."""
    numbers = (node for tree in found for node in tree.walk() if node.kind is Kind.NUMBER)
    digits = ((node.data, re.search(r"\.(\d+)", node.text)) for node in numbers)
    return {number: Fraction(1, 10 ** len(tail[1])) for number, tail in digits if tail}


def _nudged(number: Fraction, error: Fraction, term: Term) -> Term:
    return build.number(number + error) if term.op is Op.NUMBER and term.data == number else term


def _squared_length(term: Term) -> Term:
    return ops.trace(build.mul(build.transpose(term), term))
