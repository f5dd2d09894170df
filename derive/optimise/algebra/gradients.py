"""Gradients, read off the differential with residuals and names left as they were written."""

from derive.optimise.algebra.expander import Expander, involves
from derive.prover.products import Scale, Sum, cycle
from derive.rules.differentials import differential
from derive.terms import Op, Term, build
from derive.terms.binding import fresh, transform
from derive.terms.chance import MOMENTS


def gradient(algebra: Expander, function: Term, unknown: Term) -> Sum:
    """Read the gradient G off the differential df = tr(Gᵀ dU)."""
    change = fresh(unknown, [function])
    expanded = algebra.expand(_differential(function, unknown, change), lambda term: involves(term, [change]))
    total = Sum(unknown.shape)
    for scale, _ in expanded.products:
        atom = next(atom for atom, _ in scale.powers if involves(atom, [change]))
        total += _coefficient(algebra, atom, change).times(scale / Scale.of(atom))
    return total


def _coefficient(algebra: Expander, atom: Term, change: Term) -> Sum:
    """For tr(A dU B) this is AᵀBᵀ."""
    word = cycle(atom)
    word = word if change in word else algebra.flip(word)
    at = word.index(change)
    return Sum(change.shape, (algebra.product(Scale(), algebra.flip(word[at + 1 :] + word[:at])),))


def _differential(function: Term, unknown: Term, change: Term) -> Term:
    """The rules know neither names nor moments, so each gives way to a stand-in until they are done."""
    written: dict[Term, Term] = {}

    def restored(term: Term) -> Term:
        return transform(term, lambda node: written.get(node, node))

    def plain(node: Term) -> Term:
        if node.op not in MOMENTS and not (node.op is Op.NAMED and involves(node, [unknown])):
            return node
        # A name stands as its body plus a constant: that has the same differential, and can be found again.
        constant = fresh(build.symbol("m", *node.shape), [function, change, *written])
        stand_in = build.add(node.args[0], constant) if node.op is Op.NAMED else constant
        written[restored(stand_in)] = restored(node)
        return stand_in

    return restored(differential(transform(function, plain), unknown, change, []))
