"""The working of an equation. Several ways are tried side by side, each a little further, and the shortest wins."""

from collections.abc import Callable, Iterator
from functools import partial

from derive.prover.working.bookkeeping.bridges import Halves
from derive.prover.working.bookkeeping.forms import length, look
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Row, Rows, Why, headed, rows_of
from derive.prover.working.methods.rearranging import rearranged
from derive.prover.working.methods.reductions import Reduction, reductions
from derive.prover.working.moves.chains import EFFORTS, Search, as_one
from derive.terms import Statement

_MOST_REDUCTIONS, _MOST_BACKWARDS = 3, 4
Way = Callable[[int], Rows | None]  # takes the effort so far


def equation(desk: Desk, goal: Statement) -> Rows | None:
    if rows := shortest(desk, list(rearranged(desk, goal))):
        return rows
    ways = list(_ways(desk, goal, _MOST_REDUCTIONS))
    # With no search at all: the sides differ by bookkeeping, or a reduction leads straight to what is known.
    at_once = [way(0) for way in ways]
    if rows := shortest(
        desk, [at_once[0], *(rows for rows in at_once if rows and not any(row.is_link for row in rows))]
    ):
        return rows
    for effort in EFFORTS:
        if rows := shortest(desk, [way(effort) for way in ways]):
            return rows
    return None


def shortest(desk: Desk, found: list[Rows | None]) -> Rows | None:
    return next(filter(None, map(desk.checked, sorted(filter(None, found), key=_size))), None)


def _size(rows: Rows) -> int:
    """A lemma counts as a few lines."""
    shown = (side for row in rows if row.is_link or not row.why.cites for side in row.statement.sides[row.is_link :])
    lemmas = {known for row in rows for known in row.why.cites if known.work}
    return 4 * len(rows) + sum(map(length, shown)) + 30 * len(lemmas)


def _ways(desk: Desk, goal: Statement, depth: int) -> Iterator[Way]:
    if depth < _MOST_REDUCTIONS and (rows := min(rearranged(desk, goal), key=_size, default=None)):
        yield lambda _: rows
        return
    yield _remembered(partial(_directly, Search(desk, *goal.sides), goal))
    for reduction in reductions(desk, goal) if depth else ():
        if all(look(need.left) == look(need.right) for need in reduction.needs):
            continue
        if not reduction.is_a_guess or all(desk.guess(need, desk.stated) for need in reduction.needs):
            inner = [list(_ways(desk, need, 0 if reduction.is_last else depth - 1)) for need in reduction.needs]
            yield partial(_reduced, goal, reduction, inner)


def _remembered(way: Way) -> Way:
    found: list[Rows] = []

    def go_on(effort: int) -> Rows | None:
        found.extend(filter(None, [way(effort)]))
        return min(found, key=_size, default=None)

    return go_on


def _directly(search: Search, goal: Statement, effort: int) -> Rows | None:
    halves = search.run(effort)
    return _told(halves, goal) if halves else None


def _told(halves: Halves, goal: Statement) -> Rows:
    """It is easier to follow a term getting simpler, so a long way back is told forwards."""
    ours, theirs = halves
    if len(theirs) <= _MOST_BACKWARDS:
        return rows_of(as_one(halves)) or (Row(goal, Why.of("both sides are the same")),)
    if len(ours) <= _MOST_BACKWARDS - 1:
        return rows_of(as_one((theirs, ours)))
    sides = headed(("The left side:",), rows_of(ours)), headed(("The right side:",), rows_of(theirs))
    return (*sides[0], *sides[1], Row(goal, Why.of("both sides come to the same")))


def _reduced(goal: Statement, reduction: Reduction, inner: list[list[Way]], effort: int) -> Rows | None:
    parts = [min(filter(None, (way(effort) for way in ways)), key=_size, default=()) for ways in inner]
    if not all(parts):
        return None
    rows = tuple(row for part in parts for row in part)
    has_heading = reduction.heading and any(row.is_link for row in rows)
    return (*(headed(reduction.heading, rows) if has_heading else rows), Row(goal, reduction.why))
