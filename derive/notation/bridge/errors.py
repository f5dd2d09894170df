"""The bridge's errors, which can be caught without loading SymPy."""

from derive.terms import InputError


class NameClash(InputError):
    """Two SymPy symbols in one formula have the same name."""

    def __init__(self, name: str) -> None:
        super().__init__(f"each SymPy symbol needs a name of its own, and {name!r} is not one; rename it")
        self.name = name
