"""Whether one answer is as accurate as it should be, and if not, what kind of fault that is."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from derive.audit.calling import Outcome, Subject, arrays_in, has_shapes
from derive.audit.case import Array, Case, Data
from derive.audit.contracts import Contract
from derive.audit.kinds import BADLY_SCALED, INTEGERS
from derive.audit.truth import Truth, flat
from derive.exact.limits import NoValue
from numeric.reference.rational import NoSolution, exact, rounded

STABLE = 200 * 2.0**-52  # the relative change to the data that a backward-stable solver may be charged with
FULL = 1e-11  # what a generated solver may lose, however ill-conditioned the problem
HOPELESS = 0.1  # Where this much error is allowed, nothing is asked.
GROSS = 0.05  # On easy data, rounding or an early stop cannot explain this.
NUDGE = 2.0**-90


class Fault(StrEnum):
    WRONG = "wrong formula"
    RAISES = "raises"
    EXITS = "exits"
    SHAPE = "wrong shape"
    NOT_FINITE = "not finite"
    CHANGES = "changes its input"
    OVERFLOW = "integer input"
    DIGITS = "loses digits"
    NOT_OPTIMAL = "not a minimiser"
    NOT_LEAST = "not the least norm"
    NO_WARNING = "no warning"
    PROPERTY = "breaks a property"
    UNTESTED = "not tested"


class Standard(NamedTuple):
    """`precision` is the error allowed on a perfectly conditioned problem.

    A generated solver is held to more: nearly all digits, and the least norm with a warning where there is a choice.
    """

    precision: float = STABLE
    is_generated: bool = False


@dataclass(frozen=True)
class Trial:
    case: Case
    truth: Truth
    outcome: Outcome
    answer: list[Array] | None = None  # if it is finite and of the right shapes
    error: float = np.inf
    allowed: float = np.inf
    fault: Fault | None = None


def truth_at(contract: Contract, data: Data) -> Truth | None:
    try:
        return contract.truth(data)
    except (NoSolution, NoValue, OverflowError):
        return None


class Judge:
    def __init__(self, subject: Subject, contract: Contract, standard: Standard) -> None:
        self.subject, self.contract, self.standard = subject, contract, standard
        self.is_exacting = standard.is_generated and contract.is_exacting

    def __call__(self, case: Case) -> Trial | None:
        """None if the case has no answer."""
        if (truth := truth_at(self.contract, case.data)) is None:
            return None
        trial = self._trial(case, truth)
        if trial.fault and case.kind == INTEGERS:
            floats = case.with_arrays({symbol: array.astype(float) for symbol, array in case.arrays.items()})
            again = self._trial(floats, truth)
            if again.fault is None or (again.error < 1e-3 * min(trial.error, 1)):
                return Trial(case, truth, trial.outcome, trial.answer, trial.error, trial.allowed, Fault.OVERFLOW)
        return trial

    def _trial(self, case: Case, truth: Truth) -> Trial:
        outcome = self.subject(case)
        answer = arrays_in(outcome.returned, len(truth.shapes))
        if isinstance(outcome.error, SystemExit):
            return Trial(case, truth, outcome, fault=Fault.EXITS)
        if outcome.error is None and (answer is None or not has_shapes(answer, truth.shapes)):
            return Trial(case, truth, outcome, fault=Fault.SHAPE if self._must_answer(case, truth) else None)
        if answer is None or not np.isfinite(flat(answer)).all():
            return Trial(case, truth, outcome, fault=self._breakdown(case, truth, outcome))
        judge = self._accuracy if truth.is_unique else self._choice
        return Trial(case, truth, outcome, answer, *judge(case, truth, outcome, answer))

    def _must_answer(self, case: Case, truth: Truth) -> bool:
        if truth.is_unique:
            is_owed = truth.is_attained or self.standard.is_generated
            return is_owed and self._allowed(case, truth, closely=True)[0] < HOPELESS
        return self.is_exacting and truth.condition < 1e6

    def _breakdown(self, case: Case, truth: Truth, outcome: Outcome) -> Fault | None:
        """An iteration may say that it did not converge, and any solver may refuse a problem with no one answer."""
        if (outcome.gave_up and not truth.is_easy) or not self._must_answer(case, truth):
            return None
        if truth.condition > 1e6 and not self.standard.is_generated:
            return Fault.DIGITS
        return Fault.RAISES if outcome.error else Fault.NOT_FINITE

    def _accuracy(
        self, case: Case, truth: Truth, outcome: Outcome, answer: list[Array]
    ) -> tuple[float, float, Fault | None]:
        errors, allowed = truth.errors(answer), self._allowed(case, truth, closely=False)
        if self.is_exacting:
            errors[0] = max(errors[0], truth.column_error(answer))
        if (errors > allowed).any():
            allowed = self._allowed(case, truth, closely=True)
        failed = (errors > allowed) & (allowed < HOPELESS)
        if not failed.any():
            is_silent = self.standard.is_generated and not (truth.is_attained or outcome.warned)
            return errors[0], allowed[0], Fault.NO_WARNING if is_silent else None
        worst = np.argmax(np.where(failed, errors, -1))
        is_wrong = truth.is_easy and errors[worst] > GROSS and case.kind != BADLY_SCALED
        if is_wrong and truth.model and any(truth.model.alphas):  # With a 1-norm, far points can be nearly optimal.
            is_wrong = truth.model.violation(flat(answer)[truth.places]) > 0.01
        return errors[worst], allowed[worst], Fault.WRONG if is_wrong else Fault.DIGITS

    def _choice(
        self, case: Case, truth: Truth, outcome: Outcome, answer: list[Array]
    ) -> tuple[float, float, Fault | None]:
        """Where there are many minimisers, any will do; but a generated solver owes the least, and a warning."""
        error, model = float(truth.errors(answer).max()), truth.model
        if model and self.standard.precision <= STABLE:
            violation = model.violation(flat(answer)[truth.places])
            if violation > (FULL if self.standard.is_generated else STABLE):
                return error, np.inf, Fault.NOT_OPTIMAL if violation > 1e-4 else Fault.DIGITS
        if not self._must_answer(case, truth):
            return error, np.inf, None
        allowed = max(FULL, STABLE * truth.sensitivity)
        if error > allowed:
            return error, allowed, Fault.NOT_LEAST
        is_silent = not outcome.warned and not (model and any(model.alphas))  # Tied columns may still leave one answer.
        return error, allowed, Fault.NO_WARNING if is_silent else None

    def _allowed(self, case: Case, truth: Truth, closely: bool) -> Array:
        """For each gauge. `closely` also measures the conditioning, which costs several exact solves."""
        if self.is_exacting:
            # Past this, rounding the data alone could change the rank.
            is_singular = self._magnification(case, truth, entrywise=True) > 1e13 if closely else False
            return np.where(is_singular, np.inf, np.full(len(truth.gauges), FULL))
        least = np.full(len(truth.gauges), truth.sensitivity)
        measured = self._magnification(case, truth, entrywise=False) if closely else least
        allowed = self.standard.precision * np.maximum(least, measured)
        # However few digits are asked for, a gross error on easy data is a fault.
        return np.minimum(allowed, GROSS) if truth.is_easy and (measured <= 1e4).all() else allowed

    def _magnification(self, case: Case, truth: Truth, entrywise: bool) -> Array:
        """How much the exact answer moves, for its size, when the data are nudged at random."""
        rng, largest = np.random.default_rng(0), np.zeros(len(truth.gauges))
        for _ in range(4):
            nudges = {s: m + exact(_nudge(rounded(m), rng, entrywise)) for s, m in case.data.matrices.items()}
            if (moved := truth_at(self.contract, case.data.with_values(nudges))) is None:
                return largest + np.inf
            change = rounded(exact(moved.entries) - exact(truth.entries))[:, 0]
            largest = np.maximum(largest, truth.sizes_of(change) / NUDGE)
        return largest


def _nudge(matrix: Array, rng: Generator, entrywise: bool) -> Array:
    noise = rng.uniform(-1, 1, matrix.shape)
    noise = (noise + noise.T) / 2 if np.array_equal(matrix, matrix.T) else noise
    return NUDGE * noise * (np.abs(matrix) if entrywise else np.abs(matrix).max())
