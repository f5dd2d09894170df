"""Sizes as they are written, and unification of those that are not."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache, reduce
from math import gcd, prod
from operator import and_

from derive.notation.limits import MAX_SIZE, check_size
from derive.notation.parsing.lexicon import Lexicon
from derive.notation.parsing.parse import parse_text
from derive.notation.syntax import Kind, Node, unbracketed
from derive.terms import ONE, InputError, LimitError, Op, Shape, Size

UNKNOWN = "?"  # starts the name of a size that is still to be found


def written_size(node: Node) -> Size:
    size = _polynomial(node)
    if max(abs(k) for k in (size.constant, *(k for _, k in size.multiples))) > MAX_SIZE:
        raise LimitError(f"sizes go up to {MAX_SIZE:,}; use a letter, which stands for every size", node.span)
    if size.constant < 1 and not any(k > 0 for _, k in size.multiples):
        raise InputError("a size must be positive", node.span)
    return size


def _polynomial(node: Node) -> Size:
    node = unbracketed(node)
    if node.kind is Kind.NAME:
        return Size.of(node.data.text)
    if node.kind is Kind.NUMBER and node.data.denominator == 1:
        return Size.of(int(node.data))
    if node.kind is Kind.TERM and node.data.op is Op.SIZE:
        return node.data.data
    if node.kind is Kind.ADD:
        return sum(map(_polynomial, node.args), Size())
    if node.kind is Kind.NEG:
        return _polynomial(node.args[0]) * -1
    if node.kind is Kind.PRODUCT and "/" not in node.data:
        return reduce(lambda left, right: check_size(left * right, node.span), map(_polynomial, node.args))
    if node.kind is Kind.POWER and node.args[0].kind is Kind.NAME and any(map(node.args[1].is_number, (2, 3))):
        return prod([_polynomial(node.args[0])] * int(node.args[1].data), start=ONE)
    raise InputError("a size is a whole number, a letter, or a sum or product such as D + 1 or mn", node.span)


@lru_cache(maxsize=256)
def label_sizes(label: str, *, is_one: bool = False) -> tuple[Size, ...] | None:
    """The sizes in the subscript of I_n, 1_{D+1} or 0_{n×p}. Two letters are two sizes, unless `is_one`: I_{np}."""
    if re.search("[A-Za-z]{3}", re.sub("(?<=.)x(?=.)", "×", label)):
        return None  # a word
    text = (" " if is_one else ",").join(label) if re.fullmatch("[A-Za-z]{2}", label) else label
    try:
        return tuple(map(written_size, parse_text(f"v ∈ ℝ^{{{text}}}", Lexicon()).args[1].args))
    except LimitError:
        raise
    except InputError:
        return None


class Unifier:
    """Solves for unknown sizes. Only the size of a zero may come to 1, so what is a scalar is known from the start."""

    def __init__(self) -> None:
        self.unknowns: dict[Hashable, Size] = {}
        self.may_be_one: set[str] = set()
        self.values: dict[str, Size] = {}
        self.partitions: list[Sequence[Size]] = []
        self.products: list[Sequence[Size]] = []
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
        if name := size.name:
            if name in self.values:
                size = self.values[name] = self.resolve(self.values[name])
            return size
        while any(name in self.values for name in size.names):
            size = size.replace(self.values)
        return size

    def shape(self, shape: Shape) -> Shape:
        rows, cols = self.resolve(shape.rows), self.resolve(shape.cols)
        return shape if rows is shape.rows and cols is shape.cols else Shape(rows, cols)

    def unify(self, left: Size, right: Size) -> bool:
        left, right = self.resolve(left), self.resolve(right)
        if left == right:
            return True
        if self.partitions and self._unknowns_in(left - right):
            self._unify_blocks(left, right)
        if self._solve(left - right):
            return True
        if self.products and self._unknowns_in(self.resolve(left - right)):
            self.gave_up |= self._unify_factors(left, right) & (not self._solve(left - right))
        difference = _without_common_factor(self.resolve(left - right))
        unknown = [(factors, k) for factors, k in difference.multiples if any(n.startswith(UNKNOWN) for n in factors)]
        self.gave_up |= len({k > 0 for _, k in unknown}) > 1 or any(factors[1:] for factors, _ in unknown)
        return not difference.parts

    def _solve(self, zero: Size) -> bool:
        """Whether it is zero, or is so once an unknown that stands alone in it has a value."""
        zero = _without_common_factor(self.resolve(zero))
        for name in self._unknowns_in(zero):
            if (value := _solved_for(name, zero)) and self._may_take(name, value):
                self.values[name] = value
                return True
        return not zero.parts

    def remember_product(self, factors: Sequence[Size]) -> None:
        self.products = [*self.products[-40:], factors]

    def _unknowns_in(self, size: Size) -> list[str]:
        """Zeros' sizes first, then the newest."""
        names = [name for name in reversed(size.names) if name.startswith(UNKNOWN)]
        return sorted(names, key=lambda name: name not in self.may_be_one)

    def _may_take(self, name: str, value: Size) -> bool:
        if value.multiples:
            is_written = not self._unknowns_in(value)
            return (any if is_written else all)(k > 0 for _, k in value.multiples)
        return value.constant > 1 or (value == ONE and name in self.may_be_one)

    def _unify_factors(self, left: Size, right: Size) -> bool:
        """Two products that meet are taken to be factored alike, as in (A ⊗ B)(C ⊗ D). Whether they could be."""
        ours, theirs = (
            next(
                (parts for parts in reversed(self.products) if self.resolve(prod(parts, start=ONE)) == size),
                _roots(size),
            )
            for size in (left, right)
        )
        pairs = [(self.resolve(a), self.resolve(b)) for a, b in zip(ours, theirs, strict=False)]
        are_alike = len(ours) == len(theirs) > 1 and all((a == ONE) == (b == ONE) for a, b in pairs)
        if are_alike:
            products, self.products = self.products, [each for each in self.products if each not in (ours, theirs)]
            for pair in pairs:
                self.unify(*pair)
            self.products = products
        return are_alike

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


@lru_cache(maxsize=1 << 10)
def _solved_for(name: str, zero: Size) -> Size | None:
    multiple = dict(zero.multiples).get((name,), 0)
    value = (zero - Size.of(name) * multiple) * -multiple
    return value if abs(multiple) == 1 and name not in value.names else None


@lru_cache(maxsize=1 << 10)
def _without_common_factor(zero: Size) -> Size:
    """Sizes are positive, so a factor of all the parts cancels."""
    if not zero.parts:
        return zero
    number, shared = gcd(*(k for _, k in zero.parts)), reduce(and_, (Counter(factors) for factors, _ in zero.parts))
    if len(zero.parts) == 1:
        shared.clear()
    return Size.total((tuple((Counter(factors) - shared).elements()), k // number) for factors, k in zero.parts)


def _roots(size: Size) -> Sequence[Size]:
    """n and n, for n². The factors of mn have no order."""
    match size.parts:
        case [(factors, 1)] if len(set(factors)) == 1:
            return list(map(Size.of, factors))
    return ()
