"""Operators that bind a variable: derivatives, sums over an index, and optima."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from derive.notation.names import Name
from derive.notation.parsing import applications, ranges, relations, scripts
from derive.notation.parsing.spellings import RELATIONS
from derive.notation.parsing.tokens import Token
from derive.notation.syntax import Derivative, Kind, Node, symbol_name, unbracketed

if TYPE_CHECKING:
    from derive.notation.parsing.expressions import Parser

_OPTIMA = ("min", "max", "arg", "argmin", "argmax")


def operator(parser: Parser) -> Node | None:
    if parser.sees("∇"):
        return _gradient(parser)
    if parser.sees("frac") and parser.sees("{", ahead=1) and _is_leibniz(parser):
        return _leibniz(parser)
    if parser.sees("∂") and _has_only_differentials(parser):
        return parser.node(Kind.NAME, parser.advance(), data=Name("d", font="upright"))
    if parser.sees("∂") or _is_typed_derivative(parser):
        return _slashed(parser)
    if parser.sees("∑", "∏") or (parser.sees_name("Sigma", "Pi") and _is_big_letter(parser)):
        return _indexed(parser)
    is_braced = parser.sees("{") and parser.sees("}", ahead=3 if parser.peek(1).text == "arg" else 2)
    token = parser.peek(is_braced)
    if parser.sees("underset") or (token.kind == "function" and token.text in _OPTIMA):
        return ranges.extreme(parser) or _optimum(parser)
    return ranges.indicator(parser)


def _order(parser: Parser) -> int:
    if not parser.accept("^"):
        return 1
    power = scripts.exponent(parser)
    if not power.is_number(2):
        raise parser.error("only first and second derivatives are in the notation", power)
    return 2


def _gradient(parser: Parser) -> Node:
    token, order = parser.advance(), _order(parser)
    variables = [parser.argument()] if parser.accept("_") else []
    order = max(order, _order(parser))
    if variables and _is_pair_of_variables(pair := unbracketed(variables[0])):
        if pair.args[0].data != pair.args[1].data:
            raise parser.error("write a mixed derivative as ∂²f/∂x∂yᵀ", pair)
        variables, order = [pair.args[0]], 2
    return _with_operand(parser, token, variables, order)


def _is_pair_of_variables(node: Node) -> bool:
    small = [each for each in node.args if each.kind is Kind.NAME and not each.data.is_capital]
    return node.kind is Kind.PRODUCT and len(small) == len(node.args) == 2


def _with_operand(parser: Parser, token: Token, variables: list[Node], order: int) -> Node:
    """The operand is the product that follows. But in ∇f(x)ᵀh, ∇f(x)·h and ∇²f(x) h it is only f(x)."""
    is_nabla = token.text == "∇"
    if parser.sees("-"):
        return parser.node(Kind.DERIVATIVE, token, parser.signed(), *variables, data=Derivative(order, True, is_nabla))
    first = scripts.attach(parser, parser.atom(), names_only=True)
    is_named = first.kind is Kind.NAME and first.data.text in parser.vocabulary.functions
    if first.kind is Kind.CALL or is_named:
        ends = order == 2 or not variables or scripts.sees_transpose(parser) or parser.sees("·")
    else:
        ends = first.kind is Kind.GROUP and first.data in ("[", "\\{") and not parser.sees("^", "'", ".T")
    operand = first if ends else parser.product(scripts.attach(parser, first))
    is_open = not ends and operand.kind is not Kind.GROUP
    return parser.node(Kind.DERIVATIVE, token, operand, *variables, data=Derivative(order, is_open, is_nabla))


def _is_d(parser: Parser, ahead: int = 0) -> bool:
    return parser.sees("∂", ahead=ahead) or parser.sees_name("d", ahead=ahead)


def _has_only_differentials(parser: Parser) -> bool:
    """As in ∂(XY) = (∂X)Y + X(∂Y): several ∂, and none in a quotient or with a subscript."""
    texts = [token.text for token in parser.tokens]
    around = [(texts[k - 1], texts[k + 1]) for k, text in enumerate(texts) if text == "∂"]
    return len(around) > 1 and not any(before in ("/", "{") or after in ("/", "_", "^") for before, after in around)


def _is_leibniz(parser: Parser) -> bool:
    """Whether a fraction has a d above, and a d and a variable below. Under a ∂ the second may be left out."""
    if not _is_d(parser, 2):
        return False
    start = parser.place
    parser.advance()
    scripts.raw(parser)
    below = parser.sees("{") and _is_d(parser, 1) and not parser.sees("}", "+", "-", "^", "_", "'", ahead=2)
    is_bare = parser.sees("{") and not _is_d(parser, 1)
    parser.place = start
    return below or (is_bare and parser.sees("∂", ahead=2))


def _leibniz(parser: Parser) -> Node:
    token, opener = parser.advance(), parser.advance()
    with parser.nested("{"):
        parser.advance()
        order = _order(parser)
        operand = None if parser.sees("}") else parser.expression()
        parser.close(opener, "}")
        opener = parser.advance()
        variables = _variables(parser, order)
        parser.close(opener, "}")
    return _finished(parser, token, operand, variables, order)


def _is_typed_derivative(parser: Parser) -> bool:
    """d/dw or df/dw, where d names nothing else."""
    if not parser.sees_name("d") or ("d" in parser.vocabulary.names and parser.peek().font != "upright"):
        return False
    slash = 1 if parser.sees("/", ahead=1) else 2 if parser.peek(1).kind == "name" else 0
    return bool(slash) and parser.sees("/", ahead=slash) and parser.sees_name("d", ahead=slash + 1)


def _slashed(parser: Parser) -> Node:
    token = parser.advance()
    if parser.accept("_"):
        return _with_operand(parser, token, [parser.argument()], 1)
    order = _order(parser)
    operand = None if parser.sees("/") else parser.product(until=("/",))
    if not (parser.accept("/") and _is_d(parser)):
        raise parser.error("∂ needs a variable below it, as in ∂f/∂x; for a differential write d, as in d(XY)", token)
    return _finished(parser, token, operand, _variables(parser, order), order)


def _finished(parser: Parser, token: Token, operand: Node | None, variables: list[Node], order: int) -> Node:
    if operand is None:
        return _with_operand(parser, token, variables, order)
    is_function = operand.kind is Kind.NAME and operand.data.text in parser.vocabulary.functions
    if is_function and parser.sees("(") and (at_a_point := applications.call(parser, operand)):  # ∂f/∂x (a)
        if not all(symbol_name(each) or each.kind is Kind.NUMBER for each in at_a_point.args[1:]):
            raise parser.error("the bracket may be a point or a factor; write ∇f(a + h), or a · before it", token)
        operand = at_a_point
    return parser.node(Kind.DERIVATIVE, token, operand, *variables, data=Derivative(order, False))


def _variables(parser: Parser, order: int) -> list[Node]:
    variables: list[Node] = []
    while len(variables) < order and (_is_d(parser) or not variables or _sees_again(parser, variables[0])):
        parser.place += _is_d(parser)
        order_below = _order(parser)
        atom = parser.atom()
        is_function = atom.kind is Kind.NAME and atom.data.text in parser.vocabulary.functions
        variable = scripts.attach(parser, atom, calls=is_function)
        if order == 2 and not variables and not (_is_d(parser) or _sees_again(parser, variable)) and order_below == 1:
            if variable.kind is not Kind.POWER or not variable.args[1].is_number(2):
                raise parser.error("a second derivative needs two variables below, or a square", variable)
            variable = variable.args[0]
        variables.append(variable)
    return variables


def _sees_again(parser: Parser, variable: Node) -> bool:
    """The second β of ∂ββᵀ."""
    return variable.kind is Kind.NAME and parser.sees_name(variable.data.letter)


def evaluation(parser: Parser, operand: Node) -> Node:
    """The bar in ∇f|_{w = a}."""
    parser.advance()
    parser.expect("_")
    return parser.node(Kind.AT, operand, operand, *_limits(parser))


def _is_big_letter(parser: Parser) -> bool:
    """Whether Σ or Π stands for a sum or a product: by its limits, or, typed as Σ, by an index after it."""
    if parser.sees("_", ahead=1) and parser.sees("{", ahead=2) and parser.sees("=", ahead=4):
        return True
    token, is_named = parser.peek(), any(name.startswith("Sigma") for name in parser.vocabulary.names)
    if parser.text[token.start] != "Σ" or is_named or parser.sees("^", "'", ahead=1):
        return False
    following = parser.tokens[parser.place + 1 : parser.place + 40]
    near = "".join(each.text for each in takewhile(lambda each: each.text not in RELATIONS, following))
    return bool(re.match(r"[^-+]*?(\(.*)?_\{?[ij]", near))


def _indexed(parser: Parser) -> Node:
    token = parser.advance()
    kind = Kind.SUM if token.text in ("∑", "Sigma") else Kind.PROD
    written = ranges.limits(parser)
    body = parser.signed() if parser.sees("-") else parser.product(until=("∏",) if kind is Kind.PROD else ())
    if parser.sees_evaluation():  # the bar is inside the sum if it uses the index
        start, at = parser.place, evaluation(parser, body)
        labels = {letter for limit in at.args[1:] for name in limit.names() for letter in "".join(name.labels)}
        if labels.isdisjoint(written.indices or "ij"):
            parser.place = start
        else:
            body = parser.product(at)
    return ranges.binder(parser, token, kind, written, body)


def _limits(parser: Parser) -> list[Node]:
    """What stands under min: variables and constraints, as in w, b or w ∈ ℝᵖ or w : Cw = d."""
    if not (opener := parser.accept("{")):
        return [parser.atom()]
    with parser.nested("limits"):
        items = [relations.chain(parser)]
        while parser.accept(",", ":", ";", "|", "s.t.", "\\\\"):
            items.append(relations.chain(parser))
    parser.close(opener, "}")
    return items


def _optimum(parser: Parser) -> Node:
    token = parser.peek()
    kind, limits, braces = "", [], 0
    while not kind.endswith(("min", "max")):
        if parser.accept("underset") or (kind == "arg" and parser.accept("_")):
            limits += _limits(parser)
        elif parser.accept("{"):
            braces += 1
        elif parser.peek().kind == "function" and parser.peek().text in _OPTIMA:
            kind += parser.advance().text
        else:
            raise parser.error("expected min, max, argmin or argmax here")
    for _ in range(braces):
        parser.expect("}")
    if kind not in _OPTIMA:
        raise parser.error("expected min, max, argmin or argmax here", token)
    if parser.accept("_"):
        limits += _limits(parser)
    if not limits and kind in ("min", "max") and parser.sees("(", "\\{", "["):
        return parser.node(Kind.FUNCTION, token, *applications.arguments(parser), data=kind)
    objective = parser.expression()
    node = parser.node(Kind.OPTIMUM, token, objective, *limits, *_constraints(parser), data=kind)
    is_unclear = objective.kind is Kind.ADD and objective.args[0].kind is Kind.GROUP
    return replace(node, reading=f"{kind} applies to all of {objective.text}") if is_unclear else node


def _constraints(parser: Parser) -> list[Node]:
    if parser.sees(",") and parser.sees("s.t.", ahead=1):
        parser.advance()
    constraints: list[Node] = []
    while parser.accept(*((",", "and") if constraints else ("s.t.",))):
        constraints.append(relations.chain(parser, one_equation=True))
        if constraints[-1].kind is not Kind.CHAIN:
            raise parser.error("a constraint needs a relation, such as Cw = d", constraints[-1])
    return constraints
