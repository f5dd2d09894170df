"""What a text leaves open: the doubts with their answers, the gaps, and the notes on what was chosen."""

from collections.abc import Hashable
from typing import Literal, NamedTuple

from derive.terms import Span

# Why an answer may be taken: it adds nothing to the text, or it is the custom, or it is only possible.
Licence = Literal["stated", "convention", "guess"]


class Amendment(NamedTuple):
    """One answer to a doubt."""

    says: str  # "k is the length of x"
    move: str  # how to say so: 'give "x: k"'
    licence: Licence = "guess"
    cost: float = 1  # of taking it in place of the first answer


class Doubt(NamedTuple):
    """A place that a careful reader might take in several ways, the likeliest first."""

    key: Hashable
    answers: tuple[Amendment, ...]
    taken: int
    because: Span | None

    @property
    def answer(self) -> Amendment:
        return self.answers[self.taken]

    @property
    def is_open(self) -> bool:
        """No answer has a better right than the others, so a proof must hold under each."""
        return self.answers[0].licence == "guess"


class Gap(NamedTuple):
    """Something that may be meant and cannot be read. No claim about its symbols is refuted."""

    question: str
    symbols: frozenset[str]  # empty if it may bear on any
    place: Span | None = None
    spoils_proofs: bool = False  # what may be meant is no special case of what was read
    limits_range: bool = False  # it says where a symbol lies, which matters to a proof once the symbol is varied
    lacks_facts: bool = False  # it asks what a symbol is, so any fact on that symbol answers it
    spares_refutations: bool = False  # what was read is a special case of what may be meant


class Note(NamedTuple):
    """What was chosen, as a sentence for the output."""

    says: str
    topic: Literal["", "loose size", "matrix of ones"] = ""
