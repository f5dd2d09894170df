"""The docstrings of a Python file, found without importing or running it."""

import io
import re
import tokenize
from collections.abc import Iterator

from derive.notes.documents.source import Source
from derive.terms import InputError

_INVISIBLE = "\u200b"
_STRING = re.compile(r"([rRuU]?)(\"\"\"|'''|\"|')")
_BEFORE_STATEMENT = (tokenize.NEWLINE, tokenize.INDENT, tokenize.DEDENT)


def docstrings(source: Source) -> tuple[str, list[tuple[int, int]]]:
    """The text with doubled backslashes made single, though no place in it moves, and where each docstring lies."""
    parts, spans, at = [], [], 0
    for token in _statements_that_are_strings(source):
        if opening := _STRING.match(token.string):
            start = source.line_starts[token.start[0] - 1] + token.start[1] + opening.end()
            body = token.string[opening.end() : -len(opening[2])]
            if opening[1].lower() != "r":
                body = re.sub(
                    r"(?:\\\\)+", lambda run: ("\\" * (len(run[0]) // 2)).rjust(len(run[0]), _INVISIBLE), body
                )
            parts += [source.text[at:start], body]
            at = start + len(body)
            spans.append((start, at))
    return "".join([*parts, source.text[at:]]), spans


def _statements_that_are_strings(source: Source) -> Iterator[tokenize.TokenInfo]:
    """Also a string that is assigned to __doc__, or that follows a definition on its line."""
    statement: list[tokenize.TokenInfo] = []
    try:
        for token in tokenize.generate_tokens(io.StringIO(source.text).readline):
            if token.type in _BEFORE_STATEMENT:
                words = [each.string for each in statement]
                if "__doc__" in words or len(words) == 1 or (words[:1] == ["def"] and words[-2] == ":"):
                    yield from (each for each in statement if each.type == tokenize.STRING)
                statement = []
            elif token.type not in (tokenize.COMMENT, tokenize.NL):
                statement.append(token)
    except (tokenize.TokenError, SyntaxError) as error:
        raise InputError(f"{source.path}: not valid Python ({error.args[0]})") from None
