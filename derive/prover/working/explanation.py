"""The working of some proved claims, or where no short chain is found, the facts that their proofs used."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from derive.kernel.check import Theorem
from derive.kernel.letters import OutOfBudget
from derive.kernel.normal_form import NoNormalForm
from derive.operators.inverses import LEFT_INVERSE
from derive.prover.allowance import Allowance
from derive.prover.hypotheses import is_ensured, needs, premises, usable
from derive.prover.working.bookkeeping.forms import equates_values, length
from derive.prover.working.bookkeeping.opening import LONGEST
from derive.prover.working.bookkeeping.values import Values
from derive.prover.working.desk import Desk
from derive.prover.working.earlier import at_other_points, with_ends, with_names
from derive.prover.working.lines import Known, Rows
from derive.prover.working.methods.certificates import PLAIN, PLAIN_OF_NUMBERS
from derive.prover.working.methods.choice import worked
from derive.prover.working.moves.laws import said
from derive.prover.working.telling import Teller
from derive.report.text import Text, formula
from derive.report.working import NOTHING, Working, WorkingLine
from derive.rules.table import REFORMULATIONS, RULES
from derive.rules.termwise import transcendental_sum
from derive.terms import Relation, ShapeError
from derive.terms.quota import Quota, TooManyTerms, within

_FOR_A_VERDICT, _FOR_A_STEP = 520_000, 1_500_000
_UNSAID = {rule.name for rule in (*PLAIN, *PLAIN_OF_NUMBERS, LEFT_INVERSE)}  # often used on mere numbers
# A search that ends in one of these has found no chain, and the proof stands all the same.
_DEAD_ENDS = (OutOfBudget, NoNormalForm, RecursionError, ShapeError, ZeroDivisionError, TooManyTerms)


def working(theorems: Sequence[Theorem], earlier: Mapping[Theorem, int] | None = None) -> Working:
    """For the claims of a step, `earlier` holds the theorems of the steps before it, each with its step's number."""
    teller = Teller([each for theorem in theorems for each in (theorem.claim, *theorem.context)])
    is_patient = earlier is not None and not any(transcendental_sum(theorem.claim) for theorem in theorems)
    allowance, above = Allowance(_FOR_A_STEP if is_patient else _FOR_A_VERDICT), list[Known]()
    for theorem in theorems:
        if rows := _rows(theorem, earlier or {}, above, allowance):
            teller.tell(rows)
        else:
            teller.add_lines(_facts_used(theorem))
        above.append(Known(theorem.claim, work=tuple))
        teller.mark(above[-1])
    return tuple(teller.lines)


def _rows(
    theorem: Theorem, earlier: Mapping[Theorem, int], above: Sequence[Known], allowance: Allowance
) -> Rows | None:
    claim, hypotheses = theorem.claim, theorem.context
    if max(map(length, claim.sides)) > LONGEST:
        return None
    numbers = {each.claim: number for each, number in earlier.items() if _showed_a_hypothesis(each, theorem)}
    used = (h for h in hypotheses if h in theorem.hypotheses or h.relation is not Relation.EQUAL)
    # A step is not cited if it takes working to see that the equations which it assumed hold here.
    in_view = [x for x in earlier if all(h in hypotheses or not equates_values(h) for h in premises(x))]
    steps = [Known(each.claim, earlier[each]) for each in usable(in_view, claim, hypotheses, claim.walk()).theorems]
    shown = [*with_ends(above), *with_ends(steps)]
    shown += with_names(shown, claim)
    known = (*(Known(h, numbers.get(h, 0)) for h in used), *shown)
    with suppress(*_DEAD_ENDS), within(Quota(int(allowance.left) // 2)):  # matching makes terms, and no products
        desk = Desk(hypotheses, known, worked, Values(hypotheses, allowance), theorem.rules)
        return desk.citing(*at_other_points(desk, shown, claim)).work(claim)
    return None


def _showed_a_hypothesis(earlier: Theorem, theorem: Theorem) -> bool:
    """And without taking for granted our claim, or a condition that is not met here."""
    conditions = (each for each in premises(earlier) if not equates_values(each))
    is_fair = earlier.claim in theorem.context and theorem.claim not in earlier.context
    return is_fair and all(is_ensured(each, theorem.context) for each in conditions)


def _facts_used(theorem: Theorem) -> Iterator[WorkingLine]:
    heading: Text = ("No short chain was found. The kernel's proof rests on these facts.",)
    for fact in premises(theorem):
        why = "the claim needs it to make sense" if fact in needs(theorem.claim) else "given"
        yield WorkingLine(NOTHING, formula(fact), (why,), heading=heading, is_move=False)
        heading = ()
    rules = {rule.name: said(rule) for rule in RULES.values()} | {x.name: said(x) for x in REFORMULATIONS.values()}
    named = (rules[name] for name in theorem.rules if name not in _UNSAID)
    says = "; ".join(dict.fromkeys(["checked by algebra, with no short chain", *named]))
    yield WorkingLine(NOTHING, formula(theorem.claim), (says,), heading=heading, is_move=False)
