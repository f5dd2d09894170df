"""Certificates: plain data that says how a claim follows. Anyone may make one; only `check` gives it force."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, cast

from derive.kernel.algebra import Algebra
from derive.kernel.normal_form import Fact, Reader
from derive.kernel.polynomial import Letter, Polynomial, Rational
from derive.terms import Size, Statement, Term
from derive.terms.binding import free_symbols


@dataclass(frozen=True, eq=False)
class Rule:
    """For all sizes and all values of its symbols, `gives` holds wherever `needs` do."""

    name: str
    gives: Statement
    says: str
    needs: Sequence[Statement] = ()

    @cached_property
    def symbols(self) -> tuple[Term, ...]:
        sides = (side for statement in (*self.needs, self.gives) for side in statement.sides)
        return tuple(dict.fromkeys(symbol for side in sides for symbol in free_symbols(side)))

    def reader(self, algebra: Algebra, values: Mapping[str, Polynomial | Size]) -> Reader:
        """Reads the rule at these values of its symbols. Sizes that their shapes do not fix are given too."""
        sizes = {name: value for name, value in values.items() if isinstance(value, Size)}
        matrices = {symbol: cast(Polynomial, values[symbol.data]) for symbol in self.symbols}
        for symbol, value in matrices.items():
            for pattern, size in zip(symbol.shape, value.shape, strict=True):
                if pattern.names and pattern == Size.of(pattern.names[0]):
                    sizes.setdefault(pattern.names[0], size)
        return Reader(algebra, matrices, sizes)


@dataclass(frozen=True, eq=False)
class Step:
    """A fact. Without one of the reasons below, it must be evident."""

    fact: Fact

    @property
    def value(self) -> Polynomial:
        return self.fact.value

    @property
    def sources(self) -> Sequence[Step]:
        return ()


@dataclass(frozen=True, eq=False)
class Given(Step):
    """A hypothesis, at some values of its indices."""

    statement: Statement
    indices: Mapping[Term, Polynomial] = field(default_factory=dict)


class Row(NamedTuple):
    """factor · left · op(F) · right, where `source` shows that F is zero; or factor · left · tr(right · F)."""

    source: Step
    left: Polynomial = Polynomial.scalar()
    right: Polynomial = Polynomial.scalar()
    op: Literal["plain", "transpose", "trace"] = "plain"
    factor: Rational = 1

    def value(self, algebra: Algebra) -> Polynomial:
        left, zero = self.left * self.factor, self.source.value
        if self.op == "trace":
            return left * algebra.trace(self.right * zero)
        return left * (zero.T if self.op == "transpose" else zero) * self.right


@dataclass(frozen=True, eq=False)
class Combined(Step):
    """The value is the sum of the rows, and so zero; or it differs from the value of `base` by that sum."""

    rows: Sequence[Row]
    base: Step | None = None

    @property
    def sources(self) -> Sequence[Step]:
        return [*([self.base] if self.base else []), *(row.source for row in self.rows)]


@dataclass(frozen=True, eq=False)
class Inferred(Step):
    premises: Sequence[Step]

    @property
    def sources(self) -> Sequence[Step]:
        return self.premises


@dataclass(frozen=True, eq=False)
class Applied(Inferred):
    rule: Rule
    values: Mapping[str, Polynomial | Size]


@dataclass(frozen=True, eq=False)
class Congruent(Inferred):
    """f(A) − f(B) is zero, since each A − B is. The letter is f(A)."""

    letter: Letter


@dataclass(frozen=True, eq=False)
class Summed(Inferred):
    """What holds for each value of an index holds for the sum over it, or for the diagonal matrix of the values."""

    index: Letter
    as_diagonal: bool = False


@dataclass(frozen=True, eq=False)
class Supposed(Step):
    """One of the cases of a later `Cases`."""


@dataclass(frozen=True, eq=False)
class Cases(Inferred):
    """The fact holds when a scalar is positive, when it is zero and when it is negative."""

    scalar: Polynomial


@dataclass(frozen=True, eq=False)
class Absurd(Inferred):
    """The premise is plainly false, so this case does not arise."""


@dataclass(frozen=True)
class Sequent:
    """A goal under hypotheses. Each of them remembers the original hypotheses that it comes from."""

    goal: Statement
    hypotheses: Mapping[Statement, frozenset[Statement]]
    used: frozenset[Statement] = frozenset()

    @staticmethod
    def of(goal: Statement, hypotheses: Iterable[Statement]) -> Sequent:
        return Sequent(goal, {hypothesis: frozenset([hypothesis]) for hypothesis in hypotheses})

    def origins(self, hypotheses: Iterable[Statement]) -> frozenset[Statement]:
        return frozenset().union(*(self.hypotheses[hypothesis] for hypothesis in hypotheses))

    def aimed_at(self, goal: Statement, using: Iterable[Statement] = ()) -> Sequent:
        return replace(self, goal=goal, used=self.used | self.origins(using))

    def assuming(self, statements: Iterable[Statement], using: Iterable[Statement] = ()) -> Sequent:
        return replace(self, hypotheses={**dict.fromkeys(statements, self.origins(using)), **self.hypotheses})


@dataclass(frozen=True, eq=False)
class Reformulation:
    """A rule about whole claims. It gives the sequents that are enough to prove one, or None if it does not apply."""

    name: str
    apply: Callable[[Sequent], Sequence[Sequent] | None]
    says: str


@dataclass(frozen=True)
class Reformulated:
    rule: Reformulation
    parts: Sequence[Certificate]


@dataclass(frozen=True)
class Derived:
    algebra: Algebra
    step: Step


Certificate = Reformulated | Derived


def in_order(last: Step) -> list[Step]:
    """The steps that `last` rests on, each after its sources."""
    order: list[Step] = []
    seen = {last}
    path = [(last, iter(last.sources))]
    while path:
        source = next((step for step in path[-1][1] if step not in seen), None)
        if source is None:
            order.append(path.pop()[0])
        else:
            seen.add(source)
            path.append((source, iter(source.sources)))
    return order
