"""What is known so far: symbols with their shapes, definitions and hypotheses."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

from derive.notation.choices import Doubt, Gap, Note
from derive.notation.parsing.lexicon import Lexicon
from derive.notation.printing.text import unicode
from derive.terms import ONE, Size, Statement, Term
from derive.terms.binding import free_symbols

Layout = Literal["gradient", "numerator", "denominator"]
Part = Literal["entries", "rows", "columns", "row vectors"]


class Family(NamedTuple):
    """What x_i is: an entry of a vector, a row or a column of a matrix as a column vector, or a row as it lies."""

    parent: str
    part: Part


@dataclass
class Scope:
    symbols: dict[str, Term] = field(default_factory=dict)  # in the order declared, then in the order met
    definitions: dict[str, Term] = field(default_factory=dict)  # Op.NAMED; a function's arguments are its parameters
    facts: list[Statement] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)  # what was chosen where the text allowed several readings
    gaps: list[Gap] = field(default_factory=list)

    declared: set[str] = field(default_factory=set)  # the symbols whose shapes were written, not inferred
    sizes: set[str] = field(default_factory=set)  # the size names that were written; no two are ever merged
    invented: set[str] = field(default_factory=set)  # the other size names; a later formula may merge or rename them
    unwritten: set[str] = field(default_factory=set)  # invented names that are fixed now, and so among `sizes`

    families: dict[str, Family] = field(default_factory=dict)  # by the name without its index: "x" for x_i
    indices: set[str] = field(default_factory=lambda: {"i", "j"})  # subscripts that are indices outside a sum too
    layout: Layout = "gradient"  # the layout of derivatives to try first
    is_from_prose: bool = False  # the text around the formulas may say more of them than the givens do
    patience: int = 30_000  # how many nodes the search for undeclared shapes may read, over all its attempts

    fonts: dict[str, str] = field(default_factory=dict)  # in which each name was declared
    aliases: dict[tuple[str, str], str] = field(default_factory=dict)  # a letter that means another thing in a font
    originals: dict[str, Any] = field(default_factory=dict)  # the user's own SymPy symbols, by name

    @property
    def inferred(self) -> list[str]:
        """The shapes and the readings that the input left open, a sentence each."""
        shapes = [shape_sentence(self.symbols[name]) for name in self.symbols if name not in self.declared]
        return shapes + [note.says for note in self.notes]

    def copy(self) -> Scope:
        return Scope(**{each.name: copy(getattr(self, each.name)) for each in fields(self)})

    def vocabulary(self) -> Lexicon:
        functions = {name for name, term in self.definitions.items() if len(term.args) > 1}
        return Lexicon({*self.symbols, *self.definitions, *self.sizes}, functions)

    def forget(self, name: str) -> None:
        """Free a name for a new meaning. The facts and definitions that rest on a forgotten symbol go with it."""
        self.definitions.pop(name, None)
        self.declared.discard(name)
        self.families = {stem: family for stem, family in self.families.items() if family.parent != name}
        if symbol := self.symbols.pop(name, None):
            self.facts = [fact for fact in self.facts if all(symbol not in free_symbols(side) for side in fact.sides)]
            self.definitions = {key: term for key, term in self.definitions.items() if symbol not in term.walk()}

    def rewrite(self, change: Callable[[Term], Term]) -> None:
        """Apply a change to every fact and definition."""
        self.facts = [fact.map(change) for fact in self.facts]
        self.definitions = {name: term.with_args(*map(change, term.args)) for name, term in self.definitions.items()}


def shape_sentence(symbol: Term) -> str:
    rows, cols = symbol.shape
    shape = "a scalar" if symbol.is_scalar else f"a vector of length {rows}" if cols == ONE else str(symbol.shape)
    return f"{unicode(symbol)} is {shape} (inferred)"


@dataclass(frozen=True)
class Reading:
    items: list[Term | tuple[Statement, ...]]  # one for each formula; a = b = c gives two statements
    scope: Scope
    inferred: list[str] = field(default_factory=list)  # the part of `scope.inferred` that these formulas brought
    resized: dict[str, Size] = field(default_factory=dict)  # invented sizes of the old scope that have changed
    doubts: tuple[Doubt, ...] = ()  # each with the answer that this reading takes
    cost: float = 0  # of the choices that make the shapes fit
    strain: float = 0  # of the matrices that a choice of rows or columns leaves square

    def departures(self, other: Reading) -> list[tuple[Doubt, Doubt]]:
        """The doubts that the two readings answer differently, as each has them."""
        theirs = {doubt.key: doubt for doubt in other.doubts}
        return [
            (doubt, theirs[doubt.key]) for doubt in self.doubts if theirs.get(doubt.key, doubt).taken != doubt.taken
        ]
