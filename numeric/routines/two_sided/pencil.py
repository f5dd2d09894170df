"""A basis in which two semidefinite matrices are both diagonal, with digits even in their smallest entries."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.primitives.arrays import Array
from numeric.routines.two_sided.flanks import Flank

RESOLVED = 2.0**-20  # Eigenvalues above this share of the largest have enough digits.
MOST_PURIFICATIONS = 12


class Mixture(NamedTuple):
    """A weighted sum of Gram matrices, each made definite by the curvature that its rounding could give it."""

    flanks: Sequence[Flank]
    shares: Array

    def congruence(self, basis: Array, columns: Array, is_careful: bool) -> Array:
        parts = (
            share * (flank.congruence(basis, columns, True) + flank.rounding(basis, columns))
            if is_careful
            else share * flank.congruence(basis, columns, False)
            for flank, share in zip(self.flanks, self.shares, strict=True)
            if share
        )
        return sum(parts, np.zeros((basis.shape[1], columns.shape[1])))

    def rounding(self, columns: Array) -> Any:
        pairs = zip(self.flanks, self.shares, strict=True)
        return sum(share * flank.rounding(columns, columns).diagonal() for flank, share in pairs if share)

    @property
    def gram(self) -> Any:
        return sum(share * flank.gram for flank, share in zip(self.flanks, self.shares, strict=True))


def set_apart(matrix: Mixture, done: Array, values: Array, rest: Array) -> tuple[Array, Array]:
    """`rest`, less its parts along `done`, in which the matrix has these values. Also gives the matrix in it."""
    is_settled = False
    for _ in range(MOST_PURIFICATIONS):
        cross, own = np.split(matrix.congruence(np.hstack([done, rest]), rest, True), [len(values)])
        parts = cross / values[:, None]
        borrowed = np.vecdot(parts.T, cross.T)
        if is_settled or (borrowed <= RESOLVED * own.diagonal()).all():
            break
        rest = rest - done @ parts
        is_settled = bool((borrowed <= matrix.rounding(rest)).all())  # What is left is the rounding of the columns.
    return rest, own


def graded_eigenvectors(matrix: Mixture, done: Array, rest: Array) -> tuple[Array, Array]:
    """Turn `rest` so that the matrix is diagonal in it, and apart from `done`. Also gives that diagonal.

    Float64 resolves only the largest eigenvalues. So those are set aside, and the others are found again.
    """
    count, values = done.shape[1], np.diagonal(matrix.congruence(done, done, True))
    while rest.shape[1]:
        rest, own = set_apart(matrix, done, values, rest)
        found, turn = np.linalg.eigh(own)
        is_large, rest = ~(found < RESOLVED * found[-1]) | (found[-1] <= 0), rest @ turn
        large, own = set_apart(matrix, done, values, rest[:, is_large])
        values = np.concatenate([values, np.maximum(np.abs(own.diagonal()), 2.0**-1000)])
        done, rest = np.hstack([done, large]), rest[:, ~is_large]
    return done[:, count:], values[count:]


def common_basis(flanks: Sequence[Flank], groups: Sequence[Array], is_careful: bool) -> Array | None:
    """For one mixture of the Gram matrices or two, each given by its shares. Without care, it may give up: None."""
    sizes = np.array([flank.gross.max() for flank in flanks])
    first, *others = (Mixture(flanks, shares / (shares @ sizes)) for shares in groups)
    whole = Mixture(flanks, sum((each.shares for each in others), first.shares))
    units = np.diag((whole.shares @ [flank.gross for flank in flanks]) ** -0.5)
    if not is_careful:
        values, vectors = np.linalg.eigh(units.diagonal()[:, None] * whole.gram * units.diagonal())
        if not values[0] > RESOLVED**1.5 * values[-1]:
            return None
        basis = units.diagonal()[:, None] * vectors / np.sqrt(values)
        return basis @ np.linalg.eigh(basis.T @ first.gram @ basis)[1] if others else basis
    basis, values = graded_eigenvectors(whole, units[:, :0], units)
    is_null = values < 2 * whole.rounding(basis)
    null, basis = basis[:, is_null], basis[:, ~is_null] / np.sqrt(values[~is_null])
    if others and basis.size:
        # The two add up to I here. Each is diagonalised where it is the smaller, and so needs the care.
        values, turn = np.linalg.eigh(first.congruence(basis, basis, True))
        low, high = np.split(basis @ turn, [np.searchsorted(values, 0.5)], axis=1)
        basis = np.hstack([graded_eigenvectors(first, high, low)[0], graded_eigenvectors(others[0], low, high)[0]])
    return np.hstack([basis, null])


def flank_distance(one: Array, other: Array) -> float:
    """0 for matrices that are multiples of each other, and at most 1, whatever the units."""
    one, other = one / one.trace(), other / other.trace()
    sizes = np.sqrt(np.abs(one.diagonal()) + np.abs(other.diagonal())) + 2.0**-500
    return float(np.abs((one - other) / sizes / sizes[:, None]).max())


def two_groups(sides: Sequence[Sequence[Flank]], scales: Array, long: Sequence[bool]) -> list[list[Array]]:
    """Σ PₛXQₛ as at most two such products: for each of these sides, the shares of the terms in each product.

    Terms that have one side in common are joined exactly. Failing that, those that come nearest to it are.
    A long side is not looked at.
    """
    groups = [[k] for k in range(len(scales))]

    def shares(side: int, group: list[int]) -> Array:
        sizes = [flank.gross.sum() for flank in sides[1 - side]]
        found = np.isin(np.arange(len(scales)), group) * scales * sizes
        return found / found.max()

    def distance(pair: tuple[list[int], list[int]]) -> float:
        grams = ([Mixture(sides[k], shares(k, group)).gram for group in pair] for k in (0, 1) if not long[k])
        return min(flank_distance(*each) for each in grams)

    while len(groups) > 2:
        one, other = min(combinations(groups, 2), key=distance)
        groups = [one + other, *(group for group in groups if group not in (one, other))]
    return [[shares(side, group) for group in groups] for side in (0, 1)]
