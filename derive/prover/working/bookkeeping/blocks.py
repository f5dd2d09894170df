"""Block matrices, taken block by block."""

from collections.abc import Sequence

from derive import operators as ops
from derive.prover.products import Product, Scale
from derive.prover.working.bookkeeping.forms import (
    everywhere,
    is_run,
    multiplied,
    product_of,
    summands,
    term_of,
    tidied,
    times,
    total,
    whole_power,
)
from derive.terms import ONE, SCALAR, Op, Size, Statement, Term, build
from derive.terms.statement import equal


def by_blocks(node: Term) -> tuple[Term, str] | None:
    if node.op is Op.BLOCK and node.data == 1 and all(x.op is Op.BLOCK and x.data == len(x.args) for x in node.args):
        is_a_grid = len({tuple(_widths(row)) for row in node.args}) == 1
        return (build.block([row.args for row in node.args]), "the rows make one block matrix") if is_a_grid else None
    if not any(part.op is Op.BLOCK for arg in node.args for part in (arg, *arg.args)):
        return _as_identity(node)
    if node.op is Op.TRANSPOSE and node.args[0].op is Op.BLOCK:
        columns = zip(*build.block_rows(node.args[0]), strict=True)
        return build.block(
            [[tidied(build.transpose(x)) for x in column] for column in columns]
        ), "transpose block by block"
    if whole_power(node) == 2 and node.args[0].op is ops.norm and (inner := node.args[0].args[0]).op is Op.BLOCK:
        squares = (ops.power(x, 2) if x.is_scalar else ops.squared_norm(x) for x in inner.args if summands(x))
        return total(squares, SCALAR), "add the squares of the blocks"
    if node.op is ops.trace and node.args[0].op is Op.BLOCK and _heights(node.args[0]) == _widths(node.args[0]):
        rows = build.block_rows(node.args[0])
        return total((tidied(ops.trace(row[k])) for k, row in enumerate(rows)), SCALAR), "add the diagonal blocks"
    return _sum(node) if node.op is Op.ADD else _product(node) if node.op is Op.MUL else None


def _heights(block: Term) -> list[Size]:
    return [row[0].shape.rows for row in build.block_rows(block)]


def _widths(block: Term) -> list[Size]:
    return [part.shape.cols for part in build.block_rows(block)[0]]


def _as_identity(node: Term) -> tuple[Term, str] | None:
    if node.op is not Op.BLOCK or _heights(node) != _widths(node):
        return None
    for i, row in enumerate(build.block_rows(node)):
        if any(product_of(part) != product_of(build.number(int(i == j))) for j, part in enumerate(row)):
            return None
    return build.identity(node.shape.rows), "the blocks make up I"


def _product(node: Term) -> tuple[Term, str] | None:
    scale, word = (Scale(), node.args) if is_run(node) else product_of(node)
    for k in range(len(word) - 1):
        left, right = word[k : k + 2]
        if Op.BLOCK in (left.op, right.op) and left.shape.cols != ONE:
            left, right = (x if x.op is Op.BLOCK else build.block([[x]]) for x in (left, right))
        if left.op is right.op is Op.BLOCK and _widths(left) == _heights(right):
            columns = list(zip(*build.block_rows(right), strict=True))
            rows = [[_inner(row, column) for column in columns] for row in build.block_rows(left)]
            joined = build.block(rows) if rows[1:] or columns[1:] else rows[0][0]
            return term_of(
                multiplied(scale, [*word[:k], joined, *word[k + 2 :]]), node.shape
            ), "multiply block by block"
    return None


def _inner(row: Sequence[Term], column: Sequence[Term]) -> Term:
    products = [times(*pair) for pair in zip(row, column, strict=True)]
    return total(products, products[0].shape)


def _sum(node: Term) -> tuple[Term, str] | None:
    parts = [product_of(part) for part in summands(node)]
    blocks = [word[0] for _, word in parts if len(word) == 1 and word[0].op is Op.BLOCK]
    if len(blocks) < len(parts) or len({(*_heights(x), None, *_widths(x)) for x in blocks}) != 1:
        return None
    scaled = [[times(x, scale=scale) for x in word[0].args] for scale, word in parts]
    return blocks[0].with_args(
        *(total(same, same[0].shape) for same in zip(*scaled, strict=True))
    ), "add block by block"


def entries_to_compare(goal: Statement) -> list[Statement]:
    """Where each side is one block matrix once it is multiplied out, or is I: the equations between their blocks."""
    sides = list(goal.sides)
    while (after := [everywhere(side, _blockwise) for side in sides]) != sides:
        sides = after
    left, right = sorted(sides, key=lambda side: side.op is not Op.BLOCK)
    if left.op is Op.BLOCK and right.op is Op.IDENTITY and _heights(left) == _widths(left):
        count = len(_heights(left))
        right = left.with_args(
            *(term_of(Product(Scale.of(k % (count + 1) == 0)), x.shape) for k, x in enumerate(left.args))
        )
    if not left.op is right.op is Op.BLOCK or [x.shape for x in left.args] != [x.shape for x in right.args]:
        return []
    return [equal(*pair) for pair in zip(left.args, right.args, strict=True) if pair[0] != pair[1]]


def _blockwise(node: Term) -> Term | None:
    found = by_blocks(node)
    return found[0] if found else None
