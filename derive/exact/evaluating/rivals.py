"""The search for a feasible point that beats a claimed optimum. Only the final comparison is trusted."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations

from flint import fmpq, fmpq_mat

from derive.arithmetic import linear
from derive.arithmetic.limits import NoValue
from derive.arithmetic.matrices import Matrix, sign
from derive.exact.evaluating.optima import Program

_STEPS = (fmpq(1), fmpq(1, 2), fmpq(1, 16), fmpq(1, 2**10), fmpq(1, 2**30), fmpq(8), fmpq(1000))


def better_than(program: Program, bar: Matrix, near: fmpq_mat) -> Sequence[fmpq_mat] | None:
    """A point that meets every constraint and domain fact, where the objective exists and is strictly past `bar`."""
    for vector in _candidates(program, near):
        with suppress(NoValue):
            values = program.split(vector)
            if sign((bar - program.objective(values))[0, 0]) == program.sense and program.admits(values):
                return values
    return None


def _candidates(program: Program, near: fmpq_mat) -> Iterator[fmpq_mat]:
    restrictions = [*program.constraints, *program.domain]
    try:
        plane = program.plane(restrictions)
    except NoValue:
        plane = program.plane([])
    start, frame = plane.nearest(near), plane.directions
    axes = linear.columns(frame)
    with suppress(NoValue):
        yield (best := program.minimisers(restrictions).nearest(near))
        yield from (start + (best - start) * step for step in _STEPS[1:5])
    directions = [*_slopes_without_end(program, frame), *axes, plane.nearest(program.origin) - start]
    directions += [a + b * turn for a, b in combinations(axes[:4], 2) for turn in (1, -1)]
    for step in _STEPS:
        yield from (start + direction * (step * way) for direction in directions for way in (1, -1))
    if restrictions:
        yield from _rotations(program, near)


def _slopes_without_end(program: Program, frame: fmpq_mat) -> Iterator[fmpq_mat]:
    """Directions in which a quadratic curves down, or does not curve."""
    with suppress(NoValue):
        curvature = frame.transpose() * program.quadratic[0] * frame
        if (direction := linear.downhill(curvature)) is not None:
            yield frame * direction
        yield from (frame * flat for flat in linear.null_space(curvature))


def _rotations(program: Program, near: fmpq_mat) -> Iterator[fmpq_mat]:
    """Turn the first unknown in a coordinate plane, which keeps ‖w‖ = 1 and WᵀW = I."""
    first, *others = program.split(near)
    rest = [entry for other in others for entry in other.entries()]
    yield linear.column((-first).entries() + rest)
    for i, j in combinations(range(min(first.nrows(), 5)), 2):
        for t in (step * way for step in _STEPS[:4] for way in (1, -1)):
            turn = linear.identity(first.nrows())
            turn[i, i] = turn[j, j] = (1 - t * t) / (1 + t * t)
            turn[i, j], turn[j, i] = 2 * t / (1 + t * t), -2 * t / (1 + t * t)
            yield linear.column((turn * first).entries() + rest)
