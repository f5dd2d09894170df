"""A predictor–corrector interior point method. It only proposes which piece of each ramp holds at the minimum.

Each finite limit gives a pair of positive numbers whose product is led to 0: the room between u and that limit, and the
part of the gap that presses u against it. Eliminating the pairs leaves a saddle system with softer rows.
"""

from typing import Any, NamedTuple

import numpy as np

from numeric.routines.primitives.arrays import Array
from numeric.routines.ramps.problem import Guess, Piecewise
from numeric.routines.ramps.saddle import SaddleSystem

MOST_INTERIOR_STEPS = 150


class InteriorStep(NamedTuple):
    z: Array
    u: Array
    room: Array  # The changes in the pairs, as shares of their values.
    press: Array

    @property
    def reach(self) -> float:
        """The longest multiple that keeps the pairs positive."""
        return 1 / max(-self.room.min(), -self.press.min(), 2.0**-20)


class InteriorPath:
    """The pairs of the lower limits come first, and then those of the upper."""

    def __init__(self, problem: Piecewise) -> None:
        self.bowl, self.rows = problem.bowl, problem.rows
        self.target, self.lower, self.upper, self.softness = (words[0] for words in problem[2:])
        self.marks = np.isfinite([self.lower, self.upper])
        self.below, self.above = (slice(None) if marks.all() else np.flatnonzero(marks) for marks in self.marks)
        self.count = np.count_nonzero(self.marks[0])
        self.start()

    def paired(self, values: Array, sign: float = -1.0) -> Array:
        return np.concatenate([values[self.below], sign * values[self.above]])

    def by_row(self, values: Array, sign: float = -1.0) -> Array:
        total = np.zeros(self.rows.height)
        total[self.below] = values[: self.count]
        total[self.above] += sign * values[self.count :]
        return total

    def start(self) -> None:
        """From a fit in which each ramp is a square. The problem's units make 1 a usual size for t and for u."""
        is_boxed, is_limited = self.marks.all(axis=0), self.marks.any(axis=0)
        half = np.where(is_boxed, (self.upper - self.lower) / 2, 1.0)
        near = np.where(self.marks[0], self.lower, np.where(self.marks[1], self.upper, 0.0))
        inward = np.where(self.marks[0], 1.0, -1.0) * is_limited
        distance = np.where(is_boxed, 1.0, np.maximum(inward * self.target, 1.0))  # A bound may be far off.
        system = SaddleSystem(self.bowl, self.rows, self.softness + is_limited * distance**2 / half)
        self.z, u = system.solve(self.bowl.pull, self.target)
        gap = self.rows.times(self.z) - self.target
        misses = np.where(is_boxed, np.abs(gap), np.maximum(inward * gap, 0))[is_limited]
        spread = max(misses.mean(), np.abs(self.z).mean() / 4, 2.0**-10)
        self.press = np.maximum(-self.paired(gap), 0) + spread
        force = max(np.abs(u[is_limited & ~is_boxed]).max(initial=0), 1.0)
        room = np.where(is_boxed, half, force * spread / (np.maximum(-inward * gap, 0) + spread))
        self.u, self.room = np.where(is_limited, near + inward * room, u), self.paired(room, 1.0)

    def advance(self) -> InteriorStep:
        """Take a step, unless the one that aims straight at the minimum shows the pieces. Gives the latter."""
        give = self.press / self.room
        system = SaddleSystem(self.bowl, self.rows, self.softness + self.by_row(give, 1.0))
        force = self.bowl.pull - self.bowl.times(self.z) - self.rows.back(self.u)
        gap = self.target + self.softness * self.u - self.rows.times(self.z)

        def towards(shares: Any) -> InteriorStep:
            """Newton's step for products that are these shares of the present ones."""
            z, u = system.solve(force, gap - self.by_row(shares * self.press) if np.ndim(shares) else gap)
            room = self.paired(u) / self.room
            return InteriorStep(z, u, room, shares - 1 - room)

        straight, products = towards(0.0), self.room * self.press
        reach = min(straight.reach, 1.0)
        left = (products @ ((1 + reach * straight.room) * (1 + reach * straight.press))) / products.sum()
        aim = max(left**3, 2.0**-30) * products.mean() / products
        step = towards(aim - straight.room * straight.press)
        if step.reach < reach / 2:  # The second-order term has misled.
            step = towards(np.maximum(aim, 0.3 * products.mean() / products))
        self.move(step, min(step.reach * (0.99 if left > 0.01 else 0.999), 1.0))
        return straight

    def move(self, step: InteriorStep, length: float) -> None:
        self.length = length
        if not np.isfinite(step.room.sum() + step.z.sum()):
            self.length = 0.0
            return
        self.z, self.u = self.z + length * step.z, self.u + length * step.u
        self.room, self.press = self.room * (1 + length * step.room), self.press * (1 + length * step.press)

    def guess(self, straight: InteriorStep) -> Guess:
        """u is at a limit if its room shrinks faster than what presses it. That test needs no units."""
        lean, room, press = np.zeros((3, *self.marks.shape))
        lean[self.marks] = np.maximum(straight.press - straight.room, 0)
        room[self.marks], press[self.marks] = self.room, self.press
        lean *= ~self.marks[::-1] | (room <= 2.0**10 * room[::-1])
        sides = np.sign(lean[1] - lean[0]).astype(np.int8)
        margins = np.where([sides < 0, sides > 0], press, np.where(self.marks & (sides == 0), room, np.inf))
        return Guess([self.z], [self.u], sides, margins)


def interior_guess(problem: Piecewise) -> tuple[Guess, bool]:
    """A guess, and whether the path came near an end. It does not where there is no minimum."""
    height = problem.rows.height
    if not np.isfinite([problem.lower[0], problem.upper[0]]).any():
        origin = [np.zeros(problem.rows.width)], [np.zeros(height)]
        return Guess(*origin, np.zeros(height, np.int8), np.full((2, height), np.inf)), True
    path, near, stuck, best, least = InteriorPath(problem), 0, 0, None, np.inf
    for _ in range(MOST_INTERIOR_STEPS):
        straight = path.advance()
        # In the end one of each pair falls to 0 while the other stays. At a tie, both halve.
        overshoot = 1 / straight.reach - 1
        doubt = np.abs(np.abs(straight.room + 0.5) - 0.5).max()
        near, stuck = near + (overshoot < 0.05), stuck + 1 if path.length < 0.02 else 0
        size = np.abs(path.u) @ (path.rows.gross(path.z) + np.abs(path.target))
        share = path.room @ path.press / size
        if (score := max(overshoot, 0) + doubt / 8) < least or best is None:
            best, least = path.guess(straight) if score < 4 else None, score
        if doubt < 0.1 or near > 4 or stuck > 5 or not path.length or not share > 2.0**-50 or not size < 2.0**300:
            break
    return best or path.guess(straight), bool(least < 0.5)
