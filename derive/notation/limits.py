"""The limits on input. Past one, the reader refuses at once with a LimitError."""

from typing import NamedTuple

from derive import operators as ops
from derive.terms import LimitError, Op, Size, Span, Term

MAX_LENGTH = 20_000  # characters in a formula
MAX_GIVENS = 200  # shapes, hypotheses and definitions that are read together
MAX_NESTING = 40  # brackets, fractions, scripts and operators inside one another
MAX_DIGITS = 100  # in a number, and in the power of ten after its e
MAX_POWER = 10_000  # an exponent, or the product of those on top of one another
MAX_SIZE = 1_000_000_000  # a size that is written as a number
MAX_SIZE_FACTORS, MAX_SIZE_SUMMANDS = 8, 32  # of a product of sizes, once it is multiplied out
MAX_NODES = 100_000  # in a term with every definition written out
MAX_DEPTH = 120  # of that term


def too_deep(span: Span | None) -> LimitError:
    return LimitError(f"this is nested more than {MAX_NESTING} deep; name its parts with definitions", span)


def check_size(size: Size, span: Span | None) -> Size:
    if len(size.multiples) > MAX_SIZE_SUMMANDS or any(len(factors) > MAX_SIZE_FACTORS for factors, _ in size.multiples):
        limits = f"{MAX_SIZE_FACTORS} factors, and {MAX_SIZE_SUMMANDS} summands once it is multiplied out"
        raise LimitError(f"a size may have {limits}; name a part of this product as a matrix", span)
    return size


class _Extent(NamedTuple):
    nodes: int
    depth: int
    power: float  # the largest product of exponents on top of one another
    bound: float  # on the magnitude, were each symbol 1


def check_extent(term: Term) -> Term:
    """Refuse a term that is short as written but huge once definitions and powers are written out."""
    extents: dict[int, _Extent] = {}
    pending = [term]
    while pending:
        node = pending[-1]
        if waiting := [argument for argument in node.args if id(argument) not in extents]:
            pending += waiting
            continue
        extent = extents[id(pending.pop())] = _extent(node, [extents[id(argument)] for argument in node.args])
        if extent.power > MAX_POWER:
            raise LimitError(f"powers go up to {MAX_POWER:,}, and this one is higher", node.span)
        if extent.nodes > MAX_NODES or extent.depth > MAX_DEPTH:
            limit = f"{MAX_NODES:,} parts" if extent.nodes > MAX_NODES else f"{MAX_DEPTH} levels"
            raise LimitError(f"written out, this has more than {limit}; split it into steps", term.span)
    return term


def _extent(term: Term, parts: list[_Extent]) -> _Extent:
    power = max((part.power for part in parts), default=1.0)
    if term.op is ops.power:
        power = max(power, parts[0].power * parts[1].bound)
    depth = 1 + max((part.depth for part in parts), default=0)
    return _Extent(1 + sum(part.nodes for part in parts), depth, power, _bound(term, [part.bound for part in parts]))


def _bound(term: Term, bounds: list[float]) -> float:
    """A quotient counts as a product, which also bounds 1/(1/x)."""
    ceiling = MAX_POWER + 1
    if term.op is Op.NUMBER:
        return float(min(max(abs(term.data), 1), ceiling))
    if term.op is ops.power:
        return min(bounds[0] ** min(bounds[1], 50), ceiling)
    if term.op is Op.ADD:
        return min(sum(bounds), ceiling)
    total = 1.0
    for bound in bounds:
        total = min(total * bound, ceiling)
    return total
