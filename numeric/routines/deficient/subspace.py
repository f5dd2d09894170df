"""Least squares on a subspace, and the directions in a subspace that a term cannot see."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.factorisations.cholesky import triangular_factor
from numeric.routines.factorisations.factor import Factor
from numeric.routines.factorisations.qr import qr_triangle
from numeric.routines.primitives.arrays import EPSILON, OUT_OF_RANGE, Array, Integers
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up, exponent_of, power_above, word_count
from numeric.routines.primitives.precise_products import precise_product
from numeric.routines.refinement.refine import EXACT_FIT, Goal, Refined, refine, require_digits, total_descent


def combination(basis: Words, x: Words, bits: float = MOST_BITS) -> Words:
    """basis · x, where both are in words."""
    if not basis[0].size:
        return [np.zeros((len(basis[0]), x[0].shape[1]))]
    return add_up([*precise_product(basis[0], x, bits), *(word @ x[0] for word in basis[1:])], word_count(bits))


def picked(basis: Words, columns: Integers) -> Words:
    return [word[:, columns] for word in basis]


class Restricted:
    """A term as a function of v, where w = units ∘ (origin + basis·v). It ignores what v has beyond the basis."""

    def __init__(self, term: CostTerm, units: Array, origin: Words, basis: Words) -> None:
        self.term, self.units, self.origin, self.basis = term, units, origin, basis
        self.height, self.separable, self.transposed = term.height, term.separable, term.transposed
        self.root, gross = term.along(units * basis[0])
        self.sizes = np.maximum(gross, np.abs(self.root).max(axis=0, initial=0))

    def point(self, v: Words, bits: float = MOST_BITS) -> Words:
        moved = combination(self.basis, [word[: len(self.sizes)] for word in v], bits)
        return [self.units * word for word in add_up([*self.origin, *moved], word_count(bits))]

    def descent(self, v: Words, bits: float) -> tuple[Words, Array]:
        bits = min(bits + 12, MOST_BITS)  # Extra bits, as the move may cancel the origin.
        words, value = self.term.descent(self.point(v, bits), bits)
        words = combination([word.T for word in self.basis], [self.units * word for word in add_up(words)], bits)
        return [np.pad(word, ((0, len(v[0]) - len(word)), (0, 0))) for word in words], value


def stacked_qr(terms: Sequence[CostTerm | Restricted], units: Array, rounding: float) -> Factor:
    """The QR factor of the terms' roots, one above another."""
    width = len(units)
    roots = [np.pad(term.root, ((0, 0), (0, width - term.root.shape[1]))) * units.T for term in terms]
    return triangular_factor(qr_triangle(roots, width), units, rounding, squared=False)


def restricted_factor(terms: Sequence[Restricted], rounding: float) -> Factor:
    sizes = np.max([np.pad(term.sizes, (0, len(terms[-1].sizes) - len(term.sizes))) for term in terms], axis=0)
    return stacked_qr(terms, 1 / power_above(sizes)[:, None], rounding)


def solve_restricted(
    terms: Sequence[Restricted], tilt: Words, sides: int, rounding: float, wants_minimum: bool = False
) -> Refined:
    """Minimise over v. Each term sees at least as much of v as the one before, and the last sees all."""
    width = len(terms[-1].sizes)
    start = np.zeros((width, sides))
    if not width:
        value, origin = total_descent(terms, [], [start], MOST_BITS)[1], terms[-1].origin or [np.zeros((1, 1))]
        return Refined([start], value * (np.abs(value) > (EXACT_FIT * np.abs(origin[0]).sum(axis=0)) ** 2))
    factor = restricted_factor(terms, rounding)
    if not EPSILON**2 * factor.inverse_norm < 16:  # Steps would be tiny even far from the minimiser.
        require_digits(np.inf)
    levels = sorted({0, *(len(term.sizes) for term in terms)} - {width})
    return refine(terms, tilt, Goal(terms, factor, wants_minimum, levels), start, np.zeros(sides))


class Split(NamedTuple):
    """A basis, as directions that a term tells apart and directions that it cannot see."""

    seen: Words
    unseen: Words
    exact: bool  # False if the term sees the latter at the level of rounding.
    misfit: float  # How much of them it sees, as a share of its size.


