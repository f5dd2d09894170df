"""The forms in which a step that is already shown may be cited."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

from derive.prover.working.bookkeeping.forms import shown_in
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Known
from derive.terms import Op, Relation, Statement, Term
from derive.terms.binding import substitute
from derive.terms.statement import equal


def with_ends(links: Sequence[Known]) -> Iterator[Known]:
    """A step a = b = c may be cited for a = c."""
    chained = None
    for link in links:
        yield link
        goes_on = chained and chained.number == link.number and chained.statement.right == link.statement.left
        if chained and goes_on and chained.statement.relation is link.statement.relation is Relation.EQUAL:
            yield (chained := link.restated(equal(chained.statement.left, link.statement.right)))
        else:
            chained = link


def with_names(steps: Sequence[Known], claim: Statement) -> list[Known]:
    """A step whose right side has since been given a name may be cited with that name."""
    names = {x.args[0]: x for side in claim.sides for x in shown_in(side) if x.op is Op.NAMED}
    named = (step for step in steps if step.statement.right in names and step.statement.left.op is not Op.NAMED)
    return [step.restated(replace(step.statement, right=names[step.statement.right])) for step in named]


def at_other_points(desk: Desk, steps: Sequence[Known], claim: Statement) -> Iterator[Known]:
    """What a step says of f(w) it may say of f(m), where the claim has m as an argument."""
    points = [point for point in _arguments(*claim.sides) if all(x.op in (Op.SYMBOL, Op.NAMED) for x in point)]
    for step in (step for step in steps if step.statement.relation is Relation.EQUAL):
        for own, point in product(_arguments(step.statement.left), points):
            if own != point and [(x.op, x.shape) for x in own] == [(Op.SYMBOL, x.shape) for x in point]:
                moved = step.statement.map(partial(substitute, values=dict(zip(own, point, strict=True))))
                if moved.left != moved.right and desk.guess(moved, desk.hypotheses):
                    yield step.restated(moved)


def _arguments(*terms: Term) -> list[tuple[Term, ...]]:
    return list(dict.fromkeys(x.args[1:] for term in terms for x in shown_in(term) if x.op is Op.NAMED and x.args[1:]))
