"""The kinds of thing that a document can have said."""

from dataclasses import dataclass
from enum import Enum, auto

from derive.notation.syntax import Node
from derive.notes.documents.source import Place
from derive.notes.prose.trees import is_numeric


class Role(Enum):
    SHAPE = auto()
    FACT = auto()
    LAW = auto()  # a distribution or a moment; used only where something is random
    DEFINITION = auto()  # name := body
    VALUE = auto()  # name = formula, for a name that elsewhere is a variable
    RESPONSE = auto()  # y := Xβ + ε; used only where something is random
    NOISE = auto()  # the same model as ε := y − Xβ; used elsewhere, so that y stays fixed under a derivative


@dataclass(frozen=True, eq=False)
class Entry:
    role: Role
    tree: Node
    about: frozenset[str]  # it bears on a line that uses all of these names
    place: Place | None  # None if it came from the command line
    optional: bool = False  # a special case or a premise: a line is first tried without it
    provisional: bool = False  # a theorem's formula, before its proof
    serial: int = 0
    section: int = 0
    replaces: "Entry | None" = None
    is_ahead: bool = False  # a definition that is in use before its line is reached
    is_proved: bool = False  # a value that was derived, and not only stated

    @property
    def subject(self) -> str:
        return min(self.about)

    @property
    def body(self) -> Node:
        return self.tree.args[1]

    @property
    def is_meaning(self) -> bool:
        return self.role not in (Role.SHAPE, Role.FACT, Role.LAW)

    @property
    def is_supposed(self) -> bool:
        """An equation that later lines may rest on, but need not."""
        return self.role is Role.FACT and self.optional

    @property
    def is_example(self) -> bool:
        """A value in numbers, or a size such as 3 × 2."""
        return self.place is not None and (self.is_meaning or self.role is Role.SHAPE) and is_numeric(self.body)


@dataclass(frozen=True, eq=False)
class OpenGoal:
    """What an unknown satisfies: `tree` is an equation, or an objective that is stationary there."""

    tree: Node | None  # None if it could not be read
    variable: Node | None  # None if any of its symbols may be the unknown
    group: object  # goals that hold together, such as the partial derivatives of one function
    place: Place
    is_stated: bool = False  # the text says that it holds, and does not merely mention the objective
    is_weak: bool = False  # it may be only a term of the objective, or lack a constraint
    serial: int = 0
    section: int = 0
    sense: str = ""  # "min" or "max", if the text says which is wanted of an objective


@dataclass(frozen=True)
class CarriedSlip:
    """A refuted line, and what would be known if it were believed."""

    place: Place
    equation: Node
    entry: Entry | None = None
    goal: OpenGoal | None = None
