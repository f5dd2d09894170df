"""The inequalities that eigenvalues and singular values offer to the search for a sum of squares."""

from collections.abc import Iterator
from itertools import combinations, permutations

from derive import operators as ops
from derive.kernel.letters import value_of
from derive.kernel.normal_form import FactKind
from derive.kernel.polynomial import Letter, Polynomial
from derive.operators import eigenvalues, induced_norms, norms
from derive.operators import singular_values as singular
from derive.operators.eigenvalues import largest_eigenvalue
from derive.operators.singular_values import nuclear_norm, smallest_singular_value
from derive.prover.search.inferences import Inference
from derive.prover.search.monomials import left_factors
from derive.prover.tactics.elementary import as_size
from derive.prover.tactics.spectra import grams, is_turned, without_denominator
from derive.prover.tactics.workspace import Workspace
from derive.rules import definiteness as rules
from derive.terms import Op

_KINDS = (largest_eigenvalue, smallest_singular_value, ops.spectral_norm)
_Steps = Iterator[Inference | None]


def bounds(space: Workspace, value: Polynomial) -> _Steps:
    letters = dict.fromkeys([*(x for x in value.letters if x.op in _KINDS), *space.stated(*_KINDS)])
    weights = _weights(space) if letters else []
    yield from weights
    for letter in letters:
        for order in filter(None, _orders(space, letter)):
            yield order
            yield from (space.use(rules.MULTIPLE.weak, a=step.value, A=order.value) for step in weights)
        if letter.op is largest_eigenvalue:
            yield from _of_eigenvalue(space, letter, value)
        elif letter.op is ops.spectral_norm:
            yield from _of_spectral_norm(space, letter.args[0], value)
    for values in (x for x in value.letters if x.op is eigenvalues.eigenvalues):
        for i, j in permutations(
            (value_of(x) for x in value.letters if x.op is Op.UNIT and x.shape == values.shape), 2
        ):
            step = space.use(eigenvalues.SORTED, A=values.args[0], i=i, j=j)
            yield step and space.restate(step, space.reduce(step.value))
    for one, other in combinations((x for x in value.letters if x.op is eigenvalues.eigenvalues), 2):
        if one.shape == other.shape:
            yield space.use(eigenvalues.TRACE_OF_PRODUCT, A=one.args[0], B=other.args[0])
    for letter in space.stated(induced_norms.column_norm) if value.is_scalar else ():
        yield from _of_induced_norm(space, letter.args[0], value)
    if value.is_scalar and nuclear_norm in space.operators:
        yield from _of_nuclear_norms(space)


def _weights(space: Workspace) -> list[Inference]:
    """The given bounds on numbers, such as 1 − t ≥ 0, with 2 − ηL ≥ 0 for η ≤ 2/L."""
    found = []
    for step in space.hypotheses(FactKind.SEMIDEFINITE, FactKind.DEFINITE):
        weight = step if step.value.is_scalar and len(step.value) > 1 else None
        rule = rules.MULTIPLE[step.fact.kind is FactKind.DEFINITE]
        while weight and (below := [x for x in weight.value.letters if x.op is ops.pinv and x.shape.is_scalar]):
            cleared = without_denominator(space, weight.value, below[-1])
            scaled = space.use(rule, a=below[-1].args[0], A=weight.value)
            weight = space.restate(scaled, cleared) if cleared else None
        found.append(weight and space.use(rules.WEAKEN, A=weight.value) if rule is rules.MULTIPLE.strict else weight)
    return list(filter(None, found))


def _orders(space: Workspace, letter: Letter) -> _Steps:
    """λ_max(A)·I ⪰ A, and its like for singular values."""
    (matrix,), number = letter.args, value_of(letter)
    if letter.op is largest_eigenvalue:
        turned = is_turned(space, letter)
        yield space.use(eigenvalues.RAYLEIGH[turned], A=-matrix if turned else matrix)
    elif letter.op is smallest_singular_value:
        for gram in grams(space, letter):
            square = number * number * Polynomial.identity(gram.shape.rows)
            yield space.restate(space.use(eigenvalues.RAYLEIGH[1], A=gram), gram - square)
    else:
        yield from (space.use(rules.SPECTRAL_BOUND, X=side) for side in (matrix, matrix.T))
        yield from (space.use(rule, A=matrix) for rule in singular.QUADRATIC_FORM if matrix.shape.is_square)


