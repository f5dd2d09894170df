"""Integrals, means under a Gaussian that is written with them, and divergences."""

from __future__ import annotations

from fractions import Fraction
from itertools import takewhile
from typing import TYPE_CHECKING

from derive.notation.parsing import applications, relations, scripts
from derive.notation.parsing.spellings import RELATIONS
from derive.notation.parsing.tokens import Token
from derive.notation.syntax import Kind, Node, relate, unbracketed

if TYPE_CHECKING:
    from derive.notation.parsing.expressions import Parser

_BY = "ⅆ"  # the d that ends an integrand
_DIVERGENCES = ("KL", "DKL", "KLD", "D")


def operator(parser: Parser) -> Node | None:
    if parser.sees("∫"):
        return _integral(parser)
    if parser.sees_name("E") and parser.sees("_", ahead=1) and parser.sees("{", ahead=2) and _has_a_gaussian(parser):
        return _mean_under(parser)
    return _divergence(parser) if parser.sees_name("K", *_DIVERGENCES) else None


def _integral(parser: Parser) -> Node:
    """Its node holds the integrand and the variable, and then the space if limits are written."""
    token = parser.advance()
    space = _space(parser)
    _mark_the_differential(parser, token)
    body = parser.node(Kind.NUMBER, token, data=Fraction(1)) if parser.sees(_BY) else parser.expression()
    parser.expect(_BY)
    if parser.accept("^"):
        scripts.raw(parser)
    variable = scripts.attach(parser, parser.atom(), names_only=True)
    if parser.sees_name("d") and parser.peek(1).kind in ("name", "accent"):
        raise parser.error("write one ∫ for each variable, or gather them into a vector")
    return parser.node(Kind.FUNCTION, token, body, variable, *space, data="∫")


def _space(parser: Parser) -> list[Node]:
    if not parser.accept("_"):
        return []
    first, below = parser.peek(), scripts.raw_ahead(parser)
    if below == "R" or below.startswith("R^"):
        opener = parser.accept("{")
        space = relations.space(parser)
        if opener:
            parser.close(opener, "}")
        return [space]
    is_a_name = scripts.raw(parser)[0].kind in ("name", "accent") and not {*below} & {*RELATIONS}
    above = "".join(each.text for each in scripts.raw(parser)) if parser.accept("^") else ""
    if below == "-∞" and above in ("∞", "+∞"):
        return [parser.node(Kind.PROPERTY, first, data=())]
    if is_a_name and not above and any(_is_d(parser, k) and parser.peek(k + 1).text == below for k in range(200)):
        return []
    raise parser.error("an integral is in the notation only over all of ℝⁿ; write ∫ f dx", first)


def _is_d(parser: Parser, ahead: int) -> bool:
    return parser.sees_name("d", ahead=ahead) and not parser.sees("^", "_", ahead=ahead - 1)


def _mark_the_differential(parser: Parser, sign: Token) -> None:
    """It is the first d and name that no factor follows, after those of the integrals inside."""
    inner = 0
    level = list(takewhile(lambda token: token.text not in RELATIONS, parser.inside()))
    for k, token in enumerate(level):
        ahead = parser.tokens.index(token, parser.place) - parser.place
        inner += token.text == "∫"
        rest = _unscripted(level[k + 1 :])
        if not (_is_d(parser, ahead) and rest and rest[0].kind in ("name", "accent")):
            continue
        if rest[0].kind == "name" and rest[1:] and rest[1].kind in ("name", "function") and rest[1].text != "d":
            continue
        if not inner:
            parser.tokens[parser.place + ahead] = token._replace(kind="sign", text=_BY)
            return
        inner -= 1
    raise parser.error("this integral names no variable; end it with dx", sign)


def _unscripted(tokens: list[Token]) -> list[Token]:
    scripts_at = {k + step for k, token in enumerate(tokens) if token.text in ("^", "_") for step in (0, 1)}
    return [token for k, token in enumerate(tokens) if k not in scripts_at]


def _has_a_gaussian(parser: Parser) -> bool:
    """E_{x ~ N(μ, Σ)}, or E_{N(x | μ, Σ)}."""
    texts = [token.text for token in parser.inside(3)]
    return texts[-4:] == ["~", "N", "(", ")"] or texts == ["N", "(", ")"]


def _mean_under(parser: Parser) -> Node:
    token, opener = parser.advance(), parser.advance() and parser.advance()
    with parser.nested("{"):
        law = relations.chain(parser)
    parser.close(opener, "}")
    if law.kind is Kind.FUNCTION and len(law.args) == 3:
        law = relate(law.args[0], "~", law)
    if law.kind is not Kind.CHAIN or len(law.args) != 2:
        raise parser.error("name one variable, as in E_{x ~ N(μ, Σ)}", law)
    (body, *others) = applications.applied(parser, token, "E").args
    if others or unbracketed(body).kind is Kind.GIVEN:
        raise parser.error("this mean takes one formula, with no condition", body)
    return parser.node(Kind.FUNCTION, token, body, law.args[0], law, data="∫")


def _divergence(parser: Parser) -> Node | None:
    """KL(p ‖ q), D_KL(p ‖ q) or D(p ‖ q). Without the one pair of bars in the bracket, these are plain letters."""
    opening = next((k for k in range(1, 9) if parser.sees("(", "[", ahead=k)), 0)
    name = "".join(parser.peek(k).text for k in range(opening) if parser.peek(k).kind != "sign")
    signs = [each.text for each in parser.inside(opening + 1) if each.kind == "sign"]
    is_plain = all(parser.peek(k).kind == "name" or parser.sees("_", "{", "}", ahead=k) for k in range(opening))
    bars = "".join(each for each in signs if each in ("|", "‖"))
    is_parted = bars == "‖" or (bars == "||" and parser.peek(opening + 1).text != "|" and "||" in parser.text)
    if (
        name not in _DIVERGENCES
        or not is_plain
        or not (is_parted or (name != "D" and parser.peek(opening + 1).text == "N" and "," in signs))
    ):
        return None
    token = parser.peek()
    parser.place += opening
    opener = parser.advance()
    with parser.nested("arguments"):
        first = parser.factor()
        while parser.accept("|", "‖", ","):
            pass
        second = parser.factor()
    if not parser.accept(")" if opener.text == "(" else "]"):
        raise parser.error("a divergence is in the notation only between Gaussians; write KL(N(μ, Σ) ‖ N(m, S))", token)
    return parser.node(Kind.FUNCTION, token, first, second, data="KL")
