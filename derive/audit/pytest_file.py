"""The text of a pytest file for a generated module."""

import json
import os
from collections.abc import Container
from pathlib import Path

import numpy as np

from derive.audit.calling import Subject
from derive.audit.drawing import Drawer
from derive.audit.engine import EXACT_SOLVE, UNCHANGED, contract_for, roles
from derive.audit.kinds import TALL
from derive.audit.properties import NEARBY, ORDER, SCALING, SVD, Properties
from derive.audit.roles import Roles
from derive.audit.thoroughness import THOROUGH
from derive.script import Derivation
from derive.terms import InputError

_HEAD = '''\
"""Property tests of a generated solver, written by `derive code --tests`. Run them with pytest.

Seeded inputs of many kinds and sizes are solved exactly or in high precision, from the derivation's objective.
"""

import runpy
from pathlib import Path

import derive
import numpy as np
import pytest

HERE = Path(__file__).resolve().parent
solver = runpy.run_path(str(HERE / {solver}))
DERIVATION = {against}
'''
_FIXTURE = """

@pytest.fixture(scope="module")
def {role}_report():
    return derive.audit_solver(solver["{role}"], DERIVATION, role="{role}", {standard})
"""
_TEST = '''

def test_{role}_{name}({role}_report):
    """{says}"""
    {role}_report.require("{check}")
'''
_WHOLE = '''

def test_{role}_passes_the_whole_audit({role}_report):
    """That includes sizes in the hundreds."""
    {role}_report.require()
'''
_CHECKS = {
    EXACT_SOLVE: ("matches_exact_arithmetic", "To the digits that the conditioning of each input allows."),
    SVD: ("matches_an_svd_solve", "A second reference, in floating point."),
    NEARBY: ("has_no_better_point_nearby", "By the objective itself, evaluated exactly."),
    SCALING: ("follows_a_change_of_units", "For each rescaling of the data that the formulas allow."),
    ORDER: ("ignores_the_order_of_rows", "Shuffling samples changes nothing; shuffling features only reorders."),
    UNCHANGED: ("leaves_its_input_alone", "In either memory order."),
}
_EXAMPLE = '''

def test_{role}_on_a_small_example():
    """The expected values are those of the reference solve, rounded."""
    {role} = solver["{role}"]
{setup}
    {results} = {call}
{asserts}
'''


def pytest_source(
    derivation: Derivation,
    against: str | Path,
    solver_path: Path,
    tests_path: Path,
    defined: Container[str],
    form: str,
) -> str:
    """`against` is the library name or the script, and `defined` has the names of the solver's functions.

    Files are found from the test file's own place.
    """
    if not (tested := [role for role in roles(derivation, form) if role in defined]):
        raise InputError(f"{derivation.title} has no solver to test")

    def relative(path: Path) -> str:
        return _quoted(Path(os.path.relpath(Path(path).resolve(), Path(tests_path).resolve().parent)).as_posix())

    source = f"HERE / {relative(against)}" if isinstance(against, Path) else _quoted(against)
    text = _HEAD.format(solver=relative(solver_path), against=source)
    standard = "generated=True" if form == "production" else f"{form}=True"
    for role in tested:
        example = _example(derivation, role) if role in derivation.functions else ""
        text += example + _FIXTURE.format(role=role, standard=standard)
        properties = Properties(contract_for(derivation, role)).checks() if example else ()  # They need one answer.
        for check in (EXACT_SOLVE, *properties, UNCHANGED):
            name, says = _CHECKS[check]
            text += _TEST.format(role=role, name=name, says=says, check=check)
        text += _WHOLE.format(role=role)
    return text


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _example(derivation: Derivation, role: str) -> str:
    contract = contract_for(derivation, role)
    cases = sorted(
        Drawer(Roles(contract), THOROUGH).cases(TALL), key=lambda case: (1 in case.sizes.values(), case.entries)
    )
    for case in cases:
        if (truth := contract.truth_at(case.data)) and truth.is_easy and truth.values.any() and truth.parts():
            names = [f"found_{k + 1}" for k in range(len(truth.shapes))] if len(truth.shapes) > 1 else ["found"]
            *setup, call = Subject(lambda *_: None, contract.parameters, role).pasteable(case)
            close = f"rtol=1e-9, atol={1e-12 * np.abs(truth.values).max():.0e}, strict=True"
            asserts = [
                f"    expected = {part.tolist()}\n    np.testing.assert_allclose({name}, expected, {close})"
                for name, part in zip(names, truth.parts(), strict=True)
            ]
            indented = "\n".join(f"    {line}" for line in setup)
            return _EXAMPLE.format(
                role=role, setup=indented, results=", ".join(names), call=call, asserts="\n".join(asserts)
            )
    return ""
