"""What a routine declares about itself to the generator, the audit and the lessons.

A standalone module leaves the declarations out.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


class Returns(Enum):
    OPTIMUM = auto()  # of the problem that has the same data
    KNOTS = auto()  # of a piecewise linear path, falling to a penalty of 0; and the optimum at each, by row
    LEAVE_ONE_OUT = auto()  # given (X, y, penalties): the optimum for each, by row; and the leave-one-out errors


class Technique(Enum):
    STACKED_SQUARES = auto()
    FACTORED_MATRIX = auto()
    INVERSE_FROM_FACTOR = auto()
    GRADIENT_STEPS = auto()  # on ‖y − Xw‖², given (X, y) and the gradient as a callback


class Promise(NamedTuple):
    returns: Returns = Returns.OPTIMUM
    technique: Technique | None = None  # if a lesson has something to say of it
    scans: bool = False  # whether it refuses NaN and inf in its first argument, so that the caller need not look


DECLARED: dict[str, Promise] = {}


def declares(promise: Promise) -> Callable[[Function], Function]:
    def record(routine: Function) -> Function:
        DECLARED[routine.__name__] = promise
        return routine

    return record
