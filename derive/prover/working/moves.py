"""Every move that changes more than the bookkeeping: a definition, an inverse, a known equation, a law, a moment."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, partial
from itertools import product

from derive import operators as ops
from derive.prover.products import Product, Scale
from derive.prover.working import laws
from derive.prover.working.bookkeeping import (
    LIGHT,
    Opened,
    View,
    flat,
    multiply_out,
    square_about,
    transpose,
    unbracket,
    write_power,
)
from derive.prover.working.desk import Desk
from derive.prover.working.diagonals import diagonal_entries
from derive.prover.working.forms import (
    everywhere,
    is_run,
    leaves,
    length,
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
from derive.prover.working.lines import Known, Why, joined
from derive.prover.working.sites import Move, Rewrite, gathered, replaced
from derive.rules.moments import MOMENTS
from derive.terms import ONE, Op, Term, build
from derive.terms.binding import free_symbols
from derive.terms.existence import conditions, indices_in
from derive.terms.statement import equal

_MOST_TERMS = 5  # of an equation that is solved for one of them in the head


class Moves:
    def __init__(self, desk: Desk, ends: tuple[Term, ...]) -> None:
        self.desk, self.values, self.ends = desk, desk.values, ends
        self._monomials: dict[Term, list[Term]] = {}

    def __call__(self, term: Term, target: Term) -> Iterator[Move]:
        values = self.values
        light = flat(term, values, LIGHT)
        if moment := next(self.desk.moments.moves(light), None):
            yield moment  # it never does harm, so nothing else is tried first
            return
        is_pending = any(x.op in MOMENTS and any(y.op is Op.NAMED for y in x.walk()) for x in shown_in(light))
        forms = [light] if is_pending else dict.fromkeys(self._forms(light, target))
        for place, form in enumerate(forms):
            groups = [*self._inverses(form), *self._known, *laws.rewrites(form, values, self.desk.holds)]
            kinds = [partial(self._rewritten, group) for group in (*groups, *self._rescalings(form))]
            for kind in (self._definitions, diagonal_entries, *kinds):
                yield from (move._replace(cost=move.cost + place, again=kind) for move in kind(form))

    def _forms(self, term: Term, target: Term) -> Iterator[Term]:
        """Ever more open, but for the summands that the target has too."""
        values = self.values
        yield term
        yield (term := flat(term, values, (*LIGHT, unbracket, square_about, _turn_products, write_power)))
        yield flat(term, values, (*LIGHT, unbracket, _turn_products, _multiply_out_but_the_last))
        wanted = set(map(values, summands(target)))
        parts = (part if values(part) in wanted else flat(part, values) for part in summands(term))
        yield (term := flat(total(parts, term.shape), values, LIGHT))
        for index in indices_in(*(known.statement for known in self.desk.equations)):
            yield everywhere(term, partial(_as_a_sum, index))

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
                names.setdefault(build.symbol(node.data), {})[node] = _meaning(node)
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
                yield [
                    Rewrite(build.mul(inner, inverse), build.number(1), Why(("cancel ", inner), ("expand by ", inner)))
                ]
                continue
            why, one = (
                Why.of("the inverse cancels", "insert a matrix and its inverse"),
                build.identity(inner.shape.rows),
            )
            yield [Rewrite(times(*pair), one, why) for pair in ((inverse, inner), (inner, inverse))]

    def _rescalings(self, term: Term) -> Iterator[list[Rewrite]]:
        """(LMR)⁻¹ = R⁻¹M⁻¹L⁻¹, where the inverse of the sum M is in sight."""
        ours, theirs = (
            [x for t in terms for x in shown_in(t) if x.op is ops.inverse and x.args[0].op is Op.ADD]
            for terms in ([term], [*self.ends, term])
        )
        for inverse, other in product(ours, dict.fromkeys(theirs)):
            scale, word = product_of(summands(inverse.args[0])[0])
            for its_scale, its_word in map(product_of, summands(other.args[0])) if inverse != other else ():
                c = scale * reciprocal(its_scale)
                for k in (k for k in range(len(word) - len(its_word) + 1) if word[k : k + len(its_word)] == its_word):
                    left, right = word[:k], word[k + len(its_word) :]
                    if not all(x.shape == inverse.shape for x in (*left, *right, other)):
                        continue
                    whole = times(*left, other.args[0], *right, scale=c)
                    if self.values(whole) == self.values(inverse.args[0]) and (c.powers or left or right):
                        inverted = times(
                            *(tidied(ops.inverse(x)) for x in (*left, other.args[0], *right)[::-1]), scale=reciprocal(c)
                        )
                        if all(map(self.desk.holds, conditions(inverted))):
                            yield [Rewrite(inverse, inverted, Why(("invert ", whole, " factor by factor")))]

    @cached_property
    def _known(self) -> list[list[Rewrite]]:
        """Those that speak only of what the ends, or the hypotheses, speak of."""
        stated = (side for each in self.desk.hypotheses for side in each.sides)
        reach = {node for term in (*self.ends, *stated) for node in term.walk()}
        fitting = (
            k
            for k in self.desk.equations
            if k.work or leaves(build.sub(*k.statement.sides)) <= reach or k.statement.left in reach
        )
        return [[rewrite] for known in fitting for rewrite in self._uses(known)]

    def _uses(self, known: Known) -> Iterator[Rewrite]:
        """Each side for the other, also transposed, and each term for the rest of the equation."""
        values, (left, right) = self.values, known.statement.sides
        if any(side.op in (ops.rank, Op.OPTIMUM, Op.TUPLE) for side in (left, right)) or values(left) == values(right):
            return
        cost = 4 * bool(known.work and not self.desk.is_a_case)
        forms = {(left, right): known.cited}
        names = {
            x: x.args[0]
            for x in shown_in(build.sub(left, right))
            if x.op is Op.NAMED and not x.args[1:] and x not in (*self.desk.shut, left, right)
        }
        if names and not known.work:
            opened = (everywhere(side, names.get) for side in (left, right))
            forms[next(opened), next(opened)] = (
                *known.cited,
                " and the definition of ",
                *joined([(x,) for x in names], ", "),
            )
        if not left.is_scalar and values(left) - values(right) != (values(left) - values(right)).T:
            turned = (flat(build.transpose(side), values, (transpose,)) for side in (left, right))
            forms[next(turned), next(turned)] = (*known.cited, ", transposed")
        for (a, b), says in forms.items():
            for old, new in ((a, b), (b, a)):
                extra = 3 * (values.weight(values(new)) > values.weight(values(old)))
                if values(old).constant is None:
                    yield Rewrite(old, new, Why(says), cost + extra)
                    if (plain := flat(old, values)) != old and not summands(plain)[1:]:
                        yield Rewrite(plain, new, Why(says), cost + extra + 1)
            is_identity = known.number and known.statement not in self.desk.hypotheses
            parts = [] if is_identity else summands(flat(minus(a, b), values))
            for k, part in enumerate(parts if (parts[2:] or not summands(b)) and not parts[_MOST_TERMS:] else ()):
                scale, word = product_of(part)
                below = Scale(scale.number, tuple(power for power in scale.powers if power[1] < 0))
                old = term_of(Product(scale / below, word), part.shape)
                new = total((negated(times(x, scale=below**-1)) for x in parts[:k] + parts[k + 1 :]), part.shape)
                if values(old).constant is None and values(old) not in (values(a), values(b)):
                    yield Rewrite(old, new, Why(joined([says, (equal(old, new),)], ": ")), cost + 5)


def _as_a_sum(index: Term, node: Term) -> Term | None:
    """uᵀv as Σ uᵢvᵢ, where something is given of each entry."""
    if not is_run(node) or node.args[2:] or node.args[1].shape != index.shape or index in free_symbols(node):
        return None
    return build.summation(
        build.mul(build.row(tidied(build.transpose(node.args[0])), index), build.row(node.args[1], index)), index
    )


def _turn_products(node: Term, view: View) -> Opened:
    return transpose(node, view._replace(keeps=lambda inner: inner.op is Op.ADD))


def _multiply_out_but_the_last(node: Term, view: View) -> Opened:
    """A residual such as z − Hx̄ stays whole."""
    return multiply_out(node, view._replace(keeps=lambda x: x.op is Op.ADD and x.shape.cols == ONE and length(x) < 5))


def _meaning(name: Term) -> Term:
    """As it was written, but for the terms that an argument 0 wipes out."""
    return tidied(name.args[0]) if not all(map(summands, name.args[1:])) else name.args[0]


def written_out(density: Term) -> Term:
    """The density as textbooks have it."""
    point, mean, spread = density.args
    offset, two_pi = minus(point, mean), times(build.number(2), build.PI)
    order, half = point.shape.rows, Scale.of(Fraction(-1, 2))
    exponent = times(build.transpose(offset), ops.inverse(spread), offset, scale=half)
    constant = ops.power(two_pi, times(build.size(order), scale=half))
    return tidied(build.mul(constant, ops.power(ops.det(spread), half.number), ops.exp(exponent)))
