"""The kinds of data that go wrong in practice, as samples-by-features matrices."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derive.audit.dice import Dice

Table = NDArray[Any]


def whole(most: int) -> list[int]:
    """0, 1, −1, 2, −2 and so on."""
    return sorted(range(-most, most + 1), key=lambda k: (abs(k), k < 0))


_TENTHS = [k / 10 for k in sorted(whole(50), key=lambda k: k % 10 != 0)]
_EIGHTHS = [k / 8 for k in whole(8)]


def decimals(dice: Dice, *shape: int) -> Table:
    """Tenths, which are short to read and are not exact in binary."""
    return dice.array(_TENTHS, *shape)


def eighths(dice: Dice, *shape: int) -> Table:
    """Short in binary, so that exact arithmetic on many is quick."""
    return dice.array(_EIGHTHS, *shape)


def collinear(dice: Dice, n: int, p: int) -> Table:
    mix, X = dice.array([0, 1, -1, 2], p - 1), dice.array(whole(5), n, p - 1).astype(float)
    return np.column_stack([X, X @ mix])


def nearly_collinear(dice: Dice, n: int, p: int) -> Table:
    places, X = dice.one_of(range(2, 8)), decimals(dice, n, p)
    X[:, -1] = np.round(X[:, 0] + X[:, -1] / 10**places, places + 1)
    return X


def mixed_units(dice: Dice, n: int, p: int) -> Table:
    return 10.0 ** dice.array(whole(6), p) * decimals(dice, n, p)


def timestamps(dice: Dice, n: int, p: int) -> Table:
    tick, gaps = dice.one_of([60, 3600, 86400, 86400 * 30]), dice.array(range(1, 6), n)
    return np.column_stack([np.ones(n), 1.7e9 + tick * gaps.cumsum(), decimals(dice, n, max(p - 2, 0))])[:, -p:]


def overflowing_integers(dice: Dice, n: int, p: int) -> Table:
    """Their squares do not fit in their type."""
    unit, dtype = (10**4, np.int32) if dice.chance(0.5) else (10**9, np.int64)
    return (dice.array(whole(50), n, p) * unit).astype(dtype)


def collinear_dummies(dice: Dice, n: int, p: int) -> Table:
    """An intercept beside a dummy for every level."""
    return np.column_stack([np.ones(n), dice.array(range(max(p - 1, 1)), n)[:, None] == np.arange(p - 1)])


def ties(dice: Dice, n: int, p: int) -> Table:
    return dice.array(whole(1), n, p).astype(float)


def _with(table: Table, place: Any, value: Any) -> Table:
    changed = table.copy()
    changed[place] = value
    return changed


# What a function may look for in a matrix or a vector, to take a short cut or to clean the data.
SQUARE_PATTERNS: list[Callable[[Table], Table]] = [
    lambda a: a + a.T,
    np.triu,
    np.tril,
    lambda a: np.diag(np.diag(a)),
]
PATTERNS: list[Callable[[Table], Table]] = [
    lambda a: _with(a, (..., 0) if a.ndim == 2 else ..., 1),  # an intercept, or a constant target
    lambda a: _with(a, (..., -1) if a.ndim == 2 else ..., 0),
    lambda a: _with(a, 0, 0),
    lambda a: _with(a, -1, a[0]),
    lambda a: _with(a, (0,) * a.ndim, -999),  # an outlier, and a common code for "missing"
    lambda a: (a > 0).astype(float),
    lambda a: np.where(a > 0, 1.0, -1.0),
    lambda a: np.abs(a) + 1,
    lambda a: np.sort(a, axis=0),
    lambda a: a - a.mean(axis=0),
    lambda a: a + 100,
    lambda a: np.round(a).astype(np.int64),
]

TALL, WIDE, BADLY_SCALED, INTEGERS, TIES = "tall", "wide", "badly scaled", "overflowing integers", "ties"
COLLINEAR, NEARLY_COLLINEAR, TIMESTAMPS = "collinear", "nearly collinear", "timestamps"
PATTERNED, EXTREME, LONG, BROAD = "patterned", "extreme penalties", "long", "broad"
LARGE = (LONG, BROAD)
DESIGNS: dict[str, Callable[[Dice, int, int], Table]] = {
    TALL: decimals,
    WIDE: decimals,
    COLLINEAR: collinear,
    NEARLY_COLLINEAR: nearly_collinear,
    BADLY_SCALED: decimals,  # Every array of the case is then rescaled.
    TIMESTAMPS: timestamps,
    "mixed units": mixed_units,
    INTEGERS: overflowing_integers,
    "collinear dummies": collinear_dummies,
    TIES: ties,
}
