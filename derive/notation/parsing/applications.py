"""Built-in functions, and calls of defined ones."""

from __future__ import annotations

from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING

from derive.notation.parsing import scripts
from derive.notation.parsing.cursor import CLOSERS
from derive.notation.parsing.tokens import Token
from derive.notation.syntax import Kind, Node, relate, unbracketed

if TYPE_CHECKING:
    from derive.notation.parsing.expressions import Parser

_BRACKETS = ("(", "[", "\\{")
_MOMENTS = ("E", "Cov", "Var")
_PROBABILITIES = ("p", "P", "Pr", "q")


def starts_function(parser: Parser) -> bool:
    return _function_name(parser) is not None


def _function_name(parser: Parser) -> str | None:
    """E, V and N are functions in a special font, or before a bracket where they name nothing else."""
    token = parser.peek()
    if token.kind == "function":
        return token.text
    if not parser.sees_name("E", "N", "V"):
        return None
    is_special = token.font in ("blackboard", "cal", "upright")
    is_free = token.text not in parser.vocabulary.names
    if token.text == "N":
        bracket = 3 if parser.sees("_", ahead=1) else 1  # Nₚ(μ, Σ)
        has_two = parser.sees("(", ahead=bracket) and any(each.text == "," for each in parser.inside(bracket + 1))
        return (
            "N" if (has_two and (bracket == 1 or is_free)) or (is_special and parser.sees("(", "_", ahead=1)) else None
        )
    if token.text == "V":
        return "Var" if token.font == "blackboard" or (is_free and parser.sees("[", ahead=1)) else None
    is_applied = parser.sees(*_BRACKETS, ahead=1) or (token.font == "upright" and parser.sees("_", ahead=1))
    is_applied = is_applied or _square_bracket_follows_subscript(parser) or _estimate_follows(parser)
    return "E" if token.font == "blackboard" or (is_applied and (is_free or is_special)) else None


def _estimate_follows(parser: Parser) -> bool:
    """E β̂ is a mean."""
    letter = 2 + parser.sees("{", ahead=2)
    return parser.peek(1)[:2] == ("accent", "hat") and parser.sees_name("beta", "theta", "mu", "sigma", ahead=letter)


def _square_bracket_follows_subscript(parser: Parser) -> bool:
    if not parser.sees("_", ahead=1):
        return False
    start, parser.place = parser.place, parser.place + 2
    scripts.raw(parser)
    follows, parser.place = parser.sees("["), start
    return follows


def function(parser: Parser) -> Node | None:
    name = _function_name(parser)
    if name is None:
        return None
    token = parser.advance()
    over = _subscript(parser, name)
    power = scripts.exponent(parser) if parser.accept("^") else None
    if power is not None and not power.is_number(2):
        raise parser.error("put this power after the function's argument, or inside it", power)
    node = replace(applied(parser, token, name), over=over)
    return parser.node(Kind.POWER, token, node, power) if power else node


def _subscript(parser: Parser, name: str) -> str:
    if not parser.accept("_"):
        return ""
    token, label = parser.peek(), scripts.label(parser)
    if name == "N" or (name, label) == ("log", "e"):
        return ""
    if name not in _MOMENTS:
        raise parser.error(f"{name} takes no subscript" + ("; it is the natural logarithm" * (name == "log")), token)
    return label


def applied(parser: Parser, token: Token, name: str) -> Node:
    is_matrix = parser.sees("[") and name in ("det", "tr") and any(each.text in ",;" for each in parser.inside(1))
    if is_matrix or (parser.sees("{") and (name in ("abs", "sqrt") or parser.sees(*_BRACKETS, ahead=1))):
        return parser.node(Kind.FUNCTION, token, parser.atom(), data=name)
    if not parser.sees(*_BRACKETS):
        first = parser.signed_factor()
        is_closed = first.kind in (Kind.BARS, Kind.FUNCTION, Kind.FRACTION, Kind.GROUP) and name not in ("tr", "E")
        operand = first if is_closed else parser.run(first)
        if name == "log" and _exponential_follows(parser):
            operand = parser.product(operand, until=("/",))
        return parser.node(Kind.FUNCTION, token, operand, data=name)
    opener = parser.peek()
    items = arguments(parser, given=name in _MOMENTS)
    group = parser.node(Kind.GROUP, opener, *items, data=opener.text)
    if len(items) == 1 and opener.text == "(" and _reaches_further(parser, name, group):
        node = parser.node(Kind.FUNCTION, token, parser.run(scripts.attach(parser, group)), data=name)
        return replace(node, reading=f"in {node.text}, {name} applies to all that follows it")
    return parser.node(Kind.FUNCTION, token, *([group] if len(items) == 1 else items), data=name)


