"""Gröbner completion: where two leading monomials overlap, the two ways to rewrite give a new equation."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count

from derive.kernel.algebra import Algebra
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Atom, Monomial, Polynomial, Word, first_row, flip, total, without
from derive.prover.search.inferences import Combined, Inference, Row
from derive.prover.search.monomials import divided, is_open, spellings
from derive.prover.search.rewriting import Equation, Rewriting

# (word before, equation, word after), twice: the two products share their leading monomial.
_Overlap = tuple[Word, Equation, Word, Word, Equation, Word]


class Contradiction(Exception):
    """The equations make a number zero that is not. The argument is the step that says so."""


class Completion(Rewriting):
    def __init__(self, algebra: Algebra) -> None:
        super().__init__(algebra)
        self._overlaps: list[tuple[int, int, bool, _Overlap]] = []
        self._tickets = count()
        self._studied: set[tuple[Inference, Atom, tuple[Atom, ...]]] = set()

    def add(self, *rows: Row) -> bool:
        """Take in the sum of some rows, with its transpose. Whether it was news."""
        pending: list[Sequence[Row]] = [rows]
        is_news = False
        while pending:
            step = self._reduced(pending.pop())
            if step is None:
                continue
            is_news, value = True, step.value
            if not value.lead.word and not value.is_scalar:
                pending.append([Row(step, op="trace")])
                continue
            if value.constant is not None:
                raise Contradiction(step)
            new = Equation(step, value.lead)
            self.algebra.spend(len(self.equations))
            for old in [old for old in self.equations.values() if _occurs(new.lead, old.lead)]:
                self.remove(old)
                pending.append([Row(old.step)])
            self.insert(new)
            self._find_overlaps(new)
            if value != value.T:
                pending.append([Row(step, op="transpose")])
        return is_news

    def advance(self, work: int, goal: Polynomial | None = None) -> None:
        """Resolve overlaps, shortest first, until about this much work is done or the goal reduces to zero."""
        stop = self.algebra.budget - work
        while self._overlaps and self.algebra.budget > stop:
            *_, is_cyclic, overlap = heappop(self._overlaps)
            is_current = overlap[1].step in self.equations and overlap[4].step in self.equations
            if is_current and self.add(*self._difference(overlap, is_cyclic)) and goal and not (goal := self(goal)):
                return

    @property
    def is_complete(self) -> bool:
        return not self._overlaps

    def study(self, atoms: tuple[Atom, ...]) -> None:
        """Add what reduction alone misses about a product of atoms."""
        for atom in dict.fromkeys(atoms):
            for word in spellings(atom):
                remainder, rows = self.reduce(spelled := Polynomial.spelled(word))
                if rows:
                    self.add(Row(Combined(Fact(FactKind.ZERO, spelled - remainder), rows), op="trace"))
            for step, lead in list(self.equations.values()) if spellings(atom) else ():
                if lead.word and (step, atom, atoms) not in self._studied:
                    self._studied.add((step, atom, atoms))
                    for row in _meetings(step, lead, atom, without(atoms, [atom, *lead.atoms])):
                        self.add(row)

    def _reduced(self, rows: Sequence[Row]) -> Inference | None:
        parts = [row.value(self.algebra) for row in rows]
        self.algebra.spend(sum(4 + 2 * len(part) for part in parts))
        remainder, used = self.reduce(total(parts[0].shape, parts))
        if not remainder:
            return None
        scale = Fraction(1, remainder.terms[remainder.lead])
        scaled = [
            row._replace(factor=row.factor * sign * scale) for sign, some in ((1, rows), (-1, used)) for row in some
        ]
        return Combined(Fact(FactKind.ZERO, remainder * scale), scaled)

    def _find_overlaps(self, new: Equation) -> None:
        for old in self.equations.values():
            for first, second in dict.fromkeys([(new, old), (old, new)]):
                extra = len(first.lead.atoms) + len(without(second.lead.atoms, first.lead.atoms))
                for is_cyclic, overlap in _overlaps(first, second):
                    degree = 2 * (first.lead.length + len(overlap[2])) + extra + is_cyclic
                    heappush(self._overlaps, (degree, next(self._tickets), is_cyclic, overlap))

    def _difference(self, overlap: _Overlap, is_cyclic: bool) -> Iterator[Row]:
        one, other = overlap[:3], overlap[3:]
        for (before, equation, after), (_, partner, _), sign in ((one, other, 1), (other, one, -1)):
            atoms = Polynomial.scalar(sign, without(partner.lead.atoms, equation.lead.atoms))
            if is_cyclic:
                yield Row(equation.step, atoms, Polynomial.spelled(after), "trace")
            else:
                yield Row(equation.step, atoms * Polynomial.spelled(before), Polynomial.spelled(after))


def _meetings(step: Inference, lead: Monomial, atom: Atom, beside: list[Atom]) -> Iterator[Row]:
    """Multiples of an equation in whose leading monomial the atom comes about."""
    for word in spellings(atom) if lead.atoms else ():
        if word[: lead.length] == lead.word:
            yield Row(step, Polynomial.scalar(1, beside), Polynomial.spelled(word[lead.length :]), "trace")
    # …uvᵀ… meets the atom vᵀ…w when it is multiplied by the rest of the atom.
    if is_open(atom) and (row := first_row(lead.word)):
        tail = lead.word[row:]
        for word in (atom.word, flip(atom.word)):
            if word[: len(tail)] == tail:
                yield Row(step, right=Polynomial.spelled(word[len(tail) :]))


def _overlaps(first: Equation, second: Equation) -> Iterator[tuple[bool, _Overlap]]:
    u, v = first.lead.word, second.lead.word
    if not v:
        if first is not second and set(first.lead.atoms) & set(second.lead.atoms):
            yield False, ((), first, (), u, second, ())
        return
    for start in range(len(u)):
        shared = len(u) - start
        if shared >= len(v):
            if u[start : start + len(v)] == v and first is not second:
                yield False, ((), first, (), u[:start], second, u[start + len(v) :])
        elif start and u[start:] == v[:shared]:
            yield False, ((), first, v[shared:], u[:start], second, ())
            # Under a trace the end of v can also overlap the start of u.
            for wrapped in range(1, min(start, len(v) - shared) + 1):
                if v[-wrapped:] == u[:wrapped]:
                    yield True, ((), first, v[shared:-wrapped], (), second, u[wrapped:start])


def _occurs(part: Monomial, whole: Monomial) -> bool:
    if (atoms := divided(whole.atoms, part.atoms)) is None:
        return False
    words = [whole.word, *(word for atom in atoms for word in spellings(atom))]
    return any(word[k : k + part.length] == part.word for word in words for k in range(len(word) + 1))
