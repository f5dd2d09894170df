"""What stands on and after an operand: accents, subscripts, powers, transposes and arguments."""

from __future__ import annotations

import re
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from derive.notation.limits import MAX_NESTING, too_deep
from derive.notation.names import SIDES, Name
from derive.notation.parsing import applications, decorations, relations, spectra
from derive.notation.parsing.spellings import RELATIONS
from derive.notation.parsing.tokens import Token
from derive.notation.syntax import Kind, Node, symbol_name, unbracketed

if TYPE_CHECKING:
    from derive.notation.parsing.expressions import Parser

_TRANSPOSES = {"T": "T", "⊤": "⊤", "H": "⊤", "tr": "⊤", "t": "t", "'": "'"}
_STACKED = re.compile("[T⊤'†+*]|-1")  # A^{-1T} and x^{*T}
_LABELS = {"*": "ast", "·": ":", "∞": "infty", "'": "prime", "⊤": "T", "∑": "sum", "∇": "grad", "∈": "in"}


def attach(parser: Parser, node: Node, *, names_only: bool = False, calls: bool = True) -> Node:
    """The operand with all that follows it and binds more tightly than a product, or only with the rest of its name."""
    for _ in range(MAX_NESTING):
        if names_only and (node.kind is not Kind.NAME or parser.sees("^", "**", "'", ".T")):
            return node
        longer = _next(parser, node)
        longer = longer or (spectra.spectral(parser, node) if calls else None)
        if longer is None and calls and node.kind is Kind.NAME:
            longer = applications.call(parser, node)
        if longer is None:
            return node
        if node.kind is Kind.GROUP and node.data == "{":
            longer = replace(longer, reading=f"in {longer.text}, the braces are read as brackets")
        node = longer
    raise too_deep(node.span)


def _next(parser: Parser, node: Node) -> Node | None:
    if parser.accept("_"):
        return _subscripted(parser, node, label(parser))
    if parser.accept("^"):
        return _superscripted(parser, node)
    if parser.accept("**"):
        with parser.nested():
            return parser.node(Kind.POWER, node, node, parser.signed_factor())
    if sign := parser.accept("'", ".T", "⊤", "†"):
        return _with_sign(parser, node, sign.text.lstrip("."))
    if node.kind is not Kind.NAME:
        return applications.derivative_at(parser, node)
    if parser.sees("*") and not parser.peek().gap and _is_star(parser, node.data):
        parser.advance()
        return _renamed(parser, node, node.data.marked("star"))
    if time := decorations.timed(parser):
        return _renamed(parser, node, node.data.labelled(time))
    return _numbered(parser, node)


def _is_star(parser: Parser, name: Name) -> bool:
    """Whether the * in w* marks the name, and is no sign of multiplication."""
    after = parser.peek(1)
    if after.gap and (after.text == "-" or name.marked("star").text in parser.vocabulary.names):
        return True
    closers = (")", "]", "}", ",", ";", ":", "+", "/", "·", "'", "^", "_", parser.open[-1][:1])
    return after.kind == "stop" or (parser.sees(*RELATIONS, *closers, ahead=1) and after.text not in ("(", "[", "{"))


def _renamed(parser: Parser, node: Node, name: Name) -> Node:
    return parser.node(Kind.NAME, node, data=name)


def _numbered(parser: Parser, node: Node) -> Node | None:
    """At a shell, x0 is x_0 and sigma2 is σ²."""
    token, name = parser.peek(), node.data
    is_typed = node.text.isalpha() and node.span is not None and node.span.end == token.start
    if token.kind != "number" or not is_typed or not token.text.isdigit() or token.font != name.font:
        return None
    known = parser.vocabulary.names
    if name.text + token.text in known:
        return _renamed(parser, node, Name(name.text + parser.advance().text))
    if name.text == "sigma" and token.text == "2":
        return parser.node(Kind.POWER, node, node, parser.number())
    numbered = name.labelled(token.text)
    is_subject = [each.text for each in parser.tokens[:2]] in ([name.text, "="], [name.text, ":="])
    if token.text == "1" and name.text in known and numbered.text not in known and not is_subject:
        return None
    parser.advance()
    return _renamed(parser, node, numbered)


def raw(parser: Parser) -> list[Token]:
    """The tokens of a script, unread and without braces."""
    if not parser.sees("{"):
        if parser.peek().kind == "stop" or parser.sees("}", ")", "]", "_", "^", *RELATIONS):
            raise parser.error("a subscript or a superscript is missing here")
        return [parser.advance()]
    opener, tokens, depth = parser.advance(), [], 1
    while depth:
        if parser.peek().kind == "stop":
            parser.close(opener, "}")
        depth += parser.sees("{") - parser.sees("}")
        is_brace = parser.sees("{", "}")
        token = parser.advance()
        tokens += [] if is_brace else [token]
    return tokens


def raw_ahead(parser: Parser) -> str:
    start = parser.place
    text = "".join(token.text for token in raw(parser))
    parser.place = start
    return text


