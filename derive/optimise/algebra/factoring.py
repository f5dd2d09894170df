"""Taking out common factors, so that XᵀX − Xᵀ11ᵀX/n reads Xᵀ(I − 11ᵀ/n)X."""

import itertools
from collections.abc import Iterator

from derive.optimise.algebra.expander import Expander
from derive.prover.products import Product, Scale, Sum, Word
from derive.terms import ONE, SCALAR, Op, Shape


def spellings(algebra: Expander, product: Product, shape: Shape) -> Iterator[Product]:
    """The product, and in a vector or a scalar each way to write its scalars uᵀv back into the word: (1ᵀy)x = x1ᵀy."""
    yield product
    runs = [atom for atom, k in product.scale.powers if atom.op is Op.MUL for _ in range(min(k, 3))]
    if ONE not in shape or not 0 < len(runs) <= 2:
        return
    scale = product.scale
    for run in runs:
        scale /= Scale.of(run)
    for order in itertools.permutations(runs):
        for words in itertools.product(*((run.args, algebra.flip(run.args)) for run in order)):
            tail: Word = sum(words, ())
            yield Product(scale, product.word + tail if shape.cols == ONE else tail + product.word)


def factored(algebra: Expander, total: Sum) -> Sum:
    """Products that start and end alike are joined, and then a factor that all of them start or end with."""
    joined, pending = Sum(total.shape), list(total.products)
    while pending:
        group, members = _alike(algebra, total.shape, pending, 1, 1)
        joined += group
        pending = [product for product in pending if product not in members]
    for left, right in ((1, 0), (0, 1)):
        if len(joined.products) > 1:
            group, members = _alike(algebra, total.shape, list(joined.products), left, right)
            if len(members) == len(joined.products):
                return group
    return joined


def by_residual(algebra: Expander, total: Sum) -> Sum:
    """Products that end in the same bracket are joined: Aᵀr − γBᵀr = (Aᵀ − γBᵀ)r."""
    joined, pending = Sum(total.shape), list(total.products)
    while pending:
        has_bracket = pending[0].word and pending[0].word[-1].op is Op.ADD
        members = [p for p in pending if p.word[-1:] == pending[0].word[-1:]] if has_bracket else pending[:1]
        joined += factored(algebra, Sum(total.shape, tuple(members)))
        pending = [product for product in pending if product not in members]
    return joined


def bracketed(algebra: Expander, total: Sum) -> Sum:
    """The sum as one product, with a scale that all its terms share outside the bracket."""
    total = factored(algebra, total)
    if len(total.products) < 2:
        return total
    if not total.shape.is_scalar and not any(product.word for product in total.products):
        number = Sum(SCALAR, total.products)
        opened = algebra.expand(number.term(), lambda term: term.op is Op.ADD)
        shortest = min(number, opened or number, key=lambda each: len(each.products))
        return Sum(total.shape, bracketed(algebra, shortest).products)
    scales = [product.scale for product in total.products]
    shared = tuple(power for power in scales[0].powers if all(power in scale.powers for scale in scales))
    same_number = len({abs(scale.number) for scale in scales}) == 1
    common = Scale(abs(scales[0].number), shared) if same_number else Scale(powers=shared)
    starts_with_minus_identity = not total.shape.is_scalar and not total.products[0].word and scales[0].number < 0
    common = -common if starts_with_minus_identity or all(scale.number < 0 for scale in scales) else common
    return Sum.letter(total.times(common**-1).term()).times(common)


def _alike(
    algebra: Expander, shape: Shape, products: list[Product], left: int, right: int
) -> tuple[Sum, list[Product]]:
    """The first product joined with those that share its `left` first and `right` last letters, and which they are."""

    def by_ends(product: Product) -> dict[tuple[Word, Word], Product]:
        spelled = (s for s in spellings(algebra, product, shape) if len(s.word) >= left + right)
        split = ((scale, word, len(word) - right) for scale, word in spelled)
        return {(word[:left], word[end:]): algebra.product(scale, word[left:end]) for scale, word, end in split}

    middles = {product: by_ends(product) for product in products}
    for head, tail in middles[products[0]]:
        members = [product for product in products if (head, tail) in middles[product]]
        if len(members) > 1:
            inner = Shape(head[0].shape.cols if head else shape.rows, tail[0].shape.rows if tail else shape.cols)
            middle = bracketed(algebra, Sum.of(inner, (middles[member][head, tail] for member in members)))
            return algebra.multiply(*map(Sum.letter, head), middle, *map(Sum.letter, tail)), members
    return Sum(shape, (products[0],)), products[:1]
