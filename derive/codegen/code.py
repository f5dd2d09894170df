"""Python expressions as text, each knowing how tightly it binds."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple


class Binding(IntEnum):
    SUM = 1
    PRODUCT = 2
    SIGN = 3
    POWER = 4
    ATOM = 5


class Code(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM

    def within(self, binding: Binding) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    def attribute(self, suffix: str) -> "Code":
        return Code((f"({self.text})" if self.text.isdigit() else self.within(Binding.ATOM)) + suffix)

    def times(self, operator: str, other: "Code") -> "Code":
        return Code(f"{self.within(Binding.PRODUCT)} {operator} {other.within(Binding.SIGN)}", Binding.PRODUCT)


def call(function: str, *arguments: Code | str) -> Code:
    return Code(f"{function}({', '.join(a if isinstance(a, str) else a.text for a in arguments)})")


def joined(parts: Sequence[tuple[bool, Code]]) -> Code:
    """A sum of parts, each with whether it is subtracted."""
    text = " ".join(f"{'-' if negative else '+'} {part.within(Binding.PRODUCT)}" for negative, part in parts)
    return Code(text[2:] if text.startswith("+") else f"-{text[2:]}", Binding.SUM)
