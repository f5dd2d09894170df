"""On tall data, the minimiser for every eighth row is a cheap start, and its Hessian a fair guide."""

from contextlib import suppress

from numeric.routines.primitives.multiword import Words, add_up
from numeric.routines.smooth.factored_steps import FactoredSteps
from numeric.routines.smooth.objective import SmoothObjective
from numeric.routines.smooth.walk import NewtonWalk

THINNING, MOST_SAMPLE_STEPS = 8, 8


def is_worth_thinning(objective: SmoothObjective) -> bool:
    if objective.is_walled or objective.constraint or not objective.resident:
        return False
    fewest = THINNING * max(12 * objective.size, 500)
    return all(term.is_rowwise and not term.is_sparse and term.height >= fewest for term in objective.losses)


def first_walk(objective: SmoothObjective, start: Words) -> NewtonWalk:
    """With steps from the whole Hessian; from the minimiser for a sample, if that proves to be near."""
    if objective.losses and is_worth_thinning(objective):
        with suppress(ValueError):  # A sample may have no minimum, or many.
            if walk := walk_from_sample(objective, start):
                return walk
    return NewtonWalk(objective, FactoredSteps(objective, is_diagonal=False), start)


def walk_from_sample(objective: SmoothObjective, start: Words) -> NewtonWalk | None:
    sample = first_walk(objective.thinned(THINNING), start)
    for _ in range(MOST_SAMPLE_STEPS):
        step = sample.proposal()
        # Sampling has moved the minimiser by more than the next step would.
        if step.energy < step.gross * objective.size / sample.objective.height / 4:
            break
        sample.advance(step)
    else:
        return None
    walk = NewtonWalk(objective, FactoredSteps(objective, is_diagonal=False), add_up([*sample.stop.point, step.move]))
    walk.steps.inherit(sample.steps)
    first = walk.proposal()
    if first.energy > step.gross / 4:
        return None
    walk.last = step._replace(energy=step.gross)
    walk.advance(first)
    walk.steps.discard_factor()  # A Hessian of all the rows, formed here, serves to the end.
    return walk
