"""Inequalities that may be worth taking away from a goal, chosen by what occurs in it."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, permutations, product

from derive import operators as ops
from derive.kernel.letters import sole_letter, value_of
from derive.kernel.normal_form import FactKind
from derive.kernel.polynomial import Letter, Monomial, Polynomial, without
from derive.operators import absolute_values, determinants, logarithms, norms, powers
from derive.prover.search.inferences import Inference
from derive.prover.search.monomials import atoms_of, coefficient_of, is_open, ratio, sign_parts, spellings
from derive.prover.search.squares import frames
from derive.prover.tactics import ranks, spectral_bounds
from derive.prover.tactics.elementary import HALF
from derive.prover.tactics.laws import bounds_on
from derive.prover.tactics.workspace import Workspace
from derive.rules import definiteness as rules
from derive.terms import SCALAR, Op, Size, Term
from derive.terms.existence import constant_value
from derive.terms.rule import SignRules

_HIGHEST_POWER = 4
_MOST_DETERMINANTS = 4
_Steps = Iterator[Inference | None]


def bounds(space: Workspace, value: Polynomial, bad: Monomial) -> _Steps:
    """Each is semidefinite. `bad` is the monomial of the value that is in the way."""
    yield from _known(space)
    yield from _written_squares(space)
    yield from _of_centres(space, value, bad)
    yield from spectral_bounds.bounds(space, value)
    kinks = space.stated(ops.absolute, ops.sign, *ops.NORMS)
    if space.supposed:  # a case has settled some of them
        kinks = [letter for letter in kinks if space.reduce(value_of(letter)) == value_of(letter)]
    for letter in dict.fromkeys([*value.letters, *kinks]):
        yield from _of_letter(space, letter, value)
        yield from bounds_on(space, letter)
    if value.is_scalar:
        yield from ranks.bounds(space, value)
        yield from _of_logarithms(space, value)
        yield from _cauchy_schwarz(space, bad)
        yield from _of_product(space, bad, kinks)


def _known(space: Workspace) -> _Steps:
    """The facts, their squares and logarithms, and their products."""
    facts = space.facts(FactKind.SEMIDEFINITE)
    for step in facts:
        if sole_letter(step.value) is None:
            yield step
            yield from _monotone_images(space, step.value)
    for one, other in combinations((step.value for step in facts), 2):
        if one.shape == other.shape and len(one) + len(other) > 2:
            yield _strongest(space, rules.COMMUTING, A=one, B=other)


def _of_product(space: Workspace, bad: Monomial, kinks: list[Letter]) -> _Steps:
    """±ab ≤ |a||b|, where |a| is in the problem."""
    measured = [letter.args[0] for letter in kinks if letter.op is ops.absolute]
    for one, other in permutations((Polynomial.scalar(1, [atom]) for atom in bad.atoms), 2):
        if len(bad.atoms) == 2 and one in measured:
            yield from (space.use(rule, a=one, b=other) for rule in absolute_values.PRODUCT_BOUNDS)


def _strongest(space: Workspace, twins: SignRules, **values: Polynomial) -> Inference | None:
    """The weak bound. The strict one is shown too, where it holds, in case the goal is strict."""
    if weak := space.use(twins.weak, **values):
        space.use(twins.strict, **values)
    return weak


def _monotone_images(space: Workspace, value: Polynomial) -> _Steps:
    larger, smaller = sign_parts(value)
    if value.is_scalar and len(larger) == len(smaller) == 1:
        yield space.use(rules.SQUARE_INCREASING, a=larger, b=smaller)
        if space.letters(ops.log):
            yield space.use(logarithms.LOG_INCREASING, a=larger, b=smaller)


def _written_squares(space: Workspace) -> _Steps:
    """Expanding hides that ‖y − Xw‖² is a square, so look at the terms as they were written."""
    for term, value in list(space.written.items()):
        if len(value) < 2 and term.op is not ops.norm:
            continue
        match term:
            case Term(ops.norm, [base]) | Term(ops.power, [Term(ops.norm, [base]), _]) if base in space.written:
                yield _squared_norm(space, space.written[base])
            case Term(ops.power, [base, k]) if base.is_scalar and constant_value(k) == 2 and base in space.written:
                yield _squared_norm(space, space.written[base])
            case Term(Op.MUL, factors):
                yield from _written_grams(space, [space.written.get(factor) for factor in factors])


def _squared_norm(space: Workspace, value: Polynomial) -> Inference | None:
    gram = space.use(rules.GRAM.weak, X=value, G=Polynomial.identity(value.shape.rows))
    return gram and space.use(rules.TRACE.weak, A=gram.value, B=Polynomial.identity(value.shape.cols))


def _written_grams(space: Workspace, factors: list[Polynomial | None]) -> _Steps:
    matrices = [factor for factor in factors if factor is not None and not factor.is_scalar]
    for depth in range(len(matrices) // 2, 0, -1) if None not in factors else ():
        left, centre, right = matrices[:depth], matrices[depth : len(matrices) - depth], matrices[-depth:]
        if left == [factor.T for factor in reversed(right)] and all(x.shape.cols != SCALAR.cols for x in left + centre):
            outer = space.algebra.product(*right)
            inner = space.algebra.product(Polynomial.identity(outer.shape.rows), *centre)
            yield space.use(rules.GRAM.weak, X=outer, G=inner)
            return


def _of_centres(space: Workspace, value: Polynomial, bad: Monomial) -> _Steps:
    """Bounds on what stands at the centre of the monomial: its trace, and I if it is a projection."""
    for frame in frames(bad, value.shape):
        centre = frame.inner
        if frame.centre and not centre.is_scalar:
            yield from _of_projection(space, centre)
            if space.algebra.trace(centre).lead.atoms[0] in atoms_of(value):
                yield space.use(rules.TRACE_BOUND, A=centre)


def _of_projection(space: Workspace, value: Polynomial) -> _Steps:
    if not space.reduce(value.T * value - value):
        yield space.show(FactKind.SEMIDEFINITE, value)
        yield space.show(FactKind.SEMIDEFINITE, Polynomial.identity(value.shape.rows) - value)


def _of_letter(space: Workspace, letter: Letter, value: Polynomial) -> _Steps:
    peers = [other for other in value.letters if other.op is letter.op and other != letter]
    match letter.op, letter.args:
        case Op.SIZE, _:
            yield space.use(rules.SIZE, n=Size.of(letter.data))
        case ops.pinv, [inverted] if inverted.shape.is_square:
            yield from _schur_complements(space, inverted)
            for other in (other for other in peers if other.shape == letter.shape and not other.shape.is_scalar):
                yield space.use(rules.INVERSE_ORDER, A=inverted, B=other.args[0])
                if any([*monomial.letters()].count(letter) > 1 for monomial in value.terms):
                    yield space.use(rules.INVERSE_SQUARES_ORDER, A=inverted, B=other.args[0])
        case ops.pinv, [matrix]:
            yield from _of_projection(space, value_of(letter) * matrix)
            yield from _of_projection(space, matrix * value_of(letter))
        case ops.det, [matrix]:
            for other in (other for other in peers if other.args[0].shape == matrix.shape):
                yield space.use(rules.DETERMINANT_ORDER, A=matrix, B=other.args[0])
                if len(other.args[0]) < len(matrix):
                    yield space.use(determinants.SUPERADDITIVE, A=matrix - other.args[0], B=other.args[0])
                if any(x.op is ops.diag for x in other.args[0].letters):
                    yield space.use(determinants.HADAMARD, A=matrix)
        case ops.absolute, [scalar]:
            yield from (space.use(absolute_values.ABS_BOUND, a=scalar * sign) for sign in (1, -1))
        case ops.power, [matrix, exponent] if exponent == HALF and not matrix.is_scalar:
            for other in (other for other in peers if other.shape == letter.shape and other.args[1] == HALF):
                yield space.use(powers.ROOT_ORDER, A=matrix, B=other.args[0])
        case ops.power, [_, exponent] if exponent == HALF and len(peers) > 1:
            yield from _of_lengths(space, letter)
        case ops.power, [base, _] if (inner := sole_letter(base)) is not None and inner.op is ops.det:
            yield space.use(determinants.MEANS, A=inner.args[0])
        case ops.exp, _:
            yield space.use(logarithms.LOG_BOUND.weak, a=value_of(letter))
        case ops.one_norm | ops.max_norm, [vector]:
            yield from _of_norm(space, vector, letter.op, value)


def _schur_complements(space: Workspace, inverted: Polynomial) -> _Steps:
    for monomial, coefficient in inverted:
        for frame in frames(monomial, inverted.shape):
            if frame.against is not None or len(frame.centre) > 1:
                continue
            inner = Polynomial.scalar(coefficient, frame.atoms) * frame.inner
            bound = _strongest(space, rules.SCHUR, G=inner, X=frame.right, A=inverted)
            yield bound
            if bound and frame.centre and space.show(FactKind.INJECTIVE, inner):
                yield _strongest(space, rules.GRAM, X=space.algebra.pinv(inner), G=bound.value)


def _of_lengths(space: Workspace, root: Letter) -> _Steps:
    """A Euclidean norm is a root, so its arguments are found as they were written."""
    lengths = {space.written.get(term.args[0]): value for term, value in space.written.items() if term.op is ops.norm}
    vectors = [vector for vector in lengths if vector and vector.shape.cols == SCALAR.cols]
    for whole, part in permutations(vectors, 2):
        if whole.shape == part.shape and root in lengths[whole].letters:
            yield from (space.use(norms.TRIANGLE[ops.norm], u=whole - part * k, v=part * k) for k in (1, -1))


def _of_norm(space: Workspace, vector: Polynomial, kind: ops.Operator, value: Polynomial) -> _Steps:
    for other in (other for other in space.stated(ops.one_norm, ops.max_norm) if other.args[0].shape == vector.shape):
        for sign in (1, -1):
            if other.op is not kind:
                dual, primal = (vector, other.args[0]) if kind is ops.max_norm else (other.args[0], vector)
                yield space.use(norms.HOLDER, u=dual * sign, v=primal)
            elif other in value.letters and other.args[0] != vector:
                yield space.use(norms.TRIANGLE[kind], u=vector - other.args[0] * sign, v=other.args[0] * sign)
    yield from (space.use(rule, u=vector) for rule in norms.COMPARISONS[kind])
    for unit in space.stated(Op.UNIT) if kind is ops.max_norm else ():
        if unit.shape == vector.shape:
            yield space.use(norms.ENTRY_BOUND, u=vector, i=value_of(unit))


def _of_logarithms(space: Workspace, value: Polynomial) -> _Steps:
    """Where the value holds c·(k₁ log a₁ + k₂ log a₂ + …), the bound log t ≤ t − 1 for t = a₁^−k₁ · a₂^−k₂ · …"""
    atoms = [atom for atom in atoms_of(value) if atom.word[0].op is ops.log]
    weights = [
        Polynomial(SCALAR, [(Monomial.of((), without(m.atoms, [atom])), c) for m, c in value if atom in m.atoms])
        for atom in atoms
    ]
    args = [atom.word[0].args[0] for atom in atoms]
    for weight, divisor in product(weights, (1, -1, 2, -2)):
        exponents = [-divisor * share for other in weights if (share := ratio(other, weight))]
        are_small = len(exponents) == len(args) and all(
            k in range(-_HIGHEST_POWER, _HIGHEST_POWER + 1) for k in exponents
        )
        if are_small and weight.terms[weight.lead] * divisor > 0:
            factors = map(space.algebra.power, args, map(Polynomial.scalar, exponents))
            yield _strongest(space, logarithms.LOG_BOUND, a=space.algebra.product(*factors))
    matrices = [x.args[0] for arg in args if (x := sole_letter(arg)) is not None and x.op is ops.det]
    for matrix in matrices:
        yield space.use(determinants.LOG_DET_BOUND, A=matrix, B=Polynomial.identity(matrix.shape.rows))
        if space.sums:
            yield space.use(determinants.LOG_HADAMARD, A=matrix)
    for one, other in permutations(matrices, 2):
        if one.shape == other.shape:
            yield space.use(determinants.LOG_DET_BOUND, A=space.algebra.pinv(one), B=other)
    for mixture, one, other in permutations(_written_determinants(space), 3):
        if mixture.shape == one.shape == other.shape and (mixed := _weight(mixture - other, one - other)):
            yield space.use(determinants.LOG_DET_CONCAVE, A=one, B=other, a=mixed)


def _written_determinants(space: Workspace) -> list[Polynomial]:
    return [letter.args[0] for letter in space.stated(ops.det)][:_MOST_DETERMINANTS]


def _weight(multiple: Polynomial, value: Polynomial) -> Polynomial | None:
    """The scalar t for which the multiple is t · value."""
    if not value or value.lead.atoms:
        return None
    weight = coefficient_of(value.lead.word, multiple) * Fraction(1, value.terms[value.lead])
    return weight if weight * value == multiple else None


def _cauchy_schwarz(space: Workspace, bad: Monomial) -> _Steps:
    """For the square of an inner product, or an inner product beside roots."""
    has_roots = bool(space.letters(ops.power))
    for atom in (atom for atom in dict.fromkeys(bad.atoms) if has_roots or bad.atoms.count(atom) > 1):
        for word in [atom.word] if is_open(atom) else spellings(atom):
            for cut in range(0 if not is_open(atom) else 1, len(word)):
                left = Polynomial.spelled(word[:cut], word[0].shape.rows).T
                right = Polynomial.spelled(word[cut:])
                yield space.use(rules.CAUCHY_SCHWARZ, X=left, Y=right)
                if has_roots:
                    yield from (space.use(rules.INNER_PRODUCT_BOUND, X=left * sign, Y=right) for sign in (1, -1))
                if is_open(atom):
                    for weight in (x for x in space.stated(ops.pinv) if x.shape == (right.shape.rows,) * 2):
                        yield space.use(
                            rules.WEIGHTED_CAUCHY_SCHWARZ, u=left, A=weight.args[0], v=value_of(weight) * right
                        )
                if is_open(atom) and cut < len(word) - 1 and word[cut].shape.is_square:
                    middle, rest = value_of(word[cut]), Polynomial.spelled(word[cut + 1 :])
                    yield space.use(rules.WEIGHTED_CAUCHY_SCHWARZ, u=left, A=middle, v=rest)
