"""Superscripts that are parts of names: x^{(i)}, P⁻, x^f and β^{(λ, ML)}. Often only the whole text shows which are."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from derive.notation.names import GREEK, SIDES, Name
from derive.notation.parsing.characters import JOINER, respell
from derive.notation.parsing.cursor import Cursor
from derive.notation.parsing.spellings import LABEL_WORDS
from derive.notation.parsing.tokens import Token

_ITERATION = r"[(\[](?:-[ijk]|[a-z](?:[-+][0-9])?|[0-9]+|[a-z]{3,}|[A-Z]{2,})[)\]]"
_LIST = r"\((?=.*[A-Za-z]{2})\w+(?:,\w+)+\)"
_BRACKETED = re.compile(f"{_ITERATION}|{_LIST}")
_STEP = re.compile("[a-z](?:[-+][0-9])?")
_TURN = r"\^?(?:[T⊤']|-1|-[T⊤])"
_LEADING = re.compile(rf"\*(?=\*|\^?2$|{_TURN}$|\()|(?:{_BRACKETED.pattern})(?=\*|\^?2$|{_TURN}$)|[-+](?=\^|-1$)")
_OF_A_VARIANCE = re.compile(rf"2(?=\*$|\([^nmpd][-+0-9]*\)$|{_LIST}$)")

_SCRIPTED = re.compile(
    r"(?P<letter>\\[A-Za-z]+|[A-Za-z])[ }]{0,4}(?P<low>_ ?(?:\{[^{}]{1,24}\}|\w)[ }]{0,4})?"
    r"\^ ?(?P<high>\{[^{}]{1,9}\}|\S)"
)
_TRANSPOSED = re.compile(r" ?(?:\\right)?[)}] ?\^ ?\{? ?(?:T|\\top|\\intercal)")
_EQUALS = re.compile(r"[ &]*(?::?=|\\leftarrow|\\gets)[ &]*(?:\\[a-z]+ ?\{? ?)?")
_NO_EXPONENT = re.compile(r"$|[-+=,)\]}_&]| (?![0-9T])|\\right|\\\\")
_STAGES = "fab"  # forecast, analysis and background
_ITERATES = (*"guvwxyz",)


def raised_labels(texts: Iterable[str]) -> set[str]:
    """The superscripts that these texts use as labels: x^- or x^p on one letter, or ^f on any. For a `Lexicon`."""
    return {hint for text in texts for hint in _hints(" ".join(respell(text)[0].replace(JOINER, " ").split()))}


def _hints(text: str) -> Iterator[str]:
    found = list(_SCRIPTED.finditer(text))
    parts = [(each["letter"].lstrip("\\"), re.sub("[{} ]", "", each["high"])) for each in found]
    for place, (match, (letter, high)) in enumerate(zip(found, parts, strict=True)):
        after = text[match.end() : match.end() + 24]
        if high == "-" and (match["high"] != "-" or _NO_EXPONENT.match(after)):
            yield f"{letter}^-"
        if letter == "e" and not match["low"]:
            continue
        if match["low"] and re.fullmatch(r"\([^ijklmnt\W\d]\)", high):
            yield f"{letter}^{high[1]}"
        if not _STEP.fullmatch(high):
            continue
        is_updated = False  # x^a = x^b + …, or x^{k+1} = x^k − …
        if found[place + 1 :] and parts[place + 1][0] == letter and _STEP.fullmatch(other := parts[place + 1][1]):
            is_next = _EQUALS.fullmatch(text, match.end(), found[place + 1].start())
            is_updated = bool(is_next and other != high and re.match(" ?[-+]", text[found[place + 1].end() :][:2]))
            yield from (f"{letter}^{other[0]}", f"^{other[0]}") if is_updated and other[0] in f"{_STAGES}kt" else ()
        is_vector = letter.islower() and high != "t" and _TRANSPOSED.match(after)
        if is_vector or high == "f" or (is_updated and high[0] in f"{_STAGES}kt"):
            yield from (f"{letter}^{high[0]}", f"^{high[0]}")
            yield from [f"{letter}^a"] * (high == "f")


def labelled_above(name: Name, tokens: Sequence[Token], text: str) -> Name | None:
    """x^{(i)} is x_i, and w^{ridge} is w_ridge."""
    if _BRACKETED.fullmatch(text):
        return name._replace(labels=(text[1:-1].replace("_", ""), *name.labels))
    is_word = len(tokens) == 1 and len(text) > 1 and text.isalpha() and text not in GREEK
    return name.labelled(text) if is_word or text in LABEL_WORDS else None


def is_label(parser: Cursor, name: Name, tokens: Sequence[Token], text: str) -> bool:
    """Whether a raised letter, or a step such as k + 1, is no exponent."""
    if not _STEP.fullmatch(text):
        return False
    hints, letter = parser.vocabulary.names, text[0]
    if f"{name.letter}^{letter}" in hints:
        return True
    if f"^{letter}" in hints and (name.letter in _ITERATES if letter in "kt" else text in _STAGES):
        return True
    is_vector = name.font == "bold" and name.letter.islower()
    return text != "t" and (is_vector or (tokens[0].font == "upright" != name.font and text == letter))


def bears(parser: Cursor, name: Name, sign: str) -> bool:
    """Whether this letter is known to be written with that sign."""
    names = parser.vocabulary.names
    kin = (Name.of(each) for each in names if SIDES[sign] in each)
    return f"{name.letter}^{sign}" in names or any(each.letter == name.letter for each in kin)


def sees_minus(parser: Cursor, name: Name) -> bool:
    """After a ^. LaTeX raises only the sign in P^-H, and a shell means an exponent by A^-1, A^-T and x^-k."""
    if not parser.sees("-"):
        return False
    after = parser.peek(1)
    if after.kind == "number" or after.text in ("T", "t", "⊤", "frac"):
        return False
    if after.kind in ("stop", "accent", "begin") or (after.kind == "sign" and after.text not in ("(", "{")):
        return True
    if name.text == "e" and "e" not in parser.vocabulary.names:
        return False
    following = [after] if after.kind != "sign" else parser.inside(2)
    has_matrix = any(each.kind == "name" and each.text[0].isupper() and each.text != "N" for each in following)
    return bears(parser, name, "-") or (has_matrix and (name.is_capital or bool(name.marks))) or bool(after.gap)


def is_plus_a_mark(parser: Cursor, name: Name) -> bool:
    """x⁺ beside x⁻ is a name. But A⁺ beside A is its pseudoinverse, even where A⁻ is a generalised inverse."""
    is_plain = name.is_capital and name.text == name.letter and not parser.sees("_")
    neighbours = zip(parser.tokens, parser.tokens[1:], strict=False)
    if is_plain and any(each.text == name.letter and after.text not in ("^", "_") for each, after in neighbours):
        return name.marked("plus").text in parser.vocabulary.names
    is_estimate = name.letter in _ITERATES and "hat" in name.marks and bool(name.labels)
    return is_estimate or bears(parser, name, "+") or bears(parser, name, "-")


def part_superscript(parser: Cursor, name: Name) -> None:
    """After a ^. Respell x^{(i)T} as x^{(i)}^{T}, and likewise σ^{*2}, D^{**} and σ^{2(t)}."""
    if not parser.sees("{"):
        return
    if parser.sees("**", ahead=1):
        parser.tokens[parser.place + 1 : parser.place + 2] = [parser.peek(1)._replace(text="*")] * 2
    start, depth, text = parser.place, 0, ""
    ends: dict[int, int | None] = {}
    for place, token in enumerate(parser.tokens[start : start + 24], start):
        depth += {"{": 1, "}": -1}.get(token.text, 0)
        text += token.text * (token.text not in "{}")
        if depth == 0:
            break
        ends[len(text)] = place + 1 if depth == 1 and token.text != "{" else ends.get(len(text))
    first = _LEADING.match(text) or (_OF_A_VARIANCE.match(text) if name.letter in ("sigma", "tau", "s") else None)
    is_sum = text.endswith(")-1") and not name.is_capital
    if first and not (depth or is_sum) and (cut := ends.get(first.end())):
        at = parser.tokens[cut - 1]
        signs = [at._replace(kind="sign", text=sign, gap=0, side="") for sign in "}^{"]
        parser.tokens[cut : cut + (parser.tokens[cut].text == "^")] = signs


def timed(parser: Cursor) -> str:
    """The label that x̂(k|k − 1) has in its brackets, which are then passed."""
    if not (parser.sees("(") and parser.sees_name(*"knt", ahead=1)):
        return ""
    inside = [token.text for token in parser.inside(1)]
    if not re.fullmatch(r"([knt])(?:[-+][0-9])?\|\1(?:[-+][0-9])?", label := "".join(inside)):
        return ""
    parser.place += len(inside) + 2
    return label
