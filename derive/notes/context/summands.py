"""In Σᵢ aᵢ + bᵢ the index shows that the sum goes on to the end."""

from dataclasses import replace

from derive.notation.syntax import Kind, Node, cover


def with_whole_summand(node: Node) -> Node:
    """Only where the last term has the index: a term after that one might be inside the sum or outside it."""
    for place, term in enumerate(node.args[:-1]) if node.kind is Kind.ADD else ():
        total, rest = _last_factor(term), node.args[place + 1 :]
        if total.kind is Kind.SUM and not total.over and _is_free(total.data, rest[-1]):
            terms = (total.args[0], *rest)
            body = Node(Kind.ADD, terms, span=cover(terms[0], terms[-1]))
            longer = _with_last_factor(term, replace(total, args=(body, *total.args[1:])))
            return replace(node, args=(*node.args[:place], longer)) if place else longer
    return node


def _last_factor(term: Node) -> Node:
    return _last_factor(term.args[-1]) if term.kind in (Kind.NEG, Kind.PRODUCT) else term


def _with_last_factor(term: Node, factor: Node) -> Node:
    if term.kind not in (Kind.NEG, Kind.PRODUCT):
        return factor
    return replace(term, args=(*term.args[:-1], _with_last_factor(term.args[-1], factor)))


def _is_free(index: str, term: Node) -> bool:
    is_bound = any(node.kind in (Kind.SUM, Kind.PROD) and node.data == index for node in term.walk())
    return not is_bound and any(index in name.labels for name in term.names())
