"""An equation that is a known one in other clothes: scale it, open it, move terms across, and collect."""

from collections.abc import Iterator
from functools import partial

from derive import operators as ops
from derive.prover.products import Scale
from derive.prover.working.bookkeeping.bridges import bridge, straightened
from derive.prover.working.bookkeeping.forms import (
    everywhere,
    leaves,
    look,
    minus,
    product_of,
    reciprocal,
    shown_in,
    summands,
    times,
    total,
)
from derive.prover.working.bookkeeping.stages import opened
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Link, Row, Rows, Why, Words, joined
from derive.terms import Op, Statement, Term, build
from derive.terms.statement import equal


def rearranged(desk: Desk, goal: Statement) -> Iterator[Rows]:
    for known in desk.equations:
        stated = known.statement
        is_a_chain = stated.left == goal.left and stated.right != goal.right and summands(stated.right)
        if (
            stated.left.shape == goal.left.shape
            and stated.left.op not in (Op.OPTIMUM, Op.TUPLE, ops.rank)
            and not is_a_chain
        ):
            for start, opening in _openings(desk, stated, goal):
                for end, closing in _openings(desk, goal, stated):
                    if middle := _between(desk, start, end):
                        first = Row(known.statement, Why(known.cited if known.number or known.work else ("given",)))
                        ends = ([Row(start, why) for why in opening], [Row(goal, why) for why in closing])
                        yield _distinct((first, *ends[0], *middle, *ends[1]), goal)
                        return


def _openings(desk: Desk, statement: Statement, other: Statement) -> Iterator[tuple[Statement, list[Why]]]:
    """As it stands, and with the names that the other lacks written out."""
    yield statement, []
    shut = desk.shut.union(*map(leaves, other.sides))
    names = {x: x.args[0] for side in statement.sides for x in shown_in(side) if x.op is Op.NAMED and x not in shut}
    for known in desk.equations:
        if known.statement.left in names and known.statement != statement and known.number:
            yield statement.map(partial(everywhere, change=dict([known.statement.sides]).get)), [Why(known.cited)]
    if names:
        says = ("definition of ", *joined([(build.symbol(name.data),) for name in names], " and "))
        yield statement.map(lambda side: everywhere(side, names.get)), [Why(says)]


def _between(desk: Desk, start: Statement, end: Statement) -> list[Row] | None:
    values = desk.values
    ours, theirs = (opened(minus(*each.sides), values) for each in (start, end))
    if len(summands(theirs)) < 1 + end.left.is_scalar or len(summands(ours)) != len(summands(theirs)):
        return None
    first = product_of(summands(theirs)[0]).scale
    factors = (first * reciprocal(product_of(part).scale) for part in summands(ours))
    c = next((c for c in factors if values(times(ours, scale=c)) == values(theirs)), None)
    if c is None:
        return None
    rows, scaled = [], start
    if abs(c) != Scale():
        scaled = start.map(lambda side: total((times(x, scale=c) for x in summands(side)), side.shape))
        rows.append(Row(scaled, Why(_scaling(c))))
    moved = scaled
    if {values(side) for side in scaled.sides} != {values(side) for side in end.sides}:
        spread, moved = (each.map(lambda side: opened(side, values)) for each in (scaled, end))
        rows += [Row(spread, Why.of("multiply out")), Row(moved, Why.of("move terms across"))]
    elif values(scaled.left) != values(end.left):
        moved = equal(scaled.right, scaled.left)
    for k in (0, 1):
        halves = bridge(moved.sides[k], end.sides[k], values)
        if halves is None:
            return None
        rows += [_on_side(link, end.left if k else moved.right, k) for link in straightened(halves)[1:]]
    return [*rows, Row(end, Why.of("the same, from right to left"))]


def _scaling(c: Scale) -> Words:
    is_division = abs(c.number) <= 1 and all(k < 0 or atom.op.name == "inverse" for atom, k in c.powers)
    return ("divide by ", times(reciprocal(c).term())) if is_division else ("multiply by ", times(c.term()))


def _on_side(link: Link, other: Term, k: int) -> Row:
    return Row(equal(other, link.term) if k else equal(link.term, other), link.why)


def _distinct(rows: Rows, goal: Statement) -> Rows:
    """Without a row that only repeats the one above."""
    kept: list[Row] = []
    for row in rows:
        if kept and list(map(look, row.statement.sides)) == list(map(look, kept[-1].statement.sides)):
            kept[-1] = kept[-1]._replace(statement=row.statement) if kept[1:] else kept[-1]
        else:
            kept.append(row)
    return (*kept[:-1], kept[-1]._replace(statement=goal))
