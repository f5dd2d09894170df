"""What the facts say beyond being true: which symbols are random, and where a bound variable may range."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from derive.exact.limits import Declined
from derive.exact.structure import MOMENTS, degree, difference, free, indices, plain, symbols_in, uses
from derive.terms import ONE, Op, Relation, Statement, Term, build
from derive.terms.binding import bound_by, fresh, substitute
from derive.terms.statement import ORDERS, equal


class Law(NamedTuple):
    """symbol = mean + noise. The mean may be random. A symbol that only follows others has no noise of its own."""

    mean: Term
    spread: Term | None
    source: Statement


class Model:
    def __init__(self, facts: Sequence[Statement] = ()) -> None:
        self.facts = facts
        self.laws: dict[Term, Law] = {}  # each after those that it depends on
        self.is_circular = False
        self._read_laws()
        sources = {law.source for law in self.laws.values() if law.spread is not None or law.mean in law.source.sides}
        self.consequences = [f for f in facts if f not in sources and self.is_random(*f.sides)]
        self.parameters = symbols_in(t for law in self.laws.values() for t in law[:2] if t is not None)

    def is_random(self, *terms: Term) -> bool:
        return any(degree(term, dict.fromkeys(self.laws, 1), noise=True) != 0 for term in terms)

    def _read_laws(self) -> None:
        declared: dict[Term, Law] = {}
        for fact in self.facts:
            if fact.relation is Relation.DISTRIBUTED and (found := _declaration(fact)):
                declared.setdefault(*found)
        if not declared:
            return
        equations = [f for f in self.facts if f.relation is Relation.EQUAL and not uses(f.sides, *MOMENTS)]
        laws = dict(declared)
        while found := next(filter(None, (_follower(fact, laws) for fact in equations)), None):
            laws[found[0]] = found[1]
            equations.remove(found[1].source)
        while ready := [s for s, law in laws.items() if s not in self.laws and _random_in(law, laws) <= set(self.laws)]:
            self.laws.update((symbol, laws[symbol]) for symbol in ready)
        self.is_circular = len(self.laws) < len(laws)

    def laws_behind(self, terms: Iterable[Term]) -> dict[Term, Law]:
        """The laws of the random symbols that the terms depend on."""
        if not self.laws or self.is_circular:
            raise Declined("no symbol has a Gaussian distribution to average over")
        if any(fact.relation in ORDERS and fact.relation not in _STRICT for fact in self.consequences):
            raise Declined("an inequality restricts a random symbol")
        needed = set(symbols_in(terms))
        for symbol, law in reversed(self.laws.items()):
            if symbol in needed:
                needed |= _random_in(law, self.laws)
        return {symbol: law for symbol, law in self.laws.items() if symbol in needed}

    def almost_surely(self) -> list[Statement]:
        """An equation between random terms must hold for all noise, if moments are to be taken."""
        equations = [f for f in self.consequences if f.relation is Relation.EQUAL and not uses(f.sides, Op.RANK)]
        return [equal(plain(build.expectation(build.squared_norm(difference(f)))), build.number(0)) for f in equations]

    def check_binding(self, binder: Term) -> None:
        """∂/∂μ E[x] may or may not be meant to move the distribution of x, so it gets no value."""
        if uses(binder.args[:1], *MOMENTS):
            laws = self.laws_behind(binder.args[:1])
            involved = {*laws, *symbols_in(t for law in laws.values() for t in law[:2] if t is not None)}
            if not involved.isdisjoint(bound_by(binder)):
                raise Declined("a distribution depends on the variable of a derivative or an optimum")

    def domain(self, optimum: Term) -> list[Statement]:
        """The facts on the variables of an optimum, but for those that say how the data came about."""
        variables = set(bound_by(optimum))
        return [
            fact
            for fact in self.facts
            if not variables.isdisjoint(symbols_in(fact.sides))
            and fact.relation is not Relation.DISTRIBUTED
            and not uses(fact.sides, Op.OPTIMUM, *MOMENTS)
            and not self._generates_data(fact, variables)
        ]

    def _generates_data(self, fact: Statement, variables: set[Term]) -> bool:
        """y = Xβ + ε, where β is also the name of the variable."""
        left, right = fact.sides
        if fact.relation is not Relation.EQUAL or left.op is not Op.SYMBOL or left in variables:
            return False
        has_noise = right.op is Op.ADD and any(t.op is Op.SYMBOL and t not in variables for t in right.args)
        return has_noise or left in self.laws


_STRICT = (Relation.GREATER, Relation.LESS)


def _random_in(law: Law, laws: dict[Term, Law]) -> set[Term]:
    return {symbol for term in law[:2] if term is not None for symbol in free(term) if symbol in laws}


def _declaration(fact: Statement) -> tuple[Term, Law] | None:
    left, (mean, spread) = fact.left, fact.right.args
    if left.op is Op.SYMBOL and not indices(fact):
        return left, Law(mean, spread, fact)
    if left.op is Op.ENTRY and left.args[0].op is Op.SYMBOL and indices(fact) == left.args[1:]:
        vector, index = left.args
        means, variances = (build.summation(build.mul(term, index), index) for term in (mean, spread))
        return vector, Law(plain(means), plain(build.diag(variances)), fact)
    return None


def _follower(fact: Statement, laws: dict[Term, Law]) -> tuple[Term, Law] | None:
    """The symbol that an equation makes random: y in y = Xβ + ε, or β̂ in XᵀXβ̂ = Xᵀy."""
    symbols = symbols_in(fact.sides)
    if laws.keys().isdisjoint(symbols) or uses(fact.sides, Op.RANK, Op.TUPLE):
        return None
    parameters = symbols_in(t for law in laws.values() if law.spread is not None for t in law[:2] if t is not None)
    for symbol, body in (fact.sides, fact.sides[::-1]):
        is_open = symbol not in laws or (symbol is fact.left and _is_declared_too(symbol, body, laws))
        if symbol.op is Op.SYMBOL and is_open and symbol not in (*parameters, *free(body)) and not indices(fact):
            return symbol, Law(body, None, fact)
    if fact.left.op is Op.ENTRY and indices(fact) == fact.left.args[1:]:
        vector, index = fact.left.args
        return _follower_from_entries(vector, build.summation(build.mul(fact.right, index), index), fact, laws)
    unknowns = [s for s in symbols if s not in laws and s not in parameters and s.shape.cols == ONE and not s.is_scalar]
    if len(unknowns) != 1 or indices(fact) or uses(fact.sides, Op.OPTIMUM):
        return None
    variable = fresh(unknowns[0], fact.sides)
    misfit = build.squared_norm(substitute(difference(fact), {unknowns[0]: variable}))
    return unknowns[0], Law(plain(build.optimum("argmin", misfit, variable)), None, fact)


def _follower_from_entries(vector: Term, body: Term, fact: Statement, laws: dict[Term, Law]) -> tuple[Term, Law] | None:
    is_open = vector.op is Op.SYMBOL and vector not in laws and vector not in free(body)
    return (vector, Law(plain(body), None, fact)) if is_open else None


def _is_declared_too(symbol: Term, body: Term, laws: dict[Term, Law]) -> bool:
    """With y = Xβ + ε and distributions for both y and ε, y follows ε, and its distribution is a fact to check."""
    behind = [laws[other] for other in free(body) if other in laws]
    return laws[symbol].spread is not None and bool(behind) and all(symbol not in _random_in(b, laws) for b in behind)
