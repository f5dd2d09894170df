"""`derive.Exercises`: what an exercise notebook calls."""

from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from derive import library
from derive.derivation.exports import python_name
from derive.exercises.mark import Mark
from derive.exercises.questions import Question, questions
from derive.exercises.typed import mark_typed
from derive.notation import to_sympy
from derive.script import Derivation
from derive.terms import InputError, build


class Exercises:
    """The exercises of a library entry, a script or a derivation, numbered from 1.

    `variable` picks one of a script's derivations. `printed` has the digest of each question as a notebook asks it,
    so that a script which has changed since marks no answer against another question.
    """

    def __init__(self, source: str | Path | Derivation, variable: str = "", printed: str = "") -> None:
        self.derivation = source if isinstance(source, Derivation) else _loaded(source, variable)
        found = questions(self.derivation)
        alike = {each.digest: iter([other for other in found if other.digest == each.digest]) for each in found}
        kept = [next(alike.get(digest, iter(())), None) for digest in printed.split()]
        self.questions: Sequence[Question | None] = kept or found

    def check(self, number: int, answer: Any) -> Mark:
        """Mark text in the notation or a SymPy object; for several equations, a list of them."""
        try:
            return mark_typed(self._question(number), answer)
        except InputError as error:
            return Mark("unread", error.message)

    def symbols(self, number: int) -> SimpleNamespace:
        """The SymPy symbols, names and sizes of an exercise. λ is `lambda_`, and σ² is `sigma2`."""
        scope = self._question(number).scope
        names = {name: term for name, term in scope.definitions.items() if len(term.args) == 1}
        terms = {name: build.symbol(name, *term.shape) for name, term in (scope.symbols | names).items()}
        terms |= {name: build.size(name) for name in sorted(scope.sizes)}
        return SimpleNamespace(**{python_name(name): to_sympy(term, scope) for name, term in terms.items()})

    def __len__(self) -> int:
        return len(self.questions)

    def _question(self, number: int) -> Question:
        if not isinstance(number, int) or not 1 <= number <= len(self):
            raise InputError(f"There is no exercise {number}; they are numbered from 1 to {len(self)}.")
        if question := self.questions[number - 1]:
            return question
        raise InputError("The derivation no longer asks this. Write the notebook again, with derive lesson.")


def _loaded(target: str | Path, variable: str) -> Derivation:
    if not variable:
        return library.load(target)
    if derivation := library.load_all(target).get(variable):
        return derivation
    raise InputError(f"{target} has no derivation called {variable}")
