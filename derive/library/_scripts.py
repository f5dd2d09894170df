"""Finding and running derivation scripts."""

from __future__ import annotations

import ast
import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import derive
from derive.terms import InputError

if TYPE_CHECKING:
    from derive.script import Derivation

_FOLDER = Path(__file__).parent
# The reading order. Any others follow by name.
_FIRST = (
    *("ols", "ridge", "tikhonov", "mle", "projection", "intercept", "gradient_descent", "sampling", "map", "weighted"),
    *("filter_factors", "smoothing", "levenberg_marquardt", "matrix_factorisation", "lasso", "lars"),
    *("logistic", "svm", "gaussian"),
)


def names() -> list[str]:
    """The library's entries, in reading order."""
    found = sorted(path.stem for path in _FOLDER.glob("[!_.]*.py"))
    return sorted(found, key=lambda name: _FIRST.index(name) if name in _FIRST else len(_FIRST))


def summary(name: str) -> str:
    """The first line of an entry's docstring. The script is not run."""
    return (ast.get_docstring(ast.parse(path_of(name).read_text(encoding="utf-8"))) or "").partition("\n")[0]


def path_of(target: str | Path) -> Path:
    """The script for a library name or a path."""
    if isinstance(target, str) and (name := target.replace("-", "_")) in names():
        return _FOLDER / f"{name}.py"
    path = Path(target)
    if path.suffix != ".py":
        raise InputError(f"{target} is neither a script ending in .py nor one of {', '.join(names())}")
    if not path.is_file():
        raise InputError(f"there is no script {target}")
    return path


def load(target: str | Path) -> Derivation:
    """Run a library entry or a script, and return its one derivation."""
    first, *others = load_all(target).items()
    if others:
        found = ", ".join(name for name, _ in (first, *others))
        raise InputError(f"{target} has several derivations ({found}); keep one in a script of its own")
    return first[1]


def load_all(target: str | Path) -> dict[str, Derivation]:
    """The derivations that a script leaves in its variables, by variable."""
    path = path_of(target)
    return dict(_run_once(path) if path.parent == _FOLDER else _run(path))


def _run(path: Path) -> list[tuple[str, Derivation]]:
    with _as_script(path):
        variables = runpy.run_path(str(path), run_name="__main__")
    found: dict[Derivation, str] = {}
    for name, value in variables.items():
        if isinstance(value, derive.Derivation | derive.Optimisation):
            found.setdefault(getattr(value, "derivation", value), name)
    if not found:
        raise InputError(f"{path} has no derivation; assign one to a variable, as in d = derive.minimize(...)")
    if empty := next((name for derivation, name in found.items() if not derivation.steps), None):
        raise InputError(f"{path}: the derivation {empty} has no steps, so nothing was checked")
    return [(name, derivation) for derivation, name in found.items()]


_run_once = cache(_run)


@contextmanager
def _as_script(path: Path) -> Iterator[None]:
    """As Python runs it, but that it prints to standard error, and its errors become messages."""
    arguments, search = sys.argv, sys.path
    sys.argv = [str(path)]
    sys.path = search if path.parent == _FOLDER else [str(path.resolve().parent), *search]
    try:
        with redirect_stdout(sys.stderr):
            yield
    except derive.StepError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(_described(path, error)) from error
    finally:
        sys.argv, sys.path = arguments, search


def _described(path: Path, error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"{error.filename or path}:{error.lineno or 1}: {type(error).__name__}: {error.msg}"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename).name == path.name]
    place = f"{path}:{frames[-1].lineno}" if frames else str(path)
    if isinstance(error, SystemExit):
        return f"{place}: the script called exit before its derivation could be used"
    return f"{place}: {error}" if isinstance(error, InputError) else f"{place}: {type(error).__name__}: {error}"
