"""Lines of source that remember their steps, and their layout. Users' text enters source only through here."""

import ast
import io
import re
import textwrap
import tokenize
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from derive.derivation.step import Step

WIDTH = 120
INDENT = "    "


class Line(NamedTuple):
    text: str
    steps: tuple[int, ...] = ()  # the numbers of the steps that justify it


def numbers(steps: Iterable[Step | None]) -> tuple[int, ...]:
    return tuple(sorted({step.number for step in steps if step}))


def plain(text: str) -> str:
    """One line, with nothing in it that could end a comment or hide what follows."""
    return "".join("�" if unicodedata.category(c)[0] == "C" else c for c in " ".join(text.split()))


def quoted(text: str) -> str:
    return '"' + _escaped(textwrap.shorten(plain(text), 90, placeholder=" …")) + '"'


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def comment(text: str, steps: tuple[int, ...] = ()) -> list[Line]:
    return [Line(f"{INDENT}# {line}", steps) for line in textwrap.wrap(plain(text), WIDTH - len(INDENT) - 2)]


def docstring(paragraphs: Sequence[str], indent: str = INDENT, steps: tuple[int, ...] = ()) -> list[Line]:
    wrapped = (textwrap.wrap(plain(paragraph), WIDTH - len(indent) - 12) for paragraph in paragraphs)
    lines = _escaped("\n\n".join("\n".join(lines) for lines in wrapped if lines)).split("\n")
    lines = [f'"""{lines[0]}"""'] if len(lines) == 1 else [f'"""{lines[0]}', *lines[1:], '"""']
    return [Line(indent + line if line else "", steps) for line in lines]


def untyped_head(definition: ast.FunctionDef) -> str:
    for argument in (each for each in ast.walk(definition.args) if isinstance(each, ast.arg)):
        argument.annotation = None
    return f"def {definition.name}({ast.unparse(definition.args)}):"


def code(text: str, steps: tuple[int, ...] = (), indent: str = INDENT) -> list[Line]:
    """A statement, on several lines if it is long."""
    if len(indent + text) > WIDTH and not text.startswith(("def ", "from ")):
        head = re.match(r"return |[\w, ]+ = ", text)
        value = text[head.end() :] if head else ""
        operands = _split(value, ("+", "-", "*", "/", "@"))
        ends_in_call = len(operands) == 2 and re.fullmatch(r"\w+ . [\w.]+\(.*", value)
        if head and operands[1:] and not ends_in_call:
            text = f"{head[0]}({value})"
    return [Line(line, steps) for line in _broken(text, indent)]


def _broken(text: str, indent: str) -> list[str]:
    """Break at the outermost operators, or else open the longest bracket, and give each item a line if need be."""
    if len(indent + text) <= WIDTH:
        return [indent + text]
    tokens = _outermost(text)
    pairs = [(a.end[1], b.start[1]) for a, b in pairwise(tokens) if a.string in ("(", "[")]
    if not pairs:
        return [indent + text]
    start, end = max(pairs, key=lambda pair: pair[1] - pair[0])
    inside, deeper = text[start:end], indent + INDENT
    items = [item.removeprefix(", ").rstrip(",") for item in _split(inside, (",",))]
    follows_name = start > 1 and text[start - 2] not in " ([="
    is_sequence = follows_name == (text[start - 1] == "(")  # a call or a list, not a grouping or a subscript
    if len(deeper + inside) <= WIDTH and not inside.endswith(","):
        return [indent + text[:start], deeper + inside, *_broken(text[end:], indent)]
    loop = _split(inside, ("for",))
    comma = "," if len(items) > 1 or is_sequence or inside.endswith(",") else ""
    items = loop if loop[1:] else [item + comma for item in items if item]
    lines = [line for item in items for part in _operands(item, deeper) for line in _broken(part, deeper)]
    return [indent + text[:start], *lines, *_broken(text[end:], indent)]


def _operands(text: str, indent: str) -> list[str]:
    if len(indent + text) > WIDTH:
        for operators in (("+", "-"), ("*", "/", "@")):
            if len(parts := _split(text, operators)) > 1:
                return [piece for part in parts for piece in _operands(part, indent)]
    return [text]


def _split(text: str, operators: Sequence[str]) -> list[str]:
    """Before each of these operators that stands outside all brackets and is followed by a space."""
    found = (token for token in _outermost(text) if token.string in operators and text.startswith(" ", token.end[1]))
    cuts = [0, *(token.start[1] for token in found if token.start[1]), len(text)]
    return [text[start:end].strip() for start, end in pairwise(cuts)]


def _outermost(text: str) -> list[tokenize.TokenInfo]:
    """The tokens outside all brackets, with those brackets. The text may start by closing one."""
    skipped = len(text) - len(text.lstrip(")]"))
    tokens, depth = [], 0
    for token in tokenize.generate_tokens(io.StringIO("_" * skipped + text[skipped:]).readline):
        depth -= token.string in (")", "]")
        if not depth:
            tokens.append(token)
        depth += token.string in ("(", "[")
    return tokens
