"""TeX tokens that keep their place in the source, through macro expansion and every later rearrangement."""

import html
import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple


class TexToken(NamedTuple):
    text: str
    start: int
    end: int


Stream = deque[TexToken]

MATH_ENVIRONMENTS = (
    "equation|x{0,2}align(?:ed)?(?:at)?|flalign|split|[lr]?gather(?:ed)?|(?:sub|IEEE)?eqnarray|multlined?"
    "|(?:display|d)?math|empheq"
)
COMMAND = r"\\(?:begin|end) *\{[\w*@-]+\}|\\[a-zA-Z@]+"  # either end of an environment counts as one
_TOKEN = re.compile(rf"{COMMAND}|\\.|#+\d|&(?:amp|lt|gt|nbsp|#\d{{2,5}});|%[^\n]*|\s+|.", re.DOTALL)
_ESCAPES = {r"\_": "_", r"\*": "*", r"\^": "^", r"\=": "=", r"\<": "<", "\\ ": r"\;"}


def _tokens(text: str, start: int, end: int) -> Iterator[TexToken]:
    for match in _TOKEN.finditer(text, start, end):
        word = match[0]
        if word[0] == "%" or unicodedata.category(word[0]) == "Cf":
            continue
        word = html.unescape(word) if word[0] == "&" else _ESCAPES.get(word, word)
        yield TexToken(" " if word.removeprefix("\\").isspace() else word.replace(" ", ""), *match.span())


def tokenize(text: str, start: int = 0, end: int | None = None) -> list[TexToken]:
    """Comments and invisible characters go, and each run of white space becomes one space."""
    return list(_tokens(text, start, len(text) if end is None else end))


class Reader(Stream):
    """A stream that is cut from the text only as far as it is used. `end` is how far that is."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self.rest, self.end, self.has_run_out = _tokens(text, start, end), start, False
        super().__init__(islice(self.rest, 1))

    def __bool__(self) -> bool:
        if len(self) == 0:
            self.extend(islice(self.rest, 1))
        self.has_run_out = len(self) == 0
        return not self.has_run_out

    def popleft(self) -> TexToken:
        self.end = self[0].end
        return super().popleft()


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
