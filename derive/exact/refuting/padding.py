"""A small example, carried to the large sizes that were written without building a large matrix.

Each matrix goes on down its diagonal with ones, or with zeros, and each vector with zeros. The new coordinates come in
bands: those of all the stand-ins, those of all but the least padded, and so on. Within a band they are alike, so a
value is known from one to three of them. It stays as it is, or is a sum or a product with one part for each.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import prod

from flint import fmpq, fmpq_mat

from derive import operators as ops
from derive.arithmetic.limits import MOST_BITS, Budget, Declined
from derive.arithmetic.matrices import Matrix
from derive.exact.evaluating.inspection import free
from derive.exact.evaluating.point import Point
from derive.exact.sampling.constraints import Assignment, Constraints
from derive.operators.conditions import position
from derive.operators.triangles import tril, triu
from derive.terms import Op, Size, Term
from derive.terms.binding import bound_by
from derive.terms.chance import MOMENTS
from derive.terms.places import is_place

_SUMS = (Op.SIZE, ops.trace, ops.rank, Op.SUM, *MOMENTS)
_PRODUCTS = (ops.det, Op.PRODUCT)
_VALUELESS = (Op.NORMAL, Op.TUPLE, Op.CONSTRAINT)
Counts = tuple[int, ...]  # of the coordinates in each band


def padded(problem: Constraints, example: Assignment, written: Mapping[str, int], filler: int, budget: Budget) -> Point:
    """A point with one coordinate for each band, at which every scalar has its value at the written sizes."""
    return _Padding(problem, example, written, filler, budget).point()


class _Padding:
    def __init__(
        self, problem: Constraints, example: Assignment, written: Mapping[str, int], filler: int, budget: Budget
    ):
        self.problem, self.example = problem, example
        self.missing = {name: value - example.sizes[name] for name, value in written.items()}
        self.ends = sorted(set(self.missing.values()))
        if self.ends[0] < 1:
            raise Declined("the example is no smaller than the written sizes")
        self.widths = [end - start for start, end in pairwise([0, *self.ends])]
        self.one: Counts = (1,) * len(self.ends)
        self.steps = [tuple(1 + (other == band) for other in range(len(self.ends))) for band in range(len(self.ends))]
        checks = [*(tuple(2 * k - 1 for k in step) for step in self.steps), (2,) * len(self.ends)]
        small = problem.point(example, budget)
        self.points = {counts: self._widened(small, counts, filler) for counts in (self.one, *self.steps, *checks)}

    def _bands(self, size: Size, counts: Counts) -> list[int]:
        """The band of each coordinate that is added to this size."""
        large = Size.total(part for part in size.multiples if self.missing.keys() & part[0])
        if large.names and not large.name:
            raise Declined("two large blocks stand side by side")
        reach = self.ends.index(self.missing[large.name]) + 1 if large.name else 0
        return [band for band in range(reach) for _ in range(counts[band])]

    def _widened(self, small: Point, counts: Counts, filler: int) -> Point:
        sizes = {name: size + len(self._bands(Size.of(name), counts)) for name, size in small.sizes.items()}
        point = self.problem.origin(sizes, small.budget)
        for symbol in self.example.settings:
            corner, matrix = _rational(small.known[symbol]), fmpq_mat(*point.shape(symbol))
            rows, cols = corner.nrows(), corner.ncols()
            for place, entry in enumerate(corner.entries()):
                matrix[place // cols, place % cols] = entry
            for k in range(min(matrix.nrows() - rows, matrix.ncols() - cols)):
                matrix[rows + k, cols + k] = filler
            point = point.with_symbol(symbol, matrix)
        return point

    def point(self) -> Point:
        sides = [*self.problem.terms, *(side for each in self.problem.hypotheses for side in each.sides)]
        nodes = _children_first(sides)
        if any(is_place(node) or node.op in (triu, tril, position) for node in nodes):
            raise Declined("the order of the coordinates matters")
        binders = {node: self.problem.model.laws.keys() if node.op in MOMENTS else bound_by(node) for node in nodes}
        varying = {
            part
            for node, bound in binders.items()
            for argument in (node.args if bound else ())
            for part in argument.walk()
            if part.op not in MOMENTS and not free(part).isdisjoint(bound)
        }
        for node in (node for node in nodes if node.op not in _VALUELESS):
            if not free(node) <= self.example.settings.keys():
                if _is_aggregate(node):
                    raise Declined("a sum or a trace depends on an index")
            elif not node.is_scalar:
                if len({self._outline(node, counts) for counts in self.points}) > 1:
                    raise Declined("a matrix changes with the size")
            elif _is_aggregate(node) or bound_by(node):
                self._extend(node, is_fixed=node not in varying)
        return self.points[self.one]

    def _outline(self, node: Term, counts: Counts) -> frozenset[tuple[object, fmpq]]:
        """The entries of the corner by their places, and those of the rest of the diagonal by their bands."""
        matrix = _rational(self.points[counts].value(node))
        rows, cols = (size.value(self.example.sizes) for size in node.shape)
        bands = min((self._bands(size, counts) for size in node.shape), key=len)
        outline: set[tuple[object, fmpq]] = set()
        for place, entry in enumerate(matrix.entries()):
            i, j = divmod(place, matrix.ncols())
            if (i < rows and j < cols) or i - rows == j - cols:
                outline.add(((i, j) if i < rows else bands[i - rows], entry))
            elif entry:
                raise Declined("the padding does not stay on the diagonal")
        return frozenset(outline)

    def _extend(self, node: Term, *, is_fixed: bool) -> None:
        """From now on the scalar has the value that it has at the written sizes."""
        values = {counts: _rational(point.value(node))[0, 0] for counts, point in self.points.items()}
        if len(set(values.values())) == 1:
            return
        base, is_product = values[self.one], node.op in _PRODUCTS
        if not is_fixed or node.op not in (*_SUMS, *_PRODUCTS) or (is_product and not base):
            raise Declined("a number changes with the size")
        parts = [values[step] / base if is_product else values[step] - base for step in self.steps]

        def at(counts: Sequence[int]) -> fmpq:
            more = [(part, count - 1) for part, count in zip(parts, counts, strict=True)]
            if not is_product:
                return sum((part * k for part, k in more), base)
            if sum((abs(part).height_bits() - 1) * k for part, k in more) > MOST_BITS:
                raise Declined("its numbers are too long")
            return prod((part**k for part, k in more), start=base)

        if any(at(counts) != value for counts, value in values.items()):
            raise Declined("a number changes with the size")
        for point in self.points.values():
            point.known[node] = fmpq_mat([[at(self.widths)]])


def _is_aggregate(node: Term) -> bool:
    """Whether it may change with the size although its arguments keep their outlines. Zeros add nothing to a norm."""
    if isinstance(node.op, ops.Operator) and not node.op.takes_numbers and node.op not in ops.NORMS:
        return node.is_scalar and not all(arg.is_scalar for arg in node.args)
    return node.op in (*_SUMS, *_PRODUCTS, Op.ONES)


def _rational(matrix: Matrix) -> fmpq_mat:
    if type(matrix) is not fmpq_mat:
        raise Declined("an irrational value cannot be compared across sizes")
    return matrix


def _children_first(terms: Sequence[Term]) -> list[Term]:
    done: dict[Term, None] = {}

    def visit(node: Term) -> Iterator[Term]:
        if node not in done:
            done[node] = None
            for argument in node.args:
                yield from visit(argument)
            yield node

    return [node for term in terms for node in visit(term)]
