"""What a person does to one linear equation before inverting anything."""

from functools import partial

from derive.optimise.algebra.expander import Expander
from derive.optimise.algebra.factoring import factored
from derive.optimise.quadratic.layout import Affine
from derive.prover.products import Product, Scale, Sum, Word
from derive.terms import Op, Term, build
from derive.terms.statement import nonzero


def without_common_factor(algebra: Expander, row: Affine) -> tuple[Term | None, Affine]:
    """The longest square matrix that all the terms start with, and the rest: K(K + λI)a = Ky gives K and (K + λI)a = y.

    Whatever solves the rest solves the equation. Nothing else does if the matrix is invertible.
    """
    for form in (row.map(partial(factored, algebra)), row.map(partial(_flat, algebra))):
        first, *others = (product.word for product in form.products)
        for k in range(len(first), 0, -1):
            if first[k - 1].shape.cols == first[0].shape.rows and all(word[:k] == first[:k] for word in others):
                return build.mul(*first[:k]), form.map(partial(_after, k))
    return None, row


def _after(count: int, total: Sum) -> Sum:
    return Sum(total.shape, tuple(Product(scale, word[count:]) for scale, word in total.products))


def without_fractions(algebra: Expander, row: Affine, unknown: Term) -> Affine:
    """With no divisor that would stand inside a fraction, or both inside an inverse and before it.

    (1 + s/t)x = a + bs/t becomes (t + s)x = at + bs, but (XᵀX + (s/t)I)w = Xᵀy stays.
    """
    own, targets = row.coefficients[unknown].products, row.target.products
    is_scalar_sum = len({product.word for product in own}) == 1
    for atom in dict.fromkeys(atom for product in own for atom, k in product.scale.powers if k < 0):
        divides_target = targets and all(dict(product.scale.powers).get(atom, 0) < 0 for product in targets)
        if (is_scalar_sum or divides_target) and atom.op is Op.SYMBOL and algebra.holds(nonzero(atom)):
            row = row.times(Scale.of(atom) ** -min(dict(product.scale.powers).get(atom, 0) for product in own))
    return row


def divided(algebra: Expander, target: Sum, matrix: Sum) -> tuple[Sum, Sum]:
    """z and r with target = matrix·z + r, where z takes away whole terms. So Hx = Hz − g gives x = z − H⁻¹g."""
    matrix, rest = _flat(algebra, matrix), _flat(algebra, target)
    (lead, start), quotient = max(matrix.products, key=lambda product: len(product.word)), Sum(target.shape)
    for scale, word in rest.products:
        part = Sum(target.shape, (Product(scale / lead, word[len(start) :]),))
        if _is_multiple(word, start, scale / lead) and (start or lead.powers):
            shorter = rest - algebra.multiply(matrix, part)
            if len(shorter.products) == len(rest.products) - len(matrix.products):
                quotient, rest = quotient + part, shorter
    return quotient, rest if quotient else target


def _is_multiple(word: Word, start: Word, ratio: Scale) -> bool:
    return word[: len(start)] == start and all(k > 0 for _, k in ratio.powers)


def _flat(algebra: Expander, total: Sum) -> Sum:
    return algebra.expand(total.term(keep_order=True), lambda term: term.op is Op.ADD and not term.is_scalar)
