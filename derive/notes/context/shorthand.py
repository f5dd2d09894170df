"""Shorthand that the rest of a formula explains."""

import re
from dataclasses import replace

from derive.notation.syntax import Kind, Node, cover, unbracketed
from derive.notes.context.knowledge import Knowledge
from derive.notes.prose.trees import rewritten

_DITTO = re.compile(
    r"(?<=[)\]])(\s*(?:\\left)?\()\s*(?:(?:\\\w+\s*\{)?(?:same|ditto)\}?|\\[lc]?dots|\\cdot|\.\.\.)\s*"
    r"(?=(?:\\right)?\)\s*(?:'|\^\{?\s*(?:T|\\top|\\intercal)))"
)
_NESTED = re.compile(r"([a-z])(?:_|\^\()([a-z])\)?")


def without_dittos(text: str) -> str:
    """In (a − b)(⋯)ᵀ a 0 holds the place of the dots. The text keeps its length, and so its places."""
    return _DITTO.sub(lambda found: f"{found[1]}0".ljust(len(found[0])), text)


def written_out(tree: Node, knowledge: Knowledge) -> Node:
    if tree.kind is Kind.LIST and tree.args[0].kind is Kind.GIVEN:  # y | x; θ
        tree = replace(tree.args[0], args=(*tree.args[0].args, *tree.args[1:]), span=tree.span)
    return rewritten(tree, lambda node: _with_whole_summand(_with_repetition(_as_a_member(node, knowledge))))


def _with_repetition(node: Node) -> Node:
    *before, last = node.args if node.kind is Kind.PRODUCT else [node]
    is_ditto = (
        last.kind is Kind.TRANSPOSE and last.args[0].kind is Kind.GROUP and unbracketed(last.args[0]).is_number(0)
    )
    if not (before and is_ditto and before[-1].kind is Kind.GROUP):
        return node
    return replace(node, args=(*before, replace(last, args=(rewritten(before[-1], replace),))))


def _as_a_member(node: Node, knowledge: Knowledge) -> Node:
    """γ_{t,i,k} is entry (i, k) of γₜ. μ_{yᵢ} is member i of a family whose tie to μ is not read."""
    label = node.data.labels[-1] if node.kind is Kind.NAME and node.data.labels else ""
    first, *rest = nested.groups() if (nested := _NESTED.fullmatch(label)) else label.split(",")
    if not (rest and first.isalpha() and first not in knowledge.indices and knowledge.indices.issuperset(rest)):
        return node
    name = node.data._replace(labels=(*node.data.labels[:-1], first, "".join(rest)))
    knowledge.opaque |= {knowledge.key(name)} if nested else set()
    return replace(node, data=name)


def _with_whole_summand(node: Node) -> Node:
    """In Σᵢ aᵢ + bᵢ the index shows that the sum goes on to the end. A later term might be inside it or outside."""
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
