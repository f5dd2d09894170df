"""derive run: derive, verify, generate and property-test."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from derive.cli.exits import status_of, verdict_of
from derive.cli.terminal import Verbose, progress, say, say_json, show
from derive.report.line import TerminalLine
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
    from derive.cores import workers

    targets = targets or library.names()
    sizes = [library.path_of(target).stat().st_size for target in targets]
    results = []
    with workers(len(targets)) as cores:
        outcomes = cores.map(partial(_run_script, quiet=as_json, verbose=verbose), targets, sizes=sizes)
        for done, target in enumerate(targets):
            with progress(f"{target}: checking each step, and testing the code", done, len(targets)):
                lines, found = next(outcomes)
            show(lines)
            results += found
    failed = [result["name"] for result in results if not result["passed"]]
    if as_json:
        say_json(results)
    elif failed:
        outcome = "failed" if any(result["verdict"] == "refuted" for result in results) else "undecided"
        say(f"{len(failed)} of {len(results)} {outcome}: {', '.join(failed)}", verdict="refuted")
    else:
        say(_tally(results), verdict="proved")
    raise typer.Exit(status_of([result["verdict"] for result in results]))


def _run_script(target: str, quiet: bool, verbose: bool) -> tuple[list[TerminalLine], list[dict[str, Any]]]:
    """What to print, and a result for each derivation."""
    from derive import StepError, library
    from derive.report.terminal import derivation_lines, failure_lines

    try:
        derivations = library.load_all(target)
    except StepError as error:
        result = {"name": target, "passed": False, "verdict": verdict_of(error)}
        if quiet:
            return [], [result | error.as_json()]
        return [*failure_lines(error.derivation.account, error.headline, error.account), TerminalLine()], [result]
    lines: list[TerminalLine] = []
    results = []
    for name, derivation in derivations.items():
        forms = _reports(derivation)
        if not quiet:
            lines += [*derivation_lines(derivation.account, verbose), *_test_lines(derivation, forms), TerminalLine()]
        label = f"{target} ({name})" if len(derivations) > 1 else target
        results.append({"name": label, **_result(derivation, forms, quiet)})
    return lines, results


def _test_lines(derivation: Derivation, forms: dict[str, list[Report]]) -> Iterator[TerminalLine]:
    from derive.report.terminal import mark

    if derivation.functions:
        yield TerminalLine(f"{mark('proved')} generated {', '.join(derivation.functions)}", 2, "proved")
    for form, reports in forms.items():
        which = "" if form == "production" else f"in {form} form, "
        for report in reports:
            yield TerminalLine(f"{mark(report.verdict)} {which}{report.summary}", 2, report.verdict)
            if not report.passed:
                yield TerminalLine("\n".join(report.lines()), 8)


def _result(derivation: Derivation, forms: dict[str, list[Report]], quiet: bool) -> dict[str, Any]:
    from derive.report.json import derivation_json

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
