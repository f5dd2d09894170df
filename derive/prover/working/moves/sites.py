"""Where one side of an equation occurs in a term, and what the term becomes with the other side in its place."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import product
from math import prod
from typing import NamedTuple

from derive import operators as ops
from derive.prover.products import Product, Scale, Word
from derive.prover.working.bookkeeping.forms import (
    Put,
    everywhere,
    leaves,
    look,
    multiplied,
    negated,
    places,
    product_of,
    reciprocal,
    shown_in,
    summands,
    term_of,
    times,
    total,
    whole_power,
    word_of,
)
from derive.prover.working.bookkeeping.stages import collected, opened
from derive.prover.working.bookkeeping.values import Values
from derive.prover.working.lines import Why, joined
from derive.terms import ONE, Op, Term, build

_FEW_SITES, _MOST_ADDED, _FOR_ONE_SITE = 6, 2, 3


class Move(NamedTuple):
    """`before` is the term, arranged by bookkeeping so that the move is in plain view."""

    before: Term
    after: Term
    why: Why
    cost: int = 0  # beyond that of any move
    again: Callable[[Term], Iterator["Move"]] | None = None  # the same kind of move, on another form of the term


Kind = Callable[[Term], Iterator[Move]]


class Rewrite(NamedTuple):
    old: Term
    new: Term
    why: Why
    cost: int = 0


def spellings(product: Product, values: Values) -> Iterator[tuple[Word, Callable[[Word], Product]]]:
    """Each run of matrices in a product, and how to put another in its place. A number may be turned round."""
    scale, word = product
    if word:
        yield word, lambda new: multiplied(scale, new)
    for atom, k in scale.powers:
        used, runs, closing = 1, list[Word](), _as_number
        if atom.op is Op.MUL:
            runs = [atom.args, values.flipped(atom.args)]
        elif atom.op is ops.trace and (inner := product_of(atom.args[0])).scale == Scale():
            runs = [w[j:] + w[:j] for w in (inner.word, values.flipped(inner.word)) for j in range(len(w))]
        elif atom.op is ops.norm and (inner := product_of(atom.args[0])).scale == Scale():
            used, whole = 2, values.flipped(inner.word) + inner.word
            runs = [whole[j:] + whole[:j] for j in range(1 if whole[0].shape.rows == ONE else len(whole))]
        elif atom.op is Op.ENTRY and (inner := product_of(atom.args[0])).scale == Scale():
            runs, closing = [inner.word], lambda new, index=atom.args[1]: build.row(times(*new), index)  # type: ignore[misc]
        rest = scale / Scale.of(atom) ** used
        for run in dict.fromkeys(runs) if k >= used else ():
            yield run, lambda new, rest=rest, closing=closing: multiplied(rest, [closing(new), *word])  # type: ignore[misc]


def _as_number(word: Word) -> Term:
    scale, letters = product_of(whole := times(*word))
    if whole.is_scalar or not scale.number:
        return whole if whole.is_scalar else build.number(0)
    return scale.term((ops.trace(term_of(Product(Scale(), letters), whole.shape)),))


def sites(node: Term, pattern: Term, values: Values) -> Iterator[Put]:
    """Each way to see the pattern as a factor of this product."""
    ours, theirs = product_of(pattern), product_of(node)
    if (scale := _divided(theirs.scale, ours.scale, values)) is None:
        return
    if pattern.is_scalar:
        if any(k > 0 for _, k in ours.scale.powers):
            yield lambda new: term_of(multiplied(scale, [new, *theirs.word]), node.shape)
        return
    wanted = list(map(values, ours.word))
    for word, close in spellings(Product(scale, theirs.word), values) if wanted else ():
        for k in range(len(word) - len(wanted) + 1):
            if all(values(letter) == value for letter, value in zip(word[k:], wanted, strict=False)):
                left, right = word[:k], word[k + len(wanted) :]
                yield lambda new, a=left, b=right, c=close: term_of(c((*a, new, *b)), node.shape)  # type: ignore[misc]


def _divided(scale: Scale, by: Scale, values: Values) -> Scale | None:
    """None if that would bring a new denominator."""
    scale = Scale(scale.number / by.number, _with_squares(scale))
    for atom, k in _with_squares(by):
        same = next((x for x, j in scale.powers if (j >= k or k < 0) and values(x) == values(atom)), None)
        if same is None and k > 0:
            return None
        scale *= Scale.of(same) ** -k if same else reciprocal(Scale.of(atom) ** k)
    return prod(
        (product_of(x).scale ** k if whole_power(x) else Scale.of(x) ** k for x, k in scale.powers),
        start=Scale(scale.number),
    )


def _with_squares(scale: Scale) -> tuple[tuple[Term, int], ...]:
    """‖u‖² as one factor, which can then stand for uᵀu."""
    return tuple((ops.power(x, 2), k // 2) if x.op is ops.norm and k % 2 == 0 else (x, k) for x, k in scale.powers)


def replaced(term: Term, rewrites: Sequence[Rewrite], values: Values) -> Iterator[Move]:
    """At every site at once, and then at each one alone."""

    def put(node: Term, is_after: bool) -> Term | None:
        for old, new, *_ in rewrites:
            for site in _sites_at(node, old, values):
                return site(new) if is_after else node if look(site(old)) == look(node) else site(old)
        return None if any(_may_hold(node, rewrite.old) for rewrite in rewrites) else node

    rewrites = [rewrite for rewrite in rewrites if _may_hold(term, rewrite.old)]
    found = [
        (r, site, whole) for r in rewrites for node, whole in places(term) for site in _sites_at(node, r.old, values)
    ]
    if found:
        before, after = (everywhere(term, partial(put, is_after=side)) for side in (False, True))
        yield Move(before, after, Why(joined(r.why.says for r, *_ in found), found[0][0].why.back), rewrites[0].cost)
    for (old, new, why, cost), site, whole in found if 1 < len(found) <= _FEW_SITES else ():
        yield Move(whole(site(old)), whole(site(new)), why, cost + _FOR_ONE_SITE)


@lru_cache(maxsize=1 << 12)
def _needed(pattern: Term) -> frozenset[Term]:
    scale, word = product_of(pattern)
    return frozenset().union(*map(leaves, (*word, *(atom for atom, k in scale.powers if k > 0))))


def _may_hold(term: Term, pattern: Term) -> bool:
    return _needed(pattern) <= leaves(term)


def _sites_at(node: Term, pattern: Term, values: Values) -> Iterator[Put]:
    if not _may_hold(node, pattern):
        return
    if node.op is Op.ADD or pattern.op is Op.ADD:
        if node.op is Op.ADD and node.shape == pattern.shape and (c := values.ratio(node, pattern)):
            yield lambda new: term_of(multiplied(Scale.of(c), [new]), node.shape)
    else:
        yield from sites(node, pattern, values)


def gathered(term: Term, rewrite: Rewrite, values: Values) -> Iterator[Move]:
    """Where the old side opens into a sum: gather a multiple of it, adding and subtracting a term that is missing."""
    monomials = summands(opened(rewrite.old, values))
    if not monomials[1:] or not any(_may_hold(term, monomial) for monomial in monomials):
        return
    inside_sums = {part for node in shown_in(term) if node.op is Op.ADD for part in node.args}
    for node, whole in places(term):
        parts = summands(node) if node.op is Op.ADD or (node not in inside_sums and word_of(node)[1:]) else []
        seen = set()
        for (k, part), monomial in product(enumerate(parts), monomials):
            for site in sites(part, monomial, values) if _may_hold(part, monomial) else ():
                values.spend(20)
                if (value := values(site(rewrite.old))) not in seen and (rest := _rest(node, site, monomials, values)):
                    ahead = [each for each in rest[0] if each in parts[:k]]
                    behind = [each for each in rest[0] if each not in ahead]
                    before, after = (whole(total([*ahead, site(x), *behind], node.shape)) for x in rewrite[:2])
                    yield Move(before, after, rewrite.why, rewrite.cost + 2 * rest[1])
                seen.add(value)


def _rest(node: Term, site: Put, monomials: Sequence[Term], values: Values) -> tuple[list[Term], int] | None:
    """The summands that are left over, and how many more that makes in all; None if too many."""
    taken = total((negated(site(monomial)) for monomial in monomials), node.shape)
    rest = summands(collected(total([node, taken], node.shape), values))
    added = len(rest) + len(monomials) - len(summands(node))
    return (rest, added) if added <= _MOST_ADDED else None
