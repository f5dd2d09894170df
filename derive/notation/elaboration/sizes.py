"""Sizes as they are written, and unification of those that are not."""

import re
from collections.abc import Hashable, Sequence
from math import gcd

from derive.notation.limits import MAX_SIZE
from derive.notation.syntax import Kind, Node, unbracketed
from derive.terms import ONE, InputError, LimitError, Op, Shape, Size

UNKNOWN = "?"  # starts the name of a size that is still to be found
_SUMMAND = re.compile(r"([-+]?)([0-9]{0,10})([A-Za-z](?:_\w)?)?")


def written_size(node: Node) -> Size:
    size = _linear(node)
    if max(abs(k) for k in (size.constant, *(k for _, k in size.multiples))) > MAX_SIZE:
        raise LimitError(f"sizes go up to {MAX_SIZE:,}; use a letter, which stands for every size", node.span)
    if size.constant < 1 and not any(k > 0 for _, k in size.multiples):
        raise InputError("a size must be positive", node.span)
    return size


def _linear(node: Node) -> Size:
    node = unbracketed(node)
    if node.kind is Kind.NAME:
        return Size.of(node.data.text)
    if node.kind is Kind.NUMBER and node.data.denominator == 1:
        return Size.of(int(node.data))
    if node.kind is Kind.TERM and node.data.op is Op.SIZE:
        return node.data.data
    if node.kind is Kind.ADD:
        return sum(map(_linear, node.args), Size())
    if node.kind is Kind.NEG:
        return _linear(node.args[0]) * -1
    if node.kind is Kind.PRODUCT and len(node.args) == 2 and node.data[1] != "/":
        factor, size = map(_linear, node.args)
        if not factor.multiples:
            return size * factor.constant
    raise InputError("a size is a whole number, a letter, or a sum such as D + 1", node.span)


def label_sizes(label: str) -> list[Size] | None:
    """The sizes in the subscript of I_n, 1_{D+1} or 0_{n×p}."""
    sizes = []
    label = ",".join(label) if len(label) == 2 and label.isalpha() else label
    for text in re.split("(?<=.)[×x,](?=.)", label.replace("(", "").replace(")", "")):
        summands = [_SUMMAND.fullmatch(part) for part in re.findall("[-+]?[^-+]+|.", text)]
        total = Size()
        for summand in summands:
            if summand is None or not (summand[2] or summand[3]):
                return None
            total += Size.of(summand[3] or 1) * int(summand[1] + (summand[2] or "1"))
        if total.constant < 1 and not any(k > 0 for _, k in total.multiples):
            return None
        sizes.append(total)
    return sizes if len(sizes) <= 2 else None


class Unifier:
    """Solves for unknown sizes. Only the size of a zero may come to 1, so what is a scalar is known from the start."""

    def __init__(self) -> None:
        self.unknowns: dict[Hashable, Size] = {}
        self.may_be_one: set[str] = set()
        self.values: dict[str, Size] = {}
        self.partitions: list[Sequence[Size]] = []
        self.gave_up = False  # on sizes that could be equal, such as m + n and p + q

    def unknown(self, key: Hashable, *, may_be_one: bool = False) -> Size:
        if key not in self.unknowns:
            name = f"{UNKNOWN}{len(self.unknowns):06}"
            self.unknowns[key] = Size.of(name)
            if may_be_one:
                self.may_be_one.add(name)
        return self.unknowns[key]

    def resolve(self, size: Size) -> Size:
        if not size.multiples:
            return size
        if size.constant == 0 and len(size.multiples) == 1 and size.multiples[0][1] == 1:
            name = size.multiples[0][0]
            if name in self.values:
                size = self.values[name] = self.resolve(self.values[name])
            return size
        while any(name in self.values for name in size.names):
            size = size.replace(self.values)
        return size

    def shape(self, shape: Shape) -> Shape:
        return Shape(self.resolve(shape.rows), self.resolve(shape.cols))

    def unify(self, left: Size, right: Size) -> bool:
        left, right = self.resolve(left), self.resolve(right)
        if left == right:
            return True
        if self.partitions and self._unknowns_in(left - right):
            self._unify_blocks(left, right)
        difference = self.resolve(left - right)
        common = gcd(difference.constant, *(k for _, k in difference.multiples)) or 1
        difference = Size(tuple((name, k // common) for name, k in difference.multiples), difference.constant // common)
        for name in self._unknowns_in(difference):
            multiple = dict(difference.multiples)[name]
            value = (difference - Size.of(name) * multiple) * -multiple
            if abs(multiple) == 1 and self._may_take(name, value):
                self.values[name] = value
                return True
        signs = {k > 0 for name, k in difference.multiples if name.startswith(UNKNOWN)}
        self.gave_up |= len(signs) > 1
        return difference == Size()

    def _unknowns_in(self, size: Size) -> list[str]:
        """Zeros' sizes first, then the newest."""
        names = [name for name in reversed(size.names) if name.startswith(UNKNOWN)]
        return sorted(names, key=lambda name: name not in self.may_be_one)

    def _may_take(self, name: str, value: Size) -> bool:
        if value.multiples:
            is_written = not self._unknowns_in(value)
            return (any if is_written else all)(k > 0 for _, k in value.multiples)
        return value.constant > 1 or (value == ONE and name in self.may_be_one)

    def _unify_blocks(self, left: Size, right: Size) -> None:
        """Two block matrices that meet are taken to be partitioned alike."""
        ours, theirs = (
            next((parts for parts in reversed(self.partitions) if self.resolve(sum(parts, Size())) == size), ())
            for size in (left, right)
        )
        if len(ours) == len(theirs):
            partitions, self.partitions = self.partitions, []
            for pair in zip(ours, theirs, strict=True):
                self.unify(*pair)
            self.partitions = partitions
