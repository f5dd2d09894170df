"""Which symbols, names and hypotheses a reader must be shown with a formula."""

from collections.abc import Iterable, Iterator, Sequence

from derive.terms import Op, Relation, Statement, Term
from derive.terms.binding import free_symbols
from derive.terms.statement import equal

_MOMENTS = (Op.EXPECTATION, Op.COVARIANCE)


def symbols_of(terms: Iterable[Term]) -> list[Term]:
    return list(dict.fromkeys(s for term in terms for s in free_symbols(term) if s.op is Op.SYMBOL))


def names_in(terms: Iterable[Term]) -> list[Term]:
    """The defined names, without those of functions."""
    nodes = (node for term in terms for node in term.walk())
    return list(dict.fromkeys(node for node in nodes if node.op is Op.NAMED and len(node.args) == 1))


def definition(name: Term) -> Statement:
    return equal(name, name.args[0])


def bearing_on(terms: Sequence[Term], hypotheses: Sequence[Statement]) -> list[Statement]:
    """Those that share symbols with the terms, directly or through one another."""
    symbols, kept = set(symbols_of(terms)), list[Statement]()
    for _ in hypotheses:
        kept = [h for h in hypotheses if not symbols_of(h.sides) or symbols & set(symbols_of(h.sides))]
        symbols |= {symbol for hypothesis in kept for symbol in symbols_of(hypothesis.sides)}
    return list(dict.fromkeys(kept))


def fixed_symbols(terms: Sequence[Term], hypotheses: Sequence[Statement]) -> list[Term]:
    """Those of the terms and the hypotheses, less any noise that the terms only average over: it has no one value."""
    noise = {h.left for h in hypotheses if h.relation is Relation.DISTRIBUTED}
    noise |= {h.left.args[0] for h in hypotheses if h.left.op in _MOMENTS}
    noise -= {node for term in terms for node in _outside_moments(term)}
    return [s for s in symbols_of([*terms, *(side for h in hypotheses for side in h.sides)]) if s not in noise]


def _outside_moments(term: Term) -> Iterator[Term]:
    if term.op not in _MOMENTS:
        yield term
        yield from (node for part in term.args for node in _outside_moments(part))
