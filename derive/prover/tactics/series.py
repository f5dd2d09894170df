"""Geometric sums, and the largest of the values over an index."""

from collections.abc import Callable

from derive import operators as ops
from derive.kernel.entries import picked
from derive.kernel.letters import value_of
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Letter, Polynomial
from derive.kernel.renaming import spare_unit
from derive.operators import conditions, extremes
from derive.operators.extremes import largest
from derive.prover.search.inferences import Inference
from derive.prover.tactics.entries import pick_entries
from derive.prover.tactics.structure import is_bound, sum_over
from derive.prover.tactics.workspace import Workspace
from derive.rules import definiteness
from derive.terms import Op


def describe_power(space: Workspace, letter: Letter) -> None:
    """A power whose exponent holds the index of a sum."""
    base, exponent = letter.args
    if not base.indices and letter in space.stated(ops.power):
        for index in filter(is_bound, exponent.indices):
            for rule in conditions.GEOMETRIC:
                for way in dict.fromkeys([base, base.T]):
                    space.learn(space.use(rule, A=way, k=index.shape.rows))


def describe_largest(space: Workspace, letter: Letter) -> None:
    (vector,) = letter.args
    units = [unit for unit in space.letters(Op.UNIT) if unit.shape == vector.shape and unit in space.goal.indices]
    for unit in list(map(value_of, units)) or [spare_unit(space.algebra, vector.shape.rows, vector.indices)]:
        if step := space.use(extremes.ABOVE_EACH, u=vector, i=unit):
            pick_entries(space, step.value)
            space.learn(space.restate(step, picked(space.algebra, step.value)) or step)


def describe_max_norm(space: Workspace, letter: Letter) -> None:
    if any(term.op in (largest, extremes.smallest) for term in space.written):
        space.learn(space.use(extremes.MAX_NORM, u=letter.args[0]))


def by_bounding_each(space: Workspace, goal: Fact, prove: Callable[[Fact], Inference | None]) -> Inference | None:
    """a ≥ maxᵢ uᵢ, from a ≥ uᵢ; and an equation with a maximum, from both orders."""
    value = goal.value
    letters = [letter for letter in value.letters if letter.op is largest and value.is_scalar]
    if letters and goal.kind is FactKind.ZERO:
        both = all(space.keep(prove(Fact(FactKind.SEMIDEFINITE, side))) for side in (value, -value))
        return space.use(definiteness.SQUEEZE, A=value, B=value * 0) if both else None
    for letter in letters if goal.kind is FactKind.SEMIDEFINITE else ():
        if letter not in (bound := value + value_of(letter)).letters:
            e = spare_unit(space.algebra, letter.args[0].shape.rows, value.indices)
            each = prove(Fact(goal.kind, picked(space.algebra, bound - e.T * letter.args[0])))
            wanted = bound * Polynomial.identity(e.shape.rows) - space.algebra.diag(letter.args[0])
            if space.restate(sum_over(space, each, e.letters[0], as_diagonal=True), wanted):
                return space.use(extremes.LEAST_BOUND, a=bound, u=letter.args[0])
    return None
