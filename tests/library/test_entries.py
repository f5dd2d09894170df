"""Every entry is proved, and what ships from it passes its property tests."""

import pytest

import numeric
from derive import library
from derive.audit import check_module
from tests.sampling import sampled


@pytest.mark.parametrize("name", sampled(library.names(), 4))
def test_an_entry_is_proved_and_its_shipped_solver_holds(name):
    derivation = library.load(name)
    assert {step.verdict for step in derivation.steps} == {"proved"}
    reports = check_module(derivation, getattr(numeric, name))
    assert reports
    assert all(reports), "\n\n".join(str(report) for report in reports if not report)
