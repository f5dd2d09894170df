"""Free symbols and substitution. Sums, derivatives and optima bind their variables."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from derive.terms import build
from derive.terms.sizes import Shape, Size
from derive.terms.term import AnyOp, Op, Term


def bound_by(term: Term) -> tuple[Term, ...]:
    """The variables that this node binds."""
    binds = term.op in (Op.SUM, Op.PRODUCT, Op.DERIVATIVE, Op.OPTIMUM, Op.INTEGRAL)
    return build.parts(term.args[1]) if binds else ()


def _is_in_scope(term: Term, position: int) -> bool:
    return not (term.op in (Op.DERIVATIVE, Op.INTEGRAL) and position == 2)


@lru_cache(maxsize=1 << 16)
def free_symbols(term: Term) -> tuple[Term, ...]:
    """The symbols and indices that the value depends on, in the order written."""
    if term.op in (Op.SYMBOL, Op.UNIT):
        return () if isinstance(term.data, Size) else (term,)
    bound = bound_by(term)
    arguments = term.args[:1] if term.op is Op.NAMED else term.args
    found = (
        symbol
        for position, argument in enumerate(arguments)
        for symbol in free_symbols(argument)
        if symbol not in bound or not _is_in_scope(term, position)
    )
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=1 << 14)
def operations(term: Term) -> frozenset[AnyOp]:
    return frozenset({term.op}).union(*map(operations, term.args))


def size_names(terms: Iterable[Term]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for term in terms for name in _size_names(term)))


@lru_cache(maxsize=1 << 12)
def _size_names(term: Term) -> tuple[str, ...]:
    sizes = {size: None for node in term.walk() for size in (*node.shape, node.data) if isinstance(size, Size)}
    return tuple(dict.fromkeys(name for size in sizes for name in size.names))


def fresh(like: Term, beside: Iterable[Term]) -> Term:
    """A symbol or index of the same shape, whose name occurs in none of the terms."""
    taken = {node.data for term in beside for node in term.walk() if node.op in (Op.SYMBOL, Op.UNIT)}
    name = like.data
    while name in taken:
        name += "′"
    return Term(like.op, (), like.shape, name)


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    """Replace free symbols by terms of the same shapes. A name whose meaning changes unseen gives way to its body."""
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if node in values:
            return values[node]
        if not any(symbol in values for symbol in free_symbols(node)) and node.op is not Op.NAMED:
            return node
        if node not in done:
            done[node] = _substitute_under_binder(node, values) if bound_by(node) else rebuilt(node)
        return done[node]

    def rebuilt(node: Term) -> Term:
        changed = node.with_args(*map(visit, node.args))
        if node.op is Op.NAMED:
            shown = {symbol for argument in node.args[1:] for symbol in free_symbols(argument)}
            if any(symbol in values and symbol not in shown for symbol in free_symbols(node)):
                return changed.args[0]
        return changed

    return visit(term)


def _substitute_under_binder(term: Term, values: Mapping[Term, Term]) -> Term:
    bound, free = bound_by(term), free_symbols(term)
    inner = {symbol: value for symbol, value in values.items() if symbol not in bound and symbol in free}
    incoming = {symbol for value in inner.values() for symbol in free_symbols(value)}
    for variable in bound:
        if variable in incoming:
            inner[variable] = fresh(variable, [term, *inner.values()])
    scopes = (inner if _is_in_scope(term, position) else values for position in range(len(term.args)))
    return term.with_args(*map(substitute, term.args, scopes))


def transform(term: Term, change: Callable[[Term], Term]) -> Term:
    """Apply `change` to every node, children first."""
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if node not in done:
            done[node] = change(node.with_args(*map(visit, node.args)) if node.args else node)
        return done[node]

    return visit(term)


def unfold(term: Term) -> Term:
    """Replace each defined name by its body."""
    has_names = Op.NAMED in operations(term)
    return transform(term, lambda node: node.args[0] if node.op is Op.NAMED else node) if has_names else term


def resize(term: Term, sizes: Mapping[str, Size]) -> Term:
    """Replace named sizes by other sizes."""

    def change(node: Term) -> Term:
        if node.op is Op.SIZE:
            return build.size(node.data.replace(sizes))
        data = node.data.replace(sizes) if isinstance(node.data, Size) else node.data
        return Term(node.op, node.args, Shape(*(size.replace(sizes) for size in node.shape)), data, node.span)

    return transform(term, change)
