"""Sizes and shapes. A named size stands for any positive integer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, total_ordering
from math import prod
from threading import Lock
from typing import ClassVar, NamedTuple
from weakref import WeakValueDictionary

Factors = tuple[str, ...]  # a product of named sizes, in sorted order
_MAKING = Lock()


@total_ordering
class Size:
    """A polynomial in named sizes, with whole coefficients: n, 3, D + 1, n − 2, mp.

    Equal sizes are one object, which makes comparing and hashing shapes cheap.
    """

    multiples: tuple[tuple[Factors, int], ...]
    constant: int
    _made: ClassVar[WeakValueDictionary[object, Size]] = WeakValueDictionary()

    def __new__(cls, multiples: tuple[tuple[Factors, int], ...] = (), constant: int = 0) -> Size:
        size = super().__new__(cls)
        vars(size).update(multiples=multiples, constant=constant)
        with _MAKING:
            return cls._made.setdefault((multiples, constant), size)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("sizes are immutable")

    def __reduce__(self) -> tuple[type[Size], tuple[object, ...]]:
        return Size, (self.multiples, self.constant)

    def __lt__(self, other: Size) -> bool:
        return (self.multiples, self.constant) < (other.multiples, other.constant)

    def __repr__(self) -> str:
        return f"Size({self})"

    @staticmethod
    @lru_cache(maxsize=1 << 10, typed=True)
    def of(value: Size | str | int) -> Size:
        if isinstance(value, Size):
            return value
        return Size((((value,), 1),)) if isinstance(value, str) else Size((), value)

    @staticmethod
    def total(parts: Iterable[tuple[Factors, int]]) -> Size:
        sums = defaultdict[Factors, int](int)
        for factors, k in parts:
            sums[tuple(sorted(factors))] += k
        return Size(tuple(sorted((factors, k) for factors, k in sums.items() if factors and k)), sums[()])

    @cached_property
    def parts(self) -> tuple[tuple[Factors, int], ...]:
        """The multiples, and the constant as a multiple of the empty product."""
        return (*self.multiples, ((), self.constant)) if self.constant else self.multiples

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for factors, _ in self.multiples for name in factors))

    @cached_property
    def name(self) -> str:
        """Its name, if it is just one named size."""
        match self.parts:
            case [([name], 1)]:
                return name
        return ""

    @property
    def is_product(self) -> bool:
        """Whether named sizes are multiplied in it."""
        return any(factors[1:] for factors, _ in self.multiples)

    @cached_property
    def is_positive(self) -> bool:
        """Whether it is plainly at least 1, whatever the named sizes are."""
        return all(k > 0 for _, k in self.multiples) and sum(k for _, k in self.parts) >= 1

    def __add__(self, other: Size | int) -> Size:
        return _combined(self, Size.of(other), 1)

    def __mul__(self, other: Size | int) -> Size:
        return Size.total((ours + theirs, j * k) for ours, j in self.parts for theirs, k in Size.of(other).parts)

    def __sub__(self, other: Size | int) -> Size:
        return _combined(self, Size.of(other), -1)

    def value(self, sizes: Mapping[str, int]) -> int:
        if name := self.name:
            return sizes[name]
        return self.constant + sum(k * prod(map(sizes.__getitem__, factors)) for factors, k in self.multiples)

    def replace(self, sizes: Mapping[str, Size]) -> Size:
        if name := self.name:
            return sizes.get(name, self)
        if not self.multiples:
            return self
        parts = (prod((sizes.get(n, Size.of(n)) for n in factors), start=Size.of(k)) for factors, k in self.parts)
        return sum(parts, Size())

    def written(self, times: Callable[[list[str]], str], name: Callable[[str], str], minus: str) -> str:
        """As a sum with its negative parts last. `times` writes a product."""
        texts = (
            f"{minus if k < 0 else '+'} {times([str(abs(k))] * (abs(k) != 1 or not factors) + [*map(name, factors)])}"
            for factors, k in sorted(self.parts or [((), 0)], key=lambda part: part[1] < 0)
        )
        return " ".join(texts).removeprefix("+ ")

    def __str__(self) -> str:
        is_plain = all(len(name) == 1 for factors, _ in self.multiples if factors[1:] for name in factors)
        return self.written(("" if is_plain else "·").join, str, "−").replace(" ", "")


@lru_cache(maxsize=1 << 10)
def _combined(size: Size, other: Size, multiple: int) -> Size:
    return Size.total((*size.parts, *((factors, k * multiple) for factors, k in other.parts)))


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
