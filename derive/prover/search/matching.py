"""Finding the values of a law's symbols at which one of its sides, in normal form, is a given polynomial."""

from collections.abc import Iterator, Mapping, Sequence

from derive import operators as ops
from derive.kernel.letters import sole_letter
from derive.kernel.polynomial import Letter, Polynomial, Word
from derive.prover.search.monomials import spellings
from derive.terms import Op, Shape, Size, Term

Binding = dict[str, Polynomial | Size]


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
        elif len(pattern) == len(value) == 1 and value.terms[value.lead] == pattern.terms[pattern.lead]:
            ours, theirs = pattern.lead, value.lead
            if letter is not None and (other := sole_letter(value)) is not None:  # also a matrix's law for a number
                yield from self._letter(letter, other, sized)
            elif not ours.atoms and not theirs.atoms:
                yield from self.word(ours.word, theirs.word, value.shape.rows, sized)
            elif len(ours.atoms) == len(theirs.atoms) == 1 and not ours.word and not theirs.word:
                for word in spellings(theirs.atoms[0]) or [theirs.atoms[0].word]:
                    yield from self.word(ours.atoms[0].word, word, word[0].shape.rows, sized)
        elif letter is not None and isinstance(letter.op, ops.Operator) and letter.op.linear_in:
            # Multiplying out hides that (A + B) ⊗ C is a Kronecker product, so look at how the value was written.
            for term, known in list(self.written.items()):
                if term.op is letter.op and known == value and all(arg in self.written for arg in term.args):
                    yield from self._each(_arguments(letter), [self.written[arg] for arg in term.args], sized)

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
                yield from self._each(_arguments(pattern), _arguments(letter), sized)

    def _each(self, patterns: Sequence[Polynomial], values: Sequence[Polynomial], bound: Binding) -> Iterator[Binding]:
        if not patterns:
            yield bound
            return
        for found in self.value(patterns[0], values[0], bound):
            yield from self._each(patterns[1:], values[1:], found)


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
