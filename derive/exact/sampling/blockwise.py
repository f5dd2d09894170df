"""What a statement about a block matrix says of each block, so that the blocks can be built one at a time."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, product

from derive import operators as ops
from derive.exact.evaluating.inspection import both_ways, is_zero
from derive.terms import Op, Relation, Shape, Size, Statement, Term, build
from derive.terms.statement import ORDERS, equal


def block_by_block(fact: Statement) -> Iterator[Statement]:
    """Consequences of the fact. They rule out no point that meets it."""
    if fact.relation is Relation.EQUAL:
        for side, other in both_ways(fact):
            if side.op is Op.BLOCK:
                yield from _equations(build.block_rows(side), other)
                return
            if other.op is Op.IDENTITY and side.op is Op.MUL and side.args[-1].shape.is_square:
                *others, last = side.args
                if last.op is Op.BLOCK and build.mul(*others).shape == last.shape:
                    yield from _equations(build.block_rows(last), ops.inverse(build.mul(*others)))
    elif fact.relation in ORDERS and (bound := fact.oriented()).left.op is Op.BLOCK and is_zero(bound.right):
        rows = build.block_rows(bound.left)
        if [row[0].shape.rows for row in rows] == [block.shape.cols for block in rows[0]]:
            for i, j in combinations_with_replacement(range(len(rows)), 2):
                if i == j:
                    yield Statement(rows[i][i], bound.relation, build.zero(rows[i][i].shape))
                elif all(block.op is Op.SYMBOL for block in (rows[i][j], rows[j][i])):
                    yield equal(rows[j][i], build.transpose(rows[i][j]))


def _equations(rows: Sequence[Sequence[Term]], other: Term) -> Iterator[Statement]:
    heights, widths = [row[0].shape.rows for row in rows], [block.shape.cols for block in rows[0]]
    for i, j in product(range(len(heights)), range(len(widths))):
        if rows[i][j].op is Op.SYMBOL:
            part = build.mul(_selector(heights, i), other)
            yield equal(rows[i][j], build.mul(part, build.transpose(_selector(widths, j))))


def _selector(sizes: Sequence[Size], chosen: int) -> Term:
    """[0 I 0], which picks out one band of rows."""
    own = sizes[chosen]
    return build.block(
        [[build.identity(own) if k == chosen else build.zero(Shape(own, size)) for k, size in enumerate(sizes)]]
    )
