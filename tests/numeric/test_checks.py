from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from numeric.routines.checks import dense_matrix, matrix, nonnegative, positive, same_size, scalar, vector
from numeric.routines.guards import definite, semidefinite, symmetric

VALUES = [[1, 0], [0, 1], [1, 1]]


@pytest.mark.filterwarnings("ignore:the matrix subclass")
@pytest.mark.parametrize(
    "make",
    [
        list,
        np.matrix,
        np.ma.array,
        pd.DataFrame,
        sparse.coo_matrix,
        lambda v: pd.DataFrame(v).astype({0: "Int64", 1: bool}),
        lambda v: [[Fraction(a), Decimal(b)] for a, b in v],
        *(lambda v, dtype=dtype: np.array(v, dtype) for dtype in (bool, np.uint8, np.int64, np.float32, ">f8")),
    ],
)
def test_a_matrix_as_people_hold_it(make):
    array = dense_matrix("X", make(VALUES))
    assert (type(array), array.dtype, array.tolist()) == (np.ndarray, np.float64, VALUES)


@pytest.mark.parametrize(
    ("value", "error", "cause"),
    [
        ([[1, np.nan]], ValueError, "finite"),
        ([[1, -np.inf]], ValueError, "finite"),
        (sparse.csr_array([[1, np.nan]]), ValueError, "finite"),
        ([[1, 2j]], TypeError, "complex"),
        (sparse.csr_array([[1, 2j]]), TypeError, "complex"),
        ([["1", "2"]], TypeError, "text"),
        ([[1, None]], TypeError, "None"),
        (None, TypeError, "None"),
        (pd.DataFrame({"a": [1], "b": ["2"]}), TypeError, "real numbers"),
        (pd.DataFrame({"a": pd.array([1, None]), "b": [1.0, 2]}), (TypeError, ValueError), "NA|NaN"),
        (np.array([["2020-01-01"]], "datetime64[D]"), TypeError, "datetime"),
        (np.ma.array([[1, 2]], mask=[[0, 1]]), ValueError, "masked"),
        ([[1, 2], [3]], ValueError, "rectangular"),
        (np.zeros((0, 2)), ValueError, "empty"),
        ([1, 2], ValueError, "reshape"),
        ([[10**400]], ValueError, "float64"),
    ],
)
def test_a_bad_matrix_is_refused_by_name(value, error, cause):
    with pytest.raises(error, match=f"^Gamma .*({cause})"):
        matrix("Gamma", value)


def test_integers_are_rounded_only_where_float64_must():
    assert vector("y", [2**53 + 2, 2**70]).tolist() == [2**53 + 2, 2**70]


def test_float64_is_not_copied():
    X = np.asfortranarray(np.ones((3, 2)))
    assert matrix("X", X) is X


def test_an_untidy_sparse_matrix_is_left_as_it_was():
    X = sparse.csr_array((np.array([1.0, 2, 3]), np.array([1, 0, 1]), np.array([0, 3])), (1, 2))
    assert matrix("X", X).toarray().tolist() == [[2, 4]]
    assert (X.data.tolist(), X.indices.tolist()) == ([1, 2, 3], [1, 0, 1])


def test_vectors():
    assert vector("y", [[1], [2]]).shape == vector("y", pd.Series([1, 2])).shape == (2,)
    assert vector("y", VALUES, many=True).shape == (3, 2)
    with pytest.raises(ValueError, match="y must be a vector"):
        vector("y", VALUES)


@pytest.mark.parametrize(
    ("guard", "value"), [(scalar, [1, 2]), (scalar, np.nan), (positive, 0), (nonnegative, -1e-300)]
)
def test_a_bad_number_is_refused_by_name(guard, value):
    with pytest.raises(ValueError, match=r"^lambda_ must"):
        guard("lambda_", value)


def test_sizes():
    X = np.ones((3, 2))
    assert same_size(("X", X, 0), ("W", np.ones(3), 1)) == 3
    with pytest.raises(ValueError, match="y has 4 entries, but X has 2 columns"):
        same_size(("X", X, 1), ("y", np.ones(4), 0))


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
class TestGuards:
    def test_rounding_is_allowed_for(self, rng, storage):
        B = rng.standard_normal((30, 4)) * 10.0 ** rng.integers(-6, 6, (30, 1))
        guarded = semidefinite("K", storage(B @ np.diag(rng.random(4)) @ B.T))
        assert abs(guarded - guarded.T).max() == 0

    def test_a_computed_projector_with_zeros_on_its_diagonal(self, rng, storage):
        for _ in range(20):
            X = np.column_stack([rng.standard_normal((8, 3)), np.eye(8)[:, :2]])
            assert semidefinite("M", storage(np.eye(8) - X @ np.linalg.solve(X.T @ X, X.T))).shape == (8, 8)

    def test_units_do_not_matter(self, storage):
        assert definite("S", storage([[1e-30, 0.5], [0.5, 1e30]])).shape == (2, 2)

    @pytest.mark.parametrize(
        ("guard", "value", "cause"),
        [
            (symmetric, [[1.0, 2], [3, 4]], "symmetric"),
            (symmetric, [[1e12, 0, 0], [0, 1, 0.5], [0, -0.5, 1]], "symmetric"),
            (symmetric, [[1.0, 2]], "square"),
            (definite, [[1.0, 1], [1, 1]], "positive definite"),
            (semidefinite, [[1.0, 1], [1, 0.999999]], "positive semidefinite"),
            (semidefinite, [[0.0, 1], [1, 0]], "positive semidefinite"),
            (semidefinite, [[1e20, 0], [0, -1]], "positive semidefinite"),
            (semidefinite, [[1e20, 0, 0], [0, 1, 2], [0, 2, 1]], "positive semidefinite"),
        ],
    )
    def test_refusals(self, storage, guard, value, cause):
        with pytest.raises(ValueError, match=f"^S must be {cause}"):
            guard("S", storage(value))


def test_a_diagonal_passes_only_where_it_is_invited():
    assert_array_equal(semidefinite("W", [0, 2], diagonal=True), [0, 2])
    with pytest.raises(ValueError, match="positive definite"):
        definite("W", [0, 2], diagonal=True)
    with pytest.raises(ValueError, match="must be a matrix"):
        definite("W", [1, 2])
