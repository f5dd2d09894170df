"""The normal form of the entrywise product.

It is linear in each factor, so only words are multiplied. A diagonal matrix at either end of a word comes out, and so
does a word of rank one: A ⊙ uvᵀ = diag(u)·A·diag(v). Ones thereby vanish. The other words go into a letter, sorted.
"""

from collections.abc import Sequence
from itertools import product

from derive import operators as ops
from derive.kernel.letters import Letters
from derive.kernel.polynomial import Polynomial, Word, first_row, flip, total
from derive.terms import Op, Shape, Size


def entrywise(letters: Letters, left: Polynomial, right: Polynomial) -> Polynomial:
    letters.spend(8 * len(left) * len(right))
    parts = (
        Polynomial.scalar(c * d, m.atoms + n.atoms) * _of_words(letters, [m.word, n.word], left.shape)
        for (m, c), (n, d) in product(left, right)
    )
    return total(left.shape, parts)


def _of_words(letters: Letters, pending: list[Word], shape: Shape) -> Polynomial:
    """Each factor goes to the columns that scale the rows, to those that scale the columns, or to the core."""
    lefts, rights, core = list[Word](), list[Word](), list[Polynomial]()
    while pending:
        word = pending.pop()
        row = first_row(word)
        if word and (word[0].op is ops.diag or word[-1].op is ops.diag):
            at_start = word[0].op is ops.diag
            (lefts if at_start else rights).append(word[0 if at_start else -1].args[0].lead.word)
            pending.append(word[1:] if at_start else word[:-1])
        elif row is not None or (word and word[-1].is_column):
            column, rest = (word, ()) if row is None else (word[:row], word[row:])
            lefts, rights = lefts + [column] * bool(column), rights + [flip(rest)] * bool(rest)
        elif len(word) == 1 and word[0].op is ops.hadamard:
            pending += [(arg.T if word[0].is_transpose else arg).lead.word for arg in word[0].args]
        elif (factor := Polynomial.spelled(word, shape.rows)) not in core or word:  # I ⊙ I = I
            core.append(factor)
    before, after = _sorted_columns(lefts), _sorted_columns(rights)
    middle = (
        _letter(letters, core) if core else _last(letters, before, shape.rows) * _last(letters, after, shape.cols).T
    )
    return letters.product(*map(letters.diag, before), middle, *map(letters.diag, reversed(after)))


def in_order(columns: Sequence[Polynomial]) -> list[Polynomial]:
    """Diagonal matrices commute, so their vectors are sorted: those with the most indices last."""
    return sorted(columns, key=lambda column: (len(column.indices), column.key))


def _sorted_columns(words: list[Word]) -> list[Polynomial]:
    return in_order([Polynomial.spelled(word) for word in words if word[1:] or word[0].op is not Op.ONES])


def _last(letters: Letters, columns: list[Polynomial], length: Size) -> Polynomial:
    return columns.pop() if columns else letters.ones(length)


def _letter(letters: Letters, factors: list[Polynomial]) -> Polynomial:
    """A ⊙ (B ⊙ C), for the sorted factors or their transposes, whichever come first."""
    upright, turned = (sorted(each, key=lambda f: f.key) for each in (factors, [factor.T for factor in factors]))
    if [factor.key for factor in turned] < [factor.key for factor in upright]:
        return _letter(letters, turned).T
    first, *rest = upright
    if not rest:
        return first
    return letters.letter(ops.hadamard, first.shape, None, (first, _letter(letters, rest)), symmetric=upright == turned)
