"""What holds at the optimum: of a derivation's problem, or of an objective that the student states."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from derive import operators as ops
from derive.exercises.demands import is_rearranged
from derive.exercises.questions import is_forced, optimiser, steps_of
from derive.optimise.optimisation import Optimisation
from derive.prover.decide import follows
from derive.prover.simplify import simplified
from derive.report.symbols import symbols_of
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols
from derive.terms.existence import conditions
from derive.terms.statement import equal

_BUDGET = 60_000


@dataclass(frozen=True)
class Goal:
    unknowns: tuple[Term, ...]
    equations: tuple[Statement, ...]  # none if the objective has corners
    says: str  # "the optimum of f"
    optimiser: Term | None = None
    labels: frozenset[str] = frozenset()  # by which ŵ_ridge picks the problem that solve_ridge solves
    is_whole: bool = True  # False for what may be only a term of the objective
    objective: Term | None = None  # if it is the student's
    line: int = 0  # that states it


def of_problem(problem: Optimisation) -> list[Goal]:
    """Where the closed form picks one optimum among many, a student may pick it too."""
    stationary = [claim for step in steps_of(problem) if step.role == "stationary" for claim in step.claims]
    if (steps := problem.iteration) and not steps.kinked and not steps.multipliers:
        stationary = stationary or steps.conditions_of_optimum
    unconstrained = () if problem.constraints else _stationary(problem.working, problem.unknowns)
    equations = (*stationary, *problem.constraints) if stationary else unconstrained
    labels = frozenset((problem.function or "").lower().split("_"))
    goal = Goal(problem.unknowns, equations, f"the optimum of {problem.named.data}", optimiser(problem), labels)
    picks = (step for step in steps_of(problem) if step.role == "closed form" and not is_forced(step, problem))
    return [goal, *(replace(goal, equations=step.given, says=f"an optimum of {problem.named.data}") for step in picks)]


def of_objective(objective: Term, line: int, problems: Sequence[Optimisation]) -> Goal | None:
    """None if it is no function of the unknowns."""
    symbols = free_symbols(objective)
    unknowns = tuple(dict.fromkeys(each for problem in problems for each in problem.unknowns if each in symbols))
    if not unknowns or not objective.is_scalar or any(symbol.op is Op.UNIT for symbol in symbols):
        return None
    data = ({*symbols_of([problem.objective])} - {*problem.unknowns} for problem in problems)
    is_whole = any(each <= {*symbols} for each in data)
    says = f"the optimum of line {line}"
    return Goal(unknowns, _stationary(objective, unknowns), says, is_whole=is_whole, objective=objective, line=line)


def is_model(claim: Statement, problems: Sequence[Optimisation]) -> bool:
    """Whether it says that a residual of the objective is zero, as y = Xw does."""
    residuals = (node for each in problems for node in each.working.walk() if node.op is Op.ADD and not node.is_scalar)
    differences = [build.sub(*claim.sides), build.sub(*claim.sides[::-1])] if claim.relation is Relation.EQUAL else []
    return any(is_rearranged(residual, difference) for residual in residuals for difference in differences)


def changes_a_density(claim: Statement, problems: Sequence[Optimisation]) -> bool:
    """Whether it gives a symbol another distribution than the objectives do."""
    densities = (node for each in problems for node in each.objective.walk() if node.op is ops.density)
    laws = [density.args[1:] for density in densities if density.args[0] == claim.left]
    is_law = claim.relation is Relation.DISTRIBUTED and bool(laws)
    return is_law and not any(all(map(is_rearranged, law, claim.right.args)) for law in laws)


def _stationary(objective: Term, unknowns: Sequence[Term]) -> tuple[Statement, ...]:
    corners = (node for node in objective.walk() if isinstance(node.op, ops.Operator) and not node.op.smooth)
    if any(node.op not in (ops.norm, ops.power) and {*free_symbols(node)} & {*unknowns} for node in corners):
        return ()
    return tuple(equal(_gradient(objective, unknown), build.zero(unknown.shape)) for unknown in unknowns)


def _gradient(objective: Term, unknown: Term) -> Term:
    """Worked out where it can be, since only then can points be drawn at which it vanishes."""
    derivative = build.derivative(objective, unknown)
    worked = simplified(derivative, conditions(objective), _BUDGET)
    return worked if worked and follows(equal(derivative, worked)) else derivative
