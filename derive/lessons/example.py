"""A small example, worked in exact numbers and then given to the generated code."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from derive.audit.objective import Objective
from derive.audit.quadratic import NotQuadratic
from derive.derivation.step import Step
from derive.exact import Value, Values, evaluate, holds
from derive.lessons.comparison import compared, reference_solution
from derive.lessons.friendly import MISSES_THE_POINT, Search, about_data, entries, friendly, friendly_with
from derive.lessons.iterated import iterated_example
from derive.lessons.model import Block
from derive.lessons.plots.signals import smoother_of
from derive.lessons.programs import Programs, solver_of
from derive.lessons.sheet import Example, Sheet, assigned, is_computed, readable
from derive.optimise.optimisation import Optimisation
from derive.optimise.two_sided.steps import TwoSidedSteps
from derive.report.symbols import bearing_on, fixed_symbols, symbols_of
from derive.report.text import Reference, assignments, paragraph
from derive.script import Derivation
from derive.terms import Op, Term, build
from derive.terms.binding import size_names
from derive.terms.existence import conditions

_DIFFERENCES: Value = [[-1, 1, 0], [0, -1, 1]]


def worked_example(derivation: Derivation, programs: Programs) -> Example:
    """The problem if there is one, or else an exported formula, or else a late step."""

    def attempts() -> Iterator[Example | None]:
        if problem := derivation.problem:
            steps = problem.iteration
            yield iterated_example(steps, problem, programs) if steps else _of_problem(problem, programs)
        for export in derivation.exports:
            yield _of_step(derivation, export.step, programs)
        for step in sorted(derivation.steps, key=lambda step: (len(step.given), -step.number))[:4]:
            yield _of_step(derivation, step, programs)

    nothing = Example(
        [paragraph("No example small enough to follow by hand was found for these sizes and hypotheses.")]
    )
    return next(filter(None, attempts()), nothing)


def _of_problem(problem: Optimisation, programs: Programs) -> Example | None:
    if (values := _data_for(problem)) is None:
        return None
    solution = _solution(problem, values)
    found = {unknown.data: value for unknown, value in zip(problem.unknowns, solution, strict=True)}
    data = assignments({str(symbol.data): evaluate(symbol, values) for _, symbol in problem.parameters})
    sheet = Sheet(problem.derivation.steps, {symbol for _, symbol in problem.parameters} | set(problem.unknowns))
    sheet.met.add(problem.named)
    blocks: list[Block] = [paragraph("Take"), data, *_towards_solution(problem, values, sheet), assigned(found)]
    named = [name for step in problem.derivation.steps for name in step.definitions if _tells_of(name, problem)]
    if at_optimum := sheet.valued([*_residuals(problem), *named[:1], problem.working], values | found):
        blocks += [paragraph("There,"), *at_optimum]
    blocks += [] if problem.solution else _confirmation(problem, values | found, sheet)
    if function := solver_of(problem):
        return Example(*compared(blocks, programs.production, *function, values, solution))
    return Example(blocks)


def _data_for(problem: Optimisation) -> Values | None:
    unknown, data = problem.unknowns[0], [symbol for _, symbol in problem.parameters]
    is_kinked, residuals = False, _residuals(problem)
    with suppress(NotQuadratic):
        is_kinked = Objective(problem).is_kinked

    def answers(values: Values) -> list[Value]:
        solution = _solution(problem, values)
        point = values | {symbol.data: value for symbol, value in zip(problem.unknowns, solution, strict=True)}
        evaluate(problem.working, point)  # The formula may give a covariance that is singular, and so no optimum.
        return readable([*solution, *(evaluate(term, point) for term in residuals)])

    def taste(results: Sequence[Value]) -> float:
        """A fit should leave a residual, and a corner should catch some weights but not all."""
        is_exact = bool(residuals) and not any(entries(results[-1]))
        is_sparse = any(entries(results[0])) and not all(entries(results[0]))
        return MISSES_THE_POINT * (is_exact + (is_kinked and not is_sparse))

    if (smoother := smoother_of(problem)) and smoother.design is None:
        rows, cols = smoother.operator.shape
        if len(rows.names) == len(cols.names) == 1 and not rows.constant and not cols.constant:
            fixed: Values = {rows.names[0]: 2, cols.names[0]: 3, smoother.operator.data: _DIFFERENCES}
            if values := friendly_with(fixed, data, about_data(problem), answers):
                return values
    # With one row or one column, a matrix is not multiplied from both sides.
    lengths = dict.fromkeys(size_names([unknown]) if _vec_form(problem) else (), (2, 3, 4))
    return friendly([unknown, *data], about_data(problem), answers, taste, Search(lengths=lengths))


def _vec_form(problem: Optimisation) -> Step | None:
    """The step that makes a linear system of the entries of a matrix, where no formula gives the matrix itself."""
    steps = problem.parts[0] if problem.is_solved and not problem.solution else None
    return steps.vec_step if isinstance(steps, TwoSidedSteps) else None


def _confirmation(problem: Optimisation, point: Values, sheet: Sheet) -> list[Block]:
    """With no closed form, the reader can still test the answer: by the first step that assumes something of it."""
    known = {*problem.unknowns, *(symbol for _, symbol in problem.parameters)}
    for step in problem.derivation.steps:
        sides = [side for hypothesis in step.given for side in hypothesis.sides]
        symbols = set(symbols_of(sides))
        is_met = symbols <= known and symbols & set(problem.unknowns) and all(holds(h, point, ()) for h in step.given)
        if is_met and (shown := sheet.valued([side for side in sides if is_computed(side)], point)):
            return [paragraph("These numbers meet the conditions of ", Reference(step.number), ", since"), *shown]
    return []


def _solution(problem: Optimisation, values: Values) -> list[Value]:
    """By the derived formula, or where there is none by the exact solve that the property tests use."""
    return [evaluate(value, values) for value in problem.solution] or reference_solution(problem, values)


def _towards_solution(problem: Optimisation, values: Values, sheet: Sheet) -> list[Block]:
    if stacked := _vec_form(problem):
        system = sheet.valued(stacked.definitions, values)
        return [paragraph("The linear system of ", Reference(stacked.number), " has"), *system, paragraph("and gives")]
    first = problem.parts[0].done if problem.solution else {}
    if "stationary" not in first:
        return [paragraph(f"The {problem.goal} is at")]
    step = first["stationary"]
    sides = [side for claim in step.claims for side in claim.sides]
    known = sheet.valued([part for side in sides for part in _known_parts(side, values)], values)
    if not known:
        return [paragraph("Then ", Reference(step.number), " gives")]
    return [paragraph("Equation ", Reference(step.number), " needs"), *known, paragraph("and the solution is")]


def _known_parts(term: Term, values: Values) -> Iterator[Term]:
    """The largest parts that are computed from the data alone."""

    def is_known(part: Term) -> bool:
        return all(symbol.data in values for symbol in symbols_of([part]))

    if is_known(term):
        yield from [term] if is_computed(term) else []
    elif term.op is Op.MUL:
        for known, run_of in groupby(term.args, is_known):
            factors = list(run_of)
            parts = [build.mul(*factors)] if known else factors
            yield from (found for part in parts for found in _known_parts(part, values))
    elif term.op is not Op.NAMED:
        yield from (found for part in term.args for found in _known_parts(part, values))


def _tells_of(name: Term, problem: Optimisation) -> bool:
    """Whether a defined name says something new of the solution, as the lasso's correlations do."""
    symbols, data = set(symbols_of([name])), {symbol for _, symbol in problem.parameters}
    is_new = name.args[0] not in _residuals(problem)
    return is_new and bool(symbols - data) and symbols - data <= set(problem.unknowns)


