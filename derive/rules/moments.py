"""Moments of random vectors. A symbol is a constant unless a hypothesis gives its distribution or its mean."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from derive import operators as ops
from derive.rules.differentials import NotDifferentiable, differential
from derive.terms import Op, Relation, Statement, Term
from derive.terms import build as b
from derive.terms.binding import free_symbols, fresh, substitute
from derive.terms.existence import constant_value
from derive.terms.linearity import degree_from
from derive.terms.statement import equal, positive

MAX_DEGREE = 6
MOMENTS = (Op.EXPECTATION, Op.COVARIANCE)


class UnknownMoment(Exception):
    """The hypotheses do not fix this moment, or it is not that of a polynomial."""


class RandomVector(NamedTuple):
    mean: Term
    covariance: Term | None
    is_gaussian: bool  # and so independent of the other Gaussians, given its mean
    stated_in: tuple[Statement, ...]


def laws(hypotheses: Iterable[Statement]) -> dict[Term, RandomVector]:
    hypotheses = list(hypotheses)
    found: dict[Term, RandomVector] = {}
    spreads = {(h.left.args, h.left.op): h for h in hypotheses if h.relation is Relation.EQUAL}
    for hypothesis in hypotheses:
        match hypothesis.left, hypothesis.relation:
            case Term(Op.SYMBOL) as x, Relation.DISTRIBUTED if x not in found or not found[x].is_gaussian:
                mean, covariance = hypothesis.right.args
                found[x] = RandomVector(mean, covariance, True, (hypothesis,))
            case Term(Op.EXPECTATION, [Term(Op.SYMBOL) as x]), Relation.EQUAL if x not in found:
                spread = spreads.get(((x, x), Op.COVARIANCE))
                stated_in = (hypothesis, spread) if spread else (hypothesis,)
                found[x] = RandomVector(hypothesis.right, spread.right if spread else None, False, stated_in)
    return found


def varying(term: Term) -> set[Term]:
    """The symbols on which the value depends, other than through a moment."""
    if term.op in MOMENTS:
        return set()
    if not any(node.op in MOMENTS for node in term.walk()):
        return set(free_symbols(term))
    return set().union(*map(varying, term.args)).intersection(free_symbols(term))


def _can_tie(hypothesis: Statement) -> bool:
    """That something is not zero, or has full rank, holds almost surely and so says nothing of a distribution."""
    is_vacuous = hypothesis.left.op in (ops.exp, ops.density) and hypothesis == positive(hypothesis.left)
    return hypothesis.relation is not Relation.UNEQUAL and hypothesis.left.op is not ops.rank and not is_vacuous


class Noise:
    """Writes terms in noises of mean zero, and takes expectations over them."""

    def __init__(self, hypotheses: Iterable[Statement]) -> None:
        hypotheses = list(hypotheses)
        self.laws = laws(hypotheses)
        self.used: list[Statement] = []
        self._uncorrelated = {h: pair for h in hypotheses if (pair := self._uncorrelated_pair(h))}
        self._unclear = self._tied_to_noise([h for h in hypotheses if h not in self._uncorrelated])

    def _uncorrelated_pair(self, hypothesis: Statement) -> set[Term]:
        """x and y, from Cov(x, y) = 0, or from E[xyᵀ] = 0 where a mean is 0. Neither mean may be random."""
        match hypothesis.left:
            case Term(Op.COVARIANCE, [x, y]) | Term(Op.EXPECTATION, [Term(Op.MUL, [x, Term(Op.TRANSPOSE, [y])])]):
                is_zero = hypothesis == equal(hypothesis.left, b.zero(hypothesis.left.shape))
                if is_zero and x != y and {x, y} <= self.laws.keys():
                    means = [self.laws[x].mean, self.laws[y].mean]
                    is_centred = hypothesis.left.op is Op.COVARIANCE or any(m == b.zero(m.shape) for m in means)
                    if is_centred and all(self.laws.keys().isdisjoint(free_symbols(mean)) for mean in means):
                        return {x, y}
        return set()

    def _tied_to_noise(self, hypotheses: list[Statement]) -> set[Term]:
        """Symbols whose law the hypotheses leave unclear.

        Without a law, ŵ is random all the same in XᵀXŵ = Xᵀy. With laws, x and z are not independent in x + z = 0.
        """
        stated = {hypothesis for law in self.laws.values() for hypothesis in law.stated_in}
        tied: set[Term] = set()
        groups = []
        for hypothesis in (h for h in hypotheses if h not in stated and _can_tie(h)):
            sides = hypothesis.sides[:1] if hypothesis.relation is Relation.DISTRIBUTED else hypothesis.sides
            moments = [node for side in sides for node in side.walk() if node.op in MOMENTS]
            group = {
                x for side in (*map(varying, sides), *map(free_symbols, moments)) for x in side if x.op is Op.SYMBOL
            }
            random = group & self.laws.keys()
            if hypothesis.relation is Relation.DISTRIBUTED and len(random) == 1:
                continue
            if len(random) > 1 or (not random and (moments or hypothesis.relation is Relation.DISTRIBUTED)):
                tied |= group
            groups.append(group)
        while more := {x for g in groups if g & (tied | self.laws.keys()) for x in g} - tied - self.laws.keys():
            tied |= more
        return tied

    def centred(self, term: Term) -> tuple[Term, list[Term]]:
        """The term, in which each random symbol now stands for its own noise, and those symbols."""
        noises: list[Term] = []

        def value(x: Term, above: tuple[Term, ...]) -> Term:
            law = self.laws[x]
            if x in above or (law.covariance and self.laws.keys() & free_symbols(law.covariance)):
                raise UnknownMoment
            noises.append(x)
            self.used += law.stated_in
            return b.add(with_means(law.mean, (*above, x)), x)

        def with_means(node: Term, above: tuple[Term, ...]) -> Term:
            if self._unclear.intersection(free_symbols(node)) or any(part.op in MOMENTS for part in node.walk()):
                raise UnknownMoment
            return substitute(node, {x: value(x, above) for x in free_symbols(node) if x in self.laws})

        if not self.laws:
            raise UnknownMoment
        return with_means(term, ()), list(dict.fromkeys(noises))

    def expectation(self, term: Term) -> Term:
        """For Gaussian noise with covariance Σ, E f = Σₖ Δᵏf(0) / (2ᵏk!), where Δf = Σᵢ d²f[eᵢ, Σeᵢ]."""
        term, noises = self.centred(term)
        loose = [x for x in noises if not self.laws[x].is_gaussian]
        if any(degree(term, {x}) > 1 + (self.laws[x].covariance is not None) for x in loose):
            raise UnknownMoment
        for x, y in combinations(noises, 2):
            if (x in loose or y in loose) and degree(term, {x, y}) > 1:
                reasons = [hypothesis for hypothesis, pair in self._uncorrelated.items() if pair == {x, y}]
                if not reasons or degree(term, set(noises)) > 2:
                    raise UnknownMoment
                self.used += reasons
        for x in noises:
            parts = [term]
            for k in range(1, degree(term, {x}) // 2 + 1):
                parts.append(b.mul(b.number(Fraction(1, 2 * k)), _laplacian(parts[-1], x, self.laws[x].covariance)))
            term = substitute(b.add(*parts), {x: b.zero(x.shape)})
        return term

    def covariance(self, left: Term, right: Term) -> Term:
        left, right = (b.sub(side, self.expectation(side)) for side in (left, right))
        return self.expectation(b.mul(left, b.transpose(right)))


def _laplacian(term: Term, x: Term, covariance: Term | None) -> Term:
    if covariance is None:
        raise UnknownMoment
    i = fresh(b.unit("i", x.shape.rows), [term, covariance])
    try:
        return b.summation(differential(differential(term, x, i, []), x, b.mul(covariance, i), []), i)
    except NotDifferentiable:
        raise UnknownMoment from None


def degree(term: Term, symbols: set[Term]) -> int:
    """A bound on the degree of the term, as a polynomial in the symbols."""
    done: dict[Term, int] = {}

    def visit(node: Term) -> int:
        if node not in done:
            done[node] = measure(node) if symbols.intersection(free_symbols(node)) else 0
        return done[node]

    def measure(node: Term) -> int:
        match node:
            case Term(Op.SYMBOL):
                return 1
            case Term(ops.power, [Term(ops.norm, [f]), k]) if constant_value(k) == 2:
                return 2 * visit(f)
            case Term(ops.power, [f, k]) if (power := constant_value(k)) in range(MAX_DEGREE + 1):
                return int(power or 0) * visit(f)
            case Term(_, args) if (found := degree_from(node, list(map(visit, args)))) is not None:
                return found
        raise UnknownMoment

    if visit(term) > MAX_DEGREE:
        raise UnknownMoment
    return visit(term)
