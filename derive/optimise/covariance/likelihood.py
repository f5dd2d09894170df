"""A Gaussian log-likelihood, read as a count and a scatter matrix."""

from collections.abc import Sequence

from derive import operators as ops
from derive.notation import unicode
from derive.optimise.algebra.expander import Expander, involves, summands
from derive.optimise.algebra.factoring import bracketed
from derive.prover.products import Product, Scale, Sum, Word, cycle
from derive.terms import ONE, SCALAR, InputError, Op, Statement, Term, build
from derive.terms.statement import nonnegative, positive, symmetric


def covariance_unknowns(objective: Term, unknowns: Sequence[Term]) -> list[Term]:
    """The square unknowns whose determinant, or that of a multiple or of the inverse, is in the objective."""
    spreads = (node.args[-1] for node in objective.walk() if node.op in (ops.det, ops.density))
    words = (product.word for spread in spreads for product in Expander(()).expand(spread).products)
    letters = {letter for word in words if sum(involves(each, unknowns) for each in word) == 1 for letter in word}
    return [u for u in unknowns if not u.is_scalar and u.shape.is_square and letters & {u, ops.inverse(u)}]


class Likelihood:
    """To minimise c·log det Σ + tr(Σ⁻¹M) over Σ ≻ 0, set cΣ = M. The unknown is Σ, or the precision Σ⁻¹.

    The objective is `factor` times that, and terms that hold no unknown.
    """

    def __init__(self, algebra: Expander, objective: Term, sign: int, symbol: Term, means: Sequence[Term]) -> None:
        self.algebra, self.sign, self.symbol, self.means = algebra, sign, symbol, tuple(means)
        self.logarithms, self.traces = Sum(SCALAR), dict[Term, Sum]()
        self.apart: list[Term] = []  # the terms that hold a mean, but not the covariance
        self.sources: dict[Word, Term] = {}  # the term of the objective that each word of M came from
        for way, part in summands(objective, [symbol, *means]):
            for scale, _ in algebra.expand(part, self._opens).times(Scale.of(sign * way)).products:
                self._collect(scale, part)
        self._parts = [part for _, part in summands(objective, [symbol]) if involves(part, [symbol])]
        if not self.traces or not self.logarithms:
            why = f"nothing balances {unicode(self._parts[0])}, so it improves without end"
            raise InputError(f"there is no {self.goal}: {why}", self._parts[0].span)
        ((self.precision, scatter),) = self.traces.items()
        self.is_precision = self.precision == symbol
        count = bracketed(algebra, self.logarithms).products[0].scale * Scale.of(-1 if self.is_precision else 1)
        number = Scale.of(min(abs(product.scale.number) for product in scatter.products))
        shared = (power for power in count.powers if all(power in p.scale.powers for p in scatter.products))
        common = number * Scale(powers=tuple(power for power in shared if algebra.holds(positive(power[0]))))
        self.factor = Scale.of(sign) * common
        self.count, self.scatter = self._tidied(count / common), scatter.times(common**-1)
        self._check_bounded()
        if self.apart and self.known != self.scatter:
            why = f"{unicode(self.apart[0])} does not scale with {unicode(symbol)} as the other terms do"
            raise InputError(
                f"there is no closed form: {why}, so each unknown depends on the other", self.apart[0].span
            )

    @property
    def goal(self) -> str:
        return "minimum" if self.sign > 0 else "maximum"

    def _opens(self, term: Term) -> bool:
        return involves(term, [self.symbol]) or (term.op is Op.ADD and term.is_scalar and involves(term, self.means))

    def _tidied(self, count: Scale) -> Scale:
        """2(n/2 + ν/2) is n + ν."""
        opened = self.algebra.expand(count.term(), lambda term: term.op is Op.ADD)
        return count if len(opened.products) < 2 else Scale.of(opened.term())

    def _collect(self, scale: Scale, part: Term) -> None:
        held = [power for power in scale.powers if involves(power[0], [self.symbol, *self.means])]
        if not held:
            return
        (atom, k), *others = held
        if not involves(scale.term(), [self.symbol]):
            self.apart.append(part)
            return
        if others or k != 1:
            raise self.unsupported(part)
        scale /= Scale.of(atom)
        for way, letter in ((1, self.symbol), (-1, ops.inverse(self.symbol))):
            if atom == ops.log(ops.det(letter)):
                self.logarithms += Sum(SCALAR, (Product(scale * Scale.of(way)),))
                return
        precision, rest = self._trace(atom, part)
        opened = self._summands(Product(scale, rest))
        self.sources |= {word: part for _, word in opened.products}
        self.traces[precision] = self.traces.get(precision, Sum(opened.shape)) + opened
        if len(self.traces) > 1:
            raise self.unsupported(part)

    def _summands(self, product: Product) -> Sum:
        """A sum that is the whole matrix is opened. One that is a factor is a residual, and stays whole."""
        scale, word = product
        if len(word) != 1 or not (word[0].op is Op.ADD or (word[0].op is Op.NAMED and involves(word[0], self.means))):
            return Sum(self.symbol.shape, (product,))
        opened = self.algebra.expand(word[0], lambda term: term == word[0]).times(scale)
        return sum(map(self._summands, opened.products), Sum(self.symbol.shape))

    def _trace(self, atom: Term, part: Term) -> tuple[Term, Word]:
        """P and M, for tr(PM)."""
        word = cycle(atom)
        places = [k for k, letter in enumerate(word) if involves(letter, [self.symbol])]
        if len(places) != 1 or word[places[0]] not in (self.symbol, ops.inverse(self.symbol)):
            raise self.unsupported(part)
        return word[places[0]], word[places[0] + 1 :] + word[: places[0]]

    def _check_bounded(self) -> None:
        other = "maximise" if self.sign > 0 else "minimise"
        for term, way in ((self.count.term(), "log-determinant"), (self.scatter.term(), "trace")):
            if self.algebra.holds(nonnegative(build.neg(term))):
                why = f"the {way} in {unicode(self.symbol)} has the wrong sign; did you mean to {other} it?"
                raise InputError(f"there is no {self.goal}: {why}", self._parts[0].span)
        (_, word), *others = self.scatter.products
        if not others and len(word) == 2 and word[0].shape.cols == ONE:
            why = f"{unicode(self.scatter.term())} is singular, as one point has no spread"
            raise InputError(f"there is no {self.goal}: {why}", self.sources[word].span)

    def unsupported(self, part: Term) -> InputError:
        name = unicode(self.symbol)
        why = f"{name} must enter as in a Gaussian likelihood, through log det {name} and either tr({name}⁻¹M) or "
        why += f"tr({name}M), where M is a sum of squared residuals and of known matrices"
        return InputError(f"there is no closed form with {unicode(part)}: {why}", part.span)

    @property
    def known(self) -> Sum:
        """The part of M that holds no mean."""
        products = (p for p in self.scatter.products if not any(involves(f, self.means) for f in p.factors))
        return Sum(self.scatter.shape, tuple(products))

    @property
    def needs(self) -> list[Statement]:
        """That c is positive, and M symmetric, where the facts do not say so."""
        letters = [word[0] for _, word in self.known.products if len(word) == 1]
        longer = Sum(self.scatter.shape, tuple(p for p in self.known.products if len(p.word) > 1))
        middles = [word[len(word) // 2] for _, word in longer.products if len(word) % 2]
        found = [positive(self.count.term())]
        for matrix in (*letters, *(m for m in middles if m.shape.is_square), *([longer.term()] if longer else [])):
            if not Expander([*self.algebra.facts, *found]).holds(symmetric(matrix)):
                found.append(symmetric(matrix))
        return [need for need in found if not self.algebra.holds(need)]

    @property
    def best(self) -> Term:
        """M/c."""
        return _whole(self.scatter).times(self.count**-1).term()

    @property
    def equation(self) -> tuple[Term, Term]:
        return ops.inverse(self.symbol) if self.is_precision else self.symbol, self.best

    @property
    def solution(self) -> Term:
        if not self.is_precision:
            return self.best
        return self.algebra.inverse(_whole(self.scatter)).times(self.count).term()

    @property
    def gradient(self) -> Term:
        covariance = Sum.letter(self.equation[0]).times(self.count)
        gap = (self.scatter - covariance).times(Scale.of(self.sign if self.is_precision else -self.sign)).term()
        return abs(self.factor).term((gap,) if self.is_precision else (self.precision, gap, self.precision))

    def excess(self, other: Term) -> Term:
        """f(T) − f(Σ) at the best Σ. It is c(tr A − k − log det A), with A = T⁻¹Σ."""
        above, below = (other, self.symbol) if self.is_precision else (self.symbol, other)
        gap = build.add(
            ops.trace(build.mul(ops.inverse(below), above)),
            build.neg(build.size(other.shape.rows)),
            build.neg(ops.log(ops.det(above))),
            ops.log(ops.det(below)),
        )
        return (self.factor * self.count).term((gap,))


def _whole(total: Sum) -> Sum:
    return total if len(total.products) < 2 else Sum.letter(total.term())
