"""Writing a polynomial as a sum of pieces that are plainly semidefinite.

A monomial is bad if it is not semidefinite alone. Each move takes away a piece that changes the largest bad monomial:
a known bound, put in the frame of a monomial, or a completed square.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, Protocol

from derive.kernel.algebra import Algebra
from derive.kernel.polynomial import Atom, Monomial, Polynomial, Rational, Word, flip, total, without
from derive.prover.search.monomials import divided, is_open, spellings
from derive.terms import Shape, Size

_WIDTH = 5  # moves tried at each level


class SquarePiece(NamedTuple):
    """scale · outerᵀ·inner·outer, or scale · tr(outerᵀ·inner·outer · against). All but `outer` are semidefinite."""

    scale: Polynomial
    inner: Polynomial
    outer: Polynomial
    against: Polynomial | None = None

    @property
    def gram(self) -> Polynomial:
        return self.outer.T * self.inner * self.outer

    def unscaled(self, algebra: Algebra) -> Polynomial:
        return self.gram if self.against is None else algebra.trace(self.gram * self.against)


class KnownSigns(Protocol):
    algebra: Algebra

    def is_semidefinite(self, value: Polynomial) -> bool: ...
    def is_definite(self, value: Polynomial) -> bool: ...
    def sign(self, atoms: Sequence[Atom]) -> int: ...
    def reduce(self, value: Polynomial) -> Polynomial: ...
    def reciprocal(self, value: Polynomial) -> Polynomial: ...
    def bounds(self, value: Polynomial, bad: Monomial) -> Sequence[Polynomial]: ...


class Frame(NamedTuple):
    """A monomial seen as atoms · outerᵀ·centre·outer, under a trace with `against` if that is not None."""

    centre: Word
    order: Size
    outer: Word
    atoms: tuple[Atom, ...]
    against: Polynomial | None = None

    @property
    def inner(self) -> Polynomial:
        return Polynomial.spelled(self.centre, self.order)

    @property
    def right(self) -> Polynomial:
        return Polynomial.spelled(self.outer, self.order)


def frames(monomial: Monomial, shape: Shape) -> Iterator[Frame]:
    if not shape.is_scalar:
        yield from _peeled(monomial.word, shape.rows, monomial.atoms, None)
        return
    for atom in dict.fromkeys(monomial.atoms):
        others = tuple(without(monomial.atoms, [atom]))
        if is_open(atom):
            for word in dict.fromkeys([atom.word, flip(atom.word)]):
                yield from (frame for frame in _peeled(word, shape.rows, others, None) if frame.outer)
            continue
        for word in spellings(atom):
            order = word[0].shape.rows
            yield from _peeled(word, order, others, Polynomial.identity(order))
            for cut in (cut for cut in range(1, len(word)) if word[cut].shape.rows == order):
                yield Frame(word[:cut], order, (), others, Polynomial.spelled(word[cut:]))


def _peeled(word: Word, order: Size, atoms: tuple[Atom, ...], against: Polynomial | None) -> Iterator[Frame]:
    for depth in range(len(word) // 2 + 1):
        outer = word[len(word) - depth :]
        if word[:depth] != flip(outer):
            return
        yield Frame(word[depth : len(word) - depth], outer[0].shape.rows if outer else order, outer, atoms, against)


def _signed(monomial: Monomial, shape: Shape, sign: int) -> Polynomial:
    return Polynomial(shape, [(monomial, sign)])


class SumOfSquares:
    def __init__(self, knowledge: KnownSigns, is_reducing: bool) -> None:
        self.known, self.algebra, self.is_reducing = knowledge, knowledge.algebra, is_reducing
        self._tried: dict[Polynomial, int] = {}

    def decompose(self, value: Polynomial, moves: int) -> Iterator[list[SquarePiece]]:
        """Lists of pieces that sum to the value, given the equations."""
        if self._tried.get(value, -1) >= moves:
            return
        self._tried[value] = moves
        for form in dict.fromkeys([value, self.known.reduce(value)]):
            if not self._bad(form):
                unit = Polynomial.identity(value.shape.rows)
                signed = ((m, c, self.known.sign(m.atoms)) for m, c in form)
                yield [SquarePiece(Polynomial.scalar(c * s), _signed(m, value.shape, s), unit) for m, c, s in signed]
        if not moves or not (bad := self._bad(value)):
            return
        worst, options = max(bad), dict[Polynomial, SquarePiece]()
        for piece in self._moves(value, worst):
            rest = value - self._value(piece)
            if rest.terms.get(worst, 0) ** 2 < value.terms[worst] ** 2:
                options.setdefault(rest, piece)
        for rest in sorted(options, key=lambda rest: (len(self._bad(rest)), len(rest)))[:_WIDTH]:
            for pieces in self.decompose(rest, moves - 1):
                yield [options[rest], *pieces]

    def _bad(self, value: Polynomial) -> list[Monomial]:
        signed = ((m, c, self.known.sign(m.atoms)) for m, c in value)
        return [m for m, c, s in signed if c * s < 0 or not self.known.is_semidefinite(_signed(m, value.shape, s))]

    def _value(self, piece: SquarePiece) -> Polynomial:
        self.algebra.spend(8 + 3 * len(piece.scale) * len(piece.inner) * len(piece.outer) ** 2)
        value = piece.scale * piece.unscaled(self.algebra)
        return self.known.reduce(value) if self.is_reducing else value

    def _moves(self, value: Polynomial, worst: Monomial) -> Iterator[SquarePiece]:
        bad = self._bad(value)
        good = [monomial for monomial in value.terms if monomial not in bad]
        for bound in self.known.bounds(value, worst):
            others = good if self.is_reducing and not bound.is_scalar else []
            if not bound.is_scalar and any(m.atoms and not m.word and {*m.atoms} & {*worst.atoms} for m in bound.terms):
                others = [*others, *bad]  # in λ·n − tr A, it is the trace that shows the frame of λI − A
            for target in dict.fromkeys([worst, *others]):
                for piece in self._framed(bound, target, value.shape):
                    share = self._value(piece).terms.get(target, 0)
                    if share * value.terms[target] > 0:
                        yield piece._replace(scale=piece.scale * Fraction(value.terms[target], share))
        for pivot in good:
            yield from self._completed(value, pivot)

    def _quotient(self, atoms: Sequence[Atom], divisor: Sequence[Atom]) -> Polynomial | None:
        missing = Polynomial.scalar(1, without(divisor, atoms))
        if missing.constant is None and not (self.is_reducing and self.known.is_definite(missing)):
            return None
        return Polynomial.scalar(1, without(atoms, divisor)) * self.known.reciprocal(missing)

    def _framed(self, bound: Polynomial, target: Monomial, shape: Shape) -> Iterator[SquarePiece]:
        """Multiples of the bound in which one of its monomials becomes the target."""
        parts = dict.fromkeys([*bound.terms, *(self.known.reduce(bound).terms if self.is_reducing else ())])
        self.algebra.spend(len(parts))
        if bound.is_scalar:
            word = Polynomial.spelled(target.word, shape.rows)
            for part in parts:
                if (scale := self._quotient(target.atoms, part.atoms)) and self.known.is_semidefinite(scale * word):
                    yield SquarePiece(bound, scale * word, Polynomial.identity(shape.rows))
            return
        for frame in frames(target, shape):
            for part in (part for part in parts if (part.word, bound.shape.rows) == (frame.centre, frame.order)):
                scale = self._quotient(frame.atoms, part.atoms)
                scale = scale and scale * self.known.sign(scale.lead.atoms)
                if scale and all(self.known.is_semidefinite(x) for x in (scale, frame.against) if x is not None):
                    yield SquarePiece(scale, bound, frame.right, frame.against)

    def _completed(self, value: Polynomial, pivot: Monomial) -> Iterator[SquarePiece]:
        """c·WᵀKW and its cross terms c·WᵀKR + c·RᵀKW, completed to c·(W + R)ᵀK(W + R)."""
        weight = value.terms[pivot]
        others = [(m, Fraction(c, weight)) for m, c in value if m != pivot]
        root = tuple(sorted(Counter({a: k // 2 for a, k in Counter(pivot.atoms).items()}).elements(), reverse=True))
        if root and value.is_scalar:
            rest = without(pivot.atoms, root * 2)
            halves = [
                (self._quotient(left, rest), c / 2) for m, c in others if (left := divided(m.atoms, root)) is not None
            ]
            base = total(value.shape, [Polynomial.scalar(1, root), *(half * c for half, c in halves if half)])
            if self.known.is_semidefinite(Polynomial.scalar(1, rest)):
                yield SquarePiece(Polynomial.scalar(weight, rest), Polynomial.scalar(), base)
        for frame in frames(pivot, value.shape):
            scale, inner = Polynomial.scalar(weight, frame.atoms), frame.inner
            is_plain = frame.against is None or frame.against.constant == 1
            if is_plain and len(frame.centre) <= 1 and all(map(self.known.is_semidefinite, (scale, inner))):
                outer = frame.right
                crossed = [part for m, c in others for part in self._cross(frame, inner, m, c, value.shape)]
                if crossed:
                    yield SquarePiece(scale, inner, total(outer.shape, [outer, *crossed]), frame.against)

    def _cross(
        self, frame: Frame, inner: Polynomial, monomial: Monomial, c: Rational, shape: Shape
    ) -> list[Polynomial]:
        """The monomial's part of R, if it is a cross term."""
        start = flip(frame.outer)
        if shape.is_scalar:
            ways = [(w, without(monomial.atoms, [a]), Fraction(1, 2)) for a in monomial.atoms for w in spellings(a)]
        else:
            is_two_sided = flip(monomial.word)[: len(start)] == start
            ways = [(monomial.word, list(monomial.atoms), Fraction(1, 2) if is_two_sided else Fraction(1))]
        for word, atoms, share in ways:
            if word[: len(start)] != start or (word and not start and word[0].shape.rows != frame.order):
                continue
            rest = word[len(start) :]
            if rest[: len(frame.centre)] == frame.centre:
                part = Polynomial.spelled(rest[len(frame.centre) :], frame.order)
            elif self.is_reducing and self.known.is_definite(inner):
                part = self.known.reciprocal(inner) * Polynomial.spelled(rest, frame.order)
            else:
                continue
            if scale := self._quotient(atoms, frame.atoms):
                return [scale * part * (c * share)]
        return []
