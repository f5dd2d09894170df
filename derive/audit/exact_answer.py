"""The exact answer to one case, and the ways in which an error in it is measured."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from derive.audit.case import Array
from derive.audit.quadratic import ExactQuadratic
from numeric.reference.rational import exact, rounded

EASY = 30  # a condition number


@dataclass(frozen=True)
class ExactAnswer:
    """The entries of all the arrays returned, end to end.

    A gauge is a row of weights, and its error is the largest weighted error of an entry. Each is relative to the size
    of what it covers, so that coefficients and a variance are judged apart.
    """

    entries: list[fmpq]
    shapes: Sequence[tuple[int | None, ...]]
    gauges: Array
    condition: float  # of the matrix that is inverted, or of its square root if it is a Gram matrix
    sensitivity: float  # the least by which rounding errors are magnified
    is_unique: bool = True
    is_attained: bool = True  # On an exact fit a likelihood has no maximum, and a variance of 0 is a convention.
    model: ExactQuadratic | None = None
    places: list[int] = field(default_factory=list)  # where the model's unknowns are among the entries
    # Where the answer is not unique: the gauges that it leaves open, and each problem whose minimiser is to be chosen.
    open_gauges: list[int] = field(default_factory=list)
    choices: list[tuple[ExactQuadratic, list[int]]] = field(default_factory=list)
    cancellation: Array | float = 0.0  # by gauge: magnification of rounding that a nudge of the data need not show
    scale_bound: float = 0.0  # the best variance, or its like, where the other unknowns are 0

    @cached_property
    def values(self) -> Array:
        return rounded(exact(self.entries))[:, 0]

    @property
    def is_easy(self) -> bool:
        """Any right formula is accurate here, however it is computed."""
        return self.is_unique and self.is_attained and self.condition <= EASY and self.sensitivity <= 1e4

    def sizes_of(self, difference: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.nan_to_num(np.abs(self.gauges * difference), nan=0, posinf=np.inf).max(axis=1)

    def errors(self, answer: Sequence[Array]) -> Array:
        return self.sizes_of(flat(answer) - self.values)

    def violation(self, answer: Sequence[Array]) -> float:
        """How far the answer is from being one of the optima, relative to the rounding in it."""
        values = flat(answer)
        misses = [model.violation(values[places]) for model, places in self.choices]
        if self.model and self.scale_bound:  # All minimisers share one variance.
            (miss,) = np.delete(np.abs(values - self.values), self.places)
            misses.append(miss / self.scale_bound / np.square(self.model.spread(values[self.places])))
        return max(misses, default=0.0)

    def undefined(self) -> NDArray[np.bool_]:
        """Whether each entry is one that no minimiser settles, such as the error in predicting what no data bear on."""
        is_undefined = np.sum(self.gauges[self.open_gauges], axis=0) > 0
        for _, places in self.choices:
            is_undefined[places] = False
        return is_undefined & (self.model is None)

    def column_error(self, answer: Sequence[Array]) -> float:
        """With each coefficient weighted by the length of its column, so that none hides behind its units."""
        if self.model is None:
            return 0.0
        weights, values = self.model.lengths, self.values[self.places]
        size = np.abs(weights * values).max()
        return float(np.abs(weights * (flat(answer)[self.places] - values)).max() / size) if size else 0.0

    def parts(self) -> list[Array]:
        shapes = [tuple(length or 0 for length in shape) for shape in self.shapes]
        ends = np.cumsum([int(np.prod(shape)) for shape in shapes])
        return [part.reshape(shape) for part, shape in zip(np.split(self.values, ends[:-1]), shapes, strict=True)]


@dataclass(frozen=True, kw_only=True)
class NoOptimum(ExactAnswer):
    """Only a refusal is right."""

    why: str

    @staticmethod
    def of(shapes: Sequence[tuple[int | None, ...]], why: str) -> "NoOptimum":
        return NoOptimum([], shapes, np.ones((1, 0)), np.inf, np.inf, is_unique=False, is_attained=False, why=why)

    def parts(self) -> list[Array]:
        return []


def flat(parts: Sequence[Array]) -> Array:
    return np.concatenate([np.ravel(part) for part in parts])


def gauge(count: int, places: Sequence[int], size: float) -> Array:
    weights = np.zeros(count)
    weights[list(places)] = 1 / size
    return weights


def size_of(entries: Sequence[fmpq]) -> float:
    return float(np.abs(rounded(exact(entries))).max(initial=0))
