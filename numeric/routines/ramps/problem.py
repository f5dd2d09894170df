"""The one form that every piecewise problem takes, and a guess at which piece holds for each row.

Minimise ½zᵀHz − gᵀz + Σ max(u·t − softness·u²/2 for lower ≤ u ≤ upper), where t = Az − b. An equality has no limits.
A point is optimal if Hz − g + Aᵀu = 0, and each gap t − softness·u is 0, or is negative with u at its lower limit, or
is positive with u at its upper limit.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.cost_terms.weights import FullWeight, InverseWeight
from numeric.routines.primitives.arrays import Array, Matrix
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up, entrywise_product, negated
from numeric.routines.ramps.rows import RampRows


class ScaledSquares(NamedTuple):
    """A term that sees the unknown times `units`, and counts `share` times. Both are powers of two."""

    term: CostTerm
    units: Array
    share: float
    sizes: Array  # Of its columns, as the problem sees them.
    reach: float  # Of its target.


def some_columns(term: CostTerm, places: Any) -> CostTerm:
    if isinstance(places, slice):
        return term
    part = term.like(term.matrix.take(places, axis=1), term.target, term.whole_scale, None, None)
    part.norms = term.norms[places]
    return part


class Bowl:
    """½zᵀHz − gᵀz. In float64, H is diag(damping) + gram + rootsᵀroots and g is `pull`. The terms have every digit."""

    def __init__(
        self, terms: list[ScaledSquares], damping: Words, tilt: Words, gram: Matrix, roots: Matrix, pull: Array
    ) -> None:
        self.terms, self.damping, self.tilt = terms, damping, tilt
        self.gram, self.roots, self.pull = gram, roots, pull

    def times(self, z: Array) -> Array:
        product = self.damping[0] * z
        if self.gram is not None:
            product += self.gram @ z
        return product if self.roots is None else product + self.roots.T @ (self.roots @ z)

    @cached_property
    def diagonal(self) -> Array:
        """About that of H."""
        return self.damping[0] + sum(np.square(each.sizes) for each in self.terms)

    def gross(self, z: Array, with_data: bool = False) -> Array:
        """The size to which the rounding of Hz, or of Hz − g, is relative."""
        size = np.abs(z)
        total = self.damping[0] * size + with_data * np.abs(self.tilt[0])
        return total + sum(each.sizes * (each.sizes @ size + with_data * each.reach) for each in self.terms)

    def own_terms(self, z: Array) -> Array:
        """The sum of the sizes of the terms in each entry of Hz − g."""
        total = self.damping[0] * np.abs(z) + np.abs(self.tilt[0])
        for term, units, share, sizes, reach in self.terms:
            if isinstance(term.weight, InverseWeight):  # It ties every row to every other.
                total += sizes * (sizes @ np.abs(z) + reach)
                continue
            for part, target, weight in term.chunks(term.bulk):
                image = (part := abs(part)) @ np.abs(units * z)[:, None] + (0 if target is None else np.abs(target))
                if weight is not None:
                    image = abs(weight.square) @ image if isinstance(weight, FullWeight) else weight.times(image)
                total += share * term.scale * units * (part.T @ image)[:, 0]
        return total

    def descent(self, z: Words, bits: float, with_data: bool = True, places: Any = slice(None)) -> Words:
        """Pieces of g − Hz, or of −Hz. They hold only in `places`, outside which z must be 0."""
        pieces = list(self.tilt) if with_data else [np.zeros_like(z[0])]
        if self.damping[0].any():
            pieces += negated(entrywise_product(self.damping, z))
        for term, units, share, _, _ in self.terms:
            term = some_columns(term if with_data else term.untargeted(), places)
            for word in term.descent([(units * part)[places, None] for part in z], bits)[0]:
                pieces.append(np.zeros(len(units)))
                pieces[-1][places] = share * units[places] * word[:, 0]
        return pieces

    def is_flat(self, z: Words, blur: float) -> bool:
        """Whether Hz is 0, if each of the given numbers may be wrong by this share. No row excuses another."""
        for term, units, _, _, _ in self.terms:
            move = [(units * word)[:, None] for word in z]
            image, gross = (
                term.scaled(term.times(move, MOST_BITS)),
                term.scaled([abs(term.matrix) @ np.abs(move[0])])[0],
            )
            if isinstance(term.weight, FullWeight):
                image, gross = term.weight.precise_times(image, MOST_BITS), abs(term.weight.square) @ gross
            if term.scale and (np.abs(image[0]) > blur * gross).any():
                return False
        return not (self.damping[0] * z[0]).any()

    def damped(self, more: float) -> "Bowl":
        return Bowl(self.terms, [self.damping[0] + more], self.tilt, self.gram, self.roots, self.pull)

    def tilted(self, tilt: Array) -> "Bowl":
        """The same H, with this g."""
        terms = [each._replace(term=each.term.untargeted(), reach=0.0) for each in self.terms]
        return Bowl(terms, self.damping, [tilt], self.gram, self.roots, tilt)


def plain_bowl(damping: Array, tilt: Words) -> Bowl:
    return Bowl([], [damping], tilt, None, None, tilt[0])


class Piecewise(NamedTuple):
    """In units in which no entry of A exceeds 1. An infinite limit has later words of 0."""

    bowl: Bowl
    rows: RampRows
    target: Words
    lower: Words
    upper: Words
    softness: Words

    def only(self, marks: Any) -> "Piecewise":
        vectors = ([word[marks] for word in words] for words in self[2:])
        return Piecewise(self.bowl, self.rows.only(marks), *vectors)

    def rough_residuals(self, z: Array, u: Array) -> tuple[Array, Array]:
        force = self.bowl.pull - self.bowl.times(z) - self.rows.back(u)
        return force, self.rows.times(z) - self.target[0] - self.softness[0] * u

    def residuals(
        self, z: Words, u: Words, bits: float, with_data: bool = True, places: Any = slice(None)
    ) -> tuple[Array, Array]:
        """g − Hz − Aᵀu and the gaps, in extra precision. Without the data, g and b are left out."""
        force = add_up([*self.bowl.descent(z, bits, with_data, places), *negated(self.rows.precise_back(u, bits))])[0]
        pieces = self.rows.precise_times(z, bits) + (negated(self.target) if with_data else [])
        if self.softness[0].any():
            pieces += negated(entrywise_product(self.softness, u))
        return force, add_up([*pieces, np.zeros(self.rows.height)])[0]


class Guess(NamedTuple):
    """A point, and for each row, whether u is at its lower limit (−1), between its limits (0) or at its upper (1)."""

    z: Words
    u: Words
    sides: Any
    margins: Array  # Two for each row: how far it is from crossing the kink at its lower limit, and at its upper.


def chosen_words(marks: Any, first: Words, second: Words) -> Words:
    """The first where marked, and the second elsewhere."""
    count = max(len(first), len(second))
    padded: list[list[Any]] = [[*words, 0.0, 0.0][:count] for words in (first, second)]
    return [np.where(marks, a, b) for a, b in zip(*padded, strict=True)]
