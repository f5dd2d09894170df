"""A goal as the sum of its entries or of its terms, each of which can then be settled by cases on the indices."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import islice, product

from derive import operators as ops
from derive.kernel.entries import picked
from derive.kernel.letters import value_of
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Letter, Monomial, Polynomial, total, without
from derive.kernel.renaming import entries_of, is_bound, renamed, spare_unit
from derive.operators.extremes import largest
from derive.operators.triangles import triu
from derive.prover.search.inferences import Inference
from derive.prover.search.monomials import single
from derive.prover.tactics.entries import pick_entries
from derive.prover.tactics.orders import has_conditions, is_at_work, nested, steps_of
from derive.prover.tactics.structure import exchange_diagonals, sum_over
from derive.prover.tactics.workspace import Workspace
from derive.terms import ONE, SCALAR, Op, Size

Prover = Callable[[Fact], Inference | None]
_MOST_BOUND = 2
_MOST_WAYS = 2
_SPREAD = 4  # the cost of sharing out what is no sum


def by_summands(space: Workspace, goal: Fact, prove: Prover) -> Inference | None:
    """Tried where an index is under a condition, or where signs are given entry by entry."""
    value, given = goal.value, [step for step in space.hypotheses(*FactKind) if step.value.indices]
    is_signed = goal.kind is not FactKind.ZERO and any(step.fact.kind is not FactKind.ZERO for step in given)
    is_signed |= any(letter.op is largest for letter in value.letters) or _counts(goal)
    if goal.kind is FactKind.INJECTIVE or not (is_signed or is_at_work(space)):
        return None
    if sum(map(is_bound, value.indices)) >= _MOST_BOUND + (goal.kind is FactKind.ZERO) or space.supposed:
        return None
    if goal.kind is FactKind.ZERO and not value.is_scalar:
        return _by_entries(space, value, prove)
    for form in _forms(space, goal):
        for term, index in islice(_summands(space, form), _MOST_WAYS):
            if step := _whole(space, sum_over(space, prove(Fact(goal.kind, term)), index), value):
                return step
    return None


def _counts(goal: Fact) -> bool:
    """Whether it bounds a sum of indicators, or a sum of absolute values by one of them."""
    kinds = (ops.sign, ops.absolute) if goal.value.indices else (ops.sign,)
    parts = nested(goal.value)[1:] if goal.kind is FactKind.SEMIDEFINITE else []
    return any(letter.op in kinds and any(map(is_bound, letter.indices)) for part in parts for letter in part.letters)


def _forms(space: Workspace, goal: Fact) -> list[Polynomial]:
    """What the hypotheses make of an equation; or an inequality, also with a given total such as 1ᵀw for its number."""
    if goal.kind is FactKind.ZERO:
        return [min(space.reduce(goal.value), goal.value, key=lambda form: sum(x.weight for x in form.letters))]
    plain = [(m, c) for m, c in goal.value if goal.value.is_scalar and all(x.shape.is_scalar for x in m.letters())]
    given = (step.value for step in space.hypotheses(FactKind.ZERO) if step.value.is_scalar and not step.value.indices)
    totals = [each * Fraction(1, each.terms[Monomial.of()]) for each in given if plain and Monomial.of() in each.terms]
    return [goal.value - each * Polynomial(SCALAR, plain) for each in totals[:1]] or [goal.value]


def _whole(space: Workspace, step: Inference | None, value: Polynomial) -> Inference | None:
    """Summing picks entries and orders diagonal matrices in its own way."""
    if step and step.value != value:
        for each in (value, step.value):
            pick_entries(space, each)
            exchange_diagonals(space, each)
    return space.restate(step, value)


def _by_entries(space: Workspace, value: Polynomial, prove: Prover) -> Inference | None:
    row = spare_unit(space.algebra, value.shape.rows, value.indices)
    column = spare_unit(space.algebra, value.shape.cols, value.indices | row.indices)
    step = prove(Fact(FactKind.ZERO, picked(space.algebra, row.T * value * column)))
    step = step and space.multiple(step, row, column.T)
    for index in (*row.letters, *column.letters):
        step = sum_over(space, step, index)
    return _whole(space, step, value)


def _summands(space: Workspace, value: Polynomial) -> Iterator[tuple[Polynomial, Letter]]:
    """For each length, terms that add up to the value. The lengths that open it most naturally come first."""
    letters = [letter for part in nested(value) for letter in part.letters]
    found = []
    for length in dict.fromkeys(size for letter in letters for size in letter.shape if size != ONE):
        e = spare_unit(space.algebra, length, value.indices)
        ways = [sorted(_shares(space, m, value, e), key=lambda way: way[0])[:2] for m in value.terms]
        for shares in islice(product(*ways), 1 + (len(value) == 1)):
            parts = (share * c for (_, share), c in zip(shares, value.terms.values(), strict=True))
            if min(cost for cost, _ in shares) < _SPREAD - (not has_conditions(value)):
                found.append((sum(cost for cost, _ in shares), total(value.shape, parts), e.letters[0]))
    for _, term, index in sorted(found, key=lambda way: way[0]):
        yield picked(space.algebra, term), index


def _shares(space: Workspace, monomial: Monomial, value: Polynomial, e: Polynomial) -> Iterator[tuple[int, Polynomial]]:
    """The ways to put I = Σ eeᵀ into it, each with its cost. A factor n is a sum of ones, and 1 is Σ δ."""
    algebra, length, whole = space.algebra, e.shape.rows, single(monomial, value.shape)
    for atom, word in ((None, monomial.word), *((atom, atom.word) for atom in dict.fromkeys(monomial.atoms))):
        atoms = without(monomial.atoms, [atom] if atom else [])
        rest = single(Monomial.of(monomial.word, atoms), value.shape) if atom else Polynomial.scalar(1, atoms)
        if atom and word[0].op is Op.SIZE and Size.of(word[0].data) == length:
            yield 0, rest
        elif atom and word[0].op is Op.SIZE:  # k is the sum of ones up to the place k
            places = (x for x in value.indices if x.data == Size.of(word[0].data) and x.shape == e.shape)
            yield from ((0, rest * (e.T * steps_of(space, length) * value_of(place))) for place in places)
        for place, letter in enumerate(word):
            if letter.op is Op.SUM and letter.data.shape == e.shape and not entries_of(value_of(letter)):
                yield 0, _with(space, word, place, _term_of(space, letter, e), rest, atom is not None)
            elif letter.shape.rows == length and (place or (atom and not letter.is_row)):
                share = _with(space, word, place, e * e.T * value_of(letter), rest, atom is not None)
                yield _awkwardness(word[place - 1], letter), share
    index = min((index for index in value.indices if index.shape == e.shape), default=None)
    yield _SPREAD, whole * (algebra.pinv(algebra.size(length)) if index is None else e.T * value_of(index))


def _term_of(space: Workspace, letter: Letter, e: Polynomial) -> Polynomial:
    body = renamed(space.algebra, letter.args[0], {letter.data: e.letters[0]})
    return body.T if letter.is_transpose else body


def _with(
    space: Workspace, word: tuple[Letter, ...], place: int, middle: Polynomial, rest: Polynomial, is_traced: bool
) -> Polynomial:
    through = space.algebra.product(*map(value_of, word[:place]), middle, *map(value_of, word[place + 1 :]))
    return (space.algebra.trace(through) if is_traced else through) * rest


def _awkwardness(left: Letter, right: Letter) -> int:
    """A cut beside a unit vector only gives δ, so it is the last resort."""
    if Op.UNIT in (left.op, right.op):
        return 3
    return 1 if {left.op, right.op} & {ops.diag, Op.ONES, triu} else 2
