"""The working of some proved claims, or where no short chain is found, the facts that their proofs used."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from derive.kernel.check import Theorem
from derive.kernel.letters import OutOfBudget
from derive.kernel.normal_form import NoNormalForm
from derive.prover.allowance import Allowance
from derive.prover.attempt import Proof
from derive.prover.hypotheses import usable
from derive.prover.working.desk import Desk, OutOfWork
from derive.prover.working.forms import shown_in
from derive.prover.working.laws import said
from derive.prover.working.lines import Known, Rows
from derive.prover.working.methods import worked
from derive.prover.working.telling import Teller
from derive.prover.working.values import Values
from derive.report.text import formula
from derive.report.working import NOTHING, Working, WorkingLine
from derive.rules.table import REFORMULATIONS, RULES
from derive.terms import Op, Relation, Statement
from derive.terms.binding import substitute

_ALLOWANCE = 400_000


def working(proofs: Sequence[Proof], earlier: Mapping[Theorem, int] | None = None) -> Working:
    """`earlier` holds the theorems of earlier steps, each with the number of its step."""
    teller = Teller([each for proof in proofs for each in (proof.theorem.claim, *proof.theorem.context)])
    above: list[Known] = []
    for proof in proofs:
        if rows := _rows(proof.theorem, earlier or {}, above):
            teller.tell(rows)
        else:
            teller.lines += _facts_used(proof.theorem)
        above.append(Known(proof.theorem.claim, work=lambda: ()))
        teller.mark(above[-1])
    return tuple(teller.lines)


def _rows(theorem: Theorem, earlier: Mapping[Theorem, int], above: Sequence[Known]) -> Rows | None:
    claim, hypotheses = theorem.claim, theorem.context
    numbers = {each.claim: number for each, number in earlier.items()}
    givens = [Known(h, numbers.get(h, 0)) for h in hypotheses if h in theorem.hypotheses or h.relation is not Relation.EQUAL]
    steps = [Known(each.claim, earlier[each]) for each in usable(list(earlier), claim, hypotheses).theorems]
    with suppress(OutOfWork, OutOfBudget, NoNormalForm, RecursionError):
        desk = Desk(hypotheses, (*above, *givens, *steps), worked, Allowance(_ALLOWANCE), Values(hypotheses))
        return desk.citing(*_at_other_points(desk, steps, claim)).work(claim)
    return None


def _at_other_points(desk: Desk, steps: Sequence[Known], claim: Statement) -> Iterator[Known]:
    """What a step says of f(w), it may say of f(m)."""
    calls = [x for side in claim.sides for x in shown_in(side) if x.op is Op.NAMED and x.args[1:]]
    for step in steps:
        for ours in (x for x in shown_in(step.statement.left) if x.op is Op.NAMED and x.args[1:]):
            for call in calls:
                if call.data == ours.data and call != ours and all(x.op is Op.SYMBOL for x in ours.args[1:]):
                    values = dict(zip(ours.args[1:], call.args[1:], strict=True))
                    moved = step.statement.map(lambda side, values=values: substitute(side, values))  # type: ignore[misc]
                    if step.statement.left.op is not Op.NAMED and desk.proof(moved, desk.hypotheses):
                        yield Known(moved, step.number)


def _facts_used(theorem: Theorem) -> Iterator[WorkingLine]:
    heading = ("No short chain was found. The kernel's proof rests on these facts.",)
    for fact in (h for h in theorem.context if h in theorem.hypotheses):
        yield WorkingLine(NOTHING, formula(fact), ("given",), heading=heading, is_move=False)
        heading = ()
    rules = {rule.name: said(rule) for rule in (*REFORMULATIONS.values(), *RULES.values())}
    says = "; ".join(dict.fromkeys(["no short chain: checked by algebra", *map(rules.__getitem__, theorem.rules)]))
    yield WorkingLine(NOTHING, formula(theorem.claim), (says,), heading=heading, is_move=False)
