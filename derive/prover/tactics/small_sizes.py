"""At a length of 2 or 3, a claim about single entries is settled by writing every product out in entries."""

from derive.kernel.entries import picked
from derive.kernel.normal_form import Fact, FactKind
from derive.kernel.polynomial import Letter, Monomial, Polynomial, Word, without
from derive.operators.conditions import ALL_PLACES
from derive.prover.search.inferences import Combined, Inference, Row
from derive.prover.search.monomials import single
from derive.prover.tactics.entries import pick
from derive.prover.tactics.orders import is_place
from derive.prover.tactics.workspace import Workspace
from derive.terms import Op, Shape, Size

_MOST_TERMS = 120


def by_writing_out(space: Workspace, goal: Fact) -> Inference | None:
    lengths = {place.shape.rows for place in space.stated(Op.UNIT) if is_place(place)} & ALL_PLACES.keys()
    wholes = {length: step for length in sorted(lengths) if (step := space.use(ALL_PLACES[length]))}
    if not wholes or goal.kind is FactKind.INJECTIVE:
        return None
    for start in dict.fromkeys([goal.value, space.reduce(goal.value)]):
        value, rows = start, list[Row]()
        while len(value) <= _MOST_TERMS and (row := _next_row(space, value, wholes)):
            value, rows = value - row.value(space.algebra), [*rows, row]
        if rows and (base := space.show(goal.kind, value)):
            return space.restate(space.keep(Combined(Fact(goal.kind, start), rows, base)), goal.value)
    return None


def _next_row(space: Workspace, value: Polynomial, wholes: dict[Size, Inference]) -> Row | None:
    """What takes one monomial a step closer to its entries."""
    if picked(space.algebra, value) != value and (step := pick(space, value)):
        return Row(step)
    for monomial, coefficient in value:
        if row := _opening(monomial, value.shape, wholes):
            return row._replace(factor=coefficient)
    return None


def _opening(monomial: Monomial, shape: Shape, wholes: dict[Size, Inference]) -> Row | None:
    """I − Σ eₖeₖᵀ, put between two letters or at an end."""
    for atom in monomial.atoms:
        for place, letter in enumerate(atom.word):
            if step := _between(atom.word[place - 1], letter, wholes):
                rest = single(Monomial.of(monomial.word, without(monomial.atoms, [atom])), shape)
                return Row(
                    step, rest, _product(atom.word[place:], letter) * _product(atom.word[:place], letter), "trace"
                )
    word, scalar = monomial.word, Polynomial.scalar(1, monomial.atoms)
    for place in range(len(word) + 1) if word else ():
        left, right = word[place - 1] if place else word[0].T, word[place] if word[place:] else word[-1].T
        if step := _between(left, right, wholes):
            return Row(step, scalar * _product(word[:place], right), _product(word[place:], right))
    return Row(wholes[shape.rows], scalar) if not word and shape.rows in wholes else None


def _between(left: Letter, right: Letter, wholes: dict[Size, Inference]) -> Inference | None:
    return None if is_place(left) or is_place(right) else wholes.get(right.shape.rows)


def _product(word: Word, beside: Letter) -> Polynomial:
    return Polynomial.spelled(word, beside.shape.rows)
