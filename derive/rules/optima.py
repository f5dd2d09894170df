"""Minimisers and maximisers. "x = argmin f" says that x is a minimiser."""

from collections.abc import Iterator

from derive import operators as ops
from derive.rules.moments import laws
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import ONE, Op, Relation, Statement, Term
from derive.terms import build as b
from derive.terms.binding import bound_by, free_symbols, fresh, transform
from derive.terms.chance import MOMENTS
from derive.terms.existence import constant_value, indices_in, mentions, symbols_in
from derive.terms.optimum import Optimum, is_optimiser, optimum_claim
from derive.terms.statement import equal


def _fresh(likes: tuple[Term, ...], sequent: Sequent, name: str = "") -> tuple[Term, ...]:
    taken = [side for statement in (sequent.goal, *sequent.hypotheses) for side in statement.sides]
    for like in likes:
        taken.append(fresh(b.symbol(name or like.data, *like.shape), taken))
    return tuple(taken[-len(likes) :])


def _no_worse(problem: Optimum, point: tuple[Term, ...], rival: tuple[Term, ...]) -> Statement:
    here, there = (problem.at(x)(problem.objective) for x in (point, rival))
    return Statement(here, Relation.AT_MOST if problem.is_minimum else Relation.AT_LEAST, there)


def _allowed(problem: Optimum, sequent: Sequent, point: tuple[Term, ...]) -> list[Statement]:
    restrictions = (*problem.constraints, *problem.bounds(sequent.hypotheses), *problem.existence)
    return list(dict.fromkeys(restriction.map(problem.at(point)) for restriction in restrictions))


def _is_unclear(problem: Optimum, sequent: Sequent) -> bool:
    """Whether putting a value for the variables could change the meaning.

    A hypothesis holds for every index, so a restriction at the goal's one index must not become one. And a moment may
    depend on the variables through a distribution.
    """
    if any(set(indices_in(sequent.goal)) & set(indices_in(r)) for r in _allowed(problem, sequent, problem.variables)):
        return True
    stated = [statement for law in laws(sequent.hypotheses).values() for statement in law.stated_in]
    has_moments = any(node.op in MOMENTS for node in problem.objective.walk())
    return has_moments and any(mentions(statement, x) for statement in stated for x in problem.variables)


def _restrictions(problem: Optimum, sequent: Sequent) -> list[Statement]:
    """Hypotheses that may be meant as constraints, such as 1ᵀw = 1. A point that meets them is optimal either way."""

    def is_plain(hypothesis: Statement) -> bool:
        is_definition = hypothesis.relation is Relation.EQUAL and hypothesis.left.op in (Op.SYMBOL, Op.ENTRY)
        kinds = {node.op for node in hypothesis.walk()}
        return not is_definition and kinds.isdisjoint({Op.NORMAL, Op.OPTIMUM, Op.DERIVATIVE, *MOMENTS})

    return [h for h in sequent.hypotheses if any(mentions(h, x) for x in problem.variables) and is_plain(h)]


def _global_optimum(sequent: Sequent) -> list[Sequent] | None:
    if not (claim := optimum_claim(sequent.goal)) or _is_unclear(claim[0], sequent):
        return None
    problem, point = claim
    bounds = problem.bounds(sequent.hypotheses)
    # A variable without bounds is best written as the point plus a step: the difference then falls apart by degree.
    others, steps = _fresh(problem.variables, sequent), _fresh(problem.variables, sequent, "h")
    rival = tuple(
        others[k] if any(mentions(bound, x) for bound in (*bounds, *problem.existence)) else b.add(point[k], steps[k])
        for k, x in enumerate(problem.variables)
    )
    best = sequent.aimed_at(_no_worse(problem, point, rival), bounds).assuming(_allowed(problem, sequent, rival))
    needs = _allowed(problem, sequent, point) + [h.map(problem.at(point)) for h in _restrictions(problem, sequent)]
    return [best, *(sequent.aimed_at(need) for need in dict.fromkeys(needs))]


def _same_optima(sequent: Sequent) -> list[Sequent] | None:
    if sequent.goal.relation is not Relation.EQUAL or not all(map(is_optimiser, sequent.goal.sides)):
        return None
    first, second = map(Optimum.of, sequent.goal.sides)
    if [x.shape for x in first.variables] != [x.shape for x in second.variables]:
        return None
    if indices_in(sequent.goal) or any(_is_unclear(problem, sequent) for problem in (first, second)):
        return None
    both = _fresh(first.variables * 2, sequent)
    u, v = both[: len(first.variables)], both[len(first.variables) :]
    parts = []
    for one, other in ((first, second), (second, first)):
        inside = sequent.assuming(_allowed(one, sequent, u) + _allowed(one, sequent, v))
        ordered = inside.assuming([_no_worse(one, u, v)])
        parts.append(ordered.aimed_at(_no_worse(other, u, v), one.bounds(sequent.hypotheses)))
        parts += [inside.aimed_at(need) for need in _allowed(other, sequent, u)]
    return parts


def _outer_optima(term: Term, bound: frozenset[Term]) -> Iterator[tuple[Term, bool]]:
    """Each optimum that is inside no other, and whether it is free of the variables bound around it."""
    if term.op is Op.OPTIMUM:
        yield term, bound.isdisjoint(free_symbols(term))
    elif any(node.op is Op.OPTIMUM for node in term.walk()):
        for arg in term.args:
            yield from _outer_optima(arg, bound.union(bound_by(term)))


