"""The route of an audit: draw cases, solve each exactly, call the function, check properties, explain the faults."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, wraps
from math import prod
from types import ModuleType
from typing import Any

import numpy as np

from derive.audit.calling import Subject
from derive.audit.case import Case
from derive.audit.contracts import Contract, FormulaContract
from derive.audit.convex.contract import ConvexContract
from derive.audit.convex.judging import ConvexJudge
from derive.audit.drawing import Drawer
from derive.audit.exact_answer import ExactAnswer, NoOptimum
from derive.audit.findings import Diagnosis
from derive.audit.judging import FULL, HOPELESS, STABLE, Fault, Judge, Standard, Trial
from derive.audit.kinds import BROAD, LARGE, WIDE
from derive.audit.paths import PATHS
from derive.audit.properties import Properties
from derive.audit.quadratic import NotQuadratic
from derive.audit.references import optimum_contract
from derive.audit.report import Check, Digits, Finding, Report, digits_of
from derive.audit.roles import Roles
from derive.audit.thoroughness import QUICK, THOROUGH, Thoroughness
from derive.derivation.exports import Export
from derive.optimise.local_model import local_model
from derive.script import Derivation
from derive.terms import ONE, InputError, LimitError
from numeric.catalogue import promise_of
from numeric.promises import Returns

EXACT_SOLVE, UNCHANGED = "exact solve", "input unchanged"
ANY_OPTIMUM, LARGE_SIZES, OTHER_FORMS = "an optimum or a refusal", "large sizes", "other forms"
REFUSAL = "refusal with no optimum"
GENERATED = Standard(is_generated=True)
# The textbook formula squares the condition number, so half of the digits are all that it can promise.
TEXTBOOK = Standard(1e-7, is_textbook=True)
PORTABLE = Standard(may_refuse=True)
# Sums and products of the data are rounded before anything is solved, and may cancel.
PORTABLE_FORMULA = Standard(1e-11, is_textbook=True, may_refuse=True)
STANDARDS = {"production": GENERATED, "textbook": TEXTBOOK, "portable": PORTABLE}
MOST_ENTRIES = 5_000
FEWEST_CASES = 5
Functions = ModuleType | Mapping[str, Any]


def audit_function(
    function: Callable[..., Any],
    derivation: Derivation,
    *,
    role: str = "solve",
    digits: float | None = None,
    name: str = "",
    against: str = "",
) -> Report:
    """Test a function against the derivation's `role`, as a backward-stable solver would pass.

    `digits` lowers the standard to that many digits on a well-conditioned problem, for one that stops early.
    """
    if digits is not None and not 1 < digits <= 13:
        raise InputError(f"digits must be more than 1 and at most 13, not {digits}")
    name = name or getattr(function, "__name__", "").strip("<>").replace("lambda", "") or role
    standard = Standard(STABLE if digits is None else 10.0**-digits)
    return Bench(derivation, role, THOROUGH).report(function, name, standard, against)


def check_generated(
    function: Callable[..., Any], derivation: Derivation, role: str = "solve", form: str = "production"
) -> Report:
    """Test generated code for what its form promises."""
    return Bench(derivation, role, QUICK).report(function, role, STANDARDS[form])


def check_module(derivation: Derivation, module: Functions) -> list[Report]:
    """A report for each function that the derivation offers. One that cannot be tested does not pass."""
    return check_forms(derivation, production=module)["production"]


def check_forms(derivation: Derivation, **forms: Functions) -> dict[str, list[Report]]:
    """The reports on each form, from the same cases. Not every function has every form."""
    reports: dict[str, list[Report]] = {form: [] for form in forms}
    benches = cache(lambda role: Bench(derivation, role, QUICK))
    for form, module in forms.items():
        functions = module if isinstance(module, Mapping) else vars(module)
        for role in (role for role in roles(derivation, form) if form == "production" or role in functions):
            try:
                report = benches(role).report(functions[role], role, STANDARDS[form])
            except InputError as error:
                report = Report(role, derivation.title, {}, [], [], [Finding(Fault.UNTESTED, str(error))], [])
            reports[form].append(report)
    return reports


def roles(derivation: Derivation, form: str = "production") -> list[str]:
    """The functions to test. A formula that a routine calls is tested through that routine, if the form has it."""
    if form == "portable":
        return [*derivation.functions, *_local_functions(derivation)]
    passed = [value for routine in derivation.routines for value in routine.keywords.values()]
    callbacks = {value.name for value in passed if isinstance(value, Export)}
    return [name for name in derivation.functions if name not in callbacks]


def _local_functions(derivation: Derivation) -> dict[str, Export]:
    models = filter(None, map(local_model, derivation.problems))
    return {export.name: export for model in models for export in model.functions}


def _listing(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function with its results in one list, as the formula has them. A matrix goes column by column."""

    @wraps(function)
    def listed(*arguments: Any, **keywords: Any) -> Any:
        returned = function(*arguments, **keywords)
        parts = returned if isinstance(returned, tuple) else [returned]
        return np.concatenate([np.ravel(part, order="F") for part in parts])

    return listed


