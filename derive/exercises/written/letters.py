"""The letters of one student's text, and which of the derivation's they stand for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, permutations

from derive import library
from derive.exercises.questions import unknowns_of
from derive.exercises.spellings import estimated, is_known, letter_of, names_in, respelled, tidied
from derive.notation import Scope, unicode
from derive.notation.names import SQUARED, Name
from derive.notation.syntax import Node
from derive.notes.prose import trees
from derive.script import Derivation
from derive.terms import ONE, Term, build

Renaming = dict[str, Name]  # by the student's letter

_PARAMETERS = ("w", "beta", "theta")
_SIZES = frozenset("nmdpkNMDK")
_BEST = ("opt", "min", "max", "best", "star", "ast")
_ESTIMATORS = ("ls", *library.names())
_MOST_RENAMINGS, _MOST_STRANGERS = 48, 5


class Letters:
    """`written` has every name in the text, and `shapes` the sizes that it declares for each."""

    def __init__(
        self, derivation: Derivation, title: str, written: Sequence[Name], shapes: Mapping[str, Sequence[str]]
    ) -> None:
        self.scope, self.written = derivation.scope, written
        self.unknowns = unknowns_of(derivation)
        defined = [term for name, term in self.scope.definitions.items() if trees.is_estimate(name)]
        self.sought = [*self.unknowns, *(build.symbol(trees.family(term.data), *term.shape) for term in defined)]
        self.words = re.findall(r"[a-z]+", f"{title} {derivation.title}".lower())
        self.renaming: Renaming = {}
        self._follow_custom()
        self.has_own_shapes = self._follow_shapes(shapes)

    @cached_property
    def estimates(self) -> dict[Term, Term]:
        """For ŵ, the unknown w. It is the one name for the best value, however that is written."""
        free = (each for each in self.unknowns if not is_known(_hatted(each), self.scope))
        return {build.symbol(_hatted(w).text + SQUARED * w.data.endswith(SQUARED), *w.shape): w for w in free}

    def translated(self, tree: Node, scope: Scope, trial: Renaming | None = None) -> Node:
        renaming = self.renaming | (trial or {})
        tree = respelled(tree, {name: _renamed(name, renaming) for name in names_in(tree)})
        tree = tidied(tree, self.sought, scope)
        found = {name: estimated(name, self.sought, scope) for name in names_in(tree)}
        return respelled(tree, {name: _hatted(unknown) for name, unknown in found.items() if unknown})

    def is_estimate(self, name: Name) -> bool:
        """Of a translated name."""
        return name._replace(font="") in map(_hatted, self.sought)

    def other_estimate(self, names: Sequence[Name]) -> Name | None:
        """Of the names in a line, one that may not be the optimum: w_new, ŵ_OLS, ŵ beside ŵ_ridge, w* beside ŵ."""
        for unknown in self.sought:
            here, anywhere = (self._estimates_of(unknown, each) for each in (names, self.written))
            for name in (name for name in here if not self._is_own(name)):
                kin = [each for each in anywhere if each.labels != name.labels]
                is_foreign = name.labels and (kin or not name.marks or name.labels[0].lower() in _ESTIMATORS)
                if here[1:] or is_foreign or any(map(self._is_own, kin)):
                    return name
        return None

    def _estimates_of(self, unknown: Term, names: Sequence[Name]) -> list[Name]:
        renamed = (_renamed(name, self.renaming) for name in names)
        return [name for name in renamed if name == _hatted(unknown) or estimated(name, [unknown], self.scope)]

    def renamings(self, strangers: Sequence[Name]) -> Iterator[Renaming]:
        """Each way to take the strangers for letters of the derivation that the text never uses, likeliest first."""
        used = {_renamed(name, self.renaming).text for name in self.written}
        used |= {name.letter for name in self.written if name.letter not in self.renaming and name.marks}
        spare = [letter_of(symbol) for symbol in self.scope.symbols.values()]
        spare = [name for name in (*spare, *map(Name, sorted(self.scope.sizes))) if name.text not in used]
        spare = [name for name in spare if name not in self.renaming.values()]
        letters = list(dict.fromkeys(name.letter for name in strangers))
        if not letters or len(letters) > _MOST_STRANGERS or any(is_known(Name(each), self.scope) for each in letters):
            return iter(())
        every = (dict(zip(letters, chosen, strict=True)) for chosen in permutations(spare[:8], len(letters)))
        fitting = (each for each in every if all(k in _SIZES for k, v in each.items() if v.text in self.scope.sizes))
        return islice(sorted(fitting, key=self._strain), _MOST_RENAMINGS)

    def described(self, names: Sequence[Name]) -> list[str]:
        """How those of the names that are renamed were read."""
        letters = dict.fromkeys(name.letter for name in names if name.letter in self.renaming)
        pairs = ((build.symbol(letter), build.symbol(self.renaming[letter].text)) for letter in letters)
        return [f"with {unicode(theirs)} for {unicode(ours)}" for theirs, ours in pairs]

    def _strain(self, renaming: Renaming) -> int:
        """A capital is likelier to stand for a capital, and a letter such as m for a size."""
        return sum(
            (Name(letter).is_capital != name.is_capital) + 2 * ((letter in _SIZES) != (name.text in self.scope.sizes))
            for letter, name in renaming.items()
        )

    def _is_own(self, name: Name) -> bool:
        """Whether a label says that it is the optimum of this very derivation."""
        initials = "".join(word[0] for word in self.words)
        return any(
            label in self.scope.symbols
            or label.lower().startswith(_BEST)
            or any(word.startswith(label.lower()) for word in self.words)
            or (len(label) > 1 and label.lower() in initials)
            for label in name.labels
        )

    def _follow_custom(self) -> None:
        """β or θ for the weights, and Y for the vector y, where the text never has the derivation's letter."""
        letters = {name.letter for name in self.written}
        theirs = [letter for letter in _PARAMETERS if letter in letters and not is_known(Name(letter), self.scope)]
        ours = [letter_of(each) for each in self.sought if not each.is_scalar]
        if len(theirs) == len(ours) == 1 and ours[0].letter not in letters:
            self.renaming[theirs[0]] = ours[0]
        for symbol in self.scope.symbols.values():
            name = letter_of(symbol)
            is_data = symbol not in self.sought and symbol.shape.cols == ONE and not symbol.is_scalar
            if is_data and name.letter not in letters and not is_known(name.capitalised, self.scope):
                self.renaming |= {name.capitalised.letter: name} if name.capitalised.letter in letters else {}

    def _follow_shapes(self, shapes: Mapping[str, Sequence[str]]) -> bool:
        """Takes X: m × d for n × p. Returns whether some shape is not written as the derivation has it."""
        differs = False
        for letter, sizes in shapes.items():
            symbol = self.scope.symbols.get(self.renaming.get(letter, Name(letter)).text)
            for theirs, ours in zip(sizes, map(str, symbol.shape), strict=False) if symbol else ():
                differs |= theirs != ours
                if theirs != ours and theirs in _SIZES and ours in self.scope.sizes:
                    self.renaming.setdefault(theirs, Name(ours))
        return differs


def _hatted(unknown: Term) -> Name:
    return letter_of(unknown).marked("hat")


def _renamed(name: Name, renaming: Renaming) -> Name:
    if name.letter in trees.CONSTANTS:  # the size in I_d
        return name._replace(labels=tuple(renaming.get(label, Name(label)).text for label in name.labels))
    new = renaming.get(name.letter)
    return Name(new.letter, (*new.marks, *name.marks), (*new.labels, *name.labels)) if new else name
