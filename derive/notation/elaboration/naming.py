"""Names for the sizes that no formula fixed, and whether a letter that is used as a number is one of them."""

from collections.abc import Hashable, Iterator
from itertools import count
from typing import NamedTuple

from derive.notation.choices import Amendment, Doubt, Licence, Note
from derive.notation.elaboration.evidence import Use
from derive.notation.elaboration.reader import Reader, is_matrix
from derive.notation.elaboration.sizes import UNKNOWN
from derive.notation.names import Name
from derive.notation.printing.text import unicode
from derive.notation.syntax import Kind, unscripted
from derive.terms import ONE, InputError, Size, Term

_SAMPLES, _FEATURES = "nNmMT", "pdDkK"
SIZE_LETTERS = _SAMPLES + _FEATURES
_ODD_COUNTS = {*"qrstlJLS", "ell"}  # they may count where they divide
_DESIGNS = ("X", "Phi")
_BLANK = "#"
_WHOLE = "whole"  # a size of its own, which is that of no symbol


class _Dimension(NamedTuple):
    unknown: str
    default: str  # its name, if no letter of the text counts it
    custom: str  # the letters that may count it by convention
    says: str
    shape: str  # the given that names it, with # for the letter

    def move(self, letter: str) -> str:
        return f'give "{self.shape.replace(_BLANK, letter)}"'


def _precedence(symbol: Term) -> tuple[bool, bool]:
    return Name.of(symbol.data).letter not in _DESIGNS, not is_matrix(symbol)


