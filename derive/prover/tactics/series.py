"""Sums of powers, products over an index, and the largest of the values over an index."""

from collections.abc import Callable

from derive import operators as ops
from derive.kernel.entries import picked
from derive.kernel.letters import sole_letter, value_of
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Letter, Polynomial
from derive.kernel.renaming import is_bound, spare_unit
from derive.operators import conditions, determinants, diagonals, extremes, triangles
from derive.operators.extremes import largest
from derive.prover.search.inferences import Inference
from derive.prover.tactics.entries import pick_entries
from derive.prover.tactics.structure import sum_over
from derive.prover.tactics.workspace import Workspace
from derive.rules import definiteness
from derive.terms import Op


def describe_power(space: Workspace, letter: Letter) -> None:
    """A power whose exponent holds the index of a sum."""
    base, exponent = letter.args
    if not base.indices and letter in space.stated(ops.power):
        for index in filter(is_bound, exponent.indices):
            for rule in conditions.GEOMETRIC:
                for way in dict.fromkeys([base, base.T]):
                    space.learn(space.use(rule, A=way, k=index.shape.rows))


def describe_largest(space: Workspace, letter: Letter) -> None:
    (vector,) = letter.args
    units = [unit for unit in space.letters(Op.UNIT) if unit.shape == vector.shape and unit in space.goal.indices]
    for unit in list(map(value_of, units)) or [spare_unit(space.algebra, vector.shape.rows, vector.indices)]:
        if step := space.use(extremes.ABOVE_EACH, u=vector, i=unit):
            pick_entries(space, step.value)
            space.learn(space.restate(step, picked(space.algebra, step.value)) or step)


def describe_max_norm(space: Workspace, letter: Letter) -> None:
    if any(term.op in (largest, extremes.smallest) for term in space.written):
        space.learn(space.use(extremes.MAX_NORM, u=letter.args[0]))


def by_bounding_each(space: Workspace, goal: Fact, prove: Callable[[Fact], Inference | None]) -> Inference | None:
    """a ≥ maxᵢ uᵢ, from a ≥ uᵢ; and an equation with a maximum, from both orders."""
    value = goal.value
    letters = [letter for letter in value.letters if letter.op is largest and value.is_scalar]
    if letters and goal.kind is FactKind.ZERO:
        both = all(space.keep(prove(Fact(FactKind.SEMIDEFINITE, side))) for side in (value, -value))
        return space.use(definiteness.SQUEEZE, A=value, B=value * 0) if both else None
    for letter in letters if goal.kind is FactKind.SEMIDEFINITE else ():
        if letter not in (bound := value + value_of(letter)).letters:
            e = spare_unit(space.algebra, letter.args[0].shape.rows, value.indices)
            each = prove(Fact(goal.kind, picked(space.algebra, bound - e.T * letter.args[0])))
            wanted = bound * Polynomial.identity(e.shape.rows) - space.algebra.diag(letter.args[0])
            if space.restate(sum_over(space, each, e.letters[0], as_diagonal=True), wanted):
                return space.use(extremes.LEAST_BOUND, a=bound, u=letter.args[0])
    return None


def describe_series(space: Workspace, letter: Letter) -> None:
    """Σ Aᵗ⁻¹CBᵏ⁻ᵗ, summed from the other end."""
    word = letter.args[0].lead.word
    if word[1:] and word[0].op is word[-1].op is ops.power and letter in space.stated(Op.SUM):
        left, right = (each.args[0].T if each.is_transpose else each.args[0] for each in (word[0], word[-1]))
        middle = Polynomial.spelled(word[1:-1], word[0].shape.cols)
        if not (left.indices or middle.indices or right.indices):
            space.learn(space.use(conditions.REVERSED, A=left, Z=middle, G=right, k=letter.data.shape.rows))


def describe_diagonal(space: Workspace, letter: Letter) -> None:
    """The vector of the entries eᵀMe adds up to tr M."""
    body, e = letter.args[0].lead, letter.data
    form = body.atoms[0].word if len(body.atoms) == 1 and body.word == (e,) else ()
    is_entry = form[2:] and (form[0], form[-1]) == (e.T, e) and space.letters(triangles.triu)
    if is_entry and e not in (square := Polynomial.spelled(form[1:-1])).indices:
        space.learn(space.use(diagonals.DIAG_TRACE, u=space.algebra.ones(e.shape.rows), A=square))


def describe_product(space: Workspace, letter: Letter) -> None:
    """A product with a 1 for its factor i is the determinant of an M with Me = e. Then M + ceeᵀ = M(I + ceeᵀ)."""
    (value,) = letter.args
    diagonal = sole_letter(value)
    if diagonal is not None and diagonal.op is ops.diag and (word := diagonal.args[0].lead.word)[0].op is ops.diag:
        rest = space.algebra.diag(Polynomial.spelled(word[1:]))
        space.learn(space.use(determinants.PRODUCT, A=value_of(word[0]), B=rest))
    for other in space.stated(ops.det) if value.indices and letter in space.stated(ops.det) else ():
        if other.args[0].shape == value.shape and (change := other.args[0] - value):
            for e in (
                value_of(index) for index in value.indices if {m.word for m in change.terms} == {(index, index.T)}
            ):
                factor = Polynomial.identity(value.shape.rows) + change
                pick_entries(space, value * factor)
                space.learn(space.use(determinants.PRODUCT, A=value, B=factor))
                space.learn(space.use(determinants.SYLVESTER, X=picked(space.algebra, change * e), V=e.T))


def describe_logarithm(space: Workspace, letter: Letter) -> None:
    """log det diag(u) is a sum."""
    inner = sole_letter(letter.args[0])
    if inner is not None and inner.op is ops.det and (diagonal := sole_letter(inner.args[0])) is not None:
        space.learn(space.use(triangles.LOG_OF_PRODUCT, u=diagonal.args[0]) if diagonal.op is ops.diag else None)