def _name_optimum(sequent: Sequent) -> list[Sequent] | None:
    """An optimum within a formula is attained, at the point that Newton's step from 0 proposes, and gets a name."""
    goal = sequent.goal
    whole = [side for side in goal.sides if is_optimiser(side) and goal.relation is Relation.EQUAL]
    found = [pair for side in goal.sides if side not in whole for pair in _outer_optima(side, frozenset())]
    if not found or (found[0][0], False) in found or found[0][0] in whole:
        return None
    term = found[0][0]
    problem, (name, *_) = Optimum.of(term), _fresh(bound_by(term), sequent)
    x = problem.variables[0]
    if len(problem.variables) > 1 or x.shape.cols != ONE or any(s.op is Op.UNIT for s in free_symbols(term)):
        return None
    optimiser = b.optimum("arg" + term.data[-3:], *term.args)
    value = name if is_optimiser(term) else problem.at([name])(problem.objective)
    named = goal.map(lambda side: transform(side, lambda node: value if node == term else node))
    origin, gradient = b.zero(x.shape), b.derivative(problem.objective, x)
    newton = b.neg(b.mul(ops.pinv(b.derivative(gradient, x, origin)), b.derivative(problem.objective, x, origin)))
    main = sequent.aimed_at(named).assuming([equal(name, optimiser)])
    for hypothesis in sequent.hypotheses:
        if (claim := optimum_claim(hypothesis)) and claim[0] == problem:
            return [main.aimed_at(named, [hypothesis])]
    return [main, sequent.aimed_at(equal(newton, optimiser))]


def _is_smooth(term: Term, variables: set[Term]) -> bool:
    if variables.isdisjoint(free_symbols(term)):
        return True
    if term.op is ops.power:
        base, exponent = term.args[0], constant_value(term.args[1])
        if exponent is None or exponent.denominator > 1:
            return False
        return _is_smooth(base.args[0] if exponent == 2 and base.op is ops.norm else base, variables)
    is_smooth = term.op.smooth if isinstance(term.op, ops.Operator) else term.op is not Op.OPTIMUM
    return is_smooth and all(_is_smooth(arg, variables) for arg in term.args)


def _is_open(restriction: Statement, variables: set[Term]) -> bool:
    left, right = restriction.sides
    if restriction.relation is Relation.EQUAL:
        return left.op is ops.rank and right == b.size(left.args[0].shape.cols) and _is_smooth(left.args[0], variables)
    is_strict = restriction.relation in (Relation.GREATER, Relation.LESS, Relation.UNEQUAL)
    # σ²I ≻ 0 is open in σ², but Σ ≻ 0 is not open in the entries of Σ, which it makes symmetric.
    stays_symmetric = left.is_scalar or (right.op is Op.ZERO and _is_multiple(left, variables))
    return is_strict and stays_symmetric and _is_smooth(left, variables) and _is_smooth(right, variables)


def _is_multiple(term: Term, variables: set[Term]) -> bool:
    return term.op is Op.MUL and all(f.is_scalar or variables.isdisjoint(free_symbols(f)) for f in term.args)


def _use_optima(sequent: Sequent) -> list[Sequent] | None:
    known = sequent
    for hypothesis in sequent.hypotheses:
        if not (claim := optimum_claim(hypothesis)) or _is_unclear(claim[0], sequent):
            continue
        problem, point = claim
        restrictions, variables = _allowed(problem, sequent, problem.variables), set(problem.variables)
        # A fact on a variable that is used nowhere else can only be meant as a constraint, and then the slope is not 0.
        is_idle = variables.isdisjoint(symbols_in(sequent.goal, hypothesis))
        if is_idle and not set(_restrictions(problem, sequent)) <= set(restrictions):
            continue
        facts = _allowed(problem, sequent, point)
        if _is_smooth(problem.objective, variables) and all(_is_open(r, variables) for r in restrictions):
            slopes = (b.derivative(problem.objective, x) for x in problem.variables)
            facts += [equal(problem.at(point)(slope), b.zero(slope.shape)) for slope in slopes]
        if not restrictions and len(point) == 1 and sequent.goal.relation is not Relation.EQUAL:
            rivals = [b.zero(point[0].shape), *(s for s in symbols_in(sequent.goal) if s.shape == point[0].shape)]
            facts += [_no_worse(problem, point, (rival,)) for rival in rivals]
        known = known.assuming(facts, [hypothesis, *problem.bounds(sequent.hypotheses)])
    return None if known == sequent else [known]


GLOBAL_OPTIMUM = Reformulation(
    "optimum", _global_optimum, "Compare the objective at this point with its value at any other, a step h away."
)
SAME_OPTIMA = Reformulation("same-optima", _same_optima, "The two objectives rank any two points alike.")
NAME_OPTIMUM = Reformulation("attained", _name_optimum, "The optimum is attained; give the point a name.")
USE_OPTIMA = Reformulation(
    "first-order",
    _use_optima,
    "No point beats an optimum, and where the objective is smooth its gradient is zero there.",
)
