"""Rational solutions of the nonlinear equations that hypotheses most often hold."""

from collections.abc import Callable
from contextlib import suppress
from math import isqrt

from flint import fmpq, fmpq_mat, fmpq_poly

from derive.exact import arithmetic as ar
from derive.exact import linear
from derive.exact.draws import Draws
from derive.exact.functions import square_root
from derive.exact.limits import Declined, NoValue
from derive.exact.order import Truth, definite

_ABOVE, _BELOW = 7, 5  # coefficients in the numerator and the denominator of a fitted rational function


def gram_factor(product: fmpq_mat, weight: fmpq_mat | None, rows: int, draws: Draws) -> fmpq_mat:
    """A random F with so many rows and FᵀWF equal to the product."""
    root = _root(product, rows)
    factor = draws.orthonormal(rows, root.nrows()) * root
    return factor if weight is None else linear.pseudoinverse(_root(weight, rows, exactly=True)) * factor


def _root(matrix: fmpq_mat, most: int, *, exactly: bool = False) -> fmpq_mat:
    """An R with at most so many rows and RᵀR equal to the matrix."""
    if definite(matrix, strictly=False) is not Truth.TRUE:
        raise Declined("only a semidefinite matrix is a Gram matrix")
    rows = [(vector * length).entries() for d, vector in linear.squares(matrix) for length in _as_squares(d)]
    if len(rows) <= most:
        return linear.from_columns(
            rows + [[fmpq(0)] * matrix.nrows()] * (most - len(rows)) * exactly, matrix.nrows()
        ).transpose()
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


def rational_zeros(residuals: Callable[[fmpq], list[fmpq]]) -> list[fmpq]:
    """Candidate zeros of a rational function of one variable, from a fit of p(t) = r(t)·q(t) at enough points."""
    rows = []
    for t in map(fmpq, range(1, _ABOVE + _BELOW + 2)):
        with suppress(NoValue):
            mixed = sum((entry * (k + 1) for k, entry in enumerate(residuals(t))), fmpq(0))
            rows.append([t**k for k in range(_ABOVE)] + [-mixed * t**k for k in range(_BELOW)])
    fits = linear.solve(fmpq_mat(rows), fmpq_mat(len(rows), 1)) if rows else None
    if fits is None or not fits.free:
        return []
    numerator = fmpq_poly(fits.directions.transpose().tolist()[0][:_ABOVE])
    return [root for root, _ in numerator.roots()] if numerator else [fmpq(1)]
