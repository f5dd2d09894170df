"""The route of an audit: draw cases, solve each exactly, call the function, check properties, explain the faults."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

from derive.audit.calling import Subject
from derive.audit.contracts import Contract, Formula, Optimum
from derive.audit.drawing import Drawer
from derive.audit.findings import Diagnosis
from derive.audit.judging import FULL, HOPELESS, STABLE, Fault, Judge, Standard, Trial
from derive.audit.kinds import KINDS, TALL
from derive.audit.paths import PATHS
from derive.audit.properties import Properties
from derive.audit.quadratic import NotQuadratic
from derive.audit.report import Check, Digits, Finding, Report, digits_of
from derive.proof.derivation import Derivation
from derive.proof.functions import Export
from derive.terms import InputError, LimitError

EXACT_SOLVE, UNCHANGED = "exact solve", "input unchanged"
# Cases of each kind. There are twice as many tall ones, on which a wrong formula is plainest.
THOROUGH, QUICK = 12, 5
MOST_ENTRIES = 5_000
FEWEST_CASES = 5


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
    return _audit(function, name, derivation, role, standard, THOROUGH, against or derivation.title)


def check_generated(function: Callable[..., Any], derivation: Derivation, role: str = "solve") -> Report:
    """Test generated code, which must keep nearly all digits, and return the least norm with a warning."""
    return _audit(function, role, derivation, role, Standard(is_generated=True), QUICK, derivation.title)


def check_module(derivation: Derivation, module: ModuleType | Mapping[str, Any]) -> list[Report]:
    """A report for each function that the derivation offers. One that cannot be tested does not pass."""
    functions = module if isinstance(module, Mapping) else vars(module)
    reports = []
    for role in roles(derivation):
        try:
            reports.append(check_generated(functions[role], derivation, role))
        except InputError as error:
            reports.append(Report(role, derivation.title, {}, [], [], [Finding(Fault.UNTESTED, str(error))], []))
    return reports


def roles(derivation: Derivation) -> list[str]:
    """The functions to test. A formula that a routine calls is tested through that routine."""
    passed = [value for routine in derivation.routines for value in routine.keywords.values()]
    callbacks = {value.name for value in passed if isinstance(value, Export)}
    return [name for name in derivation.functions if name not in callbacks]


def contract_for(derivation: Derivation, role: str) -> Contract:
    for problem in derivation.problems:
        if problem.function == role:
            return Optimum(derivation, problem, role, problem.parameters)
    for export in derivation.exports:
        if export.name == role:
            return Formula(derivation, export)
    for routine in derivation.routines:
        symbols = {symbol for _, symbol in routine.parameters}
        fits = [p for p in derivation.problems if {symbol for _, symbol in p.parameters} == symbols]
        if routine.name == role and routine.routine in PATHS and derivation.problem:
            return PATHS[routine.routine](derivation, derivation.problem, routine)
        if routine.name == role and fits:
            return Optimum(derivation, fits[0], role, routine.parameters)
        if routine.name == role:
            raise InputError(f"no problem has the same data as {role}; state one with minimize(..., function=None)")
    if role == "solve" and derivation.problem:
        return Optimum(derivation, derivation.problem, role, derivation.parameters)
    has = f"it has {', '.join(roles(derivation))}" if roles(derivation) else "it has no solver"
    raise InputError(f"{derivation.title} has no function called {role} to compare with; {has}")


def _audit(
    function: Callable[..., Any],
    name: str,
    derivation: Derivation,
    role: str,
    standard: Standard,
    count: int,
    against: str,
) -> Report:
    try:
        contract = contract_for(derivation, role)
        judge, drawer = Judge(Subject(function, contract.parameters, name), contract, standard), Drawer(contract)
        trials = _trials(judge, drawer, count)
        diagnosis = Diagnosis(judge, drawer, trials, against)
        findings = diagnosis.findings()
    except NotQuadratic:
        form = "a quadratic with linear equality constraints, a quadratic plus a 1-norm, or a Gaussian likelihood"
        raise InputError(f"there is no exact solve for this objective: it must be {form}") from None
    checks = [
        Check(EXACT_SOLVE, len(trials), not any(trial.fault for trial in trials)),
        Check(UNCHANGED, len(trials), not any(trial.outcome.changed for trial in trials)),
    ]
    judged = [t for t in trials if t.allowed < HOPELESS and t.fault is not Fault.OVERFLOW]
    for check, holds in Properties(contract).checks().items():
        verdicts = [(trial, holds(judge.subject, trial, trial.answer)) for trial in judged if trial.answer]
        broken = [trial for trial, verdict in verdicts if verdict is False]
        if ran := sum(verdict is not None for _, verdict in verdicts):
            checks.insert(-1, Check(check, ran, not broken))
        if broken and not findings:
            example = diagnosis.example(min(broken, key=lambda trial: trial.case.entries))
            findings.append(Finding(Fault.PROPERTY, f'"{check}" fails on {len(broken)} of {ran} inputs.', example))
    kinds = dict(Counter(trial.case.kind for trial in trials))
    return Report(name, against, kinds, checks, _digits(trials), findings, _notes(trials, standard))


def _trials(judge: Judge, drawer: Drawer, count: int) -> list[Trial]:
    shapes = [term.shape for term in (*judge.contract.symbols, *judge.contract.results)]
    if any(max(rows.constant, 1) * max(cols.constant, 1) > MOST_ENTRIES for rows, cols in shapes) or any(
        max(r.shape.rows.constant, 1) * max(r.shape.cols.constant, 1) > 60 for r in judge.contract.results
    ):
        raise LimitError("its fixed sizes are too large to solve exactly; write them as letters, such as n and p")
    cases = [case for kind in KINDS for case in drawer.examples(kind, 2 * count if kind == TALL else count)]
    trials = [trial for case in cases if (trial := judge(case))]
    if len(trials) < FEWEST_CASES:
        raise InputError("no data could be made that meet the hypotheses and have an optimum")
    return trials


def _digits(trials: Sequence[Trial]) -> list[Digits]:
    return [
        Digits(t.case.kind, t.truth.condition, digits_of(t.error), digits_of(t.allowed) if t.allowed < HOPELESS else 0)
        for t in trials
        if t.truth.is_unique and t.answer is not None and t.fault is not Fault.OVERFLOW
    ]


def _notes(trials: Sequence[Trial], standard: Standard) -> list[str]:
    fine = [trial for trial in trials if not trial.fault]
    many = [trial for trial in fine if not trial.truth.is_unique]
    least = max(1e3 * FULL, standard.precision)
    counts = {
        "it prints on {} of the inputs": sum(trial.outcome.printed for trial in trials),
        "on {} of the inputs it returns the least in norm of many minimisers": sum(t.error <= least for t in many),
        "on {} of the inputs it returns another of many minimisers": sum(
            t.answer is not None and t.error > least for t in many if standard.precision <= STABLE
        ),
        "on {} of the inputs, ill-conditioned or with no one answer, it gives none": sum(
            t.answer is None for t in fine
        ),
        "on {} of the inputs the conditioning leaves no digit to ask for": sum(
            t.truth.is_unique and t.answer is not None and t.allowed >= HOPELESS for t in fine
        ),
    }
    return [note.format(count) for note, count in counts.items() if count]
