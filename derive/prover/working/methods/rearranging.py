"""An equation that is a known one in other clothes: scale it, open it, move terms across, and collect."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from derive import operators as ops
from derive.prover.products import Scale
from derive.prover.working.bookkeeping.bridges import bridge, straightened
from derive.prover.working.bookkeeping.forms import (
    Put,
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
from derive.prover.working.bookkeeping.stages import collected, opened
from derive.prover.working.bookkeeping.values import Values
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Row, Rows, Why, Words, defining
from derive.terms import Op, Statement
from derive.terms.statement import equal


def rearranged(desk: Desk, goal: Statement) -> Iterator[Rows]:
    for known in desk.equations:
        stated = known.statement
        is_a_chain = stated.left == goal.left and stated.right != goal.right and summands(stated.right)
        if stated.left.shape != goal.left.shape or stated.left.op in (Op.OPTIMUM, Op.TUPLE, ops.rank) or is_a_chain:
            continue
        for (start, opening), (end, closing) in product(_forms(desk, stated, goal), _forms(desk, goal, stated)):
            if middle := _between(desk.values, start, end):
                rows = (Row(stated, known.restating), Row(start, opening), *middle, Row(goal, closing))
                yield _distinct(rows, goal)
                break


def _forms(desk: Desk, statement: Statement, other: Statement) -> Iterator[tuple[Statement, Why]]:
    """As it stands, and with the names that the other lacks written out, by an earlier step or by definition."""
    yield statement, Why(())
    shut = desk.shut.union(*map(leaves, other.sides))
    names = {x: x.args[0] for side in statement.sides for x in shown_in(side) if x.op is Op.NAMED and x not in shut}
    steps = (k for k in desk.equations if k.number and k.statement.left in names and k.statement != statement)
    ways = [(dict([k.statement.sides]), Why(k.cited)) for k in steps] + [(names, defining(names))] * bool(names)
    yield from ((statement.map(partial(everywhere, change=meanings.get)), why) for meanings, why in ways)


def _between(values: Values, start: Statement, end: Statement) -> list[Row] | None:
    """The summands are opened only if they do not pair off as they are."""
    for spread in (partial(collected, values=values), partial(opened, values=values)):
        ours, theirs = (summands(spread(minus(*each.sides))) for each in (start, end))
        if len(ours) == len(theirs) > end.left.is_scalar:
            for c in (product_of(theirs[0]).scale * reciprocal(product_of(part).scale) for part in ours):
                if {values(times(part, scale=c)) for part in ours} == set(map(values, theirs)):
                    return _moves(values, start, end, abs(c), spread)
    return None


def _moves(values: Values, start: Statement, end: Statement, c: Scale, spread: Put) -> list[Row] | None:
    rows, moved = [], start
    if c != Scale():
        moved = start.map(lambda side: total((times(x, scale=c) for x in summands(side)), side.shape))
        rows.append(Row(moved, Why(_scaling(c))))
    if set(map(values, moved.sides)) != set(map(values, end.sides)):
        rows += [
            Row(moved.map(spread), Why.of("multiply out")),
            Row(moved := end.map(spread), Why.of("move terms across")),
        ]
    elif values(moved.left) != values(end.left):
        moved = equal(moved.right, moved.left)
    left, right = (bridge(ours, theirs, values) for ours, theirs in zip(moved.sides, end.sides, strict=True))
    if left is None or right is None:
        return None
    rows += [Row(equal(link.term, moved.right), link.why) for link in straightened(left)[1:]]
    rows += [Row(equal(end.left, link.term), link.why) for link in straightened(right)[1:]]
    return [*rows, Row(end, Why.of("the same, from right to left"))]


def _scaling(c: Scale) -> Words:
    is_division = c.number <= 1 and all(k < 0 or atom.op is ops.inverse for atom, k in c.powers)
    return ("divide by ", times(reciprocal(c).term())) if is_division else ("multiply by ", times(c.term()))


def _distinct(rows: Rows, goal: Statement) -> Rows:
    """Without a row that only repeats the one above."""
    kept = [rows[0]]
    for row in rows[1:]:
        if list(map(look, row.statement.sides)) != list(map(look, kept[-1].statement.sides)):
            kept.append(row)
    return (*kept[:-1], kept[-1]._replace(statement=goal))
