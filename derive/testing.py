"""The audit as one call from a test: `derive.assert_solves(fit, "ridge")`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from derive import library
from derive.audit import Report, audit_function, check_generated
from derive.codegen import form_of
from derive.script import Derivation

Against = str | Path | Derivation


def audit_solver(
    function: Callable[..., Any],
    against: Against,
    *,
    role: str = "solve",
    digits: float | None = None,
    generated: bool = False,
    textbook: bool = False,
    portable: bool = False,
    name: str = "",
) -> Report:
    """Property-test a function against a library name, a script or a derivation.

    `role` is the derivation's function that it stands for. It passes if it is as accurate as a backward-stable solver;
    `digits` asks for only that many on well-conditioned data. `generated`, `textbook` and `portable` ask for what
    those forms of generated code promise.
    """
    derivation = library.load(against) if isinstance(against, str | Path) else getattr(against, "derivation", against)
    if not isinstance(derivation, Derivation):
        raise TypeError(f"against must be a library name, a script or a derivation, not {type(against).__name__}")
    if generated or textbook or portable:
        return check_generated(function, derivation, role, form_of(textbook, portable))
    label = Path(against).name if isinstance(against, str | Path) else "the objective"
    return audit_function(function, derivation, role=role, digits=digits, name=name, against=label)


def assert_solves(
    function: Callable[..., Any], against: Against, *, role: str = "solve", digits: float | None = None
) -> None:
    """Raise AssertionError, with the whole report, unless the function passes `audit_solver`."""
    __tracebackhide__ = True
    audit_solver(function, against, role=role, digits=digits).require()
