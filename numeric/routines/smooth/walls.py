"""Domains with edges: a point inside them to start from, and steps that bend away from an edge."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from numeric.routines.blocks import Block, block_term
from numeric.routines.convex_terms import Ramp
from numeric.routines.least_squares import solve_blocks
from numeric.routines.primitives.arrays import Array, Matrix, row_maxima, scaled_rows
from numeric.routines.primitives.multiword import Words, add_up, negated, power_above
from numeric.routines.smooth.objective import SmoothObjective
from numeric.routines.smooth.recession import RampEnds
from numeric.routines.smooth.spanning import for_each_side
from numeric.routines.unrounded import from_words, rounded

NO_INTERIOR = "there is no minimum: no point meets the constraints and lies inside the domain of the objective"
ON_THE_EDGE = (
    "there is no minimum: the objective is least on the edge of its domain, which does not belong to it; "
    "that happens where the fitted mean of a count of 0 would be 0"
)
NEAREST_EDGE = 2.0**-1000


def is_in_domain(objective: SmoothObjective, point: Words) -> bool:
    walled = (term for term in objective.losses if term.is_walled)
    return all(term.is_inside(term.fitted(point), list(map(rounded, term.data))) for term in walled)


def start_in_domain(objective: SmoothObjective) -> Array:
    """It meets the equalities, and brings t near the middle of its domain, where the losses have curvature."""
    blocks, start = [], np.zeros(objective.shape)
    for term in objective.losses if objective.resident else ():
        if term.is_walled or term.linear.target is not None or objective.constraint:
            shape, data = (term.height, term.sides), list(map(rounded, term.data))
            middle = term.middle(data, shape) if term.is_walled else np.zeros(shape)
            blocks.append(Block(term.linear.matrix, middle - sum(term.offsets(slice(None))), name=term.name))
    if blocks or objective.constraints:
        # A little damping keeps this fit well conditioned.
        damping = 2.0**-40 * objective.norms.min() ** 2 if blocks else 1.0
        start = solve_blocks(blocks, damping, None, objective.constraints, block_term).point.reshape(len(start), -1)
        start = start + np.zeros(objective.shape)
    if objective.is_walled and (objective.stated["ramps"] or not is_in_domain(objective, [start])):
        return interior_point(objective, start)
    return start


def one_sided_rows(objective: SmoothObjective, term: Any, floors: Any, ceilings: Any) -> list[tuple[Matrix, Array]]:
    """G and g with Gz ≤ g where floors ≤ Fz ≤ ceilings."""
    matrix = sparse.csr_array(for_each_side(term.linear.matrix[:], objective.identity))
    edges = (np.broadcast_to(edge, (term.height, term.sides)).ravel() for edge in (-floors, ceilings))
    return [(sign * matrix[np.isfinite(g)], g[np.isfinite(g)]) for sign, g in zip((-1, 1), edges, strict=True)]


def inequalities(objective: SmoothObjective) -> tuple[Matrix, Array, Array]:
    """G and g with Gz ≤ g for the domains and the ramps that are constraints, and 1 for each row that is strict."""
    strict, loose, stated = [], [], objective.stated
    for term in (term for term in objective.losses if term.is_walled):
        shift = sum(term.offsets(slice(None)))
        strict += one_sided_rows(objective, term, rounded(term.data[0]) - shift, rounded(term.data[1]) - shift)
    for term in (RampEnds(ramp, stated["sizes"], stated["columns"]) for ramp in stated["ramps"]):
        data = list(map(rounded, term.data))
        down, up = term.end_slopes(data, (term.height, term.sides))
        edge, is_hard = -sum(term.offsets(slice(None))) / (data[2] + np.zeros(down.shape)), data[3] == 0
        floors, ceilings = (np.where(is_hard & np.isinf(end), edge, np.nan) for end in (down, up))
        loose += one_sided_rows(objective, term, floors, ceilings)
    rows, edges = zip(*strict, *loose, strict=True)
    marks = [np.full(len(g), float(i < len(strict))) for i, g in enumerate(edges)]
    return sparse.vstack(rows, format="csr"), np.concatenate(edges), np.concatenate(marks)


def interior_point(objective: SmoothObjective, start: Array) -> Array:
    """By a linear programme for the widest margin. Each round magnifies what the last has left, for thin domains."""
    from scipy.optimize import linprog

    rows, edges, strict = inequalities(objective)
    units = sparse.diags_array(1 / power_above(row_maxima(rows.T))[:, 0])
    sizes = power_above(row_maxima(rows @ units))
    rows, edges, point = scaled_rows(rows, 1 / sizes), edges / sizes[:, 0], start.ravel()
    system = {
        "A_ub": sparse.hstack([rows @ units, strict[:, None]]),
        "bounds": [(None, None)] * len(point) + [(None, 1)],
    }
    if objective.constraint:
        equal = sparse.csr_array(for_each_side(objective.constraint.matrix, objective.identity)) @ units
        equal = scaled_rows(equal, 1 / power_above(row_maxima(equal)))
        system |= {"A_eq": sparse.hstack([equal, np.zeros((equal.shape[0], 1))]), "b_eq": np.zeros(equal.shape[0])}
    zoom = power_above(np.abs(edges - rows @ point).max())
    for _ in range(3):
        slack = np.minimum((edges - rows @ point) / zoom, 2.0**40)
        found = linprog(np.append(np.zeros(len(point)), -1), b_ub=slack, **system)
        if found.status or found.x[-1] < -(2.0**-16):
            break
        point = point + zoom * (units @ found.x[:-1])
        if found.x[-1] > 2.0**-16 and is_in_domain(objective, [point.reshape(start.shape)]):
            return point.reshape(start.shape)
        zoom *= 2.0**-16
    raise ValueError(NO_INTERIOR)


class SoftEdge(NamedTuple):
    """Edges of a domain at which the slope stays finite, so that nothing keeps a step away from them."""

    term: Any
    place: Any
    marks: Any
    ramp: Ramp  # The constraint not to cross them.


def soft_edges(objective: SmoothObjective) -> list[SoftEdge]:
    found, columns = [], objective.stated["columns"]
    for term, record in zip(objective.losses, objective.records, strict=True):
        for side in range(2 * term.is_walled):
            data = list(map(rounded, term.data))
            place = data[side] + np.zeros((term.height, term.sides))
            if not (marks := np.isfinite(place) & ~np.isinf(term.slopes(place, data))).any():
                continue
            target = from_words(add_up([np.where(marks, place, 0.0), *negated(term.offsets(slice(None)))]))
            limits = [np.where(marks & (side == end), limit, 0.0) for end, limit in enumerate((-np.inf, np.inf))]
            fields = (each if columns else each[:, 0] for each in (target, *limits))
            found.append(SoftEdge(term, place, marks, Ramp(record.matrix, *fields, name=record.name)))
    return found


def require_off_edges(edges: list[SoftEdge], point: Words) -> None:
    for term, place, marks, _ in edges:
        gross = abs(term.linear.matrix[:]) @ np.abs(point[0])
        if (marks & (np.abs(term.fitted(point) - place) <= 2.0**-48 * gross)).any():
            raise ValueError(ON_THE_EDGE)


def meets_limits(objective: SmoothObjective, point: Array) -> bool:
    """Whether the ramps that are constraints hold with room to spare."""
    rows, edges, strict = inequalities(objective)
    flat = point.ravel()
    return bool((edges - rows @ flat >= 2.0**-44 * (abs(rows) @ np.abs(flat)))[strict == 0].all())


def mirrored_gaps(term: Any, t: Array, change: Array, edge: Array, data: list[Any], least: Array) -> Array:
    """The distances from the edge at which the slope has changed as the quadratic model says, by bisection."""
    side = np.sign(t - edge)
    wanted = side * (term.slopes(t, data) + term.weights(t, data, 0.0) * change)
    low, high = np.log2(least), np.log2(np.abs(t - edge))
    for _ in range(60):
        middle = (low + high) / 2
        is_beyond = side * term.slopes(edge + side * np.exp2(middle), data) < wanted
        low, high = np.where(is_beyond, middle, low), np.where(is_beyond, high, middle)
    return np.where(low == np.log2(least), least, np.exp2(high))


def moved_point(objective: SmoothObjective, point: Words, move: Array, is_last: bool = False) -> Words:
    """point + move, but an unknown that would come near an edge of infinite slope follows its slope instead.

    For q log q that is q·exp(move/q), which reaches 10⁻²⁰⁰ in one step. Only the last step may end on the edge.
    """
    moved = add_up([*point, move])
    for term in objective.losses if objective.is_walled else ():
        if not term.is_walled or term.coordinates is None:
            continue
        (columns, factors), data, t = term.coordinates, list(map(rounded, term.data)), term.fitted(point)
        change = factors * add_up([word[columns] for word in (*moved, *(-word for word in point))])[0]
        edge = np.where(change < 0, data[0], data[1])
        if not (is_near := (np.abs(change) > np.abs(t - edge) / 2) & np.isinf(term.slopes(edge, data))).any():
            continue
        data = [each[is_near] if np.ndim(each) else each for each in data]
        edge, t, shift = edge[is_near], t[is_near], (sum(term.offsets(slice(None))) + np.zeros(t.shape))[is_near]
        least = np.maximum(2.0**-1074 if is_last else NEAREST_EDGE, 2.0**-51 * np.maximum(np.abs(edge), np.abs(shift)))
        gaps = mirrored_gaps(term, t, change[is_near], edge, data, np.minimum(least, np.abs(t - edge)))
        rows, sides = np.nonzero(is_near)
        for word in moved:
            word[columns[rows], sides] = 0
        gaps = np.where(is_last & (gaps <= least), 0.0, gaps)
        moved[0][columns[rows], sides] = (edge - shift + np.sign(t - edge) * gaps) / factors[rows, 0]
    return moved
