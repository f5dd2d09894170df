"""Iterations and paths work in float64. They take finer numbers only where rounding leaves the answer as it is."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from numeric.routines.unrounded import Unrounded, rounded

MAGNIFIED = 2.0**10  # Enough for float64 to hold the direction of the rounding errors.
HARMLESS = 2.0**-40


def any_unrounded(*values: Any) -> bool:
    return any(isinstance(value, Unrounded) for value in values)


def despite_rounding(function: Callable[..., Any], /, **arguments: Any) -> Any:
    """The answer for the rounded arguments. A second solve, with their rounding errors magnified, measures the harm."""
    answer = function(**{name: rounded(value) for name, value in arguments.items()})
    finer = {name: value.words for name, value in arguments.items() if isinstance(value, Unrounded)}
    try:
        with warnings.catch_warnings(action="ignore"):
            moved = function(**arguments | {name: words[0] + MAGNIFIED * words[1] for name, words in finer.items()})
    except ValueError:
        moved = None
    if moved is None or not is_unharmed(answer, moved):
        raise ValueError(
            f"float64 cannot hold {' and '.join(finer)}, and rounding would change the answer; "
            "subtract an offset first, or convert to float64 yourself"
        )
    return answer


def is_unharmed(answer: Any, moved: Any) -> bool:
    if isinstance(answer, tuple):
        return all(map(is_unharmed, answer, moved))
    if np.shape(answer) != np.shape(moved):
        return False
    return bool((np.abs(moved - answer) <= MAGNIFIED * HARMLESS * np.abs(answer)).all())
