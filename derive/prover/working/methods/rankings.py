"""The working of argmin f = argmin g: one objective, or its logarithm, is a multiple of the other plus a constant."""

from collections.abc import Iterator, Sequence
from itertools import product

from derive import operators as ops
from derive.prover.products import Scale
from derive.prover.working.bookkeeping.forms import everywhere, minus, product_of, reciprocal, summands, times, total
from derive.prover.working.bookkeeping.stages import opened
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Row, Rows, Why, joined
from derive.prover.working.moves.offer import meaning_of
from derive.terms import SCALAR, Statement, Term
from derive.terms.binding import free_symbols, unfold
from derive.terms.optimum import Optimum
from derive.terms.statement import equal


def same_optima(desk: Desk, goal: Statement) -> Rows | None:
    for first, second in (map(Optimum.of, sides) for sides in (goal.sides, goal.sides[::-1])):
        other = second.at(first.variables)(second.objective)
        is_a_density = any(x.op in (ops.density, ops.exp) for x, _ in product_of(unfold(first.objective)).scale.powers)
        ours = ops.log(first.objective) if is_a_density else first.objective
        for c, constant in _affine(desk, ours, other, first.variables):
            related = equal(ours, total([times(other, scale=c), constant], SCALAR))
            if desk.guess(related, desk.hypotheses) and (rows := desk.work(related)):
                scaling = "a positive factor moves no optimum"
                if first.is_minimum != second.is_minimum:
                    scaling = "a negative factor swaps maximum and minimum"
                notes = {
                    "the logarithm is increasing": is_a_density,
                    "a constant term moves no optimum": summands(constant),
                    scaling: c != Scale(),
                }
                says = joined((note,) for note, applies in notes.items() if applies)
                return (*rows, Row(goal, Why(says or ("the objectives are equal",))))
    return None


def _affine(desk: Desk, ours: Term, other: Term, variables: Sequence[Term]) -> Iterator[tuple[Scale, Term]]:
    """Guesses at the factor and the constant."""

    def varies(term: Term) -> bool:
        return not {*variables}.isdisjoint(free_symbols(term))

    def constant(term: Term) -> Term:
        return total((part for part in summands(term) if not varies(part)), SCALAR)

    def coefficient(term: Term) -> Scale:
        scale = product_of(term).scale
        return Scale(scale.number, tuple(power for power in scale.powers if not varies(power[0])))

    stated = next((known.statement.right for known in desk.equations if known.statement.left == ours), ours)
    mine, theirs = (opened(everywhere(unfold(term), meaning_of), desk.values) for term in (stated, other))
    for first, part in product([x for x in summands(mine) if varies(x)][:1], filter(varies, summands(theirs))):
        c = coefficient(first) * reciprocal(coefficient(part))
        if desk.values(first) == desk.values(times(part, scale=c)):
            yield c, constant(stated)
            yield c, constant(opened(minus(mine, times(theirs, scale=c)), desk.values))
