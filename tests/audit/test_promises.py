"""The audit knows a routine by what it declares, and not by its name."""

from dataclasses import replace

import pytest

from derive.audit.contracts import OptimumContract
from derive.audit.engine import contract_for
from derive.audit.paths import PATHS, KnottedPath, LeaveOneOutPath
from derive.library import load
from numeric import promises
from numeric.promises import Promise, Returns, declares


def test_every_kind_of_result_has_a_contract():
    assert {Returns.OPTIMUM, *PATHS} == set(Returns)


@pytest.mark.parametrize(
    ("entry", "role", "returns", "contract"),
    [
        ("lars", "path", Returns.KNOTS, KnottedPath),
        ("lars", "solve", Returns.OPTIMUM, OptimumContract),
        ("ridge", "path", Returns.LEAVE_ONE_OUT, LeaveOneOutPath),
    ],
)
def test_a_new_routine_is_held_to_what_it_declares(monkeypatch, entry, role, returns, contract):
    derivation = load(entry)
    assert type(contract_for(derivation, role)) is contract
    monkeypatch.setattr(promises, "DECLARED", {})

    @declares(Promise(returns))
    def homotopy(): ...

    monkeypatch.setattr(derivation, "routines", [replace(each, routine="homotopy") for each in derivation.routines])
    assert type(contract_for(derivation, role)) is contract
