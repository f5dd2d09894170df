"""Unicode mathematics, respelled as the LaTeX that it stands for."""

import unicodedata
from itertools import groupby

from derive.notation.names import ACCENTS, GREEK, SUBSCRIPTS, SUPERSCRIPTS

JOINER = "\u200b"  # ends a command without counting as a space
_SAME = {
    "-": "−–—‐‑﹣－",
    "'": "′’ʹ´",
    "''": "″",
    "·": "⋅∙•",
    "*": "∗⋆★",
    "‖": "∥",
    "|": "∣│",
    "~": "∼",
    "≥": "⩾≧",
    "≤": "⩽≦",
    "⪰": "≽",
    "⪯": "≼",
    ":=": "≔≜≝",
    "⟨": "〈",
    "⟩": "〉",
    "/": "⁄∕÷",
    "⊙": "∘○",
    "⇒": "⟹∴",
    "⇔": "⟺",
    "Δ": "∆",
    "⊥": "⟂⫫",
    "…": "⋯⋮⋱",
    "": "\u200b\u200c\u200d\u2060\u2061\u2062\ufeff\u00ad",
}
_PLAIN = {character: plain for plain, characters in _SAME.items() for character in characters}
_LETTERS = {character: f"\\{name}{JOINER}" for name, character in GREEK.items() if name != "Sigma"}  # Σ may be a sum
_MARKS = {mark: name for name, mark in ACCENTS.items()} | {"\u0305": "bar", "\u20d7": "vec"}
_RAISED = {raised: plain for plain, raised in SUPERSCRIPTS.items()} | {"ᐟ": "/", "ˣ": "×", "ᴺ": "N", "ᴴ": "H"}
_LOWERED = {lowered: plain for plain, lowered in SUBSCRIPTS.items()}
_FONTS = {"DOUBLE-STRUCK": "mathbb", "BOLD": "mathbf", "SCRIPT": "mathcal"}


def respell(text: str) -> tuple[str, list[int]]:
    """The respelled text, and for each of its characters the place in `text` that it came from."""
    if text.isascii():
        return text, list(range(len(text)))
    pieces: list[tuple[str, int]] = []
    for script, run in groupby(enumerate(text), lambda item: _script(item[1])):
        if script:
            pieces += _scripted(script, list(run))
            continue
        for place, character in run:
            if character in _MARKS and pieces:
                pieces[-1] = (f"\\{_MARKS[character]}{{{pieces[-1][0]}}}", pieces[-1][1])
            else:
                pieces.append((_spelling(character), place))
    return "".join(piece for piece, _ in pieces), [place for piece, place in pieces for _ in piece]


def _script(character: str) -> str:
    return "^" if character in _RAISED else "_" if character in _LOWERED else ""


def _scripted(script: str, run: list[tuple[int, str]]) -> list[tuple[str, int]]:
    """A run of small characters is one script, except that ᵀ stands alone: A⁻¹ᵀ has two, and A⁻ᵀ one."""
    pieces = []
    before = ""
    for place, character in run:
        plain = _RAISED.get(character) or _LOWERED[character]
        is_new = before == "T" or (plain == "T" and before not in ("", "-"))
        pieces.append(((f"{script}{{" if not before else "}^{" if is_new else "") + plain, place))
        before = plain
    return [*pieces, ("}", run[-1][0])]


def _spelling(character: str) -> str:
    if character.isascii():
        return character
    if character in _PLAIN or character in _LETTERS:
        return _PLAIN.get(character, _LETTERS.get(character, ""))
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if len(marks) == 1 and marks[0] in _MARKS:
        return f"\\{_MARKS[marks[0]]}{{{_spelling(letter)}}}"
    plain = unicodedata.normalize("NFKC", character).replace("ς", "σ")
    if "⁄" in plain:
        return "\\frac{{{}}}{{{}}}".format(*plain.split("⁄"))
    if plain == character or len(plain) > 1 or unicodedata.decomposition(character).startswith(("<super", "<sub")):
        return character
    font = next((font for word, font in _FONTS.items() if word in unicodedata.name(character, "")), "")
    return f"\\{font}{{{_spelling(plain)}}}" if font else _spelling(plain)
