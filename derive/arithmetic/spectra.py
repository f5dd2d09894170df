"""Eigenvalues of symmetric matrices, and singular values: rational where they are, and otherwise in balls."""

from functools import cmp_to_key

from flint import fmpq_mat

from derive.arithmetic import elementary
from derive.arithmetic import matrices as ar
from derive.arithmetic.limits import Undefined
from derive.arithmetic.linear import is_symmetric
from derive.arithmetic.matrices import Matrix, Real


def _spectrum(a: Matrix) -> list[Matrix]:
    """Each eigenvalue as often as it occurs, from the largest."""
    if ar.shape(a) == (1, 1):
        return [a]
    if not is_symmetric(matrix := ar.rational(a)):
        raise Undefined("it takes an eigenvalue of a matrix that is not symmetric")
    return [ar.scalar(root) for root, times in sorted(_roots(matrix), key=cmp_to_key(_order)) for _ in range(times)]


def _order(one: tuple[Real, int], other: tuple[Real, int]) -> int:
    return ar.certain_sign(other[0] - one[0])


def _roots(symmetric: fmpq_mat) -> list[tuple[Real, int]]:
    """The distinct roots of the characteristic polynomial, with their multiplicities."""
    found: list[tuple[Real, int]] = []
    for factor, times in symmetric.charpoly().factor()[1]:
        if factor.degree() == 1:
            found.append((-factor[0] / factor[1], times))
        else:
            isolated: list[Real] = factor.complex_roots()
            found += [(root.real, times) for root, _ in isolated]
    return found


def _singular_spectrum(a: Matrix) -> list[Matrix]:
    """There are as many as the smaller size."""
    rows, cols = ar.shape(a)
    tall = a if rows >= cols else ar.transpose(a)
    return [elementary.square_root(value) for value in _spectrum(ar.multiply(ar.transpose(tall), tall))]


def eigenvalues(a: Matrix) -> Matrix:
    return ar.blocks([[value] for value in _spectrum(a)])


def largest_eigenvalue(a: Matrix) -> Matrix:
    return _spectrum(a)[0]


def smallest_eigenvalue(a: Matrix) -> Matrix:
    return _spectrum(a)[-1]


def singular_values(a: Matrix) -> Matrix:
    if ar.shape(a)[0] < ar.shape(a)[1]:
        raise Undefined("it counts more singular values than the matrix has")
    return ar.blocks([[value] for value in _singular_spectrum(a)])


def largest_singular_value(a: Matrix) -> Matrix:
    return _singular_spectrum(a)[0]


def smallest_singular_value(a: Matrix) -> Matrix:
    return _singular_spectrum(a)[-1]


def condition_number(a: Matrix) -> Matrix:
    values = _singular_spectrum(a)
    return ar.multiply(values[0], ar.inverse(values[-1]))


def nuclear_norm(a: Matrix) -> Matrix:
    return ar.total(_singular_spectrum(a))
