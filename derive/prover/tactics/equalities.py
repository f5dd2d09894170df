"""Ways to an equation that completion does not find by itself."""

from derive import operators as ops
from derive.kernel.letters import value_of
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Letter, Polynomial
from derive.operators import inverses, logarithms, powers
from derive.prover.search.inferences import Inference
from derive.prover.search.monomials import sign_parts
from derive.prover.tactics.workspace import Workspace
from derive.terms import ONE

_ONE = Polynomial.scalar()
_MOST_TO_CLEAR, _MOST_TO_SQUARE = 60, 10  # monomials


def by_reduction(space: Workspace, fact: Fact) -> Inference | None:
    return None if space.reduce(fact.value) else space.equations.vanishes(fact.value)


def by_clearing(space: Workspace, value: Polynomial, times: int = 3) -> Inference | None:
    """Multiply by what is inverted in the goal, show that the product is zero, and multiply back."""
    remainder = space.reduce(value)
    if not remainder:
        return space.show(FactKind.ZERO, value)
    if not times or len(remainder) > _MOST_TO_CLEAR:
        return None
    for letter in reversed(remainder.letters):
        if letter.op is not ops.pinv or not letter.shape.is_square or not space.show(FactKind.INJECTIVE, *letter.args):
            continue
        (cleared,), inverse = letter.args, value_of(letter)
        ways = [(cleared, _ONE, inverse, _ONE)] if cleared.is_scalar or cleared.shape.cols == value.shape.rows else []
        ways += [(_ONE, cleared, _ONE, inverse)] if cleared.shape.rows == value.shape.cols != ONE else []
        for left, right, back_left, back_right in ways:
            product = space.reduce(space.algebra.product(left, remainder, right))
            if _count(letter, product) < _count(letter, remainder) and (step := by_clearing(space, product, times - 1)):
                return space.restate(space.multiple(step, back_left, back_right), value)
    return None


def _count(letter: Letter, value: Polynomial) -> int:
    return sum(letter in monomial.letters() for monomial in value.terms)


def by_norm(space: Workspace, value: Polynomial) -> Inference | None:
    """E = 0, from tr(EᵀGE) = 0."""
    remainder = space.reduce(value)
    if len(remainder) > _MOST_TO_SQUARE:
        return None
    weights = [Polynomial.identity(value.shape.rows), *(step.value for step in space.facts(FactKind.SEMIDEFINITE))]
    for weight in (weight for weight in weights if weight.shape.cols == value.shape.rows):
        space.learn(space.use(inverses.GRAM_ZERO, G=weight, X=remainder))
    return space.equations.vanishes(value)


def by_monotony(space: Workspace, value: Polynomial) -> Inference | None:
    """Positive sides are equal if their logarithms are, or their squares."""
    for form in dict.fromkeys([value, space.reduce(value)]):
        (left, right), kinds = sign_parts(form), {letter.op for letter in form.letters}
        if not left or not right or not value.shape.is_square or len(form) > _MOST_TO_SQUARE:
            continue
        step = None
        if kinds & {ops.power, ops.absolute} or len(form) == 2:
            step = space.use(powers.ROOT_UNIQUE, A=left, B=right)
        if not step and value.is_scalar and kinds & {ops.power, ops.exp, ops.det}:
            step = space.use(logarithms.LOGS_EQUAL, a=left, b=right)
        if step:
            return space.restate(step, value)
    return None


def study_atoms(space: Workspace, value: Polynomial) -> None:
    leads = [lead for _, lead in space.equations.equations.values()]
    for atoms in dict.fromkeys(monomial.atoms for monomial in (*value.terms, *space.goal.terms, *leads)):
        space.equations.study(atoms)
