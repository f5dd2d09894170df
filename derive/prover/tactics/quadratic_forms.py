"""Quadratic forms that multiplying out or rewriting has hidden: in a written vector, or by a given equation."""

from collections.abc import Iterator
from fractions import Fraction

from derive import operators as ops
from derive.kernel.letters import sole_letter, value_of
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Monomial, Polynomial, Word, flip, without
from derive.operators.singular_values import CONTRACTION
from derive.prover.search.inferences import Inference
from derive.prover.search.monomials import coefficient_of, is_open, right_factors, single
from derive.prover.search.squares import frames
from derive.prover.tactics.elementary import as_size
from derive.prover.tactics.workspace import Workspace, first
from derive.rules import definiteness as rules
from derive.terms import ONE, Op, Shape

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


def by_contraction(space: Workspace, fact: Fact) -> Inference | None:
    """c²‖x‖² ≥ ‖Mx‖², from c ≥ ‖M‖₂. So too for Mᵏ and cᵏ."""
    value = fact.value
    if fact.kind is FactKind.DEFINITE or not value.is_scalar or space.depth > 2 or ops.norm not in space.operators:
        return None
    for matrix, vector in _images(space):
        letter = sole_letter(matrix)
        k = as_size(letter.args[1]) if letter is not None and letter.op is ops.power else ONE
        base = letter.args[0] if letter is not None and letter.op is ops.power else matrix
        image = space.algebra.product(matrix, vector)
        if not k or not k.is_positive or not (image.T * image).terms.keys() & value.terms.keys():
            continue
        numbers = [x for x in space.written.values() if x.is_scalar and len(x) <= 2]
        numbers += [value_of(x) for x in value.letters if x.op is ops.pinv and x.shape.is_scalar]
        for number in dict.fromkeys([Polynomial.scalar(), *numbers]):
            bound = space.algebra.power(number, space.algebra.size(k)) * vector
            if space.algebra.product(bound.T, bound) - image.T * image == value:
                step = space.use(CONTRACTION, A=base, a=number, k=k)
                return step and space.use(rules.GRAM.weak, X=vector, G=step.value)
    return None


def _images(space: Workspace) -> Iterator[tuple[Polynomial, Polynomial]]:
    """M and x, for each ‖Mx‖ that was written with a symmetric M."""
    for term in [term.args[0] for term in space.written if term.op is ops.norm and term.args[0].op is Op.MUL]:
        factors = [space.written[factor] for factor in term.args if factor in space.written]
        for cut in range(1, len(factors)) if len(factors) == len(term.args) and term.shape.cols == ONE else ():
            matrix, vector = space.algebra.product(*factors[:cut]), space.algebra.product(*factors[cut:])
            if matrix == matrix.T and not matrix.is_scalar and not vector.is_scalar:
                yield matrix, vector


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
