"""Eigenvalues and singular values. A bound on one becomes an order of matrices, and an equation two such bounds."""

from collections.abc import Iterator

from derive import operators as ops
from derive.kernel.letters import sole_letter, value_of
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Atom, Letter, Monomial, Polynomial, flip, without
from derive.operators import eigenvalues as rules
from derive.operators import singular_values as singular
from derive.operators.eigenvalues import EigenvalueRules, eigenvalues, largest_eigenvalue, smallest_eigenvalue
from derive.operators.extremes import largest
from derive.operators.kronecker_products import kron
from derive.operators.singular_values import smallest_singular_value
from derive.prover.search.inferences import Inference
from derive.prover.search.monomials import atoms_of, coefficient_of
from derive.prover.tactics.elementary import HALF, as_size, describe_norm
from derive.prover.tactics.workspace import Workspace, first, sign_kind
from derive.rules import definiteness
from derive.terms import SCALAR, Op, Size

_SINGULAR = (ops.spectral_norm, smallest_singular_value)
_KINDS = (eigenvalues, largest_eigenvalue, *_SINGULAR)
_EFFORT_TO_SQUEEZE = 3


def is_turned(space: Workspace, letter: Letter) -> bool:
    """Whether λ_max(A) is better called −λ_min(−A), so that the working speaks of what was written."""
    written = (value for term, value in space.written.items() if term.op is smallest_eigenvalue)
    return all(c < 0 for _, c in letter.args[0]) or -value_of(letter) in written


