"""Sums over an index, whose unit vector is the letter e. All follows from Σ eeᵀ = I and (eᵀa)e = diag(a)e."""

from derive.kernel.algebra import Algebra
from derive.kernel.entrywise import entrywise, in_order
from derive.kernel.letters import value_of
from derive.kernel.polynomial import Atom, Letter, Monomial, Polynomial, Word, first_row, flip, total
from derive.terms import Op, Shape


def summed(algebra: Algebra, body: Polynomial, e: Letter) -> Polynomial:
    algebra.spend(4 * len(body))
    algebra.sums.setdefault((body, e))
    parts = []
    for monomial, coefficient in body:
        varying = [atom for atom in monomial.atoms if _depends(atom.word, e) and atom.word != (e.T, e)]
        fixed = [atom for atom in monomial.atoms if not _depends(atom.word, e)]
        parts.append(Polynomial.scalar(coefficient, fixed) * _sum(algebra, monomial.word, varying, body.shape, e))
    return total(body.shape, parts)


def _depends(word: Word, e: Letter) -> bool:
    return any(e in letter.indices for letter in word)


def _sum(algebra: Algebra, word: Word, atoms: list[Atom], shape: Shape, e: Letter) -> Polynomial:
    length = e.shape.rows
    if _depends(tuple(letter for letter in word if letter not in (e, e.T)), e):
        return algebra.letter(Op.SUM, shape, e, (Polynomial(shape, [(Monomial.of(word, atoms), 1)]),))
    if not _depends(word, e):
        constant = Polynomial.spelled(word, shape.rows)
        if not atoms:
            return algebra.size(length) * constant
        form = atoms[0].word
        if len(atoms) == 1 and (form[0], form[-1]) == (e.T, e) and not _depends(form[1:-1], e):
            return algebra.trace(Polynomial.spelled(form[1:-1])) * constant

    # Each atom is eᵀa for a column a. The word's own e and eᵀ, or else columns, are the ends; the rest are diagonals.
    cut = len(word) if (row := first_row(word)) is None else row
    head, tail = word[:cut], word[cut:]
    has_left, has_right = head[-1:] == (e,), tail[:1] == (e.T,)
    columns = _merged(algebra, in_order([_column(algebra, atom, e) for atom in atoms]), 2 - has_left - has_right)

    def end() -> Polynomial:
        return columns.pop() if columns else algebra.ones(length)

    left = Polynomial.spelled(head[:-1], length) if has_left else end().T
    right = Polynomial.spelled(tail[1:], length) if has_right else end()
    core = algebra.product(left, *map(algebra.diag, columns), right)
    if has_left:
        return core if has_right else core * Polynomial.spelled(tail)
    return Polynomial.spelled(head) * core if has_right else core * Polynomial.spelled(word, shape.rows)


def _merged(algebra: Algebra, columns: list[Polynomial], ends: int) -> list[Polynomial]:
    """Af and Bf, for a unit vector f, become (A ⊙ B)f, unless both can be ends. Then f can be summed in its turn."""
    if len(columns) > max(ends, 1):
        first, second = (column.lead.word for column in columns[-2:])
        f = first[-1]
        if (
            f.op is Op.UNIT
            and f == second[-1]
            and first[1:]
            and second[1:]
            and not _depends(first[:-1] + second[:-1], f)
        ):
            both = entrywise(algebra, Polynomial.spelled(first[:-1]), Polynomial.spelled(second[:-1])) * value_of(f)
            return _merged(algebra, [*columns[:-2], both], ends)
    return columns


def _column(algebra: Algebra, atom: Atom, e: Letter) -> Polynomial:
    """The vector whose entries are the atom's values."""
    for word in (atom.word, flip(atom.word)):
        if word[0] == e.T and not _depends(word[1:], e):
            return Polynomial.spelled(word[1:])
    return algebra.letter(Op.SUM, e.shape, e, (Polynomial.scalar(1, [atom]) * value_of(e),))
