"""Showing that columns are independent, and what follows when they are."""

from derive import operators as ops
from derive.kernel.letters import sole_letter, value_of
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Letter, Polynomial
from derive.operators import determinants, inverses
from derive.prover.search.factoring import factors
from derive.prover.search.inferences import Inference
from derive.prover.search.monomials import is_open, ratio, right_factors
from derive.prover.tactics.workspace import Workspace, first
from derive.terms import Op


def describe_inverse(space: Workspace, letter: Letter) -> None:
    (value,) = letter.args
    if value.shape.is_square and space.learn(space.use(inverses.LEFT_INVERSE, X=value)):
        space.learn(space.use(inverses.RIGHT_INVERSE, A=value))
        return
    if not value.shape.is_square:
        for side in (value, value.T):
            space.learn(space.use(inverses.LEFT_INVERSE, X=side))
    for rule in inverses.PENROSE:
        space.learn(space.use(rule, X=value))
    if (reduced := space.reduce(value)) != value:
        space.learn(space.congruent(letter, reduced))


def known(space: Workspace, fact: Fact) -> Inference | None:
    value = space.reduce(fact.value)
    for step in space.facts(FactKind.INJECTIVE):
        if step.value.shape == value.shape and (factor := ratio(value, space.reduce(step.value))):
            scaled = step if factor == 1 else space.use(inverses.MULTIPLE, a=Polynomial.scalar(factor), X=step.value)
            return space.restate(scaled, fact.value)
    return None


def by_factors(space: Workspace, fact: Fact) -> Inference | None:
    value = fact.value
    if value.is_scalar:
        head, *rest = factors(value)
        return space.use(inverses.MULTIPLE, a=head, X=space.algebra.product(*rest)) if rest else None
    scalar, rest_value = value.split()
    if scalar.constant != 1:
        return space.use(inverses.MULTIPLE, a=scalar, X=rest_value)
    ways = [*right_factors(value), *((word.T, rest.T) for rest, word in right_factors(value.T))]
    return first(space.use(inverses.PRODUCT, X=x, Z=z) for x, z in ways if value not in (x, z))


def by_letter(space: Workspace, fact: Fact) -> Inference | None:
    letter = sole_letter(fact.value)
    if letter is None:
        return None
    if letter.op is ops.pinv:
        return _has_left_inverse(space, fact.value, letter.args[0].T if letter.is_transpose else letter.args[0])
    return _has_left_inverse(space, fact.value, fact.value.T) if letter.op in (Op.UNIT, Op.ONES, Op.BLOCK) else None


def _has_left_inverse(space: Workspace, value: Polynomial, left: Polynomial) -> Inference | None:
    product = left * value
    if (reduced := space.reduce(product)) != product and space.restate(
        space.show(FactKind.INJECTIVE, reduced), product
    ):
        return space.use(inverses.RIGHT_FACTOR, X=left, Z=value)
    return None


def by_sign(space: Workspace, fact: Fact) -> Inference | None:
    value = fact.value
    if not value.shape.is_square:
        return None
    with space.limited(1):
        if space.use(inverses.DEFINITE, A=-value):
            return space.use(inverses.MULTIPLE, a=Polynomial.scalar(-1), X=-value)
        return space.use(inverses.DEFINITE, A=value)


def by_other_inverses(space: Workspace, fact: Fact) -> Inference | None:
    """The value is invertible if it is when multiplied by an inverse that is known, as I + AB = A(A⁻¹ + B)."""
    value = fact.value
    if (reduced := space.reduce(value)) != value and (step := space.restate(space.show(fact.kind, reduced), value)):
        return step
    if space.depth > 2 or not space.effort:
        return None
    if value.shape.is_square and not value.is_scalar and space.use(inverses.SQUARE, A=value.T):
        return space.show(*fact)
    with space.limited(0):
        helpers = [value_of(letter) for letter in space.letters(ops.pinv)]
        helpers += [arg for letter in space.letters(ops.pinv) for arg in letter.args]
        fitting = (helper for helper in [value.T, *helpers] if helper.shape.cols == value.shape.rows)
        return first(space.use(inverses.RIGHT_FACTOR, X=helper, Z=value) for helper in fitting if not helper.is_scalar)


def consequences(space: Workspace, step: Inference) -> None:
    """The factors of what has independent columns."""
    value = step.value
    if value.constant is not None:
        return
    if value.is_scalar:
        parts = factors(value)
        for k, part in enumerate(parts if len(parts) > 1 else ()):
            space.learn(space.use(inverses.SCALAR_FACTOR, a=part, X=space.algebra.product(*parts[:k], *parts[k + 1 :])))
        _of_atom(space, value)
        return
    scalar, rest = value.split()
    if scalar.constant != 1:
        space.learn(space.use(inverses.SCALAR_FACTOR, a=scalar, X=rest))
        space.learn(space.use(inverses.RIGHT_FACTOR, X=scalar * Polynomial.identity(rest.shape.rows), Z=rest))
        return
    for left, right in right_factors(value):
        space.learn(space.use(inverses.RIGHT_FACTOR, X=left, Z=right))
    if value.shape.is_square:
        space.learn(space.use(inverses.SQUARE, A=value))


def _of_atom(space: Workspace, value: Polynomial) -> None:
    letter = sole_letter(value)
    if letter is not None and letter.op is ops.det:
        space.learn(space.use(determinants.INVERTIBLE, A=letter.args[0]))
    elif letter is not None and letter.op in (ops.power, ops.absolute):
        space.learn(space.use(inverses.MULTIPLE, a=value, X=value))
    elif len(value) == 1 and len(value.lead.atoms) == 1 and is_open(atom := value.lead.atoms[0]):
        for cut in range(1, len(atom.word)):
            left, right = Polynomial.spelled(atom.word[:cut]), Polynomial.spelled(atom.word[cut:])
            space.learn(space.use(inverses.RIGHT_FACTOR, X=left, Z=right))