def _of_eigenvalue(space: Workspace, letter: Letter, value: Polynomial) -> _Steps:
    (matrix,) = letter.args
    positive = matrix if matrix.terms[matrix.lead] > 0 else -matrix
    gap = value_of(letter) * Polynomial.identity(matrix.shape.rows) - matrix
    if value.lead.length >= 2 * matrix.lead.length or value.is_scalar:
        yield space.use(rules.COMMUTING.weak, A=positive, B=gap)
    if any(x.op is largest_eigenvalue and x.args[0] == -matrix for x in space.stated(largest_eigenvalue)):
        yield space.show(FactKind.SEMIDEFINITE, value_of(letter) + space.algebra.apply(largest_eigenvalue, -matrix))
    for values in (x for x in value.letters if x.op is eigenvalues.eigenvalues and x.args[0] == positive):
        for unit in (value_of(x) for x in value.letters if x.op is Op.UNIT and x.shape == values.shape):
            entry = unit.T * value_of(values) * (1 if positive == matrix else -1)
            yield space.show(FactKind.SEMIDEFINITE, value_of(letter) - entry)
    for unit in (value_of(x) for x in space.stated(Op.UNIT) if x.shape.rows == matrix.shape.rows and value.is_scalar):
        yield space.use(rules.GRAM.weak, X=unit, G=gap)
    if any(x.op is ops.det and x.args[0] == positive for x in value.letters):
        multiple = gap + matrix if positive == matrix else -gap - matrix
        yield space.use(
            rules.DETERMINANT_ORDER,
            **dict(zip("AB" if positive == matrix else "BA", (multiple, positive), strict=True)),
        )
    if any(x.op is ops.pinv and x.args[0] == positive for x in value.letters):
        inverse = space.algebra.pinv(-matrix)
        bound = space.algebra.pinv(-value_of(letter)) * Polynomial.identity(matrix.shape.rows) - inverse
        yield space.restate(space.use(eigenvalues.RAYLEIGH[0], A=inverse), bound)


def _of_spectral_norm(space: Workspace, matrix: Polynomial, value: Polynomial) -> _Steps:
    measured = [x.args[0] for x in value.letters if x.op is ops.spectral_norm and x.args[0].shape == matrix.shape]
    known = [other.split_with_sign()[1] for other in measured]
    for part in (other * sign for other in measured if other != matrix for sign in (1, -1)):
        rest = (matrix - part).split_with_sign()[1] if matrix - part else None
        if rest in known or (rest and rest.constant and all(len(m.atoms) == 1 for m in value.terms)):
            yield space.use(norms.TRIANGLE[ops.spectral_norm], X=matrix - part, Y=part)
    for other in (x.args[0] for x in value.letters if x.op is smallest_singular_value):
        for change in (matrix, -matrix) if other.shape == matrix.shape else ():
            if any(x.args[0] == other + change for x in value.letters if x.op is smallest_singular_value):
                yield space.use(singular.PERTURBED, X=other, Y=change)
    for power in (x for x in space.letters(ops.power) if x.args[0] == matrix and not x.shape.is_scalar):
        if (k := as_size(power.args[1])) and k.is_positive:
            yield space.use(singular.CONTRACTION, A=matrix, a=space.algebra.apply(ops.spectral_norm, matrix), k=k)
    if ops.rank in space.operators:
        yield space.use(singular.RANK_BOUND, X=matrix)


def _of_induced_norm(space: Workspace, matrix: Polynomial, value: Polynomial) -> _Steps:
    """Of ‖X‖₁, which is ‖Xᵀ‖∞ too."""
    yield from (space.use(rule, X=matrix) for rule in induced_norms.COMPARISONS)
    for letter in value.letters:
        side = matrix.T if letter.op is ops.max_norm else matrix
        if letter.op in induced_norms.STRETCH:
            for _, rest in (pair for pair in left_factors(letter.args[0]) if pair[0] == side):
                yield space.use(induced_norms.STRETCH[letter.op], X=side, u=rest)
        elif letter.op is induced_norms.column_norm and (whole := letter.args[0]) != matrix:
            for _, rest in (pair for pair in left_factors(whole) if pair[0] == matrix):
                yield space.use(induced_norms.OF_PRODUCT, X=matrix, Z=rest)
            if whole.shape == matrix.shape and len(whole) > len(matrix):
                yield space.use(induced_norms.TRIANGLE, X=matrix, Y=whole - matrix)


def _of_nuclear_norms(space: Workspace) -> _Steps:
    """It is the trace of a root, so its arguments are found as they were written."""
    terms = (term.args[0] for term in space.written if term.op is nuclear_norm)
    matrices = [space.written[term] for term in terms if term in space.written]
    for matrix in matrices:
        yield space.use(singular.NUCLEAR_BOUNDS[0], X=matrix)
        for kind, rule in zip((ops.spectral_norm, ops.rank), singular.NUCLEAR_BOUNDS[1:], strict=True):
            yield space.use(rule, X=matrix) if kind in space.operators else None
        for other in (other for other in matrices if other.shape == matrix.shape and other != matrix):
            yield space.use(singular.NUCLEAR_TRIANGLE, X=matrix - other, Y=other)
        for other in (x.args[0] for x in space.stated(ops.spectral_norm) if x.args[0].shape == matrix.shape):
            yield from (space.use(rule, X=other, Y=matrix) for rule in singular.NUCLEAR_DUAL)
