"""Digits kept against condition number, for each form of the code."""

from collections.abc import Iterator
from types import ModuleType

import numpy as np

from derive.audit.case import Array, Case
from derive.audit.contracts import Contract
from derive.audit.engine import contract_for, roles
from derive.audit.exact_answer import ExactAnswer
from derive.audit.report import digits_of
from derive.lessons.model import Plot, Series, power_of_ten
from derive.lessons.plots.specimen import Specimen, arguments
from derive.lessons.programs import Programs, run
from derive.script import Derivation
from derive.terms import Term

_SAMPLES, _COLUMNS, _WORST = 12, 4, 12
_LIMITS = (-0.5, 16.9)


def digits_kept(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For the first function that has a textbook form, and a matrix that can be made hard."""
    name = next((role for role in roles(derivation) if hasattr(programs.textbook, role)), None)
    if name is None or programs.textbook is None:
        return
    if (specimen := Specimen(contract_for(derivation, name))).design is None:
        return
    reach = 0.5 if specimen.design.shape.is_square else 1.0  # A square design is made as a Gram matrix.
    powers = _weakening(specimen, 3 * reach)
    cases = [_hard(specimen, exponent * reach, powers) for exponent in np.arange(0, _WORST + 0.1, 0.75)]
    truths = [(case, truth) for case in cases if (truth := specimen.contract.truth_at(case.data)) and truth.is_unique]
    truths.sort(key=lambda pair: pair[1].condition)
    conditions = [truth.condition for _, truth in truths]
    if len(truths) < len(cases) / 2 or conditions[-1] < 1e4:
        return
    modules = {"production": programs.production, "textbook": programs.textbook, "portable": programs.portable}
    forms = {form: module for form, module in modules.items() if module and hasattr(module, name)}
    kept = {form: [_digits(specimen.contract, module, *pair) for pair in truths] for form, module in forms.items()}
    if max(better - worse for better, worse in zip(kept["production"], kept["textbook"], strict=True)) < 1:
        return  # Conditioning is not what sets these apart.
    middle = int(np.abs(np.log10(conditions) - 6).argmin())
    portable = f", the portable form {kept['portable'][middle]:g}" if "portable" in kept else ""
    mantissa, exponent = f"{conditions[middle]:.0e}".split("e")
    marked = f"{mantissa} × " * (mantissa != "1") + power_of_ten(int(exponent))
    says = (
        f"At the dashed line, a condition number of {marked}, "
        f"the textbook form keeps {kept['textbook'][middle]:g} digits{portable} "
        f"and the production form {kept['production'][middle]:g}."
    )
    curves = (Series(f"{form} form", conditions, digits, "joined dots") for form, digits in kept.items())
    yield Plot(
        "digits",
        ("Correct digits against the exact solution, as the problem grows harder. ", says),
        f"Digits kept by each form against the condition number. {says}",
        (*curves, Series("", [conditions[middle]] * 2, _LIMITS, "guide")),
        "condition number",
        "digits kept",
        "log",
        _LIMITS,
    )


def _hard(specimen: Specimen, exponent: float, powers: dict[Term, int]) -> Case:
    """The design has the condition number 10^exponent, and other data shrink with powers of it."""
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(rows, _COLUMNS)))[0] for rows in (_SAMPLES, _COLUMNS))
    case = specimen.case(left * np.logspace(0, -exponent, _COLUMNS) @ right.T, noise=1e-3)
    return case.with_arrays({s: case.arrays[s] * 10.0 ** (-power * exponent) for s, power in powers.items()})


def _weakening(specimen: Specimen, exponent: float) -> dict[Term, int]:
    """A fixed penalty would cure the design. Find the powers with which the other data leave the problem hard."""

    def hardness(powers: dict[Term, int]) -> float:
        truth = specimen.contract.truth_at(_hard(specimen, exponent, powers).data)
        return truth.condition if truth else 0.0

    powers: dict[Term, int] = {}
    for symbol in (
        s for s in specimen.contract.symbols if (s != specimen.design and s.shape.cols.names) or s.is_scalar
    ):
        so_far = hardness(powers)
        tried = {power: hardness(powers | {symbol: power}) for power in (1, 2, -2)}
        target = 10.0 ** (exponent * (2 if specimen.design and specimen.design.shape.is_square else 1))
        best = min(tried, key=lambda power: abs(np.log10(max(tried[power], 1) / target)) + abs(power) / 10)
        powers |= {symbol: best} if so_far < target / 30 and tried[best] > 3 * so_far else {}
    return powers


def _digits(contract: Contract, module: ModuleType, case: Case, truth: ExactAnswer) -> float:
    """Code that gives up keeps none."""
    try:
        result = run(module, contract.name, contract.parameters, arguments(contract.parameters, case))
    except ValueError:
        return 0.0
    parts: list[Array] = list(result) if len(contract.results) > 1 else [result]
    return digits_of(float(truth.errors(parts)[0])) if np.isfinite(parts[0]).all() else 0.0
