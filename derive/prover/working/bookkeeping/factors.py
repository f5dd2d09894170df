"""A logarithm, determinant or inverse taken factor by factor. That the factors allow it, the kernel checks."""

from derive import operators as ops
from derive.prover.products import Product, Scale
from derive.prover.working.bookkeeping.forms import product_of, term_of, tidied, times, total
from derive.terms import SCALAR, Op, Term, build


def by_factors(node: Term) -> tuple[Term, str] | None:
    word = product_of(node.args[0]).word if node.op is ops.inverse and product_of(node.args[0]).scale == Scale() else ()
    if word[1:] and all(x.shape == node.shape for x in word):
        return times(*(tidied(ops.inverse(x)) for x in reversed(word))), "(AB)⁻¹ = B⁻¹A⁻¹"
    if node.op is ops.det and (inner := product_of(node.args[0])).scale != Scale():
        shape = node.args[0].shape
        rest = [ops.det(term_of(Product(Scale(), inner.word), shape))] * bool(inner.word)
        return times(ops.power(inner.scale.term(), build.size(shape.rows)), *rest), "det(cA) = cⁿ det A"
    if node.op is not ops.log or (scale := product_of(node.args[0]).scale).number <= 0:
        return None
    numbers = {build.number(scale.number.numerator): 1, build.number(scale.number.denominator): -1}
    factors = [*((x, k) for x, k in numbers.items() if x.data != 1), *scale.powers]
    parts = [times(_log(factor), scale=k) for factor, k in factors]
    if parts == [node]:
        return None
    if len(factors) != 1 or factors[0][0].op is Op.PRODUCT:
        return total(parts, SCALAR), "take the logarithm factor by factor"
    return total(parts, SCALAR), "log eᵃ = a" if factors[0][0].op is ops.exp else "log aᵇ = b log a"


def _log(factor: Term) -> Term:
    match factor:
        case Term(ops.exp, [exponent]):
            return exponent
        case Term(ops.power, [base, exponent]):
            return times(exponent, ops.log(base))
        case Term(Op.PRODUCT, [body, index]):
            return build.summation(ops.log(body), index)
        case Term(ops.inverse, [base]):
            return build.neg(ops.log(base))
    return ops.log(factor)
