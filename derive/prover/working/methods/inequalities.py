"""The working of an inequality: rewrite one side as the other plus signed pieces, and drop those one by one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from derive.prover.working.bookkeeping.forms import length, look, summands, tidied, times, total
from derive.prover.working.bookkeeping.stages import collected
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Link, Row, Rows, Why, because, headed, rows_of
from derive.prover.working.methods.certificates import guides
from derive.prover.working.methods.equations import shortest
from derive.prover.working.methods.pieces import Piece, Unreadable, pieces_of
from derive.prover.working.methods.reductions import reductions
from derive.prover.working.moves.chains import chain_between
from derive.terms import Relation, Statement, Term, build

_SHORT = 3  # lines
_RELATIONS = {
    (1, True): Relation.GREATER,
    (1, False): Relation.AT_LEAST,
    (-1, True): Relation.LESS,
    (-1, False): Relation.AT_MOST,
}


def inequality(desk: Desk, goal: Statement) -> Rows | None:
    for (need,), why, heading, *_ in reductions(desk, goal):
        if (rows := desk.work(need)) and (rows := desk.checked((*headed(heading, rows), Row(goal, why)))):
            return rows
    for guide in guides(desk, goal):
        with suppress(Unreadable):
            if rows := shortest(desk, list(_layouts(desk, goal, pieces_of(guide, guide.last)))):
                return rows
    return None


def _layouts(desk: Desk, goal: Statement, pieces: Sequence[Piece]) -> Iterator[Rows | None]:
    """From one side down to the other, or else from their difference down to 0."""
    yield (direct := _descent(desk, goal, pieces))
    if summands(goal.right) and (direct is None or len(direct) > _SHORT):
        larger, smaller = (upright := goal.oriented()).sides
        rows = _descent(desk, Statement(build.sub(larger, smaller), upright.relation, build.zero(larger.shape)), pieces)
        yield rows and (*rows, Row(goal, Why.of("move terms across")))


def _descent(desk: Desk, goal: Statement, pieces: Sequence[Piece]) -> Rows | None:
    """It is built from its end: each piece is put back, the bounds first and each where it leaves least to write."""
    (start, end), sign = goal.sides, 1 if goal.oriented() == goal else -1
    plain = [piece for piece in pieces if not piece.gap]
    groups = [[piece] for piece in pieces if piece.gap] + [plain] * bool(plain)
    links, term = list[Link](), end

    def raised(group: Sequence[Piece]) -> Term:
        added = (times(part, scale=sign) for piece in group for part in piece.gap or (piece.term,))
        return collected(total([term, *added], end.shape), desk.values)

    while groups:
        groups.remove(group := min(groups, key=lambda group: (group is plain, length(raised(group)))))
        is_strict = goal.oriented().relation is Relation.GREATER and any(piece.is_strict for piece in group)
        says = because([rule for piece in group for rule in piece.rules], (k for piece in group for k in piece.cited))
        links.insert(0, Link(term, Why(says or ("by arithmetic",)), _RELATIONS[sign, is_strict]))
        term = raised(group)
    bracketed = total([end, *(times(piece.term, scale=sign) for piece in pieces)], end.shape)
    is_in_view = look(tidied(start)) in (look(tidied(term)), look(bracketed) if len(links) == 1 else None)
    if (chain := [Link(start)] if is_in_view else chain_between(desk, start, term)) is None:
        return None
    return rows_of([*chain, *links]) if links else (*rows_of(chain), Row(goal, Why.of("the two are equal")))