def describe_largest(space: Workspace, letter: Letter) -> None:
    (value,) = letter.args
    _take_apart(space, *((rules.SMALLEST, -value) if is_turned(space, letter) else (rules.LARGEST, value)), {})
    if value.shape.rows == Size.of(2) and any(x.op is Op.BLOCK for x in value.letters):
        space.learn(space.use(rules.BY_THE_FORMULA, A=value))
    if len(value) != 1 or value.lead.atoms or abs(sign := value.terms[value.lead]) != 1:
        return
    matrix, is_smallest = value * sign, sign < 0
    _of_word(space, rules.SMALLEST if is_smallest else rules.LARGEST, matrix, {})
    if matrix.shape.rows == Size.of(2):
        for rule in rules.OF_ORDER_TWO:
            space.learn(space.use(rule, A=matrix))
    if (inner := sole_letter(matrix)) is not None and inner.op is ops.pinv:
        space.learn(space.use(rules.OF_INVERSE[is_smallest], A=inner.args[0]))
    elif inner is not None and inner.op is kron and inner.args[0].shape.is_square:
        space.learn(space.use(rules.OF_KRONECKER[is_smallest], G=inner.args[0], A=inner.args[1]))
    elif (word := matrix.lead.word) and len(word) % 2 == 0 and word == flip(word):
        root = Polynomial.spelled(word[len(word) // 2 :])
        if is_smallest and space.show(FactKind.DEFINITE, space.algebra.size(root.shape.cols - root.shape.rows)):
            space.learn(space.use(rules.OF_SINGULAR, A=matrix))
        if not is_smallest and (_has_gram(space, root * root.T) or root.shape.rows == SCALAR.rows):
            space.learn(space.use(singular.LARGEST_OF_GRAM, X=root))


def _has_gram(space: Workspace, gram: Polynomial) -> bool:
    return any(letter.args[0] == gram for letter in space.stated(largest_eigenvalue))


def describe_eigenvalues(space: Workspace, letter: Letter) -> None:
    (value,) = letter.args
    for rule in (*rules.FIRST_AND_LAST, singular.LARGEST_SIZE) if space.stated(largest) else ():
        space.learn(space.use(rule, A=value))
    for unit in (value_of(unit) for unit in space.letters(Op.UNIT) if unit.shape == letter.shape):
        _take_apart(space, rules.ANY, value, {"i": unit})
        if len(value) == 1 and not value.lead.atoms and value.terms[value.lead] == 1:
            _of_word(space, rules.ANY, value, {"i": unit})


def _take_apart(space: Workspace, laws: EigenvalueRules, value: Polynomial, place: dict[str, Polynomial]) -> None:
    """cA + dI"""
    unit, shift = Polynomial.identity(value.shape.rows), coefficient_of((), value)
    if not (rest := value - shift * unit):
        space.learn(space.use(laws.constant, a=shift, n=value.shape.rows, **place))
    elif shift:
        space.learn(space.use(laws.shift, A=rest, a=shift, **place))
    else:
        scalar, rest = value.split()
        for sign in (sign for sign in (1, -1) if (scalar * sign).constant != 1):
            space.learn(space.use(laws.multiple, A=rest * sign, a=scalar * sign, **place))


def _of_word(space: Workspace, laws: EigenvalueRules, matrix: Polynomial, place: dict[str, Polynomial]) -> None:
    word, inner = matrix.lead.word, sole_letter(matrix)
    if space.equations(matrix * matrix) == matrix:
        space.learn(space.use(laws.power, A=matrix, k=Size.of(2), **place))
    if space.stated(ops.det):
        space.learn(space.use(laws.singular, A=matrix, **place))
    if inner is not None and inner.op is ops.power:
        base, exponent = inner.args
        if exponent == HALF:
            space.learn(space.use(laws.root, A=base, **place))
        elif (k := as_size(exponent)) and k.is_positive:
            space.learn(space.use(laws.power, A=base, k=k, **place))
    for cut in (cut for cut in range(1, len(word)) if word[cut].shape.rows == matrix.shape.rows):
        left, right = Polynomial.spelled(word[:cut]), Polynomial.spelled(word[cut:])
        if word == word[:cut] * (len(word) // cut):
            space.learn(space.use(laws.power, A=left, k=Size.of(len(word) // cut), **place))
        elif not space.reduce(right * left - (right * left).T):
            space.learn(space.use(laws.cyclic, A=left, B=right, **place))


def describe_singular_value(space: Workspace, letter: Letter) -> None:
    """Of the spectral norm, and of the smallest singular value."""
    (value,) = letter.args
    scalar, rest = value.split_with_sign()
    if scalar.constant != 1 and letter.op is smallest_singular_value:
        space.learn(space.use(singular.SMALLEST_MULTIPLE, a=scalar, X=rest))
    if (inner := sole_letter(value)) is not None and inner.op is ops.pinv:
        for side in (inner.args[0], inner.args[0].T):
            space.learn(space.use(singular.OF_INVERSE[letter.op], X=side))
    elif inner is not None and inner.op is kron and letter.op is ops.spectral_norm:
        space.learn(space.use(singular.OF_KRONECKER, X=inner.args[0], U=inner.args[1]))
    if value.shape.is_square:
        space.learn(space.use(singular.OF_SEMIDEFINITE[letter.op], A=value))
    if value.shape.is_square and letter.op is ops.spectral_norm and ops.larger in space.operators:
        for step in filter(None, (space.use(rule, A=value) for rule in singular.OF_SYMMETRIC)):
            space.meet(ends := value_of(letter) - step.value)
            stated = [space.reduce(value_of(x)) for x in space.goal.letters if x.op is ops.larger]
            space.learn(step if space.reduce(ends) in stated else None)
    word = value.lead.word if len(value) == 1 and scalar.constant == 1 else ()
    if letter.op is ops.spectral_norm and (cut := next((k for k, x in enumerate(word) if x.is_row), 0)):
        space.learn(
            space.use(singular.OF_OUTER_PRODUCT, x=Polynomial.spelled(word[:cut]), u=Polynomial.spelled(word[cut:]).T)
        )
    elif letter.op is smallest_singular_value or space.letters(largest_eigenvalue):
        list(grams(space, letter))


def grams(space: Workspace, letter: Letter) -> Iterator[Polynomial]:
    """Each Gram matrix of which the letter's square is now known to be an extreme eigenvalue."""
    rule = singular.LARGEST_OF_GRAM if letter.op is ops.spectral_norm else singular.SMALLEST_OF_GRAM
    for side in dict.fromkeys([letter.args[0], letter.args[0].T]):
        if space.learn(space.use(rule, X=side)):
            yield space.algebra.product(side.T, side)


def _split(value: Polynomial, atom: Atom) -> tuple[Polynomial, Polynomial, int] | None:
    """a, b and k for which the value is a − b·atomᵏ."""
    degrees = {monomial.atoms.count(atom) for monomial in value.terms} - {0}
    if len(degrees) > 1:
        return None
    degree = degrees.pop()
    parts = [(Monomial.of((), without(m.atoms, [atom] * degree)), -c) for m, c in value if atom in m.atoms]
    return Polynomial(SCALAR, [(m, c) for m, c in value if atom not in m.atoms]), Polynomial(SCALAR, parts), degree


def _place(atom: Atom) -> tuple[Letter, Polynomial] | None:
    """The list and the unit vector, if the atom is λᵢ(A)."""
    for word in (atom.word, flip(atom.word)):
        if len(word) == 2 and word[1].op is eigenvalues and word[0].op is Op.UNIT:
            return word[1], value_of(word[0].T)
    return None


def _is_spectral(value: Polynomial) -> bool:
    return any(letter.op in _KINDS for letter in value.letters)


def without_denominator(space: Workspace, value: Polynomial, reciprocal: Letter) -> Polynomial | None:
    """The value times what the letter inverts, if that is positive and is no fraction itself."""
    atom = value_of(reciprocal).lead.atoms[0]
    parts = [(Monomial.of((), without(m.atoms, [atom])), c) for m, c in value if atom in m.atoms]
    above = Polynomial(SCALAR, parts)
    cleared = above + (value - above * value_of(reciprocal)) * reciprocal.args[0]
    is_plain = not _has_reciprocals(reciprocal.args[0])
    return cleared if is_plain and space.show(FactKind.DEFINITE, reciprocal.args[0]) else None


def _has_reciprocals(value: Polynomial) -> bool:
    return any(letter.op is ops.pinv and letter.shape.is_scalar for letter in value.letters)


def by_matrix_order(space: Workspace, fact: Fact) -> Inference | None:
    """a ≥ bλ(A), from aI ⪰ bA. For an upper bound on the largest, or a lower one on the smallest, nothing is lost."""
    is_strict, value = fact.kind is FactKind.DEFINITE, fact.value
    for letter in (x for x in value.letters if x.op is ops.pinv and value.is_scalar and _is_spectral(x.args[0])):
        if letter.shape.is_scalar and (cleared := without_denominator(space, value, letter)) is not None:
            return space.restate(space.use(definiteness.MULTIPLE[is_strict], a=value_of(letter), A=cleared), value)
    return _by_orders(space, fact, is_sharp=True)


def by_stronger_order(space: Workspace, fact: Fact) -> Inference | None:
    """The same from the other side, where it bounds every eigenvalue and so asks more than is needed."""
    return _by_orders(space, fact, is_sharp=False)


def _by_orders(space: Workspace, fact: Fact, *, is_sharp: bool) -> Inference | None:
    if not fact.value.is_scalar or not _is_spectral(fact.value):
        return None
    forms = dict.fromkeys([fact.value, space.reduce(fact.value)])
    steps = (step for value in forms for step in _from_orders(space, value, fact.kind is FactKind.DEFINITE, is_sharp))
    return first(space.restate(step, fact.value) for step in steps)


def _from_orders(space: Workspace, value: Polynomial, is_strict: bool, is_sharp: bool) -> Iterator[Inference | None]:
    atoms = [atom for atom in atoms_of(value) if any(letter.op in _KINDS for letter in atom.word)]
    for atom in atoms if not (is_sharp or is_strict) else ():
        yield _of_a_quadratic(space, value, atom)
    for atom, (a, b, degree) in ((atom, parts) for atom in atoms if (parts := _split(value, atom))):
        letter, is_taken = atom.word[0], b.terms[b.lead] > 0
        if is_sharp and degree == 1 and letter.op is ops.spectral_norm and _is_shifted(*letter.args):
            yield from _by_ends(space, letter, a, b, is_strict)
        elif is_sharp != (is_taken != (letter.op is smallest_singular_value)) or (not is_sharp and atoms[2:]):
            continue
        elif letter.op is largest_eigenvalue and degree == 1:
            laws, sign = (rules.SMALLEST, -1) if is_turned(space, letter) else (rules.LARGEST, 1)
            yield space.use(laws.bounded[is_strict], a=a, b=b * sign, A=letter.args[0] * sign)
        elif (place := _place(atom)) and degree == 1:
            yield from _of_any_eigenvalue(space, *place, a, b, is_strict)
        elif letter.op in _SINGULAR and degree == 2:
            laws = rules.LARGEST if letter.op is ops.spectral_norm else rules.SMALLEST
            yield from (space.use(laws.bounded[is_strict], a=a, b=b, A=gram) for gram in grams(space, letter))
        elif letter.op in _SINGULAR and degree == 1 and a and not _has_reciprocals(b):
            if letter.op is ops.spectral_norm and b.constant == 1 and letter.args[0].shape.is_square:
                yield space.use(singular.WITHIN[is_strict], a=a, A=letter.args[0])
            larger, smaller = (a, b * value_of(letter)) if is_taken else (-b * value_of(letter), -a)
            yield space.use(definiteness.SQUARES[is_strict], a=larger, b=smaller)


def _of_a_quadratic(space: Workspace, value: Polynomial, atom: Atom) -> Inference | None:
    """a − bλ − cλ² ≥ 0, from the same of the matrix."""
    letter, place = atom.word[0], _place(atom)
    if max(m.atoms.count(atom) for m in value.terms) != 2 or not (place or letter.op is largest_eigenvalue):
        return None
    a, b, c = (
        Polynomial(
            SCALAR, [(Monomial.of((), without(m.atoms, [atom] * k)), x) for m, x in value if m.atoms.count(atom) == k]
        )
        for k in range(3)
    )
    if place:
        return space.use(rules.ANY.quadratic, a=a, b=-b, c=-c, A=place[0].args[0], i=place[1])
    return space.use(rules.LARGEST.quadratic, a=a, b=-b, c=-c, A=letter.args[0])


def _is_shifted(matrix: Polynomial) -> bool:
    """As I − ηA is, for a symmetric A."""
    return matrix == matrix.T and len(matrix) > 1 and bool(coefficient_of((), matrix))


def _by_ends(
    space: Workspace, norm: Letter, a: Polynomial, b: Polynomial, is_strict: bool
) -> Iterator[Inference | None]:
    """a ≥ b‖A‖₂ for a symmetric A, whose norm is at one end of its spectrum or the other."""
    (matrix,) = norm.args
    if b.terms[b.lead] > 0:
        step = space.use(singular.WITHIN[is_strict], a=a * space.algebra.pinv(b), A=matrix)
        yield step and space.use(definiteness.MULTIPLE[is_strict], a=b, A=step.value)
        return
    for end in (space.algebra.apply(largest_eigenvalue, side) for side in (matrix, -matrix)):
        gap = space.use(definiteness.MULTIPLE.weak, a=-b, A=value_of(norm) - end)
        rest = gap and space.restate(space.show(sign_kind(is_strict), space.reduce(a - b * end)), a - b * end)
        yield gap and rest and space.use(definiteness.SUM[is_strict], A=rest.value, B=gap.value)


def _of_any_eigenvalue(
    space: Workspace, values: Letter, unit: Polynomial, a: Polynomial, b: Polynomial, is_strict: bool
) -> Iterator[Inference | None]:
    for atom in atoms_of(a) if b.constant == 1 else ():
        if (other := _place(atom)) and other[1] == unit:
            rest = a - Polynomial.scalar(1, [atom])
            yield space.use(rules.MONOTONE[is_strict], A=other[0].args[0], B=values.args[0], a=rest, i=unit)
    yield space.use(rules.ANY.bounded[is_strict], a=a, b=b, A=values.args[0], i=unit)


def by_two_bounds(space: Workspace, value: Polynomial) -> Inference | None:
    if space.effort < 2 or not value.is_scalar or not _is_spectral(value):
        return None
    before, space.effort = space.effort, _EFFORT_TO_SQUEEZE
    step = space.use(definiteness.SQUEEZE, A=value, B=value * 0)
    space.effort = before
    return step


STUDIES = {
    eigenvalues: [describe_eigenvalues],
    largest_eigenvalue: [describe_largest],
    ops.spectral_norm: [describe_norm, describe_singular_value],
    smallest_singular_value: [describe_singular_value],
}
