"""Whether one answer is as accurate as it should be, and if not, what kind of fault that is."""

from dataclasses import dataclass, replace
from enum import StrEnum
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from derive.audit.calling import CallResult, Subject, arrays_in, has_shapes
from derive.audit.case import Array, Case
from derive.audit.contracts import NUDGE, FormulaContract
from derive.audit.exact_answer import EASY, ExactAnswer, NoOptimum, flat
from derive.audit.forms import DIAGONAL
from derive.audit.kinds import BADLY_SCALED, LARGE, TALL, TIES, WIDE
from derive.audit.probing import SENSITIVITY
from derive.audit.roles import Roles
from numeric.reference.rational import exact, rounded

STABLE = 200 * 2.0**-52  # the relative change to the data that a backward-stable solver may be charged with
FULL = 1e-11  # what a generated solver may lose, however ill-conditioned the problem
HOPELESS = 0.1  # Where this much error is allowed, nothing is asked.
GROSS = 0.05  # On easy data, rounding or an early stop cannot explain this.
OFF = 1e-3  # Nor can rounding alone explain this.
MOST_PORTABLE = 500  # entries of an answer: portable code may form a matrix with a row and a column for each
TEXTBOOK_KINDS = (TALL, WIDE, TIES, *LARGE)


class Fault(StrEnum):
    WRONG = "wrong formula"
    RAISES = "raises"
    EXITS = "exits"
    SHAPE = "wrong shape"
    NOT_FINITE = "not finite"
    CHANGES = "changes its input"
    OVERFLOW = "integer input"
    FORM = "another form of input"
    DIGITS = "loses digits"
    NOT_OPTIMAL = "not a minimiser"
    NO_OPTIMUM = "answers where there is no optimum"
    NOT_LEAST = "not the least norm"
    NO_WARNING = "no warning"
    PROPERTY = "breaks a property"
    UNTESTED = "not tested"


class Standard(NamedTuple):
    """`precision` is the error allowed on a perfectly conditioned problem.

    A generated solver is held to more: nearly all digits, and the least norm with a warning where there is a choice.
    A textbook formula is held to less: it is asked only about easy data, on which nothing overflows.
    Portable code may refuse a problem that is not easy.
    """

    precision: float = STABLE
    is_generated: bool = False
    is_textbook: bool = False
    may_refuse: bool = False


@dataclass(frozen=True)
class Trial:
    case: Case
    truth: ExactAnswer
    outcome: CallResult
    answer: list[Array] | None = None  # if it is finite and of the right shapes
    error: float = np.inf
    allowed: float = np.inf
    fault: Fault | None = None
    is_open: bool = False  # No one answer is owed: there are many, or the conditioning leaves no digit.


