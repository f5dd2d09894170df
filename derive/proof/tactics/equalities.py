"""Ways to an equation that completion does not find by itself."""

from derive.kernel.algebra import value_of
from derive.kernel.certificate import Combined, Row, Step
from derive.kernel.normal_form import Fact, Kind
from derive.kernel.polynomial import Polynomial, Word, flip
from derive.proof.tactics.workspace import Workspace
from derive.rules import inverses, logarithms
from derive.search.factoring import factors
from derive.search.squares import frames
from derive.search.words import coefficient_of, left_factors, right_factors, sign_parts
from derive.terms import Op

_ONE = Polynomial.scalar()
_MOST_TERMS, _MOST_SIDE_TERMS = 60, 12


def by_reduction(space: Workspace, fact: Fact) -> Step | None:
    return space.equations.vanishes(fact.value)


def by_clearing(space: Workspace, value: Polynomial, times: int = 3) -> Step | None:
    """Multiply by what is inverted in the goal, show that the product is zero, and multiply back."""
    remainder = space.reduce(value)
    if not remainder:
        return space.show(Kind.ZERO, value)
    for letter in reversed(remainder.letters) if times and len(remainder) < _MOST_TERMS else ():
        if letter.op is not Op.PINV or not letter.shape.is_square or not space.show(Kind.INJECTIVE, *letter.args):
            continue
        (cleared,), inverse = letter.args, value_of(letter)
        ways = [(cleared, _ONE, inverse, _ONE)] if cleared.is_scalar or cleared.shape.cols == value.shape.rows else []
        ways += [(_ONE, cleared, _ONE, inverse)] if cleared.shape.rows == value.shape.cols != _ONE.shape.cols else []
        for left, right, back_left, back_right in ways:
            product = space.reduce(space.algebra.product(left, remainder, right))
            is_simpler = sum(letter in m.letters() for m in product.terms) < sum(
                letter in m.letters() for m in remainder.terms
            )
            if is_simpler and (step := by_clearing(space, product, times - 1)):
                return space.restate(space.multiple(step, back_left, back_right), value)
    return None


def by_norm(space: Workspace, value: Polynomial) -> Step | None:
    remainder = space.reduce(value)
    if len(remainder) > 8:
        return None
    weights = [Polynomial.identity(value.shape.rows), *(step.value for step in space.facts(Kind.SEMIDEFINITE))]
    for weight in (weight for weight in weights if weight.shape.cols == value.shape.rows):
        space.learn(space.use(inverses.GRAM_ZERO, G=weight, X=remainder))
    return space.equations.vanishes(value)


def by_monotony(space: Workspace, value: Polynomial) -> Step | None:
    """Positive sides are equal if their logarithms are, or their squares."""

    for form in (form for form in dict.fromkeys([value, space.reduce(value)]) if len(form) < _MOST_SIDE_TERMS):
        (left, right), ops = sign_parts(form), {letter.op for letter in form.letters}
        if not left or not right or not value.shape.is_square:
            continue
        step = (
            space.use(logarithms.ROOT_UNIQUE, A=left, B=right) if ops & {Op.POWER, Op.ABS} or len(form) == 2 else None
        )
        if not step and value.is_scalar and ops & {Op.POWER, Op.EXP, Op.DET}:
            step = space.use(logarithms.LOGS_EQUAL, a=left, b=right)
        if step:
            return space.restate(step, value)
    return None


def study_atoms(space: Workspace, value: Polynomial) -> None:
    leads = [lead for _, lead in space.equations.equations.values()]
    for atoms in dict.fromkeys(monomial.atoms for monomial in (*value.terms, *space.goal.terms, *leads)):
        space.equations.study(atoms)


def cancel_factors(space: Workspace) -> None:
    """Bring in the inverses that cancel a factor of a known equation, and cancel XᵀX·R = 0 to XR = 0."""
    for step in [*space.facts(Kind.ZERO), *space.equations.equations]:
        value = step.value
        if value.constant is not None:
            continue
        _invert(space, coefficient_of(value.lead.word, value) if not value.is_scalar else value.split()[0])
        if value.is_scalar:
            _cancel_scalar(space, value)
            continue
        for word, rest in left_factors(value):
            letters = word.lead.word
            if len(letters) > 1 and letters == flip(letters):
                _cancel_gram(space, step, letters, rest)
        # R·B = cI gives B a left inverse.
        if (constant := Polynomial(value.shape, [(m, c) for m, c in value if not m.word])) and len(constant) == 1:
            for left, right in right_factors(value - constant):
                if right.shape.is_square and space.restate(space.show(Kind.INJECTIVE, -constant), value - constant):
                    space.learn(space.use(inverses.RIGHT_FACTOR, X=left, Z=right))
    for step in [step for step in space.facts(Kind.ZERO) if not step.sources and not step.value.is_scalar]:
        for last in dict.fromkeys(m.word[-1] for m in step.value.terms if m.word):
            ending = Polynomial(step.value.shape, [(m, c) for m, c in step.value if m.word[-1:] == (last,)])
            for left, _ in right_factors(ending):
                _invert(space, left)


def _invert(space: Workspace, value: Polynomial) -> None:
    with space.limited(0):
        if value.constant is None and space.show(Kind.INJECTIVE, value):
            space.meet(space.algebra.pinv(value))


def _cancel_scalar(space: Workspace, value: Polynomial) -> None:
    for factor in factors(value) if len(value) > 1 and len(value.lead.atoms) > 1 else ():
        _invert(space, factor)
    for frame in frames(value.lead, value.shape) if len(value) == 1 else ():
        if frame.outer and len(frame.centre) <= 1:
            inner = Polynomial.spelled(frame.centre, frame.order)
            space.learn(space.use(inverses.GRAM_ZERO, G=inner, X=Polynomial.spelled(frame.outer)))
    for atom in value.lead.atoms if len(value.lead.atoms) > 1 else ():
        if not atom.rank:
            _invert(space, Polynomial.scalar(1, [atom]))


def _cancel_gram(space: Workspace, step: Step, word: Word, rest: Polynomial) -> None:
    """From XᵀGX·R = 0 to GX·R = 0, where the word is XᵀGX."""
    half = Polynomial.spelled(word[(len(word) + 1) // 2 :])
    inner = Polynomial.spelled(word[len(word) // 2 : (len(word) + 1) // 2], half.shape.rows)
    if not half.is_scalar and space.reduce(inner * half * rest):
        row = Row(step, right=rest.T, op="trace")
        space.keep(Combined(Fact(Kind.ZERO, row.value(space.algebra)), [row]))
        space.learn(space.use(inverses.GRAM_ZERO, G=inner, X=half * rest))


def invert_known(space: Workspace) -> None:
    """Bring in the inverse of each symbol that is known to have one."""
    for step in space.facts(Kind.INJECTIVE):
        if len(step.value) == 1 and step.value.lead.length == 1:
            space.meet(space.algebra.pinv(step.value))
