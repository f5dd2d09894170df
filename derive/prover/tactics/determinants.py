"""Determinants are taken apart into those of factors, and det(A + UV) is brought to det A · det(I + A⁻¹UV)."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, islice

from derive import operators as ops
from derive.kernel.letters import sole_letter, value_of
from derive.kernel.normal_form import FactKind
from derive.kernel.polynomial import Letter, Polynomial
from derive.operators import determinants as rules
from derive.operators import ranks
from derive.prover.search.monomials import left_factors, right_factors, single
from derive.prover.tactics.elementary import as_size
from derive.prover.tactics.structure import blocks
from derive.prover.tactics.workspace import Workspace

_LAST_TO_PIVOT = 3  # generation: pivoting on what a pivot gave would never end


def describe_determinant(space: Workspace, letter: Letter) -> None:
    (value,) = letter.args
    order = value.shape.rows
    if not order.multiples and order.constant in rules.SMALL:
        space.learn(space.use(rules.SMALL[order.constant], A=value))
    for left, right in (pair for pair in right_factors(value) if not pair[1].shape.is_square):
        with space.limited(1):
            space.learn(space.use(ranks.TOO_NARROW, X=left, V=right))
    if _factor(space, value):
        return
    if halves := blocks(space, value):
        _eliminate(space, value, *halves)
        return
    unit = Polynomial.identity(order)
    if value.terms.get(unit.lead) == 1:
        for left, right in (*islice(right_factors(value - unit), 1), *islice(left_factors(value - unit), 1)):
            space.learn(space.use(rules.SYLVESTER, X=left, V=right))
    generation = space.generations[letter]
    if len(value) > 1 and (not generation or (generation <= _LAST_TO_PIVOT and space.reduce(value) == value)):
        for pivot in _parts(space, value):
            if pivot != unit and space.show(FactKind.INJECTIVE, pivot):
                space.learn(space.use(rules.PRODUCT, A=pivot, B=unit + space.algebra.pinv(pivot) * (value - pivot)))
    _conjugate(space, value)
    for kernel in (x for step in space.facts(FactKind.INJECTIVE) if (x := step.value).shape.rows == order):
        if not space.reduce(value * kernel):
            space.learn(space.use(rules.SINGULAR, A=value, V=kernel))


def describe_adjugate(space: Workspace, letter: Letter) -> None:
    if not letter.shape.rows.multiples and (rule := rules.SMALL_ADJUGATE.get(letter.shape.rows.constant)):
        space.learn(space.use(rule, A=letter.args[0]))


def cayley_hamilton(space: Workspace, value: Polynomial) -> None:
    """For each letter of a small order that stands that many times in a row, or beside its inverse."""
    words = [word for m in value.terms for word in (m.word, *(atom.word for atom in m.atoms))]
    for letter in value.letters:
        order = letter.shape.rows.constant if letter.shape.is_square and not letter.shape.rows.multiples else 0
        if order in rules.CAYLEY_HAMILTON and letter.op is ops.pinv:
            space.learn(space.use(rules.CAYLEY_HAMILTON[order], A=letter.args[0]))
        elif order in rules.CAYLEY_HAMILTON and any(word.count(letter) >= order for word in words):
            space.learn(space.use(rules.CAYLEY_HAMILTON[order], A=value_of(letter)))


def _factor(space: Workspace, value: Polynomial) -> bool:
    scalar, rest = value.split()
    if len(value) > 1 and value.terms[min(value.terms)] < 0:
        scalar, rest = -scalar, -rest
    if scalar.constant != 1:
        space.learn(space.use(rules.MULTIPLE, a=scalar, A=rest))
        if len(value) == 1:
            return True
    letter = sole_letter(value)
    if letter is not None and letter.op is ops.power and (k := as_size(letter.args[1])) and k.is_positive:
        return space.learn(space.use(rules.POWER, A=letter.args[0], k=k))
    if letter is not None and letter.op in (ops.pinv, ops.power):
        space.learn(space.use(rules.PRODUCT, A=value, B=letter.args[0] if letter.op is ops.pinv else value))
        return True
    for left, right in (*right_factors(value), *left_factors(value)):
        if right.shape.is_square and value not in (left, right):
            return space.learn(space.use(rules.PRODUCT, A=left, B=right))
    return False


def _conjugate(space: Workspace, value: Polynomial) -> None:
    """Similar matrices have one determinant: RV = (RVR⁻¹)R."""
    last = Polynomial.spelled(value.lead.word[-1:], value.shape.rows)
    if value.lead.length > 2 and last.shape.is_square and space.show(FactKind.INJECTIVE, last):
        similar = space.reduce(last * value * space.algebra.pinv(last))
        if similar.lead.length < value.lead.length:
            space.learn(space.use(rules.PRODUCT, A=last, B=value))
            space.learn(space.use(rules.PRODUCT, A=similar, B=last))
            space.meet(space.algebra.pinv(space.algebra.apply(ops.det, last)))


def _parts(space: Workspace, value: Polynomial) -> Iterator[Polynomial]:
    """Single monomials of the value, and sums of several whose inverse is in the problem."""
    yield from (single(monomial, value.shape) * coefficient for monomial, coefficient in value)
    for inverse in space.letters(ops.pinv):
        for part in dict.fromkeys([inverse.args[0], inverse.args[0].T]):
            if part.shape == value.shape and len(part) > 1 and part.terms.keys() < value.terms.keys():
                yield Polynomial(value.shape, [(m, c) for m, c in value if m in part.terms])


def _eliminate(space: Workspace, value: Polynomial, top: Polynomial, bottom: Polynomial) -> None:
    """Block elimination: the matrix is a unit triangular one times a triangular one."""

    def block(rows: Polynomial, cols: Polynomial) -> Polynomial:
        return space.reduce(rows.T * value * cols)

    first, upper, lower, last = (block(rows, cols) for rows in (top, bottom) for cols in (top, bottom))
    if not lower or not upper:
        blocks = (first.T, lower.T, last.T) if lower else (first, upper, last)
        space.learn(space.use(rules.TRIANGULAR, **dict(zip("GXA", blocks, strict=True))))
        return
    for pivot, other in ((top, bottom), (bottom, top)):
        if space.show(FactKind.INJECTIVE, block(pivot, pivot)):
            shear = other * block(other, pivot) * space.algebra.pinv(block(pivot, pivot)) * pivot.T
            unit = Polynomial.identity(value.shape.rows)
            space.learn(space.use(rules.PRODUCT, A=unit - shear, B=value))


def multiply_out(space: Workspace, value: Polynomial) -> None:
    """det A · det B in the goal may be the determinant of a product that has been expanded."""
    cayley_hamilton(space, value)
    for monomial in value.terms:
        args = [atom.word[0].args[0] for atom in monomial.atoms if atom.word[0].op is ops.det]
        for left, right in combinations(args, 2):
            if left.shape == right.shape and (len(left) * len(right) > 1 or _are_diagonal(left, right)):
                for one, other in dict.fromkeys([(left, right), (right, left), (left.T, right), (left, right.T)]):
                    space.learn(space.use(rules.PRODUCT, A=one, B=other))


def _are_diagonal(*values: Polynomial) -> bool:
    return all(letter.op is ops.diag for value in values for letter in value.letters)


def of_equations(space: Workspace) -> None:
    """QᵀQ = I says something about det Q, and XᵀX = VDVᵀ about det(XᵀX + λI)."""
    asked = space.stated(ops.det)
    for step in space.hypotheses(FactKind.ZERO) if asked else ():
        value = step.value
        if value.shape.is_square and len(value) in (1, 2):
            space.meet(space.algebra.apply(ops.det, single(value.lead, value.shape)))
            shorter = min(value.terms)
            for letter in (letter for letter in asked if letter.args[0].shape == value.shape and shorter.word):
                share = Fraction(letter.args[0].terms.get(shorter, 0), value.terms[shorter])
                space.learn(space.congruent(letter, letter.args[0] - value * share))
