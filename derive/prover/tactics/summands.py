"""A goal as the sum of its entries or of its terms, each of which can then be settled by cases on the indices."""

from collections.abc import Callable, Iterator
from itertools import islice, product

from derive import operators as ops
from derive.kernel.entries import picked
from derive.kernel.letters import value_of
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Letter, Monomial, Polynomial, total, without
from derive.kernel.renaming import entries_of, renamed, spare_unit
from derive.kernel.sums import summed
from derive.operators.extremes import largest
from derive.operators.triangles import triu
from derive.prover.search.inferences import Inference
from derive.prover.search.monomials import single
from derive.prover.tactics.entries import pick_entries
from derive.prover.tactics.orders import is_at_work, nested
from derive.prover.tactics.structure import exchange_diagonals, is_bound, sum_over
from derive.prover.tactics.workspace import Workspace
from derive.terms import ONE, Op, Shape, Size

Prover = Callable[[Fact], Inference | None]
_MOST_BOUND = 2
_MOST_WAYS = 2


def by_summands(space: Workspace, goal: Fact, prove: Prover) -> Inference | None:
    """Tried where an index is under a condition, or where signs are given entry by entry."""
    value, given = goal.value, [step for step in space.hypotheses(*FactKind) if step.value.indices]
    is_signed = goal.kind is not FactKind.ZERO and any(step.fact.kind is not FactKind.ZERO for step in given)
    is_signed |= any(letter.op is largest for letter in value.letters)
    if goal.kind is FactKind.INJECTIVE or not (is_signed or is_at_work(space)):
        return None
    if sum(map(is_bound, value.indices)) >= _MOST_BOUND + (goal.kind is FactKind.ZERO) or space.supposed:
        return None
    if goal.kind is FactKind.ZERO and not value.is_scalar:
        return _by_entries(space, value, prove)
    for term, index in islice(_summands(space, value), _MOST_WAYS):
        if step := _whole(space, sum_over(space, prove(Fact(goal.kind, term)), index), value):
            return step
    return None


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
    """For each length, the terms that add up to the value. Those of the indices come first."""
    lengths = [index.shape.rows for index in sorted(value.indices)]
    lengths += [letter.shape.cols for part in nested(value) for letter in part.letters]
    lengths += [letter.shape.rows for letter in value.letters]
    for length in dict.fromkeys(length for length in lengths if length != ONE):
        e = spare_unit(space.algebra, length, value.indices)
        ways = [list(islice(_shares(space, monomial, value.shape, e), 2)) for monomial in value.terms]
        for shares in islice(product(*ways), 1 + (len(value) == 1)):
            term = total(value.shape, (share * c for share, c in zip(shares, value.terms.values(), strict=True)))
            if (term.indices or term.constant is not None) and summed(space.algebra, term, e.letters[0]):
                yield term, e.letters[0]


def _shares(space: Workspace, monomial: Monomial, shape: Shape, e: Polynomial) -> Iterator[Polynomial]:
    """The ways to put I = Σ eeᵀ into it, those beside a condition first. A factor n is a sum of ones."""
    algebra, length, found = space.algebra, e.shape.rows, list[tuple[int, Polynomial]]()
    for atom, word in ((None, monomial.word), *((atom, atom.word) for atom in dict.fromkeys(monomial.atoms))):
        atoms = without(monomial.atoms, [atom] if atom else [])
        rest = single(Monomial.of(monomial.word, atoms), shape) if atom else Polynomial.scalar(1, atoms)
        if atom and word[0].op is Op.SIZE and Size.of(word[0].data) == length:
            found.append((0, rest))
        for place, letter in enumerate(word):
            if letter.op is Op.SUM and letter.data.shape == e.shape and not entries_of(value_of(letter)):
                found.append((0, _with(space, word, place, _term_of(space, letter, e), rest, atom is not None)))
            elif letter.shape.rows == length and (place or (atom and not letter.is_row)):
                share = _with(space, word, place, e * e.T * value_of(letter), rest, atom is not None)
                found.append((_awkwardness(word[place - 1], letter), share))
    return (picked(algebra, share) for _, share in sorted(found, key=lambda pair: pair[0]))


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
