"""Getting a function out of a user's file."""

import ast
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from derive.audit.calling import silenced
from derive.terms import InputError

_MODULE = "_derive_audited"


def load_function(target: str) -> tuple[Callable[..., Any], str]:
    """The function that `FILE.py:FUNCTION` names, and that name."""
    file, _, name = target.rpartition(":")
    if not file.endswith(".py") or not name:
        raise InputError(f"name the function as FILE.py:FUNCTION, such as mine.py:fit, not {target}")
    found: Any = load_module(Path(file))
    for part in name.split("."):
        if not hasattr(found, part):
            tree = ast.parse(Path(file).read_bytes())
            defined = ", ".join(node.name for node in tree.body if isinstance(node, ast.FunctionDef)) or "no function"
            raise InputError(f"{file} has no function {name}; it defines {defined}")
        found = getattr(found, part)
    return found, name


def load_module(path: Path) -> ModuleType:
    """Import the file as `python FILE` would find its neighbours, but not as `__main__`, and without its output."""
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    module = ModuleType(_MODULE)
    module.__file__, arguments = str(path.resolve()), sys.argv
    sys.modules[_MODULE], sys.argv = module, [str(path)]
    sys.path.insert(0, str(path.resolve().parent))
    try:
        with silenced():
            exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        raise InputError(f"{error.filename or path}:{error.lineno or 1}: SyntaxError: {error.msg}") from None
    except (Exception, SystemExit) as error:
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is vars(module)]
        place = f"{path}:{lines[-1]}" if lines else path
        if isinstance(error, SystemExit):
            raise InputError(f'{place}: importing it calls exit; put that under `if __name__ == "__main__":`') from None
        raise InputError(f"{place}: importing it raises {type(error).__name__}: {error}") from None
    finally:
        sys.argv = arguments
    return module
