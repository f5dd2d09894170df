"""Sizes and shapes. A named size stands for any positive integer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, order=True)
class Size:
    """An integer combination of named sizes: n, 3, D + 1, n − 2."""

    multiples: tuple[tuple[str, int], ...] = ()
    constant: int = 0

    @staticmethod
    def of(value: Size | str | int) -> Size:
        if isinstance(value, Size):
            return value
        return Size(((value, 1),)) if isinstance(value, str) else Size((), value)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.multiples)

    def __add__(self, other: Size | int) -> Size:
        other = Size.of(other)
        total = Counter(dict(self.multiples))
        total.update(dict(other.multiples))
        return Size(tuple(sorted((name, k) for name, k in total.items() if k)), self.constant + other.constant)

    def __mul__(self, factor: int) -> Size:
        return Size(tuple((name, k * factor) for name, k in self.multiples if factor), self.constant * factor)

    def __sub__(self, other: Size | int) -> Size:
        return self + Size.of(other) * -1

    def value(self, sizes: Mapping[str, int]) -> int:
        return self.constant + sum(k * sizes[name] for name, k in self.multiples)

    def replace(self, sizes: Mapping[str, Size]) -> Size:
        parts = (sizes.get(name, Size.of(name)) * k for name, k in self.multiples)
        return sum(parts, Size.of(self.constant))

    def __str__(self) -> str:
        parts = [(k, f"{abs(k) if abs(k) != 1 else ''}{name}") for name, k in self.multiples]
        if self.constant or not parts:
            parts.append((self.constant, str(abs(self.constant))))
        parts.sort(key=lambda part: part[0] < 0)
        return "".join(("−" if k < 0 else "+") + text for k, text in parts).removeprefix("+")


ONE = Size.of(1)


class Shape(NamedTuple):
    """A scalar is 1×1 and a vector is n×1."""

    rows: Size
    cols: Size

    @staticmethod
    def of(rows: Size | str | int = 1, cols: Size | str | int = 1) -> Shape:
        return Shape(Size.of(rows), Size.of(cols))

    @property
    def T(self) -> Shape:
        return Shape(self.cols, self.rows)

    @property
    def is_scalar(self) -> bool:
        return self == SCALAR

    @property
    def is_square(self) -> bool:
        return self.rows == self.cols

    def __str__(self) -> str:
        return "×".join(text if text.isalnum() else f"({text})" for text in map(str, self))


SCALAR = Shape(ONE, ONE)
