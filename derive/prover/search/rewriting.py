"""Reduction: each equation rewrites its largest monomial, in words and inside traces, to smaller ones."""

from bisect import insort
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from derive.kernel.algebra import Algebra
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Atom, Monomial, Polynomial, Rational, Word, without
from derive.prover.search.inferences import Combined, Inference, Row
from derive.prover.search.monomials import divided, spellings
from derive.terms import Shape


class Equation(NamedTuple):
    step: Inference
    lead: Monomial


class Reduction(NamedTuple):
    """The value is the remainder plus the rows."""

    remainder: Polynomial
    rows: list[Row]


class Rewriting:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self.equations: dict[Inference, Equation] = {}
        self._by_lead: dict[Word | Atom, list[Equation]] = {}
        self._lengths: list[int] = []
        self._moves: dict[tuple[Monomial, Shape], tuple[Row, Polynomial] | None] = {}

    def insert(self, equation: Equation) -> None:
        lead = equation.lead
        self.equations[equation.step] = equation
        self._by_lead.setdefault(lead.word or lead.atoms[0], []).append(equation)
        if lead.word and lead.length not in self._lengths:
            insort(self._lengths, lead.length)
        self._moves = {key: move for key, move in self._moves.items() if move}

    def remove(self, equation: Equation) -> None:
        del self.equations[equation.step]
        self._by_lead[equation.lead.word or equation.lead.atoms[0]].remove(equation)
        self._moves = {
            key: move for key, move in self._moves.items() if not move or move[0].source is not equation.step
        }

    def reduce(self, value: Polynomial) -> Reduction:
        terms, pending = dict(value.terms), sorted(value.terms)
        rows: list[Row] = []
        while pending:
            monomial = pending.pop()
            if not terms[monomial] or not (move := self.move(monomial, value.shape)):
                continue
            row, product = move
            factor = _quotient(terms[monomial], product.terms[monomial])
            rows.append(row._replace(factor=factor))
            self.algebra.spend(len(product))
            for other, coefficient in product:
                if other not in terms:
                    insort(pending, other)
                terms[other] = terms.get(other, 0) - factor * coefficient
        return Reduction(Polynomial(value.shape, terms.items()) if rows else value, rows)

    def __call__(self, value: Polynomial) -> Polynomial:
        return self.reduce(value).remainder

    def vanishes(self, value: Polynomial) -> Inference | None:
        remainder, rows = self.reduce(value)
        return None if remainder else Combined(Fact(FactKind.ZERO, value), rows)

    def restate(self, step: Inference | None, value: Polynomial) -> Inference | None:
        """The same fact about another value, if the equations make the two equal."""
        if step is None or step.value == value:
            return step
        remainder, rows = self.reduce(value - step.value)
        return None if remainder else Combined(Fact(step.fact.kind, value), rows, step)

    def move(self, monomial: Monomial, shape: Shape) -> tuple[Row, Polynomial] | None:
        """A multiple of an equation whose largest monomial is this one."""
        if (monomial, shape) not in self._moves:
            self.algebra.spend(1 + monomial.length // 2 + sum(len(atom.word) for atom in monomial.atoms))
            self._moves[monomial, shape] = None
            for row in self._matches(monomial, shape):
                self.algebra.spend(4 + 2 * len(row.source.value))
                product = row.value(self.algebra)
                # Under a trace the order of words is not kept, so a match may lead upwards.
                if product and product.lead == monomial:
                    self._moves[monomial, shape] = row, product
                    break
        return self._moves[monomial, shape]

    def _matches(self, monomial: Monomial, shape: Shape) -> Iterator[Row]:
        word, atoms = monomial.word, monomial.atoms
        for atom in dict.fromkeys(atoms):
            for step, rest in self._leading(atom, atoms):
                yield Row(step, Polynomial(shape, [(Monomial.of(word, rest), 1)]))
        for length in self._lengths:
            for start in range(len(word) - length + 1):
                for step, rest in self._leading(word[start : start + length], atoms):
                    left = Polynomial.scalar(1, rest) * Polynomial.spelled(word[:start])
                    yield Row(step, left, Polynomial.spelled(word[start + length :]))
        for atom in dict.fromkeys(atoms):
            others = tuple(without(atoms, [atom]))
            for spelling in spellings(atom):
                for length in self._lengths:
                    for step, rest in self._leading(spelling[:length], others) if length <= len(spelling) else ():
                        left = Polynomial(shape, [(Monomial.of(word, rest), 1)])
                        yield Row(step, left, Polynomial.spelled(spelling[length:]), "trace")

    def _leading(self, part: Word | Atom, atoms: tuple[Atom, ...]) -> list[tuple[Inference, list[Atom]]]:
        """The equations that lead with this part and some of these atoms, each with the atoms left over."""
        equations = self._by_lead.get(part)
        if not equations:
            return []
        return [(step, rest) for step, lead in equations if (rest := divided(atoms, lead.atoms)) is not None]


def _quotient(a: Rational, b: Rational) -> Rational:
    return a * b if b in (1, -1) else Fraction(a, b)
