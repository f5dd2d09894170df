"""Multiplying out only as far as asked, so that a residual such as y − Xw stays whole."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import reduce

from derive import operators as ops
from derive.prover.hypotheses import is_ensured, with_needs
from derive.prover.products import Product, Scale, Sum, Word
from derive.terms import ONE, SCALAR, Op, Relation, Shape, Statement, Term, build
from derive.terms.binding import free_symbols
from derive.terms.existence import constant_value
from derive.terms.statement import symmetric

Opens = Callable[[Term], bool]


def involves(term: Term, symbols: Collection[Term]) -> bool:
    return any(symbol in symbols for symbol in free_symbols(term))


def involving(symbols: Collection[Term]) -> Opens:
    return lambda term: involves(term, symbols)


def whole_exponent(power: Term) -> int | None:
    value = constant_value(power.args[1])
    return int(value) if value is not None and value.denominator == 1 else None


class Expander:
    """Arithmetic on sums of products, knowing which matrices the facts make symmetric."""

    def __init__(self, facts: Sequence[Statement], unknowns: Collection[Term] = ()) -> None:
        self.facts = tuple(facts)
        self.unknowns = unknowns
        identities = (f.left for f in facts if f.relation is Relation.EQUAL and f.right.op is Op.IDENTITY)
        self._units = [product.args for product in identities if product.op is Op.MUL]

    def holds(self, claim: Statement) -> bool:
        """Whether the kernel accepts a proof that a short search finds."""
        return is_ensured(claim, with_needs(self.facts, claim))

    def is_symmetric(self, term: Term) -> bool:
        if term.op in (ops.inverse, ops.pinv, ops.power):
            return self.is_symmetric(term.args[0])
        return term.shape.is_square and (term.op is ops.diag or self.holds(symmetric(term)))

    def flip(self, word: Word) -> Word:
        """The transpose of a word."""
        return tuple(self._flip_letter(letter) for letter in reversed(word))

    def _flip_letter(self, letter: Term) -> Term:
        if letter.op is Op.TRANSPOSE:
            return letter.args[0]
        return letter if self.is_symmetric(letter) else build.transpose(letter)

    def transpose(self, total: Sum) -> Sum:
        return Sum.of(total.shape.T, (Product(scale, self.flip(word)) for scale, word in total.products))

    def multiply(self, first: Sum, *rest: Sum) -> Sum:
        return reduce(self._multiply, rest, first)

    def _multiply(self, left: Sum, right: Sum) -> Sum:
        shape = Shape(left.shape.rows, right.shape.cols)
        if left.shape.is_scalar or right.shape.is_scalar:
            shape = right.shape if left.shape.is_scalar else left.shape
        pairs = ((a, b) for a in left.products for b in right.products)
        return Sum.of(shape, (self.product(a.scale * b.scale, a.word + b.word) for a, b in pairs))

    def product(self, scale: Scale, letters: Word) -> Product:
        """Cancel what comes to I, join square roots, and move each run from a row to a column into the scale."""
        word: list[Term] = []
        for letter in letters:
            if unit := self._unit_at_end((*word, letter)):
                del word[len(word) + 1 - len(unit) :]
                continue
            if word and word[-1] == letter and letter.op is ops.power and constant_value(letter.args[1]) in (0.5, -0.5):
                root = word.pop()
                letter = root.args[0] if constant_value(root.args[1]) == 0.5 else ops.inverse(root.args[0])
            word.append(letter)
            rows = [k for k, factor in enumerate(word) if factor.shape.rows == ONE]
            if letter.shape.cols == ONE and rows:
                scale *= self._run(tuple(word[rows[-1] :]))
                del word[rows[-1] :]
        return Product(scale, tuple(word))

    def _unit_at_end(self, word: Word) -> Word:
        """An inverse beside what it inverts, or a product that a fact makes I, if the word ends in one."""
        inverses = [(letter, _letters(letter.args[0])) for letter in word if letter.op is ops.inverse]
        units = [unit for inverse, plain in inverses for unit in ((inverse, *plain), (*plain, inverse))]
        return next((unit for unit in (*units, *self._units) if word[-len(unit) :] == unit), ())

    def _run(self, word: Word) -> Scale:
        if len(word) == 2 and word[1].op is Op.ONES and word == self.flip(word):
            length = build.size(word[1].shape.rows)
            return Scale.of(length.data if length.op is Op.NUMBER else length)
        return Scale.of(build.mul(*min(word, self.flip(word), key=self._awkwardness)))

    def _awkwardness(self, word: Word) -> tuple[bool, bool, int, str]:
        """Of a scalar and its transpose, prefer 1ᵀXw: unknowns last, ones first, few transposes."""
        transposes = sum(letter.op is Op.TRANSPOSE for letter in word)
        return not involves(word[-1], self.unknowns), word[-1].op is Op.ONES, transposes, repr(word)

    def trace(self, total: Sum) -> Sum:
        if total.shape.is_scalar:
            return total
        order = self.expand(build.size(total.shape.rows))
        traces = ((self._trace(word) if word else order).times(scale) for scale, word in total.products)
        return sum(traces, Sum(SCALAR))

    def _trace(self, word: Word) -> Sum:
        row = next((k for k, letter in enumerate(word) if letter.shape.rows == ONE), None)
        if row is not None:
            return Sum(SCALAR, (self.product(Scale(), word[row:] + word[:row]),))
        return Sum.letter(ops.trace(build.mul(*min(word, self.flip(word), key=self._awkwardness))))

    def inverse(self, total: Sum) -> Sum:
        if len(total.products) != 1:
            return self.inverse(Sum.letter(total.term()))
        scale, word = total.products[0]
        for k, letter in enumerate(word):
            if k in (0, len(word) - 1) and self._is_orthogonal(letter):
                rest = self.inverse(Sum(total.shape, (Product(scale, word[:k] + word[k + 1 :]),)))
                turned = self.transpose(Sum.letter(letter))
                return self.multiply(turned, rest) if k else self.multiply(rest, turned)
        if len(word) == 1 and word[0].op is ops.inverse:
            return self.expand(word[0].args[0]).times(scale**-1)
        return Sum(total.shape, (Product(scale**-1, (ops.inverse(build.mul(*word)),) if word else ()),))

    def _is_orthogonal(self, letter: Term) -> bool:
        pairs = (unit for unit in self._units if len(unit) == 2 and letter in unit)
        return letter.shape.is_square and any(self.flip(pair[:1]) == pair[1:] for pair in pairs)

    def expand(self, term: Term, opens: Opens = lambda _: False) -> Sum:
        """Multiply out products, and those sums, names, traces and squared norms that `opens` accepts."""

        def visit(node: Term) -> Sum:
            match node:
                case Term(Op.NUMBER, _, value):
                    return Sum.identity(SCALAR).times(Scale.of(value))
                case Term(Op.ZERO):
                    return Sum(node.shape)
                case Term(Op.IDENTITY):
                    return Sum.identity(node.shape)
                case Term(Op.NEG, [argument]):
                    return -visit(argument)
                case Term(Op.TRANSPOSE, [argument]):
                    return self.transpose(visit(argument))
                case Term(Op.MUL, factors):
                    return self.multiply(*map(visit, build.group_scalars(factors)))
                case Term(Op.DIV, [above, below]):
                    return self.multiply(visit(above), self.inverse(visit(below)))
                case Term(ops.inverse, [argument]):
                    return self.inverse(visit(argument))
                case Term(ops.power) if (exponent := whole_exponent(node)) is not None:
                    return power(node, exponent)
                case Term(Op.ADD, parts) if opens(node):
                    return sum(map(visit, parts), Sum(node.shape))
                case Term(Op.NAMED, [body, *_]) if opens(node):
                    return visit(body)
                case Term(ops.trace, [argument]) if opens(node):
                    return self.trace(visit(argument))
                case Term(ops.hadamard, both) if opens(node) and node.shape.cols == ONE:
                    weights, values = sorted(both, key=lambda each: (involves(each, self.unknowns), opens(each)))
                    return self.multiply(Sum.letter(ops.diag(weights)), visit(values))
            return Sum.letter(node)

        def power(node: Term, exponent: int) -> Sum:
            base = node.args[0]
            if exponent == 2 and opens(node) and is_length(base):
                inside = visit(base.args[0])
                return self.trace(self.multiply(self.transpose(inside), inside))
            factor = visit(base) if exponent >= 0 else self.inverse(visit(base))
            if node.is_scalar and (scale := factor.multiple_of_identity):
                return Sum.identity(SCALAR).times(scale ** abs(exponent))
            if abs(exponent) > 2:
                return Sum.letter(node)
            return self.multiply(Sum.identity(node.shape), *[factor] * abs(exponent))

        return visit(term)


def can_open(term: Term, unknowns: Collection[Term]) -> bool:
    """Whether `expand` looks into this node. In any other, an unknown would stay hidden."""
    if term.op is ops.hadamard:
        return term.shape.cols == ONE and not all(involves(factor, unknowns) for factor in term.args)
    return term.op in (Op.SYMBOL, Op.NAMED, Op.ADD, Op.NEG, Op.MUL, Op.DIV, ops.power, Op.TRANSPOSE, ops.trace)


def summands(term: Term, unknowns: Sequence[Term]) -> Iterator[tuple[int, Term]]:
    """The terms that are added or subtracted at the top, with their signs."""
    if term.op in (Op.ADD, Op.NEG, Op.NAMED) and involves(term, unknowns):
        parts = term.args if term.op is Op.ADD else term.args[:1]
        sign = -1 if term.op is Op.NEG else 1
        yield from ((sign * inner, piece) for part in parts for inner, piece in summands(part, unknowns))
    else:
        yield 1, term


def is_length(term: Term) -> bool:
    """Whether the term is a Euclidean or Frobenius norm, or an absolute value."""
    return term.op is ops.absolute or (term.op is ops.norm)


def _letters(term: Term) -> Word:
    return term.args if term.op is Op.MUL else (term,)
