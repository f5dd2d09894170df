"""The directions in which no term has any curvature. Along them there are many minimisers, or none."""

from typing import Any, NamedTuple

import numpy as np

from numeric.routines.blocks import Block, block_term
from numeric.routines.cost_terms.cost_term import FEW_UNKNOWNS, CostTerm
from numeric.routines.primitives.arrays import Array, Integers, Matrix, dense, scaled_rows
from numeric.routines.primitives.multiword import Words, add_up, shifted
from numeric.routines.refinement.stacked_problem import Problem, UnboundedError
from numeric.routines.routing.routes import minimise
from numeric.routines.smooth.curved_term import rows_of_columns
from numeric.routines.smooth.entrywise_loss import EntrywiseLoss
from numeric.routines.smooth.objective import SmoothObjective
from numeric.routines.smooth.spanning import for_each_side, piled_rows, pivot_rows, spanning_rows
from numeric.routines.unrounded import rounded, unrounded, wordwise

FALLS_WHERE_FLAT = (
    "there is no minimum of the cost: the objective improves without bound along a direction in which it is linear"
)


class Flats(NamedTuple):
    basis: Words  # For the entries of the unknown, row by row.
    pinned: Integers  # Holding these entries leaves no flat direction.


def undamped_columns(objective: SmoothObjective) -> Integers:
    return np.flatnonzero(objective.damping[0][:, 0] == 0)


def rows_of_squares(term: CostTerm, columns: Integers) -> Matrix:
    """Rows with the null space of the term."""
    bare = term.bare()
    factors = np.ones((term.height, 1)) if term.factors is None else term.factors
    rows = rows_of_columns(term.whole_matrix, np.flatnonzero(factors), columns)
    if bare.separable:
        return rows
    rows = wordwise(lambda word: scaled_rows(dense(word[:][:, columns]), factors), term.whole_matrix)
    return sum(map(unrounded, term.weight.words)) @ rows


def rigid_rows(objective: SmoothObjective, columns: Integers) -> list[Matrix]:
    """Of the squares and the constraint, within these columns: what no flat or falling direction may move."""
    terms = [term for term in (*objective.squares, objective.constraint) if term and term.scale]
    return [for_each_side(spanning_rows([rows_of_squares(term, columns)]), objective.identity) for term in terms]


def curved_rows(term: Any, columns: Integers) -> Matrix:
    """Rows that span those in which a loss is strictly convex."""
    found, sides = [], np.eye(term.sides)
    for _, part, data in term.runs():
        plain, height = list(map(rounded, data)), part.shape[0]
        if isinstance(term, EntrywiseLoss):
            is_straight = term.straight_slopes(plain, (height, term.sides))[0]
            groups = [(~is_straight[:, side], sides[[side]]) for side in range(term.sides)]
        else:  # Only differences count.
            groups = [(np.broadcast_to(plain[0] > 0, (height, 1))[:, 0], sides[1:] - sides[:-1])]
        for is_curved, pattern in groups:
            rows = rows_of_columns(part, np.flatnonzero(is_curved), columns)
            if not term.is_rowwise:
                rows, pattern = (unrounded(rows[1:]) - rows[:-1] if rows.shape[0] > 1 else rows[:0]), sides
            found.append(for_each_side(spanning_rows([rows]), pattern))
    return spanning_rows(found)


def straight_pull(term: Any) -> Array:
    """The gradient of what is linear in a loss, and what it would be if nothing cancelled."""
    total = np.zeros((2, term.width, term.sides))
    pieces = [total[0].copy()]
    for _, part, data in term.plain_runs():
        shape = (part.shape[0], term.sides)
        is_entrywise = isinstance(term, EntrywiseLoss)
        slopes = term.straight_slopes(data, shape)[1] if is_entrywise else term.slopes(np.zeros(shape), data)
        if slopes.any():
            pieces += term.image(part, [slopes], transpose=True)
            total[1] += abs(part).T @ np.abs(slopes)
    total[0] = add_up(pieces)[0]
    return total


def open_columns(objective: SmoothObjective) -> Integers:
    """The columns to which neither the damping nor a term in that unknown alone gives curvature."""
    is_open = objective.damping[0][:, 0] == 0
    for term in objective.squares:
        if term.is_sparse and term.separable and term.lengths[0] == 1:
            is_open &= term.sizes == 0
    for term in objective.losses:
        if isinstance(term, EntrywiseLoss) and term.coordinates is not None:
            is_straight = term.straight_slopes(list(map(rounded, term.data)), (term.height, term.sides))[0]
            is_open[term.coordinates[0][~is_straight.any(axis=1)]] = False
    return np.flatnonzero(is_open)


def flat_directions(objective: SmoothObjective) -> Flats | None:
    """None if there may be too many to list.

    Rank is decided as for least squares, and without the weights, which change from step to step.
    """
    columns, sides = open_columns(objective), objective.shape[1]
    entries = (columns[:, None] * sides + np.arange(sides)).ravel()
    if not entries.size:
        return Flats([], entries)
    is_wide = len(columns) > max(2 * objective.height, 200)
    is_sparse = objective.resident and all(term.is_sparse for term in objective.losses)
    if objective.resident and (is_wide or entries.size > FEW_UNKNOWNS * (1 if is_sparse else 3)):
        return None
    parts = [term.gather(lambda part: curved_rows(part, columns), spanning_rows) for term in objective.losses]
    rows = wordwise(dense, piled_rows([np.zeros((1, entries.size)), *parts, *rigid_rows(objective, columns)]))
    problem = Problem([block_term(Block(rows, np.zeros(rows.shape[0])), (entries.size, 1))], (entries.size, 1))
    solution, rescaled = minimise(problem)
    if solution.null is None:
        return Flats([], entries[:0])
    basis = [np.zeros((objective.size, word.shape[1])) for word in solution.null]
    for word, part in zip(basis, solution.null, strict=True):
        word[entries] = shifted(part, -rescaled.columns[:, None])
    require_no_incline(objective, basis[0], problem.rounding)
    return Flats(basis, pivot_rows(basis[0] * np.repeat(objective.norms, sides)[:, None]))


def require_no_incline(objective: SmoothObjective, basis: Array, rounding: float) -> None:
    pull, gross = np.zeros((2, *objective.shape)) + objective.summed(straight_pull)
    if objective.tilt:
        pull, gross = pull - 2 * objective.tilt[0], gross + 2 * np.abs(objective.tilt[0])
    if (np.abs(pull.ravel() @ basis) > max(8 * rounding, 2.0**-44) * (gross.ravel() @ np.abs(basis))).any():
        raise UnboundedError(FALLS_WHERE_FLAT)
