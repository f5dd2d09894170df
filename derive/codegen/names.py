"""The Python names inside one generated function."""

import itertools
from collections.abc import Collection, Iterable

from derive.codegen.inline import routine_homes
from derive.derivation.exports import Parameter, python_name
from derive.terms import Op, Size, Term
from derive.terms.places import is_place

_BUILT_IN = ("np", "sparse", "linalg", "abs", "all", "float", "int", "len", "range", "sum", "partial")


class Names:
    """A symbol whose name the code needs for something else gains an underscore."""

    def __init__(self, parameters: Iterable[Parameter], functions: Collection[str]) -> None:
        self._taken = {*_BUILT_IN, *functions, *routine_homes()}
        self._names: dict[object, str] = {}
        self.sizes_used: set[str] = set()
        for name, symbol in parameters:
            self._names[_key(symbol)] = self.fresh(name)

    def fresh(self, wanted: str) -> str:
        name = python_name(wanted, self._taken)
        self._taken.add(name)
        return name

    def numbered(self, stem: str) -> str:
        return self.fresh(next(name for k in itertools.count(1) if (name := f"{stem}_{k}") not in self._taken))

    def of(self, symbol: Term) -> str:
        if is_place(symbol):  # which code counts from 0
            return self.size(symbol.data - 1)
        return self._named(_key(symbol), str(symbol.data))

    @property
    def whole_numbers(self) -> list[str]:
        """The names of sizes and of indices."""
        return [name for key, name in self._names.items() if not isinstance(key, Term) or key.op is Op.UNIT]

    def size_name(self, name: str) -> str:
        return self._named(Size.of(name), name)

    def size(self, size: Size) -> str:
        self.sizes_used.update(size.names)
        return size.written(" * ".join, self.size_name, "-")

    def _named(self, key: object, wanted: str) -> str:
        if key not in self._names:
            self._names[key] = self.fresh(wanted)
        return self._names[key]


def _key(symbol: Term) -> object:
    return symbol.data if symbol.op is Op.SIZE else symbol
