"""The functions of a derivation, as lines that remember the steps that justify them."""

import inspect
from collections.abc import Sequence
from importlib import import_module
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import ArrayLike, NDArray

from derive.codegen.code import call
from derive.codegen.expressions import CodePrinter, is_matrix
from derive.codegen.formula import formula_lines
from derive.codegen.heads import (
    about_export,
    answer_of,
    assumed_by,
    no_code,
    require_optimal,
    returned_by,
    shapes_of,
    signature_of,
    source_of,
    symbols_of,
    task_of,
)
from derive.codegen.inline import routine_homes
from derive.codegen.inputs import Inputs
from derive.codegen.lines import INDENT, Line, code, comment, docstring, numbers
from derive.codegen.names import Names
from derive.codegen.production import Production
from derive.codegen.sizes import size_lines
from derive.codegen.solver import solver_body
from derive.codegen.textbook_newton import has_textbook_form, newton_lines
from derive.codegen.two_sided import unstacked
from derive.derivation.exports import Export, Parameter, Routine
from derive.optimise.algebra.expander import Expander
from derive.optimise.convex.steps import ConvexSteps
from derive.optimise.optimisation import Optimisation
from derive.optimise.two_sided.steps import TwoSidedSteps
from derive.script import Derivation
from derive.terms import InputError, Op, Term
from numeric.catalogue import promise_of

ARRAY = "NDArray[np.float64]"


def plan(derivation: Derivation, textbook: bool) -> list[list[Line]]:
    """`solve` comes first. A routine has no textbook form, so there it is left out unless it is `solve` itself."""
    solvers = [problem for problem in derivation.problems if problem.function]
    routines = [routine for routine in derivation.routines if not textbook or routine.name == "solve"]
    functions = {str(p.function): (_textbook_solver if textbook else _solver)(p) for p in solvers}
    functions |= {routine.name: _routine(derivation, routine) for routine in routines}
    functions |= {export.name: _export(derivation, export, textbook) for export in derivation.exports}
    if not functions:
        raise InputError(no_code(derivation))
    return [functions[name] for name in sorted(functions, key=lambda name: name != "solve")]


def _solver(problem: Optimisation) -> list[Line]:
    require_optimal(problem)
    printer = Production(Names(problem.parameters, problem.derivation.functions), problem.parts[0].algebra)
    body = solver_body(problem, printer)
    inputs = Inputs(symbols_of(problem.parameters), [*problem.derivation.facts, *body.guarded], printer)
    inputs.checks |= {s: "matrix_or_diagonal" for s in body.weights if inputs.checks.get(s) == "matrix"}
    inputs.factor_once(body.covariances)
    lines, many = body.lines(), body.right_hand_sides
    head = inputs.lines(numbers(part.done["optimal"] for part in problem.parts), many, body.unscanned)
    notes = [f"{' and '.join(map(printer.names.of, many))} may hold many right-hand sides as columns."] if many else []
    if diagonals := [printer.names.of(s) for s in inputs.symbols if s in {*printer.diagonals, *body.weights}]:
        notes.append(f"{' and '.join(diagonals)} may be given as a diagonal.")
    if body.may_be_flat:
        notes.append("Where the solution is not unique, this returns the one of least norm, and warns.")
    return _solver_head(problem, printer.names, notes) + head + lines


def _textbook_solver(problem: Optimisation) -> list[Line]:
    if isinstance(steps := problem.parts[0], ConvexSteps):
        return _textbook_newton(problem, steps) if has_textbook_form(steps) else _solver(problem)
    if isinstance(steps, TwoSidedSteps) and not problem.solution:
        return _textbook_kronecker(problem, steps) if problem.is_solved else _solver(problem)
    if not problem.solution:
        raise InputError("no step gives a closed form to print: call solve() on the problem, or closed_form()")
    printer = CodePrinter(Names(problem.parameters, problem.derivation.functions))
    lines, several = [], len(problem.unknowns) > 1
    for part in problem.parts:
        step = part.done.get("closed form") or part.done["stationary"]
        marks = (step.number,)
        lines += comment(f"Step {step.number}: {step.statement}", marks)
        for unknown, formula in part.assignments:
            lines += _assigned(printer, f"{printer.names.of(unknown)} = " if several else "return ", formula, marks)
    lines += code(f"return {', '.join(map(printer.names.of, problem.unknowns))}") if several else []
    return _textbook_head(problem, printer.names) + lines


