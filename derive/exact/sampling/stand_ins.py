"""Small named sizes that stand in for large written ones, in the same order and with the same sums and products."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, combinations_with_replacement, pairwise
from math import prod

from derive import operators as ops
from derive.exact.evaluating.point import SMALL
from derive.terms import ONE, Op, Relation, Shape, Size, Statement, Term, build
from derive.terms.binding import transform

MARK = "#"  # starts the name of a stand-in
_KEPT = 6  # a size up to this stays as it is


class StandIns:
    """With X: 442×10, the sizes are #442 > #10. Beside them 443 is #442 + 1, and 452 is #442 + #10."""

    def __init__(self, terms: Iterable[Term]) -> None:
        nodes = list({node: None for term in terms for node in term.walk()})
        parts = [part for node in nodes if node.op is Op.BLOCK for part in _partitions(node)]
        sizes = [size for node in nodes for size in node.shape] + [s for part in parts for s in accumulate(part)]
        written = sorted({size.constant for size in sizes if size.constant > 0})
        self.values: dict[str, int] = {}
        self._sizes: dict[int, Size] = {}
        self._norms: set[Term] = set()
        self._products = {size.constant: factors for node in nodes for size, factors in _products(node)}
        for value in written if written[-1:] > [SMALL] else ():
            self._sizes[value] = Size.of(value) if value <= _KEPT else self._stand_in(value)
        is_unfaithful = any(sum(map(self._size, part), Size()) != self._size(sum(part, Size())) for part in parts)
        if is_unfaithful or not all(self._keeps_shape(node) for node in nodes if self.values):
            self.values, self._sizes = {}, {}

    def __bool__(self) -> bool:
        return bool(self.values)

    def _keeps_shape(self, node: Term) -> bool:
        if not isinstance(node.op, ops.Operator):
            return True
        args = [build.symbol("x", *map(self._size, arg.shape)) for arg in node.args]
        return node.op.result(args) == Shape(*map(self._size, node.shape))

    def _stand_in(self, value: int) -> Size:
        if factors := self._products.get(value):
            return prod(map(self._size, factors), start=ONE)
        for first, second in combinations_with_replacement(self._sizes, 2):
            if first + second == value and second > _KEPT:
                return self._sizes[first] + self._sizes[second]
        self.values[f"{MARK}{value}"] = value
        return Size.of(f"{MARK}{value}")

    def _size(self, size: Size) -> Size:
        return Size(size.multiples) + self._sizes.get(size.constant, size.constant)

    @property
    def order(self) -> list[Statement]:
        kept = [size for value, size in self._sizes.items() if 1 < value <= _KEPT][-1:]
        sizes = map(build.size, [*kept, *map(Size.of, self.values)])
        return [Statement(larger, Relation.GREATER, smaller) for smaller, larger in pairwise(sizes)]

    def term(self, term: Term) -> Term:
        """A number that is one of the sizes goes with it, as in rank X = 10. ‖A‖_F is written as a trace."""
        return transform(term, self._node)

    def statements(self, statements: Sequence[Statement]) -> list[Statement]:
        return [statement.map(self.term) for statement in statements]

    def _node(self, node: Term) -> Term:
        match node:
            case Term(Op.NUMBER, _, value) if value in self._sizes:
                return build.size(self._sizes[value])
            case Term(ops.norm, [matrix]) if ONE not in matrix.shape:
                self._norms.add(root := ops.sqrt(ops.trace(build.mul(build.transpose(matrix), matrix))))
                return root
            case Term(ops.power, [root, Term(Op.NUMBER, _, 2)]) if root in self._norms:
                return root.args[0]
        return Term(node.op, node.args, Shape(*map(self._size, node.shape)), node.data)


def _products(node: Term) -> Iterator[tuple[Size, list[Size]]]:
    """The written sizes of an operator's result that are products of smaller ones, with those."""
    if isinstance(node.op, ops.Operator):
        sizes = node.op.sizes(node.args)
        for size, letters in zip(node.shape, node.op.gives, strict=True):
            if len(factors := [sizes[letter] for letter in letters if sizes[letter] != ONE]) > 1 and not size.names:
                yield size, factors


def _partitions(block: Term) -> list[list[Size]]:
    rows = build.block_rows(block)
    return [[row[0].shape.rows for row in rows], [entry.shape.cols for entry in rows[0]]]
