"""A formula that beamer builds up over several slides is read as the last of them shows it."""

import math
import re
from collections import deque
from collections.abc import Iterable

from derive.notes.documents.tokens import TexToken, peek, spell, take_argument, take_if, take_until

_OVERLAID = re.compile(r"\\(?:only|alt|temporal|alert|structure|uncover|(?:in)?visible|onslide|action|(?:text)?color)")
_ARITIES = {r"\only": 1, r"\alt": 2, r"\temporal": 3}


def last_slide(tokens: Iterable[TexToken]) -> list[TexToken]:
    """Without the specifications such as <2->, and without what only earlier slides show."""
    stream, bare, slide, step = deque(tokens), list[TexToken](), 1, 0
    ends: dict[int, float] = {}  # the last slide that each command names
    while stream:
        bare.append(token := stream.popleft())
        if _OVERLAID.fullmatch(token.text) and take_if(stream, "<"):
            written = spell(take_until(stream, ">")).partition("|")[0].strip()
            step += "+" in written
            numbers = [int(number) for number in re.findall(r"\d{1,4}", re.sub("[+.]", str(step), written))]
            slide = max([slide, *numbers])
            ends[id(token)] = max(numbers) if numbers and not written.endswith("-") else math.inf
    stream, shown = deque(bare), []
    while stream:
        token = stream.popleft()
        if token.text in _ARITIES and id(token) in ends:
            arguments = [take_argument(stream) for _ in range(_ARITIES[token.text])]
            during, after = [*arguments, []][:2] if token.text != r"\temporal" else arguments[1:]
            stream.extendleft(reversed(during if ends[id(token)] >= slide else after))
        elif token.text == r"\onslide" and peek(stream) == "{":
            stream.extendleft(reversed(take_argument(stream)))
        else:
            shown.append(token)
    return shown
