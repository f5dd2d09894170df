"""The exact minimiser of ½wᵀHw − gᵀw + Σ αⱼ|wⱼ|. The lasso has H = XᵀX and g = Xᵀy."""

from collections.abc import Sequence
from typing import Any

from flint import fmpq, fmpq_mat

from numeric.reference.rational import NoSolution, exact, identity, is_semidefinite, least_norm, number, part


def lasso(X: Any, y: Any, alpha: Any) -> fmpq_mat:
    """The least-norm minimiser of ½‖y − Xw‖² + α‖w‖₁."""
    X, y = exact(X), exact(y)
    return penalised(X.transpose() * X, X.transpose() * y, [number(alpha)] * X.ncols())


def penalised(H: fmpq_mat, g: fmpq_mat, alphas: Sequence[fmpq]) -> fmpq_mat:
    """The least-norm minimiser.

    It is the limit of the minimisers with ε‖w‖² added, so a small ε shows its signs. The answer is returned only
    once it meets the optimality conditions exactly.
    """
    if min(alphas) < 0 or not is_semidefinite(H):
        raise NoSolution("the objective is not convex")
    scale = min((H[j, j] for j in range(H.nrows()) if H[j, j]), default=fmpq(1))
    for bits in (300, 1200):
        signs = _signs(H + scale / 2**bits * identity(H.nrows()), g, alphas)
        try:
            w = _on_face(H, g, alphas, signs)
        except NoSolution:
            continue
        if is_optimal(H, g, alphas, w):
            return w
    raise NoSolution("no point meets the optimality conditions")


def is_optimal(H: fmpq_mat, g: fmpq_mat, alphas: Sequence[fmpq], w: fmpq_mat) -> bool:
    """With c = g − Hw: cⱼ = αⱼ·sign(wⱼ) where wⱼ ≠ 0, and |cⱼ| ≤ αⱼ elsewhere."""
    triples = zip((g - H * w).entries(), alphas, w.entries(), strict=True)
    return all(c == alpha * _sign(value) if value else abs(c) <= alpha for c, alpha, value in triples)


def tied(H: fmpq_mat, g: fmpq_mat, alphas: Sequence[fmpq], w: fmpq_mat) -> list[int]:
    """The coordinates with |cⱼ| = αⱼ. No minimiser uses any other."""
    return [j for j, c in enumerate((g - H * w).entries()) if abs(c) == alphas[j]]


def _sign(value: fmpq) -> int:
    return (value > 0) - (value < 0)


def _on_face(H: fmpq_mat, g: fmpq_mat, alphas: Sequence[fmpq], signs: dict[int, int]) -> fmpq_mat:
    """The stationary point when the given coordinates have the given signs and the others are 0."""
    used = list(signs)
    sides = fmpq_mat(len(used), 1, [g[j, 0] - alphas[j] * signs[j] for j in used])
    values = dict(zip(used, least_norm(part(H, used, used), sides).entries(), strict=True))
    return fmpq_mat(H.nrows(), 1, [values.get(j, 0) for j in range(H.nrows())])


def _signs(H: fmpq_mat, g: fmpq_mat, alphas: Sequence[fmpq]) -> dict[int, int]:
    """The minimiser's signs, for a definite H. Each pass lowers the objective, so no face is met twice."""
    w = fmpq_mat(H.nrows(), 1)
    while True:
        signs = {j: _sign(value) for j, value in enumerate(w.entries()) if value}
        c = (g - H * w).entries()
        worst = max(range(len(c)), key=lambda j: abs(c[j]) - alphas[j])
        if abs(c[worst]) <= alphas[worst]:
            return signs
        signs[worst] = _sign(c[worst])
        while True:
            target = _on_face(H, g, alphas, signs)
            crossings = [w[j, 0] / (w[j, 0] - target[j, 0]) for j in signs if signs[j] * target[j, 0] < 0]
            w += min(crossings, default=1) * (target - w)
            if not crossings:
                break
            signs = {j: sign for j, sign in signs.items() if w[j, 0]}
