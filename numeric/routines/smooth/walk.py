"""Newton's iteration: damped steps in float64, and then steps from precise gradients until they vanish."""

from functools import partial
from typing import Any

import numpy as np

from numeric.routines.cost_terms.cost_term import FEW_UNKNOWNS
from numeric.routines.factorisations.conjugate_gradients import StalledError
from numeric.routines.primitives.arrays import OUT_OF_RANGE, Array
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up, negated
from numeric.routines.smooth.factored_steps import SETTLED, NewtonStep
from numeric.routines.smooth.gradients import keeps_curvature
from numeric.routines.smooth.line_search import Stop, searched
from numeric.routines.smooth.objective import SmoothObjective
from numeric.routines.smooth.recession import require_no_escape
from numeric.routines.smooth.walls import moved_point

FIRST_DOUBT, MOST_BLOCKED = 10, 8


class NewtonWalk:
    """`steps` proposes, and this decides how far to go, in what precision, and when to stop.

    Only steps that vanish end it. A small gradient does not: it is also small far along a direction of escape.
    """

    def __init__(self, objective: SmoothObjective, steps: Any, point: Words, bits: float = 0.0) -> None:
        self.objective, self.steps, self.bits = objective, steps, bits
        self.stop = Stop(point, objective.gradient(point, bits))
        if not np.isfinite(sum(self.stop.gradient.pieces)).all():
            raise ValueError(OUT_OF_RANGE)
        self.caution = 0.0  # Raised where the curvature is a poor guide, as it is far out on a nearly linear loss.
        self.last: NewtonStep | None = None
        self.reach, self.shrinking = 0.0, 0  # A bound on how far the last step moved t, and for how long that fell.
        self.blocked = 0  # Steps in a row that an edge of the domain has cut short.
        self.tolerance, self.contraction = 0.25, 1.0
        self.best, self.idle = np.full(2, np.inf), 0  # The least energy and share of a step, and the steps since.

    def proposal(self) -> NewtonStep:
        while True:
            try:
                step = self.steps.propose(*self.stop[:2], self.bits, self.caution, self.tolerance)
                if np.isfinite(step.move).all():
                    return step
            except StalledError:
                pass
            if self.caution >= 2.0**-10:
                raise StalledError
            self.caution = max(2.0**10 * self.caution, 2.0**-20)

    def sharpen(self) -> None:
        """Go on from the same point in more precision."""
        if self.bits >= MOST_BITS:
            raise StalledError
        self.bits, self.idle = MOST_BITS if self.bits else self.steps.fine_bits, 0
        self.stop = Stop(self.stop.point, self.objective.gradient(self.stop.point, self.bits))

    def contraction_to(self, step: NewtonStep) -> float:
        return float(np.fmin(np.divide(step.energy, self.last.energy), 1.0) ** 0.5) if self.last else 1.0

    def advance(self, step: NewtonStep) -> None:
        self.contraction, self.last = self.contraction_to(step), step
        # At 0 a step has no point to be measured against, and may be nothing but rounding.
        is_faint = not self.stop.point[0].any() and np.abs(step.move.T * self.objective.norms).max() < 2.0**-30
        if not self.bits and (step.share <= 2.0**-44 or is_faint):
            return self.sharpen()
        # Newton's method squares the contraction. One precise step can finish from half of the digits.
        left = step.share * max(self.contraction**2, self.tolerance * self.steps.is_iterative)
        self.tolerance = float(np.clip(self.contraction**2, 2.0**-24, 0.25))
        if self.bits or left <= 2.0**-26:
            self.bits = max(self.bits, self.steps.fine_bits)
        if (stop := searched(self.objective, self.stop, step, self.bits)) is None:
            return self.sharpen()
        self.stop = stop
        self.blocked = self.blocked + 1 if stop.is_blocked and stop.length < 2.0**-6 else 0
        if self.blocked > MOST_BLOCKED:
            raise StalledError
        if stop.length < 2.0**-4 and self.contraction > 0.1 and not self.objective.is_walled:
            self.caution = min(max(16 * self.caution, 2.0**-12), 1.0)
        elif stop.length > 0.5:
            self.caution = self.caution / 16 if self.caution > 2.0**-40 and self.tolerance > 2.0**-12 else 0.0
        return None

    def answer(self, step: NewtonStep) -> Words | None:
        """The minimiser, if this step reaches it."""
        objective, point = self.objective, self.stop.point
        moved = moved_point(objective, point, step.move)
        sizes, moves = np.abs(moved[0]), np.abs(add_up([*moved, *negated(point)])[0])
        is_settled = moves <= np.maximum(SETTLED * sizes, 16 * step.noise)
        progress = np.array([step.energy, np.max(moves / sizes, where=~is_settled, initial=0)])
        is_climbing = objective.is_walled and progress[1] > 0.25  # Away from an edge, by a factor at each step.
        self.idle = 0 if is_climbing or (progress < self.best / 2).any() else self.idle + 1
        self.best = np.minimum(self.best, progress)
        if self.bits and self.caution and not moves.any() and objective.rests_at_zero(point):
            return point
        if not self.bits or self.caution or not (is_settled.all() or self.is_conclusive(step)):
            return None
        if not self.bounds_the_error(moved, float(moves.max(axis=1) @ objective.norms)):
            return None
        if np.maximum(moves, step.noise).max(axis=1) @ objective.norms > 2.0**-20:
            require_no_escape(objective, point, step.move, may_mend=objective.size <= FEW_UNKNOWNS)
        if (step.noise <= SETTLED * sizes).all():
            return moved_point(objective, point, step.move, is_last=True) if objective.is_walled else moved
        if self.bits < MOST_BITS:
            self.idle = self.steps.most_steps
            return None
        return self.without_noise(moved_point(objective, point, step.move, is_last=True), step.noise)

    def bounds_the_error(self, moved: Words, reach: float) -> bool:
        """Whether this negligible step does. For a loss like t⁴ at 0, a run of shrinking steps has to show it."""
        question = partial(keeps_curvature, point=self.stop.point, moved=moved, reach=reach, bits=self.bits)
        if all(term.gather(question, all) for term in self.objective.losses):
            return True
        self.reach, self.shrinking = reach, self.shrinking + 1 if reach < 0.9 * self.reach else 0
        self.idle = 0 if self.shrinking else self.idle
        return self.shrinking > 8

    def is_conclusive(self, step: NewtonStep) -> bool:
        """Whether what this step leaves is negligible even beside the smallest coefficient."""
        if not (self.last and self.steps.is_predictable):
            return False
        norms, before = self.objective.norms[:, None], np.abs(self.last.move)
        moves, sizes = np.abs(step.move) * norms, np.abs(self.stop.point[0]) * norms
        contraction = max(self.contraction_to(step), moves.max() / (before * norms).max())
        rate = max(contraction * self.contraction, step.tolerance)
        allowed = SETTLED * (4 if self.steps.is_iterative else 2.0**-8)  # On small data a further step costs little.
        return bool(moves.max() * rate <= allowed * sizes.min() and contraction <= 2.0**-8)

    def without_noise(self, point: Words, noise: Array) -> Words:
        """A coefficient that three words cannot tell from 0 is 0, if that is far below the others."""
        norms, sizes = self.objective.norms[:, None], np.abs(point[0])
        reach = max((sizes * norms).max(), 2.0**-20 * (sizes <= 16 * noise).all())
        if ((noise > SETTLED * sizes) & (noise * norms > 2.0**-70 * reach)).any():
            raise StalledError
        return [word * (sizes > 16 * noise) for word in point]

    def look_for_escape(self, is_urgent: bool) -> None:
        """Mending a guess takes least-squares solves, which with many unknowns cost more than many steps."""
        point, may_mend = self.stop.point, is_urgent or self.objective.size <= FEW_UNKNOWNS
        require_no_escape(self.objective, point, self.last.move if self.last else point[0], may_mend)

    def minimiser(self) -> Words:
        """Raises StalledError if the steps do not vanish."""
        doubt = FIRST_DOUBT
        for count in range(self.steps.most_steps):
            step = self.proposal()
            if (found := self.answer(step)) is not None:
                return found
            if count >= doubt and self.contraction > 2.0**-6:
                doubt = 2 * count
                self.look_for_escape(is_urgent=count > 3 * FIRST_DOUBT)
            if self.caution and step.share <= 2.0**-44:
                self.caution = 0.0
            if self.idle > (24 if self.bits >= MOST_BITS else 12):
                self.sharpen()
            else:
                self.advance(step)
        raise StalledError
