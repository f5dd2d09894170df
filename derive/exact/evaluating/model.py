"""What the facts say beyond being true: which symbols are random, and where a bound variable may range."""

from collections.abc import Callable, Iterable, Sequence

from derive import operators as ops
from derive.arithmetic.limits import Declined
from derive.exact.evaluating.distributions import Distribution, Laws, parameters, read_laws
from derive.exact.evaluating.inspection import degree, difference, free, plain, symbols_in, uses
from derive.exact.evaluating.unstated import Unstated
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import bound_by
from derive.terms.chance import MOMENTS
from derive.terms.statement import ORDERS, equal


class Model:
    def __init__(
        self, facts: Sequence[Statement], terms: Sequence[Term] = (), is_drawn: Callable[[str], bool] = lambda _: False
    ) -> None:
        """`is_drawn` tells by its name whether a moment that the facts leave open gets a value of its own."""
        self.facts, self.unstated = facts, Unstated(facts, terms, is_drawn)
        found = read_laws(facts, self.unstated)
        self.laws = _in_order(found)
        if self._has_higher_moments([*terms, *(side for fact in facts for side in fact.sides)]):
            jump = plain(self.unstated.drawn("theta", None, build.number(0)))
            self.laws = {x: law._replace(jump=jump if law.is_example else None) for x, law in self.laws.items()}
        self.is_circular = len(self.laws) < len(found)
        self.parameters = parameters(self.laws.values())
        self.sources = {law.source for law in self.laws.values()}
        # What an example makes of a symbol, its value must bear out: with Var(x) = 0, x is its mean.
        outcomes = [_outcome(x, law) for x, law in self.laws.items() if not law.source]
        self.guides = [each.map(plain) for each in (*self.unstated.guides, *filter(None, outcomes))]
        self.sources |= {each for each in self.guides if each.relation is Relation.DISTRIBUTED and each not in facts}
        self.consequences = [fact for fact in facts if fact not in self.sources and self.is_random(*fact.sides)]

    def _has_higher_moments(self, terms: Sequence[Term]) -> bool:
        """Up to the second, a Gaussian is as good an example as any."""
        if not any(law.is_example for law in self.laws.values()):
            return False
        moments = (node for term in terms for node in term.walk() if node.op in (Op.EXPECTATION, Op.COVARIANCE))
        ones = dict.fromkeys(self.laws, 1)
        return any(sum(degree(part, ones, noise=True) or 0 for part in node.args) > 2 for node in moments)

    def is_random(self, *terms: Term) -> bool:
        return any(degree(term, dict.fromkeys(self.laws, 1), noise=True) != 0 for term in terms)

    def laws_behind(self, terms: Iterable[Term]) -> Laws:
        """The laws of the random symbols that the terms depend on."""
        if not self.laws or self.is_circular:
            raise Declined("no symbol has a distribution to average over")
        needed = set(symbols_in(terms))
        for symbol, law in reversed(self.laws.items()):
            if symbol in needed:
                needed.update(parameters([law]))
        return {symbol: law for symbol, law in self.laws.items() if symbol in needed}

    def almost_surely(self) -> list[Statement]:
        """An equation between random terms must hold for all noise, if moments are to be taken."""
        equations = [f for f in self.consequences if f.relation is Relation.EQUAL and not uses(f.sides, ops.rank)]
        return [equal(plain(build.expectation(ops.squared_norm(difference(f)))), build.number(0)) for f in equations]

    def is_truncated(self) -> bool:
        """Whether an inequality, such as x > 0, may cut off part of a distribution. ‖r‖² > 0 does not."""
        return any(fact.relation in ORDERS and not _is_generic(fact.oriented()) for fact in self.consequences)

    def check_binding(self, binder: Term) -> None:
        """∂/∂μ E[x] may or may not be meant to move the distribution of x, so it gets no value."""
        if uses(binder.args[:1], *MOMENTS):
            laws = self.laws_behind(binder.args[:1])
            if not {*laws, *parameters(laws.values())}.isdisjoint(bound_by(binder)):
                raise Declined("a distribution depends on the variable of a derivative or an optimum")

    def domain(self, optimum: Term) -> list[Statement]:
        """The facts on the variables of an optimum, which a better point must meet.

        Left out are those that pick one point, such as w = X⁺y or ∇f = 0, or say how the data came about.
        """
        variables = set(bound_by(optimum))
        return [
            fact
            for fact in self.facts
            if not variables.isdisjoint(symbols_in(fact.sides))
            and fact.relation is not Relation.DISTRIBUTED
            and not uses(fact.sides, Op.OPTIMUM, Op.DERIVATIVE, *MOMENTS)
            and not (fact.relation is Relation.EQUAL and fact.left in variables and fact.left not in free(fact.right))
            and not self._generates_data(fact, variables)
        ]

    def _generates_data(self, fact: Statement, variables: set[Term]) -> bool:
        """y = Xβ + ε, where β is also the name of the variable."""
        left, right = fact.sides
        if fact.relation is not Relation.EQUAL or left.op is not Op.SYMBOL or left in variables:
            return False
        has_noise = right.op is Op.ADD and any(t.op is Op.SYMBOL and t not in variables for t in right.args)
        return has_noise or left in self.laws


def _outcome(x: Term, law: Distribution) -> Statement | None:
    if not law.spread or (law.line and law.line.args[0] != x):
        return None
    mean = build.row(law.mean, law.line.args[1]) if law.line else law.mean
    return Statement(law.line or x, Relation.DISTRIBUTED, build.normal(mean, law.spread))


def _in_order(laws: Laws) -> Laws:
    """Each law after those that it depends on. Those in a cycle are left out."""
    ordered: Laws = {}
    while ready := [
        symbol
        for symbol, law in laws.items()
        if symbol not in ordered and all(s in ordered or s not in laws for s in parameters([law]))
    ]:
        ordered.update((symbol, laws[symbol]) for symbol in ready)
    return ordered


def _is_generic(bound: Statement) -> bool:
    """A norm of a polynomial that is positive at one outcome is so at almost all."""
    left = bound.left.args[0] if bound.left.op is ops.power else bound.left
    return left.op in ops.NORMS and bound.right == build.number(0)
