"""derive prove: the verdict on one claim."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from derive.cli.terminal import mark, say, say_json

if TYPE_CHECKING:
    from derive.prover.verdict import Verdict

_EXIT_STATUS = {"proved": 0, "refuted": 1, "unknown": 3}


def prove(
    claim: Annotated[str, typer.Argument(help="In LaTeX or plain text: '(AB)^T = B^T A^T'.")],
    given: Annotated[list[str] | None, typer.Option(metavar="FACT", help="A shape or a hypothesis; repeat it.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object, with the certificate.")] = False,
) -> None:
    """Prove a claim for all sizes, or refute it with an exact counterexample."""
    import derive

    verdict = derive.prove(claim, given or ())
    if as_json:
        say_json(_as_json(verdict))
    else:
        _show(verdict)
    raise typer.Exit(_EXIT_STATUS[verdict.verdict])


def _show(verdict: Verdict) -> None:
    from derive.notation import describe, unicode
    from derive.report.counterexample import show_values

    claim = f": {' and '.join(map(unicode, verdict.claims))}" if verdict.claims else ""
    say(f"{mark(verdict.verdict)} {verdict.verdict}{claim}", verdict=verdict.verdict, bold=True)
    if verdict.inferred:
        say(f"Read with: {'; '.join(verdict.inferred)}.", indent=2)
    if verdict.conditions:
        say(f"Provided that {'; '.join(map(describe, verdict.conditions))}.", indent=2)
    for line in verdict.argument:
        say(line, indent=2)
    say(verdict.reason, indent=2)
    if verdict.counterexample is not None:
        say(show_values(verdict.counterexample, verdict.sides), indent=4)
    for position, repair in enumerate(verdict.repairs):
        say(f"{'Or' if position else 'Repair'}: {repair.says}.", indent=2, bold=True)


def _as_json(verdict: Verdict) -> dict[str, Any]:
    from derive.notation import describe, latex, unicode

    return {
        "verdict": verdict.verdict,
        "statement": " and ".join(map(unicode, verdict.claims)) or None,
        "latex": r",\quad ".join(map(latex, verdict.claims)) or None,
        "reason": verdict.reason,
        "inferred": verdict.inferred,
        "conditions": list(map(describe, verdict.conditions)),
        "used": list(map(describe, verdict.used)),
        "rules": verdict.rules,
        "argument": verdict.argument,
        "counterexample": verdict.counterexample,
        "sides": verdict.sides,
        "repairs": [{"says": repair.says, "statement": unicode(repair.statement)} for repair in verdict.repairs],
        "certificate": verdict.certificate,
    }
