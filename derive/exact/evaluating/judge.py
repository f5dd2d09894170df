"""Whether a statement is true at a point, and which values show that it is not."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from flint import fmpq_mat

from derive.arithmetic import linear
from derive.arithmetic import matrices as ar
from derive.arithmetic.elementary import rational_near
from derive.arithmetic.limits import Declined, NoValue
from derive.arithmetic.matrices import Matrix
from derive.arithmetic.order import Truth, compare
from derive.exact.evaluating import moments
from derive.exact.evaluating.inspection import both_ways, indices, parts_like, plain
from derive.exact.evaluating.optima import Program
from derive.exact.evaluating.point import Point
from derive.exact.evaluating.rivals import better_than
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.chance import conditions_of
from derive.terms.optimum import is_optimiser
from derive.terms.statement import ORDERS

_CLOSURE = {Relation.GREATER: Relation.AT_LEAST, Relation.LESS: Relation.AT_MOST}
_SPECIAL = (Op.OPTIMUM, Op.TUPLE, Op.NORMAL)


class Side(NamedTuple):
    """One matrix, or one for each of several unknowns, and a term with the shape of each."""

    values: Sequence[Matrix]
    like: Sequence[Term]


Sides = dict[str, Side]


class Judgement(NamedTuple):
    truth: Truth
    sides: Sides
    where: Point  # holds the values of the free indices


def is_true(point: Point, statement: Statement) -> bool:
    """Whether the statement is shown to hold. A hypothesis counts as met only then."""
    try:
        if statement.left.op in _SPECIAL or statement.right.op in _SPECIAL:
            return examine(point, statement).truth is Truth.TRUE
        return point.satisfies(statement) is Truth.TRUE
    except NoValue:
        return False


def examine(point: Point, statement: Statement) -> Judgement:
    """The least true finding over all values of the free indices. Raises NoValue if there is none to give."""
    least = Judgement(Truth.TRUE, {}, point)
    for inner in point.each_index(indices(statement)):
        truth, sides = _examine(inner, statement)
        if truth < least.truth:
            least = Judgement(truth, sides, inner)
        if truth is Truth.FALSE:
            break
    return least


def _examine(point: Point, statement: Statement) -> tuple[Truth, Sides]:
    if statement.relation is Relation.DISTRIBUTED:
        return _distribution(point, statement)
    if statement.relation is Relation.EQUAL:
        for claimed, optimum in both_ways(statement):
            if is_optimiser(optimum) and (values := _parts_if_any(point, claimed)):
                return _optimal_point(Program(point, optimum), values)
    try:
        return _comparison(point, statement)
    except NoValue:
        if found := _beaten_value(point, statement.oriented()):
            return Truth.FALSE, found
        raise


def _parts_if_any(point: Point, term: Term) -> list[Matrix]:
    with suppress(NoValue):
        return point.parts(term)
    return []


def _comparison(point: Point, statement: Statement) -> tuple[Truth, Sides]:
    left, right = point.parts(statement.left), point.parts(statement.right)
    if len(left) != len(right) or (len(left) > 1 and statement.relation is not Relation.EQUAL):
        raise Declined("the unknowns do not pair up")
    if statement.relation in ORDERS:
        point.budget.spend(left[0].nrows() ** 4 // 2000)
    truth = min(compare(a, statement.relation, b) for a, b in zip(left, right, strict=True))
    like = parts_like(statement.left)
    return truth, {"left side": Side(left, like), "right side": Side(right, like)}


def _optimal_point(program: Program, claimed: list[Matrix]) -> tuple[Truth, Sides]:
    if [linear.shape(part) for part in claimed] != program.shapes:
        raise Declined("the unknowns do not pair up")
    sides = {"the claimed point": Side(claimed, program.variables)}
    if broken := _broken_constraint(program, claimed):
        return Truth.FALSE, sides | broken
    there = program.objective(claimed)
    entries = [entry for part in claimed for entry in part.entries()]
    with suppress(NoValue):
        vector = ar.rational(ar.from_entries(len(entries), 1, entries))
        if program.minimisers(program.constraints).nearest(vector) == vector and program.admits(claimed):
            return Truth.TRUE, {}
    near = linear.column(rational_near(entry, 2**100) for entry in entries)
    if rival := _rival(program, "objective there", there, near):
        return Truth.FALSE, sides | rival
    return Truth.CLOSE, {}


def _rival(program: Program, label: str, bar: Matrix, near: fmpq_mat) -> Sides | None:
    better, objective = better_than(program, bar, near), program.optimum.args[:1]
    if better is None:
        return None
    return {
        label: Side([bar], objective),
        "a better point": Side(better, program.variables),
        "objective at the better point": Side([program.objective(better)], objective),
    }


def _broken_constraint(program: Program, claimed: list[Matrix]) -> Sides | None:
    """A constraint that fails, or a bound of the domain that is passed. A point on its edge is left undecided."""
    existence = [condition.map(plain) for condition in program.parts.existence if condition.relation in ORDERS]
    bounds = [*program.parts.bounds(program.domain), *existence]
    closed = [Statement(b.left, _CLOSURE.get(b.relation, b.relation), b.right) for b in bounds]
    for restriction in (*program.constraints, *closed):
        with suppress(NoValue):
            found = examine(program.at(claimed), restriction)
            if found.truth is Truth.FALSE:
                return {f"{label} of a constraint that it breaks": side for label, side in found.sides.items()}
    return None


def _beaten_value(point: Point, statement: Statement) -> Sides | None:
    """min f = v, min f ≥ v and their mirrors for max are false if some point does better than v."""
    readings = [(statement.left, "min", statement.right), (statement.right, "max", statement.left)]
    if statement.relation is Relation.EQUAL:
        readings += [(statement.left, "max", statement.right), (statement.right, "min", statement.left)]
    for optimum, kind, claimed in readings:
        if optimum.op is Op.OPTIMUM and optimum.data == kind and statement.relation is not Relation.UNEQUAL:
            program = Program(point, optimum)
            return _rival(program, "the claimed value", point.value(claimed), program.origin)
    return None


def _distribution(point: Point, statement: Statement) -> tuple[Truth, Sides]:
    term, (mean, spread) = statement.left, statement.right.args
    if statement in point.model.sources:
        return moments.can_occur(point.value(term), point.value(mean), point.value(spread)), {}
    is_conditional = bool(conditions_of(term))
    if (point.model.is_random(mean, spread) and not is_conditional) or not point.model.is_random(term):
        raise Declined("it is not clear what the distribution is conditional on")
    truth = Truth.TRUE
    for name, moment, claimed in (("mean", build.expectation, mean), ("covariance", build.covariance, spread)):
        found, wanted = point.value(plain(moment(term))), point.value(claimed)
        truth = min(truth, compare(found, Relation.EQUAL, wanted))
        if truth is Truth.FALSE:
            return truth, {name: Side([found], [claimed]), f"claimed {name}": Side([wanted], [claimed])}
    if not moments.is_gaussian(point, term):
        raise Declined("the mean and covariance agree, but it may not be Gaussian")
    return truth, {}
