"""derive run: derive, verify, generate and property-test."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from derive.cli.exits import status_of, verdict_of
from derive.cli.terminal import Verbose, progress, say, say_json, show
from derive.terms import InputError

if TYPE_CHECKING:
    from derive.audit import Report
    from derive.script import Derivation


def run(
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME | SCRIPT.py]...", help="The whole library if left out.")
    ] = None,
    verbose: Verbose = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one array, with an object for each derivation.")
    ] = False,
) -> None:
    """Run derivations: check each step, generate the solver, and property-test it."""
    from derive import library

    targets = targets or library.names()
    for target in targets:
        library.path_of(target)
    results = [result for target in targets for result in _run_script(target, as_json, verbose)]
    failed = [result["name"] for result in results if not result["passed"]]
    if as_json:
        say_json(results)
    elif failed:
        outcome = "failed" if any(result["verdict"] == "refuted" for result in results) else "undecided"
        say(f"{len(failed)} of {len(results)} {outcome}: {', '.join(failed)}", verdict="refuted")
    else:
        say(_tally(results), verdict="proved")
    raise typer.Exit(status_of([result["verdict"] for result in results]))


def _run_script(target: str, quiet: bool, verbose: bool) -> list[dict[str, Any]]:
    from derive import StepError, library
    from derive.report.terminal import failure_lines

    try:
        with progress(f"{target}: checking each step"):
            derivations = library.load_all(target)
    except StepError as error:
        if not quiet:
            show(failure_lines(error.derivation.account, error.headline, error.account))
            say()
        return [{"name": target, "passed": False, "verdict": verdict_of(error), **(error.as_json() if quiet else {})}]
    labels = {name: f"{target} ({name})" if len(derivations) > 1 else target for name in derivations}
    return [
        {"name": labels[name], **_test(target, derivation, quiet, verbose)} for name, derivation in derivations.items()
    ]


def _test(target: str, derivation: Derivation, quiet: bool, verbose: bool) -> dict[str, Any]:
    from derive.report.json import derivation_json
    from derive.report.terminal import derivation_lines, mark

    if not quiet:
        show(derivation_lines(derivation.account, verbose))
    with progress(f"{target}: generating the code and testing it"):
        forms = _reports(derivation)
    if not quiet:
        if derivation.functions:
            say(f"{mark('proved')} generated {', '.join(derivation.functions)}", verdict="proved", indent=2)
        for form, reports in forms.items():
            which = "" if form == "production" else f"in {form} form, "
            for report in reports:
                say(f"{mark(report.verdict)} {which}{report.summary}", verdict=report.verdict, indent=2)
                if not report.passed:
                    say("\n".join(report.lines()), indent=8)
        say()
    verdicts = {report.verdict for reports in forms.values() for report in reports}
    steps = [{"verdict": step.verdict} for step in derivation.steps]
    return {
        "passed": verdicts <= {"proved"},
        "verdict": next((verdict for verdict in ("refuted", "unknown") if verdict in verdicts), "proved"),
        **(derivation_json(derivation.account) if quiet else {"steps": steps}),  # the working takes a search
        "functions": derivation.functions,
        "tests": [report.as_json() for report in forms["production"]],
        **{f"{form}_tests": [report.as_json() for report in forms[form]] for form in ("textbook", "portable")},
    }


def _reports(derivation: Derivation) -> dict[str, list[Report]]:
    from derive.audit import check_forms
    from derive.codegen import compiled

    forms: dict[str, Any] = {"production": compiled(derivation) if derivation.functions else {}}
    for form in ("textbook", "portable"):
        try:
            forms[form] = compiled(derivation, **{form: True})
        except InputError:  # No function has this form.
            forms[form] = {}
    return check_forms(derivation, **forms)


def _tally(results: list[dict[str, Any]]) -> str:
    verdicts = [step["verdict"] for result in results for step in result["steps"]]
    proved, tested = verdicts.count("proved"), sum(len(result["tests"]) for result in results)
    unproved = f", {len(verdicts) - proved} cited or resting on a citation" if proved < len(verdicts) else ""
    return f"Steps: {proved} proved{unproved}. Functions that passed their property tests: {tested}."
