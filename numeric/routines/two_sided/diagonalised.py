"""The Sylvester equation in bases V and U that diagonalise its two sides, where X = VZUᵀ.

With two products the equation falls apart there, entry by entry. With more, that preconditions conjugate gradients.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.factorisations.conjugate_gradients import StalledError
from numeric.routines.guards import as_matrix, symmetric_lu
from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import MOST_BITS, Words
from numeric.routines.primitives.precise_products import words_product
from numeric.routines.two_sided.flanks import GRAM_BITS, Flank
from numeric.routines.two_sided.iteration import Operator, iterated, iterated_when_needed, persistently_iterated
from numeric.routines.two_sided.pencil import common_basis, two_groups
from numeric.routines.two_sided.sandwiched import Sandwiched, turned_words
from numeric.routines.two_sided.schur import is_square_sum, schur_inverse

LONG_WIDE = 3000  # Past this order, not even a dense matrix with few rows has its Gram matrix formed.
MOST_PROBES = 6
FILL_PER_ENTRY = 200  # A sparse Gram matrix is formed only if it takes no more products than this.


def is_long(flanks: Sequence[Flank], other_order: int) -> bool:
    """Whether a dense basis for this side would dwarf both the data and the unknown."""
    order = flanks[0].order
    is_wide = [not flank.is_sparse and flank.matrix.shape[0] < order / 2 and order > LONG_WIDE for flank in flanks]
    fits = all(flank.is_sparse or wide for flank, wide in zip(flanks, is_wide, strict=True))
    return fits and order > 4 * other_order


class Spectrum(NamedTuple):
    """One Gram matrix in a basis."""

    times: Operator
    values: Array  # Its diagonal.
    is_null: Any  # Where that is no more than rounding.
    gross: float  # The most that the diagonal could be, if nothing cancelled. 0 without a basis.


def spectrum_of(flank: Flank, basis: Array | None, is_careful: bool) -> Spectrum:
    """A side without a basis is left as it is."""
    if basis is None:
        values = flank.norms**2
        return Spectrum(lambda z: flank.gram_times(flank, [z])[0], values, values == 0, 0.0)
    square = flank.congruence(basis, basis, is_careful)
    values = square.diagonal()
    if is_careful:  # Each entry is taken from the column that has the less curvature, and so more care.
        share = values / (flank.gross @ basis**2)
        square = np.where(share <= share[:, None], square, square.T)
    is_null = values <= flank.rounding(basis, basis).diagonal() if is_careful else values <= 0
    return Spectrum(partial(np.matmul, square), values, is_null, float((flank.gross @ basis**2).max()))


def crossing(one: Flank, other: Flank, bases: Sequence[Array | None], is_careful: bool) -> Operator:
    """Multiplication by FᵀWG, between the bases of the two."""
    first, second = bases
    if first is None or second is None:
        return lambda z: onto_basis(first, one.gram_times(other, [z if second is None else second @ z])[0])
    if is_careful:
        return partial(np.matmul, words_product([first.T], one.gram_times(other, [second], GRAM_BITS), GRAM_BITS)[0])
    return partial(np.matmul, first.T @ (one.cross(other) @ second))


def onto_basis(basis: Array | None, x: Array) -> Array:
    return x if basis is None else basis.T @ x


class Diagonalised:
    """`flat` marks the entries of Z that the objective does not curve in."""

    def __init__(self, problem: Sandwiched, most_dense: int) -> None:
        """Up to the order `most_dense`, a side is diagonalised even if it is sparse."""
        self.problem = problem
        live = [(term, pair) for term in problem.terms for pair in term.pairs]
        self.live = [(term, pair) for term, pair in live if pair.left.norms.any() and pair.right.norms.any()] or live[
            :1
        ]
        self.sides = [[pair.left for _, pair in self.live], [pair.right for _, pair in self.live]]
        self.scales = np.array([term.scale[0] for term, _ in self.live])
        self.long = [
            n > most_dense and is_long(self.sides[k], problem.shape[1 - k]) for k, n in enumerate(problem.shape)
        ]
        self.is_careful = False
        if not self.diagonalise():
            self.is_careful = True
            self.diagonalise()
        self.crossings = self.cross_products()
        self.solvers = self.solvers_in_order()

    def diagonalise(self) -> bool:
        """Whether the result can be trusted."""
        groups = two_groups(self.sides, self.scales, self.long)
        self.bases = [
            None if skip else common_basis(flanks, shares, self.is_careful)
            for flanks, shares, skip in zip(self.sides, groups, self.long, strict=True)
        ]
        if [basis is None for basis in self.bases] != self.long:
            return False
        pairs = zip(self.sides, self.bases, strict=True)
        self.spectra = [[spectrum_of(flank, basis, self.is_careful) for flank in flanks] for flanks, basis in pairs]
        real = self.summed(lambda each: each.values * ~each.is_null)
        self.flat, self.reciprocals = real == 0, np.where(real > 0, 1 / real, 0.0)
        self.is_blurred = (~self.flat & (self.summed(lambda each: np.abs(each.values)) > 1.5 * real)).any()
        self.is_stiff = bool(
            (self.summed(lambda each: np.maximum(each.values, each.gross)) * self.reciprocals > 2.0**30).any()
        )
        return bool((self.summed(lambda each: np.abs(each.values) + 2.0**-36 * each.gross) < 2 * real).all())

    def summed(self, diagonal: Callable[[Spectrum], Array]) -> Array:
        left, right = (np.array(list(map(diagonal, spectra))) for spectra in self.spectra)
        return left.T @ (self.scales[:, None] * right)

    def cross_products(self) -> list[tuple[float, Any, Any, bool]]:
        """Those between the pairs of one residual. Where just one of them is turned, they act on Zᵀ."""
        found = []
        for (term, one), (same, other) in product(self.live, repeat=2):
            if term is same and one is not other:
                flip = one.turned != other.turned
                others = zip((other.left, other.right), self.bases, strict=True)
                pairs = zip((one.left, one.right), self.bases, list(others)[:: -1 if flip else 1], strict=True)
                left, right = (crossing(f, g, (first, second), self.is_careful) for f, first, (g, second) in pairs)
                found.append((term.scale[0], left, right, flip))
        return found

    def times(self, z: Array) -> Array:
        own = ((scale, a.times, b.times, False) for scale, a, b in zip(self.scales, *self.spectra, strict=True))
        parts = (scale * b(a(z.T if flip else z).T).T for scale, a, b, flip in (*own, *self.crossings))
        return sum(parts, np.zeros(z.shape))

    def solvers_in_order(self) -> list[Operator]:
        """Each is for where the one before stalls."""
        diagonal = partial(np.multiply, self.reciprocals)
        found: list[Operator] = [partial(iterated, self.times, diagonal)]
        for side, flanks in enumerate(self.sides):
            if self.bases[side] is None and all(flank.keeps_sparse and has_little_fill(flank) for flank in flanks):
                found.append(partial(iterated_when_needed, self.times, cache(partial(line_inverse, self, side))))
        V, U = self.bases
        for term in self.problem.terms:
            if V is not None and U is not None and is_square_sum(term.pairs) and not self.flat.any():
                inverse = cache(partial(schur_inverse, term.pairs, V, U))
                found.append(partial(iterated_when_needed, self.times, inverse))
        return [*found, partial(persistently_iterated, self.times, diagonal)]

    def into_bases(self, x: Words) -> Array:
        """VᵀxU. In a stiff problem, rounding x would hide its part along the directions that curve least."""
        for basis in self.bases:
            if basis is not None:
                x = words_product([basis.T], x, GRAM_BITS) if self.is_stiff else [basis.T @ x[0]]
            x = turned_words(x)
        return x[0]

    def from_bases(self, z: Array) -> Array:
        """VZUᵀ."""
        for basis in self.bases:
            z = (z if basis is None else basis @ z).T
        return z

    def solve_for_z(self, r: Words) -> Array:
        """A rough solution for this right-hand side, with nothing in the flat entries."""
        within = self.into_bases(r) * ~self.flat
        while len(self.solvers) > 1:
            with suppress(StalledError):
                return self.solvers[0](within)
            del self.solvers[0]
        return self.solvers[0](within)

    def solve(self, r: Words) -> Array:
        return self.from_bases(self.solve_for_z(r))

    def is_regular(self) -> bool:
        """Whether the equation is diagonal here, or else steps take a random Z back to 0, which is its solution.

        Those steps are against the data, since the rounding of a Gram matrix can make a singular equation regular.
        """
        units = np.sqrt(np.where(self.flat, 1.0, self.reciprocals))
        z = np.random.default_rng(0).standard_normal(units.shape) * units * ~self.flat
        if np.linalg.norm((self.times(z) * self.reciprocals - z) / units) < 2.0**-12:
            return True
        for _ in range(MOST_PROBES):
            bits = MOST_BITS if self.is_stiff else 24
            z = z + self.solve_for_z(self.problem.descent([self.from_bases(z)], bits, targeted=False))
            if np.linalg.norm(z / units) < 2.0**-16:
                return True
        return False


def has_little_fill(flank: Flank) -> bool:
    return np.square(np.diff(flank.matrix.indptr), dtype=float).sum() <= FILL_PER_ENTRY * flank.matrix.nnz


def line_inverse(system: Diagonalised, side: int) -> Operator:
    """With the short side diagonal, each line of Z along the long side has a sparse system of its own."""
    grams, factors = [flank.cross(flank) for flank in system.sides[side]], []
    for shares in system.scales * np.transpose([each.values * ~each.is_null for each in system.spectra[1 - side]]):
        square: Any = sum(share * gram for share, gram in zip(shares, grams, strict=True))
        diagonal = square.diagonal()
        if (lu := symmetric_lu(square + as_matrix(np.where(diagonal > 0, 2.0**-48 * diagonal, 1)))) is None:
            raise StalledError
        factors.append(lu)

    def inverse(r: Array) -> Array:
        lines = np.array([lu.solve(line) for lu, line in zip(factors, r if side else r.T, strict=True)])
        return (lines if side else lines.T) * ~system.flat

    return inverse
