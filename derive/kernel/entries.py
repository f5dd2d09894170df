"""Unit vectors e and f pick entries.

diag(a)e = (eᵀa)e, eᵀ(A ⊙ B)f = (eᵀAf)(eᵀBf), eᵀΣ g(f)f = g(e), and eᵀe = eᵀ1 = 1.
"""

from derive import operators as ops
from derive.kernel.algebra import Algebra
from derive.kernel.letters import value_of
from derive.kernel.polynomial import Atom, Letter, Monomial, Polynomial, Word, flip, total, without
from derive.kernel.renaming import entries_of, renamed
from derive.terms import Op, Shape


def picked(algebra: Algebra, value: Polynomial) -> Polynomial:
    """The same value, with every entry picked that can be."""
    if not value.indices:
        return value
    steps = [(m, c, _step(algebra, m, value.shape)) for m, c in value]
    if all(step is None for *_, step in steps):
        return value
    parts = (Polynomial(value.shape, [(m, c)]) if step is None else picked(algebra, step) * c for m, c, step in steps)
    return total(value.shape, parts)


def _step(algebra: Algebra, monomial: Monomial, shape: Shape) -> Polynomial | None:
    for atom in monomial.atoms:
        if (found := _of_atom(algebra, atom)) is not None:
            return algebra.product(found, _others(monomial, atom, shape))
        if pair := as_delta(atom):  # beside eᵀf, the two may be taken as equal
            rest = _others(monomial, atom, shape)
            if max(pair) in rest.indices:
                return Polynomial.scalar(1, [atom]) * renamed(algebra, rest, {max(pair): min(pair)})
    found = _of_word(algebra, monomial.word)
    return None if found is None else Polynomial.scalar(1, monomial.atoms) * found


def _others(monomial: Monomial, atom: Atom, shape: Shape) -> Polynomial:
    return Polynomial(shape, [(Monomial.of(monomial.word, without(monomial.atoms, [atom])), 1)])


def as_delta(atom: Atom) -> tuple[Letter, Letter] | None:
    """e and f, if the atom is eᵀf for two indices."""
    first, last = atom.word[0], atom.word[-1]
    is_delta = len(atom.word) == 2 and first.op is last.op is Op.UNIT and last != first.T
    return (first.T, last) if is_delta else None


def _of_word(algebra: Algebra, word: Word) -> Polynomial | None:
    for place in range(len(word) - 1):
        for diagonal, unit in ((word[place], word[place + 1]), (word[place + 1], word[place].T)):
            if unit.op is Op.UNIT and unit.is_column and is_diagonal(diagonal):
                kept = place + (diagonal is word[place])
                rest = Polynomial.spelled((*word[:place], word[kept], *word[place + 2 :]))
                entry = value_of(unit.T) * diagonal.args[0]
                if diagonal.op is ops.pinv:
                    entry = algebra.pinv(picked(algebra, entry * value_of(unit)))
                return algebra.product(entry, rest)
    return None


def is_diagonal(letter: Letter) -> bool:
    """Whether it is diag(a), or the pseudoinverse of a polynomial in such."""
    if letter.op is not ops.pinv or letter.shape.is_scalar:
        return letter.op is ops.diag
    return all(is_diagonal(inner) for monomial in letter.args[0].terms for inner in monomial.word)


def _of_atom(algebra: Algebra, atom: Atom) -> Polynomial | None:
    for first, *rest in (atom.word, flip(atom.word)) if len(atom.word) in (2, 3) else ():
        if first.op is not Op.UNIT:
            continue
        if rest == [first.T] or [letter.op for letter in rest] == [Op.ONES]:
            return Polynomial.scalar()
        inner, units = rest[0], [first.T, *rest[1:]]
        if units[-1].op is not Op.UNIT:
            continue
        if found := entries_of(value_of(inner)):
            return renamed(algebra, found[0], dict(zip(found[1], units, strict=True)))
        if inner.op is ops.hadamard:
            row, column = map(value_of, units[::-1] if inner.is_transpose else units)
            return algebra.product(*(row.T * factor * column for factor in inner.args))
    return _of_word(algebra, atom.word) if atom.word[0].is_row else None
