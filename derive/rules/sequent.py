"""A goal under hypotheses, and the rules that are about such a whole. Only those in the table have force."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from derive.terms import Statement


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
