"""A stage is one kind of move that only opens a term up. It takes a node, and gives what that becomes and why."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from derive.prover.working.bookkeeping.forms import (
    everywhere,
    length,
    shown_in,
    square_of,
)
from derive.prover.working.bookkeeping.values import Values
from derive.prover.working.lines import Why, joined
from derive.terms import Term

LONGEST = 90  # symbols in a term


class View(NamedTuple):
    values: Values
    keeps: Callable[[Term], bool] = lambda _: False  # the brackets to leave shut
    around: Sequence[Term] = ()  # what else is in sight, about which a square may be expanded
    bases: list[Term] | None = None  # those of them that a square has been expanded about, which stay whole


Opened = tuple[Term, Why] | None
Stage = Callable[[Term, View], Opened]


def staged(term: Term, stage: Stage, view: View) -> Opened:
    """One kind of move, made wherever it applies."""
    whys: list[Why] = []
    view.values.spend(length(term))

    def change(node: Term) -> Term | None:
        if node.args and (found := stage(node, view)):
            whys.append(found[1])
            return found[0]
        return None if node.args else node

    after = everywhere(term, change)
    if not whys or after == term or length(after) > LONGEST:
        return None
    return after, Why(joined(why.says for why in whys), joined(why.reversed.says for why in whys))


def flat(term: Term, values: Values, stages: tuple[Stage, ...]) -> Term:
    """With those kinds of move made until none applies."""
    if (key := (term, stages)) not in values.remembered:
        view = View(values, around=squared_in(term), bases=[])
        while found := next(filter(None, (staged(term, stage, view) for stage in stages)), None):
            term = found[0]
        values.remembered[key] = term
    return values.remembered[key]


def squared_in(*terms: Term) -> list[Term]:
    return [form.inside for term in terms for node in shown_in(term) if (form := square_of(node))]
