"""The lines between two terms that bookkeeping alone makes equal: open each, only as far as it takes to meet."""

from collections.abc import Sequence

from derive import operators as ops
from derive.prover.products import Scale
from derive.prover.working.bookkeeping import STAGES, Stage, View, difference_between, staged
from derive.prover.working.forms import is_run, look, product_of, shown_in, summands, total, word_of
from derive.prover.working.lines import Link, Why, backwards, joined
from derive.prover.working.values import Values
from derive.terms import Op, Term

_MOST_LINES = 14


def bridge(start: Term, end: Term, values: Values) -> tuple[list[Link], list[Link]] | None:
    """A chain from each, to one term."""
    chains = [Link(start)], [Link(end)]
    while look(chains[0][-1].term) != look(chains[1][-1].term):
        if len(chains[0]) + len(chains[1]) > _MOST_LINES:
            return None
        ours, theirs = (chain[-1].term for chain in chains)
        if _is_one_move(ours, theirs, values) or not _go_on(chains, values):
            if values(ours) != values(theirs):
                return None
            chains[0].append(Link(theirs, _last_move(ours, theirs, values)))
    return chains


def straightened(chains: Sequence[Sequence[Link]]) -> list[Link]:
    """The two as one chain, which ends at the very term that the second starts from."""
    ours, theirs = chains
    if len(ours) == 1 and len(theirs) > 1:
        return [ours[0], *backwards(theirs)[1:]]
    return [*ours[:-1], ours[-1]._replace(term=theirs[-1].term if ours[1:] else ours[0].term), *backwards(theirs)[1:]]


def _go_on(chains: tuple[list[Link], list[Link]], values: Values) -> bool:
    """First by what only one of the two has. A summand that both have is never touched."""
    terms = [chain[-1].term for chain in chains]
    around = [node.args[-1] if node.op is Op.MUL else node.args[0] for t in terms for node in shown_in(t) if _is_square(node)]
    for is_choosy in (True, False):
        for stage in STAGES:
            for chain, other in zip(chains, reversed(terms), strict=True):
                seen = {look(node) for node in shown_in(other)} if is_choosy else set()
                view = View(values, lambda node, seen=seen: look(node) in seen, around)  # type: ignore[misc]
                if link := _opened(chain[-1].term, other, stage, view):
                    chain.append(link)
                    return True
    return False


def _is_one_move(ours: Term, theirs: Term, values: Values) -> bool:
    """Whether the summands pair off, and differ only by turning round a number or a trace, or by ‖u‖² = uᵀu."""

    def letters(part: Term) -> set[object]:
        atoms = (atom for atom, _ in product_of(part).scale.powers)
        inner = (atom.args[0] if atom.op in (ops.trace, ops.norm) else atom for atom in atoms)
        words = (word_of(x) if product_of(x).scale == Scale() or is_run(x) else (x,) for x in inner)
        return {look(x.args[0] if x.op is Op.TRANSPOSE else x) for word in words for x in word}

    pairs = [{values(part): letters(part) for part in summands(term)} for term in (ours, theirs)]
    return ours.is_scalar and pairs[0] == pairs[1] and len(summands(ours)) == len(summands(theirs)) == len(pairs[0])


def _is_square(node: Term) -> bool:
    return node.op is ops.norm or (is_run(node) and node.args[0].args == node.args[-1:])


def _opened(term: Term, other: Term, stage: Stage, view: View) -> Link | None:
    shared, parts = [look(part) for part in summands(other)], summands(term)
    whole = staged(term, stage, view)
    if whole is None or stage in STAGES[:3]:
        return Link(*whole) if whole else None
    found = [None if look(part) in shared else staged(part, stage, view) for part in parts]
    whys = [each[1] for each in found if each]
    after = total((each[0] if each else part for part, each in zip(parts, found, strict=True)), term.shape)
    why = Why(joined(why.says for why in whys), joined(why.reversed.says for why in whys))
    return Link(after, why) if whys else None


def _last_move(ours: Term, theirs: Term, values: Values) -> Why:
    twins = {values(part): part for part in summands(theirs)}
    notes = (difference_between(part, twins.get(values(part), theirs), values) for part in summands(ours))
    return Why(joined(notes) or ("rearrange",))