def contract_for(derivation: Derivation, role: str) -> Contract:
    for problem in derivation.problems:
        if problem.function == role:
            return optimum_contract(derivation, problem, role, problem.parameters)
    for export in derivation.exports:
        if export.name == role:
            return FormulaContract(derivation, export)
    for routine in (routine for routine in derivation.routines if routine.name == role):
        if (returns := promise_of(routine.routine).returns) is not Returns.OPTIMUM and derivation.problem:
            return PATHS[returns](derivation, derivation.problem, routine)
        symbols = {symbol for _, symbol in routine.parameters}
        if fits := [p for p in derivation.problems if {symbol for _, symbol in p.parameters} == symbols]:
            return optimum_contract(derivation, fits[0], role, routine.parameters)
        raise InputError(f"no problem has the same data as {role}; state one with minimize(..., function=None)")
    if local := _local_functions(derivation).get(role):
        return FormulaContract(derivation, local)
    if role == "solve" and derivation.problem:
        return optimum_contract(derivation, derivation.problem, role, derivation.parameters)
    has = f"it has {', '.join(roles(derivation))}" if roles(derivation) else "it has no solver"
    raise InputError(f"{derivation.title} has no function called {role} to compare with; {has}")


class Bench:
    """The cases for one function of a derivation, with their exact answers."""

    def __init__(self, derivation: Derivation, role: str, effort: Thoroughness) -> None:
        self.derivation, self.role, self.effort = derivation, role, effort

    @cached_property
    def drawer(self) -> Drawer:
        contract = contract_for(self.derivation, self.role)
        fixed = {
            term: prod(max(size.constant, 1) for size in term.shape) for term in (*contract.symbols, *contract.results)
        }
        if any(entries > (60 if term in contract.results else MOST_ENTRIES) for term, entries in fixed.items()):
            raise LimitError("its fixed sizes are too large to solve exactly; write them as letters, such as n and p")
        return Drawer(Roles(contract), self.effort)

    @cached_property
    def solved(self) -> list[tuple[Case, ExactAnswer | None]]:
        layout, solved = self.drawer.layout, self.drawer.solved()
        # Probes take the optimum to be unique. On wide data the small cases show whether it is.
        if all(truth and truth.is_unique for case, truth in solved if case.kind == WIDE and layout.is_wide(case)):
            return solved
        return [(case, truth) for case, truth in solved if not (case.kind == BROAD and layout.is_wide(case))]

    def report(self, function: Callable[..., Any], name: str, standard: Standard, against: str = "") -> Report:
        against = against or self.derivation.title
        try:
            contract = self.drawer.contract
            if self.role not in self.derivation.functions and isinstance(contract, FormulaContract):
                shape = contract.results[0].shape
                function = _listing(function) if shape.cols == ONE != shape.rows else function
            if standard is PORTABLE and not contract.is_exacting:
                standard = PORTABLE_FORMULA
            kind = ConvexJudge if isinstance(contract, ConvexContract) else Judge
            judge = kind(Subject(function, contract.parameters, name), self.drawer.layout, standard)
            trials = [trial for case, truth in self.solved if (trial := judge(case, truth))]
            if sum(not isinstance(trial.truth, NoOptimum) for trial in trials) < FEWEST_CASES:
                raise InputError("no data could be made that meet the hypotheses and have an optimum")
            diagnosis = Diagnosis(judge, trials, against)
            findings = diagnosis.findings()
        except NotQuadratic:
            form = "convex with linear constraints, or a Gaussian likelihood"
            raise InputError(f"there is no exact solve for this objective: it must be {form}") from None
        checks = _direct_checks(trials, standard)
        small = (t for t in trials if t.case.kind not in LARGE and not t.truth.open_gauges)
        judged = [t for t in small if t.allowed < HOPELESS and t.fault is not Fault.OVERFLOW]
        for check, holds in Properties(contract).checks().items():
            verdicts = [(trial, holds(judge.subject, trial, trial.answer)) for trial in judged if trial.answer]
            doubted = (judge.measured(trial) for trial, verdict in verdicts if verdict is False)
            broken = [trial for trial in doubted if trial.answer and holds(judge.subject, trial, trial.answer) is False]
            if ran := sum(verdict is not None for _, verdict in verdicts):
                checks.append(Check(check, ran, not broken))
            if broken and not findings:
                example = diagnosis.example(min(broken, key=lambda trial: trial.case.entries))
                findings.append(Finding(Fault.PROPERTY, f'"{check}" fails on {len(broken)} of {ran} inputs.', example))
        checks.append(Check(UNCHANGED, len(trials), not any(trial.outcome.changed for trial in trials)))
        kinds = dict(Counter(trial.case.kind for trial in trials))
        return Report(name, against, kinds, checks, _digits(trials), findings, _notes(trials, standard))