def label(parser: Parser) -> str:
    tokens = raw(parser)
    if not tokens:
        raise parser.error("this subscript is empty", parser.tokens[parser.place - 1])
    for token in (token for token in tokens if token.text == "⊥"):
        raise parser.error("an orthogonal complement is outside the notation; name it, and give its equations", token)
    return "".join(_spelled(parser, token) for token in tokens)


def _spelled(parser: Parser, token: Token) -> str:
    """A word in a subscript is only a label, even if it spells a function."""
    words = re.findall("[A-Za-z]+", parser.text[token.start : token.end])
    return words[-1] if words and token.kind in ("function", "property") else _LABELS.get(token.text, token.text)


def _subscripted(parser: Parser, node: Node, text: str) -> Node:
    if node.kind is Kind.NAME:
        return replace(_renamed(parser, node, node.data.labelled(text)), over=node.over)
    if node.kind in (Kind.POWER, Kind.TRANSPOSE) and node.args[0].kind is Kind.NAME:  # σ^2_n is σ_n^2
        base = _subscripted(parser, node.args[0], text)
        reading = f"{base.text} is read with the subscript first" if base.data.is_capital and len(text) == 1 else ""
        scripted = parser.node(node.kind, node, base, *node.args[1:], data=node.data, reading=reading)
        return replace(scripted, over=node.over)
    if text == "+":
        return parser.node(Kind.FUNCTION, node, node, parser.node(Kind.NUMBER, node, data=Fraction(0)), data="max")
    return parser.node(Kind.SUBSCRIPT, node, node, data=text)


def _decorated(parser: Parser, node: Node, *, is_euler: bool) -> Node | None:
    """After a ^. The name with its superscript, if that is a part of it."""
    name: Name = node.data
    if decorations.sees_minus(parser, name):
        parser.advance()
        return _renamed(parser, node, name.marked("minus"))
    if not is_euler:
        decorations.part_superscript(parser, name)
    tokens = raised(parser)
    text = "".join(token.text for token in tokens)
    is_labelled = bool(name.labels) or parser.sees("_")
    sign, turn = text[:1], text[1:]
    if text == "-" or (text == "+" and decorations.is_plus_a_mark(parser, name)):
        return _renamed(parser, node, name.marked(SIDES[text]))
    if is_euler and not is_labelled:
        return None
    is_turned = sign in SIDES and turn in ("T", "⊤") and name == name.without(*SIDES.values())
    if is_turned and (is_labelled or not name.is_capital) and decorations.bears(parser, name, "-"):
        marked = _renamed(parser, node, name.marked(SIDES[sign]))
        return replace(parser.node(Kind.TRANSPOSE, node, marked, data="⊤"), over=sign)
    if labelled := decorations.labelled_above(name, tokens, text):
        return _renamed(parser, node, labelled)
    if decorations.is_label(parser, name, tokens, text):
        return replace(_renamed(parser, node, name._replace(labels=(text, *name.labels))), over=sign)
    return None


def _superscripted(parser: Parser, node: Node) -> Node:
    start = parser.place
    is_euler = node.kind is Kind.NAME and node.data.text == "e" and "e" not in parser.vocabulary.names
    if node.kind is Kind.NAME and (decorated := _decorated(parser, node, is_euler=is_euler)):
        return decorated
    parser.place = start
    matrix = next((name for name in node.names() if name.is_capital), None) if node.kind is Kind.GROUP else None
    if matrix and (decorations.sees_minus(parser, matrix) or _is_lone_minus(parser)):
        raw(parser)
        return replace(parser.node(Kind.FUNCTION, node, node, data="pinv"), over="-")
    tokens = raised(parser)
    text = "".join(token.text for token in tokens)
    if node.kind is Kind.POWER and symbol_name(node):  # σ^2^* is σ^*^2
        root = node.args[0].data
        if name := root.marked("star") if text == "*" else decorations.labelled_above(root, tokens, text):
            return parser.node(Kind.POWER, node, _renamed(parser, node, name), node.args[1])
    if text in ("+", "†", "*") or (text in _TRANSPOSES and not (is_euler and text == "t")):
        return _with_sign(parser, node, text)
    if text[:1] == "-" and text[1:] in _TRANSPOSES and not is_euler:
        inverse = parser.node(Kind.FUNCTION, node, node, data="inv")
        return parser.node(Kind.TRANSPOSE, node, inverse, data=text if text in ("-t", "-T") else "⊤")
    signs = _STACKED.findall(text)
    if 1 < len(signs) <= 3 and "".join(signs) == text and not is_euler and set(signs) & set("T⊤'†"):
        for sign in signs:
            node = _with_sign(parser, node, sign)
        return node
    parser.place = start
    if parser.sees("{", "(") and parser.sees("⊙", ahead=1):
        del parser.tokens[parser.place + 1]
        return parser.node(Kind.POWER, node, node, exponent(parser), data="⊙")
    return parser.node(Kind.POWER, node, node, exponent(parser))


