import pytest

from derive.notation import readings
from derive.prover.weighing import sole_reading
from derive.terms import InputError


def read_objective(objective, unknowns, constraints=()):
    return sole_reading(readings([objective, *constraints, *unknowns], unknowns=len(unknowns)))


@pytest.mark.parametrize(
    ("objective", "unknowns", "constraints", "asked"),
    [
        (r"\frac1n \|X^T w - y\|^2 + \|w\|^2", "w", [], "columns of X"),
        (r"\frac1m \|Y - WX\|_F^2 + \|W\|_F^2", "W", [], "columns of X"),
        (r"\frac1n \|X - DZ\|_F^2 + \|Z\|_F^2", "Z", [], "columns of X"),
        (r"\frac1m \|A^T x - b\|^2 + \|x\|^2", "x", [], "columns of A"),
        (r"\frac1n \|y - HXw\|^2 + \|w\|^2", "w", [], "rows of H"),
        (r"\|Xw - y\|^2 + \frac1n \|Zw - t\|^2", "w", [], "rows of Z"),
        (r"\|w - \frac1n 1\|^2", "w", ["Xw = m"], "columns of X"),
        (r"\|y - Aw - b\|^2 + \|w\|^2", "wb", [], "Is b one number"),
        (r"\|Y - XW - B\|_F^2 + \|W\|_F^2", "WB", [], "Is B one number"),
        (r"\|y - w_1 x_1 - w_2 x_2\|^2", ["w_1", "w_2"], [], "fits only as a number"),
    ],
)
def test_an_objective_that_may_be_another_problem_gets_a_question(objective, unknowns, constraints, asked):
    with pytest.raises(InputError, match=asked):
        read_objective(objective, unknowns, constraints)


@pytest.mark.parametrize(
    ("objective", "unknown", "data", "count"),
    [
        (r"\frac1n \|y - Xw\|^2 + \frac1n \|w - v\|^2", "w", "y", "n"),
        (r"\|y - Xw\|^2 + n \|w - v\|^2", "w", "y", "n"),
        (r"\frac1m \|Ax - b\|^2 + \|x\|^2", "x", "b", "m"),
    ],
)
def test_a_mean_counts_the_residuals(objective, unknown, data, count):
    assert str(read_objective(objective, unknown).scope.symbols[data].shape.rows) == count
