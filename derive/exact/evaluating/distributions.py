"""Which symbols the facts make random, and how. Whatever is read here is checked again as a hypothesis."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from derive import operators as ops
from derive.exact.evaluating.inspection import MOMENTS, both_ways, difference, free, indices, plain, symbols_in, uses
from derive.terms import ONE, Op, Relation, Statement, Term, build
from derive.terms.binding import fresh, substitute


class Distribution(NamedTuple):
    """symbol = mean + noise. The mean may be random. A symbol that only follows others has no noise of its own."""

    mean: Term
    spread: Term | None
    source: Statement | None  # the fact that says just this, and so holds by construction

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self.mean,) if self.spread is None else (self.mean, self.spread)


Laws = dict[Term, Distribution]


def parameters(laws: Iterable[Distribution]) -> list[Term]:
    return symbols_in(term for law in laws for term in law.terms)


def read_laws(facts: Sequence[Statement]) -> Laws:
    """Declared symbols first, then those that equations tie to them, then those with only loose descriptions."""
    laws: Laws = {}
    for fact in facts:
        if fact.relation is Relation.DISTRIBUTED and (found := _declaration(fact)):
            laws.setdefault(*found)
    equations = [f for f in facts if f.relation is Relation.EQUAL and not uses(f.sides, ops.rank, Op.TUPLE, *MOMENTS)]
    while found := next(_followers(equations, laws), None) or next(_described(facts, laws), None):
        laws[found[0]] = found[1]
        equations = [equation for equation in equations if equation != found[1].source]
    return laws


def _declaration(fact: Statement) -> tuple[Term, Distribution] | None:
    mean, spread = fact.right.args
    if fact.left.op is Op.SYMBOL and not indices(fact):
        return fact.left, Distribution(mean, spread, fact)
    if vector := _vector_of_entries(fact):
        return vector, Distribution(_collected(mean, fact), plain(ops.diag(_collected(spread, fact))), fact)
    return None


def _vector_of_entries(fact: Statement) -> Term | None:
    """y, for a fact on each y_i."""
    left = fact.left
    return (
        left.args[0]
        if left.op is Op.ENTRY and left.args[0].op is Op.SYMBOL and indices(fact) == left.args[1:]
        else None
    )


def _collected(entry: Term, fact: Statement) -> Term:
    [index] = indices(fact)
    return plain(build.summation(build.mul(entry, index), index))


def _followers(equations: Sequence[Statement], laws: Laws) -> Iterator[tuple[Term, Distribution]]:
    """Symbols that an equation makes random: y in y = Xβ + ε; failing such, β̂ in XᵀXβ̂ = Xᵀy."""
    fixed = parameters(law for law in laws.values() if law.spread is not None)
    equations = [equation for equation in equations if not laws.keys().isdisjoint(symbols_in(equation.sides))]
    for fact in equations:
        vector = _vector_of_entries(fact)
        readings = ((vector, _collected(fact.right, fact)),) if vector else () if indices(fact) else both_ways(fact)
        for symbol, body in readings:
            is_open = symbol not in laws or _is_declared_too(symbol, body, laws)
            if symbol.op is Op.SYMBOL and is_open and symbol not in (*fixed, *free(body)):
                yield symbol, Distribution(body, None, None if vector else fact)
    for fact in equations:
        open_symbols = (s for s in symbols_in(fact.sides) if s not in laws and s not in fixed)
        unknowns = [s for s in open_symbols if s.shape.cols == ONE and not s.is_scalar]
        if len(unknowns) == 1 and not indices(fact) and not uses(fact.sides, Op.OPTIMUM):
            variable = fresh(unknowns[0], fact.sides)
            misfit = ops.squared_norm(substitute(difference(fact), {unknowns[0]: variable}))
            yield unknowns[0], Distribution(plain(build.optimum("argmin", misfit, variable)), None, None)


def _is_declared_too(symbol: Term, body: Term, laws: Laws) -> bool:
    """With y = Xβ + ε and distributions for both y and ε, y follows ε, and its distribution is a fact to check."""
    behind = [laws[other] for other in free(body) if other in laws]
    return laws[symbol].spread is not None and bool(behind) and symbol not in parameters(behind)


def _described(facts: Sequence[Statement], laws: Laws) -> Iterator[tuple[Term, Distribution]]:
    """A Gaussian is one example of y − Xβ ~ N(0, C), and of a symbol of which only moments are given."""
    for fact in facts:
        left = fact.left
        if fact.relation is Relation.DISTRIBUTED and left.op is Op.ADD and laws.keys().isdisjoint(free(left)):
            first, (mean, spread) = left.args[0], fact.right.args
            if first.op is Op.SYMBOL and not indices(fact):
                yield first, Distribution(plain(build.sub(mean, build.add(*left.args[1:]))), spread, None)
    equations = [fact for fact in facts if fact.relation is Relation.EQUAL and not indices(fact)]
    given = {side: other for fact in equations for side, other in both_ways(fact) if side.op in MOMENTS}
    defined = {fact.left for fact in equations}
    averaged = [m.args[0] for m in given if m.args[0].op is Op.SYMBOL and m.args[0].shape.cols == ONE]
    for symbol in sorted((s for s in averaged if s not in laws), key=defined.__contains__):
        mean = given.get(build.expectation(symbol), build.zero(symbol.shape))
        spread = given.get(build.covariance(symbol), build.identity(symbol.shape.rows))
        if second := given.get(build.expectation(build.mul(symbol, build.transpose(symbol)))):
            spread = build.sub(second, build.mul(mean, build.transpose(mean)))
        yield symbol, Distribution(plain(mean), plain(spread), None)
