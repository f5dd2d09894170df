"""Whole formulas: chains of relations, sets, properties, and lists of these."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from derive.notation.names import Name
from derive.notation.parsing import ranges, scripts
from derive.notation.parsing.spellings import RELATIONS
from derive.notation.parsing.tokens import Token
from derive.notation.syntax import Kind, Node, Sign, clauses, cover, product, symbol_name

if TYPE_CHECKING:
    from derive.notation.parsing.expressions import Parser

_SEPARATORS = (",", ";", "and", "\\\\")
_CONES = {"": "", "+": "+", "≥0": "+", "0+": "+", "++": "++", ">0": "++", "+ast": "++"}
_DEFINING = re.compile(r"def\.?|Delta|triangle")
_WEAKENING = re.compile(r"[dDLcC+a]|(?:law|dist|const|approx)\.?")  # in distribution, up to a constant, asymptotically


def formula(parser: Parser) -> Node:
    """One clause, or a LIST. Names before a clause share its relation: `A, B ∈ ℝⁿˣⁿ` is two clauses."""
    first = parser.peek()
    found: list[Node] = []
    while True:
        clause = ranges.in_brackets(parser) or chain(parser)
        found += [clause] if clause.kind is not Kind.CHAIN else _shared(found, clause)
        is_separated = parser.peek().gap == 2 or ranges.sees_condition(parser)
        while parser.accept(*_SEPARATORS) or (parser.peek(1).kind == "stop" and parser.accept(".")):
            is_separated = True
        if quantifier := parser.accept(
            "∀", *["if"] * (parser.sees_name(*"ijkl", ahead=1) or parser.peek(1).text == "1")
        ):
            with parser.nested():
                found.append(parser.node(Kind.EVERY, quantifier, *clauses(formula(parser))))
        if parser.peek().kind == "stop":
            return found[0] if len(found) == 1 else parser.node(Kind.LIST, first, *found)
        if not is_separated:
            raise parser.error(_unexpected(parser))


def _unexpected(parser: Parser) -> str:
    if parser.sees(")", "]", "\\}", "⟩"):
        return f"this {parser.peek().text} closes nothing; remove it, or add the opening bracket"
    if parser.sees("&"):
        return "& only separates blocks of a matrix; remove it"
    if parser.sees("s.t."):
        return "constraints must follow min, max, argmin or argmax"
    return "expected a relation, an operator or the end of the formula here"


def _shared(before: list[Node], clause: Node) -> list[Node]:
    """The clause, for each of the bare names that end `before`. These are taken from it."""
    shared = [clause]
    if symbol_name(clause.args[0]) and clause.data[0].text not in ("=", ":=", "≡"):
        while before and symbol_name(before[-1]):
            name = before.pop()
            shared.insert(0, Node(Kind.CHAIN, (name, *map(_copied, clause.args[1:])), clause.data, cover(name, clause)))
    return shared


def _copied(node: Node) -> Node:
    """A 0 or an I takes its size from its place, so in P, R ≻ 0 each matrix needs a zero of its own."""
    return replace(node, args=tuple(map(_copied, node.args)))


def clause_follows(parser: Parser) -> bool:
    """Whether a wide space parts two clauses: there is a relation both before it and after it."""
    if parser.open[-1] or not any(token.text in RELATIONS for token in parser.tokens[: parser.place]):
        return False
    return any(token.text in RELATIONS or token.kind == "property" for token in _rest_of_clause(parser))


def conditions_follow(parser: Parser) -> bool:
    """Whether this bar is the one in y | X ~ N(Xw, Σ), or in y | X with no relation at all."""
    if parser.open[-1] or not parser.sees("|"):
        return False
    following = next((token.text for token in parser.inside(1) if token.text in ("|", *RELATIONS)), "")
    return following == "~" or not (following or any(token.text in RELATIONS for token in parser.tokens))


def starts_clause(parser: Parser, node: Node) -> bool:
    before = [token for token in parser.tokens[: parser.place] if node.span and token.end <= node.span.start]
    return not before or before[-1].text in _SEPARATORS


def chain(parser: Parser, *, one_equation: bool = False) -> Node:
    """Members with relation signs between them, or else one expression."""
    members = [parser.expression()]
    if conditions_follow(parser):
        bar = parser.span(parser.peek())
        while parser.accept("|", ","):
            members.append(parser.expression())
        members = [parser.node(Kind.GIVEN, members[0], *members, data=None if parser.sees("~") else bar)]
    signs: list[Sign] = []
    while not (one_equation and signs and parser.sees("=")) and (sign := _sign(parser)):
        signs.append(sign)
        members.append(_member(parser, sign))
    return parser.node(Kind.CHAIN, members[0], *members, data=tuple(signs)) if signs else members[0]


def _sign(parser: Parser) -> Sign | None:
    token = parser.peek()
    if parser.accept("overset"):
        above, text = ("".join(each.text for each in scripts.raw(parser)) for _ in range(2))
        is_defining = _DEFINING.fullmatch(above)
        if _WEAKENING.fullmatch(above):
            raise parser.error(f"{above} above a sign makes it another relation, which is outside the notation", token)
        if text not in RELATIONS:
            raise parser.error("only a relation sign may stand under \\overset", token)
        return Sign(":=" if is_defining and text == "=" else text, parser.node(Kind.CHAIN, token).span)
    if parser.sees("{") and parser.sees(*RELATIONS, ahead=1) and parser.sees("}", ahead=2):
        return Sign(scripts.raw(parser)[0].text, parser.span(token))
    if parser.sees(":") and parser.sees("=", ahead=1):
        parser.place += 2
        return Sign(":=", parser.span(token))
    if parser.sees(":", "is") and not parser.open[-1].startswith("limits"):
        parser.advance()
        return Sign("is" if parser.peek().kind == "property" else "∈", parser.span(token))
    if token.kind == "property" or parser.sees("⊥"):
        return Sign("is", parser.span(token))
    return Sign(token.text, parser.span(token)) if parser.accept(*RELATIONS) else None


def _member(parser: Parser, sign: Sign) -> Node:
    if sign.text == "∈" and parser.peek().kind != "function" and not parser.sees("underset"):
        return _mapping(parser) if any(token.text == "→" for token in _rest_of_clause(parser)) else _set(parser)
    if sign.text != "is":
        return parser.expression()
    first, properties = parser.peek(), []
    if parser.accept("⊥"):
        parser.accept("⊥")
        return parser.node(Kind.PROPERTY, first, parser.expression(), data=("⊥",))
    while parser.peek().kind == "property":
        properties.append(parser.advance().text)
        if parser.sees(",", "and") and parser.peek(1).kind == "property":
            parser.advance()
    last = parser.tokens[parser.place - 1]
    others = [parser.expression()] if parser.text[: last.end].rstrip("} ").endswith((" of", " with")) else []
    return parser.node(Kind.PROPERTY, first, *others, data=tuple(properties))


def _rest_of_clause(parser: Parser) -> Iterator[Token]:
    return takewhile(lambda token: token.text not in _SEPARATORS, parser.inside())


def _mapping(parser: Parser) -> Node:
    """ℝⁿ × ℝ → ℝᵐ"""
    spaces = [_set(parser)]
    while parser.accept("×"):
        spaces.append(_set(parser))
    parser.expect("→")
    spaces.append(_set(parser))
    if other := next((space for space in spaces if space.data != "R"), None):
        raise parser.error("a function goes between sets ℝ, ℝⁿ or ℝᵐˣⁿ; give its sign as in K(θ) ≻ 0", other)
    return parser.node(Kind.MAPPING, spaces[0], *spaces)


def _set(parser: Parser) -> Node:
    token = parser.peek()
    is_typed = parser.tokens[parser.place - 1].text != "∈"
    if parser.sees("{") and parser.sees("}", ahead=2):
        del parser.tokens[parser.place + 2], parser.tokens[parser.place]
        token = parser.peek()
    if parser.sees_name("R", "S") and (not is_typed or token.font or parser.sees("^", ahead=1) or token.text == "R"):
        return space(parser)
    if is_typed:
        return parser.node(Kind.SET, token, *_sizes(parser), data="R")
    if parser.sees_name("N"):
        return parser.node(Kind.SET, parser.advance(), data="N")
    if opener := parser.accept("(", "["):
        ends = [_end(parser), parser.expect(",") and _end(parser)]
        if closer := parser.accept(")", "]"):
            return parser.node(Kind.SET, token, *ends, data=opener.text + closer.text)
    raise parser.error("expected a set of real numbers, vectors or matrices, such as \\mathbb{R}^{n \\times p}", token)


def _end(parser: Parser) -> Node:
    if parser.sees("∞") or (parser.sees("+", "-") and parser.sees("∞", ahead=1)):
        first = parser.accept("+", "-") or parser.peek()
        parser.advance()
        return parser.node(Kind.NAME, first, data=Name("infty"))
    return parser.expression()


def space(parser: Parser) -> Node:
    """ℝ, ℝⁿ, ℝⁿˣᵖ, ℝ₊, or a cone of symmetric matrices."""
    token = parser.advance()
    cone, sizes = "", []
    while script := parser.accept("^", "_"):
        if script.text == "_" or scripts.raw_ahead(parser) in ("+", "++"):
            cone += scripts.label(parser)
        elif opener := parser.accept("{"):
            with parser.nested("sizes"):
                sizes += _sizes(parser)
            parser.close(opener, "}")
        else:
            sizes += _sizes(parser, is_bare=True)
    if cone not in _CONES or len(sizes) > 2 or (token.text == "S" and not sizes):
        raise parser.error("expected a set such as \\mathbb{R}^{n \\times p} or \\mathbb{S}^n_{++}", token)
    return parser.node(Kind.SET, token, *sizes, data=token.text + _CONES[cone])


def _sizes(parser: Parser, *, is_bare: bool = False) -> list[Node]:
    """n, n × p, n x p, (n, p) or N × (D + 1)."""
    if parser.sees("(") and any(_is_times(token.text, ",") for token in parser.inside(1)):
        opener = parser.advance()
        sizes = [_size(parser, is_bare=False)]
        if parser.advance() and not parser.sees(")"):
            sizes.append(_size(parser, is_bare=False))
        parser.close(opener, ")")
        return sizes
    sizes = [_size(parser, is_bare=is_bare)]
    is_braced = parser.open[-1] == "sizes"
    while _is_times(parser.peek().text, *"," * is_braced) and len(sizes) < 2 and not _is_reals(parser, 1):
        parser.advance()
        sizes.append(_size(parser, is_bare=is_bare))
    return sizes


def _is_reals(parser: Parser, ahead: int) -> bool:
    is_set = parser.peek(ahead).font == "blackboard" or parser.sees("^", "→", ahead=ahead + 1)
    return parser.sees_name("R", ahead=ahead) and is_set


def _is_times(text: str, *others: str) -> bool:
    return text in ("×", "x", "*", "by", *others)


def _size(parser: Parser, *, is_bare: bool) -> Node:
    first = parser.peek()
    terms = [_size_term(parser, is_bare=is_bare)]
    while not is_bare and (sign := parser.accept("+", "-")):
        term = _size_term(parser, is_bare=False)
        terms.append(parser.node(Kind.NEG, sign, term) if sign.text == "-" else term)
    return parser.node(Kind.ADD, first, *terms) if len(terms) > 1 else terms[0]


def _size_term(parser: Parser, *, is_bare: bool) -> Node:
    """n, 2n, mn, n² or m(n + 1)."""
    factors = [_size_factor(parser, is_bare=is_bare)]
    while (parser.peek().kind == "name" or parser.sees("(")) and not _is_times(parser.peek().text):
        if (parser.peek().gap and parser.open[-1] != "sizes") or (is_bare and factors[0].kind is not Kind.NUMBER):
            break
        factors.append(_size_factor(parser, is_bare=is_bare))
    return product(factors)


def _size_factor(parser: Parser, *, is_bare: bool) -> Node:
    token = parser.peek()
    if token.kind == "name" and re.fullmatch("[A-Za-z]x[A-Za-z]|mp|pm", token.text):
        letters = [
            token._replace(text=each, start=token.start + k, gap=0 if k else token.gap)
            for k, each in enumerate(token.text)
        ]
        parser.tokens[parser.place : parser.place + 1] = letters
    node = parser.atom() if token.kind != "name" else parser.name()
    if node.kind is Kind.NAME and not is_bare and parser.accept("_"):
        node = parser.node(Kind.NAME, token, data=node.data.labelled(scripts.label(parser)))
    if node.kind is Kind.NAME and not is_bare and parser.accept("^"):
        return parser.node(Kind.POWER, token, node, parser.argument())
    return node
