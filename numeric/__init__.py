"""Solvers, generated from checked derivations: `from numeric import ridge`."""

from importlib import import_module
from importlib.resources import files
from types import ModuleType

__all__ = sorted(path.name[:-3] for path in files("numeric.solvers").iterdir() if not path.name.startswith(("_", ".")))


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(f"module 'numeric' has no attribute {name!r}; its solvers are {', '.join(__all__)}")
    return import_module(f"numeric.solvers.{name}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
