"""From failed trials to findings: one for each kind of fault, with its smallest example."""

from collections.abc import Callable, Sequence
from statistics import median

from derive.audit.calling import returned_text, shape_text
from derive.audit.case import Array
from derive.audit.exact_answer import NoOptimum
from derive.audit.judging import HOPELESS, OFF, Fault, Judge, Trial
from derive.audit.kinds import BADLY_SCALED, INTEGERS
from derive.audit.neighbours import Neighbours
from derive.audit.report import Finding, digits_of
from derive.audit.shrinking import shrink

_BREAKDOWNS = (Fault.RAISES, Fault.EXITS, Fault.SHAPE, Fault.NOT_FINITE)
_SYMPTOMS = (Fault.OVERFLOW, Fault.FORM, Fault.DIGITS, Fault.NOT_OPTIMAL, Fault.NOT_LEAST, Fault.NO_WARNING)


class Diagnosis:
    def __init__(self, judge: Judge, trials: Sequence[Trial], against: str) -> None:
        self.judge, self.trials, self.against = judge, trials, against
        plain = (t for t in trials if t.case.kind not in (BADLY_SCALED, INTEGERS) and not t.case.reshaped)
        self.easy = [trial for trial in plain if trial.truth.is_easy]

    def findings(self) -> list[Finding]:
        if not any(trial.fault or trial.answer for trial in self.trials):
            return [self._finding(Fault.RAISES, lambda trial: trial.answer is None)]  # Each refusal alone was fair.
        faults = {trial.fault for trial in self.trials}
        neighbour = self._neighbour(_is_off)
        # An iteration that stops early is off too, but seldom by much, and it solves no neighbouring problem.
        # And it is never exact on most easy inputs, but off on some.
        is_unlike_a_stop = not 1e-13 < self._usual_error() < 1e-2 and any(map(_is_off, self.easy))
        is_wrong = Fault.WRONG in faults or bool(neighbour) or is_unlike_a_stop
        found = [self._wrong_formula(neighbour)] if is_wrong else []
        # Digits are beside the point until the function gives the right answer on most easy data.
        is_working = not is_wrong and 4 * sum(trial.fault in _BREAKDOWNS for trial in self.easy) <= len(self.easy)
        for fault in Fault:
            if fault is Fault.CHANGES and any(trial.outcome.changed for trial in self.trials):
                found.append(self._finding(fault, lambda trial: bool(trial.outcome.changed)))
            elif fault in faults and fault is not Fault.WRONG and (is_working or fault not in _SYMPTOMS):
                found.append(self._finding(fault, _has(fault)))
        return found

    def _usual_error(self) -> float:
        return median([trial.error for trial in self.easy if trial.answer is not None] or [0])

    def _smallest(self, fails: Callable[[Trial], bool]) -> Trial:
        """Shrinking would drift to the edge of a fault, so an example that is far off is kept far off."""
        margins = [trial.error / trial.allowed for trial in self.trials if fails(trial) and trial.allowed < HOPELESS]
        margin = min(max(margins, default=0), 300)

        def fails_clearly(trial: Trial) -> bool:
            is_clear = not margin or (trial.allowed < HOPELESS and trial.error / trial.allowed >= margin)
            return fails(trial) and (is_clear or trial.fault is not Fault.DIGITS)

        start = min(filter(fails_clearly, self.trials), key=lambda t: (t.case.kind == BADLY_SCALED, t.case.entries))
        return shrink(start, fails_clearly, self.judge)

    def _neighbour(self, fails: Callable[[Trial], bool]) -> str:
        return Neighbours(self.judge.layout).named(list(filter(fails, self.easy)), self.against)

    def _wrong_formula(self, neighbour: str) -> Finding:
        is_gross = any(trial.fault is Fault.WRONG for trial in self.trials)
        trial = self._smallest(_has(Fault.WRONG) if is_gross else _is_off)
        kinds = [trial.case.kind for trial in self.easy if _is_off(trial)]
        says = f"it is off on {len(kinds)} of {len(self.easy)} well-conditioned inputs"
        says += f", all of them {kinds[0]}." if len(set(kinds)) == 1 else "."
        says += f" There it {neighbour}." if neighbour else ""
        return Finding(Fault.WRONG, says, self.example(trial), neighbour)

    def _finding(self, fault: Fault, fails: Callable[[Trial], bool]) -> Finding:
        trial, neighbour = self._smallest(fails), self._neighbour(fails) if fault is Fault.SHAPE else ""
        says = f"on {sum(map(fails, self.trials))} of {len(self.trials)} inputs, {self._says(fault, trial)}."
        return Finding(fault, f"{says} It {neighbour}." if neighbour else says, self.example(trial), neighbour)

    def _about_digits(self) -> str:
        owed = "a generated solver must" if self.judge.is_exacting else "the conditioning allows"
        digits = int(digits_of(self._usual_error()))
        cause = "so the formula is right" if digits >= 10 else "as after an early stop, or in single precision"
        return f"it keeps fewer digits than {owed}. On well-conditioned data it usually has {digits}, {cause}"

    def _says(self, fault: Fault, trial: Trial) -> str:
        outcome, shapes = trial.outcome, trial.truth.shapes
        return {
            Fault.RAISES: f"it raises {_error_text(outcome.error)}",
            Fault.EXITS: "it calls exit",
            Fault.SHAPE: f"it returns {returned_text(outcome.returned, len(shapes))} where {shape_text(shapes)} is due",
            Fault.NOT_FINITE: "it returns NaN or inf",
            Fault.CHANGES: f"it writes to {' and '.join(outcome.changed)}",
            Fault.OVERFLOW: "it fails on integers but not on the same numbers as floats; convert to float first",
            Fault.FORM: f"it takes {trial.case.kind} without complaint, and gives a wrong answer",
            Fault.DIGITS: self._about_digits(),
            Fault.NOT_OPTIMAL: "it returns a point that is nowhere near a minimiser"
            if trial.truth.is_unique
            else "the minimiser is not unique, and it returns a point that is none of them",
            Fault.NO_OPTIMUM: "it returns numbers where only a refusal is right",
            Fault.NOT_LEAST: "the minimiser is not unique, and it does not return the one of least norm",
            Fault.NO_WARNING: "the optimum is not unique or not attained, and it gives no warning",
        }[fault]

    def example(self, trial: Trial) -> str:
        lines = self.judge.subject.pasteable(trial.case)
        if trial.outcome.error is not None:
            lines.append(f"# raises {_error_text(trial.outcome.error)}")
        elif trial.answer is not None and trial.fault:
            lines.append(f"# gives {_values_text(trial.answer)}")
        if trial.fault and (parts := trial.truth.parts()):
            lines.append(f"# exact {_values_text(parts)}")
        if isinstance(trial.truth, NoOptimum):
            lines.append(f"# There is no optimum: {trial.truth.why}.")
        if trial.fault is Fault.DIGITS and trial.answer is not None:
            lines.append(f"# {digits_of(trial.error)} digits kept, of the {digits_of(trial.allowed)} needed")
        return "\n".join(lines)


def _has(fault: Fault) -> Callable[[Trial], bool]:
    return lambda trial: trial.fault is fault


def _is_off(trial: Trial) -> bool:
    return trial.fault in (Fault.WRONG, Fault.DIGITS) and trial.truth.is_easy and trial.error > OFF


def _error_text(error: BaseException | None) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:200].rstrip(":. ")


def _values_text(parts: Sequence[Array]) -> str:
    return ", ".join(str(part.tolist()) for part in parts)
