"""Taking polynomials apart along their words."""

from collections.abc import Iterator
from fractions import Fraction

from derive.kernel.polynomial import Atom, Monomial, Polynomial, Word, flip, without
from derive.terms import SCALAR, Shape, Size


def spellings(atom: Atom) -> list[Word]:
    """Each word whose trace is the atom. None, for a scalar letter."""
    if atom.word[0].shape.is_scalar:
        return []
    return list(dict.fromkeys(w[k:] + w[:k] for w in (atom.word, flip(atom.word)) for k in range(len(w))))


def is_open(atom: Atom) -> bool:
    """Whether the atom runs from a row to a column, as uᵀAv does."""
    return len(atom.word) > 1 and atom.word[0].is_row


def atoms_of(value: Polynomial) -> list[Atom]:
    return sorted({atom for monomial in value.terms for atom in monomial.atoms}, reverse=True)


def divided(atoms: tuple[Atom, ...], divisor: tuple[Atom, ...]) -> list[Atom] | None:
    left = without(atoms, divisor)
    return left if len(left) + len(divisor) == len(atoms) else None


def single(monomial: Monomial, shape: Shape) -> Polynomial:
    return Polynomial(shape, [(monomial, 1)])


def coefficient_of(word: Word, value: Polynomial) -> Polynomial:
    return Polynomial(SCALAR, [(Monomial.of((), m.atoms), c) for m, c in value if m.word == word])


def ratio(value: Polynomial, other: Polynomial) -> Fraction | None:
    """The number c, not zero, for which value = c · other."""
    if value.shape != other.shape or not value or value.terms.keys() != other.terms.keys():
        return None
    factor = Fraction(value.terms[value.lead], other.terms[value.lead])
    return factor if other * factor == value else None


def right_factors(value: Polynomial) -> Iterator[tuple[Polynomial, Polynomial]]:
    """Each way to write the value as a product whose right factor is a word, shortest word first."""
    words = [monomial.word for monomial in value.terms]
    for length in range(1, min(map(len, words), default=0) + 1):
        if len({word[-length:] for word in words}) > 1:
            return
        right = Polynomial.spelled(words[0][-length:])
        rest = [(Monomial.of(m.word[:-length], m.atoms), c) for m, c in value]
        yield Polynomial(Shape(value.shape.rows, right.shape.rows), rest), right


def left_factors(value: Polynomial) -> Iterator[tuple[Polynomial, Polynomial]]:
    return ((word.T, rest.T) for rest, word in right_factors(value.T))


def sign_parts(value: Polynomial) -> tuple[Polynomial, Polynomial]:
    """A and B, with positive coefficients, for which the value is A − B."""
    larger = Polynomial(value.shape, [(m, c) for m, c in value if c > 0])
    return larger, larger - value


def common_frames(value: Polynomial) -> Iterator[tuple[Polynomial, Polynomial, bool]]:
    """Symmetric Q and a word W for which the value is WᵀQW, or its trace if the flag is set. Longest W first."""
    if not value.is_scalar:
        ways = [
            (inner, word)
            for rest, word in right_factors(value)
            for start, inner in left_factors(rest)
            if start == word.T
        ]
        yield from ((inner, word, False) for inner, word in reversed(ways))
        return
    if not all(m.atoms and spellings(_longest(m)) for m in value.terms):
        return
    carrier = _longest(value.lead)
    for spelling in spellings(carrier):
        for depth in range(len(spelling) // 2, -1 if spelling == carrier.word else 0, -1):
            if (inner := _inside(value, spelling[len(spelling) - depth :], spelling[0].shape.rows)) is not None:
                outer = Polynomial.spelled(spelling[len(spelling) - depth :], inner.shape.rows)
                yield (inner + inner.T) * Fraction(1, 2), outer, outer.shape.cols != SCALAR.cols


def _longest(monomial: Monomial) -> Atom:
    return max(monomial.atoms, key=lambda atom: len(atom.word))


def _inside(value: Polynomial, outer: Word, order: Size) -> Polynomial | None:
    order, depth = outer[0].shape.rows if outer else order, len(outer)
    terms = []
    for monomial, coefficient in value:
        atom = _longest(monomial)
        centres = (
            word[depth : len(word) - depth]
            for word in spellings(atom)
            if len(word) >= 2 * depth and (word[:depth], word[len(word) - depth :]) == (flip(outer), outer)
            if depth or (word[0].shape.rows == order and not is_open(atom))
        )
        if (centre := next(centres, None)) is None:
            return None
        terms.append((Monomial.of(centre, without(monomial.atoms, [atom])), coefficient))
    return Polynomial(Shape(order, order), terms)