def _is_lone_minus(parser: Parser) -> bool:
    return parser.sees("{") and parser.sees("-", ahead=1) and parser.sees("}", ahead=2)


def raised(parser: Parser) -> list[Token]:
    """A superscript's tokens. A shell has ^-T and ^(i) where LaTeX has braces."""
    if parser.sees("(") and parser.sees(")", ahead=2) and parser.peek(1).text in ("i", "j"):
        return [parser.advance() for _ in range(3)]
    return [parser.advance(), *raw(parser)] if parser.sees("-") else raw(parser)


def superscript_ahead(parser: Parser) -> str:
    """The text of the superscript that comes next, if one does."""
    start = parser.place
    if parser.sees("^") and parser.sees("-", ahead=1) and parser.peek(2).kind in ("stop", "sign"):
        return "-" + "⊤" * parser.sees("⊤", ahead=2)
    text = "".join(token.text for token in raised(parser)) if parser.accept("^") else ""
    parser.place = start
    return text


def sees_transpose(parser: Parser) -> bool:
    return parser.sees("'", ".T") or superscript_ahead(parser) in _TRANSPOSES


def exponent(parser: Parser) -> Node:
    with parser.nested():
        if sign := parser.accept("-"):
            return parser.node(Kind.NEG, sign, exponent(parser))
        is_bare = not parser.sees("{")
        power = parser.atom()
        if is_bare and power.kind is Kind.NUMBER and parser.sees("^") and parser.peek(1).kind == "number":
            parser.advance()
            return parser.node(Kind.POWER, power, power, exponent(parser))
        return unbracketed(power)


def _with_sign(parser: Parser, node: Node, sign: str) -> Node:
    if sign in ("+", "†"):
        if node.kind is Kind.NAME and sign == "+" and f"{node.data.text}_+" in parser.vocabulary.names:
            return _renamed(parser, node, node.data.labelled("+"))
        return replace(parser.node(Kind.FUNCTION, node, node, data="pinv"), over=sign)
    if sign == "-1":
        return parser.node(Kind.FUNCTION, node, node, data="inv")
    if sign == "*":
        if node.kind is not Kind.NAME:
            raise parser.error("a star may only mark a symbol; for a transpose write ^T", node)
        return _renamed(parser, node, node.data.marked("star"))
    if sign == "'" and node.kind is Kind.NAME:
        primed = node.data.marked("prime")
        is_declared = parser.sees("∈", ":", ":=") and relations.starts_clause(parser, node)
        is_function = node.data.text.replace("_prime", "") in parser.vocabulary.functions
        if is_declared or primed.text in parser.vocabulary.names or is_function:
            return _renamed(parser, node, primed)
    return parser.node(Kind.TRANSPOSE, node, node, data=_TRANSPOSES[sign])


def accented(parser: Parser) -> Node:
    accent = parser.advance()
    return _with_accent(parser, accent, parser.argument())


def _with_accent(parser: Parser, accent: Token, node: Node) -> Node:
    if node.kind is Kind.NAME:
        name = node.data._replace(font="bold") if accent.text == "vec" else node.data.marked(accent.text)
        return parser.node(Kind.NAME, accent, data=name)
    if accent.text == "vec" and node.kind is Kind.NUMBER and node.data in (0, 1):
        return parser.node(Kind.NAME, accent, data=Name(str(node.data), font="bold"))
    is_variance = node.kind is Kind.POWER and node.args[1].is_number(2) and accent.text != "bar"
    if is_variance or node.kind is Kind.TRANSPOSE:
        return parser.node(
            node.kind, accent, _with_accent(parser, accent, node.args[0]), *node.args[1:], data=node.data
        )
    raise parser.error("an accent may only stand on one symbol; define a name for the whole", node)


def norm(parser: Parser, opener: Token, inner: Node) -> Node:
    """A norm with its subscript, which may come after its power."""
    power = exponent(parser) if parser.sees("^") and _subscript_follows(parser) and parser.advance() else None
    node = parser.node(Kind.NORM, opener, inner, *([_norm_kind(parser)] if parser.accept("_") else []))
    return parser.node(Kind.POWER, opener, node, power) if power else node


def _subscript_follows(parser: Parser) -> bool:
    start = parser.place
    parser.advance()
    raw(parser)
    follows, parser.place = parser.sees("_"), start
    return follows


def _norm_kind(parser: Parser) -> Node:
    start, first = parser.place, parser.peek()
    text = label(parser)
    space = re.fullmatch("(ell|L)[_^]?(1|2|infty)", text)  # ℓ² and L₂ name a norm, unless L₂ is a known weight
    if space and (space[1] == "ell" or parser.vocabulary.names.isdisjoint(["L", f"L_{space[2]}"])):
        text = "infty" if space[2] == "infty" else f"ell{space[2]}"
    if text in ("infty", "inf", "F", "fro", "Fro", "op", "ell2", "ell1", "ast", "max"):
        return parser.node(Kind.NAME, first, data=Name(text))
    parser.place = start
    with parser.nested():
        return parser.argument()
