"""Quadratic forms that multiplying out or rewriting has hidden: in a written vector, or by a given equation."""

from collections.abc import Iterator
from fractions import Fraction

from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Monomial, Polynomial, Word, flip, without
from derive.prover.search.inferences import Inference
from derive.prover.search.monomials import coefficient_of, is_open, right_factors, single
from derive.prover.search.squares import frames
from derive.prover.tactics.workspace import Workspace, first
from derive.rules import definiteness as rules
from derive.terms import ONE, Shape

_LONGEST_VECTOR = 4  # monomials


def by_quadratic_form(space: Workspace, fact: Fact) -> Inference | None:
    if not fact.value.is_scalar or space.depth > 2 or space.effort < 2:
        return None
    tactics = (_in_a_written_vector, _by_elimination, _at_an_eigenvector)
    return first(space.restate(step, fact.value) for tactic in tactics for step in tactic(space, fact))


def _is_a_sum_of_columns(value: Polynomial) -> bool:
    return value.shape.cols == ONE and not value.is_scalar and 1 < len(value) <= _LONGEST_VECTOR


def _in_a_written_vector(space: Workspace, fact: Fact) -> Iterator[Inference | None]:
    """gᵀMg for a sum g, such as a gradient. The leading word of g shows M."""
    value = fact.value
    for vector in dict.fromkeys(filter(_is_a_sum_of_columns, list(space.written.values()))):
        if vector.lead.atoms:
            continue
        word, order = vector.lead.word, vector.shape.rows
        parts = [
            (Monomial.of(frame.centre, frame.atoms), Fraction(c, vector.terms[vector.lead] ** 2))
            for m, c in value
            for frame in [next((frame for frame in frames(m, value.shape) if frame.outer == word), None)]
            if frame
        ]
        inner = Polynomial(Shape(order, order), parts)
        inner = (inner + inner.T) * Fraction(1, 2)
        if inner and not space.reduce(space.algebra.product(vector.T, inner, vector) - value):
            yield space.use(rules.GRAM[fact.kind is FactKind.DEFINITE], X=vector, G=inner)


def _equations(space: Workspace) -> list[Polynomial]:
    return [step.value for step in space.hypotheses(FactKind.ZERO) if _is_a_sum_of_columns(step.value)]


def _by_elimination(space: Workspace, fact: Fact) -> Iterator[Inference | None]:
    """Given XᵀXw = Xᵀy, rewriting removes the longer word. The square ‖X(v − w)‖² shows once the shorter is gone."""
    for equation in _equations(space):
        for last in (m for m in equation.terms if not m.atoms and m.word[-1] != equation.lead.word[-1]):
            meaning = single(last, equation.shape) - equation * Fraction(1, equation.terms[last])
            if (value := _replaced(fact.value, last.word, meaning)) != fact.value:
                yield space.show(fact.kind, value)


def _replaced(value: Polynomial, column: Word, meaning: Polynomial) -> Polynomial:
    """With the meaning in place of the column, at the end of each inner product."""
    for monomial, coefficient in list(value):
        words = [(atom, word) for atom in monomial.atoms if is_open(atom) for word in (atom.word, flip(atom.word))]
        for atom, word in [pair for pair in words if pair[1][-len(column) :] == column][:1]:
            change = Polynomial.spelled(word[: -len(column)]) * meaning - Polynomial.scalar(1, [atom])
            value += Polynomial.scalar(coefficient, without(monomial.atoms, [atom])) * change
    return value


def _at_an_eigenvector(space: Workspace, fact: Fact) -> Iterator[Inference | None]:
    """Given Av = μv with v ≠ 0, a + bμ is vᵀ(aI + bA)v / vᵀv."""
    is_strict = fact.kind is FactKind.DEFINITE
    for pencil, vector in (pair for equation in _equations(space) for pair in list(right_factors(equation))[:1]):
        number = coefficient_of((), pencil)
        if not pencil.shape.is_square or len(number) != 1 or not (share := fact.value.terms.get(number.lead)):
            continue
        matrix = fact.value * Polynomial.identity(pencil.shape.rows) - pencil * Fraction(
            share, number.terms[number.lead]
        )
        form = space.use(rules.GRAM[is_strict], X=vector, G=(matrix + matrix.T) * Fraction(1, 2))
        yield form and space.use(rules.MULTIPLE[is_strict], a=space.algebra.pinv(vector.T * vector), A=form.value)
