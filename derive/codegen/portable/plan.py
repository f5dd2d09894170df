"""The functions of a derivation in the portable form, and those that have none."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from derive import operators as ops
from derive.codegen.heads import about_export, assumed_by, no_code, require_optimal, returned_by, source_of, task_of
from derive.codegen.lines import Line, numbers
from derive.codegen.lowering import conditions_to_guard
from derive.codegen.portable.function import Function
from derive.codegen.portable.newton import local_results
from derive.codegen.portable.solvers import Solver
from derive.derivation.exports import Export
from derive.notation import describe, unicode
from derive.optimise.convex.kinked import Inequality
from derive.optimise.convex.steps import ConvexSteps
from derive.optimise.local_model import LocalModel, local_model
from derive.optimise.optimisation import Optimisation
from derive.script import Derivation
from derive.terms import InputError


class Plan(NamedTuple):
    functions: dict[str, list[Line]]
    left_out: dict[str, str]  # each with its reason

    @property
    def refusals(self) -> list[str]:
        return [f"{name} has no portable form: {why}." for name, why in self.left_out.items()]


def portable_plan(derivation: Derivation) -> Plan:
    plan = Plan({}, {each.name: f"it is an iteration, {each.routine}" for each in derivation.routines})
    writers: dict[str, Callable[[], list[Line]]] = {}
    for problem in (problem for problem in derivation.problems if problem.function):
        require_optimal(problem)
        if model := local_model(problem):
            writers |= {export.name: partial(_local, derivation, model, export) for export in model.functions}
        elif problem.iteration:
            plan.left_out[str(problem.function)] = _why_not_smooth(problem.iteration)
        else:
            writers[str(problem.function)] = partial(_solver, problem)
    writers |= {export.name: partial(_export, derivation, export) for export in derivation.exports}
    for name in sorted(writers, key=lambda name: name != "solve"):
        try:
            plan.functions[name] = writers[name]()
        except InputError as error:
            plan.left_out[name] = str(error)
    if not plan.functions:
        raise InputError(" ".join(plan.refusals).rstrip(".") or no_code(derivation))
    return plan


def _why_not_smooth(steps: ConvexSteps) -> str:
    part = steps.kinked[0]
    if isinstance(part, Inequality):
        return f"{unicode(part.statement)} is an inequality"
    return f"{unicode(part.written)} is in pieces, and the steps give it no gradient"


def _solver(problem: Optimisation) -> list[Line]:
    assumed = [*problem.derivation.facts, *conditions_to_guard(problem)]
    function = Function(problem.parameters, problem.derivation.functions, assumed)
    marks, about = numbers(part.done["optimal"] for part in problem.parts), [task_of(problem), function.needs]
    if enough := [describe(condition) for condition in problem.conditions if condition not in assumed]:
        about.append(f"The {problem.goal} must be unique, as it is if {' and '.join(enough)}.")
    results, returns = Solver(problem, function).results(), returned_by(problem, ["object"] * len(problem.unknowns))
    return function.lines(str(problem.function), about, results, marks, returns if "Annotated" in returns else "")


def _export(derivation: Derivation, export: Export) -> list[Line]:
    function = Function(export.parameters, derivation.functions, assumed_by(derivation, export))
    function.explain(source_of(export), (export.step.number,))
    about = [*about_export(export), function.needs, _full_rank(export)]
    return function.lines(export.name, about, [function.value(export.formula)], function.steps)


def _full_rank(export: Export) -> str:
    is_inverting = any(node.op is ops.inverse and not node.is_scalar for node in export.formula.walk())
    return "What it solves with must have full rank." if is_inverting else ""


def _local(derivation: Derivation, model: LocalModel, export: Export) -> list[Line]:
    taken = [*derivation.functions, *(each.name for each in model.functions)]
    is_step = export is model.functions[-1]  # The functions that it calls test the conditions.
    function = Function(export.parameters, taken, [] if is_step else assumed_by(derivation, export))
    about = [f"{export.about}.", "It needs a definite Hessian." if is_step else function.needs]
    function.explain(f"From step {export.step.number}: {export.step.reason}", (export.step.number,))
    return function.lines(export.name, about, local_results(function, model, export), function.steps)
