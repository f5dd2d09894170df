"""How symbols are named: a letter or a word, then its accents, then its labels, as in beta_hat_ols or sigma_n^2."""

from typing import NamedTuple

_LOWER = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau upsilon phi chi"
    " psi omega"
)
_SMALL = dict(zip(_LOWER.split(), "αβγδεζηθικλμνξοπρστυφχψω", strict=True))
_CAPITALS = ("gamma", "delta", "theta", "lambda", "xi", "pi", "sigma", "upsilon", "phi", "psi", "omega")
GREEK = {**_SMALL, **{name.title(): _SMALL[name].upper() for name in _CAPITALS}, "ell": "ℓ"}
del GREEK["omicron"]

# Each accent with its combining character. The other marks stand beside the letter.
ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303", "dot": "\u0307", "ddot": "\u0308", "check": "\u030c"}
SIDES = {"-": "minus", "+": "plus"}  # before and after an update, as in P⁻ and P⁺
MARKS = (*ACCENTS, "star", "prime", *SIDES.values())
PLACE = "·"  # the name of a variable that nobody wrote, as that of an undefined function
DIFFERENTIAL = "d·"  # the name of du, which no text can give to a function of its own
SQUARED = "^2"
FAMILY = "_all"  # ends the name of the vector of all λᵢ, where λ itself is a scalar

SUPERSCRIPTS = dict(zip("0123456789+-()=Tnmpkdijt", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾⁼ᵀⁿᵐᵖᵏᵈⁱʲᵗ", strict=True))
SUBSCRIPTS = dict(zip("0123456789+-()=aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₍₎₌ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))


class Name(NamedTuple):
    """A symbol as it was written. `text` is the name that terms know it by."""

    letter: str  # X, beta, RSS
    marks: tuple[str, ...] = ()  # hat, star
    labels: tuple[str, ...] = ()  # 0, ij, t+1, ols
    font: str = ""  # "", bold, cal, blackboard or upright

    @property
    def text(self) -> str:
        return "_".join((self.letter, *self.marks, *self.labels)) if self.marks or self.labels else self.letter

    @property
    def is_capital(self) -> bool:
        return self.letter[0].isupper() and not self.is_word

    @property
    def is_word(self) -> bool:
        return len(self.letter) > 1 and self.letter not in GREEK

    @property
    def capitalised(self) -> "Name":
        return self._replace(letter=self.letter[0].upper() + self.letter[1:])

    def marked(self, mark: str) -> "Name":
        return self._replace(marks=tuple(sorted((*self.marks, mark), key=lambda each: each not in ACCENTS)))

    def without(self, *marks: str) -> "Name":
        return self._replace(marks=tuple(mark for mark in self.marks if mark not in marks))

    def labelled(self, label: str) -> "Name":
        return self.marked(label) if label in MARKS else self._replace(labels=(*self.labels, label))

    @staticmethod
    def of(text: str) -> "Name":
        """The parts of a name that does not end in ^2."""
        letter, *parts = text.split("_")
        if not letter or not all(parts):
            return Name(text)
        name = Name(letter)
        for part in parts:
            name = name.labelled(part)
        return name
