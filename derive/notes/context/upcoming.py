"""The equations of a document, for a name that is used before it is defined."""

from bisect import bisect_right
from collections.abc import Iterator

from derive.notes.documents.source import Place
from derive.notes.documents.tokens import TexToken
from derive.notes.equations.chains import Chain
from derive.notes.prose.overview import skeleton

_LONGEST_NAME = 120
_HORIZON = 40  # equations


class Upcoming:
    def __init__(self) -> None:
        self._equations: list[tuple[int, str, Place, Chain]] = []

    def add(self, formula: int, place: Place, chain: Chain) -> None:
        if chain.signs and chain.signs[0].text in ("=", ":=", "≡") and 0 < len(chain.members[0]) < _LONGEST_NAME:
            sign = Place(place.source, chain.signs[0].start, chain.signs[0].end)
            self._equations.append((formula, skeleton(chain.texts[0]), sign, chain))

    def of(self, letter: str, after: int) -> Iterator[tuple[Place, list[TexToken], list[TexToken]]]:
        """The place and the first two members of the next few whose left sides have the letter."""
        start = bisect_right(self._equations, after, key=lambda each: each[0])
        later = self._equations[start : start + _HORIZON]
        return ((place, chain.members[0], chain.members[1]) for _, left, place, chain in later if letter in left)
