"""Integrals of a polynomial times the exponential of a quadratic, by completing the square.

For a centred Gaussian x with covariance Σ, a polynomial has the mean Σₖ Δᵏf(0) / (2ᵏk!), where Δf = Σᵢ d²f[eᵢ, Σeᵢ].
A factor exp(bᵀx) moves the centre to Σb, and brings exp(½bᵀΣb).
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from derive import operators as ops
from derive.operators.densities import log_density
from derive.rules.differentials import NotDifferentiable, differential
from derive.rules.moments import MAX_DEGREE, UnknownMoment, degree
from derive.terms import ONE, Op, Statement, Term
from derive.terms import build as b
from derive.terms.binding import free_symbols, fresh, substitute
from derive.terms.chance import contains, has_moments
from derive.terms.existence import constant_value
from derive.terms.linearity import linear_in
from derive.terms.statement import positive

_HALF = b.number(Fraction(1, 2))


def along(term: Term, *moves: tuple[Term, Term]) -> Term:
    """The repeated differential, each time by a symbol in a direction."""
    try:
        for symbol, direction in moves:
            term = differential(term, symbol, direction, [])
    except NotDifferentiable:
        raise UnknownMoment from None
    return term


def mixed(term: Term, x: Term, y: Term, covariance: Term) -> Term:
    """Σᵢⱼ Cov(xᵢ, yⱼ) ∂²f/∂xᵢ∂yⱼ, given Cov(y, x)."""
    i = fresh(b.unit("i", x.shape.rows), [term, covariance])
    return b.summation(along(term, (x, i), (y, b.mul(covariance, i))), i)


def polynomial_mean(term: Term, x: Term, laplacian: Callable[[Term], Term]) -> Term:
    parts = [term]
    for k in range(1, degree(term, {x}) // 2 + 1):
        parts.append(b.mul(b.number(Fraction(1, 2 * k)), laplacian(parts[-1])))
    return _at_zero(b.add(*parts), x)


def gaussian_mean(term: Term, x: Term, covariance: Term, needs: list[Statement]) -> Term:
    """Over x ~ N(0, covariance). Adds to `needs` what makes it converge."""
    parts = []
    for factor, exponent in _pieces(term, x):
        if exponent is None:
            parts.append(_about(factor, x, None, covariance))
        elif degree(exponent, {x}) <= 1:
            slope = _gradient(exponent, x)
            centre = b.mul(covariance, slope)
            height = b.add(_at_zero(exponent, x), b.mul(_HALF, b.transpose(slope), centre))
            parts.append(b.mul(ops.exp(height), _about(factor, x, centre, covariance)))
        else:
            needs.append(positive(covariance))
            parts.append(_completed(factor, b.add(exponent, log_density(x, b.zero(x.shape), covariance)), x, needs))
    return b.add(*parts)


def integrated(term: Term, needs: list[Statement]) -> Term:
    """The value of an integral, or of a mean under a Gaussian that is written with it."""
    body, x, *normal = term.args
    if has_moments(term):
        raise UnknownMoment  # a moment may depend on the variable through a distribution
    noise = fresh(x, [term])
    if normal:
        mean, covariance = normal[0].args
        return gaussian_mean(substitute(body, {x: b.add(mean, noise)}), noise, covariance, needs)
    pieces = _pieces(substitute(body, {x: noise}), noise)
    return b.add(*(_completed(factor, exponent, noise, needs) for factor, exponent in pieces))


def _completed(factor: Term, exponent: Term | None, x: Term, needs: list[Statement]) -> Term:
    """c + bᵀx − ½xᵀAx = c + ½bᵀA⁻¹b − ½(x − A⁻¹b)ᵀA(x − A⁻¹b)."""
    if exponent is None or degree(exponent, {x}) != 2:
        raise UnknownMoment
    gradient = _gradient(exponent, x)
    j = fresh(b.unit("j", x.shape.rows), [gradient])
    curvature = b.neg(_at_zero(b.summation(b.mul(along(gradient, (x, j)), b.transpose(j)), j), x))
    needs.append(positive(curvature))
    slope, covariance = _at_zero(gradient, x), ops.inverse(curvature)
    centre = b.mul(covariance, slope)
    volume = b.sub(b.mul(b.size(x.shape.rows), ops.log(b.mul(b.number(2), b.PI))), ops.log(ops.det(curvature)))
    height = b.add(_at_zero(exponent, x), b.mul(_HALF, b.add(b.mul(b.transpose(slope), centre), volume)))
    return b.mul(ops.exp(height), _about(factor, x, centre, covariance))


def _about(polynomial: Term, x: Term, centre: Term | None, covariance: Term) -> Term:
    moved = substitute(polynomial, {x: b.add(_at_zero(centre, x), x)}) if centre else polynomial
    return polynomial_mean(moved, x, lambda part: mixed(part, x, x, covariance))


def _gradient(term: Term, x: Term) -> Term:
    if x.shape.cols != ONE:
        raise UnknownMoment
    i = fresh(b.unit("i", x.shape.rows), [term])
    gradient = b.summation(b.mul(along(term, (x, i)), i), i)
    return gradient if degree(term, {x}) > 1 else _at_zero(gradient, x)


def _at_zero(term: Term, x: Term) -> Term:
    return substitute(term, {x: b.zero(x.shape)})


class _Piece(NamedTuple):
    """factor · exp(exponent)"""

    factor: Term
    exponent: Term | None


def _pieces(term: Term, x: Term) -> list[_Piece]:
    """The term as a sum in which each exponential of x stands as a factor of its own."""
    if not _grows_with(term, x):
        return [_Piece(term, None)]
    match term:
        case Term(ops.exp, [exponent]):
            return [_Piece(b.number(1), exponent)]
        case Term(Op.ADD, parts):
            return [piece for part in parts for piece in _pieces(part, x)]
        case Term(ops.log, [argument]):
            factor, exponent = _pure(argument, x)
            return [_Piece(b.add(ops.log(factor), exponent), None)]
        case Term(Op.DIV, [above, below]) if x in free_symbols(below):
            factor, exponent = _pure(below, x)
            return _pieces(b.mul(ops.exp(b.neg(exponent)), b.div(above, factor)), x)
        case Term(ops.power, [base, k]) if constant_value(k) in range(1, MAX_DEGREE + 1) and base.shape.is_square:
            return _pieces(b.mul(*[base] * int(constant_value(k) or 0)), x)
        case Term(ops.power, [base, k]) if x not in free_symbols(k):
            factor, exponent = _pure(base, x)
            return [_Piece(ops.power(factor, k), b.mul(k, exponent))]
        case Term(Op.SUM):
            raise UnknownMoment  # its exponents hold the index
    choices = [_pieces(arg, x) for arg in term.args]
    if any(piece.exponent and k not in linear_in(term) for k, pieces in enumerate(choices) for piece in pieces):
        raise UnknownMoment
    choices = [each if k in linear_in(term) else [_joined(each)] for k, each in enumerate(choices)]
    return [_Piece(term.with_args(*(p.factor for p in chosen)), _exponent(chosen)) for chosen in product(*choices)]


def _grows_with(term: Term, x: Term) -> bool:
    """Whether it holds an exponential of x."""
    return contains(term, (ops.exp,)) and any(node.op is ops.exp and x in free_symbols(node) for node in term.walk())


def _joined(pieces: Sequence[_Piece]) -> _Piece:
    return _Piece(b.add(*(piece.factor for piece in pieces)), None)


def _exponent(pieces: Sequence[_Piece]) -> Term | None:
    exponents = [piece.exponent for piece in pieces if piece.exponent]
    return b.add(*exponents) if exponents else None


def _pure(term: Term, x: Term) -> tuple[Term, Term]:
    """A constant number and an exponent."""
    match _pieces(term, x):
        case [_Piece(factor, Term() as exponent)] if factor.is_scalar and x not in free_symbols(factor):
            return factor, exponent
    raise UnknownMoment
