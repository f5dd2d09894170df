"""Rational solutions of the nonlinear equations that hypotheses most often hold."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from math import isqrt
from random import Random

from flint import fmpq, fmpq_mat, fmpq_poly

from derive.arithmetic import linear
from derive.arithmetic import matrices as ar
from derive.arithmetic.elementary import square_root
from derive.arithmetic.limits import Declined, NoValue
from derive.arithmetic.order import Truth, definite
from derive.exact.sampling.draws import Draws

_ABOVE, _BELOW = 7, 5  # coefficients in the numerator and the denominator of a fitted rational function


def gram_factor(product: fmpq_mat, rows: int, draws: Draws) -> fmpq_mat:
    """A random F with so many rows and FᵀF equal to the product."""
    root = _root(product, rows)
    return draws.orthonormal(rows, root.nrows()) * root


def whitener(weight: fmpq_mat) -> fmpq_mat:
    """An F with FᵀWF = I."""
    return linear.pseudoinverse(_root(weight, weight.nrows()))


def complement(normals: Sequence[fmpq_mat], rows: int) -> fmpq_mat:
    """Orthonormal columns that are orthogonal to the given ones, as far as reflections keep them rational."""
    frame = linear.identity(rows)
    for entries in (entries for normal in normals for entries in normal.transpose().tolist()):
        vector = frame.transpose() * linear.column(entries)
        length = square_root(vector.transpose() * vector)
        if vector and type(length) is fmpq_mat and frame.ncols() > 1:
            mirror = vector - linear.basis_matrix(frame.ncols(), 1, 0) * length
            rest = linear.reflected(frame.transpose(), mirror).tolist()[1:]
            frame = linear.from_columns(rest, rows)
    return frame


def _root(matrix: fmpq_mat, most: int) -> fmpq_mat:
    """An R with at most so many rows and RᵀR equal to the matrix."""
    if definite(matrix, strictly=False) is not Truth.TRUE:
        raise Declined("only a semidefinite matrix is a Gram matrix")
    rows = [(vector * length).entries() for d, vector in linear.squares(matrix) for length in _as_squares(d)]
    if len(rows) <= most:
        return linear.from_columns(rows, matrix.nrows()).transpose()
    if matrix.nrows() > most:
        raise Declined("no rational factor was found")
    return ar.rational(square_root(matrix))


def _as_squares(number: fmpq) -> list[fmpq]:
    """A few rationals whose squares add up to the number."""
    whole = int(number.p * number.q)
    starts = range(isqrt(whole), max(isqrt(whole) - 8, 0), -1)
    return [fmpq(root, number.q) for root in min(([k, *_greedy(whole - k * k)] for k in starts), key=len)]


def _greedy(whole: int) -> list[int]:
    return [isqrt(whole), *_greedy(whole - isqrt(whole) ** 2)] if whole else []


def numerator(function: Callable[[fmpq], fmpq]) -> fmpq_poly:
    """The numerator p of a rational function f, from a fit of p(t) = f(t)·q(t) at enough points."""
    rows = []
    for t in map(fmpq, range(1, _ABOVE + _BELOW + 2)):
        with suppress(NoValue):
            value = function(t)
            rows.append([t**k for k in range(_ABOVE)] + [-value * t**k for k in range(_BELOW)])
    fits = linear.null_space(fmpq_mat(rows)) if rows else []
    if not fits or not any(fits[0].entries()[:_ABOVE]):
        raise Declined("the equation is not a rational function of low degree")
    return fmpq_poly(fits[0].entries()[:_ABOVE])


def rational_squares(polynomial: fmpq_poly) -> list[Fraction]:
    """Each c > 0 for which t² − c is a factor."""
    factors = [factor for factor, _ in polynomial.factor()[1] if factor.degree() == 2 and not factor[1]]
    return [Fraction(int(c.p), int(c.q)) for factor in factors if (c := -factor[0] / factor[2]) > 0]


def annihilated_by(polynomial: fmpq_poly, order: int, random: Random) -> fmpq_mat:
    """A matrix with p(A) = 0: companion matrices of divisors of p, down the diagonal."""
    divisors = [factor**k for factor, times in polynomial.factor()[1] for k in range(1, times + 1)]
    matrix, start = fmpq_mat(order, order), 0
    while start < order:
        if not (fitting := [divisor for divisor in divisors if divisor.degree() <= order - start]):
            raise Declined("no rational matrix of this size has that polynomial")
        *lower, leading = random.choice(fitting).coeffs()
        for k, coefficient in enumerate(lower):
            matrix[start + k, start + len(lower) - 1] = -coefficient / leading
            if k:
                matrix[start + k, start + k - 1] = 1
        start += len(lower)
    return matrix
