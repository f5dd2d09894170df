"""What the proofs need of each part of a convex objective: a line beneath it, and the gap above that line."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from derive.optimise.algebra.expander import Expander
from derive.optimise.convex.entries import summed
from derive.optimise.convex.forms import AffineForm
from derive.optimise.convex.numbers import as_scale
from derive.optimise.convex.refusals import OutOfReach
from derive.prover.products import Scale
from derive.terms import ONE, Op, Statement, Term, build
from derive.terms.entrywise import entry_at
from derive.terms.statement import nonnegative


class ArrayNames:
    def __init__(self, reserve: Callable[..., str]) -> None:
        self.reserve, self._arrays = reserve, dict[Term, Term]()

    def of(self, array: Term) -> Term:
        """The same name each time. An unknown needs no second one."""
        if array not in self._arrays and array.op is not Op.SYMBOL:
            letters = ("z", "r", "m", "q") if array.shape.cols == ONE else ("Z", "R", "M", "Q")
            self._arrays[array] = build.named(self.reserve(*letters), array)
        return self._arrays.get(array, array)


class Assumptions:
    """The facts, and the conditions on the data that convexity turns out to need."""

    def __init__(self, facts: Sequence[Statement], unknowns: Sequence[Term]) -> None:
        self.facts, self.unknowns = list(facts), unknowns
        self.needed: list[Statement] = []

    def holds(self, claim: Statement, *given: Statement) -> bool:
        return Expander([*self.facts, *self.needed, *given]).holds(claim)

    def require(self, value: Term, otherwise: str) -> None:
        """That a value of the data is not negative. It becomes a condition, unless it is never positive."""
        if self.holds(nonnegative(value)):
            return
        if self.holds(nonnegative(build.neg(value))):
            raise OutOfReach(otherwise)
        if value.is_scalar:  # Factors that are known not to be negative are left out.
            scale = as_scale(Expander(()).expand(value))
            doubtful = tuple((atom, 1) for atom, k in scale.powers if k % 2 and not self.holds(nonnegative(atom)))
            value = Scale(scale.number / abs(scale.number), doubtful).term()
        self.needed.append(nonnegative(value))


class ConvexPart(ABC):
    """Σ φ(zᵢ) over the entries of an affine array z."""

    def __init__(self, form: AffineForm, written: Term, naming: ArrayNames) -> None:
        self.form, self.written, self.naming, self.indices = form, written, naming, form.indices
        self.argument = naming.of(form.array)  # z

    def at(self, array: Term) -> Term:
        return entry_at(array, self.indices)

    def total(self, entry: Term) -> Term:
        return summed(entry, self.indices)

    def gaps(self, array: Term) -> Term:
        return self.total(self.gap(array))

    def symbol(self, *names: str) -> Term:
        """A new one, of the shape of z."""
        return build.symbol(self.naming.reserve(*names), *self.form.design.shape)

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
