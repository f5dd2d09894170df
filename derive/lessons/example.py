"""A small example, worked in exact numbers and then given to the generated code."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

import numpy as np

from derive.audit.case import Case
from derive.audit.contracts import OptimumContract
from derive.audit.objective import Objective
from derive.audit.quadratic import NotQuadratic
from derive.derivation.step import Step
from derive.exact import Value, Values, evaluate, holds
from derive.lessons.comparison import compared
from derive.lessons.friendly import entries, friendly, friendly_with
from derive.lessons.model import Block
from derive.lessons.plots.signals import smoother_of
from derive.lessons.programs import Programs, solver_of
from derive.optimise.optimisation import Optimisation
from derive.report.passages import definitions
from derive.report.symbols import bearing_on, definition, fixed_symbols, names_in, symbols_of
from derive.report.text import Display, Prose, Reference, assignments, formula, has_value, paragraph
from derive.script import Derivation
from derive.terms import InputError, Op, Relation, Statement, Term, build
from derive.terms.existence import conditions

_MISSES_THE_POINT = 30.0  # against the awkwardness of the numbers
_DIFFERENCES: Value = [[-1, 1, 0], [0, -1, 1]]


class Example(NamedTuple):
    blocks: list[Block]
    agrees: bool = True  # whether the code returned the exact answer


class _Sheet:
    """Shows terms with their values. Each defined name is written out the first time that one of them needs it."""

    def __init__(self, steps: Sequence[Step], shown: Collection[Term], facts: Sequence[Statement] = ()) -> None:
        """`shown` has the symbols whose values the reader sees."""
        self.steps, self.shown, self.facts = steps, set(shown), facts
        self.met: set[Term] = set()

    def valued(self, terms: Sequence[Term], values: Values) -> Prose:
        new = [name for name in reversed(names_in(terms)) if name not in self.met]
        # A name that depends on noise has no one value.
        ready = [name for name in new if name not in terms and set(symbols_of([name])) <= self.shown]
        formulas = {}
        for term in dict.fromkeys([*ready, *terms]):
            with suppress(InputError):
                written = formula(definition(term) if term in new else term)
                formulas[term] = has_value(written, evaluate(term, values, self.facts))
        calls = [term for term in formulas if term.op is Op.NAMED and term not in self.met and len(term.args) > 1]
        self.met.update(new, calls)
        rest = definitions([*calls, *(name for name in new if name not in formulas)], self.steps)
        return [Display(tuple(formulas.values())), *rest] if formulas else []


def worked_example(derivation: Derivation, programs: Programs) -> Example:
    """The problem if there is one, or else an exported formula, or else a late step."""

    def attempts() -> Iterator[Example | None]:
        if derivation.problem:
            yield _of_problem(derivation.problem, programs)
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
    sheet = _Sheet(problem.derivation.steps, {symbol for _, symbol in problem.parameters} | set(problem.unknowns))
    sheet.met.add(problem.named)
    blocks: list[Block] = [paragraph("Take"), data, *_towards_solution(problem, values, sheet), assignments(found)]
    named = [name for step in problem.derivation.steps for name in step.definitions if _tells_of(name, problem)]
    if at_optimum := sheet.valued([*_residuals(problem), *named[:1], problem.working], values | found):
        blocks += [paragraph("There,"), *at_optimum]
    blocks += [] if problem.solution else _confirmation(problem, values | found, sheet)
    if function := solver_of(problem):
        return Example(*compared(blocks, programs.production, *function, values, solution))
    return Example(blocks)


def _data_for(problem: Optimisation) -> Values | None:
    unknown, data = problem.unknowns[0], [symbol for _, symbol in problem.parameters]
    stated = [*problem.derivation.facts, *problem.conditions]
    about_data = [h for h in stated if set(symbols_of(h.sides)) <= set(data) and h.relation is not Relation.DISTRIBUTED]
    is_kinked, residuals = False, _residuals(problem)
    with suppress(NotQuadratic):
        is_kinked = Objective(problem).is_kinked

    def answers(values: Values) -> list[Value]:
        solution = _solution(problem, values)
        point = values | {symbol.data: value for symbol, value in zip(problem.unknowns, solution, strict=True)}
        return [*solution, *(evaluate(term, point) for term in residuals)]

    def taste(results: Sequence[Value]) -> float:
        """A fit should leave a residual, and a corner should catch some weights but not all."""
        is_exact = bool(residuals) and not any(entries(results[-1]))
        is_sparse = any(entries(results[0])) and not all(entries(results[0]))
        return _MISSES_THE_POINT * (is_exact + (is_kinked and not is_sparse))

    if (smoother := smoother_of(problem)) and smoother.design is None:
        rows, cols = smoother.operator.shape
        if len(rows.names) == len(cols.names) == 1 and not rows.constant and not cols.constant:
            fixed: Values = {rows.names[0]: 2, cols.names[0]: 3, smoother.operator.data: _DIFFERENCES}
            if values := friendly_with(fixed, data, about_data, answers):
                return values
    return friendly([unknown, *data], about_data, answers, taste)


def _confirmation(problem: Optimisation, point: Values, sheet: _Sheet) -> list[Block]:
    """With no closed form, the reader can still test the answer: by the first step that assumes something of it."""
    known = {*problem.unknowns, *(symbol for _, symbol in problem.parameters)}
    for step in problem.derivation.steps:
        sides = [side for hypothesis in step.given for side in hypothesis.sides]
        symbols = set(symbols_of(sides))
        is_met = symbols <= known and symbols & set(problem.unknowns) and all(holds(h, point, ()) for h in step.given)
        if is_met and (shown := sheet.valued([side for side in sides if _is_computed(side)], point)):
            return [paragraph("These numbers meet the conditions of ", Reference(step.number), ", since"), *shown]
    return []


def _solution(problem: Optimisation, values: Values) -> list[Value]:
    """By the derived formula, or where there is none by the exact solve that the property tests use."""
    if problem.solution:
        return [evaluate(value, values) for value in problem.solution]
    sizes = {name: value for name, value in values.items() if isinstance(value, int)}
    case = Case(
        "", sizes, {s: np.array(values[s.data], dtype=float) for _, s in problem.parameters if s.op is Op.SYMBOL}
    )
    with suppress(NotQuadratic):
        truth = OptimumContract(problem.derivation, problem, "", problem.parameters).truth_at(case.data)
        if truth and truth.is_unique:
            exact = iter([Fraction(int(entry.p), int(entry.q)) for entry in truth.entries])
            return [np.reshape([next(exact) for _ in part.flat], part.shape).tolist() for part in truth.parts()]
    raise InputError("there is no one solution")


def _towards_solution(problem: Optimisation, values: Values, sheet: _Sheet) -> list[Block]:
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
        yield from [term] if _is_computed(term) else []
    elif term.op is Op.MUL:
        for known, run_of in groupby(term.args, is_known):
            factors = list(run_of)
            parts = [build.mul(*factors)] if known else factors
            yield from (found for part in parts for found in _known_parts(part, values))
    elif term.op is not Op.NAMED:
        yield from (found for part in term.args for found in _known_parts(part, values))


def _is_computed(term: Term) -> bool:
    return _is_computed(term.args[0]) if term.op in (Op.TRANSPOSE, Op.NEG) else bool(term.args and symbols_of([term]))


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
    if both := _Sheet(derivation.steps, symbols, hypotheses).valued(list(filter(_is_computed, terms)), values):
        blocks += [paragraph("Worked out separately, the sides are"), *both]
    if export is None:
        return Example(blocks)
    exact = evaluate(export.formula, values, hypotheses)
    return Example(*compared(blocks, programs.production, export.name, export.parameters, values, [exact]))
