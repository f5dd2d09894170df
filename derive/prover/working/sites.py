"""Where one side of an equation occurs in a term, and what the term becomes with the other side in its place."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from derive import operators as ops
from derive.prover.products import Product, Scale, Word
from derive.prover.working.bookkeeping import LIGHT, flat
from derive.prover.working.forms import (
    Put,
    everywhere,
    leaves,
    look,
    multiplied,
    negated,
    places,
    product_of,
    reciprocal,
    summands,
    term_of,
    times,
    total,
    word_of,
)
from derive.prover.working.lines import Why
from derive.prover.working.values import Values
from derive.terms import ONE, Op, Term, build

_FEW_SITES = 3


class Move(NamedTuple):
    """`before` is the term, arranged by bookkeeping so that the move is in plain view."""

    before: Term
    after: Term
    why: Why
    cost: int = 0  # beyond that of any move
    again: Callable[[Term], Iterator["Move"]] | None = None  # the same kind of move, on another form of the term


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
            used, runs = 2, [values.flipped(inner.word) + inner.word]
        elif atom.op is Op.ENTRY and (inner := product_of(atom.args[0])).scale == Scale():
            runs, closing = [inner.word], lambda new, index=atom.args[1]: build.row(times(*new), index)  # type: ignore[misc]
        rest = scale / Scale.of(atom) ** used
        for run in dict.fromkeys(runs) if k >= used else ():
            yield run, lambda new, rest=rest, closing=closing: multiplied(rest, [closing(new), *word])  # type: ignore[misc]


def _as_number(word: Word) -> Term:
    if word[0].shape.rows == ONE:
        return build.mul(*word)
    scale, letters = multiplied(Scale(), word)
    traced = ops.trace(term_of(Product(Scale(), letters), build.mul(*word).shape))
    return scale.term((traced,))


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
    scale = Scale(scale.number / by.number, scale.powers)
    for atom, k in by.powers:
        same = next((x for x, j in scale.powers if (j >= k or k < 0) and values(x) == values(atom)), None)
        if same is None and k > 0:
            return None
        scale *= Scale.of(same) ** -k if same else reciprocal(Scale.of(atom) ** k)
    return scale


def replaced(term: Term, rewrites: Sequence[Rewrite], values: Values) -> Iterator[Move]:
    """At every site at once, and then at each one alone."""
    count = 0
    if not (rewrites := [rewrite for rewrite in rewrites if _may_hold(term, rewrite.old)]):
        return

    def put(node: Term, side: int) -> Term | None:
        nonlocal count
        fitting = [rewrite for rewrite in rewrites if _may_hold(node, rewrite.old)]
        for rewrite in fitting:
            if found := next(_sites_at(node, rewrite.old, values), None):
                count += side
                is_in_view = not side and look(found(rewrite.old)) == look(node)
                return node if is_in_view else found(rewrite[side])
        return None if fitting else node

    after, why, cost = everywhere(term, lambda node: put(node, 1)), rewrites[0].why, rewrites[0].cost
    if not count:
        return
    before = everywhere(term, lambda node: put(node, 0))
    yield Move(before, after, why, cost)
    found = [
        (rewrite, site, whole)
        for rewrite in rewrites
        for node, whole in places(term)
        for site in _sites_at(node, rewrite.old, values)
    ]
    for rewrite, site, whole in found if 1 < len(found) <= 2 * _FEW_SITES else ():
        yield Move(whole(site(rewrite.old)), whole(site(rewrite.new)), why, cost + 3)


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


def gathered(term: Term, rewrite: Rewrite, monomials: Sequence[Term], values: Values) -> Iterator[Move]:
    """The old side is the sum of the monomials. Gather its multiples, adding and subtracting those that are missing."""
    if not any(_may_hold(term, monomial) for monomial in monomials):
        return
    inside_sums = {part for node, _ in places(term) if node.op is Op.ADD for part in node.args}
    for node, whole in places(term):
        parts = summands(node) if node.op is Op.ADD or (node not in inside_sums and word_of(node)[1:]) else []
        seen = set()
        for k, part in enumerate(parts):
            for site in (
                site for monomial in monomials if _may_hold(part, monomial) for site in sites(part, monomial, values)
            ):
                if (value := values(exposed := site(rewrite.old))) in seen:
                    continue
                seen.add(value)
                if len(values(node) - value) + len(monomials) - len(values(node)) > 2 + 2 * len(value) - 2 * len(
                    monomials
                ):
                    continue
                taken = [negated(flat(site(monomial), values, LIGHT)) for monomial in monomials]
                rest = summands(flat(total([node, *taken], node.shape), values, LIGHT))
                added = len(rest) + len(monomials) - len(parts)
                if added <= 2:
                    ahead = [each for each in rest if each in parts[:k]]
                    behind = [each for each in rest if each not in ahead]
                    forms = (whole(total([*ahead, x, *behind], node.shape)) for x in (exposed, site(rewrite.new)))
                    yield Move(next(forms), next(forms), rewrite.why, rewrite.cost + 2 * added)
