"""The worked example of a problem with no closed form: its optimum, and the conditions that hold there."""

import random
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from derive.exact import Value, Values, evaluate
from derive.lessons.comparison import compared, reference_solution
from derive.lessons.friendly import MISSES_THE_POINT, Search, about_data, drawn, entries, floating, friendly
from derive.lessons.model import Block
from derive.lessons.multipliers import multipliers_at, slack
from derive.lessons.plots.linear_model import linear_model
from derive.lessons.programs import Programs, solver_of
from derive.lessons.sheet import Example, Sheet, assigned, readable
from derive.optimise.convex.kinked import Kinked
from derive.optimise.convex.steps import ConvexSteps
from derive.optimise.optimisation import Optimisation
from derive.report.symbols import symbols_of
from derive.report.text import Reference, assignments, paragraph
from derive.terms import ONE, InputError, Op, Term
from derive.terms.binding import size_names

_CANDIDATES = 40  # Each costs an iteration in high precision.


def iterated_example(steps: ConvexSteps, problem: Optimisation, programs: Programs) -> Example | None:
    if (values := _data_for(steps, problem)) is None:
        return None
    solution, data = reference_solution(problem, values), [symbol for _, symbol in problem.parameters]
    found = _named(problem, solution)
    blocks: list[Block] = [
        paragraph("Take"),
        assignments({str(symbol.data): evaluate(symbol, values) for symbol in data}),
        paragraph(f"No formula gives the {problem.goal}. An iteration in high precision finds it at"),
        assigned(found),
        *_confirmation(steps, problem, values | found),
    ]
    if function := solver_of(problem):
        return Example(*compared(blocks, programs.production, *function, values, solution))
    return Example(blocks)


def _named(problem: Optimisation, solution: Sequence[Value]) -> Values:
    return {unknown.data: value for unknown, value in zip(problem.unknowns, solution, strict=True)}


def _confirmation(steps: ConvexSteps, problem: Optimisation, point: Values) -> list[Block]:
    """The linear forms, any multipliers, and the terms of the slope, which must cancel."""
    slopes = [condition.left for condition in steps.conditions_of_optimum[: len(problem.unknowns)]]
    arguments = [part.argument for part in steps.convex.parts if part.argument.op is Op.NAMED]
    sheet = Sheet(problem.derivation.steps, symbols_of([problem.working, *slopes, *arguments]))
    sheet.met.add(problem.named)
    blocks: list[Block] = [paragraph("There,"), *sheet.valued([*arguments, problem.working], point)]
    if "optimal" not in steps.done or (multipliers := multipliers_at(steps, point)) is None:
        return blocks
    why = ("So the conditions of ", Reference(steps.done["optimal"].number), f" hold, and this is the {problem.goal}.")
    if multipliers:
        touching = ", which are within their limits and leave no gap" * bool(steps.kinked)
        blocks += [paragraph(f"To check it, take these multipliers{touching}:")]
        blocks += [assigned(multipliers)]
    terms = [term for slope in slopes for term in (slope.args if slope.op is Op.ADD else [slope])]
    lead = paragraph("The terms of the slope cancel:" if multipliers else "The terms of the gradient cancel:")
    return [*blocks, lead, *sheet.valued(terms, point | multipliers), paragraph(*why)]


def _data_for(steps: ConvexSteps, problem: Optimisation) -> Values | None:
    data, slacks = [symbol for _, symbol in problem.parameters], list(map(slack, steps.kinked))
    count = len(problem.unknowns)

    def answers(values: Values) -> list[Value]:
        solution = reference_solution(problem, values)
        point = values | _named(problem, solution)
        if (multipliers := multipliers_at(steps, point) if steps.kinked else {}) is None:
            raise InputError("no multipliers meet the conditions")
        return readable([*solution, *(evaluate(each, point) for each in slacks), *multipliers.values()])

    def taste(results: Sequence[Value]) -> float:
        """No unknown should vanish. Some entries should lie on a kink or a bound, and others on each side it has."""
        sides = list(np.sign(floating(entries(results[count : count + len(slacks)]))))
        wanted = 3 if len(sides) > 3 and any(isinstance(part, Kinked) for part in steps.kinked) else 2
        is_dull = bool(sides) and (0 not in sides or len(set(sides)) < wanted)
        return MISSES_THE_POINT * (is_dull + sum(not any(entries(each)) for each in results[:count]))

    return friendly([problem.unknowns[0], *data], about_data(problem), answers, taste, _search(steps, problem, data))


def _search(steps: ConvexSteps, problem: Optimisation, data: Sequence[Term]) -> Search:
    """Four samples and one equation. With no samples, or with an equation, an unknown needs three entries."""
    model = linear_model(problem)
    responses = {model.response: model.other_label} if model else {}
    own, equations = set(size_names(problem.unknowns)), size_names(steps.multipliers)
    tables = [symbol for symbol in data if ONE not in symbol.shape and not symbol.shape.is_square]
    samples = [name for table in tables for name in table.shape.rows.names if name not in {*own, *equations}]
    lengths = dict.fromkeys(equations, (1, 2, 3)) | dict.fromkeys(samples, (4, 5, 3))
    if steps.multipliers or not samples:
        lengths |= dict.fromkeys(own, (3, 2, 4))
    classes = [table for table in tables[1:] if table.shape.rows == tables[0].shape.rows]
    return Search(partial(_drawn, responses, classes), _CANDIDATES, lengths)


def _drawn(
    responses: Mapping[Term, float | None],
    classes: Sequence[Term],
    symbol: Term,
    sizes: dict[str, int],
    rng: random.Random,
    turn: int,
) -> Value:
    """Responses are labels or else counts, and a second table marks a class. Other vectors may be of any kind."""
    rows, cols = (size.value(sizes) for size in symbol.shape)
    if symbol in responses:
        label = responses[symbol]
        return [rng.randint(1, 5) if label is None else 1 if 2 * row < rows else int(label) for row in range(rows)]
    if symbol in classes:
        return [[int(row % cols == col) for col in range(cols)] for row in range(rows)]
    if symbol.is_scalar and turn % 3 == 2:
        return rng.choice((Fraction(1, 4), Fraction(1, 2), Fraction(3, 4), Fraction(3, 2)))
    if symbol.shape.cols == ONE and not symbol.is_scalar:
        options = rng.choice(((1, 2, 3, 4), (-1, 1), (-2, -1, 1, 2, 3)))
        return [rng.choice(options) for _ in range(rows)]
    return drawn(symbol, sizes, rng, turn)
