"""Finding the values of a law's symbols at which one of its sides, in normal form, is a given polynomial."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TypeVar

from derive import operators as ops
from derive.kernel.letters import sole_letter
from derive.kernel.polynomial import Letter, Polynomial, Word
from derive.prover.search.monomials import single, spellings
from derive.terms import Op, Shape, Size, Term

_MOST_SUMMANDS = 6
Binding = dict[str, Polynomial | Size]
_Part = TypeVar("_Part")
_Bound = TypeVar("_Bound")


def in_turn(
    match: Callable[[_Part, _Part, _Bound], Iterator[_Bound]],
    patterns: Sequence[_Part],
    parts: Sequence[_Part],
    bound: _Bound,
) -> Iterator[_Bound]:
    """Each binding under which every pattern matches its part."""
    if not patterns:
        yield bound
        return
    for found in match(patterns[0], parts[0], bound):
        yield from in_turn(match, patterns[1:], parts[1:], found)


class Matcher:
    """In a pattern, a symbol stands for any polynomial if it is alone, and otherwise for any run of letters."""

    def __init__(self, written: Mapping[Term, Polynomial]) -> None:
        self.written = written

    def value(self, pattern: Polynomial, value: Polynomial, bound: Binding) -> Iterator[Binding]:
        if (sized := _with_shape(pattern.shape, value.shape, bound)) is None:
            return
        letter = sole_letter(pattern)
        if letter is not None and letter.op is Op.SYMBOL:
            yield from _with_symbol(letter, value, sized)
        elif pattern.constant is not None:
            yield from [sized] * (pattern.constant == value.constant)
        elif len(pattern) > 1:
            yield from self._sum(pattern, value, sized)
        elif pattern.lead.atoms and pattern.lead.word:
            yield from self._multiple(pattern, value, sized)
        elif len(value) == 1:
            yield from self._monomial(pattern, value, sized)
        elif letter is not None and isinstance(letter.op, ops.Operator) and letter.op.linear_in:
            # Multiplying out hides that (A + B) ⊗ C is a Kronecker product, so look at how the value was written.
            for term, known in list(self.written.items()):
                if term.op is letter.op and known == value and all(arg in self.written for arg in term.args):
                    yield from in_turn(self.value, _arguments(letter), [self.written[arg] for arg in term.args], sized)

    def _sum(self, pattern: Polynomial, value: Polynomial, bound: Binding) -> Iterator[Binding]:
        """The longest summand takes one of the value's, and the others take the rest."""
        ours = single(pattern.lead, pattern.shape) * pattern.terms[pattern.lead]
        for theirs in (single(monomial, value.shape) * c for monomial, c in value if 1 < len(value) <= _MOST_SUMMANDS):
            for found in self.value(ours, theirs, bound):
                yield from self.value(pattern - ours, value - theirs, found)

    def _multiple(self, pattern: Polynomial, value: Polynomial, bound: Binding) -> Iterator[Binding]:
        if value:
            scalar, rest = value.split_with_sign()
            yield from in_turn(self.value, pattern.split(), [scalar, rest], bound) if scalar.constant != 1 else ()

    def _monomial(self, pattern: Polynomial, value: Polynomial, bound: Binding) -> Iterator[Binding]:
        ours, theirs, letter = pattern.lead, value.lead, sole_letter(pattern)
        if letter is not None and (other := sole_letter(value)) is not None:  # a law for matrices fits numbers too
            yield from self._letter(letter, other, bound)
        elif ours.word and not value.is_scalar:
            # A scalar factor goes to the first symbol, as in A − uvᵀ = A + (−u)vᵀ.
            factor = value.split()[0] * Fraction(1, pattern.terms[ours])
            for found in self.word(ours.word, theirs.word, value.shape.rows, bound):
                if factor.constant == 1:
                    yield found
                elif ours.word[0].op is Op.SYMBOL and isinstance(first := found[ours.word[0].data], Polynomial):
                    yield {**found, ours.word[0].data: factor * first}
        elif len(ours.atoms) == len(theirs.atoms) == 1 and value.terms[theirs] == pattern.terms[ours]:
            for word in spellings(theirs.atoms[0]) or [theirs.atoms[0].word]:
                yield from self.word(ours.atoms[0].word, word, word[0].shape.rows, bound)

    def word(self, pattern: Word, word: Word, rows: Size, bound: Binding) -> Iterator[Binding]:
        """`rows` is the size at the start of the word, which an empty run needs."""
        if not pattern:
            yield from [bound] * (not word)
            return
        first, rest = pattern[0], pattern[1:]
        if first.op is not Op.SYMBOL:
            for found in self._letter(first, word[0], bound) if word else ():
                yield from self.word(rest, word[1:], word[0].shape.cols, found)
            return
        for cut in range(0 if rest else len(word), len(word) + 1):
            run = Polynomial.spelled(word[:cut], rows)
            if (sized := _with_shape(first.shape, run.shape, bound)) is not None:
                for found in _with_symbol(first, run, sized):
                    yield from self.word(rest, word[cut:], run.shape.cols, found)

    def _letter(self, pattern: Letter, letter: Letter, bound: Binding) -> Iterator[Binding]:
        if pattern.op is not letter.op or (sized := _with_shape(pattern.shape, letter.shape, bound)) is None:
            return
        is_either_way = _transposes_inside(letter) or letter.T is letter
        if is_either_way or pattern.is_transpose == letter.is_transpose:
            if letter.op is Op.UNIT:
                yield from _with_symbol(pattern, Polynomial.spelled((letter,)), sized)
            else:
                yield from in_turn(self.value, _arguments(pattern), _arguments(letter), sized)


def _transposes_inside(letter: Letter) -> bool:
    return isinstance(letter.op, ops.Operator) and letter.op.transposes_inside


def _arguments(letter: Letter) -> Sequence[Polynomial]:
    return [arg.T for arg in letter.args] if letter.is_transpose and _transposes_inside(letter) else letter.args


def _with_symbol(symbol: Letter, value: Polynomial, bound: Binding) -> Iterator[Binding]:
    value = value.T if symbol.is_transpose else value
    if bound.get(symbol.data, value) == value:
        yield {**bound, symbol.data: value}


def _with_shape(pattern: Shape, shape: Shape, bound: Binding) -> Binding | None:
    """A product of sizes is left alone: the arguments that it comes from fix it."""
    bound = dict(bound)
    for ours, size in zip(pattern, shape, strict=True):
        if size != (bound.setdefault(ours.name, size) if ours.name else size if ours.names else ours):
            return None
    return bound