def _exponential_follows(parser: Parser) -> bool:
    """In log (1/Z) exp(−E), written with no brackets, the logarithm is of the whole density."""
    ahead = parser.sees("·", "×", "*")
    is_power_of_e = parser.sees_name("e", ahead=ahead) and parser.sees("^", ahead=ahead + 1)
    return is_power_of_e or parser.peek(ahead).text == "exp" or parser.sees("∏", ahead=ahead)


def _reaches_further(parser: Parser, name: str, group: Node) -> bool:
    """Whether the bracket only starts the operand, as in tr (XᵀX)⁻¹, E (y − a)² or E (x − μ)(x − μ)ᵀ."""
    inner = group.args[0].kind
    if name not in ("tr", "E") or inner not in (Kind.ADD, Kind.PRODUCT):
        return False
    if inner is Kind.ADD and group.span and parser.text[group.span.end :].lstrip().startswith(group.text):
        return parser.text[group.span.end :].lstrip()[len(group.text) :][:1] in ("^", "'", "ᵀ", "′")
    reaches = scripts.sees_transpose(parser) or scripts.superscript_ahead(parser) == {"tr": "-1", "E": "2"}[name]
    return reaches and (name == "tr" or inner is Kind.ADD)


def arguments(parser: Parser, *, given: bool = False) -> list[Node]:
    """A bracketed list. A bar or a semicolon is a comma, except that in a moment a bar starts the conditions."""
    opener = parser.advance()
    with parser.nested("arguments"):
        items = [parser.expression()]
        conditions: list[Node] = []
        while separator := parser.accept(",", ";", "|"):
            if conditions and separator.text == "|":
                raise parser.error("write the conditions once, at the end, as in Cov(x, y | z)", separator)
            is_condition = bool(conditions) or (given and separator.text != ",")
            (conditions if is_condition else items).append(parser.expression())
    if conditions and parser.sees("="):
        raise parser.error("condition on the symbol itself, as in E[x | y], and write the answer in it")
    if conditions:
        items[-1] = parser.node(Kind.GIVEN, items[-1], items[-1], *conditions)
    parser.close(opener, CLOSERS[opener.text])
    return items


def call(parser: Parser, name: Node) -> Node | None:
    """J(θ) is a call if J is a known function, or if the bracket holds a list. Otherwise it is left as a product.

    The data of a call is its separators. In a probability, an argument may be an event such as y = 1.
    """
    if not parser.sees("("):
        return None
    _drop_braces_around_a_list(parser)
    signs = "".join(token.text if token.kind == "sign" else " " for token in parser.inside(1))
    is_list = any(sign in signs for sign in ",;") or (signs.count("|") % 2 == 1 and "|_" not in signs)
    is_list |= "=" in signs and name.data.letter in _PROBABILITIES
    stems = {name.data.text, name.data.text.replace("_prime", "")}
    if name.data.labels[-1:] in (("i",), ("j",), ("k",)):  # a component, as in rᵢ(w)
        stems.add(name.data._replace(labels=name.data.labels[:-1]).text)
    if not is_list and not stems & parser.vocabulary.functions:
        return None
    opener, items, separators = parser.advance(), list[Node](), ""
    with parser.nested("arguments"):
        while not items or not (separators[-1] == ";" and parser.sees(")")):
            items.append(parser.expression())
            if name.data.letter in _PROBABILITIES and parser.accept("="):
                items[-1] = relate(items[-1], "=", parser.expression())
            if not (separator := parser.accept(",", ";", "|")):
                break
            separators += separator.text
    parser.close(opener, ")")
    return parser.node(Kind.CALL, name, name, *items, data=separators)


def _drop_braces_around_a_list(parser: Parser) -> None:
    """A font command leaves them, as in f({a, b})."""
    if parser.sees("{", ahead=1) and any(token.text in (",", ";", "|") for token in parser.inside(2)):
        depths = accumulate((token.text == "{") - (token.text == "}") for token in parser.tokens[parser.place + 1 :])
        end = next((ahead for ahead, depth in enumerate(depths, 1) if not depth), 0)
        if end and parser.sees(")", ahead=end + 1):
            del parser.tokens[parser.place + end], parser.tokens[parser.place + 1]


def derivative_at(parser: Parser, group: Node) -> Node | None:
    """(∇f)(a) is ∇f(a), the derivative at a point."""
    inner = unbracketed(group)
    if (
        group is inner
        or inner.kind is not Kind.DERIVATIVE
        or len(inner.args) > 1
        or inner.args[0].kind is not Kind.NAME
    ):
        return None
    at_a_point = call(parser, inner.args[0])
    return at_a_point and parser.node(Kind.DERIVATIVE, group, at_a_point, data=inner.data._replace(is_open=False))
