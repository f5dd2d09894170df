"""The kinds of data that go wrong in practice, as samples-by-features matrices."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Table = NDArray[Any]


def decimals(rng: Generator, *shape: int) -> Table:
    """Tenths, which are short to read and are not exact in binary."""
    return np.asarray(rng.integers(-50, 51, shape) / 10)


def collinear(rng: Generator, n: int, p: int) -> Table:
    X = rng.integers(-5, 6, (n, p)).astype(float)
    X[:, -1] = X[:, :-1] @ rng.integers(-1, 3, p - 1)
    return X


def nearly_collinear(rng: Generator, n: int, p: int) -> Table:
    X, places = decimals(rng, n, p), int(rng.integers(2, 8))
    X[:, -1] = np.round(X[:, 0] + X[:, -1] / 10**places, places + 1)
    return X


def mixed_units(rng: Generator, n: int, p: int) -> Table:
    return decimals(rng, n, p) * 10.0 ** rng.integers(-6, 7, p)


def timestamps(rng: Generator, n: int, p: int) -> Table:
    X = decimals(rng, n, p)
    X[:, 0] = 1
    X[:, min(1, p - 1)] = 1.7e9 + rng.choice([60, 3600, 86400, 86400 * 30]) * np.sort(rng.permutation(3 * n)[:n])
    return X


def overflowing_integers(rng: Generator, n: int, p: int) -> Table:
    """Their squares do not fit in their type."""
    unit, dtype = (10**4, np.int32) if rng.random() < 0.5 else (10**9, np.int64)
    return (rng.integers(-50, 51, (n, p)) * unit).astype(dtype)


def collinear_dummies(rng: Generator, n: int, p: int) -> Table:
    """An intercept beside a dummy for every level."""
    return np.column_stack([np.ones(n), rng.integers(0, max(p - 1, 1), n)[:, None] == np.arange(p - 1)])


def ties(rng: Generator, n: int, p: int) -> Table:
    return rng.integers(-1, 2, (n, p)).astype(float)


TALL, WIDE, BADLY_SCALED, INTEGERS, TIES = "tall", "wide", "badly scaled", "overflowing integers", "ties"
KINDS: dict[str, Callable[[Generator, int, int], Table]] = {
    TALL: decimals,
    WIDE: decimals,
    "collinear": collinear,
    "nearly collinear": nearly_collinear,
    BADLY_SCALED: decimals,  # Every array of the case is then rescaled.
    "timestamps": timestamps,
    "mixed units": mixed_units,
    INTEGERS: overflowing_integers,
    "collinear dummies": collinear_dummies,
    TIES: ties,
}
