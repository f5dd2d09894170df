"""The verdict on an answer to a convex problem."""

import numpy as np

from derive.audit.calling import CallResult
from derive.audit.case import Array, Case
from derive.audit.exact_answer import ExactAnswer
from derive.audit.judging import FULL, GROSS, HOPELESS, OFF, Fault, Judge, nudge
from derive.audit.kinds import BADLY_SCALED, LARGE
from numeric.reference.rational import exact, rounded

ROUNDING = 2.0**-48  # a few units in the last place


class ConvexJudge(Judge):
    """Any minimiser will do. One that a tie in the last bits decides is owed by nobody."""

    def _must_answer(self, case: Case, truth: ExactAnswer) -> bool:
        return (truth.is_unique or self.is_exacting) and self._allowed(case, truth, closely=True)[0] < HOPELESS

    def _may_give_up(self, truth: ExactAnswer) -> bool:
        return truth.condition > 1 / ROUNDING

    def _accuracy(
        self, case: Case, truth: ExactAnswer, outcome: CallResult, answer: list[Array]
    ) -> tuple[float, float, Fault | None]:
        error = max(truth.errors(answer)[0], truth.column_error(answer) if self.is_exacting else 0)
        if error <= (allowed := self._allowed(case, truth, closely=False)[0]) < HOPELESS:
            return error, allowed, None
        violation = truth.violation(answer)
        if self.is_exacting:
            is_excused = violation <= FULL and self._turns_on_rounding(case, truth)
        else:  # It is the minimiser for all but the same data, or these leave no digit to ask for.
            is_excused = violation <= (self.standard.precision if allowed < HOPELESS else GROSS)
        if is_excused or (allowed >= HOPELESS and error <= GROSS):
            return error, np.inf, None
        if allowed >= HOPELESS or (not truth.is_unique and error > OFF):
            return error, allowed, Fault.NOT_OPTIMAL
        is_wrong = truth.is_easy and error > GROSS and violation > 0.01 and case.kind != BADLY_SCALED
        return error, allowed, Fault.WRONG if is_wrong else Fault.DIGITS

    def _choice(
        self, case: Case, truth: ExactAnswer, outcome: CallResult, answer: list[Array]
    ) -> tuple[float, float, Fault | None]:
        return float(truth.errors(answer)[0]), np.inf, None

    def _allowed(self, case: Case, truth: ExactAnswer, closely: bool) -> Array:
        if self.is_exacting:
            return np.array([np.inf if closely and self._turns_on_rounding(case, truth) else FULL])
        allowed = self.standard.precision * truth.sensitivity
        return np.array([min(allowed, GROSS) if truth.is_easy else allowed])

    def _turns_on_rounding(self, case: Case, truth: ExactAnswer) -> bool:
        """Whether a change in the last bits of the data can move the minimiser far, or leave none."""
        if not truth.is_unique or case.kind in LARGE:
            return truth.condition > 1e6
        rng = np.random.default_rng(0)
        for _ in range(2):
            changes = {s: exact(nudge(rounded(m), rng, True, ROUNDING)) for s, m in case.data.matrices.items()}
            for side in (1, -1):
                nudged = case.data.with_values({s: m + changes[s] * side for s, m in case.data.matrices.items()})
                moved = self.contract.truth_at(nudged)
                if moved and not (moved.entries and truth.sizes_of(moved.values - truth.values)[0] < OFF):
                    return True
        return False
