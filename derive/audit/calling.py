"""Calling a function that may do anything, and reading what it returns."""

import inspect
import io
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from derive.audit.case import Array, Case
from derive.audit.forms import FORMS
from derive.derivation.exports import Parameter
from derive.terms import InputError


@dataclass(frozen=True)
class CallResult:
    returned: Any
    error: BaseException | None
    changed: list[str]  # the arguments that it wrote to
    printed: bool
    warned: bool

    @property
    def gave_up(self) -> bool:
        """It left the range of floats, or did not converge. Each standalone module has its own class for the latter."""
        return isinstance(self.error, FloatingPointError) or type(self.error).__name__.endswith("ConvergenceError")


class Subject:
    """The function under test. Arguments go by name if it uses the derivation's names, and otherwise in order."""

    def __init__(self, function: Callable[..., Any], parameters: Sequence[Parameter], name: str) -> None:
        self.function, self.parameters, self.name = function, parameters, name
        names = [name for name, _ in parameters]
        self.by_name = False
        if not callable(function):
            raise InputError(f"{name} is {type(function).__name__}, not a function")
        try:
            signature = inspect.signature(function)
        except ValueError:  # Some compiled functions have none.
            return
        in_order = list(signature.parameters)[: len(names)] == names and _binds(signature, *names)
        self.by_name = (
            not in_order and set(names) <= set(signature.parameters) and _binds(signature, **dict.fromkeys(names))
        )
        if not (self.by_name or _binds(signature, *names)):
            has = ", ".join(signature.parameters)
            raise InputError(f"{name} takes ({has}), but is to be called as {name}({', '.join(names)}); wrap it to fit")

    def pasteable(self, case: Case) -> list[str]:
        """Python that makes the arguments, and then the call."""
        lines = []
        for name, symbol in self.parameters:
            value = case.plain.argument(symbol)
            if isinstance(value, np.ndarray):
                options = f", dtype=np.{value.dtype}" if value.dtype != float else ""
                options += ', order="F"' if np.isfortran(value) else ""
                value = f"np.array({value.tolist()}{options})"
            lines.append(f"{name} = {value}")
        lines += [FORMS[case.kind].code.format(name) for name, symbol in self.parameters if symbol == case.reshaped]
        arguments = (f"{name}={name}" if self.by_name else name for name, _ in self.parameters)
        return [*lines, f"{self.name}({', '.join(arguments)})"]

    def __call__(self, case: Case) -> CallResult:
        given = {name: case.argument(symbol) for name, symbol in self.parameters}
        returned, error = None, None
        with silenced() as output, warnings.catch_warnings(record=True, action="always") as caught:
            try:
                returned = self.function(**given) if self.by_name else self.function(*given.values())
            except KeyboardInterrupt:
                raise
            except BaseException as raised:
                error = raised
        changed = [name for name, symbol in self.parameters if not _is_same(given[name], case.argument(symbol))]
        returned = FORMS[case.kind].answer(returned) if case.reshaped else returned
        return CallResult(returned, error, changed, bool(output.tell()), bool(caught))


def _is_same(first: Any, second: Any) -> bool:
    return np.array_equal(*(each.toarray() if issparse(each) else each for each in (first, second)))


def _binds(signature: inspect.Signature, /, *arguments: Any, **keywords: Any) -> bool:
    try:
        signature.bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


@contextmanager
def silenced() -> Iterator[io.StringIO]:
    """Collect what is printed, and give `input` nothing to wait for."""
    output, keyboard, sys.stdin = io.StringIO(), sys.stdin, io.StringIO()
    try:
        with redirect_stdout(output), redirect_stderr(output):
            yield output
    finally:
        sys.stdin = keyboard


def arrays_in(returned: Any, count: int) -> list[Array] | None:
    """The answer as `count` real arrays of any shapes, or None if it is not that."""
    parts = [returned] if count == 1 else returned
    if not isinstance(parts, tuple | list) or len(parts) != count:
        return None
    try:
        arrays = [
            np.ma.filled(part.astype(float), np.nan) if np.ma.is_masked(part) else np.asarray(part) for part in parts
        ]
        return [a.astype(float) for a in arrays] if returned is not None and all(map(_is_real, arrays)) else None
    except (TypeError, ValueError, OverflowError):
        return None


def _is_real(array: np.ndarray) -> bool:
    return array.dtype.kind in "iuf" or (array.dtype == object and all(hasattr(v, "__float__") for v in array.flat))


def has_shapes(answer: Sequence[Array], shapes: Sequence[tuple[int | None, ...]]) -> bool:
    return all(
        part.ndim == len(shape) and all(wanted in (None, has) for has, wanted in zip(part.shape, shape, strict=True))
        for part, shape in zip(answer, shapes, strict=True)
    )


def shape_text(shapes: Sequence[tuple[int | None, ...]]) -> str:
    texts = [f"an array of shape {shape}".replace("None", "k") if shape else "a number" for shape in shapes]
    return texts[0] if len(texts) == 1 else f"a tuple of {' and '.join(texts)}"


def returned_text(returned: Any, count: int) -> str:
    if (answer := arrays_in(returned, count) or arrays_in(returned, 1)) is not None:
        return shape_text([part.shape for part in answer])
    if isinstance(returned, tuple | list):
        return f"a {type(returned).__name__} of length {len(returned)}"
    if isinstance(returned, np.ndarray):
        return f"an array of {returned.dtype}"
    return "None" if returned is None else f"an object of type {type(returned).__name__}"
