"""Cancelling factors of known equations. Mostly it is enough to bring in an inverse: completion does the rest."""

from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Polynomial, flip
from derive.operators import inverses
from derive.prover.search.factoring import factors
from derive.prover.search.inferences import Combined, Inference, Row
from derive.prover.search.monomials import coefficient_of, left_factors, right_factors
from derive.prover.search.squares import frames
from derive.prover.tactics.workspace import Workspace


def cancel_factors(space: Workspace) -> None:
    for step in [*space.facts(FactKind.ZERO), *space.equations.equations]:
        value = step.value
        if value.constant is not None:
            continue
        if value.is_scalar:
            _cancel_scalar(space, value)
        else:
            _invert(space, coefficient_of(value.lead.word, value))
            _cancel_gram(space, step)
            _find_left_inverse(space, value)
    for step in space.hypotheses(FactKind.ZERO):
        _invert_coefficients(space, step.value)


def invert_known(space: Workspace) -> None:
    """Bring in the inverse of each letter that is known to have one."""
    for step in space.facts(FactKind.INJECTIVE):
        if len(step.value) == 1 and step.value.lead.length == 1:
            space.meet(space.algebra.pinv(step.value))


def _invert(space: Workspace, value: Polynomial) -> None:
    with space.limited(0):
        if value.constant is None and space.show(FactKind.INJECTIVE, value):
            space.meet(space.algebra.pinv(value))


def _cancel_scalar(space: Workspace, value: Polynomial) -> None:
    _invert(space, value.split()[0])
    if len(value.lead.atoms) > 1:
        symbols = [Polynomial.scalar(1, [atom]) for atom in value.lead.atoms if not atom.rank]
        for factor in (*factors(value), *symbols):
            _invert(space, factor)
    if len(value) == 1:
        for frame in frames(value.lead, value.shape):
            if frame.outer and len(frame.centre) <= 1:
                space.learn(space.use(inverses.GRAM_ZERO, G=frame.inner, X=frame.right))


def _cancel_gram(space: Workspace, step: Inference) -> None:
    """From XᵀGX·R = 0 to GX·R = 0."""
    for left, rest in left_factors(step.value):
        word = left.lead.word
        if len(word) < 2 or word != flip(word):
            continue
        outer = Polynomial.spelled(word[(len(word) + 1) // 2 :])
        inner = Polynomial.spelled(word[len(word) // 2 : (len(word) + 1) // 2], outer.shape.rows)
        if space.reduce(inner * outer * rest):
            row = Row(step, right=rest.T, op="trace")
            space.keep(Combined(Fact(FactKind.ZERO, row.value(space.algebra)), [row]))
            space.learn(space.use(inverses.GRAM_ZERO, G=inner, X=outer * rest))


def _find_left_inverse(space: Workspace, value: Polynomial) -> None:
    """R·B = cI makes a square B invertible."""
    multiple = Polynomial(value.shape, [(m, -c) for m, c in value if not m.word])
    if len(multiple) == 1:
        for left, right in right_factors(value + multiple):
            if right.shape.is_square and space.restate(space.show(FactKind.INJECTIVE, multiple), value + multiple):
                space.learn(space.use(inverses.RIGHT_FACTOR, X=left, Z=right))


def _invert_coefficients(space: Workspace, value: Polynomial) -> None:
    """Of Q in Qw + … = 0, so that the equation can be solved for w."""
    for last in dict.fromkeys(m.word[-1] for m in value.terms if m.word):
        ending = Polynomial(value.shape, [(m, c) for m, c in value if m.word[-1:] == (last,)])
        for left, _ in right_factors(ending):
            _invert(space, left)
