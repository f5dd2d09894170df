"""The values in a certificate. They are only described there, and are made here by the algebra's own operations.

A size is [constant, *[multiple, *names]]. A value is [rows, columns, monomials], and a monomial is [coefficient, word,
*words whose traces multiply it]. In a word, 2k is letter k of the certificate and 2k + 1 is its transpose.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import reduce
from operator import index, mul
from typing import Any

from derive import operators as ops
from derive.kernel.algebra import Algebra
from derive.kernel.letters import sole_letter
from derive.kernel.normal_form import Normaliser
from derive.kernel.polynomial import Letter, Polynomial, total
from derive.kernel.renaming import summed_entry, table
from derive.rules.sequent import Sequent
from derive.terms import Op, Shape, Size, Term, build
from derive.terms.binding import free_symbols


def subterms(sequent: Sequent) -> list[Term]:
    """A letter of which nothing is known, such as a moment, is named by its place in this list."""
    return list(dict.fromkeys(node for each in (sequent.goal, *sequent.hypotheses) for node in each.walk()))


class Values:
    """`positive` are the sizes that the claim takes to be at least 1. A flaw in a description raises ValueError."""

    def __init__(self, algebra: Algebra, sequent: Sequent, positive: Iterable[Size], letters: Sequence[Any]) -> None:
        self.algebra, self._sequent = algebra, sequent
        self._positive = {size for size in positive if not size.is_positive}
        self._letters: list[Polynomial] = []
        self._words: dict[tuple[int, ...], Polynomial] = {}
        for description in letters:
            self._letters.append(self._letter(**description))

    def __call__(self, data: Any) -> Polynomial:
        rows, columns, monomials = data
        shape, parts = Shape(self.size(rows), self.size(columns)), []
        for coefficient, word, *traced in monomials:
            matrix = self._word(tuple(word)) if word else Polynomial.identity(shape.rows)
            traces = (self.algebra.trace(self._word(tuple(each))) for each in traced)
            parts.append(reduce(mul, traces, matrix * Fraction(coefficient)))
        return total(shape, parts)

    def size(self, data: Any) -> Size:
        constant, *multiples = data
        size = Size.total((tuple(map(str, names)), index(k)) for k, *names in multiples) + index(constant)
        if not self._is_at_least_one(size, depth=3):
            raise ValueError(f"{size} may not be a size")
        return size

    def _is_at_least_one(self, size: Size, depth: int) -> bool:
        """It plainly is, or it exceeds a sum of the claim's own sizes, such as n − p."""
        rests = [size - each for each in self._positive] if depth else []
        return size.is_positive or any(
            (rest + 1).is_positive or self._is_at_least_one(rest, depth - 1) for rest in rests
        )

    def letter(self, place: int, kind: Op | None = None) -> Letter:
        """A letter of this kind, or else of an operator or an undefined function."""
        letter = sole_letter(self._letters[place])
        if (
            letter is None
            or letter.is_transpose
            or not (letter.op is kind if kind else isinstance(letter.op, ops.Operator) or letter.op is Op.APPLIED)
            or (kind is Op.UNIT and isinstance(letter.data, Size))  # no sum runs over a fixed place
        ):
            raise ValueError("this letter is of the wrong kind")
        return letter

    def _word(self, word: tuple[int, ...]) -> Polynomial:
        if word not in self._words:
            self.algebra.spend(len(word))
            self._words[word] = reduce(mul, (self._letters[k // 2].T if k % 2 else self._letters[k // 2] for k in word))
        return self._words[word]

    def _letter(self, op: str, sizes: Sequence[Any] = (), args: Sequence[Any] = (), data: Any = None) -> Polynomial:
        algebra, lengths, values = self.algebra, list(map(self.size, sizes)), tuple(map(self, args))
        match op:
            case "symbol":
                return Normaliser(algebra)(build.symbol(str(data), *lengths))
            case "pi":
                return Normaliser(algebra)(build.PI)
            case "size":
                return algebra.size(Size.of(str(data)))
            case "ones":
                return algebra.ones(*lengths)
            case "unit":
                return algebra.unit(lengths[1] if lengths[1:] else str(data), lengths[0])
            case "block" if len(lengths) == 2 and data in (0, 1):
                return algebra.embedding(lengths, index(data))
            case "sum":
                (body,) = values
                if (found := summed_entry(body, unit := self.letter(data, Op.UNIT))) and found[1][1:]:
                    return table(algebra, found[0], *found[1])
                return algebra.letter(Op.SUM, body.shape, unit, (body,))
            case "applied":
                return algebra.partial(str(data[0]), list(map(index, data[1])), values)
            case "subterm":
                term = subterms(self._sequent)[data]
                return Normaliser(algebra, dict(zip(free_symbols(term), values, strict=True)))(term)
        value = Normaliser(algebra).applied(ops.OPERATORS[op], *values)
        self._positive.update(size for size in value.shape if not size.is_positive)  # a product of sizes is one
        return value
