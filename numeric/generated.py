"""A generated function that carries its source, so that it can be pickled and read."""

import hashlib
import linecache
import sys
from functools import cache, update_wrapper
from types import ModuleType
from typing import Any


def module_from(source: str) -> ModuleType:
    """Under a name that its text decides. Tracebacks and `inspect` can show its lines."""
    name = f"generated_{hashlib.sha256(source.encode()).hexdigest()[:16]}"
    module, file = ModuleType(name), f"<{name}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    exec(compile(source, file, "exec"), vars(module))
    return module


@cache
def _imported(source: str) -> ModuleType:
    """Once for all copies, and where pickle finds the errors that it raises in a worker."""
    module = module_from(source)
    return sys.modules.setdefault(module.__name__, module)


class Generated:
    """The function `name` of the standalone module `source`. A pickle holds those two strings."""

    def __init__(self, source: str, name: str) -> None:
        self.source, self.name, self._function = source, name, getattr(_imported(source), name)
        update_wrapper(self, self._function)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._function(*arguments, **keywords)

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return Generated, (self.source, self.name)

    def __repr__(self) -> str:
        code = self._function.__code__
        return f"<generated {self.name}({', '.join(code.co_varnames[: code.co_argcount])})>"
