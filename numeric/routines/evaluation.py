"""Exported formulas run in float64. Where that overflows or cancels, they run again in arithmetic that does not.

What has cancelled is found by experiment: the formula runs with simulated rounding errors, and the value moves.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from numeric.routines.primitives.arrays import OUT_OF_RANGE, stored_entries
from numeric.routines.representations.simulated_rounding import ARITHMETIC, SHAKE_GAIN, Shaken, Shaker
from numeric.routines.unrounded import Unrounded, rounded, unrounded

TOLERATED_LOSS = 2.0**8  # In rounding units.
LARGEST_LOSS = 2.0**18  # Of N entries, one cancels N times more by chance. None may lose more than this.
FEW_ENTRIES = 2**12


def evaluated(formula: Callable[..., Any], *arguments: Any, widen: bool = True) -> Any:
    """The formula's value, rounded. `widen` is whether it can run on long doubles, where those have a wider range."""
    value, given = None, arguments
    if not any(isinstance(x, Unrounded) for x in arguments):
        value, events = attempted(formula, given)
        widen = widen and np.finfo(np.longdouble).maxexp > 1024
        # Among numbers of ordinary size, what underflows is negligible, unless the value is no larger itself.
        is_lost = "underflow" in events and (any(map(is_extreme, given)) or (widen and is_faded(formula, given, value)))
        if "overflow" in events or is_lost:
            if not widen:
                raise ValueError(OUT_OF_RANGE)
            given = tuple(map(widened, arguments))
            value, events = attempted(formula, given, widened)
            if "overflow" in events:
                raise ValueError(OUT_OF_RANGE)
    with warnings.catch_warnings(action=None if value is None else "ignore"):
        if value is None or not is_steady(formula, given, value):
            if given is not arguments:
                raise value if isinstance(value, ValueError) else ValueError(OUT_OF_RANGE)
            value = attempted(formula, [x if isinstance(x, int) else unrounded(x) for x in arguments], unrounded)[0]
    if isinstance(value, ValueError):
        raise value
    with np.errstate(all="ignore"):
        value = value.astype(float) if np.ndim(value := rounded(value)) else float(value)
    if not np.isfinite(stored_entries(value)).all():
        raise ValueError(OUT_OF_RANGE)
    return value


def widened(value: Any) -> Any:
    return value if isinstance(value, int) else rounded(value) * np.longdouble(1)


def is_steady(formula: Callable[..., Any], arguments: Sequence[Any], value: Any) -> bool:
    """Whether rounding errors leave the value its digits. A guard that fails may be their work too."""
    if isinstance(value, ValueError):
        return False
    # With few entries, errors could offset each other by chance, or push only to the flat side of a maximum.
    is_small = sum(getattr(x, "size", 1) for x in arguments) < FEW_ENTRIES
    shaken = [x if isinstance(x, int) else Shaken([x]) for x in arguments]
    shakers = [Shaker(0, 1), Shaker(0, -1), Shaker(1, 1)] if is_small else [Shaker(0, 1)]
    return all(keeps_digits(rounded(value), rounded(attempted(formula, shaken, each)[0])) for each in shakers)


@np.errstate(all="ignore")
def keeps_digits(value: Any, moved: Any) -> bool:
    if moved is None or isinstance(moved, ValueError):
        return False
    errors, sizes = abs(moved - value) * (2.0**53 / SHAKE_GAIN), abs(value)
    count = stored_entries(sizes).size
    typical, worst = (errors - loss * sizes for loss in (TOLERATED_LOSS, min(count * TOLERATED_LOSS, LARGEST_LOSS)))
    floor = np.finfo(float).tiny
    return bool((stored_entries(worst) <= floor).all() and np.sum(stored_entries(typical) > floor) <= count / 4)


def attempted(formula: Callable[..., Any], arguments: Any, arithmetic: Callable = rounded) -> tuple[Any, set[str]]:
    """The value or the refusal, and what happened to the arithmetic on the way."""
    events: set[str] = set()
    token = ARITHMETIC.set(arithmetic)
    with np.errstate(all="call", call=lambda event, _: events.add(event)):
        try:
            return formula(*arguments), events
        except ValueError as error:
            return error, events
        except (OverflowError, TypeError):  # Python's own numbers overflow so, and LAPACK takes no long double.
            is_wide = any(getattr(rounded(x), "dtype", None) == np.longdouble for x in arguments)
            if not is_wide and "overflow" not in events:
                raise
            return None, {"overflow"}
        finally:
            ARITHMETIC.reset(token)


@np.errstate(all="ignore")
def is_faded(formula: Callable[..., Any], arguments: Sequence[Any], value: Any) -> bool:
    """Whether the value is tiny, and comes out otherwise in a wider range."""
    if (
        value is None
        or isinstance(value, ValueError)
        or np.abs(stored_entries(rounded(value))).max(initial=0.0) > 2.0**-500
    ):
        return False
    value, wide = rounded(value), rounded(attempted(formula, tuple(map(widened, arguments)), widened)[0])
    if wide is None or isinstance(wide, ValueError):
        return False
    return bool((stored_entries(abs(wide - value) - 2.0**-40 * abs(wide)) > np.finfo(float).tiny).any())


def is_extreme(argument: Any) -> bool:
    return bool((np.abs(np.frexp(stored_entries(rounded(argument)))[1]) > 100).any())


def log_size(x: Any) -> Any:
    """log |x|, and 0 at 0, so that x = sign(x)·exp(log_size(x))."""
    return np.log(np.abs(x) + (x == 0))


def log_complement(x: Any) -> Any:
    """log(1 − e⁻ˣ) for x > 0, from whichever of e⁻ˣ and 1 − e⁻ˣ is the smaller."""
    return np.where(x > 1, np.log1p(-np.exp(-np.maximum(x, 1))), np.log(-np.expm1(-x)))
