"""Index sums as matrix expressions: Σᵢ(yᵢ − xᵢᵀw)² becomes ‖y − Xw‖²."""

from collections.abc import Collection
from itertools import groupby

from derive import operators as ops
from derive.optimise.algebra.degrees import quadratic_degree
from derive.optimise.algebra.expander import Expander, involves, involving
from derive.optimise.quadratic.squares import is_diagonal
from derive.prover.products import Product, Scale, Sum, cycle
from derive.terms import ONE, SCALAR, InputError, Op, Shape, Statement, Term, build
from derive.terms.binding import fresh, transform
from derive.terms.statement import equal


def without_sums(algebra: Expander, term: Term, unknowns: Collection[Term]) -> Term:
    """Each sum that can be is written with matrices. One that cannot is an error if it holds an unknown."""

    def change(node: Term) -> Term:
        if node.op is not Op.SUM:
            return node
        try:
            return _Stacker(algebra, node.args[1], unknowns).total(node.args[0]).term().at(node.span)
        except _Unstackable:
            hint = "write it with matrices, or as a weighted sum of squares over one index at a time"
            raise InputError(f"cannot turn this sum into matrix products: {hint}", node.span) from None

    return transform(term, change)


def stacked_rows(algebra: Expander, term: Term, index: Term) -> Sum | None:
    """The matrix whose row i is the transpose of this column or scalar, if matrix products can give it."""
    try:
        return _Stacker(algebra, index, algebra.unknowns).rows(term)
    except _Unstackable:
        return None


def reciprocal_weights(term: Term) -> list[Statement]:
    """That diag(v)⁻¹𝟏 has the entries 1/vᵢ. A sum such as Σᵢ (yᵢ − a)²/vᵢ is proved from that."""
    if not any(node.op is Op.ONES for node in term.walk()):
        return []
    runs = (tuple(run) for node in term.walk() if node.op is Op.MUL for _, run in groupby(node.args, is_diagonal))
    found = []
    for run in dict.fromkeys(r for r in runs if is_diagonal(r[0]) and any(each.op is ops.inverse for each in r)):
        i, weight = fresh(build.unit("i", run[0].shape.rows), [term]), Scale()
        for letter in run:
            matrix, k = (letter.args[0], -1) if letter.op is ops.inverse else (letter, 1)
            weight *= Scale.of(build.row(matrix.args[0], i)) ** k
        vector = build.mul(*run, build.ones(i.shape.rows))
        found += [equal(build.row(vector, i), weight.term()), equal(build.summation(weight.term((i,)), i), vector)]
    return found


def with_reciprocals_summed(term: Term) -> Term:
    """In each trace, diag(v)⁻¹ as Σᵢ eᵢeᵢᵀ/vᵢ. A sum such as Σᵢ ‖xᵢ‖²/vᵢ is proved by way of that."""

    def summed(node: Term) -> Term:
        if node.op is not ops.inverse or not is_diagonal(node):
            return node
        i = fresh(build.unit("i", node.shape.rows), [term])
        return build.summation(build.div(build.mul(i, build.transpose(i)), build.row(node.args[0].args[0], i)), i)

    return transform(term, lambda node: transform(node, summed) if node.op is ops.trace else node)


class _Unstackable(Exception):
    pass