def _textbook_kronecker(problem: Optimisation, steps: TwoSidedSteps) -> list[Line]:
    printer, step = CodePrinter(Names(problem.parameters, problem.derivation.functions)), steps.done["closed form"]
    entries, marks = printer.names.fresh("entries"), (step.number,)
    lines = comment(f"Step {step.number}: {step.statement}", marks)
    lines += _assigned(printer, f"{entries} = ", steps.assignments[0][1], marks)
    lines += unstacked(steps, printer, entries, marks)
    return _textbook_head(problem, printer.names) + lines


def _textbook_head(problem: Optimisation, names: Names) -> list[Line]:
    notes = ["This is the formula as it was derived, for teaching: it checks nothing, and can lose digits."]
    return _solver_head(problem, names, notes) + _conversions(problem.parameters, names)


def _textbook_newton(problem: Optimisation, steps: ConvexSteps) -> list[Line]:
    printer = CodePrinter(Names(problem.parameters, problem.derivation.functions))
    lines = newton_lines(steps, printer)
    notes = ["This is Newton's method as it was derived, for teaching: it checks nothing, and can lose digits."]
    return _solver_head(problem, printer.names, notes) + _conversions(problem.parameters, printer.names) + lines


def _solver_head(problem: Optimisation, names: Names, notes: Sequence[str]) -> list[Line]:
    returns = returned_by(problem, list(map(_result_type, problem.unknowns)))
    paragraphs = [task_of(problem), answer_of(problem), " ".join([shapes_of(problem.parameters, names), *notes])]
    return signature_of(str(problem.function), _typed(problem.parameters, names), returns) + docstring(paragraphs)


def _export(derivation: Derivation, export: Export, textbook: bool) -> list[Line]:
    names, marks = Names(export.parameters, derivation.functions), (export.step.number,)
    hints, symbols = _callback_hints(derivation, export), symbols_of(export.parameters)
    parameters, returns = _typed(export.parameters, names), _result_type(export.formula)
    body = comment(source_of(export), marks)
    if textbook:
        body += _assigned(CodePrinter(names), "return ", export.formula, marks)
        head = [] if hints else _conversions(export.parameters, names)
    else:
        head, lines = formula_lines(export, assumed_by(derivation, export), names, is_callback=bool(hints))
        body = [*([Line("")] if head and lines[0].text.startswith(f"{INDENT}def ") else []), *body, *lines]
    if hints:
        parameters = [f"{names.of(symbol)}: {hint}" for symbol, hint in zip(symbols, hints[:-1], strict=True)]
        head, returns = size_lines(symbols, names, checked=False), hints[-1]
    about = docstring(about_export(export))
    return signature_of(export.name, parameters, returns) + about + head + body


