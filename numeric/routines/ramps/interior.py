"""A predictor–corrector interior point method. It only proposes which piece of each ramp holds at the minimum.

Each finite limit gives a pair of positive numbers whose product is led to 0: the room between u and that limit, and the
part of the gap that presses u against it. Eliminating the pairs leaves a saddle system with softer rows.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up
from numeric.routines.primitives.precise_products import words_product
from numeric.routines.ramps.problem import Guess, Piecewise
from numeric.routines.ramps.rows import in_column
from numeric.routines.ramps.saddle import PROPOSAL_ACCURACY, SaddleSystem
from numeric.routines.ramps.whitening import whitened_problem, whitening

MOST_INTERIOR_STEPS = 200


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

    def __init__(self, problem: Piecewise, size: float) -> None:
        self.bowl, self.rows, self.pull = problem.bowl, problem.rows, problem.bowl.pull
        self.target, self.lower, self.upper, self.softness = (words[0] for words in problem[2:])
        self.marks = np.isfinite([self.lower, self.upper])
        self.below, self.above = (slice(None) if marks.all() else np.flatnonzero(marks) for marks in self.marks)
        self.count = np.count_nonzero(self.marks[0])
        self.unmet = 1.0  # The share of the first residuals that is left.
        self.start(size)

    def paired(self, values: Array, sign: float = -1.0) -> Array:
        return np.concatenate([values[self.below], sign * values[self.above]])

    def by_row(self, values: Array, sign: float = -1.0) -> Array:
        total = np.zeros(self.rows.height)
        total[self.below] = values[: self.count]
        total[self.above] += sign * values[self.count :]
        return total

    @property
    def size(self) -> float:
        return float(max(np.abs(self.z).max(), np.abs(self.u).max()))

    def start(self, size: float) -> None:
        """From a fit in which each ramp is a square. The problem's units make 1 a usual size for t and for u."""
        is_boxed, is_limited = self.marks.all(axis=0), self.marks.any(axis=0)
        half = np.where(is_boxed, (self.upper - self.lower) / 2, 1.0)
        near = np.where(self.marks[0], self.lower, np.where(self.marks[1], self.upper, 0.0))
        inward = np.where(self.marks[0], 1.0, -1.0) * is_limited
        distance = np.where(is_boxed, 1.0, np.maximum(inward * self.target, 1.0))  # A bound may be far off.
        system = SaddleSystem(self.bowl, self.rows, self.softness + is_limited * distance**2 / half, PROPOSAL_ACCURACY)
        self.z, u = system.solve(self.pull, self.target)
        gap = self.rows.times(self.z) - self.target
        misses = np.where(is_boxed, np.abs(gap), np.maximum(inward * gap, 0))[is_limited]
        spread = max(misses.mean(), np.abs(self.z).mean() / 4, 2.0**-10, size - 1, min(distance.mean() - 1, 2.0**8))
        self.press = np.maximum(-self.paired(gap), 0) + spread
        force = max(np.abs(u[is_limited & ~is_boxed]).max(initial=0), size, spread * min(self.bowl.diagonal.max(), 1))
        room = np.where(is_boxed, half, force * spread / (np.maximum(-inward * gap, 0) + spread))
        self.u, self.room = np.where(is_limited, near + inward * room, u), self.paired(room, 1.0)

    def advance(self) -> InteriorStep:
        """Take a step, unless the one that aims straight at the minimum shows the pieces. Gives the latter."""
        give = self.press / self.room
        system = SaddleSystem(self.bowl, self.rows, self.softness + self.by_row(give, 1.0), PROPOSAL_ACCURACY)
        force = self.pull - self.bowl.times(self.z) - self.rows.back(self.u)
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
        self.unmet *= 1 - length
        self.z, self.u = self.z + length * step.z, self.u + length * step.u
        self.room, self.press = self.room * (1 + length * step.room), self.press * (1 + length * step.press)

    def pieces(self, straight: InteriorStep) -> tuple[Any, Array]:
        """The sides and the margins. u is at a limit if its room shrinks faster than what presses it."""
        lean, room, press = np.zeros((3, *self.marks.shape))
        lean[self.marks] = np.maximum(straight.press - straight.room, 0)
        room[self.marks], press[self.marks] = self.room, self.press
        lean *= ~self.marks[::-1] | (room <= 2.0**10 * room[::-1])
        sides = np.sign(lean[1] - lean[0]).astype(np.int8)
        margins = np.where([sides < 0, sides > 0], press, np.where(self.marks & (sides == 0), room, np.inf))
        return sides, margins


