"""Exported formulas run in float64. Where that overflows or cancels, they run again in arithmetic that does not."""

from collections.abc import Callable
from typing import Any

import numpy as np

from numeric.routines.arrays import OUT_OF_RANGE, Matrix, stored_entries
from numeric.routines.formulas import largest_entry
from numeric.routines.unrounded import Unrounded, rounded, unrounded

TOLERATED_LOSS = 2.0**10  # A sum may be this much smaller than its parts.


def evaluated(formula: Callable[..., Any], *arguments: Any, widen: bool = True) -> Any:
    """The formula's value, rounded. `widen` is whether it can run on long doubles, where those have a wider range."""
    value, events = attempted(formula, arguments)
    if "cancellation" in events and "overflow" not in events:
        value, _ = attempted(formula, [x if isinstance(x, int) else unrounded(x) for x in arguments])
    # Among numbers of ordinary size, only what is negligible underflows.
    if "overflow" in events or ("underflow" in events and any(map(is_extreme, arguments))):
        if not widen or np.finfo(np.longdouble).maxexp <= 1024 or any(isinstance(x, Unrounded) for x in arguments):
            raise ValueError(OUT_OF_RANGE)
        value, events = attempted(formula, [x if isinstance(x, int) else x.astype(np.longdouble) for x in arguments])
        if events & {"overflow", "cancellation"}:
            raise ValueError(OUT_OF_RANGE)
    if isinstance(value, ValueError):
        raise value
    with np.errstate(all="ignore"):
        value = value.astype(float) if np.ndim(value := rounded(value)) else float(value)
    if not np.isfinite(stored_entries(value)).all():
        raise ValueError(OUT_OF_RANGE)
    return value


def attempted(formula: Callable[..., Any], arguments: Any) -> tuple[Any, set[str]]:
    """The value or the refusal, and what happened to the arithmetic on the way."""
    events: set[str] = set()
    with np.errstate(all="call", call=lambda event, _: events.add(event)):
        try:
            return formula(*arguments), events
        except ValueError as error:
            return error, events
        except (OverflowError, TypeError):  # Python's own numbers overflow so, and LAPACK takes no long double.
            if not any(getattr(x, "dtype", None) == np.longdouble for x in arguments) and "overflow" not in events:
                raise
            return None, {"overflow"}


def is_extreme(argument: Any) -> bool:
    return bool((np.abs(np.frexp(stored_entries(rounded(argument)))[1]) > 100).any())


def watched(total: Matrix, *parts: Matrix) -> Matrix:
    """The sum. If these parts of it have cancelled, that is reported as NumPy reports an overflow."""
    report: Any = np.geterrcall()
    if report and TOLERATED_LOSS * largest_entry(total) < max(map(largest_entry, parts)):
        report("cancellation", 0)
    return total


def watched_product(matrix: Matrix, x: Any) -> Any:
    """Ax, watched on a sample of its rows."""
    sample = rounded(matrix)[:: matrix.shape[0] // 16 + 1]
    return watched(matrix @ x, abs(sample) @ abs(rounded(x)) / matrix.shape[1] ** 0.5)


def log_size(x: Any) -> Any:
    """log |x|, and 0 at 0, so that x = sign(x)·exp(log_size(x))."""
    return np.log(np.abs(x) + (x == 0))


def log_complement(x: Any) -> Any:
    """log(1 − e⁻ˣ) for x > 0, from whichever of e⁻ˣ and 1 − e⁻ˣ is the smaller."""
    return np.where(x > 1, np.log1p(-np.exp(-np.maximum(x, 1))), np.log(-np.expm1(-x)))
