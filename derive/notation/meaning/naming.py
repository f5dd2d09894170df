"""Names for the sizes that no formula fixed."""

from collections.abc import Hashable, Iterator
from itertools import count

from derive.notation.meaning.evidence import Use
from derive.notation.meaning.reader import Reader, is_matrix
from derive.notation.meaning.sizes import UNKNOWN
from derive.notation.names import Name
from derive.terms import ONE, InputError, Size, Term

_SAMPLES, _FEATURES = "nNmM", "pdDkK"
_DESIGNS = ("X", "Phi")


def _precedence(symbol: Term) -> tuple[bool, bool]:
    return Name.of(symbol.data).letter not in _DESIGNS, not is_matrix(symbol)


class Naming:
    """Gives each unknown size of a draft the letter that a person would, and one that the formula uses if it can."""

    def __init__(self, draft: Reader) -> None:
        self.draft = draft
        self.names: dict[str, Size] = {}
        scope, survey = draft.scope, draft.survey
        symbols = {**scope.symbols, **draft.symbols}
        self.countable = {
            name
            for name, symbol in symbols.items()
            if symbol.is_scalar and name not in survey.shapes and name not in scope.declared
            if name in "nN" or Use.BEFORE_MATRIX not in survey.uses[name]
            if name not in survey.bounded
        }
        self.taken = {*survey.sizes, *survey.indices, *scope.definitions, *survey.definitions, *symbols}
        self.taken -= self.countable - survey.sizes - survey.indices
        self.invented: list[str] = []
        self.guesses: list[str] = []

    def solve(self, *, strict: bool) -> dict[Hashable, Size]:
        draft, unifier = self.draft, self.draft.unifier
        for name in sorted(draft.scope.invented):
            self._name(draft.size(("invented", name)), name)
        for symbol in sorted(draft.symbols.values(), key=_precedence):
            for size, letters in zip(symbol.shape, self._letters(draft.now(symbol)), strict=True):
                self._name(size, *letters)
        for size in list(unifier.unknowns.values()):
            for unknown in self._unnamed(size):
                self.names[unknown] = ONE if unknown in unifier.may_be_one else self._loose(strict)
        return {key: unifier.resolve(size).replace(self.names) for key, size in unifier.unknowns.items()}

    def _unnamed(self, size: Size) -> list[str]:
        names = self.draft.unifier.resolve(size).names
        return [name for name in names if name.startswith(UNKNOWN) and name not in self.names]

    def _letters(self, symbol: Term) -> tuple[str, str]:
        if Name.of(symbol.data).letter in _DESIGNS:
            return self._used_first(_SAMPLES), self._used_first(_FEATURES)
        if symbol.shape.is_square or symbol.shape.cols == ONE:
            return self._used_first("nN" if self.invented else _SAMPLES + _FEATURES), ""
        return ("m", "n") if not self.invented else ("", "")

    def _used_first(self, letters: str) -> str:
        return "".join(letter for letter in letters if letter in self.countable) + letters[0]

    def _name(self, size: Size, *letters: str) -> None:
        for unknown in self._unnamed(size):
            name = next(name for name in self._candidates(letters) if name not in self.taken)
            self.taken.add(name)
            self.invented.append(name)
            self.names[unknown] = Size.of(name)

    def _candidates(self, letters: tuple[str, ...]) -> Iterator[str]:
        yield from letters
        yield from (letter for letter in "npmqrk" if letter not in self.countable)
        yield from (f"n_{number}" for number in count(len(self.invented)))

    def _loose(self, strict: bool) -> Size:
        """The size of an I or a 1 that meets no symbol, as in tr(I) = n."""
        draft = self.draft
        used = draft.numbers | (self.countable & {*self.invented})
        every = {*draft.survey.sizes, *self.invented}
        if not every:
            self._name(draft.size("loose"), *self._used_first(_SAMPLES + _FEATURES))
            every = {*self.invented}
        if len(used or every) > 1 and strict:
            raise InputError(
                "nothing says which size an I, a 1 or a sum has here; write it, as in I_n or \\sum_{i=1}^n"
            )
        name = min(used or every)
        self.guesses.append(f"an I, a 1 or a sum that meets no symbol has size {name}")
        return Size.of(name)
