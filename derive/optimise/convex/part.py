"""What the proofs need of each part of a convex objective: a line beneath it, and the gap above that line."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

from derive.optimise.algebra.expander import Expander, involves
from derive.optimise.convex.entries import summed
from derive.optimise.convex.forms import Form, OutOfReach
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.entrywise import entry_at

Namer = Callable[..., str]


class Assumptions:
    """The facts, and the conditions on the data that convexity turns out to need."""

    def __init__(self, facts: Sequence[Statement], unknowns: Sequence[Term]) -> None:
        self.facts, self.unknowns = list(facts), unknowns
        self.needed: list[Statement] = []

    def holds(self, claim: Statement, *given: Statement) -> bool:
        return Expander([*self.facts, *self.needed, *given]).holds(claim)

    def require(self, value: Term, otherwise: str) -> None:
        """That a value of the data is not negative. It becomes a condition, unless it is never positive."""
        if not self.holds(claim := Statement(value, Relation.AT_LEAST, build.zero(value.shape))):
            if self.holds(Statement(value, Relation.AT_MOST, claim.right)):
                raise OutOfReach(otherwise)
            self.needed.append(claim)


class Part(ABC):
    """Σ φ(zᵢ) over the entries of an affine array z."""

    def __init__(self, form: Form, written: Term, name: Namer) -> None:
        self.form, self.written, self.name, self.indices = form, written, name, form.indices

    @cached_property
    def argument(self) -> Term:
        """z. An unknown needs no second name."""
        array = self.form.array
        return array if array.op is Op.SYMBOL else build.named(self.name("z", "r", "m", "q"), array)

    def at(self, array: Term) -> Term:
        return entry_at(array, self.indices)

    def total(self, entry: Term) -> Term:
        return summed(entry, self.indices)

    def gaps(self, array: Term) -> Term:
        return self.total(self.gap(array))

    def symbol(self, *names: str) -> Term:
        """A new one, of the shape of z."""
        return build.symbol(self.name(*names), *self.form.design.shape)

    @property
    @abstractmethod
    def value(self) -> Term | None:
        """Its share of the objective. A constraint has none."""

    @property
    @abstractmethod
    def slopes(self) -> Term:
        """The array of the slopes of the lines."""

    @abstractmethod
    def gap(self, array: Term) -> Term:
        """How far φ is above its line, at one entry of an array that stands for z. It is never negative."""

    def allowed(self, array: Term) -> list[Statement]:
        """What such an array must meet."""
        return []
