"""Bounds on ranks and on sizes."""

from collections.abc import Iterator
from itertools import combinations

from derive import operators as ops
from derive.kernel.normal_form import FactKind
from derive.kernel.polynomial import Polynomial
from derive.operators import ranks as rules
from derive.prover.search.inferences import Inference
from derive.prover.search.monomials import single
from derive.prover.tactics.workspace import Workspace
from derive.terms import Op

_MOST_SUMMANDS = 3


def _ranked(space: Workspace) -> list[Polynomial]:
    """The matrices whose rank was written."""
    terms = (term.args[0] for term in space.written if term.op is ops.rank)
    return list(dict.fromkeys(space.written[term] for term in terms if term in space.written))


def _products(matrix: Polynomial) -> Iterator[tuple[Polynomial, Polynomial]]:
    word = matrix.lead.word if len(matrix) == 1 else ()
    for cut in range(1, len(word)):
        yield matrix.split()[0] * Polynomial.spelled(word[:cut]), Polynomial.spelled(word[cut:])


def bounds(space: Workspace, value: Polynomial) -> Iterator[Inference | None]:
    if any(letter.op is Op.SIZE for letter in value.letters):
        for step in (step for step in space.facts(FactKind.INJECTIVE) if not step.value.shape.is_square):
            yield space.use(rules.ENOUGH_ROWS, X=step.value)
    ranked = _ranked(space)
    for matrix in ranked:
        parts = [single(m, matrix.shape) * c for m, c in matrix] if len(matrix) <= _MOST_SUMMANDS else []
        for part in parts:
            yield from _of_product(space, part)
        others = [other * sign for other in ranked if other.shape == matrix.shape for sign in (1, -1)]
        for part in (part for part in dict.fromkeys([*parts, *others]) if part in parts or matrix - part in others):
            yield space.use(rules.OF_SUM, X=part, Y=matrix - part) if part != matrix else None
        for other in (other for other in ranked if other.shape.rows == matrix.shape.cols):
            yield space.use(rules.SYLVESTER, X=matrix, Z=other) if not space.reduce(matrix * other) else None


def _of_product(space: Workspace, matrix: Polynomial) -> Iterator[Inference | None]:
    for left, right in _products(matrix):
        yield from (space.use(rule, X=left, Z=right) for rule in (rules.THROUGH_A_SIZE, rules.SYLVESTER))
    word, (rows, cols) = matrix.lead.word, matrix.shape
    for start, end in combinations(range(len(word) + 1), 2) if word[1:] else ():
        before = matrix.split()[0] * Polynomial.spelled(word[:start], rows)
        yield space.use(
            rules.OF_FACTOR, U=before, X=Polynomial.spelled(word[start:end]), Z=Polynomial.spelled(word[end:], cols)
        )


def cancel_independent(space: Workspace) -> None:
    for matrix in _ranked(space):
        for left, right in (*_products(matrix), *_products(matrix.T)):
            space.learn(space.use(rules.BEHIND_INDEPENDENT, X=left, Z=right))
