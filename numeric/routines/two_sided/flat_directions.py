"""Where the objective does not curve: that it does not slope there either, and the minimiser of least norm."""

from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from numeric.routines.primitives.arrays import EPSILON, Array
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up, negated
from numeric.routines.primitives.precise_products import corrected, words_product
from numeric.routines.refinement.refine import require_digits
from numeric.routines.refinement.stacked_problem import UnboundedError
from numeric.routines.two_sided.diagonalised import Diagonalised
from numeric.routines.two_sided.iteration import persistently_iterated
from numeric.routines.two_sided.pencil import Mixture
from numeric.routines.two_sided.sandwiched import turned_words

MOST_PROJECTIONS = 12


def require_level(system: Diagonalised, x: Words) -> None:
    """At a point that is best along all else, a slope along a flat direction can only come from the linear term."""
    if tilt := system.problem.tilt:
        pairs = zip(system.bases, system.flat.shape, strict=True)
        lengths = [np.ones(size) if basis is None else np.abs(basis).sum(axis=0) for basis, size in pairs]
        slopes = system.into_bases(system.problem.descent(x, MOST_BITS)) / np.outer(*lengths)
        if np.abs(slopes[system.flat]).max() > 2.0**-40 * np.abs(tilt[0]).max():
            raise UnboundedError("there is no optimum: the objective slopes along a direction in which it is linear")


class FlatSpan(NamedTuple):
    """Nearly orthonormal columns in words or, if there are none, the chosen unit vectors."""

    chosen: Any
    columns: Words

    def times(self, x: Words, transpose: bool, bits: float) -> Words:
        if not self.columns:
            return [word * self.chosen[:, None] for word in x]
        columns = turned_words(self.columns) if transpose else self.columns
        return words_product(columns, x, bits) if bits else [columns[0] @ x[0]]


def flat_span(system: Diagonalised, side: int, chosen: Any, units: Array) -> FlatSpan:
    """These columns of one basis, in the caller's units. Those can magnify their rounding, so they are refined."""
    if (basis := system.bases[side]) is None or chosen.all():
        return FlatSpan(chosen, [])
    flanks = [f for f, each in zip(system.sides[side], system.spectra[side], strict=True) if each.is_null[chosen].all()]
    mixture, others = Mixture(flanks, np.array([1 / flank.gross.max() for flank in flanks])), basis[:, ~chosen]
    square = mixture.congruence(others, others, True)
    others = others / (lengths := np.sqrt(square.diagonal()))
    solve = partial(linalg.lu_solve, linalg.lu_factor(square / lengths / lengths[:, None], check_finite=False))

    def correction(null: Words) -> Array:
        images = ((share, flank.gram_times(flank, null, MOST_BITS)) for flank, share in zip(*mixture, strict=True))
        return -others @ solve(sum(share * words_product([others.T], image)[0] for share, image in images))

    columns = corrected(correction, basis[:, chosen], 80)[0]
    if not all(flank.cancels_in_each_row(columns[0]) for flank in flanks):
        raise ValueError("a row is so large that the others pass for rounding; remove the outlier")
    columns = [units[:, None] * word for word in columns]
    for _ in range(4):  # Each round takes the condition number down by 2⁵⁰ or so.
        triangle: Any = np.linalg.qr(columns[0], mode="r")
        if np.allclose(np.abs(triangle), np.eye(len(triangle)), rtol=0, atol=2.0**-20):
            break
        triangle += np.diag(EPSILON * np.abs(triangle).max(axis=0) * (triangle.diagonal() == 0))
        columns = words_product(columns, [linalg.solve_triangular(triangle, np.eye(len(triangle)), check_finite=False)])
    return FlatSpan(chosen, columns)


class FlatSpace:
    """The flat entries of Z make up a few rectangles. Each stands for all the matrices NCMᵀ, with N and M fixed."""

    def __init__(self, system: Diagonalised, units: list[Array]) -> None:
        patterns = [pattern for pattern in np.unique(system.flat, axis=0) if pattern.any()]
        rectangles = ((system.flat[:, pattern].all(axis=1), pattern) for pattern in patterns)
        self.spans = [[flat_span(system, k, sides[k], units[k]) for k in (0, 1)] for sides in rectangles]

    @staticmethod
    def through(spans: list[FlatSpan], x: Words, transpose: bool, bits: float) -> Words:
        return reduce(lambda words, span: turned_words(span.times(words, transpose, bits)), spans, x)

    def coefficients(self, x: Words, bits: float = 0) -> list[Array]:
        return [self.through(spans, x, True, bits)[0] for spans in self.spans]

    def part_of(self, x: Words) -> Words:
        """Roughly the projection of x on this space, but precisely within it."""
        parts = self.coefficients(x, MOST_BITS)
        ends = np.cumsum([part.size for part in parts])[:-1]

        def combined(listed: Array, bits: float = 0) -> Words:
            shaped = (each.reshape(part.shape) for each, part in zip(np.split(listed, ends), parts, strict=True))
            pairs = zip(self.spans, shaped, strict=True)
            return add_up([word for spans, each in pairs for word in self.through(spans, [each], False, bits)])

        def overlaps(listed: Array) -> Array:
            return np.concatenate(self.coefficients(combined(listed)), axis=None)

        return combined(persistently_iterated(overlaps, np.positive, np.concatenate(parts, axis=None)), MOST_BITS)


def shortest_minimiser(system: Diagonalised, x: Words) -> Words:
    """Any minimiser, less its projection on the flat space in the caller's units."""
    exponents = system.problem.exponents
    sides = [np.exp2(each - each.max()) for each in (exponents[:, 0], exponents[0])]
    space, units, floor = FlatSpace(system, sides), np.outer(*sides), 2.0**-40 * np.abs(x[0]).max() + 2.0**-1000
    x = [units * word for word in x]
    for _ in range(MOST_PROJECTIONS):
        x = add_up([*x, *negated(move := space.part_of(x))])
        if (error := (np.abs(move[0]) / np.maximum(np.abs(x[0]), floor * units)).max()) < EPSILON:
            break
    require_digits(error)
    return [np.where(np.abs(x[0]) < 2 * EPSILON * floor * units, 0.0, word / units) for word in x]
