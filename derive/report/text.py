"""Running text with formulas in it. A string is always plain text, never markup."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from unicodedata import category

from derive import operators as ops
from derive.exact import Value
from derive.notation import describe, latex, unicode
from derive.report.counterexample import latex_value, rows_of
from derive.terms import ONE, Statement, Term, build


@dataclass(frozen=True)
class Math:
    latex: str  # made by the printer, so that it holds no markup of the user's
    text: str  # the same in Unicode, for a screen reader


@dataclass(frozen=True)
class Verbatim:
    text: str


@dataclass(frozen=True)
class Reference:
    """The number of a step, as in "by (3)"."""

    number: int


Inline = str | Math | Verbatim | Reference
Text = tuple[Inline, ...]


@dataclass(frozen=True)
class Paragraph:
    text: Text


@dataclass(frozen=True)
class Display:
    """Formulas on a line of their own, side by side."""

    formulas: tuple[Math, ...]


Prose = list[Paragraph | Display]


def paragraph(*parts: Inline | Term | Statement) -> Paragraph:
    return Paragraph(tuple(formula(part) if isinstance(part, Term | Statement) else part for part in parts))


def formula(item: Term | Statement) -> Math:
    return Math(latex(item), unicode(item))


def plain(text: Text) -> str:
    return "".join(p if isinstance(p, str) else f"({p.number})" if isinstance(p, Reference) else p.text for p in text)


def tidy(text: str) -> str:
    """One line, with no control code that could hide or reorder what follows."""
    return "".join(" " if c.isspace() else "�" if category(c) in ("Cc", "Cf", "Cs") else c for c in text)


def listed(items: Iterable[Sequence[Inline]]) -> Text:
    """a, b and c."""
    *others, last = list(items) or [()]
    commas = [part for item in others for part in (*item, ", ")]
    return (*commas[:-1], " and ", *last) if others else tuple(last)


def in_words(statement: Statement) -> Text:
    """A hypothesis as people say it: "X has full column rank"."""
    if (words := describe(statement)) == unicode(statement):
        return (formula(statement),)
    subject = formula(statement.left.args[0] if statement.left.op is ops.rank else statement.left)
    return (subject, words.removeprefix(subject.text)) if words.startswith(subject.text) else (formula(statement),)


def membership(symbol: Term) -> Math:
    rows, cols = symbol.shape
    sizes = [
        formula(build.size(size)) for size in (() if symbol.is_scalar else (rows,) if cols == ONE else (rows, cols))
    ]
    power = r" \times ".join(f"({size.latex})" if " " in size.text and cols != ONE else size.latex for size in sizes)
    space = rf"\mathbb{{R}}^{{{power}}}" if power else r"\mathbb{R}"
    return Math(rf"{latex(symbol)} \in {space}", f"{unicode(symbol)}, {_kind_of(symbol)}")


def _kind_of(symbol: Term) -> str:
    if symbol.is_scalar:
        return "a number"
    return (
        f"a vector of length {symbol.shape.rows}" if symbol.shape.cols == ONE else f"a matrix of shape {symbol.shape}"
    )


def exact_value(value: Value) -> Math:
    """A matrix of fractions is written over their common denominator."""
    rows = rows_of(value) if isinstance(value, list) else []
    entries = [entry for row in rows for entry in row]
    is_rational = len(entries) > 1 and all(isinstance(entry, int | Fraction) for entry in entries)
    denominator = math.lcm(*(entry.denominator for entry in entries)) if is_rational else 1
    shown = _approximate(value) if isinstance(value, str) and value.startswith("≈") else latex_value(value)
    if denominator > 1:
        shown = rf"\frac{{1}}{{{denominator}}} {latex_value([[e * denominator for e in row] for row in rows])}"
    spoken = f"[{'; '.join(', '.join(map(str, row)) for row in rows)}]" if rows else str(value)
    return Math(shown, spoken.replace("-", "−"))


def _approximate(value: str) -> str:
    digits, _, exponent = value.removeprefix("≈ ").partition("e")
    return rf"\approx {digits}" + (rf" \times 10^{{{int(exponent)}}}" if exponent else "")


def has_value(name: Math, value: Value) -> Math:
    shown, sign = exact_value(value), " " if isinstance(value, str) else " = "  # Text brings its own ≈.
    return Math(name.latex + sign + shown.latex, name.text + sign + shown.text)


def assignments(values: Mapping[str, Value]) -> Display:
    return Display(tuple(has_value(formula(build.symbol(name)), value) for name, value in values.items()))
