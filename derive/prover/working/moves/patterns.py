"""Finding the left side of a law in a term as it is written. The kernel's search matches normal forms instead."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from derive.prover.products import Product, Scale, Word
from derive.prover.search.matching import in_turn
from derive.prover.working.bookkeeping.forms import is_run, product_of, reciprocal, summands, term_of, times, total
from derive.prover.working.bookkeeping.values import Values
from derive.prover.working.moves.sites import spellings
from derive.terms import Op, Size, Term, build
from derive.terms.binding import resize, substitute

Binding = dict[Term | str, Term | Size]
_MOST_ATOMS = 6


def candidates(pattern: Term, nodes: Sequence[Term], values: Values) -> Iterator[Term]:
    """The nodes that it could match; for a product, each pair of numbers or each run of matrices in them."""
    if pattern.op not in (Op.MUL, Op.DIV):
        yield from (node for node in nodes if node.op is pattern.op)
        return
    for product in dict.fromkeys(product_of(node) for node in nodes if node.op is not Op.ADD):
        if pattern.args[0].is_scalar:
            atoms = [Scale.of(atom) ** (k // abs(k)) for atom, k in product.scale.powers for _ in range(abs(k))]
            for first, second in permutations(atoms[:_MOST_ATOMS], 2):
                yield pattern.with_args(first.term(), (second if pattern.op is Op.MUL else second**-1).term())
        else:
            for word, _ in spellings(product, values):
                ends = range(len(pattern.args), len(word) + 1)
                yield from (build.mul(*word[j:k]) for k in ends for j in range(k - len(pattern.args) + 1))


def filled(pattern: Term, binding: Binding) -> Term:
    sizes = {name: size for name, size in binding.items() if isinstance(name, str) and isinstance(size, Size)}
    terms = {resize(x, sizes): y for x, y in binding.items() if isinstance(x, Term) and isinstance(y, Term)}
    return substitute(resize(pattern, sizes), terms)


class Patterns:
    """In a pattern, a symbol stands for any term, and in a product for any run of factors."""

    def __init__(self, values: Values) -> None:
        self.values = values

    def match(self, pattern: Term, term: Term, bound: Binding) -> Iterator[Binding]:
        bound = dict(bound)
        for ours, theirs in zip(pattern.shape, term.shape, strict=True):
            if (bound.setdefault(ours.name, theirs) if ours.name else theirs if ours.names else ours) != theirs:
                return
        if pattern.op is Op.SYMBOL or pattern.op is term.op is Op.UNIT:
            earlier = bound.setdefault(pattern, term)
            yield from [bound] * (isinstance(earlier, Term) and self.values(earlier) == self.values(term))
        elif pattern.op is Op.TRANSPOSE and term.op is not Op.TRANSPOSE and not term.is_scalar:
            scale, word = product_of(term)
            turned = term_of(Product(scale, self.values.flipped(word)), term.shape.T)
            yield from self.match(pattern.args[0], turned, bound)
        elif pattern.op in (Op.MUL, Op.DIV):
            yield from self._product(pattern, term, bound)
        elif pattern.op is Op.ADD and len(pattern.args) == 2:
            parts = summands(term)
            for k, part in enumerate(parts if parts[1:] else ()):
                yield from in_turn(
                    self.match, pattern.args, [total(parts[:k] + parts[k + 1 :], term.shape), part], bound
                )
        elif pattern.op is term.op and len(pattern.args) == len(term.args) and pattern.data == term.data:
            yield from in_turn(self.match, pattern.args, term.args, bound)

    def _product(self, pattern: Term, term: Term, bound: Binding) -> Iterator[Binding]:
        scale, word = (Scale(), term.args) if is_run(term) else product_of(term)
        if not pattern.args[0].is_scalar:  # a number goes to the first factor: A − uvᵀ = A + (−u)vᵀ
            yield from self._word(pattern.args, (times(word[0], scale=scale), *word[1:]) if word else (), bound)
        elif not pattern.is_scalar:
            if scale != Scale():
                yield from in_turn(
                    self.match, pattern.args, [scale.term(), term_of(Product(Scale(), word), term.shape)], bound
                )
        elif term.op is pattern.op and len(term.args) == 2 and not is_run(term):
            yield from in_turn(self.match, pattern.args, term.args, bound)
        elif term.op is pattern.op is Op.MUL and not is_run(term):
            first = Scale(scale.number) if abs(scale.number) != 1 else Scale(powers=scale.powers[:1])
            if (rest := scale * reciprocal(first)) != Scale():
                yield from in_turn(
                    self.match, pattern.args, [term_of(Product(x), term.shape) for x in (first, rest)], bound
                )

    def _word(self, patterns: Word, word: Word, bound: Binding) -> Iterator[Binding]:
        if not patterns or not word:
            yield from [bound] * (not patterns and not word)
            return
        for k in range(1, len(word) + 1 if patterns[0].op in (Op.SYMBOL, Op.TRANSPOSE) else 2):
            for found in self.match(patterns[0], build.mul(*word[:k]), bound):
                yield from self._word(patterns[1:], word[k:], found)
