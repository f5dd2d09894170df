"""Symbols that a hypothesis ties to the variable of a derivative or an optimum, as r = y − Xw ties r to w."""

from collections.abc import Sequence

from derive.notation import unicode
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import bound_by, free_symbols, substitute, transform


def with_dependents(claim: Statement, facts: Sequence[Statement]) -> tuple[Statement, tuple[str, ...]]:
    """The claim in which such symbols are names for their formulas, and a note on each."""
    values: dict[Term, Term] = {}
    for fact in facts:
        symbol = fact.left
        if fact.relation is Relation.EQUAL and symbol.op is Op.SYMBOL and symbol not in free_symbols(fact.right):
            values.setdefault(symbol, build.named(symbol.data, substitute(fact.right, values)))
    notes: list[str] = []

    def tie(node: Term) -> Term:
        if node.op not in (Op.DERIVATIVE, Op.OPTIMUM):
            return node
        function, variables = node.args[0], set(bound_by(node))
        is_idle = variables.isdisjoint(free_symbols(function))
        moving = {
            symbol: values[symbol]
            for symbol in free_symbols(function)
            if symbol in values.keys() - variables and not variables.isdisjoint(free_symbols(values[symbol]))
            if is_idle or not _is_model(values[symbol].args[0], variables)
        }
        notes.extend(f"{unicode(symbol)} changes with {unicode(node.args[1])}" for symbol in moving)
        return node.with_args(substitute(function, moving), *node.args[1:])

    return claim.map(lambda side: transform(side, tie)) if values else claim, tuple(dict.fromkeys(notes))


def _is_model(formula: Term, variables: set[Term]) -> bool:
    """y = Xβ + ε says how the data came about. The data then stay as they are, whatever β is tried."""
    return formula.op is Op.ADD and formula.args[-1].op is Op.SYMBOL and formula.args[-1] not in variables