def split_basis(term: CostTerm, units: Array, basis: Words, costs: Array, rounding: float) -> Split:
    """Rank is decided by pivoted QR after scaling. `costs` are exponents: what moving each unknown costs later on."""
    term = term.bare()
    whole = Restricted(term, units, [], basis)
    scales = 1 / power_above(whole.sizes)
    if not np.isfinite(scales).all():
        raise ValueError(OUT_OF_RANGE)
    upper, order = linalg.qr(np.pad(whole.root * scales, ((0, 1), (0, 0))), mode="r", pivoting=True)
    rank = int(np.count_nonzero(np.abs(upper.diagonal()) > rounding * term.blur))
    if rank in (0, len(order)):
        unseen = picked(basis, order[rank:])
        misfit = 0.0
        if not rank:
            misfit = np.sqrt(np.abs(term.descent([units * word * scales for word in basis], MOST_BITS)[1]).max())
        return Split(picked(basis, order[:rank]), unseen, is_exact_dependence(term, misfit), misfit)
    basis = [word * scales for word in basis]
    mix, misfit = dependencies(term, units, basis, order, rank, rounding)
    if exchange(mix[0].copy(), order, (exponent_of(basis[0]) + costs[:, None]).max(axis=0)):
        mix, misfit = dependencies(term, units, basis, order, rank, rounding)
    seen, others = picked(basis, order[:rank]), picked(basis, order[rank:])
    unseen = add_up([*others, *combination(seen, mix)])
    real = np.abs(unseen[0]) > 16 * EPSILON * np.abs(seen[0]) @ np.abs(mix[0])  # Smaller entries are rounding.
    seen, unseen = unit_columns(seen), unit_columns([word * real for word in unseen[:2]])
    return Split(seen, unseen, is_exact_dependence(term, misfit), misfit)


def is_exact_dependence(term: CostTerm, misfit: float) -> bool:
    """Floats that are dependent to within their rounding count as dependent. Finer numbers have no such excuse."""
    if term.is_finer_than_float and misfit > 2.0**-90:
        raise ValueError(
            f"{term.name} has columns that are independent, but too nearly dependent for float64 to tell; "
            "centre the data, or round them to float64 yourself"
        )
    # In the dual the answer is this term's residual Aᵀu, so a far smaller misfit still counts.
    return misfit < (2.0**-75 if term.transposed else EPSILON / 256)


def unit_columns(basis: Words) -> Words:
    scales = power_above(np.abs(basis[0]).max(axis=0))
    return [word / scales for word in basis]


def dependencies(
    term: CostTerm, units: Array, basis: Words, order: Integers, rank: int, rounding: float
) -> tuple[Words, float]:
    """The mix of the first `rank` directions that cancels each of the others, and the most that is left over."""
    regression = Restricted(term, units, picked(basis, order[rank:]), picked(basis, order[:rank]))
    # Where it costs little, go on to the last word: a lighter term may be ill-conditioned on what is left.
    sides = len(order) - rank
    to_the_end = term.is_finer_than_float or term.is_rootless or term.height * len(order) * sides < 1e6
    mix, minimum = solve_restricted([regression], [], sides, rounding, to_the_end)
    misfit = np.sqrt(np.abs(minimum))
    return without_noise(mix, misfit, lambda x: np.linalg.norm(regression.root @ x, axis=0)), float(misfit.max())


def without_noise(mix: Words, misfit: Array, length: Callable[[Array], Array]) -> Words:
    """Noise on an unrelated column would count for much, were that column in far smaller units."""
    real = np.abs(mix[0]) > 16 * np.clip(misfit, 2.0**-92, EPSILON)
    for level in (2.0**-20, 2.0**-32, 2.0**-44):  # Nearly parallel columns take larger noise, which cancels.
        small = np.abs(mix[0]) < level
        real &= ~(small & (length(small * mix[0]) <= 16 * misfit))
    return [word * real for word in mix]


def exchange(mix: Array, order: Integers, costs: Array) -> bool:
    """Swap cheap dependent directions for costly basic ones in `order`, lest the null basis be all but parallel."""
    rank = len(mix)
    for swaps in range(len(order)):
        gains = exponent_of(mix * (np.abs(mix) > 2.0**-30)) + costs[order[:rank], None] - costs[order[rank:]]
        i, j = np.unravel_index(gains.argmax(), gains.shape)
        if gains[i, j] <= 8:
            return swaps > 0
        pivot, row, column = mix[i, j], mix[i].copy(), mix[:, j].copy()
        mix -= np.outer(column / pivot, row)
        mix[i], mix[:, j], mix[i, j] = -row / pivot, column / pivot, 1 / pivot
        order[[i, rank + j]] = order[[rank + j, i]]
    return True
