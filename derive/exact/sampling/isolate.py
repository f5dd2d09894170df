"""Solving an equation for a symbol that occurs once, by undoing the operations around it."""

from derive import operators as ops
from derive.exact.evaluating.inspection import both_ways, factors, free, indices, plain
from derive.terms import Op, Statement, Term, build
from derive.terms.existence import constant_value


def isolate(symbol: Term, equation: Statement) -> Term | None:
    """A term for the symbol. It is only a proposal: it may not exist, or may not solve the equation."""
    for side, value in both_ways(equation):
        if symbol in free(side) and symbol not in free(value) and not indices(equation):
            found = _undo(symbol, side, value)
            return found and plain(found)
    return None


def _undo(symbol: Term, side: Term, value: Term) -> Term | None:
    if side == symbol:
        return value
    holders = [part for part in side.args if symbol in free(part)]
    if side.op is Op.MUL and value.op is Op.ZERO and len(holders) > 1:  # A⁻¹B is 0 only where B is.
        holders = [part for part in holders if part.op is not ops.inverse]
        return _undo(symbol, holders[0], build.zero(holders[0].shape)) if len(holders) == 1 else None
    if len(holders) != 1:
        return None
    if side.op is Op.MUL:
        return _undo_product(symbol, side, value)
    undone = _undo_step(side, holders[0], value)
    return undone and _undo(symbol, holders[0], undone)


def _undo_step(side: Term, holder: Term, value: Term) -> Term | None:
    match side:
        case Term(Op.ADD):
            return build.add(value, *(build.neg(part) for part in side.args if part != holder))
        case Term(Op.NEG | Op.TRANSPOSE | ops.inverse | ops.pinv):
            return Term(side.op, (value,), holder.shape)
        case Term(Op.DIV, [numerator, denominator]) if numerator == holder:
            return build.mul(denominator, value)
        case Term(Op.DIV, [numerator, _]) if side.is_scalar:
            return build.div(numerator, value)
        case Term(ops.log):
            return ops.exp(value)
        case Term(ops.exp):
            return ops.log(value)
        case Term(ops.power, [base, exponent]) if base == holder and (power := constant_value(exponent)):
            return ops.power(value, 1 / power) if side.is_scalar or abs(power.numerator) == 1 else None
    return None


def _undo_product(symbol: Term, product: Term, value: Term) -> Term | None:
    scalars, matrices = factors(product)
    holder = next(factor for factor in (*scalars, *matrices) if symbol in free(factor))
    if not all(factor.shape.is_square for factor in matrices if factor != holder) or (matrices and holder.is_scalar):
        return None
    place = matrices.index(holder) if matrices else 0
    before = [*(s for s in scalars if s != holder), *matrices[:place]]
    left, right = map(ops.inverse, reversed(before)), map(ops.inverse, reversed(matrices[place + 1 :]))
    return _undo(symbol, holder, build.mul(*left, value, *right))
