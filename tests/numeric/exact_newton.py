"""Losses as a generated solver states them, and Newton's method in 400 bits to hold the answers against."""

import numpy as np
from flint import arb, arb_mat, ctx
from scipy import sparse

from numeric.routines.convex_terms import LogSumExp, Loss
from numeric.routines.unrounded import words_of


def logistic(F, y):
    return Loss(
        F,
        None,
        lambda t, y: -y * np.exp(-np.logaddexp(0, y * t)),
        lambda t, y: y * y * np.exp(-np.logaddexp(0, y * t) - np.logaddexp(0, -y * t)),
        (y,),
        name="X",
    )


def poisson(F, y, target=None):
    return Loss(F, target, lambda t, y: np.exp(t) - y, lambda t, y: np.exp(t), (y,))


def identity_poisson(F, y):
    return Loss(F, None, lambda t, y: 1 - y / t, lambda t, y: y / t / t, (y,), 0.0)


def entropy():
    return Loss((1.0,), None, lambda t: np.log(t) + 1, lambda t: 1 / t, above=0.0)


def barrier(F, target):
    """−Σ log(b − Fz)."""
    return Loss(F, target, lambda t: -1 / t, lambda t: 1 / t / t, below=0.0)


def pseudo_huber(F, y, delta):
    def value(t, d):
        return np.sqrt(d * d + t * t)

    return Loss(F, y, lambda t, d: t / value(t, d), lambda t, d: d * d / value(t, d) ** 3, (delta,))


class Precise(np.ndarray):
    """Arrays of balls, with the one function that they lack."""

    def __array_ufunc__(self, ufunc, method, *operands, **options):
        operands = [np.asarray(each) for each in operands]
        if ufunc is np.logaddexp:
            return np.log(np.exp(precise(0) + operands[0]) + np.exp(precise(0) + operands[1]))
        return np.asarray(getattr(ufunc, method)(*operands, **options)).view(Precise)


def precise(value):
    words = (word.toarray() if sparse.issparse(word) else np.asarray(word, float) for word in words_of(value))
    return np.asarray(sum(np.frompyfunc(arb, 1, 1)(word) for word in words)).view(Precise)


def product(a, b):
    return np.array((arb_mat(a.tolist()) * arb_mat(b.tolist())).tolist(), object).view(Precise)


def joined(entries, sizes, sides):
    """The matrix for the entries of all the unknowns, row by row."""
    groups = [
        None if entry is None else precise(entry).reshape(-1, size) if np.ndim(entry) else precise(entry * np.eye(size))
        for entry, size in zip(entries, sizes, strict=True)
    ]
    height = next(len(group) for group in groups if group is not None)
    parts = [precise(np.zeros((height, size))) if g is None else g for g, size in zip(groups, sizes, strict=True)]
    return np.kron(np.asarray(np.hstack(parts)), np.eye(sides, dtype=int).astype(object)).view(Precise)


def derivatives(record, F, z, columns):
    """The gradient in t, and the Hessian in t times F."""
    t = product(F, z).reshape((-1,) if columns is None else (-1, columns))
    t = t if record.target is None else t - precise(record.target)
    if isinstance(record, Loss):
        slope, curvature = (f(t, *map(precise, record.data)) + 0 * t for f in (record.slope, record.curvature))
        return slope.reshape(-1, 1), curvature.reshape(-1, 1) * F
    if isinstance(record, LogSumExp):
        growth = np.exp(t).reshape(-1, columns or len(t), 1)
        shares, rows = growth / growth.sum(axis=1, keepdims=True), F.reshape(*growth.shape[:2], -1)
        slope = precise(record.scale).reshape(-1, 1, 1) * shares
        return slope.reshape(-1, 1), (slope * (rows - (shares * rows).sum(axis=1, keepdims=True))).reshape(F.shape)
    weight = precise(np.eye(len(t)) if record.weight is None else record.weight) * (2 * precise(record.scale))
    return product(weight, t.reshape(-1, 1)), product(weight, F)


def exact_minimiser(start, blocks, sizes, losses, damping=None, tilt=None, constraints=(), columns=None):
    """From a start near it. It must be unique."""
    sides, before, ctx.prec = columns or 1, ctx.prec, 400
    z = precise(np.concatenate(start)).reshape(-1, 1)
    ridge = 2 * precise(np.repeat(damping or [0] * len(sizes), np.multiply(sizes, sides))).reshape(-1, 1)
    tilts = zip(tilt or [None] * len(sizes), sizes, strict=True)
    pull = np.vstack([precise(np.zeros(n * sides) if t is None else t).reshape(-1, 1) for t, n in tilts])
    records = [(record, joined(record.matrix, sizes, sides)) for record in (*blocks, *losses)]
    A = np.vstack([np.zeros((0, len(z)), object)] + [joined(each.matrix, sizes, sides) for each in constraints])
    c = np.vstack([np.zeros((0, 1), object)] + [precise(each.target).reshape(-1, 1) for each in constraints])
    try:
        for _ in range(12):
            gradient, hessian = ridge * z - 2 * pull, np.diag(np.asarray(ridge)[:, 0])
            for record, F in records:
                slope, bent = derivatives(record, F, z, columns)
                gradient, hessian = gradient + product(F.T, slope), hessian + product(F.T, bent)
            system = np.block([[np.asarray(hessian), A.T], [A, np.zeros((len(A), len(A)), int)]])
            right = np.vstack([-gradient, c - A @ np.asarray(z)])
            step = arb_mat(system.tolist()).solve(arb_mat(right.tolist()), algorithm="approx").entries()[: len(z)]
            z = np.array([[(a + b).mid()] for a, b in zip(z[:, 0], step, strict=True)]).view(Precise)
            if all(
                abs(b.mid()) <= abs(a) * 1e-25 or abs(a) < 1e-90 > abs(b) for a, b in zip(z[:, 0], step, strict=True)
            ):
                return np.array([float(each) for each in z[:, 0]])
    finally:
        ctx.prec = before
    raise AssertionError("the reference does not converge from this start")
