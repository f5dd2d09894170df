"""The promise of each routine at the top of `numeric.routines`, by name."""

import pkgutil
from functools import cache
from importlib import import_module

from numeric import promises, routines


def promise_of(routine: str) -> promises.Promise:
    """One that declares nothing has the defaults."""
    _import_routines()
    return promises.DECLARED.get(routine, promises.Promise())


@cache
def _import_routines() -> None:
    for module in pkgutil.iter_modules(routines.__path__):
        import_module(f"numeric.routines.{module.name}")
