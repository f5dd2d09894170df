"""What is at hand while one claim is worked: the hypotheses, what may be cited, and the kernel to check each line."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from derive.prover.allowance import try_out
from derive.prover.attempt import Proof, attempt
from derive.prover.hypotheses import needs
from derive.prover.working.bookkeeping.forms import length
from derive.prover.working.bookkeeping.values import Values
from derive.prover.working.lines import Known, Row, Rows, Why
from derive.terms import Op, Relation, Statement, Term
from derive.terms.chance import MOMENTS
from derive.terms.existence import symbols_in

_FOR_A_LINE, _FOR_A_SIDE_CONDITION, _FOR_A_QUICK_TRY = 60_000, 20_000, 2_000
_TRIALS, _DEEPEST = 6, 6
_MOST_ROWS, _LONGEST_SIDE = 60, 76


@dataclass(frozen=True)
class Desk:
    hypotheses: tuple[Statement, ...]
    known: tuple[Known, ...]
    method: Callable[[Desk, Statement], Rows | None]
    values: Values
    rules: tuple[str, ...]  # those that the kernel's proof of the claim used
    goals: tuple[Statement, ...] = ()  # those being worked, which no lemma may be
    shut: frozenset[Term] = frozenset()  # names to leave unopened
    is_a_case: bool = False
    _proofs: dict[object, Proof | None] = field(default_factory=dict)

    @property
    def equations(self) -> list[Known]:
        return [known for known in self.known if known.statement.relation is Relation.EQUAL]

    @property
    def stated(self) -> tuple[Statement, ...]:
        return (*(known.statement for known in self.known), *self.hypotheses)

    def assuming(self, statements: Sequence[Statement]) -> Desk:
        return replace(self, hypotheses=(*self.hypotheses, *statements), known=(*map(Known, statements), *self.known))

    def citing(self, *known: Known) -> Desk:
        return replace(self, known=(*known, *self.known))

    def shutting(self, *names: Term) -> Desk:
        for name in names:
            self.values.count_as_a_letter(name)
        return replace(self, shut=self.shut.union(names))

    def within_a_case(self) -> Desk:
        return replace(self, is_a_case=True, goals=self.goals[:-1])

    def knowing(self, statement: Statement) -> Known | None:
        return next((known for known in self.known if known.statement.oriented() == statement.oriented()), None)

    def in_one_line(self, statement: Statement, why: Why) -> Known:
        return Known(statement, work=partial(self.checked, (Row(statement, why),)))

    def work(self, goal: Statement) -> Rows | None:
        is_new = goal not in self.goals and len(self.goals) < _DEEPEST
        return self.method(replace(self, goals=(*self.goals, goal)), goal) if is_new else None

    def lemma(self, statement: Statement) -> Known:
        if statement in self.hypotheses:
            return self.knowing(statement) or Known(statement)
        return self.knowing(statement) or Known(statement, work=partial(self.work, statement))

    def proof(self, claim: Statement, hypotheses: Iterable[Statement], budget: int = _FOR_A_LINE) -> Proof | None:
        if (key := (claim, tuple(dict.fromkeys(hypotheses)), budget)) not in self._proofs:
            self.values.spend(200)
            found = attempt(*key, allowance=self.values.allowance)
            self._proofs[key] = found if isinstance(found, Proof) else None
        return self._proofs[key]

    def guess(self, claim: Statement, hypotheses: Sequence[Statement], budget: int = _FOR_A_LINE) -> Proof | None:
        """For what may well be false: a counterexample costs less than a long search in vain."""
        if (key := (claim, tuple(hypotheses), budget, "guess")) not in self._proofs:
            found = self.proof(claim, hypotheses, _FOR_A_QUICK_TRY)
            trials = partial(try_out, claim, hypotheses, _TRIALS, self.values.allowance, shrink=False)
            if not found and not trials().counterexample:
                found = self.proof(claim, hypotheses, budget)
            self._proofs[key] = found
        return self._proofs[key]

    def holds(self, claim: Statement) -> bool:
        return claim in self.hypotheses or self.guess(claim, self.hypotheses, _FOR_A_SIDE_CONDITION) is not None

    def checked(self, rows: Rows | None) -> Rows | None:
        """The rows, if they are short, what they cite has been worked, and the kernel accepts each."""
        if not rows or len(rows) > _MOST_ROWS:
            return None
        if any(length(side) > _LONGEST_SIDE for row in rows for side in row.statement.sides):
            return None
        return rows if all(map(self._is_right, rows)) else None

    def _is_right(self, row: Row) -> bool:
        cited = row.why.cites
        assumed = [known.statement for known in cited if known.is_given]
        if any(known.rows is None for known in cited) or not all(map(self.holds, (*assumed, *needs(row.statement)))):
            return False
        # Most lines need few of the hypotheses, and the kernel is much quicker without the rest.
        stated, symbols = [known.statement for known in cited], {*symbols_in(row.statement)}
        simple = [h for h in self.hypotheses if h.left.op is Op.SYMBOL and not h.right.args and h.left in symbols]
        is_plain = not any(node.op in (*MOMENTS, Op.OPTIMUM, Op.NORMAL) for node in row.statement.walk())
        if is_plain and self.proof(row.statement, (*stated, *simple), _FOR_A_QUICK_TRY):
            return True
        return self.proof(row.statement, (*stated, *self.hypotheses)) is not None
