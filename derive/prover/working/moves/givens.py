"""The rewrites that a known equation offers: each side for the other, and each term for the rest."""

from collections.abc import Iterator, Sequence

from derive import operators as ops
from derive.prover.products import Product, Scale
from derive.prover.working.bookkeeping.expanding import transpose
from derive.prover.working.bookkeeping.forms import (
    everywhere,
    leaves,
    minus,
    negated,
    product_of,
    summands,
    term_of,
    times,
    total,
)
from derive.prover.working.bookkeeping.opening import flat
from derive.prover.working.bookkeeping.stages import opened
from derive.prover.working.bookkeeping.values import Values
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Known, Why, Words, defining, joined
from derive.prover.working.moves.sites import Rewrite
from derive.terms import Op, Term, build
from derive.terms.statement import equal

_MOST_TERMS = 5  # of an equation that is solved for one of them in the head
_FOR_A_LEMMA, _FOR_GROWING, _FOR_SOLVING = 4, 3, 5  # costs
_FOR_A_STEP = -12  # to cite what is shown beats showing it again


def known_rewrites(desk: Desk, ends: Sequence[Term]) -> Iterator[Rewrite]:
    """An earlier step counts only if it speaks of what the ends or the hypotheses speak of."""
    terms = (*ends, *(side for each in desk.hypotheses for side in each.sides))
    reach, values = {node for term in terms for node in term.walk()}, desk.values
    for known in desk.equations:
        left, right = known.statement.sides
        is_of_values = all(side.op not in (ops.rank, Op.OPTIMUM, Op.TUPLE) for side in (left, right))
        is_near = known.work or left in reach or leaves(left) | leaves(right) <= reach
        if is_of_values and is_near and values(left) != values(right):
            cost = _FOR_A_LEMMA * bool(known.work and not desk.is_a_case)
            is_an_identity = known.number and known.statement not in desk.hypotheses
            if is_an_identity and left.args:
                yield Rewrite(left, right, Why(known.cited), _FOR_A_STEP)
            for a, b, says in _forms(desk, known):
                yield from _side_for_side(a, b, Why(says), cost, values)
                yield from () if is_an_identity else _solved(a, b, says, cost + _FOR_SOLVING, values)


def _forms(desk: Desk, known: Known) -> Iterator[tuple[Term, Term, Words]]:
    values, (left, right) = desk.values, known.statement.sides
    yield left, right, known.cited
    inner = sorted(leaves(left) | leaves(right), key=repr)
    names = {x: x.args[0] for x in inner if x.op is Op.NAMED and not x.args[1:] and x not in (*desk.shut, left, right)}
    if names and not known.work:
        says = (*known.cited, " and the ", *defining(names).says)
        yield everywhere(left, names.get), everywhere(right, names.get), says
    if (difference := values(left) - values(right)) != difference.T:
        turned = [_transposed(side, values) for side in (left, right)]
        yield turned[0], turned[1], (*known.cited, ", transposed")


def _transposed(side: Term, values: Values) -> Term:
    return flat(build.transpose(side), values, (transpose,)) if summands(side) else build.zero(side.shape.T)


def _side_for_side(a: Term, b: Term, why: Why, cost: int, values: Values) -> Iterator[Rewrite]:
    for old, new in ((a, b), (b, a)):
        if values(old).constant is None:
            extra = _FOR_GROWING * (values.weight(values(new)) > values.weight(values(old)))
            yield Rewrite(old, new, why, cost + extra)
            if (plain := opened(old, values)) != old and not summands(plain)[1:]:
                yield Rewrite(plain, new, why, cost + extra + 1)


def _solved(a: Term, b: Term, says: Words, cost: int, values: Values) -> Iterator[Rewrite]:
    parts = summands(opened(minus(a, b), values))
    for k, part in enumerate(parts if len(parts) <= _MOST_TERMS else ()):
        scale, word = product_of(part)
        below = Scale(scale.number, tuple(power for power in scale.powers if power[1] < 0))
        old = term_of(Product(scale / below, word), part.shape)
        moved = (negated(times(x, scale=below**-1)) for x in parts[:k] + parts[k + 1 :])
        new = total(sorted(moved, key=lambda x: x.op is Op.NEG), part.shape)
        if (parts[2:] or not summands(b)) and values(old).constant is None and values(old) not in map(values, (a, b)):
            yield Rewrite(old, new, Why(joined([says, (equal(old, new),)], ", so ")), cost)
