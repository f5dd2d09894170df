"""The rewrites that an inverse offers."""

from collections.abc import Iterator, Sequence
from itertools import product

from derive import operators as ops
from derive.prover.products import Scale, Word
from derive.prover.working.bookkeeping.forms import product_of, reciprocal, shown_in, summands, tidied, times
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Why
from derive.prover.working.moves.sites import Rewrite
from derive.terms import Op, Term, build
from derive.terms.existence import conditions

_CANCELS = Why.of("the inverse cancels", "insert a matrix and its inverse")


def cancellations(term: Term) -> Iterator[list[Rewrite]]:
    reciprocals = (atom for node in shown_in(term) for atom, _ in product_of(node).scale.powers)
    for inverse in dict.fromkeys(x for x in (*shown_in(term), *reciprocals) if x.op is ops.inverse):
        (inner,) = inverse.args
        if inverse.is_scalar:
            yield [Rewrite(build.mul(inner, inverse), build.number(1), Why(("cancel ", inner), ("expand by ", inner)))]
        else:
            one = build.identity(inner.shape.rows)
            yield [Rewrite(times(*pair), one, _CANCELS) for pair in ((inverse, inner), (inner, inverse))]


def rescalings(desk: Desk, term: Term, in_sight: Sequence[Term]) -> Iterator[list[Rewrite]]:
    """(cLMR)⁻¹ = R⁻¹M⁻¹L⁻¹/c, where the inverse of the sum M is in sight."""
    for ours, theirs in product(_inverted_sums(term), _inverted_sums(*in_sight, term)):
        for c, left, right in _outer_factors(ours, theirs) if ours != theirs and ours.shape == theirs.shape else ():
            whole = times(*left, theirs, *right, scale=c)
            if (c.powers or left or right) and desk.values(whole) == desk.values(ours):
                inverted = times(*(tidied(ops.inverse(x)) for x in (*left, theirs, *right)[::-1]), scale=reciprocal(c))
                if all(map(desk.holds, conditions(inverted))):
                    yield [Rewrite(ops.inverse(ours), inverted, Why(("invert ", whole, " factor by factor")))]


def _inverted_sums(*terms: Term) -> list[Term]:
    inverted = (x.args[0] for term in terms for x in shown_in(term) if x.op is ops.inverse)
    return list(dict.fromkeys(x for x in inverted if x.op is Op.ADD))


def _outer_factors(ours: Term, theirs: Term) -> Iterator[tuple[Scale, Word, Word]]:
    """Each way in which our first summand is one of theirs between square factors."""
    scale, word = product_of(summands(ours)[0])
    for its_scale, its_word in map(product_of, summands(theirs)):
        for k in range(len(word) - len(its_word) + 1):
            left, middle, right = word[:k], word[k : k + len(its_word)], word[k + len(its_word) :]
            if middle == its_word and all(x.shape == ours.shape for x in (*left, *right)):
                yield scale * reciprocal(its_scale), left, right
