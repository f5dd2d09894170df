"""TeX tokens that keep their place in the source, through macro expansion and every later rearrangement."""

import html
import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class TexToken(NamedTuple):
    text: str
    start: int
    end: int


Stream = deque[TexToken]

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|#\d|&(?:amp|lt|gt|nbsp|#\d{2,5});|(?<!\d)%[^\n]*|\s+|.", re.DOTALL)
_MARKDOWN_ESCAPES = {r"\_": "_", r"\*": "*", r"\^": "^", r"\=": "=", r"\<": "<"}


def tokenize(text: str, start: int = 0, end: int | None = None) -> list[TexToken]:
    """Comments and invisible characters go, and each run of white space becomes one space."""
    tokens = []
    for match in _TOKEN.finditer(text, start, len(text) if end is None else end):
        word = match[0]
        if word[0] == "%" or unicodedata.category(word[0]) == "Cf":
            continue
        word = html.unescape(word) if word[0] == "&" else _MARKDOWN_ESCAPES.get(word, word)
        is_space = word.isspace() or (word[0] == "\\" and word[1:].isspace())
        tokens.append(TexToken(" " if is_space else word, *match.span()))
    return tokens


def _spelled(tokens: Sequence[TexToken]) -> list[str]:
    """A command keeps a space between itself and a letter that expansion has brought next to it."""
    words = [token.text for token in tokens]
    for k, word in enumerate(words[:-1]):
        if word[0] == "\\" and word[-1].isalpha() and words[k + 1][0].isalpha():
            words[k] += " "
    return words


def spell(tokens: Iterable[TexToken]) -> str:
    return "".join(_spelled(list(tokens)))


def owners(tokens: Sequence[TexToken]) -> list[TexToken]:
    """For each character of `spell(tokens)`, the token that it came from."""
    return [token for token, word in zip(tokens, _spelled(tokens), strict=True) for _ in word]


def peek(stream: Stream) -> str:
    """The next token that is not a space. Spaces before it are consumed."""
    while stream and stream[0].text == " ":
        stream.popleft()
    return stream[0].text if stream else ""


def take_if(stream: Stream, text: str) -> bool:
    found = peek(stream) == text
    if found:
        stream.popleft()
    return found


def take_until(stream: Stream, closer: str) -> list[TexToken]:
    """The tokens before the next `closer` outside braces, which is consumed too."""
    taken, depth = [], 0
    while stream:
        token = stream.popleft()
        if token.text == closer and depth == 0:
            break
        depth += (token.text == "{") - (token.text == "}")
        taken.append(token)
    return taken


def take_argument(stream: Stream) -> list[TexToken]:
    """One token, or a group without its braces."""
    if take_if(stream, "{"):
        return take_until(stream, "}")
    return [stream.popleft()] if stream else []


def take_option(stream: Stream) -> list[TexToken] | None:
    return take_until(stream, "]") if take_if(stream, "[") else None
