"""What holds of each entry, carried to the vectors and tables of entries, and the other way round."""

from collections.abc import Iterator
from typing import NamedTuple

from derive import operators as ops
from derive.kernel.entries import picked
from derive.kernel.letters import value_of
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Atom, Letter, Monomial, Polynomial, Word, first_row, flip, total, without
from derive.kernel.renaming import entries_of, spare_unit
from derive.prover.search.inferences import Inference, Picked
from derive.prover.search.monomials import atoms_of, spellings
from derive.prover.tactics.equalities import by_clearing
from derive.prover.tactics.structure import sum_over
from derive.prover.tactics.workspace import Workspace
from derive.terms import ONE, Op, Shape

_MOST_CUTS = 24


def pick(space: Workspace, value: Polynomial) -> Inference | None:
    """That the value equals itself with its entries picked."""
    change = value - picked(space.algebra, value)
    return space.keep(Picked(Fact(FactKind.ZERO, change), value)) if change else None


def pick_entries(space: Workspace, value: Polynomial) -> None:
    for monomial in (monomial for monomial in value.terms if value.indices):
        for part in (*((atom,) for atom in monomial.atoms), monomial.atoms):
            space.learn(pick(space, Polynomial.scalar(1, part)))
        space.learn(pick(space, Polynomial(value.shape, [(monomial, 1)])))


def _is_of_entries(letter: Letter) -> bool:
    """Whether it is a vector or a table of a function's values, or a diagonal matrix or ⊙ with one."""
    if letter.op in (ops.diag, ops.hadamard):
        return any(_is_of_entries(inner) for arg in letter.args for inner in arg.letters)
    return letter.op is Op.SUM and entries_of(value_of(letter)) is not None


class _Cut(NamedTuple):
    """A place in a monomial at which I = Σ eeᵀ can stand: in its word, or in that of an atom."""

    monomial: Monomial
    atom: Atom | None
    word: Word
    place: int

    def opened(self, space: Workspace, e: Polynomial, shape: Shape) -> Polynomial:
        word, place, atoms = self.word, self.place, self.monomial.atoms
        through = space.algebra.product(Polynomial.spelled(word[:place]), e) * (e.T * Polynomial.spelled(word[place:]))
        if self.atom is None:
            return Polynomial.scalar(1, atoms) * through
        rest = Polynomial(shape, [(Monomial.of(self.monomial.word, without(atoms, [self.atom])), 1)])
        return space.algebra.trace(through) * rest


def _cuts(monomial: Monomial) -> Iterator[tuple[_Cut, Letter]]:
    """Each with the letter beside it, whose rows it runs over."""
    for atom, word in ((None, monomial.word), *((atom, atom.word) for atom in dict.fromkeys(monomial.atoms))):
        for place, letter in enumerate(word):
            if letter.shape.rows != ONE:
                yield _Cut(monomial, atom, word, place), letter
            if letter.shape.cols != ONE and (letter.is_row or place == len(word) - 1):
                yield _Cut(monomial, atom, word, place + 1), letter.T


def _entry_forms(space: Workspace, value: Polynomial) -> Iterator[tuple[Polynomial, tuple[Letter, ...]]]:
    """Each run of letters that is made entry by entry, as its typical entry in its place, with its indices."""
    words = [m.word for m in value.terms] + [word for atom in atoms_of(value) for word in spellings(atom)[:1]]
    for word in dict.fromkeys([*words, *map(flip, words)]):
        for start, letter in enumerate(word):
            if letter.is_row or (start and word[start - 1].op is ops.diag):
                continue
            end = next((k for k in range(start, len(word)) if word[k].op is not ops.diag), len(word))
            stop = next((k + 1 for k in range(end, len(word)) if word[k].is_column), None)
            for run in dict.fromkeys([word[start:end], word[start:stop] if stop else (), word[start : end + 1]]):
                if any(map(_is_of_entries, run)) and first_row(run) is None:
                    yield _typical(space, Polynomial.spelled(run))


def _typical(space: Workspace, run: Polynomial) -> tuple[Polynomial, tuple[Letter, ...]]:
    e = spare_unit(space.algebra, run.shape.rows, run.indices)
    if run.shape.cols == ONE:
        return (e.T * run) * e, e.letters
    if all(letter.op is ops.diag for letter in run.letters):
        return (e.T * run * e) * e * e.T, e.letters
    f = spare_unit(space.algebra, run.shape.cols, run.indices | e.indices)
    return (e.T * run * f) * e * f.T, (*e.letters, *f.letters)


def simplify_runs(space: Workspace, value: Polynomial) -> None:
    """Where the typical entry of a run reduces, so does the run."""
    for body, indices in list(_entry_forms(space, value)):
        entry = picked(space.algebra, body)
        if change := entry - space.reduce(entry):
            step = space.show(FactKind.ZERO, change)
            for index in indices:
                step = sum_over(space, step, index)
            space.learn(step)


def termwise(space: Workspace, value: Polynomial) -> None:
    """The monomials that differ only in a function of one index may cancel at each value of it."""
    groups: dict[tuple[Monomial, Letter], dict[Monomial, Polynomial]] = {}
    for monomial, coefficient in value:
        for cut, letter in list(_cuts(monomial))[:_MOST_CUTS]:
            e = spare_unit(space.algebra, letter.shape.rows, value.indices)
            body = picked(space.algebra, cut.opened(space, e, value.shape)) * coefficient
            if len(body) == 1:
                groups.setdefault((_frame(body.lead, e.letters[0]), e.letters[0]), {}).setdefault(monomial, body)
    for (_, index), bodies in groups.items():
        if len(bodies) > 1 and any(_is_of_entries(x) for m in bodies for x in m.letters()):
            space.learn(sum_over(space, by_clearing(space, total(value.shape, bodies.values())), index))


def _frame(monomial: Monomial, e: Letter) -> Monomial:
    """Without the atoms that are functions of the index alone."""
    kept = [atom for atom in monomial.atoms if {index for x in atom.word for index in x.indices} != {e}]
    return Monomial.of(monomial.word, [atom for atom in kept if any(x.indices or not x.args for x in atom.word)])


def by_typical_entry(space: Workspace, fact: Fact) -> Inference | None:
    """A sum of products of diagonal matrices has the sign of its typical entry."""
    value = fact.value
    words = [monomial.word for monomial in value.terms]
    if value.is_scalar or not any(words) or any(x.op is not ops.diag for word in words for x in word):
        return None
    e = spare_unit(space.algebra, value.shape.rows, value.indices)
    entry = picked(space.algebra, e.T * value * e)
    return space.restate(sum_over(space, space.show(fact.kind, entry), e.letters[0], as_diagonal=True), value)
