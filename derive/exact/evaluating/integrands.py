"""An integrand as a sum of parts, each a polynomial times the exponential of another. No value is changed here."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from derive import operators as ops
from derive.arithmetic.limits import Declined
from derive.exact.evaluating.inspection import degree, plain
from derive.terms import Op, Term, build
from derive.terms.existence import constant_value
from derive.terms.linearity import ADDITIVE, linear_in

Degrees = Mapping[Term, int]
_MOST_PARTS = 64


class Part(NamedTuple):
    term: Term
    degree: int  # of the polynomial
    exponents: tuple[Term, ...] = ()  # their sum is the exponent, up to a constant


def polynomial_degree(term: Term, degrees: Degrees) -> int:
    match parts(term, degrees):
        case [Part(_, found, ())]:
            return found
    raise Declined("it averages something that is not a polynomial in the noise")


def parts(term: Term, degrees: Degrees) -> list[Part]:
    if (found := degree(term, degrees, noise=True)) is not None:
        return [Part(term, found)]
    match term:
        case Term(ops.exp, [exponent]):
            return [Part(term, 0, (exponent,))]
        case Term(ops.density, [point, mean, spread]) if not polynomial_degree(spread, degrees):
            offset = build.sub(point, mean)
            distance = build.mul(build.transpose(offset), ops.inverse(spread), offset)
            return [Part(term, 0, (plain(build.div(distance, build.number(-2))),))]
        case Term(ops.log, [value]):
            return [Part(term, max(polynomial_degree(each, degrees) for each in _exponents(value, degrees)))]
        case Term(Op.DIV, [above, below]) if degree(below, degrees, noise=True) != 0:
            negated = tuple(plain(build.neg(each)) for each in _exponents(below, degrees))
            return [
                Part(plain(build.div(p.term, below)), p.degree, p.exponents + negated) for p in parts(above, degrees)
            ]
        case Term(ops.power, [base, k]) if constant_value(k) in range(1, 5):
            return parts(plain(build.mul(*[base] * int(constant_value(k) or 0))), degrees)
        case Term(ops.power, [base, k]) if not polynomial_degree(k, degrees):
            return [Part(term, 0, tuple(plain(build.mul(k, each)) for each in _exponents(base, degrees)))]
        case Term(Op.PRODUCT, [factor, index]):
            return [Part(term, 0, tuple(plain(build.summation(each, index)) for each in _exponents(factor, degrees)))]
    inner = [parts(argument, degrees) for argument in term.args]
    moving = [k for k, each in enumerate(inner) if each[1:] or each[0].degree or each[0].exponents]
    is_polynomial = not any(part.exponents for each in inner for part in each)
    if term.op in ADDITIVE and is_polynomial:
        return [Part(term, max(part.degree for each in inner for part in each))]
    if term.op is Op.ADD:
        return [part for each in inner for part in each]
    if not moving or not {*moving} <= {*linear_in(term)} or (term.op is Op.SUM and not is_polynomial):
        raise Declined("it averages something that is not a polynomial times an exponential")
    if len(choices := list(product(*inner))) > _MOST_PARTS:
        raise Declined("it takes too much work")
    return [_combined(term, chosen) for chosen in choices]


def _combined(term: Term, chosen: Sequence[Part]) -> Part:
    exponents = tuple(each for part in chosen for each in part.exponents)
    return Part(plain(term.with_args(*(part.term for part in chosen))), sum(part.degree for part in chosen), exponents)


def _exponents(term: Term, degrees: Degrees) -> tuple[Term, ...]:
    match parts(term, degrees):
        case [Part(_, 0, exponents)] if exponents and term.is_scalar:
            return exponents
    raise Declined("it averages something that is not a polynomial times an exponential")
