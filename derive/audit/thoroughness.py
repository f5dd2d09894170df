"""How many cases are drawn, and how large: past the usual batches, but within reach of exact arithmetic."""

from collections.abc import Callable, Iterable
from math import prod
from typing import NamedTuple

from derive import operators as ops
from derive.audit.case import Sizes, matrix_shape
from derive.exact.evaluating.inspection import free
from derive.terms import Op, Term

_FACTORED = (ops.inverse, ops.pinv, ops.det, ops.rank, ops.density)


class Thoroughness(NamedTuple):
    each: int  # the number of cases of each kind
    lengths: tuple[int, ...]
    breadths: tuple[int, ...]  # Only the greatest that the budget allows is used.
    budget: int  # for the work on one case
    is_exhaustive: bool  # whether every pattern and every length is used


# Each length leaves a good part of a batch over, whether that is a power of 2 or of 10; but 3,200 leaves none.
THOROUGH = Thoroughness(
    12, (119, 479, 1913, 3200, 5503), (11, 19, 37, 67, 101, 131, 263), 60_000_000, is_exhaustive=True
)
QUICK = Thoroughness(5, (119, 479), (11, 19, 37, 67, 101), 15_000_000, is_exhaustive=False)


def work(terms: Iterable[Term], sizes: Sizes, is_counted: Callable[[Term], bool] = lambda node: True) -> int:
    """Roughly the entries that one evaluation touches. A term is evaluated once for each choice of its indices."""
    total = 0
    for node in {node for term in terms for node in term.walk() if is_counted(node)}:
        shapes = [matrix_shape(part, sizes) for part in (node, *node.args)]
        entries = sum(map(prod, shapes))
        factoring = entries * max(map(min, shapes)) // 3 if node.op in _FACTORED else 0
        choices = prod(index.shape.rows.value(sizes) for index in free(node) if index.op is Op.UNIT)
        total += choices * (200 + entries + factoring)
    return total
