"""Knots that are found in batches must be those that the careful path finds one by one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from numeric import lars
from numeric.routines import lars as routine
from numeric.routines.checks import NumericalWarning
from numeric.routines.paths import clear_knots as batches
from numeric.routines.paths.columns import MildUnits


def careful_path(X, y):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(routine, "clear_knots", lambda *_: ())
        return lars.path(X, y)


@pytest.mark.parametrize(
    ("shape", "storage"), [((90, 36), np.array), ((14, 30), np.array), ((20, 9), sparse.csr_array)]
)
def test_clear_knots_are_those_of_the_careful_path(rng, shape, storage):
    X = storage(rng.standard_normal(shape).cumsum(axis=1) * 10.0 ** rng.uniform(-1, 1, shape[1]))
    y = rng.standard_normal(shape[0])
    (knots, points), (expected_knots, expected) = lars.path(X, y), careful_path(X, y)
    assert len(list(batches.clear_knots(MildUnits(X, y), lars.direction))) == len(knots) - 1 > shape[1] / 3
    assert_allclose(knots, expected_knots, rtol=1e-15)
    assert_array_equal(points == 0, expected == 0)
    assert (np.abs(points - expected).max(axis=1) <= 1e-13 * np.abs(expected).max(axis=1)).all()


def test_the_careful_path_takes_over_at_a_tie(rng):
    X = rng.standard_normal((40, 6))
    X, y = np.column_stack([X, X[:, 3]]), X @ [32, 16, 8, 4, 2, 1] + rng.standard_normal(40)
    assert len(list(batches.clear_knots(MildUnits(X, y), lars.direction))) == 3
    with pytest.warns(NumericalWarning, match="tie"):
        found, expected = lars.path(X, y), careful_path(X, y)
    assert_allclose(np.column_stack(found), np.column_stack(expected), rtol=1e-13)


def test_a_wrong_proposal_is_not_believed(rng, monkeypatch):
    X, y, honest = rng.standard_normal((40, 6)), rng.standard_normal(40), batches.proposed_knots
    monkeypatch.setattr(batches, "proposed_knots", lambda active, z, lowest: honest(active, z[::-1], lowest))
    assert_allclose(np.column_stack(lars.path(X, y)), np.column_stack(careful_path(X, y)), rtol=1e-13)
