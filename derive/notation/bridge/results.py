"""What a step returns to a script: a SymPy expression that also answers for the step that found it."""

from functools import cache
from typing import Any

import sympy as sp
from sympy.core.singleton import Singleton


class _Result:
    """Mixed into the class of `plain`. SymPy computes with `plain` itself, so no step leaks into a later expression."""

    plain: Any
    step: Any
    __sympy__ = None  # so that sympify asks `_sympy_`

    def _sympy_(self) -> Any:
        return self.plain

    def __getattribute__(self, name: str) -> Any:
        if name in _OWN:
            return object.__getattribute__(self, name)
        return getattr(self.plain if hasattr(self.plain, name) else self.step, name)

    def __eq__(self, other: object) -> bool:
        return other is self.step or self.plain == plain(other)

    def __hash__(self) -> int:
        return hash(self.plain)

    def __bool__(self) -> bool:
        """It was checked. SymPy refuses to say whether an equation is true."""
        return True


_OWN = ("plain", "step", "__sympy__", "_sympy_")


@cache
def _kind(base: Any) -> Any:
    """A subclass of a constant such as 0 would take its place throughout SymPy."""
    base = next(kind for kind in base.__mro__ if not isinstance(kind, Singleton))
    return type(base.__name__, (_Result, base), {"__module__": __name__})


def result(values: list[Any], step: object) -> Any:
    """Several values make a Tuple."""
    value = sp.Tuple(*values) if len(values) > 1 else values[0]
    made = object.__new__(_kind(value.__class__))
    made.plain, made.step = value, step
    return made


def plain(value: Any) -> Any:
    return value.plain if isinstance(value, _Result) else value
