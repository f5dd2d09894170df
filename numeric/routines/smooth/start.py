"""A point to start from: it meets the constraints, and lies inside the domain of every loss."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import optimize, sparse
from scipy.sparse.linalg import lsqr

from numeric.routines.blocks import Block, block_term
from numeric.routines.checks import ConvergenceError
from numeric.routines.convex_terms import LogSumExp, Ramp
from numeric.routines.cost_terms.cost_term import FEW_UNKNOWNS
from numeric.routines.least_squares import solve_blocks
from numeric.routines.primitives.arrays import Array, Matrix, dense, row_maxima, scaled_rows
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up, negated, power_above
from numeric.routines.primitives.precise_products import words_product
from numeric.routines.smooth.objective import SmoothObjective
from numeric.routines.smooth.recession import RampEnds
from numeric.routines.smooth.spanning import combined_rows, for_each_side
from numeric.routines.unrounded import rounded, words_of

OUTSIDE = "there is no minimum of the cost: no point meets the constraints and lies in the domain of the objective"
ONLY_THE_EDGE = (
    "the constraints leave no point inside the domain of the objective, only its edge, to within rounding, so there is "
    "no minimum of the cost inside it; loosen them, or leave out the unknowns that they hold on the edge"
)
MOST_ZOOMS = 7


def is_in_domain(objective: SmoothObjective, point: Words) -> bool:
    walled = (term for term in objective.losses if term.is_walled)
    return all(term.is_inside(term.fitted(point), list(map(rounded, term.data))) for term in walled)


def is_clear_of_edges(objective: SmoothObjective, point: Array) -> bool:
    """By more than its rounding, which can put a point inside though the equalities hold it on an edge."""
    if not objective.constraint:
        return is_in_domain(objective, [point])
    norms = objective.norms[:, None]
    blur = 2.0**-44 * np.abs(point * norms).max(axis=0) / norms
    for term in (term for term in objective.losses if term.is_walled):
        t, reach, data = term.fitted([point]), abs(term.linear.matrix[:]) @ blur, list(map(rounded, term.data))
        if not (term.is_inside(t - reach, data) and term.is_inside(t + reach, data)):
            return False
    return True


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
    if objective.is_walled and (objective.stated["ramps"] or not is_clear_of_edges(objective, start)):
        return interior_point(objective, start)
    return start


def common_start(objective: SmoothObjective) -> Words | None:
    """For a softmax, equal columns at the mean that the damping gives them. None if there is nothing to gain.

    That mean changes no share. Where it is huge, a step toward it would scatter the shares by its rounding alone.
    """
    damping, sides = objective.damping[0], objective.shape[1]
    if sides == 1 or objective.constraint or not all(isinstance(each, LogSumExp) for each in objective.records):
        return None
    pieces = objective.gradient([np.zeros(objective.shape)], MOST_BITS).pieces
    total = add_up([piece[:, [side]] for piece in pieces for side in range(sides)])[0]
    mean = np.where(damping > 0, -total / (2 * sides * damping), 0.0)
    return [np.repeat(mean, sides, axis=1)] if mean.any() and np.isfinite(mean).all() else None


def one_sided_rows(objective: SmoothObjective, term: Any, floors: Any, ceilings: Any) -> list[tuple[Matrix, Array]]:
    """G and g with Gz ≤ g where floors ≤ Fz ≤ ceilings."""
    matrix = sparse.csr_array(for_each_side(term.linear.matrix[:], objective.identity))
    edges = (np.broadcast_to(edge, (term.height, term.sides)).ravel() for edge in (-floors, ceilings))
    return [(sign * matrix[np.isfinite(g)], g[np.isfinite(g)]) for sign, g in zip((-1, 1), edges, strict=True)]


def ramp_edges(objective: SmoothObjective, ramp: Ramp) -> tuple[RampEnds, Array, Array]:
    """Its term, and the floors and ceilings of Fz for the entries that are constraints, with NaN for the others."""
    term = RampEnds(ramp, objective.stated["sizes"], objective.stated["columns"])
    data = list(map(rounded, term.data))
    down, up = term.end_slopes(data, (term.height, term.sides))
    edge, is_hard = -sum(term.offsets(slice(None))) / (data[2] + np.zeros(down.shape)), data[3] == 0
    floors, ceilings = (np.where(is_hard & np.isinf(end), edge, np.nan) for end in (down, up))
    return term, floors, ceilings


def inequalities(objective: SmoothObjective) -> tuple[Matrix, Array, Array]:
    """G and g with Gz ≤ g for the domains and the ramps that are constraints, and 1 for each row that is strict."""
    strict = []
    for term in (term for term in objective.losses if term.is_walled):
        shift = sum(term.offsets(slice(None)))
        strict += one_sided_rows(objective, term, rounded(term.data[0]) - shift, rounded(term.data[1]) - shift)
    loose = [
        side for ramp in objective.stated["ramps"] for side in one_sided_rows(objective, *ramp_edges(objective, ramp))
    ]
    rows, edges = zip(*strict, *loose, strict=True)
    marks = [np.full(len(g), float(i < len(strict))) for i, g in enumerate(edges)]
    return sparse.vstack(rows, format="csr"), np.concatenate(edges), np.concatenate(marks)


def even_basis(rows: Matrix, rescales: bool = True) -> Matrix:
    """A basis in which the columns of these rows are alike in size and, if they are few, far from dependent."""
    sizes = power_above(row_maxima(rows.T))[:, 0] if rescales else np.ones(rows.shape[1])
    units = sparse.diags_array(1 / sizes, format="csr")
    if rows.shape[1] > FEW_UNKNOWNS or rows.shape[0] * rows.shape[1] > 2e7:
        return units
    scaled = dense(rows @ units)
    _, lengths, directions = np.linalg.svd(scaled / power_above(row_maxima(scaled)), full_matrices=False)
    is_seen = lengths > 2.0**-50 * lengths[0]
    if not is_seen.any() or lengths[is_seen][-1] > 2.0**-10 * lengths[0]:
        return units
    return units @ (directions[is_seen].T / lengths[is_seen])


def in_basis(rows: Matrix, basis: Matrix) -> tuple[Matrix, Array]:
    """The rows in that basis, each divided by its size, and those sizes."""
    product = rows @ basis if sparse.issparse(basis) else words_product([rows], [basis])[0]
    sizes = power_above(row_maxima(product))
    return sparse.csr_array(scaled_rows(product, 1 / sizes)), sizes[:, 0]


def room_left(rows: Matrix, point: Words, edges: Array) -> Array:
    products = words_product(words_of(rows), point)
    return add_up([*(word.reshape(-1, 1) for word in words_of(edges)), *negated(products)])[0][:, 0]


def even_equalities(objective: SmoothObjective) -> tuple[Matrix, Any]:
    """Combinations of the equalities that are far from dependent, so that nearly meeting them means being near."""
    if not (term := objective.constraint):
        return sparse.csr_array((1, objective.size)), np.zeros(1)
    rows, target = term.whole_matrix[:], term.whole_target
    if not sparse.issparse(mix := even_basis(sparse.csr_array(rounded(rows).T))):
        rows, target = (combined_rows(mix.T, each) for each in (rows, target))
    return for_each_side(rows, objective.identity), target


def balanced_units(rows: Matrix, sides: Array) -> Matrix:
    """Units for the unknowns in which the rows and their right sides are most alike, by least squares on logarithms."""
    entries = sparse.hstack([rows, sparse.csr_array(sides.reshape(-1, 1))], format="coo")
    entries.eliminate_zeros()
    marks = (sparse.eye_array(size, format="csr")[at] for size, at in zip(entries.shape, entries.coords, strict=True))
    powers = lsqr(sparse.hstack(list(marks)), np.log2(np.abs(entries.data)), iter_lim=100)[0][rows.shape[0] :]
    return sparse.diags_array(np.exp2(np.round(np.clip(powers[-1] - powers[:-1], -500, 500))), format="csr")


def interior_point(objective: SmoothObjective, start: Array) -> Array:
    """A linear programme overlooks tiny coefficients, so its refusal stands only if it holds in balanced units too."""
    (rows, edges, _), (whole, target) = sides = inequalities(objective), even_equalities(objective)
    together = sparse.vstack([rows, sparse.csr_array(rounded(whole))], format="csr")
    with suppress(ValueError):
        return widest_margin(objective, start, even_basis(together), *sides)
    units = balanced_units(together, np.append(edges, rounded(target)))
    return widest_margin(objective, np.zeros_like(start), units @ even_basis(together @ units, False), *sides)


def widest_margin(objective: SmoothObjective, start: Array, basis: Matrix, unequal: Any, equalities: Any) -> Array:
    """By a linear programme. Each round magnifies what the last has left, for thin domains."""
    (rows, edges, strict), (whole, target), point = unequal, equalities, [start.reshape(-1, 1)]
    equal = sparse.csr_array(rounded(whole))
    (limits, sizes), (level, lengths) = in_basis(rows, basis), in_basis(equal, basis)
    limits, level = sparse.hstack([limits, strict[:, None]]), sparse.hstack([level, np.zeros((level.shape[0], 1))])
    cost, bounds = np.append(np.zeros(basis.shape[1]), -1), [(None, None)] * basis.shape[1] + [(None, 1)]
    zoom = power_above(np.abs(room_left(rows, point, edges) / sizes).max())
    for count in range(MOST_ZOOMS):
        slack = np.minimum(room_left(rows, point, edges) / sizes / zoom, 2.0**24)
        found = optimize.linprog(cost, limits, slack, level, room_left(whole, point, target) / lengths / zoom, bounds)
        if found.status not in (0, 2):
            raise ConvergenceError("no point inside the domain of the objective could be found; rescale the data")
        if found.status or found.x[-1] < -(2.0**-16):
            raise ValueError(OUTSIDE if count < 3 else ONLY_THE_EDGE)  # Later rounds see only rounding.
        point = add_up([*point, zoom * (basis @ found.x[:-1, None])])
        if found.x[-1] > 2.0**-16 and is_in_domain(objective, [point[0].reshape(start.shape)]):
            return point[0].reshape(start.shape)
        zoom *= 2.0**-14
    raise ValueError(ONLY_THE_EDGE)


def is_constraint(ramp: Ramp) -> bool:
    limits = (rounded(limit) for limit in (ramp.lower, ramp.upper))
    return not np.any(rounded(ramp.softness)) and all(np.all((limit == 0) | np.isinf(limit)) for limit in limits)


def without_implied(objective: SmoothObjective, ramp: Ramp) -> list[Ramp]:
    """What is left of the ramp without the constraints that the domains of the unknowns imply, like q ≥ 0."""
    if not (objective.is_walled and is_constraint(ramp)):
        return [ramp]
    lowest, highest = np.full(objective.shape, -np.inf), np.full(objective.shape, np.inf)
    for term in objective.losses:
        if term.is_walled and term.coordinates is not None:
            columns, factors = term.coordinates
            shift = sum(term.offsets(slice(None))) + np.zeros((term.height, term.sides))
            ends = np.sort([(rounded(edge) - shift) / factors for edge in term.data[:2]], axis=0)
            lowest[columns], highest[columns] = np.fmax(lowest[columns], ends[0]), np.fmin(highest[columns], ends[1])
    term, floors, ceilings = ramp_edges(objective, ramp)
    rows = sparse.csr_array(term.linear.matrix[:])
    least, most = (rows.maximum(0) @ a + rows.minimum(0) @ b for a, b in ((lowest, highest), (highest, lowest)))
    is_implied = (np.isnan(floors) | (least >= floors)) & (np.isnan(ceilings) | (most <= ceilings))
    if is_implied.all() or not is_implied.any():
        return [] if is_implied.all() else [ramp]
    limits = (np.where(is_implied, 0.0, rounded(limit)) for limit in term.data[:2])
    lower, upper = (limit if objective.stated["columns"] else limit[:, 0] for limit in limits)
    return [ramp._replace(lower=lower, upper=upper)]


def meets_limits(objective: SmoothObjective, point: Array) -> bool:
    """Whether the ramps that are constraints hold with room to spare."""
    rows, edges, strict = inequalities(objective)
    flat = point.ravel()
    return bool((edges - rows @ flat >= 2.0**-44 * (abs(rows) @ np.abs(flat)))[strict == 0].all())
