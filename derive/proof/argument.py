"""A checked proof in words, and as plain data."""

from collections.abc import Iterator, Sequence
from typing import Any

from derive.kernel.certificate import (
    Applied,
    Cases,
    Certificate,
    Combined,
    Derived,
    Given,
    Reformulated,
    Sequent,
    Step,
    in_order,
)
from derive.kernel.normal_form import Kind, Reader
from derive.notation import describe, unicode
from derive.proof.attempt import Proof
from derive.proof.spelling import Speller
from derive.rules import definiteness, inverses
from derive.terms import Relation, Statement, Term, build

_LONGEST_FORMULA = 150
_MOST_INSTANCES, _MOST_EQUATIONS = 3, 3
_BUILDING_SIGNS = {*definiteness.SUM, *definiteness.GRAM, *definiteness.MULTIPLE, *definiteness.TRACE}
# What a reader takes for granted.
_UNSAID = {
    *_BUILDING_SIGNS,
    *definiteness.INVERSE,
    definiteness.WEAKEN,
    definiteness.SIZE,
    definiteness.PI_POSITIVE,
    inverses.DEFINITE,
    inverses.MULTIPLE,
    inverses.PRODUCT,
    inverses.SCALAR_FACTOR,
}
_QUIET_REFORMULATIONS = {"parts", "even-norm"}


def argument(proof: Proof, facts: Sequence[Statement]) -> list[str]:
    theorem = proof.theorem
    used = [describe(h) for h in (*facts, *(h for h in proof.hypotheses if h not in facts)) if h in theorem.hypotheses]
    lines = [f"Uses: {'; '.join(used)}."] if used else []
    sequent = Sequent.of(theorem.claim, proof.hypotheses)
    lines += _explain(sequent, proof.certificate, [theorem.claim, *facts], is_main=True)
    return list(dict.fromkeys(lines))


def _explain(sequent: Sequent, certificate: Certificate, written: list[Statement], is_main: bool) -> Iterator[str]:
    if isinstance(certificate, Derived):
        yield from _explain_steps(
            sequent.goal, certificate, Speller(certificate.algebra, [*written, sequent.goal]), is_main
        )
        return
    parts = certificate.rule.apply(sequent) or ()
    name = certificate.rule.name
    if name not in _QUIET_REFORMULATIONS and (parts[0].goal != sequent.goal or name == "first-order"):
        yield certificate.rule.says
    for position, (part, proof) in enumerate(zip(parts, certificate.parts, strict=True)):
        if name != "assumption":
            yield from _explain(part, proof, written, is_main and (not position or name in ("parts", "gaussian")))


def _explain_steps(goal: Statement, derived: Derived, spell: Speller, is_main: bool) -> Iterator[str]:
    last, steps = derived.step, in_order(derived.step)
    if not is_main:
        if isinstance(last, Combined | Applied) and (text := _short(goal)):
            yield f"Also {text}."
        return
    if len(steps) == 1 and not isinstance(last, Given | Applied):
        common = _short(spell.expanded(Reader(derived.algebra)(goal.left))) if goal.relation is Relation.EQUAL else ""
        yield f"Both sides expand to {common}." if common else "Multiplied out, the two sides cancel term by term."
        return
    yield from _rules(steps, spell)
    if isinstance(last, Cases):
        yield f"Take the cases in which {unicode(spell(last.scalar))} is positive, zero and negative; it holds in each."
    elif last.fact.kind is Kind.ZERO:
        yield from _equations(last, spell)
    elif last.fact.kind is not Kind.INJECTIVE:
        sign = {Kind.DEFINITE: "positive", Kind.SEMIDEFINITE: "not negative"}[last.fact.kind]
        if not last.value.is_scalar:
            sign = "positive definite" if last.fact.kind is Kind.DEFINITE else "positive semidefinite"
        form = _short(_plainly_signed(last, spell)) or "a sum of squares"
        yield f"The difference of the two sides is {form}, which is {sign}."


def _rules(steps: list[Step], spell: Speller) -> Iterator[str]:
    """Each rule once, with a few of its instances."""
    instances: dict[str, list[str]] = {}
    for step in steps:
        if isinstance(step, Applied) and step.rule not in _UNSAID:
            is_informative = step.rule.name not in ("blocks", "square")
            instances.setdefault(step.rule.says, []).append(_short(spell.conclusion(step)) if is_informative else "")
    for says, texts in instances.items():
        shown = list(dict.fromkeys(filter(None, texts)))[:_MOST_INSTANCES]
        yield f"{says} Here {'; '.join(shown)}." if shown else says


def _equations(last: Step, spell: Speller) -> Iterator[str]:
    """The equations that the search had to combine from several others, and the end."""
    derived = [s for s in dict.fromkeys(last.sources) if isinstance(s, Combined) and len(set(s.sources)) > 1]
    texts = [text for step in derived if step.value != last.value and (text := _short(spell.fact(step.fact)))]
    if texts:
        yield f"Multiplying and combining these gives {'; '.join(texts[:_MOST_EQUATIONS])}."
    if isinstance(last, Combined):
        yield "With these, the difference of the two sides reduces to 0."


def _plainly_signed(step: Step, spell: Speller) -> Term:
    """The value, in the form in which its sign was shown."""
    if isinstance(step, Combined) and step.base:
        return _plainly_signed(step.base, spell)
    if isinstance(step, Applied) and step.rule in (*_BUILDING_SIGNS, definiteness.WEAKEN, definiteness.STRENGTHEN):
        needs = zip(step.rule.needs, step.premises, strict=True)
        parts = {need.left.data: _plainly_signed(p, spell) for need, p in needs if p.fact.kind is not Kind.INJECTIVE}
        return spell.conclusion(step, parts).left
    if isinstance(step, Applied):
        left, right = spell.conclusion(step).sides
        return left if right == build.zero(right.shape) else build.sub(left, right)
    return spell(step.value)


def _short(formula: Statement | Term) -> str:
    if sum(1 for side in getattr(formula, "sides", [formula]) for _ in side.walk()) > _LONGEST_FORMULA:
        return ""
    text = describe(formula) if isinstance(formula, Statement) else unicode(formula)
    return text if len(text) <= _LONGEST_FORMULA else ""


def certificate_data(proof: Proof) -> dict[str, Any]:
    return _data(proof.certificate)


def _data(certificate: Certificate) -> dict[str, Any]:
    if isinstance(certificate, Reformulated):
        return {"rule": certificate.rule.name, "parts": [_data(part) for part in certificate.parts]}
    spell = Speller(certificate.algebra, [])
    numbers = {step: number for number, step in enumerate(in_order(certificate.step))}
    steps = []
    for step in numbers:
        by = step.rule.name if isinstance(step, Applied) else type(step).__name__.lower().replace("step", "evident")
        entry: dict[str, Any] = {"value": unicode(spell(step.value)), "is": step.fact.kind.name.lower(), "by": by}
        entry["from"] = list(dict.fromkeys(numbers[source] for source in step.sources))
        if isinstance(step, Combined):
            entry["rows"] = [
                {
                    "left": unicode(spell(row.left * row.factor)),
                    "op": row.op,
                    "step": numbers[row.source],
                    "right": unicode(spell(row.right)),
                }
                for row in step.rows
            ]
        steps.append(entry)
    return {"steps": steps}
