"""Exports with entrywise functions, against SciPy's, on ordinary data and where exp overflows."""

import numpy as np
import pytest
from scipy import special

import derive
from derive.codegen import compiled

GIVEN = ["X: n x p", "y: n", "w: p", r"\sigma(t) := 1/(1 + e^{-t})", r"h(r) := \{r^2/2 if |r| \le 1; |r| - 1/2 else\}"]
FORMULAS = {
    r"X^T (\sigma(Xw) - y)": lambda X, y, z: X.T @ (special.expit(z) - y),
    r"\sigma(Xw) \odot (1 - \sigma(Xw))": lambda X, y, z: special.expit(z) * special.expit(-z),
    r"y^T \log\sigma(Xw) + (1 - y)^T \log(1 - \sigma(Xw))": lambda X, y, z: (y * z - np.logaddexp(0, z)).sum(),
    r"\exp(Xw) / (\mathbf{1}^T \exp(Xw))": lambda X, y, z: special.softmax(z),
    r"\log \operatorname{softmax}(Xw)": lambda X, y, z: special.log_softmax(z),
    r"\log \cosh(Xw)": lambda X, y, z: np.logaddexp(z, -z) - np.log(2),
    r"\tanh(X)": lambda X, y, z: np.tanh(X),
    r"h(Xw)": lambda X, y, z: special.huber(1, z),
}


@pytest.mark.parametrize("formula", FORMULAS)
def test_the_code_has_the_value(formula):
    d = derive.Derivation("Entrywise", given=GIVEN)
    parameters = d.export("value", d.step(f"{formula} = {formula}", "It is what it is."), "The value").parameters
    function, random = compiled(d).value, np.random.default_rng(0)
    for scale in (1, 900):
        X, y, w = random.normal(size=(6, 3)), random.integers(2, size=6) * 1.0, scale * random.normal(size=3)
        got = function(*({"X": X, "y": y, "w": w}[name] for name, _ in parameters))
        assert got == pytest.approx(FORMULAS[formula](X, y, X @ w), rel=1e-11, abs=1e-300)
