"""The search for an exact counterexample to a claim."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat

from flint import ctx

from derive.arithmetic.limits import PRECISION, Budget, NoValue, OutOfWork
from derive.arithmetic.order import Truth
from derive.exact.evaluating.inspection import indices
from derive.exact.evaluating.judge import Judgement, Sides, examine
from derive.exact.evaluating.point import Point
from derive.exact.refuting.padding import padded
from derive.exact.refuting.shrink import Shrinker
from derive.exact.sampling.constraints import Assignment, Constraints, Sizes
from derive.exact.sampling.draws import GENERIC, SPARSE
from derive.exact.sampling.sampler import Sampler
from derive.exact.sampling.stand_ins import StandIns
from derive.exact.values import DIGITS, Value, Values, of_point, shown
from derive.terms import Relation, Statement, Term
from derive.terms.optimum import optimum_claim

# Each trial's range of sizes, its entries, and its share of special matrices. The lengths share no factor.
_RANGES = ((2, 3), (2, 4), (2, 5), (1, 2), (2, 3), (2, 6), (1, 3), (2, 4), (2, 2), (1, 1), (3, 5))
_STYLES = ((GENERIC, 0.0), (GENERIC, 0.0), (GENERIC, 0.0), (SPARSE, 0.3), (GENERIC, 0.8), (GENERIC, 0.4), (SPARSE, 0.8))
WORK_TO_START, WORK_PER_TRIAL, WORK_TO_CONFIRM = 30_000, 1_000, 1_000_000
_MOST_UNCONFIRMED = 8


@dataclass(frozen=True)
class Counterexample:
    values: Values  # sizes, symbols, and free indices counted from 1
    sides: dict[str, Value]  # what differs there, by label
    filler: int | None = None  # the matrices are the corners of large ones, and go on down their diagonals with this
    unstated: Mapping[Term, Term | None] = field(default_factory=dict)  # see `Unstated.meanings`


@dataclass(frozen=True)
class Trials:
    counterexample: Counterexample | None
    held: int  # trials in which the hypotheses were met, and the claim had a value and was not false
    largest: int  # the largest size among those
    work: int = 0


def refute(
    claim: Statement,
    facts: Sequence[Statement] = (),
    trials: int = 200,
    *,
    shrink: bool = True,
    enough: int | None = None,
) -> Trials:
    """Try the claim at points where every fact holds and everything written exists.

    That includes the objective at a claimed optimum, unless no point is found at which it does.
    The work allowed is that of all the `trials`, even if fewer are `enough` once the claim has held in them.
    """
    run = partial(_run, trials=trials, enough=enough or trials, shrink=shrink)
    if large := StandIns(side for statement in (claim, *facts) for side in statement.sides):
        small, *given = large.statements([claim, *facts])
        found = _refute(small, [*given, *large.order], partial(run, written=large.values))
        if found.counterexample or found.held:
            return found
    return _refute(claim, facts, partial(run, written={}))


def _refute(claim: Statement, facts: Sequence[Statement], run: Callable[[Statement, Constraints], Trials]) -> Trials:
    if (claimed := optimum_claim(claim)) and claimed[0].existence:
        optimum, point = claimed
        needs = [need.map(optimum.at(point)) for need in optimum.existence]
        found = run(claim, Constraints(facts, claim.sides, needs, draws=bool))
        if found.held or found.counterexample:
            return found
    return run(claim, Constraints(facts, claim.sides, draws=bool))


def _run(claim: Statement, problem: Constraints, written: Sizes, trials: int, enough: int, shrink: bool) -> Trials:
    """`written` has the large value of each size that only stands in for one."""
    claim = claim.map(problem.plain)
    sampler = Sampler(problem, Budget(WORK_TO_START + WORK_PER_TRIAL * trials))
    held = largest = unconfirmed = 0
    with ctx.workprec(PRECISION), suppress(OutOfWork):
        for turn in range(4 * trials + 20):
            if held == enough or unconfirmed == _MOST_UNCONFIRMED:
                break
            with suppress(NoValue):
                sizes = sampler.sizing.draw(sampler.random, *_RANGES[turn % len(_RANGES)])
                found = None if sizes is None else sampler.sample(sizes, sampler.draws(*_STYLES[turn % len(_STYLES)]))
                if found is None:
                    continue
                point, example = found
                if not _refutes(claim, point):
                    held += 1
                    largest = max(largest, *(size.value(example.sizes) for size in problem.dimensions))
                elif confirmed := _confirmed(problem, claim, example, written):
                    smaller = shrink and _confirmed(problem, claim, _shrunk(sampler, claim, example), written)
                    return Trials(smaller or confirmed, held, largest, sampler.budget.spent)
                else:
                    unconfirmed += 1
    # What fails at small sizes, and cannot be carried to the large ones, is not said to have held.
    return Trials(None, 0 if written and unconfirmed else held, largest, sampler.budget.spent)


def _refutes(claim: Statement, point: Point) -> bool:
    return examine(point, claim).truth is Truth.FALSE


def _shrunk(sampler: Sampler, claim: Statement, example: Assignment) -> Assignment:
    sampler.budget.left = WORK_TO_CONFIRM
    with suppress(NoValue, OutOfWork):
        return Shrinker(sampler, example, partial(_refutes, claim)).run()
    return example


def _confirmed(problem: Constraints, claim: Statement, example: Assignment, written: Sizes) -> Counterexample | None:
    """The one place that makes a counterexample. It starts from the bare values, whatever built them."""
    for filler in [None] if not written else [] if claim.relation is Relation.DISTRIBUTED else [0, 1]:
        with suppress(NoValue, OutOfWork):
            budget = Budget(WORK_TO_CONFIRM)
            point = (
                problem.point(example, budget) if filler is None else padded(problem, example, written, filler, budget)
            )
            if problem.is_met(point) and _refutes(claim, point):
                finding = examine(point, claim)
                values = of_point(point, problem.symbols) | _places(claim, finding)
                shown_values = {name: value for name, value in values.items() if name not in written}
                unstated = {x: moment for x, moment in problem.model.unstated.meanings.items() if x.data in values}
                return Counterexample(shown_values, _sides(finding.sides), filler, unstated)
    return None


def _places(claim: Statement, finding: Judgement) -> Values:
    return {unit.data: finding.where.value(unit).entries().index(1) + 1 for unit in indices(claim)}


def _sides(sides: Sides) -> dict[str, Value]:
    """Irrational values get as many digits as it takes to tell them apart."""

    def written(digits: int) -> dict[str, Value]:
        lists = {label: [*map(shown, *side, repeat(digits))] for label, side in sides.items()}
        return {label: parts if len(parts) > 1 else parts[0] for label, parts in lists.items()}

    def variety(digits: int) -> int:
        return len(set(map(str, written(digits).values())))

    return written(next(digits for digits in (DIGITS, 12, 24, 48) if variety(digits) == variety(48)))
