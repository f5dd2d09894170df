"""Where a long formula may be broken: first at its relations, then at its signs, and last between its factors.

Also where a working falls into runs of lines, each of which is aligned on its own.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from derive.report.working import Working, WorkingLine

_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\(?:left|right)(?:\\[a-zA-Z]+|.)|\\[a-zA-Z]+|\\.|.")
_RELATIONS = {"=", ">", "<", r"\neq", r"\geq", r"\leq", r"\succ", r"\succeq", r"\prec", r"\preceq", r"\sim"}
_OPENERS, _CLOSERS = ("(", "[", r"\lVert", r"\lvert"), (")", "]", r"\rVert", r"\rvert")
_UNSEEN = re.compile(r"[\s{}^_]|\\(frac|math[a-z]+|text|hat|bar|tilde)")
NARROW = 24  # about as many glyphs as fit across a phone
_WIDE = 32  # A piece wider than this cannot shrink to fit one.
_SHORT = 4  # A left side this short takes no more room than an indent.


def width(latex: str) -> int:
    """Roughly, in glyphs."""
    first_rows = re.sub(r"\\\\.*?(?=\\end)", "", latex)
    return sum(not _UNSEEN.fullmatch(token) for token in _TOKEN.findall(first_rows))


def links(latex: str) -> list[str]:
    """a = b ≥ c as "a", "= b" and "≥ c"."""
    return _cut(latex, [at for at, token, depth in _places(latex) if token in _RELATIONS and not depth])


def pieces(link: str) -> list[str]:
    """The terms of one link. A term that is too wide for a phone is cut further."""
    terms = _cut(link, [at for at, token, depth in _places(link) if not depth and _is_sign(link, at, token)])
    return [piece for term in terms for piece in _narrowed(term)]


def continued(piece: str) -> str:
    """With an empty group before a leading sign or relation, which then keeps its spacing."""
    first = _TOKEN.findall(piece)[0]
    return "{}" + piece if first in _RELATIONS or piece[:2] in ("+ ", "- ") else piece


def runs(working: Working) -> list[Working]:
    """A run is one chain, or some whole equations that follow one from another. Only its first line has a heading."""

    def parts(before: WorkingLine, line: WorkingLine) -> bool:
        is_new_chain = line.left.latex and (before.label or not before.left.latex)
        return bool(line.heading or is_new_chain or line.is_move != before.is_move)

    cuts = [place for place, pair in enumerate(pairwise(working), 1) if parts(*pair)]
    return [working[start:end] for start, end in pairwise([0, *cuts, len(working)]) if working]


def is_aligned(run: Working, room: int) -> bool:
    """Whether its relations can stand in one column. If not, each left side starts a line, and the rest hangs."""
    left, right = (max(map(width, sides)) for sides in zip(*((k.left.latex, k.right.latex) for k in run), strict=True))
    return left <= _SHORT or left + right <= room


def _narrowed(term: str) -> list[str]:
    if width(term) <= NARROW:
        return [term]
    factors = [
        (depth, at) for at, token, depth in _places(term) if token.endswith(_OPENERS) and _follows_term(term, at)
    ]
    signs = [(depth, at) for at, token, depth in _places(term) if _is_sign(term, at, token)]
    if not (choices := factors + signs):
        return _narrowed(opened) if width(term) > _WIDE and (opened := _opened(term)) != term else [term]
    _, at = min(choices, key=lambda choice: (choice[0], abs(2 * choice[1] - len(term))))
    return [piece for half in _cut(term, [at]) for piece in _narrowed(half)]


def _opened(term: str) -> str:
    """With its outermost stretching brackets at a fixed size, so that a line can break between them."""
    outer = [(at, token) for at, token, _ in _places(term)]
    for (start, token), (end, _) in reversed(list(pairwise([*outer, (len(term), "")]))):
        if token == r"\left(":
            inside = term[start:end].removeprefix(token).removesuffix(r"\right)")
            term = rf"{term[:start]}\bigg({inside}\bigg){term[end:]}"
    return term


def _is_sign(latex: str, at: int, token: str) -> bool:
    return token in "+-" and latex[at + 1 : at + 2] == " " and _follows_term(latex, at)


def _follows_term(latex: str, at: int) -> bool:
    before = _TOKEN.findall(latex[:at].rstrip())
    return bool(before) and latex[at - 1] == " " and before[-1] not in {*_RELATIONS, *_OPENERS, "+", "-"}


def _places(latex: str) -> Iterator[tuple[int, str, int]]:
    """The tokens outside every group that TeX needs whole, each with its depth in plain brackets."""
    sealed = depth = 0
    for found in _TOKEN.finditer(latex):
        token = found[0]
        if not sealed:
            depth -= token in _CLOSERS
            yield found.start(), token, depth
            depth += token in _OPENERS
        sealed += token == "{" or token.startswith((r"\left", r"\begin"))
        sealed -= token == "}" or token.startswith((r"\right", r"\end"))


def _cut(latex: str, places: list[int]) -> list[str]:
    parts = (latex[start:end].strip() for start, end in pairwise([0, *places, len(latex)]))
    return [part for part in parts if part]
