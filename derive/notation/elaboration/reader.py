"""One attempt at reading, under one set of choices.

The same code runs twice. A draft solves for the sizes that were not written, and its terms serve only to carry shapes.
The final pass knows every size, so each of its terms is made and checked by `derive.terms.build`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

from derive.notation.choices import Amendment, Doubt, Gap, Note
from derive.notation.elaboration.sizes import Unifier
from derive.notation.elaboration.survey import Survey
from derive.notation.limits import MAX_DEPTH
from derive.notation.names import SQUARED
from derive.notation.printing.text import show_name
from derive.notation.scope import Family, Scope
from derive.notation.syntax import Kind, Node
from derive.terms import ONE, InputError, LimitError, Shape, Size, Span, Statement, Term

T = TypeVar("T")
Choices = Mapping[Hashable, int]
Meanings = Mapping[Kind, Callable[["Reader", Node], Term]]


class Reader:
    def __init__(
        self,
        meanings: Meanings,
        survey: Survey,
        scope: Scope,
        choices: Choices,
        solved: Mapping[Hashable, Size] | None = None,
        facts: Sequence[Statement] | None = None,
        *,
        is_lenient: bool = False,
    ) -> None:
        self.meanings, self.survey, self.scope, self.choices, self.solved = meanings, survey, scope, choices, solved
        self.is_draft = solved is None
        self.is_lenient = is_lenient  # the shapes did not fit, and any excuse is sought
        self.sizes = survey.sizes if self.is_draft else scope.sizes
        self.resized = changed_sizes(solved or {})
        self.unifier = Unifier()

        self.symbols: dict[str, Term] = {}
        self.definitions: dict[str, Term] = {}
        self.families: dict[str, Family] = {}
        self.notes: dict[Note, None] = {}
        self.doubts: dict[Hashable, Doubt] = {}
        self.gaps: dict[Gap, None] = {}
        self._facts, self.asks_for_facts = facts, False
        self.starts: dict[Size, int] = {}  # where the sums of each length start
        self.sums: dict[Node, Shape] = {}  # the shape of each a + b
        self.numbers: set[str] = set()  # the sizes that are used as numbers
        self.exponents: set[str] = set()  # the names in exponents
        self.transposing: dict[str, Node] = {}  # T, t and H, where they transpose what may be square

        self.has_mapped = False  # a function of numbers has been taken entry by entry
        self.by_entries: set[Node] = set()  # the sums inside such a function, which add a number to each entry
        self.is_in_given = True
        self.clause: Node | None = None  # a free index means one thing throughout a clause
        self.bound: dict[str, Term] = {}  # the indices of the sums around this place
        self.local: dict[str, Term] = {}  # the number that a function is defined of, where its letter is taken
        self.from_zero: set[str] = set()  # those of them that start at 0
        self.defining: list[str] = []

        self.costs: dict[Hashable, Sequence[float]] = {}  # of the options of each choice that was met
        self.consulted: list[Hashable] = []
        self.rests_on: dict[str, list[Hashable]] = {}  # the choices behind each definition
        self.suspects: list[Hashable] | None = None  # those behind the place that failed
        self.progress = self.depth = 0

    def choose(self, key: Hashable, *options: tuple[T, float]) -> T:
        """One of several readings, each with its cost. The first is the natural one; the search tries the others."""
        if len(options) > 1:
            self.costs[key] = [cost for _, cost in options]
            self.consulted.append(key)
        return options[min(self.choices.get(key, 0), len(options) - 1)][0]

    def doubt(self, key: Hashable, place: Span | None, *options: tuple[T, Amendment], reshapes: bool = False) -> T:
        """One of several natural readings. The others are tried too, even where the first fits.

        If the answer `reshapes` the formula, the search may also take another one to make the shapes fit.
        """
        if reshapes or self.is_lenient:
            self.choose(key, *((None, answer.cost if k else 0) for k, (_, answer) in enumerate(options)))
        taken = min(self.choices.get(key, 0), len(options) - 1)
        doubt = Doubt(key, tuple(answer for _, answer in options), taken, place)
        if len(options) > 1 and (key not in self.doubts or doubt.is_open):
            self.doubts[key] = doubt
        self.note("" if doubt.answer.licence == "stated" else doubt.answer.says)
        return options[taken][0]

    def excuse(self, key: Hashable, says: str, move: str) -> bool:
        """Whether an unusual reading is taken. None leads to a proof; it only stops a refutation by shapes."""
        usual = Amendment("", "", "stated")
        return self.is_lenient and self.doubt(("excuse", key), None, (False, usual), (True, Amendment(says, move)))

    def gap(self, question: str, place: Span | None, *symbols: str, spoils_proofs: bool = False) -> None:
        self.gaps.setdefault(Gap(question, frozenset(symbols), place, spoils_proofs))

    def ask_what(self, key: str, place: Span | None) -> None:
        question = f"What is {show_name(key)}? Define it with :=, or declare its shape if it is arbitrary."
        self.gaps.setdefault(Gap(question, frozenset([key, key + SQUARED]), place, lacks_facts=True))

    @property
    def facts(self) -> Sequence[Statement] | None:
        """Everything given, wherever it stands. It is None until a final pass has read it; asking brings another."""
        self.asks_for_facts = True
        return self._facts

    @contextmanager
    def at(self, node: Node) -> Iterator[None]:
        """Blame a failure in here on the choices made in here, and on this node if it names no place."""
        start = self._enter(node)
        try:
            yield
        except InputError as error:
            self._blame(error, node, start)
            raise
        self.depth, self.progress = self.depth - 1, self.progress + 1

    def _enter(self, node: Node) -> int:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise LimitError(f"written out, this has more than {MAX_DEPTH} levels; split it into steps", node.span)
        return len(self.consulted)

    def _blame(self, error: InputError, node: Node, start: int) -> None:
        error.span = error.span or node.span
        self.suspects = self.consulted[start:] if self.suspects is None else self.suspects

    def term(self, node: Node) -> Term:
        start = self._enter(node)  # as `at` does; a context manager would cost more than most nodes
        try:
            term = self.meanings[node.kind](self, node)
        except InputError as error:
            self._blame(error, node, start)
            raise
        self.depth, self.progress = self.depth - 1, self.progress + 1
        if node.reading:
            self.note(node.reading)
        return self.now(term) if self.is_draft else term.at(node.span or term.span)

    def note(self, says: str) -> None:
        if says:
            self.notes.setdefault(Note(says))

    def size(self, key: Hashable, *, may_be_one: bool = False) -> Size:
        """A size that was not written."""
        if self.solved is None:
            return self.unifier.unknown(key, may_be_one=may_be_one)
        return self.solved.get(key, ONE)

    def known(self, term: Term) -> Term:
        """A term from an earlier reading. In a draft, its invented sizes are unknowns again."""
        invented = [name for size in term.shape for name in size.names if name in self.scope.invented]
        if not (self.is_draft and invented):
            return term
        unknowns = {name: self.size(("invented", name)) for name in invented}
        return Term(term.op, term.args, Shape(*(size.replace(unknowns) for size in term.shape)), term.data)

    def now(self, term: Term) -> Term:
        """The term with what has been learnt of its shape."""
        if not self.unifier.values:
            return term
        shape = self.unifier.shape(term.shape)
        return term if shape == term.shape else Term(term.op, term.args, shape, term.data, term.span)

    def fit(self, left: Size, right: Size) -> bool:
        return self.unifier.unify(left, right)

    def fit_shapes(self, left: Shape, right: Shape) -> bool:
        return self.fit(left.rows, right.rows) and self.fit(left.cols, right.cols)

    def alike(self, *terms: Term) -> list[Term]:
        """The terms, with their shapes made the same if they can be. `build` reports it if they cannot."""
        for term in terms[1:]:
            self.fit_shapes(terms[0].shape, term.shape)
        return [self.now(term) for term in terms]

    def square(self, term: Term) -> Term:
        self.fit(*term.shape)
        return self.now(term)


def changed_sizes(solved: Mapping[Hashable, Size]) -> dict[str, Size]:
    """The invented sizes of the old scope that are now called otherwise."""
    invented = {key[1]: size for key, size in solved.items() if isinstance(key, tuple) and key[0] == "invented"}
    return {name: size for name, size in invented.items() if size != Size.of(name)}


def is_column(term: Term) -> bool:
    return term.shape.cols == ONE and not term.is_scalar


def is_row(term: Term) -> bool:
    return term.shape.rows == ONE and not term.is_scalar


def is_matrix(term: Term) -> bool:
    return ONE not in term.shape


def scalar(term: Term, what: str) -> Term:
    """For operations that have a meaning on matrices too, though not here: such a formula is unread, not false."""
    if not term.is_scalar:
        raise InputError(f"{what} is in the notation only for a scalar, and this is {term.shape}", term.span)
    return term
