"""A derivation on the terminal and as JSON."""

import shutil
import textwrap
from collections.abc import Iterable
from typing import Any

from derive.cli.terminal import mark, say
from derive.derivation.derivation import Derivation
from derive.derivation.step import Step, StepError
from derive.notation import describe, unicode
from derive.optimise.optimisation import Optimisation
from derive.terms import Statement, Term
from derive.terms.binding import unfold
from derive.terms.statement import equal


def show_derivation(derivation: Derivation, finished: bool = True) -> None:
    say(derivation.title, bold=True)
    _prose(derivation.about, 2)
    shapes = [f"{unicode(s)} is {s.shape}" for s in derivation.scope.symbols.values() if not s.is_scalar]
    _labelled("Given", [*shapes, *map(describe, derivation.facts)], 2)
    _labelled("Read as", derivation.scope.inferred, 2)
    for problem in derivation.problems:
        say(_task(problem), indent=2)
    say()
    for step in derivation.steps:
        _show_step(step)
    if finished:
        for slip in derivation.slips:
            statement = slip.refutation.statement
            say(
                f"{mark('proved')} refuted the slip {unicode(statement) if statement else ''}",
                verdict="proved",
                indent=2,
            )
            _prose(slip.about, 8)


def show_conditions(derivation: Derivation) -> None:
    if derivation.problem and derivation.conditions:
        _labelled("The closed form needs", map(describe, derivation.conditions), 2)


def show_failure(error: StepError) -> None:
    say(f"{mark(error.verdict.verdict)} {error.headline}", verdict=error.verdict.verdict, indent=2)
    say("\n".join(error.details()), indent=8)


def _show_step(step: Step) -> None:
    label = (
        "" if step.verdict == "proved" else "    [cited]" if step.verdict == "cited" else "    [rests on a citation]"
    )
    colour = "proved" if step.verdict == "proved" else "unknown"
    say(f"{mark(step.verdict)} {step.number:>2}  {step.statement}{label}", verdict=colour, indent=2)
    _labelled("where", (unicode(_definition(name)) for name in step.definitions), 8)
    _labelled("read as", step.read_as, 8)
    _labelled("if", map(describe, step.given), 8)
    _labelled("provided that", map(describe, step.conditions), 8)
    _prose(step.reason, 8)
    if step.verdict != "proved":
        _prose(f"({step.checked})", 8)


def _task(problem: Optimisation) -> str:
    limits = f", subject to {', '.join(map(unicode, problem.constraints))}" if problem.constraints else ""
    return f"{problem.verb} {unicode(_definition(problem.named))}{limits}"


def _definition(name: Term) -> Statement:
    return equal(name, name.args[0])


def _labelled(label: str, items: Iterable[str], indent: int) -> None:
    if text := ",  ".join(items):
        say(f"{label} {text}", indent=indent)


def _prose(text: str, indent: int) -> None:
    for line in textwrap.wrap(text, max(40, min(shutil.get_terminal_size().columns, 120) - indent)):
        say(line, indent=indent)


def derivation_json(derivation: Derivation) -> dict[str, Any]:
    problem = derivation.problem
    solution = zip(problem.unknowns, problem.solution, strict=False) if problem else ()
    return {
        "title": derivation.title,
        "inferred": list(derivation.scope.inferred),
        "steps": [_step_json(step) for step in derivation.steps],
        "solution": {unknown.data: unicode(unfold(value)) for unknown, value in solution},
        "conditions": list(map(describe, derivation.conditions)),
    }


def failure_json(error: StepError) -> dict[str, Any]:
    verdict = error.verdict
    return {
        "title": error.derivation.title,
        "steps": [_step_json(step) for step in error.derivation.steps],
        "failure": {
            "file": error.file,
            "line": error.line,
            "verdict": verdict.verdict,
            "statement": unicode(verdict.statement) if verdict.statement else None,
            "reason": verdict.reason,
            "counterexample": verdict.counterexample,
            "sides": verdict.sides,
            "repair": verdict.repair.says if verdict.repair else None,
        },
    }


def _step_json(step: Step) -> dict[str, Any]:
    return {
        "number": step.number,
        "verdict": step.verdict,
        "statement": step.statement,
        "latex": step.latex,
        "reason": step.reason,
        "checked": step.checked,
        "definitions": [unicode(_definition(name)) for name in step.definitions],
        "inferred": list(step.read_as),
        "given": list(map(describe, step.given)),
        "conditions": list(map(describe, step.conditions)),
        "rests_on": list(step.rests_on),
    }
