"""What is at hand while one claim is worked: the hypotheses, what may be cited, and the kernel to check each line."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from derive.prover.allowance import Allowance
from derive.prover.attempt import Proof, attempt
from derive.prover.hypotheses import needs
from derive.prover.working.forms import length
from derive.prover.working.lines import Known, Row, Rows
from derive.prover.working.moments import Moments
from derive.prover.working.values import Values
from derive.terms import Relation, Statement, Term

_FOR_A_LINE, _FOR_A_SIDE_CONDITION = 60_000, 6_000
_MOST_ROWS, _LONGEST_SIDE = 60, 70


class OutOfWork(Exception):
    """The work allowed for one claim's working is used up."""


@dataclass(frozen=True)
class Desk:
    hypotheses: tuple[Statement, ...]
    known: tuple[Known, ...]
    method: Callable[[Desk, Statement], Rows | None]
    allowance: Allowance
    values: Values
    goals: tuple[Statement, ...] = ()  # those being worked, which no lemma may be
    shut: frozenset[Term] = frozenset()  # names to leave unopened
    is_a_case: bool = False
    _proofs: dict[object, Proof | None] = field(default_factory=dict)

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.hypotheses, self.values)

    @property
    def equations(self) -> list[Known]:
        return [known for known in self.known if known.statement.relation is Relation.EQUAL]

    def assuming(self, statements: Sequence[Statement]) -> Desk:
        return replace(self, hypotheses=(*self.hypotheses, *statements), known=(*map(Known, statements), *self.known))

    def citing(self, *known: Known) -> Desk:
        return replace(self, known=(*known, *self.known))

    def shutting(self, *names: Term) -> Desk:
        return replace(self, shut=self.shut.union(names))

    def within_a_case(self) -> Desk:
        return replace(self, is_a_case=True)

    def given(self, statement: Statement) -> Known:
        return next((known for known in self.known if known.statement == statement), None) or Known(statement)

    def work(self, goal: Statement) -> Rows | None:
        return None if goal in self.goals or self.goals[5:] else self.method(replace(self, goals=(*self.goals, goal)), goal)

    def lemma(self, statement: Statement) -> Known:
        stated = next((known for known in self.known if known.statement.oriented() == statement.oriented()), None)
        return stated or Known(statement, work=lambda: self.work(statement))

    def spend(self, work: int) -> None:
        self.allowance.left -= work
        if self.allowance.left < 0:
            raise OutOfWork

    def proof(self, claim: Statement, hypotheses: Iterable[Statement], budget: int = _FOR_A_LINE) -> Proof | None:
        if (key := (claim, tuple(dict.fromkeys(hypotheses)), budget)) not in self._proofs:
            self.spend(200)
            found = attempt(*key, allowance=self.allowance)
            self._proofs[key] = found if isinstance(found, Proof) else None
        return self._proofs[key]

    def holds(self, claim: Statement) -> bool:
        return claim in self.hypotheses or self.proof(claim, self.hypotheses, _FOR_A_SIDE_CONDITION) is not None

    def checked(self, rows: Rows | None) -> Rows | None:
        """The rows, if they are short, what they cite has been worked, and the kernel accepts each."""
        if not rows or len(rows) > _MOST_ROWS:
            return None
        if any(length(side) > _LONGEST_SIDE for row in rows for side in row.statement.sides):
            return None
        return rows if all(map(self._is_right, rows)) else None

    def _is_right(self, row: Row) -> bool:
        cited = row.why.cites
        if any(known.rows is None for known in cited) or not all(map(self.holds, needs(row.statement))):
            return False
        stated = (*(known.statement for known in cited), *self.hypotheses)
        return self.proof(row.statement, stated) is not None