def _residuals(problem: Optimisation) -> list[Term]:
    """The differences whose size the objective measures."""
    nodes = (node for node in problem.working.walk() if node.op is Op.ADD and not node.is_scalar)
    return [node for node in nodes if set(symbols_of([node])) & set(problem.unknowns)][:1]


def _of_step(derivation: Derivation, step: Step, programs: Programs) -> Example | None:
    export = next((export for export in derivation.exports if export.step is step), None)
    sides = list(dict.fromkeys(side for claim in step.claims for side in claim.sides))
    terms = [*sides, *([export.formula] if export else [])]
    hypotheses = bearing_on(terms, [*derivation.facts, *step.given, *conditions(*terms)])

    def answers(values: Values) -> list[Value]:
        return [evaluate(side, values, hypotheses) for side in sides]

    if (values := friendly([sides[-1], *terms], hypotheses, answers)) is None:
        return None
    if not all(holds(claim, values, hypotheses) for claim in step.claims):
        return None
    symbols = fixed_symbols(terms, hypotheses)
    blocks: list[Block] = [paragraph("To see ", Reference(step.number), " in numbers, take")]
    blocks.append(assignments({s.data: values[s.data] for s in symbols if s.data in values} or values))
    if both := Sheet(derivation.steps, symbols, hypotheses).valued(list(filter(is_computed, terms)), values):
        blocks += [paragraph("Worked out separately, the sides are"), *both]
    if export is None:
        return Example(blocks)
    exact = evaluate(export.formula, values, hypotheses)
    return Example(*compared(blocks, programs.production, export.name, export.parameters, values, [exact]))
