"""Small piecewise problems of the usual families, on hard data, and a verdict on the solver's answer to one."""

import warnings

import numpy as np
from scipy import sparse

from numeric.routines.blocks import Block
from numeric.routines.convex_terms import Ramp
from numeric.routines.piecewise import piecewise_minimum
from numeric.routines.unrounded import unrounded
from tests.numeric.exact_piecewise import exact_minimum, is_feasible, objective

INF = np.inf
DATA = ["plain", "integers", "decimals", "duplicates", "dummies", "mixed units", "timestamps", "wide", "collinear"]


def data(kind, rng):
    n, p = rng.integers(5, 13), rng.integers(2, 5)
    n, p = (p + 1, n) if kind == "wide" else (n, p)
    X, y = rng.standard_normal((n, p)), rng.standard_normal(n)
    if kind in ("integers", "decimals"):
        X, y = (rng.integers(-2, 3, x.shape) / (1 if kind == "integers" else 10) for x in (X, y))
    elif kind == "duplicates":
        rows = rng.integers(0, n // 2 + 1, n)
        X, y = np.column_stack([X, X[:, 0]])[rows], y[rows]
    elif kind == "dummies":
        X, y = np.eye(p)[rng.integers(0, p, n)], rng.integers(0, 4, n).astype(float)
    elif kind == "mixed units":
        X, y = X * 10.0 ** rng.integers(-9, 10, p), y * 10.0 ** rng.integers(-6, 7)
    elif kind == "timestamps":
        X[:, 0] = rng.choice([1, 1e3]) * (1.7e9 + 60 * rng.permutation(n))
    elif kind == "collinear":
        X[:, 1] = X[:, 0] + 10.0 ** -rng.integers(2, 10) * X[:, 1]
    return X, y


def strength(rng):
    return rng.choice([0.1, 0.5, 1.0, 2.0, 10.0, 10.0 ** rng.integers(-12, 13)])


def labels(y):
    return np.where(y > np.median(y), 1.0, -1.0)


def at_least(bound, matrix=(1.0,)):
    return Ramp(matrix, -bound, 0.0, INF, factors=-1.0, meaning="the lower bound")


def at_most(bound, matrix=(1.0,)):
    return Ramp(matrix, bound, 0.0, INF, meaning="the upper bound")


def with_intercept(X, ramps, damping=0.0):
    ramps = [Ramp((X, np.ones(len(X))), *rest) for rest in ramps]
    return {"blocks": [], "sizes": (X.shape[1], 1), "ramps": ramps, "damping": (damping, 0.0)}


def fit(X, y, ramps, **options):
    return {"blocks": [Block((X,), y)], "sizes": (X.shape[1],), "ramps": ramps, **options}


def svm(X, y, rng):
    weights = rng.integers(0, 3, len(y)) if rng.random() < 0.3 else 1
    return with_intercept(X, [(-1.0, 0.0, strength(rng) * weights, 0.0, -labels(y))], 0.5)


def svm_dual(X, y, rng):
    signed, n = labels(y)[:, None] * X, len(y)
    kernel = np.exp(-np.square((X[:, None] - X) / (X.std(0) + 1)).sum(2)) * np.outer(labels(y), labels(y))
    block = Block((1.0,), scale=0.5, weight=kernel) if rng.random() < 0.5 else Block((signed.T,), scale=0.5)
    options = {"tilt": (np.full(n, 0.5),), "constraints": [Block((labels(y)[None],), np.zeros(1))]}
    return {"blocks": [block], "sizes": (n,), "ramps": [at_least(0.0), at_most(strength(rng))], **options}


def elastic_net(X, y, rng):
    alpha, block = strength(rng), Block((X, np.ones(len(y))), y, 1 / unrounded(2.0 * len(y)))
    ramps, damping = [Ramp((1.0, None), None, -alpha, alpha)], (rng.choice([0, strength(rng)]), 0.0)
    return {"blocks": [block], "sizes": (X.shape[1], 1), "ramps": ramps, "damping": damping}


def quantile(X, y, rng):
    tau = rng.choice([0.5, 0.5, 0.25, 0.1, 0.9])
    return with_intercept(X, [(y, -tau, 1 - unrounded(tau))])


def insensitive(X, y, rng):
    C, margin = strength(rng), rng.choice([0, 0.1, 1])
    return with_intercept(X, [(unrounded(y) + margin, 0.0, C), (margin - unrounded(y), 0.0, C, 0.0, -1.0)], 0.5)


def fused(X, y, rng):
    a, b, p = strength(rng), rng.choice([0, 0.5]), X.shape[1]
    return fit(X, y, [Ramp((differences(p),), None, -a, a), Ramp((1.0,), None, -b, b)])


def differences(n):
    return sparse.eye_array(n - 1, n, format="csr") - sparse.eye_array(n - 1, n, k=1, format="csr")


def series(y, ramps, **options):
    return {"blocks": [Block((1.0,), y)], "sizes": (len(y),), "ramps": ramps, **options}


def box(X, y, rng):
    low = rng.choice([-INF, -1, 0, 0.1], X.shape[1])
    return fit(X, y, [at_least(low), at_most(np.maximum(low, rng.choice([0, 0.1, 1, 1e30, INF], len(low))))])


def portfolio(X, y, rng):
    p, exact = X.shape[1], unrounded(X).T @ X + np.diag(np.square(X).sum(0) / 8 + 2.0**-70)
    options = {"tilt": (y[:1] * X[0],), "constraints": [Block((np.ones((1, p)),), np.ones(1))]}
    block = Block((1.0,), scale=strength(rng), **{rng.choice(["weight", "covariance"]): exact})
    return {"blocks": [block], "sizes": (p,), "ramps": [at_least(0.0)], **options}


def programme(X, y, rng):
    ramps = [at_most(np.abs(y) if rng.random() < 0.7 else y, (X,)), *[at_least(0.0)] * rng.integers(0, 3)]
    return {
        "blocks": [],
        "sizes": X.shape[1:],
        "ramps": ramps,
        "tilt": (unrounded(X[0]) + X[rng.integers(len(X))] * (y[0] > 0),),
    }


def simplex(X, y, rng):
    return series(y, [at_least(0.0)], constraints=[Block((np.ones((rng.integers(1, 3), len(y))),), np.ones(1))])


FAMILIES = {
    "svm": svm,
    "hard margin": lambda X, y, rng: with_intercept(X, [(-1.0, 0.0, INF, 0.0, -labels(y))], 0.5),
    "svm dual": svm_dual,
    "squared hinge": lambda X, y, rng: with_intercept(X, [(-1.0, 0.0, INF, strength(rng), -labels(y))], 0.5),
    "huber": lambda X, y, rng: with_intercept(X, [(y, -(d := strength(rng)), d, 1.0)], rng.choice([0, 0.5])),
    "elastic net": elastic_net,
    "quantile": quantile,
    "insensitive": insensitive,
    "fused": fused,
    "total variation": lambda X, y, rng: series(y, [Ramp((differences(len(y)),), None, -(a := strength(rng)), a)]),
    "isotonic": lambda X, y, rng: series(y, [at_most(0.0, (differences(len(y)),))]),
    "nonnegative": lambda X, y, rng: fit(np.column_stack([X, np.ones(len(y))]), y, [at_least(0.0)]),
    "box": box,
    "portfolio": portfolio,
    "simplex": simplex,
    "programme": programme,
}


def problem_of(family, kind, seed):
    rng = np.random.default_rng([seed, list(FAMILIES).index(family), DATA.index(kind)])
    return FAMILIES[family](*data(kind, rng), rng)


def fault(problem):
    """What is wrong with the solver's answer, or None."""
    truth = exact_minimum(**problem)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            z = np.concatenate(piecewise_minimum(**problem))
        except ValueError as error:
            if "infeasible" not in str(error) and "unbounded" not in str(error):
                return f"refused: {error}"
            is_right = truth is None and is_feasible(**problem) == ("unbounded" in str(error))
            return None if is_right else f"false claim: {error}"
    if truth is None:
        return f"there is no minimum, but it gave {z}"
    best, is_unique = truth
    if [("not unique" in str(each.message)) for each in caught] != [True] * (not is_unique):
        return f"unique is {is_unique}, but the warnings are {[str(each.message) for each in caught]}"
    if is_unique:
        return None if (np.abs(z - best) <= 2.0**-52 * np.abs(best)).all() else f"{z} differs by {z - best}"
    # Any minimiser will do, so allow what rounding it may add to the objective.
    (value, miss), (least, _) = objective(z, **problem), objective(best, **problem)
    blur = sum(abs(objective(z + 2.0**-48 * step, **problem)[0] - value) for step in np.diag(z))
    return None if value - least <= blur and miss < 2.0**-50 else f"{z} is above the minimum, or infeasible"


def medley(seed):
    """Any mix of records on small integers, tenths or any numbers, with unknowns and objective in far-off units."""
    rng = np.random.default_rng(seed)
    sizes, kind, reach = tuple(rng.integers(1, 4, rng.integers(1, 3))), rng.integers(3), rng.choice([0, 0, 20, 300])
    units, worth = 2.0 ** rng.integers(-reach, reach + 1, len(sizes)), 2.0 ** rng.integers(-reach, reach + 1)

    def numbers(*shape):
        return rng.standard_normal(shape) if kind == 2 else rng.integers(-2, 3, shape) / (1, 10)[kind]

    def matrix():
        if rng.random() < 0.3:
            k = rng.integers(len(sizes))
            return tuple(rng.choice([1, -1, 3]) * units[k] if j == k else None for j in range(len(sizes))), sizes[k]
        height, store = rng.integers(1, 6), sparse.csr_array if rng.random() < 0.3 else np.asarray
        return tuple(store(numbers(height, size) * unit) for size, unit in zip(sizes, units, strict=True)), height

    def ramp(F, height):
        lower, upper = np.array([(0, 1), (-1, 1), (0, INF), (-INF, 0), (-0.3, 0.7), (1, 2), (1, 1)])[rng.integers(7)]
        scale, softness = worth * rng.choice([1, 2, 0.1], height), rng.choice([0, 0, 0, 1, 0.1]) / worth
        return Ramp(
            F, numbers(height), lower * scale, upper * scale, softness, rng.choice([1, 1, -1, 3, 0.1, 0], height)
        )

    def block(F, height):
        return Block(F, numbers(height), worth, rng.integers(0, 3, height) * 1.0 if rng.random() < 0.3 else None)

    def equality(F, height):
        return Block(tuple(x[:1] for x in F), numbers(1)) if all(np.ndim(x) for x in F) else Block(F, numbers(height))

    return {
        "blocks": [block(*matrix()) for _ in range(rng.choice([0, 0, 1, 2]))],
        "sizes": sizes,
        "ramps": [ramp(*matrix()) for _ in range(rng.integers(0, 4))],
        "damping": tuple(worth * units**2 * rng.choice([0, 0, 1], len(sizes))),
        "tilt": tuple(worth * unit * numbers(size) * (seed % 2) for size, unit in zip(sizes, units, strict=True)),
        "constraints": [equality(*matrix()) for _ in range(rng.choice([0, 0, 1, 2]))],
    }


def linear_programme(A, b, c):
    """Minimise cᵀx subject to Ax ≥ b."""
    A, b, c = (np.array(each, float) for each in (A, b, c))
    return {"blocks": [], "sizes": (len(c),), "ramps": [at_least(b, (A,))], "tilt": (-c / 2,)}


def lopsided(seed):
    """A linear or quadratic programme whose rows, columns and single entries differ by up to 10³⁰."""
    rng = np.random.default_rng(seed)
    n, p, reach, is_whole = rng.integers(1, 7), rng.integers(1, 5), rng.choice([8, 15, 30]), rng.random() < 0.5

    def scales(share, *shape):
        return 10.0 ** (rng.integers(-reach, reach + 1, shape) // 2 * (rng.random(shape) < share))

    def numbers(*shape):
        plain = rng.integers(-2, 3, shape) if is_whole else rng.standard_normal(shape) * (rng.random(shape) < 0.7)
        return plain * scales(strays, *shape) ** 2

    strays, rows, columns = rng.choice([0, 0.15, 0.5]), scales(rng.integers(2), n), scales(rng.integers(2), p)
    b = -np.abs(numbers(n)) if rng.random() < 0.5 else numbers(n)
    problem = linear_programme(rows[:, None] * numbers(n, p) * columns, rows * b, numbers(p) * columns)
    if rng.random() < 0.5:
        problem["ramps"].append(at_least(0.0, (np.eye(p),) if rng.random() < 0.5 else (1.0,)))
    if rng.random() < 0.2:
        problem["ramps"].append(at_most(np.abs(numbers(p)) / columns))
    if rng.random() < 0.2:
        problem["ramps"].append(Ramp((numbers(2, p) * columns,), numbers(2), -1.0, np.abs(numbers(2))))
    if rng.random() < 0.2:
        problem["constraints"] = [Block((numbers(1, p) * columns,), numbers(1))]
    if rng.random() < 0.3:
        problem["blocks"] = [Block((numbers(k := rng.integers(1, 5), p) * columns,), numbers(k))]
    if rng.random() < 0.2:
        problem["damping"] = (np.abs(numbers(p)) * columns**2,)
    return problem
