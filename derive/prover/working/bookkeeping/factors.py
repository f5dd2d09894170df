"""A logarithm, determinant or inverse taken factor by factor. That the factors allow it, the kernel checks."""

from derive import operators as ops
from derive.prover.products import Product, Scale
from derive.prover.working.bookkeeping.forms import product_of, term_of, tidied, times, total, whole_power
from derive.terms import SCALAR, Op, Term, build


def by_factors(node: Term, splits_squares: bool = True) -> tuple[Term, str] | None:
    """log σ² is best left whole for as long as it can be, since σ may be negative."""
    if node.op is ops.inverse and (inner := product_of(node.args[0])).scale == Scale() and inner.word[1:]:
        first = inner.word[0].shape == node.shape
        if first or inner.word[-1].shape == node.shape:
            halves = (inner.word[1:], inner.word[:1]) if first else (inner.word[-1:], inner.word[:-1])
            inverses = (tidied(ops.inverse(build.mul(*half))) for half in halves)
            return times(*((by_factors(x) or (x,))[0] for x in inverses)), "(AB)⁻¹ = B⁻¹A⁻¹"
    if node.op is ops.det and (inner := product_of(node.args[0])).scale != Scale():
        shape = node.args[0].shape
        rest = [ops.det(term_of(Product(Scale(), inner.word), shape))] * bool(inner.word)
        return times(ops.power(inner.scale.term(), build.size(shape.rows)), *rest), "det(cA) = cⁿ det A"
    if node.op is not ops.log or (scale := product_of(node.args[0]).scale).number <= 0:
        return None
    numbers = {build.number(scale.number.numerator): 1, build.number(scale.number.denominator): -1}
    factors = [*((x, k) for x, k in numbers.items() if x.data != 1), *scale.powers]
    if factors[1:] or not splits_squares:
        factors = [(ops.power(x, 2), k // 2) if k % 2 == 0 else (x, k) for x, k in factors]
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
        case Term(ops.power, [base, exponent]) if whole_power(factor) != 2:
            return times(exponent, ops.log(base))
        case Term(Op.PRODUCT, [body, index]):
            return build.summation(ops.log(body), index)
        case Term(ops.inverse, [base]):
            return build.neg(ops.log(base))
    return ops.log(factor)