class Judge:
    def __init__(self, subject: Subject, layout: Roles, standard: Standard) -> None:
        self.subject, self.layout, self.contract, self.standard = subject, layout, layout.contract, standard
        self.is_exacting = standard.is_generated and self.contract.is_exacting

    def __call__(self, case: Case, truth: ExactAnswer | None) -> Trial | None:
        """None if the case has no answer, or says nothing about the function."""
        if truth is None or (self.standard.is_textbook and not self._suits_textbook(case, truth)):
            return None
        entries = sum(prod(filter(None, shape)) for shape in truth.shapes)
        if self.standard.may_refuse and self.contract.objective and entries > MOST_PORTABLE:
            return None
        if isinstance(truth, NoOptimum):
            return self._without_optimum(case.plain, truth)
        if case.reshaped:
            return self._in_another_form(case, truth)
        trial = self._trial(case, truth)
        if trial.fault and self.standard.is_textbook and self._leaves_the_range(case):
            return None
        if trial.fault and any(array.dtype.kind == "i" for array in case.arrays.values()):
            floats = case.with_arrays({symbol: array.astype(float) for symbol, array in case.arrays.items()})
            again = self._trial(floats, truth)
            if again.fault is None or (again.error < 1e-3 * min(trial.error, 1)):
                return replace(trial, fault=Fault.OVERFLOW)
        return trial

    def measured(self, trial: Trial) -> Trial:
        """A trial that passes at once is allowed only a lower bound. This has all that its conditioning allows."""
        if trial.fault:
            return trial
        return replace(trial, allowed=max(trial.allowed, self._allowed(trial.case, trial.truth, closely=True)[0]))

    def _without_optimum(self, case: Case, truth: NoOptimum) -> Trial:
        """Whatever is no number is a refusal. Generated code must say why, and so raises a ValueError."""
        outcome = self.subject(case)
        if isinstance(outcome.error, SystemExit):
            return Trial(case, truth, outcome, fault=Fault.EXITS)
        if (answer := _answer(outcome, truth)) is not None and np.isfinite(flat(answer)).all():
            return Trial(case, truth, outcome, answer, fault=Fault.NO_OPTIMUM)
        if self.standard.is_generated and not (isinstance(outcome.error, ValueError) or outcome.gave_up):
            return Trial(case, truth, outcome, fault=Fault.RAISES if outcome.error else Fault.NOT_FINITE)
        return Trial(case, truth, outcome)

    def _suits_textbook(self, case: Case, truth: ExactAnswer) -> bool:
        is_easy = truth.is_unique and truth.is_attained and truth.condition <= 1e3
        return (
            (is_easy or self.standard.may_refuse)
            and case.kind in TEXTBOOK_KINDS
            and not case.data.broken(self.contract.closed_form_needs)
        )

    def _leaves_the_range(self, case: Case) -> bool:
        with np.errstate(over="raise", under="raise"):
            return isinstance(self.subject(case).error, FloatingPointError | OverflowError)

    def _in_another_form(self, case: Case, truth: ExactAnswer) -> Trial | None:
        """Only an answer of the right shape counts. Anything else says that the function does not take this form."""
        assert case.reshaped is not None
        plain = self._trial(case.plain, truth)
        if plain.fault:
            return plain
        outcome = self.subject(case)
        if not truth.is_easy or (answer := _answer(outcome, truth)) is None:
            return None
        error = float(truth.errors(answer).max()) if np.isfinite(flat(answer)).all() else np.inf
        is_off = error > max(OFF, plain.allowed, 10 * plain.error)
        if is_off and case.kind == DIAGONAL:
            # Code that is meant only for matrices may add the vector to each row of one.
            matrix = case.arrays[case.reshaped]
            rows = self.subject(case.plain.with_arrays({case.reshaped: np.tile(matrix.diagonal(), (len(matrix), 1))}))
            if (again := _answer(rows, truth)) and np.allclose(flat(again), flat(answer), equal_nan=True):
                return None
        return Trial(case, truth, outcome, answer, error, np.inf, Fault.FORM if is_off else None)

    def _trial(self, case: Case, truth: ExactAnswer) -> Trial:
        outcome = self.subject(case)
        if isinstance(outcome.error, SystemExit):
            return Trial(case, truth, outcome, fault=Fault.EXITS)
        answer = _answer(outcome, truth)
        if outcome.error is None and answer is None:
            return Trial(case, truth, outcome, fault=Fault.SHAPE, is_open=not self._must_answer(case, truth))
        if answer is None or not self._is_finite(truth, answer):
            is_open = not self._must_answer(case, truth)
            return Trial(case, truth, outcome, fault=self._breakdown(case, truth, outcome, is_open), is_open=is_open)
        with np.errstate(all="ignore"):
            error, allowed, fault = self._accuracy(case, truth, outcome, answer)
            if not (truth.is_unique or fault):
                error, allowed, fault = self._choice(case, truth, outcome, answer)
            if allowed >= HOPELESS and not fault and truth.model and truth.model.is_absurd(flat(answer)[truth.places]):
                fault = Fault.NOT_OPTIMAL
        return Trial(case, truth, outcome, answer, error, allowed, fault, is_open=allowed >= HOPELESS)

    def _is_finite(self, truth: ExactAnswer, answer: list[Array]) -> bool:
        is_finite = np.isfinite(flat(answer))
        return bool((is_finite | truth.undefined() if truth.open_gauges and not self.is_exacting else is_finite).all())

    def _must_answer(self, case: Case, truth: ExactAnswer) -> bool:
        if truth.is_unique:
            is_owed = (truth.is_attained and not truth.open_gauges) or self.standard.is_generated
            return is_owed and self._allowed(case, truth, closely=True)[0] < HOPELESS
        return self.is_exacting and truth.condition < 1e6

    def _breakdown(self, case: Case, truth: ExactAnswer, outcome: CallResult, is_open: bool) -> Fault | None:
        """An iteration may say that it did not converge, and any solver may refuse a problem with no one answer.

        NaN is a refusal only with a warning, as from 0/0 at a singular value of 0. Wide data have no such value.
        """
        is_too_large = isinstance(outcome.error, MemoryError) and case.kind in LARGE
        if self.standard.may_refuse and isinstance(outcome.error, ValueError) and self._is_doubtful(case, truth):
            return None
        if is_too_large or (outcome.gave_up and self._may_give_up(truth)):
            return None
        if is_open:
            return None if outcome.error or (outcome.warned and not self.layout.is_wide(case)) else Fault.NOT_FINITE
        if truth.condition > 1e6 and not self.standard.is_generated:
            return Fault.DIGITS
        return Fault.RAISES if outcome.error else Fault.NOT_FINITE

    def _is_doubtful(self, case: Case, truth: ExactAnswer) -> bool:
        """A large case is taken to be easy, though it may have many answers. Another may turn on its rounding."""
        if not truth.is_easy or case.data.broken(self.contract.closed_form_needs):
            return True
        return bool((self._allowed(case, truth, closely=True) >= HOPELESS).any())

    def _may_give_up(self, truth: ExactAnswer) -> bool:
        return not truth.is_easy

    def _accuracy(
        self, case: Case, truth: ExactAnswer, outcome: CallResult, answer: list[Array]
    ) -> tuple[float, float, Fault | None]:
        """Of all that is settled; where there are many minimisers, that may be nothing."""
        errors, allowed = truth.errors(answer), self._allowed(case, truth, closely=False)
        if self.is_exacting:
            errors[0] = max(errors[0], truth.column_error(answer))
        if (errors > allowed).any():
            allowed = self._allowed(case, truth, closely=True)
        failed = (errors > allowed) & (allowed < HOPELESS)
        if not failed.any() or self._solves_a_near_problem(truth, answer):
            is_silent = self.standard.is_generated and truth.is_unique and not (truth.is_attained or outcome.warned)
            return errors[0], np.inf if failed.any() else allowed[0], Fault.NO_WARNING if is_silent else None
        worst = np.argmax(np.where(failed, errors, -1))
        is_wrong = truth.is_easy and errors[worst] > GROSS and case.kind != BADLY_SCALED
        if is_wrong and truth.model and any(truth.model.alphas):  # With a 1-norm, far points can be nearly optimal.
            is_wrong = truth.model.violation(flat(answer)[truth.places]) > 0.01
        return errors[worst], allowed[worst], Fault.WRONG if is_wrong else Fault.DIGITS

    def _solves_a_near_problem(self, truth: ExactAnswer, answer: list[Array]) -> bool:
        """With a 1-norm and nearly dependent columns, a far point can be optimal for all but the same data."""
        model = truth.model
        if self.standard.is_generated or model is None or not any(model.alphas):
            return False
        is_hard = not model.smooth.is_unique or model.smooth.condition > EASY
        return is_hard and model.violation(flat(answer)[truth.places]) <= self.standard.precision

    def _choice(
        self, case: Case, truth: ExactAnswer, outcome: CallResult, answer: list[Array]
    ) -> tuple[float, float, Fault | None]:
        """Where there are many minimisers, any will do; but a generated solver owes the least, and a warning."""
        error, model = float(truth.errors(answer).max()), truth.model
        violation, limit = truth.violation(answer), FULL if self.standard.is_generated else STABLE
        if self.standard.precision > STABLE:
            limit = self.standard.precision * truth.sensitivity
            limit = min(limit, GROSS) if truth.condition <= EASY else limit
        if violation > limit and limit < HOPELESS:
            return error, np.inf, Fault.NOT_OPTIMAL if violation > 1e-4 else Fault.DIGITS
        if not self._must_answer(case, truth):
            return error, np.inf, None
        allowed = max(FULL, STABLE * truth.sensitivity)
        if error > allowed:
            return error, allowed, Fault.NOT_LEAST
        is_silent = not outcome.warned and not (model and any(model.alphas))  # Tied columns may still leave one answer.
        return error, allowed, Fault.NO_WARNING if is_silent else None

    def _allowed(self, case: Case, truth: ExactAnswer, closely: bool) -> Array:
        """For each gauge. `closely` also measures the conditioning, which costs several exact solves."""
        allowed = self._allowed_if_settled(case, truth, closely)
        if not (self.is_exacting and truth.is_unique):
            allowed[truth.open_gauges] = np.inf
        return allowed

    def _allowed_if_settled(self, case: Case, truth: ExactAnswer, closely: bool) -> Array:
        if self.is_exacting:
            # Past this, rounding the data alone could change the rank.
            is_singular = self._magnification(case, truth, entrywise=True) > 1e13 if closely else False
            return np.where(is_singular, np.inf, np.full(len(truth.gauges), FULL))
        least = np.maximum(np.full(len(truth.gauges), truth.sensitivity), truth.cancellation)
        measured = self._magnification(case, truth, entrywise=False) if closely else least
        allowed = self.standard.precision * np.maximum(least, measured)
        # However few digits are asked for, a gross error on easy data is a fault.
        return np.minimum(allowed, GROSS) if truth.is_easy and (measured <= 1e4).all() else allowed

    def _magnification(self, case: Case, truth: ExactAnswer, entrywise: bool) -> Array:
        """How much the exact answer moves, for its size, when the data are nudged at random."""
        # A large problem is made well conditioned, and is slow to solve.
        if case.kind in LARGE and not isinstance(self.contract, FormulaContract):
            return np.full(len(truth.gauges), max(SENSITIVITY, 3 * truth.sensitivity))
        rng, largest = np.random.default_rng(0), np.zeros(len(truth.gauges))
        for _ in range(4):
            nudges = {s: m + exact(nudge(rounded(m), rng, entrywise)) for s, m in case.data.matrices.items()}
            contract = self.contract.with_rounding(rng, self.standard.is_textbook)
            if (moved := contract.truth_at(case.data.with_values(nudges), case.kind)) is None or not moved.entries:
                return largest + np.inf
            change = rounded(exact(moved.entries) - exact(truth.entries))[:, 0]
            largest = np.maximum(largest, truth.sizes_of(change) / NUDGE)
        return largest


def _answer(outcome: CallResult, truth: ExactAnswer) -> list[Array] | None:
    answer = arrays_in(outcome.returned, len(truth.shapes))
    return answer if answer is not None and has_shapes(answer, truth.shapes) else None


def nudge(matrix: Array, rng: Generator, entrywise: bool, size: float = NUDGE) -> Array:
    noise = rng.uniform(-1, 1, matrix.shape)
    noise = (noise + noise.T) / 2 if np.array_equal(matrix, matrix.T) else noise
    return size * noise * (np.abs(matrix) if entrywise else np.abs(matrix).max())
