"""A proof as the search builds it. It has no force: it is written out as a certificate, for the kernel to check."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from derive.kernel.algebra import Algebra
from derive.kernel.inference import multiple
from derive.kernel.normal_form import Fact
from derive.kernel.polynomial import Letter, Polynomial, Rational
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import Size, Statement, Term
from derive.terms.rule import Rule


@dataclass(frozen=True, eq=False)
class Inference:
    """A fact. Without one of the reasons below, it must be evident."""

    fact: Fact

    @property
    def value(self) -> Polynomial:
        return self.fact.value

    @property
    def sources(self) -> Sequence[Inference]:
        return ()


@dataclass(frozen=True, eq=False)
class Given(Inference):
    """A hypothesis, at some values of its indices."""

    statement: Statement
    indices: Mapping[Term, Polynomial] = field(default_factory=dict)


class Row(NamedTuple):
    """factor · left · op(F) · right, where `source` shows that F is zero; or factor · left · tr(right · F)."""

    source: Inference
    left: Polynomial = Polynomial.scalar()
    right: Polynomial = Polynomial.scalar()
    op: Literal["plain", "transpose", "trace"] = "plain"
    factor: Rational = 1

    def value(self, algebra: Algebra) -> Polynomial:
        return multiple(algebra, self.left * self.factor, self.op, self.source.value, self.right)


@dataclass(frozen=True, eq=False)
class Combined(Inference):
    """The value is the sum of the rows, and so zero; or it differs from the value of `base` by that sum."""

    rows: Sequence[Row]
    base: Inference | None = None

    @property
    def sources(self) -> Sequence[Inference]:
        return [*(row.source for row in self.rows), *([self.base] if self.base else [])]


@dataclass(frozen=True, eq=False)
class Inferred(Inference):
    premises: Sequence[Inference]

    @property
    def sources(self) -> Sequence[Inference]:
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
class Picked(Inference):
    """A value equals itself with its entries picked."""

    whole: Polynomial


@dataclass(frozen=True, eq=False)
class Supposed(Inference):
    """One of the cases of a later `Cases`."""


@dataclass(frozen=True, eq=False)
class Cases(Inferred):
    """The fact holds when a scalar is positive, when it is zero and when it is negative."""

    scalar: Polynomial


@dataclass(frozen=True, eq=False)
class Absurd(Inferred):
    """The premise is plainly false, so this case does not arise."""


@dataclass(frozen=True)
class Reformulated:
    rule: Reformulation
    parts: Sequence[Outline]


@dataclass(frozen=True)
class Derived:
    sequent: Sequent
    algebra: Algebra
    step: Inference


Outline = Reformulated | Derived


def in_order(last: Inference) -> list[Inference]:
    """The steps that `last` rests on, each after its sources."""
    order: list[Inference] = []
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
