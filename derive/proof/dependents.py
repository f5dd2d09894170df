"""Symbols that a hypothesis ties to the variable of a derivative or an optimum, as r = y − Xw ties r to w."""

from collections.abc import Sequence

from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import bound_by, free_symbols, substitute, transform

_BINDERS = (Op.DERIVATIVE, Op.OPTIMUM)


def with_dependents(claim: Statement, facts: Sequence[Statement]) -> tuple[Statement, list[Statement]]:
    """The claim in which such symbols are names for their formulas, and the hypotheses that define them."""
    values: dict[Term, Term] = {}
    sources: dict[Term, Statement] = {}
    for fact in facts:
        symbol = fact.left
        if fact.relation is Relation.EQUAL and symbol.op is Op.SYMBOL and symbol not in free_symbols(fact.right):
            values[symbol], sources[symbol] = build.named(symbol.data, substitute(fact.right, values)), fact
    used: list[Statement] = []

    def tie(node: Term) -> Term:
        if node.op not in _BINDERS:
            return node
        function, variables = node.args[0], set(bound_by(node))
        inside = (symbol for symbol in free_symbols(function) if symbol in values and symbol not in variables)
        moving = {symbol: values[symbol] for symbol in inside if variables.intersection(free_symbols(values[symbol]))}
        used.extend(sources[symbol] for symbol in moving)
        return node.with_args(substitute(function, moving), *node.args[1:])

    return claim.map(lambda side: transform(side, tie)), list(dict.fromkeys(used))


def has_idle_binder(claim: Statement) -> bool:
    """Whether some function does not mention its variable, which nobody would mean."""
    binders = (node for side in claim.sides for node in side.walk() if node.op in _BINDERS)
    return any(set(bound_by(node)).isdisjoint(free_symbols(node.args[0])) for node in binders)
