"""The working of some proved claims, or where no short chain is found, the facts that their proofs used."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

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
from derive.terms.statement import equal

_FOR_A_CLAIM, _FOR_A_STEP = 400_000, 1_200_000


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
    used = (h for h in hypotheses if h in theorem.hypotheses or h.relation is not Relation.EQUAL)
    theorems = usable(list(earlier), claim, hypotheses, claim.walk()).theorems
    shown = [*_with_ends(above), *_with_ends([Known(each.claim, earlier[each]) for each in theorems])]
    shown += _with_names(shown, claim)
    with suppress(OutOfWork, OutOfBudget, NoNormalForm, RecursionError):
        known = (*(Known(h, numbers.get(h, 0)) for h in used), *shown)
        desk = Desk(
            hypotheses,
            known,
            worked,
            Allowance(_FOR_A_STEP if earlier else _FOR_A_CLAIM),
            Values(hypotheses),
            theorem.rules,
        )
        return desk.citing(*_at_other_points(desk, shown, claim)).work(claim)
    return None


def _with_names(steps: Sequence[Known], claim: Statement) -> list[Known]:
    """A step whose right side has since been given a name may be cited with that name."""
    names = {x.args[0]: x for side in claim.sides for x in shown_in(side) if x.op is Op.NAMED}
    named = (step for step in steps if step.statement.right in names and step.statement.left.op is not Op.NAMED)
    return [step.restated(replace(step.statement, right=names[step.statement.right])) for step in named]


def _with_ends(links: Sequence[Known]) -> Iterator[Known]:
    """A step a = b = c may be cited for a = c."""
    chained = None
    for link in links:
        yield link
        goes_on = chained and chained.number == link.number and chained.statement.right == link.statement.left
        if chained and goes_on and chained.statement.relation is link.statement.relation is Relation.EQUAL:
            yield (chained := link.restated(equal(chained.statement.left, link.statement.right)))
        else:
            chained = link


def _at_other_points(desk: Desk, steps: Sequence[Known], claim: Statement) -> Iterator[Known]:
    """What a step says of f(w), it may say of f(m), where the claim has f(m) or g(m) for the same w."""
    points = {x.args[1:] for side in claim.sides for x in shown_in(side) if x.op is Op.NAMED and x.args[1:]}
    for step in (step for step in steps if step.statement.relation is Relation.EQUAL):
        calls = (x.args[1:] for x in shown_in(step.statement.left) if x.op is Op.NAMED and x.args[1:])
        for own, point in product(dict.fromkeys(calls), sorted(points, key=repr)):
            if (
                own != point
                and [(x.op, x.shape) for x in own] == [(Op.SYMBOL, x.shape) for x in point]
                and all(x.op in (Op.SYMBOL, Op.NAMED) for x in point)
            ):
                moved = step.statement.map(partial(substitute, values=dict(zip(own, point, strict=True))))
                if moved.left != moved.right and desk.guess(moved, desk.hypotheses):
                    yield step.restated(moved)


def _facts_used(theorem: Theorem) -> Iterator[WorkingLine]:
    heading = ("No short chain was found. The kernel's proof rests on these facts.",)
    for fact in (h for h in theorem.context if h in theorem.hypotheses):
        yield WorkingLine(NOTHING, formula(fact), ("given",), heading=heading, is_move=False)
        heading = ()
    rules = {rule.name: said(rule) for rule in (*REFORMULATIONS.values(), *RULES.values())}
    says = "; ".join(dict.fromkeys(["no short chain: checked by algebra", *map(rules.__getitem__, theorem.rules)]))
    yield WorkingLine(NOTHING, formula(theorem.claim), (says,), heading=heading, is_move=False)
