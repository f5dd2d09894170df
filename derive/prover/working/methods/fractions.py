"""Multiplying both sides of a statement by all that stands under a line in them."""

from collections import Counter

from derive import operators as ops
from derive.prover.products import Product, Scale
from derive.prover.working.bookkeeping.forms import product_of, summands, term_of, total
from derive.terms import Statement, Term


def denominators(*terms: Term) -> Counter[Term]:
    """Their least common denominator, by its factors."""
    below = Counter[Term]()
    for part in (part for term in terms for part in summands(term)):
        powers = product_of(part).scale.powers
        below |= Counter({x.args[0] if k > 0 else x: abs(k) for x, k in powers if k < 0 or x.op is ops.inverse})
    return below


def without_denominators(goal: Statement) -> tuple[Statement, Term]:
    """With the factor that it took."""
    below = denominators(*goal.sides)

    def cleared(part: Term) -> Term:
        scale, word = product_of(part)
        above = Scale(scale.number, tuple((x, k) for x, k in scale.powers if k > 0 and x.op is not ops.inverse))
        missing = Scale(powers=tuple((below - denominators(part)).items()))
        return term_of(Product(above * missing, word), part.shape)

    factor = Scale(powers=tuple(below.items())).term()
    return goal.map(lambda side: total(map(cleared, summands(side)), side.shape)), factor
