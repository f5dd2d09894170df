"""The source of the solvers that ship in `numeric`."""

from importlib import import_module

from derive.codegen import shipped
from derive.library._scripts import load, names

# These also take Dask arrays, through the entry points of numeric.chunked.
_CHUNKED = ("ols", "ridge", "mle", "logistic")


def shipped_sources() -> dict[str, str]:
    """By file name, for each entry that has code."""
    chunked = dict.fromkeys(import_module("numeric.chunked").__all__, "numeric.chunked")
    entries = (name for name in names() if load(name).functions)
    return {f"{name}.py": shipped(load(name), chunked if name in _CHUNKED else {}) for name in entries}