class RecentredPath:
    """The path in terms of a move from a recent point, whose residuals are precise. It can then split near ties."""

    def __init__(self, problem: Piecewise, size: float) -> None:
        self.problem, self.change, self.reach = problem, whitening(problem), np.abs(problem.target[0])
        self.path = InteriorPath(problem if self.change is None else whitened_problem(problem, self.change), size)
        self.z, self.u = [np.zeros(problem.rows.width)], [np.zeros(problem.rows.height)]

    def point(self) -> tuple[Words, Words]:
        move = [self.path.z]
        if self.change is not None:
            move = [word[:, 0] for word in words_product([self.change], in_column(move))]
        return add_up([*self.z, *move]), add_up([*self.u, self.path.u])

    def gap_share(self, floor: float) -> float:
        """The sum of the products, which bounds how far the objective is from its minimum, over that of the ramps."""
        path = self.path
        gross = np.abs(self.u[0] + path.u) @ (path.rows.gross(np.abs(path.z) + np.abs(self.z[0])) + self.reach)
        return float(path.room @ path.press / max(gross, floor))

    def is_blurred(self) -> bool:
        """Whether the rounding of the move comes near the products."""
        path, growth = self.path, 1.0 if self.change is None else 2.0**20
        blur = growth * np.abs(self.u[0] + path.u) @ path.rows.gross(path.z)
        return bool(path.room @ path.press < 2.0**-40 * blur)

    def recentre(self) -> None:
        path, (self.z, self.u) = self.path, self.point()
        force, gap = self.problem.residuals(self.z, self.u, MOST_BITS)
        path.pull, path.target = force if self.change is None else self.change.T @ force, -gap
        path.z, path.u = np.zeros(len(force)), np.zeros(len(gap))

    def guess(self, straight: InteriorStep) -> Guess:
        return Guess(*self.point(), *self.path.pieces(straight))


def blind_guess(problem: Piecewise) -> Guess:
    """Every row is at a limit, if it has one."""
    sides = np.where(np.isfinite(problem.lower[0]), -1, np.isfinite(problem.upper[0])).astype(np.int8)
    margins = np.where([sides < 0, sides > 0], np.random.default_rng(0).uniform(1, 2, len(sides)), np.inf)
    return Guess([np.zeros(problem.rows.width)], [np.zeros(len(sides))], sides, margins)


def interior_guesses(problem: Piecewise, size: float) -> Iterator[Guess]:
    """Ever better guesses. There are none without a minimum, or if the minimum lies far beyond `size`."""
    if not np.isfinite([problem.lower[0], problem.upper[0]]).any():
        yield blind_guess(problem)
        return
    whole = RecentredPath(problem, size)
    path, near, stuck, due = whole.path, 0, 0, 2.0**-16
    for _ in range(MOST_INTERIOR_STEPS):
        straight = path.advance()
        share, depth = whole.gap_share(2.0**-40), whole.gap_share(2.0**-890)  # All multipliers may tend to 0.
        near, stuck = near + 1 if straight.reach > 0.9 else 0, stuck + 1 if path.length < 0.02 else 0
        is_last = stuck > 5 or not (path.length and depth > 2.0**-110 and path.size < 2.0**60 * size)
        # In the end one of each pair falls to 0 while the other stays. At a tie, both halve.
        is_clear = np.abs(np.abs(straight.room + 0.5) - 0.5).max() < 0.05 or near > 3 or share < due * 2.0**-24
        if share < due and path.unmet < 2.0**-10 and (is_clear or (is_last and due == 2.0**-16)):
            due, near = share * 2.0**-10, 0
            yield whole.guess(straight)
        if is_last:
            return
        if whole.is_blurred():
            whole.recentre()
