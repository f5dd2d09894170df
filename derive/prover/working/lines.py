"""The working as the search builds it: terms and statements, each with its reason."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count, pairwise
from typing import NamedTuple

from derive.notation import unicode
from derive.terms import Relation, Statement, Term, build
from derive.terms.binding import size_names


@dataclass(frozen=True, eq=False)
class Known:
    """What a line may cite: a hypothesis, an earlier step, or a lemma, which is worked only once it is cited."""

    statement: Statement
    number: int = 0  # of the step that shows it
    work: Callable[[], Rows | None] | None = None
    source: Known | None = None  # what it restates, and is cited as

    def restated(self, statement: Statement) -> Known:
        return replace(self, statement=statement, source=self.source or self)

    @cached_property
    def rows(self) -> Rows | None:
        return self.work() if self.work else ()

    @property
    def is_given(self) -> bool:
        return not (self.number or self.work)

    @property
    def cited(self) -> Words:
        return ("since " if self.is_given else "by ", self)

    @property
    def restating(self) -> Why:
        """For a line that only repeats it."""
        return Why(("given",) if self.is_given else self.cited)


Words = tuple[str | Term | Statement | Known, ...]


class Why(NamedTuple):
    says: Words
    back: Words = ()  # for the same move made the other way, where its name differs

    @staticmethod
    def of(says: str, back: str = "") -> Why:
        return Why((says,), (back,) if back else ())

    @property
    def reversed(self) -> Why:
        return Why(self.back or self.says, self.says)

    @property
    def cites(self) -> list[Known]:
        return [word for word in self.says if isinstance(word, Known)]


class Row(NamedTuple):
    statement: Statement
    why: Why
    heading: Words = ()
    is_link: bool = False  # of a chain, which the next link may go on with


Rows = tuple[Row, ...]


class Link(NamedTuple):
    """The move to a term, from the one before it."""

    term: Term
    why: Why = Why(())
    relation: Relation = Relation.EQUAL


def backwards(links: Sequence[Link]) -> list[Link]:
    """A chain of equal terms, read from its end."""
    return [Link(links[-1].term), *(Link(a.term, b.why.reversed) for a, b in reversed(list(pairwise(links))))]


def rows_of(links: Sequence[Link]) -> Rows:
    return tuple(Row(Statement(a.term, b.relation, b.term), b.why, is_link=True) for a, b in pairwise(links))


def headed(heading: Words, rows: Rows) -> Rows:
    first = rows[0]
    return (first._replace(heading=(*heading, *(" ",) * bool(first.heading), *first.heading)), *rows[1:])


def joined(parts: Iterable[Words], between: str = "; ") -> Words:
    distinct = {
        tuple(unicode(w) if isinstance(w, Term | Statement) else w for w in part): part for part in parts if part
    }
    return tuple(word for part in distinct.values() for word in (between, *part))[1:]


def because(rules: Sequence[Words], cited: Iterable[Known]) -> Words:
    """The rules; then what is given; then "by (2) and (3)"."""
    cited = list(cited)
    given, shown = (joined([(known,) for known in cited if known.is_given == kind], " and ") for kind in (True, False))
    return joined([*rules, given and (*("since ",) * (not any(rules)), *given), shown and ("by ", *shown)])


def defining(names: Iterable[Term]) -> Why:
    return Why(("definition of ", *joined([(build.symbol(name.data),) for name in names], " and ")))


class Namer:
    """Gives out names that mean nothing in some statements."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        sides = [side for statement in statements for side in statement.sides]
        self.taken = {*size_names(sides), *(x.data for side in sides for x in side.walk() if isinstance(x.data, str))}

    def unused(self, *names: str) -> str:
        numbered = (f"{names[0]}_{k}" for k in count(1))
        self.taken.add(name := next(name for name in chain(names, numbered) if name not in self.taken))
        return name
