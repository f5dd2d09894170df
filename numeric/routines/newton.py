"""Squares plus smooth convex losses, by Newton's method: the exact minimiser for the numbers as given, rounded."""

import operator
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from numeric.promises import Promise, declares
from numeric.routines.blocks import Block
from numeric.routines.checks import ConvergenceError, warn
from numeric.routines.convex_terms import LogSumExp, Loss, Ramp
from numeric.routines.cost_terms.cost_term import FEW_UNKNOWNS
from numeric.routines.deficient.staircase import least_norm
from numeric.routines.factorisations.conjugate_gradients import StalledError
from numeric.routines.least_squares import warn_unless_unique
from numeric.routines.primitives.arrays import OUT_OF_RANGE, Array
from numeric.routines.primitives.multiword import Words
from numeric.routines.refinement.stacked_problem import UnboundedError
from numeric.routines.routing.primal import Answer
from numeric.routines.routing.routes import MOST_DENSE_UNKNOWNS
from numeric.routines.smooth.factored_steps import FactoredSteps
from numeric.routines.smooth.flat import Flats
from numeric.routines.smooth.model_steps import ModelSteps
from numeric.routines.smooth.objective import MakeLoss, SmoothObjective, curved_term
from numeric.routines.smooth.start import common_start, is_constraint, meets_limits, start_in_domain, without_implied
from numeric.routines.smooth.walk import NewtonWalk
from numeric.routines.smooth.walls import ON_THE_EDGE, STATE_THE_BOUND, crosses_edges, opened, soft_edges
from numeric.routines.smooth.warm_start import first_walk

UNSETTLED = (
    "Newton's steps do not settle: the problem is too ill-conditioned, or too near to having no optimum, for all the "
    "digits of its solution to be found; centre the data, or add a penalty"
)


def diagonal_choices(objective: SmoothObjective) -> list[bool]:
    """In the order to try them: True for steps from the diagonal of the Hessian, and False for steps from all of it."""
    size, sides = objective.size, objective.shape[1]
    if not objective.resident:
        return [False]
    if objective.is_separable:
        return [True, False] if size <= FEW_UNKNOWNS else [True]
    is_wide = objective.shape[0] > max(2 * objective.height, 200)
    is_dense = sides == 1 and not all(term.is_sparse for term in (*objective.losses, *objective.squares))
    if not is_wide and size <= (MOST_DENSE_UNKNOWNS if is_dense else FEW_UNKNOWNS):
        return [False]
    return [True, False] if size <= (MOST_DENSE_UNKNOWNS if sides > 1 else FEW_UNKNOWNS) else [True]


def walked(walk: NewtonWalk) -> Words | None:
    """The minimiser, or None if these steps cannot find it and do not show that there is none."""
    try:
        return walk.minimiser()
    except StalledError:
        walk.look_for_escape(is_urgent=walk.contraction > 2.0**-6)
        return None


def of_least_norm(point: Words, flats: Flats | None) -> Answer:
    if not (flats and flats.basis):
        return Answer(point[0], None, None)
    flat = least_norm([word.reshape(-1, 1) for word in point], flats.basis, np.zeros((point[0].size, 1)))
    return Answer(flat, None, len(flat) - len(flats.pinned))


def by_factors(objective: SmoothObjective, start: Words) -> tuple[Answer | None, Words]:
    """The answer if there are no ramps and these steps find it, and the best point to go on from."""
    for is_diagonal in diagonal_choices(objective):
        with suppress(StalledError):
            walk = (
                NewtonWalk(objective, FactoredSteps(objective, True), start)
                if is_diagonal
                else first_walk(objective, start)
            )
            if found := walked(walk):
                return of_least_norm(found, walk.steps.flats), found
            if walk.last and walk.last.share < 2.0**-4:
                start = walk.stop.point
    return None, start


def by_models(objective: SmoothObjective, start: Words) -> Array:
    models = ModelSteps(objective)
    found = walked(walk := NewtonWalk(objective, models, start, models.fine_bits))
    if not found or (models.warnings and not models.is_truly_flat(found)):
        walk.look_for_escape(is_urgent=True)
        raise ConvergenceError(UNSETTLED)
    for message in models.warnings:
        warn(message)
    return np.where((models.minimiser[0] == 0) & ~models.is_bent, 0.0, found[0])


def smooth_minimiser(objective: SmoothObjective) -> Array:
    ramps = [left for ramp in objective.stated["ramps"] for left in without_implied(objective, ramp)]
    objective = objective.with_ramps(ramps)
    if not ramps:
        answer, start = by_factors(objective, [start_in_domain(objective)])
        if not answer and (common := common_start(objective)):
            answer, start = by_factors(objective, common)
        if not (answer or objective.resident):
            raise ConvergenceError(UNSETTLED)
        return warn_unless_unique(answer).point if answer else by_models(objective, start)
    if all(map(is_constraint, ramps)):  # They may not bind, and steps without them are quicker.
        with suppress(ValueError):
            relaxed = objective.with_ramps([])
            answer = by_factors(relaxed, [start_in_domain(relaxed)])[0]
            if answer and meets_limits(objective, answer.point):
                return warn_unless_unique(answer).point
    return by_models(objective, [start_in_domain(objective)])


def within_edges(objective: SmoothObjective, make_loss: MakeLoss) -> Array:
    pairs = list(zip(objective.losses, objective.records, strict=True))
    records = [opened(term, record, objective.stated["columns"]) for term, record in pairs]
    if all(map(operator.is_, records, objective.records)):
        return smooth_minimiser(objective).reshape(objective.shape)
    widened, ramps = SmoothObjective(objective.stated, records, make_loss), objective.stated["ramps"]
    with suppress(UnboundedError):
        point = smooth_minimiser(widened).reshape(objective.shape)
        if not crosses_edges(objective, point, may_touch=bool(ramps)):
            return point
    # With the edges as constraints, it shows whether there is a least value at all, and where.
    closed = widened.with_ramps([*ramps, *(edge.ramp for edge in soft_edges(objective))])
    point = smooth_minimiser(closed).reshape(objective.shape)
    if crosses_edges(objective, point, may_touch=False):
        raise ValueError(ON_THE_EDGE + STATE_THE_BOUND)
    return point


@declares(Promise())
def newton_minimum(
    blocks: Sequence[Block],
    sizes: Sequence[int],
    losses: Sequence[Loss | LogSumExp],
    damping: Sequence[Any] | None = None,
    tilt: Sequence[Any] | None = None,
    constraints: Sequence[Block] = (),
    ramps: Sequence[Ramp] = (),
    columns: int | None = None,
    make_loss: MakeLoss = curved_term,
) -> tuple[Array, ...]:
    """As `joint_least_squares`, with losses and ramps added. With `columns`, each unknown is a matrix."""
    stated = {"blocks": blocks, "sizes": sizes, "damping": damping, "tilt": tilt, "constraints": constraints}
    with np.errstate(all="ignore"):  # Overflow is looked for where it matters.
        objective = SmoothObjective(stated | {"ramps": ramps, "columns": columns}, losses, make_loss)
        point = within_edges(objective, make_loss)
    if not np.isfinite(point).all():
        raise ValueError(OUT_OF_RANGE)
    if not objective.is_walled:  # Steps toward an exact 0 can leave a remainder that has underflown.
        point = point * (np.abs(point) >= np.finfo(float).tiny)
    return tuple(np.split((point[:, 0] if columns is None else point) + 0.0, np.cumsum(sizes)[:-1]))
