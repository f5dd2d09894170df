"""The working of an argmin or a min: no other point does better."""

from collections.abc import Iterator, Sequence

from derive import operators as ops
from derive.prover.products import Scale
from derive.prover.simplify import simplified
from derive.prover.working.bookkeeping.forms import product_of, summands, tidied, times, total
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Known, Namer, Row, Rows, Why, Words, because, headed, joined
from derive.prover.working.methods.lemmas import SIMPLIFYING, solving
from derive.prover.working.moves.laws import IN_PIECES
from derive.terms import ONE, Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols
from derive.terms.optimum import Optimum
from derive.terms.statement import equal

_NOT_QUADRATIC = (ops.absolute, ops.one_norm, ops.larger, ops.log)


def best_point(desk: Desk, goal: Statement, problem: Optimum, values: Sequence[Term]) -> Rows | None:
    namer = Namer([goal, *desk.hypotheses])
    function = problem.objective
    if function.op is not Op.NAMED:
        function = build.named(namer.unused("f", "g", "J"), function, *problem.variables)
    point = [_named(namer, x, value) for x, value in zip(problem.variables, values, strict=True)]
    rival = list(_rival(namer, problem, point))
    limits = [*problem.constraints, *problem.bounds(desk.hypotheses), *problem.existence]
    met = [desk.lemma(constraint.map(problem.at(point))) for constraint in problem.constraints]
    inside = desk.assuming([limit.map(problem.at(rival)) for limit in limits]).citing(*met)
    if not any(x.op in IN_PIECES for x in goal.walk()) and (equations := list(_equations(desk, problem, point))):
        inside = inside.citing(*equations).shutting(*point)
    excess = build.sub(problem.at(rival)(function), problem.at(point)(function))
    relation = Relation.AT_LEAST if problem.is_minimum else Relation.AT_MOST
    if (rows := inside.work(Statement(excess, relation, build.number(0)))) is None:
        return None
    new: list[Words] = [(function, " for the objective")] * (function != problem.objective)
    new += [(equal(name, value),) for name, value in zip(point, values, strict=True) if name != value]
    allowed = " that meets the constraints" if problem.constraints else ""
    heading: Words = (f"Compare with any other point{allowed}, ", build.together(*rival), ".")
    heading = ("Write ", *joined(new, ", and "), ". ", *heading) if new else heading
    return (*headed(heading, rows), Row(goal, Why(because([("no other point does better",)], met))))


def _named(namer: Namer, variable: Term, value: Term) -> Term:
    starred = [f"{variable.data}_star"] * (variable.data.isalpha() and not variable.is_scalar)
    is_short = not value.args or value.op is Op.NAMED
    return value if is_short else build.named(namer.unused(*starred, "u", "z"), value)


def _rival(namer: Namer, problem: Optimum, point: Sequence[Term]) -> Iterator[Term]:
    """For a quadratic it is the point plus a step, since the difference then falls apart by degree."""
    varying = (x for x in problem.objective.walk() if not {*problem.variables}.isdisjoint(free_symbols(x)))
    is_quadratic = not any(x.op in _NOT_QUADRATIC and x.args[0].op is not ops.density for x in varying)
    for x, value in zip(problem.variables, point, strict=True):
        if is_quadratic:
            names = ("h", "delta", "e") if x.shape.cols == ONE else ("H", "Delta", "E")
            yield build.add(value, build.symbol(namer.unused(*names), *x.shape))
        else:
            yield build.symbol(namer.unused("t", "v"), *x.shape) if x in free_symbols(build.together(*point)) else x


def _equations(desk: Desk, problem: Optimum, point: Sequence[Term]) -> Iterator[Known]:
    """What the point solves: Mx = c for x = M⁻¹c, or else that its gradient is zero."""
    for variable, x in zip(problem.variables, point, strict=True):
        if known := solving(desk, x):
            yield known
        elif slope := simplified(build.derivative(problem.objective, variable), desk.hypotheses, SIMPLIFYING):
            parts = summands(slope)
            halved = (times(part, scale=Scale(1 / abs(product_of(parts[0]).scale.number))) for part in parts)
            stationary = equal(problem.at(point)(total(halved, slope.shape)), build.zero(x.shape))
            yield from [desk.lemma(stationary)] if desk.guess(stationary, desk.hypotheses) else ()


def best_value(desk: Desk, goal: Statement) -> Rows | None:
    """Newton's step from 0 proposes the point, which is then shown to be best."""
    problem = Optimum.of(goal.left)
    x, origin = problem.variables[0], build.zero(problem.variables[0].shape)
    if problem.variables[1:] or problem.constraints or x.shape.cols != ONE:
        return None
    slope = build.derivative(problem.objective, x)
    parts = (build.derivative(slope, x, origin), build.derivative(problem.objective, x, origin))
    curvature, tilt = (simplified(part, desk.hypotheses, SIMPLIFYING) for part in parts)
    if curvature is None or tilt is None or not summands(curvature):
        return None
    half = Scale(1 / abs(product_of(summands(curvature)[0]).scale.number))
    matrix, target = (
        total((times(part, scale=c) for part in summands(t)), t.shape) for t, c in ((curvature, half), (tilt, -half))
    )
    point = times(ops.inverse(matrix), target)
    best = desk.work(equal(build.optimum(f"arg{goal.left.data}", *goal.left.args), point))
    value = best and desk.work(equal(tidied(problem.at([point])(problem.objective)), goal.right))
    return (
        best
        and value
        and (*best, *headed(("Its value there:",), value), Row(goal, Why.of("the value at the best point")))
    )