def _routine(derivation: Derivation, routine: Routine) -> list[Line]:
    function = _look_up(routine)
    printer = Production(Names(routine.parameters, derivation.functions), Expander(derivation.facts))
    inputs, hints = Inputs(symbols_of(routine.parameters), derivation.facts, printer), get_type_hints(function)
    for argument, name in zip(routine.arguments, inspect.signature(function).parameters, strict=False):
        if inputs.checks.get(argument) == "matrix" and _hint(hints.get(name)) == ARRAY:
            inputs.checks[argument] = "dense_matrix"
        elif hints.get(name) == ArrayLike:  # The routine checks it.
            inputs.checks.pop(argument, None)
    keywords = (f"{key}={_passed(printer, value)}" for key, value in routine.keywords.items())
    marks = numbers(value.step for value in routine.keywords.values() if isinstance(value, Export))
    body = code(f"return {call(routine.routine, *map(printer.code, routine.arguments), *keywords).text}", marks)
    if marks:
        steps = f"step{'s' * (len(marks) > 1)} {' and '.join(map(str, marks))}"
        body = (
            comment(f"The routine applies the formula{'s' * (len(marks) > 1)} of {steps}, printed below.", marks) + body
        )
    inputs.in_memory, checked = True, [printer.names.of(symbol) for symbol in inputs.checks]
    head = inputs.lines((), unscanned=routine.arguments[:1] if promise_of(routine.routine).scans else ())
    given = (f"{name}={name}" for name in map(printer.names.of, inputs.symbols))
    head += code(f"if {call('any_unrounded', *checked).text}:")
    head += code(f"return {call('despite_rounding', routine.name, *given).text}", indent=2 * INDENT)
    signature = signature_of(routine.name, _typed(routine.parameters, printer.names), _hint(hints.get("return")))
    return signature + docstring([routine.about, shapes_of(routine.parameters, printer.names)]) + head + body


def _passed(printer: CodePrinter, value: Export | Term) -> str:
    if isinstance(value, Term):
        return printer.text(value)
    fixed = [f"{name}={printer.names.of(symbol)}" for name, symbol in value.fixed_parameters]
    return call("partial", value.name, *fixed).text if fixed else value.name


def _look_up(routine: Routine) -> Any:
    if routine.routine not in routine_homes():
        raise InputError(f"numeric.routines has no routine called {routine.routine!r}")
    function = getattr(import_module(routine_homes()[routine.routine]), routine.routine)
    try:
        inspect.signature(function).bind(*routine.arguments, **routine.keywords)
    except TypeError as error:
        raise InputError(f"cannot call {routine.routine}: {error}") from None
    return function


def _callback_hints(derivation: Derivation, export: Export) -> list[str]:
    """The types with which a routine calls this formula, and then that of its result. Empty if none calls it."""
    for routine in derivation.routines:
        for key, value in routine.keywords.items():
            if isinstance(value, Export) and value.name == export.name:
                passed, result = get_args(get_type_hints(_look_up(routine))[key])
                if len(passed) + value.fixed != len(export.parameters):
                    raise InputError(f"{routine.routine} calls {export.name} with {len(passed)} arguments")
                return [*map(_hint, passed), *(_result_type(s) for _, s in value.fixed_parameters), _hint(result)]
    return []


def _hint(hint: Any) -> str:
    if get_origin(hint) is tuple:
        return f"tuple[{', '.join(map(_hint, get_args(hint)))}]"
    return "float" if hint is float else ARRAY if hint == NDArray[np.float64] else "Any"


def _assigned(printer: CodePrinter, head: str, formula: Term, marks: tuple[int, ...]) -> list[Line]:
    """The statement, after the definitions that it is the first to need."""
    before = len(printer.definitions)
    formula = formula.args[0] if formula.op is Op.NAMED else formula
    last = head + printer.text(formula)
    texts = [f"{name} = {value}" for name, value in list(printer.definitions.items())[before:]]
    return [line for text in (*texts, last) for line in code(text, marks)]


def _conversions(parameters: Sequence[Parameter], names: Names) -> list[Line]:
    arrays = [symbol for symbol in symbols_of(parameters) if not symbol.is_scalar]
    flat = {symbol: "" if is_matrix(symbol.shape) else ".ravel()" for symbol in arrays}
    lines = [line for s in arrays for line in code(f"{names.of(s)} = np.asarray({names.of(s)}, dtype=float){flat[s]}")]
    return lines + size_lines(symbols_of(parameters), names, checked=False)


def _typed(parameters: Sequence[Parameter], names: Names) -> list[str]:
    kinds = ("int" if s.op is Op.SIZE else "float" if s.is_scalar else "ArrayLike" for s in symbols_of(parameters))
    return [f"{names.of(symbol)}: {kind}" for symbol, kind in zip(symbols_of(parameters), kinds, strict=True)]


def _result_type(term: Term) -> str:
    return "float" if term.is_scalar else ARRAY
