"""Derivatives, from the differential of each operation. Whatever is written is taken to exist at the point."""

from collections.abc import Callable
from functools import cache

from derive.terms import Op, Statement, Term
from derive.terms import build as b
from derive.terms.binding import free_symbols, fresh, substitute
from derive.terms.existence import constant_value
from derive.terms.statement import full_column_rank, nonzero, positive

_LINEAR = {Op.NEG, Op.TRANSPOSE, Op.TRACE, Op.DIAG, Op.DIAGONAL, Op.ENTRY, Op.ROW, Op.SUM}


class NotDifferentiable(Exception):
    """No rule gives this differential."""


def differential(term: Term, variable: Term, change: Term, needs: list[Statement]) -> Term:
    """The part of f(variable + change) that is linear in the change. Adds to `needs` what makes f smooth there.

    The indices of the change must be ones that the term does not bind.
    """

    if any(node.op in (Op.EXPECTATION, Op.COVARIANCE) for node in term.walk()):
        raise NotDifferentiable  # a moment may depend on the variable through a distribution

    @cache
    def d(node: Term) -> Term:
        if variable not in free_symbols(node):
            return b.zero(node.shape)
        return change if node == variable else _differential(node, d, needs)

    return d(term)


def _differential(term: Term, d: Callable[[Term], Term], needs: list[Statement]) -> Term:
    match term:
        case Term(op, [f, *rest]) if op in _LINEAR:
            return term.with_args(d(f), *rest)
        case Term(Op.ADD | Op.BLOCK, parts):
            return term.with_args(*map(d, parts))
        case Term(Op.MUL | Op.HADAMARD, factors):
            changed = (k for k, f in enumerate(factors) if d(f) != b.zero(f.shape))
            products = [term.with_args(*factors[:k], d(factors[k]), *factors[k + 1 :]) for k in changed]
            return b.add(b.zero(term.shape), *products)
        case Term(Op.DIV, [f, g]):
            return d(b.mul(b.inverse(g), f))
        case Term(Op.INVERSE, [f]):
            return b.neg(b.mul(term, d(f), term))
        case Term(Op.LOG, [Term(Op.DET, [f]) | Term(Op.ABS, [Term(Op.DET, [f])])]):
            return b.trace(b.mul(b.inverse(f), d(f)))
        case Term(Op.LOG, [Term(Op.EXP, [f])]):
            return d(f)
        case Term(Op.LOG, [Term(Op.ABS, [f]) | f]):
            return b.div(d(f), f)
        case Term(Op.EXP, [f]):
            return b.mul(term, d(f))
        case Term(Op.DET, [Term(Op.MUL, factors) as f]) if all(factor.shape == f.shape for factor in factors):
            return d(b.mul(*map(b.det, factors)))
        case Term(Op.DET, [f]):
            needs.append(full_column_rank(f))
            return b.mul(term, b.trace(b.mul(b.inverse(f), d(f))))
        case Term(Op.POWER, [Term(Op.NORM, [f], "2") | Term(Op.ABS, [f]), k]) if constant_value(k) == 2:
            return b.mul(b.number(2), b.trace(b.mul(b.transpose(f), d(f))))
        case Term(Op.NORM, [f], "2"):
            needs.append(nonzero(term))
            return b.div(b.trace(b.mul(b.transpose(f), d(f))), term)
        case Term(Op.NORM, [f], "1"):
            i = fresh(b.unit("i", f.shape.rows), [f, d(f)])
            return d(b.summation(b.absolute(b.row(f, i)), i))
        case Term(Op.ABS, [f]):
            needs.append(nonzero(f))
            return b.mul(b.sign(f), d(f))
        case Term(Op.POWER, [f, exponent]):
            return _power(term, f, exponent, d, needs)
    raise NotDifferentiable


def _power(term: Term, base: Term, exponent: Term, d: Callable[[Term], Term], needs: list[Statement]) -> Term:
    k = constant_value(exponent)
    if k is not None and k.denominator == 1:
        if k < 0:
            return d(b.power(b.inverse(base), -k))
        if k < 2:
            return d(base) if k else b.zero(term.shape)
        if base.is_scalar:
            return b.mul(exponent, b.power(base, k - 1), d(base))
        return d(b.mul(b.power(base, k // 2), b.power(base, k - k // 2)))
    if not base.is_scalar:
        raise NotDifferentiable
    needs.append(positive(base))
    return b.mul(term, d(b.mul(exponent, b.log(base))))


def derivative(term: Term, needs: list[Statement]) -> Term:
    """A derivative is the sum of the differentials along the unit vectors, each put in its place."""
    function, variable, point = term.args
    i, j = (fresh(b.unit(name, size), [term]) for name, size in zip("ij", variable.shape, strict=True))
    is_matrix = not j.is_scalar
    change = b.mul(i, b.transpose(j)) if is_matrix else b.number(1) if i.is_scalar else i
    inner: list[Statement] = []
    slope = differential(function, variable, change, inner)
    if not variable.is_scalar:
        slope = b.summation(b.mul(slope, change if function.is_scalar else b.transpose(change)), i)
    needs.extend(need.map(lambda side: substitute(side, {variable: point})) for need in inner)
    return substitute(b.summation(slope, j) if is_matrix else slope, {variable: point})
