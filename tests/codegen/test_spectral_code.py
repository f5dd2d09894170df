"""Exports with eigenvalues and singular values keep their digits where the small ones lie far below the large."""

import numpy as np
import pytest

import derive
from derive.codegen import compiled

GRADED = np.array([[0.0, 2e9, 0.0], [1.0, 0.0, 1.0]])  # XᵀX has the eigenvalues 4·10¹⁸, 2 and 0
CASES = [
    (r"\sum_j \frac{\lambda_j(X^T X)}{\lambda_j(X^T X) + c}", GRADED, 1.0, 5 / 3),
    (r"\lambda_{\min}(X^T X + c I)", np.array([[3e5, 4e5], [6e5, 8e5]]), 1e-3, 1e-3),
    (r"\kappa(X^T X + c I)", np.array([[1.0, -3e4]]), 1e-12, 9.00000001e20),
]


@pytest.mark.parametrize(("formula", "X", "c", "exact"), CASES, ids=[case[0] for case in CASES])
def test_the_code_has_the_value(formula, X, c, exact):
    d = derive.Derivation("Spectra", given=["X: n x p", "c > 0"])
    d.export("value", d.step(f"{formula} = {formula}", "It is what it is."), "The value")
    assert compiled(d).value(X, c) == pytest.approx(exact, rel=1e-10)
