"""The working of a claim about an argmin: no other point does better, or two objectives rank all points alike."""

from collections.abc import Iterator, Sequence
from functools import partial

from derive import operators as ops
from derive.prover.products import Scale
from derive.prover.simplify import simplified
from derive.prover.working.bookkeeping import flat
from derive.prover.working.certificates import because
from derive.prover.working.desk import Desk
from derive.prover.working.forms import minus, product_of, reciprocal, summands, tidied, times, total
from derive.prover.working.lines import Known, Row, Rows, Why, Words, headed, joined
from derive.terms import ONE, Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols, unfold
from derive.terms.optimum import Optimum, optimum_claim
from derive.terms.statement import equal, positive

_BUDGET = 40_000


def unused(names: Sequence[str], statements: Sequence[Statement]) -> str:
    taken = {node.data for each in statements for node in each.walk() if isinstance(node.data, str)}
    taken |= {name for each in statements for node in each.walk() for size in node.shape for name in size.names}
    return next(name for name in (*names, *(f"{names[0]}_{k}" for k in range(1, len(taken) + 2))) if name not in taken)


def best_point(desk: Desk, goal: Statement) -> Rows | None:
    claim = optimum_claim(goal)
    assert claim is not None
    problem, values = claim
    seen, words = [goal, *desk.hypotheses], list[Words]()

    def new(*names: str) -> str:
        seen.append(positive(build.symbol(name := unused(names, seen))))
        return name

    function = problem.objective
    if function.op is not Op.NAMED:
        function = build.named(new("f", "g", "J"), function, *problem.variables)
        words.append((function, " for the objective"))
    names = [
        new(f"{x.data}_star", "u", "z") if x.data.isalpha() and not x.is_scalar else new("u", "z")
        for x in problem.variables
    ]
    point = [
        build.named(name, value) if value.args and value.op is not Op.NAMED else value
        for name, value in zip(names, values, strict=True)
    ]
    words += [(equal(name, value),) for name, value in zip(point, values, strict=True) if name != value]
    limits = [*problem.constraints, *problem.bounds(desk.hypotheses), *problem.existence]
    is_smooth = not any(node.op in (ops.absolute, ops.one_norm, ops.larger, ops.log) for node in function.walk())
    if is_smooth:
        steps = [
            build.symbol(new(*("h", "delta", "e") if x.shape.cols == ONE else ("H", "Delta", "E")), *x.shape)
            for x in point
        ]
        rival = [build.add(*pair) for pair in zip(point, steps, strict=True)]
    else:
        is_free = all(x not in free_symbols(value) for x in problem.variables for value in values)
        rival = [x if is_free else build.symbol(new("t", "v"), *x.shape) for x in problem.variables]
    met = [desk.lemma(limit.map(problem.at(point))) for limit in problem.constraints]
    inside = desk.assuming([limit.map(problem.at(rival)) for limit in limits]).citing(*met)
    if is_smooth and (equations := list(_equations(desk, problem, point))):
        inside = inside.citing(*equations).shutting(*point)
    excess = build.sub(problem.at(rival)(function), problem.at(point)(function))
    rows = inside.work(
        Statement(excess, Relation.AT_LEAST if problem.is_minimum else Relation.AT_MOST, build.number(0))
    )
    if rows is None:
        return None
    lead: Words = ("Write ", *joined(words, ", and "), ". ") if words else ()
    allowed = " that meets the constraints" if problem.constraints else ""
    heading = (*lead, f"Compare with any other point{allowed}, ", build.together(*rival), ".")
    return (*headed(heading, rows), Row(goal, Why(because([("no other point does better",)], met))))


def solving(desk: Desk, name: Term) -> Known | None:
    scale, word = product_of(name.args[0] if name.op is Op.NAMED else name)
    if not word[1:] or unfold(word[0]).op is not ops.inverse:
        return None
    matrix = tidied(ops.inverse(word[0]))
    solved = equal(times(matrix, name), times(*word[1:], scale=scale))
    row = Row(solved, Why(("multiply the formula for ", name, " by ", matrix)))
    return Known(solved, work=partial(desk.checked, (row,)))


def _equations(desk: Desk, problem: Optimum, point: Sequence[Term]) -> Iterator[Known]:
    """What the point solves: Mx = c for x = M⁻¹c, or else that its gradient is zero."""
    for variable, x in zip(problem.variables, point, strict=True):
        if known := solving(desk, x):
            yield known
        elif not problem.constraints and (
            slope := simplified(build.derivative(problem.objective, variable), desk.hypotheses, _BUDGET)
        ):
            lead = abs(product_of(summands(slope)[0]).scale.number) if summands(slope) else 1
            halved = total((times(part, scale=Scale.of(lead) ** -1) for part in summands(slope)), slope.shape)
            if desk.proof(stationary := equal(problem.at(point)(halved), build.zero(x.shape)), desk.hypotheses):
                yield desk.lemma(stationary)


def same_optima(desk: Desk, goal: Statement) -> Rows | None:
    """One objective, or its logarithm, is a multiple of the other plus a constant."""
    for first, second in ((Optimum.of(a), Optimum.of(b)) for a, b in (goal.sides, goal.sides[::-1])):
        other = second.at(first.variables)(second.objective)
        has_density = any(node.op in (ops.density, ops.exp, Op.PRODUCT) for node in first.objective.walk())
        ours = ops.log(first.objective) if has_density else first.objective
        if found := _affine(desk, ours, other, first.variables):
            c, constant = found
            if rows := desk.work(equal(ours, total([times(other, scale=c), constant], ours.shape))):
                notes = ["the logarithm is increasing"] * has_density
                notes += ["a constant term moves no optimum"] * bool(summands(constant))
                if c != Scale():
                    notes += [
                        "a positive factor moves no optimum"
                        if first.is_minimum == second.is_minimum
                        else "a negative factor turns a maximum into a minimum"
                    ]
                return (*rows, Row(goal, Why(joined((note,) for note in notes) or ("the objectives are equal",))))
    return None


def _affine(desk: Desk, ours: Term, other: Term, variables: Sequence[Term]) -> tuple[Scale, Term] | None:
    stated = next((k.statement.right for k in desk.equations if k.statement.left == ours), None)
    form = stated or simplified(ours, desk.hypotheses, _BUDGET)
    if form is None:
        return None
    constant = total((x for x in summands(form) if not {*variables} & {*free_symbols(x)}), form.shape)
    mine, theirs = (
        [x for x in summands(flat(unfold(t), desk.values)) if {*variables} & {*free_symbols(x)}] for t in (form, other)
    )
    for part in theirs if mine else ():
        c = product_of(mine[0]).scale * reciprocal(product_of(part).scale)
        if not {*variables} & {*free_symbols(c.term())}:
            rest = flat(minus(flat(unfold(form), desk.values), times(unfold(other), scale=c)), desk.values)
            for each in (
                constant,
                total((x for x in summands(rest) if not {*variables} & {*free_symbols(x)}), form.shape),
            ):
                if desk.proof(equal(form, build.add(times(other, scale=c), each)), desk.hypotheses):
                    return c, each
    return None
