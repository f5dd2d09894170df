"""Moments in closed form: each random symbol is written as its mean plus a noise, and the noises are averaged out."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations
from math import factorial
from typing import NamedTuple

from derive import operators as ops
from derive.rules.gaussian_integrals import along, gaussian_mean, mixed, polynomial_mean
from derive.rules.moments import UnknownMoment, centred_part, degree, laws, paired, ties, whole_of
from derive.rules.sequent import Sequent
from derive.terms import ONE, Op, Relation, Statement, Term
from derive.terms import build as b
from derive.terms.binding import free_symbols, fresh, substitute
from derive.terms.chance import has_moments, independent
from derive.terms.existence import constant_value, indices_in


class Centred(NamedTuple):
    terms: list[Term]  # in them, each random symbol that is not held fixed stands for its own noise
    noises: list[Term]
    observed: dict[Term, Term]  # what each stand-in for a condition is to become


class Noise:
    def __init__(self, sequent: Sequent) -> None:
        self._hypotheses, self.laws = list(sequent.hypotheses), laws(sequent.hypotheses)
        self.unclear, self._entangled = ties(self._hypotheses, self.laws)
        self.random = {*self.laws, *self.unclear}
        self._sides = [side for statement in (sequent.goal, *self._hypotheses) for side in statement.sides]
        self._stated = [h for h in self._hypotheses if h.relation is Relation.EQUAL and not has_moments(h.right)]
        self.used: list[Statement] = []
        self.needs: list[Statement] = []
        self.names: dict[Term, Term] = {}  # a new symbol for each mean or covariance that is needed, and not given

    def expectation(self, term: Term, conditions: Sequence[Term] = ()) -> Term:
        (term,), noises, observed = self.centred([term], conditions)
        return substitute(self._averaged(term, noises), observed)

    def covariance(self, left: Term, right: Term, conditions: Sequence[Term] = ()) -> Term:
        (left, right), noises, observed = self.centred([left, right], conditions)
        return substitute(self._spread(left, right, noises), observed)

    def centred(self, terms: Sequence[Term], conditions: Sequence[Term] = ()) -> Centred:
        """A condition with a law of its own is held fixed, if all that its mean rests on is.

        Given any other, y, a Gaussian z is distributed as z + Cov(z, y)Cov(y)⁺(observed − y), since z less its
        regression on y is independent of y.
        """
        fixed: set[Term] = set()
        while more := {x for x in conditions if x in self.laws and self._parents(x) <= fixed} - fixed:
            fixed |= more
        others = [each for each in conditions if not fixed.issuperset(self.laws.keys() & free_symbols(each))]
        noises: list[Term] = []
        if not self.laws or any(self.unclear & {*free_symbols(each)} or has_moments(each) for each in conditions):
            raise UnknownMoment
        terms, seen = ([self._in_noise(each, fixed, noises) for each in group] for group in (terms, others))
        noises = list(dict.fromkeys(noises))
        if fixed and noises and not (self.are_independent([*fixed, *noises]) or self._is_stated_given(noises, fixed)):
            raise UnknownMoment
        if not others:
            return Centred(terms, noises, {})
        if not self.are_gaussian(noises) or any(each.shape.cols != ONE for each in (*noises, *others)):
            raise UnknownMoment
        y, written = (group[0] if len(group) == 1 else b.block([[each] for each in group]) for group in (seen, others))
        if degree(y, set(noises)) > 1:
            raise UnknownMoment
        observed = fresh(b.symbol("observed", *y.shape), [*self._sides, *terms, y])
        surprise = b.mul(ops.pinv(self._spread(y, y, noises)), b.sub(observed, y))
        moved = {z: b.add(z, b.mul(self._spread(z, y, noises), surprise)) for z in noises if z in free_symbols(y)}
        return Centred([substitute(term, moved) for term in terms], noises, {observed: written})

    def _is_stated_given(self, noises: list[Term], fixed: set[Term]) -> bool:
        return len(noises) == 1 and fixed == {*self.laws[noises[0]].conditions}

    def _in_noise(self, term: Term, fixed: set[Term], noises: list[Term], above: tuple[Term, ...] = ()) -> Term:
        if self.unclear & {*free_symbols(term)} or has_moments(term):
            raise UnknownMoment
        values = {}
        for x in (x for x in free_symbols(term) if x in self.laws and x not in fixed):
            law = self.laws[x]
            if x in above or (law.covariance and (self.random - fixed) & {*free_symbols(law.covariance)}):
                raise UnknownMoment
            if not {*law.conditions} <= self.laws.keys() - self.unclear:
                raise UnknownMoment
            noises.append(x)
            self.used += law.stated_in
            values[x] = b.add(self._in_noise(self._mean(x), fixed, noises, (*above, x)), x)
        return substitute(term, values)

    def _parents(self, x: Term) -> set[Term]:
        law = self.laws[x]
        inside = {y for part in (law.mean, law.covariance) if part for y in free_symbols(part)}
        return inside & self.random | {*law.conditions}

    def is_a_source(self, x: Term) -> bool:
        """Whether it has a law that rests on nothing random."""
        return x in self.laws and x not in self.unclear and not self._parents(x)

    def _mean(self, x: Term) -> Term:
        return self.laws[x].mean or self._name(b.expectation(x), "mu")

    def _name(self, moment: Term, letter: str) -> Term:
        if moment not in self.names:
            label = "".join(x.data for x in free_symbols(moment) if x.data.isalpha())
            like = b.symbol(f"{letter}_{label or 0}", *moment.shape)
            self.names[moment] = fresh(like, [*self._sides, *self.names.values()])
        return self.names[moment]

    def are_gaussian(self, noises: Sequence[Term]) -> bool:
        """Jointly so, and independent."""
        return all(self.laws[x].is_gaussian for x in noises) and self.are_independent(noises)

    def are_independent(self, noises: Sequence[Term]) -> bool:
        """A Gaussian's noise is independent of what its law is conditional on.

        So, as far as its given moments go, is the noise about a conditional mean.
        """
        for x in (x for x in noises if self.laws[x].conditions):
            if (rest := [y for y in noises if y != x]) and {*rest} <= {*self.laws[x].conditions}:
                return self.are_independent(rest)
        drawn = [x for x in noises if self.laws[x].is_gaussian and x not in self._entangled]
        others = {*noises} - {*drawn}
        if len({*noises}) < 2 or not others or (len(others) == 1 and all(others <= self._parents(x) for x in drawn)):
            return True
        for hypothesis in self._stated:
            parts = hypothesis.left.args
            if hypothesis == independent(*parts) and {*parts} >= {*noises} and not any(map(self._parents, noises)):
                self.used.append(hypothesis)
                return True
        return False

    def _spread(self, left: Term, right: Term, noises: list[Term]) -> Term:
        left, right = (b.sub(side, self._averaged(side, noises)) for side in (left, right))
        return self._averaged(b.mul(left, b.transpose(right)), noises)

    def _averaged(self, term: Term, noises: list[Term]) -> Term:
        """Independent noises go one after the other. So do any in a quadratic, once their covariances are counted."""
        noises = [x for x in noises if x in free_symbols(term)]
        if not self.are_independent(noises):
            if degree(term, set(noises)) > 2:
                raise UnknownMoment
            pairs = [(x, y) for x, y in combinations(noises, 2) if degree(term, {x, y}) > 1]
            term = b.add(term, *(mixed(term, x, y, self._between(y, x)) for x, y in pairs))
        for x in noises:
            term = self._without(term, x)
        return term

    def _between(self, x: Term, y: Term) -> Term:
        """The covariance of two noises."""
        if x.shape.cols != ONE or y.shape.cols != ONE:
            raise UnknownMoment
        if self.are_independent([x, y]):
            return b.zero(b.covariance(x, y).shape)
        if self._parents(x) or self._parents(y):
            raise UnknownMoment
        for hypothesis in (h for h in self._stated if {*paired(h.left)} == {x, y} and not indices_in(h)):
            if self.random.isdisjoint(free_symbols(value := hypothesis.right)):
                self.used.append(hypothesis)
                u, v = paired(hypothesis.left)
                if hypothesis.left.op is Op.EXPECTATION:
                    value = b.sub(value, b.mul(self._mean(u), b.transpose(self._mean(v))))
                return value if u == x else b.transpose(value)
        name = self._name(b.covariance(*sorted((x, y), key=repr)), "Sigma")
        return name if repr(x) < repr(y) else b.transpose(name)

    def _without(self, term: Term, x: Term) -> Term:
        law = self.laws[x]
        if law.is_gaussian and law.covariance and not law.line:
            return gaussian_mean(term, x, law.covariance, self.needs)
        for order in () if law.is_gaussian else range(degree(term, {x}), 2, -1):
            term = b.add(term, self._cumulant_term(term, x, order))
        return polynomial_mean(term, x, partial(self._laplacian, x))

    def _laplacian(self, x: Term, term: Term) -> Term:
        law = self.laws[x]
        if not (law.line and law.covariance):
            if x.shape.cols != ONE or (self._parents(x) and not law.covariance):
                raise UnknownMoment
            if law.covariance is None and independent(x) in self._stated:
                self.used.append(independent(x))
                return mixed(term, x, x, ops.diag(self._name(ops.diagonal(b.covariance(x)), "s")))
            return mixed(term, x, x, law.covariance or self._name(b.covariance(x), "Sigma"))
        rows, own = law.line.args
        i, j = (fresh(b.unit(k, size), [term, law.covariance, own]) for k, size in zip("kl", rows.shape, strict=True))
        lines = j, b.mul(substitute(law.covariance, {own: i}), j)
        moves = [b.mul(i, b.transpose(line)) if rows == x else b.mul(line, b.transpose(i)) for line in lines]
        return b.summation(b.summation(along(term, *((x, move) for move in moves)), j), i)

    def _cumulant_term(self, term: Term, x: Term, order: int) -> Term:
        """Independent entries add Σᵢ κᵢ ∂ᵢᵏf / k! for their third and fourth cumulants, which a Gaussian lacks."""
        if order > 4 or x.shape.cols != ONE or independent(x) not in self._stated or self._parents(x):
            raise UnknownMoment
        self.used.append(independent(x))
        i = fresh(b.unit("m", x.shape.rows), [term, *self._sides])
        cumulant = self._central(x, i, order)
        if order == 4:
            cumulant = b.sub(cumulant, b.mul(b.number(3), ops.power(self._central(x, i, 2), 2)))
        return b.summation(b.mul(b.number(Fraction(1, factorial(order))), cumulant, along(term, *[(x, i)] * order)), i)

    def _central(self, x: Term, i: Term, order: int) -> Term:
        """E[(xᵢ − Exᵢ)ᵏ], as it is given."""
        if order == 2:
            return b.mul(b.number(Fraction(1, 2)), self._laplacian(x, ops.power(b.row(x, i), 2)))
        for hypothesis in self._stated:
            match hypothesis.left:
                case Term(Op.EXPECTATION, [Term(ops.power, [base, k])]) if constant_value(k) == order:
                    part = centred_part(base, self.laws[x].mean)
                    is_constant = self.random.isdisjoint(free_symbols(hypothesis.right))
                    if part and part.op is Op.ENTRY and whole_of(part, hypothesis) == x and is_constant:
                        self.used.append(hypothesis)
                        return substitute(hypothesis.right, {part.args[1]: i})
        raise UnknownMoment
