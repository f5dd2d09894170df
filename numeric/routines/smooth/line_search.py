"""How far to go along a step. Only slopes are compared: values would lose to cancellation half of their digits."""

from typing import NamedTuple

import numpy as np

from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import Words, add_up, negated, power_above
from numeric.routines.smooth.factored_steps import NewtonStep
from numeric.routines.smooth.gradients import SummedGradient
from numeric.routines.smooth.objective import SmoothObjective
from numeric.routines.smooth.walls import moved_point, trusted_length

# A step ends where the slope along it, as a share of that at its start, lies between these.
STILL_FALLING, OVERSHOT = 0.3, -0.1
MOST_TRIALS = 80


class Stop(NamedTuple):
    point: Words
    gradient: SummedGradient
    length: float = 0.0
    is_blocked: bool = False  # Whether the objective was still falling steeply where its domain ended.


def slope_along(gradient: SummedGradient, step: NewtonStep, chord: Array) -> float:
    return float(np.vdot(add_up(gradient.pieces + step.offset)[0], chord))


def next_length(short: float, long: float, left: float, beyond: float) -> float:
    """Between a length that is too short and one that is too long, given the shares of the slope that they leave."""
    if long == np.inf:
        return short * max(2.0, short**0.5)
    if -4 < beyond < 0 and long < 4 * short + 1.5 * (short == 0 and long == 1):
        return short + (long - short) * float(np.clip(left / (left - beyond), 0.25, 0.9))
    if not short:
        return long * min(long, 0.5)
    return short**0.5 * long**0.5


def searched(objective: SmoothObjective, start: Stop, step: NewtonStep, bits: float) -> Stop | None:
    """None if no length lowers the objective, as far as this precision shows."""
    is_blind = bits > 0 and (step.energy < 2.0**12 * step.noise_energy or not step.energy)
    longest = min(step.longest, trusted_length(objective, start.point, step.move))
    short, long, left, beyond, length, best = 0.0, np.inf, 1.0, np.nan, min(longest, 1.0), None
    for _ in range(MOST_TRIALS):
        point = moved_point(objective, start.point, length * step.move)
        stop = Stop(point, objective.gradient(point, bits), length)
        chord = add_up([*point, *negated(start.point)])[0] if objective.is_walled else step.move
        chord = chord / power_above(np.abs(chord).max())
        first, last = (slope_along(each.gradient, step, chord) for each in (start, stop))
        share = last / first if np.isfinite(last) and first < 0 else np.nan
        if (is_blind or first >= 0) and np.isfinite(last):
            return stop if is_blind or objective.is_walled else None
        if OVERSHOT <= share <= STILL_FALLING or (share > 0 and length == longest):
            return stop
        if share > 0:
            short, left, best = length, share, stop
        else:
            long, beyond = length, share
        if short > long * (0.8 if np.isnan(beyond) else 1 - 2.0**-12) or short > 2.0**200:
            break
        if not (length := next_length(short, long, left, beyond)):
            break
    return best and best._replace(is_blocked=objective.is_walled and bool(np.isnan(beyond)))
