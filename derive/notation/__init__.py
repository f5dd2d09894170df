"""LaTeX, shell notation and SymPy in; Unicode, LaTeX and SymPy out. See docs/notation.md."""

from typing import Any

from derive.notation.printing.tex import latex
from derive.notation.printing.text import describe, unicode
from derive.notation.reading import Formula, Readings, parse, read, readings
from derive.notation.scope import Family, Reading, Scope
from derive.terms import Statement, Term

__all__ = [
    "Family",
    "Formula",
    "Reading",
    "Readings",
    "Scope",
    "describe",
    "latex",
    "parse",
    "read",
    "readings",
    "to_sympy",
    "unicode",
]


def to_sympy(formula: Term | Statement, scope: Scope | None = None) -> Any:
    """The SymPy form, made of the user's own symbols where the scope has seen them. Only now is SymPy imported."""
    from derive.notation.bridge.to_sympy import convert

    return convert(formula, scope or Scope())
