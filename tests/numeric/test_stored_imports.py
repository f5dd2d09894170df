"""A notebook or a solver that a release wrote imports routines by file and name, and must go on running."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

import numeric

# What the generator can print. A later release adds to this table, and never takes from it.
STORED = {
    "blocks": "Block factored_definite",
    "checks": "dense_matrix matrix nonnegative positive same_size scalar vector",
    "covariance": "inverse_gram",
    "definite": "solve_definite",
    "descent": "gradient_descent",
    "formulas": "agree as_dense block_matrix largest_entry matrix_or_diagonal require same_columns "
    "semidefinite_power whole_number",
    "guards": "as_matrix definite semidefinite symmetric",
    "joint": "joint_least_squares joint_least_squares_minimum",
    "lars": "lars_path lars_solve",
    "lasso": "coordinate_descent",
    "least_squares": "least_squares least_squares_minimum noise_variance",
    "ridge_path": "ridge_path",
    "square": "log_determinant solve_square",
}


@pytest.mark.parametrize(("home", "name"), [(home, name) for home, names in STORED.items() for name in names.split()])
def test_a_stored_import_is_defined_where_it_is_imported_from(home, name):
    assert getattr(import_module(f"numeric.routines.{home}"), name).__module__ == f"numeric.routines.{home}"


def test_the_entry_points_for_dask_stay():
    for name in ("inverse_gram", "least_squares", "least_squares_minimum", "matrix", "vector"):
        assert callable(getattr(import_module("numeric.chunked"), name))


def test_the_solvers_import_nothing_from_the_folders_below_the_routines():
    """Those folders may be rearranged at any time."""
    sources = [path.read_text(encoding="utf-8") for path in Path(numeric.__file__).with_name("solvers").glob("*.py")]
    modules = {node.module for source in sources for node in ast.parse(source).body if isinstance(node, ast.ImportFrom)}
    assert {module.count(".") for module in modules if module.startswith("numeric.routines")} == {2}