class Naming:
    """Gives each unknown size of a draft the letter that a person would."""

    def __init__(self, draft: Reader) -> None:
        self.draft = draft
        self.names: dict[str, Size] = {}
        scope, survey = draft.scope, draft.survey
        self.symbols = {**scope.symbols, **draft.symbols}
        self.taken = {*survey.sizes, *survey.indices, *scope.definitions, *survey.definitions, *self.symbols}
        unknowns = filter(None, (self.symbols.get(survey.name_of(each) or "") for each in survey.unknowns))
        # The sizes of what an objective is solved for.
        self.fitted = {size.name for each in unknowns for size in draft.now(draft.known(each)).shape}
        self.counts: set[str] = set()  # the letters of the text that are read as sizes
        self.equals: dict[Hashable, Size] = {}  # and those that stand for a size that is declared otherwise
        self.invented: list[str] = []
        self.guesses: list[Note] = []
        self.doubts: list[Doubt] = []
        self.has_loose_size = False  # that of an I, a 1 or a sum, which no symbol fixes

    def solve(self, *, strict: bool) -> dict[Hashable, Size]:
        unifier, dimensions = self.draft.unifier, self._dimensions()
        self._count(dimensions)
        for dimension in (each for each in dimensions if each.unknown not in self.names):
            self._name(dimension.unknown, next(n for n in self._candidates(dimension.default) if n not in self.taken))
        for size in list(unifier.unknowns.values()):
            for unknown in self._unnamed(size):
                self.names[unknown] = ONE if unknown in unifier.may_be_one else self._loose(strict)
        return {key: unifier.resolve(size).replace(self.names) for key, size in unifier.unknowns.items()} | self.equals

    def _unnamed(self, size: Size) -> list[str]:
        names = self.draft.unifier.resolve(size).names
        return [name for name in names if name.startswith(UNKNOWN) and name not in self.names]

    def _dimensions(self) -> list[_Dimension]:
        draft, found = self.draft, dict[str, _Dimension]()
        for name in sorted(draft.scope.invented):
            for unknown in self._unnamed(draft.size(("invented", name))):
                found.setdefault(unknown, _Dimension(unknown, name, name, f"the size called {name}", "# ∈ ℕ"))
        for symbol in map(draft.now, sorted(draft.symbols.values(), key=_precedence)):
            axes = _axes(symbol, self._is_design(symbol), is_first=not found)
            for size, kind in zip(symbol.shape, axes, strict=True):
                found |= {
                    unknown: _Dimension(unknown, *kind) for unknown in self._unnamed(size) if unknown not in found
                }
        loose = [each for size in draft.unifier.unknowns.values() for each in self._unnamed(size)]
        loose = [each for each in loose if each not in draft.unifier.may_be_one]
        self.has_loose_size = any(each not in found for each in loose)
        if loose and not found and not draft.survey.sizes:
            return [_Dimension(loose[0], "n", SIZE_LETTERS, "the size of the I, the 1 or the sum", "# ∈ ℕ")]
        return self._with_samples(list(found.values()))

    def _is_design(self, symbol: Term) -> bool:
        """The rows of X are the samples in Xw. In an objective with Xᵀw, WX or X − DZ, the columns may be."""
        survey, is_named = self.draft.survey, Name.of(symbol.data).letter in _DESIGNS
        if not (is_named and survey.is_objective and symbol.data in survey.mentioned):
            return is_named
        factors = (unscripted(each) for node in survey.nodes if node.kind is Kind.PRODUCT for each in node.args)
        is_turned = symbol.shape.rows.name in self.fitted and symbol.shape.cols.name not in self.fitted
        return symbol.data in map(survey.name_of, factors) and not is_turned

    def _with_samples(self, dimensions: list[_Dimension]) -> list[_Dimension]:
        """An objective's one sum runs over the samples, so n and N count its terms."""
        ranges = (
            size for key, size in self.draft.unifier.unknowns.items() if isinstance(key, tuple) and key[0] == "range"
        )
        summed = {unknown for size in ranges for unknown in self._unnamed(size)}
        if not self.draft.survey.is_objective or len(summed) != 1 or any(d.custom != SIZE_LETTERS for d in dimensions):
            return dimensions
        return [each._replace(custom=_SAMPLES if each.unknown in summed else _FEATURES) for each in dimensions]

    def _count(self, dimensions: list[_Dimension]) -> None:
        """A dimension goes to the letter that asks for it first, and a rival answer asks before a likeliest one."""
        letters = sorted(filter(self._may_count, self.symbols), key=lambda key: (SIZE_LETTERS + key).index(key))
        for letter in sorted(letters, key=lambda letter: ("count", letter) not in self.draft.choices):
            options = self._options(letter, dimensions)
            chosen = self.draft.doubt(("count", letter), None, *options)
            if ("count", letter) not in self.draft.choices and chosen in self.names:
                chosen = next((each.unknown for each in self._customary(letter, dimensions, free=True)), "")
            self.doubts += [doubt] if (doubt := self.draft.doubts.get(("count", letter))) else []
            if isinstance(chosen, Size):
                self.equals["count", letter] = chosen
            elif chosen == _WHOLE:
                self.counts.add(letter)
            elif chosen and chosen not in self.names:
                self.counts.add(letter)
                self._name(chosen, letter)

    def _may_count(self, letter: str) -> bool:
        """A letter is no size if it is declared, or if a given compares it with a value."""
        survey = self.draft.survey
        is_stated = letter in {*survey.shapes, *self.draft.scope.declared, *survey.bounded, *survey.sizes}
        is_valued = letter in survey.valued and letter not in ("n", "N")
        is_likely = Name.of(letter).letter in {*SIZE_LETTERS} or Use.COUNT in survey.uses[letter]
        is_likely |= letter in _ODD_COUNTS and Use.DIVISOR in survey.uses[letter] and not survey.is_objective
        is_free = not (is_stated or is_valued or letter in {*survey.indices, *survey.variables})
        return is_likely and is_free and self.symbols[letter].is_scalar

    def _customary(self, letter: str, dimensions: list[_Dimension], *, free: bool = False) -> list[_Dimension]:
        found = [each for each in dimensions if letter in {*each.custom} and not (free and each.unknown in self.names)]
        return sorted(found, key=lambda each: each.default != letter)

    def _options(self, letter: str, dimensions: list[_Dimension]) -> list[tuple[str | Size, Amendment]]:
        """Most general first. A size is taken by convention only where the claim is false of any other whole number."""
        survey, customary = self.draft.survey, self._customary(letter, dimensions)
        stands_as_count = letter in ("n", "N") or Use.COUNT in survey.uses[letter]
        # In a given, a size adds a hypothesis. Only rank X = p does so by custom.
        is_licensed = stands_as_count or letter not in survey.in_facts or letter in ("p", "d")
        is_licensed &= stands_as_count or Use.MULTIPLIER not in survey.uses[letter]  # k, in A + kI
        sizes: list[tuple[str | Size, Amendment]] = [
            (each.unknown, Amendment(f"{letter} is {each.says}", each.move(letter), licence, cost))
            for each in dict.fromkeys([*customary, *dimensions])
            for licence, cost in [_CONVENTION if each in customary and is_licensed else _GUESS]
        ]
        if stands_as_count and customary:
            is_sample_size = letter in ("n", "N") and customary[0].custom == _SAMPLES
            is_open = letter in ("n", "N") and customary[0].custom == SIZE_LETTERS and customary[1:]
            if survey.is_objective and (is_open or self._may_count_other_samples(letter, customary[0])):
                return [(unknown, answer._replace(licence="guess")) for unknown, answer in sizes]
            return (
                sizes[:1] if is_sample_size else [sizes[0], *((u, a._replace(licence="guess")) for u, a in sizes[1:])]
            )
        free = Amendment(f"{letter} is any real number", f'give "{letter} ∈ ℝ"', "stated")
        declared = dict.fromkeys(size for shape in survey.shapes.values() for size in shape if size != ONE)
        sizes += [(size, Amendment(f"{letter} is the size {size}", f"write {size}", cost=2)) for size in declared]
        whole = [] if letter in _ODD_COUNTS else [(_WHOLE, whole_number(letter))]
        return [("", free), *whole, *sizes]

    def _may_count_other_samples(self, letter: str, usual: _Dimension) -> bool:
        """The n of ‖y − HXw‖²/n may count the residuals that it stands with, whatever it counts by custom."""
        means = (each for each in self.draft.survey.summands if Name(letter) in each.names())
        counted = set()
        for node in (node for mean in means for node in mean.walk() if node in self.draft.sums):
            sizes = {self.draft.unifier.resolve(size).name for size in self.draft.sums[node] if size != ONE}
            counted |= sizes if Name(letter) in node.names() else sizes - self.fitted  # w − 1/n, but not ‖w − v‖²/n
        return letter in _SAMPLES and bool(counted) and usual.unknown not in counted

    def _name(self, unknown: str, name: str) -> None:
        self.taken.add(name)
        self.invented.append(name)
        self.names[unknown] = Size.of(name)

    def _candidates(self, default: str) -> Iterator[str]:
        yield from filter(None, [default, *"npmqrk"])
        yield from (f"n_{number}" for number in count(len(self.invented)))

    def _loose(self, strict: bool) -> Size:
        """The size of an I or a 1 that meets no symbol, as in tr(I) = n."""
        used = self.draft.numbers | (self.counts & {*self.invented})
        every = {*self.draft.survey.sizes, *self.invented}
        if len(used or every) > 1 and strict:
            raise InputError(
                "nothing says which size an I, a 1 or a sum has here; write it, as in I_n or \\sum_{i=1}^n"
            )
        name = min(used or every)
        self.guesses.append(Note(f"an I, a 1 or a sum that meets no symbol has size {name}", "loose size"))
        return Size.of(name)


_CONVENTION: tuple[Licence, float] = ("convention", 1.5)
_GUESS: tuple[Licence, float] = ("guess", 2)


def whole_number(letter: str) -> Amendment:
    return Amendment(f"{letter} is a whole number from 1 on", f'give "{letter} ∈ ℕ"')


def _axes(symbol: Term, is_design: bool, *, is_first: bool) -> list[tuple[str, str, str, str]]:
    """For the rows and for the columns: the fields of a `_Dimension` after the first."""
    name, either = unicode(symbol), SIZE_LETTERS
    rows, columns = f"the number of rows of {name}", f"the number of columns of {name}"
    if not is_matrix(symbol):
        return [("n", either, f"the length of {name}", f"{name}: #")] * 2
    if is_design and not symbol.shape.is_square:
        return [("n", _SAMPLES, rows, f"{name}: # x p"), ("p", _FEATURES, columns, f"{name}: n x #")]
    if symbol.shape.is_square:
        return [("n", either, f"the order of {name}", f"{name}: # x #")] * 2
    return [
        ("m" * is_first, either, rows, f"{name}: # x q"),
        ("n" * is_first, either, columns, f"{name}: q x #"),
    ]
