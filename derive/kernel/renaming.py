"""Indices renamed inside a polynomial, and the letters that bind one, which are equal whatever it was called."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import count

from derive import operators as ops
from derive.kernel.algebra import Algebra
from derive.kernel.letters import sole_letter, value_of
from derive.kernel.polynomial import Letter, Monomial, Polynomial, Word, total
from derive.terms import ONE, SCALAR, Op, Shape, Size


def bound_name(depth: int) -> str:
    return f"#{depth}"


def is_bound(unit: Letter) -> bool:
    return str(unit.data).startswith(bound_name(0)[0])


def spare_unit(algebra: Algebra, length: Size, taken: frozenset[Letter]) -> Polynomial:
    names = {letter.data for letter in taken}
    return algebra.unit(next(name for depth in count() if (name := bound_name(depth)) not in names), length)


def spare_units(algebra: Algebra, shape: Shape, taken: frozenset[Letter]) -> tuple[Polynomial, Polynomial]:
    row = spare_unit(algebra, shape.rows, taken)
    return row, spare_unit(algebra, shape.cols, taken | row.indices)


def renamed(algebra: Algebra, value: Polynomial, names: Mapping[Letter, Letter]) -> Polynomial:
    """The value with other unit vectors for some of its free ones."""
    if all(names.get(index, index) == index for index in value.indices):
        return value

    @cache
    def of_letter(letter: Letter) -> Polynomial:
        if letter.indices.isdisjoint(names):
            return value_of(letter)
        if letter.is_transpose:
            return of_letter(letter.T).T
        if letter.op is Op.UNIT:
            return value_of(names[letter])
        if (found := entries_of(value_of(letter))) and found[1][1:]:
            row, column = spare_units(algebra, letter.shape, frozenset({*letter.indices, *names.values()}))
            own = dict(zip(found[1], (*row.letters, *column.letters), strict=True))
            return table(algebra, renamed(algebra, found[0], {**names, **own}), *own.values())
        if letter.op is Op.SUM:
            return sum_letter(algebra, letter.args[0], letter.data, names)
        return remade(algebra, letter, [renamed(algebra, arg, names) for arg in letter.args])

    def of_word(word: Word) -> Polynomial:
        return algebra.product(*map(of_letter, word)) if word else Polynomial.identity(value.shape.rows)

    parts = (algebra.product(of_word(m.word) * c, *(algebra.trace(of_word(a.word)) for a in m.atoms)) for m, c in value)
    return total(value.shape, parts)


def remade(algebra: Algebra, letter: Letter, args: Sequence[Polynomial]) -> Polynomial:
    """The same function of other arguments."""
    if isinstance(letter.op, ops.Operator):
        return algebra.apply(letter.op, *args)
    if letter.op is Op.APPLIED:
        return algebra.partial(letter.data[0], letter.data[1], args)
    return algebra.letter(letter.op, letter.shape, letter.data, tuple(args))


def sum_letter(
    algebra: Algebra, body: Polynomial, e: Letter, names: Mapping[Letter, Letter] | None = None
) -> Polynomial:
    """A sum that stays one. Its index gets the first name that is free, once the others are renamed."""
    names = names or {}
    (own,) = spare_unit(algebra, e.shape.rows, frozenset(names.get(x, x) for x in body.indices - {e})).letters
    parts = renamed(algebra, body, {**names, e: own})
    letters = (algebra.letter(Op.SUM, body.shape, own, (Polynomial(body.shape, [(m, 1)]),)) * c for m, c in parts)
    return total(body.shape, letters)


def table(algebra: Algebra, entry: Polynomial, e: Letter, f: Letter) -> Polynomial:
    """The matrix Σ entry·efᵀ, as one letter that it shares with its transpose."""
    ways = []
    for row, column in ((e, f), (f, e)):
        i, j = spare_units(algebra, Shape(row.shape.rows, column.shape.rows), entry.indices - {e, f})
        typical = renamed(algebra, entry, {row: i.letters[0], column: j.letters[0]})
        scale = Fraction(typical.terms[typical.lead])
        ways.append((scale, algebra.letter(Op.SUM, i.shape, i.letters[0], (typical * (1 / scale) * i,)) * j.T, j))
    is_symmetric = ways[0][:2] == ways[1][:2]
    upright, turned = (
        algebra.letter(Op.SUM, body.shape, j.letters[0], (body,), symmetric=is_symmetric) * scale
        for scale, body, j in ways
    )
    return upright if upright.letters <= turned.letters else turned.T


def summed_entry(body: Polynomial, index: Letter) -> tuple[Polynomial, tuple[Letter, ...]] | None:
    """a and its indices, if the sum of this body is the vector Σ a·e or the table Σ a·efᵀ."""
    words = {monomial.word for monomial in body.terms}
    if words == {(index,)}:
        return Polynomial(SCALAR, [(Monomial.of((), m.atoms), c) for m, c in body]), (index,)
    if len(body) == 1 and body.shape.cols != ONE and body.lead.word[1:] == (index.T,):
        column = body.lead.word[0]
        is_plain = column.op is Op.SUM and not column.is_transpose and index in column.indices
        if is_plain and body == value_of(column) * value_of(index.T) and column.shape == Shape(body.shape.rows, ONE):
            found = summed_entry(column.args[0], column.data)
            return found and (found[0], (*found[1], index))
    return None


def entries_of(vector: Polynomial) -> tuple[Polynomial, tuple[Letter, ...]] | None:
    """The typical entry and the indices of a value that is one vector or table of entries."""
    letter = sole_letter(vector)
    if letter is None or letter.op is not Op.SUM:
        return None
    found = summed_entry(letter.args[0], letter.data)
    return found and ((found[0], found[1][::-1]) if letter.is_transpose else found)
