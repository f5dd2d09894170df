"""The small edits that undo common slips, likeliest first."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from derive import operators as ops
from derive.terms import AnyOp, Op, Relation, ShapeError, Statement, Term
from derive.terms import build as b
from derive.terms.binding import size_names
from derive.terms.existence import constant_value
from derive.terms.statement import ORDERS

_WHOLE = {Op.DERIVATIVE, Op.OPTIMUM, Op.EXPECTATION, Op.COVARIANCE}  # what a claim is about stays as it is


class Edit(NamedTuple):
    claim: Statement
    cause: str  # what was wrong, or nothing
    old: Term | None
    new: Term | None


class Site(NamedTuple):
    term: Term
    parent: AnyOp | None
    put: Callable[[Term], Statement]

    @property
    def is_summand(self) -> bool:
        return self.parent in (None, Op.ADD, Op.NORMAL, *_WHOLE)


class Stock(NamedTuple):
    """What else the claim and the facts mention."""

    scalars: list[Term]
    matrices: list[Term]


_Changes = Iterator[tuple[str, Term]]


def right_edits(claim: Statement, facts: Sequence[Statement]) -> Iterator[Edit]:
    if claim.relation in ORDERS:
        weaker = {Relation.GREATER: Relation.AT_LEAST, Relation.LESS: Relation.AT_MOST}.get(claim.relation)
        if weaker:
            yield Edit(Statement(claim.left, weaker, claim.right), "it can be an equality", None, None)
        yield Edit(Statement(claim.right, claim.relation, claim.left), "the order is reversed", None, None)
    closed = _WHOLE - {node.op for node in claim.left.walk()}  # a step may rewrite what stands under an operator
    places = _places(claim.right, None, lambda new: replace(claim, right=new), closed)
    yield from _edits(list(places), _stock(claim, facts))


def left_edits(claim: Statement, facts: Sequence[Statement]) -> Iterator[Edit]:
    """The left side is usually what the claim is about, so a slip there is less likely."""
    if claim.relation is Relation.EQUAL:
        places = _places(claim.left, None, lambda new: replace(claim, left=new), _WHOLE)
        yield from _edits(list(places), _stock(claim, facts))


def _edits(places: list[Site], stock: Stock) -> Iterator[Edit]:
    for changes in (_numbers, _operations, _orders, _scalar_factors, _symbols, _matrix_factors):
        for place in places:
            for cause, new in changes(place, stock):
                if new.shape == place.term.shape and new != place.term:
                    yield Edit(place.put(new), cause, place.term, new)


def _places(term: Term, parent: AnyOp | None, put: Callable[[Term], Statement], closed: Set[AnyOp]) -> Iterator[Site]:
    if term.op in (Op.ZERO, Op.UNIT) or term.op in closed:
        return
    if term.op not in (Op.NORMAL, Op.TUPLE, Op.OPTIMUM):
        yield Site(term, parent, put)
    for k, arg in enumerate(() if term.op is Op.NAMED else term.args[:1] if term.op in _WHOLE else term.args):

        def put_argument(new: Term, k: int = k) -> Statement:
            return put(term.with_args(*term.args[:k], new, *term.args[k + 1 :]))

        def put_twice(new: Term, old: Term = arg) -> Statement:
            both = {b.transpose(old): b.transpose(new), old: new}
            return put(term.with_args(*(both.get(each, each) for each in term.args)))

        # Nobody mistypes a product of two different sums as a square, so the same slip is in both.
        inner = arg.args[0] if arg.op is Op.TRANSPOSE else arg
        is_square = term.op is Op.MUL and inner.op is Op.ADD and {inner, b.transpose(inner)} <= {*term.args}
        if (is_square and arg is inner) or (term.op is Op.COVARIANCE and arg in term.args[1:2]):
            yield from _places(arg, term.op, put_twice, closed)
        elif not is_square:
            yield from _places(arg, Op.ADD if term.op is Op.TUPLE else term.op, put_argument, closed)


def _stock(claim: Statement, facts: Sequence[Statement]) -> Stock:
    sides = [side for statement in (claim, *facts) for side in statement.sides]
    nodes = list(dict.fromkeys(node for side in sides for node in side.walk()))
    named = [node for node in nodes if node.op in (Op.SYMBOL, Op.NAMED)]
    sizes = [b.size(name) for name in size_names(sides)]
    inverses = [node for node in nodes if node.op is ops.inverse and not node.is_scalar]
    return Stock(sizes + [x for x in named if x.is_scalar], [x for x in named if not x.is_scalar] + inverses)


def _times(factor: Term, term: Term) -> Term:
    """The product, written as a person would: 2·(−λw) is −2λw, and 2·(3x) is 6x."""
    if term.op is Op.NEG:
        return b.neg(_times(factor, term.args[0]))
    first, *rest = term.args if term.op is Op.MUL else [term]
    if first.op is Op.NEG:
        return b.neg(_times(factor, b.mul(first.args[0], *rest)))
    one, other = constant_value(factor), constant_value(first)
    if one is None or other is None:
        return (
            b.mul(first, factor, *rest)
            if other is not None and factor.op is not Op.DIV
            else b.mul(factor, first, *rest)
        )
    return b.mul(*rest) if one * other == 1 and rest else b.mul(b.number(one * other), *rest)


def _numbers(place: Site, _: Stock) -> _Changes:
    term = place.term
    if place.is_summand:
        yield "a factor 2 is missing", _times(b.number(2), term)
        yield "a sign is wrong", term.args[0] if term.op is Op.NEG else b.neg(term)
        yield "a factor ½ is missing", _times(b.div(b.number(1), b.number(2)), term)
    if term.op is Op.NUMBER:
        numbers = (term.data + 1, term.data - 1, 1, 2, 4)
        yield from (("", b.number(k)) for k in numbers if k > (place.parent is Op.MUL))


def _operations(place: Site, _: Stock) -> _Changes:
    term, is_plain = place.term, place.term.op not in (Op.NUMBER, Op.IDENTITY, Op.NEG)
    if term.op in (ops.inverse, Op.TRANSPOSE):
        yield f"{'an inverse' if term.op is ops.inverse else 'a transpose'} is one too many", term.args[0]
    if term.op is ops.power:
        yield "a power is wrong", term.args[0]
    if term.shape.is_square and is_plain:
        if term.op is Op.TRANSPOSE:
            yield "a transpose stands for an inverse", ops.inverse(term.args[0])
        elif not term.is_scalar and place.parent is not Op.TRANSPOSE:
            yield "a transpose is missing", b.transpose(term)
        if term.op is not ops.inverse and all(node.op is not ops.pinv for node in term.walk()):
            yield "an inverse is missing", b.div(b.number(1), term) if term.is_scalar else ops.inverse(term)
        if term.op is not ops.power and (term.is_scalar or term.op in (Op.SYMBOL, ops.inverse)):
            yield "a square is missing", ops.power(term, 2)


def _orders(place: Site, _: Stock) -> _Changes:
    parts = place.term.args
    if place.term.op is Op.MUL:
        swaps = [(*parts[:k], parts[k + 1], parts[k], *parts[k + 2 :]) for k in range(len(parts) - 1)]
        for order in (*swaps, parts[::-1], (parts[-1], *parts[:-1]), (*parts[1:], parts[0])):
            yield from _product("the factors are in the wrong order", order)
        for k in range(len(parts)):
            yield from _product("a factor is one too many", parts[:k] + parts[k + 1 :])
        for start, end in combinations(range(len(parts) + 1), 2):
            with suppress(ShapeError):
                if 1 < end - start < min(5, len(parts)):
                    yield (
                        "an inverse is missing",
                        b.mul(*parts[:start], ops.inverse(b.mul(*parts[start:end])), *parts[end:]),
                    )
    if place.term.op is Op.ADD:
        yield from (("a term is one too many", b.add(*parts[:k], *parts[k + 1 :])) for k in range(len(parts)))


def _product(cause: str, factors: Sequence[Term]) -> _Changes:
    with suppress(ShapeError):
        yield cause, b.mul(*factors)


def _scalar_factors(place: Site, stock: Stock) -> _Changes:
    for scalar in stock.scalars if place.is_summand else ():
        for factor in (scalar, ops.power(scalar, 2)) if scalar.op is not Op.SIZE else (scalar,):
            yield "a factor is missing", _times(b.div(b.number(1), factor), place.term)
            yield "a factor is missing", _times(factor, place.term)


def _symbols(place: Site, stock: Stock) -> _Changes:
    term = place.term
    if term.op in (Op.SYMBOL, Op.NAMED, Op.SIZE):
        yield from (("", other) for other in stock.scalars + stock.matrices)
        yield from (("", b.transpose(other)) for other in stock.matrices)
    if term.op is Op.TRANSPOSE and term.args[0].op is Op.SYMBOL:
        yield from (("", b.transpose(other)) for other in stock.matrices)
    if term.op is Op.SIZE:
        others = [size for size in stock.scalars if size.op is Op.SIZE and size != term]
        yield from (("", b.sub(term, other)) for other in (*others, b.number(1)))


def _matrix_factors(place: Site, stock: Stock) -> _Changes:
    term = place.term
    factors = term.args if term.op is Op.MUL else (term,)
    for other in stock.matrices if term.op is Op.MUL or place.is_summand else ():
        for k in range(len(factors) + 1) if other.shape.is_square else ():
            yield from _product("a factor is missing", (*factors[:k], other, *factors[k:]))
