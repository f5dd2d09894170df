"""Problems of each kind that the portable form solves, with data that suit them and data that do not."""

from functools import cache

import numpy as np

import derive

RANDOM = np.random.default_rng(0)
SHAPES = {"X": (7, 3), "y": 7, "Y": (7, 2), "C": (2, 3), "d": 2, "g": 3, "B": (2, 2), "w": 3, "U": (3, 2), "b": ()}
DATA = {name: RANDOM.standard_normal(shape) for name, shape in SHAPES.items()}
DATA |= {"lambda_": np.array(0.5), "v": np.arange(1.0, 8), "S": np.eye(7) + 0.25, "Q": np.diag([1.0, 2, 3]) + 0.5}
DATA |= {"W": np.diag([1.0, 2, 0, 1, 3, 1, 2]), "L": np.array([[1.0, -1], [-1, 1]]), "K": DATA["X"] @ DATA["X"].T}
XY = "X: n x p; y: n"
# fmt: off
SOLVERS = {
    "ridge": ("||y - Xw||^2 + lambda ||w||^2", "w", f"{XY}; lambda > 0"),
    "intercept": ("||y - Xw - b 1||^2", "w, b", XY),
    "error bars": (r"\sum_i ((y_i - x_i^T w) / v_i)^2", "w", f"{XY}; v: n"),
    "singular weight": ("(y - Xw)' W (y - Xw)", "w", f"{XY}; W: n x n; W ⪰ 0"),
    "constrained": ("(y - Xw)' S^{-1} (y - Xw) + g'w", "w", f"{XY}; S: n x n; S ≻ 0; g: p; C: k x p; d: k", "C w = d"),
    "definite": ("w' Q w / 2 + g'w", "w", "Q: p x p; Q = Q'; g: p"),
    "definite along constraints": ("w' Q w / 2 + g'w", "w", "Q: p x p; Q = Q'; g: p; C: k x p; d: k", "C w = d"),
    "singular kernel": ("||y - K a||^2 + lambda a' K a", "a", "K: n x n; K ⪰ 0; y: n; lambda > 0"),
    "variance": (r"n \log s + ||y - Xw||^2 / s", "w, s", XY),
    "covariance": (r"n \log\det T + tr(T^{-1} (Y - XU)' (Y - XU))", "U, T", "X: n x p; Y: n x m"),
    "each side in turn": ("||X U B - Y||_F^2", "U", "X: n x p; B: m x m; Y: n x m"),
    "both sides at once": ("||X U - Y||_F^2 + tr(U L U')", "U", "X: n x p; Y: n x m; L: m x m; L ⪰ 0"),
}
SMOOTH = {
    "Poisson": (r"\sum_i (\exp(x_i^T w + b) - v_i (x_i^T w + b))", "w, b", "X: n x p; v: n"),
    "within constraints": (r"\sum_i \log(1 + \exp(x_i^T w)) + ||w||^2", "w", "X: n x p; C: k x p; d: k", "C w = d"),
    "softmax": (r"\sum_i \log \sum_j \exp((XU)_{ij}) - tr(Y'XU) + ||U||_F^2", "U", "X: n x p; Y: n x m; U: p x m"),
}
# fmt: on
DEPENDENT = np.column_stack([DATA["X"][:, :2], DATA["X"][:, :2] @ [0.1, 0.7]])
# A large column that is the difference of two larger ones, which the diagonal of R does not show.
HIDDEN = np.column_stack([1e6 + DATA["X"][:, 0], 1e6 + DATA["X"][:, 1], DATA["X"][:, 0] - DATA["X"][:, 1]])
BROKEN = [
    ("ridge", {"lambda_": np.array(-0.01)}, "λ > 0"),
    ("ridge", {"y": DATA["y"] * np.nan}, "y must be finite"),
    ("intercept", {"X": DEPENDENT}, "no unique optimum"),
    ("variance", {"X": HIDDEN}, "no unique optimum"),
    ("error bars", {"v": np.arange(7.0)}, "≠ 0"),
    ("singular weight", {"W": np.ones((7, 7))}, "no unique optimum"),
    ("singular weight", {"W": DATA["W"] - 0.01}, "W must be symmetric and positive semidefinite"),
    ("constrained", {"S": np.triu(DATA["S"])}, "S must be symmetric"),
    ("constrained", {"C": np.ones((2, 3))}, "constraints must be independent"),
    ("definite", {"Q": DEPENDENT.T @ DEPENDENT}, "positive definite"),
    ("definite along constraints", {"Q": -DATA["Q"]}, "no unique optimum"),
    ("covariance", {"Y": DATA["X"][:, :2] * 0.3}, "depends on the others"),
    ("both sides at once", {"X": DEPENDENT}, "no unique optimum"),
]


@cache
def derived(name):
    objective, over, given, *constraints = (SOLVERS | SMOOTH)[name]
    return derive.minimize(objective, over, given.split("; "), constraints)


def prepared(name, role="solve", **changes):
    """The portable function, and its arguments."""
    function = derived(name).solver(role, portable=True)
    code = function.__wrapped__.__code__
    return function, [np.asarray((DATA | changes)[each]) for each in code.co_varnames[: code.co_argcount]]


def parts(result):
    return result if isinstance(result, tuple) else (result,)


def listed(result):
    return np.concatenate([np.asarray(part).ravel(order="F") for part in parts(result)])
