"""Every move that changes more than the bookkeeping: a definition, an inverse, a known equation, a law, a moment."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, partial

from derive import operators as ops
from derive.prover.products import Product, Scale
from derive.prover.working import laws
from derive.prover.working.bookkeeping import LIGHT, flat, transpose, write_power
from derive.prover.working.desk import Desk
from derive.prover.working.forms import (
    everywhere,
    minus,
    negated,
    product_of,
    reciprocal,
    shown_in,
    summands,
    term_of,
    tidied,
    times,
    total,
)
from derive.prover.working.lines import Known, Why, Words, joined
from derive.prover.working.sites import Move, Rewrite, gathered, replaced
from derive.terms import Op, Term, build
from derive.terms.statement import equal


class Moves:
    def __init__(self, desk: Desk, ends: tuple[Term, ...]) -> None:
        self.desk, self.values, self.ends = desk, desk.values, ends
        self._monomials: dict[Term, list[Term]] = {}

    def __call__(self, term: Term) -> Iterator[Move]:
        values = self.values
        term = flat(term, values, LIGHT)
        light = flat(term, values, (*LIGHT, transpose, write_power))
        for place, form in enumerate(dict.fromkeys([term, light, flat(light, values)])):
            groups = [*self._inverses(form), *self._known, *laws.rewrites(form, values, self.desk.holds)]
            kinds = [partial(self._rewritten, group) for group in (*groups, *self._rescalings(form))]
            for kind in (self._definitions, self.desk.moments.moves, *kinds):
                yield from (move._replace(cost=move.cost + place, again=kind) for move in kind(form))

    def _rewritten(self, group: list[Rewrite], term: Term) -> Iterator[Move]:
        self.desk.spend(4 * len(shown_in(term)))
        yield from replaced(term, group, self.values)
        for rewrite in group:
            if rewrite.old not in self._monomials:
                self._monomials[rewrite.old] = summands(flat(rewrite.old, self.values))
            if self._monomials[rewrite.old][1:]:
                yield from gathered(term, rewrite, self._monomials[rewrite.old], self.values)

    def _definitions(self, term: Term) -> Iterator[Move]:
        names: dict[Term | str, dict[Term, Term]] = {}
        for node in shown_in(term):
            if node.op is Op.NAMED and node not in self.desk.shut:
                names.setdefault(build.symbol(node.data), {})[node] = node.args[0]
            elif node.op is ops.density:
                names.setdefault("the Gaussian density", {})[node] = written_out(node)
        for name, meanings in names.items():
            meanings |= {build.neg(node): negated(meaning) for node, meaning in meanings.items()}
            yield Move(term, everywhere(term, meanings.get), Why(("definition of ", name)), -2)

    def _inverses(self, term: Term) -> Iterator[list[Rewrite]]:
        below = (atom for node in shown_in(term) for atom, _ in product_of(node).scale.powers)
        for inverse in dict.fromkeys(x for x in (*shown_in(term), *below) if x.op is ops.inverse):
            inner = inverse.args[0]
            if inverse.is_scalar:
                yield [Rewrite(build.mul(inner, inverse), build.number(1), Why(("cancel ", inner), ("expand by ", inner)))]
                continue
            why, one = Why.of("the inverse cancels", "insert a matrix and its inverse"), build.identity(inner.shape.rows)
            yield [Rewrite(times(*pair), one, why) for pair in ((inverse, inner), (inner, inverse))]

    def _rescalings(self, term: Term) -> Iterator[list[Rewrite]]:
        """(cM)⁻¹ = M⁻¹/c, where the inverse of M is in sight."""
        ours = [x for x in shown_in(term) if x.op is ops.inverse and x.args[0].op is Op.ADD]
        theirs = [x for end in (*self.ends, term) for x in shown_in(end) if x.op is ops.inverse and x.args[0].op is Op.ADD]
        for inverse, other in ((a, b) for a in ours for b in dict.fromkeys(theirs) if a != b and a.shape == b.shape):
            for part in summands(other.args[0]):
                c = product_of(summands(inverse.args[0])[0]).scale * reciprocal(product_of(part).scale)
                if c.powers and self.values(times(other.args[0], scale=c)) == self.values(inverse.args[0]):
                    says: Words = ("take the factor ", c.term(), " out of the inverse")
                    yield [Rewrite(inverse, times(other, scale=reciprocal(c)), Why(says))]

    @cached_property
    def _known(self) -> list[list[Rewrite]]:
        return [[rewrite] for known in self.desk.equations for rewrite in self._uses(known)]

    def _uses(self, known: Known) -> Iterator[Rewrite]:
        """Each side for the other, also transposed, and each term for the rest of the equation."""
        values, (left, right) = self.values, known.statement.sides
        if any(side.op in (ops.rank, Op.OPTIMUM, Op.TUPLE) for side in (left, right)) or values(left) == values(right):
            return
        cost = 4 * bool(known.work)
        forms = {(left, right): known.cited}
        if not left.is_scalar and values(left) - values(right) != (values(left) - values(right)).T:
            turned = (flat(build.transpose(side), values, (transpose,)) for side in (left, right))
            forms[next(turned), next(turned)] = (*known.cited, ", transposed")
        for (a, b), says in forms.items():
            for old, new in ((a, b), (b, a)):
                extra = 3 * (values.weight(values(new)) > values.weight(values(old)))
                if values(old).constant is None:
                    yield Rewrite(old, new, Why(says), cost + extra)
                    if (opened := flat(old, values)) != old and not summands(opened)[1:]:
                        yield Rewrite(opened, new, Why(says), cost + extra + 1)
            parts = summands(flat(minus(a, b), values))
            for k, part in enumerate(parts if parts[2:] or not summands(b) else ()):
                scale, word = product_of(part)
                below = Scale(scale.number, tuple(power for power in scale.powers if power[1] < 0))
                old = term_of(Product(scale / below, word), part.shape)
                new = total((negated(times(x, scale=below**-1)) for x in parts[:k] + parts[k + 1 :]), part.shape)
                if values(old).constant is None and values(old) not in (values(a), values(b)):
                    yield Rewrite(old, new, Why(joined([says, (equal(old, new),)], ": ")), cost + 5)


def written_out(density: Term) -> Term:
    """The density as textbooks have it."""
    point, mean, spread = density.args
    offset, two_pi = minus(point, mean), times(build.number(2), build.PI)
    volume = build.mul(ops.power(two_pi, build.size(point.shape.rows)), ops.det(spread))
    exponent = times(build.transpose(offset), ops.inverse(spread), offset, scale=Scale.of(Fraction(-1, 2)))
    return tidied(build.div(ops.exp(exponent), ops.sqrt(volume)))
