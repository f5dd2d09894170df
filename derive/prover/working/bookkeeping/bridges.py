"""The lines between two terms that bookkeeping alone makes equal: open each, only as far as it takes to meet."""

from collections.abc import Callable, Hashable
from functools import cache, lru_cache

from derive import operators as ops
from derive.kernel.polynomial import Polynomial
from derive.prover.products import Scale
from derive.prover.working.bookkeeping.collecting import LIGHT, difference_between
from derive.prover.working.bookkeeping.forms import is_run, look, product_of, shown_in, summands, total, word_of
from derive.prover.working.bookkeeping.opening import Stage, View, squared_in, staged
from derive.prover.working.bookkeeping.stages import STAGES
from derive.prover.working.bookkeeping.values import Values
from derive.prover.working.lines import Link, Why, backwards, joined
from derive.terms import Op, Term

_MOST_LINES = 16
Halves = tuple[list[Link], list[Link]]  # a chain from each of two terms, to one


def bridge(start: Term, end: Term, values: Values) -> Halves | None:
    chains, bases = ([Link(start)], [Link(end)]), list[Term]()
    while look(ours := chains[0][-1].term) != look(theirs := chains[1][-1].term):
        if len(chains[0]) + len(chains[1]) > _MOST_LINES:
            return None
        if not _go_on(chains, values, bases):
            if values(ours) != values(theirs):
                return None
            chains[0].append(Link(theirs, _last_move(ours, theirs, values)))
    return chains


def straightened(halves: Halves) -> list[Link]:
    """As one chain, which ends at the very term that the second half starts from."""
    ours, theirs = halves
    met = [ours[-1]._replace(term=theirs[-1].term)] if ours[1:] and not theirs[1:] else ours[-1:]
    return [*ours[:-1], *met, *backwards(theirs)[1:]]


def _written_as_sums(terms: list[Term], values: Values) -> set[Polynomial]:
    """The values that one of the two writes with an index, and the other with matrices."""
    found = [
        {values(x): any(y.op is Op.SUM for y in shown_in(x)) for x in shown_in(t) if x.args and x.op is not Op.ADD}
        for t in terms
    ]
    return {value for value, has_sum in found[0].items() if found[1].get(value, has_sum) != has_sum}


@lru_cache(maxsize=4096)
def _letters(term: Term) -> Hashable:
    """What two equal numbers share if they differ only by turning round a product or a trace, or by ‖u‖² = uᵀu."""
    letters: list[Term] = []
    for atom, _ in product_of(term).scale.powers:
        inner = atom.args[0] if atom.op in (ops.trace, ops.norm, Op.ENTRY) else atom
        letters += word_of(inner) if product_of(inner).scale == Scale() or is_run(inner) else [inner]
    plain = (x.args[0] if x.op is Op.TRANSPOSE else x for x in letters)
    return frozenset(look(x) for x in plain if x.op is not Op.UNIT)


def _go_on(chains: Halves, values: Values, bases: list[Term]) -> bool:
    """First by what only one of the two has. A summand that both have is never touched."""
    terms = [chain[-1].term for chain in chains]
    around, sums = squared_in(*terms), _written_as_sums(terms, values)

    def likeness(node: Term) -> Hashable:
        if sums and node.op is not Op.ADD and values(node) in sums:
            return values(node)
        return (values(node), _letters(node)) if node.is_scalar and node.op is not Op.ADD else look(node)

    def sparing(other: Term) -> View:
        seen = set(map(likeness, shown_in(other)))
        return View(values, cache(lambda node: likeness(node) in seen), around, bases)

    for views in (list(map(sparing, reversed(terms))), [View(values, around=around, bases=bases)] * 2):
        for stage in STAGES:
            for chain, other, view in zip(chains, reversed(terms), views, strict=True):
                if link := _opened(chain[-1].term, other, stage, view, likeness):
                    chain.append(link)
                    return True
    return False


def _opened(term: Term, other: Term, stage: Stage, view: View, likeness: Callable[[Term], Hashable]) -> Link | None:
    if stage in LIGHT:
        whole = staged(term, stage, view)
        return Link(*whole) if whole else None
    shared, parts = [likeness(part) for part in summands(other)], summands(term)
    found = [None if likeness(part) in shared else staged(part, stage, view) for part in parts]
    if not (whys := [each[1] for each in found if each]):
        return None
    after = total((each[0] if each else part for part, each in zip(parts, found, strict=True)), term.shape)
    return Link(after, Why(joined(why.says for why in whys), joined(why.reversed.says for why in whys)))


def _last_move(ours: Term, theirs: Term, values: Values) -> Why:
    twins = {values(part): part for part in summands(theirs)}
    notes = (difference_between(part, twins.get(values(part), theirs), values) for part in summands(ours))
    return Why(joined(notes) or ("rearrange",))
