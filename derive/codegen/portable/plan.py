"""The functions of a derivation in the portable form, and those that have none."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

from derive import operators as ops
from derive.codegen.code import Code
from derive.codegen.heads import about_export, assumed_by, no_code, require_optimal, source_of, task_of
from derive.codegen.lines import Line, numbers
from derive.codegen.lowering import conditions_to_guard
from derive.codegen.portable.function import Function
from derive.codegen.portable.solvers import Solver
from derive.derivation.exports import Export
from derive.notation import describe, unicode
from derive.optimise.convex.kinked import Inequality
from derive.optimise.convex.local_model import LocalFunction, local_model
from derive.optimise.convex.steps import ConvexSteps
from derive.optimise.optimisation import Optimisation
from derive.script import Derivation
from derive.terms import ONE, InputError, Shape, Size


class Plan(NamedTuple):
    functions: dict[str, list[Line]]
    left_out: dict[str, str]  # each with its reason

    @property
    def refusals(self) -> list[str]:
        return [f"{name} has no portable form: {why}" for name, why in self.left_out.items()]


def portable_plan(derivation: Derivation) -> Plan:
    plan = Plan({}, {each.name: f"it is an iteration, {each.routine}" for each in derivation.routines})
    writers: dict[str, Callable[[], list[Line]]] = {}
    for problem in (problem for problem in derivation.problems if problem.function):
        require_optimal(problem)
        if steps := problem.iteration:
            writers |= {each.export.name: partial(_local, derivation, each) for each in local_model(problem)}
            if steps.kinked:
                plan.left_out[str(problem.function)] = _why_not_smooth(steps)
        else:
            writers[str(problem.function)] = partial(_solver, problem)
    writers |= {export.name: partial(_export, derivation, export) for export in derivation.exports}
    for name in sorted(writers, key=lambda name: name != "solve"):
        try:
            plan.functions[name] = writers[name]()
        except InputError as error:
            plan.left_out[name] = str(error)
    if not plan.functions:
        raise InputError("; ".join(plan.refusals) or no_code(derivation))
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
        about.append(f"There must be one {problem.goal}, as there is if {' and '.join(enough)}.")
    return function.lines(str(problem.function), about, Solver(problem, function).results(), marks)


def _export(derivation: Derivation, export: Export) -> list[Line]:
    function = Function(export.parameters, derivation.functions, assumed_by(derivation, export))
    function.explain(source_of(export), (export.step.number,))
    about = [*about_export(export), function.needs, _full_rank(export)]
    return function.lines(export.name, about, [function.value(export.formula)], function.steps)


def _full_rank(export: Export) -> str:
    is_inverting = any(node.op is ops.inverse and not node.is_scalar for node in export.formula.walk())
    return "What it solves with must have full rank." if is_inverting else ""


def _local(derivation: Derivation, local: LocalFunction) -> list[Line]:
    export, pieces, hessian = local.export, local.pieces, local.curvature
    function = Function(export.parameters, derivation.functions, assumed_by(derivation, export))
    about = [f"{export.about}.", function.needs, _full_rank(export)]
    function.explain(f"From step {export.step.number}: {export.step.reason}", (export.step.number,))
    function.printer.hessian = function.stable(hessian)
    results = [function.value(export.formula)]
    if local.is_cut:
        results = list(_cut(function, function.assign("entries", results[0]), pieces))
    return function.lines(export.name, about, results, function.steps)


def _cut(function: Function, entries: Code, pieces: Sequence[Shape]) -> Iterator[Code]:
    size, ends = function.names.size, accumulate((shape.rows * shape.cols for shape in pieces), initial=Size())
    for shape, (start, end) in zip(pieces, pairwise(ends), strict=True):
        place = size(start) if shape.is_scalar else f"{size(start)}:{size(end)}".removeprefix("0")
        piece = entries.attribute(f"[{place}]") if pieces[1:] else entries
        yield piece if ONE in shape else piece.attribute(f".reshape({size(shape.cols)}, {size(shape.rows)}).T")
