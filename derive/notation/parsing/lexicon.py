"""Where a run of letters breaks: Xw is two symbols, lambda one, Xbeta two and tr a function."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from derive.notation.names import GREEK, MARKS
from derive.notation.parsing.spellings import FUNCTIONS, LABEL_WORDS, OUT_OF_REACH, PHRASES, TYPED_WORDS, WORDS

_LONG_GREEK = sorted((name for name in GREEK if len(name) > 3), key=len, reverse=True)
_INSIDE = re.compile("|".join([*_LONG_GREEK, "(?:tr|det|log|exp|inv)$", "(?<=.)(?:hat|bar|tilde)", "[A-Za-z]"]))


@dataclass
class Lexicon:
    """The names in use. They decide whether `mu` is μ or m·u, and whether J(θ) is a call or a product."""

    names: set[str] = field(default_factory=set)  # symbols and definitions
    functions: set[str] = field(default_factory=set)


def split(run: str, known: Collection[str], *, upright: bool) -> list[str]:
    """The words and letters of a run."""
    if len(run) == 1 or run in known or run in FUNCTIONS or run in WORDS or run in OUT_OF_REACH or run in TYPED_WORDS:
        return [run]
    if all(letter in known for letter in run) and not (run in GREEK and len(run) > 2):
        return list(run)
    if run in GREEK or run == "Id" or upright:
        return [run]
    if run[0].isupper() and run[1:] in GREEK and run[1:] not in ("xi", "nu", "pi"):
        return [run[0], run[1:]]
    pieces = _INSIDE.findall(run)
    return [run] if len(pieces) == len(run) and _looks_like_a_word(run) else pieces


def is_product(run: str) -> bool:
    """Whether these letters can stand together without being taken for a word."""
    is_phrase = any(pattern.match(run) for _, _, pattern in PHRASES)
    return not is_phrase and len(split(run, (), upright=False)) == len(run)


def label_length(run: str, known: Collection[str], stem: str, *, is_last: bool = True) -> int:
    """How much of a run after a bare _ is the subscript: all of it in w_ols, and one letter in x_iw."""
    if run in MARKS or run in GREEK or run in LABEL_WORDS or f"{stem}_{run}" in known:
        return len(run)
    is_word = is_last and (_looks_like_a_word(run) or (len(run) > 3 and run.islower()))
    return len(run) if is_word and not all(letter in known for letter in run[1:]) else 1


def _looks_like_a_word(run: str) -> bool:
    """Products of small letters are short, or neighbours in the order of the alphabet."""
    if not run[1:].islower() or len(run) < (3 if run.islower() else 5):
        return False
    is_series = list(run) == sorted(run) and ord(run[-1]) - ord(run[0]) <= len(run) + 1
    return not is_series and (len(run) > 4 or not set(run) <= set("abcduvwxyz"))
