"""A function in pieces: the environment cases, or {a if x > 0; b otherwise}."""

from __future__ import annotations

from typing import TYPE_CHECKING

from derive.notation.parsing import relations
from derive.notation.syntax import Kind, Node

if TYPE_CHECKING:
    from derive.notation.parsing.expressions import Parser


def environment(parser: Parser) -> Node:
    opener = parser.advance()
    parser.open[-1] = "matrix"
    parts = _rows(parser, parser.expression(), "\\\\")
    if parser.advance().kind != "end":
        raise parser.error("each piece is a value, then & and its condition, then \\\\")
    return parser.node(Kind.PIECES, opener, *parts)


def in_braces(parser: Parser, first: Node) -> Node:
    return parser.node(Kind.PIECES, first, *_rows(parser, first, ";"))


def _rows(parser: Parser, value: Node, separator: str) -> list[Node]:
    """Values and conditions in turn. The last value may have none."""
    parts = [value]
    while True:
        while parser.accept(",", "&", "if"):
            pass
        is_last = bool(parser.accept("otherwise"))
        if not is_last:
            parts.append(relations.chain(parser))
            if parts[-1].kind is not Kind.CHAIN:
                raise parser.error("a piece needs a condition, such as x > 0, or the word otherwise", parts[-1])
        parser.accept(",", ".", *";" * (separator != ";"))
        if not parser.accept(separator) or is_last or parser.peek().kind == "end":
            return parts
        parts.append(parser.expression())
