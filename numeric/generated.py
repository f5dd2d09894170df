"""A generated function that carries its source, so that it can be pickled and read."""

import hashlib
import linecache
import sys
from functools import update_wrapper
from types import ModuleType
from typing import Any


def module_from(source: str) -> ModuleType:
    """Loaded once, under a name that its text decides. Tracebacks and `inspect` can show its lines."""
    name = f"generated_{hashlib.sha256(source.encode()).hexdigest()[:16]}"
    if name not in sys.modules:
        module, file = ModuleType(name), f"<{name}>"
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        exec(compile(source, file, "exec"), vars(module))
        sys.modules[name] = module
    return sys.modules[name]


class Generated:
    """The function `name` of the standalone module `source`. A pickle holds those two strings."""

    def __init__(self, source: str, name: str) -> None:
        self.source, self.name, self._function = source, name, getattr(module_from(source), name)
        update_wrapper(self, self._function)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._function(*arguments, **keywords)

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return Generated, (self.source, self.name)

    def __repr__(self) -> str:
        code = self._function.__code__
        return f"<generated {self.name}({', '.join(code.co_varnames[: code.co_argcount])})>"
