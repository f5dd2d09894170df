"""What can be told from a whole document at a glance, before it is read in order."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from derive.notes.documents.document import Document, Formula
from derive.notes.documents.source import Place
from derive.notes.documents.tokens import spell
from derive.operators import OPERATORS

_INDEX = re.compile(r"\\(?:sum|prod) ?(?:\\limits)? ?_\{? ?([a-z])\b")
_TRANSPOSE = re.compile(r"\^[{ ]*(?:\\(?:math|text)\w* ?\{? ?)?(?:T|\\T|\\top|\\intercal)(?![a-z])|ᵀ")
_PRIME = re.compile(r"['′]|\\prime")
_DECOMPOSITION = re.compile(r"\bSVD\b|\bQR\b|\bPCA\b|singular.val|eigen|spectral|orthonorm|orthogonal(?! to)", re.I)
_LAYOUT = re.compile(r"\\(?:math[a-z]+|textbf|boldsymbol|bm|bf|left|right|limits|[,;!])(?![a-zA-Z])|[\s{}&]")
_VANISHES = re.compile(r"=(?:0|I)(?![\w(^]|\.\d|\\(?:cdot|times)|[-+])")
_BOUNDARY = re.compile(r"(?:^|[=$(,;:.]|\\\\|quad|arrow|implies|since|as|text|\\begin[a-z*]+)$")
_TRANSPOSED = re.compile(r"(?:\\([a-zA-Z]+)|([a-zA-Z]))(?:_\w)?\^(?:T|\\top|\\T)")
_GRAM_INVERSE = re.compile(r"\(\\?(X|Z|A|Phi)(?:\^(?:[Tt]|\\T|\\top|\\intercal|\\prime)|')[^()=]{0,30}\)\^-1")
_OTHER_FITS = re.compile(r"ridge|penal|regulari[sz]|smooth|weighted|generali[sz]ed|logistic|\b[GW]LS|\bGLM", re.I)
_OBLONG = re.compile(r"\\?([A-Z][a-z]*)(?:(?:\\in|∈)\\?R\^|:)([\w()+-]+?)(?:\\times|×)(?!\2)")
_ASIDE_LENGTH = 80


class Aside(NamedTuple):
    """An equation "… = 0" or "… = I", wherever it stands: in a constraint, say, or in a remark beside a row."""

    before: str  # what leads up to the equals sign, as `skeleton` spells it
    value: str
    place: Place

    def has_left_side(self, text: str) -> bool:
        return self.before.endswith(text) and bool(_BOUNDARY.search(self.before[: -len(text)]))


@dataclass(frozen=True)
class Overview:
    indices: frozenset[str]
    primes_are_rare: bool  # transposes are written otherwise, so A′ may be a name
    transposed: frozenset[str]  # the letters that are transposed somewhere
    is_english: bool  # otherwise its words may say anything
    mentions_decompositions: bool
    designs: frozenset[str]  # it inverts XᵀX, so X is not meant to be square
    is_ordinary: bool  # it speaks of no fit but ordinary least squares
    oblong: frozenset[str]  # the letters that some formula declares with two different sizes
    asides: tuple[Aside, ...]
    homonyms: dict[str, str]  # the operators that its words may give another meaning, each with those words

    @property
    def has_design(self) -> bool:
        return "X" in self.designs


def skeleton(text: str) -> str:
    """A formula without its fonts, braces and spaces."""
    return _LAYOUT.sub("", text)


def overview(document: Document) -> Overview:
    formulas = [(spell(item.tokens), item.place) for item in document.items if isinstance(item, Formula)]
    mathematics, prose = "\n".join(text for text, _ in formulas), document.prose
    letters = re.findall(r"[^\W\d_]", prose)
    is_english = len(re.findall(r"\b(?:the|is|and|we|of)\b", prose, re.I)) * 150 >= len(letters) - 300
    asides = (
        Aside(bare[max(0, found.start() - _ASIDE_LENGTH) : found.start()], found[0][1:], place)
        for bare, place in ((skeleton(text), place) for text, place in formulas)
        for found in _VANISHES.finditer(bare)
    )
    bare = skeleton(mathematics)
    return Overview(
        frozenset({"i", "j", *_INDEX.findall(mathematics)}),
        len(_PRIME.findall(mathematics)) < len(_TRANSPOSE.findall(mathematics)),
        frozenset(a.removeprefix("var") or b for a, b in _TRANSPOSED.findall(bare)),
        is_english,
        bool(_DECOMPOSITION.search(prose)) or not is_english,
        frozenset(_GRAM_INVERSE.findall(bare)),
        not _OTHER_FITS.search(prose),
        frozenset(found[1] for found in _OBLONG.finditer(bare)),
        tuple(asides),
        {
            each.written.word: found[0]
            for each in OPERATORS.values()
            if each.written.homonyms and (found := re.search(each.written.homonyms, " ".join(prose.split()), re.I))
        },
    )
