"""Every move on a term that is more than bookkeeping: a definition, an inverse, a known equation, a law, a moment."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from derive import operators as ops
from derive.operators.activations import ACTIVATIONS
from derive.operators.densities import written_density
from derive.prover.working.bookkeeping.collecting import LIGHT
from derive.prover.working.bookkeeping.expanding import keeping, linear, multiply_out, transpose, unbracket, write_power
from derive.prover.working.bookkeeping.forms import (
    everywhere,
    is_run,
    length,
    negated,
    shown_in,
    summands,
    tidied,
    total,
)
from derive.prover.working.bookkeeping.opening import flat
from derive.prover.working.bookkeeping.squares import square_about
from derive.prover.working.bookkeeping.stages import collected, opened
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Why
from derive.prover.working.moves import laws
from derive.prover.working.moves.diagonals import diagonal_entries
from derive.prover.working.moves.givens import known_rewrites
from derive.prover.working.moves.inverses import cancellations, rescalings
from derive.prover.working.moves.moments import Moments
from derive.prover.working.moves.sites import Kind, Move, Rewrite, gathered, replaced
from derive.terms import ONE, Op, Term, build
from derive.terms.binding import free_symbols
from derive.terms.chance import MOMENTS
from derive.terms.existence import indices_in

_TURNING = keeping(transpose, lambda _, inner: inner.op is Op.ADD)
_TIDYING = (*LIGHT, unbracket, linear, square_about, _TURNING, write_power)
# A short bracket at the end of a product, such as the residual z − Hx̄, stays whole.
_BUT_RESIDUALS = (
    *LIGHT,
    unbracket,
    _TURNING,
    keeping(multiply_out, lambda _, x: x.op is Op.ADD and x.shape.cols == ONE and length(x) < 5),
)


class Offer:
    def __init__(self, desk: Desk, ends: Sequence[Term]) -> None:
        self.desk, self.values, self.ends = desk, desk.values, ends
        self.moments = Moments(desk.hypotheses, desk.values)

    @cached_property
    def _known(self) -> list[list[Rewrite]]:
        return [[rewrite] for rewrite in known_rewrites(self.desk, self.ends)]

    def moves(self, term: Term, target: Term) -> Iterator[Move]:
        term = collected(term, self.values)
        if moment := next(self.moments.moves(term), None):
            yield moment  # it never does harm, so nothing else is tried first
            return
        for place, form in enumerate(dict.fromkeys(self._forms(term, target))):
            groups = [*cancellations(form), *self._known, *laws.rewrites(form, self.values, self.desk.holds)]
            groups += rescalings(self.desk, form, self.ends)
            kinds: list[Kind] = [
                self._definitions,
                self.moments.moves,
                self.moments.closed_forms,
                diagonal_entries,
                *(partial(self._uses, x) for x in groups),
            ]
            for kind in kinds:
                yield from (move._replace(cost=move.cost + place, again=kind) for move in kind(form))

    def _forms(self, term: Term, target: Term) -> Iterator[Term]:
        """Ever more open, but for the summands that the target has too. The names under a moment are opened first."""
        values = self.values
        yield term
        if any(x.op in MOMENTS and any(y.op is Op.NAMED for y in x.walk()) for x in shown_in(term)):
            return
        yield (term := flat(term, values, _TIDYING))
        yield flat(term, values, _BUT_RESIDUALS)
        wanted = set(map(values, summands(target)))
        parts = (part if values(part) in wanted else opened(part, values) for part in summands(term))
        yield (term := collected(total(parts, term.shape), values))
        for index in indices_in(*(known.statement for known in self.desk.equations)):
            yield everywhere(term, partial(_as_a_sum, index))

    def _uses(self, group: Sequence[Rewrite], term: Term) -> Iterator[Move]:
        self.values.spend(len(shown_in(term)))
        yield from replaced(term, group, self.values)
        for rewrite in group:
            yield from gathered(term, rewrite, self.values)

    def _definitions(self, term: Term) -> Iterator[Move]:
        names: dict[Term | str, dict[Term, Term]] = {}
        for node in shown_in(term):
            if node not in self.desk.shut and (meaning := meaning_of(node)):
                names.setdefault(name_of(node), {})[node] = meaning
        for name, meanings in names.items():
            meanings |= {build.neg(node): negated(meaning) for node, meaning in meanings.items()}
            yield Move(term, everywhere(term, meanings.get), Why(("definition of ", name)), -2)


def is_built_in(node: Term) -> bool:
    return node.op in ACTIVATIONS


def name_of(node: Term) -> Term | str:
    return build.symbol(node.data) if node.op is Op.NAMED else f"the {node.op.name}"


def meaning_of(node: Term) -> Term | None:
    """Of a name or a density, as it was written, but for the terms that an argument 0 wipes out."""
    if node.op is ops.density:
        return tidied(written_density(*node.args))
    if isinstance(node.op, ops.Operator) and is_built_in(node):
        return node.op.means(*node.args)
    if node.op is not Op.NAMED or node.args[0].op is Op.APPLIED:
        return None
    return node.args[0] if all(map(summands, node.args[1:])) else tidied(node.args[0])


def _as_a_sum(index: Term, node: Term) -> Term | None:
    """uᵀv as Σ uᵢvᵢ, where something is given of each entry."""
    if not is_run(node) or node.args[2:] or node.args[1].shape != index.shape or index in free_symbols(node):
        return None
    u, v = tidied(build.transpose(node.args[0])), node.args[1]
    return build.summation(build.mul(build.row(u, index), build.row(v, index)), index)
