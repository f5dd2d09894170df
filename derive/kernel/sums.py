"""Sums over an index, whose unit vector is the letter e. All follows from Σ eeᵀ = I and (eᵀa)e = diag(a)e."""

from itertools import combinations

from derive import operators as ops
from derive.kernel.algebra import Algebra
from derive.kernel.entries import as_delta, picked
from derive.kernel.entrywise import entrywise, in_order
from derive.kernel.letters import value_of
from derive.kernel.polynomial import Atom, Letter, Monomial, Polynomial, Word, first_row, flip, total, without
from derive.kernel.renaming import is_bound, renamed, spare_unit, sum_letter, table
from derive.terms import Op, Shape


def summed(algebra: Algebra, body: Polynomial, e: Letter) -> Polynomial:
    algebra.sums.setdefault((body, e))
    return _summed(algebra, body, e, may_reorder=True)


def _summed(algebra: Algebra, body: Polynomial, e: Letter, *, may_reorder: bool) -> Polynomial:
    algebra.spend(4 * len(body))
    return total(
        body.shape, (_of_monomial(algebra, m, body.shape, e, may_reorder) * c for m, c in picked(algebra, body))
    )


def _of_monomial(algebra: Algebra, monomial: Monomial, shape: Shape, e: Letter, may_reorder: bool) -> Polynomial:
    for atom in monomial.atoms:
        if (pair := as_delta(atom)) and e in pair:  # Σ (eᵀf) g(e) = g(f)
            rest = Polynomial(shape, [(Monomial.of(monomial.word, without(monomial.atoms, [atom])), 1)])
            return picked(algebra, renamed(algebra, rest, {e: pair[pair[0] == e]}))
    if may_reorder and (opened := _opened(algebra, monomial, shape, e)):
        return _summed(algebra, _summed(algebra, opened[0], e, may_reorder=True), opened[1], may_reorder=False)
    varying = [atom for atom in monomial.atoms if _depends(atom.word, e)]
    fixed = Polynomial.scalar(1, without(monomial.atoms, varying))
    return fixed * _sum(algebra, monomial.word, varying, shape, e)


def _opened(algebra: Algebra, monomial: Monomial, shape: Shape, e: Letter) -> tuple[Polynomial, Letter] | None:
    """The monomial as a sum over a new index, if a letter is such a sum and that over e should go first."""
    for atom, word in ((None, monomial.word), *((atom, atom.word) for atom in monomial.atoms)):
        for place, letter in enumerate(word):
            if _hides(letter, word, e):
                taken = frozenset().union(*(x.indices for x in monomial.letters()))
                term, f = _term_of(algebra, letter, taken)
                opened = algebra.product(*map(value_of, word[:place]), term, *map(value_of, word[place + 1 :]))
                if atom is None:
                    return opened * Polynomial.scalar(1, monomial.atoms), f
                rest = Monomial.of(monomial.word, without(monomial.atoms, [atom]))
                return algebra.trace(opened) * Polynomial(shape, [(rest, 1)]), f
    return None


def _hides(letter: Letter, word: Word, e: Letter) -> bool:
    """A diag(Ae) hides e, and a diag(Af) hides f in eᵀ…e. Sums that stay sums go by length, and series first."""
    if letter.op is ops.diag:
        return e in letter.indices or (bool(letter.indices) and (word[0], word[-1]) == (e.T, e))
    if letter.op is not Op.SUM or e not in letter.indices:
        return False
    exponents = (inner.args[1] for inner in letter.args[0].letters if inner.op is ops.power)
    return e.shape.rows < letter.data.shape.rows or any(letter.data in each.indices for each in exponents)


def _term_of(algebra: Algebra, letter: Letter, taken: frozenset[Letter]) -> tuple[Polynomial, Letter]:
    """What sums to the letter, and the index. diag(a) is Σ (fᵀa)ffᵀ."""
    f = spare_unit(algebra, (letter if letter.op is ops.diag else letter.data).shape.rows, taken)
    if letter.op is ops.diag:
        return (f.T * letter.args[0]) * f * f.T, f.letters[0]
    term = renamed(algebra, letter.args[0], {letter.data: f.letters[0]})
    return term.T if letter.is_transpose else term, f.letters[0]


def _depends(word: Word, e: Letter) -> bool:
    return any(e in letter.indices for letter in word)


def _sum(algebra: Algebra, word: Word, atoms: list[Atom], shape: Shape, e: Letter) -> Polynomial:
    length = e.shape.rows
    if _depends(tuple(letter for letter in word if letter not in (e, e.T)), e):
        return sum_letter(algebra, Polynomial(shape, [(Monomial.of(word, atoms), 1)]), e)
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
    for first, second in combinations(range(len(columns)) if len(columns) > max(ends, 1) else (), 2):
        found = [_before_a_unit(columns[place]) for place in (first, second)]
        if found[0] and found[1] and found[0][1] == found[1][1]:
            both = entrywise(algebra, found[0][0], found[1][0]) * value_of(found[0][1])
            others = [column for place, column in enumerate(columns) if place not in (first, second)]
            return _merged(algebra, in_order([*others, both]), ends)
    return columns


def _before_a_unit(column: Polynomial) -> tuple[Polynomial, Letter] | None:
    """A and f, if the column is Af and A is free of f."""
    if len(column) != 1 or column.lead.atoms:
        return None
    ((monomial, coefficient),) = column
    *word, f = monomial.word
    is_linear = f.op is Op.UNIT and word and not _depends(tuple(word), f)
    return (Polynomial.spelled(tuple(word)) * coefficient, f) if is_linear else None


def _column(algebra: Algebra, atom: Atom, e: Letter) -> Polynomial:
    """The vector whose entries are the atom's values."""
    for word in (atom.word, flip(atom.word)):
        if word[0] == e.T and not _depends(word[1:], e):
            return Polynomial.spelled(word[1:])
    entry = Polynomial.scalar(1, [atom])
    others = entry.indices - {e}
    if len(others := others if len(others) == 1 else frozenset(filter(is_bound, others))) == 1:
        (f,) = others
        return table(algebra, entry, e, f) * value_of(f)
    return sum_letter(algebra, entry * value_of(e), e)