def _direct_checks(trials: Sequence[Trial], standard: Standard) -> list[Check]:
    def name(trial: Trial) -> str:
        if isinstance(trial.truth, NoOptimum):
            return REFUSAL
        if trial.case.kind in LARGE:
            return LARGE_SIZES
        if trial.case.reshaped:
            return OTHER_FORMS
        return ANY_OPTIMUM if trial.is_open and not standard.is_generated else EXACT_SOLVE

    checks = (EXACT_SOLVE, ANY_OPTIMUM, REFUSAL, LARGE_SIZES, OTHER_FORMS)
    groups = {check: [trial for trial in trials if name(trial) == check] for check in checks}
    return [Check(check, len(group), not any(t.fault for t in group)) for check, group in groups.items() if group]


def _digits(trials: Sequence[Trial]) -> list[Digits]:
    return [
        Digits(t.case.kind, t.truth.condition, digits_of(t.error), digits_of(t.allowed) if t.allowed < HOPELESS else 0)
        for t in trials
        if t.truth.is_unique
        and t.truth.entries
        and t.answer is not None
        and t.fault is not Fault.OVERFLOW
        and not t.case.reshaped
    ]


def _notes(trials: Sequence[Trial], standard: Standard) -> list[str]:
    fine = [t for t in trials if not (t.fault or t.case.reshaped or isinstance(t.truth, NoOptimum))]
    many = [trial for trial in fine if not trial.truth.is_unique and trial.truth.choices]
    least = max(1e3 * FULL, standard.precision)
    counts = {
        "it prints on {} of the inputs": sum(trial.outcome.printed for trial in trials),
        "on {} of the inputs it returns the least in norm of many minimisers": sum(t.error <= least for t in many),
        "on {} of the inputs it returns another of many minimisers": sum(
            t.answer is not None and t.error > least for t in many
        ),
        "on {} of the inputs it returns one of many minimisers": sum(
            t.answer is not None and not (t.truth.is_unique or t.truth.choices) for t in fine
        ),
        "on {} of the inputs, ill-conditioned, out of range or with no one answer, it gives no answer": sum(
            t.answer is None for t in fine
        ),
        "on {} of the inputs the conditioning leaves no digit to ask for": sum(
            t.truth.is_unique and t.answer is not None and t.allowed >= HOPELESS for t in fine
        ),
    }
    return [note.format(count) for note, count in counts.items() if count]