class _Stacker:
    """Stacks the values of a term, one for each value of the index, as the rows of a matrix."""

    def __init__(self, algebra: Expander, index: Term, unknowns: Collection[Term]) -> None:
        self.algebra, self.index, self.unknowns = algebra, index, unknowns
        self.varies = involving([index])
        self.ones = Sum.letter(build.ones(index.shape.rows))

    def total(self, body: Term) -> Sum:
        if body.op is Op.ADD:
            return sum(map(self.total, body.args), Sum(body.shape))
        expanded = self.algebra.expand(body, lambda term: self.varies(term) and not self._is_residual(term))
        return sum((self._sum_or_keep(product, body.shape) for product in expanded.products), Sum(body.shape))

    def _is_residual(self, term: Term) -> bool:
        try:
            return term.op is Op.ADD and quadratic_degree(transform(term, _row_as_product), self.unknowns) <= 1
        except InputError:
            return False

    def _sum_or_keep(self, product: Product, shape: Shape) -> Sum:
        try:
            return self._product(product, shape)
        except _Unstackable:
            constant, powers = self._split(product.scale)
            body = Sum(shape, (Product(Scale(powers=tuple(powers)), product.word),)).term()
            if involves(body, self.unknowns):
                raise
            return Sum.letter(build.summation(body, self.index)).times(constant)

    def _split(self, scale: Scale) -> tuple[Scale, list[tuple[Term, int]]]:
        """What does not vary with the index, and what does: divisors first and unknowns last."""
        powers = [power for power in scale.powers if self.varies(power[0])]
        powers.sort(key=lambda power: (power[1] > 0, involves(power[0], self.unknowns), power[1]))
        return scale / Scale(powers=tuple(powers)), powers

    def _product(self, product: Product, shape: Shape) -> Sum:
        algebra = self.algebra
        constant, powers = self._split(product.scale)
        if not shape.is_scalar:
            return self._matrix(powers, product.word, shape).times(constant)
        if not powers:
            return algebra.expand(build.size(self.index.shape.rows)).times(constant)
        *weights, (atom, k) = powers
        if k < 0:
            return algebra.multiply(algebra.transpose(self.ones), self._weights(powers), self.ones).times(constant)
        if k == 1 and sum(map(self.varies, cycle(atom))) == 2:
            return self._form(self._weights(weights), atom).times(constant)
        right = self._closed(self.rows(atom))
        if k > 1:
            left, weights = right, [*weights, (atom, k - 2)]
        elif weights and weights[-1][1] == 1:
            left = self._closed(self.rows(weights.pop()[0]))
        else:
            left = self.ones
        return self._inner(left, self._weights(weights), right).times(constant)

    def _matrix(self, powers: list[tuple[Term, int]], word: tuple[Term, ...], shape: Shape) -> Sum:
        """Σᵢ cᵢ A xᵢ zᵢᵀ B = A Xᵀ diag(c) Z B, with ones for a side that does not vary."""
        algebra = self.algebra
        cut = next((k + 1 for k, letter in enumerate(word) if letter.shape.cols == ONE), 0)
        if not cut and shape.rows != ONE:
            if any(map(self.varies, word)):
                raise _Unstackable
            return algebra.multiply(self._product(Product(Scale(powers=tuple(powers))), SCALAR), _word(word, shape))
        left, right = (
            self.rows(build.mul(*side)) if side else self.ones for side in (word[:cut], algebra.flip(word[cut:]))
        )
        return algebra.multiply(algebra.transpose(self._closed(left)), self._weights(powers), self._closed(right))

    def _form(self, weights: Sum, atom: Term) -> Sum:
        """Σᵢ cᵢ aᵢᵀMbᵢ = tr(Aᵀ diag(c) B Mᵀ)."""
        word = cycle(atom)
        first, last = (k for k, letter in enumerate(word) if self.varies(letter))
        if atom.op is not Op.MUL or first or last < len(word) - 1:
            raise _Unstackable
        left, right = (self._closed(self.rows(side)) for side in (self.algebra.flip(word[:1])[0], word[-1]))
        middle = _word(self.algebra.flip(word[1:-1]), Shape(right.shape.cols, left.shape.cols))
        return self._inner(left, weights, self.algebra.multiply(right, middle))

    def _inner(self, left: Sum, weights: Sum, right: Sum) -> Sum:
        algebra = self.algebra
        if left == right and weights.multiple_of_identity:
            return Sum.letter(ops.squared_norm(left.term()))
        return algebra.trace(algebra.multiply(algebra.transpose(left), weights, right))

    def _weights(self, powers: list[tuple[Term, int]]) -> Sum:
        """The diagonal matrix of a product of scalars that hold no unknown."""
        algebra, length = self.algebra, self.index.shape.rows
        total = Sum.identity(Shape(length, length))
        for atom, k in (power for power in powers if power[1]):
            if involves(atom, self.unknowns):
                raise _Unstackable
            factor = Sum.letter(ops.diag(self.rows(atom).term()))
            total = algebra.multiply(total, *[factor if k > 0 else algebra.inverse(factor)] * abs(k))
        return total

    def _closed(self, total: Sum) -> Sum:
        return total if len(total.products) < 2 else Sum.letter(total.term())

    def rows(self, term: Term) -> Sum:
        """The matrix whose row i is the transpose of this column or scalar."""
        algebra, shape = self.algebra, Shape(self.index.shape.rows, term.shape.rows)
        if term == self.index:
            return Sum.identity(shape)
        if term.op in (Op.ENTRY, Op.ROW) and self.varies(term):
            whole, index = term.args
            return self.rows(build.mul(build.transpose(whole), index)) if self.varies(whole) else algebra.expand(whole)
        expanded = algebra.expand(term, self.varies)
        if expanded == Sum.letter(term) and self.varies(term) and term.op is not Op.MUL:
            raise _Unstackable
        return sum((self._product_rows(product, term.shape) for product in expanded.products), Sum(shape))

    def _product_rows(self, product: Product, shape: Shape) -> Sum:
        algebra = self.algebra
        constant, powers = self._split(product.scale)
        word, after = product.word, Sum.identity(SCALAR)
        if not any(map(self.varies, word)):
            after = algebra.transpose(_word(word, shape))
            if not powers or powers[-1][1] < 0:
                return algebra.multiply(self._weights(powers), self.ones, after).times(constant)
            atom, k = powers.pop()
            powers.append((atom, k - 1))
            word = atom.args if atom.op is Op.MUL else (atom,)
            word = word if self.varies(word[-1]) else algebra.flip(word)
        if any(map(self.varies, word[:-1])):
            raise _Unstackable
        before = [Sum.letter(letter) for letter in algebra.flip(word[:-1])]
        return algebra.multiply(self._weights(powers), self.rows(word[-1]), *before, after).times(constant)


def _row_as_product(term: Term) -> Term:
    return build.mul(build.transpose(term.args[0]), term.args[1]) if term.op is Op.ROW else term


def _word(word: tuple[Term, ...], shape: Shape) -> Sum:
    return Sum(shape, (Product(Scale(), word),))
