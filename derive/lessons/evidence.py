"""What the property tests ran, and what they found."""

from collections.abc import Sequence
from math import floor

from derive.audit import Report
from derive.audit.engine import contract_for
from derive.exact import refute
from derive.lessons.model import Block, Table
from derive.report.text import Reference, Verbatim, listed, paragraph
from derive.script import Derivation
from derive.terms import Term

_TRIALS = 12
_CHECKS = {
    "exact solve": "Each answer that it gives is exact, up to rounding",
    "an optimum or a refusal": "Where there are many optima, it gives one of them or says that it cannot",
    "refusal with no optimum": "Where there is no optimum, it says so",
    "large sizes": "The same holds at large sizes",
    "other forms": "It is right on sparse matrices, diagonals and columns, where it takes them",
    "SVD solve": "It agrees with an independent solve by the SVD",
    "no nearby point is better": "No nearby point is better",
    "scaling": "Rescaling the data rescales the answer as it should",
    "row order": "The order of rows and columns makes no difference",
    "input unchanged": "It leaves its input unchanged",
}


def of_reports(reports: Sequence[Report], derivation: Derivation) -> list[Block]:
    start = "A proof covers the formula, and not its rounding. So the production code is also run on seeded data"
    on_arrays = [r for r in reports if not all(s.is_scalar for s in _symbols_tested(r, derivation))]
    kinds = listed((kind,) for kind in dict.fromkeys(kind for report in on_arrays for kind in report.kinds))
    lead = paragraph(start, *((", of these kinds: ", *kinds) if kinds else ()), ".")
    allowed = paragraph(
        "Some of these data are too hard for any method in floating point, and an iteration may not converge. "
        "There a function may give no answer, if it raises an error to say so. That is counted below, and is no fault."
    )
    return [lead, *([allowed] if on_arrays else []), *(block for report in reports for block in _of_report(report))]


def _symbols_tested(report: Report, derivation: Derivation) -> Sequence[Term]:
    return contract_for(derivation, report.name).symbols if report.kinds else ()


def _of_report(report: Report) -> list[Block]:
    blocks: list[Block] = [paragraph(Verbatim(report.name), _summary(report))]
    rows = tuple(
        ((_CHECKS.get(check.name, check.name),), (str(check.cases),), ("no fault" if check.passed else "FAILED",))
        for check in report.checks
    )
    blocks += [Table(("Property", "Inputs", "Result"), rows)] if rows else []
    blocks += [paragraph(f"Fault ({finding.kind}): {finding.says}") for finding in report.findings]
    return blocks + ([paragraph(" ".join(f"{n[0].upper()}{n[1:]}." for n in report.notes))] if report.notes else [])


def _summary(report: Report) -> str:
    """The digits are those of the inputs that had digits to keep, so it says how many those were."""
    if not report.passed:
        return f"{report.summary.removeprefix(report.name)}."
    ran = f" was run on {report.cases} inputs, and no fault was found."
    kept = [sample.digits for sample in report.digits if sample.needed]
    if not kept:
        return ran
    some = "all" if len(kept) == report.cases else len(kept)
    return f"{ran} Digits were counted on {some} of them, and the fewest that it kept was {floor(min(kept))}."


def of_steps(derivation: Derivation) -> tuple[list[Block], list[tuple[str, str]]]:
    """For a derivation with no code: each step is tried at exact values. Also the failures."""
    rows, failures = [], []
    for step in derivation.steps:
        facts = [*derivation.facts, *step.given]
        trials = [refute(claim, facts, _TRIALS, shrink=False) for claim in step.claims]
        held, failed = min(trial.held for trial in trials), any(trial.counterexample for trial in trials)
        result = "FAILED" if failed else "held" if held else "no trial could be made"
        rows.append(((Reference(step.number),), (str(held),), (str(max(t.largest for t in trials)),), (result,)))
        failures += [("refuted", f"step {step.number} fails an exact trial")] * failed
    start = paragraph(
        "There is no generated code to test. Instead each step is tried on seeded matrices that meet its hypotheses, "
        "by an exact evaluator that shares no logic with the prover."
    )
    return [start, Table(("Step", "Trials", "Largest size", "Result"), tuple(rows))], failures
