"""A common slip and its counterexample: the script's own, or else a small edit of a step that is then refuted."""

from collections.abc import Iterator
from itertools import islice

from derive.derivation.step import Slip, Step
from derive.exact import refute
from derive.notation import unicode
from derive.prover.decide import decide
from derive.prover.edits import Edit, right_edits
from derive.report.passages import chains, definitions, hypotheses
from derive.report.refutation import counterexample
from derive.report.symbols import bearing_on, names_in
from derive.report.text import Prose, listed, paragraph
from derive.script import Derivation
from derive.terms import Op
from derive.terms.statement import nonnegative

# An edit that repairs one slip makes another when it is applied to a true step. The commonest come first.
_SLIPS = {
    "the factors are in the wrong order": "the factors have changed places, and matrices do not commute",
    "an inverse is one too many": "an inverse is left out",
    "a factor ½ is missing": "a factor 2 is lost",
    "a transpose is one too many": "a transpose is left out",
    "a term is one too many": "a term is dropped",
    "a sign is wrong": "a sign is wrong",
    "the order is reversed": "the inequality points the wrong way",
}
_MOST_TRIED, _MOST_EDITS, _TRIALS = 12, 200, 8


def slips(derivation: Derivation) -> Prose:
    found = derivation.slips or list(islice(_made(derivation), 1))
    prose = [block for place, slip in enumerate(found) for block in _told(slip, derivation, is_first=not place)]
    return prose or [paragraph("No small change to a step was found that makes it false.")]


def _told(slip: Slip, derivation: Derivation, is_first: bool) -> Prose:
    verdict = slip.refutation
    if verdict.statement is None:
        return [paragraph(slip.about), paragraph(f"The shapes do not even fit: {verdict.reason.splitlines()[0]}.")]
    given = listed(hypotheses(slip.given, derivation.steps))
    tempting = "tempting" if is_first else "also tempting"
    lead = (
        paragraph("If ", *given, f", it is {tempting} to write") if given else paragraph(f"It is {tempting} to write")
    )
    sides = verdict.statement.sides
    names = names_in([*sides, *(side for hypothesis in slip.given for side in hypothesis.sides)])
    claim = [lead, chains([verdict.statement]), *definitions(names)]
    refutation = counterexample(verdict.account(with_repairs=False), bearing_on(sides, verdict.facts))
    return [*claim, paragraph("This is false. ", slip.about), *refutation]


def _made(derivation: Derivation) -> Iterator[Slip]:
    yield from _forgotten_limits(derivation)
    for step, edit in islice(_edits(derivation), _MOST_TRIED):
        facts = [*derivation.facts, *step.given]
        if refute(edit.claim, facts, _TRIALS, shrink=False).counterexample:
            verdict = decide(edit.claim, facts)
            if verdict.verdict == "refuted":
                yield Slip(f"Compare step {step.number}: {_SLIPS[edit.cause]}.", verdict, step.given)


def _forgotten_limits(derivation: Derivation) -> Iterator[Slip]:
    """With kinks or inequalities there is no gradient to get wrong, but a multiplier may leave its limits."""
    for steps in filter(None, (problem.iteration for problem in derivation.problems)):
        for part in steps.kinked if "convex" in steps.done else ():
            *kept, lost = part.limits
            given = (*steps.convexity, *kept, *part.allowed(part.argument))
            verdict = decide(nonnegative(part.gap(part.argument)), [*derivation.facts, *given])
            if verdict.verdict == "refuted":
                number = steps.done["convex"].number
                yield Slip(f"Compare step {number}: the limit {unicode(lost)} is forgotten.", verdict, given)


def _edits(derivation: Derivation) -> Iterator[tuple[Step, Edit]]:
    """The gradient first, since that is where most slips are made."""
    for step in sorted(derivation.steps, key=lambda step: (step.role != "gradient", len(step.given))):
        derivatives = [claim for claim in step.claims if step.role == "gradient" and claim.left.op is Op.DERIVATIVE]
        edits = filter(
            _is_natural, islice(right_edits((derivatives or step.claims)[-1], derivation.facts), _MOST_EDITS)
        )
        ranked = sorted(edits, key=lambda edit: list(_SLIPS).index(edit.cause))
        yield from ((step, edit) for edit in ranked[: _MOST_TRIED // 2])


def _is_natural(edit: Edit) -> bool:
    """People lose a 2 that was there, and swap only matrices that fit either way round."""
    if edit.cause not in _SLIPS or edit.old is None or edit.new is None:
        return edit.cause in _SLIPS
    if "order" in edit.cause:
        return len(edit.old.args) == 2 and all(part.shape.is_square and not part.is_scalar for part in edit.old.args)
    return "sign" in edit.cause or len(unicode(edit.new)) < len(unicode(edit.old))
