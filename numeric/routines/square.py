"""Solves and determinants of square matrices. No inverse is formed."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

from numeric.routines.checks import matrix
from numeric.routines.guards import as_matrix
from numeric.routines.primitives.arrays import EPSILON, Array, Matrix, dense, row_maxima, scaled_rows
from numeric.routines.primitives.elementary import fraction_words
from numeric.routines.primitives.multiword import exponent_of, power_above, shifted
from numeric.routines.primitives.precise_products import precise_solve, words_product
from numeric.routines.refinement.refine import require_digits
from numeric.routines.unrounded import Unrounded, require_in_range, rounded, unrounded, words_of, wordwise

MOST_EXACT = 30
MOST_DENSE = 2000  # Up to this order, a matrix may be made dense to mend its determinant.


class BalancedLU(NamedTuple):
    """The LU factorisation of diag(rows) · A · diag(columns), which is `square`."""

    square: list[Matrix]  # As words, which add up to it.
    rows: Array
    columns: Array
    solve: Callable[[Array], Array]
    pivots: Array
    swaps: int
    growth: float  # About the norm of the inverse.


def balanced_lu(A: Matrix, name: str) -> BalancedLU:
    """Singularity is judged after scaling, so that units do not matter."""
    square, *later = words_of(matrix(name, as_matrix(A)))
    if (size := square.shape[0]) != square.shape[1]:
        raise ValueError(f"{name} must be square, but its shape is {square.shape}")
    scales = []
    for _ in ("rows", "columns"):
        scales.append(1 / power_above(row_maxima(square)))
        square, *later = (scaled_rows(word, scales[-1]).T for word in (square, *later))
    singular = np.linalg.LinAlgError(f"{name} is singular to working precision")
    if sparse.issparse(square):
        try:
            lu = splu(square.tocsc())
        except RuntimeError:
            raise singular from None
        solve, pivots, swaps = lu.solve, lu.U.diagonal(), transpositions(lu.perm_r) + transpositions(lu.perm_c)
    else:
        packed, order, _ = lapack.dgetrf(square)
        pivots, swaps = packed.diagonal(), int(np.count_nonzero(order != np.arange(size)))

        def solve(b: Array) -> Array:
            return lapack.dgetrs(packed, order, b)[0]

    growth = np.abs(solve(np.random.default_rng(0).standard_normal((size, 4)))).max()
    if not growth < 1 / (4 * EPSILON):
        raise singular
    return BalancedLU([square, *later], scales[0], scales[1], solve, pivots, swaps, growth)


def transpositions(order: Array) -> int:
    """A cycle of length k takes k − 1 swaps."""
    size = len(order)
    return size - csgraph.connected_components(sparse.csr_array((np.ones(size), (np.arange(size), order))))[0]


def solve_square(A: Matrix, b: Matrix, name: str = "A") -> Array:
    """x with Ax = b, refined until it is the exact solution, rounded."""
    return rounded(unrounded_solve(A, b, name, bits=8))


@np.errstate(all="ignore")  # Later words underflow harmlessly, and the result is checked.
def unrounded_solve(A: Matrix, b: Matrix, name: str = "A", bits: float = 80) -> Unrounded:
    """The same with `bits` more precision, for an x that goes on into a problem."""
    lu, (height, *_) = balanced_lu(A, name), b.shape
    if height != len(lu.rows):
        raise ValueError(f"sizes do not match: {name} has {len(lu.rows)} rows, but the right-hand side has {height}")
    sides = [dense(word).reshape(height, -1) for word in words_of(b)]
    exponents = exponent_of(lu.rows) - 1
    heights = (exponent_of(sides[0]) + exponents).max(axis=0)
    x, error = precise_solve(lu.square, lu.solve, [shifted(word, exponents - heights) for word in sides], bits)
    require_digits(error)
    x = [shifted(word, exponent_of(lu.columns) - 1 + heights) for word in x]
    require_in_range(x[0])
    return Unrounded(x).reshape(b.shape)


class Determinant(NamedTuple):
    sign: float
    logarithm: Any  # Of its size, or 0 if the sign is. It stays in range where the determinant does not.
    blur: float = 0.0  # About the error of the logarithm, in rounding units.


@np.errstate(all="ignore")
def split_determinant(A: Matrix, name: str = "A") -> Determinant:
    try:
        lu = balanced_lu(A, name)
    except np.linalg.LinAlgError:
        if A.shape[0] > MOST_EXACT:
            raise
        sign, logarithm, _ = exact_determinant(as_matrix(A))
        return Determinant(sign, rounded(logarithm))
    pivots, swaps, growth = lu.pivots, lu.swaps, lu.growth
    if growth > 2.0**10 and len(pivots) <= MOST_DENSE:
        # Rounding has spoilt the small pivots. With Z near U⁻¹ and triangular, AZ is well conditioned.
        words = list(map(dense, lu.square))
        Z = lapack.dtrtri(np.triu(lapack.dgetrf(words[0])[0]))[0]
        mild = balanced_lu(words_product(words, [Z], bits=np.log2(growth))[0], name)
        pivots, swaps, growth = mild.pivots / (mild.rows * mild.columns)[:, 0] / Z.diagonal(), mild.swaps, mild.growth
    mantissas, exponents = np.frexp(np.abs(pivots))
    doublings = (exponents - 1).sum() - np.log2(lu.rows).sum() - np.log2(lu.columns).sum()
    sign = (-1.0) ** (swaps + np.count_nonzero(pivots < 0))
    return Determinant(sign, np.log(2 * mantissas).sum() + np.log(2) * doublings, growth + len(pivots))


@np.errstate(all="ignore")
def unrounded_determinant(A: Matrix, name: str = "A") -> Determinant:
    """The same in three words. Triangular matrices, whose determinants are plain, bring A to I + F with a tiny F."""
    A, size = unrounded(as_matrix(A)), A.shape[0]
    if size <= MOST_EXACT // 3:
        return exact_determinant(A)
    if sparse.issparse(rounded(A)) and rounded(A).count_nonzero() == np.count_nonzero(rounded(A).diagonal()) == size:
        return Determinant(np.prod(np.sign(A.diagonal())), np.log(abs(A.diagonal())).sum())
    if sparse.issparse(rounded(A)) and size > MOST_DENSE:
        raise ValueError(f"the determinant of {name} is needed to more digits than its sparse factors give")
    try:
        lu = balanced_lu(A, name)
    except np.linalg.LinAlgError:
        if size > MOST_EXACT:
            raise
        return exact_determinant(A)
    rest, factors = wordwise(dense, Unrounded(lu.square)), [lu.rows[:, 0], lu.columns[:, 0]]
    for _ in range(2):
        order, L, U = linalg.lu(rounded(rest), p_indices=True)
        left, right = lapack.dtrtri(L, lower=True, unitdiag=True)[0], lapack.dtrtri(U)[0]
        rest = left @ (rest[np.argsort(order)] @ right)
        factors.append(np.abs(right.diagonal()))
    F = rest - np.eye(size)
    series = F.trace() - (F * F.T).sum() / 2
    logarithm = series - np.log(unrounded(np.concatenate(factors))).sum()
    return Determinant(split_determinant(A, name).sign, logarithm)


def exact_determinant(A: Matrix) -> Determinant:
    """Elimination in fractions, for a small matrix."""
    rest = np.frompyfunc(Fraction, 1, 1)(np.array(list(map(dense, words_of(A))), dtype=float)).sum(axis=0)
    value = Fraction(1)
    while len(rest):
        if not (filled := np.flatnonzero(rest[:, 0])).size:
            return Determinant(0.0, unrounded(0))
        row, rest = rest[filled[0]], np.delete(rest, filled[0], axis=0)
        value *= (-1) ** int(filled[0]) * row[0]
        rest = rest[:, 1:] - np.outer(rest[:, 0] / row[0], row[1:])
    doublings = 0 if 0.5 < abs(value) < 2 else value.numerator.bit_length() - value.denominator.bit_length()
    excess = Unrounded(list(np.array(fraction_words(abs(value) / Fraction(2) ** doublings - 1))))
    return Determinant(1.0 if value > 0 else -1.0, np.log1p(excess) + np.log(unrounded(2)) * doublings)


def log_determinant(A: Matrix, name: str = "A", split: Callable[..., Determinant] = split_determinant) -> Any:
    sign, logarithm, _ = split(A, name)
    if sign <= 0:
        fault = "has a negative determinant" if sign else "is singular"
        raise ValueError(f"{name} {fault}, so there is no logarithm of its determinant")
    return logarithm
